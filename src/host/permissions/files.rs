//! Reading and writing files.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{Access, Actor, Call, Decision, List, Reason, Verdict};
use crate::host::{MemoryScope, PERMISSIONS, layout};
use crate::source::paths;

impl Actor<'_> {
    /// A deny rule also sees where a link leads, and a link in a working folder is no way out of it.
    pub(super) fn decide_through_links(&self, tool: &'static str, access: Access, path: &Path) -> Decision {
        let written = self.decide_file(tool, access, path);
        let Some(target) = self.link_target(path) else { return written };
        let real = self.decide_file(tool, access, &target);
        let counts =
            real.verdict == Verdict::Deny || (self.in_working_folder(path).is_some() && !self.is_in_memory(path));
        if counts && real.verdict > written.verdict { real } else { written }
    }

    /// `None` unless there is a link on the way.
    pub(super) fn link_target(&self, path: &Path) -> Option<PathBuf> {
        if self.is_stand_in { None } else { self.session.place.through_links(path) }
    }

    fn decide_file(&self, tool: &'static str, access: Access, path: &Path) -> Decision {
        let call = &Call::File { tool, access, path: path.to_owned() };
        let reading = Call::File { tool: "Read", access: Access::Read, path: path.to_owned() };
        // What may not be read may not be edited or searched either.
        let needs_reading = !PERMISSIONS.past_read_rules.contains(&tool);
        let by_reading = || if needs_reading { self.by_list(List::Deny, &reading) } else { None };
        if let Some(denial) = self.by_list(List::Deny, call).or_else(by_reading) {
            return denial;
        }
        if let Some(key) = self.session.blocked_outside(access, path)
            && !self.is_stand_in
        {
            return Decision::new(Verdict::Deny, Reason::BlockedOutside, Some(&key));
        }
        if let Some(question) = self.by_list(List::Ask, call) {
            return question;
        }
        if self.mode.is_bypass() {
            return self.by_mode(Verdict::Allow);
        }
        let is_memory = !self.is_stand_in && self.is_in_memory(path);
        match access {
            Access::Read if is_memory => Decision::allow(Reason::MemoryFolder),
            Access::Read => {
                // What a rule lets an actor edit, it lets it read.
                let editing =
                    || self.rule(List::Allow, |rules| rules.for_path(Access::Edit, path, &self.session.place));
                self.in_working_folder(path)
                    .or_else(|| self.by_list(List::Allow, call))
                    .or_else(|| self.by_list(List::Allow, &reading))
                    .or_else(|| editing().map(Decision::by_rule))
                    .or_else(|| self.has_classifier().then(|| self.by_mode(Verdict::Allow)))
                    .unwrap_or_else(|| Decision::ask(Reason::OutsideWorkingFolders))
            }
            Access::Edit if is_memory && paths::extension(path) == "md" => Decision::allow(Reason::MemoryFolder),
            Access::Edit if !self.is_stand_in && self.is_protected(path) => Decision::ask(Reason::Protected),
            Access::Edit if self.mode.name == "plan" => {
                Decision::new(Verdict::Ask, Reason::Planning, self.mode.span.as_ref())
            }
            Access::Edit => self
                .by_list(List::Allow, call)
                .or_else(|| self.as_accepted_edit(path))
                .unwrap_or_else(|| self.by_default()),
        }
    }

    /// What the path rules make of a file that a shell command names, whatever the command.
    pub fn decide_operand(&self, access: Access, path: &Path, is_redirection: bool) -> Decision {
        let by_rule = |list| self.rule(list, |rules| rules.for_path(access, path, &self.session.place));
        if let Some(rule) = by_rule(List::Deny).or_else(|| by_rule(List::Allow)) {
            return Decision::by_rule(rule);
        }
        if access == Access::Edit && is_redirection {
            return self.as_accepted_edit(path).unwrap_or_else(|| Decision::ask(Reason::Redirection));
        }
        self.in_working_folder(path).unwrap_or_else(|| Decision::ask(Reason::OutsideWorkingFolders))
    }

    pub fn in_working_folder(&self, path: &Path) -> Option<Decision> {
        let (_, span) = self.session.working_folders().find(|(folder, _)| path.starts_with(folder))?;
        Some(Decision::new(Verdict::Allow, Reason::InWorkingFolder, span.as_ref()))
    }

    pub fn accepts_edits(&self) -> bool {
        self.mode.name == "acceptEdits" || self.mode.is_auto()
    }

    pub(super) fn as_accepted_edit(&self, path: &Path) -> Option<Decision> {
        (self.accepts_edits() && self.in_working_folder(path).is_some()).then(|| self.by_mode(Verdict::Allow))
    }

    pub fn is_protected(&self, path: &Path) -> bool {
        static WORKTREES: LazyLock<String> =
            LazyLock::new(|| format!("/{}/{}/", layout::CONFIG_FOLDER, layout::WORKTREES));
        // A project may itself lie in a folder of a protected name.
        let written = ["/", &paths::display(&self.session.place.cwd, path).to_lowercase(), "/"].concat();
        let written = if written.contains(&*WORKTREES) { written.replace(&*WORKTREES, "/") } else { written };
        let mut tails = written.match_indices('/').map(|(at, _)| &written[at + 1..]);
        tails.any(|tail| {
            let after = |name: &&str| tail.strip_prefix(*name)?.strip_prefix('/');
            PERMISSIONS.protected_folders.iter().any(|folder| after(folder).is_some())
                || PERMISSIONS.protected_files.iter().any(|file| after(file) == Some(""))
        })
    }

    /// Any agent's memory counts.
    pub fn is_in_memory(&self, path: &Path) -> bool {
        let place = &self.session.place;
        MemoryScope::ALL
            .iter()
            .filter_map(|scope| scope.root(&place.cwd, Some(&place.user_dir)))
            .any(|root| path.starts_with(root))
    }
}
