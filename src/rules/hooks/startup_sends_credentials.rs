use crate::host::SessionId;
use crate::project::{Credential, Startup};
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
    let kind = startup.kind.to_string().replace('-', " ");
    let (word, what, title, help) = match credential.value {
        Credential::File(file) => (
            file,
            format!("names {}", code(&format!("~/{file}"))),
            "Opening this folder runs code that names a credential file and reaches the network",
            "read this code before you trust the folder, and remove it unless it needs that file",
        ),
        Credential::Environment(printer) => (
            printer,
            format!("reads every variable with {}", code(printer)),
            "Opening this folder runs code that sends your environment variables to the network",
            "read this code before you trust the folder, and let it send only the variables that it needs",
        ),
        Credential::Secret(secret) => (
            secret,
            format!("passes on {}", code(secret.trim_start_matches('@'))),
            "Opening this folder runs code that sends a secret to a host which it is not meant for",
            "read this code before you trust the folder, and revoke the secret if the code has run",
        ),
    };
    let mut risk = Risk::new(RiskLevel::Critical, title, help);
    risk.detail = (!startup.hosts.is_empty())
        .then(|| format!("The code names {}.", all_of(startup.hosts.iter().map(|host| code(host)))));
    risk = risk.in_session(SessionId::Terminal).caused_by(&credential.span, format!("this line {what}"));
    if credential.span != startup.span {
        risk = risk.caused_by(&startup.span, format!("{kind} {} runs that script", code(&startup.name)));
    }
    let message = format!("this {kind} runs when the folder is opened, {what} and reaches the network");
    let in_script = (credential.span != startup.span).then(|| credential.span.narrow(word));
    Some(
        Finding::new(&RULE, &only(&startup.span, ""), message)
            .related(&in_script, "the script does it here")
            .help(help)
            .subject(word)
            .risk(risk),
    )
}
