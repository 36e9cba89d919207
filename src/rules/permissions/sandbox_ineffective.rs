use crate::host::permissions::{Access, Actor, Call, List, Target, Verdict, language};
use crate::host::sandbox::Sandbox;
use crate::host::{PERMISSIONS, SETTING_KEYS, Session, SettingsFile};
use crate::rules::prelude::*;
use crate::syntax::Node;

declare_rule! {
    id: "sandbox-ineffective",
    group: Permissions,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in context.settings_files.iter().filter(|file| !file.is_void) {
        let session = context.session_of(file);
        let of_keys = file.get("sandbox").map(|block| keys(file, "", &block.entry.node)).unwrap_or_default();
        match session.sandbox() {
            Some(sandbox) => {
                let found = [
                    bare_exclusions(sandbox),
                    open_to_tools(sandbox, session),
                    Vec::from_iter(way_out(file, sandbox, session)),
                ];
                let is_personal = context.personal_settings.contains(&file.path);
                findings.extend(
                    found
                        .concat()
                        .into_iter()
                        .filter(|finding| finding.path() == file.path)
                        .map(|finding| finding.noted_if(is_personal)),
                );
            }
            None if of_keys.is_empty() => findings.extend(not_enabled(file, session)),
            None => {}
        }
        findings.extend(of_keys);
    }
    findings
}

/// The keys that Claude Code does not read, at all or in this file.
fn keys(file: &SettingsFile, prefix: &str, parent: &Node) -> Vec<Finding> {
    let (facts, mut findings) = (&PERMISSIONS.sandbox, Vec::new());
    let known = || SETTING_KEYS.known().filter_map(|key| key.strip_prefix("sandbox."));
    for entry in parent.entries().iter().filter(|entry| !entry.key.starts_with(['$', '_', '/'])) {
        let key = format!("{prefix}{}", entry.key);
        let Some(span) = file.json.as_ref().map(|json| json.file.span(entry.key_range.clone())) else { continue };
        let finding = || {
            Finding::new(&RULE, &span, format!("{} does nothing here", code(&format!("sandbox.{key}")))).subject(&key)
        };
        if facts.not_in_projects.contains(&key.as_str()) {
            let help = "move it to the user's or the managed settings";
            findings.extend(
                file.layer.is_in_project().then(|| finding().label("a project's settings cannot set this").help(help)),
            );
        } else if known().all(|known| known != key) {
            let elsewhere = known().find(|known| known.rsplit('.').next() == Some(&entry.key));
            let meant = elsewhere.or_else(|| near_miss(&key, known()));
            let help = meant.map_or("remove it, unless it is newer than lineup-lint".to_owned(), |meant| {
                did_you_mean(&format!("sandbox.{meant}"))
            });
            // A key that is like no other may be a new one.
            findings.push(finding().label("the sandbox has no such key").help(help).noted_if(meant.is_none()));
        } else if known().any(|known| known.starts_with(&format!("{key}."))) {
            findings.extend(keys(file, &format!("{key}."), &entry.node));
        }
    }
    findings
}

fn not_enabled(file: &SettingsFile, session: &Session) -> Option<Finding> {
    let limit = ["filesystem.deny", "filesystem.denyRead", "filesystem.denyWrite", "network.allowedDomains"]
        .into_iter()
        .find_map(|key| file.get(&format!("sandbox.{key}")))?;
    let finding = Finding::new(&RULE, &limit.key_span(), "this limits nothing until someone turns the sandbox on");
    let is_choice = session.settings.get("sandbox.enabled").is_some();
    (!is_choice).then(|| finding.help("set `sandbox.enabled` to true").subject("enabled").noted_if(true))
}

fn bare_exclusions(sandbox: &Sandbox) -> Vec<Finding> {
    let names = sandbox
        .excluded
        .iter()
        .filter(|rule| rule.is_exact_command())
        .filter_map(|rule| Some((rule, rule.specifier()?)));
    let bare =
        names.filter(|(_, name)| !name.contains([' ', '/']) && sandbox.confines(&Call::command(&format!("{name} x"))));
    let findings = bare.map(|(rule, name)| {
        let finding = Finding::new(
            &RULE,
            &rule.span,
            format!("{} still runs in the sandbox whenever it has an argument", command(name)),
        );
        finding
            .label("this is the bare command alone")
            .help(format!("write {}", command(&format!("{name} *"))))
            .subject(command(name))
    });
    findings.collect()
}

/// The sandbox's file limits do not reach the file tools.
fn open_to_tools(sandbox: &Sandbox, session: &Session) -> Vec<Finding> {
    let (actor, mut findings) = (Actor::unbound(session), Vec::new());
    for (patterns, tool, access) in
        [(&sandbox.hidden, "Read", Access::Read), (&sandbox.read_only, "Write", Access::Edit)]
    {
        for pattern in patterns {
            let sample = pattern.value.sample(&session.place);
            let is_open = |path: &std::path::Path| {
                Call::on_file(tool, path).is_some_and(|call| actor.decide(&call).verdict == Verdict::Allow)
            };
            if !sandbox.permits(access, &sample, session) && is_open(&sample) && is_open(&sample.join("x")) {
                let shown = session.place.write(&sample);
                let finding = Finding::new(
                    &RULE,
                    &pattern.span,
                    format!("the {tool} tool still reaches {} without a prompt", command(&shown)),
                );
                let help = format!(
                    "add {} to `permissions.deny`, which the sandbox enforces too",
                    command(&format!("{access}({shown})"))
                );
                findings.push(finding.label("this stops only shell commands").help(help).subject(command(&shown)));
            }
        }
    }
    findings
}

/// One finding for a file, since one setting mends them all.
fn way_out(file: &SettingsFile, sandbox: &Sandbox, session: &Session) -> Option<Finding> {
    if !sandbox.lets_out {
        return None;
    }
    let actor = Actor::unbound(session);
    let mut leading_out = file.rules.iter().filter(|rule| {
        let is_for_shell = rule.list == List::Allow && rule.tool == "Bash" && !matches!(rule.target, Target::Void(_));
        let leaves = |call: Call| {
            actor.is_sandboxed(&call) && actor.decide(&call.unsandboxed()).rules().any(|rule| rule.list == List::Allow)
        };
        is_for_shell && language::samples(rule, &session.place).into_iter().any(leaves)
    });
    let first = leading_out.next()?;
    let finding = Finding::new(
        &RULE,
        &first.span,
        format!("{} also runs outside the sandbox without a prompt", command(&first.text)),
    );
    let finding = finding.label("a call that asks to leave the sandbox is judged by this rule alone");
    let finding = finding
        .related(leading_out.take(3).map(|rule| &rule.span), "and so is this")
        .related([&sandbox.span], "the sandbox is turned on here");
    Some(finding.help("set `sandbox.allowUnsandboxedCommands` to false").subject("allowUnsandboxedCommands"))
}
