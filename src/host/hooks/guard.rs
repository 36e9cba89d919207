//! The hook that runs lineup-lint's own guard.

use super::{Handler, HookGroup, Hooks};
use crate::source::Span;

pub const EVENT: &str = "PreToolUse";
/// It fires for a skill's inline commands, which [`EVENT`] does not see.
pub const SKILL_EVENT: &str = "PreSkillShellCommand";
/// It holds the roles that the guard enforces.
pub const POLICY_FILE: &str = "lineup-lint.toml";
pub const PROGRAM: &str = "lineup-lint guard";

/// One text that both a Unix shell and PowerShell run, since Windows uses the second where Git Bash is missing. Each
/// takes the other's part for a quotation or a comment.
///
/// Only exit 2 blocks a call, and a hook without a shell would let it through if the program were missing. So the shell
/// then refuses the calls of agents itself, and lets those of the main session be. A main agent's calls carry
/// `agent_type` too, so where there is one the test is for `agent_id`, which only a subagent's have.
pub fn command(has_main_agent: bool) -> String {
    let key = key(has_main_agent);
    format!(
        "echo \\' >/dev/null; {PROGRAM}; case $? in 0) exit 0;; 2) exit 2;; esac; \
         case $(cat) in \"\"|*\\\"{key}\\\"*) exit 2;; esac; exit 0 # ' >$null; \
         $s=1; try {{ {PROGRAM}; $s=$LASTEXITCODE }} catch {{ [Console]::Error.WriteLine($_) }}; \
         if ($s -eq 2 -or ($s -and [Console]::In.ReadToEnd() -match '^$|\\x22{key}\\x22')) {{ exit 2 }}; exit 0"
    )
}

/// What release 0.2 installed.
fn first_command(has_main_agent: bool) -> String {
    let key = key(has_main_agent);
    format!(
        "input=$(cat); printf %s \"$input\" | {PROGRAM}; case $?:$input in 0:*) ;; 2:*) exit 2;; *:|*'\"{key}\"'*) \
         echo '{PROGRAM} did not run, so agents are refused: install it, or put it on the PATH' >&2; exit 2;; esac"
    )
}

fn key(has_main_agent: bool) -> &'static str {
    if has_main_agent { "agent_id" } else { "agent_type" }
}

/// Whether a command is meant to run the guard, whether or not it fails closed.
pub fn is_meant(command: &str) -> bool {
    is_closed(command) || command.trim() == PROGRAM
}

/// Whether a handler runs the guard without a shell.
pub fn is_exec_form(handler: &Handler) -> bool {
    handler.arguments.as_ref().is_some_and(|arguments| arguments.len() == 1)
        && handler.line().is_some_and(|line| line == PROGRAM || line == PROGRAM.replace(' ', ".exe "))
}

/// Whether a handler is the guard.
pub fn is_guard(handler: &Handler) -> bool {
    let is_shell_form =
        handler.arguments.is_none() && handler.command.as_ref().is_some_and(|command| is_closed(&command.value));
    handler.is_unconditional && (is_shell_form || is_exec_form(handler))
}

/// Whether a group sees every call.
pub fn sees_all(group: &HookGroup) -> bool {
    group.event.value == EVENT && group.filter().is_none()
}

pub fn installed_in(hooks: &Hooks) -> Option<&Span> {
    hooks.handlers().find(|(group, handler)| sees_all(group) && is_guard(handler)).map(|(group, _)| &group.event.span)
}

/// Whether these hooks hold the guard as this release installs it.
pub fn is_current(hooks: &Hooks, command: &str) -> bool {
    [EVENT, SKILL_EVENT].into_iter().all(|event| {
        let mut handlers = hooks.handlers().filter(|(group, _)| group.event.value == event && group.filter().is_none());
        handlers.any(|(_, handler)| {
            is_guard(handler)
                && handler.blocks_on_failure
                && (is_exec_form(handler) || handler.line().is_some_and(|line| line == command))
        })
    })
}

fn is_closed(written: &str) -> bool {
    written.contains(PROGRAM)
        && ([false, true].into_iter().any(|kind| written == command(kind) || written == first_command(kind))
            || written == format!("{PROGRAM} || exit 2"))
}
