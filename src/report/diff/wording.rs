//! Changes as sentences.

use crate::capability::{Hazard, Outcome};
use crate::compare::{Change, Status, Subject, ToolCause, Uncertainty, Widening, Witness};
use crate::compare::{Opening, Rank};
use crate::host::permissions::Verdict;
use crate::host::{Cause, SettingEffect};
use crate::rules::wording::{Worded, routes};
use crate::text::{all_of, code, count, shortened};

pub(super) fn sentence(change: &Change) -> String {
    let subject = name_of(&change.subject);
    // Values are masked already, and a policy's can be long.
    let quoted = |value: &str| format!("`{}`", shortened(value, 400).replace('`', "'"));
    let text = match (change.before.as_deref(), change.after.as_deref()) {
        (None, Some(line)) if change.subject == Subject::Bound => {
            format!("{} is unchanged, but now gives more", quoted(line))
        }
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

/// A subject in a reviewer's words. The file of accepted widenings keeps its own, shorter ones.
fn name_of(subject: &Subject) -> String {
    let key = match subject {
        Subject::Setting(key, _) => key.strip_prefix("workflow."),
        Subject::Starter => return "starter without write access".to_owned(),
        _ => None,
    };
    let Some(key) = key else { return subject.to_string() };
    let name = match key {
        "checkout" => "checkout of",
        "environment" | "runner" | "token" => key,
        "may-allow" => "value that may allow calls",
        "may-answer-mentions" => "value that decides whether it answers mentions",
        "may-deny" => "value that may deny calls",
        "permissions" => "token permission",
        "script" => "script that starts Claude Code",
        "secrets" => "secret",
        "uses" => "action or workflow",
        flag if flag.starts_with("--") => return format!("flag {}", code(flag)),
        input => return format!("input {}", code(input)),
    };
    name.to_owned()
}

/// What a hook or a server ran before and runs now, or else which of its fields differ.
pub(super) fn details(change: &Change) -> Vec<String> {
    if ["command", "args", "url"].iter().any(|field| change.fields.contains(*field)) {
        return vec!["it has changed in a part that is not shown, because that may hold a secret".to_owned()];
    }
    if !change.fields.is_empty() {
        return vec![format!(
            "the command is the same; what differs is {}",
            all_of(change.fields.iter().map(|field| code(field)))
        )];
    }
    let sides = ["before", "after"].into_iter().zip(&change.commands);
    sides.filter_map(|(side, command)| Some(format!("{side}: {}", crate::text::verbatim(command.as_ref()?)))).collect()
}

/// Why a change widens, where its name does not say.
fn consequence(change: &Change) -> Option<&'static str> {
    let witness = match &change.widening {
        Widening::Harmless => return None,
        Widening::Unproven(Uncertainty::UnknownKey) => {
            return Some("lineup-lint does not know what this key does, so it may widen");
        }
        Widening::Unproven(Uncertainty::TooComplex) => return Some("it is too complex to compare, so it may widen"),
        Widening::Unproven(Uncertainty::NoCall) => {
            return Some("no call was found that shows it, but no other rule covers it");
        }
        Widening::Wider(witness) => witness,
    };
    Some(match (&change.subject, change.status()) {
        (Subject::Setting(_, SettingEffect::Runs), _) => "it names code that Claude Code runs by itself",
        (Subject::Setting(_, SettingEffect::Redirects), _) => "it can change what runs, or where data goes",
        (Subject::SandboxApproval, _) => "commands run unprompted in it, unless `autoAllowBashIfSandboxed` is false",
        (Subject::Script | Subject::Hook, Status::Removed) => "it could stop a call",
        (Subject::Script, _) => "a hook, a server, a skill or an allow rule runs it",
        (Subject::Name, _) => "a deny rule names only the old one",
        (Subject::CoveredFile, _) => "no rule covers it there",
        (Subject::Session, _) if change.span.is_none() => {
            "the settings no longer keep sessions from starting in auto mode"
        }
        (Subject::Session, _) => "it runs with nobody watching",
        (Subject::Setting(key, _), _) if key.starts_with("workflow.may-") => {
            "its value is known only when the workflow runs"
        }
        (Subject::Setting(key, _), _) if key == "workflow.environment" => "it may have had a person approve each run",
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
    let before = match witness.before {
        Verdict::Allow => "ran without asking",
        Verdict::Unknown => "was not certain to run",
        Verdict::Ask => "needed approval",
        Verdict::Deny => "was refused",
    };
    let after = match witness.after {
        Verdict::Allow => "runs without asking",
        Verdict::Unknown => "may run without asking",
        Verdict::Ask => "runs once approved",
        Verdict::Deny => "is refused",
    };
    format!("{} {before}, and now {after}{actors}{mode}", code(&witness.call))
}

/// What newly becomes possible, and how.
pub(super) fn openings(rank: &Rank) -> Vec<String> {
    let explain = |opening: &Opening| routes::explain(&opening.evidence, &opening.place);
    // Any code takes in all the rest.
    let any_code = rank.openings.iter().find(|opening| opening.hazard == Hazard::Outcome(Outcome::AnyCode));
    let shown = any_code.map_or(rank.openings.as_slice(), std::slice::from_ref);
    let Some(first) = shown.first() else {
        return Vec::from_iter(
            rank.unbounded.iter().map(|opening| format!("could not be bounded: {}", explain(opening))),
        );
    };
    let hazards = all_of(shown.iter().map(|opening| opening.hazard.what()));
    vec![
        format!("in {}, {} can newly {hazards}", code(&first.session.to_string()), code(&first.actor)),
        format!("how: {}", explain(first)),
    ]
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
