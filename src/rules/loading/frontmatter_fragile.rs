use super::frontmatter_repaired;
use crate::rules::prelude::*;

pub fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let definition = agent.definition;
    let repair = frontmatter_repaired::harmless_repair(definition)?;
    let span = definition.file.span(repair.fragile.clone()?);
    let message = format!("{} loads only with LF line ends, so a Windows checkout can lose it", code(agent.id()));
    let finding = Finding::new(Rule::FrontmatterFragile, &span, message)
        .label("with CRLF, Claude Code gives up its repair at this value");
    Some(
        finding
            .help("make the frontmatter valid YAML by putting its values in quotes")
            .fix(frontmatter_repaired::fix(definition, repair)),
    )
}
