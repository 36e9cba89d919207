//! The table of fields that one kind of document has.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::Shape;
use crate::host::Memo;
use crate::text::{folded, near_miss};

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Fields {
    table: BTreeMap<String, Field>,
    /// What each unknown key was meant to be. A collection repeats its few, and several rules ask about each.
    #[serde(skip)]
    slips: Memo<String, Option<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Field {
    pub shape: Shape,
    /// Free text, in which a `#` or a `&` is more likely a word than YAML.
    pub prose: bool,
    /// Losing it leaves the agent with more tools.
    pub restricts: bool,
    pub cosmetic: bool,
    pub plugins_ignore: bool,
    pub teammates_lose: bool,
    mistaken_as: Vec<String>,
}

impl Fields {
    pub fn get(&self, key: &str) -> Option<&Field> {
        self.table.get(key)
    }

    pub fn contains(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Field)> {
        self.table.iter()
    }

    /// Whether losing this field leaves an actor with more than its author meant.
    pub fn restricts(&self, key: &str) -> bool {
        self.get(key).is_some_and(|field| field.restricts)
    }

    /// Whether `key` is a field, or a slip for one.
    pub fn recognises(&self, key: &str) -> bool {
        self.contains(key) || self.meant(key).is_some()
    }

    /// The field that `key`, which is not one, was meant to be.
    pub fn meant(&self, key: &str) -> Option<&str> {
        if self.contains(key) {
            return None;
        }
        let meant = self.slips.get(key.to_owned(), || self.nearest(key).map(str::to_owned))?;
        self.table.get_key_value(&meant).map(|(name, _)| name.as_str())
    }

    fn nearest(&self, key: &str) -> Option<&str> {
        let spellings = self.table.iter().flat_map(|(name, field)| {
            std::iter::once(name).chain(&field.mistaken_as).map(move |spelling| (spelling.as_str(), name.as_str()))
        });

        // Short keys are one letter away from ordinary words, so a slip there must keep the letters or the stem.
        let is_plausible = |slip: &str| {
            let (key, slip, sorted) = (folded(key), folded(slip), |text: &str| text.chars().collect::<BTreeSet<_>>());
            slip.len() > 5 || sorted(&slip) == sorted(&key) || key.starts_with(&slip)
        };
        let slip = near_miss(key, spellings.clone().map(|(spelling, _)| spelling)).filter(|slip| is_plausible(slip))?;
        spellings.clone().find(|(spelling, _)| *spelling == slip).map(|(_, name)| name)
    }
}

#[cfg(test)]
mod tests {
    use crate::host::CATALOG;

    #[test]
    fn slips_find_their_field_and_other_words_do_not() {
        for (key, field) in [
            ("allowedTools", Some("tools")),
            ("Tools", Some("tools")),
            ("disallowed-tools", Some("disallowedTools")),
            ("descripton", Some("description")),
            ("modle", Some("model")),
            ("max_turns", Some("maxTurns")),
            ("colour", Some("color")),
            ("mode", None),
            ("game", None),
            ("books", None),
            ("tags", None),
        ] {
            assert_eq!(CATALOG.agent_fields.meant(key), field, "{key}");
        }
    }
}
