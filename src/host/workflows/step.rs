//! Turns one step's inputs, or one command's flags, into the launch that Claude Code gets.

use super::arguments::{Arguments, has_expression, replace_expressions, sealed};
use super::command_line::Start;
use super::holdings::{self, Holdings};
use super::site::{Block, Site};
use super::{Ignored, Starters, Step};
use crate::host::layout;
use crate::host::permissions::Place;
use crate::host::{ACTION, CATALOG, DEFAULT_MODE, Flag, ForkCheckout, Launch, LaunchDoubt, Layer, SessionId};
use crate::programs::Usage;
use crate::source::{Located, Sources, Span, Spanned, paths};
use crate::syntax::Entry;
use crate::syntax::shell::{Line, Word};
use crate::text::near_miss;

pub(super) struct StepReader<'a> {
    site: &'a Site<'a>,
    step: Block<'a>,
    pub sources: &'a Sources,
    pub place: &'a Place,
    uses: Span,
    /// It is the base action or a plain command, which adds nothing and checks nobody.
    is_base: bool,
    /// It is a version before 1.
    is_old: bool,
    pub answers_mentions: bool,
    pub launch: Launch,
    /// The flags that the loosest and the strictest reading add, where there is doubt.
    pub loosest: Vec<(Flag, String)>,
    pub strictest: Vec<(Flag, String)>,
    ignored: Vec<Spanned<Ignored>>,
}

impl<'a> StepReader<'a> {
    pub fn new(site: &'a Site<'a>, step: Block<'a>, uses: Span, sources: &'a Sources, place: &'a Place) -> Self {
        let launch = Launch { is_trusted: false, can_ask: false, ..Launch::default() };
        let (loosest, strictest, ignored) = Default::default();
        Self {
            site,
            step,
            sources,
            place,
            uses,
            is_base: true,
            is_old: false,
            answers_mentions: false,
            launch,
            loosest,
            strictest,
            ignored,
        }
    }

    /// `None` for a step that uses neither the action nor anything like it.
    pub fn of_action(site: &'a Site<'a>, step: Block<'a>, sources: &'a Sources, place: &'a Place) -> Option<Self> {
        let uses = step.node.get("uses")?;
        let written = uses.text()?.trim().to_ascii_lowercase();
        let (name, version) = written.split_once('@')?;
        let mut reader = Self::new(site, step, step.span(uses), sources, place);
        reader.is_base = ACTION.base_actions.contains(&name);
        reader.is_old = reader.is_old_version(version);
        if !reader.is_base && name != ACTION.action {
            let mut keys = step
                .entries("with")
                .iter()
                .chain(step.entries("secrets"))
                .map(|entry| entry.key.to_ascii_lowercase().replace('-', "_"));
            let has_own_input = keys.any(|key| ACTION.telling_inputs.contains(&key.as_str()));
            if !name.contains(ACTION.program) && !has_own_input {
                return None;
            }
            // A fork of the action, or a workflow of another repository, may do anything with its inputs.
            reader.unfollowed("uses", &Located::standing_for(name, &reader.uses));
        }
        Some(reader)
    }

    /// A commit does not show its version. Then the comment beside it may, or else the inputs.
    fn is_old_version(&self, version: &str) -> bool {
        let file = self.step.file;
        let rest = file.slice(self.uses.range.end..file.line_around(self.uses.range.end).end);
        let by_name = [version, rest.trim_start_matches([' ', '#']).trim()].into_iter().find_map(|name| match name {
            _ if name == "beta" || name.starts_with("v0") => Some(true),
            _ if name == "main" || name.starts_with('v') => Some(false),
            _ => None,
        });
        by_name.unwrap_or_else(|| {
            self.input("claude_args").is_none() && ACTION.removed_inputs.keys().any(|name| self.input(name).is_some())
        })
    }

    pub fn read_command(mut self, start: Start, id: (SessionId, String)) -> Step {
        let prompt = match start {
            Start::Command { arguments, prompt, .. } => {
                self.add_arguments(Arguments { all: arguments, comment: None });
                prompt
            }
            Start::Unfollowed(span) => {
                self.unfollowed("script", &Located::standing_for(&paths::name(span.path()), &span));
                None
            }
        };
        self.finish(id, prompt, 0)
    }

    pub fn read_action(mut self, id: (SessionId, String)) -> Step {
        let prompt = self.input(if self.is_old && !self.is_base { "direct_prompt" } else { "prompt" });
        self.add_own_flags(prompt.as_ref());
        let own_layers = self.launch.layers.len();
        if self.is_old {
            for (name, flag) in [("allowed_tools", Flag::Allowed), ("disallowed_tools", Flag::Disallowed)] {
                let Some(list) = self.input(name) else { continue };
                let lines = list.text.lines().filter_map(|line| line.split('#').next());
                self.add_rules(flag, &lines.map(|line| list.part(line)).collect::<Vec<_>>());
            }
        } else if self.launch.runner.unfollowed.is_empty() {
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
            if *name == "plugins" {
                let plugins = value
                    .text
                    .split_whitespace()
                    .map(|id| Spanned { value: id.to_owned(), span: value.part(id).span() });
                self.launch.runner.unfollowed.extend(plugins);
            }
            self.add_key(name, &[value]);
        }
        if let Some(value) = self.input(ACTION.output_input).filter(|value| value.text != "false") {
            self.add_key(ACTION.output_input, &[value]);
        }
        self.finish(id, prompt, own_layers)
    }

    /// The launch's first `own_layers` layers come from the action itself.
    fn finish(mut self, (id, job): (SessionId, String), prompt: Option<Located>, own_layers: usize) -> Step {
        self.launch.id = id;
        if let Some(settings) = self.rewritten_settings() {
            self.unfollowed("script", &settings);
        }
        let starters = self.starters();
        let is_followed = self.launch.doubt.as_ref().is_none_or(|doubt| doubt.value != LaunchDoubt::Unfollowed);
        let given_token = self.input("github_token");
        let holdings = Holdings::of(self.site, self.step, given_token.as_ref(), !self.is_base, self.place);
        let has_id_token = holdings.writes.iter().any(|scope| scope.value == "id-token");
        let lacks_token = if self.is_base || !is_followed || given_token.is_some() || has_id_token {
            None
        } else {
            self.permissions_span()
        };

        // With `allowed_non_write_users`, the action keeps its token out of git's configuration.
        let git_store = self.input("allowed_non_write_users").is_none().then(|| self.place.resolve(ACTION.token_file));
        let runner = &mut self.launch.runner;
        let files = holdings.secrets.iter().filter_map(|secret| secret.file.clone());
        runner.credentials = files.chain(git_store).chain([ACTION.environment_file.into()]).collect();
        runner.fork =
            holdings::fork_checkout(self.site).map(|span| ForkCheckout { span, brings_settings: self.is_base });
        let first_word = prompt.as_ref().and_then(|prompt| prompt.text.split_whitespace().next());
        runner.command = first_word.and_then(|word| word.strip_prefix('/')).map(str::to_owned);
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
        let supplied = self.site.inputs.iter().map(|(_, value)| value.clone()).collect();
        let Self { uses: span, launch, answers_mentions, ignored, .. } = self;
        Step {
            span,
            job,
            launch,
            written,
            starters,
            holdings,
            prompt,
            answers_mentions,
            lacks_token,
            ignored,
            supplied,
        }
    }

    /// A settings file that this step or an earlier one writes, so that the repository's copy no longer tells what it holds.
    fn rewritten_settings(&self) -> Option<Located> {
        let is_settings = |word: &&Word| {
            let mut names = word.text.rsplit('/');
            matches!(names.next(), Some(layout::SETTINGS | layout::LOCAL_SETTINGS))
                && names.next() == Some(layout::CONFIG_FOLDER)
        };
        let steps = self.site.earlier.iter().chain([&self.step]);
        let scripts = steps.filter_map(|step| step.located(step.node.get("run")?));
        scripts.filter(|script| script.text.contains(".claude/settings")).find_map(|script| {
            let line = Line::shared(&script.text);
            let mut written = line.commands.iter().flat_map(|command| {
                let copies = Usage::of_command(command).program.is_some_and(|program| !program.writes.is_empty());
                let targets = command.redirections.iter().filter(|to| to.writes).map(|to| &to.target);
                targets.chain(if copies { command.words.last() } else { None })
            });
            written.find(is_settings).map(|word| Located::new(&word.text, &script.slice(word.range.clone()).span()))
        })
    }

    /// `None` for a reusable workflow that leaves its permissions to a caller in another repository, and for a sketch that
    /// has neither permissions nor a key.
    fn permissions_span(&self) -> Option<Span> {
        match holdings::permissions(self.site) {
            Some((block, entry)) => Some(block.file.span(entry.key_range.clone())),
            None if self.site.events().iter().any(|(name, _)| *name == "workflow_call") => None,
            None if ACTION.key_inputs.iter().all(|name| self.input(name).is_none()) => None,
            None => Some(self.uses.clone()),
        }
    }

    fn inputs(&self) -> &'a [Entry] {
        self.step.entries("with")
    }

    /// `None` if it is empty, as it is for the action.
    fn input(&self, name: &str) -> Option<Located> {
        let node = &self.inputs().iter().rfind(|input| input.key.eq_ignore_ascii_case(name))?.node;
        let value = self.site.filled(&self.step.located(node)?);
        if value.text.trim().is_empty() { None } else { Some(sealed(value)) }
    }

    /// What the action passes by itself. The step's own flags come after these, and so win.
    fn add_own_flags(&mut self, prompt: Option<&Located>) {
        if self.is_base {
            return;
        }
        let tracking = self.input("track_progress");
        // With an SSH key the action signs through git itself, whatever `use_commit_signing` says.
        let signing = if self.input("ssh_signing_key").is_some() { None } else { self.input("use_commit_signing") };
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
            self.answers_mentions = true;
            for (flag, value) in flags {
                self.launch.add_flag(flag, &Located::standing_for(value, &self.uses));
            }
            if let Some(signing) = signing.filter(|signing| has_expression(&signing.text)) {
                self.doubt(LaunchDoubt::Expression, signing.span());
                self.loosest.push((Flag::Allowed, ACTION.signing_rules.to_owned()));
                self.strictest.push((Flag::Disallowed, ACTION.git_rules.to_owned()));
            }
        } else if let Some(cause) = may_be_empty.or(tracking.as_ref().filter(|tracking| has_expression(&tracking.text)))
        {
            self.doubt(LaunchDoubt::Expression, cause.span());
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
                span: self.step.file.span(input.key_range.clone()),
            });
        }
        self.ignored.extend(ignored);
    }

    fn starters(&mut self) -> Starters {
        let mut people = self.input("allowed_non_write_users");
        let scrub = self.site.variables().find(|(_, entry)| entry.key == CATALOG.variables.scrub);
        let scrubs = scrub
            .and_then(|(_, entry)| entry.node.scalar())
            .is_none_or(|value| CATALOG.variables.switch(&value) != Some(false));
        let cause = scrub.map(|(block, entry)| block.span(&entry.node)).or(people.as_ref().map(Located::span));
        if let Some(cause) = cause
            && scrubs
        {
            self.launch.runner.scrubs = true;
            self.doubt(LaunchDoubt::Scrubbing, cause);
            self.strictest.push((Flag::Mode, DEFAULT_MODE.to_owned()));
        }
        if self.input("github_token").is_none()
            && let Some(list) = people.take()
        {
            self.ignore(Ignored::NeedsToken, list.span());
        }
        let lists = people.into_iter().chain(self.input("allowed_bots")).collect();
        Starters::of(self.site, if self.is_base { None } else { Some(lists) }, &self.uses)
    }

    pub fn ignore(&mut self, ignored: Ignored, span: Span) {
        self.ignored.push(Spanned { value: ignored, span });
    }
}
