use foldhash::HashSet;

use crate::capability::{Analyzer, Effect as Wanted, Outcome, Reach};
use crate::finding::Label;
use crate::host::permissions::{Actor, Ground, Reason};
use crate::host::workflows::{Holdings, StartedBy, Token};
use crate::project::{CiSession, Exposed};
use crate::rules::prelude::*;
use crate::rules::wording::exposures::{how, name_of, remedy_for};

declare_rule! {
    id: "workflow-open-to-anyone",
    group: Workflows,
    severity: Error,
    risk: Critical,
    checks: [Context(check)],
}

/// The gravest thing that whoever steers a session can have it do.
struct Harm {
    what: &'static str,
    outcome: Option<Outcome>,
    causes: Vec<Label>,
    /// The files do not tell what the session may do, so the worst is assumed.
    is_assumed: bool,
}

fn check(context: &Context) -> Vec<Finding> {
    context.workflows.runs.iter().filter_map(|run| finding(run, context)).collect()
}

fn finding(run: &CiSession, context: &Context) -> Option<Finding> {
    let (step, id) = (&run.step, &run.session.launch.id);
    let (StartedBy::Anyone, Some(entrance)) = step.starters.widest() else { return None };
    let mut harm = running_code(run, context).or_else(|| leaking(run, context)).or_else(|| pushing(run))?;
    let mut seen = HashSet::default();
    harm.causes.retain(|cause| seen.insert((cause.span.path().to_owned(), cause.span.range.start)));

    let help = "take away the tools that the job does not need, or let only people with write access start it";
    let is_written = |exposed: &&Exposed| {
        exposed.is_proven() && exposed.main_line().is_some_and(|(span, _)| !step.is_from_action(span))
    };
    let remedy = match own(run, context, Outcome::AnyCode).find(is_written) {
        Some(exposed) => remedy_for(Outcome::AnyCode, exposed, context),
        None => help.to_owned(),
    };
    let deed = step.starters.deed.unwrap_or("can start it");
    let can = if harm.is_assumed { "may be able to" } else { "can" };
    let mut risk = Risk::new(
        RiskLevel::Critical,
        format!("Anyone who {deed} {can} {} in the job {}", harm.what, code(&step.job)),
        remedy,
    )
    .in_session(id);
    risk.detail = Some(format!("It holds {}.", held(&step.holdings)));
    risk.causes.clone_from(&harm.causes);

    let mut finding = Finding::new(
        &RULE,
        entrance,
        format!(
            "anyone can start {}, and {}have Claude {}",
            code(&id.to_string()),
            if harm.is_assumed { "may be able to " } else { "" },
            harm.what
        ),
    );
    for cause in harm.causes.iter().take(4) {
        finding = finding.related([&cause.span], &cause.message);
    }
    let subject = format!("{id} {}", harm.outcome.map_or_else(|| "push".to_owned(), |outcome| outcome.to_string()));
    let finding =
        finding.label("this lets them start it").help(format!("their text steers the model: {help}")).subject(subject);
    Some(
        finding
            .softened_if(harm.outcome != Some(Outcome::AnyCode))
            .risk(risk.caused_by(entrance, "this lets anyone start it")),
    )
}

fn running_code(run: &CiSession, context: &Context) -> Option<Harm> {
    let mut causes = Vec::new();
    for exposed in own(run, context, Outcome::AnyCode).filter(|exposed| exposed.is_proven()) {
        let main = exposed.main_line().map(|(span, _)| span);
        causes.extend(exposed.lines.iter().map(|(span, reason)| match reason {
            Reason::ForkCode => label(span, "this checks out the pull request's own code".to_owned()),
            _ if exposed.lines.iter().any(|(_, reason)| matches!(reason, Reason::ForkCode)) => {
                label(span, format!("{} runs that code", name_of(reason)))
            }
            _ if Some(span) == main => label(span, format!("{} {}", named(run, span, reason), how(exposed))),
            _ => label(span, format!("{} lets Claude change that file", named(run, span, reason))),
        }));
    }
    (!causes.is_empty()).then_some(Harm {
        what: "run any command",
        outcome: Some(Outcome::AnyCode),
        causes,
        is_assumed: false,
    })
}

/// A secret leaves only if the session can both read it and send text somewhere.
fn leaking(run: &CiSession, context: &Context) -> Option<Harm> {
    let fetching = own(run, context, Outcome::AnyHost).find(|exposed| exposed.is_proven()).and_then(Exposed::main_line);
    let posting = run.posting();
    let is_assumed = posting.as_deref().is_some_and(is_in_doubt);
    let mut causes = match posting {
        Some(grounds) => of_grounds(run, &grounds, "post text where anyone reads it"),
        None => fetching
            .map(|(span, reason)| vec![label(span, format!("{} can send text to any host", name_of(reason)))])?,
    };
    let outlets = causes.len();
    let analyzer = Analyzer::new(&run.session, &context.sources);
    let (bound, place) = (analyzer.bound(&Actor::main(&run.session)), &run.session.place);
    let is_readable =
        |path: &std::path::Path| matches!(bound.reach(&[Wanted::Read(path.to_owned()).into()]), Reach::Open(_));
    for secret in &run.step.holdings.secrets {
        if let Some(path) = secret.file.as_ref().filter(|path| is_readable(path)) {
            causes.push(label(
                &secret.span,
                format!("this writes {} to {}, which Claude can read", code(&secret.name), code(&place.write(path))),
            ));
        }
    }
    let token_file = place.resolve(crate::host::ACTION.token_file);
    if run.session.launch.runner.credentials.contains(&token_file) && is_readable(&token_file) {
        causes.push(label(&run.step.span, "the token is in `.git/config`, which Claude can read".to_owned()));
    }
    // `gh issue comment -F FILE` posts any file, the session's own environment included.
    let posts_files = |reason: &Reason| matches!(reason, Reason::Rule(rule) if rule.usages().iter().any(|usage| usage.name.starts_with("gh") && usage.gives(crate::programs::Power::Read)));
    let reading = own(run, context, Outcome::Credentials).filter_map(|exposed| Some((exposed, exposed.main_line()?)));
    let reading: Vec<_> = reading
        .filter(|(exposed, (_, reason))| exposed.is_proven() || posts_files(reason))
        .map(|(_, line)| line)
        .collect();
    let can_read = causes.len() > outlets || !reading.is_empty();
    causes.extend(
        reading
            .into_iter()
            .map(|(span, reason)| label(span, format!("{} can read the job's secrets", named(run, span, reason)))),
    );
    can_read.then_some(Harm { what: "send a secret out", outcome: Some(Outcome::Credentials), causes, is_assumed })
}

fn pushing(run: &CiSession) -> Option<Harm> {
    let holdings = &run.step.holdings;
    if !holdings.can_push() {
        return None;
    }
    let grounds = run.pushing()?;
    let mut causes = of_grounds(run, &grounds, "push a commit");
    causes.extend(
        holdings
            .writes
            .iter()
            .filter(|scope| scope.value == "contents" && !scope.span.range.is_empty())
            .map(|scope| label(&scope.span, "this lets the token push".to_owned())),
    );
    Some(Harm { what: "push a commit", outcome: None, causes, is_assumed: is_in_doubt(&grounds) })
}

fn own<'c>(run: &'c CiSession, context: &'c Context, outcome: Outcome) -> impl Iterator<Item = &'c Exposed> {
    context.exposures_in(&run.session, outcome).iter()
}

fn is_in_doubt(grounds: &[Ground]) -> bool {
    grounds.iter().any(|ground| matches!(ground.reason, Reason::InDoubt(_)))
}

fn of_grounds(run: &CiSession, grounds: &[Ground], power: &str) -> Vec<Label> {
    let lines = grounds.iter().filter_map(|ground| match &ground.reason {
        Reason::Rule(rule) => Some((run.step.place_of(rule), &ground.reason)),
        reason => Some((ground.span.clone()?, reason)),
    });
    let labels = lines.map(|(span, reason)| {
        let verb = if matches!(reason, Reason::InDoubt(_)) { "may let Claude" } else { "can" };
        label(&span, format!("{} {verb} {power}", named(run, &span, reason)))
    });
    labels.collect()
}

/// A rule that the action adds is in no line of the workflow, so its name says where it comes from.
fn named(run: &CiSession, span: &Span, reason: &Reason) -> String {
    let is_added = run.step.is_from_action(span) && !matches!(reason, Reason::InDoubt(_));
    if is_added { format!("{}, which the action adds,", name_of(reason)) } else { name_of(reason) }
}

fn label(span: &Span, message: String) -> Label {
    Label { span: span.clone(), message }
}

fn held(holdings: &Holdings) -> String {
    let mut seen = HashSet::default();
    let secrets = holdings
        .secrets
        .iter()
        .filter(|secret| !secret.name.eq_ignore_ascii_case("GITHUB_TOKEN") && seen.insert(&secret.name));
    let mut items: Vec<_> = secrets.map(|secret| code(&secret.name)).collect();
    let scopes = holdings.writes.iter().map(|scope| format!("`{}: write`", scope.value));
    items.push(match (&holdings.token, holdings.writes.first()) {
        (Token::App, _) => "the Claude app's token, which can push".to_owned(),
        (Token::Other(_), _) => "a token whose permissions no file tells".to_owned(),
        (Token::Workflow, None) => "a token that can only read".to_owned(),
        (Token::Workflow, Some(scope)) if scope.span.range.is_empty() => {
            "a token with the repository's default permissions".to_owned()
        }
        (Token::Workflow, Some(_)) => format!("a token with {}", all_of(scopes)),
    });
    all_of(items)
}
