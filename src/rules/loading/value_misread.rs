use std::collections::BTreeSet;

use super::mend::mend;
use crate::host::frontmatter::{Misread, Misreading, Reading};
use crate::host::tool_list;
use crate::rules::prelude::*;

declare_rule! {
    id: "value-misread",
    group: Loading,
    severity: Warning,
    checks: [Fields(check)],
}

fn check(document: &Document, _: &Context) -> Vec<Finding> {
    let heeded = document.frontmatter.misreads.iter().filter(|misread| document.heeds(&misread.key));
    heeded.map(|misread| finding(document, misread).fix(mend(document))).collect()
}

/// The tools that an agent gets from the words of a comment.
fn granted_by<'a>(document: &Document, misread: &'a Misread, comment: &'a str) -> BTreeSet<&'a str> {
    let is_tool = |name: &&str| CATALOG.usable_tools().any(|tool| tool == *name);
    let is_tool_list = document.kind == DocumentKind::Agent && misread.key == "tools";
    tool_list::split(comment).filter(|name| is_tool_list && is_tool(name)).collect()
}

fn finding(document: &Document, misread: &Misread) -> Finding {
    let (id, key) = (title(document), &misread.key);
    let mend_other_line = "make the other line valid YAML, so that Claude Code has nothing to repair";
    let (message, label, help) = match misread.how {
        Misreading::CutByHash => {
            (format!("{id} loses the end of its `{key}`"), "` #` starts a comment", "put the value in quotes")
        }
        Misreading::FirstWordLost => (
            format!("{id} loses the first word of its `{key}`"),
            "YAML reads this as an anchor or a tag",
            "put the value in quotes",
        ),
        Misreading::LinesBecomeFields => (
            format!("{id} loses the examples of its `{key}`"),
            "each of these lines is read as a field",
            "start the value with `|`, and indent every line",
        ),
        Misreading::CommentJoined => {
            let gained = granted_by(document, misread, document.file.slice(misread.range.clone()));
            let effect = if gained.is_empty() { String::new() } else { format!(", which grants {}", all_of(gained)) };
            (
                format!("a comment becomes part of the `{key}` of {id}{effect}"),
                "Claude Code's repair puts this inside the quotes",
                mend_other_line,
            )
        }
        Misreading::MappingQuoted => (
            format!("the `{key}` of {id} is read as text"),
            "Claude Code's repair puts this in quotes",
            mend_other_line,
        ),
    };
    let invalid_line = match &document.frontmatter.reading {
        Reading::Repaired(repair) if help == mend_other_line => {
            Some(document.file.span(repair.error.offset..repair.error.offset + 1))
        }
        _ => None,
    };
    let finding = Finding::new(&RULE, &document.file.span(misread.range.clone()), message).label(label);
    finding.related(&invalid_line, "the repair runs because this is not valid YAML").help(help).subject(key)
}
