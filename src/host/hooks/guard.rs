//! The hook that runs lineup-lint's own guard.

use super::{Handler, HookGroup, Hooks};
use crate::source::Span;

pub const EVENT: &str = "PreToolUse";
/// It holds the roles that the guard enforces.
pub const POLICY_FILE: &str = "lineup-lint.toml";
pub const PROGRAM: &str = "lineup-lint guard";

/// Only exit 2 blocks a call, so a missing or crashed binary would let it through. The shell then refuses the calls of
/// agents itself, and lets those of the main session be. A main agent's calls carry `agent_type` too, so where there is
/// one the test is for `agent_id`, which only a subagent's have.
pub fn command(has_main_agent: bool) -> String {
    let key = if has_main_agent { "agent_id" } else { "agent_type" };
    format!(
        "input=$(cat); printf %s \"$input\" | {PROGRAM}; case $?:$input in 0:*) ;; 2:*) exit 2;; *:|*'\"{key}\"'*) \
         echo '{PROGRAM} did not run, so agents are refused: install it, or put it on the PATH' >&2; exit 2;; esac"
    )
}

/// Whether a command is meant to run the guard, whether or not it fails closed.
pub fn is_meant(command: &str) -> bool {
    is_closed(command) || command.trim() == PROGRAM
}

/// Whether a handler is the guard, and fails closed.
pub fn is_guard(handler: &Handler) -> bool {
    handler.is_unconditional && handler.command.as_ref().is_some_and(|command| is_closed(&command.value))
}

/// Whether a group sees every call.
pub fn sees_all(group: &HookGroup) -> bool {
    group.event.value == EVENT && group.filter().is_none()
}

pub fn installed_in(hooks: &Hooks) -> Option<&Span> {
    hooks.handlers().find(|(group, handler)| sees_all(group) && is_guard(handler)).map(|(group, _)| &group.event.span)
}

fn is_closed(written: &str) -> bool {
    written.contains(PROGRAM)
        && ([false, true].into_iter().any(|kind| written == command(kind)) || written == format!("{PROGRAM} || exit 2"))
}
