use std::io::{self, Write};

use super::Report;
use crate::text::printable;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "### lineup-lint\n\n{}", report.summary.to_string().replace('\n', " "))?;
    let mut findings: Vec<_> = report.shown().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    if !findings.is_empty() {
        writeln!(out, "\n| Severity | Where | Rule | Finding |\n|---|---|---|---|")?;
    }
    findings.iter().try_for_each(|finding| {
        let place = code(&report.places.line(&finding.span));
        writeln!(out, "| {} | {place} | `{}` | {} |", finding.severity, finding.rule.id, text(&finding.message))
    })
}

/// A code span, which is inert even in a table: no markup, link or mention works inside it.
pub fn code(text: &str) -> String {
    // No backslash may come before the one that escapes a pipe.
    format!("`{}`", printable(text).replace('`', "'").replace("\\|", "\\ |").replace('|', "\\|"))
}

/// A message whose code spans stay code, and in the rest of which no character is markup.
pub fn text(message: &str) -> String {
    let parts = message.split('`').enumerate().filter(|(_, part)| !part.is_empty());
    let rendered = parts.map(|(index, part)| {
        if index % 2 == 1 {
            return code(part);
        }
        // Outside code, GitHub makes links and mentions even of escaped text.
        let is_link = |word: &str| word.contains('@') || word.contains("://") || word.contains("www.");
        let escaped = |word: &str| {
            let characters = printable(word).chars().collect::<Vec<_>>().into_iter();
            characters
                .flat_map(|character| {
                    "\\*_[]<>|&~#!$".contains(character).then_some('\\').into_iter().chain([character])
                })
                .collect()
        };
        part.split(' ')
            .map(|word| if is_link(word) { code(word) } else { escaped(word) })
            .collect::<Vec<String>>()
            .join(" ")
    });
    // Two spans side by side would open a longer one.
    rendered.collect::<String>().replace("``", "` `")
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[test]
    fn no_text_becomes_markup_or_leaves_its_cell() {
        for hostile in ["`a`<img src=x>`", "a``b` | [x](y)", "`\\|` <b>", "x\n# h", "\\`<i>`", "`a`@b`c` **d**"] {
            let table = format!("| a | b |\n|---|---|\n| {} | end |", text(hostile));
            let events: Vec<_> = Parser::new_ext(&table, Options::ENABLE_TABLES).collect();
            let is_markup = |event: &Event| {
                matches!(
                    event,
                    Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Strong | Tag::Heading { .. })
                )
            };
            assert!(!events.iter().any(is_markup), "{table}");
            assert!(events.contains(&Event::Text("end".into())), "{table}");
        }
    }
}
