use crate::rules::prelude::*;
use crate::syntax::Entry;
use crate::text::folded;

declare_rule! {
    id: "teams-flag-ineffective",
    group: Teams,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let flag = &CATALOG.variables.teams;
    let resembles_flag =
        |entry: &&Entry| folded(&entry.key).ends_with("agentteams") || near_miss(&entry.key, [flag.as_str()]).is_some();
    let mut findings = Vec::new();
    for json in context.settings_files.iter().filter(|file| !file.is_void).filter_map(|file| file.json.as_ref()) {
        let nested = json
            .root
            .entries()
            .iter()
            .flat_map(|parent| parent.node.entries().iter().map(|entry| (parent.key == "env", entry)));
        let entries = json.root.entries().iter().map(|entry| (false, entry)).chain(nested);
        for (is_in_env, entry) in entries.filter(|(_, entry)| resembles_flag(entry)) {
            let cause = match entry.node.scalar().and_then(|value| CATALOG.variables.switch(&value)) {
                Some(false) => continue,
                _ if !is_in_env => "it is outside `env`",
                _ if entry.key != *flag => "the variable is misspelled",
                Some(true) => continue,
                None => "its value is not one that means on",
            };
            let finding = Finding::new(
                &RULE,
                &json.file.span(entry.key_range.clone()),
                format!("this does not turn agent teams on: {cause}"),
            );
            findings.push(finding.help(format!("write `\"env\": {{\"{flag}\": \"1\"}}`")).subject(cause));
        }
    }
    findings
}
