//! What the merged settings say about calls.

use super::{Layer, Setting, Settings};
use crate::host::CATALOG;

use crate::host::permissions::{List, Mode, RuleSet};
use crate::source::{Span, Spanned};

impl Settings {
    /// The rules that apply, from every file.
    pub fn rules(&self, list: List) -> &RuleSet {
        &self.rules[list as usize]
    }

    pub fn has_managed_rules_only(&self) -> bool {
        self.switch("allowManagedPermissionRulesOnly").is_some_and(|setting| setting.layer == Layer::Managed)
    }

    /// The rule that takes this tool from every agent.
    pub fn denial_of_tool(&self, name: &str) -> Option<&Span> {
        self.rules(List::Deny).for_tool(name).map(|rule| &rule.span)
    }

    pub fn denial_of_agent(&self, id: &str) -> Option<&Span> {
        self.rules(List::Deny).for_name("Agent", id).map(|rule| &rule.span)
    }

    /// The main session's mode.
    pub fn mode(&self) -> Mode {
        for setting in self.files.iter().filter_map(|file| file.get("permissions.defaultMode")) {
            let Some(name) = setting.entry.node.text().and_then(|name| CATALOG.permission_modes.canonical(name)) else {
                continue;
            };
            let mode = Mode { name, span: Some(setting.value_span()) };
            if !mode.is_bypass() || (!setting.layer.is_in_project() && self.bypass_disabled().is_none()) {
                return mode;
            }
        }
        Mode::DEFAULT
    }

    pub fn bypass_disabled(&self) -> Option<Span> {
        let setting = self.get("permissions.disableBypassPermissionsMode")?;
        (setting.entry.node.text() == Some("disable")).then(|| setting.key_span())
    }

    pub fn additional_folders(&self) -> impl Iterator<Item = Spanned<&str>> {
        let lists = self.files.iter().filter_map(|file| file.get("permissions.additionalDirectories"));
        lists.flat_map(|list| {
            list.entry
                .node
                .items()
                .iter()
                .filter_map(move |item| Some(Spanned { value: item.text()?, span: list.json.span(item) }))
        })
    }

    /// Where a sandbox is turned on in which commands need no approval. Files cannot tell whether it starts.
    pub fn sandbox_approves(&self) -> Option<Span> {
        let approves =
            self.get("sandbox.autoAllowBashIfSandboxed").is_none_or(|setting| setting.entry.node.is_truthy());
        self.switch("sandbox.enabled").filter(|_| approves).map(|setting| setting.key_span())
    }

    /// The key that stops every hook but the managed ones.
    pub fn hooks_disabled(&self) -> Option<Span> {
        let managed_only = self.switch("allowManagedHooksOnly").filter(|setting| setting.layer == Layer::Managed);
        self.switch("disableAllHooks").or(managed_only).map(|setting| setting.key_span())
    }

    fn switch(&self, key: &str) -> Option<Setting<'_>> {
        self.get(key).filter(|setting| setting.entry.node.bool() == Some(true))
    }
}
