//! Turns one step's inputs into the launch that the action makes of them.

use std::sync::Arc;

use super::arguments::{Arguments, has_expression, replace_expressions, sealed};
use super::{Ignored, Starters, Step};
use crate::host::permissions::Place;
use crate::host::{ACTION, CATALOG, DEFAULT_MODE, Doubt, Flag, Launch, Layer, SessionId};
use crate::source::{File, Located, Sources, Span, Spanned};
use crate::syntax::{Entry, Node};
use crate::text::near_miss;

pub(super) struct Reader<'a> {
    file: &'a Arc<File>,
    /// The workflow, the job and the step.
    owners: [&'a Node; 3],
    pub sources: &'a Sources,
    pub place: &'a Place,
    uses: Span,
    is_base: bool,
    /// It is a version before 1.
    is_old: bool,
    pub launch: Launch,
    /// The flags that the loosest and the strictest reading add, where there is doubt.
    pub loosest: Vec<(Flag, String)>,
    pub strictest: Vec<(Flag, String)>,
    ignored: Vec<Spanned<Ignored>>,
}

impl<'a> Reader<'a> {
    /// `None` for a step that does not use the action.
    pub fn new(file: &'a Arc<File>, owners: [&'a Node; 3], sources: &'a Sources, place: &'a Place) -> Option<Self> {
        let uses = owners[2].get("uses")?;
        let written = uses.text()?.trim().to_ascii_lowercase();
        let (name, version) = written.split_once('@')?;
        let is_base = ACTION.base_actions.contains(&name);
        if !is_base && name != ACTION.action {
            return None;
        }
        let launch = Launch { is_trusted: false, can_ask: false, ..Launch::default() };
        let (loosest, strictest, ignored) = Default::default();
        let uses = file.span(uses.range.clone());
        let mut reader =
            Self { file, owners, sources, place, uses, is_base, is_old: false, launch, loosest, strictest, ignored };
        reader.is_old = reader.is_old_version(version);
        Some(reader)
    }

    /// A commit does not show its version. Then the comment beside it may, or else the inputs.
    fn is_old_version(&self, version: &str) -> bool {
        let rest = self.file.slice(self.uses.range.end..self.file.line_around(self.uses.range.end).end);
        let by_name = [version, rest.trim_start_matches([' ', '#']).trim()].into_iter().find_map(|name| match name {
            _ if name == "beta" || name.starts_with("v0") => Some(true),
            _ if name == "main" || name.starts_with('v') => Some(false),
            _ => None,
        });
        by_name.unwrap_or_else(|| {
            self.input("claude_args").is_none() && ACTION.removed_inputs.keys().any(|name| self.input(name).is_some())
        })
    }

    pub fn read(mut self, id: SessionId) -> Step {
        self.launch.id = id;
        let prompt = self.input(if self.is_old && !self.is_base { "direct_prompt" } else { "prompt" });
        self.add_own_flags(prompt.as_ref());
        let own_layers = self.launch.layers.len();
        if self.is_old {
            for (name, flag) in [("allowed_tools", Flag::Allowed), ("disallowed_tools", Flag::Disallowed)] {
                let Some(list) = self.input(name) else { continue };
                let lines = list.text.lines().filter_map(|line| line.split('#').next());
                self.add_rules(flag, &lines.map(|line| list.part(line)).collect::<Vec<_>>());
            }
        } else {
            self.note_unknown_inputs();
        }
        if let Some(value) = self.input("claude_args")
            && (!self.is_old || self.is_base)
        {
            self.add_arguments(Arguments::split(&value));
        }
        if let Some(value) = self.input("settings") {
            self.add_settings(&value, Layer::User);
        }
        for name in ACTION
            .running_inputs
            .iter()
            .filter(|name| self.is_old || !ACTION.removed_inputs.contains_key(*name))
            .collect::<Vec<_>>()
        {
            let Some(value) = self.input(name) else { continue };
            self.add_key(name, &[value]);
        }
        let starters = self.starters();
        let written = self.launch.layers[own_layers..].to_vec();
        if self.launch.doubt.is_some() {
            self.launch.extremes = Vec::from([&self.loosest, &self.strictest].map(|flags| {
                let mut extreme = Launch { doubt: None, ..self.launch.clone() };
                flags
                    .iter()
                    .for_each(|(flag, value)| extreme.add_flag(*flag, &Located::labelled("an expression", value)));
                extreme
            }));
        }
        Step { span: self.uses, launch: self.launch, written, starters, prompt, ignored: self.ignored }
    }

    fn inputs(&self) -> &'a [Entry] {
        self.owners[2].get("with").map_or(&[], Node::entries)
    }

    /// `None` if it is empty, as it is for the action.
    fn input(&self, name: &str) -> Option<Located> {
        let node = &self.inputs().iter().rfind(|input| input.key.eq_ignore_ascii_case(name))?.node;
        let text = node.scalar().filter(|text| !text.trim().is_empty())?;
        let mut span = self.file.span(node.range.clone());
        if span.text().starts_with(['|', '>']) {
            span.range.start += span.text().find('\n').unwrap_or_default();
        }
        Some(sealed(Located::new(&text, &span)))
    }

    /// What the action passes by itself. The step's own flags come after these, and so win.
    fn add_own_flags(&mut self, prompt: Option<&Located>) {
        if self.is_base {
            return;
        }
        let (tracking, signing) = (self.input("track_progress"), self.input("use_commit_signing"));
        let is_on = |switch: &Option<Located>| switch.as_ref().is_some_and(|switch| switch.text == "true");
        let mut flags = vec![
            (Flag::Allowed, ACTION.mention_rules),
            (Flag::Allowed, if is_on(&signing) { ACTION.signing_rules } else { ACTION.git_rules }),
        ];
        if self.is_old {
            flags.push((Flag::Allowed, ACTION.old_rules));
            flags.extend((!is_on(&signing)).then_some((Flag::Allowed, ACTION.old_git_rules)));
            let allowed = self.input("allowed_tools").map(|list| list.text).unwrap_or_default();
            let denied = ACTION
                .old_denials
                .iter()
                .filter(|tool| !allowed.split([',', '\n']).any(|entry| entry.trim() == **tool));
            flags.extend(denied.map(|tool| (Flag::Disallowed, *tool)));
        } else {
            flags.push((Flag::Mode, ACTION.mention_mode));
        }
        // A prompt that is nothing but an expression may turn out empty.
        let may_be_empty =
            prompt.filter(|prompt| replace_expressions(&prompt.text, |_| String::new()).trim().is_empty());
        if self.is_old || prompt.is_none() || is_on(&tracking) {
            for (flag, value) in flags {
                self.launch.add_flag(flag, &Located::standing_for(value, &self.uses));
            }
            if let Some(signing) = signing.filter(|signing| has_expression(&signing.text)) {
                self.doubt(Doubt::Expression, signing.span());
                self.loosest.push((Flag::Allowed, ACTION.signing_rules.to_owned()));
                self.strictest.push((Flag::Disallowed, ACTION.git_rules.to_owned()));
            }
        } else if let Some(cause) = may_be_empty.or(tracking.as_ref().filter(|tracking| has_expression(&tracking.text)))
        {
            self.doubt(Doubt::Expression, cause.span());
            self.add_key("may-answer-mentions", &[Located::standing_for("true", &cause.span())]);
            self.loosest.extend(flags.into_iter().map(|(flag, value)| (flag, value.to_owned())));
        }
    }

    fn note_unknown_inputs(&mut self) {
        let known = || {
            ACTION
                .inputs
                .shared
                .iter()
                .chain(if self.is_base { &ACTION.inputs.base } else { &ACTION.inputs.action })
                .copied()
        };
        let mut ignored = Vec::new();
        for input in self.inputs().iter().filter(|input| known().all(|name| !name.eq_ignore_ascii_case(&input.key))) {
            let removed = || {
                near_miss(&input.key, ACTION.removed_inputs.keys().copied())
                    .and_then(|name| ACTION.removed_inputs.get(name))
                    .copied()
            };
            let instead = ACTION
                .removed_inputs
                .get(input.key.as_str())
                .copied()
                .or_else(|| near_miss(&input.key, known()))
                .or_else(removed);
            ignored.push(Spanned {
                value: Ignored::Input { name: input.key.clone(), instead },
                span: self.file.span(input.key_range.clone()),
            });
        }
        self.ignored.extend(ignored);
    }

    fn starters(&mut self) -> Starters {
        let mut people = self.input("allowed_non_write_users");
        let scrub = self.owners.iter().rev().find_map(|owner| owner.get("env")?.get(&CATALOG.variables.scrub));
        let scrubs = scrub.and_then(Node::scalar).is_none_or(|value| CATALOG.variables.switch(&value) != Some(false));
        let cause = scrub.map(|node| self.file.span(node.range.clone())).or(people.as_ref().map(Located::span));
        if let Some(cause) = cause
            && scrubs
        {
            self.doubt(Doubt::Scrubbing, cause);
            self.strictest.push((Flag::Mode, DEFAULT_MODE.to_owned()));
        }
        if self.input("github_token").is_none()
            && let Some(list) = people.take()
        {
            self.ignore(Ignored::NeedsToken, list.span());
        }
        let lists = people.into_iter().chain(self.input("allowed_bots")).collect();
        Starters::of(self.owners, if self.is_base { None } else { Some(lists) }, &self.uses)
    }

    pub fn ignore(&mut self, ignored: Ignored, span: Span) {
        self.ignored.push(Spanned { value: ignored, span });
    }
}
