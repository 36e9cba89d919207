//! GitHub workflows that run Claude Code: where each session is written, who can steer it, and what it holds.
//!
//! A session may be a step that uses Anthropic's action, or a `run:` step that starts `claude`. Either may stand in the
//! workflow itself, in a local composite action or in a local reusable workflow. Each one produces a [`Launch`].

mod arguments;
mod code;
mod command_line;
mod condition;
mod doubts;
mod flags;
mod holdings;
mod mentions;
mod site;
mod starters;
mod step;
mod tasks;
mod walk;

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
pub use holdings::{Holdings, Token};
use rayon::prelude::*;
pub use starters::{StartedBy, Starters};

use super::permissions::{PermissionRule, Place};
use super::{Launch, Problem, SettingsFile, layout};
use crate::source::{Located, ReadError, Sources, Span, Spanned, paths};

/// A workflow that may start Claude Code.
#[derive(Default)]
pub struct Workflow {
    /// Why it, or something that it calls, cannot be read.
    pub problems: Vec<Problem>,
    pub steps: Vec<Step>,
}

pub struct Step {
    /// Its `uses`, or the `claude` of its command.
    pub span: Span,
    /// The job's name, as the workflow that GitHub starts has it.
    pub job: String,
    pub launch: Launch,
    /// Of the launch's layers, those that the workflow's author wrote.
    pub written: Vec<Arc<SettingsFile>>,
    pub starters: Starters,
    pub holdings: Holdings,
    pub prompt: Option<Located>,
    /// The action answers a mention, with tools of its own to comment and to commit.
    pub answers_mentions: bool,
    /// The job has neither `github_token` nor `id-token: write`, so the action cannot start. It is at the permissions.
    pub lacks_token: Option<Span>,
    pub ignored: Vec<Spanned<Ignored>>,
    /// The inputs that a caller passes to the file which holds the step.
    supplied: Vec<Located>,
}

/// Something in a step that does not reach Claude Code as it is written.
pub enum Ignored {
    /// An input that this version of the action does not have.
    Input {
        name: String,
        instead: Option<&'static str>,
    },
    /// A rule that is cut at its blanks, for lack of quotes.
    SplitRule {
        is_denial: bool,
        arrives_as: String,
    },
    /// A `#` in mid-line ends `claude_args`.
    AfterComment {
        has_denial: bool,
    },
    /// A flag for tools that gets no value, since a backslash follows it.
    Valueless {
        is_denial: bool,
    },
    Mode,
    /// `settings` is not JSON, so the step fails.
    Settings {
        reason: String,
    },
    /// `allowed_non_write_users` without `github_token`.
    NeedsToken,
    /// The action merges its own servers with an inline `--mcp-config`, and drops one that is a path.
    ServersFile,
}

impl Workflow {
    pub fn load_all(sources: &Sources, place: &Place) -> Vec<Self> {
        let entries = sources.entries(&place.resolve(layout::WORKFLOWS)).unwrap_or_default();
        let mentions = mentions::ScriptMentions::new(sources, &place.cwd);
        let files = entries.par_iter().filter(|entry| matches!(paths::extension(&entry.path), "yml" | "yaml"));
        let walks = files.filter_map(|entry| match sources.read(&entry.path) {
            Ok(file) => mentions.may_start_claude(&file).then(|| walk::WorkflowWalk::through(&file, &mentions, place)),
            Err(ReadError::Missing) => None,
            Err(error) => Some(walk::Walked {
                workflow: Self { problems: vec![Problem::unreadable(&entry.path, error)], steps: Vec::new() },
                ..Default::default()
            }),
        });
        let walks: Vec<_> = walks.collect();
        // A reusable workflow is judged with the inputs of each caller, where the repository has one.
        let called: HashSet<_> = walks.iter().flat_map(|walked| walked.called.clone()).collect();
        let started =
            walks.into_iter().filter(|walked| walked.only_reusable.as_ref().is_none_or(|path| !called.contains(path)));
        started.map(|walked| walked.workflow).collect()
    }

    /// The folder whose `.github` holds this path.
    pub fn repository_of(path: &Path) -> Option<&Path> {
        let github = Path::new(layout::WORKFLOWS).parent()?;
        path.ancestors().find(|folder| folder.ends_with(github))?.parent()
    }
}

impl Step {
    /// Where a rule's text is written: in the step, or in the input that a caller passes to it.
    pub fn place_of(&self, rule: &PermissionRule) -> Span {
        let supplied = self.supplied.iter().find_map(|value| {
            let at = value.text.find(&rule.text)?;
            Some(value.slice(at..at + rule.text.len()).span())
        });
        match supplied {
            Some(span) if rule.span.text() != rule.text && rule.span.path() == self.span.path() => span,
            _ => rule.span.clone(),
        }
    }

    /// Whether the action itself adds what is at this place.
    pub fn is_from_action(&self, span: &Span) -> bool {
        *span == self.span
    }
}
