//! Keys that the catalog lacks, and that may run something.
//!
//! Claude Code gains events and plugin components between two releases of lineup-lint. Such a key is never "no change" in
//! the gate, and while one is loaded no outcome is `closed`.

use std::sync::Arc;

use super::SETTING_KEYS;
use crate::source::{File, Span};
use crate::syntax::{Entry, Node};

#[derive(Clone)]
pub struct Unmodelled {
    pub key: String,
    pub span: Span,
    pub value: Node,
}

impl Unmodelled {
    pub fn new(file: &Arc<File>, entry: &Entry) -> Self {
        Self { key: entry.key.clone(), span: file.span(entry.key_range.clone()), value: entry.node.clone() }
    }

    /// Whether it names a command or a script, as against only describing the plugin.
    pub fn may_run(&self) -> bool {
        fn has_running_field(node: &Node) -> bool {
            let is_running = |entry: &Entry| {
                SETTING_KEYS.running_fields.contains(&entry.key.as_str()) || has_running_field(&entry.node)
            };
            node.entries().iter().any(is_running) || node.items().iter().any(has_running_field)
        }
        let is_script = |text: &str| {
            let path = std::path::Path::new(text);
            !text.contains([' ', ':'])
                && text.contains('/')
                && path.extension().is_some()
                && crate::programs::has_code_name(path)
        };
        has_running_field(&self.value) || self.value.texts().into_iter().any(is_script)
    }
}
