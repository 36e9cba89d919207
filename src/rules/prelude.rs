//! What nearly every rule needs.

pub(super) use super::declare::declare_rule;
pub use super::wording::Worded;
pub use crate::finding::{Edit, Finding, Fix, Promise, Risk, RiskLevel, Rule};
pub use crate::host::{Agent, CATALOG, Capability, Definition, Document, DocumentKind, Effect, Problem, Scope, Skill};
use crate::host::{Session, SessionId};
pub use crate::project::{Context, Workspace};
pub use crate::source::{Span, paths};
pub use crate::text::{all_of, code, command, count, did_you_mean, near_miss, suggest_choice};

/// Reports a problem that was found while reading, after what follows from it.
pub fn from_problem(rule: &'static Rule, problem: &Problem<impl Worded>, consequence: &str) -> Finding {
    let what = problem.fault.what();
    let finding = Finding::new(rule, &problem.span, format!("{consequence}: {what}")).subject(what);
    Finding { help: problem.fault.help().map(Into::into), ..finding }.softened_if(problem.effect == Effect::Doubtful)
}

/// An unsafe fix that puts `text` in place of what `span` holds.
pub fn replacing(span: &Span, text: &str) -> Fix {
    Fix::meant(format!("replace {} with {}", code(span.text()), code(text)), [Edit::new(span.range.clone(), text)])
}

/// Whether a value says to go without.
pub fn means_nothing(written: &str) -> bool {
    matches!(written.trim().to_lowercase().as_str(), "" | "false" | "none" | "off" | "no")
}

/// What becomes of a file whose fields Claude Code cannot read.
pub fn without_fields(document: &Document) -> String {
    let consequence = match document.kind {
        DocumentKind::Agent if document.is_from_plugin() => "loads with every tool and none of its fields",
        DocumentKind::Agent => "does not load",
        DocumentKind::Skill | DocumentKind::Command => "loads with none of its fields",
    };
    format!("{} {consequence}", title(document))
}

/// Whether a document runs without its fields as harmlessly as a skill does that has no restriction to lose.
pub fn loses_little(document: &Document) -> bool {
    let mut restrictions = document.fields().iter().filter(|(_, field)| field.restricts);
    document.kind != DocumentKind::Agent
        && !restrictions.any(|(key, _)| document.file.text.contains(&format!("\n{key}:")))
}

/// An agent's id, or a skill as it is typed.
pub fn title(document: &Document) -> String {
    if document.kind == DocumentKind::Agent { code(&document.id) } else { code(&format!("/{}", document.id)) }
}

/// " in `auto`", or nothing for the terminal.
pub fn in_session(session: &Session) -> String {
    match &session.launch.id {
        SessionId::Terminal => String::new(),
        id => format!(" in {}", code(&id.to_string())),
    }
}

/// "an agent", "a skill"
pub fn with_article(kind: DocumentKind) -> String {
    format!("{} {kind}", if kind == DocumentKind::Agent { "an" } else { "a" })
}

/// A suggestion is sought among this many names, so that many unknown names among many known ones stay cheap.
pub const CANDIDATES: usize = 200;

/// The place of `part` in a command, or else the command's start. The rest of a command may hold a secret.
pub fn only(command: &Span, part: &str) -> Span {
    let span = command.narrow(part);
    if span.text() == part { span } else { command.file.span(command.range.start..command.range.start) }
}
