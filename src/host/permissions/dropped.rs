//! The rules and hooks that were written for a call, and that the session does not heed.
//!
//! They are no part of the verdict. They explain why it differs from what the project's own settings suggest.

use std::sync::Arc;

use super::{Actor, Call, Ground, Reason};
use crate::host::CATALOG;

impl Actor<'_> {
    pub fn dropped_for(&self, call: &Call) -> Vec<Ground> {
        let (settings, mut grounds) = (&self.session.settings, Vec::new());
        let written =
            settings.in_force().flat_map(|file| &file.rules).filter(|rule| rule.matches(call, &self.session.place));
        for rule in written.filter(|rule| !settings.rules(rule.list).iter().any(|kept| Arc::ptr_eq(kept, rule))) {
            grounds.push(Ground::new(Reason::Dropped(Arc::clone(rule)), Some(&rule.span)));
        }
        if let Some(key) = settings.managed_rules_only()
            && !grounds.is_empty()
        {
            grounds.push(Ground::new(Reason::DropsRules, Some(&key)));
        }
        let own = self.agent.iter().map(|agent| &agent.definition.hooks);
        let mut all_hooks = settings.in_force().map(|file| &file.hooks).chain(own);
        let key = all_hooks.find_map(|hooks| {
            let mut groups = hooks.groups.iter();
            let sees_call = groups
                .any(|group| CATALOG.hooks.guards.contains(&group.event.value) && group.may_fire_for(call.tool()));
            if sees_call { settings.stops_hooks(hooks) } else { None }
        });
        grounds.extend(
            key.map(|key| Ground::new(Reason::StopsHooks(key.text().trim_matches('"').to_owned()), Some(&key))),
        );
        grounds
    }
}
