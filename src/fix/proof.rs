//! Reads a file before and after a fix, to see what the fix does.

use std::sync::Arc;

use foldhash::HashSet;

use crate::finding::{Edit, Fix, Promise};
use crate::host::frontmatter::{self, key_of};
use crate::host::permissions::Place;
use crate::host::{Agent, CATALOG, Capability, Cause, Definition, Document, Session, Skill};
use crate::privilege::{Excess, Privilege, Privileges, Source, exceeds};
use crate::source::File;
use crate::syntax::{Node, json};

/// One way in which a file is loaded.
pub(super) enum Loading<'a> {
    Agent(&'a Definition, &'a Session),
    Skill(&'a Skill),
    Json,
    Instructions,
}

pub(super) fn holds(fix: &Fix, original: &File, readings: &[Loading]) -> bool {
    let file = original.with_text(Edit::apply(&original.text, &fix.edits));
    let fits = file.text.len() as u64 <= CATALOG.loading.file_bytes;
    let keeps_promise = |reading: &Loading| match reading {
        Loading::Agent(before, session) => {
            let after = Definition::read(Arc::clone(&file), before.origin.clone());
            let (before, after) = (session.resolve(before), session.resolve(&after));
            is_no_worse(fix.promise, before.definition, after.definition)
                && if fix.is_safe() {
                    is_unchanged(&before, &after, &session.place)
                } else {
                    is_within_list(fix.promise, &before, &after)
                }
        }
        Loading::Skill(before) => {
            let after = Document::read(before.kind, Arc::clone(&file), before.origin.clone());
            is_no_worse(fix.promise, before, &after)
                && (!fix.is_safe() || Document::says_the_same(before, &after, None))
        }
        Loading::Instructions => !fix.is_safe(),
        // No fix may leave a key that hides another.
        Loading::Json => json::parse(&file.text)
            .is_ok_and(|root| !has_repeated_key(&root) && (!fix.is_safe() || only_allow_list_differs(original, &root))),
    };
    fits && file.text != original.text && readings.iter().all(keeps_promise)
}

/// The one safe fix to settings drops allow rules, and `redundant_rules` has proven that no verdict needs those.
fn only_allow_list_differs(original: &File, after: &Node) -> bool {
    let rest = |root: &Node| {
        (root.identity(&["permissions"]), root.get("permissions").map(|lists| lists.identity(&["allow"])))
    };
    json::parse(&original.text).is_ok_and(|before| rest(&before) == rest(after))
}

fn has_repeated_key(node: &Node) -> bool {
    let mut keys = HashSet::default();
    node.entries().iter().any(|entry| !keys.insert(&entry.key) || has_repeated_key(&entry.node))
}

fn is_no_worse(promise: Promise, before: &Document, after: &Document) -> bool {
    let is_valid = |document: &Document| matches!(document.frontmatter.reading, frontmatter::Reading::Parsed);
    let must_be_valid = is_valid(before) || matches!(promise, Promise::UnchangedAndValid | Promise::Mended);
    after.frontmatter.is_readable()
        && (is_valid(after) || !must_be_valid)
        && (after.frontmatter.cut.is_none() || (before.frontmatter.cut.is_some() && promise != Promise::Mended))
        && (after.loads || !before.loads)
}

/// With the guard too, whether or not it is installed yet.
fn is_unchanged(before: &Agent, after: &Agent, place: &Place) -> bool {
    let (old, new) = (before.definition, after.definition);
    let [held, holds] = [before, after].map(|agent| {
        let mut privileges = Privileges::of_agent(agent);
        privileges.narrow_to(agent.listed_parts(), place, |_| true);
        privileges
    });
    old.skips == new.skips
        && Document::says_the_same(old, new, Some("tools"))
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
