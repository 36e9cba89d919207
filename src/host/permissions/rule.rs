//! One permission rule, and what Claude Code makes of its text.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::call::host_of;
use super::pattern::Wildcard;
use super::{Call, CommandPattern, PathPattern, Place};
use crate::host::{CATALOG, Capability, Offered, PERMISSIONS, ToolEntry, mcp, tool_name};
use crate::programs::Usage;
use crate::source::{Span, limits};

/// The list of `permissions` that a rule is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum List {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Access {
    Read,
    Edit,
}

pub struct PermissionRule {
    /// It may hold a secret.
    pub text: String,
    pub span: Span,
    pub list: List,
    /// Its tool's present name, or a pattern for names.
    pub tool: String,
    pub target: Target,
    /// The `!` rules of its list, and how many of them come before it.
    negations: OnceLock<(Arc<[Arc<Self>]>, usize)>,
    usages: OnceLock<Vec<Usage>>,
}

/// What a rule is about.
pub enum Target {
    /// Every call of the tools that it names.
    Tool(Wildcard),
    /// `Read(*)`, `Edit(*)` and `Write(*)` in an allow list.
    WorkingDirectory,
    Command(CommandPattern),
    Path(Access, PathPattern),
    Domain(Wildcard),
    /// An agent or a skill.
    Name(Wildcard),
    /// Some other input of the tool, as in `Agent(model:opus)`.
    Parameter,
    Void(Flaw),
}

/// Why a rule does nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    NotATool,
    Unclosed,
    EmptySpecifier,
    /// Only `Read(path)` and `Edit(path)` are consulted.
    NeverConsulted(Access),
    /// It names the parameter that the specifier is about anyway.
    NamesSubject(&'static str),
    NeedsDomain,
    TakesNoSpecifier,
    GlobInAllow,
    /// It is past lineup-lint's limit, so what it does is not known.
    TooLong,
}

impl PermissionRule {
    /// The rules of one list. `source` is what `/x` hangs from, if not the working directory.
    pub fn list(entries: impl IntoIterator<Item = ToolEntry>, list: List, source: Option<&Path>) -> Vec<Arc<Self>> {
        let rules: Vec<_> = entries.into_iter().map(|entry| Arc::new(Self::new(entry, list, source))).collect();
        Self::link_negations(&rules);
        rules
    }

    pub fn new(ToolEntry { text, span }: ToolEntry, list: List, source: Option<&Path>) -> Self {
        let (name, rest) = text.split_once('(').map_or((text.as_str(), None), |(name, rest)| (name, Some(rest)));
        let tool = tool_name::canonical(name).to_owned();
        let target = match rest.map(|rest| rest.strip_suffix(')')) {
            _ if text.len() > limits::RULE_BYTES => Target::Void(Flaw::TooLong),
            Some(None) => Target::Void(Flaw::Unclosed),
            _ if !is_tool_name(name) => Target::Void(Flaw::NotATool),
            Some(Some("")) => Target::Void(Flaw::EmptySpecifier),
            Some(Some("*")) if list == List::Allow && matches!(name, "Read" | "Edit" | "Write") => {
                Target::WorkingDirectory
            }
            Some(Some(_)) if name.starts_with(mcp::PREFIX) => Target::Void(Flaw::TakesNoSpecifier),
            None | Some(Some("*")) => whole_tool(&tool, list),
            Some(Some(specifier)) => specified(&tool, &specifier.replace("\\(", "(").replace("\\)", ")"), list, source),
        };
        Self { text, span, list, tool, target, negations: OnceLock::new(), usages: OnceLock::new() }
    }

    /// An entry of an agent's `tools` or of a role, as the guard reads it: any file tool takes a path, and `Agent` a list.
    pub fn parts(entry: &ToolEntry) -> Vec<Arc<Self>> {
        let (tool, specifier) = (tool_name::canonical(entry.name()), entry.specifier().unwrap_or("*"));
        let part = |text: String| Self::new(ToolEntry { text, span: entry.span.clone() }, List::Allow, None);
        let path = |access| {
            let target = Target::Path(access, PathPattern::new(specifier, None, false).minding_case());
            vec![Arc::new(Self { target, ..part(entry.text.clone()) })]
        };
        match CATALOG.tool(tool).map(|(_, tool)| tool.can) {
            Some(Capability::Read) => path(Access::Read),
            Some(Capability::Write) => path(Access::Edit),
            Some(Capability::Spawn) => {
                specifier.split(',').map(|id| Arc::new(part(format!("{tool}({})", id.trim())))).collect()
            }
            _ => vec![Arc::new(part(entry.text.clone()))],
        }
    }

    /// Tells each rule for paths which `!` rules follow it.
    pub fn link_negations(rules: &[Arc<Self>]) {
        let negations: Arc<[_]> = rules.iter().filter(|rule| rule.is_negation()).cloned().collect();
        if negations.is_empty() {
            return;
        }
        let mut earlier = 0;
        for rule in rules {
            match rule.is_negation() {
                true => earlier += 1,
                false => _ = rule.negations.set((Arc::clone(&negations), earlier)),
            }
        }
    }

    /// A rule that no file holds.
    pub fn made_up(text: String, list: List) -> Arc<Self> {
        Arc::new(Self::new(ToolEntry { text, span: Span::whole("") }, list, None))
    }

    pub fn specifier(&self) -> Option<&str> {
        self.text.split_once('(')?.1.strip_suffix(')')
    }

    pub fn is_negation(&self) -> bool {
        matches!(&self.target, Target::Path(_, pattern) if pattern.is_negated)
    }

    /// Whether it has no pattern that tells one call of its tool from another.
    pub fn is_about_whole_tool(&self) -> bool {
        matches!(&self.target, Target::Tool(names) if names.is_exact()) || matches!(self.target, Target::Parameter)
    }

    /// Whether it matches just one command line.
    pub fn is_exact_command(&self) -> bool {
        matches!(&self.target, Target::Command(pattern) if pattern.is_exact())
    }

    /// Its pattern for paths, if it grants or limits this access.
    pub fn path_pattern(&self, access: Access) -> Option<&PathPattern> {
        match &self.target {
            Target::Path(governed, pattern) if *governed == access && !pattern.is_negated => Some(pattern),
            _ => None,
        }
    }

    /// Whether it is about fetching from every host.
    pub fn names_every_host(&self) -> bool {
        self.names_tool("WebFetch")
            || matches!(&self.target, Target::Domain(hosts) if hosts.literals().iter().all(|text| matches!(*text, "" | ".")))
    }

    pub fn command_pattern(&self) -> Option<&CommandPattern> {
        if let Target::Command(pattern) = &self.target { Some(pattern) } else { None }
    }

    /// The programs that its pattern lets a caller start. They are worked out once, however many sessions have the rule.
    pub fn usages(&self) -> &[Usage] {
        self.usages.get_or_init(|| self.command_pattern().map(CommandPattern::usages).unwrap_or_default())
    }

    pub fn flaw(&self) -> Option<Flaw> {
        if let Target::Void(flaw) = self.target { Some(flaw) } else { None }
    }

    /// The later `!` rules for its tool.
    pub fn exceptions(&self) -> impl Iterator<Item = &PathPattern> + Clone {
        let later = self.negations.get().and_then(|(negations, earlier)| negations.get(*earlier..)).unwrap_or_default();
        later.iter().filter_map(|rule| match &rule.target {
            Target::Path(_, pattern) if rule.tool == self.tool => Some(pattern),
            _ => None,
        })
    }

    /// Whether it is about every call of this tool.
    pub fn names_tool(&self, tool: &str) -> bool {
        matches!(&self.target, Target::Tool(names) if names.matches(tool))
    }

    pub fn covers_path(&self, access: Access, path: &Path, place: &Place) -> bool {
        matches!(&self.target, Target::Path(governed, pattern)
            if *governed == access && !pattern.is_negated && pattern.covers(path, place, self.exceptions()))
    }

    /// Whether its pattern matches the call as it is written. A command line is not taken apart.
    pub fn matches(&self, call: &Call, place: &Place) -> bool {
        match (&self.target, call) {
            (Target::Tool(names), _) => names.matches(call.tool()),
            (Target::Path(..), Call::File { access, path, .. }) => self.covers_path(*access, path, place),
            _ if self.tool != call.tool() => false,
            (Target::WorkingDirectory, Call::File { path, .. }) => path.starts_with(&place.cwd),
            (Target::Command(pattern), Call::Command { line, .. }) => pattern.matches(&line.text),
            (Target::Domain(pattern), Call::Fetch(url)) => matches_host(pattern, host_of(url)),
            (Target::Name(pattern), Call::Agent(name) | Call::Skill(name)) => pattern.matches(name),
            _ => false,
        }
    }
}

/// A pattern for hosts as a URL spells them: in lower case, and with each label of another script in Punycode.
fn ascii_host(pattern: &str) -> String {
    let labels = pattern.split('.').map(|label| match url::Host::parse(label) {
        Ok(host) if !label.is_ascii() => host.to_string(),
        _ => label.to_lowercase(),
    });
    labels.collect::<Vec<_>>().join(".")
}

/// A star stays within one label, unless it is the whole pattern or a leading `*.`.
fn matches_host(pattern: &Wildcard, host: &str) -> bool {
    let sample = pattern.sample();
    let is_open = pattern.prefix().is_empty() && (sample == "x" || sample.starts_with("x."));
    pattern.matches(host) && (is_open || host.matches('.').count() == sample.matches('.').count())
}

/// Any capitalised word may be a tool that is newer than the catalog.
fn is_tool_name(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-*".contains(&byte));
    name.starts_with(mcp::PREFIX) && !name.contains(char::is_whitespace)
        || is_word && name.starts_with(|first: char| first.is_ascii_uppercase() || first == '*')
        || is_word && name.contains('*')
}

fn whole_tool(name: &str, list: List) -> Target {
    let server = name.strip_prefix(mcp::PREFIX).and_then(|rest| Some(rest.split_once("__")?.0));
    if list == List::Allow && name.contains('*') && server.is_none_or(|server| server.contains('*')) {
        return Target::Void(Flaw::GlobInAllow);
    }
    let is_server = name.starts_with(mcp::PREFIX) && server.is_none() && !name.contains('*');
    Target::Tool(Wildcard::new(&if is_server { format!("{name}__*") } else { name.to_owned() }))
}

fn specified(tool: &str, specifier: &str, list: List, source: Option<&Path>) -> Target {
    let parameter = specifier.split_once(':').map(|(name, _)| name.trim());
    if let Some(subject) =
        PERMISSIONS.subjects.get(tool).filter(|subject| Some(**subject) == parameter && specifier != "command:*")
    {
        return Target::Void(Flaw::NamesSubject(subject));
    }
    let names_parameter =
        PERMISSIONS.parameters.get(tool).zip(parameter).is_some_and(|(known, name)| known.contains(&name));
    // `Bash(timeout:*)` is also the program of that name.
    if list != List::Allow && names_parameter && !(tool == "Bash" && specifier.ends_with(":*")) {
        return Target::Parameter;
    }
    let path = |access| Target::Path(access, PathPattern::new(specifier, source, list != List::Allow));
    let Some((_, known)) = CATALOG.tool(tool) else { return Target::Parameter };
    let successor = if known.offered == Offered::Retired {
        known.successor.as_deref().and_then(|name| CATALOG.tool(name))
    } else {
        None
    };
    match (tool, successor.map_or(known.can, |(_, successor)| successor.can)) {
        ("Read", _) => path(Access::Read),
        ("Edit", _) => path(Access::Edit),
        ("Grep", _) => Target::Parameter,
        (_, Capability::Read) => Target::Void(Flaw::NeverConsulted(Access::Read)),
        (_, Capability::Write) => Target::Void(Flaw::NeverConsulted(Access::Edit)),
        (_, Capability::Shell) => Target::Command(CommandPattern::new(specifier)),
        ("WebFetch", _) => match specifier.trim().strip_prefix("domain:") {
            Some(host) => Target::Domain(Wildcard::new(&ascii_host(host.trim().trim_end_matches('.')))),
            None => Target::Void(Flaw::NeedsDomain),
        },
        ("WebSearch", _) => Target::Void(Flaw::TakesNoSpecifier),
        ("Agent", _) => Target::Name(Wildcard::exactly(specifier)),
        ("Skill", _) => {
            let name = specifier.trim_start_matches('/');
            let prefix = name.strip_suffix(":*").or_else(|| name.strip_suffix(" *"));
            Target::Name(prefix.map_or_else(|| Wildcard::exactly(name), |prefix| Wildcard::new(&format!("{prefix}*"))))
        }
        _ => Target::Parameter,
    }
}
