//! `[[expect]]`: tests for a Claude Code configuration.

use std::sync::Arc;

use glob::Pattern;
use schemars::JsonSchema;
use serde::Deserialize;

use super::name_pattern;
use super::role::{Texts, each};
use crate::capability::Outcome;
use crate::host::permissions::{Call, Place, Verdict};
use crate::host::{Extensions, SessionId};
use crate::source::{Failure, File, Result, Spanned};
use crate::text::command;

/// What must become of some calls, judged as if under `--isolated` in this file's folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Expectation")]
pub struct ExpectationTable {
    /// "main", agent ids and "/skills", with `*` and `?` as wildcards.
    #[schemars(with = "Vec<String>")]
    actors: Texts,
    /// "terminal", "auto" and "ci:FILE:JOB", with `*` and `?` as wildcards. By default, the terminal alone.
    #[schemars(with = "Option<Vec<String>>")]
    sessions: Option<Texts>,
    /// Calls that must be denied, such as "Read(.env)".
    #[schemars(with = "Option<Vec<String>>")]
    deny: Option<Texts>,
    /// Calls that must ask first, or be denied.
    #[schemars(with = "Option<Vec<String>>")]
    ask: Option<Texts>,
    /// Calls that must run unprompted.
    #[schemars(with = "Option<Vec<String>>")]
    allow: Option<Texts>,
    /// Calls whose effect no route may have, as `can --any-route` judges it. It also takes the outcomes "any-code",
    /// "credentials", "writes-outside", "own-limits" and "any-host".
    #[schemars(with = "Option<Vec<String>>")]
    never: Option<Texts>,
}

pub struct Expectation {
    pub actors: Vec<Spanned<Pattern>>,
    /// `None` for the terminal alone.
    pub sessions: Option<Vec<Spanned<Pattern>>>,
    /// Each call as it is written, with what is expected of it.
    pub calls: Vec<(Spanned<String>, Expected)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum Expected {
    #[strum(to_string = "{0}")]
    Verdict(Verdict),
    /// Its effect is closed.
    #[strum(to_string = "never")]
    Never,
}

impl Expected {
    /// Whether whatever meets this one meets the other too.
    pub fn implies(self, other: Self) -> bool {
        match (self, other) {
            (Self::Verdict(own), Self::Verdict(other)) => Expectation::is_met(other, own),
            (Self::Never, other) => matches!(other, Self::Never | Self::Verdict(Verdict::Ask)),
            (Self::Verdict(_), Self::Never) => false,
        }
    }
}

impl Expectation {
    pub fn new(table: &ExpectationTable, file: &Arc<File>, extensions: &Extensions) -> Result<Self> {
        let patterns = |texts: &Texts, kind: &str| -> Result<Vec<_>> {
            if texts.get_ref().is_empty() {
                let failure = Failure::new(format!("an expectation is for no {kind}")).at(file.span(texts.span()));
                return Err(failure.help(format!("use `[\"*\"]` for every {kind}")));
            }
            let patterns = each(file, texts, name_pattern)?.value.into_iter().zip(texts.get_ref());
            Ok(patterns.map(|(value, text)| Spanned { value, span: file.span(text.span()) }).collect())
        };
        let actors = patterns(&table.actors, "actor")?;
        let sessions = table.sessions.as_ref().map(|sessions| patterns(sessions, "session")).transpose()?;
        let place = Place::new(&file.path, None, None);
        let mut calls = Vec::new();
        let verdicts = [(&table.deny, Verdict::Deny), (&table.ask, Verdict::Ask), (&table.allow, Verdict::Allow)];
        let lists = verdicts.map(|(texts, verdict)| (texts, Expected::Verdict(verdict)));
        for (texts, expected) in lists.into_iter().chain([(&table.never, Expected::Never)]) {
            for text in texts.iter().flat_map(|texts| texts.get_ref()) {
                let span = file.span(text.span());
                let is_outcome = expected == Expected::Never && text.get_ref().parse::<Outcome>().is_ok();
                if !is_outcome && Call::parse(text.get_ref(), &place, extensions).is_err() {
                    let failure = Failure::new(format!("{} is not a call", command(text.get_ref())));
                    return Err(failure
                        .at(span)
                        .help("write one call of a tool, as for `lineup-lint can`: `Bash(git push)` or `Read(.env)`"));
                }
                calls.push((Spanned { value: text.get_ref().clone(), span }, expected));
            }
        }
        Ok(Self { actors, sessions, calls })
    }

    /// The patterns for the ids of its sessions.
    pub fn session_patterns(&self) -> Vec<Pattern> {
        match &self.sessions {
            Some(sessions) => sessions.iter().map(|pattern| pattern.value.clone()).collect(),
            None => Vec::from_iter(Pattern::new(&SessionId::Terminal.to_string())),
        }
    }

    pub fn is_for(&self, actor: &str) -> bool {
        self.actors.iter().any(|pattern| pattern.value.matches(actor))
    }

    /// `unknown` meets nothing.
    pub fn is_met(expected: Verdict, verdict: Verdict) -> bool {
        if expected == Verdict::Allow { verdict == expected } else { verdict >= expected }
    }
}
