//! `agents --format markdown`: what each actor can do, as a page.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};

use super::{Roster, graph};
use crate::host::permissions::{Actor, Call, List, PermissionRule, Verdict, language};
use crate::host::{CATALOG, Capability, mcp};
use crate::report::markdown;
use crate::text::count;

/// A row names so many actors, and a list below the table has the rest.
const NAMED: usize = 4;
const SAMPLED_TOOLS: usize = 64;
/// For each capability, calls that no rule is likely to be about.
const PLAIN_CALLS: [(Capability, &[&str]); 5] = [
    (Capability::Read, &["Read(x)", "Grep(.)", "Glob(.)"]),
    (Capability::Write, &["Write(x)", "Edit(x)", "NotebookEdit(x)"]),
    (Capability::Shell, &["Bash(x)", "Monitor(x)"]),
    (Capability::Web, &["WebFetch(https://x.example)", "WebSearch"]),
    (Capability::Mcp, &["mcp__x__x"]),
];

impl Roster<'_> {
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let session = self.session;
        let agents = self.agents.iter().map(|agent| Actor::subagent(session, agent.definition));
        let skills = session
            .skills()
            .filter(|skill| skill.fork.is_some() || !skill.grants.is_empty())
            .map(|skill| Actor::skill(session, skill));
        let actors: Vec<_> = std::iter::once(Actor::main(session))
            .chain(agents)
            .chain(skills)
            .map(|actor| self.config.with_role(actor))
            .collect();
        let parse = |text: &&str| Call::parse(text, &session.place, &session.extensions).ok();
        let plain =
            PLAIN_CALLS.map(|(capability, texts)| (capability, texts.iter().filter_map(parse).collect::<Vec<_>>()));
        let allowed: Vec<_> = session
            .settings
            .rules(List::Allow)
            .iter()
            .flat_map(|rule| language::samples(rule, &session.place))
            .collect();
        let cells = |actor: &Actor| {
            let own = own_calls(actor);
            plain.each_ref().map(|(capability, calls)| {
                cell(actor, calls, allowed.iter().chain(&own).filter(|call| capability_of(call) == Some(*capability)))
            })
        };
        let groups =
            grouped(&actors, |actor| (actor.name == "main", actor.skill.is_some(), actor.mode.name, cells(actor)));

        writeln!(
            out,
            "### What each actor can do\n\n| Actors | Read | Write | Shell | Web | MCP | Mode |\n|---|---|---|---|---|---|---|"
        )?;
        let names =
            |members: &[&Actor]| members.iter().map(|actor| markdown::code(&actor.name)).collect::<Vec<_>>().join(", ");
        for ((.., mode, cells), members) in &groups {
            let (named, rest) = members.split_at(members.len().min(NAMED));
            let rest = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            writeln!(out, "| {}{rest} | {} | {mode} |", names(named), cells.join(" | "))?;
        }
        writeln!(
            out,
            "\nRead and Write are about the project's files. Claude Code's read-only commands and approved sites never ask, and are not counted."
        )?;
        for (_, members) in groups.iter().filter(|(_, members)| members.len() > NAMED) {
            writeln!(
                out,
                "\n<details><summary>The row of {}</summary>\n\n{}\n\n</details>",
                count(members.len(), "actor"),
                names(members)
            )?;
        }
        writeln!(
            out,
            "\n### Who launches whom\n\nA thick arrow gives its source a capability that it lacks. A dotted one is a skill's fork.\n"
        )?;
        graph::write(&actors, out)
    }
}

/// In the order of each group's first member.
pub(super) fn grouped<T, K: Clone + Eq + Hash>(items: &[T], key: impl Fn(&T) -> K) -> Vec<(K, Vec<&T>)> {
    let (mut groups, mut positions) = (Vec::<(K, Vec<&T>)>::new(), HashMap::new());
    for item in items {
        let key = key(item);
        let at = *positions.entry(key.clone()).or_insert(groups.len());
        match groups.get_mut(at) {
            Some((_, members)) => members.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

/// Calls that the actor's own grants, parts and MCP tools single out.
fn own_calls(actor: &Actor) -> Vec<Call> {
    let parts = actor.guarded_parts();
    let granted = actor.skill.iter().flat_map(|skill| skill.grants.iter());
    let tools =
        actor.agent.iter().flat_map(|agent| agent.tools.granted.keys()).filter(|tool| tool.starts_with(mcp::PREFIX));
    // One that an allow rule names is tried anyway, so a few stand for the rest.
    let tools: Vec<_> =
        tools.take(SAMPLED_TOOLS).map(|tool| PermissionRule::made_up(tool.to_string(), List::Allow)).collect();
    let rules = granted.chain(parts.values().flatten()).chain(&tools);
    rules.flat_map(|rule| language::samples(rule, &actor.session.place)).collect()
}

fn capability_of(call: &Call) -> Option<Capability> {
    CATALOG
        .tool(call.tool())
        .map(|(_, tool)| tool.can)
        .or(call.tool().starts_with(mcp::PREFIX).then_some(Capability::Mcp))
}

fn cell<'a>(actor: &Actor, plain: &[Call], singled_out: impl Iterator<Item = &'a Call>) -> &'static str {
    let verdict = |call: &Call| actor.decide(call).verdict;
    let usual = plain.iter().map(verdict).min().unwrap_or(Verdict::Deny);
    match (usual, singled_out.map(verdict).min().unwrap_or(usual).min(usual)) {
        (Verdict::Allow, _) => "**unprompted**",
        (Verdict::Unknown, _) | (_, Verdict::Unknown) => "may be unprompted",
        (Verdict::Ask, Verdict::Allow) => "asks; some unprompted",
        (Verdict::Deny, Verdict::Allow) => "some unprompted",
        (Verdict::Ask, _) => "asks",
        (Verdict::Deny, Verdict::Ask) => "some; asks",
        (Verdict::Deny, Verdict::Deny) => "no",
    }
}
