//! A command line under the guard: every command must be listed, or harmless.

use std::path::Path;
use std::sync::Arc;

use super::taint::Taint;
use super::{GuardCheck, Obstacle};
use crate::host::PERMISSIONS;
use crate::host::permissions::shell::Operands;
use crate::host::permissions::{Access, Extent, Invocation, PermissionRule, RuleSet, is_read_only};
use crate::programs::PROGRAMS;
use crate::source::paths;
use crate::syntax::shell::{Assignment, Command, Construct, Expansion, Line, Word};

/// One line, with what holds for all its commands.
pub(super) struct LineCheck<'a> {
    pub check: &'a GuardCheck<'a>,
    pub line: &'a Line,
    pub taint: Taint<'a>,
    patterns: RuleSet,
    /// It changes folder, so a relative path may lead anywhere.
    moves: bool,
    /// Where its last command starts.
    last_start: usize,
}

impl GuardCheck<'_> {
    pub(super) fn line_obstacle(&self, line: &Line, allowed: &[Arc<PermissionRule>]) -> Option<Obstacle> {
        let unreadable = [Construct::SyntaxError, Construct::Unsupported, Construct::Case, Construct::Doubtful];
        if let Some(construct) = unreadable.into_iter().find(|construct| line.has(*construct)) {
            return Some(Obstacle::Unreadable(construct));
        }
        if line.words().any(|word| word.expansions.contains(&Expansion::Other)) {
            return Some(Obstacle::Unreadable(Construct::Unsupported));
        }
        let changes_folder = |command: &Command| {
            let call = Invocation::new(line, command).for_allowing();
            matches!(call.program(), "cd" | "pushd" | "popd")
                || (call.program() == "git" && call.words.iter().any(|word| word.text == "-C"))
        };
        let check = LineCheck {
            check: self,
            line,
            taint: Taint::of(line),
            patterns: allowed.iter().cloned().collect(),
            moves: line.commands.iter().any(changes_folder),
            last_start: line.commands.iter().map(|command| command.range.start).max().unwrap_or_default(),
        };
        if let Some(folder) = check.folder_outside_project() {
            return Some(Obstacle::LeavesProject(folder));
        }
        line.commands.iter().find_map(|command| {
            let by_redirection = || {
                let mut redirections = command.redirections.iter();
                redirections.find_map(|redirection| {
                    check.file(if redirection.writes { Access::Edit } else { Access::Read }, &redirection.target)
                })
            };
            check.command(command).or_else(by_redirection)
        })
    }
}

impl LineCheck<'_> {
    fn command(&self, command: &Command) -> Option<Obstacle> {
        let written = Invocation::new(self.line, command);
        if command.words.is_empty() {
            // Each call has a shell of its own, so a variable that is set last affects nothing.
            let is_last = !self.line.has_any(&[Construct::Control, Construct::Negation])
                && self.last_start < command.range.end
                && command.assignments.len() == 1;
            let harmful = command.assignments.iter().find(|assignment| !is_last && !self.is_harmless(assignment));
            return harmful.map(|assignment| Obstacle::Assignment(assignment.name.clone()));
        }
        let plain = self.without_git_options(written);
        let call = plain.as_ref().map_or(written, |words| written.for_allowing().with_words(words));
        if let Some(rule) = written.approving_rule(&self.patterns).or_else(|| call.approving_rule(&self.patterns)) {
            return self.flags(call.innermost(), rule).or_else(|| self.changed_limit(&written, command));
        }
        let call = call.for_allowing();
        if let Some(assignment) = call.assignments.first() {
            return Some(Obstacle::Assignment(assignment.name.clone()));
        }
        self.unlisted(call, command)
    }

    /// Programs take their bearings from some variables in capitals, and zsh from a few in lower case too.
    fn is_harmless(&self, Assignment { name, .. }: &Assignment) -> bool {
        let lower = name.to_lowercase();
        let is_plain = !name.contains(|character: char| character.is_ascii_uppercase());
        PERMISSIONS.safe_variables.contains(&name.as_str())
            || (is_plain && !lower.ends_with("path") && !lower.ends_with("proxy") && !lower.contains("config"))
            || name.split('_').all(|part| PERMISSIONS.guard.scratch_words.contains(&part))
    }

    /// `git --no-pager diff` and `git -C src diff` are `git diff`. `None` if there is no such option.
    fn without_git_options(&self, written: Invocation) -> Option<Vec<Word>> {
        let (git, mut rest) =
            written.for_allowing().words.split_first().filter(|(program, _)| program.text == "git")?;
        let whole = rest.len();
        loop {
            rest = match rest {
                [flag, more @ ..] if PERMISSIONS.guard.git_options.contains(&flag.text.as_str()) => more,
                [flag, folder, more @ ..] if flag.text == "-C" && self.is_in_project(folder) => more,
                _ => break,
            };
        }
        (rest.len() < whole).then(|| std::iter::once(git).chain(rest).cloned().collect())
    }

    /// A listed command runs another project's code once the line has changed to that project's folder.
    fn folder_outside_project(&self) -> Option<String> {
        let GuardCheck { place, cwd, .. } = self.check;
        let calls = || self.line.commands.iter().map(|command| Invocation::new(self.line, command));
        let is_move = |call: &Invocation| matches!(call.for_allowing().program(), "cd" | "pushd");
        let runs_listed = calls()
            .any(|call| !is_move(&call) && call.approving_rule(&self.patterns).is_some() && !is_read_only(&call));
        // The shell keeps its folder for the next call, so a last `cd` counts too.
        if !runs_listed && !calls().next_back().is_some_and(|call| is_move(&call)) {
            return None;
        }
        let real = |path: &Path| paths::real(path).unwrap_or_else(|| paths::absolute(path, ""));
        let (mut folder, homes) = (cwd.to_path_buf(), [real(&place.cwd), real(cwd)]);
        for call in calls().filter(|call| is_move(call) && call.approving_rule(&self.patterns).is_none()) {
            let target = call.for_allowing().words.iter().skip(1).find(|word| !word.is_flag() || word.text == "-");
            let Some(target) = target else { return Some("~".to_owned()) };
            if PERMISSIONS.guard.project_roots.contains(&target.text.as_str()) {
                folder.clone_from(&place.cwd);
                continue;
            }
            folder = real(&folder.join(&target.text));
            if !target.is_literal() || target.text == "-" || !homes.iter().any(|home| folder.starts_with(home)) {
                return Some(target.text.clone());
            }
        }
        None
    }

    fn is_in_project(&self, folder: &Word) -> bool {
        let GuardCheck { place, cwd, .. } = self.check;
        let real = paths::real(&cwd.join(&folder.text)).zip(paths::real(&place.cwd));
        folder.is_literal() && real.is_some_and(|(folder, project)| folder.starts_with(project))
    }

    /// A command that no pattern names passes if it changes nothing, and shows only what the agent may read.
    fn unlisted(&self, call: Invocation, command: &Command) -> Option<Obstacle> {
        let (program, name) = (call.program(), || name_of(&call));
        if matches!(program, "[" | "test") {
            return (!self.taint.is_plain_test(call.words)).then(|| Obstacle::HiddenFlag(name()));
        }
        let is_inert =
            PROGRAMS.named(program).is_some_and(|known| known.is_inert) && call.words.iter().all(Word::is_literal);
        if is_inert || sets_shell_options(&call) || self.taint.is_read_of_own_variables(&call) {
            return None;
        }
        let settled = self.taint.settled(call.words);
        if !is_read_only(&call.with_words(&settled)) {
            let literal: Vec<_> = call.words.iter().filter(|word| word.is_literal()).cloned().collect();
            let hides_flag = literal.len() < call.words.len() && is_read_only(&call.with_words(&literal));
            return Some(if hides_flag { Obstacle::HiddenFlag(name()) } else { Obstacle::Command(name()) });
        }
        if let Some(variable) =
            call.words.iter().chain(&command.inputs).find_map(|word| self.taint.outside_variable(word))
        {
            return Some(Obstacle::ShowsVariable(variable.to_owned()));
        }
        let names_no_file = || {
            let recurses = |word: &Word| {
                word.is_flag()
                    && (word.text.contains(['r', 'R', 'f', 'd']) && program == "grep" || word.text.contains("from"))
            };
            Operands::of(&call, &Command::default(), self.check.place).paths.is_empty()
                && !call.has_hidden_arguments
                && !call.words.iter().any(recurses)
        };
        let reads_nothing = PROGRAMS.named(program).is_some_and(|known| known.is_filter)
            && names_no_file()
            && call.words.iter().all(|word| !word.expansions.contains(&Expansion::Glob));
        (!reads_nothing && !matches!(self.check.bounds.extent("Read"), Extent::Whole))
            .then(|| Obstacle::NeedsRead(name()))
    }

    /// A listed `cp`, `mv` or `rm` is no way to the agent's own limits.
    fn changed_limit(&self, written: &Invocation, command: &Command) -> Option<Obstacle> {
        let operands = Operands::of(written, command, self.check.place).paths;
        let mut changed =
            operands.iter().filter(|operand| operand.denied_by.contains(&Access::Edit) && !operand.is_redirection);
        changed.find_map(|operand| self.check.own_limit(&operand.resolve(self.check.cwd)))
    }

    /// A file that the line reads or writes needs an entry for a file tool.
    pub fn file(&self, access: Access, target: &Word) -> Option<Obstacle> {
        let (check, refused) = (self.check, Some(Obstacle::File(access, target.text.clone())));
        if matches!(target.text.as_str(), "/dev/null" | "/dev/stdout" | "/dev/stderr") {
            return None;
        }
        let is_home = target.expansions == [Expansion::Tilde] && target.text.starts_with("~/");
        let path =
            check.cwd.join(if is_home { check.place.expand_tilde(&target.text) } else { paths::native(&target.text) });
        // Bash opens a connection for `/dev/tcp/…`.
        let is_device = target.text.starts_with("/dev/") || paths::absolute(&path, "").starts_with("/dev");
        if !(target.is_literal() || is_home) || is_device {
            return refused;
        }
        let is_certain = !self.moves || is_home || Path::new(&target.text).is_absolute();
        let is_listed = GuardCheck::tools_for(access).iter().any(|tool| match check.bounds.extent(tool) {
            Extent::Whole => true,
            Extent::Parts(allowed) => is_certain && check.covers(&allowed, &path),
        });
        // After a change of folder, only its name can show that a file is none of the agent's limits.
        let may_be_limit = || {
            !is_certain
                && check.agent.is_some_and(|agent| {
                    let name = paths::name(&path).to_lowercase();
                    name.starts_with("settings") || name == paths::name(&agent.definition.file.path).to_lowercase()
                })
        };
        match access {
            _ if !is_listed => refused,
            Access::Edit if may_be_limit() => Some(Obstacle::OwnLimit(path)),
            Access::Edit => check.own_limit(&path),
            Access::Read => None,
        }
    }
}

pub(super) fn name_of(command: &Invocation) -> String {
    let words = if PROGRAMS.takes_subcommand(command.program()) { 2 } else { 1 };
    command.words.iter().take(words).map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// `set -euo pipefail` only changes when the shell stops.
fn sets_shell_options(call: &Invocation) -> bool {
    let is_harmless = |word: &Word| match word.text.strip_prefix(['-', '+']) {
        Some(letters) => !letters.is_empty() && letters.chars().all(|letter| "euo".contains(letter)),
        None => matches!(word.text.as_str(), "pipefail" | "errexit" | "nounset"),
    };
    call.program() == "set"
        && call.words.len() > 1
        && call.words.iter().skip(1).all(|word| word.is_literal() && is_harmless(word))
}
