use super::Fact;
use crate::host::permissions::language::samples;
use crate::host::permissions::{Access, Call, CommandPattern, List, PermissionRule, Place, Target};
use crate::rules::wording::Worded;
use crate::text::masked;

/// What a permission rule matches, and what it surprisingly does not.
pub fn of_rule(rule: &PermissionRule, place: &Place) -> Vec<Fact> {
    let mut reasons = Vec::new();
    let mut add = |is_match: bool, value: &str, why: &str| {
        reasons.push(Fact::new(if is_match { "Matches" } else { "Does not match" }, &masked(value), why, None));
    };
    let sample = samples(rule, place).first().map(|call| call.written(place)).unwrap_or_default();
    match &rule.target {
        Target::Void(flaw) => add(false, "anything", &flaw.what()),
        Target::Parameter => add(true, &rule.tool, "the calls whose input has this value"),
        Target::Tool(_) | Target::WorkingDirectory => {
            let extent = if matches!(rule.target, Target::Tool(_)) {
                "every call"
            } else {
                "every call in the working directory"
            };
            add(true, &rule.tool, extent);
            if matches!(rule.tool.as_str(), "Edit" | "Write") {
                add(false, "the other tools that write", "only `Edit(path)` governs them all, and redirections");
            }
        }
        Target::Command(pattern) => {
            for (is_match, value, why) in commands(rule.list, pattern) {
                add(is_match, &value, why);
            }
        }
        Target::Path(_, pattern) if pattern.is_negated => {
            add(false, &sample, "it takes this back from the rules above it")
        }
        Target::Path(access, pattern) => {
            add(true, &sample, "and all that is in a folder of that name, in any case");
            let path = pattern.sample(place);
            if let Ok(relative) = path.strip_prefix(&place.cwd) {
                let deeper = Call::File {
                    tool: if *access == Access::Read { "Read" } else { "Edit" },
                    access: *access,
                    path: place.cwd.join("sub").join(relative),
                };
                add(rule.matches(&deeper, place), &deeper.written(place), "the same in a subfolder");
            }
            if rule.list == List::Deny {
                add(
                    false,
                    "a script or a search",
                    "only the file tools and a few commands that name the file are stopped",
                );
            }
        }
        Target::Domain(_) => {
            add(true, &sample, "on any port, with any path");
            let host = rule.specifier().and_then(|specifier| specifier.split_once(':')).map_or("", |(_, host)| host);
            match host.strip_prefix("*.") {
                Some(parent) => add(false, parent, "the domain itself needs a rule of its own"),
                None if !host.contains('*') => add(false, &format!("www.{host}"), "a host below it needs `*.`"),
                None => {}
            }
        }
        Target::Name(_) => add(true, &sample, "by its exact id, with a plugin's prefix"),
    }
    reasons
}

fn commands(list: List, pattern: &CommandPattern) -> Vec<(bool, String, &'static str)> {
    let command = pattern.stem().map_or_else(|| pattern.sample(), str::to_owned);
    let extent = match pattern.stem() {
        _ if pattern.is_exact() => "exactly",
        Some(_) => "alone, or followed by a blank and any arguments",
        None => "and any text in place of `*`",
    };
    let mut rows = vec![(true, command.clone(), extent)];
    let tried = |text: String, why| (pattern.matches(&text), text, why);
    match pattern.stem() {
        _ if pattern.is_exact() => rows.push(tried(format!("{command} -v"), "without a `*`, no argument may follow")),
        Some(stem) => {
            rows.push(tried(format!("{stem} -v x"), "a final `:*` means the same as ` *`, and matches no colon"));
            rows.push(tried(format!("{stem}x"), "the last word has to end there"));
        }
        None => {}
    }
    if list == List::Allow {
        rows.push((false, format!("FOO=1 {command}"), "an unknown variable in front asks"));
        rows.push((false, format!("{command} > out"), "a redirection needs an `Edit(path)` rule too"));
    } else {
        if let Some((program, rest)) = command.split_once(' ') {
            rows.push(tried(format!("{program} -v {rest}"), "flags in another place make another command"));
        }
        rows.push(tried(format!("sh -c '{command}'"), "rules do not look inside another program's arguments"));
    }
    rows
}
