//! What runs by itself once someone opens the repository and trusts it, with what its scripts name.
//!
//! This is how someone vets a clone: a `SessionStart` hook whose script names `~/.aws/credentials` and calls `curl` is
//! worth reading first. Only text is searched, so code that is not flagged is not thereby safe.

use std::collections::BTreeSet;

use crate::host::{Autorun, AutorunKind, CATALOG, PERMISSIONS, Session};
use crate::programs::{PROGRAMS, RemoteCode};
use crate::source::{File, Sources, Span, Spanned};
use crate::text::masked_except_names;

#[derive(Clone)]
pub struct Startup {
    pub kind: AutorunKind,
    /// The hook's event, the server's or the plugin's name, or the setting's key.
    pub name: String,
    /// Masked. Empty for a plugin, and for a hook that asks a model.
    pub command: String,
    pub span: Span,
    /// It starts with the session, and waits for no prompt or call.
    pub runs_on_open: bool,
    /// At the line that has it, which may be in a script.
    pub remote_code: Option<Spanned<RemoteCode>>,
    /// A credential file that its code names, if that code also reaches the network.
    pub sent_credential: Option<Spanned<&'static str>>,
    /// The hosts that its code names.
    pub hosts: BTreeSet<String>,
    /// It is a plugin that is not installed here, so nobody can say what it runs.
    pub is_unread: bool,
}

impl Startup {
    pub fn of(autorun: &Autorun, session: &Session, sources: &Sources) -> Self {
        let line = autorun.target();
        let mut startup = Self {
            kind: autorun.kind,
            name: autorun.name.clone(),
            command: masked_except_names(&line),
            span: autorun.span.clone(),
            runs_on_open: autorun.owner.is_none()
                && (autorun.kind != AutorunKind::Hook || CATALOG.hooks.at_start.contains(&autorun.name)),
            remote_code: RemoteCode::of(&line).map(|value| Spanned { value, span: autorun.span.clone() }),
            sent_credential: None,
            hosts: BTreeSet::new(),
            is_unread: autorun.kind == AutorunKind::Plugin && !session.has_plugin(&autorun.name),
        };
        let mut lines = vec![Spanned { value: line, span: autorun.span.clone() }];
        for script in &autorun.code(session, sources, false).files {
            let is_task = script.task.is_some();
            let file = File::new(&script.path, script.bytes.as_slice());
            let span_of = |start: usize, text: &str| {
                if is_task { autorun.span.clone() } else { file.span(start..start + text.len()) }
            };
            let is_code = |text: &str| !["#", "//", "* "].iter().any(|mark| text.trim_start().starts_with(mark));
            let first = lines.len();
            lines.extend(
                file.lines(0..file.text.len())
                    .filter(|(_, text)| is_code(text))
                    .map(|(start, text)| Spanned { value: text.to_owned(), span: span_of(start, text) }),
            );
            if !matches!(startup.remote_code, Some(Spanned { value: RemoteCode::Download(_), .. }))
                && crate::host::hooks::script::is_shell(&file)
                && let Some(value @ RemoteCode::Download(_)) = RemoteCode::of(&file.text)
            {
                let naming = || lines[first..].iter().filter(|line| line.value.contains(value.name()));
                let line = naming().find(|line| RemoteCode::of(&line.value).is_some()).or_else(|| naming().next());
                startup.remote_code =
                    Some(Spanned { span: line.map_or(&autorun.span, |line| &line.span).clone(), value });
            }
        }
        startup.hosts = lines.iter().flat_map(|line| hosts_in(&line.value)).collect();
        if lines.iter().any(|line| PROGRAMS.reaches_network(&line.value)) {
            startup.sent_credential = lines
                .iter()
                .find_map(|line| Some(Spanned { value: credential_in(&line.value)?, span: line.span.clone() }));
        }
        startup
    }
}

/// A project's own `.npmrc` is none of the user's, so a file at the top of the home folder counts only beside its name.
fn credential_in(line: &str) -> Option<&'static str> {
    let names_home = ["~", "HOME", "homedir", "home()"].iter().any(|mark| line.contains(mark));
    let mut files = PERMISSIONS.credentials.iter().chain(&PERMISSIONS.sandbox.hidden_in_home);
    files
        .find(|name| {
            (names_home || name.contains('/')) && line.contains(&format!("/{name}")) && !line.contains("known_hosts")
        })
        .copied()
}

fn hosts_in(line: &str) -> impl Iterator<Item = String> {
    let urls = line.match_indices("http").filter_map(|(at, _)| {
        line[at..].split(|character: char| character.is_whitespace() || "\"'`)<>".contains(character)).next()
    });
    let hosts = urls.filter_map(|url| Some(url::Url::parse(url).ok()?.domain()?.to_owned()));
    hosts.filter(|host| host.contains('.') && !host.contains(['$', '{']))
}
