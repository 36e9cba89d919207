use crate::host::mcp::Server;
use crate::programs::RemoteCode;
use crate::project::ScriptState;
use crate::rules::prelude::*;

declare_rule! {
    id: "runs-remote-code",
    group: Hooks,
    severity: Warning,
    checks: [Context(check_hooks), Context(check_servers), Context(check_settings)],
}

fn check_hooks(context: &Context) -> Vec<Finding> {
    let handlers = context.hooks().flat_map(|hooks| hooks.handlers());
    let findings = handlers.filter_map(|(_, handler)| {
        let scripts = context.scripts.of(handler).iter().filter_map(|found| match &found.state {
            ScriptState::Text(file) if crate::host::hooks::script::is_shell(file) => RemoteCode::of(&file.text),
            _ => None,
        });
        let mut in_scripts = scripts.filter(|remote| matches!(remote, RemoteCode::Download(_)));
        let remote = in_scripts.next().or_else(|| RemoteCode::of(&handler.line()?))?;
        Some(finding("hook", &only(&handler.command.as_ref()?.span, remote.name()), &remote))
    });
    findings.collect()
}

fn check_servers(context: &Context) -> Vec<Finding> {
    let of_project = context.mcp_config.iter().flatten().flat_map(|json| Server::all_in(json, &json.root));
    let of_plugins = context.plugins.iter().flat_map(|plugin| &plugin.servers);
    let servers = of_project.chain(of_plugins.chain(context.definitions().flat_map(|agent| &agent.servers)).cloned());
    let findings = servers.filter_map(|server| {
        let remote = server.headers_helper().and_then(RemoteCode::of).or_else(|| RemoteCode::of(&server.line()?))?;
        Some(finding("server", &server.span, &remote))
    });
    let programs = context.plugins.iter().flat_map(|plugin| &plugin.programs).filter_map(|program| {
        Some(finding(
            &program.kind.to_string().replace('-', " "),
            &only(&program.span, ""),
            &RemoteCode::of(&program.words.join(" "))?,
        ))
    });
    findings.chain(programs).collect()
}

fn check_settings(context: &Context) -> Vec<Finding> {
    let commands = context.session.settings.commands();
    let judged = commands.filter(|command| context.settings_files.iter().any(|file| file.path == command.span.path()));
    judged.filter_map(|command| Some(finding("setting", &command.span, &RemoteCode::of(&command.value)?))).collect()
}

fn finding(kind: &str, span: &Span, remote: &RemoteCode) -> Finding {
    let is_package = matches!(remote, RemoteCode::Unpinned(_));
    let help = if is_package {
        "name a version, as in `package@1.2.3`"
    } else {
        "keep the script in the repository, where a change to it is reviewed"
    };
    let message = format!("this {kind} runs code that can change without a commit: {}", remote.what());
    Finding::new(&RULE, span, message).help(help).subject(crate::text::masked(remote.name())).noted_if(is_package)
}
