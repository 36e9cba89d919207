//! Whether the guard lets a call through. Unlike Claude Code's own verdict, this errs towards refusing.

mod flags;
mod line;
mod skill;
mod taint;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Access, Bounds, Call, Extent, PermissionRule, Place, Target};
use crate::host::hooks::guard::POLICY_FILE;
use crate::host::{Agent, Scope, layout};
use crate::source::{Span, paths};
use crate::syntax::shell::Construct;

pub use skill::skill_refusal;

/// Why the guard stops a call, and what it would let through.
#[derive(Clone)]
pub struct Refusal {
    pub is_by_role: bool,
    pub obstacle: Obstacle,
    /// What would be let through.
    pub allowed: Vec<Arc<PermissionRule>>,
    /// Where the agent may keep its notes, if the call is a write.
    pub memory: Option<PathBuf>,
    pub span: Option<Span>,
}

/// The part of a call that the guard objects to.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// The call as a whole is outside the bounds.
    Unlisted,
    /// The line changes to this folder, which is not known to be in the project.
    LeavesProject(String),
    /// This command of the line is, by its program and subcommand.
    Command(String),
    /// This command is read-only, but the agent may not read every file.
    NeedsRead(String),
    /// A command would print this variable, which may hold a secret.
    ShowsVariable(String),
    /// Programs may take their bearings from this variable.
    Assignment(String),
    /// With this flag, a listed command writes or runs more.
    Flag(String),
    /// An expansion could give this command such a flag.
    HiddenFlag(String),
    /// The line writes or reads this file through a redirection or a flag.
    File(Access, String),
    /// The call changes this file, which sets the agent's own limits.
    OwnLimit(PathBuf),
    /// It is not certain which commands the line runs.
    Unreadable(Construct),
    /// The skill forks to this agent, which has more of this tool.
    Fork { agent: String, tool: String },
    /// The skill starts by running a command with this obstacle.
    Injected(Box<Obstacle>),
}

/// Why the guard refuses a call, if it does. Patterns hang from `place`, and the shell is in `cwd`.
pub fn refusal(
    agent: Option<&Agent>,
    role: Option<&dyn Bounds>,
    call: &Call,
    place: &Place,
    cwd: &Path,
) -> Option<Refusal> {
    let memories = agent.map(|agent| agent.memory_folders(place)).unwrap_or_default();
    if let Call::File { path, .. } = call
        && let Some(path) = paths::real(path)
        && memories.iter().filter_map(|folder| real_memory(folder)).any(|folder| path.starts_with(folder))
    {
        return None;
    }
    let is_write = matches!(call, Call::File { access: Access::Edit, .. });
    let all_bounds = [(agent.map(|agent| agent as &dyn Bounds), false), (role, true)];
    all_bounds.into_iter().find_map(|(bounds, is_by_role)| {
        let check = GuardCheck { bounds: bounds?, agent, role, place, cwd };
        let (obstacle, allowed) = match (check.bounds.extent(call.tool()), call) {
            (Extent::Parts(allowed), _) => (check.obstacle(call, &allowed)?, allowed),
            (Extent::Whole, Call::File { path, .. }) if is_write => (check.own_limit(path)?, Vec::new()),
            (Extent::Whole, _) => return None,
        };
        let allowed = match obstacle {
            Obstacle::File(access, _) => check.parts_for(access),
            _ => allowed,
        };
        let memory = if is_write { memories.last().cloned() } else { None };
        Some(Refusal { is_by_role, obstacle, allowed, memory, span: check.bounds.span().cloned() })
    })
}

/// An agent's own folder may not be a link to another place, although the folder of all memories may.
fn real_memory(folder: &Path) -> Option<PathBuf> {
    Some(paths::real(folder.parent()?)?.join(folder.file_name()?))
}

struct GuardCheck<'a> {
    bounds: &'a dyn Bounds,
    agent: Option<&'a Agent<'a>>,
    role: Option<&'a dyn Bounds>,
    place: &'a Place,
    cwd: &'a Path,
}

impl GuardCheck<'_> {
    fn obstacle(&self, call: &Call, allowed: &[Arc<PermissionRule>]) -> Option<Obstacle> {
        let is_listed = match call {
            _ if allowed.is_empty() => false,
            // Bash's grammar says nothing about PowerShell, so only plain words pass.
            Call::Command { tool: "PowerShell", line, .. } => {
                line.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./:".contains(&byte))
                    && allowed.iter().any(|rule| rule.matches(call, self.place))
                    && self
                        .line_obstacle(
                            line,
                            &[PermissionRule::made_up(
                                format!("Bash({} *)", first_word(&line.text)),
                                super::List::Allow,
                            )],
                        )
                        .is_none()
            }
            Call::Command { line, .. } => return self.line_obstacle(line, allowed),
            Call::File { access: Access::Edit, path, .. } if self.covers(allowed, path) => return self.own_limit(path),
            Call::File { path, .. } => self.covers(allowed, path),
            _ => allowed.iter().any(|rule| rule.matches(call, self.place)),
        };
        (!is_listed).then_some(Obstacle::Unlisted)
    }

    /// After `..` and links are resolved.
    fn covers(&self, allowed: &[Arc<PermissionRule>], path: &Path) -> bool {
        let real = |path: &Path| paths::real(path).unwrap_or_else(|| path.to_owned());
        let place = Place::new(&real(&self.place.cwd), Some(&real(&self.place.home)), Some(real(&self.place.user_dir)));
        let Some(path) = paths::real(path) else { return false };
        allowed
            .iter()
            .any(|rule| matches!(&rule.target, Target::Path(access, _) if rule.covers_path(*access, &path, &place)))
    }

    fn tools_for(access: Access) -> &'static [&'static str] {
        if access == Access::Edit { &["Write", "Edit"] } else { &["Read"] }
    }

    fn parts_for(&self, access: Access) -> Vec<Arc<PermissionRule>> {
        let extents = Self::tools_for(access).iter().map(|tool| self.bounds.extent(tool));
        extents.flat_map(|extent| if let Extent::Parts(parts) = extent { parts } else { Vec::new() }).collect()
    }

    /// An agent that is held to anything may not change what holds it, unless its list names that file.
    fn own_limit(&self, path: &Path) -> Option<Obstacle> {
        let definition = self.agent?.definition;
        if self.role.is_none()
            && (definition.scope() == Scope::BuiltIn || (definition.tools.is_none() && definition.denied.is_none()))
        {
            return None;
        }
        let refused = Some(Obstacle::OwnLimit(path.to_owned()));
        let Some(real) = paths::real(path) else { return refused };
        let folders = [layout::config_folder(&self.place.cwd), self.place.user_dir.clone()];
        let settings =
            folders.iter().flat_map(|folder| [layout::SETTINGS, layout::LOCAL_SETTINGS].map(|name| folder.join(name)));
        let written = definition
            .path()
            .into_iter()
            .chain(self.role.and_then(|role| role.span()).map(Span::path))
            .map(Path::to_owned);
        let mut limits =
            settings.chain(written).chain([self.place.cwd.join(POLICY_FILE)]).filter_map(|limit| paths::real(&limit));
        // On a disk that ignores case, another spelling is the same file. Moving a folder moves what is in it.
        let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let is_inner = |limit: &Path| {
            lower(limit).starts_with(lower(&real))
                && !paths::real(&self.place.cwd).is_some_and(|project| project.starts_with(&real))
        };
        if !paths::name(&real).eq_ignore_ascii_case(POLICY_FILE) && !limits.any(|limit| is_inner(&limit)) {
            return None;
        }
        let names_it = |text: &str| text.contains(layout::CONFIG_FOLDER) || text.contains(&paths::name(&real));
        let entries = definition
            .tools
            .iter()
            .flat_map(|list| &list.entries)
            .filter(|entry| entry.specifier().is_some_and(names_it));
        let named: Vec<_> = entries
            .flat_map(PermissionRule::parts)
            .filter(|rule| matches!(rule.target, Target::Path(Access::Edit, _)))
            .collect();
        if self.covers(&named, path) { None } else { refused }
    }
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}
