//! The least change to the project's settings after which some effects are closed.

mod remedy;

use std::collections::HashSet;
use std::sync::Arc;

use crate::capability::{Analyzer, Level, Reach};
use crate::finding::Edit;
use crate::host::permissions::{Actor, Call};
use crate::host::{JsonFile, Layer, Session, SettingsFile};
use crate::source::{File, Sources};
use crate::syntax::json;

pub use remedy::Remedy;

const MOST_REMEDIES: usize = 200;

pub struct Proposal {
    pub remedies: Vec<Remedy>,
    pub after: Arc<File>,
}

/// An effect that some actor may still have.
pub struct Leak<'a> {
    pub call: &'a Call,
    pub actor: String,
    pub reach: Reach,
}

pub struct Hardener<'a> {
    pub session: &'a Session,
    pub sources: &'a Sources,
    /// The project's settings, which must be a JSON object.
    pub file: Arc<File>,
    pub calls: &'a [Call],
}

impl<'a> Hardener<'a> {
    /// Mends one leak after another, and then takes back each remedy that the others make needless.
    pub fn propose(&self) -> Result<Proposal, Leak<'a>> {
        let (mut remedies, mut after) = (Vec::new(), Arc::clone(&self.file));
        while let Some((leak, session)) = self.leak(&after) {
            let untried = Remedy::candidates(&leak, &session, &self.file.path)
                .into_iter()
                .filter(|remedy| !remedies.contains(remedy));
            let mut usable = untried.filter_map(|remedy| Some((applied(&after, &remedy)?, remedy)));
            let (Some((file, remedy)), true) = (usable.next(), remedies.len() < MOST_REMEDIES) else {
                return Err(leak);
            };
            remedies.push(remedy);
            after = file;
        }
        for at in (0..remedies.len()).rev() {
            let mut fewer = remedies.clone();
            fewer.remove(at);
            let file = fewer.iter().try_fold(Arc::clone(&self.file), |file, remedy| applied(&file, remedy));
            if let Some(file) = file.filter(|file| self.leak(file).is_none()) {
                (remedies, after) = (fewer, file);
            }
        }
        Ok(Proposal { remedies, after })
    }

    /// The first effect that is not closed for every actor, had the project these settings.
    fn leak(&self, file: &Arc<File>) -> Option<(Leak<'a>, Session)> {
        let root = json::parse(&file.text).unwrap_or_else(|_| crate::syntax::Node::of_text("", 0..0));
        let settings = SettingsFile::of_json(
            JsonFile { file: Arc::clone(file), root },
            Layer::Project,
            Some(&self.session.place.cwd),
        );
        let session = self.session.with_project_settings(&Arc::new(settings));
        let leak = {
            let (analyzer, mut seen) = (Analyzer::new(&session, self.sources), HashSet::new());
            let mut actors = Actor::all(&session).filter(|actor| seen.insert(analyzer.key(actor)));
            actors.find_map(|actor| {
                let mut answers = self.calls.iter().map(|call| (call, analyzer.bound(&actor).reach_call(call)));
                let (call, reach) = answers.find(|(_, reach)| reach.level() != Level::Closed)?;
                Some(Leak { call, actor: actor.name.clone(), reach })
            })?
        };
        Some((leak, session))
    }
}

/// `None` if the remedy changes nothing, or the file has no place for it.
fn applied(before: &Arc<File>, remedy: &Remedy) -> Option<Arc<File>> {
    let mut file = Arc::clone(before);
    for change in remedy.changes() {
        let edit = change.edit(&file, &json::parse(&file.text).ok()?)?;
        file = file.with_text(Edit::apply(&file.text, &edit));
    }
    (file.text != before.text).then_some(file)
}
