//! The scripts that hooks run, as the disk has them.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::Context;
use crate::host::Scope;
use crate::host::hooks::Handler;
use crate::host::hooks::script::{self, Roots, Script};
use crate::source::{File, Kind, Sources, case, git, paths};

/// A script that is larger than this is a bundle, and not read as text.
const SCRIPT_BYTES: u64 = 256 << 10;

/// By the file and the place of a handler's command.
#[derive(Default)]
pub struct HookScripts(HashMap<(usize, usize), Vec<HookScript>>);

pub struct HookScript {
    pub script: Script,
    pub state: ScriptState,
    /// The file that it names, if that is spelt in another case.
    pub respelled: Option<PathBuf>,
}

#[derive(Clone)]
pub enum ScriptState {
    Missing,
    NotExecutable,
    /// It is a folder, a pipe or a device.
    NotAFile,
    /// Its lines end in CR, which becomes part of the interpreter's name or of each command.
    HasCarriageReturns,
    Text(Arc<File>),
    Opaque,
}

impl HookScripts {
    pub(super) fn gather(sources: &Sources, context: &Context) -> Self {
        // A personal or managed hook runs in every project, so it may name a script that only some have.
        let in_project = Roots { project: context.project.as_deref(), plugin: None };
        let settings = context.settings_files.iter().filter(|file| file.layer.is_in_project() && !file.is_void);
        let documents = context.documents().filter(|document| document.scope() == Scope::Project && document.loads);
        let of_project = settings
            .map(|file| &file.hooks)
            .chain(documents.map(|document| &document.hooks))
            .map(|hooks| (hooks, in_project));
        let of_plugins = context.plugins.iter().flat_map(|plugin| {
            let roots = Roots { project: None, plugin: Some(&plugin.root) };
            std::iter::once(&plugin.hooks)
                .chain(plugin.skills.skills.iter().map(|skill| &skill.hooks))
                .map(move |hooks| (hooks, roots))
        });
        let (mut scripts, mut states) = (Self::default(), HashMap::default());
        for (hooks, roots) in of_project.chain(of_plugins) {
            for (_, handler) in hooks.handlers() {
                let found = script::scripts(handler, roots).into_iter().map(|script| {
                    let state = states
                        .entry((script.path.clone(), script.needs_execute_bit))
                        .or_insert_with(|| (state_of(sources, &script), respelled(sources, &script, roots)));
                    HookScript { state: state.0.clone(), respelled: state.1.clone(), script }
                });
                scripts.0.extend(key(handler).map(|key| (key, found.collect())));
            }
        }
        scripts
    }

    pub fn of(&self, handler: &Handler) -> &[HookScript] {
        key(handler).and_then(|key| self.0.get(&key)).map_or(&[], Vec::as_slice)
    }
}

fn key(handler: &Handler) -> Option<(usize, usize)> {
    handler.command.as_ref().map(|command| (Arc::as_ptr(&command.span.file) as usize, command.span.range.start))
}

fn state_of(sources: &Sources, script: &Script) -> ScriptState {
    match sources.kind(&script.path) {
        None => ScriptState::Missing,
        Some(Kind::File) if script.needs_execute_bit && !sources.is_executable(&script.path) => {
            ScriptState::NotExecutable
        }
        Some(Kind::Special) => ScriptState::NotAFile,
        Some(Kind::Folder) if script.needs_execute_bit => ScriptState::NotAFile,
        Some(_) => match sources.read_up_to(&script.path, SCRIPT_BYTES) {
            Ok(file) if is_broken_by_line_ends(&file, script) => ScriptState::HasCarriageReturns,
            Ok(file) if file.is_utf8 => ScriptState::Text(file),
            _ => ScriptState::Opaque,
        },
    }
}

/// Where git gives only this checkout its CRs, the committed script is fine.
fn is_broken_by_line_ends(file: &File, script: &Script) -> bool {
    let is_converted =
        || paths::repository_root(&file.path).is_some_and(|root| git::converts_line_ends(root, &file.path));
    let minds = script::is_shell(file) || (script.needs_execute_bit && file.text.starts_with("#!"));
    file.line_end() == "\r\n" && minds && !is_converted()
}

fn respelled(sources: &Sources, script: &Script, roots: Roots) -> Option<PathBuf> {
    let root = roots.project.or(roots.plugin)?;
    let is_exact = sources.kind(&script.path).is_some() && !case::is_ignored_at(&script.path);
    (!is_exact).then(|| case::respelled(&sources.without_gaps(), root, script.path.strip_prefix(root).ok()?))?
}
