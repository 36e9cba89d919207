//! Settings, file by file and merged.

mod file;
mod managed;
mod permissions;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use file::{Home, Layer, Setting, SettingsFile};

use crate::host::SETTING_KEYS;
use crate::host::hooks::guard;
use crate::host::permissions::{List, RuleSet};
use crate::host::{CATALOG, Launch};
use crate::source::{Span, Spanned};

/// The settings files of one session merged, with the environment under them.
pub struct Settings {
    /// Highest priority first.
    pub files: Vec<Arc<SettingsFile>>,
    variables: Arc<BTreeMap<String, String>>,
    /// By [`List`].
    rules: [RuleSet; 3],
    /// The allow rules that auto mode does not drop.
    kept_in_auto: OnceLock<RuleSet>,
    is_trusted: bool,
    /// `--tools`
    offered_tools: Option<Spanned<Vec<String>>>,
    /// The hook that runs lineup-lint's guard on every call.
    pub guard: Option<Span>,
}

impl Settings {
    pub fn merge(files: Vec<Arc<SettingsFile>>, variables: Arc<BTreeMap<String, String>>, launch: &Launch) -> Self {
        let (is_trusted, kept_in_auto) = (launch.is_trusted, OnceLock::new());
        let mut settings = Self {
            files,
            variables,
            rules: Default::default(),
            kept_in_auto,
            is_trusted,
            offered_tools: None,
            guard: None,
        };
        let lists: Vec<_> = settings.each(Launch::TOOLS).filter(|list| list.layer == Layer::Flags).collect();
        let names = lists.iter().flat_map(|list| list.items()).map(|name| name.value.to_owned()).collect();
        settings.offered_tools = lists.first().map(|list| Spanned { value: names, span: list.value_span() });
        settings.rules = [List::Allow, List::Ask, List::Deny]
            .map(|list| RuleSet::joined(settings.contributing(list).map(|file| file.list(list))));
        let mut running = settings.in_force().filter(|file| settings.runs_hooks(&file.hooks));
        let guard = running.find_map(|file| guard::installed_in(&file.hooks)).cloned();
        drop(running);
        settings.guard = guard;
        settings
    }

    /// The same files under another launch, less those that `is_kept` refuses.
    pub fn relaunched(&self, launch: &Launch, is_kept: impl Fn(&Arc<SettingsFile>) -> bool) -> Self {
        let kept = self.files.iter().filter(|file| is_kept(file));
        let mut files: Vec<_> =
            launch.layers.iter().rev().chain(kept).filter(|file| launch.reads(file.layer)).cloned().collect();
        files.sort_by_key(|file| file.layer);
        Self::merge(files, if launch.is_remote() { Arc::default() } else { Arc::clone(&self.variables) }, launch)
    }

    /// The files whose rules in this list apply.
    fn contributing(&self, list: List) -> impl Iterator<Item = &Arc<SettingsFile>> {
        let only_managed = self.has_managed_rules_only();
        // `--disallowedTools` still holds under that policy.
        let is_kept =
            move |layer| !only_managed || layer == Layer::Managed || (layer == Layer::Flags && list == List::Deny);
        let files = self.in_force().filter(move |file| is_kept(file.layer));
        files.filter(move |file| list != List::Allow || self.may_grant(file.layer))
    }

    fn may_grant(&self, layer: Layer) -> bool {
        self.is_trusted || layer != Layer::Project
    }

    /// Each file's value for a key, the highest first.
    pub fn each<'a>(&'a self, key: &str) -> impl Iterator<Item = Setting<'a>> {
        self.files.iter().filter_map(move |file| file.get(key))
    }

    /// The files that Claude Code does not drop.
    pub fn in_force(&self) -> impl Iterator<Item = &Arc<SettingsFile>> {
        self.files.iter().filter(|file| !file.is_void)
    }

    /// The highest file's value for a key such as `permissions.defaultMode`.
    pub fn get(&self, key: &str) -> Option<Setting<'_>> {
        self.each(key).next()
    }

    /// A variable of `env`, which beats the environment's. The span is its name, never its value.
    pub fn variable(&self, name: &str) -> Option<Spanned<String>> {
        let is_heeded = |layer: Layer| {
            !layer.is_in_project() || !CATALOG.variables.projects_cannot_set.iter().any(|known| known == name)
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

    /// Whether the settings offer a model of this name, which a gateway then has.
    pub fn names_model(&self, name: &str) -> bool {
        let overrides = self.get("modelOverrides").map_or(&[][..], |setting| setting.entry.node.entries());
        let is_named = |variable: &String| self.variable(variable).is_some_and(|model| model.value == name);
        CATALOG.variables.model_names.iter().any(is_named)
            || overrides.iter().any(|entry| entry.node.text() == Some(name))
    }

    /// A managed list stands alone, and the others add up.
    pub fn available_models(&self) -> Option<Spanned<Vec<&str>>> {
        let lists: Vec<_> = self.each("availableModels").collect();
        let first = lists.first().filter(|first| first.entry.node.is_list())?;
        let counted = lists.iter().filter(|list| first.layer != Layer::Managed || list.layer == Layer::Managed);
        let models = counted.flat_map(|list| list.entry.node.items()).filter_map(|model| model.text());
        Some(Spanned { value: models.collect(), span: first.key_span() })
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

    /// The commands that settings such as `statusLine` run, and the code that variables such as `BASH_ENV` name, each at
    /// its key.
    pub fn commands(&self) -> impl Iterator<Item = Spanned<String>> {
        let by_variable = self.each("env").flat_map(|env| {
            let running = env
                .entry
                .node
                .entries()
                .iter()
                .filter(|entry| SETTING_KEYS.is_running_variable(&entry.key, &env.entry.node));
            running.filter_map(move |entry| {
                // A shell of the system, such as /bin/zsh, is no code of the project's.
                let is_system = |value: &&str| {
                    entry.key.ends_with("SHELL") && (value.starts_with("/bin/") || value.starts_with("/usr/"))
                };
                let value = entry.node.text().filter(|value| !value.is_empty() && !is_system(value))?;
                Some(Spanned { value: value.to_owned(), span: env.json.file.span(entry.key_range.clone()) })
            })
        });
        let by_key = SETTING_KEYS.running().iter().filter(|key| !key.ends_with(".command")).filter_map(|key| {
            let setting = self.get(key)?;
            let node = &setting.entry.node;
            Some(Spanned { value: node.get("command").unwrap_or(node).text()?.to_owned(), span: setting.key_span() })
        });
        by_key.chain(by_variable)
    }

    /// The agent that the `agent` setting runs as the main one.
    pub fn main_agent(&self) -> Option<&str> {
        self.get("agent")?.entry.node.text()
    }
}
