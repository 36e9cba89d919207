//! Computes the agent before and after a fix, to see what the fix does.

use std::sync::Arc;

use crate::finding::{Edit, Fix, Rule};
use crate::host::frontmatter::{Reading, key_of};
use crate::host::{Agent, CATALOG, Capability, Cause, Definition};
use crate::project::Context;

pub(super) fn holds(rule: Rule, fix: &Fix, readings: &[(&Definition, &Context)]) -> bool {
    let Some((first, _)) = readings.first() else { return false };
    let file = first.file.with_text(Edit::apply(&first.file.text, &fix.edits));
    let fits = file.text.len() as u64 <= CATALOG.loading.file_bytes;
    fits && file.text != first.file.text
        && readings.iter().all(|(before, context)| {
            let after = Definition::read(Arc::clone(&file), before.origin.clone());
            let (before, after) = (context.session.resolve(before), context.session.resolve(&after));
            is_no_worse(rule, before.definition, after.definition)
                && if fix.is_safe { is_unchanged(&before, &after) } else { is_within_list(rule, &before, &after) }
        })
}

fn is_no_worse(rule: Rule, before: &Definition, after: &Definition) -> bool {
    let is_valid = |definition: &Definition| matches!(definition.frontmatter.reading, Reading::Parsed);
    let must_be_valid = is_valid(before)
        || super::MENDED.contains(&rule)
        || matches!(rule, Rule::FrontmatterRepaired | Rule::FrontmatterFragile);
    after.frontmatter.is_readable()
        && (is_valid(after) || !must_be_valid)
        && (after.frontmatter.cut.is_none() || (before.frontmatter.cut.is_some() && !super::MENDED.contains(&rule)))
        && (after.loads() || !before.loads())
}

fn is_unchanged(before: &Agent, after: &Agent) -> bool {
    let (old, new) = (before.definition, after.definition);
    let other_fields = |definition: &Definition| {
        let fields = definition.frontmatter.root.entries().iter().filter(|entry| entry.key != "tools");
        fields.map(|entry| (entry.key.clone(), entry.node.to_json())).collect::<Vec<_>>()
    };
    old.skips == new.skips
        && old.prompt().text() == new.prompt().text()
        && other_fields(old) == other_fields(new)
        && before.launches() == after.launches()
        && before
            .tools
            .with_inherited_mcp()
            .map(|(name, _)| name)
            .eq(after.tools.with_inherited_mcp().map(|(name, _)| name))
}

/// No fix may leave an agent with more than its author listed.
fn is_within_list(rule: Rule, before: &Agent, after: &Agent) -> bool {
    let (old, new) = (before.definition, after.definition);
    let is_revived = !old.loads() || !old.frontmatter.is_whole();
    // A restriction that the fix left as text, or under a key that Claude Code ignores.
    let mut keys = new.file.lines(new.frontmatter.range.clone()).filter_map(|(_, line)| key_of(line.trim_start()));
    let has_void_restriction = keys.any(|key| {
        let field = CATALOG.meant_field(key).unwrap_or(key);
        CATALOG.fields.get(field).is_some_and(|field| field.restricts) && new.field(field).is_none()
    });
    let mut by_memory = after
        .tools
        .granted
        .values()
        .filter(|grant| grant.cause == Cause::Memory && grant.capability == Capability::Write);
    let turns_on_memory = matches!(rule, Rule::MemoryInvalidScope | Rule::FieldMisspelled)
        && old.memory.is_none()
        && by_memory.next().is_some();
    let starts_inheriting = !is_revived && before.tools.inherited_at.is_none() && after.tools.inherited_at.is_some();
    !(turns_on_memory || starts_inheriting || (is_revived && has_void_restriction))
}
