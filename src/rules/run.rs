//! Runs the rules that are on, then applies suppressions, the selection and "one cause, one finding", in that order.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::Arc;

use rayon::prelude::*;

use super::RuleFilter;
use super::declare::{self, Check, Checks, UnusedSuppression};
use super::filter::drop_superseded;
use super::waivers::{self, Waived};
use crate::config::{Config, Level, Suppressions};
use crate::finding::{Finding, Rule};
use crate::host::{Definition, Document};
use crate::project::{Context, Workspace};

/// Collecting in parallel holds each finding twice for a while, so agents are checked so many at a time.
const AGENTS_AT_ONCE: usize = 1_024;

/// The findings on the selected files, by path and position.
pub fn check(workspace: &Workspace, filter: &RuleFilter) -> Vec<Finding> {
    check_and_waive(workspace, filter).0
}

/// The same, and the findings that exceptions have taken out.
pub fn check_and_waive(workspace: &Workspace, filter: &RuleFilter) -> (Vec<Finding>, Vec<Waived>) {
    let config = workspace.selection.config;
    let checks = &declare::checks(|rule| filter.is_on(config, rule));
    let by_context = workspace.contexts.par_iter().map(|context| check_context(context, filter, checks));
    let mut findings = by_context
        .reduce_with(|mut earlier, mut later| {
            earlier.append(&mut later);
            earlier
        })
        .unwrap_or_default();
    let mut general = Vec::new();
    for check in checks {
        if let Check::Workspace(check) = check {
            check(workspace, &mut general);
        }
    }
    findings.extend(general.into_iter().filter_map(|finding| filter.apply(workspace.selection.config, finding)));
    findings.retain(|finding| workspace.selection.covers(finding.path()) && filter.wants(finding.path()));
    sort_by_place(&mut findings);
    // One file can be loaded twice, as a project's agent and as a plugin's.
    findings.dedup_by(|a, b| place(a) == place(b));
    let waived = waivers::waive(&mut findings, workspace, filter, checks);
    if !config.exceptions.is_empty() {
        sort_by_place(&mut findings);
    }
    (findings, waived)
}

/// A stable sort that copies only positions. Copying the findings was the peak of a large run's memory.
fn sort_by_place(findings: &mut [Finding]) {
    let mut order: Vec<_> = (0..findings.len()).collect();
    order.par_sort_by_key(|&at| place(&findings[at]));
    let mut targets = vec![0; order.len()];
    for (target, at) in order.into_iter().enumerate() {
        targets[at] = target;
    }
    for at in 0..targets.len() {
        while targets[at] != at {
            let target = targets[at];
            findings.swap(at, target);
            targets.swap(at, target);
        }
    }
}

fn place(finding: &Finding) -> (&OsStr, usize, &Rule, &[String]) {
    (finding.path().as_os_str(), finding.span.range.start, finding.rule, &finding.subjects)
}

fn check_context(context: &Context, filter: &RuleFilter, checks: &Checks) -> Vec<Finding> {
    let config = context.config();
    let mut general = Vec::new();
    for check in checks {
        if let Check::Context(check) = check {
            check(context, &mut general);
        }
    }
    // A comment in a document can suppress these too, so each joins the findings of its file.
    let mut by_file = HashMap::<_, Vec<_>>::new();
    for finding in general {
        by_file.entry(Arc::as_ptr(&finding.span.file)).or_default().push(finding);
    }
    let mut take = |document: &Document| by_file.remove(&Arc::as_ptr(&document.file)).unwrap_or_default();
    let definitions = context.definitions().filter(|definition| filter.wants(&definition.file.path));
    let mut definitions: Vec<_> = definitions.map(|definition| (definition, take(definition))).collect();

    let skills = context.skills().filter(|skill| filter.wants(&skill.file.path));
    let skills: Vec<_> = skills.map(|skill| (skill, take(skill))).collect();

    let mut findings: Vec<_> =
        by_file.into_values().flat_map(|found| select(found, Vec::new(), config, filter)).collect();
    for batch in definitions.chunks_mut(AGENTS_AT_ONCE) {
        findings.par_extend(batch.par_iter_mut().flat_map_iter(|(definition, found)| {
            check_definition(definition, context, checks, found);
            check_document(definition, context, filter, checks, std::mem::take(found))
        }));
    }
    findings.par_extend(skills.into_par_iter().flat_map_iter(|(skill, mut found)| {
        for check in checks {
            if let Check::Skill(check) = check {
                check(skill, context, &mut found);
            }
        }
        check_document(skill, context, filter, checks, found)
    }));
    findings
}

fn check_definition(definition: &Definition, context: &Context, checks: &Checks, found: &mut Vec<Finding>) {
    let needs_agent = checks.iter().any(|check| matches!(check, Check::Agent(_)));
    let agent = (needs_agent && definition.is_read_whole()).then(|| context.session.resolve(definition));
    for check in checks {
        match (check, &agent) {
            (Check::Definition(check), _) => check(definition, found),
            (Check::Loaded(check), _) if definition.loads => check(definition, context, found),
            (Check::Agent(check), Some(agent)) => check(agent, context, found),
            _ => {}
        }
    }
}

/// Adds what is wrong with any kind of document to `found`, and gives those of them all that are reported.
fn check_document(
    document: &Document,
    context: &Context,
    filter: &RuleFilter,
    checks: &Checks,
    mut found: Vec<Finding>,
) -> Vec<Finding> {
    let (config, is_read_whole) = (context.config(), document.is_read_whole());
    for check in checks {
        match check {
            Check::Document(check) => check(document, context, &mut found),
            Check::Fields(check) if is_read_whole => check(document, context, &mut found),
            _ => {}
        }
    }
    let mut suppressions = Suppressions::of(document);
    let suppressed = found.extract_if(.., |finding| suppressions.cover(finding)).collect();
    let is_on =
        |rule: &Rule| filter.is_on(config, rule) && filter.level(config, rule, &document.file.path) != Some(Level::Off);
    for suppression in suppressions.unused() {
        for check in checks {
            if let Check::Suppression(check) = check {
                check(&UnusedSuppression { suppression, document, is_on: &is_on }, &mut found);
            }
        }
    }
    select(found, suppressed, config, filter)
}

/// Of one file's findings, those that are reported.
fn select(found: Vec<Finding>, suppressed: Vec<Finding>, config: &Config, filter: &RuleFilter) -> Vec<Finding> {
    let [mut found, suppressed] = [found, suppressed].map(|findings| -> Vec<_> {
        findings.into_iter().filter_map(|finding| filter.apply(config, finding)).collect()
    });
    drop_superseded(&mut found, &suppressed);
    found
}
