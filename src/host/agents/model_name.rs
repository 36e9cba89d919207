//! What the text of a `model` field stands for.

use crate::host::CATALOG;
use crate::host::catalog::RetiredModels;
use crate::text::near_miss;

pub const INHERIT: &str = "inherit";
const ID_PREFIX: &str = "claude-";

#[derive(Debug, PartialEq)]
pub enum ModelName {
    /// An alias, `inherit`, an active id, or a well-formed one that is newer than the catalog.
    Valid,
    Retired(&'static RetiredModels),
    /// No provider has a model of this name.
    Invalid {
        meant: Option<String>,
    },
    /// Not how the Anthropic API spells an id, though a gateway may.
    Malformed {
        meant: Option<String>,
    },
    /// Well-formed, but no such model was released.
    Unreleased,
    /// A cloud's id, a gateway's name or another vendor's model.
    NeedsProvider,
}

/// The name that a launch uses: a family, `inherit`, or an id.
pub fn resolve(written: &str) -> String {
    let name = without_context_suffix(written);
    let lower = name.to_lowercase();
    let id = lower.strip_prefix(ID_PREFIX).unwrap_or_default();
    let moved = || retirement(id).and_then(|retired| retired.moved_to.as_ref());
    match CATALOG.models.aliases.get(&lower).or_else(moved) {
        Some(family) => family.clone(),
        None if lower == INHERIT || CATALOG.models.active.iter().any(|active| active == id) => lower,
        None => name.to_owned(),
    }
}

/// The family that a name mentions, such as `sonnet` in `claude-sonnet-4-6`.
pub fn family(name: &str) -> Option<&'static str> {
    let lower = name.to_lowercase();
    CATALOG.models.aliases.values().map(String::as_str).find(|family| lower.contains(family))
}

pub fn is_alias(name: &str) -> bool {
    CATALOG.models.aliases.contains_key(name)
}

pub fn aliases() -> impl Iterator<Item = &'static str> {
    CATALOG.models.aliases.keys().map(String::as_str).chain([INHERIT])
}

pub fn active_ids() -> impl Iterator<Item = String> {
    CATALOG.models.active.iter().map(|id| format!("{ID_PREFIX}{id}"))
}

impl ModelName {
    pub fn of(written: &str) -> Self {
        let name = without_context_suffix(written).to_lowercase();
        let models = &CATALOG.models;
        if is_alias(&name) || name == INHERIT {
            return Self::Valid;
        }
        if let Some(alias) = near_miss(&name, aliases())
            && !name.contains(|character: char| character.is_ascii_digit())
        {
            return Self::Invalid { meant: Some(alias.to_owned()) };
        }
        if name == "default" {
            return Self::Invalid { meant: Some(INHERIT.to_owned()) };
        }
        if name.contains(char::is_whitespace) {
            return Self::Invalid { meant: respelled(&name) };
        }
        if models.provider_marks.iter().any(|mark| name.contains(mark)) {
            return Self::NeedsProvider;
        }
        match name.strip_prefix(ID_PREFIX) {
            Some(id) if models.active.iter().any(|active| active == id) => Self::Valid,
            Some(id) => retirement(id).map_or_else(|| judge_id(id), Self::Retired),
            None if family(&name).is_some_and(|family| name.starts_with(family)) => {
                Self::Malformed { meant: respelled(&name) }
            }
            None if name == "claude" => Self::Malformed { meant: None },
            None => Self::NeedsProvider,
        }
    }
}

fn without_context_suffix(written: &str) -> &str {
    let name = written.trim();
    name.strip_suffix("[1m]").or_else(|| name.strip_suffix("[1M]")).unwrap_or(name)
}

fn retirement(id: &str) -> Option<&'static RetiredModels> {
    let mut retired = CATALOG.models.retired.iter();
    retired.find(|retired| {
        retired.ids.iter().any(|old| old == id) || retired.prefixes.iter().any(|old| id.starts_with(old))
    })
}

/// An id is `FAMILY-MAJOR`, then perhaps a minor version, a date or a word.
fn judge_id(id: &str) -> ModelName {
    let families = || CATALOG.models.aliases.values().map(String::as_str);
    let own_family = id.split('-').next().unwrap_or_default();
    let is_known_family = families().any(|known| known == own_family);
    let is_new_family =
        own_family.bytes().all(|byte| byte.is_ascii_lowercase()) && near_miss(own_family, families()).is_none();
    let is_well_spelled =
        id.split('-').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    match version(id) {
        _ if is_well_spelled && is_new_family && id.contains('-') => ModelName::Valid,
        Some(numbers) if is_well_spelled && is_known_family => {
            let released = CATALOG.models.active.iter().filter(|active| active.starts_with(own_family));
            let oldest = released.filter_map(|active| version(active)).min();
            if Some(numbers) > oldest { ModelName::Valid } else { ModelName::Unreleased }
        }
        _ => ModelName::Malformed { meant: respelled(id) },
    }
}

fn version(id: &str) -> Option<(u8, u8)> {
    let mut numbers = id.split('-').skip(1).map(str::parse::<u8>);
    Some((numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
}

/// The active id with the family and numbers that `name` mentions, or the alias if it mentions no numbers.
fn respelled(name: &str) -> Option<String> {
    let families = || CATALOG.models.aliases.values().map(String::as_str);
    let words = name.split(|character: char| !character.is_ascii_alphabetic());
    let mut mentioned = words.filter_map(|word| near_miss(word, families()));
    let (Some(family), None) = (mentioned.next(), mentioned.next()) else { return None };
    let numbers = name.split(|character: char| !character.is_ascii_digit()).filter(|number| !number.is_empty());
    let id = std::iter::once(family).chain(numbers).collect::<Vec<_>>().join("-");
    if id == family { Some(id) } else { CATALOG.models.active.contains(&id).then(|| format!("{ID_PREFIX}{id}")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_classified() {
        let meant = |name: &str| Some(name.to_owned());
        for (name, expected) in [
            ("OPUS[1m]", ModelName::Valid),
            ("claude-sonnet-7-1-20280101", ModelName::Valid),
            ("claude-ballad-6", ModelName::Valid),
            ("sonet", ModelName::Invalid { meant: meant("sonnet") }),
            ("Claude Sonnet 4.5", ModelName::Invalid { meant: meant("claude-sonnet-4-5") }),
            ("sonnet or opus", ModelName::Invalid { meant: None }),
            ("claude-sonnet-4.5", ModelName::Malformed { meant: meant("claude-sonnet-4-5") }),
            ("claude-4-5-haiku", ModelName::Malformed { meant: meant("claude-haiku-4-5") }),
            ("claude-sonet-4-6", ModelName::Malformed { meant: meant("claude-sonnet-4-6") }),
            ("claude-opus", ModelName::Malformed { meant: meant("opus") }),
            ("opus-4.6", ModelName::Malformed { meant: meant("claude-opus-4-6") }),
            ("claude-haiku-4", ModelName::Unreleased),
            ("gpt-4o", ModelName::NeedsProvider),
            ("claude-sonnet-4-5@20250929", ModelName::NeedsProvider),
        ] {
            assert_eq!(ModelName::of(name), expected, "{name}");
        }
        assert!(matches!(ModelName::of("claude-3-5-sonnet-20241022"), ModelName::Retired(_)));
    }

    #[test]
    fn names_resolve_as_observed() {
        for (written, used) in [
            ("OpusPlan[1M]", "sonnet"),
            ("claude-opus-4-1", "opus"),
            ("Claude-Opus-5[1m]", "claude-opus-5"),
            ("Claude-Opus-9", "Claude-Opus-9"),
        ] {
            assert_eq!(resolve(written), used);
        }
    }
}
