//! Proposals from what is really used: the least `tools` line for an agent, and the allow rules that end prompts.

mod allowing;
mod command;
mod edit;
mod main_session;
mod prompt;
mod replay;
mod usage;

use std::collections::{BTreeMap, BTreeSet};

pub use allowing::{ToAllow, to_allow};
pub use command::prefix_of;
pub use main_session::{Candidate, MainSuggestion};
pub use prompt::Hint;
use rayon::prelude::*;
pub use replay::Replay;
pub use usage::Count;
use usage::{Need, ToolUsage};

use crate::host::permissions::RuleSet;
use crate::host::permissions::language::{Coverage, coverage};
use crate::host::transcripts::Run;
use crate::host::{Agent, CATALOG, Capability, Cause, Definition, Fate, Session, ToolEntry, mcp, tool_name};

/// With fewer runs than this, an agent may well need something that it has not yet used.
pub const ENOUGH_RUNS: usize = 5;

pub struct Suggestion<'a> {
    pub definition: &'a Definition,
    /// With none, the prompt is the evidence.
    pub runs: usize,
    /// Rows of its transcripts that could not be read.
    pub passed_over: usize,
    pub entries: Vec<ProposedEntry>,
    /// The tools that it would no longer hold.
    pub removes: Vec<String>,
    /// It needs MCP tools that nothing names, so the line is not fit to write.
    pub is_incomplete: bool,
    /// The guard enforces the parts of tools that the line names.
    pub is_guarded: bool,
}

/// One item of a proposed `tools` line.
pub struct ProposedEntry {
    pub text: String,
    pub evidence: Evidence,
}

pub enum Evidence {
    /// With the parts of the tool that were used, where the entry is wider than those.
    Used(Count, Vec<(String, Count)>),
    /// Other entries do not work without it.
    Prerequisite,
    Prompt(Hint),
    /// The author listed it, and nothing speaks against it.
    Listed,
}

impl<'a> Suggestion<'a> {
    pub fn new(definition: &'a Definition, session: &'a Session, runs: &[&Run]) -> Self {
        let agent = session.resolve(definition);
        let usage = runs
            .par_iter()
            .map(|run| ToolUsage::of_run(run, &agent, session))
            .reduce(ToolUsage::default, ToolUsage::merge);
        let (mut entries, is_incomplete) =
            if usage.runs > 0 { (from_usage(&usage, &agent, session), false) } else { from_prompt(&agent) };
        // A list that comes to nothing stops the agent from starting.
        if entries.is_empty() {
            let least =
                ["Read"].into_iter().chain(agent.tools.granted.keys().copied()).find(|tool| may_list(&agent, tool));
            entries.extend(
                least
                    .into_iter()
                    .flat_map(|tool| as_now(&agent, tool))
                    .map(|text| ProposedEntry { text, evidence: Evidence::Prerequisite }),
            );
        }
        // The other shells follow the patterns for Bash, and would be free without them.
        let is_bare_shell =
            |entry: &ProposedEntry| session.extensions.capability_of(&entry.text) == Some(Capability::Shell);
        if agent.listed_parts().get("Bash").is_some()
            && entries.iter().any(is_bare_shell)
            && entries.iter().all(|entry| tool_of(&entry.text) != "Bash")
        {
            entries.extend(
                as_now(&agent, "Bash").into_iter().map(|text| ProposedEntry { text, evidence: Evidence::Prerequisite }),
            );
        }
        entries.sort_by_key(|entry| order(&entry.text));
        let kept: BTreeSet<_> = entries.iter().map(|entry| tool_of(&entry.text)).collect();
        let stays = |tool: &str| {
            kept.contains(tool) || (agent.memory.is_some() && CATALOG.memory.tools.iter().any(|added| added == tool))
        };
        let removes = agent
            .tools
            .with_inherited_mcp()
            .map(|(tool, _)| tool)
            .filter(|tool| !stays(tool))
            .map(str::to_owned)
            .collect();
        let is_guarded = agent.guard.is_some();
        Self {
            definition,
            runs: usage.runs,
            passed_over: usage.passed_over,
            entries,
            removes,
            is_incomplete,
            is_guarded,
        }
    }

    pub fn tools(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.text.as_str()).collect()
    }
}

fn from_usage(usage: &ToolUsage, agent: &Agent, session: &Session) -> Vec<ProposedEntry> {
    let mut by_tool = BTreeMap::<&str, Vec<_>>::new();
    for (need, count) in usage.needs.iter().filter(|(need, _)| may_list(agent, &need.tool)) {
        by_tool.entry(&need.tool).or_default().push((need, *count));
    }

    // Claude Code edits no file that has not been read, and under the guard Read brings the read-only set.
    let leans_on_read =
        by_tool.contains_key("Edit") || (agent.parts().get("Bash").is_some() && by_tool.contains_key("Bash"));
    let mut entries = Vec::new();
    if leans_on_read && !by_tool.contains_key("Read") && may_list(agent, "Read") {
        entries.extend(
            as_now(agent, "Read").into_iter().map(|text| ProposedEntry { text, evidence: Evidence::Prerequisite }),
        );
    }
    for (tool, needs) in &by_tool {
        // Monitor follows the patterns for Bash, so those must not be narrower than it needs.
        let may_narrow = agent.guard.is_some() && !(*tool == "Bash" && by_tool.contains_key("Monitor"));
        let narrowed = if may_narrow { parts(tool, needs, agent, session) } else { None };
        entries.extend(narrowed.unwrap_or_else(|| unnarrowed(tool, needs, agent)));
    }
    entries
}

/// An entry for each part that was used. `None` if a call needed the whole tool, or a part is more than the agent lists.
fn parts(tool: &str, needs: &[(&Need, Count)], agent: &Agent, session: &Session) -> Option<Vec<ProposedEntry>> {
    let listed: Option<RuleSet> = agent.parts().get(tool).map(|rules| rules.iter().cloned().collect());
    let mut counts = BTreeMap::<_, Count>::new();
    for (need, count) in needs {
        need.specifier.as_ref()?;
        let is_listed = |listed: &RuleSet| {
            need.rules().iter().all(|rule| matches!(coverage(rule, &[listed], &session.place), Coverage::Covered))
        };
        if listed.as_ref().is_none_or(is_listed) {
            let total = counts.entry(need.entry()).or_default();
            *total = Count { calls: total.calls + count.calls, runs: total.runs.max(count.runs) };
        } else if !need.is_read_only || may_have_matched(need, listed.as_ref()?) {
            return None;
        }
    }
    let entries: Vec<_> = counts
        .into_iter()
        .map(|(text, count)| ProposedEntry { text, evidence: Evidence::Used(count, Vec::new()) })
        .collect();
    (!entries.is_empty()).then_some(entries)
}

/// Whether a listed pattern, not the read-only set, may be what let a command through.
fn may_have_matched(need: &Need, listed: &RuleSet) -> bool {
    let start = need.entry();
    listed.iter().any(|rule| rule.text.starts_with(start.trim_end_matches([' ', '*', ')'])))
}

fn unnarrowed(tool: &str, needs: &[(&Need, Count)], agent: &Agent) -> Vec<ProposedEntry> {
    let total = needs.iter().fold(Count::default(), |total, (_, count)| Count {
        calls: total.calls + count.calls,
        runs: total.runs.max(count.runs),
    });
    let mut parts: Vec<_> = needs.iter().filter_map(|(need, count)| Some((need.specifier.clone()?, *count))).collect();
    parts.sort_by_key(|(_, count)| std::cmp::Reverse(count.calls));
    let mut evidence = Some(Evidence::Used(total, parts));
    as_now(agent, tool)
        .into_iter()
        .map(|text| ProposedEntry { text, evidence: evidence.take().unwrap_or(Evidence::Listed) })
        .collect()
}

fn from_prompt(agent: &Agent) -> (Vec<ProposedEntry>, bool) {
    let reading = prompt::read(agent.definition);
    let mut tools: BTreeMap<_, _> =
        reading.tools.iter().map(|(tool, hint)| (tool.as_str(), Evidence::Prompt(*hint))).collect();
    // A prompt says little about these, so the author's word stands.
    for (tool, grant) in &agent.tools.granted {
        if grant.cause == Cause::Listed && matches!(grant.capability, Capability::Mcp | Capability::None) {
            tools.entry(tool).or_insert(Evidence::Listed);
        }
    }
    let mut entries = Vec::new();
    for (tool, evidence) in tools.into_iter().filter(|(tool, _)| may_list(agent, tool)) {
        let mut evidence = Some(evidence);
        entries.extend(
            as_now(agent, tool)
                .into_iter()
                .map(|text| ProposedEntry { text, evidence: evidence.take().unwrap_or(Evidence::Listed) }),
        );
    }
    (entries, reading.has_unnamed_mcp && agent.tools.inherits_mcp)
}

/// Whether listing a tool gives the agent nothing that it lacks now. What `memory` adds is confined by the guard, and a listed tool is not.
fn may_list(agent: &Agent, tool: &str) -> bool {
    let tools = &agent.tools;
    let is_denied = |entry: &ToolEntry| {
        entry.name() == tool
            || mcp::Entry::parse(tool).is_some_and(|mcp| mcp.covering_names().any(|name| name == entry.name()))
    };
    let is_open = tools.inherited_at.is_some()
        && !tools.removed.contains_key(tool)
        && !agent.definition.denied.iter().flat_map(|list| &list.entries).any(is_denied);
    is_open
        || tools.granted.get(tool).map_or_else(|| tools.holds(tool), |grant| grant.cause != Cause::Memory)
        || tools
            .fates
            .iter()
            .any(|(entry, fate)| entry.name() == tool && matches!(fate, Fate::MainAgentOnly | Fate::Unknown))
}

/// The entries for a tool as the author has them, so that no specifier is lost.
fn as_now(agent: &Agent, tool: &str) -> Vec<String> {
    let listed =
        agent.tools.fates.iter().map(|(entry, _)| entry).filter(|entry| tool_name::canonical(entry.name()) == tool);
    let parts: Option<Vec<_>> = listed.map(|entry| entry.specifier().map(|_| entry.text.clone())).collect();
    parts.filter(|parts| !parts.is_empty()).unwrap_or_else(|| vec![tool.to_owned()])
}

fn tool_of(entry: &str) -> &str {
    tool_name::canonical(entry.split('(').next().unwrap_or(entry))
}

/// As people write a list: reading first, then what can do harm.
fn order(entry: &str) -> (usize, String) {
    let usual = ["Read", "Grep", "Glob", "Write", "Edit", "Bash"];
    (usual.iter().position(|tool| *tool == tool_of(entry)).unwrap_or(usual.len()), entry.to_owned())
}
