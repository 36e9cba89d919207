//! What the merged settings say about calls.

use super::{Layer, Setting, Settings};
use crate::host::{CATALOG, Hooks, tool_name};

use crate::host::permissions::{Access, List, Mode, RuleSet};
use crate::source::{Span, Spanned};

impl Settings {
    /// The rules that apply, from every file.
    pub fn rules(&self, list: List) -> &RuleSet {
        &self.rules[list as usize]
    }

    /// The allow rules that still count where a classifier decides.
    pub fn kept_in_auto(&self) -> &RuleSet {
        self.kept_in_auto.get_or_init(|| {
            let mut switches = self.each("autoMode.classifyAllShell").filter(|setting| !setting.layer.is_in_project());
            let classifies_shell = switches.any(|setting| setting.entry.node.bool() == Some(true));
            RuleSet::joined(self.contributing(List::Allow).map(|file| file.kept_in_auto(classifies_shell)))
        })
    }

    /// The rule or the flag that takes this tool from every agent.
    pub fn denial_of_tool(&self, name: &str) -> Option<&Span> {
        self.rules(List::Deny).for_tool(name).map(|rule| &rule.span).or_else(|| self.left_out(name))
    }

    /// The `--tools` that leaves out this tool. It does not reach MCP tools.
    pub fn left_out(&self, name: &str) -> Option<&Span> {
        let Spanned { value: offered, span } = self.offered_tools.as_ref()?;
        let is_offered = offered.iter().any(|tool| tool == "default" || tool_name::canonical(tool) == name);
        (!is_offered && CATALOG.tool(name).is_some()).then_some(span)
    }

    pub fn denial_of_agent(&self, id: &str) -> Option<&Span> {
        self.rules(List::Deny).for_name("Agent", id).map(|rule| &rule.span)
    }

    /// The main session's mode.
    pub fn mode(&self) -> Mode {
        if self
            .variables
            .get(&CATALOG.variables.scrub)
            .is_some_and(|value| CATALOG.variables.switch(value) == Some(true))
        {
            return Mode { span: Some(Span::whole(format!("${}", CATALOG.variables.scrub))), ..Mode::DEFAULT };
        }
        for setting in self.each("permissions.defaultMode") {
            let Some(name) = setting.entry.node.text().and_then(|name| CATALOG.permission_modes.canonical(name)) else {
                continue;
            };
            let mode = Mode { name, span: Some(setting.value_span()) };
            let is_ignored = (mode.is_bypass() || mode.is_auto()) && setting.layer.is_in_project();
            if is_ignored || (mode.is_bypass() && self.bypass_disabled().is_some()) {
                continue;
            }
            return match self.auto_disabled() {
                Some(span) if mode.is_auto() => Mode { span: Some(span), ..Mode::DEFAULT },
                _ => mode,
            };
        }
        Mode::DEFAULT
    }

    pub fn auto_disabled(&self) -> Option<Span> {
        let mut settings = self.each("permissions.disableAutoMode").chain(self.each("disableAutoMode"));
        settings.find(|setting| setting.entry.node.text() == Some("disable")).map(|setting| setting.key_span())
    }

    /// Whether a person whose plan starts in auto mode gets that mode here.
    pub fn may_start_in_auto(&self) -> bool {
        let mode = self.mode();
        mode.is_auto() || (mode.span.is_none() && self.auto_disabled().is_none())
    }

    pub fn bypass_disabled(&self) -> Option<Span> {
        let setting = self.get("permissions.disableBypassPermissionsMode")?;
        (setting.entry.node.text() == Some("disable")).then(|| setting.key_span())
    }

    pub fn additional_folders(&self) -> impl Iterator<Item = Spanned<&str>> {
        self.each("permissions.additionalDirectories")
            .filter(|list| self.may_grant(list.layer))
            .flat_map(Setting::items)
    }

    /// The key that stops every hook but the managed ones.
    pub fn hooks_disabled(&self) -> Option<Span> {
        let managed_only = self.switch("allowManagedHooksOnly").filter(|setting| setting.layer == Layer::Managed);
        self.switch("disableAllHooks").or(managed_only).map(|setting| setting.key_span())
    }

    /// Whether these hooks run. A policy can keep its own while it stops all others.
    pub fn runs_hooks(&self, hooks: &Hooks) -> bool {
        self.stops_hooks(hooks).is_none()
    }

    /// The key that stops these hooks, if any does.
    pub fn stops_hooks(&self, hooks: &Hooks) -> Option<Span> {
        let key = match self.hooks_disabled() {
            None if hooks.is_from_plugin => return None,
            None => self.plugins_only("hooks")?,
            Some(key) => key,
        };
        let is_managed = self.files.iter().any(|file| file.layer == Layer::Managed && std::ptr::eq(&file.hooks, hooks));
        let stops_managed = self.switch("disableAllHooks").is_some_and(|switch| switch.layer == Layer::Managed);
        (!is_managed || stops_managed).then_some(key)
    }

    /// The key that refuses this access outside the working folders. `true` in any file counts.
    pub fn blocks_outside(&self, access: Access) -> Option<Span> {
        self.each(Self::block_key(access))
            .find(|setting| setting.entry.node.bool() == Some(true))
            .map(|setting| setting.key_span())
    }

    pub fn block_key(access: Access) -> &'static str {
        match access {
            Access::Read => "permissions.blockReadsOutsideWorkingDirectories",
            Access::Edit => "permissions.blockWritesOutsideWorkingDirectories",
        }
    }

    /// A key whose highest value is `true`.
    pub fn switch(&self, key: &str) -> Option<Setting<'_>> {
        self.get(key).filter(|setting| setting.entry.node.bool() == Some(true))
    }
}
