use foldhash::HashSet;

use crate::host::workflows::Ignored;
use crate::rules::prelude::*;
use crate::source::Spanned;
use crate::text::one_of;

declare_rule! {
    id: "workflow-input-ignored",
    group: Workflows,
    severity: Error,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    // One pair of quotes mends every rule that a line loses, so only its first is more than a note.
    let mut lines = HashSet::default();
    let ignored = context.workflows.runs.iter().flat_map(|run| &run.step.ignored);
    let findings = ignored.map(|ignored| {
        let is_repeat = matches!(ignored.value, Ignored::SplitRule { is_denial, .. }
            if !lines.insert((ignored.span.path(), ignored.span.start().line, is_denial)));
        finding(ignored).noted_if(is_repeat)
    });
    findings.collect()
}

fn finding(Spanned { value: ignored, span }: &Spanned<Ignored>) -> Finding {
    let lost = |is_denial: bool| if is_denial { "denies nothing" } else { "allows nothing" };
    let new = |message: String, label: &str, help: &str| {
        Finding::new(&RULE, span, &message).label(label.to_owned()).help(help.to_owned()).subject(message)
    };
    match ignored {
        Ignored::Input { name, instead } => {
            let restricts =
                instead.is_some_and(|instead| instead.contains("disallowed")) || name.ends_with("allowed_domains");
            let message = format!(
                "the action ignores {}{}",
                code(name),
                if restricts { ", so it restricts nothing" } else { "" }
            );
            let help = instead.map_or("remove it, unless it is newer than lineup-lint".to_owned(), |instead| {
                format!("use `{instead}`")
            });
            new(message, "version 1 has no such input", &help).softened_if(!restricts).noted_if(instead.is_none())
        }
        Ignored::SplitRule { is_denial, arrives_as } => {
            let message = format!("this rule arrives as {}, and {}", command(arrives_as), lost(*is_denial));
            new(message, "the action splits it at each blank", "put the list in quotes").softened_if(!is_denial)
        }
        Ignored::AfterComment { has_denial } => {
            let message = "the action drops every flag after this `#`".to_owned();
            new(message, "a comment in mid-line runs to the end of `claude_args`", "give the comment a line of its own")
                .softened_if(!has_denial)
        }
        Ignored::Valueless { is_denial } => {
            let message = format!("this flag gets no value, and {}", lost(*is_denial));
            new(message, "a backslash after it is read as an empty value", "remove the backslash")
                .softened_if(!is_denial)
        }
        Ignored::Mode => new(
            "Claude Code has no such mode".to_owned(),
            "",
            &format!("use {}", one_of(&CATALOG.permission_modes.order)),
        ),
        Ignored::Settings { reason } => {
            new(format!("these settings do not apply: {reason}"), "", "give valid JSON, or the path of a file")
        }
        Ignored::ServersFile => new(
            "the session starts without the servers of the file that this names".to_owned(),
            "when it answers a mention, the action keeps only an `--mcp-config` that is written out as JSON",
            "write the JSON in place of the path, or move the servers to `.mcp.json`",
        )
        .softened_if(true),
        Ignored::NeedsToken => {
            let message = "only people with write access can start this step".to_owned();
            new(message, "the action heeds this only with `github_token`", "pass `github_token`, or remove this input")
                .softened_if(true)
        }
    }
}
