//! The files that a command names, as far as Claude Code looks.

use std::path::{Component, Path, PathBuf};

use super::{Invocation, read_only};
use crate::host::PERMISSIONS;
use crate::host::catalog::FileAction;
use crate::host::permissions::{Access, Place};
use crate::source::paths;
use crate::syntax::shell::{Command, Expansion, Word};

/// The paths that a command reads and writes.
#[derive(Default)]
pub struct Operands {
    pub paths: Vec<Operand>,
    pub changes_folder: bool,
    /// It removes the working directory, a folder above it, the home folder, or all that is in an unknown one.
    pub is_critical_removal: bool,
    /// It has a form that no pattern approves, such as `find -exec` or `cp -r`.
    pub is_unapprovable: bool,
}

pub struct Operand {
    path: PathBuf,
    /// What it must be allowed.
    pub access: Access,
    /// The deny rules that stop it.
    pub denied_by: &'static [Access],
    pub is_glob: bool,
    pub is_redirection: bool,
}

impl Operand {
    fn new(word: &Word, access: Access, denied_by: &'static [Access], place: &Place) -> Self {
        let path = match word.text.strip_prefix("$HOME") {
            Some(rest) if !word.is_literal() => place.expand_tilde(&format!("~{rest}")),
            _ if word.expansions.contains(&Expansion::Tilde) => place.expand_tilde(&word.text),
            _ => paths::native(&word.text),
        };
        // Claude Code expands no pattern. It checks the folder in front of one that is read, and nothing of one that is written.
        let is_plain = |part: &Component| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']);
        let is_pattern = !path.components().all(|part| is_plain(&part));
        let (path, denied_by) = match access {
            Access::Read if is_pattern && !word.text.contains("..") => {
                (path.components().take_while(is_plain).collect(), denied_by)
            }
            _ if is_pattern => (path, &[][..]),
            _ => (path, denied_by),
        };
        Self { path, access, denied_by, is_glob: word.expansions.contains(&Expansion::Glob), is_redirection: false }
    }

    pub fn resolve(&self, from: &Path) -> PathBuf {
        paths::absolute(from, &self.path)
    }
}

impl Operands {
    pub fn of(written: &Invocation, command: &Command, place: &Place) -> Self {
        let mut operands = Self::default();
        for redirection in command.redirections.iter().filter(|redirection| redirection.target.text != "/dev/null") {
            let (access, denied_by): (_, &[_]) =
                if redirection.writes { (Access::Edit, &[Access::Edit]) } else { (Access::Read, &[Access::Read]) };
            operands
                .paths
                .push(Operand { is_redirection: true, ..Operand::new(&redirection.target, access, denied_by, place) });
        }
        operands.add_arguments(&written.for_paths(), place);
        operands
    }

    fn add_arguments(&mut self, call: &Invocation, place: &Place) {
        let Some((form, arguments)) = read_only::look_up(&PERMISSIONS.file_commands, call.words) else { return };
        let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.text.as_str()));
        let mut words = Vec::new();
        let mut rest = arguments.iter();
        while let Some(word) = rest.next() {
            match word.text.as_str() {
                "--" => words.extend(rest.by_ref()),
                _ if form.stops_at_flag && (word.is_flag() || matches!(word.text.as_str(), "(" | "!")) => break,
                flag if form.valued.contains(&flag) => _ = rest.next(),
                flag if flag.starts_with("--") && flag.contains('=') => {
                    if let Some((_, path)) = flag.split_once('=').filter(|(name, _)| form.path_flags.contains(name)) {
                        let value = Word { text: path.to_owned(), ..word.clone() };
                        self.paths.push(Operand::new(&value, Access::Read, &[Access::Read], place));
                    }
                }
                _ if word.is_flag() || word.text == "-" => {}
                _ => words.push(word),
            }
        }
        let words = words.get(if has(&form.instead) { 0 } else { form.skip }..).unwrap_or_default();
        let does =
            if form.does == FileAction::Edit && read_only::is_read_only(call) { FileAction::Read } else { form.does };
        for (at, word) in words.iter().enumerate() {
            let (access, denied_by): (_, &[_]) = match does {
                FileAction::Read => (Access::Read, &[Access::Read]),
                FileAction::Copy if at + 1 < words.len() => (Access::Edit, &[Access::Read]),
                FileAction::Move if at + 1 < words.len() => (Access::Edit, &[Access::Read, Access::Edit]),
                FileAction::Edit => (Access::Edit, &[Access::Read, Access::Edit]),
                _ => (Access::Edit, &[Access::Edit]),
            };
            let operand = Operand::new(word, access, denied_by, place);
            self.is_critical_removal |= does == FileAction::Remove && is_critical(word, &operand, place);
            self.paths.push(operand);
        }
        self.changes_folder = call.program() == "cd";
        if self.changes_folder && arguments.is_empty() {
            self.paths.push(Operand {
                path: place.home.clone(),
                access: Access::Read,
                denied_by: &[],
                is_glob: false,
                is_redirection: false,
            });
        }
        self.is_unapprovable = has(&form.unapproved)
            || (call.has_hidden_arguments && does != FileAction::Read)
            || (matches!(does, FileAction::Copy | FileAction::Move) && arguments.iter().any(Word::is_flag))
            || (form.stops_at_flag && !read_only::is_read_only(call))
            || arguments.iter().any(|word| form.runs_code_with.iter().any(|function| word.text.contains(function)));
    }
}

fn is_critical(word: &Word, operand: &Operand, place: &Place) -> bool {
    let has_variable =
        word.expansions.iter().any(|expansion| matches!(expansion, Expansion::Variable { name, .. } if name != "HOME"));
    if has_variable {
        return word.text.starts_with('$')
            && word.text.split_once('/').is_some_and(|(_, rest)| matches!(rest, "" | "*"));
    }
    let path = operand.resolve(&place.cwd);
    let folder = if operand.is_glob && path.ends_with("*") { path.parent().unwrap_or(&path) } else { &path };
    place.cwd.starts_with(folder) || place.home.starts_with(folder) || folder.components().count() <= 2
}
