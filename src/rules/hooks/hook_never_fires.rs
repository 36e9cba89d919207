use crate::host::hooks::{Handler, HookGroup};
use crate::host::permissions::{List, PermissionRule};
use crate::host::{Layer, Mistake, Offered, ToolEntry, ToolName, mcp};
use crate::rules::prelude::*;
use crate::rules::references::agent_names;

declare_rule! {
    id: "hook-never-fires",
    group: Hooks,
    severity: Warning,
    checks: [Context(check), Context(check_plugins)],
}

const USER_CONFIG: &str = "${user_config.";

fn check(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    let settings = &context.session.settings;
    // Someone's own switch, or the one beside the hooks, is meant to stop them.
    let disabled = if settings.get("disableAllHooks").is_some_and(|setting| setting.layer == Layer::Project) {
        settings.hooks_disabled()
    } else {
        None
    };
    for hooks in context.hooks() {
        if let (Some(switch), Some(first)) = (&disabled, hooks.groups.first())
            && switch.path() != first.event.span.path()
        {
            let finding = Finding::new(
                &RULE,
                &first.event.span,
                "none of this file's hooks runs: `disableAllHooks` stops them too",
            );
            findings.push(finding.related([switch], "set here").help("take out `disableAllHooks`, or these hooks"));
            continue;
        }
        for group in &hooks.groups {
            if CATALOG.hooks.match_tools.contains(&group.event.value) {
                findings.extend(tool_matcher(group, context));
            } else if CATALOG.hooks.match_agents.contains(&group.event.value) {
                findings.extend(agent_matcher(group, context));
            }
            findings.extend(fixed_matcher(group));
            findings.extend(
                group
                    .handlers
                    .iter()
                    .filter_map(|handler| refused_type(group, handler).or_else(|| condition(group, handler))),
            );
        }
    }
    findings
}

fn refused_type(group: &HookGroup, handler: &Handler) -> Option<Finding> {
    let (event, kind) = (&group.event.value, handler.kind.value);
    CATALOG.hooks.events.get(event)?.refuses.iter().find(|refused| *refused == kind)?;
    let finding =
        Finding::new(&RULE, &handler.kind.span, format!("this hook never runs: `{event}` takes no `{kind}` handler"));
    let help = if kind == "http" {
        "use a `command` handler that makes the request"
    } else {
        "use a `command` handler; at the start of a session, what it prints is given to the model"
    };
    Some(finding.help(help).subject(event))
}

/// Some events match a word from a short list, such as `startup`, and not a tool.
fn fixed_matcher(group: &HookGroup) -> Option<Finding> {
    let (event, matcher) = (&group.event.value, group.filter()?);
    let words = &CATALOG.hooks.events.get(event)?.matches;
    if words.is_empty()
        || group.may_fire_for_any(words.iter().map(String::as_str))
        || regress::Regex::new(&matcher.value).is_err()
    {
        return None;
    }
    let finding = Finding::new(
        &RULE,
        &matcher.span,
        format!("this hook never runs: `{event}` has nothing that this matcher matches"),
    );
    Some(finding.help(format!("remove the matcher, or {}", suggest_choice(&matcher.value, words))).subject(event))
}

fn check_plugins(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for plugin in &context.plugins {
        for group in plugin.hooks.groups.iter().filter(|group| CATALOG.hooks.match_tools.contains(&group.event.value)) {
            findings
                .extend(plugin.servers.iter().find_map(|server| unprefixed_server(group, &server.name, &plugin.name)));
        }
        for (_, handler) in plugin.hooks.handlers().filter(|(_, handler)| handler.arguments.is_none()) {
            let Some(command) = handler.command.as_ref().filter(|command| command.value.contains(USER_CONFIG)) else {
                continue;
            };
            let finding = Finding::new(
                &RULE,
                &only(&command.span, USER_CONFIG),
                "this hook never runs: Claude Code puts no user setting into a shell's command line",
            );
            findings.push(
                finding
                    .help("give the program in `command`, and its arguments as a list in `args`")
                    .subject(USER_CONFIG),
            );
        }
    }
    findings
}

/// The tools of a plugin's own server have the plugin's name in theirs.
fn unprefixed_server(group: &HookGroup, server: &str, plugin: &str) -> Option<Finding> {
    let [bare, real] =
        [None, Some(plugin)].map(|plugin| format!("{}{}__", mcp::PREFIX, mcp::spelled_in_tools(server, plugin)));
    let matcher =
        group.filter().filter(|matcher| matcher.value.contains(&bare) && !matcher.value.contains("plugin_"))?;
    let span = matcher.span.narrow(&bare);
    let finding =
        Finding::new(&RULE, &span, format!("this hook never runs for the plugin's own server {}", code(server)));
    Some(
        finding
            .help(format!("its tools are called {}", code(&format!("{real}…"))))
            .fix((span.text() == bare).then(|| replacing(&span, &real)))
            .subject(server),
    )
}

fn tool_matcher(group: &HookGroup, context: &Context) -> Vec<Finding> {
    let Some(matcher) = group.filter() else { return Vec::new() };
    let names = group.matched_names();
    if names.is_empty() {
        return Vec::from_iter(tool_pattern(group, &matcher.value, &matcher.span));
    }
    let kinds: Vec<_> =
        names.iter().map(|name| (name, ToolName::of(name.value, &context.session.extensions))).collect();
    let is_retired = |kind: &ToolName| matches!(kind, ToolName::Known { tool, .. } if tool.offered == Offered::Retired);
    let findings = kinds.iter().filter_map(|(name, kind)| {
        let (help, meant) = match (kind, Mistake::of(name.value)) {
            (ToolName::Mcp(entry), _) if entry.tool.is_none() => {
                ("a server's name matches none of its tools", Some(format!("{}__.*", name.value)))
            }
            (ToolName::Unknown, Mistake::Typo(tool) | Mistake::Foreign(tool)) => ("", Some(tool.to_owned())),
            (ToolName::Unknown, _) if names.len() == 1 && !name.value.bytes().next()?.is_ascii_uppercase() => {
                ("match a tool's name, and narrow it with `if`", None)
            }
            (ToolName::Known { tool, .. }, _) if kinds.iter().all(|(_, kind)| is_retired(kind)) => {
                ("remove the hook", tool.successor.clone())
            }
            _ => return None,
        };
        let finding = Finding::new(
            &RULE,
            &name.span,
            format!("this hook never runs for {}, which is not a tool", command(name.value)),
        );
        // A `.*` would turn the other names into patterns too.
        let fix = if name.span.text() == name.value {
            meant.as_ref().filter(|meant| names.len() == 1 || !meant.contains('*'))
        } else {
            None
        };
        Some(
            finding
                .fix(fix.map(|meant| replacing(&name.span, meant)))
                .help(meant.as_deref().map_or(help.to_owned(), did_you_mean))
                .subject(name.value)
                // A hook that serves several products names each one's tool.
                .noted_if(names.iter().any(|other| Some(other.value) == meant.as_deref())),
        )
    });
    findings.collect()
}

fn tool_pattern(group: &HookGroup, pattern: &str, span: &Span) -> Option<Finding> {
    let known = CATALOG.tools.iter().filter(|(_, tool)| tool.offered != Offered::Retired).map(|(name, _)| name);
    if group.may_fire_for_any(known.chain(CATALOG.renamed_tools.keys()).map(String::as_str))
        || regress::Regex::new(pattern).is_err()
    {
        return None;
    }
    // Any other pattern could match an MCP tool, unless it asks for what no name has.
    let is_rule = pattern.split_once('(').is_some_and(|(tool, _)| CATALOG.tool(tool).is_some());
    let is_expression = pattern.contains([' ', '"', '=', '/']) || pattern.contains("\\.");
    let is_slip = pattern
        .split(|character: char| !character.is_ascii_alphabetic())
        .filter(|word| !word.is_empty())
        .all(|word| matches!(Mistake::of(word), Mistake::Typo(_)));
    if pattern.contains(mcp::PREFIX) || !(is_rule || is_expression || (is_slip && pattern.starts_with('^'))) {
        return None;
    }
    let finding = Finding::new(&RULE, span, "this hook never runs: its matcher matches no tool")
        .label("a matcher sees only the tool's name");
    Some(
        finding
            .help("match the name, such as `Bash`, and narrow the handler with `\"if\": \"Bash(git push *)\"`")
            .subject(&group.event.value),
    )
}

/// An exact name is a reference like any other, so only an anchored pattern is judged here.
fn agent_matcher(group: &HookGroup, context: &Context) -> Option<Finding> {
    let matcher = group.filter()?;
    let names = matcher.value.strip_prefix('^')?.split(['|', '(', ')', '^', '$']).filter(|name| !name.is_empty());
    let (name, meant) = names
        .filter(|name| !agent_names::may_exist(context, name))
        .find_map(|name| Some((name, agent_names::prefixed(context, name)?)))?;
    let finding = Finding::new(&RULE, &matcher.span.narrow(name), format!("this hook never runs for {}", code(meant)));
    (!group.may_fire_for(meant)).then(|| finding.help(agent_names::help(context, name)).subject(name))
}

fn condition(group: &HookGroup, handler: &Handler) -> Option<Finding> {
    let condition = handler.condition.as_ref().filter(|condition| !condition.value.trim().is_empty())?;
    let rule = PermissionRule::new(
        ToolEntry { text: condition.value.clone(), span: condition.span.clone() },
        List::Deny,
        None,
    );
    let joins_rules = condition.value.split(')').skip(1).any(|rest| {
        rest.split_once('(').is_some_and(|(joint, _)| {
            joint.rsplit([' ', '|', ',', '&']).next().is_some_and(|tool| CATALOG.tool(tool).is_some())
        })
    });
    let is_tool = CATALOG.tool(&rule.tool).is_some();
    let (cause, help) = if !CATALOG.hooks.match_tools.contains(&group.event.value) {
        (format!("`{}` has no call for `if` to match", group.event.value), "remove `if`")
    } else if joins_rules {
        ("`if` takes one permission rule, and no list".to_owned(), "write one handler for each rule")
    } else if let Some(flaw) = rule.flaw()
        && (!is_tool || rule.specifier().is_none())
    {
        (flaw.what(), "write one permission rule, such as `Bash(git push *)`")
    } else if is_tool && !group.may_fire_for(&rule.tool) && !matches!(rule.tool.as_str(), "Edit" | "Read") {
        (format!("the matcher leaves out {}", rule.tool), "name the same tool in both")
    } else {
        return None;
    };
    let finding = Finding::new(&RULE, &condition.span, "this hook never runs: its `if` matches no call");
    Some(finding.label(cause).help(help).subject(&group.event.value))
}
