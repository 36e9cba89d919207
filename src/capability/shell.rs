//! The allowances of a shell, worked out from the rules' patterns without trying any command line.
//!
//! Each approval, such as `Bash(git *)` or the bypass mode, is first narrowed to what the guard lists. It then counts
//! inside the sandbox, outside it, or both. The table of programs says what the commands that are left can do.

use std::sync::{Arc, LazyLock};

use super::allowance::{Ability, Allowance, Checks, Files, Means};
use super::tool::Approvals;
use crate::host::permissions::{Access, CommandPattern, Ground, List, PermissionRule, Reason};
use crate::host::{FileAction, PERMISSIONS};
use crate::programs::{Power, Program, Usage};

/// The commands that `acceptEdits` approves, and those that need no rule, as patterns.
static EDIT_COMMANDS: LazyLock<Vec<Arc<PermissionRule>>> = LazyLock::new(|| as_rules(&PERMISSIONS.edit_commands));
static READ_ONLY: LazyLock<Vec<Arc<PermissionRule>>> = LazyLock::new(|| {
    as_rules(&PERMISSIONS.read_only.iter().chain(PERMISSIONS.read_only_forms.keys()).copied().collect::<Vec<_>>())
});
const WRITING_TOOLS: [&str; 2] = ["Write", "Edit"];

/// Some commands that need no prompt.
#[derive(Clone)]
struct Approval {
    /// `None` for every command.
    commands: Option<Arc<PermissionRule>>,
    grounds: Vec<Ground>,
    kind: ApprovalKind,
}

#[derive(Clone, Copy, PartialEq)]
enum ApprovalKind {
    /// A rule's pattern. Claude Code still checks the files that some commands name.
    Pattern,
    /// A bare `Bash` rule, the bypass mode, a classifier or a hook. A substitution in the line turns those checks off.
    Blanket,
    /// The same, but only inside the sandbox.
    Sandbox,
    /// A mode that accepts edits.
    Edits,
}

impl Approvals<'_, '_> {
    pub(super) fn of_shell(&self) -> Vec<Allowance> {
        let guard_lists = self.guard_lists(self.tool);
        let mut approvals = self.approvals();
        for list in &guard_lists {
            approvals = approvals.iter().flat_map(|approval| approval.within(list)).collect();
        }
        let mut allowances = Vec::new();
        let (mut has_way_out, mut is_blanket) = (false, false);
        for approval in &approvals {
            is_blanket |= matches!(approval.kind, ApprovalKind::Blanket | ApprovalKind::Sandbox);
            for (approval, is_sandboxed) in self.placements(approval) {
                has_way_out |= !is_sandboxed;
                let found = self.of_approval(&approval, !guard_lists.is_empty(), is_sandboxed);
                allowances.extend(found.into_iter().map(|allowance| Allowance { is_sandboxed, ..allowance }));
            }
        }
        if let Some(leak) = self.actor.session.sandbox().and_then(|sandbox| sandbox.leak.as_ref()) {
            let can_use = |allowance: &&Allowance| {
                allowance.is_sandboxed && (allowance.has_code() || allowance.loads_project() || allowance.fetches())
            };
            let escapes: Vec<_> = allowances
                .iter()
                .filter(can_use)
                .map(|inside| {
                    let grounds =
                        [inside.grounds.clone(), vec![Ground::new(Reason::SandboxLeaks, Some(leak))]].concat();
                    let ability =
                        if inside.loads_project() && !inside.has_code() { Ability::Load } else { Ability::Code };
                    Allowance::new(grounds, Means::Unknown(super::Doubt::Verdict), vec![ability])
                })
                .collect();
            allowances.extend(escapes);
        }
        if self.always_asks("Bash") || guard_lists.iter().any(Vec::is_empty) {
            return allowances;
        }
        let mut plain = self.of_read_only_commands(&guard_lists);
        plain.extend(self.of_redirections(is_blanket && !guard_lists.is_empty(), has_way_out));
        [plain, allowances].concat()
    }

    fn approvals(&self) -> Vec<Approval> {
        let (actor, mut approvals) = (self.actor, Vec::new());
        let every = |ground, kind| Approval { commands: None, grounds: vec![ground], kind };
        if !self.always_asks("Bash") {
            for rule in self.allow_rules().filter(|rule| rule.tool == "Bash" || rule.tool == self.tool) {
                match rule.command_pattern() {
                    None if rule.names_tool(&rule.tool) => {
                        approvals.push(every(Ground::of_rule(rule), ApprovalKind::Blanket))
                    }
                    Some(pattern) if !self.is_overruled(pattern) => {
                        approvals.push(Approval {
                            commands: Some(Arc::clone(rule)),
                            ..every(Ground::of_rule(rule), ApprovalKind::Pattern)
                        });
                    }
                    _ => {}
                }
            }
            if actor.accepts_edits() && !self.is_for_skill_alone {
                let usable = EDIT_COMMANDS
                    .iter()
                    .filter(|rule| rule.command_pattern().is_some_and(|pattern| !self.is_overruled(pattern)));
                approvals.extend(usable.map(|rule| Approval {
                    commands: Some(Arc::clone(rule)),
                    ..every(self.mode(), ApprovalKind::Edits)
                }));
            }
        }
        if let Some(approval) = actor.session.sandbox().and_then(|sandbox| sandbox.approval.as_ref())
            && !actor.has_classifier()
            && !self.is_for_skill_alone
        {
            approvals.push(every(Ground::new(Reason::Sandbox, Some(approval)), ApprovalKind::Sandbox));
        }
        approvals.extend(self.of_every_call().into_iter().map(|ground| every(ground, ApprovalKind::Blanket)));
        approvals
    }

    /// Whether a deny or an ask rule matches every line that the pattern does.
    fn is_overruled(&self, pattern: &CommandPattern) -> bool {
        let mut limits = [List::Deny, List::Ask].into_iter().flat_map(|list| self.actor.rules(list)).flatten();
        limits.any(|rules| rules.for_command(&pattern.sample(), |limit| limit.covers(pattern)).is_some())
    }

    /// Where the approved commands run, each time with whether that is inside the sandbox.
    fn placements(&self, approval: &Approval) -> Vec<(Approval, bool)> {
        let Some(sandbox) = self.actor.session.sandbox() else { return vec![(approval.clone(), false)] };
        let mut placements = vec![(approval.clone(), true)];
        let is_about_leaving = |rule: &&Arc<PermissionRule>| {
            rule.specifier().is_some_and(|text| text.starts_with(PERMISSIONS.sandbox.parameter))
        };
        let mut limits = [List::Deny, List::Ask].into_iter().flat_map(|list| self.actor.rules(list)).flatten();
        match approval.kind {
            ApprovalKind::Sandbox => {}
            ApprovalKind::Pattern | ApprovalKind::Blanket
                if sandbox.lets_out && !limits.any(|rules| rules.iter().any(|rule| is_about_leaving(&rule))) =>
            {
                placements.push((approval.clone(), false));
            }
            _ => {
                for exclusion in sandbox.excluded.iter() {
                    for mut excluded in approval.within(std::slice::from_ref(exclusion)) {
                        excluded.grounds.push(Ground::new(Reason::ExcludedFromSandbox, Some(&exclusion.span)));
                        placements.push((excluded, false));
                    }
                }
            }
        }
        placements
    }

    fn of_approval(&self, approval: &Approval, is_guarded: bool, is_sandboxed: bool) -> Vec<Allowance> {
        let Some(rule) = &approval.commands else {
            return vec![Allowance::new(approval.grounds.clone(), Means::AnyCommand, vec![Ability::Code])];
        };
        let usages = rule.usages().iter().enumerate();
        let approved = usages.filter(|(_, usage)| {
            approval.kind != ApprovalKind::Pattern
                || !usage.is_open
                || !PERMISSIONS.never_by_pattern.contains(&usage.head.as_str())
        });
        let allowances = approved.map(|(at, usage)| {
            let mut abilities = self.abilities(usage, approval.kind, is_guarded);
            // The read-only commands read as much, unless this one has left the sandbox.
            if is_read_only(usage) && (is_sandboxed || self.actor.session.sandbox().is_none()) && !is_guarded {
                abilities.retain(|ability| !matches!(ability, Ability::Files(Access::Read, _)));
            }
            Allowance::new(approval.grounds.clone(), Means::Program(Arc::clone(rule), at), abilities)
        });
        allowances.collect()
    }

    fn abilities(&self, usage: &Usage, kind: ApprovalKind, is_guarded: bool) -> Vec<Ability> {
        let mut abilities = Vec::from_iter(usage.loads_project().then_some(Ability::Load));
        let Some(program) = usage.program else {
            abilities.extend(usage.gives(Power::Run).then_some(Ability::Code));
            return abilities;
        };
        if !usage.is_open {
            abilities.extend(self.of_fixed_line(usage, program));
            return abilities;
        }
        let form = if matches!(kind, ApprovalKind::Pattern | ApprovalKind::Edits) {
            PERMISSIONS.file_commands.get(usage.name.as_str())
        } else {
            None
        };
        match form {
            // No pattern approves the flags with which `find` writes or runs more.
            Some(form) if form.stops_at_flag => {
                return vec![Ability::Files(Access::Read, Files::anywhere(Checks::Nothing))];
            }
            // The mode approves `sed` only with a script that neither runs nor writes more.
            Some(form)
                if form.does != FileAction::Read && (kind == ApprovalKind::Edits || !program.gives(Power::Run)) =>
            {
                return if program.gives(Power::Write) { self.of_operands(usage, form.does) } else { Vec::new() };
            }
            _ => {}
        }
        // The guard refuses the flags that write or run more, unless the pattern names one.
        let refuses_flags = is_guarded && !usage.arguments.iter().any(|word| program.has_flag(word));
        let gives = |power| if refuses_flags { program.gives_without_flags(power) } else { program.gives(power) };
        let anywhere = Files::anywhere(Checks::Nothing);
        if gives(Power::Run) {
            // A route may still write with it, to plant code that something else runs.
            let planting = (!program.puts.is_empty()).then_some(Ability::Files(Access::Edit, anywhere));
            return std::iter::once(Ability::Code).chain(planting).collect();
        }
        abilities.extend(gives(Power::Read).then(|| Ability::Files(Access::Read, anywhere.clone())));
        abilities.extend(gives(Power::Fetch).then_some(Ability::Fetch(None)));
        if gives(Power::Write) {
            abilities.push(Ability::Files(Access::Edit, anywhere));
        } else if !program.write_flags.is_empty() || !program.in_place_flags.is_empty() {
            let listed = self.within_guard(&anywhere, Access::Edit, &WRITING_TOOLS).into_iter();
            abilities.extend(listed.map(|files| Ability::Files(Access::Edit, files)));
        }
        abilities
    }

    /// A command such as `cp` or `rm`, whose operands must be in a working folder or match an `Edit(path)` rule.
    fn of_operands(&self, usage: &Usage, action: FileAction) -> Vec<Ability> {
        let session = self.actor.session;
        let takes_folders = matches!(action, FileAction::Move | FileAction::Remove);
        let checks = if takes_folders { Checks::Protection } else { Checks::Operand };
        let allowed = self.actor.rules(List::Allow).into_iter().flatten().flat_map(|rules| rules.iter());
        let by_rule = allowed.filter_map(|rule| Files::of_rule(rule, Access::Edit, checks, &session.place));
        let files = session.working_folders().map(|(folder, _)| Files::under(folder, checks)).chain(by_rule);
        let takes_text = action != FileAction::Remove && usage.name != "touch";
        files.map(|files| Ability::Files(Access::Edit, Files { takes_text, ..files })).collect()
    }

    /// An exact line leaves the actor no choice, so it reaches only the files and hosts that it names.
    fn of_fixed_line(&self, usage: &Usage, program: &Program) -> Vec<Ability> {
        let place = &self.actor.session.place;
        let values =
            usage.arguments.iter().filter_map(|word| word.rsplit('=').next()).filter(|word| !word.starts_with('-'));
        let is_file_command = PERMISSIONS.file_commands.contains_key(usage.name.as_str());
        let mut named: Vec<_> = values.filter(|word| is_file_command || word.contains(['/', '.'])).collect();
        // Without an operand, a command such as `git stash` works on the whole project.
        let changes_project = program.may.contains(&Power::Write);
        if changes_project && !is_file_command {
            named.push(".");
        }
        let mut abilities = Vec::from_iter(program.gives(Power::Fetch).then_some(Ability::FetchNamed));
        for word in named {
            let fixed = word.split(['*', '?', '[', '$']).next().unwrap_or_default();
            let folder = if fixed == word { word } else { fixed.rsplit_once('/').map_or(".", |(folder, _)| folder) };
            let path = place.resolve(folder);
            if program.gives(Power::Read) && !word.starts_with("http") && path != place.cwd {
                abilities.push(Ability::Files(Access::Read, Files::under(path.clone(), Checks::Nothing)));
            }
            if (changes_project || program.gives(Power::Write)) && usage.script().is_none_or(|script| script != word) {
                let checks =
                    if is_file_command || place.cwd.starts_with(&path) { Checks::Protection } else { Checks::Nothing };
                // What `cp` or `mv` puts there may be a file that the actor wrote.
                let takes_text = matches!(usage.name.as_str(), "cp" | "mv");
                abilities.push(Ability::Files(Access::Edit, Files { takes_text, ..Files::under(path, checks) }));
            }
        }
        abilities
    }

    /// The read-only commands can print any file, because Claude Code misses some of the paths that they name.
    fn of_read_only_commands(&self, guard_lists: &[Vec<Arc<PermissionRule>>]) -> Vec<Allowance> {
        let may_match_one = |rule: &Arc<PermissionRule>| {
            let mut patterns = READ_ONLY.iter().filter_map(|known| known.command_pattern());
            rule.command_pattern().is_none_or(|own| !own.is_exact() && patterns.any(|known| known.may_overlap(own)))
        };
        let is_let_through =
            self.guard_lists("Read").is_empty() || guard_lists.iter().all(|list| list.iter().any(may_match_one));
        if self.is_for_skill_alone || !is_let_through {
            return Vec::new();
        }
        let reading = Ability::Files(Access::Read, Files::anywhere(Checks::Nothing));
        let allowance = Allowance::new(vec![Ground::new(Reason::ReadOnly, None)], Means::Tool, vec![reading]);
        let Some(sandbox) = self.actor.session.sandbox() else { return vec![allowance] };
        let outside = sandbox.excluded.iter().filter(|rule| may_match_one(rule)).map(|rule| {
            let grounds = vec![Ground::new(Reason::ExcludedFromSandbox, Some(&rule.span))];
            Allowance { grounds, is_baseline: false, ..allowance.clone() }
        });
        std::iter::once(Allowance { is_sandboxed: true, ..allowance.clone() }).chain(outside).collect()
    }

    /// `echo text > file` needs only an `Edit(path)` rule, or a mode that accepts edits.
    fn of_redirections(&self, is_unchecked: bool, has_way_out: bool) -> Vec<Allowance> {
        let (actor, session) = (self.actor, self.actor.session);
        let mut found = Vec::new();
        if actor.accepts_edits() && !self.is_for_skill_alone {
            found.extend(
                session.working_folders().map(|(folder, _)| (self.mode(), Files::under(folder, Checks::Operand))),
            );
        }
        for rule in self.allow_rules() {
            found.extend(
                Files::of_rule(rule, Access::Edit, Checks::Operand, &session.place)
                    .map(|files| (Ground::of_rule(rule), files)),
            );
        }
        if is_unchecked {
            found.push((
                Ground::new(Reason::GuardInstalled, session.settings.guard.as_ref()),
                Files::anywhere(Checks::Nothing),
            ));
        }
        let is_sandboxed = session.sandbox().is_some_and(|sandbox| !sandbox.lets_out || !has_way_out);
        let guard_applies = !self.guard_lists(self.tool).is_empty();
        let allowances = found.into_iter().map(|(ground, files)| {
            let parts =
                if guard_applies { self.within_guard(&files, Access::Edit, &WRITING_TOOLS) } else { vec![files] };
            let abilities = parts.into_iter().map(|files| Ability::Files(Access::Edit, files)).collect();
            Allowance { is_sandboxed, ..Allowance::new(vec![ground], Means::Tool, abilities) }
        });
        allowances.collect()
    }
}

impl Approval {
    /// The part of it that one of these patterns matches too. It may hold more, but never less.
    fn within(&self, list: &[Arc<PermissionRule>]) -> Vec<Self> {
        let own = self.commands.as_ref().and_then(|rule| rule.command_pattern());
        let mut parts = Vec::new();
        for rule in list {
            match (rule.command_pattern(), own) {
                (None, _) if rule.flaw().is_none() => return vec![self.clone()],
                (Some(limit), Some(own)) if limit.covers(own) => return vec![self.clone()],
                (Some(limit), own) if own.is_none_or(|own| own.may_overlap(limit)) => {
                    parts.push(Self { commands: Some(Arc::clone(rule)), ..self.clone() });
                }
                _ => {}
            }
        }
        parts
    }
}

fn is_read_only(usage: &Usage) -> bool {
    let name = usage.name.as_str();
    PERMISSIONS.read_only.contains(&name) || PERMISSIONS.read_only_forms.contains_key(name)
}

fn as_rules(commands: &[&str]) -> Vec<Arc<PermissionRule>> {
    commands.iter().map(|command| PermissionRule::made_up(format!("Bash({command} *)"), List::Allow)).collect()
}
