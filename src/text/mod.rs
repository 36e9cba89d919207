//! Plain functions on text. They know nothing of files or of Claude Code.

mod credential;
mod escape;
mod mask;
mod phrase;
mod similar;

pub use credential::{credential_in, credential_named};
pub use escape::{is_unprintable, printable};
pub use mask::{masked, masked_except_names, names_secret, secret_ranges};
pub use phrase::verbatim;
pub use phrase::{all_of, code, command, count, did_you_mean, one_of, shortened, suggest_choice};
pub use similar::{folded, near_miss, nearest};
