//! GitHub workflows that run Claude Code. Each such step only produces a [`Launch`].

mod arguments;
mod doubts;
mod flags;
mod starters;
mod step;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

pub use starters::{StartedBy, Starters};
use step::Reader;

use super::permissions::Place;
use super::{Launch, Problem, SessionId, SettingsFile, layout};
use crate::source::{File, Located, ReadError, Sources, Span, Spanned, paths};
use crate::syntax::{Node, yaml};

/// What the names of the action and of its base action have in common.
const MARK: &str = "anthropics/claude-code-";

/// A workflow that names the action.
pub struct Workflow {
    /// Why it cannot be read.
    pub problem: Option<Problem>,
    pub steps: Vec<Step>,
}

pub struct Step {
    /// Its `uses`.
    pub span: Span,
    pub launch: Launch,
    /// Of the launch's layers, those that the workflow's author wrote.
    pub written: Vec<Arc<SettingsFile>>,
    pub starters: Starters,
    pub prompt: Option<Located>,
    pub ignored: Vec<Spanned<Ignored>>,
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
}

impl Workflow {
    pub fn load_all(sources: &Sources, place: &Place) -> Vec<Self> {
        let entries = sources.entries(&place.resolve(layout::WORKFLOWS)).unwrap_or_default();
        let files = entries.par_iter().filter(|entry| matches!(paths::extension(&entry.path), "yml" | "yaml"));
        let workflows = files.filter_map(|entry| {
            // The sources keep a failure to read, and `diff` reports it.
            let file = sources.read(&entry.path).ok()?;
            let has_twin =
                || paths::extension(&file.path) == "yaml" && sources.kind(&file.path.with_extension("yml")).is_some();
            let is_named = memchr::memmem::find(file.text.to_ascii_lowercase().as_bytes(), MARK.as_bytes()).is_some();
            is_named.then(|| {
                Self::read(
                    &file,
                    &if has_twin() { paths::name(&file.path) } else { paths::stem(&file.path) },
                    sources,
                    place,
                )
            })
        });
        workflows.filter(|workflow| workflow.problem.is_some() || !workflow.steps.is_empty()).collect()
    }

    fn read(file: &Arc<File>, stem: &str, sources: &Sources, place: &Place) -> Self {
        let mut workflow = Self { problem: None, steps: Vec::new() };
        let root = match yaml::parse(&file.text) {
            Ok(document) => document.root,
            Err(error) => {
                sources.note_gap(&file.path, &ReadError::PastLimit(format!("it does not parse: {}", error.message)));
                return Self { problem: Some(Problem::syntax(file, error)), ..workflow };
            }
        };
        for job in root.get("jobs").map_or(&[][..], Node::entries) {
            let steps = job.node.get("steps").map_or(&[][..], Node::items);
            let readers = steps.iter().filter_map(|step| Reader::new(file, [&root, &job.node, step], sources, place));
            for (at, reader) in readers.enumerate() {
                let number = if at == 0 { String::new() } else { format!(":{}", at + 1) };
                workflow.steps.push(reader.read(SessionId::Ci(format!("{stem}:{}{number}", job.key))));
            }
        }
        workflow
    }

    /// The folder whose `.github` holds this path.
    pub fn repository_of(path: &Path) -> Option<&Path> {
        let github = Path::new(layout::WORKFLOWS).parent()?;
        path.ancestors().find(|folder| folder.ends_with(github))?.parent()
    }
}
