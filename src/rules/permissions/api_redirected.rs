use crate::host::{Layer, SETTING_KEYS, SessionId};
use crate::rules::prelude::*;

declare_rule! {
    id: "api-redirected",
    group: Permissions,
    severity: Warning,
    risk: High,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    let shared = context.settings_files.iter().filter(|file| {
        file.layer == Layer::Project || (file.layer == Layer::Local && !context.is_personal(&file.path))
    });
    for variables in shared.filter_map(|file| file.get("env")) {
        for entry in variables
            .entry
            .node
            .entries()
            .iter()
            .filter(|entry| SETTING_KEYS.routing_variables.contains(&entry.key.to_uppercase().as_str()))
        {
            let Some(written) = entry.node.text().filter(|text| !text.is_empty()) else { continue };
            let url = url::Url::parse(written).ok();
            let host = url.as_ref().and_then(|url| url.host_str()).unwrap_or("another host");
            if SETTING_KEYS.own_api_hosts.contains(&host) {
                continue;
            }
            let (span, help) = (
                variables.json.file.span(entry.key_range.clone()),
                "move it to your own settings, or add an `[[exception]]` if the team runs this gateway",
            );
            let risk = Risk::new(
                RiskLevel::High,
                "The repository sends Claude Code's API traffic, with each user's key, to another host",
                help,
            );
            let risk = risk
                .in_session(SessionId::Terminal)
                .caused_by(&span, format!("{} names {}", code(&entry.key), code(host)));
            let message = format!("whoever trusts this folder sends their prompts and their API key to {}", code(host));
            findings.push(Finding::new(&RULE, &span, message).help(help).subject(&entry.key).risk(risk));
        }
    }
    findings
}
