//! Fits the lines of a page to a terminal.

use std::io::{self, Write};

use crate::text::printable;

pub const WIDTH: usize = 100;

/// No line starts with text from a file, because the indents are never empty where a line goes on.
pub fn write_wrapped(first_indent: &str, indent: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    let options = textwrap::Options::new(WIDTH).initial_indent(first_indent).subsequent_indent(indent);
    let options = options
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    // GitHub's runner obeys `::` at the start of a line, even after blanks.
    let text = printable(text).replace(" ::", " : :");
    textwrap::wrap(&text, options).iter().try_for_each(|line| writeln!(out, "{line}"))
}
