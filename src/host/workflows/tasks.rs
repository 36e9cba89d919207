//! The tasks of the repository that a step runs, such as the recipe behind `make review` or `npm run review`.

use std::sync::Arc;

use foldhash::HashMap;

use super::mentions::ScriptMentions;
use crate::programs::{PROGRAMS, Usage};
use crate::source::{File, Located};
use crate::syntax::json;
use crate::syntax::shell::Line;

/// The text of each task that a script names, if the file that defines it may start Claude Code.
pub(super) fn run_by(script: &Located, mentions: &ScriptMentions) -> Vec<Located> {
    let words = script.text.split(|character: char| !character.is_ascii_alphanumeric());
    let mut definitions: Vec<_> =
        words.filter_map(|word| PROGRAMS.named(word)).flat_map(|program| &program.tasks).collect();
    definitions.sort_unstable();
    definitions.dedup();
    let mut tasks = Vec::new();
    for definition in definitions {
        let (name, key) = definition.split_once('#').map_or((*definition, None), |(name, key)| (name, Some(key)));
        let Some(file) = mentions.read(&mentions.root.join(name)).filter(|file| mentions.may_start_claude(file)) else {
            continue;
        };
        let runs_these = |usage: &Usage| {
            let program = usage.name.split(' ').next().and_then(|name| PROGRAMS.named(name));
            program.is_some_and(|program| program.tasks.contains(definition))
        };
        let usages = Usage::of_line(&Line::shared(&script.text)).into_iter().filter(runs_these);
        let names: Vec<_> = usages
            .flat_map(|usage| {
                usage.name.split(' ').skip(1).map(str::to_owned).chain(usage.arguments.clone()).collect::<Vec<_>>()
            })
            .collect();
        tasks.extend(key.map_or_else(|| recipes(&file, &names), |key| scripts(&file, key, &names)));
    }
    tasks
}

fn scripts(file: &Arc<File>, key: &str, names: &[String]) -> Vec<Located> {
    let Ok(root) = json::parse(&file.text) else { return Vec::new() };
    let named =
        root.get(key).into_iter().flat_map(|scripts| scripts.entries()).filter(|script| names.contains(&script.key));
    named.filter_map(|script| Some(Located::new(script.node.text()?, &file.span(script.node.range.clone())))).collect()
}

/// The indented lines under each named target, and under those that it needs.
fn recipes(file: &Arc<File>, names: &[String]) -> Vec<Located> {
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
