//! The changes that `harden` can make, and which of them suit a leak.

use std::path::PathBuf;

use foldhash::HashSet;

use super::edit::occurrences;
use super::{Aim, Hardener, Leak, SettingsScope, Trial, narrow, sandbox};
use crate::capability::Outcome;
use crate::host::permissions::{Access, Call, List, PermissionRule, Place, Reason, host_of};
use crate::host::{CATALOG, PERMISSIONS};
use crate::programs::PROGRAMS;
use crate::source::{Span, paths};

#[derive(Clone, PartialEq)]
pub enum Remedy {
    Deny(String),
    /// An allow rule gives way to narrower ones, or to none.
    Replace {
        path: PathBuf,
        rule: String,
        occurrence: usize,
        with: Vec<String>,
        is_read_only: bool,
    },
    /// One of the two `block…OutsideWorkingDirectories` keys.
    Block(Access),
    /// A sandbox that no call can ask to leave. If it is required, Claude Code does not start without it.
    Sandbox {
        is_required: bool,
    },
    /// An item of a list in the settings that leads out of the sandbox or the project.
    Confine {
        key: &'static str,
        item: String,
    },
    /// The hosts that the project's package managers and git need from inside the sandbox.
    Hosts(Vec<String>),
    /// The folders that its package managers write.
    Caches(Vec<String>),
    AcceptEditsMode,
    NoSandboxApproval,
}

impl Hardener<'_> {
    /// The deny rules that the aims call for. Those that change nothing are taken back at the end.
    pub(super) fn denials(&self, now: &Trial) -> Vec<Remedy> {
        let (place, mut rules) = (&now.chosen.place, Vec::new());
        for aim in self.aims {
            match aim {
                Aim::Call(call) => rules.push(rule_for(call, place)),
                Aim::Outcome(Outcome::Credentials) if !now.chosen.launch.is_remote() => {
                    rules.extend(PERMISSIONS.credentials.iter().map(|name| format!("Read(~/{name})")));
                }
                Aim::Outcome(_) => {}
            }
        }
        rules.into_iter().map(Remedy::Deny).collect()
    }

    /// Those that disturb people least come first.
    pub(super) fn remedies_for(
        &self,
        leak: &Leak,
        before: &Trial,
        now: &Trial,
        unmended: &HashSet<String>,
    ) -> Vec<Remedy> {
        // One person's own rule is no reason to change the team's files.
        let scope = leak.span.as_ref().and_then(|span| self.scope_of(span.path()));
        if self.scope == SettingsScope::Project && scope.is_some_and(|scope| scope != self.scope) {
            return Vec::new();
        }
        // The way out of running a fork's code is another checkout. Taking rules from the job would only break it.
        if now.leaks.iter().any(|other| other.is_of_same_risk(leak) && other.is_fork_checkout()) {
            return Vec::new();
        }
        let place = &now.chosen.place;
        let is_script = |path: &&PathBuf| PROGRAMS.language(paths::extension(path)).is_some();
        let mut remedies = Vec::from_iter(
            leak.script.iter().filter(is_script).map(|path| Remedy::Deny(place.rule_for(Access::Edit, path))),
        );
        let stays_anyway = |other: &Leak| unmended.contains(&other.key) && other.autorun() == leak.autorun();
        if leak.autorun().is_some() && now.leaks.iter().any(stays_anyway) {
            return remedies;
        }

        let own_rules = leak.lines.iter().rev().filter_map(|(span, reason)| match reason {
            Reason::Rule(rule) if rule.list == List::Allow && self.scope_of(span.path()) == Some(self.scope) => {
                Some((span, rule))
            }
            _ => None,
        });
        let (mut narrowed, mut last_resorts) = (Vec::new(), Vec::new());
        for (span, rule) in own_rules {
            if self.aims.is_empty() && narrow::only_posts(rule, leak, now) {
                continue;
            }
            let (with, is_read_only) = (narrow::narrower_rules(rule, span, now), narrow::is_read_only(rule));
            let is_project_edit =
                rule.path_pattern(Access::Edit).is_some_and(|pattern| pattern.folder(place).starts_with(&place.cwd));
            if !with.is_empty() || is_read_only {
                // Most commands would newly ask without a bare `Bash`, so the sandbox is tried before that.
                let list = if rule.names_tool("Bash") { &mut last_resorts } else { &mut narrowed };
                list.push(replacing(rule, span, with, is_read_only));
            }
            // A job that loses the tool which its prompt asks for is broken, so that takes an explicit aim.
            let is_needed = self.aims.is_empty() && narrow::is_asked_for(rule, span, now);
            if !is_project_edit && !is_needed && !narrow::is_whole_file_tool(rule) {
                last_resorts.push(replacing(rule, span, Vec::new(), is_read_only));
            }
        }
        remedies.extend(narrowed);
        // A runner has no sandbox, so turning it on would close nothing there.
        // Nor do these settings apply in a package that has its own.
        let is_in_package = leak.span.as_ref().is_some_and(|span| {
            self.aims.is_empty()
                && span.path().parent() != self.settings.parent()
                && span.path().starts_with(&place.cwd)
        });
        if is_in_package || leak.sessions.iter().all(|id| id.starts_with("ci:")) {
            return [remedies, last_resorts].concat();
        }

        if !leak.is_by_command() && !leak.lines.is_empty() {
            remedies.extend([Remedy::Block(Access::Edit), Remedy::Block(Access::Read)]);
        }
        // Project settings apply in workflows too, where a required sandbox would keep Claude Code from starting.
        let affects_workflows = self.scope == SettingsScope::Project && !now.workflows.runs.is_empty();
        // An earlier remedy may have removed the rule that shows what the project needs.
        let breaks_work = self.aims.is_empty() && sandbox::would_break(&before.terminal);
        if self.may_use_sandbox && !breaks_work {
            let list = if affects_workflows { &mut last_resorts } else { &mut remedies };
            list.push(Remedy::Sandbox { is_required: !affects_workflows });
        }
        remedies.extend(self.confinements(now));
        for (_, reason) in &leak.lines {
            let modes = &CATALOG.permission_modes;
            match reason {
                Reason::Mode(mode) | Reason::Classifier(mode) if **mode == modes.bypass || **mode == modes.auto => {
                    last_resorts.push(Remedy::AcceptEditsMode)
                }
                Reason::Sandbox => last_resorts.push(Remedy::NoSandboxApproval),
                _ => {}
            }
        }
        [remedies, last_resorts].concat()
    }

    fn confinements(&self, now: &Trial) -> Vec<Remedy> {
        let keys = [
            "sandbox.excludedCommands",
            "sandbox.filesystem.allowWrite",
            "sandbox.filesystem.allow",
            "sandbox.filesystem.allowRead",
            "sandbox.network.allowUnixSockets",
            "sandbox.network.allowedDomains",
            "permissions.additionalDirectories",
        ];
        let own = now.chosen.settings.files.iter().find(|file| file.path == self.settings);
        let mut remedies = Vec::new();
        for key in keys {
            let items = own.and_then(|file| file.get(key)).into_iter().flat_map(|list| list.items());
            remedies.extend(items.map(|item| Remedy::Confine { key, item: item.value.to_owned() }));
        }
        remedies
    }
}

fn replacing(rule: &PermissionRule, span: &Span, with: Vec<String>, is_read_only: bool) -> Remedy {
    let occurrence = occurrences(&span.file.text, &rule.text).take_while(|start| *start < span.range.start).count();
    Remedy::Replace { path: span.path().to_owned(), rule: rule.text.clone(), occurrence, with, is_read_only }
}

impl Remedy {
    /// A rule that one remedy adds and a later one replaces is never seen, so the two are told as one.
    pub(super) fn merged(remedies: Vec<Self>) -> Vec<Self> {
        let mut merged: Vec<Self> = Vec::new();
        for remedy in remedies {
            if let Self::Replace { path, rule, with: later, .. } = &remedy
                && let Some(Self::Replace { with, .. }) =
                    merged.iter_mut().find(|earlier| matches!(earlier, Self::Replace { path: own, with, .. } if own == path && with.contains(rule)))
            {
                with.retain(|added| added != rule);
                with.extend(later.iter().filter(|added| !with.contains(added)).cloned().collect::<Vec<_>>());
                continue;
            }
            merged.push(remedy);
        }
        merged
    }
}

/// The deny rule for a call.
fn rule_for(call: &Call, place: &Place) -> String {
    match call {
        Call::File { access, path, .. } => place.rule_for(*access, path),
        Call::Fetch(url) => format!("WebFetch(domain:{})", host_of(url)),
        Call::Command { tool, line, .. } => format!("{tool}({} *)", line.text.trim()),
        Call::Agent(_) | Call::Skill(_) | Call::Plain(_) => call.written(place),
    }
}
