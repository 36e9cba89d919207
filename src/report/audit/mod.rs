//! The output of `audit`.

mod fleet;
mod json;
mod matrix;
mod page;
mod rollout;

use std::path::PathBuf;

pub use fleet::Fleet;

use super::{About, Places};
use crate::audit::{Audit, Consequence, Matrix, Unread};
use crate::rules::wording::Worded;

/// One repository, with all that was asked about it.
pub struct Audited {
    pub path: PathBuf,
    pub audit: Audit,
    pub about: About,
    pub matrix: Option<Matrix>,
    pub rollout: Option<Vec<Consequence>>,
}

pub struct AuditReport<'a> {
    pub audited: &'a Audited,
    pub places: Places<'a>,
    pub has_color: bool,
    pub shows_waived: bool,
}

impl Worded for Unread {
    fn what(&self) -> String {
        match self {
            Self::Dropped => "Claude Code drops it whole, rules and all; `lineup-lint check` says why".to_owned(),
            Self::Gap(error) => error.to_string(),
        }
    }
}
