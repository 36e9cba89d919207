//! Mods: JavaScript that a plugin names under `modules`, and that Claude Code runs in its own process.
//!
//! A mod can approve a call that would ask, one that a `Bash(…)` deny rule stops, and one that the guard refuses. No file
//! tells what its code decides, so such a call is `unknown`.

use super::{AutorunKind, Layer, Plugin, PluginProgram, SETTING_KEYS, Session};
use crate::source::Span;
use crate::syntax::Node;

impl Session {
    /// Whether this plugin's mods start.
    pub(super) fn runs_mods_of(&self, plugin: &Plugin) -> bool {
        self.settings.runs_hooks(&plugin.hooks) && !self.has_policy_option("allowManagedModsOnly")
    }

    /// A mod that runs, and whose approvals count.
    pub fn approving_mod(&self) -> Option<&Span> {
        let is_mod = |program: &&PluginProgram| program.kind == AutorunKind::Mod;
        let mut mods = self.plugins.iter().filter_map(|plugin| Some((plugin, plugin.programs.iter().find(is_mod)?)));
        let (_, program) = mods.find(|(plugin, _)| plugin.loads() && self.runs_mods_of(plugin))?;
        self.heeds_mod_approvals().then_some(&program.span)
    }

    /// Managed settings with any key at all start a built-in plugin that voids the approvals of mods.
    fn heeds_mod_approvals(&self) -> bool {
        let mut managed = self.settings.in_force().filter(|file| file.layer == Layer::Managed);
        let has_policy = managed.any(|file| file.json.as_ref().is_some_and(|json| !json.root.entries().is_empty()));
        let leaves_it_out = self
            .settings
            .managed("prependPlugins")
            .is_some_and(|list| list.items().all(|id| id.value != SETTING_KEYS.policy_plugin));
        !has_policy || leaves_it_out || self.has_policy_option("allowModsToOverrideDenyRules")
    }

    fn has_policy_option(&self, name: &str) -> bool {
        let configs = self.settings.managed("pluginConfigs");
        configs
            .and_then(|configs| configs.entry.node.get(SETTING_KEYS.policy_plugin)?.get("options")?.get(name))
            .is_some_and(Node::is_truthy)
    }
}
