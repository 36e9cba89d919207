use super::judged::{Rewording, RuleFile, subject};
use crate::host::Layer;
use crate::host::permissions::{Access, CommandPattern, List, PathPattern, PermissionRule, Target};
use crate::rules::prelude::*;
use crate::syntax::shell::{Construct, Line};

declare_rule! {
    id: "permission-rule-misses",
    group: Permissions,
    severity: Warning,
    checks: [Context(check_settings), Skill(check_skill)],
}

/// Folders at the top of a file system, and seldom of a project.
const SYSTEM_FOLDERS: [&str; 15] = [
    "Users", "home", "root", "etc", "tmp", "var", "usr", "opt", "private", "mnt", "dev", "proc", "sys", "System",
    "Volumes",
];

struct MissedCall {
    cause: &'static str,
    help: &'static str,
    rewording: Option<Rewording>,
}

fn check_settings(context: &Context) -> Vec<Finding> {
    RuleFile::of_settings(context).flat_map(|file| findings(&file)).collect()
}

fn check_skill(skill: &Skill, context: &Context) -> Vec<Finding> {
    findings(&RuleFile::of_skill(skill, context))
}

fn findings(file: &RuleFile) -> Vec<Finding> {
    let findings = file.rules.iter().filter_map(|rule| {
        let written = rule.specifier()?.trim();
        let MissedCall { cause, help, rewording } = match &rule.target {
            Target::Command(pattern) if rule.tool != "PowerShell" => command_miss(rule, written, pattern),
            Target::Path(access, pattern) => path_miss(written, file)
                .or_else(|| anchor_miss(written, file))
                .or_else(|| negation_miss(rule, *access, pattern, file))
                .or_else(|| protected_miss(rule, *access, pattern, file)),
            Target::Domain(_) if !is_one_host(written["domain:".len()..].trim()) => Some(miss(
                "a domain is one host's name, with no scheme, port or path",
                "write `WebFetch(domain:HOST)`, once for each host",
            )),
            _ => None,
        }?;
        let finding = Finding::new(
            &RULE,
            &rule.span,
            match rule.is_negation() {
                true => format!("{} takes nothing back", command(&rule.text)),
                false => format!("{} does not match what it is meant to {}", command(&rule.text), verb(rule)),
            },
        );
        let help = rewording
            .as_ref()
            .map_or(help.to_owned(), |rewording| format!("write {}", command(&rewording.applied_to(rule))));
        let finding = finding
            .label(cause)
            .help(help)
            .subject(subject(rule))
            .fix(rewording.and_then(|rewording| rewording.fix(rule)));
        Some(finding.noted_if(file.is_personal && rule.list == List::Allow))
    });
    findings.collect()
}

/// An IPv6 address has colons, between brackets.
fn is_one_host(host: &str) -> bool {
    let is_address = host.starts_with('[') && host.ends_with(']');
    !host.contains(['/', ',']) && (is_address || !host.contains(':'))
}

fn verb(rule: &PermissionRule) -> &'static str {
    match rule.list {
        List::Allow => "allow",
        List::Ask => "ask about",
        List::Deny => "deny",
    }
}

fn miss(cause: &'static str, help: &'static str) -> MissedCall {
    MissedCall { cause, help, rewording: None }
}

fn command_miss(rule: &PermissionRule, written: &str, pattern: &CommandPattern) -> Option<MissedCall> {
    let has_quotes = written.contains(['\'', '"']);
    if !has_quotes && written.contains("*,") {
        return Some(miss("a rule has one pattern, in which a comma is a comma", "write one rule for each command"));
    }
    if !has_quotes && written.contains(|character: char| character.is_whitespace() && !character.is_ascii()) {
        return Some(miss(
            "it holds a blank that is not the plain one, such as a no-break space",
            "type the blanks again",
        ));
    }
    let has_choice = written
        .split('(')
        .skip(1)
        .any(|rest| rest.split_once(')').is_some_and(|(inside, _)| inside.contains('|') && !inside.contains(' ')));
    if !has_quotes && (has_choice || written.starts_with('^') || written.contains("\\s")) {
        return Some(miss(
            "this is no regular expression: only `*` is special",
            "write one rule for each command, with `*` for any text",
        ));
    }
    if written.ends_with(" :*") {
        let cause = "the blank before `:*` makes it ask for two blanks, and no command is matched with two";
        return Some(MissedCall { rewording: Some(Rewording::new(" :*", " *")), ..miss(cause, "") });
    }
    // A script, an image and an address may well have a colon in their names.
    let before_colon = written
        .split_once(":*")
        .filter(|(_, rest)| rest.starts_with(|next| !":/*".contains(next)))
        .map(|(before, _)| before);
    if before_colon.is_some_and(|before| {
        !before.contains(['/', '.', '*']) && !before.contains("run ") && !before.ends_with("localhost")
    }) {
        let cause = "`:*` means something only at the end, so this asks for a real colon";
        return Some(MissedCall { rewording: Some(Rewording::new(":*", " *")), ..miss(cause, "") });
    }
    if pattern.is_exact() || has_quotes || !written.contains(['>', '&', ';', '|']) {
        return None;
    }
    let line = Line::parse(&pattern.sample());
    let redirects = line.commands.iter().any(|command| !command.redirections.is_empty());
    match (line.has(Construct::SyntaxError), redirects) {
        (true, _) => None,
        (_, true) => Some(miss(
            "redirections are taken off a command before it is matched",
            "write a rule for the target instead: `Edit(path)`",
        )),
        _ if line.has(Construct::Sequence) || (rule.list == List::Allow && line.has(Construct::Pipeline)) => {
            Some(miss("each command of a line is matched by itself", "write one rule for each command"))
        }
        _ => None,
    }
}

fn path_miss(written: &str, file: &RuleFile) -> Option<MissedCall> {
    if let Some(home) = ["$HOME/", "${HOME}/"].into_iter().find(|home| written.starts_with(home)) {
        return Some(MissedCall {
            rewording: Some(Rewording::new(home, "~/")),
            ..miss("variables are not expanded", "")
        });
    }
    let top = written.strip_prefix('/').and_then(|rest| rest.split('/').next());
    if let Some(top) = top.filter(|top| SYSTEM_FOLDERS.contains(top) && !file.context.top_folders.contains(*top)) {
        let cause = "one slash is the project's root, or that of the settings; the file system's is `//`";
        return Some(MissedCall {
            rewording: Some(Rewording::new(format!("(/{top}"), format!("(//{top}"))),
            ..miss(cause, "")
        });
    }
    let has_braces = written.split_once('{').is_some_and(|(_, rest)| rest.contains(',') && rest.contains('}'));
    Some(if written.starts_with('$') {
        miss("variables are not expanded", "start it with `/` for the project, or `~/` for the home folder")
    } else if has_braces {
        miss("braces are not expanded", "write one rule for each choice")
    } else if written.contains("[!") || written.contains("[^") {
        miss(
            "Claude Code negates no class, so this matches just the characters that it means to leave out",
            "write a rule for all the files, and after it one that starts with `!` for those to leave out",
        )
    } else if written.split('\\').skip(1).any(|rest| rest.starts_with(|next: char| next.is_ascii_alphanumeric())) {
        miss("a backslash does not separate folders", "write the path with forward slashes")
    } else if written.contains(", ") || written.contains("*,") {
        miss("a rule has one pattern, in which a comma is a comma", "write one rule for each path")
    } else if written.starts_with("../") {
        miss("a pattern cannot climb out of the working directory", "start it with `//` or `~/`")
    } else if written.ends_with(":*") {
        miss("`:*` is for commands: in a path it asks for a real colon", "write `FOLDER/**`, or the file's name alone")
    } else {
        return None;
    })
}

/// A name that projects have, hung from a folder that is no project.
fn anchor_miss(written: &str, file: &RuleFile) -> Option<MissedCall> {
    let rest = written.trim_start_matches('/');
    let (top, is_alone) = rest.split_once('/').map_or((rest, true), |(top, _)| (top, false));
    let (slashes, cause) = match written.len() - rest.len() {
        2 if top.starts_with('.') || (is_alone && top.contains('.')) => {
            ("(//", "this is only the top folder of the disk")
        }
        1 if matches!(file.layer, Some(Layer::User | Layer::Managed))
            && (rest.starts_with("**/")
                || ["*.", ".env", "secret", "src"].iter().any(|name| top.starts_with(name))) =>
        {
            ("(/", "here one slash is the folder of these settings, not a project")
        }
        _ => return None,
    };
    let anywhere = if top == "**" { "(//" } else { "(//**/" };
    Some(MissedCall { rewording: Some(Rewording::new(slashes, anywhere)), ..miss(cause, "") })
}

fn negation_miss(rule: &PermissionRule, access: Access, pattern: &PathPattern, file: &RuleFile) -> Option<MissedCall> {
    let place = &file.session.place;
    let sample = pattern.is_negated.then(|| pattern.sample(place))?;
    let mut earlier = file.list(rule.list).take_while(|other| !std::ptr::eq(&***other, rule)).take(CANDIDATES);
    earlier.any(|other| other.covers_path(access, &sample, place)).then(|| {
        miss(
            "an earlier rule takes in whole folders, and nothing can be taken back from those",
            "narrow the earlier rule; to hold back from an allow rule, use `ask` or `deny`",
        )
    })
}

fn protected_miss(rule: &PermissionRule, access: Access, pattern: &PathPattern, file: &RuleFile) -> Option<MissedCall> {
    if rule.list != List::Allow || access != Access::Edit || pattern.is_negated {
        return None;
    }
    let (actor, sample) = (file.actor(), pattern.sample(&file.session.place));
    (actor.is_protected(&sample) && !actor.is_in_memory(&sample)).then(|| {
        miss("a write to a protected path asks, whatever the allow rules", "remove it, or keep those files elsewhere")
    })
}
