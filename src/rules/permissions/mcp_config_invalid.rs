use crate::host::JsonFile;
use crate::host::mcp::Server;
use crate::rules::prelude::*;

declare_rule! {
    id: "mcp-config-invalid",
    group: Permissions,
    severity: Error,
    checks: [Context(check)],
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
