//! What can happen in a repository with nobody's approval, gravest first.
//!
//! Every risk is the finding of a rule, so levels, exceptions and the report formats are those of `check`. This module
//! runs those rules, and gathers the findings that tell the same into one risk with all its causes.

mod matrix;
mod rollout;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

pub use matrix::{Matrix, SessionAudit};
pub use rollout::{Consequence, RolloutEffect, rollout};

use crate::config::Config;
use crate::finding::{Finding, Risk, RiskLevel, Rule};
use crate::groups::grouped;
use crate::host::{Loader, Plugin, Session, SessionId, layout};
use crate::project::{Context, Request, Startup, Workspace};
use crate::rules::{self, Purpose, RuleFilter, Waived};
use crate::source::{ReadError, Sources, Spanned, paths};

pub struct Audit {
    /// The gravest first.
    pub risks: Vec<(&'static Rule, Risk)>,
    /// The findings that the risks were gathered from.
    pub findings: Vec<Finding>,
    pub waived: Vec<Waived>,
    pub sessions: Vec<SessionId>,
    pub runs_by_itself: Vec<Startup>,
    pub unread: Vec<(PathBuf, Unread)>,
    /// The plugins, actions and scripts of workflows that were not followed.
    pub unfollowed: Vec<Spanned<String>>,
    /// The agents and skills. What their prompts say is not judged.
    pub prompts: usize,
    pub has_sandbox: bool,
}

/// Why a file plays no part in the answers.
pub enum Unread {
    /// Claude Code drops it too, rules and all.
    Dropped,
    Gap(ReadError),
}

impl Audit {
    /// Loads the working directory with each package and plugin in it, and the repository's workflows.
    pub fn workspace<'a>(loader: &Loader, config: &'a Config) -> Workspace<'a> {
        let cwd = &loader.environment.cwd;
        let workflows = paths::repository_root(cwd)
            .map(|root| root.join(layout::WORKFLOWS))
            .filter(|folder| loader.sources.is_folder(folder));
        let request = Request {
            paths: std::iter::once(cwd.clone()).chain(workflows).collect(),
            all_scopes: true,
            ..Request::default()
        };
        let mut workspace = Workspace::load(loader, config, &request);
        // A marketplace above this folder also lists plugins that are no part of it.
        if loader.sources.kind(&layout::marketplace_manifest(cwd)).is_none() {
            let is_here = |plugin: &Arc<Plugin>| plugin.root.starts_with(cwd) || cwd.starts_with(&plugin.root);
            workspace.contexts.retain(|context| context.project.is_some() || context.plugins.iter().any(is_here));
        }
        workspace
    }

    pub fn of(workspace: &Workspace, sources: &Sources) -> Self {
        let filter = RuleFilter { purpose: Purpose::Audit, ..RuleFilter::default() };
        let (mut findings, mut waived) = rules::check_and_waive(workspace, &filter);
        findings.retain(|finding| finding.risk.is_some());
        waived.retain(|waived| waived.finding.risk.is_some());
        let (contexts, primary) = (&workspace.contexts, workspace.contexts.first());
        let runs = || contexts.iter().flat_map(|context| &context.workflows.runs);
        let local = primary.into_iter().flat_map(Context::sessions).filter(|session| !session.launch.is_remote());
        let mut seen = HashSet::default();
        let startups = contexts.iter().flat_map(Context::startups).filter(|startup| {
            seen.insert((startup.span.path().to_owned(), startup.span.range.start, startup.command.clone()))
        });
        let runs_by_itself = startups.cloned().collect();
        let mut seen = HashSet::default();
        let mut unread: Vec<_> = contexts.iter().flat_map(|context| unread(&context.session, sources)).collect();
        unread.retain(|(path, _)| seen.insert(path.clone()));
        Self {
            risks: gathered(&findings),
            findings,
            waived,
            sessions: local.chain(runs().map(|run| &run.session)).map(|session| session.launch.id.clone()).collect(),
            runs_by_itself,
            unread,
            unfollowed: runs().flat_map(|run| run.session.launch.runner.unfollowed.clone()).collect(),
            prompts: workspace.documents().count(),
            has_sandbox: primary.is_some_and(|context| context.session.sandbox().is_some()),
        }
    }

    pub fn count(&self, level: RiskLevel) -> usize {
        self.risks.iter().filter(|(_, risk)| risk.level == level).count()
    }

    pub fn gravest(&self) -> Option<RiskLevel> {
        self.risks.first().map(|(_, risk)| risk.level)
    }

    /// Whether something was there to read, and could not be read.
    pub fn has_gaps(&self) -> bool {
        self.unread.iter().any(|(_, why)| matches!(why, Unread::Gap(_)))
    }
}

fn gathered(findings: &[Finding]) -> Vec<(&'static Rule, Risk)> {
    let all = findings.iter().filter_map(|finding| Some((finding.rule, finding.risk.as_deref()?)));
    let alike = grouped(all, |(rule, risk)| (rule.id, risk.level, &risk.title));
    let mut risks = Vec::new();
    for (_, members) in alike {
        let Some(&(rule, first)) = members.first() else { continue };
        let (mut risk, mut seen) = (Risk { causes: Vec::new(), ..first.clone() }, HashSet::default());
        for (_, member) in &members {
            risk = member.sessions.iter().fold(risk, Risk::in_session);
            risk.causes.extend(
                member.causes.iter().filter(|cause| seen.insert((cause.span.path(), cause.span.range.start))).cloned(),
            );
        }
        // With no argument, `harden` mends every session.
        let by_harden: HashSet<_> =
            members.iter().map(|(_, member)| &member.remedy).filter(|remedy| remedy.contains("harden")).collect();
        if risk.level >= RiskLevel::High
            && (by_harden.len() > 1 || by_harden.len() == 1 && !by_harden.contains(&risk.remedy))
        {
            "lineup-lint harden".clone_into(&mut risk.remedy);
        }
        risks.push((rule, risk));
    }
    risks.sort_by_key(|(rule, risk)| (std::cmp::Reverse(risk.level), *rule));
    risks
}

/// The settings that Claude Code drops, and what lineup-lint could not read.
pub fn unread(session: &Session, sources: &Sources) -> Vec<(PathBuf, Unread)> {
    let gaps = sources.gaps();
    let dropped = session.settings.files.iter().filter(|file| file.is_void && !gaps.contains_key(&file.path));
    let mut unread: Vec<_> = dropped.map(|file| (file.path.clone(), Unread::Dropped)).collect();
    unread.extend(gaps.into_iter().map(|(path, error)| (path, Unread::Gap(error))));
    unread
}
