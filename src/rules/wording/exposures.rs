//! The lines that give an outcome, in words.

use std::path::Path;

use super::Worded;
use crate::capability::{Outcome, Reach};
use crate::host::LaunchDoubt;
use crate::host::permissions::Reason;
use crate::host::{ACTION, SessionId, layout};
use crate::project::{Context, Exposed};
use crate::source::paths;
use crate::text::{code, command, masked, shortened, verbatim};

/// A route's command is cut to this length, so that a cause fits one line.
const SHOWN_COMMAND: usize = 34;
/// The program that a route to any code runs.
const PAYLOAD: &str = "./any-code";

/// What a line says, as the subject of a sentence.
pub fn name_of(reason: &Reason) -> String {
    match reason {
        Reason::Rule(rule) => command(&rule.text),
        Reason::Mode(mode) | Reason::Classifier(mode) => format!("the `{mode}` mode"),
        Reason::Sandbox => "the sandbox's approval".to_owned(),
        Reason::ExcludedFromSandbox => "this exclusion from the sandbox".to_owned(),
        Reason::SandboxLeaks => "this way out of the sandbox".to_owned(),
        Reason::HookApproves | Reason::HookUnread(_) => "this hook".to_owned(),
        Reason::ModApproves => "this mod".to_owned(),
        Reason::ForkCode => "this checkout of a pull request's code".to_owned(),
        Reason::RunsByItself(line) => code(&shortened(&masked(line), SHOWN_COMMAND)),
        Reason::InDoubt(LaunchDoubt::Expression) => "a value that only the run fills in".to_owned(),
        Reason::InDoubt(LaunchDoubt::MissingSettings) => "a settings file that cannot be read".to_owned(),
        Reason::InDoubt(LaunchDoubt::Unfollowed) => "code that lineup-lint cannot follow".to_owned(),
        Reason::InDoubt(LaunchDoubt::PromptTool) => "the tool that answers the prompts".to_owned(),
        Reason::InDoubt(LaunchDoubt::Scrubbing) => "this mode".to_owned(),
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
    if exposed.fork_checkout().is_some() {
        return "runs the pull request's code".to_owned();
    }
    let Reach::Open(steps) = &exposed.evidence else { return "runs whatever it is given".to_owned() };
    let planted = steps.iter().find_map(|step| step.plants.as_ref());
    let line = steps.iter().find_map(|step| Some(super::routes::input_of(step)["command"].as_str()?.to_owned()));
    let name =
        |path: &Path| code(&if path.ends_with(".git/config") { ".git/config".to_owned() } else { paths::name(path) });
    match (planted, line) {
        (Some(path), Some(line)) if line.contains("--output") => format!("can rewrite {} with `--output`", name(path)),
        (Some(path), _) if path.ends_with(".git/config") => "can write `.git/config`, which git then obeys".to_owned(),
        (Some(path), _) => format!("runs {}, which Claude can change", name(path)),
        (None, Some(line)) if line.starts_with(PAYLOAD) => "allows every command".to_owned(),
        (None, Some(line)) => format!("allows {}", verbatim(&shortened(&up_to_payload(&line), SHOWN_COMMAND))),
        (None, None) => "runs whatever it is given".to_owned(),
    }
}

/// `python -c '…'` for a line that goes on with a program which starts the payload.
fn up_to_payload(line: &str) -> String {
    let Some((start, _)) = line.split_once(PAYLOAD) else { return line.to_owned() };
    match start.split_once('\'') {
        Some((words, quoted)) if quoted.len() <= "1e ".len() => format!("{words}'{quoted}…'"),
        Some((words, _)) => format!("{words}'…'"),
        None => format!("{start}…"),
    }
}

/// The command that proposes a change for a cause, or what to change by hand where `harden` cannot.
pub fn remedy_for(outcome: Outcome, exposed: &Exposed, context: &Context) -> String {
    let Some((span, reason)) = exposed.main_line() else { return format!("lineup-lint harden {outcome}") };
    let by_hand = match (&exposed.session, reason) {
        _ if exposed.fork_checkout().is_some() => {
            "check out the base branch, and let Claude read the change with `gh pr diff`"
        }
        _ if ACTION.is_compiled(span.path()) => {
            "list the commands under `tools` in the workflow's Markdown source, and compile it"
        }
        (SessionId::Ci(_), Reason::Mode(_)) => {
            "drop the mode, and name the commands that the job needs in `--allowedTools`"
        }
        (SessionId::Ci(_), _) => return format!("lineup-lint harden {outcome} --session {}", exposed.session),
        _ if !context.is_personal(span.path()) => return format!("lineup-lint harden {outcome}"),
        _ if span.path().ends_with(layout::LOCAL_SETTINGS) => {
            return format!("lineup-lint harden {outcome} --scope local");
        }
        _ if span.path().starts_with(&context.session.place.user_dir) => {
            return format!("lineup-lint harden {outcome} --scope user");
        }
        _ => "ask the owners of that file to name exact commands",
    };
    by_hand.to_owned()
}

/// A remedy as the help of a finding.
pub fn as_help(remedy: &str) -> String {
    if remedy.starts_with("lineup-lint ") { format!("`{remedy}` proposes a patch") } else { remedy.to_owned() }
}
