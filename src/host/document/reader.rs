//! From a path to a document, without parsing a file twice while it stays the same.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::host::frontmatter::{Frontmatter, Reading};
use crate::host::{CATALOG, Document, DocumentKind, Origin};
use crate::source::{File, ReadError, Sources};

/// Reads documents from the sources.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub sources: &'a Sources,
    pub parsed: Option<&'a Parsed>,
    /// Read only the agents whose text holds this name, and no skill. It is how the guard stays quick.
    pub only_agent: Option<&'a str>,
}

/// The frontmatters of an earlier load.
#[derive(Default)]
pub struct Parsed {
    documents: HashMap<OsString, (Arc<File>, Arc<Frontmatter>)>,
    /// The files are known to be the same in the sources, which then need not be read.
    are_unchanged: bool,
}

impl Reader<'_> {
    pub fn reads_skills(self) -> bool {
        self.only_agent.is_none()
    }

    pub fn document(self, kind: DocumentKind, path: &Path, origin: Origin) -> Result<Document, ReadError> {
        let file = match self
            .parsed
            .filter(|parsed| parsed.are_unchanged)
            .and_then(|parsed| parsed.documents.get(path.as_os_str()))
        {
            Some((file, _)) => Arc::clone(file),
            None => self.sources.read_up_to(path, CATALOG.loading.file_bytes)?,
        };
        if self.only_agent.is_some_and(|name| !file.text.contains(name) && !path.to_string_lossy().contains(name)) {
            return Err(ReadError::Missing);
        }
        let document = match self.parsed.and_then(|parsed| parsed.frontmatter_of(&file)) {
            Some(frontmatter) => Document::new(kind, file, origin, Arc::clone(frontmatter)),
            None => Document::read(kind, file, origin),
        };
        if let Reading::Unparsable(error) = &document.frontmatter.reading
            && error.is_limit
        {
            self.sources.note_gap(path, &ReadError::PastLimit(error.message.clone()));
        }
        Ok(document)
    }
}

impl Parsed {
    pub fn keep(&mut self, document: &Document) {
        let Document { file, frontmatter, .. } = document;
        self.documents.insert(file.path.clone().into(), (Arc::clone(file), Arc::clone(frontmatter)));
    }

    pub fn keep_as_unchanged(&mut self, document: &Document) {
        self.are_unchanged = true;
        self.keep(document);
    }

    /// An edit makes a new `File`, so the same one has the same text.
    fn frontmatter_of(&self, file: &Arc<File>) -> Option<&Arc<Frontmatter>> {
        let (kept, frontmatter) = self.documents.get(file.path.as_os_str())?;
        Arc::ptr_eq(kept, file).then_some(frontmatter)
    }
}
