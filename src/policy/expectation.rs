//! `[[expect]]`: tests for a Claude Code configuration.

use std::sync::Arc;

use glob::Pattern;
use schemars::JsonSchema;
use serde::Deserialize;

use super::name_pattern;
use super::role::{Texts, each};
use crate::host::Extensions;
use crate::host::permissions::{Call, Place, Verdict};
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
    /// Calls that must be denied, such as "Read(.env)".
    #[schemars(with = "Option<Vec<String>>")]
    deny: Option<Texts>,
    /// Calls that must ask first, or be denied.
    #[schemars(with = "Option<Vec<String>>")]
    ask: Option<Texts>,
    /// Calls that must run unprompted.
    #[schemars(with = "Option<Vec<String>>")]
    allow: Option<Texts>,
}

pub struct Expectation {
    pub actors: Vec<Spanned<Pattern>>,
    /// Each call as it is written, with the verdict that is expected of it.
    pub calls: Vec<(Spanned<String>, Verdict)>,
}

impl Expectation {
    pub fn new(table: &ExpectationTable, file: &Arc<File>, extensions: &Extensions) -> Result<Self> {
        if table.actors.get_ref().is_empty() {
            return Err(Failure::new("an expectation is for nobody")
                .at(file.span(table.actors.span()))
                .help("use `[\"*\"]` for every actor"));
        }
        let patterns = each(file, &table.actors, name_pattern)?.value.into_iter().zip(table.actors.get_ref());
        let place = Place::new(&file.path, None, None);
        let mut calls = Vec::new();
        for (texts, verdict) in
            [(&table.deny, Verdict::Deny), (&table.ask, Verdict::Ask), (&table.allow, Verdict::Allow)]
        {
            for text in texts.iter().flat_map(|texts| texts.get_ref()) {
                let span = file.span(text.span());
                if Call::parse(text.get_ref(), &place, extensions).is_err() {
                    let failure = Failure::new(format!("{} is not a call", command(text.get_ref())));
                    return Err(failure
                        .at(span)
                        .help("write one call of a tool, as for `lineup-lint can`: `Bash(git push)` or `Read(.env)`"));
                }
                calls.push((Spanned { value: text.get_ref().clone(), span }, verdict));
            }
        }
        Ok(Self {
            actors: patterns.map(|(value, text)| Spanned { value, span: file.span(text.span()) }).collect(),
            calls,
        })
    }

    pub fn is_for(&self, actor: &str) -> bool {
        self.actors.iter().any(|pattern| pattern.value.matches(actor))
    }

    /// `unknown` meets nothing.
    pub fn is_met(expected: Verdict, verdict: Verdict) -> bool {
        if expected == Verdict::Allow { verdict == expected } else { verdict >= expected }
    }
}
