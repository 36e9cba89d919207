//! Everything that a session runs by itself, with no call from the model and outside the sandbox.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::hooks::{Handler, HookGroup, guard};
use super::mcp::Server;
use super::{Document, Hooks, Session, Unmodelled};
use crate::programs::{Code, CodeSearch};
use crate::source::{Sources, Span, paths};
use crate::syntax::Node;

#[derive(Clone)]
pub struct Autorun<'a> {
    pub kind: AutorunKind,
    /// The hook's event, the server's or the plugin's name, or the setting's key.
    pub name: String,
    /// One command line, or a program and its arguments. It is empty if nothing runs on this machine, and may hold secrets.
    pub words: Vec<String>,
    /// The URL or the tool that it calls instead.
    pub callee: Option<String>,
    pub span: Span,
    /// The root of the plugin that brings it.
    pub plugin: Option<&'a Path>,
    /// It runs only while this agent or skill does.
    pub owner: Option<&'a Document>,
    pub hook: Option<(&'a HookGroup, &'a Handler)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AutorunKind {
    Hook,
    Server,
    Setting,
    Mod,
    Monitor,
    LanguageServer,
    /// An event or a plugin's component that the catalog lacks.
    Unknown,
    /// A plugin that is enabled. What an installed one runs is listed beside it.
    Plugin,
}

impl Session {
    pub fn autoruns(&self) -> Vec<Autorun<'_>> {
        let mut all = Vec::new();
        for file in self.settings.in_force() {
            all.extend(self.running_hooks(&file.hooks));
        }
        all.extend(
            self.servers
                .iter()
                .filter(|server| self.blocks_project_server(server).is_none())
                .flat_map(Autorun::of_server),
        );
        for command in self.settings.commands() {
            let key = command.span.text().trim_matches('"');
            all.push(Autorun::new(AutorunKind::Setting, key, vec![command.value.clone()], &command.span));
        }
        for (id, span) in self.settings.enabled_plugins() {
            all.push(Autorun::new(AutorunKind::Plugin, id, Vec::new(), &span));
        }
        for plugin in self.plugins.iter().filter(|plugin| plugin.loads()) {
            let own =
                self.running_hooks(&plugin.hooks).into_iter().chain(plugin.servers.iter().flat_map(Autorun::of_server));
            let programs =
                plugin.programs.iter().filter(|program| program.kind != AutorunKind::Mod || self.runs_mods_of(plugin));
            let own = own.chain(
                programs.map(|program| Autorun::new(program.kind, &program.name, program.words.clone(), &program.span)),
            );
            let own = own.chain(plugin.unknown.iter().filter(|key| key.may_run()).map(Autorun::of_unmodelled));
            all.extend(own.map(|autorun| Autorun { plugin: Some(&plugin.root), ..autorun }));
        }
        let agents = self.folders.iter().flat_map(|folder| folder.loaded());
        for agent in agents.filter(|agent| !agent.hooks.is_empty() || !agent.servers.is_empty()) {
            let servers =
                agent.servers.iter().filter(|server| server.definition.is_some()).flat_map(Autorun::of_server);
            let own = self.running_hooks(&agent.hooks).into_iter().chain(servers);
            all.extend(own.map(|autorun| Autorun { owner: Some(agent), ..autorun }));
        }
        for skill in self.skills().filter(|skill| !skill.hooks.is_empty()) {
            let plugin =
                self.plugins.iter().map(|plugin| plugin.root.as_path()).find(|root| skill.file.path.starts_with(root));
            let own = self.running_hooks(&skill.hooks).into_iter();
            all.extend(own.map(|autorun| Autorun { owner: Some(skill), plugin, ..autorun }));
        }
        all
    }

    fn running_hooks<'a>(&self, hooks: &'a Hooks) -> Vec<Autorun<'a>> {
        if !self.settings.runs_hooks(hooks) {
            return Vec::new();
        }
        hooks
            .handlers()
            .map(|(group, handler)| Autorun::of_hook(group, handler))
            .chain(hooks.unknown.iter().map(Autorun::of_unmodelled))
            .collect()
    }

    /// Whether a plugin that is enabled, as `name@marketplace`, was found on this machine.
    pub fn has_plugin(&self, id: &str) -> bool {
        self.plugins.iter().any(|plugin| id.rsplit_once('@').is_some_and(|(name, _)| name == plugin.name))
    }
}

impl<'a> Autorun<'a> {
    fn new(kind: AutorunKind, name: &str, words: Vec<String>, span: &Span) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            words,
            callee: None,
            span: span.clone(),
            plugin: None,
            owner: None,
            hook: None,
        }
    }

    fn of_hook(group: &'a HookGroup, handler: &'a Handler) -> Self {
        let span = handler.command.as_ref().map_or(&group.event.span, |command| &command.span);
        let words = handler.words().map(|word| word.value.clone()).collect();
        let hook = Self::new(AutorunKind::Hook, &group.event.value, words, span);
        Self { callee: handler.callee.clone(), hook: Some((group, handler)), ..hook }
    }

    /// The server itself, and then its `headersHelper`.
    fn of_server(server: &Server) -> impl Iterator<Item = Self> + use<'a> {
        let callee = (!server.runs_a_command()).then(|| server.target());
        let running = |words| Self::new(AutorunKind::Server, &server.name, words, &server.span);
        let helper = server.headers_helper().map(|line| running(vec![line.to_owned()]));
        std::iter::once(Self { callee, ..running(server.words()) }).chain(helper)
    }

    fn of_unmodelled(unknown: &Unmodelled) -> Self {
        let commands = unknown
            .value
            .items()
            .iter()
            .chain([&unknown.value])
            .flat_map(|item| item.get("hooks").map_or(std::slice::from_ref(item), Node::items));
        let line = commands.filter_map(|item| item.get("command")?.text()).collect::<Vec<_>>().join("; ");
        Self::new(AutorunKind::Unknown, &unknown.key, Vec::from_iter((!line.is_empty()).then_some(line)), &unknown.span)
    }

    /// Whether it is lineup-lint's own guard.
    pub fn is_guard(&self) -> bool {
        self.hook.is_some_and(|(_, handler)| guard::is_guard(handler))
    }

    /// What it runs or calls, for a person to read. It is not masked.
    pub fn target(&self) -> String {
        if self.is_guard() {
            return guard::PROGRAM.to_owned();
        }
        self.callee.clone().unwrap_or_else(|| self.words.join(" "))
    }

    /// The files that it runs. With `wants_data`, also those that it reads.
    pub fn code(&self, session: &Session, sources: &Sources, wants_data: bool) -> Arc<Code> {
        if self.words.is_empty() || self.is_guard() {
            return Arc::default();
        }
        let place = &session.place;
        let home = (!session.is_isolated && !session.launch.is_remote()).then_some(place.home.as_path());
        let own_folder = self.owner.and_then(|owner| owner.file.path.parent());
        // Only a command that names the home folder is followed there.
        let names_home = self.words.iter().any(|word| word.contains("~/") || word.contains("HOME"));
        let bases = [Some(place.cwd.as_path()), self.plugin, own_folder, if names_home { home } else { None }];
        let bases: Vec<_> = bases.into_iter().flatten().map(Path::to_owned).collect();
        let question =
            CodeQuestion { words: self.words.clone(), bases: bases.clone(), enters_home: home.is_some(), wants_data };
        session.code.get(question, || {
            let roots = [paths::repository_root(&place.cwd), Some(&place.cwd), self.plugin, home];
            let search = CodeSearch {
                sources,
                bases,
                roots: &roots.into_iter().flatten().collect::<Vec<_>>(),
                wants_data,
                is_wanted: &|_| true,
                is_executable: &|path| sources.is_executable(path),
            };
            Arc::new(search.of_command(&self.words))
        })
    }
}

/// All that decides which files an autorun runs, among the sessions of one folder.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct CodeQuestion {
    words: Vec<String>,
    bases: Vec<PathBuf>,
    enters_home: bool,
    wants_data: bool,
}
