use super::mend::mend;
use crate::host::frontmatter::Reading;
use crate::rules::prelude::*;

declare_rule! {
    id: "frontmatter-invalid",
    group: Loading,
    severity: Error,
    checks: [Document(check)],
}

fn check(document: &Document, context: &Context) -> Option<Finding> {
    // Roles cannot be judged on fields that were not read, so silencing this would waive the policy.
    Some(
        Finding { is_binding: context.config().has_policy(), ..finding(document)? }
            .fix(mend(document))
            .softened_if(loses_little(document)),
    )
}

fn finding(document: &Document) -> Option<Finding> {
    let (file, frontmatter) = (&document.file, &document.frontmatter);
    let Reading::Unparsable(error) = &frontmatter.reading else { return None };
    if error.is_limit {
        let message = format!("{} cannot be checked: {}", title(document), error.message);
        let finding = Finding::new(&RULE, &file.span(error.offset..error.offset), message);
        return Some(finding.help("write the values out, with less nesting"));
    }
    if frontmatter.cut.is_some() {
        return None;
    }
    // A parser that runs out of text reports the end, which is the closing `---`.
    let last_text = frontmatter.range.start + file.slice(frontmatter.range.clone()).trim_end().len();
    let line = file.line_around(error.offset.min(last_text));
    let start = if error.offset < line.end { error.offset } else { line.start };
    let text = file.slice(line.clone());
    let help = match text {
        _ if text.starts_with([' ', '\t']) || text.contains(": ") => {
            "put the value in quotes, or write it as `key: |` with each line indented"
        }
        _ => "start a value of several lines with `|`, and indent every line; after a key, write `: `",
    };
    let message = format!("{}: its frontmatter is not valid YAML", without_fields(document));
    Some(Finding::new(&RULE, &file.span(start..line.end), message).label(error.message.clone()).help(help))
}
