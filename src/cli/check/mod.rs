//! `check`, which reports, fixes or answers a hook.

mod arguments;
mod fixing;
mod hook;
mod job;
mod many;

pub use arguments::Check;

use super::Status;
use crate::host::layout;
use crate::project::{Request, by_repository};
use crate::source::{Result, Sources};
use crate::{config, rules};

impl Check {
    pub fn run(self) -> Result<Status> {
        self.select.iter().chain(&self.ignore).try_for_each(|name| config::check_selector(name, &rules::RULES))?;
        let mut environment = self.options.environment()?;
        if self.from_hook {
            return hook::run(&self, environment);
        }
        // A fix can be written only to a file that is checked out.
        let mut sources = if self.fix { Sources::default() } else { Sources::work_tree(&environment.cwd)? };
        let (paths, buffer) = self.resolve_paths(&environment.cwd, &mut sources)?;
        // A policy is checked by its name, wherever its draft is kept.
        environment.managed_dir =
            environment.managed_dir.or_else(|| paths.iter().find_map(|path| layout::managed_folder_of(path)));
        let repositories =
            by_repository(if paths.is_empty() { std::slice::from_ref(&environment.cwd) } else { &paths });
        if repositories.len() > 1 && buffer.is_none() {
            return many::run(&self, environment, repositories);
        }
        let job = self.job(
            environment,
            Request { paths, all_scopes: self.all_scopes, adopts_files: true, tracked: Vec::new() },
        )?;
        if self.fix || self.dry_run {
            return fixing::run(&self, &job, sources, buffer.as_deref());
        }
        let workspace = std::thread::scope(|scope| {
            // It mostly waits for git.
            scope.spawn(|| self.about(&job));
            job.load(&sources)
        });
        let analysis = job.analyse(&workspace);
        let status = self.finish(&job, &analysis);
        // The process is about to end, and freeing every file first would take a tenth of the run.
        std::mem::forget((workspace, analysis));
        status
    }
}
