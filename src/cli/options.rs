use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::Config;
use crate::host::Environment;
use crate::rules::RULES;
use crate::source::{Failure, File, Result, Sources, paths};

/// The flags of every command that reads agents.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "Scopes")]
pub struct Options {
    /// Read no managed or user files, no untracked settings.local.json and none of Claude Code's variables
    #[arg(long)]
    pub isolated: bool,
    /// Agents given on the command line, as for Claude Code
    #[arg(long, value_name = "JSON|@FILE")]
    agents: Option<String>,
    /// Load a plugin from a folder, as for Claude Code
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<PathBuf>,
    /// Also load the agents of another project, as for Claude Code
    #[arg(long, value_name = "DIR")]
    add_dir: Vec<PathBuf>,
    /// Read managed settings from here, not from the system's folder
    #[arg(long, value_name = "DIR")]
    managed_dir: Option<PathBuf>,
    /// Use this configuration, not the nearest lineup-lint.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl Options {
    pub fn environment(&self) -> Result<Environment> {
        let cwd = std::env::current_dir()
            .map_err(|error| Failure::new(format!("cannot find the working directory: {error}")))?;
        let folders = |flag: &str, folders: &[PathBuf]| -> Result<Vec<PathBuf>> {
            let folder = |path: &PathBuf| Some(paths::absolute(&cwd, path)).filter(|path| path.is_dir());
            folders
                .iter()
                .map(|path| {
                    folder(path).ok_or_else(|| Failure::new(format!("{flag} {} is not a folder", path.display())))
                })
                .collect()
        };
        let agents = self.agents.as_ref().map(|text| match text.strip_prefix('@') {
            Some(path) => Sources::default()
                .read(&paths::absolute(&cwd, path))
                .map_err(|error| Failure::new(format!("cannot use --agents {text}: {error}"))),
            None => Ok(File::new("--agents", text.as_str())),
        });
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        // The working directory has its links resolved, so on Unix the home folder must too, to be found above it.
        let home = std::env::home_dir().map(|home| if cfg!(unix) { home.canonicalize().unwrap_or(home) } else { home });
        Ok(Environment {
            home: home.map(|home| paths::absolute(&cwd, home)),
            variables: Arc::new(variables.collect()),
            isolated: self.isolated,
            managed_dir: self.managed_dir.as_ref().map(|path| paths::absolute(&cwd, path)),
            agents: agents.transpose()?,
            plugin_dirs: folders("--plugin-dir", &self.plugin_dir)?,
            add_dirs: folders("--add-dir", &self.add_dir)?,
            cwd,
            ..Environment::default()
        })
    }

    /// The configuration for a run that starts at `start`. A named file must exist on the disk, but a revision may lack it.
    pub fn config(&self, sources: &Sources, cwd: &Path, start: &Path) -> Result<Config> {
        let Some(named) = &self.config else { return Config::find(sources, start, &RULES) };
        let path = paths::absolute(cwd, named);
        match Config::load(sources, &path, start, &RULES)? {
            Some(config) => Ok(config),
            None if path.exists() => Ok(Config::default()),
            None => Err(Failure::new(format!("the configuration {} does not exist", named.display()))),
        }
    }
}
