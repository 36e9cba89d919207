//! What a name in a tool list stands for, and what it was meant to.

use std::ops::Range;
use std::sync::LazyLock;

use crate::host::catalog::{Offered, Tool};
use crate::host::{CATALOG, Capability, Extensions, Memo, mcp};
use crate::text::{folded, near_miss};

pub enum ToolName<'a> {
    Known {
        name: &'static str,
        tool: &'static Tool,
    },
    /// Added by `known-tools`.
    Configured(Capability),
    Mcp(mcp::Entry<'a>),
    Unknown,
}

/// Why a name is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    /// Separators, brackets or parentheses that Claude Code does not read as the author did.
    Punctuation(Punctuation),
    Typo(&'static str),
    Foreign(&'static str),
    Mcp,
    Program,
    MeansEverything,
    MeansNothing,
    /// Nothing suggests that it is wrong, so it may be new.
    Unfamiliar,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Punctuation {
    SpaceBeforeParenthesis,
    UnclosedParenthesis,
    StrayParenthesis,
    LineBreak,
    OtherSeparator,
    BracketOrQuote,
}

impl<'a> ToolName<'a> {
    pub fn of(name: &'a str, extensions: &Extensions) -> Self {
        if let Some(&capability) = extensions.tools.get(name) {
            Self::Configured(capability)
        } else if let Some(entry) = mcp::Entry::parse(name) {
            Self::Mcp(entry)
        } else {
            CATALOG.tool(name).map_or(Self::Unknown, |(name, tool)| Self::Known { name, tool })
        }
    }
}

impl Extensions {
    /// `None` for a name that is no tool.
    pub fn capability_of(&self, tool: &str) -> Option<Capability> {
        match ToolName::of(tool, self) {
            ToolName::Known { tool, .. } => Some(tool.can),
            ToolName::Configured(capability) => Some(capability),
            ToolName::Mcp(_) | ToolName::Unknown => tool.starts_with(mcp::PREFIX).then_some(Capability::Mcp),
        }
    }
}

/// The present name of a tool that has been renamed, and otherwise `name`.
pub fn canonical(name: &str) -> &str {
    CATALOG.renamed_tools.get(name).map_or(name, String::as_str)
}

pub fn launches_agents(name: &str) -> bool {
    CATALOG.tool(name).is_some_and(|(_, tool)| tool.can == Capability::Spawn)
}

impl Mistake {
    pub fn of(name: &str) -> Self {
        // A collection repeats its few unknown names, and several rules ask about each.
        static KNOWN: LazyLock<Memo<String, Mistake>> = LazyLock::new(Memo::default);
        KNOWN.get(name.to_owned(), || Self::diagnose(name))
    }

    fn diagnose(name: &str) -> Self {
        let lower = name.to_lowercase();
        let words = &CATALOG.tool_words;
        if let Some(what) = punctuation(name) {
            Self::Punctuation(what)
        } else if lower.starts_with("mcp_") || lower.starts_with("mcp:") {
            Self::Mcp
        } else if words.programs.contains(&lower) {
            Self::Program
        } else if words.everything.contains(&lower) {
            Self::MeansEverything
        } else if words.nothing.contains(&lower) {
            Self::MeansNothing
        } else if let Some(tool) = CATALOG.foreign_tool(name) {
            Self::Foreign(tool)
        } else {
            typo(name).map_or(Self::Unfamiliar, Self::Typo)
        }
    }

    pub fn meant(&self) -> Option<&'static str> {
        match self {
            Self::Typo(tool) | Self::Foreign(tool) => Some(tool),
            _ => None,
        }
    }
}

fn typo(name: &str) -> Option<&'static str> {
    let current = CATALOG.tools.iter().filter(|(_, tool)| tool.offered != Offered::Retired);
    let names = current.map(|(name, _)| name).chain(CATALOG.renamed_tools.keys());
    let meant = near_miss(name, names.map(String::as_str))?;
    // A short word in lower case that is only like a tool, such as `hash`, is another word.
    let is_word = meant.len() <= 5 && !name.starts_with(char::is_uppercase) && folded(name) != folded(meant);
    (!is_word && !name.contains('*')).then(|| canonical(meant))
}

fn punctuation(name: &str) -> Option<Punctuation> {
    Some(match name {
        _ if name.starts_with('(') => Punctuation::SpaceBeforeParenthesis,
        _ if name.contains('(') && !name.contains(')') => Punctuation::UnclosedParenthesis,
        _ if name.contains(['(', ')']) => Punctuation::StrayParenthesis,
        _ if name.contains(['\n', '\t']) => Punctuation::LineBreak,
        _ if name.contains([';', '|', '，', '、', '；', '\u{a0}', '\u{3000}']) => Punctuation::OtherSeparator,
        _ if name.contains(['[', ']', '"', '\'', '`']) => Punctuation::BracketOrQuote,
        _ => return None,
    })
}

/// The names that the author of a badly punctuated list wrote, or `None` if parentheses leave that in doubt.
pub fn intended_names(text: &str) -> Option<Vec<Range<usize>>> {
    let is_name = |character: char| character.is_ascii_alphanumeric() || "_-*./".contains(character);
    let offset = |part: &str| part.as_ptr() as usize - text.as_ptr() as usize;
    let parts = text.split(|character| !is_name(character)).filter(|part| !part.is_empty());
    (!text.contains(['(', ')'])).then(|| parts.map(|part| offset(part)..offset(part) + part.len()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_names_are_diagnosed() {
        for (name, expected) in [
            ("read", Mistake::Typo("Read")),
            ("Reed", Mistake::Typo("Read")),
            ("web_fetch", Mistake::Typo("WebFetch")),
            ("task", Mistake::Typo("Agent")),
            ("read_file", Mistake::Foreign("Read")),
            ("edit/editFiles", Mistake::Foreign("Edit")),
            ("cargo", Mistake::Program),
            ("hash", Mistake::Unfamiliar),
            ("Teleport", Mistake::Unfamiliar),
        ] {
            assert_eq!(Mistake::of(name), expected, "{name}");
        }
    }
}
