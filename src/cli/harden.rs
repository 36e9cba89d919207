use super::launch::LaunchFlags;
use super::options::Options;
use super::{Status, can, output, saving};
use crate::capability::Outcome;
use crate::harden::{Aim, Hardener, SettingsScope};
use crate::host::permissions::{Actor, CallError, Verdict};
use crate::host::{Session, layout};
use crate::report::Places;
use crate::report::harden::HardenReport;
use crate::source::{Failure, Result};
use crate::text::{code, command, one_of};

#[derive(clap::Args)]
pub struct Harden {
    /// What must not happen without a prompt: any-code, credentials, writes-outside, own-limits, any-host, or a
    /// call such as `Read(.env)` [default: the high and critical risks of `audit`]
    #[arg(value_name = "WHAT")]
    aims: Vec<String>,
    /// Change the files, where otherwise the patch is printed
    #[arg(long)]
    write: bool,
    /// A call that must keep running without a prompt, such as `Bash(npm test)`
    #[arg(long, value_name = "CALL")]
    keep: Vec<String>,
    /// Whose settings to change
    #[arg(long, default_value = "project")]
    scope: SettingsScope,
    /// Do without the sandbox, which native Windows does not have
    #[arg(long)]
    no_sandbox: bool,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    options: Options,
}

impl Harden {
    pub fn run(self) -> Result<Status> {
        let here = super::here::Here::load(&self.options)?;
        let (places, place) = (Places { cwd: &here.environment.cwd }, &here.session.place);
        let settings = match self.scope {
            SettingsScope::Project => layout::config_folder(&place.cwd).join(layout::SETTINGS),
            SettingsScope::Local => layout::config_folder(&place.cwd).join(layout::LOCAL_SETTINGS),
            SettingsScope::User => place.user_dir.join(layout::SETTINGS),
        };
        let name = places.path(&settings);
        if self.scope != SettingsScope::User && settings.starts_with(&place.user_dir) {
            return Err(Failure::new(format!("{name} is your own settings file"))
                .help("run `harden` in a project, or add `--scope user`"));
        }
        let is_read = here.session.settings.files.iter().any(|file| file.path == settings);
        if here.environment.isolated && self.scope != SettingsScope::Project && !is_read {
            return Err(Failure::new(format!("--isolated keeps {name} from being read")).help("leave out --isolated"));
        }
        if here.session.settings.files.iter().any(|file| file.path == settings && file.is_void) {
            return Err(Failure::new(format!("Claude Code ignores {name} as it is"))
                .help("`lineup-lint check` says how to mend it"));
        }

        let chosen = self.launch.choose(&here.session, &here.workflows())?;
        let aims = self.aims.iter().map(|text| aim(text, &chosen)).collect::<Result<Vec<_>>>()?;
        let mut kept = Vec::new();
        for text in &self.keep {
            let call = can::read_call(text, &chosen)?;
            if Actor::main(&chosen).decide(&call).verdict != Verdict::Allow {
                output::remark(format!(
                    "warning: {} needs approval already, so --keep changes nothing for it",
                    command(text)
                ));
            }
            kept.push(call);
        }
        let hardener = Hardener {
            sources: &here.sources,
            environment: &here.environment,
            config: &here.config,
            aims: &aims,
            kept: &kept,
            scope: self.scope,
            settings,
            may_use_sandbox: !self.no_sandbox,
            choose: &|terminal, workflows| self.launch.choose(terminal, workflows),
            is_for_one_session: self.launch.session.is_some(),
        };
        let proposal = hardener.propose()?;
        saving::save_all(proposal.after.files.values(), &here.sources, !self.write, places)?;

        // Without --write, standard output holds only the patch, so that it can be piped to `git apply`.
        let report = HardenReport { hardener: &hardener, proposal: &proposal, places, is_written: self.write };
        if self.write {
            output::print(|out| report.write(out))?;
        } else {
            report.write(&mut std::io::stderr()).ok();
        }
        Ok(if proposal.after.leaks.is_empty() { Status::Passed } else { Status::Findings })
    }
}

fn aim(text: &str, session: &Session) -> Result<Aim> {
    if let Ok(outcome) = text.parse() {
        return Ok(Aim::Outcome(outcome));
    }
    session.call(text).map(Aim::Call).map_err(|error| match error {
        CallError::UnknownTool(_) | CallError::Syntax if !text.contains('(') => {
            let outcomes = one_of(Outcome::ALL.map(|outcome| code(&outcome.to_string())));
            Failure::new(format!("{} is nothing that `harden` can close", command(text)))
                .help(format!("name {outcomes}, or a call such as `Read(.env)`"))
        }
        error => can::explain(text, error),
    })
}
