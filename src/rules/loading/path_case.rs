use foldhash::HashMap;

use crate::host::layout;
use crate::rules::prelude::*;

declare_rule! {
    id: "path-case",
    group: Loading,
    severity: Warning,
    checks: [Context(check_names), Context(check_twins), Context(check_scripts), Skill(check_skill)],
}

fn not_on_linux(span: &Span, name: &str, expected: &str) -> Finding {
    let message = format!("{} works on macOS and Windows, which ignore case, but not on Linux", code(name));
    Finding::new(&RULE, span, message).help(format!("spell it {}", code(expected))).subject(name)
}

fn check_names(context: &Context) -> Vec<Finding> {
    let findings = context.miscased.iter().filter_map(|miscased| {
        let file = miscased.files.iter().find(|file| context.selection.covers(file))?;
        Some(not_on_linux(&Span::whole(file), &paths::name(&miscased.path), miscased.expected))
    });
    findings.collect()
}

/// Where case counts, such a skill does not load, and `skill-not-loaded` says so.
fn check_skill(skill: &Skill, _: &Context) -> Option<Finding> {
    let name =
        skill.file.path.file_name().filter(|name| skill.kind == DocumentKind::Skill && *name != layout::SKILL_FILE)?;
    Some(not_on_linux(&skill.anchor, &name.to_string_lossy(), layout::SKILL_FILE))
}

fn check_scripts(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (_, handler) in context.hooks().flat_map(|hooks| hooks.handlers()) {
        for found in context.scripts.of(handler) {
            let (Some(real), written) = (&found.respelled, &found.script.written) else { continue };
            let word = handler.words().find(|word| word.value.contains(written));
            let root = context.project.as_deref().or(context.plugins.first().map(|plugin| &*plugin.root));
            let expected = paths::display(root.unwrap_or(real), real);
            findings.extend(word.map(|word| not_on_linux(&only(&word.span, written), written, &expected)));
        }
    }
    findings
}

fn check_twins(context: &Context) -> Vec<Finding> {
    let mut first_by_path = HashMap::default();
    let findings = context.documents().filter_map(|document| {
        let first = *first_by_path.entry(document.path()?.as_os_str().to_ascii_lowercase()).or_insert(document);
        (first.file.path != document.file.path).then(|| {
            let message = format!(
                "on macOS and Windows, {} and {} are one file, so only one of them loads",
                title(first),
                title(document)
            );
            Finding::new(&RULE, &document.anchor, message)
                .related([&first.anchor], "its path differs only in case")
                .help("rename one file")
        })
    });
    findings.collect()
}
