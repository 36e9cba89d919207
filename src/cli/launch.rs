//! The flags that choose a session, Claude Code's own among them.

use crate::host::{CATALOG, Flag, GivenSettings, JsonFile, Launch, Layer, Session};
use crate::project::Workflows;
use crate::rules::wording::Worded;
use crate::source::{Failure, Located, Result, Sources, paths};
use crate::text::{code, one_of};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Session")]
pub struct LaunchFlags {
    /// `terminal`, `auto`, or a workflow's step as `ci:FILE:JOB` [default: terminal]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// The folder is not trusted, as with `claude -p` in a fresh clone
    #[arg(long)]
    untrusted: bool,
    /// The session's mode, as for Claude Code
    #[arg(long, value_name = "MODE", value_parser = mode)]
    permission_mode: Vec<&'static str>,
    /// Start in the bypass mode, as for Claude Code
    #[arg(long, overrides_with = "dangerously_skip_permissions")]
    dangerously_skip_permissions: bool,
    /// More allow rules, as for Claude Code
    #[arg(long = "allowedTools", visible_alias = "allowed-tools", value_name = "RULES")]
    allowed_tools: Vec<String>,
    /// More deny rules, as for Claude Code
    #[arg(long = "disallowedTools", visible_alias = "disallowed-tools", value_name = "RULES")]
    disallowed_tools: Vec<String>,
    /// Offer only these built-in tools, as for Claude Code
    #[arg(long, value_name = "TOOLS")]
    tools: Vec<String>,
    /// Settings above the local ones, as for Claude Code
    #[arg(long, value_name = "JSON|FILE")]
    settings: Vec<String>,
    /// Which of `user`, `project` and `local` are read, as for Claude Code
    #[arg(long, value_name = "SOURCES", value_parser = sources)]
    setting_sources: Vec<String>,
    /// The agent that the main session runs as, as for Claude Code
    #[arg(long, value_name = "ID")]
    agent: Vec<String>,
}

impl LaunchFlags {
    /// The session that `--session` names, with the other flags on top of its own.
    pub fn choose(&self, terminal: &Session, workflows: &Workflows) -> Result<Session> {
        let is_named = |session: &&Session| self.session.as_ref().is_none_or(|id| session.launch.id.to_string() == *id);
        let Some(session) =
            std::iter::once(terminal).find(is_named).or_else(|| workflows.sessions(terminal).find(is_named))
        else {
            let ids: Vec<_> =
                workflows.sessions(terminal).map(|session| code(&session.launch.id.to_string())).collect();
            let message = format!("no session here is called {}", code(self.session.as_deref().unwrap_or_default()));
            return Err(Failure::new(message).help(format!("the sessions here are {}", ids.join(", "))));
        };
        self.apply(session.duplicate())
    }

    fn apply(&self, session: Session) -> Result<Session> {
        let mut launch = session.launch.clone();
        launch.is_trusted &= !self.untrusted;
        let bypass = self.dangerously_skip_permissions.then_some(CATALOG.permission_modes.bypass.as_str());
        let modes: Vec<_> = self.permission_mode.iter().copied().chain(bypass).map(str::to_owned).collect();
        for (flag, name, values) in [
            (Flag::Mode, "--permission-mode", &modes),
            (Flag::Allowed, "--allowedTools", &self.allowed_tools),
            (Flag::Disallowed, "--disallowedTools", &self.disallowed_tools),
            (Flag::Tools, "--tools", &self.tools),
            (Flag::Sources, "--setting-sources", &self.setting_sources),
            (Flag::Agent, "--agent", &self.agent),
        ] {
            values.iter().for_each(|value| launch.add_flag(flag, &Located::labelled(name, value)));
        }
        // Claude Code takes only the last.
        if let Some(value) = self.settings.last() {
            add_settings(&mut launch, value, &session)?;
        }
        if launch.layers.len() == session.launch.layers.len() && self.setting_sources.is_empty() && !self.untrusted {
            return Ok(session);
        }
        let session = session.relaunched(launch);
        match self.agent.last().filter(|id| session.winner(id).is_none()) {
            Some(id) => {
                Err(Failure::new(format!("no agent here is called {}", code(id)))
                    .help("`lineup-lint agents` lists them"))
            }
            None => Ok(session),
        }
    }
}

fn add_settings(launch: &mut Launch, value: &str, session: &Session) -> Result<()> {
    let unusable = |why: String| Failure::new(format!("cannot use --settings: {why}"));
    let (json, folder) = match GivenSettings::read(&Located::labelled("--settings", value)) {
        Err(error) => return Err(unusable(error.value.message)),
        // Claude Code saves such settings outside the project.
        Ok(GivenSettings::Inline(json)) => (json, std::env::temp_dir()),
        Ok(GivenSettings::Path(path)) => {
            let path = paths::absolute(&session.place.cwd, path);
            let read = JsonFile::read(&Sources::default(), &path)
                .ok_or_else(|| unusable(format!("{} does not exist", path.display())))?;
            (read.map_err(|problem| unusable(problem.fault.what()).at(problem.span))?, paths::absolute(&path, ".."))
        }
    };
    launch.add_layer(json, Layer::Given, Some(&folder));
    Ok(())
}

fn mode(name: &str) -> std::result::Result<&'static str, String> {
    let modes = &CATALOG.permission_modes;
    modes.canonical(name).ok_or_else(|| format!("use {}", one_of(&modes.order)))
}

fn sources(names: &str) -> std::result::Result<String, &'static str> {
    let is_known = names.split(',').map(str::trim).all(|name| name.is_empty() || Layer::of_source(name).is_some());
    if is_known { Ok(names.to_owned()) } else { Err("use user, project or local, with commas between them") }
}
