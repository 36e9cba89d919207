//! Finds the skills and commands of one configuration folder or plugin.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::Skill;
use crate::host::frontmatter::Frontmatter;
use crate::host::{CATALOG, DocumentKind, Origin, Reader, Scope, layout};
use crate::source::case;
use crate::source::{Kind, Listing, ReadError, Sources, paths};

pub struct SkillFolder {
    pub scope: Scope,
    /// Skills, then commands.
    pub skills: Vec<Skill>,
    pub strays: Vec<Stray>,
    /// The folders among the skills that are plugins.
    pub plugins: Vec<PathBuf>,
}

/// A file that is meant as a skill, and never loads.
pub struct Stray {
    pub path: PathBuf,
    pub reason: StrayReason,
}

/// Why a file that looks like a skill does not load.
pub enum StrayReason {
    /// `skills/NAME.md`
    Flat,
    /// `skills/NAME/skill.md`, on a disk that minds case.
    Miscased,
    /// A plugin's manifest lists a file in `skills`, which takes only folders.
    ListedFile,
    /// `skills/NAME/skills.md`
    Misnamed,
    /// `skills/GROUP/NAME/SKILL.md`
    Nested,
    Unreadable(ReadError),
}

/// Where to look. Each path may also be one skill's folder, or one command's file.
pub struct SkillPaths<'a> {
    pub skills: &'a [PathBuf],
    pub commands: &'a [PathBuf],
    pub plugin_root: Option<&'a Path>,
}

struct Finder<'a> {
    reader: Reader<'a>,
    origin: &'a Origin,
    plugin_root: Option<&'a Path>,
}

type Found = Result<Skill, Stray>;

impl SkillFolder {
    pub fn load(reader: Reader, origin: &Origin, paths: &SkillPaths) -> Self {
        let finder = Finder { reader, origin, plugin_root: paths.plugin_root };
        let (skills, commands) =
            if reader.reads_skills() { (paths.skills, paths.commands) } else { Default::default() };
        let skills = skills.iter().flat_map(|root| finder.skills(root));
        let commands = commands.iter().flat_map(|root| finder.commands(root));
        let mut folder = Self { scope: origin.scope, skills: Vec::new(), strays: Vec::new(), plugins: Vec::new() };
        let mut loaded = HashSet::default();
        for found in skills.chain(commands) {
            match found {
                Ok(skill) if paths.plugin_root.is_some() && !loaded.insert(skill.file.path.clone()) => {}
                Ok(skill) => folder.skills.push(skill),
                Err(stray) => folder.strays.push(stray),
            }
        }
        if paths.plugin_root.is_none() && reader.reads_skills() {
            let entries: Vec<_> =
                paths.skills.iter().flat_map(|root| reader.sources.entries(root).unwrap_or_default()).collect();
            let is_plugin = |root: &PathBuf| reader.sources.kind(&layout::plugin_manifest(root)).is_some();
            folder.plugins = entries.into_par_iter().map(|entry| entry.path).filter(is_plugin).collect();
        }
        let is_in_plugin = |path: &Path| folder.plugins.iter().any(|root| path.starts_with(root));
        folder.strays.retain(|stray| !loaded.contains(&stray.path) && !is_in_plugin(&stray.path));
        folder
    }

    pub fn is_empty(&self) -> bool {
        self.skills.is_empty() && self.strays.is_empty() && self.plugins.is_empty()
    }

    pub fn holds(&self, skill: &Skill) -> bool {
        self.skills.as_ptr_range().contains(&std::ptr::from_ref(skill))
    }
}

impl Finder<'_> {
    fn skills(&self, root: &Path) -> Vec<Found> {
        let sources = self.reader.sources;
        if self.plugin_root.is_some()
            && let Some(found) = self.read(DocumentKind::Skill, &root.join(layout::SKILL_FILE), &paths::name(root))
        {
            return vec![found];
        }
        if self.plugin_root.is_some() && sources.kind(root) == Some(Kind::File) {
            return vec![Err(Stray { path: root.to_owned(), reason: StrayReason::ListedFile })];
        }
        let entries = sources.entries(root).unwrap_or_default();
        // Where case is ignored, `skill.md` loads too, and findings must name the file as it is spelt.
        let ignores_case = !entries.is_empty() && case::is_ignored_at(root);
        let file_in = |folder: &Path| {
            let respelled = ignores_case.then(|| case::respelled(sources, folder, layout::SKILL_FILE.as_ref()));
            respelled.flatten().unwrap_or_else(|| folder.join(layout::SKILL_FILE))
        };
        let found = entries.into_par_iter().flat_map_iter(|entry| match entry.kind {
            Some(Kind::Folder) => {
                match self.read(DocumentKind::Skill, &file_in(&entry.path), &paths::name(&entry.path)) {
                    Some(found) => vec![found],
                    None => strays_in(sources, &entry.path).into_iter().map(Err).collect(),
                }
            }
            _ if is_flat_skill(sources, &entry.path) => {
                vec![Err(Stray { path: entry.path, reason: StrayReason::Flat })]
            }
            _ => Vec::new(),
        });
        found.collect()
    }

    fn commands(&self, root: &Path) -> Vec<Found> {
        let sources = self.reader.sources;
        let (base, mut files) = match sources.kind(root) {
            None => return Vec::new(),
            Some(Kind::Folder) => (root, Listing::of(sources, root, &CATALOG.loading.skipped_folders).files),
            Some(_) => (root.parent().unwrap_or(root), vec![root.to_owned()]),
        };
        // A folder with a SKILL.md is one command, and the files beside that are its own.
        let is_skill =
            |path: &Path| paths::name(path).eq_ignore_ascii_case(layout::SKILL_FILE) && path.parent() != Some(base);
        let bundles: HashSet<_> =
            files.iter().filter(|path| is_skill(path)).filter_map(|path| path.parent().map(Path::to_owned)).collect();
        files.retain(|path| {
            paths::extension(path) == "md"
                && (is_skill(path) || !path.parent().is_some_and(|folder| bundles.contains(folder)))
        });
        let found = files.into_par_iter().filter_map(|path| {
            let named = if is_skill(&path) { path.parent()?.to_owned() } else { path.with_extension("") };
            self.read(DocumentKind::Command, &path, &paths::display(base, &named).replace('/', ":"))
        });
        found.collect()
    }

    /// `None` if there is no such file.
    fn read(&self, kind: DocumentKind, path: &Path, name: &str) -> Option<Found> {
        match self.reader.document(kind, path, self.origin.clone()) {
            Ok(document) => Some(Ok(Skill::new(document, name, self.plugin_root))),
            Err(ReadError::Missing) => None,
            Err(error) => Some(Err(Stray { path: path.to_owned(), reason: StrayReason::Unreadable(error) })),
        }
    }
}

/// For a folder that has no SKILL.md. It looks one level down and no further, however large the folder is.
fn strays_in(sources: &Sources, folder: &Path) -> Vec<Stray> {
    let strays = sources.entries(folder).unwrap_or_default().into_iter().filter_map(|entry| {
        let name = paths::name(&entry.path).to_lowercase();
        let (path, reason) = match entry.kind? {
            Kind::Folder => (entry.path.join(layout::SKILL_FILE), StrayReason::Nested),
            _ if name.eq_ignore_ascii_case(layout::SKILL_FILE) => {
                sources.note_gap(&entry.path, &ReadError::Miscased);
                (entry.path, StrayReason::Miscased)
            }
            _ if name == "skills.md" => (entry.path, StrayReason::Misnamed),
            _ => return None,
        };
        sources.kind(&path).map(|_| Stray { path, reason })
    });
    strays.collect()
}

/// Notes beside the skills have no frontmatter with a description.
fn is_flat_skill(sources: &Sources, path: &Path) -> bool {
    let is_note = ["readme", "index", "claude", "agents"].contains(&paths::stem(path).to_lowercase().as_str());
    let has_description = |file: std::sync::Arc<crate::source::File>| {
        Frontmatter::read(&file, &CATALOG.skill_fields).entry("description").is_some()
    };
    paths::extension(path) == "md"
        && !is_note
        && sources.read_up_to(path, CATALOG.loading.file_bytes).is_ok_and(has_description)
}
