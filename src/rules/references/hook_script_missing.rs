use std::collections::BTreeMap;

use crate::rules::prelude::*;

declare_rule! {
    id: "hook-script-missing",
    group: References,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    // One script often serves every event.
    let mut by_script = BTreeMap::<_, Vec<_>>::new();
    for fault in &context.script_faults {
        by_script.entry((fault.span.path(), &fault.written, fault.exists)).or_default().push(&fault.span);
    }
    let findings = by_script.into_iter().filter_map(|((_, written, exists), spans)| {
        let (first, others) = spans.split_first()?;
        let (cause, help) = match exists {
            true => ("is not executable", "run `chmod +x` on it and commit that, or name its interpreter"),
            false => ("does not exist", "correct the path, or commit the script"),
        };
        let finding = Finding::new(&RULE, first, format!("a hook cannot do its work: {} {cause}", code(written)));
        Some(finding.related(others.iter().copied().take(2), "also run here").help(help).subject(written))
    });
    findings.collect()
}
