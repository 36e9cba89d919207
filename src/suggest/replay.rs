//! What the guard would have refused of an agent's recorded calls. Nothing private gets past this file.

use std::collections::BTreeMap;
use std::path::Path;

use super::command::is_public;
use super::usage::top_folder;
use crate::host::permissions::{Access, Call, Obstacle, Place, Refusal, host_of, refusal, skill_refusal};
use crate::host::transcripts::{self, Run};
use crate::host::{Agent, CATALOG, Session};
use crate::text::masked;

pub struct Replay {
    pub id: String,
    pub runs: usize,
    pub calls: usize,
    pub passed_over: usize,
    /// By what was refused and why, with how often.
    pub refusals: Vec<(String, Refusal, usize)>,
}

impl Replay {
    /// It asks what the guard would do, whether or not it is installed.
    pub fn new(agent: &Agent, session: &Session, runs: &[&Run]) -> Self {
        let role = session.roles.as_ref().and_then(|roles| roles.of(agent.definition));
        let mut replay = Self { id: agent.id().to_owned(), runs: 0, calls: 0, passed_over: 0, refusals: Vec::new() };
        let mut counts = BTreeMap::new();
        for run in runs {
            let tally = transcripts::read(&run.path, |used| {
                let cwd = used.cwd.as_ref().map_or(session.place.cwd.as_path(), Path::new);
                let place = session.place.in_worktree(cwd).unwrap_or_else(|| session.place.clone());
                let call = Call::of_input(&used.tool, &used.input, &place.moved_to(cwd));
                let by_skill =
                    || if let Call::Skill(name) = &call { skill_refusal(session, agent, role, name, "") } else { None };
                replay.calls += 1;
                if let Some(refused) = refusal(Some(agent), role, &call, &place, cwd).or_else(by_skill) {
                    let refused = Refusal { obstacle: discreet(refused.obstacle.clone(), &place), ..refused };
                    let key = (subject(&call, session, &place), format!("{:?}", refused.obstacle));
                    counts.entry(key).or_insert((refused, 0)).1 += 1;
                }
            });
            replay.runs += usize::from(tally.as_ref().is_ok_and(|tally| tally.read > 0));
            replay.passed_over += tally.map_or(1, |tally| tally.passed_over);
        }
        replay.refusals =
            counts.into_iter().map(|((subject, _), (refusal, times))| (subject, refusal, times)).collect();
        replay.refusals.sort_by_key(|(.., times)| std::cmp::Reverse(*times));
        replay
    }

    pub fn refused(&self) -> usize {
        self.refusals.iter().map(|(.., times)| times).sum()
    }
}

fn is_fit(word: &str) -> bool {
    is_public(word) && masked(word) == word
}

/// The tool, with no more of its input than a top folder, a domain or the name of an actor.
fn subject(call: &Call, session: &Session, place: &Place) -> String {
    let part = match call {
        Call::File { path, .. } => {
            top_folder(path, place).filter(|folder| is_fit(folder)).map(|folder| format!("{folder}/**"))
        }
        Call::Fetch(url) => Some(host_of(url)).filter(|host| is_fit(host)).map(|host| format!("domain:{host}")),
        Call::Agent(id) => session.winner(id).map(|agent| agent.id.clone()),
        Call::Skill(name) => session.skill(name).map(|skill| skill.name.clone()),
        Call::Command { .. } | Call::Plain(_) => None,
    };
    let is_tool = CATALOG.tool(call.tool()).is_some()
        || call.tool().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let tool = if is_tool { call.tool() } else { "…" };
    part.map_or(tool.to_owned(), |part| format!("{tool}({part})"))
}

/// The same obstacle, without any word that is not fit to show.
fn discreet(obstacle: Obstacle, place: &Place) -> Obstacle {
    let words =
        |text: String| text.split(' ').map(|word| if is_fit(word) { word } else { "…" }).collect::<Vec<_>>().join(" ");
    let folder = |access: Access, path: &str| {
        let top = top_folder(&place.resolve(path), place).filter(|folder| is_fit(folder));
        Obstacle::File(access, top.map_or("…".to_owned(), |folder| format!("{folder}/**")))
    };
    match obstacle {
        Obstacle::Command(name) => Obstacle::Command(words(name)),
        Obstacle::NeedsRead(name) => Obstacle::NeedsRead(words(name)),
        Obstacle::HiddenFlag(name) => Obstacle::HiddenFlag(words(name)),
        Obstacle::ShowsVariable(name) => Obstacle::ShowsVariable(words(name)),
        Obstacle::Assignment(name) => Obstacle::Assignment(words(name)),
        Obstacle::File(access, path) => folder(access, &path),
        Obstacle::OwnLimit(path) => Obstacle::OwnLimit(words(crate::source::paths::name(&path)).into()),
        Obstacle::Injected(inner) => Obstacle::Injected(Box::new(discreet(*inner, place))),
        Obstacle::Unlisted | Obstacle::Flag(_) | Obstacle::LeavesProject(_) => Obstacle::LeavesProject("…".to_owned()),
        Obstacle::Unreadable(_) | Obstacle::Fork { .. } => obstacle,
    }
}
