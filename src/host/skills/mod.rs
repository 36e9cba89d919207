use std::collections::BTreeMap;
use std::path::Path;

use crate::host::Plugin;
use crate::host::frontmatter::Frontmatter;
use crate::host::layout;
use crate::source::{Kind, Listing, Sources, Span, paths};

/// Skills and commands by the names that `skills` can give.
#[derive(Default)]
pub struct Skills(BTreeMap<String, Skill>);

#[derive(Clone)]
pub struct Skill {
    /// The `disable-model-invocation: true` that keeps it from being preloaded.
    pub hidden_at: Option<Span>,
}

impl Skills {
    /// Those of a `.claude` folder.
    pub fn of_folder(sources: &Sources, folder: &Path) -> Self {
        let mut skills = Self::default();
        skills.add_commands(sources, &folder.join(layout::COMMANDS), None);
        skills.add_skills(sources, &folder.join(layout::SKILLS), None);
        skills
    }

    pub fn of_plugin(sources: &Sources, plugin: &Plugin) -> Self {
        let mut skills = Self::default();
        plugin.command_folders.iter().for_each(|folder| skills.add_commands(sources, folder, Some(&plugin.name)));
        plugin.skill_folders.iter().for_each(|folder| skills.add_skills(sources, folder, Some(&plugin.name)));
        skills
    }

    pub fn get(&self, name: &str) -> Option<&Skill> {
        self.0.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn add_skills(&mut self, sources: &Sources, root: &Path, plugin: Option<&str>) {
        let children =
            sources.entries(root).unwrap_or_default().into_iter().filter(|entry| entry.kind == Some(Kind::Folder));
        for folder in children.map(|child| child.path).chain([root.to_owned()]) {
            self.add(sources, &folder.join(layout::SKILL_FILE), paths::name(&folder), plugin);
        }
    }

    fn add_commands(&mut self, sources: &Sources, root: &Path, plugin: Option<&str>) {
        for path in Listing::of(sources, root, &[]).files.iter().filter(|path| paths::extension(path) == "md") {
            self.add(sources, path, paths::display(root, &path.with_extension("")).replace('/', ":"), plugin);
        }
    }

    fn add(&mut self, sources: &Sources, path: &Path, name: String, plugin: Option<&str>) {
        let Ok(file) = sources.read(path) else { return };
        let fields = Frontmatter::read(&file, &crate::host::CATALOG.agent_fields).root;
        let hidden =
            fields.entry("disable-model-invocation").filter(|entry| entry.node.scalar().as_deref() == Some("true"));
        let skill = Skill { hidden_at: hidden.map(|entry| file.span(entry.range())) };
        for name in fields.get("name").and_then(|node| node.scalar()).into_iter().chain([name]) {
            self.0.extend(plugin.map(|plugin| (format!("{plugin}:{name}"), skill.clone())));
            self.0.insert(name, skill.clone());
        }
    }
}
