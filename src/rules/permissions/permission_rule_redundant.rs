use std::sync::Arc;

use foldhash::HashSet;

use crate::host::SettingsFile;
use crate::host::permissions::{Redundancy, redundant_rules};
use crate::rules::prelude::*;

declare_rule! {
    id: "permission-rule-redundant",
    group: Permissions,
    severity: Note,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let files = context.settings_files.iter().filter(|file| !file.is_void && paths::extension(&file.path) == "json");
    files.filter_map(|file| finding(file, context)).collect()
}

/// One finding for each file, however long its list.
fn finding(file: &Arc<SettingsFile>, context: &Context) -> Option<Finding> {
    let (list, redundant) = (file.get("permissions.allow")?, redundant_rules(file, &context.session));
    let (first, _) = redundant.first()?;
    let number = |kind| redundant.iter().filter(|(_, own)| *own == kind).count();
    let counts = [
        (number(Redundancy::Repeat), count(number(Redundancy::Repeat), "repeat")),
        (number(Redundancy::Covered), format!("{} covered", number(Redundancy::Covered))),
        (number(Redundancy::Fragment), count(number(Redundancy::Fragment), "fragment")),
    ];
    let counts: Vec<_> = counts.into_iter().filter(|(number, _)| *number > 0).map(|(_, text)| text).collect();
    let items = list.entry.node.items();
    let removed: HashSet<_> = redundant
        .iter()
        .map(|(rule, _)| items.partition_point(|item| item.range.end <= rule.span.range.start))
        .collect();
    let fix = Fix::safe(
        format!("remove {}", count(removed.len(), "rule")),
        Edit::json_removals(&list.entry.node, |at| removed.contains(&at)),
    );

    let finding = Finding::new(&RULE, &first.span, format!("{}: {}", count(items.len(), "rule"), counts.join(", ")));
    let finding = finding.label(if removed.len() == 1 {
        "no verdict changes without this rule"
    } else {
        "no verdict changes without those rules, of which this is the first"
    });
    Some(finding.help("`lineup-lint check --fix` removes them").fix(fix))
}
