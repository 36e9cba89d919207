//! The allow rules that would have spared the main session the most prompts, from its transcripts.
//!
//! Each recorded call is decided again under today's settings. Those that would ask are counted by the rules that
//! would end their prompt. A rule holds only a tool's name, a command's prefix, a domain or a top folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;

use super::allowing::opened;
use super::command::{is_public, prefix_of};
use super::usage::top_folder;
use crate::capability::Outcome;
use crate::host::permissions::{Access, Actor, Call, Decision, Invocation, Verdict, host_of};
use crate::host::{Session, tool_name, transcripts};
use crate::programs::PROGRAMS;
use crate::source::Sources;
use crate::text::masked;

/// A rule that would have spared fewer prompts is not worth keeping.
const FEWEST_PROMPTS: usize = 2;
const MOST_RULES: usize = 40;
/// So many different calls of one transcript are remembered, to spare deciding them again.
const REMEMBERED: usize = 4096;

#[derive(Default)]
pub struct MainSuggestion {
    pub sessions: usize,
    pub prompts: usize,
    pub passed_over: usize,
    /// The most useful first. Together they give no outcome.
    pub proposed: Vec<Candidate>,
    /// The rules for frequent calls that are not safe to propose.
    pub withheld: Vec<Candidate>,
    /// The prompts that the proposed rules together would have spared.
    pub spared: usize,
}

pub struct Candidate {
    pub rule: String,
    pub prompts: usize,
    /// Empty for a rule that is withheld only because its command is hard to undo.
    pub opens: Vec<Outcome>,
}

type Rules = BTreeSet<String>;

/// By the rules that would end them, the number of prompts. The empty set counts those that no rule can end.
#[derive(Default)]
struct Prompts {
    counts: HashMap<Rules, usize>,
    sessions: usize,
    passed_over: usize,
}

impl MainSuggestion {
    pub fn new(session: &Session, transcripts: &[PathBuf], sources: &Sources) -> Self {
        let Prompts { counts, sessions, passed_over } =
            transcripts.par_iter().map(|path| Prompts::of(path, session)).reduce(Prompts::default, Prompts::merge);
        let mut by_rule = HashMap::<&String, usize>::default();
        for (rules, count) in &counts {
            rules.iter().for_each(|rule| *by_rule.entry(rule).or_default() += count);
        }
        let mut ranked: Vec<_> = by_rule.into_iter().filter(|(_, count)| *count >= FEWEST_PROMPTS).collect();
        ranked.sort_by_key(|(rule, count)| (std::cmp::Reverse(*count), *rule));

        // Two rules may be safe alone and give any code together, so each is judged beside those before it.
        let (mut kept, mut withheld) = (Vec::<String>::new(), Vec::new());
        for (rule, prompts) in ranked.into_iter().take(MOST_RULES) {
            let rules = [&kept[..], std::slice::from_ref(rule)].concat();
            let opens = opened(&Actor::main(&session.allowing(&rules)), &rules, sources).outcomes;
            if opens.is_empty() && !PROGRAMS.is_drastic(rule) {
                kept = rules;
            } else {
                withheld.push(Candidate { rule: rule.clone(), prompts, opens });
            }
        }
        // `Bash(git add *)` makes `Bash(git add)` needless.
        let widest =
            |rule: &String| kept.iter().find(|open| **open == rule.replace(')', " *)")).unwrap_or(rule).clone();
        let mut spared_by = HashMap::<String, usize>::default();
        let mut spared = 0;
        for (rules, count) in counts
            .iter()
            .filter(|(rules, _)| !rules.is_empty() && rules.iter().all(|rule| kept.contains(&widest(rule))))
        {
            spared += count;
            rules
                .iter()
                .map(widest)
                .collect::<Rules>()
                .into_iter()
                .for_each(|rule| *spared_by.entry(rule).or_default() += count);
        }
        let mut proposed: Vec<_> =
            spared_by.into_iter().map(|(rule, prompts)| Candidate { rule, prompts, opens: Vec::new() }).collect();
        proposed.sort_by(|one, other| other.prompts.cmp(&one.prompts).then(one.rule.cmp(&other.rule)));
        Self { sessions, prompts: counts.values().sum(), passed_over, proposed, withheld, spared }
    }
}

impl Prompts {
    fn of(transcript: &Path, session: &Session) -> Self {
        let (actor, mut prompts, mut remembered, mut is_foreign) =
            (Actor::main(session), Self::default(), HashMap::default(), false);
        let tally = transcripts::read(transcript, |used| {
            is_foreign |= transcripts::is_of_other_project(&used, &session.place.cwd);
            let key = (used.tool.clone(), used.input.to_string());
            let rules = remembered.get(&key).cloned().unwrap_or_else(|| {
                let call = Call::of_input(tool_name::canonical(&used.tool), &used.input, &session.place);
                let decision = actor.decide(&call);
                (decision.verdict == Verdict::Ask).then(|| ending_rules(&call, &decision, session).unwrap_or_default())
            });
            rules.iter().for_each(|rules| *prompts.counts.entry(Rules::clone(rules)).or_default() += 1);
            if remembered.len() < REMEMBERED && key.1.len() < 1024 {
                remembered.insert(key, rules);
            }
        });
        match tally {
            _ if is_foreign => Self::default(),
            Ok(tally) => Self { sessions: usize::from(tally.read > 0), passed_over: tally.passed_over, ..prompts },
            Err(_) => Self { passed_over: 1, ..Self::default() },
        }
    }

    fn merge(mut self, other: Self) -> Self {
        other.counts.into_iter().for_each(|(rules, count)| *self.counts.entry(rules).or_default() += count);
        Self { sessions: self.sessions + other.sessions, passed_over: self.passed_over + other.passed_over, ..self }
    }
}

/// The rules that are fit to show, and that `decide` confirms to end a call's prompt.
fn ending_rules(call: &Call, decision: &Decision, session: &Session) -> Option<Rules> {
    let rules: Vec<_> = match call {
        Call::Command { tool: "Bash", line, .. } => {
            let asks = |text: &str| {
                decision.parts.is_empty() || decision.parts.iter().any(|(part, own)| part == text && own.would_ask())
            };
            let commands =
                line.commands.iter().filter(|command| !command.words.is_empty() && asks(line.slice(&command.range)));
            commands.map(|command| rule_for(&Invocation::new(line, command).for_allowing())).collect::<Option<_>>()?
        }
        Call::File { access: Access::Edit, path, .. } => {
            vec![format!("Edit(./{}/**)", top_folder(path, &session.place).filter(|name| is_public(name))?)]
        }
        Call::Fetch(url) => vec![format!("WebFetch(domain:{})", host_of(url))],
        Call::Plain(tool) if tool.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) => {
            vec![tool.clone()]
        }
        _ => return None,
    };
    let is_fit = rules.iter().all(|rule| masked(rule) == *rule);
    (is_fit && Actor::main(&session.allowing(&rules)).decide(call).verdict == Verdict::Allow)
        .then(|| rules.into_iter().collect())
}

fn rule_for(call: &Invocation) -> Option<String> {
    let prefix = prefix_of(call).or_else(|| is_public(call.program()).then(|| call.program().to_owned()))?;
    Some(if call.written() == prefix { format!("Bash({prefix})") } else { format!("Bash({prefix} *)") })
}
