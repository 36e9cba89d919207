//! Settings, file by file and merged.

mod file;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub use file::{Layer, Setting, SettingsFile};

use crate::host::tool_list::ToolEntry;
use crate::host::{CATALOG, tool_name};
use crate::source::{Span, Spanned};

/// The settings files of one session merged, with the environment under them.
pub struct Settings {
    /// Highest priority first.
    pub files: Vec<Arc<SettingsFile>>,
    variables: Arc<BTreeMap<String, String>>,
    pub deny_rules: Vec<ToolEntry>,
    denied_tools: HashMap<String, Span>,
    denied_patterns: Vec<(glob::Pattern, Span)>,
    denied_agents: HashMap<String, Span>,
}

impl Settings {
    pub fn merge(files: Vec<Arc<SettingsFile>>, variables: Arc<BTreeMap<String, String>>) -> Self {
        let lists = files.iter().filter_map(|file| file.get("permissions.deny"));
        let rules = lists.flat_map(|list| {
            let rules = list.entry.node.items().iter();
            rules.filter_map(move |rule| Some(ToolEntry { text: rule.text()?.to_owned(), span: list.json.span(rule) }))
        });
        let deny_rules: Vec<_> = rules.collect();
        let (mut denied_tools, mut denied_patterns, mut denied_agents) = (HashMap::new(), Vec::new(), HashMap::new());
        for rule in deny_rules.iter().rev().filter(|rule| !rule.text.ends_with("()")) {
            let (name, span) = (tool_name::canonical(rule.name()), rule.span.clone());
            match (rule.specifier(), glob::Pattern::new(name)) {
                (Some(agent), _) if tool_name::launches_agents(name) => {
                    drop(denied_agents.insert(agent.to_owned(), span))
                }
                (Some(_), _) => {}
                (None, Ok(pattern)) if name.contains('*') => denied_patterns.push((pattern, span)),
                (None, _) => drop(denied_tools.insert(name.to_owned(), span)),
            }
        }
        Self { files, variables, deny_rules, denied_tools, denied_patterns, denied_agents }
    }

    /// The highest file's value for a key such as `permissions.defaultMode`.
    pub fn get(&self, key: &str) -> Option<Setting<'_>> {
        self.files.iter().find_map(|file| file.get(key))
    }

    /// A variable of `env`, which beats the environment's. The span is its name, never its value.
    pub fn variable(&self, name: &str) -> Option<Spanned<String>> {
        let is_heeded = |layer: Layer| {
            matches!(layer, Layer::Managed | Layer::User)
                || !CATALOG.variables.projects_cannot_set.iter().any(|known| known == name)
        };
        let in_files =
            self.files.iter().filter(|file| is_heeded(file.layer)).filter_map(|file| file.get("env")).find_map(|env| {
                let entry = env.entry.node.entry(name)?;
                Some(Spanned { value: entry.node.scalar()?, span: env.json.file.span(entry.key_range.clone()) })
            });
        in_files.or_else(|| {
            Some(Spanned { value: self.variables.get(name)?.clone(), span: Span::whole(format!("${name}")) })
        })
    }

    /// Where a variable is turned on, if it is.
    pub fn switched_on(&self, name: &str) -> Option<Span> {
        self.variable(name)
            .filter(|variable| CATALOG.variables.switch(&variable.value) == Some(true))
            .map(|variable| variable.span)
    }

    /// The rule that takes this tool from every agent.
    pub fn denial_of_tool(&self, name: &str) -> Option<&Span> {
        let by_pattern =
            || self.denied_patterns.iter().find(|(pattern, _)| pattern.matches(name)).map(|(_, span)| span);
        self.denied_tools.get(name).or_else(by_pattern)
    }

    pub fn denial_of_agent(&self, id: &str) -> Option<&Span> {
        self.denied_agents.get(id)
    }

    /// The variable decides either way, and otherwise the setting.
    pub fn memory_switched_off(&self) -> Option<Span> {
        let by_setting = || self.get("autoMemoryEnabled").filter(|setting| setting.entry.node.bool() == Some(false));
        let variable = self.variable(&CATALOG.variables.disable_memory).filter(|variable| !variable.value.is_empty());
        match variable.and_then(|variable| Some((CATALOG.variables.switch(&variable.value)?, variable.span))) {
            Some((is_disabled, span)) => is_disabled.then_some(span),
            None => Some(by_setting()?.key_span()),
        }
    }

    /// Whether requests go somewhere that has model names of its own.
    pub fn has_provider(&self) -> bool {
        let has_gateway = self.variable(&CATALOG.variables.base_url).is_some_and(|url| !url.value.is_empty());
        has_gateway || CATALOG.variables.providers.iter().any(|name| self.switched_on(name).is_some())
    }

    /// A managed list stands alone, and the others add up.
    pub fn available_models(&self) -> Option<Spanned<Vec<&str>>> {
        let lists: Vec<_> = self.files.iter().filter_map(|file| file.get("availableModels")).collect();
        let first = lists.first().filter(|first| first.entry.node.is_list())?;
        let counted = lists.iter().filter(|list| first.layer != Layer::Managed || list.layer == Layer::Managed);
        let models = counted.flat_map(|list| list.entry.node.items()).filter_map(|model| model.text());
        Some(Spanned { value: models.collect(), span: first.key_span() })
    }

    /// The managed key that turns off project and user agents.
    pub fn plugins_only(&self) -> Option<Span> {
        let setting = self.get("strictPluginOnlyCustomization").filter(|setting| setting.layer == Layer::Managed)?;
        let node = &setting.entry.node;
        let covers_agents = node.bool() == Some(true) || node.items().iter().any(|item| item.text() == Some("agents"));
        covers_agents.then(|| setting.key_span())
    }

    /// Each `name@marketplace` that is turned on.
    pub fn enabled_plugins(&self) -> BTreeMap<&str, Span> {
        let mut enabled = BTreeMap::new();
        for list in self.files.iter().rev().filter_map(|file| file.get("enabledPlugins")) {
            for plugin in list.entry.node.entries() {
                match plugin.node.is_truthy() {
                    true => enabled.insert(plugin.key.as_str(), list.json.file.span(plugin.key_range.clone())),
                    false => enabled.remove(plugin.key.as_str()),
                };
            }
        }
        enabled
    }

    /// The agent that the `agent` setting runs as the main one.
    pub fn main_agent(&self) -> Option<&str> {
        self.get("agent")?.entry.node.text()
    }
}
