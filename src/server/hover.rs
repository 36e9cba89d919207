use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use std::collections::BTreeSet;

use super::state::State;
use crate::project::Context;
use crate::report::explanation::{self, Fact};
use crate::report::{Places, markdown};
use crate::rules::wording::Worded;
use crate::source::Span;
use crate::text::masked;

/// What the file comes to, and then the explanation of each finding under the cursor.
pub fn answer(state: &State, span: &Span) -> Option<Hover> {
    let findings = state.findings.get(span.path()).into_iter().flatten();
    let rules: BTreeSet<_> =
        findings.filter(|finding| finding.span.range.contains(&span.range.start)).map(|finding| finding.rule).collect();
    let explanations = rules.into_iter().map(|rule| format!("**{}**: {}", rule.id, rule.explanation()));
    let value = effect(state, span).into_iter().chain(explanations).collect::<Vec<_>>().join("\n\n---\n\n");
    let contents = HoverContents::Markup(MarkupContent {
        kind: MarkupKind::Markdown,
        value: Some(value).filter(|value| !value.is_empty())?,
    });
    Some(Hover { contents, range: None })
}

/// On a permission rule, what it matches. Elsewhere in frontmatter, what the agent or skill really has, and why.
fn effect(state: &State, span: &Span) -> Option<String> {
    let places = Places { cwd: state.cwd() };
    let (title, reasons) =
        state.in_contexts(span.path(), |context| on_rule(context, span).or_else(|| on_document(context, span)))?;
    let mut value = format!("{title}\n");
    for alike in Fact::grouped(&reasons, places) {
        let Fact { heading, why, span: cause, .. } = &alike[0];
        let place = match cause {
            Some(cause) if cause.path() == span.path() => format!(", line {}", cause.start().line),
            Some(cause) => format!(", {}", markdown::code(&places.line(cause))),
            None => String::new(),
        };
        let values: Vec<_> = alike.iter().map(|reason| markdown::code(&reason.value)).collect();
        value += &format!(
            "\n- **{heading}** {}{}{}{place}",
            values.join(", "),
            if why.is_empty() { "" } else { ": " },
            markdown::text(why)
        );
    }
    Some(value)
}

fn on_rule(context: &Context, span: &Span) -> Option<(String, Vec<Fact>)> {
    let of_skills = context.skills().flat_map(|skill| skill.grants.iter().chain(skill.denials.iter()));
    let mut rules = context.settings_files.iter().flat_map(|file| &file.rules).chain(of_skills);
    let rule = rules.find(|rule| rule.span.range.contains(&span.range.start) && rule.span.path() == span.path())?;
    Some((
        format!("{} ({})", markdown::code(&masked(&rule.text)), rule.list),
        explanation::of_rule(rule, &context.session.place),
    ))
}

fn on_document(context: &Context, span: &Span) -> Option<(String, Vec<Fact>)> {
    let document = context.documents().find(|document| document.file.path == span.path())?;
    if span.range.start > document.frontmatter.prompt_start {
        return None;
    }
    let (session, title) = (&context.session, format!("{} ({})", markdown::code(&document.id), document.scope()));
    if let Some(skill) = context.skills().find(|skill| skill.file.path == span.path()) {
        return Some((title, explanation::of_skill(skill, session)));
    }
    let definition = context.definitions().find(|definition| definition.file.path == span.path())?;
    Some(match definition.skips.first() {
        Some(skip) => (format!("{title} does not load: {}", skip.what()), Vec::new()),
        None => (title, explanation::of_agent(&session.resolve(definition), session)),
    })
}
