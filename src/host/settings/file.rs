use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::host::SETTING_KEYS;
use crate::host::permissions::{List, PermissionRule, RuleSet, auto};
use crate::host::{Effect, Fault, Hooks, JsonFile, Problem, ToolEntry};
use crate::source::{Sources, Span, Spanned};
use crate::syntax::{Entry, Node};

/// From the highest priority to the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    /// A flag such as `--permission-mode`, which beats even a managed default.
    Flags,
    Managed,
    /// `--settings`
    Given,
    Local,
    Project,
    User,
}

impl Layer {
    /// By its name in `--setting-sources`.
    pub fn of_source(name: &str) -> Option<Self> {
        match name {
            "user" => Some(Self::User),
            "project" => Some(Self::Project),
            "local" => Some(Self::Local),
            _ => None,
        }
    }
    /// Where a key must stand, if Claude Code does not read it in such a file.
    pub fn home_of(self, key: &str) -> Option<Home> {
        let homes = [
            (&SETTING_KEYS.only_managed, self != Self::Managed, Home::Managed),
            (&SETTING_KEYS.only_user_or_managed, self.is_in_project(), Home::User),
            (&SETTING_KEYS.not_shared, self == Self::Project, Home::Unshared),
            (&SETTING_KEYS.only_global_config, true, Home::GlobalConfig),
        ];
        homes.into_iter().find(|(keys, is_elsewhere, _)| *is_elsewhere && keys.contains(&key)).map(|(.., home)| home)
    }

    /// Whether a repository can bring such a file with it. Claude Code trusts those less.
    pub fn is_in_project(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }
}

/// The files from which alone some keys are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Managed,
    /// The user's, or the managed ones.
    User,
    /// Any but the project's settings.json.
    Unshared,
    GlobalConfig,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub layer: Layer,
    /// The folder that its relative paths hang from, if not the working directory.
    pub source: Option<PathBuf>,
    /// `None` if it is not a JSON object.
    pub json: Option<JsonFile>,
    pub hooks: Hooks,
    /// The entries of `allow`, `ask` and `deny`.
    pub rules: Vec<Arc<PermissionRule>>,
    /// By [`List`].
    lists: [OnceLock<RuleSet>; 3],
    /// By whether the classifier sees every command.
    kept_in_auto: [OnceLock<RuleSet>; 2],
    pub problems: Vec<Problem>,
    /// None of it applies.
    pub is_void: bool,
}

/// A key of a settings file.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub json: &'a JsonFile,
    pub entry: &'a Entry,
    pub layer: Layer,
}

impl SettingsFile {
    /// `None` if there is no such file.
    pub fn load(sources: &Sources, path: &Path, layer: Layer) -> Option<Self> {
        let folder = path.parent();
        Some(match JsonFile::read(sources, path)? {
            Ok(json) => {
                Self::of_json(json, layer, if layer.is_in_project() { folder.and_then(Path::parent) } else { folder })
            }
            Err(_) if sources.read(path).is_ok_and(|file| file.text.trim().is_empty()) => Self::empty(path, layer),
            Err(problem) => Self { is_void: problem.is_fatal(), problems: vec![problem], ..Self::empty(path, layer) },
        })
    }

    /// `source` is the folder that a rule's `/x` hangs from: the project, or the folder of any other file.
    pub fn of_json(json: JsonFile, layer: Layer, source: Option<&Path>) -> Self {
        let mut settings = Self { source: source.map(Path::to_owned), ..Self::empty(&json.file.path, layer) };
        settings.read(json);
        settings.is_void = settings.problems.iter().chain(&settings.hooks.problems).any(Problem::is_fatal);
        settings
    }

    fn empty(path: &Path, layer: Layer) -> Self {
        let (rules, problems) = (Vec::new(), Vec::new());
        Self {
            path: path.into(),
            layer,
            source: None,
            json: None,
            hooks: Hooks::default(),
            rules,
            lists: Default::default(),
            kept_in_auto: Default::default(),
            problems,
            is_void: false,
        }
    }

    fn read(&mut self, json: JsonFile) {
        self.hooks = Hooks::of(&json.file, &json.root, Effect::Partial);
        for (effect, groups) in [(Effect::Fatal, &SETTING_KEYS.strict), (Effect::Partial, &SETTING_KEYS.lenient)] {
            for (key, shape) in groups.iter().flat_map(|group| group.keys.iter().map(|key| (*key, &group.shape))) {
                if let Some(entry) = json.root.find(key).filter(|entry| !shape.accepts(&entry.node)) {
                    let span = json.file.span(entry.key_range.clone());
                    self.problems.push(Problem::new(effect, span, Fault::Misshapen { key, shape }));
                }
            }
        }
        for (key, shape) in &SETTING_KEYS.choices {
            if let Some(entry) =
                json.root.entry(key).filter(|entry| entry.node.text().is_some() && !shape.accepts(&entry.node))
            {
                self.problems.push(Problem::new(
                    Effect::Doubtful,
                    json.span(&entry.node),
                    Fault::Misshapen { key, shape },
                ));
            }
        }
        for item in json.root.get("allowedMcpServers").map_or(&[][..], Node::items) {
            let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
            let name = item.get("serverName").filter(|name| !name.text().is_some_and(is_plain));
            let wrong = name.or((!item.is_map()).then_some(item));
            self.problems
                .extend(wrong.map(|node| Problem::new(Effect::Doubtful, json.span(node), Fault::ServerEntryUnmatched)));
        }
        if self.layer == Layer::Managed {
            // A policy keeps its valid keys.
            let problems = self.problems.iter_mut().chain(&mut self.hooks.problems);
            problems.filter(|problem| problem.is_fatal()).for_each(|problem| problem.effect = Effect::Partial);
        }
        for list in [List::Allow, List::Ask, List::Deny] {
            let items = json.root.find(&format!("permissions.{list}")).map_or(&[][..], |entry| entry.node.items());
            let entries = items
                .iter()
                .filter_map(|item| Some(ToolEntry { text: item.text()?.to_owned(), span: json.span(item) }));
            self.rules.extend(PermissionRule::list(entries, list, self.source.as_deref()));
        }
        self.json = Some(json);
    }

    /// The same file with these rules, and no other key.
    pub fn with_only(&self, rules: Vec<Arc<PermissionRule>>) -> Self {
        Self { rules, ..Self::empty(&self.path, self.layer) }
    }

    pub fn list(&self, list: List) -> &RuleSet {
        self.lists[list as usize].get_or_init(|| self.rules.iter().filter(|rule| rule.list == list).cloned().collect())
    }

    /// The allow rules that auto mode does not drop.
    pub(super) fn kept_in_auto(&self, classifies_shell: bool) -> &RuleSet {
        self.kept_in_auto[usize::from(classifies_shell)].get_or_init(|| {
            self.list(List::Allow).iter().filter(|rule| !auto::drops(rule, classifies_shell)).cloned().collect()
        })
    }

    /// A key such as `permissions.deny`, if the file applies.
    pub fn get(&self, key: &str) -> Option<Setting<'_>> {
        let json = if self.is_void { None } else { self.json.as_ref() }?;
        Some(Setting { json, entry: json.root.find(key).filter(|entry| !entry.node.is_null())?, layer: self.layer })
    }
}

impl<'a> Setting<'a> {
    /// The texts of its list.
    pub fn items(self) -> impl Iterator<Item = Spanned<&'a str>> {
        self.entry
            .node
            .items()
            .iter()
            .filter_map(move |item| Some(Spanned { value: item.text()?, span: self.json.span(item) }))
    }
    pub fn key_span(&self) -> Span {
        self.json.file.span(self.entry.key_range.clone())
    }

    pub fn value_span(&self) -> Span {
        self.json.span(&self.entry.node)
    }
}
