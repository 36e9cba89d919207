//! `CLAUDE.md`, the files that it imports, and those in `.claude/rules`, as far as their loading goes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::layout;
use crate::source::{File, Listing, Sources, Spanned, paths};
use crate::syntax::markdown;

/// Claude Code follows imports so many files deep.
const DEEPEST: usize = 5;

#[derive(Default)]
pub struct Instructions {
    pub files: Vec<Arc<File>>,
    /// The imports that name no file, each with the path that is tried.
    pub missing: Vec<Spanned<PathBuf>>,
    /// Rule files with Cursor's extension, which are not read.
    pub misnamed: Vec<PathBuf>,
}

impl Instructions {
    pub fn load(sources: &Sources, project: &Path) -> Self {
        // They grant nothing, so one that cannot be read leaves no gap in what is known about privileges.
        let sources = sources.without_gaps();
        let rules = Listing::of(&sources, &layout::config_folder(project).join(layout::RULES), &[]).files;
        let is_misnamed =
            |path: &&PathBuf| paths::extension(path) == "mdc" && sources.kind(&path.with_extension("md")).is_none();
        let misnamed = rules.iter().filter(is_misnamed).cloned().collect();
        let named = layout::INSTRUCTION_FILES.iter().map(|name| project.join(name));
        let mut level: Vec<_> = named.chain(rules.into_iter().filter(|path| paths::extension(path) == "md")).collect();
        let (mut loaded, mut seen) = (Self { misnamed, ..Self::default() }, HashSet::default());
        for _ in 0..DEEPEST {
            let files = std::mem::take(&mut level).into_iter().filter(|path| seen.insert(path.clone()));
            for file in files.filter_map(|path| sources.read(&path).ok()) {
                for range in markdown::imports(&file.text) {
                    let written = file.slice(range.start + 1..range.end);
                    let path = paths::absolute(file.path.parent().unwrap_or(project), written);
                    // A name that ends in a slash points the reader to a folder, and is not meant as an import.
                    if written.starts_with(['~', '/'])
                        || written.ends_with('/')
                        || !path.starts_with(paths::repository_root(project).unwrap_or(project))
                    {
                        continue;
                    }
                    match sources.kind(&path) {
                        None => loaded.missing.push(Spanned { value: path, span: file.span(range) }),
                        Some(_) => level.extend((paths::extension(&path) == "md").then_some(path)),
                    }
                }
                loaded.files.push(file);
            }
        }
        // An `.mdc` file does load if another instruction file imports it.
        loaded
            .misnamed
            .retain(|path| !loaded.files.iter().any(|file| file.text.contains(&format!("/{}", paths::name(path)))));
        loaded
    }

    pub fn is_rule_file(path: &Path) -> bool {
        path.ancestors().any(|folder| folder.ends_with(Path::new(layout::CONFIG_FOLDER).join(layout::RULES)))
    }
}
