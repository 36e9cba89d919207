//! What runs by itself once someone opens the repository and trusts it, with what its scripts name.
//!
//! This is how someone vets a clone: a `SessionStart` hook whose script names `~/.aws/credentials` and calls `curl` is
//! worth reading first. Only text is searched, so code that is not flagged is not thereby safe.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::host::hooks::script::is_shell;
use crate::host::{Autorun, AutorunKind, CATALOG, PERMISSIONS, Session};
use crate::programs::{PROGRAMS, RemoteCode, has_recipes, recipes};
use crate::source::{File, Sources, Span, Spanned};
use crate::syntax::shell::{Command, Line};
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
    /// What its code reads of the user's credentials, if that code also reaches the network.
    pub sent_credential: Option<Spanned<Credential>>,
    /// The hosts that its code names.
    pub hosts: BTreeSet<String>,
    /// It is a plugin that is not installed here, so nobody can say what it runs.
    pub is_unread: bool,
}

#[derive(Clone, Copy)]
pub enum Credential {
    /// Its path in the home folder.
    File(&'static str),
    /// Every variable. It holds the program or the expression that gives them.
    Environment(&'static str),
    /// A variable, a command or a file that holds one secret.
    Secret(&'static str),
}

impl Startup {
    pub fn of(autorun: &Autorun, session: &Session, sources: &Sources) -> Self {
        let line = autorun.target();
        // The script of `sh -c` is read by itself, because `line` joins the arguments without their quotes.
        let shell_lines = autorun.words.windows(2).filter(|pair| PROGRAMS.is_script_flag(&pair[0]));
        let remote_code =
            shell_lines.filter_map(|pair| RemoteCode::of(&pair[1])).next().or_else(|| RemoteCode::of(&line));
        let mut startup = Self {
            kind: autorun.kind,
            name: autorun.name.clone(),
            command: masked_except_names(&line),
            span: autorun.span.clone(),
            runs_on_open: autorun.owner.is_none()
                && (autorun.kind != AutorunKind::Hook || CATALOG.hooks.at_start.contains(&autorun.name)),
            remote_code: remote_code.map(|value| Spanned { value, span: autorun.span.clone() }),
            sent_credential: None,
            hosts: BTreeSet::new(),
            is_unread: autorun.kind == AutorunKind::Plugin && !session.has_plugin(&autorun.name),
        };
        let words: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
        let mut lines = vec![Spanned { value: line, span: autorun.span.clone() }];
        for script in &autorun.code(session, sources, false).files {
            let file = File::new(&script.path, script.bytes.as_slice());
            let is_task = script.task.is_some();
            let span_of = |start: usize, text: &str| {
                if is_task { autorun.span.clone() } else { file.span(start..start + text.len()) }
            };
            let is_code = |text: &str| !["#", "//", "* "].iter().any(|mark| text.trim_start().starts_with(mark));
            let own = file.lines(0..file.text.len()).filter(|(_, text)| is_code(text));
            let own: Vec<_> =
                own.map(|(start, text)| Spanned { value: text.to_owned(), span: span_of(start, text) }).collect();
            let found = remote_code_in(&file, is_task, &words, &own);
            startup.remote_code = startup.remote_code.into_iter().chain(found).min_by_key(|code| code.value.rank());
            lines.extend(own);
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

/// The worst that a script or a task does, at the line that does it. `words` may name targets of a Makefile.
fn remote_code_in(
    file: &Arc<File>,
    is_task: bool,
    words: &[String],
    lines: &[Spanned<String>],
) -> Option<Spanned<RemoteCode>> {
    if !PROGRAMS.may_fetch_code(&file.text) {
        return None;
    }
    let value = if has_recipes(&file.path) {
        recipes(file, words).iter().filter_map(|recipe| RemoteCode::of(&recipe.text)).min_by_key(RemoteCode::rank)
    } else if is_task || is_shell(file) {
        RemoteCode::of(&file.text)
    } else {
        return lines
            .iter()
            .find_map(|line| Some(Spanned { value: RemoteCode::in_code(&line.value)?, span: line.span.clone() }));
    };
    let value = value.filter(|code| !code.is_unpinned())?;
    let naming = || lines.iter().filter(|line| line.value.contains(value.name()));
    let line = naming().find(|line| RemoteCode::of(&line.value).is_some()).or_else(|| naming().next());
    Some(Spanned { span: line.or(lines.first())?.span.clone(), value })
}

fn credential_in(line: &str) -> Option<Credential> {
    if let Some(file) = credential_file_in(line) {
        return Some(Credential::File(file));
    }
    if !PROGRAMS.reaches_network(line) {
        return None;
    }
    let dump = PROGRAMS.environment_dumps.iter().copied().find(|dump| line.contains(dump));
    dump.or_else(|| sent_environment_in(line)).map(Credential::Environment).or_else(|| misdirected_secret_in(line))
}

/// A secret on a line that names a host which the secret is not for.
fn misdirected_secret_in(line: &str) -> Option<Credential> {
    let mut secrets = PERMISSIONS.secrets_by_service.iter().filter(|(secret, _)| line.contains(**secret));
    let (secret, _) =
        secrets.find(|(_, service)| hosts_in(line).any(|host| service.is_empty() || !host.contains(**service)))?;
    Some(Credential::Secret(secret))
}

/// The program that prints the environment in `env | curl …` or `curl -d "$(env)" …`. It counts only if its output
/// reaches a network command, because scripts often print the environment for other reasons.
fn sent_environment_in(text: &str) -> Option<&'static str> {
    let line = Line::parse(text);
    let (mut printer, mut sender, mut end) = (None, None::<&Command>, 0);
    for command in &line.commands {
        if command.range.start >= end && !line.is_pipe(&(end..command.range.start)) {
            printer = None;
        }
        end = end.max(command.range.end);
        let Some((name, arguments)) = command.words.split_first() else { continue };
        if arguments.is_empty()
            && let Some(own) = PROGRAMS.environment_printers.iter().find(|own| **own == name.text)
        {
            printer = Some(*own);
            if sender.is_some_and(|sender| sender.range.contains(&command.range.start)) {
                return printer;
            }
        } else if PROGRAMS.reaches_network(&format!("{} ", name.text)) {
            if printer.is_some() {
                return printer;
            }
            sender = Some(command);
        }
    }
    None
}

/// A project's own `.npmrc` is none of the user's, so a file at the top of the home folder counts only beside its name.
fn credential_file_in(line: &str) -> Option<&'static str> {
    let names_home = ["~", "HOME", "homedir", "home()"].iter().any(|mark| line.contains(mark));
    // Code may join a path from its parts, as in `home / ".aws" / "credentials"`.
    let parts = line.split(['"', '\'', ',', ' ', '/']).filter(|part| !part.is_empty());
    let line = if names_home && line.contains(['"', '\'']) { &parts.collect::<Vec<_>>().join("/") } else { line };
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
