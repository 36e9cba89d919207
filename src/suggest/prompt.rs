//! The tools that an agent's own words suggest that it needs. This is weak evidence, so doubt keeps a tool.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::host::Capability;
use crate::host::{CATALOG, Definition, mcp};
use crate::syntax::orders::{self, Order};
use crate::syntax::prose;

static WORDS: LazyLock<Words> =
    LazyLock::new(|| toml::from_str(include_str!("words.toml")).expect("the table is tested to parse"));

const DESCRIPTION_CHARS: usize = 400;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Words {
    writes_from: i32,
    name: Vec<(String, i32)>,
    description: Vec<(String, i32)>,
    prompt: Vec<(String, i32)>,
    signs: BTreeMap<String, Vec<String>>,
}

/// Why a tool is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    /// Nearly every agent reads and searches.
    Basic,
    Named,
    Ordered,
    Worded,
}

pub(super) struct PromptEvidence {
    pub tools: BTreeMap<String, Hint>,
    /// It speaks of MCP, but names no tool.
    pub has_unnamed_mcp: bool,
}

pub(super) fn read(definition: &Definition) -> PromptEvidence {
    let span = definition.prompt();
    let text = span.text();
    let name = words(definition.id.rsplit(':').next().unwrap_or_default().chars());
    let (description, prompt) = (words(definition.description().chars().take(DESCRIPTION_CHARS)), words(text.chars()));
    let has = |text: &str, term: &str| text.contains(&format!(" {term} "));
    let weighed = [(&name, &WORDS.name), (&description, &WORDS.description), (&prompt, &WORDS.prompt)];
    let score: i32 = weighed
        .iter()
        .flat_map(|(text, terms)| terms.iter().filter(|(term, _)| has(text, term)))
        .map(|(_, weight)| weight)
        .sum();

    let mut tools = BTreeMap::new();
    let mut keep = |names: &[&str], hint| tools.extend(names.iter().map(|name| (name.to_string(), hint)));
    keep(&["Read", "Grep", "Glob"], Hint::Basic);
    let is_read_only = prose::read_only_claim(text, false)
        .or_else(|| prose::read_only_claim(&definition.description(), true))
        .is_some();
    if score >= WORDS.writes_from && !is_read_only {
        keep(&["Write", "Edit", "Bash"], Hint::Worded);
    }
    if prose::speaks_of_commands(text) || prose::speaks_of_commands(&description) {
        keep(&["Bash"], Hint::Worded);
    }
    for (tool, terms) in &WORDS.signs {
        if terms.iter().any(|term| has(&prompt, term) || has(&description, term))
            && (tool != "NotebookEdit" || score >= WORDS.writes_from)
        {
            keep(&[tool], Hint::Worded);
        }
    }
    for (_, order) in orders::orders(text) {
        keep(if order == Order::WriteFile { &["Write", "Edit"] } else { &["Bash"] }, Hint::Ordered);
    }
    for (_, written) in prose::requested_tools(text) {
        keep(CATALOG.tool(written).map(|(name, _)| name).as_slice(), Hint::Named);
    }
    let names = text.split(|character: char| !(character.is_ascii_alphanumeric() || "_-".contains(character)));
    let named: BTreeSet<_> =
        names.map(|name| name.trim_end_matches('_')).filter(|name| mcp::Entry::parse(name).is_some()).collect();
    keep(&Vec::from_iter(named.iter().copied()), Hint::Named);
    tools.retain(|tool, _| !is_read_only || CATALOG.tool(tool).is_none_or(|(_, tool)| tool.can != Capability::Write));
    PromptEvidence { tools, has_unnamed_mcp: named.is_empty() && has(&prompt, "mcp") }
}

/// Lower-case words, each between blanks.
fn words(characters: impl Iterator<Item = char>) -> String {
    let mut text = String::from(" ");
    for character in characters.chain([' ']) {
        if character.is_ascii_alphabetic() {
            text.push(character.to_ascii_lowercase());
        } else if !text.ends_with(' ') {
            text.push(' ');
        }
    }
    text
}
