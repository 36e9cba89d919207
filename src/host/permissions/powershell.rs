//! The verdict on a line of PowerShell. Its aliases and its read-only set are not modelled, so much stays unknown.

use super::{Actor, Call, Decision, List, Reason, Verdict};

impl Actor<'_> {
    pub(super) fn decide_powershell(&self, call: &Call, text: &str) -> Decision {
        let unknown = || Decision::new(Verdict::Unknown, Reason::Unmodelled, None);
        if let Some(stopped) = self.by_list(List::Deny, call) {
            return stopped;
        }
        let decisions = statements(text).map(|statement| {
            let call = Call::on_line("PowerShell", statement);
            // What is in brackets is a command of its own, which no pattern for the outer one approves.
            let is_nested = statement.contains(['(', '{']);
            match self.by_rules(&call) {
                Some(decision) if !is_nested || decision.verdict != Verdict::Allow => decision,
                _ => unknown(),
            }
        });
        decisions.chain(self.by_list(List::Ask, call)).max_by_key(|decision| decision.verdict).unwrap_or_else(unknown)
    }
}

/// Splits at `;`, `|`, `&&`, `||` and line breaks outside quotes.
fn statements(text: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let is_separator = move |character: char| {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        quote.is_none() && matches!(character, ';' | '|' | '\n')
    };
    text.split(is_separator)
        .flat_map(|piece| if piece.contains(['\'', '"']) { vec![piece] } else { piece.split("&&").collect() })
        .map(str::trim)
        .filter(|statement| !statement.is_empty())
}
