//! The tasks of the repository that a step runs, such as the recipe behind `make review` or `npm run review`.

use std::sync::Arc;

use super::mentions::ScriptMentions;
use crate::programs::{PROGRAMS, Usage, recipes};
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
