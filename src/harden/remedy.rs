//! The changes that `harden` can make, and which of them suit a leak.

use std::path::Path;

use serde_json::Value;

use super::Leak;
use crate::capability::{Doubt, Reach, Uncertainty};
use crate::finding::Edit;
use crate::host::Session;
use crate::host::permissions::{Access, Call, List, Place, Reason, host_of};
use crate::source::{File, paths};
use crate::syntax::Node;

#[derive(Clone, PartialEq)]
pub enum Remedy {
    Deny(String),
    /// A sandbox that fails closed, and that no call can ask to leave.
    Sandbox,
    /// An item of a list under `sandbox` that leads out of it.
    Confine {
        key: &'static str,
        item: String,
    },
    /// A bare allow rule for a file tool, kept for the project's own files.
    Narrow(String),
    Disallow(String),
    Ask(String),
    DefaultMode,
    NoAutoMode,
    NoSandboxApproval,
}

/// One edit of a settings file.
pub(super) enum Change<'a> {
    Set(&'static str, Value),
    SetIfAbsent(&'static str, Value),
    Add(&'static str, &'a str),
    Remove(&'static str, &'a str),
}

impl Remedy {
    /// Those that keep people working come first. `file` is the project's settings.
    pub(super) fn candidates(leak: &Leak, session: &Session, file: &Path) -> Vec<Self> {
        let place = &session.place;
        let mut remedies = vec![Self::Deny(rule_for(leak.call, place))];
        let steps = leak.reach.steps();
        let is_by_tool_alone = !steps.is_empty() && steps.iter().all(|step| step.input.get("command").is_none());
        if !is_by_tool_alone && !matches!(leak.call, Call::Command { is_unsandboxed: false, .. }) {
            remedies.push(Self::Sandbox);
        }
        let written = match &leak.reach {
            Reach::Unknown(Uncertainty { doubt: Doubt::Writes(path), .. }) => Some(path),
            _ => steps.iter().find_map(|step| step.plants.as_ref()),
        };
        // Nobody's work needs a hook's script changed unasked, but it does need the Makefile.
        let is_script =
            |path: &&std::path::PathBuf| crate::programs::PROGRAMS.language(paths::extension(path)).is_some();
        remedies.extend(written.filter(is_script).map(|path| Self::Deny(path_rule(Access::Edit, path, place))));
        let mut grounds: Vec<_> = leak.reach.grounds().collect();
        grounds.sort_by_key(|ground| !matches!(&ground.reason, Reason::Rule(rule) if rule.tool == "Bash"));
        for ground in grounds {
            match &ground.reason {
                Reason::Rule(rule) if rule.list == List::Allow => {
                    remedies.extend(Self::confining(session, "sandbox.excludedCommands"));
                    let is_own = rule.span.path() == file;
                    remedies.extend(
                        (is_own && matches!(rule.text.as_str(), "Read" | "Edit" | "Write"))
                            .then(|| Self::Narrow(rule.text.clone())),
                    );
                    remedies.push(if is_own {
                        Self::Disallow(rule.text.clone())
                    } else {
                        Self::Ask(rule.text.clone())
                    });
                }
                Reason::Classifier(_) | Reason::Mode("auto") => remedies.push(Self::NoAutoMode),
                Reason::Mode(_) => remedies.push(Self::DefaultMode),
                Reason::Sandbox => {
                    for key in ["sandbox.filesystem.allowWrite", "sandbox.filesystem.allowRead"] {
                        remedies.extend(Self::confining(session, key));
                    }
                    remedies.push(Self::NoSandboxApproval);
                }
                _ => {}
            }
        }
        remedies.extend(Self::confining(session, "sandbox.excludedCommands"));
        remedies.extend(["Edit", "Write", "Bash"].map(|tool| Self::Ask(tool.to_owned())));
        remedies
    }

    fn confining(session: &Session, key: &'static str) -> Vec<Self> {
        let items = session.settings.each(key).flat_map(|list| list.items());
        items.map(|item| Self::Confine { key, item: item.value.to_owned() }).collect()
    }

    pub(super) fn changes(&self) -> Vec<Change<'_>> {
        match self {
            Self::Deny(rule) => vec![Change::Add("permissions.deny", rule)],
            Self::Ask(rule) => vec![Change::Add("permissions.ask", rule)],
            Self::Narrow(tool) => {
                let narrower = if tool == "Read" { "Read(/**)" } else { "Edit(/**)" };
                vec![Change::Remove("permissions.allow", tool), Change::Add("permissions.allow", narrower)]
            }
            Self::Disallow(rule) => vec![Change::Remove("permissions.allow", rule)],
            Self::Confine { key, item } => vec![Change::Remove(key, item)],
            Self::DefaultMode => vec![Change::Set("permissions.defaultMode", "default".into())],
            Self::NoAutoMode => vec![Change::Set("permissions.disableAutoMode", "disable".into())],
            Self::NoSandboxApproval => vec![Change::Set("sandbox.autoAllowBashIfSandboxed", false.into())],
            Self::Sandbox => vec![
                Change::Set("sandbox.enabled", true.into()),
                Change::Set("sandbox.failIfUnavailable", true.into()),
                Change::Set("sandbox.allowUnsandboxedCommands", false.into()),
                // Left unset, it would approve commands that ask today.
                Change::SetIfAbsent("sandbox.autoAllowBashIfSandboxed", false.into()),
            ],
        }
    }
}

impl Change<'_> {
    /// No edit where the file already says so, and `None` where it has no place for one.
    pub(super) fn edit(self, file: &File, root: &Node) -> Option<Vec<Edit>> {
        let item = |key: &str, text: &str| {
            let list = &root.find(key)?.node;
            Some((list, list.items().iter().find(|item| item.text() == Some(text))?))
        };
        let edit = match self {
            Self::SetIfAbsent(key, _) if root.find(key).is_some() => return Some(Vec::new()),
            Self::Add(key, text) if item(key, text).is_some() => return Some(Vec::new()),
            Self::Set(key, value) | Self::SetIfAbsent(key, value) => Edit::json_setting(file, root, key, value),
            Self::Add(key, text) => Edit::json_appending(file, root, key, text.into()),
            Self::Remove(key, text) => {
                item(key, text).and_then(|(list, item)| Edit::json_removal(list, item.range.start))
            }
        };
        Some(vec![edit?])
    }
}

/// The deny rule for a call.
fn rule_for(call: &Call, place: &Place) -> String {
    match call {
        Call::File { access, path, .. } => path_rule(*access, path, place),
        Call::Fetch(url) => format!("WebFetch(domain:{})", host_of(url)),
        Call::Command { tool, line, .. } => format!("{tool}({} *)", line.text.trim()),
        Call::Agent(_) | Call::Skill(_) | Call::Plain(_) => call.written(place),
    }
}

fn path_rule(access: Access, path: &Path, place: &Place) -> String {
    match place.write(path) {
        written if written.starts_with('~') => format!("{access}({written})"),
        written if path.starts_with(&place.cwd) => format!("{access}(./{written})"),
        written => format!("{access}(/{written})"),
    }
}
