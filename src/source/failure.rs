use super::Span;

pub type Result<T> = std::result::Result<T, Failure>;

/// A reason why lineup-lint could not do its job, as against a finding about the files.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub span: Option<Span>,
    pub help: Option<String>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None, help: None }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span: Some(span), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
