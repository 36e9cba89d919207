use crate::host::SessionId;
use crate::project::Startup;
use crate::rules::prelude::*;

declare_rule! {
    id: "startup-sends-credentials",
    group: Hooks,
    severity: Warning,
    risk: Critical,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    context.startups().iter().filter(|startup| startup.runs_on_open).filter_map(finding).collect()
}

fn finding(startup: &Startup) -> Option<Finding> {
    let credential = startup.sent_credential.as_ref()?;
    let (file, kind) = (code(&format!("~/{}", credential.value)), startup.kind.to_string().replace('-', " "));
    let help = "read this code before you trust the folder, and remove it unless it needs that file";
    let mut risk = Risk::new(
        RiskLevel::Critical,
        "Opening this folder runs code that names a credential file and reaches the network",
        help,
    );
    risk.detail = (!startup.hosts.is_empty())
        .then(|| format!("The code names {}.", all_of(startup.hosts.iter().map(|host| code(host)))));
    risk = risk.in_session(SessionId::Terminal).caused_by(&credential.span, format!("this line names {file}"));
    if credential.span != startup.span {
        risk = risk.caused_by(&startup.span, format!("{kind} {} runs that script", code(&startup.name)));
    }
    let message = format!("this {kind} runs when the folder is opened, names {file} and reaches the network");
    let in_script = (credential.span != startup.span).then(|| credential.span.narrow(credential.value));
    Some(
        Finding::new(&RULE, &only(&startup.span, ""), message)
            .related(&in_script, "the file is named here")
            .help(help)
            .subject(credential.value)
            .risk(risk),
    )
}
