//! What a plugin starts by itself beside its hooks and MCP servers: mods, monitors and language servers.

use super::Plugin;
use crate::host::{AutorunKind, Effect, JsonFile, SETTING_KEYS, Unmodelled};
use crate::source::{Sources, Span, paths};
use crate::syntax::Node;

pub struct PluginProgram {
    pub kind: AutorunKind,
    pub name: String,
    /// A command line, or a program and its arguments. For a mod, the path of its module from the plugin's root.
    pub words: Vec<String>,
    pub span: Span,
}

impl Plugin {
    /// Reads the keys of a hooks file that stand beside `hooks`.
    pub(super) fn read_mods(&mut self, json: &JsonFile, owner: &Node) {
        let folder = json.file.path.parent().unwrap_or(&self.root);
        for module in owner.get("modules").map_or(&[][..], Node::one_or_many) {
            let path = module.text().map(|written| paths::display(&self.root, &paths::absolute(folder, written)));
            let words = Vec::from_iter(path.map(|path| format!("./{path}")));
            self.programs.push(PluginProgram {
                kind: AutorunKind::Mod,
                name: self.name.clone(),
                words,
                span: json.span(module),
            });
        }
    }

    pub(super) fn note_unknown_keys(&mut self, json: &JsonFile, owner: &Node, is_known: impl Fn(&str) -> bool) {
        let unknown =
            owner.entries().iter().filter(|entry| !is_known(&entry.key) && !entry.key.starts_with(['_', '$', '/']));
        self.unknown.extend(unknown.map(|entry| Unmodelled::new(&json.file, entry)));
    }

    /// Reads the monitors and language servers that a manifest declares, in place or by a path.
    pub(super) fn read_declared_programs(&mut self, sources: &Sources, json: &JsonFile, declaration: &Node) {
        let keys = [
            ("lspServers", AutorunKind::LanguageServer),
            ("monitors", AutorunKind::Monitor),
            ("experimental.monitors", AutorunKind::Monitor),
        ];
        for (key, kind) in keys {
            for item in declaration.find(key).map_or(&[][..], |entry| entry.node.one_or_many()) {
                match item.text() {
                    Some(path) => self.read_program_file(sources, path, kind),
                    None => self.add_programs(json, item, kind),
                }
            }
        }
        let is_known =
            |key: &str| SETTING_KEYS.plugin_keys.contains(&key) || SETTING_KEYS.running_plugin_keys.contains(&key);
        self.note_unknown_keys(json, declaration, |key| is_known(key) || matches!(key, "source" | "userConfig"));
    }

    pub(super) fn read_program_files(&mut self, sources: &Sources) {
        for name in &SETTING_KEYS.running_plugin_files {
            let kind = if name.contains("lsp") { AutorunKind::LanguageServer } else { AutorunKind::Monitor };
            self.read_program_file(sources, name, kind);
        }
    }

    fn read_program_file(&mut self, sources: &Sources, name: &str, kind: AutorunKind) {
        let path = paths::absolute(&self.root, name);
        let is_list = |file: &std::sync::Arc<crate::source::File>| file.text.trim_start().starts_with('[');
        // Unlike a plugin's other files, this one may be a list.
        let json = match sources.read(&path).ok().filter(is_list) {
            Some(file) => crate::syntax::json::parse(&file.text).ok().map(|root| JsonFile { file, root }),
            None => self.read_json(sources, &path, Effect::Doubtful),
        };
        if let Some(json) = json {
            json.root.one_or_many().iter().for_each(|item| self.add_programs(&json, item, kind));
        }
    }

    /// `node` is one program, or a mapping of names to programs.
    fn add_programs(&mut self, json: &JsonFile, node: &Node, kind: AutorunKind) {
        let own_name = node.get("name").and_then(Node::text).unwrap_or(&self.name).to_owned();
        let named = node.entries().iter().map(|entry| (entry.key.clone(), &entry.node));
        for (name, program) in std::iter::once((own_name, node)).chain(named) {
            let Some(command) = program.get("command").filter(|command| command.text().is_some()) else { continue };
            let arguments = program.get("args").map_or(&[][..], Node::items);
            let words = std::iter::once(command).chain(arguments).filter_map(Node::scalar).collect();
            self.programs.push(PluginProgram { kind, name, words, span: json.span(command) });
        }
    }
}
