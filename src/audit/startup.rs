//! What runs by itself once someone opens the repository and trusts it.

use serde::Serialize;

use crate::host::hooks::guard;
use crate::host::{JsonFile, Session, layout, mcp::Server};
use crate::reach::RemoteCode;
use crate::source::{Sources, Span};
use crate::text::masked;

pub struct Startup {
    pub kind: Kind,
    /// The hook's event, the server's or the plugin's name, or the setting's key.
    pub name: String,
    /// Masked. Empty for a plugin, and for a hook that asks a model.
    pub command: String,
    pub span: Span,
    pub remote_code: Option<RemoteCode>,
    /// It is a plugin that is not installed here, so nobody can say what it runs.
    pub is_unread: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Hook,
    Server,
    Setting,
    Plugin,
}

impl Startup {
    pub(super) fn all(session: &Session, sources: &Sources) -> Vec<Self> {
        let mut all = Vec::new();
        let mut add = |kind, name: &str, command: &str, span: &Span, is_unread| {
            let (remote_code, command) = (RemoteCode::of(command), masked(command).into_owned());
            all.push(Self { kind, name: name.to_owned(), command, span: span.clone(), remote_code, is_unread });
        };
        if session.settings.hooks_disabled().is_none() {
            for (group, handler) in session.hooks().flat_map(|hooks| hooks.handlers()) {
                let line = if guard::is_guard(handler) {
                    guard::PROGRAM.to_owned()
                } else {
                    handler.target().unwrap_or_default()
                };
                let span = handler.command.as_ref().map_or(&group.event.span, |command| &command.span);
                add(Kind::Hook, &group.event.value, &line, span, false);
            }
        }
        let config = JsonFile::read(sources, &session.place.cwd.join(layout::MCP_CONFIG)).and_then(Result::ok);
        let of_plugins =
            session.plugins.iter().filter(|plugin| plugin.loads()).flat_map(|plugin| plugin.servers.clone());
        for server in config.iter().flat_map(|json| Server::all_in(json, &json.root)).chain(of_plugins) {
            add(Kind::Server, &server.name, &server.target(), &server.span, false);
        }
        for command in session.settings.commands() {
            add(Kind::Setting, command.span.text().trim_matches('"'), &command.value, &command.span, false);
        }
        for (id, span) in session.settings.enabled_plugins() {
            let is_loaded =
                session.plugins.iter().any(|plugin| id.rsplit_once('@').is_some_and(|(name, _)| name == plugin.name));
            add(Kind::Plugin, id, "", &span, !is_loaded);
        }
        all
    }
}
