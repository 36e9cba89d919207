use super::code::HookCode;
use crate::project::ScriptState;
use crate::rules::prelude::*;

declare_rule! {
    id: "hook-path-relative",
    group: Hooks,
    severity: Warning,
    checks: [Context(check)],
}

/// What becomes of a hook whose script is not found, from the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    BlocksAll,
    FailsOpen,
    Fails,
}

/// One finding for each file, at the hook that loses the most.
fn check(context: &Context) -> Vec<Finding> {
    let findings = context.hooks().filter_map(|hooks| {
        let codes = hooks.handlers().filter_map(|(group, handler)| HookCode::of(group, handler, context));
        let mut places: Vec<_> = codes.flat_map(|code| relative_scripts(&code, context)).collect();
        places.sort_by_key(|(loss, ..)| *loss);
        let (loss, first, written) = places.first()?;
        let consequence = match loss {
            Loss::BlocksAll => "so it blocks every time",
            Loss::FailsOpen => "so it blocks nothing",
            Loss::Fails => "so it does not run",
        };
        let variable = &CATALOG.hooks.project_variable;
        let finding =
            Finding::new(&RULE, first, format!("after a `cd` this hook's script is not found, {consequence}"))
                .label("this is sought from the session's working directory")
                .related(places.iter().skip(1).take(3).map(|(_, span, _)| span), "and so is this")
                .help(format!("write {}", command(&format!("\"${variable}\"/{}", written.trim_start_matches("./")))));
        Some(finding.subject(*written).noted_if(*loss == Loss::Fails))
    });
    findings.collect()
}

fn relative_scripts<'a>(code: &HookCode<'a>, context: &'a Context) -> Vec<(Loss, Span, &'a str)> {
    let facts = &CATALOG.hooks;
    let can_block = facts.guards.iter().chain(&facts.give_reasons).any(|event| event == code.event);
    let program = code.command.value.split(' ').next().unwrap_or_default();
    // Someone who ends a line with `|| true` has seen to it that a failure is harmless.
    let loss = match can_block && code.handler.background.is_none() && !code.command.value.contains("||") {
        true if facts.block_without_script.iter().any(|known| known == program) => Loss::BlocksAll,
        true if code.blocks() => Loss::FailsOpen,
        _ => Loss::Fails,
    };
    let scripts = context.scripts.of(code.handler).iter();
    let relative = scripts.filter(|found| found.script.is_relative && !matches!(found.state, ScriptState::Missing));
    relative.map(|found| (loss, code.place_of(&found.script.written), found.script.written.as_str())).collect()
}
