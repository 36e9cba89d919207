//! Rules, indexed so that a call meets only those that could match it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::call::host_of;
use super::{Access, Call, CommandPattern, PermissionRule, Place, Target};

#[derive(Clone, Default)]
pub struct RuleSet {
    rules: Vec<Arc<PermissionRule>>,
    /// By the text that every command or name that they match starts with.
    by_prefix: HashMap<String, Vec<usize>>,
    prefix_lengths: BTreeSet<usize>,
    /// By a segment of every path that they match.
    by_segment: HashMap<String, Vec<usize>>,
    /// The rules for paths that have no such segment.
    floating: Vec<usize>,
}

impl FromIterator<Arc<PermissionRule>> for RuleSet {
    fn from_iter<I: IntoIterator<Item = Arc<PermissionRule>>>(rules: I) -> Self {
        let mut set = Self::default();
        for (at, rule) in rules.into_iter().enumerate() {
            match &rule.target {
                Target::Tool(names) | Target::Name(names) | Target::Domain(names) => set.index(names.prefix(), at),
                Target::Command(pattern) => set.index(pattern.prefix(), at),
                Target::WorkingDirectory => set.index(&rule.tool, at),
                Target::Path(_, pattern) => match pattern.literal_segment() {
                    Some(segment) => set.by_segment.entry(segment).or_default().push(at),
                    None => set.floating.push(at),
                },
                Target::Parameter | Target::Void(_) => {}
            }
            set.rules.push(rule);
        }
        set
    }
}

impl RuleSet {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<PermissionRule>> + Clone {
        self.rules.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// The rule that is about every call of this tool.
    pub fn for_tool(&self, tool: &str) -> Option<&Arc<PermissionRule>> {
        self.starting(tool).find(|rule| rule.names_tool(tool))
    }

    /// The rule for Bash whose pattern matches this text, and passes `is_wanted`.
    pub fn for_command(&self, text: &str, is_wanted: impl Fn(&CommandPattern) -> bool) -> Option<&Arc<PermissionRule>> {
        self.starting(text).find(|rule| {
            matches!(&rule.target, Target::Command(pattern) if rule.tool != "PowerShell" && is_wanted(pattern) && pattern.matches(text))
        })
    }

    pub fn for_path(&self, access: Access, path: &Path, place: &Place) -> Option<&Arc<PermissionRule>> {
        let segments = path.iter().filter_map(|segment| self.by_segment.get(&segment.to_string_lossy().to_lowercase()));
        self.at(segments.flatten().chain(&self.floating)).find(|rule| rule.covers_path(access, path, place))
    }

    /// The rule that matches the call as it is written.
    pub fn for_call(&self, call: &Call, place: &Place) -> Option<&Arc<PermissionRule>> {
        let subject = match call {
            Call::File { access, path, .. } => {
                let by_name = self.starting(call.tool()).find(|rule| rule.matches(call, place));
                return by_name.or_else(|| self.for_path(*access, path, place));
            }
            Call::Command { line, .. } => &line.text,
            Call::Fetch(url) => host_of(url),
            Call::Agent(name) | Call::Skill(name) | Call::Plain(name) => name,
        };
        self.for_tool(call.tool()).or_else(|| self.starting(subject).find(|rule| rule.matches(call, place)))
    }

    /// The rule that names this agent or skill, as against its whole tool.
    pub fn for_name(&self, tool: &str, name: &str) -> Option<&Arc<PermissionRule>> {
        self.starting(name)
            .find(|rule| rule.tool == tool && matches!(&rule.target, Target::Name(names) if names.matches(name)))
    }

    fn index(&mut self, prefix: &str, at: usize) {
        self.prefix_lengths.insert(prefix.len());
        self.by_prefix.entry(prefix.to_owned()).or_default().push(at);
    }

    /// The most specific first.
    fn starting(&self, text: &str) -> impl Iterator<Item = &Arc<PermissionRule>> {
        let lengths = self.prefix_lengths.range(..=text.len()).rev();
        self.at(lengths.filter_map(move |&length| self.by_prefix.get(text.get(..length)?)).flatten())
    }

    fn at<'a>(&'a self, positions: impl Iterator<Item = &'a usize>) -> impl Iterator<Item = &'a Arc<PermissionRule>> {
        positions.filter_map(|&at| self.rules.get(at))
    }
}
