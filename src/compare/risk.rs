//! How much of a reviewer's attention a widening deserves.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Subject;
use crate::host::permissions::{List, Place};
use crate::host::{Bearing, CATALOG, SETTING_KEYS, SessionId};
use crate::privilege::{Excess, Privilege, Privileges};
use crate::reach::{Outcome, Reach, RemoteCode};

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
    pub openings: Vec<Opening>,
    /// A hash of all that was gained and lost, so that an acceptance does not outlive a further edit.
    pub digest: Sha256,
    pub is_accepted: bool,
}

/// Something that had no route before.
#[derive(Clone)]
pub struct Opening {
    pub gain: Gain,
    pub session: SessionId,
    pub actor: String,
    pub route: Reach,
    pub place: Place,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Gain {
    Outcome(Outcome),
    /// A way round this deny or ask rule, which is masked.
    Past(String),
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

    /// Before outcomes are counted. `before` is what the other side holds.
    pub(super) fn of_excess(excess: &Excess, before: &Privileges) -> Self {
        let held = || before.held.iter().map(|held| &held.privilege);
        Self::high_if(match &excess.held.privilege {
            _ if !excess.is_certain => true,
            Privilege::Setting { key, bearing, .. } => match bearing {
                Bearing::Runs => true,
                // What a new sandbox lets through was not held back before.
                _ if key.starts_with("sandbox.") && excess.is_gained && key != "sandbox.enabled" => {
                    before.limits.iter().any(
                        |limit| matches!(&limit.privilege, Privilege::Setting { key, .. } if key == "sandbox.enabled"),
                    )
                }
                Bearing::Limits | Bearing::LimitsWhenFalse => true,
                Bearing::Grants | Bearing::Redirects => SETTING_KEYS.is_weighty(key),
                Bearing::Unknown | Bearing::None => false,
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

/// The lines of a script that download code and run it, whatever language is around them.
fn downloads(script: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(script);
    let is_download = |text: &str| matches!(RemoteCode::of(text), Some(RemoteCode::Download(_)));
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#') && !line.starts_with("//"));
    let lines: Vec<_> =
        lines.filter(|line| crate::host::PROGRAMS.downloaders.iter().any(|name| line.contains(name))).collect();
    let is_embedded = |line: &&str| !line.starts_with("echo") && line.split(['"', '\'', '`']).any(is_download);
    let is_running = is_download(&text) || lines.iter().any(|line| is_download(line) || is_embedded(line));
    if is_running { lines.into_iter().map(str::to_owned).collect() } else { Vec::new() }
}

impl Rank {
    pub(super) fn new(risk: Risk) -> Self {
        Self { risk, ..Self::default() }
    }

    /// Counts in one more thing that a change gains, or one more limit that it loses.
    pub(super) fn add(&mut self, excess: &Excess, before: &Privileges) {
        self.risk = self.risk.max(Risk::of_excess(excess, before));
        self.digest.update([u8::from(excess.is_gained)]);
        self.digest.update(excess.held.privilege.identity());
    }

    pub(super) fn open(&mut self, opening: &Opening) {
        self.risk = Risk::High;
        if !self.openings.iter().any(|known| known.gain == opening.gain) {
            self.openings.push(opening.clone());
        }
    }
}
