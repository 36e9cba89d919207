use std::io::Read;

use crate::source::{Failure, Result, limits};

/// Reads one byte past the limit at most, which is enough to refuse it.
pub fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(limits::FILE_BYTES + 1).read_to_end(&mut bytes);
    read.map(|_| bytes).map_err(|error| Failure::new(format!("cannot read standard input: {error}")))
}
