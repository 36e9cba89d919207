use crate::host::mcp::Server;
use crate::programs::PROGRAMS;
use crate::rules::prelude::*;
use crate::syntax::Node;

declare_rule! {
    id: "variable-not-expanded",
    group: Permissions,
    severity: Warning,
    checks: [Context(check_env), Context(check_servers)],
}

/// Placeholders of other products, each with what Claude Code has in its place.
const FOREIGN: [(&str, Option<&str>); 5] = [
    ("${env:", Some("${")),
    ("${input:", None),
    ("${workspaceFolder", None),
    ("${userHome}", Some("${HOME}")),
    ("{env:", Some("${")),
];

/// Claude Code passes the values of `env` on as they are.
fn check_env(context: &Context) -> Vec<Finding> {
    let files = context.settings_files.iter().filter(|file| paths::extension(&file.path) == "json");
    let mut findings = Vec::new();
    for env in files.filter_map(|file| file.get("env")) {
        for entry in env.entry.node.entries() {
            let Some(text) = entry.node.text() else { continue };
            let (variable, meant) = match variable_in(text) {
                Some(variable) => (variable, "that variable's value"),
                None if text.starts_with("~/") || text.contains(":~/") => ("~", "your home folder"),
                None => continue,
            };
            // Many programs expand `~` themselves, but none does in a search path.
            let may_work = variable == "~" && !entry.key.ends_with("PATH");
            let message = format!("{} gets the text {}, and not {meant}", code(&entry.key), code(variable));
            let finding = Finding::new(&RULE, &only(&env.json.span(&entry.node), variable), message)
                .label("nothing is expanded in `env`");
            findings.push(
                finding
                    .help("write the value out, or set it in your shell or in a `SessionStart` hook")
                    .subject(&entry.key)
                    .noted_if(may_work),
            );
        }
    }
    findings
}

/// `${NAME}` anywhere, or `$NAME` as a whole value or as a part of a path. Any other `$` may be part of a password.
fn variable_in(text: &str) -> Option<&str> {
    text.match_indices('$').find_map(|(start, _)| {
        let (before, rest) = (&text[..start], &text[start + 1..]);
        let name = rest
            .trim_start_matches('{')
            .split(|character: char| !character.is_ascii_uppercase() && !character.is_ascii_digit() && character != '_')
            .next()?;
        let after = rest.trim_start_matches('{').get(name.len()..)?;
        let length = match rest.starts_with('{') {
            _ if name.len() < 3 || name.starts_with(|first: char| first.is_ascii_digit()) => return None,
            true if after.starts_with('}') => name.len() + 3,
            false
                if (before.is_empty() || before.ends_with([':', ' ', '=']))
                    && (after.is_empty() || after.starts_with(['/', ':'])) =>
            {
                name.len() + 1
            }
            _ => return None,
        };
        text.get(start..start + length)
    })
}

fn check_servers(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for json in context.mcp_config.iter().flatten() {
        findings.extend(Server::all_in(json, &json.root).flat_map(|server| in_server(&server, false)));
    }
    for plugin in &context.plugins {
        for server in &plugin.servers {
            findings.extend(in_server(server, true));
            findings.extend(relative_path(server, &plugin.root, context));
        }
    }
    findings
}

fn values(server: &Server) -> impl Iterator<Item = &Node> {
    let fields = server
        .definition
        .iter()
        .flat_map(|definition| ["command", "args", "env", "url", "headers"].map(|key| definition.get(key)))
        .flatten();
    fields.flat_map(|field| field.one_or_many().iter().chain(field.entries().iter().map(|entry| &entry.node)))
}

/// In a server's settings, only `${NAME}` and `${NAME:-default}` are expanded.
fn in_server(server: &Server, is_in_plugin: bool) -> Vec<Finding> {
    let words = server.words();
    let has_shell =
        words.iter().any(|word| PROGRAMS.find(&[word]).is_some_and(|(program, _)| program.script == Some("sh")));
    let findings = values(server).filter_map(|node| {
        let (text, whole) = (node.text()?, server.span.file.span(node.range.clone()));
        let plugin_root = format!("${{{}}}", CATALOG.hooks.plugin_variable);
        let (part, meant, help) = match FOREIGN.iter().find(|(mark, _)| text.contains(mark)) {
            Some((mark, meant)) => {
                (*mark, meant.map(str::to_owned), "write `${NAME}` for a variable of the environment")
            }
            None if !is_in_plugin && text.contains(&plugin_root) => {
                (plugin_root.as_str(), None, "only a plugin has that variable: write the path from the project's root")
            }
            None if words.first().is_some_and(|command| command == text) && text.starts_with("~/") => {
                ("~", Some("${HOME}".to_owned()), "write `${HOME}`")
            }
            None => {
                let variable = variable_in(text).filter(|variable| !variable.contains('{') && !has_shell)?;
                (variable, Some(format!("${{{}}}", &variable[1..])), "write it with braces, as `${NAME}`")
            }
        };
        let span = only(&whole, part);
        let finding = Finding::new(
            &RULE,
            &span,
            format!(
                "the MCP server {} gets this as plain text, because Claude Code does not expand it",
                code(&server.name)
            ),
        );
        Some(
            finding
                .help(help)
                .fix(meant.filter(|_| span.text() == part).map(|meant| replacing(&span, &meant)))
                .subjects([&server.name, part]),
        )
    });
    findings.collect()
}

/// A plugin's server starts in the user's project, so a relative path does not lead into the plugin.
fn relative_path(server: &Server, root: &std::path::Path, context: &Context) -> Option<Finding> {
    let definition = server.definition.as_ref().filter(|definition| definition.get("cwd").is_none())?;
    let mut words =
        definition.get("command").into_iter().chain(definition.get("args").into_iter().flat_map(Node::items));
    let is_own_file = |text: &str| {
        !text.starts_with(['/', '$', '-'])
            && text.contains(['/', '.'])
            && context.sources.kind(&root.join(text)) == Some(crate::source::Kind::File)
    };
    let (node, text) = words.find_map(|node| Some((node, node.text().filter(|text| is_own_file(text))?)))?;
    let (span, meant) = (
        only(&server.span.file.span(node.range.clone()), text),
        format!("${{{}}}/{}", CATALOG.hooks.plugin_variable, text.trim_start_matches("./")),
    );
    let finding = Finding::new(
        &RULE,
        &span,
        format!(
            "the MCP server {} does not start for the plugin's users: this file is sought in their project",
            code(&server.name)
        ),
    );
    Some(
        finding
            .help(format!("write {}", code(&meant)))
            .fix((span.text() == text).then(|| replacing(&span, &meant)))
            .subject(&server.name),
    )
}
