//! Runs every rule, then applies levels, suppressions and the selection.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Subject, lineup, loading, memory, models, policy, references, scopes, teams, tools};
use crate::config::{Config, Level, Suppressions};
use crate::finding::{Finding, Rule};
use crate::host::Definition;
use crate::project::{Context, Workspace};

const GROUPS: [fn(Subject, &mut Vec<Finding>); 9] = [
    loading::check,
    tools::check,
    models::check,
    memory::check,
    scopes::check,
    references::check,
    policy::check,
    teams::check,
    lineup::check,
];

/// `--select` and `--ignore`, which beat the configuration.
#[derive(Default)]
pub struct RuleFilter {
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    /// Report on this file alone, exactly as a run over all would.
    pub only_file: Option<PathBuf>,
}

/// The findings on the selected files, by path and position.
pub fn check(workspace: &Workspace, filter: &RuleFilter) -> Vec<Finding> {
    let config = workspace.selection.config;
    let mut findings: Vec<_> =
        workspace.contexts.par_iter().flat_map_iter(|context| check_context(context, filter)).collect();
    let mut general = Vec::new();
    run(Subject::Workspace(workspace), &mut general);
    findings.extend(general.into_iter().filter_map(|finding| filter.apply(config, finding)));
    findings.retain(|finding| workspace.selection.covers(finding.path()) && filter.wants(finding.path()));

    findings.par_sort_by(|a, b| place(a).cmp(&place(b)));
    // One file can be loaded twice, as a project's agent and as a plugin's.
    findings.dedup_by(|a, b| place(a) == place(b));
    findings
}

fn place(finding: &Finding) -> (&std::ffi::OsStr, usize, Rule, &[String]) {
    (finding.path().as_os_str(), finding.span.range.start, finding.rule, &finding.subjects)
}

fn check_context(context: &Context, filter: &RuleFilter) -> Vec<Finding> {
    let config = context.config();
    let mut general = Vec::new();
    run(Subject::Context(context), &mut general);
    // A comment in an agent's file can suppress these too, so each joins the findings of its file.
    let mut by_file = HashMap::<_, Vec<_>>::new();
    general
        .into_iter()
        .for_each(|finding| by_file.entry(std::sync::Arc::as_ptr(&finding.span.file)).or_default().push(finding));
    let definitions = context
        .definitions()
        .filter(|own| filter.wants(&own.file.path))
        .map(|own| (own, by_file.remove(&std::sync::Arc::as_ptr(&own.file)).unwrap_or_default()));
    let definitions: Vec<_> = definitions.collect();
    let mut findings: Vec<_> =
        by_file.into_values().flatten().filter_map(|finding| filter.apply(config, finding)).collect();
    findings.par_extend(
        definitions.into_par_iter().flat_map_iter(|(own, found)| check_definition(own, context, filter, found)),
    );
    findings
}

fn check_definition(
    definition: &Definition,
    context: &Context,
    filter: &RuleFilter,
    mut found: Vec<Finding>,
) -> Vec<Finding> {
    let config = context.config();
    run(Subject::File(definition), &mut found);
    if definition.loads() {
        run(Subject::Loaded(definition, context), &mut found);
        if definition.frontmatter.is_whole() {
            run(Subject::Agent(&context.session.resolve(definition), context), &mut found);
        }
    }
    let mut suppressions = Suppressions::of(definition);
    // Roles cannot be judged on fields that were not read, so silencing that would waive the policy.
    let hides_agent = |finding: &Finding| finding.rule == Rule::FrontmatterInvalid && config.has_policy();
    found.retain(|finding| hides_agent(finding) || !suppressions.cover(finding));
    let is_on = |rule| filter.level(config, rule, &definition.file.path) != Some(Level::Off);
    found.extend(
        suppressions.unused().filter_map(|unused| policy::suppression_unused::check(unused, definition, is_on)),
    );

    let mut findings: Vec<_> = found.into_iter().filter_map(|finding| filter.apply(config, finding)).collect();
    let present: BTreeSet<_> = findings.iter().map(|finding| (finding.rule, finding.severity)).collect();
    findings
        .retain(|own| !present.iter().any(|&(rule, severity)| own.yields_to == Some(rule) && severity >= own.severity));
    findings
}

fn run(subject: Subject, findings: &mut Vec<Finding>) {
    GROUPS.iter().for_each(|group| group(subject, findings));
}

impl RuleFilter {
    fn wants(&self, path: &Path) -> bool {
        self.only_file.as_ref().is_none_or(|only| only == path)
    }

    /// `None` leaves a finding the severity that its rule gave it.
    fn level(&self, config: &Config, rule: Rule, path: &Path) -> Option<Level> {
        let names = |list: &[String]| list.iter().any(|name| rule.answers_to(name));
        if names(&self.ignore) || !(self.select.is_empty() || names(&self.select)) {
            return Some(Level::Off);
        }
        config.level(rule, path).filter(|level| *level != Level::Off || self.select.is_empty())
    }

    fn apply(&self, config: &Config, finding: Finding) -> Option<Finding> {
        let severity =
            self.level(config, finding.rule, finding.path()).map_or(Some(finding.severity), Level::severity)?;
        Some(Finding { severity, ..finding })
    }
}
