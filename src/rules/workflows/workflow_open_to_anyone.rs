use crate::capability::{Analyzer, Level, Outcome};
use crate::host::permissions::Actor;
use crate::host::workflows::StartedBy;
use crate::project::CiSession;
use crate::rules::prelude::*;
use crate::rules::wording::routes;

declare_rule! {
    id: "workflow-open-to-anyone",
    group: Workflows,
    severity: Error,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    context.workflows.runs.iter().filter_map(|run| finding(run, context)).collect()
}

fn finding(CiSession { step, session }: &CiSession, context: &Context) -> Option<Finding> {
    let (started_by, span) = step.starters.widest();
    let span = span?;
    let mut outcomes = Analyzer::new(session, &context.sources).bound(&Actor::main(session)).outcomes();
    outcomes.retain(|(_, reach)| reach.level() == Level::Open);
    let (worst, route) = outcomes.first()?;
    let who = if started_by == StartedBy::Anyone { "anyone" } else { "someone without write access" };
    let can = if *worst == Outcome::AnyCode {
        worst.what()
    } else {
        all_of(outcomes.iter().map(|(outcome, _)| outcome.what()))
    };
    let finding = Finding::new(
        &RULE,
        span,
        format!("{who} can start {}, in which Claude can {can}", code(&session.launch.id.to_string())),
    );
    let finding =
        finding.label("this lets them start it").related(route.span(), &routes::explain(route, &session.place));
    let help =
        "their text steers the model: allow only what the job needs, and check the rest with `lineup-lint audit`";
    let subjects = outcomes.iter().map(|(outcome, _)| format!("{} {outcome}", session.launch.id));
    let is_chosen = started_by != StartedBy::Anyone;
    Some(finding.help(help).subjects(subjects).softened_if(*worst != Outcome::AnyCode || is_chosen))
}
