//! Files and folders that Claude Code finds only where the disk ignores case.

use std::path::{Path, PathBuf};

use super::layout;
use crate::source::{Kind, Listing, ReadError, Sources, paths};

const IN_PROJECT: [&str; 4] =
    [layout::CONFIG_FOLDER, layout::MANIFEST_FOLDER, layout::MCP_CONFIG, layout::MAIN_INSTRUCTIONS];
const IN_CONFIG_FOLDER: [&str; 6] = [
    layout::MAIN_INSTRUCTIONS,
    layout::AGENTS,
    layout::SKILLS,
    layout::COMMANDS,
    layout::SETTINGS,
    layout::LOCAL_SETTINGS,
];

pub struct Miscased {
    pub path: PathBuf,
    /// The name that Claude Code asks for.
    pub expected: &'static str,
    /// It, or the files in it.
    pub files: Vec<PathBuf>,
}

impl Miscased {
    /// Those that this machine does not load are recorded as gaps, since a colleague's may.
    pub fn all_in(sources: &Sources, project: &Path) -> Vec<Self> {
        let mut found = Vec::new();
        for (folder, names) in [(project, &IN_PROJECT[..]), (&layout::config_folder(project), &IN_CONFIG_FOLDER)] {
            let entries = sources.without_gaps().entries(folder).unwrap_or_default();
            for entry in &entries {
                let name = paths::name(&entry.path);
                let Some(expected) =
                    names.iter().find(|expected| name.eq_ignore_ascii_case(expected) && name != **expected)
                else {
                    continue;
                };
                let files = match entry.kind {
                    Some(Kind::Folder) => Listing::of(sources, &entry.path, &[]).files,
                    _ => vec![entry.path.clone()],
                };
                let is_loaded = sources.is_one_file(&entry.path, &folder.join(expected));
                // Instructions grant nothing, and one file may be a link to the other on purpose.
                if *expected == layout::MAIN_INSTRUCTIONS {
                    let has_twin = entries.iter().any(|other| other.path.ends_with(expected));
                    if has_twin {
                        continue;
                    }
                } else if !is_loaded {
                    files.iter().for_each(|file| sources.note_gap(file, &ReadError::Miscased));
                }
                found.push(Self { path: entry.path.clone(), expected, files });
            }
        }
        found
    }
}
