//! Other ways to write a command, which a deny rule for the first does not see.

use crate::host::PERMISSIONS;

/// The most natural comes first.
pub fn respellings(command: &str) -> Vec<String> {
    let mut spellings = Vec::new();
    for [usual, other] in PERMISSIONS.respellings.iter().rev() {
        let rest =
            command.strip_prefix(usual.trim_end_matches(" $")).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        if let Some(rest) = rest.filter(|rest| rest.is_empty() || other.contains('$')) {
            let operand = if rest.is_empty() && command.starts_with("rm ") { " build" } else { rest };
            spellings.push(other.replace(" $", operand));
        }
    }
    spellings
}
