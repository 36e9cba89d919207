//! What nearly every rule needs.

pub use crate::finding::{Edit, Finding, Fix, Rule};
pub use crate::host::{Agent, CATALOG, Capability, Definition, Effect, Problem, Scope};
pub use crate::project::{Context, Workspace};
pub use crate::source::wording::{all_of, code, count, did_you_mean, near_miss, suggest_choice};
pub use crate::source::{Span, paths};

/// Reports a problem that was found while reading, after what follows from it.
pub fn from_problem(rule: Rule, problem: &Problem, consequence: &str) -> Finding {
    let finding = Finding::new(rule, &problem.span, format!("{consequence}: {}", problem.what)).subject(&problem.what);
    Finding { help: problem.help.clone(), ..finding }.softened_if(problem.effect == Effect::Doubtful)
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
pub fn without_fields(definition: &Definition) -> String {
    match definition.is_from_plugin() {
        true => format!("{} loads with every tool and none of its fields", code(&definition.id)),
        false => format!("{} does not load", code(&definition.id)),
    }
}
