//! Changes as sentences.

use crate::compare::{Change, Doubt, Status, Subject, ToolCause, Widening, Witness};
use crate::host::{Bearing, Cause};
use crate::policy::Expected;
use crate::text::{all_of, code, count, shortened};

pub(super) fn sentence(change: &Change) -> String {
    let subject = subject(&change.subject);
    // Values are masked already, and a policy's can be long.
    let quoted = |value: &str| format!("`{}`", shortened(value, 400).replace('`', "'"));
    let text = match (change.before.as_deref(), change.after.as_deref()) {
        (None, None) => subject,
        (Some("") | None, Some("") | None) => format!("{subject} {}", change.status()),
        (Some(before), Some(after)) if before == after => format!("{subject} {} changed", quoted(after)),
        (Some(before), Some(after)) => format!("{subject}: {} to {}", quoted(before), quoted(after)),
        (Some(value), None) | (None, Some(value)) => format!("{subject} {} {}", quoted(value), change.status()),
    };
    let text = match &change.session {
        Some(id) => format!("in {}, {text}", code(&id.to_string())),
        None => text,
    };
    match consequence(change) {
        Some(consequence) => format!("{text}: {consequence}"),
        None => text,
    }
}

/// Why a change widens, where its name does not say.
fn consequence(change: &Change) -> Option<&'static str> {
    let witness = match &change.widening {
        Widening::Harmless => return None,
        Widening::Unproven(Doubt::UnknownKey) => {
            return Some("lineup-lint does not know what this key does, so it may widen");
        }
        Widening::Unproven(Doubt::TooComplex) => return Some("it is too complex to compare, so it may widen"),
        Widening::Unproven(Doubt::NoCall) => {
            return Some("no call was found that shows it, but no other rule covers it");
        }
        Widening::Wider(witness) => witness,
    };
    Some(match (&change.subject, change.status()) {
        (Subject::Setting(_, Bearing::Runs), _) => "it names code that Claude Code runs by itself",
        (Subject::Setting(_, Bearing::Redirects), _) => "it can change what runs, or where data goes",
        (Subject::SandboxApproval, _) => "commands run unprompted in it, unless `autoAllowBashIfSandboxed` is false",
        (Subject::Script | Subject::Hook, Status::Removed) => "it could stop a call",
        (Subject::Script, _) => "a hook, a server or a skill uses it by itself",
        (Subject::Session, _) if change.span.is_none() => {
            "the settings no longer keep sessions from starting in auto mode"
        }
        (Subject::Session, _) => "it runs with nobody watching",
        (Subject::Setting(key, _), _) if key.starts_with("workflow.may-") => "only the run fills it in",
        (Subject::Guard, _) => "no agent is held to its list",
        (Subject::PersonOnly, _) => "the model can start it",
        (Subject::Fork, _) if witness.is_none() => "whoever can start it gets what that agent has",
        _ => return None,
    })
}

pub(super) fn witness(witness: &Witness, names_actors: bool) -> String {
    let agents = witness.actors.iter().filter(|name| *name != "main").count();
    let actors = match (witness.actors.len(), agents) {
        _ if !names_actors => String::new(),
        (1 | 2, _) => format!(
            ", for {}",
            all_of(witness.actors.iter().map(|name| if name == "main" { name.clone() } else { code(name) }))
        ),
        (all, agents) if all > agents => format!(", for main and {}", count(agents, "agent")),
        (_, agents) => format!(", for {}", count(agents, "agent")),
    };
    let mode = witness.mode.map(|mode| format!(" in the `{mode}` mode")).unwrap_or_default();
    format!("{} was {}, is now {}{actors}{mode}", code(&witness.call), witness.before, witness.after)
}

pub(super) fn tool_cause(cause: ToolCause, is_gain: bool) -> &'static str {
    let (gained, lost) = match cause {
        ToolCause::Granted(Cause::Listed) => ("listed in `tools`", "no longer listed"),
        ToolCause::Granted(Cause::Inherited) => ("inherited, for lack of a list", "no longer inherited"),
        ToolCause::Granted(Cause::Memory) => ("added by `memory`", "no longer added by `memory`"),
        ToolCause::Disallowed => ("no longer in `disallowedTools`", "now in `disallowedTools`"),
        ToolCause::DeniedInSettings => ("no longer denied in settings", "now denied in settings"),
    };
    if is_gain { gained } else { lost }
}

pub(super) fn subject(subject: &Subject) -> String {
    let name = match subject {
        Subject::Launch => "launches",
        Subject::Model => "model",
        Subject::Memory => "memory",
        Subject::Mode => "permission mode",
        Subject::Hook => "hook",
        Subject::Server => "MCP server",
        Subject::DeniedTool => "denied MCP tool",
        Subject::Plugin => "plugin",
        Subject::Rule(list) => return format!("{list} rule"),
        Subject::Folder => "working folder",
        Subject::Setting(key, _) => return format!("setting {}", code(key)),
        Subject::SandboxApproval => "sandbox",
        Subject::Session => "session",
        Subject::Starter => "started without write access by",
        Subject::Injected => "injected command",
        Subject::Preload => "preloaded skill",
        Subject::Script => "script",
        Subject::Guard => "guard",
        Subject::Isolation => "worktree isolation",
        Subject::PersonOnly => "`disable-model-invocation`",
        Subject::Fork => "fork to",
        Subject::RoleLeft => "it has moved out of its role's `files`, to a wider role or none",
        Subject::MainAgent => "main agent",
        Subject::Expectation(Expected::Never) => "expectation never to reach",
        Subject::Expectation(verdict) => return format!("expectation to {verdict}"),
        Subject::PolicyKey(key) => key,
        Subject::Role { patterns, key: None } => return format!("role {patterns}"),
        Subject::Role { patterns, key: Some(key) } => return format!("{key} of role {patterns}"),
        Subject::RoleTakeover { patterns } => return format!("role {patterns} takes over from a narrower one"),
    };
    name.to_owned()
}
