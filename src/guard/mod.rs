//! The PreToolUse hook that holds each agent to its own list and its role. It only ever refuses.

mod flags;
mod input;
pub mod install;

use std::path::Path;

use flags::HostFlags;
pub use input::{HookInput, Unusable};

use crate::config::Config;
use crate::host::frontmatter::Reading;
use crate::host::permissions::skill_refusal;
use crate::host::permissions::{Bounds, Call, Refusal, refusal};
use crate::host::teams::TeamState;
use crate::host::{CATALOG, Definition, Environment, Scope, Session, UnreadReason, layout, transcripts};
use crate::lineup::{LINEUP, Setup};
use crate::project::LocalPlugins;
use crate::source::{Failure, Result, Sources, paths};
use crate::text::code;

/// Why the call is refused, if it is. `configuration` finds the roles from a project's folder.
/// A failure refuses a subagent's call too, but not a main session's, in which someone can mend it.
pub fn judge(
    input: &HookInput,
    environment: Environment,
    configuration: impl FnOnce(&Path) -> Result<Config>,
) -> Result<Option<Refusal>> {
    let flags = HostFlags::of(&environment);
    let is_subagent = input.is_subagent() || flags.is_teammate;
    let cwd = paths::absolute(&environment.cwd, &input.cwd);
    let named = environment.variables.get(&CATALOG.hooks.project_variable).filter(|project| !project.is_empty());
    let nearest = || {
        cwd.ancestors()
            .take_while(|folder| Some(*folder) != environment.home.as_deref())
            .find(|folder| layout::config_folder(folder).is_dir())
    };
    let project = named
        .map(|project| paths::absolute(&cwd, project))
        .or_else(|| nearest().map(Path::to_owned))
        .unwrap_or(cwd.clone());
    let config = match configuration(&project) {
        Err(_) if !is_subagent => Config::default(),
        config => config?,
    };
    let environment = flags.apply(Environment { cwd: project, ..environment });
    let judged = definition_id(input, &environment).and_then(|id| judge_as(&id, input, &environment, &config, &cwd));
    if is_subagent { judged } else { Ok(judged.unwrap_or_default()) }
}

/// An in-process teammate's calls carry its name, which the lead chooses, in place of its definition's id.
fn definition_id(input: &HookInput, environment: &Environment) -> Result<String> {
    let name = input.agent_type.clone().filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| Failure::new("the call does not say which agent makes it"))?;
    let Some(agent_id) = &input.agent_id else { return Ok(name) };
    let in_team = || {
        if !agent_id.starts_with(&format!("a{name}-")) {
            return None;
        }
        let user_dir = environment.user_dir()?;
        let teams = TeamState::load(&Sources::default(), &user_dir).teams.into_iter();
        let ours = teams.filter(|team| team.lead_session == input.session_id);
        Some(ours.flat_map(|team| team.members).find(|member| member.name == name)?.agent_type?.value)
    };
    Ok(transcripts::definition_of(&input.transcript_path, agent_id).or_else(in_team).unwrap_or(name))
}

fn judge_as(
    id: &str,
    input: &HookInput,
    environment: &Environment,
    config: &Config,
    cwd: &Path,
) -> Result<Option<Refusal>> {
    let sources = Sources::default();
    let loader = || config.loader(&sources, environment);
    let mut session =
        loader().only_agent(id.rsplit(':').next().unwrap_or(id)).session(Some(&environment.cwd), environment);
    // A skill may fork to any other agent.
    if session.winner(id).is_none() || input.starts_skill() {
        session = loader().session(Some(&environment.cwd), environment);
        LocalPlugins::at(&loader(), &environment.cwd).all.into_iter().for_each(|plugin| session.add_plugin(plugin));
    }
    if id.split_once(':').is_some_and(|(plugin, _)| plugin == LINEUP.plugin) {
        Setup::of_session(&sources, environment, &mut session);
    }
    if let Some(path) = unreadable_file(&session, id) {
        return Err(Failure::new(format!(
            "the definition of {} cannot be read: {}",
            code(id),
            paths::display(&environment.cwd, path)
        )));
    }
    let places: Vec<_> = session.place.in_worktree(cwd).into_iter().chain([session.place.clone()]).collect();
    let refusal_of = |definition: Option<&Definition>, call: &Call| {
        let agent = definition.map(|definition| session.resolve(definition));
        let role = definition.map_or_else(|| config.role_of_id(id), |definition| config.role_of(definition));
        let role = role.map(|role| role as &dyn Bounds);
        let refusals = places.iter().map(|place| refusal(agent.as_ref(), role, call, place, cwd));
        refusals.collect::<Option<Vec<_>>>().and_then(|refusals| refusals.into_iter().next()).or_else(|| match call {
            Call::Skill(name) => skill_refusal(&session, agent.as_ref()?, role, name, input.skill_arguments()),
            _ => None,
        })
    };
    // Which of two files with one name Claude Code took is not known, so both bind.
    let contenders = session.contenders(id);
    let definitions = contenders.iter().copied().map(Some).chain(contenders.is_empty().then_some(None));
    let calls = input.calls(&session.place.moved_to(cwd));
    Ok(definitions.into_iter().find_map(|definition| calls.iter().find_map(|call| refusal_of(definition, call))))
}

/// A file that is, or may be, the agent's, and whose list cannot be told.
fn unreadable_file<'a>(session: &'a Session, id: &str) -> Option<&'a Path> {
    let is_found = session.winner(id).is_some();
    for folder in session.all_folders().filter(|folder| folder.scope != Scope::BuiltIn) {
        let mut unread = folder.unread.iter().filter(|unread| matches!(unread.reason, UnreadReason::Error(_)));
        if let Some(unread) =
            unread.find(|unread| !is_found || id.rsplit(':').next() == Some(&paths::stem(&unread.path)))
        {
            return Some(&unread.path);
        }
        let is_broken = |definition: &&Definition| match definition.frontmatter.reading {
            Reading::Absent(_) => !is_found,
            _ => !definition.is_read_whole() && (definition.loads || folder.named(id).next().is_none()),
        };
        // A file that does not parse has no name but its own.
        let may_be_it = |definition: &&Definition| {
            definition.id == id || (!is_found && definition.file.text.contains(&format!("name: {id}")))
        };
        if let Some(definition) = folder.definitions.iter().filter(may_be_it).find(is_broken) {
            return Some(&definition.file.path);
        }
        if folder.named(id).next().is_some() {
            break;
        }
    }
    None
}
