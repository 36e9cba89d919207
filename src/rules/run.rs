//! Runs the rules that are on, then applies suppressions, the selection and "one cause, one finding", in that order.

use std::ffi::OsStr;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::RuleFilter;
use super::declare::{self, Checks, RuleFunction, UnusedSuppression};
use super::filter::drop_superseded;
use super::waivers::{self, Waived};
use crate::config::{Config, RuleLevel, Suppressions};
use crate::finding::{Finding, Rule};
use crate::host::{Definition, Document};
use crate::project::{Context, Workspace};

/// Small shares let a core that has finished other work take some over.
const DOCUMENTS_AT_ONCE: usize = 16;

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
        if let RuleFunction::Workspace(check) = check {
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
    let of_context = || -> Vec<_> {
        let by_rule = checks.par_iter().flat_map_iter(|check| {
            let mut found = Vec::new();
            if let RuleFunction::Context(check) = check {
                check(context, &mut found);
            }
            found
        });
        by_rule.collect()
    };
    let (general, documents) = rayon::join(of_context, || check_documents(context, filter, checks));

    // A comment in a document can suppress these too, so each joins the findings of its file.
    let mut by_file = HashMap::<_, Vec<_>>::default();
    for finding in general {
        by_file.entry(Arc::as_ptr(&finding.span.file)).or_default().push(finding);
    }
    let mut documents = documents;
    for (document, found) in &mut documents {
        found.splice(0..0, by_file.remove(&Arc::as_ptr(&document.file)).unwrap_or_default());
    }
    documents
        .par_iter_mut()
        .for_each(|(document, found)| *found = reported(document, context, filter, checks, std::mem::take(found)));
    let of_other_files = by_file.into_values().flat_map(|found| select(found, Vec::new(), context.config(), filter));
    of_other_files.chain(documents.into_iter().flat_map(|(_, found)| found)).collect()
}

/// Each agent and skill, with all that the rules find in it.
fn check_documents<'c>(
    context: &'c Context,
    filter: &RuleFilter,
    checks: &Checks,
) -> Vec<(&'c Document, Vec<Finding>)> {
    let definitions: Vec<_> = context.definitions().filter(|definition| filter.wants(&definition.file.path)).collect();
    let skills: Vec<_> = context.skills().filter(|skill| filter.wants(&skill.file.path)).collect();
    let of_agents = definitions.into_par_iter().map(|definition| {
        let mut found = Vec::new();
        check_definition(definition, context, checks, &mut found);
        (&definition.document, found)
    });
    let of_skills = skills.into_par_iter().map(|skill| {
        let mut found = Vec::new();
        for check in checks {
            if let RuleFunction::Skill(check) = check {
                check(skill, context, &mut found);
            }
        }
        (&skill.document, found)
    });
    let all = of_agents.chain(of_skills).with_max_len(DOCUMENTS_AT_ONCE).map(|(document, mut found)| {
        for check in checks {
            match check {
                RuleFunction::Document(check) => check(document, context, &mut found),
                RuleFunction::Fields(check) if document.is_read_whole() => check(document, context, &mut found),
                _ => {}
            }
        }
        found.shrink_to_fit();
        (document, found)
    });
    all.collect()
}

fn check_definition(definition: &Definition, context: &Context, checks: &Checks, found: &mut Vec<Finding>) {
    let needs_agent = checks.iter().any(|check| matches!(check, RuleFunction::Agent(_)));
    let agent = (needs_agent && definition.is_read_whole()).then(|| context.session.resolve(definition));
    for check in checks {
        match (check, &agent) {
            (RuleFunction::Definition(check), _) => check(definition, found),
            (RuleFunction::Loaded(check), _) if definition.loads => check(definition, context, found),
            (RuleFunction::Agent(check), Some(agent)) => check(agent, context, found),
            _ => {}
        }
    }
}

/// Of a document's findings, those that its comments do not suppress, and one for each comment that suppresses nothing.
fn reported(
    document: &Document,
    context: &Context,
    filter: &RuleFilter,
    checks: &Checks,
    mut found: Vec<Finding>,
) -> Vec<Finding> {
    let config = context.config();
    let mut suppressions = Suppressions::of(document);
    let suppressed = found.extract_if(.., |finding| suppressions.cover(finding)).collect();
    let is_on = |rule: &Rule| {
        filter.is_on(config, rule) && filter.level(config, rule, &document.file.path) != Some(RuleLevel::Off)
    };
    for suppression in suppressions.unused() {
        for check in checks {
            if let RuleFunction::Suppression(check) = check {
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
