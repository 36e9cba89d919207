use std::path::PathBuf;
use std::sync::OnceLock;

use crate::host::model_name::{self, INHERIT};
use crate::host::permissions::Place;
use crate::host::permissions::{Bounds, Parts};
use crate::host::{CATALOG, Capability, Definition, MemoryScope, Session, Settings, Tools, mcp};
use crate::source::{Span, Spanned};

pub const DEFAULT_MODE: &str = "default";

/// A definition as it runs under one session's settings. Everything that reports on an agent reads this.
pub struct Agent<'a> {
    pub definition: &'a Definition,
    pub tools: Tools<'a>,
    pub model: Model,
    /// `None` if the definition has no memory, or memory is switched off.
    pub memory: Option<&'a Spanned<MemoryScope>>,
    /// The deny rule that stops it from launching.
    pub blocked_by: Option<&'a Span>,
    /// `None` unless the guard is installed.
    pub guard: Option<Guard<'a>>,
    /// A further folder in which a plugin's own convention keeps its notes.
    extra_memory: Option<&'a PathBuf>,
    listed_parts: OnceLock<Parts>,
}

/// What holds an agent to its list.
#[derive(Clone, Copy)]
pub struct Guard<'a> {
    pub hook: &'a Span,
    /// The guard holds the agent to this as well.
    pub role: Option<&'a dyn Bounds>,
}

/// The model of a launch that names none.
pub struct Model {
    pub name: String,
    pub cause: ModelCause,
    /// `None` if nothing names a model.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModelCause {
    Parent,
    Declared,
    Variable,
    Forced,
    /// `availableModels` or `deniedModels` leaves out the model that was asked for.
    NotAvailable,
    /// `availableModels` permits only this member of the family.
    Narrowed,
}

impl<'a> Agent<'a> {
    /// The one place that works out what an agent has, and what holds it back.
    pub fn resolve(definition: &'a Definition, session: &'a Session) -> Self {
        let Session { settings, extensions, roles, .. } = session;
        let memory = if settings.memory_switched_off().is_none() { definition.memory.as_ref() } else { None };
        let role = || roles.as_ref()?.of(definition);
        let launcher_denied = || {
            let mut launchers = CATALOG.tools.iter().filter(|(_, tool)| tool.can == Capability::Spawn);
            settings.denial_of_tool(launchers.next()?.0)
        };
        Self {
            definition,
            tools: Tools::resolve(definition, memory.map(|memory| &memory.span), settings, extensions),
            model: Model::resolve(definition, settings),
            memory,
            blocked_by: settings.denial_of_agent(&definition.id).or_else(launcher_denied),
            guard: settings.guard.as_ref().map(|hook| Guard { hook, role: role() }),
            extra_memory: session.extra_memory.get(&definition.id),
            listed_parts: OnceLock::new(),
        }
    }

    /// The tools that its list names only in part, whether or not anything enforces that.
    pub fn listed_parts(&self) -> &Parts {
        self.listed_parts.get_or_init(|| Parts::of(self))
    }

    /// The tools that it can use only in part, because the guard refuses the rest.
    pub fn parts(&self) -> &Parts {
        if self.guard.is_some() { self.listed_parts() } else { Parts::NONE }
    }

    pub fn id(&self) -> &'a str {
        &self.definition.id
    }

    /// Whether this is a tool of a server in its own `mcpServers`.
    pub fn names_server_of(&self, tool: &str) -> bool {
        let is_server =
            |name: &str| self.definition.servers.iter().any(|server| mcp::spelled_in_tools(&server.name, None) == name);
        mcp::Entry::parse(tool).is_some_and(|entry| is_server(entry.server))
    }

    pub fn launches(&self) -> bool {
        self.blocked_by.is_none() && !self.tools.resolve_to_nothing()
    }

    pub fn memory_scope(&self) -> Option<MemoryScope> {
        self.memory.map(|memory| memory.value)
    }

    /// Where the guard lets it keep notes, whatever its list says.
    pub fn memory_folders(&self, place: &Place) -> Vec<PathBuf> {
        let root = self.memory_scope().and_then(|scope| scope.root(&place.cwd, Some(&place.user_dir)));
        root.map(|root| root.join(super::memory::folder_name(self.id())))
            .into_iter()
            .chain(self.extra_memory.cloned())
            .collect()
    }

    /// The memory scope, or `none`.
    pub fn memory_name(&self) -> &'static str {
        self.memory_scope().map_or("none", MemoryScope::name)
    }

    /// The variable beats the agent's own field, which beats the setting.
    pub fn effort(&self, settings: &Settings) -> Option<String> {
        let by_variable = settings.variable(&CATALOG.variables.effort).map(|variable| variable.value);
        let own = self.definition.heeded("effort").and_then(|entry| entry.node.scalar());
        let is_used = |node: &&crate::syntax::Node| {
            crate::host::SETTING_KEYS.choices.get("effortLevel").is_some_and(|shape| shape.accepts(node))
        };
        let by_setting = settings
            .get("effortLevel")
            .map(|setting| &setting.entry.node)
            .filter(is_used)
            .and_then(|node| node.scalar());
        [by_variable, own, by_setting].into_iter().flatten().find(|effort| !effort.is_empty())
    }

    pub fn permission_mode(&self) -> &'static str {
        self.definition.permission_mode.as_ref().map_or(DEFAULT_MODE, |mode| mode.value)
    }
}

impl Model {
    fn resolve(definition: &Definition, settings: &Settings) -> Self {
        let variable =
            settings.variable(&CATALOG.variables.subagent_model).filter(|variable| !variable.value.trim().is_empty());
        let forcing = settings.switched_on(&CATALOG.variables.force_subagent_model);
        let (asked, cause) = match (&definition.model, &variable) {
            (Some(_), Some(variable)) if forcing.is_some() => (variable, ModelCause::Forced),
            (Some(_), None) if forcing.is_some() => {
                return Self { name: INHERIT.to_owned(), cause: ModelCause::Forced, span: forcing };
            }
            (Some(declared), _) => (declared, ModelCause::Declared),
            (None, Some(variable)) => (variable, ModelCause::Variable),
            (None, None) => return Self { name: INHERIT.to_owned(), cause: ModelCause::Parent, span: None },
        };
        let model = Self { name: model_name::resolve(&asked.value), cause, span: Some(asked.span.clone()) };
        model.permitted(settings)
    }

    /// The model of the main session, if a file or a variable names one that is permitted.
    pub(super) fn of_main(session: &Session) -> Option<String> {
        let settings = &session.settings;
        let by_agent = session.main_agent().and_then(|agent| agent.model.as_ref()).map(|model| model.value.clone());
        let by_variable = settings.variable(&CATALOG.variables.main_model).map(|variable| variable.value);
        let by_setting = settings.get("model").and_then(|setting| Some(setting.entry.node.text()?.to_owned()));
        let mut names =
            [by_agent, by_variable, by_setting].into_iter().flatten().map(|name| model_name::resolve(&name));
        let name = names.find(|name| !matches!(name.as_str(), "" | INHERIT | super::DEFAULT_MODEL))?;
        Some(Self { name, cause: ModelCause::Declared, span: None }.permitted(settings).name)
            .filter(|name| name != INHERIT)
    }

    /// What runs in its place, if the settings' lists of models leave it out.
    fn permitted(self, settings: &Settings) -> Self {
        if self.name == INHERIT {
            return self;
        }
        let model = match settings.available_models() {
            Some(available) => self.limited_to(available),
            None => self,
        };
        match settings
            .managed("deniedModels")
            .filter(|list| list.items().any(|denied| model.is_covered_by(denied.value)))
        {
            Some(list) => {
                Self { name: INHERIT.to_owned(), cause: ModelCause::NotAvailable, span: Some(list.key_span()) }
            }
            None => model,
        }
    }

    /// Whether an entry of a list of models stands for this one: its family, its id, or the start of its id.
    fn is_covered_by(&self, entry: &str) -> bool {
        let entry = model_name::resolve(entry);
        Some(entry.as_str()) == model_name::family(&self.name)
            || self.name == entry
            || self.name.starts_with(&format!("{entry}-"))
    }

    fn limited_to(self, available: Spanned<Vec<&str>>) -> Self {
        let permitted = || available.value.iter().map(|model| model_name::resolve(model));
        let family = model_name::family(&self.name);
        if available.value.iter().any(|entry| self.is_covered_by(entry)) {
            return self;
        }
        let members =
            permitted().filter(|allowed| model_name::is_alias(&self.name) && model_name::family(allowed) == family);
        let (name, cause) = match members.max() {
            Some(newest) => (newest, ModelCause::Narrowed),
            None => (INHERIT.to_owned(), ModelCause::NotAvailable),
        };
        Self { name, cause, span: Some(available.span) }
    }
}
