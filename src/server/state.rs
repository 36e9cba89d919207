//! The open documents, and the diagnostics that follow from them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::notification::{PublishDiagnostics, ShowMessage};
use lsp_types::{Diagnostic, MessageType, PublishDiagnosticsParams, ShowMessageParams, Uri};

use super::convert;
use super::transport::notify;
use super::watching::Watched;
use crate::analysis::Analysis;
use crate::config::Config;
use crate::finding::Finding;
use crate::host::{Environment, Loader, Parsed};
use crate::project::{Context, Discovered, Request, Workspace};
use crate::rules::{Purpose, RULES, RuleFilter};
use crate::source::{Failure, File, Sources, paths, uri};

/// All that the server knows between messages.
pub struct State {
    environment: Environment,
    named_config: Option<PathBuf>,
    all_scopes: bool,
    roots: BTreeSet<PathBuf>,
    documents: BTreeMap<PathBuf, OpenDocument>,
    /// What the last full check read, so that an edit needs no search, and parses only its own file.
    snapshot: Option<Snapshot>,
    edited: BTreeSet<PathBuf>,
    needs_full_check: bool,
    pub findings: BTreeMap<PathBuf, Vec<Finding>>,
    published: BTreeMap<PathBuf, Vec<Diagnostic>>,
    reported_failures: BTreeSet<String>,
    pub watched: Watched,
}

struct OpenDocument {
    uri: Uri,
    version: Option<i32>,
    file: Arc<File>,
}

struct Snapshot {
    sources: Sources,
    parsed: Parsed,
    runs: Vec<CheckRun>,
}

/// What `check` would be asked for one root, or for one open file outside every root.
struct CheckRun {
    config: Config,
    request: Request,
    places: Discovered,
}

impl State {
    pub fn new(environment: Environment, named_config: Option<PathBuf>, all_scopes: bool) -> Self {
        Self {
            environment,
            named_config,
            all_scopes,
            roots: BTreeSet::new(),
            documents: BTreeMap::new(),
            snapshot: None,
            edited: BTreeSet::new(),
            needs_full_check: false,
            findings: BTreeMap::new(),
            published: BTreeMap::new(),
            reported_failures: BTreeSet::new(),
            watched: Watched::default(),
        }
    }

    pub fn change_roots(&mut self, added: impl IntoIterator<Item = Uri>, removed: impl IntoIterator<Item = Uri>) {
        for root in removed.into_iter().filter_map(|root| uri::to_path(root.as_str())) {
            self.roots.remove(&root);
        }
        self.roots.extend(added.into_iter().filter_map(|root| uri::to_path(root.as_str())));
        self.forget_disk();
    }

    pub fn cwd(&self) -> &Path {
        self.roots.first().unwrap_or(&self.environment.cwd)
    }

    pub fn named_config(&self) -> Option<&Path> {
        self.named_config.as_deref()
    }

    pub fn document(&self, uri: &Uri) -> Option<Arc<File>> {
        self.documents.get(&uri::to_path(uri.as_str())?).map(|document| Arc::clone(&document.file))
    }

    /// As the client spelt it, for an open document. `None` for what is no file.
    pub fn uri_of(&self, path: &Path) -> Option<Uri> {
        self.documents.get(path).map_or_else(|| uri::of_path(path)?.parse().ok(), |document| Some(document.uri.clone()))
    }

    pub fn open(&mut self, uri: Uri, text: &str, version: Option<i32>) {
        self.edit(uri, text, version);
        self.forget_disk();
    }

    pub fn edit(&mut self, uri: Uri, text: &str, version: Option<i32>) {
        let Some(path) = uri::to_path(uri.as_str()) else { return };
        let file = File::new(&path, text);
        match &mut self.snapshot {
            Some(snapshot) if paths::extension(&path) == "md" => snapshot.sources.set_buffer(Arc::clone(&file)),
            _ => self.snapshot = None,
        }
        self.documents.insert(path.clone(), OpenDocument { uri, version, file });
        self.edited.insert(path);
        self.needs_full_check = true;
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.retain(|_, document| document.uri != *uri);
        self.forget_disk();
    }

    pub fn forget_disk(&mut self) {
        (self.snapshot, self.needs_full_check) = (None, true);
    }

    /// Checks the documents that were just edited, or everything if more than an agent's text has changed.
    pub fn publish_edits(&mut self) {
        if self.snapshot.is_none() {
            return self.publish_all();
        }
        for path in std::mem::take(&mut self.edited) {
            // The rules that rank risks judge whole sessions. They wait for the pause, unless a finding would vanish.
            let has_risk = self.findings.get(&path).into_iter().flatten().any(|finding| finding.rule.risk.is_some());
            let waiting = RULES.iter().filter(|rule| rule.risk.is_some() && !has_risk);
            let ignore = waiting.map(|rule| rule.id.to_owned()).collect();
            let filter = RuleFilter { only_file: Some(path.clone()), ignore, ..with_notes() };
            let findings =
                self.with_workspace(&path, |workspace| Some(Analysis::new(workspace, &filter, None).findings));
            self.findings.insert(path.clone(), findings.unwrap_or_default());
            self.publish(&path, self.diagnostics(&path));
        }
    }

    /// Reads the disk again, and publishes whatever differs.
    pub fn publish_all(&mut self) {
        if !std::mem::take(&mut self.needs_full_check) {
            return;
        }
        let mut sources = Sources::default();
        self.documents.values().for_each(|document| sources.set_buffer(Arc::clone(&document.file)));
        let mut snapshot = Snapshot { sources: sources.clone(), parsed: Parsed::default(), runs: Vec::new() };
        let mut failures = Vec::new();
        self.findings.clear();
        self.watched = Watched::default();
        for paths in self.requests(&sources) {
            // A repository inside a root is judged by its own configuration alone.
            self.findings.retain(|path, _| paths.first().is_none_or(|root| !path.starts_with(root)));
            let config = self.config(&sources, &paths).unwrap_or_else(|failure| {
                failures.push(failure);
                Config::default()
            });
            let request = Request { paths, all_scopes: self.all_scopes, ..Request::default() };
            let loader = config.loader(&sources, &self.environment);
            let places = Discovered::find(&loader, &config, &request);
            let workspace = Workspace::of_places(&loader, &config, &request, &places);
            for document in workspace.documents().filter(|document| document.path().is_some()) {
                snapshot.sources.set_buffer(Arc::clone(&document.file));
                snapshot.parsed.keep(document);
            }
            let findings = Analysis::new(&workspace, &with_notes(), None).findings;
            for file in findings.chunk_by(|a, b| a.path() == b.path()) {
                self.findings.extend(
                    file.first()
                        .and_then(|first| first.span.file.real_path())
                        .map(|path| (path.to_owned(), file.to_vec())),
                );
            }
            self.watched.add(&workspace);
            drop(workspace);
            snapshot.runs.push(CheckRun { config, request, places });
        }
        self.snapshot = Some(snapshot);
        self.publish_differences(&failures);
    }

    /// The first answer that `look` gives in the contexts around a file.
    pub fn in_contexts<T>(&self, path: &Path, look: impl Fn(&Context) -> Option<T>) -> Option<T> {
        self.with_workspace(path, |workspace| workspace.contexts.iter().find_map(&look))
    }

    fn with_workspace<T>(&self, path: &Path, look: impl Fn(&Workspace) -> Option<T>) -> Option<T> {
        let Snapshot { sources, parsed, runs } = self.snapshot.as_ref()?;
        let CheckRun { config, request, places } =
            runs.iter().rfind(|run| run.request.paths.iter().any(|root| path.starts_with(root)))?;
        let loader = config.loader(sources, &self.environment).reusing(parsed);
        look(&Workspace::of_places(&loader, config, request, places))
    }

    /// Each root with the open files in it, which count even where git ignores them; then the other open files.
    fn requests(&self, sources: &Sources) -> Vec<Vec<PathBuf>> {
        let inside =
            |root: &PathBuf| self.documents.keys().filter(|path| path.starts_with(root)).cloned().collect::<Vec<_>>();
        let roots: BTreeSet<_> = self.roots.iter().cloned().chain(self.inner_repositories(sources)).collect();
        let rooted = roots.iter().map(|root| [vec![root.clone()], inside(root)].concat());
        let outside = self.documents.keys().filter(|path| !self.roots.iter().any(|root| path.starts_with(root)));
        rooted.chain(outside.map(|path| vec![path.clone()])).collect()
    }

    /// The repositories under the roots: those of open files, and all that are in a root which is none itself.
    fn inner_repositories(&self, sources: &Sources) -> Vec<PathBuf> {
        let loader = Loader::new(sources, &self.environment, Arc::default());
        let mut places: Vec<_> = self.documents.keys().cloned().collect();
        for root in self.roots.iter().filter(|root| paths::repository_root(root).is_none()) {
            let found = Discovered::find(
                &loader,
                &Config::default(),
                &Request { paths: vec![root.clone()], ..Request::default() },
            );
            places.extend(found.projects.into_iter().chain(found.plugin_roots));
        }
        let repositories = places.iter().filter_map(|place| paths::repository_root(place));
        repositories
            .filter(|repository| self.roots.iter().any(|root| repository.starts_with(root)))
            .map(Path::to_owned)
            .collect()
    }

    fn config(&self, sources: &Sources, paths: &[PathBuf]) -> Result<Config, Failure> {
        match (&self.named_config, paths.first()) {
            (Some(path), first) => Config::load(sources, path, first.unwrap_or(&self.environment.cwd), &RULES)?
                .ok_or_else(|| Failure::new(format!("the configuration {} does not exist", path.display()))),
            (None, first) => Config::find(sources, first.unwrap_or(&self.environment.cwd), &RULES),
        }
    }

    fn publish_differences(&mut self, failures: &[Failure]) {
        let mut current: BTreeMap<_, _> =
            self.findings.keys().map(|path| (path.clone(), self.diagnostics(path))).collect();
        // In an open file the squiggle is enough, and a pop-up would outlast the keystroke that mends it.
        let is_unseen =
            |failure: &&Failure| failure.span.as_ref().is_none_or(|span| !self.documents.contains_key(span.path()));
        let messages: BTreeSet<_> = failures.iter().filter(is_unseen).map(|failure| failure.message.clone()).collect();
        for message in messages.difference(&self.reported_failures) {
            let message = format!("lineup-lint: {message}; using the defaults");
            notify::<ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message });
        }
        self.reported_failures = messages;
        for (span, failure) in failures.iter().filter_map(|failure| Some((failure.span.as_ref()?, failure))) {
            current.insert(span.path().to_owned(), vec![convert::failure(span, failure)]);
        }
        let edited = std::mem::take(&mut self.edited);
        let paths: BTreeSet<_> = current.keys().chain(self.published.keys()).chain(&edited).cloned().collect();
        for path in paths {
            let diagnostics = current.remove(&path).unwrap_or_default();
            if edited.contains(&path) || self.published.get(&path) != Some(&diagnostics) {
                self.publish(&path, diagnostics);
            }
        }
    }

    fn diagnostics(&self, path: &Path) -> Vec<Diagnostic> {
        self.findings
            .get(path)
            .into_iter()
            .flatten()
            .map(|finding| convert::diagnostic(finding, |path| self.uri_of(path)))
            .collect()
    }

    fn publish(&mut self, path: &Path, diagnostics: Vec<Diagnostic>) {
        let Some(uri) = self.uri_of(path) else { return };
        let version = self.documents.get(path).and_then(|document| document.version);
        notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, diagnostics.clone(), version));
        if diagnostics.is_empty() {
            self.published.remove(path)
        } else {
            self.published.insert(path.to_owned(), diagnostics)
        };
    }
}

/// An editor shows notes too.
fn with_notes() -> RuleFilter {
    RuleFilter { purpose: Purpose::CheckWithNotes, ..RuleFilter::default() }
}
