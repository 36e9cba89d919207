//! The tactics of a project and its plugin, and the references between them.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::tactic::Tactic;
use super::{LINEUP, LineupFault, LineupProblem};
use crate::cycles;
use crate::host::{Effect, Problem};
use crate::source::{Listing, Sources, Span, limits, paths};
use crate::syntax::{Node, yaml};
use crate::text::near_miss;

#[derive(Default)]
pub struct Tactics {
    pub files: Vec<PathBuf>,
    pub problems: Vec<LineupProblem>,
    /// The first lines of tactics that are where Lineup does not look.
    pub misplaced: Vec<Span>,
}

impl Tactics {
    pub fn load(sources: &Sources, project: Option<&Path>, plugin_root: Option<&Path>) -> Self {
        let own_folder = project.map(|project| project.join(".lineup").join("tactics"));
        // The project's come last, so that they replace the plugin's.
        let folders = plugin_root.map(|root| root.join("tactics")).into_iter().chain(own_folder.clone());
        let files =
            folders.flat_map(|folder| files_in(sources, &folder)).filter(|path| paths::extension(path) == "yaml");
        let tactics: Vec<_> = files.map(|path| Tactic::load(sources, &path)).collect();
        let mut problems = broken_references(&tactics);
        let files = tactics.iter().map(|tactic| tactic.path.clone()).collect();
        problems.extend(tactics.into_iter().flat_map(|tactic| tactic.problems));
        let misplaced = project.zip(own_folder).map(|(project, folder)| misplaced(sources, project, &folder));
        Self { files, problems, misplaced: misplaced.unwrap_or_default() }
    }
}

fn files_in(sources: &Sources, folder: &Path) -> Vec<PathBuf> {
    sources.entries(folder).unwrap_or_default().into_iter().map(|entry| entry.path).collect()
}

fn broken_references(tactics: &[Tactic]) -> Vec<LineupProblem> {
    let index: HashMap<&str, usize> =
        tactics.iter().enumerate().map(|(at, tactic)| (tactic.name.as_str(), at)).collect();
    let mut problems = Vec::new();
    for reference in tactics.iter().flat_map(|tactic| &tactic.references) {
        if !index.contains_key(reference.value.as_str()) && !LINEUP.built_in_tactics.contains(&reference.value) {
            let meant = (problems.len() < limits::FINDINGS_PER_FILE)
                .then(|| near_miss(&reference.value, index.keys().copied()));
            let fault =
                LineupFault::UnknownTactic { name: reference.value.clone(), meant: meant.flatten().map(str::to_owned) };
            problems.push(Problem::new(Effect::Fatal, reference.span.clone(), fault));
        }
    }
    let target = |name: &str| index.get(name).copied().unwrap_or(usize::MAX);
    let edges: Vec<Vec<usize>> =
        tactics.iter().map(|tactic| tactic.references.iter().map(|to| target(&to.value)).collect()).collect();
    problems.extend(cycles::back_edges(&edges).into_iter().map(|back| {
        let reference = &tactics[back.from].references[back.edge];
        let fault = LineupFault::Cycle { name: reference.value.clone(), length: back.length };
        Problem::new(Effect::Fatal, reference.span.clone(), fault)
    }));
    problems
}

fn misplaced(sources: &Sources, project: &Path, folder: &Path) -> Vec<Span> {
    let inside = Listing::of(sources, folder, &[]).files.into_iter();
    let inside = inside.filter(|path| path.parent() != Some(folder) || paths::extension(path) != "yaml");
    let nearby =
        [".lineup", ".lineup/tactic", "lineup", "lineup/tactics"].map(|folder| paths::absolute(project, folder));
    let candidates = inside.chain(nearby.iter().flat_map(|folder| files_in(sources, folder)));
    let candidates =
        candidates.filter(|path| matches!(paths::extension(path).to_ascii_lowercase().as_str(), "yaml" | "yml"));
    let tactics = candidates.filter_map(|path| {
        let file = sources.read(&path).ok()?;
        let root = yaml::parse(&file.text).map(|document| document.root).ok();
        let is_stage = |stage: &Node| stage.get("agent").or(stage.get("tactic")).is_some();
        let has_stages =
            root.as_ref().and_then(|root| root.get("stages")).is_some_and(|stages| stages.items().iter().any(is_stage));
        let first = root
            .as_ref()
            .and_then(|root| root.entries().first())
            .map_or(file.line_range(1), |entry| entry.value_range());
        (has_stages || path.starts_with(folder)).then(|| file.span(first))
    });
    tactics.collect()
}
