//! The patterns in permission rules. Each matches in linear time, and can give its language as a regular expression.

mod command;
mod path;
mod wildcard;

pub use command::{CommandPattern, with_single_blanks};
pub use path::PathPattern;
pub use wildcard::Wildcard;

/// A regular expression on bytes for just this text.
pub fn literal(text: &str) -> String {
    let escape =
        |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { format!("\\x{byte:02x}") };
    text.bytes().map(escape).collect()
}
