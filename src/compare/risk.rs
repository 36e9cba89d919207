//! How much of a reviewer's attention a widening deserves.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Subject, fields};
use crate::capability::{Hazard, Reach};
use crate::host::permissions::{List, Place};
use crate::host::{CATALOG, SETTING_KEYS, SessionId, SettingEffect};
use crate::privilege::{Excess, Privilege, Privileges};
use crate::programs::{PROGRAMS, RemoteCode};
use crate::text::masked;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    #[default]
    Low,
    High,
}

/// What is known of a widening beyond what it is.
#[derive(Clone, Default)]
pub struct Rank {
    pub risk: Risk,
    /// The proven ones, each of another hazard.
    pub openings: Vec<Opening>,
    /// The first that is not proven.
    pub unbounded: Option<Opening>,
    /// A hash of all that was gained and lost, so that an acceptance does not outlive a further edit.
    pub digest: Sha256,
    pub is_accepted: bool,
}

/// A cause of a hazard that the earlier side did not have.
#[derive(Clone)]
pub struct Opening {
    pub hazard: Hazard,
    pub session: SessionId,
    pub actor: String,
    pub evidence: Reach,
    /// It has a route, or its purpose is to run what it is given. Otherwise it only could not be bounded.
    pub is_proven: bool,
    pub place: Place,
}

impl Risk {
    pub(super) fn high_if(is_high: bool) -> Self {
        if is_high { Self::High } else { Self::Low }
    }

    /// For a change that is not one of privileges. Most of those loosen something that somebody wrote.
    pub(super) fn of_subject(subject: &Subject, after: Option<&str>) -> Self {
        match subject {
            Subject::Session => Self::Low,
            // A plugin in the repository is judged by its parts. One from a marketplace cannot be.
            Subject::Plugin => Self::high_if(after.is_some_and(|name| name.contains('@'))),
            _ => Self::High,
        }
    }

    /// Before outcomes are counted.
    pub(super) fn of_excess(excess: &Excess, [before, after]: [&Privileges; 2]) -> Self {
        let own = &excess.held.privilege;
        let is_respelt = match excess.is_gained {
            true => before.held.iter().any(|old| fields::runs_the_same(&old.privilege, own)),
            false => after.limits.iter().any(|new| fields::runs_the_same(own, &new.privilege)),
        };
        if is_respelt {
            return Self::Low;
        }
        let held = || before.held.iter().map(|held| &held.privilege);
        Self::high_if(match &excess.held.privilege {
            _ if !excess.is_certain => true,
            Privilege::Setting { key, effect, .. } => match effect {
                SettingEffect::Runs => true,
                // What a new sandbox lets through was not held back before.
                _ if key.starts_with("sandbox.") && excess.is_gained && key != "sandbox.enabled" => {
                    before.limits.iter().any(
                        |limit| matches!(&limit.privilege, Privilege::Setting { key, .. } if key == "sandbox.enabled"),
                    )
                }
                SettingEffect::Limits | SettingEffect::LimitsWhenFalse => true,
                SettingEffect::Grants | SettingEffect::Redirects => SETTING_KEYS.is_weighty(key),
                SettingEffect::Unknown | SettingEffect::None => false,
            },
            _ if !excess.is_gained => true,
            Privilege::Rule(rule) => rule.list != List::Allow,
            Privilege::Mode(mode) => *mode == CATALOG.permission_modes.bypass,
            // Another matcher or event for a command that ran already is no new code.
            Privilege::Hook { target, .. } => {
                target.is_some()
                    && !held().any(|old| matches!(old, Privilege::Hook { target: known, .. } if known == target))
            }
            Privilege::Script { name, contents, .. } => {
                let old = held().find_map(|old| match old {
                    Privilege::Script { name: known, contents, .. } if known == name => Some(contents),
                    _ => None,
                });
                downloads(contents).iter().any(|line| old.is_none_or(|old| !downloads(old).contains(line)))
            }
            Privilege::Tool { capability, .. } => {
                !held().any(|old| matches!(old, Privilege::Tool { capability: known, .. } if known == capability))
            }
            Privilege::Part { .. } | Privilege::Server { .. } | Privilege::Starter(_) | Privilege::Launch(_) => true,
            Privilege::Folder(_)
            | Privilege::SandboxApproval
            | Privilege::Session(_)
            | Privilege::Injected(_)
            | Privilege::Preload(_)
            | Privilege::Model(_)
            | Privilege::Memory(_) => false,
            // Nothing has ranked it, so it is not known to matter little.
            _ => true,
        })
    }
}

/// The lines of a script that download or decode code and run it, whatever language is around them.
fn downloads(script: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(script);
    let is_download = |text: &str| RemoteCode::of(text).is_some_and(|code| !code.is_unpinned());
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#') && !line.starts_with("//"));
    let lines: Vec<_> = lines.filter(|line| PROGRAMS.may_fetch_code(line)).collect();
    let is_embedded = |line: &&str| {
        RemoteCode::in_code(line).is_some()
            || (!line.starts_with("echo") && line.split(['"', '\'', '`']).any(is_download))
    };
    let is_running = is_download(&text) || lines.iter().any(|line| is_download(line) || is_embedded(line));
    if is_running { lines.into_iter().map(str::to_owned).collect() } else { Vec::new() }
}

impl Rank {
    pub(super) fn new(risk: Risk) -> Self {
        Self { risk, ..Self::default() }
    }

    /// Counts in one more thing that a change gains, or one more limit that it loses.
    pub(super) fn add(&mut self, excess: &Excess, sides: [&Privileges; 2]) {
        self.risk = self.risk.max(Risk::of_excess(excess, sides));
        self.digest.update([u8::from(excess.is_gained)]);
        let privilege = &excess.held.privilege;
        self.digest.update(privilege.identity());
        if privilege.identity().is_empty() {
            self.add_hidden_text(privilege.name());
        }
    }

    /// An acceptance shows only masked text, so the digest must hold whatever the mask hides.
    pub(super) fn add_hidden_text(&mut self, text: &str) {
        if masked(text) != text {
            self.digest.update(text);
        }
    }

    pub(super) fn open(&mut self, opening: &Opening) {
        if !opening.is_proven {
            self.unbounded.get_or_insert_with(|| opening.clone());
            return;
        }
        self.risk = Risk::High;
        if !self.openings.iter().any(|known| known.hazard == opening.hazard) {
            self.openings.push(opening.clone());
        }
    }
}
