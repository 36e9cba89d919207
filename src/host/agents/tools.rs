//! An agent's effective tools, and what became of each name that its lists hold.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::host::catalog::{Offered, Tool};
use crate::host::tool_name::{ToolName, canonical};
use crate::host::{CATALOG, Capability, Definition, Extensions, Settings, ToolEntry, mcp};
use crate::source::Span;

/// An agent's effective tools.
#[derive(Default)]
pub struct Tools<'a> {
    pub granted: BTreeMap<&'a str, Grant<'a>>,
    /// What it would hold but for a denial.
    pub removed: BTreeMap<&'a str, Denial<'a>>,
    /// Why it starts from every tool: the `*`, or the agent itself for lack of a list.
    pub inherited_at: Option<&'a Span>,
    /// It also holds whatever MCP tools the session has, which files cannot tell.
    pub inherits_mcp: bool,
    /// Each entry of `tools`, in order.
    pub fates: Vec<(&'a ToolEntry, Fate<'a>)>,
}

/// Why an agent holds a tool.
#[derive(Clone, Copy)]
pub struct Grant<'a> {
    pub capability: Capability,
    pub cause: Cause,
    pub span: &'a Span,
}

/// How an agent comes by a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    Listed,
    Inherited,
    Memory,
}

#[derive(Clone, Copy)]
pub struct Denial<'a> {
    pub in_settings: bool,
    pub span: &'a Span,
}

/// What becomes of an entry of `tools`.
#[derive(Clone, Copy)]
pub enum Fate<'a> {
    Granted,
    /// An earlier entry gives the same tool.
    Repeated,
    Denied(Denial<'a>),
    Retired(&'static Tool),
    MainAgentOnly,
    ForegroundOnly,
    Unknown,
}

impl<'a> Tools<'a> {
    pub fn resolve(
        definition: &'a Definition,
        memory: Option<&'a Span>,
        settings: &'a Settings,
        extensions: &'a Extensions,
    ) -> Self {
        let mut resolver =
            Resolver { definition, settings, extensions, disallowed: disallowed(definition), tools: Self::default() };
        resolver.tools.inherited_at = match &definition.tools {
            Some(list) => list.wildcard().map(|star| &star.span),
            None => Some(&definition.anchor),
        };
        if let Some(span) = resolver.tools.inherited_at {
            resolver.inherit(span);
            resolver.tools.inherits_mcp = resolver.denial(mcp::EVERY_TOOL).is_none();
        } else {
            for entry in definition.tools.iter().flat_map(|list| &list.entries) {
                let fate = resolver.offer(entry.name(), Cause::Listed, &entry.span);
                resolver.tools.fates.push((entry, fate));
            }
        }
        if let Some(span) = memory {
            for name in &CATALOG.memory.tools {
                resolver.offer(name, Cause::Memory, span);
            }
        }
        resolver.tools
    }

    pub fn holds(&self, name: &str) -> bool {
        let by_server = |entry: mcp::Entry| entry.covering_names().any(|name| self.granted.contains_key(name.as_str()));
        self.granted.contains_key(name)
            || mcp::Entry::parse(name).is_some_and(|entry| self.inherits_mcp || by_server(entry))
            || (name == mcp::EVERY_TOOL && self.inherits_mcp)
    }

    /// The granted tools, and `mcp__*` for the inherited ones that cannot be named.
    pub fn with_inherited_mcp(&self) -> impl Iterator<Item = (&'a str, Grant<'a>)> {
        let span = if self.inherits_mcp { self.inherited_at } else { None };
        let unnamed =
            span.map(|span| (mcp::EVERY_TOOL, Grant { capability: Capability::Mcp, cause: Cause::Inherited, span }));
        self.granted.iter().map(|(name, grant)| (*name, *grant)).chain(unnamed)
    }

    pub fn capabilities(&self) -> BTreeSet<Capability> {
        self.with_inherited_mcp()
            .map(|(_, grant)| grant.capability)
            .filter(|capability| *capability != Capability::None)
            .collect()
    }

    /// The grant of the tool that launches other agents.
    pub fn spawning(&self) -> Option<&Grant<'a>> {
        self.granted.values().find(|grant| grant.capability == Capability::Spawn)
    }

    /// Claude Code refuses to launch an agent that is left with no tool because it could not supply one.
    pub fn resolve_to_nothing(&self) -> bool {
        let is_own_choice = |fate: &Fate| matches!(fate, Fate::Denied(Denial { in_settings: false, .. }));
        self.granted.is_empty() && self.fates.iter().any(|(_, fate)| !is_own_choice(fate))
    }
}

/// A specifier removes the whole tool, and a list that holds `*` removes nothing.
fn disallowed(definition: &Definition) -> HashMap<&str, &Span> {
    let entries = definition.denied.iter().filter(|list| list.wildcard().is_none()).flat_map(|list| &list.entries);
    entries.rev().map(|entry| (canonical(entry.name()), &entry.span)).collect()
}

struct Resolver<'a> {
    definition: &'a Definition,
    settings: &'a Settings,
    extensions: &'a Extensions,
    disallowed: HashMap<&'a str, &'a Span>,
    tools: Tools<'a>,
}

impl<'a> Resolver<'a> {
    fn inherit(&mut self, span: &'a Span) {
        let offered = CATALOG.tools.iter().filter(|(_, tool)| tool.offered == Offered::Always).map(|(name, _)| name);
        let mut granted = Vec::new();
        for written in offered.chain(self.extensions.tools.keys()) {
            match self.judge(written) {
                (name, Ok(_), Some(denial)) => _ = self.tools.removed.insert(name, denial),
                (name, Ok(capability), None) => {
                    granted.push((name, Grant { capability, cause: Cause::Inherited, span }))
                }
                (_, Err(_), _) => {}
            }
        }
        self.tools.granted = granted.into_iter().collect();
    }

    /// A tool's present name, whether Claude Code can supply it, and what denies it.
    fn judge(&self, written: &'a str) -> (&'a str, Result<Capability, Fate<'a>>, Option<Denial<'a>>) {
        match ToolName::of(written, self.extensions) {
            ToolName::Known { name, tool } => {
                let denial = self.denial(name).or_else(|| self.denial(tool.needs.as_ref()?));
                (name, self.availability(tool), denial)
            }
            ToolName::Configured(capability) => (written, Ok(capability), self.denial(written)),
            ToolName::Mcp(entry) => {
                (written, Ok(Capability::Mcp), entry.covering_names().find_map(|name| self.denial(&name)))
            }
            ToolName::Unknown => (written, Err(Fate::Unknown), self.denial(written)),
        }
    }

    fn offer(&mut self, written: &'a str, cause: Cause, span: &'a Span) -> Fate<'a> {
        let (name, outcome, denial) = self.judge(written);
        match (outcome, denial) {
            (Ok(_), Some(denial)) => {
                self.tools.removed.insert(name, denial);
                Fate::Denied(denial)
            }
            (Err(_), Some(denial)) if !denial.in_settings => Fate::Denied(denial),
            (Err(fate), _) => fate,
            (Ok(_), None) if self.tools.granted.contains_key(name) => Fate::Repeated,
            (Ok(capability), None) => {
                self.tools.granted.insert(name, Grant { capability, cause, span });
                Fate::Granted
            }
        }
    }

    fn availability(&self, tool: &'static Tool) -> Result<Capability, Fate<'a>> {
        let mode = self.definition.permission_mode.as_ref().map(|mode| mode.value);
        match tool.offered {
            Offered::Retired => Err(Fate::Retired(tool)),
            Offered::MainAgent if mode.is_none() || tool.kept_in_mode.as_deref() != mode => Err(Fate::MainAgentOnly),
            _ if tool.foreground_only && self.definition.background.is_some() => Err(Fate::ForegroundOnly),
            _ => Ok(tool.can),
        }
    }

    fn denial(&self, name: &str) -> Option<Denial<'a>> {
        let disallowed = self.disallowed.get(name).map(|span| Denial { in_settings: false, span });
        disallowed.or_else(|| self.settings.denial_of_tool(name).map(|span| Denial { in_settings: true, span }))
    }
}
