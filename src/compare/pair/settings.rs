//! What a pair's settings and plugins grant to every actor.

use std::collections::BTreeMap;

use super::{AFTER, BEFORE, Pair};
use crate::compare::Widening;
use crate::compare::{Change, Status, Subject};
use crate::host::JsonFile;
use crate::host::mcp::Server;
use crate::host::permissions::Actor;
use crate::host::{SETTING_KEYS, Session, layout};
use crate::privilege::Privileges;
use crate::project::Context;
use crate::source::Span;

impl<'a> Pair<'a> {
    pub fn setting_changes(&self) -> Vec<Change> {
        let (Some(project), [Some(before), Some(after)]) = (self.project(), self.sessions()) else { return Vec::new() };
        let is_primary = self.sides[AFTER]
            .workspace
            .contexts
            .first()
            .is_some_and(|primary| primary.project.as_deref() == Some(project));
        if !is_primary
            && [layout::config_folder(project).join(layout::SETTINGS), project.join(layout::MCP_CONFIG)]
                .iter()
                .all(|path| self.excludes(path))
        {
            return Vec::new();
        }
        let [old, new] = [(BEFORE, before), (AFTER, after)].map(|(at, session)| self.session_privileges(at, session));
        let mut changes = Change::of_sessions([before, after], [&old, &new]);
        changes.extend(self.main_agent_change(before, after));
        changes.extend(self.sides[AFTER].scripts.moves.past_rules(before, after));
        changes
    }

    pub(super) fn session_privileges(&self, at: usize, session: &Session) -> Privileges {
        let mut privileges = Privileges::of_settings(session);
        if let Some(Ok(json)) = self.contexts[at].and_then(|context| context.mcp_config.as_ref()) {
            privileges.add_servers(&Server::all_in(json, &json.root).collect::<Vec<_>>());
        }
        self.add_files(
            at,
            &mut privileges,
            &session.place.cwd,
            &SETTING_KEYS.running_project_files,
            &SETTING_KEYS.project_programs,
        );
        privileges
    }

    /// Adds the files of `root` that list programs or are programs, and every script that anything runs.
    fn add_files(
        &self,
        at: usize,
        privileges: &mut Privileges,
        root: &std::path::Path,
        lists: &[&str],
        folders: &[&str],
    ) {
        let side = self.sides[at];
        for name in lists {
            // Unlike settings, such a file may be a list.
            if let Ok(file) = side.sources.read(&root.join(name))
                && let Ok(root) = crate::syntax::json::parse(&file.text)
            {
                privileges.add_running_file(name, &JsonFile { file, root });
            }
        }
        folders.iter().for_each(|name| side.scripts.add_programs(privileges, root, name));
        side.scripts.add_to(privileges, &[root]);
    }

    pub fn plugin_changes(&self) -> Vec<Change> {
        let plugins = || self.contexts.into_iter().flatten().flat_map(|context| &context.plugins);
        if self.project().is_none() && plugins().all(|plugin| self.excludes(&layout::plugin_manifest(&plugin.root))) {
            return Vec::new();
        }
        let names = self.contexts.map(|context| context.map(plugin_names).unwrap_or_default());
        let [old, new] = [BEFORE, AFTER].map(|at| {
            let mut privileges = Privileges::default();
            for plugin in
                self.contexts[at].into_iter().flat_map(|context| &context.plugins).filter(|plugin| plugin.loads())
            {
                privileges.add_hooks(&plugin.hooks);
                privileges.add_servers(&plugin.servers);
                privileges.add_plugin_code(plugin);
                if let Some(manifest) = &plugin.manifest {
                    privileges.add_plugin_keys(manifest, &manifest.root);
                }
                if let Some(Ok(json)) = JsonFile::read(self.sides[at].sources, &plugin.root.join(layout::SETTINGS)) {
                    privileges.add_plugin_settings(&json);
                }
                self.add_files(
                    at,
                    &mut privileges,
                    &plugin.root,
                    &SETTING_KEYS.running_plugin_files,
                    &SETTING_KEYS.plugin_programs,
                );
            }
            privileges
        });
        let mut changes = Change::of_sets(Subject::Plugin, names, Status::Added);
        // A plugin that has only been given another name brings nothing new.
        if self.project().is_none() && changes.len() == 2 {
            changes.iter_mut().for_each(|change| change.widening = Widening::Harmless);
        }
        changes.extend(Change::of_privileges(&old, &new));
        if let (None, [Some(before), Some(after)]) = (self.project(), self.sessions()) {
            changes.extend(self.main_agent_change(before, after));
        }
        changes
    }

    pub(super) fn main_agent_change(&self, before: &Session, after: &Session) -> Option<Change> {
        let ids = [before, after].map(|session| session.main_agent().map(|definition| definition.id.clone()));
        if ids == [None, None] {
            return None;
        }
        let span = after.settings.get("agent").or(before.settings.get("agent")).map(|setting| setting.key_span());
        let span = span.or_else(|| {
            self.contexts
                .into_iter()
                .rev()
                .flatten()
                .flat_map(|context| &context.plugins)
                .find_map(|plugin| Some(plugin.main_agent.as_ref()?.span.clone()))
        });
        let is_same = ids[BEFORE] == ids[AFTER];
        let change = self.host_change(Subject::MainAgent, &(Some(Actor::main(before)), Actor::main(after)), ids, span);
        (!is_same || change.widens()).then_some(change)
    }
}

/// The plugins that are judged in a context, and those that its settings turn on.
fn plugin_names(context: &Context) -> BTreeMap<String, Span> {
    let local = context
        .plugins
        .iter()
        .filter(|plugin| plugin.loads())
        .map(|plugin| (plugin.name.clone(), Span::whole(&plugin.root)));
    local
        .chain(context.session.settings.enabled_plugins().into_iter().map(|(id, span)| (id.to_owned(), span)))
        .collect()
}
