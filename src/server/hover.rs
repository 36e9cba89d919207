use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use super::state::State;
use crate::report::{Places, explanation, markdown};
use crate::rules::wording::Worded;
use crate::source::Span;

/// Anywhere in the frontmatter: what the agent really has, and why.
pub fn answer(state: &State, span: &Span) -> Option<Hover> {
    let places = Places { cwd: state.cwd() };
    let text = state.with_definition(span.path(), |definition, context| {
        if span.range.start > definition.frontmatter.prompt_start {
            return None;
        }
        let title = format!("{} ({})", markdown::code(&definition.id), definition.scope());
        if let Some(skip) = definition.skips.first() {
            return Some(format!("{title} does not load: {}", skip.what()));
        }
        let agent = context.session.resolve(definition);
        let reasons = explanation::reasons(&agent, &context.session);
        let place = |reason: &explanation::Reason| match reason.span {
            Some(cause) if cause.path() == span.path() => format!(", line {}", cause.start().line),
            Some(cause) => format!(", {}", markdown::code(&places.line(cause))),
            None => String::new(),
        };
        let lines = reasons.chunk_by(|a, b| (a.heading, &a.why, place(a)) == (b.heading, &b.why, place(b))).filter_map(
            |alike| {
                let values: Vec<_> = alike.iter().map(|reason| markdown::code(&reason.value)).collect();
                alike.first().map(|first| {
                    format!("\n- **{}** {}: {}{}", first.heading, values.join(", "), first.why, place(first))
                })
            },
        );
        Some(format!("{title}\n{}", lines.collect::<String>()))
    })?;
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: text }),
        range: None,
    })
}
