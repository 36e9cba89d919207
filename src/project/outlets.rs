//! Where a workflow's session can put text that outsiders can read: in a comment, an issue or a commit.

use super::CiSession;
use crate::host::ACTION;
use crate::host::permissions::{Actor, Call, Ground, List, Verdict};

impl CiSession {
    /// Why the session may post a comment, an issue or a pull request unprompted, if it may.
    pub fn posting(&self) -> Option<Vec<Ground>> {
        self.approval_of(&ACTION.posting_calls)
    }

    /// The same for a commit. The token may still lack the right to push it.
    pub fn pushing(&self) -> Option<Vec<Ground>> {
        // On a mention the action allows a script of its own, which pushes to any branch.
        let by_action = || {
            let decision = Actor::main(&self.session).decide(&Call::command("git commit -m x"));
            (self.step.answers_mentions && decision.verdict <= Verdict::Unknown).then_some(decision.grounds)
        };
        self.approval_of(&ACTION.pushing_calls).or_else(by_action)
    }

    fn approval_of(&self, calls: &[&str]) -> Option<Vec<Ground>> {
        let actor = Actor::main(&self.session);
        calls.iter().filter_map(|text| self.session.call(text).ok()).find_map(|call| {
            let decision = actor.decide(&call);
            if decision.verdict <= Verdict::Unknown {
                return Some(decision.grounds);
            }
            // A rule may fix more of the line than the sample does, as `Bash(gh pr comment 12 *)` does.
            let Call::Command { line, .. } = &call else { return None };
            let name = crate::programs::Usage::of_line(line).first().map(|usage| usage.stem())?;
            let name = name
                .split(' ')
                .take_while(|word| {
                    word.bytes().all(|byte| byte.is_ascii_lowercase()) && !matches!(*word, "origin" | "user")
                })
                .collect::<Vec<_>>()
                .join(" ");
            let mut allowed = actor.rules(List::Allow).into_iter().flatten().flat_map(|rules| rules.iter());
            allowed
                .find(|rule| rule.command_pattern().is_some_and(|pattern| pattern.prefix().starts_with(&name)))
                .map(|rule| vec![Ground::of_rule(rule)])
        })
    }
}
