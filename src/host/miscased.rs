//! Files and folders that Claude Code finds only where the disk ignores case.

use std::path::{Path, PathBuf};

use super::layout;
use crate::source::{Kind, Listing, ReadError, Sources, paths};

const IN_PROJECT: [&str; 3] = [layout::CONFIG_FOLDER, layout::MANIFEST_FOLDER, layout::MCP_CONFIG];
const IN_CONFIG_FOLDER: [&str; 5] =
    [layout::AGENTS, layout::SKILLS, layout::COMMANDS, layout::SETTINGS, layout::LOCAL_SETTINGS];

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
            for entry in sources.without_gaps().entries(folder).unwrap_or_default() {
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
                if !sources.is_one_file(&entry.path, &folder.join(expected)) {
                    files.iter().for_each(|file| sources.note_gap(file, &ReadError::Miscased));
                }
                found.push(Self { path: entry.path, expected, files });
            }
        }
        found
    }
}
