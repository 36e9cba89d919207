//! What the guard holds an agent to. Unlike Claude Code's own verdict, this errs towards refusing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Access, Call, Invocation, PermissionRule, Place, RuleSet, Target, is_read_only};
use crate::host::{Agent, CATALOG, Capability, Cause, Document, Fate, PERMISSIONS, mcp, memory, tool_name};
use crate::source::{Span, paths};
use crate::syntax::shell::{Assignment, Command, Construct, Expansion, Line, Redirection};

/// An agent's own list, or its role.
pub trait Bounds: Sync {
    fn extent(&self, tool: &str) -> Extent;
    fn span(&self) -> Option<&Span>;
}

/// A team's roles.
pub trait Roles: Send + Sync {
    fn of(&self, agent: &Document) -> Option<&dyn Bounds>;
}

/// How much of one tool is allowed.
#[derive(Clone)]
pub enum Extent {
    Whole,
    /// With no part, none of it is.
    Parts(Vec<Arc<PermissionRule>>),
}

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
#[derive(Clone)]
pub enum Obstacle {
    /// The call as a whole is outside the bounds.
    Unlisted,
    /// This command of the line is, by its program and subcommand.
    Command(String),
    Redirection,
    /// It is not certain which commands the line runs.
    Unreadable,
}

/// The tools that an agent's `tools` names only in part, each with those parts.
pub struct Parts(pub BTreeMap<String, Vec<Arc<PermissionRule>>>);

impl Parts {
    pub const NONE: &Self = &Self(BTreeMap::new());

    pub fn of(agent: &Agent) -> Self {
        let (mut parts, mut whole) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (entry, _) in agent.tools.fates.iter().filter(|(_, fate)| matches!(fate, Fate::Granted | Fate::Repeated)) {
            let tool = tool_name::canonical(entry.name());
            match entry.specifier() {
                Some(_) => parts.entry(tool).or_default().extend(PermissionRule::parts(entry)),
                None => whole.push(tool),
            }
        }
        parts.values().for_each(|rules| PermissionRule::link_negations(rules));
        whole.iter().for_each(|tool| _ = parts.remove(tool));
        let of_capability =
            |capability| agent.tools.granted.iter().filter(move |(_, grant)| grant.capability == capability);
        // A tool that `memory` adds writes where the listed ones do.
        let (by_memory, listed): (Vec<_>, Vec<_>) =
            of_capability(Capability::Write).partition(|(_, grant)| grant.cause == Cause::Memory);
        let listed: Vec<_> =
            listed.into_iter().filter(|(tool, _)| CATALOG.memory.tools.iter().any(|added| added == *tool)).collect();
        if let Some(shared) = listed.iter().map(|(tool, _)| parts.get(*tool).cloned()).collect::<Option<Vec<_>>>() {
            parts.extend(by_memory.into_iter().map(|(tool, _)| (*tool, shared.concat())));
        }
        // Another shell is no way round the patterns for Bash.
        if let Some(patterns) = parts.get("Bash").cloned() {
            for (tool, _) in of_capability(Capability::Shell) {
                parts.entry(*tool).or_insert_with(|| if *tool == "PowerShell" { Vec::new() } else { patterns.clone() });
            }
        }
        Self(parts.into_iter().map(|(tool, rules)| (tool.to_owned(), rules)).collect())
    }

    pub fn get(&self, tool: &str) -> Option<&[Arc<PermissionRule>]> {
        self.0.get(tool).map(Vec::as_slice)
    }
}

impl Bounds for Agent<'_> {
    fn extent(&self, tool: &str) -> Extent {
        let tools = &self.tools;
        let has_power =
            tool.starts_with(mcp::PREFIX) || CATALOG.tool(tool).is_some_and(|(_, tool)| tool.can != Capability::None);
        let is_inherited = tools.inherited_at.is_some() && !tools.removed.contains_key(tool);
        match self.listed_parts().get(tool) {
            Some(parts) => Extent::Parts(parts.to_vec()),
            None if !has_power || is_inherited || tools.holds(tool) || self.names_server_of(tool) => Extent::Whole,
            None => Extent::Parts(Vec::new()),
        }
    }

    fn span(&self) -> Option<&Span> {
        self.definition.tools.as_ref().map(|list| &list.value)
    }
}

/// Why the guard refuses a call, if it does. Patterns hang from `place`, and the shell is in `cwd`.
pub fn refusal(
    agent: Option<&Agent>,
    role: Option<&dyn Bounds>,
    call: &Call,
    place: &Place,
    cwd: &Path,
) -> Option<Refusal> {
    let memory = agent.and_then(|agent| {
        let root = agent.memory_scope()?.root(&place.cwd, Some(&place.user_dir))?;
        Some(root.join(memory::folder_name(agent.id())))
    });
    if let (Call::File { path, .. }, Some(folder)) = (call, &memory)
        && paths::real(path).zip(real_memory(folder)).is_some_and(|(path, folder)| path.starts_with(folder))
    {
        return None;
    }
    let all_bounds = [(agent.map(|agent| agent as &dyn Bounds), false), (role, true)];
    all_bounds.into_iter().find_map(|(bounds, is_by_role)| {
        let bounds = bounds?;
        let Extent::Parts(allowed) = bounds.extent(call.tool()) else { return None };
        let obstacle = Check { bounds, place, cwd }.obstacle(call, &allowed)?;
        let memory = if matches!(call, Call::File { access: Access::Edit, .. }) { memory.clone() } else { None };
        Some(Refusal { is_by_role, obstacle, allowed, memory, span: bounds.span().cloned() })
    })
}

/// An agent's own folder may not be a link to another place, although the folder of all memories may.
fn real_memory(folder: &Path) -> Option<PathBuf> {
    Some(paths::real(folder.parent()?)?.join(folder.file_name()?))
}

struct Check<'a> {
    bounds: &'a dyn Bounds,
    place: &'a Place,
    cwd: &'a Path,
}

impl Check<'_> {
    fn obstacle(&self, call: &Call, allowed: &[Arc<PermissionRule>]) -> Option<Obstacle> {
        let is_listed = match call {
            _ if allowed.is_empty() => false,
            // Bash's grammar says nothing about PowerShell, so only plain words pass.
            Call::Command { tool: "PowerShell", line, .. } => {
                line.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./:".contains(&byte))
                    && allowed.iter().any(|rule| rule.matches(call, self.place))
            }
            Call::Command { line, .. } => return self.line_obstacle(line, allowed),
            Call::File { path, .. } => self.covers(allowed, path),
            _ => allowed.iter().any(|rule| rule.matches(call, self.place)),
        };
        (!is_listed).then_some(Obstacle::Unlisted)
    }

    /// After `..` and links are resolved.
    fn covers(&self, allowed: &[Arc<PermissionRule>], path: &Path) -> bool {
        let real = |path: &Path| paths::real(path).unwrap_or_else(|| path.to_owned());
        let place =
            Place { cwd: real(&self.place.cwd), home: real(&self.place.home), user_dir: real(&self.place.user_dir) };
        let Some(path) = paths::real(path) else { return false };
        allowed
            .iter()
            .any(|rule| matches!(&rule.target, Target::Path(access, _) if rule.covers_path(*access, &path, &place)))
    }

    fn line_obstacle(&self, line: &Line, allowed: &[Arc<PermissionRule>]) -> Option<Obstacle> {
        let unreadable = [Construct::SyntaxError, Construct::Doubtful, Construct::Unsupported, Construct::Case];
        if line.has_any(&unreadable) || line.words().any(|word| word.expansions.contains(&Expansion::Other)) {
            return Some(Obstacle::Unreadable);
        }
        let patterns: RuleSet = allowed.iter().cloned().collect();
        let moves = line
            .commands
            .iter()
            .any(|command| matches!(Invocation::new(line, command).for_allowing().program(), "cd" | "pushd" | "popd"));
        line.commands.iter().find_map(|command| {
            if !self.lets_run(line, command, &patterns) {
                let name = command.assignments.first().map_or_else(
                    || name_of(&Invocation::new(line, command)),
                    |assignment| format!("{}=", assignment.name),
                );
                return Some(Obstacle::Command(name));
            }
            command
                .redirections
                .iter()
                .any(|redirection| !self.lets_redirect(redirection, moves))
                .then_some(Obstacle::Redirection)
        })
    }

    fn lets_run(&self, line: &Line, command: &Command, patterns: &RuleSet) -> bool {
        let written = Invocation::new(line, command);
        if command.words.is_empty() {
            // Programs take their bearings from variables in capitals, and zsh from a few in lower case too.
            let is_harmless = |Assignment { name, .. }: &Assignment| {
                PERMISSIONS.safe_variables.contains(&name.as_str())
                    || (name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
                        && !name.ends_with("path"))
            };
            return command.assignments.iter().all(is_harmless);
        }
        let call = written.for_allowing();
        let shows_variable = call
            .words
            .iter()
            .flat_map(|word| &word.expansions)
            .any(|expansion| matches!(expansion, Expansion::Variable { .. }));
        let may_read = matches!(self.bounds.extent("Read"), Extent::Whole) && !shows_variable;
        written.approving_rule(patterns).is_some() || (may_read && is_read_only(&call))
    }

    fn lets_redirect(&self, Redirection { writes, target }: &Redirection, moves: bool) -> bool {
        let path = self.cwd.join(&target.text);
        if target.text == "/dev/null" {
            return true;
        }
        // Bash opens a connection for `/dev/tcp/…`.
        if !target.is_literal() || paths::absolute(&path, "").starts_with("/dev") {
            return false;
        }
        let tools: &[&str] = if *writes { &["Write", "Edit"] } else { &["Read"] };
        tools.iter().any(|tool| match self.bounds.extent(tool) {
            Extent::Whole => true,
            Extent::Parts(allowed) => (!moves || Path::new(&target.text).is_absolute()) && self.covers(&allowed, &path),
        })
    }
}

fn name_of(command: &Invocation) -> String {
    let words = if PERMISSIONS.takes_subcommand.contains(&command.program()) { 2 } else { 1 };
    command.words.iter().take(words).map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}
