//! Roles drawn from what agents hold today, so that they pass at once and any widening fails.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::capability::{Analyzer, Level};
use crate::host::permissions::{Actor, Call, List, Verdict, language};
use crate::host::{CATALOG, Capability, DEFAULT_MODE, ModelName, Offered, PERMISSIONS, Session, mcp};
use crate::privilege::Reaches;
use crate::source::Sources;
use crate::source::paths;
use crate::text::masked;

const HEADER: &str = "\
# Each role below allows what its agents held when this file was written, so it is an error when one gains more.
# Narrow them to what each agent needs. `lineup-lint explain role-exceeded` says how they are judged.

# exclude = [\"vendor/**\"]

# A new agent must be given a role.
require-role = true

[rules]
# tools-inherit-all = \"error\"
";

const EXPECTATIONS: &str = "\
# These hold today. Keep the ones that must stay true.
# `deny` and `ask` are about the call as it is written. Other calls may have its effect: see `lineup-lint audit`.
[[expect]]
actors = [\"*\"]
";

/// Gathers what agents hold, for `init`.
pub struct Starter<'a> {
    root: &'a Path,
    /// By id, then by file.
    holdings: BTreeMap<String, BTreeMap<Option<PathBuf>, Holding>>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Holding {
    tools: BTreeSet<String>,
    models: BTreeSet<String>,
    memory: BTreeSet<String>,
    modes: BTreeSet<String>,
    hooks: bool,
    servers: BTreeSet<String>,
}

impl<'a> Starter<'a> {
    /// `root` is the configuration's folder.
    pub fn new(root: &'a Path) -> Self {
        Self { root, holdings: BTreeMap::new() }
    }

    pub fn add(&mut self, actor: &Actor, reaches: &Reaches) {
        let Some(agent) = &actor.agent else { return };
        let definition = agent.definition;
        let file = definition.path().filter(|path| path.starts_with(self.root)).map(Path::to_owned);
        let holding = self.holdings.entry(agent.id().to_owned()).or_default().entry(file).or_default();
        let held = agent.tools.with_inherited_mcp().map(|(name, grant)| (name, grant.capability));
        let by_launching = reaches.by_launching(actor);
        let by_forking = agent.tools.holds("Skill").then(|| reaches.by_forking(actor.session));
        let reached = by_launching.0.iter().chain(by_forking.into_iter().flat_map(|reach| &reach.0));
        for (name, _) in held
            .chain(reached.map(|(name, reached)| (name.as_str(), reached.capability)))
            .filter(|(_, can)| *can != Capability::None)
        {
            holding.tools.insert(name.to_owned());
            holding.servers.extend(mcp::Entry::parse(name).map(|entry| literal(entry.server)));
        }
        holding.models.insert(match ModelName::of(&agent.model.name) {
            // The configuration refuses a misspelled model, but not a pattern that matches it.
            ModelName::Invalid { .. } => format!("{}*", literal(&agent.model.name)),
            _ => literal(&agent.model.name),
        });
        // Giving something up is never a breach.
        holding.memory.extend(["none", agent.memory_name()].map(str::to_owned));
        let rank = |mode: &str| CATALOG.permission_modes.rank(mode);
        let modes = ["plan", DEFAULT_MODE].into_iter().filter(|mode| rank(mode) <= rank(agent.permission_mode()));
        holding.modes.extend(modes.chain([agent.permission_mode()]).map(str::to_owned));
        holding.hooks |=
            !definition.hooks.groups.is_empty() || definition.servers.iter().any(|server| server.runs_a_command());
        holding.servers.extend(definition.servers.iter().map(|server| literal(&server.name)));
    }

    /// Each role as TOML. Agents that hold the same share one, and an id whose files differ gets one for each file.
    pub fn roles(&self) -> Vec<String> {
        let (mut roles, mut shared) = (Vec::new(), BTreeMap::<&Holding, Vec<String>>::new());
        for (id, files) in &self.holdings {
            let common = files
                .get(&None)
                .or_else(|| files.values().next().filter(|first| files.values().all(|holding| holding == *first)));
            for (file, holding) in files.iter().filter(|(_, holding)| Some(*holding) != common) {
                roles.push(holding.role(&[literal(id)], file.as_deref().map(|file| self.file_pattern(file))));
            }
            if let Some(common) = common {
                shared.entry(common).or_default().push(literal(id));
            }
        }
        let mut shared: Vec<_> = shared.into_iter().collect();
        shared.sort_by(|a, b| a.1.cmp(&b.1));
        roles.extend(shared.iter().map(|(holding, ids)| holding.role(ids, None)));
        roles
    }

    /// Expectations that hold today for every actor: a call for each deny and ask rule, and some that most teams care about.
    pub fn expectations(session: &Session, sources: &Sources) -> Option<String> {
        const MOST_RULES: usize = 20;
        let (place, actors) = (&session.place, Actor::all(session).collect::<Vec<_>>());
        let rules =
            [List::Deny, List::Ask].into_iter().flat_map(|list| session.settings.rules(list).iter().take(MOST_RULES));
        let samples = rules.filter_map(|rule| Some(language::samples(rule, place).first()?.written(place)));
        let (mut by_verdict, mut closed) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
        let (analyzer, mut seen) = (Analyzer::new(session, sources), HashSet::default());
        let distinct: Vec<_> = actors.iter().filter(|actor| seen.insert(analyzer.key(actor))).collect();
        for text in samples
            .chain(PERMISSIONS.telling_calls.iter().map(|text| text.to_string()))
            .filter(|text| masked(text) == *text)
        {
            let Ok(call) = Call::parse(&text, place, &session.extensions) else { continue };
            let loosest = actors.iter().map(|actor| actor.decide(&call).verdict).min();
            if let Some(verdict) = loosest.filter(|verdict| *verdict >= Verdict::Ask) {
                if distinct.iter().all(|actor| analyzer.bound(actor).reach_call(&call).level() == Level::Closed) {
                    closed.insert(text.clone());
                }
                by_verdict.entry(verdict).or_default().insert(text);
            }
        }
        let mut keys: String =
            by_verdict.iter().rev().map(|(verdict, calls)| format!("{verdict} = {}\n", list(calls))).collect();
        if !closed.is_empty() {
            keys += &format!("# No other calls can have the effect of these either.\nnever = {}\n", list(&closed));
        }
        (!keys.is_empty()).then(|| format!("{EXPECTATIONS}{keys}"))
    }

    pub fn configuration(tables: &[String]) -> String {
        std::iter::once(HEADER).chain(tables.iter().map(String::as_str)).collect::<Vec<_>>().join("\n")
    }

    fn file_pattern(&self, file: &Path) -> String {
        let characters = paths::display(self.root, file).chars().collect::<Vec<_>>().into_iter();
        std::iter::once('/')
            .chain(
                characters.flat_map(|character| {
                    "\\*?[]{}".contains(character).then_some('\\').into_iter().chain([character])
                }),
            )
            .collect()
    }
}

impl Holding {
    fn role(&self, ids: &[String], file: Option<String>) -> String {
        let (allow, remark) = self.allow();
        let mut role = format!("[[role]]\nagents = {}\n", list(ids));
        role.extend(file.map(|file| format!("files = {}\n", list([&file]))));
        role += &format!("{remark}allow = {}\nmodels = {}\n", list(&allow), list(&self.models));
        role += &format!("memory = {}\npermission-modes = {}\n", list(&self.memory), list(&self.modes));
        role + &format!("hooks = {}\nmcp-servers = {}\n", self.hooks, list(&self.servers))
    }

    /// Tools are named one by one, unless there is nothing left to gain.
    fn allow(&self) -> (Vec<String>, &'static str) {
        let mut offered =
            CATALOG.tools.iter().filter(|(_, tool)| tool.offered == Offered::Always && tool.can != Capability::None);
        if !self.tools.contains(mcp::EVERY_TOOL) || !offered.all(|(name, _)| self.tools.contains(name)) {
            return (self.tools.iter().cloned().collect(), "");
        }
        let everything = Capability::ALL
            .map(|capability| if capability == Capability::Mcp { mcp::EVERY_TOOL } else { capability.name() });
        (
            everything.map(str::to_owned).to_vec(),
            "# Everything: they inherit every tool, or can launch an agent that does.\n",
        )
    }
}

fn literal(text: &str) -> String {
    glob::Pattern::escape(text)
}

/// A TOML array, on one line if it is short.
fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| toml::Value::from(item.as_str()).to_string()).collect();
    let line = format!("[{}]", items.join(", "));
    if line.len() <= 100 { line } else { format!("[\n  {},\n]", items.join(",\n  ")) }
}
