//! Where a step stands: inside which workflows, jobs and steps, and with which inputs from its caller.

use std::sync::Arc;

use super::arguments::substituted;
use crate::source::{File, Located, Span};
use crate::syntax::{Entry, Node};

/// A workflow, a job or a step, with its file.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub file: &'a Arc<File>,
    pub node: &'a Node,
}

#[derive(Clone, Default)]
pub(super) struct Site<'a> {
    /// From the workflow that GitHub starts to the step itself.
    pub blocks: Vec<Block<'a>>,
    /// The jobs that must have run before, whose conditions therefore hold too.
    pub needed: Vec<Block<'a>>,
    /// The steps of the job that come before it.
    pub earlier: Vec<Block<'a>>,
    /// By their names in lower case, the values of `inputs` in the innermost file.
    pub inputs: Vec<(String, Located)>,
}

impl<'a> Block<'a> {
    pub fn with(self, node: &'a Node) -> Self {
        Self { node, ..self }
    }

    pub fn entries(self, key: &str) -> &'a [Entry] {
        self.node.get(key).map_or(&[], Node::entries)
    }

    pub fn text(self, key: &str) -> Option<&'a str> {
        self.node.get(key)?.text()
    }

    pub fn span(self, node: &Node) -> Span {
        self.file.span(node.range.clone())
    }

    /// A scalar's text, of which each byte knows its place.
    pub fn located(self, node: &Node) -> Option<Located> {
        let mut span = self.span(node);
        if span.text().starts_with(['|', '>']) {
            span.range.start += span.text().find('\n').unwrap_or_default();
        }
        Some(Located::new(&node.scalar()?, &span))
    }
}

impl<'a> Site<'a> {
    pub fn inside(&self, block: Block<'a>) -> Self {
        let mut site = self.clone();
        site.blocks.push(block);
        site
    }

    /// A value with the caller's inputs filled in, and with each variable that a block sets to plain text.
    pub fn filled(&self, value: &Located) -> Located {
        substituted(value, |expression| {
            if let Some(name) = expression.strip_prefix("inputs.") {
                return self
                    .inputs
                    .iter()
                    .find(|(known, _)| known.eq_ignore_ascii_case(name))
                    .map(|(_, value)| value.clone());
            }
            let name = expression.strip_prefix("env.")?;
            let is_rewritten = self
                .earlier
                .iter()
                .filter_map(|step| step.text("run"))
                .any(|script| script.contains("GITHUB_ENV") && script.contains(name));
            let mut set = self.blocks.iter().rev().filter_map(|block| block.located(block.node.get("env")?.get(name)?));
            if is_rewritten {
                return None;
            }
            set.next()
        })
    }

    /// Each variable that the blocks set, with the innermost first.
    pub fn variables(&self) -> impl Iterator<Item = (Block<'a>, &'a Entry)> {
        self.blocks.iter().rev().flat_map(|block| block.entries("env").iter().map(|entry| (*block, entry)))
    }

    /// The events that start the outermost workflow, each with what narrows it.
    pub fn events(&self) -> Vec<(&'a str, Option<&'a Node>)> {
        let Some(on) = self.blocks.first().and_then(|workflow| workflow.node.get("on")) else { return Vec::new() };
        let listed = on.one_or_many().iter().filter_map(|event| Some((event.text()?, None)));
        listed.chain(on.entries().iter().map(|event| (event.key.as_str(), Some(&event.node)))).collect()
    }
}
