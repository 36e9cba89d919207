use std::path::{Path, PathBuf};

use crate::groups::grouped;
use crate::programs::has_code_name;
use crate::rules::prelude::*;
use crate::source::{Spanned, git};
use crate::syntax::markdown;

declare_rule! {
    id: "linked-file-missing",
    group: References,
    severity: Warning,
    checks: [Context(check_imports), Skill(check_links), Skill(check_own_paths)],
}

/// Where a skill usually keeps the files that it brings.
const BUNDLE_FOLDERS: [&str; 8] =
    ["assets", "examples", "reference", "references", "resources", "scripts", "templates", "workflows"];

fn check_imports(context: &Context) -> Vec<Finding> {
    // A file that git ignores is one that each person may or may not have.
    let missing = context
        .instructions
        .missing
        .iter()
        .take(CANDIDATES)
        .filter(|import| !paths::name(&import.value).contains(".local.") && !git::ignores(&import.value));
    grouped(missing, |import| import.span.path())
        .into_iter()
        .filter_map(|(_, imports)| of_imports(&imports, context))
        .collect()
}

fn of_imports(imports: &[&Spanned<PathBuf>], context: &Context) -> Option<Finding> {
    let (first, others) = imports.split_first()?;
    let (span, project) = (&first.span, context.project.as_deref()?);
    let from_root = project.join(&span.text()[1..]);
    let meant = context
        .sources
        .kind(&from_root)
        .and(span.path().parent())
        .map(|folder| format!("@{}", paths::display(folder, &from_root)));
    let help = meant.as_ref().map_or_else(
        || "correct the path, or put it in backticks if it is no import".to_owned(),
        |meant| format!("write {}", code(meant)),
    );
    let finding = Finding::new(
        &RULE,
        span,
        format!("the model never gets this import: {} does not exist", code(&paths::display(project, &first.value))),
    );
    let finding = finding
        .label("an import is sought from the folder of this file")
        .related(others.iter().map(|other| &other.span), "nor does this");
    Some(finding.help(help).fix(meant.map(|meant| replacing(span, &meant))).subject(span.text()))
}

fn check_links(skill: &Skill, context: &Context) -> Option<Finding> {
    let (prompt, folder) = (skill.prompt(), skill.file.path.parent()?);
    if skill.kind != DocumentKind::Skill || !prompt.text().contains("](") {
        return None;
    }
    let exists = |path: &Path| context.sources.kind(path).is_some();
    let is_missing = |target: &str| {
        let target = target.split('#').next().unwrap_or_default().trim_start_matches("./");
        let is_bundled = match target.split_once('/') {
            Some((top, _)) => BUNDLE_FOLDERS.contains(&top),
            None => target.ends_with(".md"),
        };
        let mut bases = folder.ancestors().take(4).chain(context.project.as_deref());
        is_bundled
            && !target.contains(['<', '{', '*', '$', '%', ':', '?', ' '])
            && !bases.any(|base| exists(&base.join(target)))
    };
    let missing: Vec<_> =
        markdown::links(prompt.text()).into_iter().take(CANDIDATES).filter(|(target, _)| is_missing(target)).collect();
    let spans: Vec<_> = missing.iter().map(|(target, range)| prompt.part(range.clone()).narrow(target)).collect();
    let (target, _) = missing.first()?;
    let finding = Finding::new(
        &RULE,
        spans.first()?,
        format!("{} sends the model to {}, which does not exist", title(skill), code(target)),
    );
    Some(
        finding
            .related(spans.iter().skip(1).take(4), "nor does this")
            .help("add the file to the skill's folder, or correct the link")
            .subject(target),
    )
}

/// A path that starts with the variable for the skill's own folder.
fn check_own_paths(skill: &Skill, context: &Context) -> Option<Finding> {
    let (prompt, folder) = (skill.prompt(), skill.file.path.parent()?);
    let (text, start) = (prompt.text(), format!("${{{}}}/", CATALOG.skills.folder_variable));
    let missing = text.match_indices(&start).take(CANDIDATES).find_map(|(at, _)| {
        let rest = &text[at + start.len()..];
        let path = rest
            .split(|next: char| next.is_whitespace() || "\"'`),;".contains(next))
            .next()?
            .trim_end_matches(['.', ':']);
        // A script must be there before it is run. Any other file may be one that the skill makes.
        let is_script =
            !path.contains(['<', '{', '*', '$', '[']) && path.contains('.') && has_code_name(Path::new(path));
        let is_missing = is_script && context.sources.kind(&paths::absolute(folder, path)).is_none();
        is_missing.then(|| (path, at + start.len()))
    });
    let (path, at) = missing?;
    let message = format!("{} sends the model to {}, which does not exist", title(skill), code(path));
    let finding = Finding::new(&RULE, &prompt.part(at..at + path.len()), message);
    Some(finding.help("add the script to the skill's folder, or correct the path").subject(path))
}
