//! Changes as sentences.

use crate::compare::{Change, Doubt, Status, Subject, ToolCause, Widening, Witness};
use crate::compare::{Gain, Opening};
use crate::host::{Bearing, Cause};
use crate::rules::wording::{Worded, routes};
use crate::text::{all_of, code, count, shortened};

pub(super) fn sentence(change: &Change) -> String {
    let subject = change.subject.to_string();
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
        (Subject::Script, _) => "a hook, a server, a skill or an allow rule runs it",
        (Subject::Name, _) => "a deny rule names only the old one",
        (Subject::CoveredFile, _) => "no rule covers it there",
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

/// What newly becomes possible, and how.
pub(super) fn openings(openings: &[Opening]) -> Vec<String> {
    let Some(first) = openings.first() else { return Vec::new() };
    // Any code takes in all the rest.
    let is_any_code = |opening: &&Opening| opening.gain == Gain::Outcome(crate::reach::Outcome::AnyCode);
    let shown: Vec<_> =
        openings.iter().find(is_any_code).map_or_else(|| openings.iter().collect(), |opening| vec![opening]);
    let first = shown.first().copied().unwrap_or(first);
    let gains = shown.iter().map(|opening| gain(&opening.gain));
    vec![
        format!("in {}, {} can newly {}", code(&first.session.to_string()), code(&first.actor), all_of(gains)),
        format!("how: {}", routes::explain(&first.route, &first.place)),
    ]
}

fn gain(gain: &Gain) -> String {
    match gain {
        Gain::Outcome(outcome) => outcome.what(),
        Gain::Past(rule) => format!("get round {}", code(rule)),
    }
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
