//! The everyday tasks that a project defines, as command lines such as `npm run lint` and `make test`.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::PROGRAMS;
use crate::source::{File, Located, Sources, paths};
use crate::syntax::json;

const TASK_FILES: [(&str, &str); 2] = [("make", "Makefile"), ("just", "justfile")];

/// Whether a line asks for a task that the project's file does not name, as `make lint/test` in prose does.
pub fn is_unknown_task(sources: &Sources, project: &Path, line: &str) -> bool {
    let mut words = line.split(' ');
    let (program, task) = (words.next(), words.next().filter(|task| !task.starts_with(['-', '*'])));
    let file = TASK_FILES
        .iter()
        .find(|(own, _)| Some(*own) == program)
        .and_then(|(_, name)| sources.read(&project.join(name)).ok());
    file.zip(task).is_some_and(|(file, task)| !file.text.contains(task))
}

/// `start` is how the lines should begin. Without it, the project's lock file says which program runs its scripts.
pub fn task_lines(sources: &Sources, project: &Path, start: Option<&str>) -> Vec<String> {
    let text_of = |name: &str| sources.read(&project.join(name)).ok();
    let by_lock_file = PROGRAMS.lock_files.iter().filter(|(name, _)| sources.kind(&project.join(name)).is_some());
    let mut runners = by_lock_file.filter_map(|(_, manager)| manager.runs_scripts);
    let mut named = PROGRAMS.lock_files.values().filter_map(|manager| manager.runs_scripts);
    let runner = match start {
        Some(start) => named.find(|runner| runner.split(' ').next() == start.split(' ').next()),
        None => runners.next().or(Some("npm run")),
    };

    let mut lines = Vec::new();
    if let Some(runner) = runner
        && let Some(root) = text_of("package.json").and_then(|file| json::parse(&file.text).ok())
    {
        // Every runner but npm is usually given a script's name directly.
        let short = runner.strip_suffix(" run").unwrap_or(runner);
        let takes_name = matches!(short, "pnpm" | "yarn") && !start.is_some_and(|start| start.starts_with(runner));
        let names =
            root.get("scripts").into_iter().flat_map(|scripts| scripts.entries()).map(|script| script.key.as_str());
        lines.extend(everyday(names).map(|name| format!("{} {name}", if takes_name { short } else { runner })));
    }
    for (program, name) in TASK_FILES {
        let Some(file) = text_of(name) else { continue };
        let targets =
            file.text.lines().filter_map(|line| line.split_once(':')).filter(|(_, rest)| !rest.starts_with('='));
        lines.extend(everyday(targets.map(|(name, _)| name)).map(|name| format!("{program} {name}")));
    }
    lines
}

/// The plainest names first, so that `test` comes before `test:e2e:debug`.
fn everyday<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let is_name = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte));
    let is_everyday =
        |name: &&str| PROGRAMS.everyday_tasks.iter().any(|word| name.starts_with(word)) && !PROGRAMS.is_drastic(name);
    let mut names: Vec<_> = names.filter(is_name).filter(is_everyday).collect();
    names.sort_by_key(|name| name.matches([':', '_', '-']).count());
    names.into_iter()
}

/// Whether a file has targets and recipes, as a Makefile does.
pub fn has_recipes(path: &Path) -> bool {
    let name = paths::name(path).to_ascii_lowercase();
    TASK_FILES.iter().any(|(_, own)| name.ends_with(&own.to_ascii_lowercase()))
}

/// The indented lines under each named target, and under those that it needs.
pub fn recipes(file: &Arc<File>, names: &[String]) -> Vec<Located> {
    let lines: Vec<_> = file.lines(0..file.text.len()).collect();
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    let mut targets: HashMap<_, _> = lines
        .iter()
        .enumerate()
        .filter(|(_, (_, line))| !is_indented(line))
        .filter_map(|(at, (_, line))| line.split_once(':').map(|(target, needs)| (target.trim(), (at, needs))))
        .collect();
    let (mut pending, mut found): (Vec<&str>, _) = (names.iter().map(String::as_str).collect(), Vec::new());
    while let Some(name) = pending.pop() {
        let Some((at, needs)) = targets.remove(name) else { continue };
        pending.extend(needs.split_whitespace().take_while(|word| !word.starts_with('#')));
        let mut recipe: Option<Located> = None;
        for (start, line) in lines[at + 1..].iter().take_while(|(_, line)| is_indented(line)) {
            // `make` removes a leading `@` or `+` before the shell gets the command.
            let command = line.trim_start().strip_prefix(['@', '+']).unwrap_or(line.trim_start());
            let end = start + line.len();
            let part = Located::new(command, &file.span(end - command.len()..end));
            let recipe = recipe.get_or_insert_with(|| part.slice(0..0));
            recipe.append(&part, 0..command.len());
            recipe.push('\n');
        }
        found.extend(recipe);
    }
    found
}
