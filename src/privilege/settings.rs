//! What a session's settings, a plugin and a marketplace grant.

use foldhash::HashSet;

use super::{AutoCommand, Privilege, Privileges};
use crate::host::permissions::List;
use crate::host::{
    AutorunKind, CATALOG, Definition, JsonFile, Plugin, SETTING_KEYS, Session, SessionId, SettingEffect, Unmodelled,
};
use crate::syntax::{Entry, Node};

impl Privileges {
    pub fn of_settings(session: &Session) -> Self {
        let (settings, place) = (&session.settings, &session.place);
        let mut privileges = Self { place: Some(place.clone()), ..Self::default() };
        privileges
            .add_rules([List::Allow, List::Ask, List::Deny].into_iter().flat_map(|list| settings.rules(list).iter()));

        // Claude Code ignores a project's bypass mode today, but it is not written by accident.
        let bypass = &CATALOG.permission_modes.bypass;
        if let Some(mode) =
            settings.get("permissions.defaultMode").filter(|mode| mode.entry.node.text() == Some(bypass))
        {
            privileges.hold(Privilege::Mode(bypass), Some(&mode.value_span()));
        }
        let mode = settings.mode();
        privileges.hold(Privilege::Mode(mode.name), mode.span.as_ref());

        for (folder, span) in session.working_folders() {
            privileges.hold(Privilege::Folder(folder), span.as_ref());
        }
        if let Some(sandbox) = session.sandbox().filter(|sandbox| sandbox.approval.is_some()) {
            privileges.hold(Privilege::SandboxApproval, Some(&sandbox.span));
        }
        if session.launch.id == SessionId::Terminal && settings.may_start_in_auto() {
            privileges.hold(Privilege::Session(SessionId::Auto.to_string()), None);
        }
        for (name, span) in CATALOG.tools.keys().filter_map(|name| Some((name, settings.left_out(name)?))) {
            let (key, shown) = ("--tools".to_owned(), format!("no {name}"));
            privileges.limit(
                Privilege::Setting { key, effect: SettingEffect::Limits, identity: shown.clone(), shown },
                Some(span),
            );
        }
        // A project's `false` keeps off a plugin that its user has on.
        for list in settings.each("enabledPlugins") {
            for plugin in list.entry.node.entries().iter().filter(|plugin| plugin.node.bool() == Some(false)) {
                let (key, shown) = ("enabledPlugins".to_owned(), format!("not {}", plugin.key));
                let off = Privilege::Setting { key, effect: SettingEffect::Limits, identity: shown.clone(), shown };
                privileges.limit(off, Some(&list.json.file.span(plugin.key_range.clone())));
            }
        }
        let mut settled = HashSet::default();
        for file in settings.in_force() {
            if settings.runs_hooks(&file.hooks) {
                privileges.add_hooks(&file.hooks);
            }
            if let Some(json) = &file.json {
                privileges.add_keys(json, "", &json.root, &mut settled);
            }
        }
        privileges
    }

    /// The keys of a plugin's manifest, or of its entry in a marketplace, that nothing else accounts for.
    pub fn add_plugin_keys(&mut self, json: &JsonFile, declaration: &Node) {
        // A mapping of commands defines them in place, grants and all.
        let is_unaccounted = |entry: &&Entry| {
            !SETTING_KEYS.plugin_keys.contains(&entry.key.as_str()) || (entry.key == "commands" && entry.node.is_map())
        };
        let name = declaration.get("name").and_then(Node::text).unwrap_or_default();
        for entry in declaration.entries().iter().filter(is_unaccounted) {
            let effect = match (entry.key.as_str(), entry.node.text()) {
                // A plugin in the repository is compared by its files.
                ("source", Some(path)) if !path.contains(':') => continue,
                ("source", _) => SettingEffect::Runs,
                (key, _) if SETTING_KEYS.running_plugin_keys.contains(&key) => SettingEffect::Runs,
                _ if Unmodelled::new(&json.file, entry).may_run() => SettingEffect::Runs,
                _ => SettingEffect::Unknown,
            };
            self.hold(
                setting(&format!("{name}.{}", entry.key), effect, &entry.node),
                Some(&json.file.span(entry.key_range.clone())),
            );
            self.runs.push(AutoCommand::of(&entry.node));
        }
    }

    /// What a marketplace's entry adds to a plugin whose own files are elsewhere.
    pub fn add_remote_plugin(&mut self, json: &JsonFile, entry: &Node) {
        let name = entry.get("name").and_then(Node::text).unwrap_or_default();
        for part in ["hooks", "mcpServers"].into_iter().filter_map(|key| entry.entry(key)) {
            let span = json.file.span(part.key_range.clone());
            self.hold(setting(&format!("{name}.{}", part.key), SettingEffect::Runs, &part.node), Some(&span));
        }
    }

    /// A file that lists programs to start, such as a plugin's language servers.
    pub fn add_running_file(&mut self, name: &str, json: &JsonFile) {
        for item in json.root.get("configurations").unwrap_or(&json.root).one_or_many() {
            self.hold(
                setting(name, SettingEffect::Runs, item),
                Some(&json.file.span(item.range.start..item.range.start)),
            );
            self.runs.push(AutoCommand::of(item));
        }
    }

    /// A plugin's mods, and the keys of its hooks files that the catalog lacks.
    pub fn add_plugin_code(&mut self, plugin: &Plugin) {
        for module in plugin.programs.iter().filter(|program| program.kind == AutorunKind::Mod) {
            let path = module.words.join(" ");
            let key = format!("{}.modules", plugin.name);
            self.hold(
                Privilege::Setting { key, effect: SettingEffect::Runs, shown: path.clone(), identity: path },
                Some(&module.span),
            );
            // A mod decides calls, so any change to its code counts as one to a limit.
            self.runs.push(AutoCommand { texts: module.words.clone(), is_limit: true });
        }
        let manifest = plugin.manifest.as_ref().map(|json| json.file.path.as_path());
        let in_hooks_files = plugin
            .unknown
            .iter()
            .filter(|key| Some(key.span.path()) != manifest && !key.span.path().ends_with("marketplace.json"));
        in_hooks_files.for_each(|key| self.add_unmodelled(key));
    }

    pub(super) fn add_unmodelled(&mut self, unknown: &Unmodelled) {
        let effect = if unknown.may_run() { SettingEffect::Runs } else { SettingEffect::Unknown };
        self.hold(setting(&format!("hooks.{}", unknown.key), effect, &unknown.value), Some(&unknown.span));
        self.runs.push(AutoCommand::of(&unknown.value));
    }

    /// A plugin's own settings.json.
    pub fn add_plugin_settings(&mut self, json: &JsonFile) {
        self.add_keys(json, "", &json.root, &mut HashSet::default());
    }

    pub fn add_opaque_fields(&mut self, definition: &Definition) {
        for entry in SETTING_KEYS.opaque_agent_fields.iter().filter_map(|key| definition.heeded(key)) {
            self.hold(setting(&entry.key, SettingEffect::Unknown, &entry.node), Some(&definition.key_span(entry)));
        }
    }

    /// Lists add up across files, and any other key is `settled` by the highest file that has it.
    fn add_keys(&mut self, json: &JsonFile, prefix: &str, parent: &Node, settled: &mut HashSet<String>) {
        // Of two keys with one name, the later counts.
        let mut names = HashSet::default();
        for entry in parent.entries().iter().rev().filter(|entry| names.insert(&entry.key) && !entry.node.is_null()) {
            let key = format!("{prefix}{}", entry.key);
            if entry.node.is_map() && SETTING_KEYS.containers.contains(&key.as_str()) {
                self.add_keys(json, &format!("{key}."), &entry.node, settled);
            } else if entry.node.is_list() || entry.node.is_map() || settled.insert(key.clone()) {
                self.add_key(json, &key, entry);
            }
        }
    }

    fn add_key(&mut self, json: &JsonFile, key: &str, entry: &Entry) {
        let effect = SETTING_KEYS.effect(key);
        let is_list = entry.node.is_list() && matches!(effect, SettingEffect::Grants | SettingEffect::Limits);
        for value in if is_list { entry.node.items() } else { std::slice::from_ref(&entry.node) } {
            let (is_held, is_limit) = match effect {
                SettingEffect::None => return,
                SettingEffect::Runs | SettingEffect::Grants => {
                    (value.is_truthy() || SETTING_KEYS.overrides_when_false.contains(&key), false)
                }
                // The other value is written only to undo what a user has set.
                SettingEffect::Limits => (value.bool() == Some(false), value.is_truthy()),
                SettingEffect::LimitsWhenFalse => (value.bool() == Some(true), value.bool() == Some(false)),
                SettingEffect::Redirects | SettingEffect::Unknown => (true, true),
            };
            let mut privilege = setting(key, effect, value);
            if is_list && let Privilege::Setting { shown, .. } = &mut privilege {
                *shown = value.scalar().unwrap_or_default();
            }
            let span = if is_list { json.span(value) } else { json.file.span(entry.key_range.clone()) };
            if is_limit {
                self.limit(privilege.clone(), Some(&span));
            }
            if is_held {
                self.hold(privilege, Some(&span));
                self.runs.extend((effect != SettingEffect::Grants).then(|| AutoCommand::of(value)));
            }
        }
    }
}

impl AutoCommand {
    pub(super) fn of(node: &Node) -> Self {
        Self { texts: node.texts().into_iter().map(str::to_owned).collect(), is_limit: false }
    }
}

fn setting(key: &str, effect: SettingEffect, value: &Node) -> Privilege {
    let shown = match value.bool() {
        Some(switch) if !key.starts_with("env.") => switch.to_string(),
        _ => String::new(),
    };
    Privilege::Setting { key: key.to_owned(), effect, shown, identity: value.identity(&[]) }
}
