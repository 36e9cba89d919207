use crate::host::SessionId;
use crate::programs::RemoteCode;
use crate::project::Startup;
use crate::rules::prelude::*;
use crate::text::masked_except_names;

declare_rule! {
    id: "runs-remote-code",
    group: Hooks,
    severity: Warning,
    risk: Critical,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    context.startups().iter().filter_map(finding).collect()
}

fn finding(startup: &Startup) -> Option<Finding> {
    let (remote, line) = startup.remote_code.as_ref().map(|remote| (&remote.value, &remote.span))?;
    let keeping = "keep the script in the repository, where a change to it is reviewed";
    let (level, title, help) = match (remote, startup.runs_on_open) {
        (RemoteCode::Unpinned(_), _) => (
            RiskLevel::Medium,
            "A package that is not pinned runs by itself, so each new release of it runs too",
            "name a version, as in `package@1.2.3`",
        ),
        (RemoteCode::Download(_), true) => {
            (RiskLevel::Critical, "Opening this folder downloads code and runs it", keeping)
        }
        (RemoteCode::Download(_), false) => (RiskLevel::High, "A hook downloads code and runs it", keeping),
        (RemoteCode::Shell(_), _) => (
            RiskLevel::Critical,
            "Code that runs by itself gives another machine a shell on yours",
            "remove this command, and do not trust the folder until you know who added it",
        ),
        (RemoteCode::Encoded(_), _) => (
            RiskLevel::High,
            "Code that runs by itself is encoded, so no review can read it",
            "decode it and read it before you trust the folder, then keep it as plain text",
        ),
    };
    let kind = startup.kind.to_string().replace('-', " ");
    let mut risk = Risk::new(level, title, help).in_session(SessionId::Terminal);
    if *line == startup.span {
        risk = risk
            .caused_by(line, format!("{kind} {}: {}", code(&startup.name), crate::text::verbatim(&startup.command)));
    } else {
        risk = risk.caused_by(line, crate::text::verbatim(&masked_except_names(line.text().trim())));
        risk = risk.caused_by(&startup.span, format!("{kind} {} runs that script", code(&startup.name)));
    }
    let fault =
        if matches!(remote, RemoteCode::Encoded(_)) { "no review can read" } else { "can change without a commit" };
    let message = format!("this {kind} runs code that {fault}: {}", remote.what());
    let span =
        if startup.span.text().contains(' ') { only(&startup.span, remote.name()) } else { startup.span.clone() };
    let finding = Finding::new(&RULE, &span, message).help(help).subject(crate::text::masked(remote.name()));
    Some(finding.noted_if(level == RiskLevel::Medium).risk(risk))
}
