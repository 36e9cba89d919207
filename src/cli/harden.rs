use super::here::Here;
use super::launch::LaunchFlags;
use super::options::Options;
use super::{Status, can, output, saving};
use crate::fix::Fixed;
use crate::harden::{Hardener, Proposal};
use crate::host::{Layer, layout};
use crate::report::Places;
use crate::rules::wording::{Worded, routes};
use crate::source::{Failure, File, Result};
use crate::text::{all_of, code, command};

#[derive(clap::Args)]
pub struct Harden {
    /// The calls whose effects nobody should have unprompted, such as `Read(.env)`
    #[arg(required = true, value_name = "CALL")]
    calls: Vec<String>,
    /// Change the project's settings, where otherwise the patch is printed
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    options: Options,
}

impl Harden {
    pub fn run(self) -> Result<Status> {
        let here = Here::load(&self.options)?.launched(&self.launch)?;
        let (session, places) = (&here.session, Places { cwd: &here.environment.cwd });
        let calls = self.calls.iter().map(|text| session.call(text).map_err(|error| can::explain(text, error)));
        let calls = calls.collect::<Result<Vec<_>>>()?;
        let path = layout::config_folder(&session.place.cwd).join(layout::SETTINGS);
        let name = places.path(&path);
        if path.starts_with(&session.place.user_dir) {
            return Err(Failure::new(format!("{name} is your own settings file")).help("run `harden` in a project"));
        }
        let own = session.settings.files.iter().find(|file| file.layer == Layer::Project);
        let existing = match own.map(|file| (file.is_void, &file.json)) {
            Some((false, Some(json))) if json.file.is_utf8 => Some(json.file.clone()),
            None if here.sources.kind(&path).is_none() => None,
            _ => {
                return Err(Failure::new(format!("{name} is not in force as it is"))
                    .help("`lineup-lint check` says how to mend it"));
            }
        };
        let file = existing.clone().unwrap_or_else(|| File::new(&path, "{}"));
        let Proposal { remedies, after } =
            match (Hardener { session, sources: &here.sources, file, calls: &calls }).propose() {
                Ok(proposal) => proposal,
                Err(leak) => {
                    let (call, why) =
                        (command(&leak.call.written(&session.place)), routes::explain(&leak.reach, &session.place));
                    output::remark(format!("No change to {name} closes {call} for {}: {why}.", code(&leak.actor)));
                    return Ok(Status::Findings);
                }
            };
        let closed = format!(
            "{} closed for every actor in {}",
            all_of(self.calls.iter().map(|call| command(call))),
            code(&session.launch.id.to_string())
        );
        if remedies.is_empty() {
            output::remark(format!("Nothing to change: {closed}."));
            return Ok(Status::Passed);
        }
        match existing {
            Some(before) => saving::save(&Fixed { before, after, fixes: 1 }, &[], !self.write, places)?,
            None => {
                let value: serde_json::Value = serde_json::from_str(&after.text).unwrap_or_default();
                saving::create(&path, &format!("{value:#}\n"), !self.write, places)?;
            }
        }
        output::remark(format!(
            "{} {name}: {closed}. What changes:",
            if self.write { "Wrote" } else { "With this patch to" }
        ));
        remedies.iter().for_each(|remedy| output::remark(format!("  - {}", remedy.what())));
        Ok(Status::Passed)
    }
}
