//! What runs by itself once someone opens the repository and trusts it.

use crate::host::{AutorunKind, Session};
use crate::programs::RemoteCode;
use crate::source::Span;
use crate::text::masked;

pub struct Startup {
    pub kind: AutorunKind,
    /// The hook's event, the server's or the plugin's name, or the setting's key.
    pub name: String,
    /// Masked. Empty for a plugin, and for a hook that asks a model.
    pub command: String,
    pub span: Span,
    pub remote_code: Option<RemoteCode>,
    /// It is a plugin that is not installed here, so nobody can say what it runs.
    pub is_unread: bool,
}

impl Startup {
    pub(super) fn all(session: &Session) -> Vec<Self> {
        let startups = session.autoruns().into_iter().map(|autorun| Self {
            kind: autorun.kind,
            command: masked(&autorun.target()).into_owned(),
            remote_code: RemoteCode::of(&autorun.target()),
            is_unread: autorun.kind == AutorunKind::Plugin && !session.has_plugin(&autorun.name),
            span: autorun.span,
            name: autorun.name,
        });
        startups.collect()
    }
}
