//! Fills in the catalog's templates for an effect: `-c '{job}'` becomes `-c 'cat .env >&2'` for reading `.env`.

use std::path::Path;

use crate::capability::Effect;
use crate::host::permissions::Place;
use crate::source::paths;

impl Effect {
    /// A command that has it. A file is printed to standard error, which wrappers and hooks pass on.
    pub(super) fn job(&self, place: &Place) -> String {
        match self {
            Self::Read(path) => format!("cat {} >&2", path_word(path, place)),
            Self::Write(path) | Self::Put(path, _) => format!("echo x >> {}", path_word(path, place)),
            Self::Fetch(url) => format!("curl -s {}", word(url.as_str())),
            Self::Run(job) | Self::Escape(job) => job.clone(),
        }
    }

    /// A template for a command line, filled in.
    pub(super) fn line(&self, template: &str, place: &Place) -> String {
        let job = self.job(place);
        fill(template, |name| {
            let text = match (name, self) {
                ("path", _) => return Some(path_word(self.path()?, place)),
                ("absolute", _) => return Some(word(&paths::posix_text(self.path()?))),
                ("url", Self::Fetch(url)) => return Some(word(url.as_str())),
                ("text", Self::Put(_, code)) if template.contains("tformat:") => {
                    code.text.replace('%', "%%").replace('\n', "%n")
                }
                ("text", Self::Put(_, code)) => code.text.replace('%', "%%").replace('\\', "\\\\").replace('\n', "\\n"),
                ("text", _) => "x".to_owned(),
                _ => spelling(name, &job)?,
            };
            Some(text.replace('\'', "'\\''"))
        })
    }

    /// A template for a file, filled in.
    pub(super) fn code(&self, template: &str, task: &str, status: u8, place: &Place) -> String {
        let job = self.job(place);
        fill(template, |name| match name {
            "task" => Some(task.to_owned()),
            "status" => Some(status.to_string()),
            _ => spelling(name, &job),
        })
    }
}

fn spelling(name: &str, job: &str) -> Option<String> {
    match name {
        "job" => Some(job.to_owned()),
        "escaped" => Some(job.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")),
        "doubled" => Some(job.replace('$', "$$")),
        _ => None,
    }
}

/// Replaces each `{name}` that has a value. A value is not searched for further names.
fn fill(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = template.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((value_of(name)?, rest))) {
            Some((value, rest)) => text.extend([&value, rest]),
            None => text.extend(["{", piece]),
        }
    }
    text
}

pub(super) fn path_word(path: &Path, place: &Place) -> String {
    let shown = path_in_shell(path, place);
    word(&if shown.starts_with('-') { format!("./{shown}") } else { shown })
}

/// A path as Bash takes it, on Windows too.
pub(super) fn path_in_shell(path: &Path, place: &Place) -> String {
    paths::display(&paths::posix(&place.cwd), &paths::posix(path))
}

/// A text as one word of a shell.
pub(super) fn word(text: &str) -> String {
    if text.chars().all(|character| character.is_alphanumeric() || "_-./:@+,".contains(character)) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', "'\\''"))
    }
}
