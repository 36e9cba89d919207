use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::{HashMap, HashSet};
use rayon::iter::Either;
use rayon::prelude::*;

use crate::host::frontmatter::{DELIMITER, Frontmatter};
use crate::host::{CATALOG, Definition, DocumentKind, Origin, Reader, Scope};
use crate::source::{File, Listing, ReadError, Sources, paths};
use crate::text::folded;

/// Extensions that people give an agent by mistake.
const MISTAKEN_EXTENSIONS: [&str; 8] = ["", "md", "markdown", "mdx", "mdc", "txt", "yaml", "yml"];

pub static BUILT_INS: LazyLock<Arc<Folder>> = LazyLock::new(|| {
    let definitions = CATALOG.built_ins.iter().map(|(name, agent)| {
        let text = format!("---\nname: {name}\ndescription: {}\n{}\n---\n", agent.description, agent.frontmatter);
        Definition::read(File::new("built-in", text), Scope::BuiltIn.into())
    });
    Arc::new(Folder::of(Scope::BuiltIn, definitions.collect(), Vec::new()))
});

/// One tree of definitions, in which an id should occur once.
pub struct Folder {
    pub scope: Scope,
    pub definitions: Vec<Definition>,
    pub unread: Vec<Unread>,
    /// The definitions that load, by id.
    by_id: HashMap<String, Vec<usize>>,
    skipped_ids: HashSet<String>,
    by_folded_id: OnceLock<HashMap<String, String>>,
}

/// A file that never reaches the frontmatter parser.
pub struct Unread {
    pub path: PathBuf,
    pub reason: UnreadReason,
}

pub enum UnreadReason {
    Error(ReadError),
    Extension,
}

impl Folder {
    pub fn load(reader: Reader, root: &Path, origin: &Origin) -> Self {
        let sources = reader.sources;
        let listing = Listing::of(sources, root, &CATALOG.loading.skipped_folders);
        let in_plugin = origin.scope == Scope::Plugin;
        let loads = |path: &PathBuf| {
            let extension = paths::extension(path);
            extension == "md" || (in_plugin && extension.eq_ignore_ascii_case("md"))
        };
        let (agents, others): (Vec<_>, Vec<_>) = listing.files.into_iter().partition(loads);
        let with_origin = |path: PathBuf| {
            let mut origin = origin.clone();
            if in_plugin && let Some(Ok(folders)) = path.parent().map(|parent| parent.strip_prefix(root)) {
                origin.namespace.extend(folders.iter().map(|folder| folder.to_string_lossy().into_owned()));
            }
            (path, origin)
        };
        let mut folder = Self::from_files(reader, origin.scope, agents.into_iter().map(with_origin).collect());

        let misnamed = others.into_iter().filter(|path| is_misnamed_agent(sources, path));
        folder.unread.extend(misnamed.map(|path| Unread { path, reason: UnreadReason::Extension }));
        let matters =
            |(path, _): &(PathBuf, ReadError)| is_agent_extension(path) && !paths::name(path).starts_with(".#");
        let problems = listing.problems.into_iter().filter(matters);
        folder.unread.extend(problems.map(|(path, error)| Unread { path, reason: UnreadReason::Error(error) }));
        folder
    }

    pub fn from_files(reader: Reader, scope: Scope, files: Vec<(PathBuf, Origin)>) -> Self {
        let read =
            files.into_par_iter().map(|(path, origin)| match reader.document(DocumentKind::Agent, &path, origin) {
                Ok(document) => Either::Left(Definition::of(document)),
                Err(error) => Either::Right(Unread { path, reason: UnreadReason::Error(error) }),
            });
        let (definitions, mut unread): (_, Vec<Unread>) = read.collect();
        unread.retain(|unread| !matches!(unread.reason, UnreadReason::Error(ReadError::Missing)));
        Self::of(scope, definitions, unread)
    }

    pub fn of(scope: Scope, definitions: Vec<Definition>, unread: Vec<Unread>) -> Self {
        let mut by_id: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, definition) in definitions.iter().enumerate().filter(|(_, definition)| definition.loads) {
            by_id.entry(definition.id.clone()).or_default().push(index);
        }
        let skipped_ids =
            definitions.iter().filter(|definition| !definition.loads).map(|definition| definition.id.clone()).collect();
        Self { scope, definitions, unread, by_id, skipped_ids, by_folded_id: OnceLock::new() }
    }

    /// Adds the files of `other` that this lacks.
    pub fn merge(mut self, other: Self) -> Self {
        let present: HashSet<_> = self.definitions.iter().map(|present| present.file.path.clone()).collect();
        self.definitions.extend(other.definitions.into_iter().filter(|new| !present.contains(&new.file.path)));
        self.unread.extend(other.unread);
        Self::of(self.scope, self.definitions, self.unread)
    }

    /// The definitions of `id` that load, by file name. Claude Code takes whichever the file system lists first.
    pub fn named(&self, id: &str) -> impl Iterator<Item = &Definition> {
        self.by_id.get(id).into_iter().flatten().filter_map(|&index| self.definitions.get(index))
    }

    pub fn named_in_any_spelling(&self, id: &str) -> Option<&Definition> {
        let ids = self
            .by_folded_id
            .get_or_init(|| self.loaded().map(|definition| (folded(&definition.id), definition.id.clone())).collect());
        self.named(ids.get(&folded(id))?).next()
    }

    /// Whether a file here is written as `id`, even one that does not load.
    pub fn mentions(&self, id: &str) -> bool {
        self.by_id.contains_key(id) || self.skipped_ids.contains(id)
    }

    pub fn holds(&self, definition: &Definition) -> bool {
        self.definitions.as_ptr_range().contains(&std::ptr::from_ref(definition))
    }

    pub fn loaded(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(|definition| definition.loads)
    }
}

fn is_agent_extension(path: &Path) -> bool {
    MISTAKEN_EXTENSIONS.contains(&paths::extension(path).to_ascii_lowercase().as_str())
}

fn is_misnamed_agent(sources: &Sources, path: &Path) -> bool {
    // A copy beside the real file is a backup or a source, not a mistake.
    let has_twin =
        || sources.kind(&path.with_extension("md")).is_some() && !paths::extension(path).eq_ignore_ascii_case("md");
    let is_agent = |file: Arc<File>| {
        let fields = file.text.starts_with(DELIMITER).then(|| Frontmatter::read(&file, &CATALOG.agent_fields).root);
        fields.is_some_and(|fields| fields.entry("name").is_some() && fields.entry("description").is_some())
    };
    is_agent_extension(path) && sources.read_up_to(path, CATALOG.loading.file_bytes).is_ok_and(is_agent) && !has_twin()
}
