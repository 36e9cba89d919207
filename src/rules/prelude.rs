//! What nearly every rule needs.

pub(super) use super::declare::declare_rule;
pub use super::wording::Worded;
pub use crate::finding::{Edit, Finding, Fix, Promise, Rule};
pub use crate::host::{Agent, CATALOG, Capability, Definition, Document, DocumentKind, Effect, Problem, Scope};
pub use crate::project::{Context, Workspace};
pub use crate::source::{Span, paths};
pub use crate::text::{all_of, code, count, did_you_mean, near_miss, suggest_choice};

/// Reports a problem that was found while reading, after what follows from it.
pub fn from_problem(rule: &'static Rule, problem: &Problem<impl Worded>, consequence: &str) -> Finding {
    let what = problem.fault.what();
    let finding = Finding::new(rule, &problem.span, format!("{consequence}: {what}")).subject(what);
    Finding { help: problem.fault.help(), ..finding }.softened_if(problem.effect == Effect::Doubtful)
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
    match document.is_from_plugin() {
        true => format!("{} loads with every tool and none of its fields", code(&document.id)),
        false => format!("{} does not load", code(&document.id)),
    }
}

/// "an agent", "a skill"
pub fn with_article(kind: DocumentKind) -> String {
    format!("{} {kind}", if kind == DocumentKind::Agent { "an" } else { "a" })
}
