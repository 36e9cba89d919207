use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Status;
use crate::host::Session;
use crate::report::{Places, render_failure};
use crate::rules::wording::Worded;
use crate::source::Sources;
use crate::source::{Failure, Result};
use crate::text::printable;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum PlainFormat {
    Human,
    Json,
}

/// Writes to standard output. A reader that has gone away, such as `head`, is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Status> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(Status::Passed),
    }
}

/// Writes to standard error, where a failure to write has nowhere left to be reported.
pub fn remark(text: impl ToString) {
    text.to_string().lines().try_for_each(|line| writeln!(io::stderr(), "{}", printable(line))).ok();
}

/// Warns of each file that an answer about `session` goes without.
pub fn name_unread(session: &Session, sources: &Sources, cwd: &Path) {
    for (path, why) in crate::audit::unread(session, sources) {
        remark(format!("warning: this answer leaves out {}: {}", printable(&Places { cwd }.path(&path)), why.what()));
    }
}

pub fn failure(failure: &Failure) {
    let cwd = std::env::current_dir().unwrap_or_default();
    anstream::stderr().write_all(render_failure(failure, Places { cwd: &cwd }).as_bytes()).ok();
}

/// Whether standard output takes colour. It honours `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn has_color() -> bool {
    let stream = anstream::AutoStream::auto(io::stdout());
    stream.current_choice() == anstream::ColorChoice::AlwaysAnsi
}
