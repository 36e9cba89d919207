//! What a rule reports.

mod edit;
mod json_edit;
mod risk;
mod rule;

use std::borrow::Cow;
use std::path::Path;

pub use edit::{Edit, Fix, Promise};
pub use risk::{Risk, RiskLevel};
pub use rule::{Group, Rule, Severity, Superseder};

use crate::source::{Span, paths};

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// The consequence.
    pub message: String,
    pub span: Span,
    /// What is wrong at `span`.
    pub label: Cow<'static, str>,
    pub related: Vec<Label>,
    /// The way out.
    pub help: Option<Cow<'static, str>>,
    /// The tools or values at fault. They identify the finding, whatever line it is on.
    pub subjects: Vec<String>,
    pub fix: Option<Fix>,
    /// A command that mends every finding of its kind, where no fix does.
    pub remedy: Option<&'static str>,
    /// No comment can suppress it.
    pub is_binding: bool,
    /// What `audit` shows of it.
    pub risk: Option<Box<Risk>>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

impl Finding {
    pub fn new(rule: &'static Rule, span: &Span, message: impl Into<String>) -> Self {
        let mut message = message.into();
        message.shrink_to_fit();
        Self {
            rule,
            severity: rule.severity,
            message,
            span: span.clone(),
            label: Cow::default(),
            related: Vec::new(),
            help: None,
            subjects: Vec::new(),
            fix: None,
            remedy: None,
            risk: None,
            is_binding: rule.group == Group::Policy,
        }
    }

    pub fn label(self, label: impl Into<Cow<'static, str>>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Adds a label for each of `spans`, which is usually one or an `Option`.
    pub fn related<'a>(mut self, spans: impl IntoIterator<Item = &'a Span>, message: &str) -> Self {
        const MOST: usize = 8;
        let labels = spans.into_iter().take(MOST).map(|span| Label { span: span.clone(), message: message.into() });
        // Most findings have one label and one subject, and a list would make room for four.
        self.related.reserve_exact(labels.size_hint().0);
        self.related.extend(labels);
        self
    }

    pub fn help(self, help: impl Into<Cow<'static, str>>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn remedy(self, command: &'static str) -> Self {
        Self { remedy: Some(command), ..self }
    }

    pub fn risk(self, risk: Risk) -> Self {
        Self { risk: Some(Box::new(risk)), ..self }
    }

    pub fn subject(self, subject: impl Into<String>) -> Self {
        self.subjects([subject])
    }

    pub fn subjects(mut self, subjects: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let subjects = subjects.into_iter().map(Into::into);
        self.subjects.reserve_exact(subjects.size_hint().0);
        self.subjects.extend(subjects);
        self
    }

    pub fn fix(self, fix: impl Into<Option<Fix>>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    /// An error is wrong on any machine. Where a case of an error rule falls short of that, it is a warning.
    pub fn softened_if(self, in_doubt: bool) -> Self {
        Self { severity: if in_doubt { self.severity.min(Severity::Warning) } else { self.severity }, ..self }
    }

    /// It is worth knowing, and no more: another line does the work, or the matter is one person's own.
    pub fn noted_if(self, is_minor: bool) -> Self {
        Self { severity: if is_minor { Severity::Note } else { self.severity }, ..self }
    }

    pub fn path(&self) -> &Path {
        self.span.path()
    }

    /// A hash of the rule, the path from `root` and the subjects. It is FNV-1a, which no release will change.
    pub fn fingerprint(&self, root: &Path) -> String {
        let path = paths::display(root, self.path());
        let parts = [self.rule.id, &path].into_iter().chain(self.subjects.iter().map(String::as_str));
        let bytes = parts.flat_map(|part| part.bytes().chain([0]));
        let hash =
            bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        format!("{hash:016x}")
    }
}
