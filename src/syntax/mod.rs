//! Text to trees whose nodes know their bytes.

pub mod json;
pub mod markdown;
pub mod orders;
pub mod prose;
mod rewrite;
pub mod shell;
pub mod snippets;
mod tree;
pub mod yaml;

pub use rewrite::Rewrite;
pub use tree::{Entry, Node, NodeKind, SyntaxError, Value};
