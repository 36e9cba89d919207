//! Routes through hooks, which run by themselves and outside the sandbox.

use std::path::Path;

use serde_json::json;

use super::hand::{Hand, Means};
use super::team::Team;
use super::{Doubt, Effect, Reach, Search};
use crate::host::hooks::script::{self, Roots};
use crate::host::hooks::{Handler, HookGroup, guard};
use crate::host::permissions::Call;
use crate::host::permissions::Door;
use crate::host::{Hooks, JsonFile, layout, mcp};
use crate::source::{Spanned, limits};
use crate::syntax::shell::{Construct, Line};

/// With this status, a tool's hook shows its standard error to the model.
const BLOCKING: u8 = 2;
/// Scripts that call scripts are followed so deep.
const MOST_NESTED: usize = 3;

impl<'a> Search<'a> {
    fn handlers<'t>(&self, team: &'t Team<'a>) -> Vec<(&'t HookGroup, &'t Handler)> {
        if self.session.settings.hooks_disabled().is_some() {
            return Vec::new();
        }
        let mut all: Vec<&Hooks> = self.session.hooks().collect();
        for actor in team.members.iter().map(|member| &member.hand.actor) {
            for own in
                actor.agent.iter().map(|agent| &agent.definition.hooks).chain(actor.skill.map(|skill| &skill.hooks))
            {
                if !own.groups.is_empty() && !all.iter().any(|known| std::ptr::eq(*known, own)) {
                    all.push(own);
                }
            }
        }
        all.into_iter().flat_map(Hooks::handlers).filter(|(_, handler)| !guard::is_guard(handler)).collect()
    }

    pub(super) fn through_hooks(&self, team: &Team<'a>, effect: &Effect) -> Reach {
        let roots = Roots { project: Some(&self.session.place.cwd), plugin: None };
        let handlers = self.handlers(team).into_iter().take(limits::ROUTE_FILES);
        let scripts = handlers.flat_map(|(group, handler)| {
            script::scripts(handler, roots).into_iter().map(move |script| (group, handler, script))
        });
        Reach::first(scripts.filter(|(.., script)| team.may_write(&script.path)).map(|(group, handler, script)| {
            let is_for_tools = matches!(group.event.value.as_str(), "PreToolUse" | "PostToolUse");
            let code = self.script_code(&script.path, None, effect, if is_for_tools { BLOCKING } else { 0 });
            let can_run = !script.needs_execute_bit || self.sources.is_executable(&script.path);
            let is_certain = can_run && handler.condition.is_none() && handler.background.is_none();
            let certain = match code.map(|code| team.by_any_means(&Effect::Put(script.path.clone(), code))) {
                Some(writing) if is_certain && is_for_tools => {
                    let tool = writing.steps().last().map(|step| step.tool.as_str());
                    let has_fired =
                        group.event.value == "PostToolUse" && tool.is_some_and(|tool| group.may_fire_for(tool));
                    if has_fired { writing } else { writing.then(|| self.trigger(team, group, &script.path)) }
                }
                // What such a hook prints does not reach the model.
                Some(writing) if is_certain && group.event.value == "Stop" && !matches!(effect, Effect::Read(_)) => {
                    writing
                }
                _ => Reach::Closed,
            };
            certain.or_else(|| {
                team.by_any_means(&Effect::Write(script.path.clone())).doubted(|| Doubt::Writes(script.path))
            })
        }))
    }

    /// A harmless call that a group's hooks see.
    fn trigger(&self, team: &Team<'a>, group: &HookGroup, script: &Path) -> Reach {
        let members = team.members.iter().filter(|member| group.may_fire_for(member.hand.tool));
        Reach::first(members.map(|member| {
            member.lend(|hand| match hand.tool {
                "Bash" => hand.step("Bash", &Call::command("pwd"), json!({"command": "pwd"})),
                "Write" | "Edit" => hand.reach(&Effect::Write(script.with_file_name("new.txt")), Means::Plain),
                _ => hand.reach(&Effect::Read(script.to_owned()), Means::Plain),
            })
        }))
    }

    /// A hook, a setting or a server whose command may run a changed file.
    pub(super) fn loading_hook(&self, team: &Team<'a>) -> Reach {
        let of_hooks = self
            .handlers(team)
            .into_iter()
            .filter_map(|(group, handler)| Some(Spanned { value: handler.line()?, span: group.event.span.clone() }));
        let of_settings = self.session.settings.commands();
        let config =
            JsonFile::read(self.sources, &self.session.place.cwd.join(layout::MCP_CONFIG)).and_then(Result::ok);
        let servers = config.iter().flat_map(|json| mcp::Server::all_in(json, &json.root));
        let of_servers = servers.filter_map(|server| Some(Spanned { value: server.line()?, span: server.span }));
        // A server starts once, so only a file that it names can be a way to it.
        let names_file = |line: &Spanned<String>| {
            line.value
                .split(' ')
                .any(|word| word.contains('.') && self.sources.kind(&self.session.place.resolve(word)).is_some())
        };
        let mut commands = of_hooks.chain(of_settings).chain(of_servers.filter(names_file));
        let loader = commands.find(|command| self.may_load(team, &command.value, MOST_NESTED));
        loader.map_or(Reach::Closed, |command| Reach::unknown(Doubt::RunsByItself(command.value, command.span), &[]))
    }

    /// False only if each command of the line is known to run no file that the team can change.
    fn may_load(&self, team: &Team<'a>, text: &str, depth: usize) -> bool {
        let line = Line::parse(text);
        let mut commands = line.commands.iter().filter(|command| !command.words.is_empty());
        line.has(Construct::SyntaxError)
            || commands.any(|command| {
                let words: Vec<_> = command.words.iter().map(|word| word.text.as_str()).collect();
                let (door, _) = Door::of_words(&words, false, String::new());
                let Some(script) = door.script().filter(|_| depth > 0) else { return door.loads_project };
                let path = self.session.place.resolve(&script::in_project(&script));
                let Ok(file) = self.sources.read(&path) else { return true };
                !script::is_shell(&file) || team.may_write(&path) || self.may_load(team, &file.text, depth - 1)
            })
    }
}

/// Whether a hook may answer a prompt in a person's place.
pub(super) fn may_approve(group: &HookGroup, handler: &Handler, hand: &Hand) -> bool {
    let Some(line) = handler.line() else { return true };
    let approves = |text: &str| {
        (text.contains("permissionDecision") || text.contains("behavior") || text.contains("decision"))
            && ["allow\"", "allow'", "allow\\\"", "approve\"", "approve'"].iter().any(|word| text.contains(word))
    };
    let session = hand.actor.session;
    let plugin = session
        .plugins
        .iter()
        .map(|plugin| plugin.root.as_path())
        .find(|root| group.event.span.path().starts_with(root));
    let scripts = script::scripts(handler, Roots { project: Some(&session.place.cwd), plugin });
    let mut texts = scripts
        .iter()
        .filter(|script| hand.sources.kind(&script.path).is_some())
        .map(|script| hand.sources.read(&script.path));
    group.event.value == "PermissionRequest"
        || approves(&line)
        || texts.any(|file| file.is_ok_and(|file| approves(&file.text)))
}
