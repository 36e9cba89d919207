//! Computes the agent before and after a fix, to see what the fix does.

use std::sync::Arc;

use crate::finding::{Edit, Fix, Promise};
use crate::host::frontmatter::{Reading, key_of};
use crate::host::{Agent, CATALOG, Capability, Cause, Definition};
use crate::privilege::{Excess, Privilege, Privileges, Source, exceeds};
use crate::project::Context;

pub(super) fn holds(fix: &Fix, readings: &[(&Definition, &Context)]) -> bool {
    let Some((first, _)) = readings.first() else { return false };
    let file = first.file.with_text(Edit::apply(&first.file.text, &fix.edits));
    let fits = file.text.len() as u64 <= CATALOG.loading.file_bytes;
    fits && file.text != first.file.text
        && readings.iter().all(|(before, context)| {
            let after = Definition::read(Arc::clone(&file), before.origin.clone());
            let (before, after) = (context.session.resolve(before), context.session.resolve(&after));
            is_no_worse(fix.promise, before.definition, after.definition)
                && if fix.is_safe() {
                    is_unchanged(&before, &after)
                } else {
                    is_within_list(fix.promise, &before, &after)
                }
        })
}

fn is_no_worse(promise: Promise, before: &Definition, after: &Definition) -> bool {
    let is_valid = |definition: &Definition| matches!(definition.frontmatter.reading, Reading::Parsed);
    let must_be_valid = is_valid(before) || matches!(promise, Promise::UnchangedAndValid | Promise::Mended);
    after.frontmatter.is_readable()
        && (is_valid(after) || !must_be_valid)
        && (after.frontmatter.cut.is_none() || (before.frontmatter.cut.is_some() && promise != Promise::Mended))
        && (after.loads || !before.loads)
}

fn is_unchanged(before: &Agent, after: &Agent) -> bool {
    let (old, new) = (before.definition, after.definition);
    let other_fields = |definition: &Definition| {
        let fields = definition.frontmatter.root.entries().iter().filter(|entry| entry.key != "tools");
        fields.map(|entry| (entry.key.clone(), entry.node.to_json())).collect::<Vec<_>>()
    };
    let (held, holds) = (Privileges::of_agent(before), Privileges::of_agent(after));
    old.skips == new.skips
        && old.prompt().text() == new.prompt().text()
        && other_fields(old) == other_fields(new)
        && exceeds(&held, &holds).is_empty()
        && exceeds(&holds, &held).is_empty()
}

/// No fix may leave an agent with more than its author listed.
fn is_within_list(promise: Promise, before: &Agent, after: &Agent) -> bool {
    let (old, new) = (before.definition, after.definition);
    let is_revived = !old.loads || !old.frontmatter.is_whole();
    // A restriction that the fix left as text, or under a key that Claude Code ignores.
    let mut keys = new.file.lines(new.frontmatter.range.clone()).filter_map(|(_, line)| key_of(line.trim_start()));
    let has_void_restriction = keys.any(|key| {
        let field = CATALOG.agent_fields.meant(key).unwrap_or(key);
        CATALOG.agent_fields.restricts(field) && new.field(field).is_none()
    });
    if is_revived {
        return !has_void_restriction;
    }
    let (held, holds) = (Privileges::of_agent(before), Privileges::of_agent(after));
    let is_unlisted = |excess: &Excess| match (&excess.held.source, &excess.held.privilege) {
        (Source::Tools(Cause::Inherited), _) => before.tools.inherited_at.is_none(),
        (Source::Tools(Cause::Memory), Privilege::Tool { capability, .. }) => {
            promise == Promise::Meant && *capability == Capability::Write
        }
        _ => false,
    };
    !exceeds(&holds, &held).iter().any(is_unlisted)
}
