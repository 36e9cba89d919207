use std::collections::BTreeMap;

use serde::Deserialize;

use crate::syntax::{Node, Value};

/// What Claude Code accepts for a key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    #[default]
    Any,
    Text,
    Url,
    Boolean,
    /// A boolean, or a word for one.
    Switch,
    Number,
    Positive,
    List,
    Mapping,
    /// A list of strings. Frontmatter may also give them as one string.
    Names,
    Null,
    /// A number up to 1.
    #[serde(rename_all = "kebab-case")]
    Share {
        may_be_zero: bool,
    },
    ListOf(Box<Shape>),
    MappingOf(Box<Shape>),
    /// A mapping that has at least these keys.
    With(BTreeMap<String, Shape>),
    /// Any of these. The first is the one to advise.
    Either(Vec<Shape>),
    Choice(Vec<String>),
    /// A choice or an integer.
    Level(Vec<String>),
    Count {
        min: u32,
        max: Option<u32>,
        /// Frontmatter may write `200k`.
        #[serde(default)]
        thousands: bool,
    },
    PluginName,
    /// One path or several, inside the plugin and with this ending.
    Paths(String),
    /// Paths inside the plugin, or definitions in their place.
    Components,
}

impl Shape {
    /// For JSON, where each value must have its own type.
    pub fn accepts(&self, node: &Node) -> bool {
        let is_text = |node: &Node| node.text().is_some();
        match (self, &node.value) {
            (Self::Any, _)
            | (Self::Null, Value::Null)
            | (Self::Text, Value::Text(_))
            | (Self::Boolean | Self::Switch, Value::Bool(_))
            | (Self::Number, Value::Number(_))
            | (Self::List, Value::List(_))
            | (Self::Mapping, Value::Map(_)) => true,
            (Self::Url, Value::Text(text)) => text.contains(':'),
            (Self::Positive, Value::Number(number)) => *number > 0.0,
            (Self::Names, Value::List(items)) => items.iter().all(is_text),
            (Self::Share { may_be_zero }, Value::Number(number)) => {
                (0.0..=1.0).contains(number) && (*may_be_zero || *number > 0.0)
            }
            (Self::ListOf(shape), Value::List(items)) => items.iter().all(|item| shape.accepts(item)),
            (Self::MappingOf(shape), Value::Map(entries)) => entries.iter().all(|entry| shape.accepts(&entry.node)),
            (Self::With(keys), Value::Map(_)) => {
                keys.iter().all(|(key, shape)| node.get(key).is_some_and(|value| shape.accepts(value)))
            }
            (Self::Either(shapes), _) => shapes.iter().any(|shape| shape.accepts(node)),
            (Self::Choice(choices) | Self::Level(choices), Value::Text(text)) => choices.contains(text),
            (Self::Level(_), Value::Number(number)) => number.fract() == 0.0,
            (Self::Count { min, max, .. }, Value::Number(number)) => {
                number.fract() == 0.0 && *number >= f64::from(*min) && max.is_none_or(|max| *number <= f64::from(max))
            }
            (Self::PluginName, Value::Text(text)) => !text.is_empty() && !text.contains([' ', ':']),
            (Self::Paths(ending), _) => node
                .one_or_many()
                .iter()
                .all(|item| item.text().is_some_and(|path| is_inside(path) && path.ends_with(ending))),
            (Self::Components, _) => node.one_or_many().iter().all(|item| {
                item.is_map() || item.text().is_some_and(|path| is_inside(path) || path == "." || path.contains("://"))
            }),
            _ => false,
        }
    }

    /// For frontmatter, which also takes numbers and booleans in quotes.
    pub fn accepts_loosely(&self, node: &Node) -> bool {
        let as_number = |text: &str, scale: f64| {
            let number = text.trim().parse::<f64>().ok().map(|number| Value::Number(number * scale));
            number.is_some_and(|value| self.accepts(&Node { value, range: 0..0 }))
        };
        match (self, &node.value) {
            (Self::Names, Value::Text(_) | Value::List(_)) => true,
            (Self::Switch, _) => {
                node.scalar().is_some_and(|value| crate::host::CATALOG.variables.switch(&value).is_some())
            }
            (Self::Boolean, Value::Text(text)) => text == "true" || text == "false",
            (Self::Level(levels), Value::Text(text)) => levels.contains(&text.to_lowercase()) || as_number(text, 1.0),
            (Self::Count { thousands, .. }, Value::Text(text)) => match text.strip_suffix(['k', 'K']) {
                Some(digits) => *thousands && as_number(digits, 1000.0),
                None => as_number(text, 1.0),
            },
            _ => self.accepts(node),
        }
    }

    /// Of several shapes, the one to advise.
    pub fn usual(&self) -> &Self {
        if let Self::Either(shapes) = self { shapes.first().unwrap_or(self) } else { self }
    }

    pub fn choices(&self) -> &[String] {
        match self.usual() {
            Self::Choice(choices) | Self::Level(choices) => choices,
            _ => &[],
        }
    }
}

fn is_inside(path: &str) -> bool {
    path.starts_with("./") && !path.split('/').any(|part| part == "..")
}
