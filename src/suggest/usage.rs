//! What calls come to, as entries of a `tools` line. Nothing private gets past this file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::command::prefix_of;
use crate::host::permissions::{
    Access, Bounds, Call, Extent, Invocation, PermissionRule, Place, host_of, is_read_only, refusal,
};
use crate::host::transcripts::Tally;
use crate::host::transcripts::{self, Run, ToolUse};
use crate::host::{Agent, Session, ToolEntry, tool_name};
use crate::source::{Span, paths};
use crate::text::masked;

/// So many command lines of one run are remembered, to spare parsing them again.
const REMEMBERED: usize = 4096;

/// A tool, or the part of one that some calls needed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    pub tool: String,
    pub specifier: Option<String>,
    /// The guard lets it through anyway for an agent that holds Read.
    pub is_read_only: bool,
}

/// How often something was used.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub calls: usize,
    pub runs: usize,
}

#[derive(Default)]
pub(super) struct ToolUsage {
    pub runs: usize,
    pub needs: BTreeMap<Need, Count>,
    pub passed_over: usize,
}

impl Need {
    pub(super) fn whole(tool: &str) -> Self {
        Self { tool: tool.to_owned(), specifier: None, is_read_only: false }
    }

    /// As a `tools` line writes it.
    pub fn entry(&self) -> String {
        self.specifier.as_ref().map_or_else(|| self.tool.clone(), |specifier| format!("{}({specifier})", self.tool))
    }

    pub(super) fn rules(&self) -> Vec<Arc<PermissionRule>> {
        PermissionRule::parts(&ToolEntry { text: self.entry(), span: Span::whole("") })
    }
}

impl ToolUsage {
    pub fn of_run(run: &Run, agent: &Agent, session: &Session) -> Self {
        let (mut usage, mut remembered, mut is_foreign) =
            (Self { runs: 1, ..Self::default() }, HashMap::default(), false);
        let mut place = None;
        let rows = transcripts::read(&run.path, |call| {
            let place = place.get_or_insert_with(|| {
                let (project, cwd) = (&session.place, Path::new(call.cwd.as_deref().unwrap_or_default()));
                is_foreign = transcripts::is_of_other_project(&call, &project.cwd);
                project.in_worktree(cwd).unwrap_or_else(|| project.clone())
            });
            let key = call.input["command"].as_str().map(|command| (call.tool.clone(), command.to_owned()));
            let needs = key
                .as_ref()
                .and_then(|key| remembered.get(key).cloned())
                .unwrap_or_else(|| needs_of(&call, agent, session, place));
            for need in &needs {
                let count = usage.needs.entry(Need::clone(need)).or_default();
                *count = Count { calls: count.calls + 1, runs: 1 };
            }
            remembered
                .extend(key.filter(|key| remembered.len() < REMEMBERED && key.1.len() < 1024).map(|key| (key, needs)));
        });
        match rows {
            _ if is_foreign => Self::default(),
            // A run with no readable row is no evidence that the agent needs nothing.
            Ok(Tally { read, passed_over }) => Self { runs: usize::from(read > 0), passed_over, ..usage },
            Err(_) => Self { passed_over: 1, ..Self::default() },
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (need, count) in other.needs {
            let total = self.needs.entry(need).or_default();
            *total = Count { calls: total.calls + count.calls, runs: total.runs + count.runs };
        }
        Self { runs: self.runs + other.runs, passed_over: self.passed_over + other.passed_over, ..self }
    }
}

/// The parts that a call needs, or else the whole tool.
fn needs_of(used: &ToolUse, agent: &Agent, session: &Session, place: &Place) -> BTreeSet<Need> {
    let tool = tool_name::canonical(&used.tool);
    if !tool.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
        return BTreeSet::new();
    }
    let call = Call::of_input(tool, &used.input, place);
    let part = |specifier: String| Need { specifier: Some(specifier), ..Need::whole(tool) };
    let parts: Option<BTreeSet<_>> = match &call {
        Call::File { path, .. }
            if agent.memory_folders(&session.place).iter().any(|folder| path.starts_with(folder)) =>
        {
            return BTreeSet::new();
        }
        Call::Command { tool: "Bash", line, .. } => {
            let calls = line
                .commands
                .iter()
                .filter(|command| !command.words.is_empty())
                .map(|command| Invocation::new(line, command).for_allowing());
            calls
                .map(|call| {
                    let is_read_only = is_read_only(&call) && call.words.iter().all(|word| word.is_literal());
                    Some(Need { is_read_only, ..part(format!("{} *", prefix_of(&call)?)) })
                })
                .collect()
        }
        Call::File { access: Access::Edit, path, .. } => {
            top_folder(path, place).map(|folder| [part(format!("{folder}/**"))].into())
        }
        Call::Fetch(url) => Some([part(format!("domain:{}", host_of(url)))].into()),
        Call::Agent(id) => session.winner(id).map(|_| [part(id.clone())].into()),
        _ => None,
    };
    let is_usable = |parts: &BTreeSet<Need>| {
        let is_plain = |specifier: &String| {
            masked(specifier) == *specifier
                && specifier.chars().all(|character| character.is_alphanumeric() || " *./:_-@".contains(character))
        };
        let bounds = Proposed(tool, parts.iter().flat_map(Need::rules).collect());
        parts.iter().flat_map(|need| &need.specifier).all(is_plain)
            && refusal(None, Some(&bounds), &call, place, &place.cwd).is_none()
    };
    parts.filter(is_usable).unwrap_or_else(|| [Need::whole(tool)].into())
}

pub(super) fn top_folder(path: &Path, place: &Place) -> Option<String> {
    let folder = path.parent()?.strip_prefix(&place.cwd).ok()?.iter().next()?;
    Some(paths::name(Path::new(folder))).filter(|name| !name.contains('*'))
}

/// Some parts of one tool and nothing else, under which a call is replayed.
struct Proposed<'a>(&'a str, Vec<Arc<PermissionRule>>);

impl Bounds for Proposed<'_> {
    fn extent(&self, tool: &str) -> Extent {
        Extent::Parts(if tool == self.0 { self.1.clone() } else { Vec::new() })
    }

    fn span(&self) -> Option<&Span> {
        None
    }
}
