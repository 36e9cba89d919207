use super::mend::mend;
use crate::host::frontmatter::Reading;
use crate::host::tool_list;
use crate::rules::prelude::*;

declare_rule! {
    id: "frontmatter-cut-short",
    group: Loading,
    severity: Error,
    checks: [Document(check)],
}

fn check(document: &Document, _: &Context) -> Option<Finding> {
    let (file, frontmatter) = (&document.file, &document.frontmatter);
    if matches!(&frontmatter.reading, Reading::Unparsable(error) if error.is_limit) {
        return None;
    }
    let cut = frontmatter.cut.as_ref()?;
    let id = title(document);
    let lost_tools = cut
        .lost
        .iter()
        .find(|(key, _)| key == "tools" && document.kind == DocumentKind::Agent)
        .map(|(_, line)| file.slice(line.clone()));
    let listed = lost_tools.and_then(|line| line.split_once(':')).map(|(_, value)| tool_list::split(value).count());
    let is_dropped = !frontmatter.is_readable() || !document.loads;
    let message = match listed {
        _ if is_dropped => format!("{}: a `---` cuts its frontmatter short", without_fields(document)),
        Some(0) => format!("{id} runs with every tool, not the ones it lists"),
        Some(listed) => format!("{id} runs with every tool, not the {listed} it lists"),
        None if cut.lost.is_empty() => format!("{id} loses the end of its frontmatter to the prompt"),
        None => format!("{id} runs without its {}", all_of(cut.lost.iter().map(|(key, _)| code(key)))),
    };
    let help = match cut.looks_deliberate {
        true => "move the fields above this line",
        false => "quoting does not protect `---`: write `--` in prose, and move a command that needs it into a script",
    };
    let lost: Vec<_> = cut.lost.iter().map(|(_, line)| file.span(line.clone())).collect();
    let finding =
        Finding::new(&RULE, &file.span(cut.at.clone()), message).label("Claude Code ends the frontmatter here");
    let is_certain = (is_dropped && !loses_little(document)) || (cut.loses_restriction && !cut.looks_deliberate);
    Some(
        finding
            .related(&lost, "so this is read as prompt text")
            .help(help)
            .fix(mend(document))
            .softened_if(!is_certain),
    )
}
