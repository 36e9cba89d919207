use std::path::Path;
use std::sync::Arc;

use crate::source::{File, ReadError, Sources, Span};
use crate::syntax::{Node, SyntaxError, json};

/// Something wrong in a file, found while reading it. The rule that reports it says what follows from it.
#[derive(Clone, Debug)]
pub struct Problem {
    pub span: Span,
    pub what: String,
    pub help: Option<String>,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Claude Code drops the agent, file or plugin.
    Fatal,
    /// It drops only the faulty part.
    Partial,
    /// It may do no harm, for instance in a newer release.
    Doubtful,
}

impl Problem {
    pub fn new(effect: Effect, span: Span, what: impl Into<String>) -> Self {
        Self { span, what: what.into(), help: None, effect }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn is_fatal(&self) -> bool {
        self.effect == Effect::Fatal
    }

    pub fn syntax(file: &Arc<File>, error: &SyntaxError) -> Self {
        Self::new(Effect::Fatal, file.span(error.offset..error.offset), &error.message)
    }
}

/// A JSON file that holds an object.
#[derive(Clone)]
pub struct JsonFile {
    pub file: Arc<File>,
    pub root: Node,
}

impl JsonFile {
    /// `None` if there is no such file.
    pub fn read(sources: &Sources, path: &Path) -> Option<Result<Self, Problem>> {
        match sources.read(path) {
            Ok(file) => Some(Self::parse(file)),
            Err(ReadError::Missing) => None,
            Err(error) => Some(Err(Problem::new(Effect::Fatal, Span::whole(path), error.to_string()))),
        }
    }

    pub fn parse(file: Arc<File>) -> Result<Self, Problem> {
        let root = json::parse(&file.text).map_err(|error| Problem::syntax(&file, &error))?;
        if !root.is_map() {
            let start = file.span(root.range.start..root.range.start);
            return Err(Problem::new(Effect::Fatal, start, format!("it is {}, not a JSON object", root.kind())));
        }
        Ok(Self { file, root })
    }

    pub fn span(&self, node: &Node) -> Span {
        self.file.span(node.range.clone())
    }

    pub fn opening_brace(&self, node: &Node) -> Span {
        self.file.span(node.range.start..node.range.start + 1)
    }
}
