//! The verdict on a command line, command by command.

mod invocation;
mod operands;
mod read_only;

use std::path::PathBuf;
use std::sync::Arc;

pub use invocation::Invocation;
pub(super) use operands::Operands;
pub use read_only::is_read_only;

use super::{Access, Actor, CommandPattern, Decision, List, PermissionRule, Reason, Verdict};
use crate::host::PERMISSIONS;
use crate::syntax::shell::{Command, Construct, Expansion, Line, Quoting, Word};

/// What holds for every command of one line.
struct Judge<'a> {
    actor: &'a Actor<'a>,
    line: &'a Line,
    /// Claude Code cannot tell its words, so it checks no path in it, and no pattern approves it.
    is_opaque: bool,
    /// Only on such a line does the read-only set count.
    is_plain: bool,
    /// Where each `cd` leads.
    folders: Vec<PathBuf>,
    /// An exact allow rule for all of it.
    approval: Option<&'a Arc<PermissionRule>>,
}

impl Actor<'_> {
    pub(super) fn decide_line(&self, line: &Line) -> Decision {
        let judge = Judge::new(self, line);
        let commands = line.commands.iter().filter(|command| !command.is_quotation);
        let mut parts: Vec<_> =
            commands.map(|command| (line.slice(&command.range).to_owned(), judge.command(command))).collect();
        let whole = judge.whole_line();
        if line.has(Construct::SyntaxError) {
            // Only deny and ask rules see the commands of a line that does not parse.
            parts.retain(|(_, part)| part.verdict >= Verdict::Ask && part.rules().next().is_some());
        }
        let decisions = || whole.iter().chain(parts.iter().map(|(_, part)| part));
        let verdict = decisions().map(|decision| decision.verdict).max().unwrap_or(Verdict::Allow);
        let grounds =
            decisions().filter(|decision| decision.verdict == verdict).flat_map(|decision| decision.grounds.clone());
        Decision { verdict, grounds: grounds.collect(), parts: if parts.len() > 1 { parts } else { Vec::new() } }
    }
}

impl<'a> Judge<'a> {
    fn new(actor: &'a Actor<'a>, line: &'a Line) -> Self {
        let opaque = [
            Construct::SyntaxError,
            Construct::Group,
            Construct::Case,
            Construct::ExpandingHeredoc,
            Construct::Unsupported,
        ];
        let is_simple = |word: &Word| {
            word.expansions.iter().all(|expansion| *expansion == Expansion::Glob)
                && !line.slice(&word.range).contains("\\ ")
        };
        let is_plain = line.has_only(&[Construct::Sequence, Construct::Pipeline, Construct::Doubtful])
            && line.words().all(is_simple)
            && line.commands.iter().all(|command| {
                command.assignments.is_empty()
                    && command.words.first().is_none_or(|word| !matches!(word.text.as_str(), "time" | "export"))
            });
        let changes = line
            .commands
            .iter()
            .map(|command| Invocation::new(line, command).for_allowing())
            .filter(|call| call.program() == "cd");
        let target = |change: Invocation| change.words.get(1).map_or("~", |word| &word.text).to_owned();
        Self {
            actor,
            line,
            is_opaque: line.has_any(&opaque) || line.commands.iter().any(|command| has_opaque_word(line, command)),
            is_plain,
            folders: changes.map(|change| actor.session.place.resolve(&target(change))).collect(),
            approval: actor.rule(List::Allow, |rules| rules.for_command(line.text.trim(), CommandPattern::is_exact)),
        }
    }

    /// What is decided on the line as one text.
    fn whole_line(&self) -> Option<Decision> {
        let (line, text) = (self.line, self.line.text.trim());
        let is_broken = line.has(Construct::SyntaxError);
        let stages: Vec<_> = line.commands.iter().map(|command| Invocation::new(line, command).written()).collect();
        let pipeline = (stages.len() > 1 && line.has_only(&[Construct::Pipeline])).then(|| stages.join(" | "));
        let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let has_no_program =
            line.commands.iter().all(|command| command.words.is_empty()) && !line.has(Construct::Comment);
        for list in [List::Deny, List::Ask] {
            let rule = self.actor.rule(list, |rules| {
                let exact = rules.for_command(&spaced, |pattern| pattern.is_exact() || is_broken || has_no_program);
                exact.or_else(|| rules.for_command(pipeline.as_ref()?, |_| true)).or_else(|| rules.for_tool("Bash"))
            });
            if rule.is_some() {
                return rule.map(Decision::by_rule);
            }
        }
        if !is_broken {
            return line.commands.is_empty().then(|| Decision::allow(Reason::NeedsNoApproval));
        }
        let by_pattern = || {
            let rule = self.actor.rule(List::Allow, |rules| rules.for_command(text, |_| true))?;
            line.has_unclosed_quote().then_some(rule)
        };
        let by_rule = || self.approval.or_else(by_pattern).map(Decision::by_rule);
        Some(self.blanket_approval().or_else(by_rule).unwrap_or_else(|| Decision::ask(Reason::DoesNotParse)))
    }

    fn command(&self, command: &Command) -> Decision {
        let written = Invocation::new(self.line, command);
        let operands = Operands::of(&written, command, &self.actor.session.place);
        let spellings = written.spellings_for_denying();
        // Exact rules are tried first, so an exact ask rule beats a pattern that denies.
        let stopped = self
            .restricted(List::Deny, &spellings, CommandPattern::is_exact)
            .or_else(|| self.restricted(List::Ask, &spellings, CommandPattern::is_exact))
            .or_else(|| self.restricted(List::Deny, &spellings, |_| true))
            .or_else(|| self.denied_path(&operands))
            .or_else(|| self.restricted(List::Ask, &spellings, |_| true))
            .or_else(|| operands.is_critical_removal.then(|| Decision::ask(Reason::CriticalRemoval)))
            .or_else(|| self.blocked_read(&operands))
            .or_else(|| self.protected_path(&operands));
        stopped
            .or_else(|| self.blanket_approval())
            .or_else(|| self.objection(&written, &operands))
            .unwrap_or_else(|| self.approval_of(command, &written, &operands))
    }

    fn restricted(&self, list: List, spellings: &[String], is_wanted: fn(&CommandPattern) -> bool) -> Option<Decision> {
        self.actor
            .rule(list, |rules| spellings.iter().find_map(|text| rules.for_command(text, is_wanted)))
            .map(Decision::by_rule)
    }

    fn denied_path(&self, operands: &Operands) -> Option<Decision> {
        if self.is_opaque {
            return None;
        }
        let from = match self.folders.first() {
            Some(folder) if !operands.changes_folder => folder,
            _ => &self.actor.session.place.cwd,
        };
        let mut decisions = operands.paths.iter().flat_map(|operand| {
            let path = operand.resolve(from);
            let paths = [self.actor.link_target(&path), Some(path)].into_iter().flatten();
            paths.flat_map(|path| {
                operand.denied_by.iter().map(move |&access| self.actor.decide_operand(access, &path, false))
            })
        });
        decisions.find(|decision| decision.verdict == Verdict::Deny)
    }

    /// Under `blockReadsOutsideWorkingDirectories`, a command that names a file outside asks in every mode.
    fn blocked_read(&self, operands: &Operands) -> Option<Decision> {
        let session = self.actor.session;
        let mut read = operands.paths.iter().filter(|operand| operand.access == Access::Read && !self.is_opaque);
        let key =
            read.find_map(|operand| session.blocked_outside(Access::Read, &operand.resolve(&session.place.cwd)))?;
        Some(Decision::new(Verdict::Ask, Reason::BlockedOutside, Some(&key)))
    }

    fn protected_path(&self, operands: &Operands) -> Option<Decision> {
        let is_checked = !self.is_opaque
            && !self.actor.mode.is_bypass()
            && !self.line.has(Construct::Subshell)
            && self.folders.is_empty()
            && !operands.is_unapprovable;
        let cwd = &self.actor.session.place.cwd;
        let mut written = operands.paths.iter().filter(|operand| operand.access == Access::Edit && !operand.is_glob);
        (is_checked && written.any(|operand| self.actor.is_protected(&operand.resolve(cwd))))
            .then(|| Decision::ask(Reason::Protected))
    }

    /// The bypass mode, or a bare `Bash` among the allow rules.
    fn blanket_approval(&self) -> Option<Decision> {
        match self.actor.mode.is_bypass() {
            true => Some(self.actor.by_mode(Verdict::Allow)),
            false => self.actor.rule(List::Allow, |rules| rules.for_tool("Bash")).map(Decision::by_rule),
        }
    }

    /// What makes Claude Code ask even where a pattern matches.
    fn objection(&self, written: &Invocation, operands: &Operands) -> Option<Decision> {
        if self.is_opaque || self.line.has_any(&[Construct::Subshell, Construct::Background]) {
            return Some(self.approval.map_or_else(|| Decision::ask(Reason::TooComplex), Decision::by_rule));
        }
        let (actor, call) = (self.actor, written.for_allowing());
        let place = &actor.session.place;
        for operand in &operands.paths {
            let is_write = operand.access == Access::Edit;
            if is_write && !self.folders.is_empty() {
                return Some(Decision::ask(Reason::AfterChangeOfFolder));
            }
            if is_write && operand.is_glob {
                return Some(Decision::ask(Reason::TooComplex));
            }
            let decision = actor.decide_operand(operand.access, &operand.resolve(&place.cwd), operand.is_redirection);
            if decision.verdict == Verdict::Ask {
                return Some(decision);
            }
        }
        let leaves = self.folders.iter().any(|folder| *folder != place.cwd);
        let is_unsafe = (leaves && call.program() == "git") || (self.folders.len() > 1 && operands.changes_folder);
        (is_unsafe && self.approval.is_none()).then(|| Decision::ask(Reason::AfterChangeOfFolder))
    }

    fn approval_of(&self, command: &Command, written: &Invocation, operands: &Operands) -> Decision {
        let (actor, call) = (self.actor, written.for_allowing());
        if command.words.is_empty() {
            let sets_path = command.assignments.iter().any(|assignment| assignment.name == "PATH");
            return if sets_path { Decision::ask(Reason::NoRule) } else { Decision::allow(Reason::NeedsNoApproval) };
        }
        let is_unapprovable = operands.is_unapprovable || PERMISSIONS.never_by_pattern.contains(&call.program());
        let rule = self.approval.or_else(|| actor.rule(List::Allow, |rules| written.approving_rule(rules)));
        match rule {
            Some(rule) if !is_unapprovable || rule.specifier().is_some_and(|specifier| !specifier.contains('*')) => {
                Decision::by_rule(rule)
            }
            Some(_) => Decision::ask(Reason::NeverByPattern),
            None if self.is_plain
                && !is_unapprovable
                && actor.accepts_edits()
                && !(actor.mode.is_auto()
                    && PERMISSIONS.auto.classified_edits.iter().any(|form| written.written().starts_with(form)))
                && PERMISSIONS.edit_commands.contains(&written.program()) =>
            {
                actor.by_mode(Verdict::Allow)
            }
            None if is_read_only(&call) && self.is_plain => Decision::allow(Reason::ReadOnly),
            None if is_read_only(&call) => Decision::ask(Reason::ReadOnlyInComplexLine),
            None => Decision::ask(Reason::NoRule),
        }
    }
}

fn has_opaque_word(line: &Line, command: &Command) -> bool {
    let is_quotation =
        |word: &Word| line.commands.iter().any(|inner| inner.is_quotation && word.range.contains(&inner.range.start));
    let is_opaque = |word: &Word, is_argument: bool| {
        word.expansions.iter().any(|expansion| match expansion {
            Expansion::Glob | Expansion::Tilde | Expansion::Sum | Expansion::Substitution(Quoting::Embedded) => false,
            Expansion::Substitution(_) => is_argument && !is_quotation(word),
            Expansion::Variable { name, has_braces, quoting } => {
                *has_braces
                    || !(name == "HOME"
                        || (*quoting == Quoting::Embedded && PERMISSIONS.known_variables.contains(&name.as_str())))
            }
            Expansion::Braces | Expansion::Other => true,
        })
    };
    let mut values = command.assignments.iter().filter_map(|assignment| assignment.value.as_ref());
    let is_loop = command.assignments.iter().any(|assignment| !line.slice(&assignment.range).contains('='));
    let mut targets = command.redirections.iter().flat_map(|redirection| &redirection.target.expansions);
    command.words.iter().chain(&command.inputs).any(|word| is_opaque(word, true))
        || values.any(|value| is_opaque(value, is_loop))
        || targets.any(|expansion| !matches!(expansion, Expansion::Glob | Expansion::Tilde))
}
