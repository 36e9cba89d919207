//! The allow rules that auto mode drops, because they would let anything past its classifier.

use super::{PermissionRule, Target};
use crate::host::{CATALOG, Capability, PERMISSIONS};
use crate::programs::unversioned;

pub fn drops(rule: &PermissionRule, classifies_all_shell: bool) -> bool {
    match (CATALOG.tool(&rule.tool).map(|(_, tool)| tool.can), &rule.target) {
        (Some(Capability::Shell), Target::Command(_)) => {
            classifies_all_shell || is_open_ended(rule.specifier().unwrap_or_default())
        }
        (Some(Capability::Shell | Capability::Spawn), _) => true,
        _ => false,
    }
}

/// Whether a pattern names a runner, and leaves open what it runs.
fn is_open_ended(pattern: &str) -> bool {
    let pattern = pattern.trim().to_lowercase().replace(":*", " *");
    let (first, arguments) = pattern.split_once(' ').unwrap_or((&pattern, ""));
    if let Some((stem, _)) = first.split_once('*') {
        return PERMISSIONS.auto.runners.iter().any(|runner| runner.starts_with(stem) || *runner == unversioned(stem));
    }
    let command = format!("{} {arguments}", unversioned(first));
    PERMISSIONS.auto.runners.iter().any(|runner| {
        let Some(rest) = command.strip_prefix(runner).filter(|rest| rest.is_empty() || rest.starts_with([' ', '*']))
        else {
            return false;
        };
        let mut words = rest.split_whitespace().skip_while(|word| word.contains('=') && !word.starts_with('-'));
        match (words.next(), words.next()) {
            (None, _) => true,
            // A module with a dot, or one without further arguments, counts as a program of its own.
            (Some("-m"), Some(module)) if *runner == "python" => !module.contains('.') && pattern.contains('*'),
            (Some(next), _) => next.starts_with(['*', '-']),
        }
    })
}
