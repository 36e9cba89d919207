use crate::host::{Cause, mcp};
use crate::policy::{Breach, Excess};
use crate::rules::prelude::*;

pub fn check(definition: &Definition, context: &Context) -> Vec<Finding> {
    let Some(role) = context.config().role_of(definition).filter(|_| context.is_shared(definition)) else {
        return Vec::new();
    };
    let agent = context.shared_session().resolve(definition);
    role.excesses(&agent, || Some(context.shared_reach())).iter().map(|excess| finding(&agent, excess)).collect()
}

fn finding(agent: &Agent, excess: &Excess) -> Finding {
    let tools = all_of(excess.items.iter().map(|name| if name == mcp::EVERY_TOOL { "every MCP tool" } else { name }));
    let item = all_of(excess.items.iter().map(|item| code(item)));
    let (kind, deed, label) = match excess.breach {
        Breach::Tools(Cause::Listed) => ("tool", format!("holds {tools}"), "granted here".to_owned()),
        Breach::Tools(Cause::Memory) => {
            ("tool", format!("gains {tools} through `memory`"), format!("this adds {tools}"))
        }
        Breach::Tools(Cause::Inherited) => {
            ("tool", format!("inherits {tools}"), "Claude Code sees no list that limits its tools".to_owned())
        }
        Breach::Reach { through, .. } => {
            ("reach", format!("reaches {tools} through other agents"), format!("it can launch {}", code(through)))
        }
        Breach::Model => ("model", format!("runs on {item}"), agent.model.cause.describe().to_owned()),
        Breach::Memory => ("memory", format!("has the memory scope {item}"), String::new()),
        Breach::PermissionMode => ("mode", format!("has the permission mode {item}"), String::new()),
        Breach::Hooks => ("hook", format!("has a {item} hook"), "a hook runs commands".to_owned()),
        Breach::ServerCommand => {
            ("server", format!("starts the MCP server {item}"), "an inline server runs a command".to_owned())
        }
        Breach::Server => ("server", format!("uses the MCP server {item}"), String::new()),
    };
    let held_at = match excess.breach {
        Breach::Reach { held_at, .. } => Some(held_at).filter(|span| span.file.real_path().is_some()),
        _ => None,
    };
    Finding::new(Rule::RoleExceeded, excess.granted_at, format!("{} {deed}, which its role forbids", code(agent.id())))
        .label(label)
        .related([excess.forbidden_at], "its role allows only this")
        .related(held_at, "which holds this")
        .help("narrow the agent, or have the role widened in a change of its own")
        .subjects(excess.items.iter().map(|item| format!("{kind} {item}")))
}
