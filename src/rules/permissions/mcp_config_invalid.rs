use std::path::Path;

use crate::host::JsonFile;
use crate::host::mcp::Server;
use crate::programs::PROGRAMS;
use crate::rules::prelude::*;
use crate::syntax::Entry;

declare_rule! {
    id: "mcp-config-invalid",
    group: Permissions,
    severity: Error,
    checks: [Context(check), Context(check_keys)],
}

fn check(context: &Context) -> Vec<Finding> {
    let mut findings: Vec<_> = context.plugins.iter().flat_map(|plugin| &plugin.servers).filter_map(server).collect();
    for file in context.mcp_config.iter().chain(context.session.managed_servers.as_deref()) {
        check_file(file, &mut findings);
    }
    findings
}

fn check_file(file: &Result<JsonFile, Problem>, findings: &mut Vec<Finding>) {
    match file {
        Err(problem) => findings.push(from_problem(&RULE, problem, "none of this file's MCP servers loads")),
        Ok(json) => match (json.root.entry("mcpServers"), json.root.entry("servers")) {
            (Some(servers), _) if !servers.node.is_map() => {
                let message = format!("none of this file's MCP servers loads: `mcpServers` is {}", servers.node.kind());
                findings.push(
                    Finding::new(&RULE, &json.file.span(servers.key_range.clone()), message)
                        .help("make it a mapping from names to servers"),
                );
            }
            (None, Some(servers)) => {
                let span = json.file.span(servers.key_range.clone());
                let finding = Finding::new(
                    &RULE,
                    &span,
                    "none of this file's MCP servers loads: `servers` is another product's key",
                );
                findings.push(finding.help(did_you_mean("mcpServers")).fix(replacing(&span, "\"mcpServers\"")));
            }
            _ => findings.extend(Server::all_in(json, &json.root).filter_map(|found| server(&found))),
        },
    }
}

fn server(server: &Server) -> Option<Finding> {
    let consequence = format!("the MCP server {} does not load", code(&server.name));
    Some(from_problem(&RULE, &server.problem()?, &consequence).subject(&server.name))
}

/// Entries that load, and then do not do what other products make of them.
fn check_keys(context: &Context) -> Vec<Finding> {
    let of_project = context.mcp_config.iter().flatten().flat_map(|json| Server::all_in(json, &json.root));
    let mut findings = Vec::new();
    for server in of_project {
        findings.extend([whole_line(&server), switched_off(&server), folder(&server)].into_iter().flatten());
    }
    findings.extend(context.plugins.iter().flat_map(|plugin| &plugin.servers).filter_map(whole_line));
    findings
}

fn whole_line(server: &Server) -> Option<Finding> {
    let entry = server.definition.as_ref()?.entry("command")?;
    let (program, _) = entry.node.text()?.trim().split_once(' ')?;
    // A path may have a blank in it.
    if program.contains(['/', '\\']) || PROGRAMS.named(program).is_none() {
        return None;
    }
    let message = "does not start: its whole `command` is taken for the name of a program";
    Some(
        at_key(server, entry, message).help(format!("write {} alone, and the rest as a list in `args`", code(program))),
    )
}

fn switched_off(server: &Server) -> Option<Finding> {
    let is_off = |entry: &&Entry| {
        matches!((entry.key.as_str(), entry.node.bool()), ("disabled", Some(true)) | ("enabled", Some(false)))
    };
    let entry = server.definition.as_ref()?.entries().iter().find(is_off)?;
    let message = format!("starts all the same: Claude Code ignores `{}`", entry.key);
    Some(
        at_key(server, entry, &message)
            .help("list its name under `disabledMcpjsonServers` in the settings, or remove it"),
    )
}

fn folder(server: &Server) -> Option<Finding> {
    let entry = server.definition.as_ref()?.entry("cwd")?;
    let folder = entry.node.text()?;
    let may_be_project = matches!(folder, "." | "./") || folder.ends_with('}') || !Path::new(folder).is_relative();
    let finding = at_key(server, entry, "starts in the project's folder: Claude Code ignores `cwd`");
    Some(finding.help("give the paths in `args` from the project's root").noted_if(may_be_project))
}

fn at_key(server: &Server, entry: &Entry, what: &str) -> Finding {
    let (span, message) =
        (server.span.file.span(entry.key_range.clone()), format!("the MCP server {} {what}", code(&server.name)));
    Finding::new(&RULE, &span, message).subjects([&server.name, &entry.key]).softened_if(true)
}
