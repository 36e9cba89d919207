//! Files and packages that have only moved between the sides.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Change, Subject, Widening};
use crate::host::permissions::{Actor, Call};
use crate::host::permissions::{Decision, List};
use crate::host::{Session, layout};
use crate::privilege::{Privilege, Privileges};
use crate::source::{Sources, Span, paths};

/// So many files that went, and so many that came, are read to tell which are the same.
const MOST_FILES: usize = 2_000;
const LARGEST_FILE: u64 = 1 << 20;
/// It stands for a script's path while its two spellings are made one.
const MARK: &str = "\0";

/// Each file's old path and its new one.
#[derive(Default)]
pub struct Moves(Vec<[PathBuf; 2]>);

impl Moves {
    /// A file has moved if one that came has its contents, or is the only one with its name.
    pub fn find(gone: &[&Path], come: &[&Path], [old, new]: [&Sources; 2]) -> Self {
        if gone.is_empty() || come.is_empty() {
            return Self::default();
        }
        // A failure to read here is no gap in the comparison.
        let (old, new) = (old.without_gaps(), new.without_gaps());
        let read = |sources: &Sources, path: &Path| {
            sources.stored_bytes(path, LARGEST_FILE).ok().filter(|bytes| !bytes.is_empty())
        };
        let by_contents: HashMap<_, _> =
            come.iter().take(MOST_FILES).filter_map(|path| Some((read(&new, path)?, *path))).collect();
        let by_name: HashMap<_, _> = crate::groups::grouped(come, |path| path.file_name()).into_iter().collect();
        let moves = gone.iter().take(MOST_FILES).filter_map(|from| {
            let namesake = by_name.get(&from.file_name()).filter(|paths| paths.len() == 1).map(|paths| *paths[0]);
            let to = namesake.or_else(|| by_contents.get(&read(&old, from)?).copied())?;
            Some([from.to_path_buf(), to.to_owned()])
        });
        Self(moves.collect())
    }

    /// Makes privileges that differ only in the path of a moved script equal. Both sides get the new path.
    pub(super) fn respell(&self, privileges: &mut Privileges, bases: &[&Path], is_code: impl Fn(&Path) -> bool) {
        let mut spellings = BTreeSet::new();
        for [from, to] in self.0.iter().filter(|[_, to]| is_code(to)) {
            let shared = bases.iter().filter(|base| from.starts_with(base) && to.starts_with(base));
            spellings.extend(shared.map(|base| [from, to].map(|path| paths::display(base, path))));
        }
        if spellings.is_empty() {
            return;
        }
        let respell = |text: &str| {
            spellings.iter().filter(|[from, _]| text.contains(from.as_str())).fold(
                text.to_owned(),
                |text, [from, to]| {
                    let (longer, shorter) = if to.len() > from.len() { (to, from) } else { (from, to) };
                    text.replace(longer, MARK).replace(shorter, MARK).replace(MARK, to)
                },
            )
        };
        for held in privileges.held.iter_mut().chain(&mut privileges.limits) {
            match &mut held.privilege {
                Privilege::Hook { identity, target: Some(target), .. } | Privilege::Server { identity, target, .. } => {
                    (*identity, *target) = (respell(identity), respell(target));
                }
                Privilege::Setting { identity: text, .. } | Privilege::Injected(text) => *text = respell(text),
                Privilege::Rule(rule) | Privilege::Part { rule, .. } if rule.tool == "Bash" => {
                    *rule = rule.respelt(respell)
                }
                Privilege::Script { name, contents, .. } => {
                    *name = respell(name);
                    if let Ok(text) = str::from_utf8(contents) {
                        *contents = respell(text).into_bytes().into();
                    }
                }
                _ => {}
            }
        }
    }

    /// The files that a deny or an ask rule covered, and that have moved out from under it.
    pub(super) fn past_rules(&self, before: &Session, after: &Session) -> Vec<Change> {
        let decide =
            |session, tool, path: &Path| Call::on_file(tool, path).map(|call| Actor::unbound(session).decide(&call));
        let escapes = |[from, to]: &&[PathBuf; 2]| {
            ["Read", "Edit"].into_iter().filter_map(|tool| decide(before, tool, from).zip(decide(after, tool, to))).any(
                |(old, new)| {
                    let is_limited = |decision: &Decision| decision.rules().any(|rule| rule.list != List::Allow);
                    is_limited(&old) && (new.verdict < old.verdict || !is_limited(&new))
                },
            )
        };
        let change = |paths: &[PathBuf; 2]| {
            let [old, new] = paths.each_ref().map(|path| Some(after.place.write(path)));
            Change::new(Subject::CoveredFile, old, new, Some(Span::whole(&paths[1])), Widening::Wider(None))
        };
        self.0.iter().filter(escapes).map(change).collect()
    }
}

/// Each package whose whole configuration went from one folder and came to another, with that other folder.
pub(super) fn packages(gone: &[&Path], come: &[&Path], [old, new]: [&Sources; 2], root: &Path) -> Vec<[PathBuf; 2]> {
    let by_package = |files: &[&Path], other: &Sources| {
        let mut packages = BTreeMap::<PathBuf, BTreeSet<PathBuf>>::new();
        let configuration_of = |file: &&&Path| {
            let mut above = file.ancestors();
            above
                .find(|path| path.ends_with(layout::CONFIG_FOLDER) || path.ends_with(layout::MCP_CONFIG))
                .map(Path::to_owned)
        };
        for (own, files) in crate::groups::grouped(files, configuration_of) {
            let is_gone = |own: &&Path| other.entries(own).unwrap_or_default().is_empty();
            if let Some(package) = own.as_deref().filter(is_gone).and_then(Path::parent) {
                let names = files.iter().flat_map(|file| file.strip_prefix(package).map(Path::to_owned));
                packages.entry(package.to_owned()).or_default().extend(names);
            }
        }
        packages.remove(root);
        packages
    };
    let mut left = by_package(gone, &new.without_gaps());
    let arrived = by_package(come, &old.without_gaps()).into_iter().filter_map(|(to, files)| {
        let from = left.iter().find(|(_, known)| **known == files)?.0.clone();
        left.remove(&from);
        Some([from, to])
    });
    arrived.collect()
}
