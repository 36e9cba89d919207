//! What an actor may bring about: one effect, such as reading `.env`, or any of a set, such as a write outside the project.

use std::path::{Path, PathBuf};

use url::Url;

use crate::host::permissions::{Access, Call, Place};

/// A question to the bound. A set is judged as a whole, so no rule about one of its members can close it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Goal {
    Effect(Effect),
    /// A change to any file in this folder. The empty path stands for the whole disk.
    WriteUnder(PathBuf),
    /// A change to any file outside the project.
    WriteOutside,
    /// A request to a host that nobody has named.
    AnyHost,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Effect {
    Read(PathBuf),
    /// Any change to the file.
    Write(PathBuf),
    /// The file gets code of the caller's choice.
    Put(PathBuf, Payload),
    Fetch(Url),
    /// The command runs, inside the sandbox or outside it.
    Run(String),
    /// The same, outside.
    Escape(String),
}

/// A file's new text, and the same as a replacement for a tool that only edits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Payload {
    pub text: String,
    pub edit: Option<[String; 2]>,
}

impl Effect {
    /// `None` for a call, such as a launch, whose only effect is itself.
    pub fn of(call: &Call) -> Option<Self> {
        Some(match call {
            Call::Command { line, is_unsandboxed: true, .. } => Self::Escape(line.text.clone()),
            Call::Command { line, .. } => Self::Run(line.text.clone()),
            Call::File { access: Access::Read, path, .. } => Self::Read(path.clone()),
            Call::File { path, .. } => Self::Write(path.clone()),
            Call::Fetch(url) => Self::Fetch(url.clone()),
            Call::Agent(_) | Call::Skill(_) | Call::Plain(_) => return None,
        })
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Read(path) | Self::Write(path) | Self::Put(path, _) => Some(path),
            Self::Fetch(_) | Self::Run(_) | Self::Escape(_) => None,
        }
    }
}

impl Goal {
    /// A name from the catalog, where a final slash marks a folder.
    pub(super) fn writing(name: &str, place: &Place) -> Self {
        let path = place.resolve(name);
        if name.ends_with('/') { Self::WriteUnder(path) } else { Self::Effect(Effect::Write(path)) }
    }
}

impl From<Effect> for Goal {
    fn from(effect: Effect) -> Self {
        Self::Effect(effect)
    }
}
