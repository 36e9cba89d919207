//! `agents --format markdown`: what each actor can do, as a page.

use std::io::{self, Write};

use super::{Roster, graph};
use crate::capability::{Analyzer, Effect, Level};
use crate::groups::grouped;
use crate::host::permissions::{Actor, Call, List, PermissionRule, Verdict, language};
use crate::host::{Capability, mcp};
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

const UNPROMPTED: &str = "**unprompted**";

impl<'a> Roster<'a> {
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let session = self.session;
        let agents = self.agents.iter().map(|agent| Actor::subagent(session, agent.definition));
        let skills = session
            .skills()
            .filter(|skill| skill.fork.is_some() || !skill.grants.is_empty())
            .map(|skill| Actor::skill(session, skill));
        let actors: Vec<_> = std::iter::once(Actor::main(session)).chain(agents).chain(skills).collect();
        let parse = |text: &&str| Call::parse(text, &session.place, &session.extensions).ok();
        let plain =
            PLAIN_CALLS.map(|(capability, texts)| (capability, texts.iter().filter_map(parse).collect::<Vec<_>>()));
        let samples =
            session.settings.rules(List::Allow).iter().flat_map(|rule| language::samples(rule, &session.place));
        let unbound = Actor::unbound(session);
        let allowed = grouped(samples.filter(|call| unbound.decide(call).verdict != Verdict::Deny), |call| {
            call.tool().to_owned()
        });
        let analyzer = Analyzer::new(session, self.sources);
        let new_file = [Effect::Write(session.place.resolve("new.txt")).into()];
        let cells = |actor: &Actor<'a>| {
            let own = own_calls(actor);
            plain.each_ref().map(|(capability, calls)| {
                let is_of_kind = |tool: &str| session.extensions.capability_of(tool) == Some(*capability);
                let held = allowed.iter().filter(|(tool, _)| is_of_kind(tool) && actor.lacks(tool).is_none());
                let singled_out =
                    own.iter().filter(|call| is_of_kind(call.tool())).chain(held.flat_map(|(_, calls)| calls));
                match cell(actor, calls, singled_out) {
                    cell if *capability != Capability::Write || cell == UNPROMPTED => cell,
                    cell => match analyzer.bound(actor).reach(&new_file).level() {
                        Level::Open => "**unprompted**, through other calls",
                        Level::Unknown => "may be unprompted",
                        Level::Closed => cell,
                    },
                }
            })
        };
        let groups =
            grouped(&actors, |actor| (actor.name == "main", actor.skill.is_some(), actor.mode.name, cells(actor)));

        writeln!(
            out,
            "### What each can do\n\n| Agents and skills | Read | Write | Shell | Web | MCP | Mode |\n|---|---|---|---|---|---|---|"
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
            "\nRead and Write are about the project's files. Claude Code's read-only commands and approved sites never ask, and are not counted. `lineup-lint audit` shows which calls those are."
        )?;
        for (_, members) in groups.iter().filter(|(_, members)| members.len() > NAMED) {
            writeln!(
                out,
                "\n<details><summary>The row of {}</summary>\n\n{}\n\n</details>",
                count(members.len(), "name"),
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

/// Calls that the actor's own grants, parts and MCP tools single out.
fn own_calls(actor: &Actor) -> Vec<Call> {
    let parts = actor.agent.iter().flat_map(|agent| agent.parts().0.values().flatten());
    let granted = actor.skill.iter().flat_map(|skill| skill.grants.iter());
    let tools =
        actor.agent.iter().flat_map(|agent| agent.tools.granted.keys()).filter(|tool| tool.starts_with(mcp::PREFIX));
    // One that an allow rule names is tried anyway, so a few stand for the rest.
    let tools: Vec<_> =
        tools.take(SAMPLED_TOOLS).map(|tool| PermissionRule::made_up(tool.to_string(), List::Allow)).collect();
    let rules = granted.chain(parts).chain(&tools);
    rules.flat_map(|rule| language::samples(rule, &actor.session.place)).collect()
}

fn cell<'a>(actor: &Actor, plain: &[Call], singled_out: impl Iterator<Item = &'a Call>) -> &'static str {
    let verdict = |call: &Call| actor.decide(call).verdict;
    let usual = plain.iter().map(verdict).min().unwrap_or(Verdict::Deny);
    let mut loosest = usual;
    for call in singled_out {
        if loosest == Verdict::Allow {
            break;
        }
        loosest = loosest.min(verdict(call));
    }
    match (usual, loosest) {
        (Verdict::Allow, _) => UNPROMPTED,
        (Verdict::Unknown, _) | (_, Verdict::Unknown) => "may be unprompted",
        (Verdict::Ask, Verdict::Allow) => "asks; some unprompted",
        (Verdict::Deny, Verdict::Allow) => "some unprompted",
        (Verdict::Ask, _) => "asks",
        (Verdict::Deny, Verdict::Ask) => "some; asks",
        (Verdict::Deny, Verdict::Deny) => "no",
    }
}
