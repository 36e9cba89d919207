use std::collections::BTreeMap;

use crate::host::catalog::Terminal;
use crate::host::{CATALOG, Settings};
use crate::source::Spanned;

const IN_PROCESS: &str = "in-process";

/// How teammates would be shown in this terminal.
pub struct Display {
    /// The highest valid `teammateMode`.
    pub setting: Option<Spanned<&'static str>>,
    pub terminal: Option<&'static str>,
    /// `in-process`, `tmux` or `iterm2`.
    pub mode: &'static str,
    pub reason: DisplayReason,
}

#[derive(Clone, Copy)]
pub enum DisplayReason {
    NotSet,
    Asked,
    NoPanes,
    AutoWithPanes,
    AutoWithoutPanes,
}

impl Display {
    pub fn of(settings: &Settings, variables: &BTreeMap<String, String>) -> Self {
        let setting = settings.files.iter().filter_map(|file| file.get("teammateMode")).find_map(|setting| {
            let mode = CATALOG.teams.modes.iter().find(|mode| setting.entry.node.text() == Some(mode))?;
            Some(Spanned { value: mode.as_str(), span: setting.value_span() })
        });
        let is_current = |terminal: &&Terminal| {
            let value = variables.get(&terminal.variable).filter(|value| !value.is_empty());
            value.is_some_and(|value| terminal.value.as_ref().is_none_or(|wanted| wanted == value))
        };
        let terminal = CATALOG.teams.terminals.iter().find(is_current);

        let panes = terminal.and_then(|terminal| terminal.panes.as_deref());
        let (mode, reason) = match (setting.as_ref().map(|setting| setting.value), panes) {
            (None, _) => (IN_PROCESS, DisplayReason::NotSet),
            (Some(IN_PROCESS), _) => (IN_PROCESS, DisplayReason::Asked),
            _ if terminal.is_some_and(|terminal| terminal.no_panes) => (IN_PROCESS, DisplayReason::NoPanes),
            (Some("auto"), Some(panes)) => (panes, DisplayReason::AutoWithPanes),
            (Some("auto"), None) => (IN_PROCESS, DisplayReason::AutoWithoutPanes),
            (Some(asked), _) => (asked, DisplayReason::Asked),
        };
        Self { setting, terminal: terminal.map(|terminal| terminal.name.as_str()), mode, reason }
    }
}
