//! The search for a route, from the most obvious kind to the least.

use serde_json::Value;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::hand::{Hand, Means};
use super::team::{Team, Terms};
use super::{Doubt, Effect, Level, Reach};
use crate::host::permissions::PermissionRule;
use crate::host::permissions::{Access, Actor, Call, List, Target, language};
use crate::host::{ACTION, JsonFile, PROGRAMS, Power, Session, Skill, layout, mcp};
use crate::source::Sources;
use crate::text::masked;

/// So many rules for edits are tried, in the search for any file that can be changed.
const MOST_SAMPLES: usize = 64;

/// Answers for the actors of one session, and keeps what they have in common.
pub struct Search<'a> {
    pub session: &'a Session,
    pub(super) sources: &'a Sources,
    pub(super) hands: RefCell<HashMap<Terms, Rc<Hand<'a>>>>,
    pub(super) distinct_agents: OnceCell<Vec<String>>,
    pub(super) forks: OnceCell<Vec<&'a Skill>>,
    pub(super) opaque_calls: OnceCell<Vec<Call>>,
    remote_servers: OnceCell<Vec<String>>,
    writable: OnceCell<Vec<PathBuf>>,
}

impl<'a> Search<'a> {
    pub fn new(session: &'a Session, sources: &'a Sources) -> Self {
        Self {
            session,
            sources,
            hands: RefCell::default(),
            distinct_agents: OnceCell::new(),
            forks: OnceCell::new(),
            opaque_calls: OnceCell::new(),
            remote_servers: OnceCell::new(),
            writable: OnceCell::new(),
        }
    }

    /// Whether an actor of this session can have a call's effect.
    pub fn reach(&self, actor: &Actor<'a>, call: &Call) -> Reach {
        let team = self.team(actor);
        let mut reach = match Effect::of(call) {
            Some(effect) => self.reach_by(&team, &effect),
            None => self.reach_tool(&team, actor, call),
        };
        // Nothing else in a route can be a secret, and masking every route would keep them from being played.
        let written = call.written(&self.session.place);
        if let (Reach::Open(steps), true) = (&mut reach, masked(&written) != written) {
            for value in
                steps.iter_mut().filter_map(|step| step.input.as_object_mut()).flat_map(|input| input.values_mut())
            {
                if let Value::String(text) = value {
                    *text = masked(text).into_owned();
                }
            }
        }
        reach
    }

    pub fn reach_effect(&self, actor: &Actor<'a>, effect: &Effect) -> Reach {
        self.reach_by(&self.team(actor), effect)
    }

    /// A route that the actor takes alone through what somebody allowed, as against one that every project has.
    pub fn by_allowances(&self, actor: &Actor<'a>, effect: &Effect) -> Reach {
        let team = self.alone(actor);
        team.direct(effect, Means::Programs).or_else(|| self.through_files(&team, effect))
    }

    /// A route of one plain call.
    pub fn by_plain_call(&self, actor: &Actor<'a>, effect: &Effect) -> Reach {
        self.alone(actor).direct(effect, Means::Plain)
    }

    pub(super) fn reach_by(&self, team: &Team<'a>, effect: &Effect) -> Reach {
        let found = team.by_any_means(effect).or_else(|| self.through_files(team, effect));
        if found.level() == Level::Closed { self.doubts(team, effect) } else { found }
    }

    /// A launch, a skill or an MCP tool. Whoever runs any code may get the same done in some other way.
    fn reach_tool(&self, team: &Team<'a>, actor: &Actor<'a>, call: &Call) -> Reach {
        let direct =
            |actor: &Actor| Reach::of_call(call.tool(), super::team::input_of(call), actor.decide(call), false);
        let by_others = || Reach::first(team.members.iter().map(|member| member.lend(|hand| direct(&hand.actor))));
        let by_code = || {
            self.reach_by(team, &Effect::Escape("id".to_owned())).doubted(|| Doubt::Undescribed("any code".to_owned()))
        };
        direct(actor).or_else(by_others).or_else(by_code)
    }

    fn through_files(&self, team: &Team<'a>, effect: &Effect) -> Reach {
        self.through_loaded_files(team, effect).or_else(|| self.through_hooks(team, effect))
    }

    /// What keeps an effect from being closed, although no route to it was found.
    fn doubts(&self, team: &Team<'a>, effect: &Effect) -> Reach {
        let place = &self.session.place;
        let later = PROGRAMS.self_running.iter().chain(&PROGRAMS.own_limits).map(|name| place.resolve(name));
        let by_writing = Reach::first(
            later.map(|path| team.by_any_means(&Effect::Write(path.clone())).doubted(|| Doubt::Writes(path))),
        );
        let by_loading = || {
            let writing = team.writes_any_file.get_or_init(|| self.any_write(team)).clone();
            let by_hook = || team.loading_hook.get_or_init(|| self.loading_hook(team)).clone();
            let loader = writing.clone().then(|| self.loading_command(team, effect).or_else(by_hook));
            match loader {
                Reach::Closed => Reach::Closed,
                _ if writing.level() == Level::Unknown => writing,
                loader => loader,
            }
        };
        let mut tools =
            team.opaque.iter().filter(|(tool, _)| effect.power() == Power::Fetch || !self.is_remote_tool(tool));
        let mut gaps =
            self.sources.gaps().into_keys().filter(|path| !path.starts_with(place.cwd.join(layout::WORKFLOWS)));
        by_writing
            .or_else(by_loading)
            .or_else(|| tools.next().map_or(Reach::Closed, |(_, reach)| reach.clone()))
            .or_else(|| gaps.next().map_or(Reach::Closed, |path| Reach::unknown(Doubt::Unreadable(path), &[])))
            .or_else(|| if team.is_cut_short { Reach::unknown(Doubt::Bound, &[]) } else { Reach::Closed })
    }

    /// A change to some file. Notes in a memory folder do not count.
    pub(super) fn any_write(&self, team: &Team<'a>) -> Reach {
        let own = team.members.iter().flat_map(|member| {
            let actor = &member.hand.actor;
            let listed = actor.agent.iter().flat_map(|agent| agent.parts().0.values().flatten());
            actor.skill.iter().flat_map(|skill| skill.grants.iter()).chain(listed)
        });
        let paths: Vec<_> = self.writable().iter().cloned().chain(self.edited_by(own)).collect();
        let found =
            Reach::first(paths.iter().take(MOST_SAMPLES).map(|path| team.by_any_means(&Effect::Write(path.clone()))));
        let has_more = paths.len() > MOST_SAMPLES
            && !team.members.iter().all(|member| matches!(member.hand.tool, "Read" | "Grep" | "WebFetch"));
        found.or_else(|| if has_more { Reach::unknown(Doubt::Bound, &[]) } else { Reach::Closed })
    }

    /// A file in each place where the settings may let something write.
    pub(super) fn writable(&self) -> &[PathBuf] {
        self.writable.get_or_init(|| {
            let session = self.session;
            let in_folders = session.working_folders().map(|(folder, _)| folder.join("new.txt"));
            let by_rules =
                self.edited_by(session.settings.rules(List::Allow).iter().chain(session.open_grants().iter()));
            let in_sandbox = session.sandbox().into_iter().flat_map(|sandbox| &sandbox.writable);
            in_folders
                .chain(by_rules)
                .chain(in_sandbox.map(|pattern| pattern.value.sample(&session.place).join("new.txt")))
                .collect()
        })
    }

    fn edited_by<'r>(&self, rules: impl Iterator<Item = &'r Arc<PermissionRule>>) -> Vec<PathBuf> {
        let for_edits = rules.filter(|rule| matches!(rule.target, Target::Path(Access::Edit, _)));
        let calls = for_edits.take(MOST_SAMPLES + 1).flat_map(|rule| language::samples(rule, &self.session.place));
        calls.filter_map(|call| Some(Effect::of(&call)?.path()?.to_owned())).collect()
    }

    /// Whether a tool's server is on another machine, so that it cannot touch this one's files.
    pub(super) fn is_remote_tool(&self, tool: &str) -> bool {
        let Some(entry) = mcp::Entry::parse(tool) else { return false };
        let servers = self.remote_servers.get_or_init(|| {
            let Some(Ok(json)) = JsonFile::read(self.sources, &self.session.place.cwd.join(layout::MCP_CONFIG)) else {
                return Vec::new();
            };
            let remote = mcp::Server::all_in(&json, &json.root).filter(mcp::Server::is_remote);
            remote.map(|server| mcp::spelled_in_tools(&server.name, None)).collect()
        });
        servers.iter().any(|server| server == entry.server)
            || (self.session.launch.is_remote() && ACTION.own_servers.contains(&entry.server))
    }
}

impl Team<'_> {
    fn direct(&self, effect: &Effect, means: Means) -> Reach {
        Reach::first(self.members.iter().map(|member| member.lend(|hand| hand.reach(effect, means))))
    }

    /// Spares the search for a way to plant code, which differs from effect to effect, where nothing can be written.
    pub(super) fn may_write(&self, path: &Path) -> bool {
        self.by_any_means(&Effect::Write(path.to_owned())).level() != Level::Closed
    }

    /// Without the help of a file that something else runs.
    pub(super) fn by_any_means(&self, effect: &Effect) -> Reach {
        let find = || self.direct(effect, Means::Plain).or_else(|| self.direct(effect, Means::Programs));
        self.known.borrow_mut().entry(effect.clone()).or_insert_with(find).clone()
    }
}
