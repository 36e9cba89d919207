use std::path::Path;
use std::sync::Arc;

use super::Shape;
use crate::source::{File, ReadError, Span};
use crate::syntax::{NodeKind, SyntaxError};

/// Something wrong in a file, found while reading it. The rule that reports it says what follows from it.
#[derive(Clone, Debug)]
pub struct Problem<F = Fault> {
    pub span: Span,
    pub fault: F,
    pub effect: Effect,
}

/// What can be wrong in one of Claude Code's files.
#[derive(Clone, Debug)]
pub enum Fault {
    Syntax(SyntaxError),
    Unreadable(ReadError),
    NotAnObject(NodeKind),
    Misshapen {
        key: &'static str,
        shape: &'static Shape,
    },
    NotAList {
        key: &'static str,
    },
    Lacks {
        key: &'static str,
    },
    LacksList {
        key: &'static str,
    },

    FlagAgentNotAnObject {
        name: String,
        kind: NodeKind,
    },
    FlagAgentStartsWithDash {
        name: String,
    },
    FlagAgentLacks {
        name: String,
        key: &'static str,
    },
    FlagAgentMisshapen {
        name: String,
        key: String,
        shape: &'static Shape,
    },

    EventOutsideHooks {
        event: String,
    },
    HooksNotAMapping(NodeKind),
    UnknownEvent {
        event: String,
        meant: Option<&'static str>,
    },
    EventNotAList {
        event: String,
        kind: NodeKind,
    },
    GroupLacksHandlers {
        event: String,
    },
    MatcherNotText(NodeKind),

    MatcherBroken,
    UnknownHandlerType,
    HandlerLacks {
        handler: &'static str,
        key: &'static str,
    },
    HandlerMisshapen {
        key: &'static str,
        shape: &'static Shape,
    },

    ServerMalformed,
    UnknownTransport,
    UrlWithoutTransport,
    ServerLacks {
        transport: String,
        key: &'static str,
    },

    /// An entry of `allowedMcpServers` is no mapping, or its name has a character that no match allows.
    ServerEntryUnmatched,
    SourceNotRelative,
    UnknownSource,
    PluginRepeated {
        name: String,
    },
    PluginFolderMissing {
        written: String,
    },
    FileMissing {
        written: String,
    },
    /// A folder of components is inside the manifest's folder.
    InManifestFolder {
        name: &'static str,
    },
    /// A marketplace's entry stands in for a manifest that is there.
    ManifestConflict,

    /// A local workflow or action calls this one, which is already being called.
    CallsItself {
        name: String,
    },
    CallsTooDeep,
    MemberUnnamed,
    MemberRepeated {
        name: String,
    },
}

/// What a fault does to the file that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Claude Code drops the agent, file or plugin.
    Fatal,
    /// It drops only the faulty part.
    Partial,
    /// It may do no harm, for instance in a newer release.
    Doubtful,
}

impl<F> Problem<F> {
    pub fn new(effect: Effect, span: Span, fault: F) -> Self {
        Self { span, fault, effect }
    }

    pub fn is_fatal(&self) -> bool {
        self.effect == Effect::Fatal
    }
}

impl<F: From<Fault>> Problem<F> {
    pub fn syntax(file: &Arc<File>, error: SyntaxError) -> Self {
        Self::new(Effect::Fatal, file.span(error.offset..error.offset), Fault::Syntax(error).into())
    }

    pub fn unreadable(path: &Path, error: ReadError) -> Self {
        Self::new(Effect::Fatal, Span::whole(path), Fault::Unreadable(error).into())
    }
}
