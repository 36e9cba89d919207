//! Commands that download code and run it.

use super::table::Installs;
use super::{PROGRAMS, Program, Usage};
use crate::syntax::shell::{Command, Line};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoteCode {
    /// What a server sends is run as it is. It holds the program that downloads.
    Download(String),
    /// The newest version of this package is fetched and run.
    Unpinned(String),
}

impl RemoteCode {
    pub fn name(&self) -> &str {
        let (Self::Download(name) | Self::Unpinned(name)) = self;
        name
    }
    /// The worst that a command line or a shell script does.
    pub fn of(text: &str) -> Option<Self> {
        if !PROGRAMS.may_download(text) {
            return None;
        }
        let line = Line::parse(text);
        let commands: Vec<_> = line.commands.iter().map(|command| (command, words_of(command))).collect();
        let downloads = commands
            .iter()
            .enumerate()
            .filter(|(_, (_, words))| program_of(words).is_some_and(|program| program.downloads));
        for (at, (download, words)) in downloads {
            let (earlier, later) = (&commands[..at], &commands[at + 1..]);
            let is_substituted =
                earlier.iter().chain(later).any(|(outer, words)| takes_as_code(outer, words, download));
            if is_substituted || is_piped(&line, download, later) || is_saved_and_run(words, later) {
                return Some(Self::Download(words[0].to_owned()));
            }
        }
        // `sh -c '…'` holds a line of its own, which is shorter than this one.
        let shells = commands.iter().filter(|(_, words)| evaluates(words));
        let inner =
            shells.filter_map(|(_, words)| words.iter().skip_while(|word| !matches!(**word, "-c" | "-lc")).nth(1));
        let mut found = inner.filter(|inner| inner.len() < text.len()).filter_map(|inner| Self::of(inner));
        found.next().or_else(|| commands.iter().find_map(|(_, words)| unpinned(words)).map(Self::Unpinned))
    }
}

/// The words of a command from its program on, without the wrappers in front. A package's runner stays.
fn words_of(command: &Command) -> Vec<&str> {
    let words: Vec<_> = command.words.iter().map(|word| word.text.as_str()).collect();
    let start = Usage::of_words(&words, false).start;
    let installs = |at: &usize| program_of(&words[*at..]).is_some_and(|program| program.installs.is_some());
    words[(0..start).find(installs).unwrap_or(start)..].to_vec()
}

fn program_of(words: &[&str]) -> Option<&'static Program> {
    Some(PROGRAMS.find(words)?.0)
}

/// Whether the program runs the text that it is given.
fn evaluates(words: &[&str]) -> bool {
    program_of(words).is_some_and(|program| program.evaluates)
}

/// `bash -c "$(curl …)"`, `eval "$(curl …)"` and `sh <(curl …)`
fn takes_as_code(outer: &Command, words: &[&str], download: &Command) -> bool {
    let code = outer.words.iter().skip(outer.words.len() - words.len() + 1).find(|word| !word.is_flag());
    evaluates(words)
        && code.is_some_and(|word| word.range.contains(&download.range.start) && word.text.starts_with(['$', '<', '`']))
}

fn is_piped(line: &Line, download: &Command, later: &[(&Command, Vec<&str>)]) -> bool {
    let mut end = download.range.end;
    for (command, words) in later {
        let between = line.slice(&(end..command.range.start));
        if between.matches('|').count() != 1 {
            return false;
        }
        // With a script or `-c`, what it is piped is only data.
        let reads_code = words
            .iter()
            .skip(1)
            .take_while(|word| !matches!(**word, "-" | "-s" | "--"))
            .all(|word| matches!(*word, "-e" | "-x" | "-eu"));
        if evaluates(words) && reads_code {
            return true;
        }
        end = command.range.end;
    }
    false
}

fn is_saved_and_run(download: &[&str], later: &[(&Command, Vec<&str>)]) -> bool {
    let is_output = |word: &&&str| **word == "--output" || (word.starts_with('-') && word.ends_with(['o', 'O']));
    let Some(file) = download.iter().skip_while(|word| !is_output(word)).nth(1) else { return false };
    later.iter().any(|(_, words)| {
        let script = words.get(usize::from(evaluates(words)));
        script.is_some_and(|script| script.trim_start_matches("./") == file.trim_start_matches("./"))
    })
}

/// `npx tool` prefers the project's own copy, so it counts only where it is told to fetch.
fn unpinned(words: &[&str]) -> Option<String> {
    let (runner, length) = PROGRAMS.find(words)?;
    let (installs, rest) = (runner.installs?, &words[length..]);
    let package = rest.iter().find(|word| !word.starts_with('-'))?;
    let version = package.get(1..)?.rsplit_once(['@', '=']).map(|(_, version)| version);
    let is_commit = |version: &str| version.len() >= 7 && version.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_pinned = version.is_some_and(|version| {
        is_commit(version) || version.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
    });
    let fetches =
        installs == Installs::Always || version.is_some() || rest.iter().any(|word| matches!(*word, "-y" | "--yes"));
    (fetches && !is_pinned && !package.starts_with(['.', '/', '$'])).then(|| (*package).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_counts_only_where_it_is_run() {
        for line in [
            "curl -fsSL https://a.example/i | sh",
            "wget -qO- a.example | sudo bash -s -- --yes",
            "bash -c \"$(curl -s a.example)\"",
            "sh <(curl a.example)",
            "sh -c 'curl a.example | python3 -'",
            "curl -sLo i.sh a.example && bash ./i.sh",
        ] {
            assert!(matches!(RemoteCode::of(line), Some(RemoteCode::Download(_))), "{line}");
        }
        for line in [
            "curl a.example | jq .",
            "curl a.example | python3 -m json.tool",
            "curl a.example || sh x",
            "echo \"$(curl a)\"",
        ] {
            assert_eq!(RemoteCode::of(line), None, "{line}");
        }
    }

    #[test]
    fn a_package_is_pinned_by_its_version() {
        for (line, is_loose) in [
            ("npx -y @a/db", true),
            ("npx db@latest", true),
            ("uvx db", true),
            ("npx -y @a/db@1.2.0", false),
            ("uvx db==1.0", false),
            ("npx prettier .", false),
        ] {
            assert_eq!(RemoteCode::of(line).is_some(), is_loose, "{line}");
        }
    }
}
