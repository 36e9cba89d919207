use std::path::{Path, PathBuf};

use crate::cli::input::read_stdin;
use crate::cli::options::Options;
use crate::finding::Severity;
use crate::report::Format;
use crate::source::{Failure, File, Result, Sources, paths};
use crate::text::all_of;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("fixing").multiple(true))]
pub struct Check {
    /// Files and folders to check, or `-` for standard input [default: the working directory]
    #[arg(value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// The path that standard input stands for
    #[arg(long, value_name = "PATH")]
    pub(super) stdin_filename: Option<PathBuf>,
    /// Report on everything that is loaded, not only on the paths
    #[arg(long)]
    pub(super) all_scopes: bool,
    /// Pass when there is nothing to check
    #[arg(long)]
    pub(super) allow_empty: bool,
    /// Run as a Claude Code hook: its JSON on standard input, findings on standard error, exit 2
    #[arg(long, conflicts_with_all = ["paths", "stdin_filename", "fixing"])]
    pub(super) from_hook: bool,

    /// Run only these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = "Rules")]
    pub(super) select: Vec<String>,
    /// Do not run these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = "Rules")]
    pub(super) ignore: Vec<String>,
    /// Exit 1 on a finding of this severity or above
    #[arg(long, value_name = "SEVERITY", default_value = "error", help_heading = "Rules")]
    pub(super) fail_on: Severity,
    /// Report only findings that this git revision did not have
    #[arg(long, value_name = "REV", help_heading = "Rules")]
    pub(super) new_since: Option<String>,
    /// Read the configuration from this git revision
    #[arg(long, value_name = "REV", help_heading = "Rules")]
    pub(super) config_from: Option<String>,

    /// Apply the fixes that leave every agent as it is
    #[arg(long, group = "fixing", help_heading = "Fixes")]
    pub(super) fix: bool,
    /// Also apply the fixes that change an agent to what its author meant
    #[arg(long, requires = "fixing", help_heading = "Fixes")]
    pub(super) unsafe_fixes: bool,
    /// Print the fixes as a patch, and write nothing
    #[arg(long, group = "fixing", help_heading = "Fixes")]
    pub(super) dry_run: bool,

    /// How to print the findings
    #[arg(long, default_value = "human", help_heading = "Output")]
    pub(super) format: Format,
    /// Show notes too
    #[arg(long, help_heading = "Output")]
    pub(super) show_notes: bool,
    /// List the findings that an [[exception]] waives
    #[arg(long, help_heading = "Output")]
    pub(super) show_waived: bool,
    /// Show every finding in full, however often its rule repeats
    #[arg(long, short, help_heading = "Output")]
    pub(super) verbose: bool,
    /// Only count the findings of each rule
    #[arg(long, help_heading = "Output")]
    pub(super) statistics: bool,

    #[command(flatten)]
    pub(super) options: Options,
}

impl Check {
    /// The absolute paths, and the one among them that standard input stands for.
    pub(super) fn resolve_paths(&self, cwd: &Path, sources: &mut Sources) -> Result<(Vec<PathBuf>, Option<PathBuf>)> {
        let (stdin, named): (Vec<_>, Vec<_>) = self.paths.iter().partition(|path| *path == Path::new("-"));
        let mut found: Vec<_> =
            named.into_iter().flat_map(|path| expand_wildcards(path)).map(|path| paths::absolute(cwd, path)).collect();
        let missing: Vec<_> = found
            .iter()
            .filter(|path| path.symlink_metadata().is_err())
            .map(|path| paths::display(cwd, path))
            .collect();
        if !missing.is_empty() {
            return Err(Failure::new(format!(
                "{} {} not exist",
                all_of(&missing),
                if missing.len() == 1 { "does" } else { "do" }
            )));
        }
        let buffer = self.stdin_filename.as_ref().map(|path| paths::absolute(cwd, path));
        match &buffer {
            Some(path) => {
                sources.set_buffer(File::new(path, read_stdin()?));
                found.insert(0, path.clone());
            }
            None if stdin.is_empty() => {}
            None => {
                return Err(Failure::new("`-` needs --stdin-filename")
                    .help("a file is judged in its context, so it needs a path"));
            }
        }
        Ok((found, buffer))
    }
}

/// Windows shells leave wildcards to the program.
fn expand_wildcards(path: &Path) -> Vec<PathBuf> {
    let pattern = path.to_str().filter(|text| cfg!(windows) && text.contains(['*', '?']));
    let matches: Vec<_> =
        pattern.and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten().flatten().collect();
    if matches.is_empty() { vec![path.to_owned()] } else { matches }
}
