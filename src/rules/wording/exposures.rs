//! The lines that give an outcome, in words.

use super::Worded;
use crate::capability::Reach;
use crate::host::SessionId;
use crate::host::permissions::Reason;
use crate::project::Exposed;
use crate::text::{code, command, masked, shortened, verbatim};

/// A route's command is cut to this length, so that a cause fits one line.
const SHOWN_COMMAND: usize = 34;

/// What a line says, as the subject of a sentence.
pub fn name_of(reason: &Reason) -> String {
    match reason {
        Reason::Rule(rule) => command(&rule.text),
        Reason::Mode(mode) => format!("the `{mode}` mode"),
        Reason::Sandbox => "the sandbox's approval".to_owned(),
        Reason::ExcludedFromSandbox => "this exclusion from the sandbox".to_owned(),
        Reason::SandboxLeaks => "this way out of the sandbox".to_owned(),
        Reason::HookApproves | Reason::HookUnread(_) => "this hook".to_owned(),
        Reason::ModApproves => "this mod".to_owned(),
        Reason::ForkCode => "this checkout of a pull request's code".to_owned(),
        Reason::RunsByItself(line) => code(&shortened(&masked(line), SHOWN_COMMAND)),
        Reason::InWorkingFolder => "this working folder".to_owned(),
        reason => reason.what(),
    }
}

/// What identifies a line in fingerprints and in exceptions: a rule's own text, or else its name.
pub fn subject_of(reason: &Reason) -> String {
    match reason {
        Reason::Rule(rule) => masked(&rule.text).into_owned(),
        reason => name_of(reason).replace('`', ""),
    }
}

/// How a cause gives any code, after the name of its line.
pub fn how(exposed: &Exposed) -> String {
    let Reach::Open(steps) = &exposed.evidence else { return "runs whatever it is given".to_owned() };
    let planted = steps.iter().find_map(|step| step.plants.as_ref());
    let line = steps.iter().find_map(|step| Some(super::routes::input_of(step)["command"].as_str()?.to_owned()));
    match (planted, line) {
        (Some(path), _) if path.ends_with(".git/config") => "can write `.git/config`, which git then obeys".to_owned(),
        (Some(path), _) => format!("runs {}, which Claude can change", code(&crate::source::paths::name(path))),
        (None, Some(line)) if line.starts_with("./any-code") => "allows every command".to_owned(),
        (None, Some(line)) => {
            format!("allows {}", verbatim(&shortened(&line.replace("./any-code", "…"), SHOWN_COMMAND)))
        }
        (None, None) => "runs whatever it is given".to_owned(),
    }
}

/// The command that proposes a change for one session.
pub fn hardening(what: &str, session: &SessionId) -> String {
    match session {
        SessionId::Ci(_) => format!("lineup-lint harden {what} --session {session}"),
        SessionId::Terminal | SessionId::Auto => format!("lineup-lint harden {what}"),
    }
}
