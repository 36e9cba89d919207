//! What `harden`'s remedies mean for the people who work in the project.

use crate::harden::Remedy;
use crate::rules::wording::Worded;
use crate::text::{code, command};

impl Worded for Remedy {
    fn what(&self) -> String {
        match self {
            Self::Deny(rule) => format!("{} is denied.", command(rule)),
            Self::Sandbox => "Commands run in the sandbox, and none can ask to leave it. One that needs another host \
                newly asks, and one that writes outside the project fails.\n    Where the sandbox is not available, \
                Claude Code refuses to start. On Linux and WSL, install bubblewrap and socat. Native Windows has none."
                .to_owned(),
            Self::Confine { key, item } => {
                format!("{} leaves {}, so the sandbox applies to it.", command(item), code(key))
            }
            Self::Disallow(rule) => format!(
                "What {} allowed newly asks, unless it is read-only. Allow the exact commands that you need.",
                command(rule)
            ),
            Self::Narrow(tool) => format!("{tool} newly asks outside the project."),
            Self::Ask(rule) => format!("Every call that {} matches newly asks.", command(rule)),
            Self::DefaultMode => "Sessions start in the mode that asks, so edits newly ask.".to_owned(),
            Self::NoAutoMode => "Auto mode is off, so what its classifier decided newly asks.".to_owned(),
            Self::NoSandboxApproval => "A command that no rule allows newly asks, even inside the sandbox.".to_owned(),
        }
    }
}
