//! Routes, and the causes of `unknown`, in words.

use std::path::Path;

use super::Worded;
use crate::host::permissions::{Ground, Place, Reason};
use crate::reach::{Cause, Doubt, Outcome, Reach, RemoteCode, Step};
use crate::text::verbatim;
use crate::text::{code, command};

impl Worded for Outcome {
    fn what(&self) -> String {
        let what = match self {
            Self::AnyCode => "run any code",
            Self::Credentials => "read credentials",
            Self::WritesOutside => "write outside the project",
            Self::OwnLimits => "change its own limits",
            Self::AnyHost => "reach any host",
        };
        what.to_owned()
    }
}

impl Worded for RemoteCode {
    fn what(&self) -> String {
        match self {
            Self::Download(program) => format!("it runs what {} downloads", code(program)),
            Self::Unpinned(package) => format!("{} is not pinned", code(package)),
        }
    }
}

/// A step as a call is written. The search has left secrets out.
pub fn call_of(step: &Step, place: &Place) -> String {
    let text = |key: &str| step.input.get(key)?.as_str();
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
        Reach::Closed => return "no route was found through what it controls".to_owned(),
    };
    let Some(last) = steps.last() else { return String::new() };
    let by = last.actor.as_ref().map(|actor| format!("as {}, ", code(actor))).unwrap_or_default();
    let call = |step: &Step| verbatim(step.input["command"].as_str().unwrap_or(&call_of(step, place)));
    let planting = steps.iter().find_map(|step| Some((step, step.plants.as_ref()?)));
    match (planting, allowance(&last.grounds)) {
        (Some((step, path)), runner) => {
            let writer = allowance(&step.grounds).unwrap_or_else(|| call(step));
            let is_command = last.plants.is_none() && last.input["command"].as_str().is_some_and(|line| line != "pwd");
            let runner = if is_command { runner.unwrap_or_else(|| call(last)) } else { "a hook".to_owned() };
            format!("{by}{writer} lets it write {}, which {runner} then runs", code(&place.write(path)))
        }
        (None, Some(allowance)) => format!("{by}{allowance} allows {}", call(last)),
        (None, None) => format!("{by}{} needs no rule", call(last)),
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

fn cause_of(Cause { doubt, grounds }: &Cause, place: &Place) -> String {
    match doubt {
        Doubt::Verdict => grounds.last().map(|ground| ground.reason.what()).unwrap_or_default(),
        Doubt::Undescribed(line) => format!("it may run {}, which the catalog does not describe", command(line)),
        Doubt::Arguments(line) => format!("it may choose the arguments of {}, and some may do this", command(line)),
        Doubt::Loads(line) => format!("it can change files that {} may load", command(line)),
        Doubt::RunsByItself(line, _) => {
            format!("it can change files, and {} runs by itself and may load them", command(line))
        }
        Doubt::Writes(path) => format!("it can change {}, which is run or obeyed later", code(&place.write(path))),
        Doubt::Tool(tool) => format!("it may use {}, whose effects no file tells", code(tool)),
        Doubt::Approver(_) => "a hook may approve what would ask".to_owned(),
        Doubt::Unreadable(path) => format!("{} cannot be read", code(&place.write(path))),
        Doubt::NoCall => "the rule names no call whose effect could be sought".to_owned(),
        Doubt::Bound => "the search stopped at its limit".to_owned(),
    }
}
