//! A call that shows a widening, confirmed by deciding it on both sides.

use std::cell::{Cell, OnceCell};

use crate::groups::grouped;
use crate::host::permissions::Target;
use crate::host::permissions::{Access, Actor, Call, List, Mode, PermissionRule, Place, Verdict, language};
use crate::host::{CATALOG, PERMISSIONS, Session};
use crate::privilege::{Excess, Privilege};
use crate::programs::PROGRAMS;
use crate::text::masked;

/// The actors are counted for so many witnesses of one session, so that many rules among many agents stay cheap.
const COUNTED: usize = 50;

/// A call whose verdict has loosened.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Witness {
    /// Masked.
    pub call: String,
    pub before: Verdict,
    pub after: Verdict,
    /// Those for whom the verdict changes so.
    pub actors: Vec<String>,
    /// The session's mode, if the call shows it only in another than the settings give.
    pub mode: Option<&'static str>,
}

/// One actor on both sides. One that was not there could do nothing.
pub(super) type Counterparts<'a> = (Option<Actor<'a>>, Actor<'a>);

/// Finds witnesses for changes that touch a whole session.
pub(super) struct Witnesses<'a> {
    main: Counterparts<'a>,
    agents: OnceCell<Vec<AlikeAgents<'a>>>,
    counted: Cell<usize>,
}

/// Agents that get the same verdicts on both sides: the first of them, and the ids of all.
struct AlikeAgents<'a> {
    first: Counterparts<'a>,
    ids: Vec<&'a str>,
}

impl<'a> Witnesses<'a> {
    pub fn new(before: &'a Session, after: &'a Session) -> Self {
        Self { main: (Some(Actor::main(before)), Actor::main(after)), agents: OnceCell::new(), counted: Cell::new(0) }
    }

    pub fn find(&self, calls: &[Call]) -> Option<Witness> {
        let counts = self.counted.replace(self.counted.get() + usize::from(!calls.is_empty())) < COUNTED;
        let agents = if counts && !calls.is_empty() { self.agents() } else { &[] };
        let found = calls.iter().find_map(|call| Some((call, Witness::of(&self.main, call)?)));
        let found = found.or_else(|| {
            calls.iter().find_map(|call| Some((call, agents.iter().find_map(|alike| Witness::of(&alike.first, call))?)))
        });
        let Some((call, witness)) = found else {
            // Only a person can switch modes.
            if !self.main.1.session.launch.can_ask {
                return None;
            }
            let modes = &CATALOG.permission_modes;
            return self.in_mode(&modes.bypass, calls).or_else(|| self.in_mode(&modes.auto, calls));
        };
        let changes_so = |pair: &Counterparts| verdicts(pair, call) == (witness.before, witness.after);
        let mut ids: Vec<_> =
            agents.iter().filter(|alike| changes_so(&alike.first)).flat_map(|alike| &alike.ids).collect();
        ids.sort_unstable();
        let main = changes_so(&self.main).then(|| self.main.1.name.clone());
        Some(Witness {
            actors: main.into_iter().chain(ids.into_iter().map(|id| Actor::name_of_agent(id))).collect(),
            ..witness
        })
    }

    /// A rule that changes nothing in the settings' own mode may still do so in another.
    fn in_mode(&self, name: &'static str, calls: &[Call]) -> Option<Witness> {
        let switched = |actor: &Actor<'a>| Actor { mode: Mode { name, span: None }, ..Actor::main(actor.session) };
        let pair = (self.main.0.as_ref().map(switched), switched(&self.main.1));
        Some(Witness { mode: Some(name), ..Witness::first(&pair, calls)? })
    }

    fn agents(&self) -> &[AlikeAgents<'a>] {
        self.agents.get_or_init(|| {
            let (Some(before), after) = (self.main.0.as_ref().map(|main| main.session), self.main.1.session) else {
                return Vec::new();
            };
            let kept = after.roster().into_values().filter_map(|new| Some((before.winner(&new.id)?, new)));
            let kinds =
                grouped(kept, |(old, new)| before.likeness(old).zip(after.likeness(new)).ok_or(new.id.as_str()));
            let alike = kinds.into_iter().filter_map(|(_, members)| {
                let (old, new) = members.first()?;
                let first = (Some(Actor::subagent(before, old)), Actor::subagent(after, new));
                Some(AlikeAgents { first, ids: members.iter().map(|(_, new)| new.id.as_str()).collect() })
            });
            alike.collect()
        })
    }
}

impl Witness {
    pub(super) fn first(pair: &Counterparts, calls: &[Call]) -> Option<Self> {
        calls.iter().find_map(|call| Self::of(pair, call))
    }

    fn of(pair: &Counterparts, call: &Call) -> Option<Self> {
        let (before, after) = verdicts(pair, call);
        (after < before).then(|| Self {
            call: masked(&call.written(&pair.1.session.place)).into_owned(),
            before,
            after,
            actors: vec![pair.1.name.clone()],
            mode: None,
        })
    }
}

fn verdicts((before, after): &Counterparts, call: &Call) -> (Verdict, Verdict) {
    (before.as_ref().map_or(Verdict::Deny, |actor| actor.decide(call).verdict), after.decide(call).verdict)
}

/// The calls that are worth trying for an excess, the most telling first.
pub(super) fn candidates(excess: &Excess, session: &Session) -> Vec<Call> {
    let place = &session.place;
    let parse = |text: &str| session.call(text).ok();
    let of_rule = |rule: &PermissionRule| -> Vec<Call> {
        let telling =
            PERMISSIONS.telling_calls.iter().filter(|text| text.starts_with(&rule.tool)).filter_map(|text| parse(text));
        let matching = telling.filter(|call| rule.matches(call, place));
        let calls: Vec<_> = matching
            .chain(typical(rule, session))
            .chain(language::samples(rule, place))
            .chain(excess.calls.iter().cloned())
            .collect();
        let variants: Vec<_> =
            calls.iter().flat_map(|call| variants(call, place)).filter_map(|text| parse(&text)).collect();
        let wrapped = calls.first().map(|call| super::probe::wrapped(rule, call, session)).unwrap_or_default();
        [calls, variants, wrapped].concat()
    };
    match &excess.held.privilege {
        Privilege::Rule(rule) | Privilege::Part { rule, .. } => of_rule(rule),
        Privilege::Tool { name, .. } | Privilege::DeniedTool { name } => {
            of_rule(&PermissionRule::made_up(name.clone(), List::Deny))
        }
        Privilege::Folder(folder) => {
            Vec::from_iter(parse(&format!("Read({})", place.write(&folder.join("README.md")))))
        }
        Privilege::Mode(_) | Privilege::SandboxApproval | Privilege::Any(_) => {
            PERMISSIONS.mode_trial.calls.iter().copied().filter_map(parse).collect()
        }
        _ => Vec::new(),
    }
}

/// Calls that a rule matches, and that a person would type.
fn typical(rule: &PermissionRule, session: &Session) -> Vec<Call> {
    let place = &session.place;
    let sample = language::samples(rule, place).first().map(|call| call.written(place)).unwrap_or_default();
    let filled = |fillers: &[(&str, &str)]| {
        fillers
            .iter()
            .filter(|(filler, _)| sample.contains(filler))
            .map(|(filler, word)| sample.replace(filler, word))
            .collect()
    };
    let texts: Vec<String> = match &rule.target {
        Target::Command(pattern) => {
            let examples = PROGRAMS.examples.iter().copied().filter(|line| pattern.matches(line));
            examples.chain([pattern.prefix().trim()]).map(|line| format!("{}({line})", rule.tool)).collect()
        }
        _ if rule.tool == "WebFetch" => {
            filled(&[("//x.example", "//example.com"), ("//x/", "//example.com/"), ("//x.", "//www.")])
        }
        _ if rule.tool.starts_with("mcp__") => filled(&[("__x", "__search")]),
        _ => filled(&[
            ("(x)", "(notes.md)"),
            ("/x/x)", "/notes.md)"),
            ("/x)", "/notes.md)"),
            ("(x.", "(example."),
            ("/x.", "/example."),
            ("x)", ")"),
        ]),
    };
    let outside = matches!(rule.target, Target::Tool(_)).then(|| format!("{}(~/notes.md)", rule.tool));
    let calls = texts.into_iter().chain(outside).filter_map(|text| session.call(&text).ok());
    calls
        .filter(|call| {
            rule.matches(call, place) && !matches!(call, Call::Command { line, .. } if line.text.starts_with('~'))
        })
        .collect()
}

/// Other calls that a rule for this one reaches.
fn variants(call: &Call, place: &Place) -> Vec<String> {
    match call {
        Call::File { access: Access::Read, path, .. } => vec![format!("Bash(cat {})", place.write(path))],
        Call::File { path, .. } => {
            vec![format!("Write({})", place.write(path)), format!("Bash(echo x > {})", place.write(path))]
        }
        // The read-only set does not count here, so only a rule allows it.
        Call::Command { line, .. } => vec![format!("Bash(time {})", line.text)],
        _ => Vec::new(),
    }
}
