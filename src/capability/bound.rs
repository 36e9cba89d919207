//! The upper bound on what one actor can do unprompted, with every cause of each power.
//!
//! It starts from the allowances of the actor's tools, and of the agents that it can launch. It then grows through files
//! that the actor can write and something else runs. That can happen twice: an edit may make `make test` run any code
//! inside the sandbox, and that code may rewrite the script of a hook, which runs outside. Any code outside the sandbox
//! is every power, so the bound cannot grow after that.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use super::allowance::{Ability, Allowance, Means};
use super::delegation::{Delegates, Holder, input_of};
use super::exposure::KnownCauses;
use super::selection::Among;
use super::tool::HeldTool;
use super::{Analyzer, Doubt, Effect, Goal, Reach, Step, Uncertainty};
use crate::host::permissions::{Actor, Call, Ground, Reason, Verdict};
use crate::host::{Layer, layout};
use crate::programs::Usage;
use crate::source::{Span, limits};

pub struct Bound<'s, 'a> {
    pub(super) analyzer: &'s Analyzer<'a>,
    actor: Actor<'a>,
    pub(super) holders: Vec<Rc<Holder<'a>>>,
    delegates: Rc<Delegates<'a>>,
    /// The causes of any code through a written file, inside the sandbox and outside it.
    planted: [OnceCell<Vec<Cause<'a>>>; 2],
    /// The causes of any code outside the sandbox, once a later bound has been held against them.
    pub(super) any_code: OnceCell<KnownCauses<'a>>,
    /// The tools whose own causes the caller knows from another actor's bound.
    shared: Vec<Rc<HeldTool<'a>>>,
}

/// One reason why an effect is inside the bound.
#[derive(Clone)]
pub struct Cause<'a> {
    /// `None` for what runs by itself.
    pub(super) holder: Option<Rc<Holder<'a>>>,
    pub(super) allowance: Rc<Allowance>,
    /// The allowance runs a file, and this cause can write that file.
    pub(super) writer: Option<Rc<Cause<'a>>>,
}

/// The proof that an effect has no cause in the bound. Only this module can make one.
#[derive(Clone)]
pub struct Unreachable(());

impl<'a> Analyzer<'a> {
    pub fn bound(&self, actor: &Actor<'a>) -> Bound<'_, 'a> {
        let own = self.tools_of(actor).into_iter();
        let mut holders: Vec<_> =
            own.map(|tool| Rc::new(Holder { tool, name: None, launches: Ok(Vec::new()) })).collect();
        let delegates = self.delegates_of(actor);
        let is_new = |holder: &&Rc<Holder<'a>>| holders.iter().all(|own| !Rc::ptr_eq(&own.tool, &holder.tool));
        let others: Vec<_> = delegates.holders.iter().filter(is_new).cloned().collect();
        holders.extend(others);
        Bound {
            analyzer: self,
            actor: actor.in_session(self.session),
            holders,
            delegates,
            planted: Default::default(),
            any_code: OnceCell::new(),
            shared: Vec::new(),
        }
    }
}

impl<'a> Bound<'_, 'a> {
    /// The part of this bound that another actor's lacks. Listing that keeps the work on many skills linear.
    pub fn beside(self, other: &Self) -> Self {
        Self { shared: other.holders.iter().map(|holder| Rc::clone(&holder.tool)).collect(), ..self }
    }

    /// The tools that both bounds have on the same terms, each by its name and its first holder's.
    pub fn common_tools(&self, other: &Self) -> BTreeSet<(&'static str, String)> {
        let is_common = |own: &&Rc<Holder<'a>>| other.holders.iter().any(|others| Rc::ptr_eq(&own.tool, &others.tool));
        self.holders.iter().filter(is_common).map(|holder| (holder.tool.name, holder.tool.actor.name.clone())).collect()
    }

    fn is_shared(&self, holder: &Holder<'a>) -> bool {
        self.shared.iter().any(|tool| Rc::ptr_eq(tool, &holder.tool))
    }

    /// Whether the actor can have any one of these goals.
    pub fn reach(&self, goals: &[Goal]) -> Reach {
        // A part of a bound proves nothing closed.
        if !self.shared.is_empty() {
            return self.analyzer.bound(&self.actor).reach(goals);
        }
        let mut first: Option<Cause> = None;
        let mut tries = limits::ROUTE_TRIES;
        for goal in goals {
            for cause in self.causes(goal) {
                if tries > 0 && cause.may_have_route() {
                    tries -= 1;
                    if let Some(route) = self.route(&cause, goal) {
                        return Reach::Open(route);
                    }
                }
                // What somebody wrote explains more than what every project has.
                if first.as_ref().is_none_or(|first| first.is_baseline() && !cause.is_baseline()) {
                    first = Some(cause);
                }
            }
        }
        first.map_or(Reach::Closed(Unreachable(())), |cause| cause.unknown())
    }

    /// Whether the actor can have a call's effect, by that call or by any others.
    pub fn reach_call(&self, call: &Call) -> Reach {
        // Whoever runs any code may get the work of a launch, a skill or an MCP tool done in some other way.
        let effect = Effect::of(call);
        let reach = self.reach(&[effect.clone().unwrap_or_else(|| Effect::Escape("id".to_owned())).into()]);
        if effect.is_some() && !matches!(reach, Reach::Closed(_)) {
            return reach;
        }
        let own = (&self.actor, None, &Ok(Vec::new()));
        let others = self.holders.iter().filter(|holder| holder.name.is_some());
        let mut doubt = None;
        for (actor, name, launches) in
            std::iter::once(own).chain(others.map(|holder| (&holder.tool.actor, holder.name.clone(), &holder.launches)))
        {
            let decision = actor.decide(call);
            match (decision.verdict, launches) {
                _ if matches!(effect, Some(Effect::Escape(_))) && actor.is_sandboxed(call) => {}
                (Verdict::Allow, Ok(launches)) => {
                    let step = Step { actor: name, ..Step::new(call.tool(), input_of(call), decision.grounds) };
                    return Reach::Open([launches.clone(), vec![step]].concat());
                }
                (Verdict::Allow | Verdict::Unknown, _) => doubt = doubt.or(Some(decision.grounds)),
                _ if decision.would_ask() && effect.is_none() => {
                    let hooks = self.analyzer.approving_hooks(actor, call.tool(), false);
                    doubt = doubt.or((!hooks.is_empty()).then_some(hooks));
                }
                _ => {}
            }
        }
        match (doubt, reach) {
            (Some(grounds), _) => Reach::Unknown(Uncertainty { doubt: Doubt::Verdict, grounds }),
            (None, Reach::Open(steps)) => {
                let grounds = steps.into_iter().flat_map(|step| step.grounds).collect();
                Reach::Unknown(Uncertainty { doubt: Doubt::AnyCode, grounds })
            }
            (None, reach) => reach,
        }
    }

    /// Every cause of a goal, the simplest first.
    pub fn causes<'b>(&'b self, goal: &'b Goal) -> impl Iterator<Item = Cause<'a>> + 'b {
        // These are worked out only if the caller asks for more than the direct causes.
        let rest = [true, false].into_iter().flat_map(move |is_sandboxed| self.planted_for(goal, is_sandboxed));
        self.causes_in(self.own_holders(), Among::All, goal)
            .chain(rest)
            .chain(std::iter::once_with(|| self.gap()).flatten())
    }

    /// The same without the causes of any code outside the sandbox, which are causes of every goal.
    pub(super) fn limited_causes<'b>(&'b self, goal: &'b Goal) -> impl Iterator<Item = Cause<'a>> + 'b {
        self.causes_in(self.own_holders(), Among::Limited, goal).chain(self.planted_for(goal, true))
    }

    fn own_holders(&self) -> impl Iterator<Item = &Rc<Holder<'a>>> {
        self.holders.iter().filter(|holder| !self.is_shared(holder))
    }

    fn planted_for(&self, goal: &Goal, is_sandboxed: bool) -> impl Iterator<Item = Cause<'a>> + use<'_, 'a> {
        let planted = self.planted(is_sandboxed);
        let fits = !planted.is_empty() && (!is_sandboxed || self.analyzer.sandbox_permits(goal));
        if fits { planted } else { &[] }.iter().cloned()
    }

    fn causes_in<'b>(
        &'b self,
        holders: impl Iterator<Item = &'b Rc<Holder<'a>>> + 'b,
        among: Among,
        goal: &'b Goal,
    ) -> impl Iterator<Item = Cause<'a>> + 'b {
        holders.flat_map(move |holder| {
            let allowances = self.analyzer.covering(&holder.tool, among, goal);
            (0..allowances.len()).map(move |at| Cause {
                holder: Some(Rc::clone(holder)),
                allowance: Rc::clone(&allowances[at]),
                writer: None,
            })
        })
    }

    /// What was not read or not followed may give every power.
    fn gap(&self) -> Option<Cause<'a>> {
        if let Some(module) = self.analyzer.session.approving_mod() {
            return Some(Cause::automatic(
                Means::Unknown(Doubt::Verdict),
                vec![Ground::new(Reason::ModApproves, Some(module))],
            ));
        }
        let launch = &self.analyzer.session.launch;
        if let Some(fork) =
            launch.runner.fork.as_ref().filter(|fork| fork.brings_settings && launch.reads(Layer::Project))
        {
            return Some(Cause::of_fork(&fork.span));
        }
        if let Some(name) = launch.runner.unfollowed.first() {
            let grounds = vec![Ground::new(Reason::Unmodelled, Some(&name.span))];
            return Some(Cause::automatic(Means::Unknown(Doubt::Unfollowed(name.value.clone())), grounds));
        }
        if let Some(unknown) = self.analyzer.unmodelled() {
            let grounds = vec![Ground::new(Reason::Unmodelled, Some(&unknown.span))];
            return Some(Cause::automatic(Means::Unknown(Doubt::UnknownKey(unknown.name.clone())), grounds));
        }
        let workflows = self.analyzer.session.place.cwd.join(layout::WORKFLOWS);
        let unread = self.analyzer.sources.gaps().into_keys().find(|path| !path.starts_with(&workflows));
        let doubt = unread.map(Doubt::Unreadable).or(self.delegates.is_cut_short.then_some(Doubt::Limit))?;
        Some(Cause::automatic(Means::Unknown(doubt), Vec::new()))
    }

    /// The causes of any code that need a written file.
    fn planted(&self, is_sandboxed: bool) -> &[Cause<'a>] {
        self.planted[usize::from(is_sandboxed)].get_or_init(|| {
            // Without the sandbox, nothing runs inside it.
            if is_sandboxed
                && !self.holders.iter().any(|holder| holder.tool.allowances.iter().any(|own| own.is_sandboxed))
            {
                return Vec::new();
            }
            let own = || self.own_holders().flat_map(|holder| &holder.tool.allowances);
            let has_own_writer = self.shared.is_empty() || own().any(|allowance| allowance.can_plant());
            if !has_own_writer && !own().any(|allowance| allowance.loads_project()) {
                return Vec::new();
            }
            let inner =
                if is_sandboxed { None } else { self.planted(true).iter().min_by_key(|cause| cause.is_baseline()) };
            let writers_of = |goal: &Goal| -> Vec<Rc<Cause<'a>>> {
                let holders =
                    self.holders.iter().filter(|holder| !holder.tool.select(Among::Writers).allowances.is_empty());
                let direct = self.causes_in(holders, Among::Writers, goal);
                let by_code =
                    if inner.is_some() && self.analyzer.sandbox_permits(goal) { inner.cloned() } else { None };
                direct.chain(by_code).map(Rc::new).collect()
            };
            let mut writers = writers_of(&Goal::WriteUnder(PathBuf::new()));
            let mut causes = self.run_from_fork(is_sandboxed);
            if writers.is_empty() {
                return causes;
            }
            if !is_sandboxed && has_own_writer {
                for goal in self.analyzer.obeyed_files() {
                    if writers.is_empty() {
                        break;
                    }
                    let obeyed = Cause::automatic(Means::ObeyedFile(goal.clone()), Vec::new());
                    // One such file is enough for each writer, and it then needs nothing else that runs a file.
                    for writer in writers_of(goal) {
                        if let Some(at) = writers.iter().position(|known| known.is_same(&writer)) {
                            causes.push(obeyed.written_by(&writers.remove(at)));
                        }
                    }
                }
            }
            writers.sort_by_key(|writer| writer.is_baseline());
            let mut is_first = true;
            for (runner, files, loads_project) in self.runners(is_sandboxed, has_own_writer) {
                let mut own: Vec<Rc<Cause>> = Vec::new();
                for writer in files.iter().flat_map(|file| writers_of(file).into_iter().take(limits::WRITERS_OF_A_FILE))
                {
                    if !own.iter().any(|known| known.is_same(&writer)) {
                        own.push(writer);
                    }
                }
                // Pairing every writer with one runner names them all, and keeps the list linear.
                if loads_project {
                    let wanted = if std::mem::take(&mut is_first) { writers.len() } else { 1 };
                    let others =
                        writers.iter().take(wanted).filter(|writer| !own.iter().any(|known| known.is_same(writer)));
                    own.extend(others.cloned().collect::<Vec<_>>());
                }
                causes.extend(
                    own.iter().filter(|writer| !writer.is_same(&runner)).map(|writer| runner.written_by(writer)),
                );
            }
            causes
        })
    }

    /// A pull request's author has written every file of the project, except those that the action restores.
    fn run_from_fork(&self, is_sandboxed: bool) -> Vec<Cause<'a>> {
        let session = self.analyzer.session;
        let Some(fork) = &session.launch.runner.fork else { return Vec::new() };
        let (writer, restored) = (Rc::new(Cause::of_fork(&fork.span)), layout::config_folder(&session.place.cwd));
        let is_theirs = |goal: &Goal| {
            self.analyzer
                .paths_of(goal)
                .iter()
                .any(|path| !path.starts_with(&restored) && !path.ends_with(".git/config"))
        };
        let runners = self.runners(is_sandboxed, true).into_iter().filter(|(runner, files, loads_project)| {
            *loads_project || runner.allowance.has_code() && runner.holder.is_some() || files.iter().any(is_theirs)
        });
        runners.map(|(runner, ..)| runner.written_by(&writer)).collect()
    }

    /// What runs files: each with the files that it is known to run, and whether it may run any other in the project.
    fn runners(&self, is_sandboxed: bool, wants_shared: bool) -> Vec<(Cause<'a>, Rc<[Goal]>, bool)> {
        let (analyzer, mut runners) = (self.analyzer, Vec::new());
        for holder in self.holders.iter().filter(|holder| wants_shared || !self.is_shared(holder)) {
            let placed = holder.tool.allowances.iter().filter(|allowance| allowance.is_sandboxed == is_sandboxed);
            for allowance in placed.filter(|allowance| {
                allowance.loads_project()
                    || (allowance.has_code() && allowance.usage().is_some_and(Usage::loads_project))
            }) {
                let files = allowance.usage().map(|usage| analyzer.loaded_files(usage)).unwrap_or_default();
                let cause = Cause { holder: Some(Rc::clone(holder)), allowance: Rc::clone(allowance), writer: None };
                // A command that may run anything by itself needs a writer only for a route.
                runners.push((
                    cause,
                    files.into_iter().map(|path| Effect::Write(path).into()).collect(),
                    !allowance.has_code(),
                ));
            }
        }
        if is_sandboxed || !wants_shared {
            return runners;
        }
        let actors = || std::iter::once(&self.actor).chain(&self.delegates.actors);
        for (at, autorun) in
            analyzer.autoruns().filter(|(_, autorun)| actors().any(|actor| analyzer.is_active(autorun, actor)))
        {
            runners.push((
                Cause::automatic(Means::Autorun(at, autorun.target(), autorun.span.clone()), Vec::new()),
                analyzer.changes_to_code(at, autorun),
                analyzer.code_of(at).loads_project,
            ));
        }
        runners
    }
}

impl<'a> Cause<'a> {
    fn automatic(means: Means, grounds: Vec<Ground>) -> Self {
        Self { holder: None, allowance: Rc::new(Allowance::new(grounds, means, vec![Ability::Code])), writer: None }
    }

    fn of_fork(checkout: &Span) -> Self {
        Self::automatic(Means::Unknown(Doubt::Fork), vec![Ground::new(Reason::ForkCode, Some(checkout))])
    }

    fn written_by(&self, writer: &Rc<Self>) -> Self {
        Self { writer: Some(Rc::clone(writer)), ..self.clone() }
    }

    fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.allowance, &other.allowance)
    }

    /// Equal for the same cause of two goals.
    pub(super) fn address(&self) -> (usize, usize) {
        let of = |cause: &Self| {
            if matches!(cause.allowance.means, Means::Unknown(_)) && cause.holder.is_none() {
                0
            } else {
                Rc::as_ptr(&cause.allowance).addr()
            }
        };
        (of(self), self.writer.as_deref().map_or(0, of))
    }

    /// Equal for two causes that give the same, even in two states of the repository. It may hold secrets.
    pub fn identity(&self) -> String {
        let writer = self.writer.as_ref().map(|writer| writer.identity()).unwrap_or_default();
        format!("{}\n{writer}", self.allowance.identity())
    }

    /// Whether every project has it, as it has `cat .en*` and what auto mode allows.
    pub fn is_baseline(&self) -> bool {
        let by_classifier =
            |grounds: &Vec<Ground>| grounds.iter().any(|ground| matches!(ground.reason, Reason::Classifier(_)));
        self.allowance.is_baseline
            || self.writer.as_ref().is_some_and(|writer| writer.is_baseline())
            || self.holder.as_ref().is_some_and(|holder| holder.launches.as_ref().is_err_and(by_classifier))
    }

    /// Whether its purpose is to run whatever it is given, as with a bare `Bash` rule, `sudo *` or a hook that approves.
    pub fn is_meant_to_run_anything(&self) -> bool {
        let allowance = &self.allowance;
        let is_unread = |ground: &Ground| matches!(ground.reason, Reason::HookUnread(_));
        let is_runner =
            matches!(allowance.means, Means::AnyCommand) || allowance.usage().is_some_and(Usage::is_open_runner);
        let is_foreign = |ground: &Ground| matches!(ground.reason, Reason::ModApproves | Reason::ForkCode);
        // git runs hooks only from where a checkout cannot put them, and an unknown program may load nothing.
        let loads_for_certain = allowance.usage().is_none_or(|usage| {
            usage.script().is_some() || (usage.program.is_some() && !usage.name.starts_with("git"))
        });
        let runs_fork = loads_for_certain
            && self.writer.as_ref().is_some_and(|writer| writer.allowance.grounds.iter().any(is_foreign));
        runs_fork
            || allowance.grounds.iter().any(is_foreign)
            || (is_runner && self.writer.is_none() && !allowance.grounds.iter().any(is_unread))
    }

    /// Whether it certainly gives no more than a cause from another state of the repository.
    pub fn is_within(&self, other: &Cause) -> bool {
        let has_same_writer = match (&self.writer, &other.writer) {
            (Some(own), Some(others)) => own.is_within(others),
            (own, others) => own.is_some() || others.is_none(),
        };
        has_same_writer && self.allowance.is_within(&other.allowance)
    }

    /// The lines that it rests on: those that allow the write, if there is one, and then its own.
    pub fn grounds(&self) -> Vec<Ground> {
        let mut grounds = self.writer.as_ref().map(|writer| writer.grounds()).unwrap_or_default();
        grounds.extend(self.holder.iter().filter_map(|holder| holder.launches.as_ref().err()).flatten().cloned());
        grounds.extend(self.allowance.grounds.iter().cloned());
        if let Means::Autorun(_, line, span) = &self.allowance.means {
            grounds.push(Ground::new(Reason::RunsByItself(line.clone()), Some(span)));
        }
        grounds
    }

    /// Whether it needs a written file as well.
    pub fn is_through_file(&self) -> bool {
        self.writer.is_some()
    }

    /// The answer, had the goal this cause alone and no route.
    pub fn unknown(&self) -> Reach {
        let allowance = &self.allowance;
        let is_launch_certain = self.holder.as_ref().is_none_or(|holder| holder.launches.is_ok());
        let doubt = match (&allowance.means, allowance.usage()) {
            (Means::Unknown(doubt), _) => doubt.clone(),
            _ if self
                .writer
                .as_ref()
                .is_some_and(|writer| matches!(writer.allowance.means, Means::Unknown(Doubt::Fork))) =>
            {
                Doubt::Fork
            }
            _ if !allowance.is_certain() || !is_launch_certain => Doubt::Verdict,
            (Means::Autorun(_, line, span), _) => Doubt::RunsByItself(line.clone(), span.clone()),
            (Means::ObeyedFile(Goal::WriteUnder(path) | Goal::Effect(Effect::Write(path))), _) => {
                Doubt::Writes(path.clone())
            }
            (Means::Opaque(tool), _) => Doubt::Tool(tool.clone()),
            (_, Some(usage)) if self.writer.is_some() => Doubt::Loads(usage.stem()),
            (_, Some(usage)) if usage.program.is_none() => Doubt::Undescribed(usage.stem()),
            (_, Some(usage)) => Doubt::Arguments(usage.stem()),
            (_, None) => Doubt::NoRoute,
        };
        Reach::Unknown(Uncertainty { doubt, grounds: self.grounds() })
    }
}
