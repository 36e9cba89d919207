//! Text to trees whose nodes know their bytes.

pub mod json;
pub mod markdown;
pub mod prose;
mod rewrite;
mod tree;
pub mod yaml;

pub use rewrite::Rewrite;
pub use tree::{Entry, Node, NodeKind, SyntaxError, Value};
