//! Routes, and the causes of `unknown`, in words.

use std::path::Path;

use serde_json::Value;

use super::Worded;
use crate::capability::{Doubt, Hazard, Outcome, Reach, Step, Uncertainty};
use crate::host::permissions::{Ground, Place, Reason};
use crate::programs::RemoteCode;
use crate::text::{code, command, masked, verbatim};

impl Worded for Outcome {
    fn what(&self) -> String {
        let what = match self {
            Self::AnyCode => "run any code",
            Self::Credentials => "read credentials",
            Self::WritesOutside => "write outside the project",
            Self::OwnLimits => "change the files that restrict it",
            Self::AnyHost => "reach any host",
        };
        what.to_owned()
    }
}

impl Worded for Hazard {
    fn what(&self) -> String {
        match self {
            Self::Outcome(outcome) => outcome.what(),
            Self::Past(rule) => format!("get round {}", command(&rule.text)),
        }
    }
}

impl Worded for RemoteCode {
    fn what(&self) -> String {
        match self {
            Self::Download(program) => format!("it runs what {} downloads", code(program)),
            Self::Shell(socket) => format!("another machine gets a shell through {}", code(socket)),
            Self::Encoded(program) => format!("it runs what {} decodes", code(program)),
            Self::Unpinned(package) => {
                format!("{} is not pinned", verbatim(&crate::text::masked_except_names(package)))
            }
        }
    }
}

/// A step's input, fit to print. It is masked only where it quotes a secret, because a masked route cannot be played.
pub fn input_of(step: &Step) -> Value {
    let mut input = step.input.clone();
    if step.quotes.iter().any(|quote| masked(quote) != *quote) {
        for value in input.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
            if let Value::String(text) = value {
                *text = masked(text).into_owned();
            }
        }
    }
    input
}

/// A step as a call is written.
pub fn call_of(step: &Step, place: &Place) -> String {
    let input = input_of(step);
    let text = |key: &str| input.get(key)?.as_str();
    let path = text("file_path").or(text("path")).map(|path| place.write(Path::new(path)));
    let argument = path.as_deref().or_else(|| ["command", "url", "subagent_type", "skill"].into_iter().find_map(text));
    argument.map_or(step.tool.clone(), |argument| format!("{}({argument})", step.tool))
}

/// Why a step needs no approval.
pub fn why(step: &Step) -> String {
    let mut reasons: Vec<_> = step.grounds.iter().map(|ground| ground.reason.what()).collect();
    reasons.dedup();
    reasons.extend(step.is_watched.then(|| "a hook sees it first, and may stop it".to_owned()));
    reasons.join("; ")
}

/// One sentence on why an effect is open or unknown.
pub fn explain(reach: &Reach, place: &Place) -> String {
    let steps = match reach {
        Reach::Open(steps) => steps,
        Reach::Unknown(cause) => return cause_of(cause, place),
        Reach::Closed(_) => return "nothing that it may do without asking can have this effect".to_owned(),
    };
    let Some(last) = steps.last() else { return String::new() };
    let by = last.actor.as_ref().map(|actor| format!("as {}, ", code(actor))).unwrap_or_default();
    let call = |step: &Step| verbatim(input_of(step)["command"].as_str().unwrap_or(&call_of(step, place)));
    let planting = steps.iter().find_map(|step| Some((step, step.plants.as_ref()?)));
    // Where one command prepares another, as `git config` does for `git status`, the first is the one to name.
    let acting = steps.iter().find(|step| step.input["command"].is_string()).unwrap_or(last);
    match (planting, allowance(&acting.grounds)) {
        (Some((step, path)), _) => {
            let runner = allowance(&last.grounds);
            let writer = allowance(&step.grounds).unwrap_or_else(|| call(step));
            let is_command = last.plants.is_none() && last.input["command"].as_str().is_some_and(|line| line != "pwd");
            let runner = if is_command { runner.unwrap_or_else(|| call(last)) } else { "a hook".to_owned() };
            format!("{by}{writer} lets it write {}, which {runner} then runs", code(&place.write(path)))
        }
        (None, Some(allowance)) => format!("{by}{allowance} allows {}", call(acting)),
        (None, None) => format!("{by}{} needs no rule", call(acting)),
    }
}

/// What somebody wrote that lets a call through.
fn allowance(grounds: &[Ground]) -> Option<String> {
    grounds.iter().find_map(|ground| match &ground.reason {
        Reason::Rule(rule) => Some(command(&rule.text)),
        Reason::Mode(mode) => Some(format!("the `{mode}` mode")),
        Reason::Sandbox => Some("the sandbox".to_owned()),
        _ => None,
    })
}

fn cause_of(Uncertainty { doubt, grounds }: &Uncertainty, place: &Place) -> String {
    match doubt {
        Doubt::Verdict => {
            let deciding = grounds.iter().rfind(|ground| ground.reason.leaves_verdict_open());
            deciding.or(grounds.last()).map(|ground| ground.reason.what()).unwrap_or_default()
        }
        Doubt::Undescribed(line) => {
            format!("it may run {}, and lineup-lint does not know what that can do", command(line))
        }
        Doubt::Arguments(line) => {
            format!("{} accepts any arguments, and some of them may have this effect", command(line))
        }
        Doubt::Loads(line) => format!("it can change files that {} may load", command(line)),
        Doubt::RunsByItself(line, _) => {
            format!("it can change files, and {} runs by itself and may load them", command(line))
        }
        Doubt::Writes(path) => format!("it can change {}, which is run or obeyed later", code(&place.write(path))),
        Doubt::Tool(tool) => format!("it may use {}, whose effects no file tells", code(tool)),
        Doubt::AnyCode => "it can run any code, which may do the same in another way".to_owned(),
        Doubt::NoRoute => {
            let allowance = allowance(grounds).unwrap_or_else(|| "Claude Code".to_owned());
            format!("{allowance} allows calls that may have this effect, although none was found that does")
        }
        Doubt::Unreadable(path) => format!("{} cannot be read", code(&place.write(path))),
        Doubt::UnknownKey(key) => {
            format!("{} may run something, and this release of lineup-lint does not know it", code(key))
        }
        Doubt::Unfollowed(name) => {
            format!("{} takes part in the session, and lineup-lint cannot follow it", verbatim(name))
        }
        Doubt::Fork => "the session loads or runs files that the author of a pull request has written".to_owned(),
        Doubt::NoCall => "the rule names no call whose effect could be sought".to_owned(),
        Doubt::Limit => "the configuration is too large to search completely".to_owned(),
    }
}
