use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::sources::FolderEntry;
use super::{Kind, ReadError, Sources, limits};

/// Everything under a folder, links followed and each target taken once.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    pub problems: Vec<(PathBuf, ReadError)>,
}

impl Listing {
    pub fn of(sources: &Sources, root: &Path, skipped_folders: &[String]) -> Self {
        let mut walk =
            FolderWalk { sources, skipped_folders, listing: Self::default(), links: VecDeque::new(), visited: 0 };
        // Real files go first, so that one that is also linked to keeps its own path.
        walk.folder(root);
        if !walk.links.is_empty() {
            walk.follow_links(root);
        }
        let mut listing = walk.listing;
        if walk.visited > limits::FOLDER_ENTRIES {
            sources.note_gap(root, &ReadError::TooManyEntries);
            listing = Self { files: Vec::new(), problems: vec![(root.to_owned(), ReadError::TooManyEntries)] };
        }
        listing
    }
}

struct FolderWalk<'a> {
    sources: &'a Sources,
    skipped_folders: &'a [String],
    listing: Listing,
    links: VecDeque<FolderEntry>,
    visited: usize,
}

impl FolderWalk<'_> {
    fn folder(&mut self, root: &Path) {
        let mut pending = VecDeque::from([root.to_owned()]);
        while let Some(folder) = pending.pop_front()
            && self.visited <= limits::FOLDER_ENTRIES
        {
            match self.sources.entries(&folder) {
                Ok(entries) => entries.into_iter().for_each(|entry| self.visit(entry, &mut pending)),
                Err(ReadError::Missing) => {}
                Err(error) => self.listing.problems.push((folder, error)),
            }
        }
    }

    fn visit(&mut self, entry: FolderEntry, pending: &mut VecDeque<PathBuf>) {
        self.visited += 1;
        match entry.kind {
            Some(Kind::Folder) if self.skipped_folders.iter().any(|name| entry.path.ends_with(name)) => {}
            None => self.listing.problems.push((entry.path, ReadError::DeadLink)),
            Some(_) if entry.is_link => self.links.push_back(entry),
            Some(Kind::Folder) => pending.push_back(entry.path),
            Some(Kind::File | Kind::Special) => self.listing.files.push(entry.path),
        }
    }

    fn follow_links(&mut self, root: &Path) {
        let real_root = self.sources.canonical(root);
        let mut folders = HashSet::from_iter([real_root.clone()]);
        let mut files = HashSet::default();
        while let Some(link) = self.links.pop_front() {
            let target = self.sources.canonical(&link.path);
            let is_listed = target.ancestors().any(|folder| folders.contains(folder));
            if link.kind != Some(Kind::Folder) {
                // A link can give a listed file the extension that makes it load.
                let is_copy = is_listed && target.extension() == link.path.extension();
                if !is_copy && files.insert(target) {
                    self.listing.files.push(link.path);
                }
            } else if real_root.starts_with(&target) || self.holds(&target, &link.path) {
                self.listing.problems.push((link.path, ReadError::FolderLoop));
            } else if !is_listed {
                folders.insert(target);
                self.folder(&link.path);
            }
        }
    }

    fn holds(&self, folder: &Path, link: &Path) -> bool {
        link.parent().is_some_and(|parent| self.sources.canonical(parent).starts_with(folder))
    }
}
