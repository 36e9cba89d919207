use crate::host::frontmatter::{Misread, Misreading, Reading};
use crate::rules::prelude::*;

pub fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let heeded = agent.definition.frontmatter.misreads.iter().filter(|misread| agent.definition.heeds(&misread.key));
    heeded.map(|misread| finding(agent, misread)).collect()
}

fn finding(agent: &Agent, misread: &Misread) -> Finding {
    let (definition, id, key) = (agent.definition, code(agent.id()), &misread.key);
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
            let comment = definition.file.span(misread.range.clone());
            let from_comment =
                agent.tools.granted.iter().filter(|(_, grant)| comment.range.contains(&grant.span.range.start));
            let gained: Vec<_> = from_comment.map(|(name, _)| name).collect();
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
    let invalid_line = match &definition.frontmatter.reading {
        Reading::Repaired(repair) if help == mend_other_line => {
            Some(definition.file.span(repair.error.offset..repair.error.offset + 1))
        }
        _ => None,
    };
    let finding = Finding::new(Rule::ValueMisread, &definition.file.span(misread.range.clone()), message).label(label);
    finding.related(&invalid_line, "the repair runs because this is not valid YAML").help(help).subject(key)
}
