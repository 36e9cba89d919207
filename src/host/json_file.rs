use std::path::Path;
use std::sync::Arc;

use super::{Effect, Fault, Problem};
use crate::source::{File, ReadError, Sources, Span};
use crate::syntax::{Node, json};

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
            Ok(file) => Some(Self::parse(file).inspect_err(|problem| {
                if let Fault::Syntax(error) = &problem.fault
                    && error.is_limit
                {
                    sources.note_gap(path, &ReadError::PastLimit(error.message.clone()));
                }
            })),
            Err(ReadError::Missing) => None,
            Err(error) => Some(Err(Problem::unreadable(path, error))),
        }
    }

    pub fn parse(file: Arc<File>) -> Result<Self, Problem> {
        let root = json::parse(&file.text).map_err(|error| Problem::syntax(&file, error))?;
        if !root.is_map() {
            let start = file.span(root.range.start..root.range.start);
            return Err(Problem::new(Effect::Fatal, start, Fault::NotAnObject(root.kind())));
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
