//! The keys with which a policy switches off what projects and users configure.

use super::{Layer, Setting, Settings};
use crate::host::mcp::Server;
use crate::source::Span;
use crate::syntax::Node;

impl Settings {
    /// The highest managed file's value for a key.
    pub fn managed(&self, key: &str) -> Option<Setting<'_>> {
        self.each(key).find(|setting| setting.layer == Layer::Managed)
    }

    fn managed_switch(&self, key: &str) -> Option<Span> {
        self.managed(key).filter(|setting| setting.entry.node.bool() == Some(true)).map(|setting| setting.key_span())
    }

    /// The key that drops the permission rules of every other file.
    pub fn managed_rules_only(&self) -> Option<Span> {
        self.managed_switch("allowManagedPermissionRulesOnly")
    }

    pub fn has_managed_rules_only(&self) -> bool {
        self.managed_rules_only().is_some()
    }

    /// The key that turns off the project's and the user's `agents`, `skills`, `hooks` or `mcp`.
    pub fn plugins_only(&self, kind: &str) -> Option<Span> {
        let setting = self.managed("strictPluginOnlyCustomization")?;
        let is_covered = setting.entry.node.bool() == Some(true) || setting.items().any(|item| item.value == kind);
        is_covered.then(|| setting.key_span())
    }

    /// Whether a plugin of this name loads from a `skills` folder.
    pub fn loads_from_skills_folder(&self, name: &str) -> bool {
        let id = format!("{name}@skills-dir");
        let switch = self.each("enabledPlugins").find_map(|list| list.entry.node.get(&id));
        let has_no_marketplace = self
            .known_marketplaces()
            .is_some_and(|list| list.entry.node.is_list() && list.entry.node.items().is_empty());
        switch.is_none_or(Node::is_truthy)
            && !has_no_marketplace
            && self.plugins_only("hooks").or(self.plugins_only("skills")).is_none()
    }

    pub fn known_marketplaces(&self) -> Option<Setting<'_>> {
        self.managed("strictKnownMarketplaces").or_else(|| self.managed("allowedMarketplaces"))
    }

    /// The key that keeps a server from starting. `server` is its definition, if the project has that.
    pub fn blocks_server(&self, name: &str, server: Option<&Server>) -> Option<Span> {
        let is_entry = |entry: &Node| match (entry.get("serverName").and_then(Node::text), server) {
            (Some(listed), _) => Some(listed == name || crate::host::mcp::spelled_in_tools(listed, None) == name),
            (None, Some(server)) => Some(server.is_listed_as(entry)),
            (None, None) => None,
        };
        for list in self.each("deniedMcpServers") {
            if list.entry.node.items().iter().any(|entry| is_entry(entry) == Some(true)) {
                return Some(list.key_span());
            }
        }
        if server.is_some() {
            let disabled = self.each("disabledMcpjsonServers").find(|list| list.items().any(|item| item.value == name));
            if let Some(key) = disabled.map(|list| list.key_span()).or_else(|| self.plugins_only("mcp")) {
                return Some(key);
            }
        }
        // Every file adds to the list of allowed servers, unless a policy keeps it for itself.
        let is_locked = self.managed_switch("allowManagedMcpServersOnly").is_some();
        let lists = self
            .each("allowedMcpServers")
            .filter(|list| list.entry.node.is_list() && (!is_locked || list.layer == Layer::Managed));
        let lists: Vec<_> = lists.collect();
        let mut entries = lists.iter().flat_map(|list| list.entry.node.items());
        // It is not known by which name a plugin's server is listed.
        let may_be_listed = entries.any(|entry| is_entry(entry) != Some(false) || name.starts_with("plugin_"));
        if may_be_listed { None } else { lists.first().map(Setting::key_span) }
    }
}
