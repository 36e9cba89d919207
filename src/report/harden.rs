//! What `harden`'s patch means for the people who work in the project: what closes, what changes, and what is left.

use std::io::{self, Write};

use foldhash::HashSet;

use super::{Places, write_wrapped};
use crate::capability::Level;
use crate::groups::grouped;
use crate::harden::{Aim, Hardener, Leak, Proposal, Remedy};
use crate::host::permissions::{Access, List, Reason};
use crate::programs::PROGRAMS;
use crate::project::CiSession;
use crate::rules::wording::exposures::name_of;
use crate::source::paths;
use crate::text::{all_of, code, command, count};

const MOST_LEFT: usize = 8;

pub struct HardenReport<'a> {
    pub hardener: &'a Hardener<'a>,
    pub proposal: &'a Proposal,
    pub places: Places<'a>,
    pub is_written: bool,
}

impl HardenReport<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_wrapped("", "", &self.conclusion(), out)?;
        let (mut changes, mut told) = (Vec::new(), HashSet::default());
        changes.extend(self.proposal.remedies.iter().flat_map(|remedy| self.consequences(remedy)));
        changes.retain(|change: &String| told.insert(change.clone()));
        for (heading, items) in
            [("What changes:", changes), ("What stays open:", self.left()), ("In each session:", self.sessions())]
        {
            if !items.is_empty() {
                writeln!(out, "\n{heading}")?;
            }
            items.iter().try_for_each(|item| write_wrapped("  - ", "    ", item, out))?;
        }
        if !self.is_written && !self.proposal.remedies.is_empty() {
            writeln!(out, "\nNothing was written. Add --write to apply the patch.")?;
        }
        Ok(())
    }

    fn name_of(&self, aim: &Aim) -> String {
        match aim {
            Aim::Outcome(outcome) => code(&outcome.to_string()),
            Aim::Call(call) => command(&call.written(&self.proposal.before.chosen.place)),
        }
    }

    fn conclusion(&self) -> String {
        let (Proposal { before, after, remedies }, aims) = (self.proposal, self.hardener.aims);
        let files = all_of(after.files.keys().map(|path| self.places.path(path)));
        let change = if self.is_written { format!("Changed {files}, which") } else { format!("This patch to {files}") };
        let (names, session) =
            (all_of(aims.iter().map(|aim| self.name_of(aim))), code(&before.chosen.launch.id.to_string()));
        let risks = |leaks: &[Leak]| {
            leaks.iter().filter_map(|leak| leak.risk.as_ref()).map(|(title, _)| title).collect::<HashSet<_>>().len()
        };
        let has = risks(&after.leaks);
        match (aims.is_empty(), remedies.is_empty(), after.leaks.is_empty()) {
            (true, true, true) => {
                "Nothing to change: there is no high or critical risk. `lineup-lint audit` lists the lesser ones."
                    .to_owned()
            }
            (true, true, false) => {
                format!("`harden` has no change to propose, and leaves {}.", count(has, "high or critical risk"))
            }
            (true, false, true) => format!("{change} ends every high and critical risk."),
            (true, false, false) => {
                format!("{change} removes some causes, and leaves {}.", count(has, "high or critical risk"))
            }
            (false, true, true) => {
                format!("Nothing to change: {names} is closed for every actor (main, agents and skills) in {session}.")
            }
            (false, true, false) => format!("No change that `harden` can make closes {names} in {session}."),
            (false, false, true) => {
                format!("{change} leaves {names} closed for every actor (main, agents and skills) in {session}.")
            }
            (false, false, false) => format!("{change} closes only some of the ways to {names} in {session}."),
        }
    }

    fn consequences(&self, remedy: &Remedy) -> Vec<String> {
        let names = |items: &[String]| all_of(items.iter().map(|item| command(item)));
        vec![match remedy {
            Remedy::Deny(rule) => format!("{} is denied.", command(rule)),
            Remedy::Replace { path, rule, with, is_read_only, .. } => {
                let runs = &self.proposal.before.workflows.runs;
                let is_prompt =
                    |run: &CiSession| run.session.prompt_command().is_some_and(|skill| skill.file.path == *path);
                let is_workflow = paths::extension(path).starts_with('y') || runs.iter().any(is_prompt);
                let rest =
                    if is_workflow { "is refused, so check that the job does not need it" } else { "newly asks" };
                // The same rule may go from the settings and from a workflow, with other consequences.
                let rule = match self.proposal.after.files.len() {
                    1 => command(rule),
                    _ => format!("In {}, {}", self.places.path(path), command(rule)),
                };
                match (&with[..], is_read_only) {
                    ([], true) => {
                        format!("{rule} goes. The read-only forms of that command need no rule, and still run.")
                    }
                    ([], false) => format!("{rule} goes. What it allowed {rest}."),
                    _ => format!("{rule} becomes {}. The rest of what it allowed {rest}.", names(with)),
                }
            }
            Remedy::Block(Access::Read) => {
                "Reading outside the project is no longer allowed without asking.".to_owned()
            }
            Remedy::Block(Access::Edit) => {
                "Writing outside the project is no longer allowed without asking.".to_owned()
            }
            Remedy::Sandbox { is_required } => return self.sandbox_consequences(*is_required),
            Remedy::Confine { key, item } => format!("{} is taken out of {}.", command(item), code(key)),
            Remedy::Hosts(hosts) => {
                format!("Commands in the sandbox may reach {}, which lock files or git remotes name.", names(hosts))
            }
            Remedy::Caches(folders) => {
                format!("Commands in the sandbox may write the package caches {}.", names(folders))
            }
            Remedy::AcceptEditsMode => {
                "Sessions start in the `acceptEdits` mode, so a command that no rule allows newly asks.".to_owned()
            }
            Remedy::NoSandboxApproval => {
                "A command that no rule allows newly asks, even inside the sandbox.".to_owned()
            }
        }]
    }

    fn sandbox_consequences(&self, is_required: bool) -> Vec<String> {
        let mut all = vec!["Commands run in the sandbox, and none can ask to leave it. One that needs another host newly asks, and one that writes outside the project fails.".to_owned()];
        let rules = self.proposal.after.terminal.settings.rules(List::Allow).iter();
        let failing = all_of(
            rules
                .filter(|rule| rule.usages().iter().any(|usage| PROGRAMS.fails_in_sandbox(&usage.name)))
                .map(|rule| command(&rule.text)),
        );
        if !failing.is_empty() {
            all.push(format!(
                "The commands of {failing} will fail there, because they need a socket or a key. So will git over SSH."
            ));
        }
        let without = if is_required {
            "Claude Code refuses to start"
        } else {
            "commands run outside it, which keeps the workflows working"
        };
        all.push(format!("Where the sandbox is not available, {without}. Linux and WSL need bubblewrap and socat. For native Windows, use --no-sandbox."));
        all
    }

    /// Each line that still gives an aim or a risk, with the way to change it.
    fn left(&self) -> Vec<String> {
        let (mut lines, mut elsewhere) = (Vec::new(), Vec::new());
        for leak in &self.proposal.after.leaks {
            let rules = leak.lines.iter().filter(|(_, reason)| matches!(reason, Reason::Rule(_)));
            let mut scopes =
                rules.filter_map(|(span, reason)| Some((self.hardener.scope_of(span.path())?, span, reason)));
            let place = leak.span.as_ref().map(|span| format!("{}  ", self.places.line(span))).unwrap_or_default();
            match (scopes.find(|(scope, ..)| *scope != self.hardener.scope), &leak.risk) {
                (Some(found), _) => elsewhere.push(found),
                (None, Some((title, remedy))) if !remedy.starts_with("lineup-lint ") => {
                    lines.push((title.as_str(), format!("{place}{title}. By hand: {remedy}.")))
                }
                (None, Some(_)) if leak.is_by_command() => {
                    lines.push(("", format!("{place}{}. By hand: allow only the exact commands.", leak.message)))
                }
                (None, _) => lines.push(("", format!("{place}{}.", leak.message))),
            }
        }
        let mut seen = HashSet::default();
        lines.retain(|(title, line)| seen.insert(if title.is_empty() { line.clone() } else { (*title).to_owned() }));
        let by_file = grouped(elsewhere, |(_, span, _)| span.path()).into_iter().map(|(_, rules)| {
            let ((scope, first, _), mut seen) = (rules[0], HashSet::default());
            let names =
                all_of(rules.iter().map(|(.., reason)| name_of(reason)).filter(|name| seen.insert(name.clone())));
            format!("{}  {names}: add `--scope {scope}` to change that file.", self.places.line(first))
        });
        let mut lines: Vec<_> = by_file.chain(lines.into_iter().map(|(_, line)| line)).collect();
        if lines.len() > MOST_LEFT + 1 {
            let rest = lines.split_off(MOST_LEFT).len();
            lines.push(format!("and {rest} more, which `lineup-lint audit --matrix` shows"));
        }
        lines
    }

    fn sessions(&self) -> Vec<String> {
        let (Proposal { before, after, remedies }, mut rows) = (self.proposal, Vec::new());
        let word = |level| match level {
            Level::Closed => "closed",
            Level::Unknown => "not ruled out",
            Level::Open => "open",
        };
        for aim in self.hardener.aims {
            for ((id, was), (_, is)) in before.levels(aim).into_iter().zip(after.levels(aim)) {
                let change = if was == is {
                    format!("stays {}", word(is))
                } else {
                    format!("was {}, and is now {}", word(was), word(is))
                };
                rows.push((format!("{} {change}", self.name_of(aim)), id.to_string()));
            }
        }
        if self.hardener.aims.is_empty() && !remedies.is_empty() {
            for session in after.workflows.sessions(&after.terminal) {
                let id = session.launch.id.to_string();
                let has_risk = |leaks: &[Leak]| leaks.iter().any(|leak| leak.sessions.contains(&id));
                let state = match (has_risk(&before.leaks), has_risk(&after.leaks)) {
                    (_, true) => "a high or critical risk is left",
                    (true, false) => "no high or critical risk is left",
                    (false, false) => "there was no high or critical risk",
                };
                rows.push((state.to_owned(), id));
            }
        }
        let alike = grouped(rows, |(state, _)| state.clone());
        alike
            .into_iter()
            .map(|(state, rows)| format!("{}: {state}.", all_of(rows.iter().map(|(_, id)| code(id)))))
            .collect()
    }
}
