//! The sandbox, merged over the settings. It confines shell commands and what they start, and nothing else.

use std::path::{Path, PathBuf};

use url::Url;

use super::permissions::{Access, Call, Invocation, List, PathPattern, PermissionRule, Place, RuleSet, Target};
use super::{Layer, PERMISSIONS, Session, Setting, Settings, SettingsFile};
use crate::source::{Span, Spanned};
use crate::syntax::Node;
use crate::syntax::shell::{Construct, Expansion, Line, Word};

pub struct Sandbox {
    /// The key that turns it on.
    pub span: Span,
    /// The key that approves a command which runs inside and which no rule decides.
    pub approval: Option<Span>,
    /// A key that gives commands inside a way to run code outside, such as Docker's socket.
    pub leak: Option<Span>,
    /// It hides the usual stores of credentials in the home folder.
    hides_credentials: bool,
    /// Whether a call that asks to run outside is let out.
    pub lets_out: bool,
    /// `excludedCommands`, as rules.
    pub excluded: RuleSet,
    /// False under `filesystem.disabled`.
    guards_files: bool,
    pub hidden: Vec<Spanned<PathPattern>>,
    shown: Vec<Spanned<PathPattern>>,
    pub read_only: Vec<Spanned<PathPattern>>,
    pub writable: Vec<Spanned<PathPattern>>,
    open_hosts: RuleSet,
    closed_hosts: RuleSet,
}

impl Sandbox {
    /// `None` unless it is turned on.
    pub fn of(settings: &Settings) -> Option<Self> {
        let span = settings.switch("sandbox.enabled")?.key_span();
        let is_off = |setting: &Setting| setting.entry.node.bool() == Some(false);
        let exits: Vec<_> = settings.each("sandbox.allowUnsandboxedCommands").collect();
        // A project cannot open this exit where the user has shut it. Where a policy has, it can loosen nothing.
        let is_shut =
            exits.iter().enumerate().any(|(at, exit)| is_off(exit) && (at == 0 || !exit.layer.is_in_project()));
        let is_locked = exits.iter().any(|exit| is_off(exit) && exit.layer == Layer::Managed);
        let may_loosen = |layer: Layer| !is_locked || !layer.is_in_project();

        let paths = |key: &str, loosens: bool| -> Vec<_> {
            let files = settings.in_force().filter(|file| !loosens || may_loosen(file.layer));
            files
                .flat_map(|file| file.get(key).into_iter().flat_map(Setting::items).map(|path| pattern(path, file)))
                .collect()
        };
        let as_rules = |key: &str, list: List, write: fn(&str) -> String| -> Vec<_> {
            let items = settings
                .each(key)
                .filter(|items| list == List::Deny || may_loosen(items.layer))
                .flat_map(Setting::items);
            let entries = items.map(|item| super::ToolEntry { text: write(item.value), span: item.span });
            PermissionRule::list(entries, list, None)
        };
        let hosts = |keys: [&str; 2], list: List| -> RuleSet {
            let by_rule = settings.rules(list).iter().filter(|rule| matches!(rule.target, Target::Domain(_))).cloned();
            keys.into_iter()
                .flat_map(|key| as_rules(key, list, |host| format!("WebFetch(domain:{})", without_port(host))))
                .chain(by_rule)
                .collect()
        };
        let mut hidden = paths("sandbox.filesystem.denyRead", false);
        for file in settings.in_force() {
            let Some(credentials) = file.get("sandbox.credentials.files") else { continue };
            let denied = credentials
                .entry
                .node
                .items()
                .iter()
                .filter(|item| item.get("mode").and_then(|mode| mode.text()) == Some("deny"));
            let named = denied.filter_map(|item| {
                Some(Spanned { value: item.get("path")?.text()?, span: credentials.json.span(item) })
            });
            hidden.extend(named.map(|path| pattern(path, file)));
        }
        let mut read_only = paths("sandbox.filesystem.denyWrite", false);
        let mut writable = paths("sandbox.filesystem.allowWrite", true);
        for file in settings.in_force() {
            for (path, item) in path_entries(file, "sandbox.filesystem.deny") {
                if item.get("access").and_then(Node::text) != Some("write") {
                    hidden.push(pattern(path.clone(), file));
                }
                read_only.push(pattern(path, file));
            }
            if may_loosen(file.layer) {
                writable.extend(path_entries(file, "sandbox.filesystem.allow").map(|(path, _)| pattern(path, file)));
            }
        }
        let personal = |key| settings.each(key).find(|setting| !setting.layer.is_in_project());
        let is_leaking = |socket: Spanned<&str>| {
            socket.value.ends_with(['/', '*'])
                || PERMISSIONS.sandbox.leaking_sockets.iter().any(|name| socket.value.contains(name))
        };
        let sockets = settings.each("sandbox.network.allowUnixSockets").filter(|list| list.items().any(is_leaking));
        let switches =
            settings.each("sandbox.network.allowAllUnixSockets").chain(personal("sandbox.allowNestedUserNamespaces"));
        let mut leaks = sockets.chain(switches.filter(|switch| switch.entry.node.bool() == Some(true)));
        let leak = leaks.find(|setting| may_loosen(setting.layer)).map(|setting| setting.key_span());
        let limits_only_network = settings
            .each("sandbox.limits")
            .any(|setting| setting.entry.node.text() == Some("network") && may_loosen(setting.layer));
        let mut disabling =
            settings.each("sandbox.filesystem.disabled").filter(|setting| !setting.layer.is_in_project());
        Some(Self {
            span,
            approval: settings.switch("sandbox.autoAllowBashIfSandboxed").map(|setting| setting.key_span()),
            leak,
            hides_credentials: personal("sandbox.credentials.preset")
                .is_none_or(|preset| preset.entry.node.text() != Some("none")),
            lets_out: !is_shut,
            excluded: as_rules("sandbox.excludedCommands", List::Allow, |command| format!("Bash({command})"))
                .into_iter()
                .collect(),
            guards_files: disabling.next().is_none_or(|setting| is_off(&setting)) && !limits_only_network,
            hidden,
            shown: paths("sandbox.filesystem.allowRead", true),
            read_only,
            writable,
            open_hosts: hosts(["sandbox.network.allowedDomains", "sandbox.network.allow"], List::Allow),
            closed_hosts: hosts(["sandbox.network.deniedDomains", "sandbox.network.deny"], List::Deny),
        })
    }

    pub fn confines(&self, call: &Call) -> bool {
        matches!(call, Call::Command { tool, line, .. } if *tool != "PowerShell" && !self.excludes(line))
            && !self.is_left_by_asking(call)
    }

    /// Whether a call runs outside only because it asks to.
    pub fn is_left_by_asking(&self, call: &Call) -> bool {
        matches!(call, Call::Command { line, is_unsandboxed: true, .. } if self.lets_out && !self.excludes(line))
    }

    /// A line is excluded only if each of its commands is, none is redirected, and nothing in it is nested or computed.
    fn excludes(&self, line: &Line) -> bool {
        let is_computed = |word: &Word| {
            let computes =
                |part: &Expansion| matches!(part, Expansion::Substitution(_) | Expansion::Braces | Expansion::Sum);
            let written = line.slice(&word.range);
            word.expansions.iter().any(computes) || ["$'", "<(", ">("].iter().any(|start| written.starts_with(start))
        };
        let nested = [Construct::Subshell, Construct::Control, Construct::LiteralInput, Construct::Unsupported];
        if line.has_any(&nested) || line.words().any(is_computed) {
            return false;
        }
        line.commands.iter().all(|command| {
            let mut spellings = Invocation::new(line, command).spellings_for_excluding().into_iter();
            let is_named = self.excluded.for_tool("Bash").is_some()
                || spellings.any(|text| self.excluded.for_command(&text, |_| true).is_some());
            is_named && command.redirections.is_empty()
        })
    }

    /// Whether a command inside can read or write a path.
    pub fn permits(&self, access: Access, path: &Path, session: &Session) -> bool {
        let place = &session.place;
        if !self.guards_files {
            return true;
        }
        if access == Access::Read {
            // Of two entries that cover the path, the deeper one decides.
            let shown = deepest(&self.shown, path, place);
            let is_credential = self.hides_credentials
                && is_among(path, &place.home, &PERMISSIONS.sandbox.hidden_in_home)
                && !is_among(path, &place.home, &PERMISSIONS.sandbox.shown_in_home);
            let is_blocked = path.starts_with(&place.home) && session.blocked_outside(Access::Read, path).is_some();
            let is_hidden = deepest(&self.hidden, path, place) > shown
                || is_denied(Access::Read, path, session)
                || (shown.is_none() && (is_credential || is_blocked));
            return !is_hidden;
        }
        let is_writable = session.working_folders().any(|(folder, _)| path.starts_with(folder))
            || deepest(&self.writable, path, place).is_some()
            || session.settings.rules(List::Allow).for_path(Access::Edit, path, place).is_some();
        is_writable && !self.keeps_unchanged(path, session)
    }

    /// Whether no command inside can write this file, or anything in this folder, whatever else is writable.
    pub fn keeps_unchanged(&self, path: &Path, session: &Session) -> bool {
        let place = &session.place;
        self.guards_files
            && (is_among(path, &place.cwd, &PERMISSIONS.sandbox.protected)
                || path.starts_with(&place.user_dir)
                || is_denied(Access::Edit, path, session)
                || deepest(&self.read_only, path, place).is_some())
    }

    /// Every write inside is under one of these. The empty path stands for the whole disk.
    pub fn writable_folders(&self, session: &Session) -> Vec<PathBuf> {
        if !self.guards_files {
            return vec![PathBuf::new()];
        }
        let by_rule = session.settings.rules(List::Allow).iter().filter_map(|rule| rule.path_pattern(Access::Edit));
        let patterns = self.writable.iter().map(|pattern| &pattern.value).chain(by_rule);
        let working = session.working_folders().map(|(folder, _)| folder);
        working.chain(patterns.map(|pattern| pattern.folder(&session.place))).collect()
    }

    /// Whether a command inside can reach hosts that nobody has named.
    pub fn reaches_any_host(&self) -> bool {
        let has_every_host = |hosts: &RuleSet| hosts.iter().any(|rule| rule.names_every_host());
        has_every_host(&self.open_hosts) && !has_every_host(&self.closed_hosts)
    }

    /// Whether a command inside can reach a URL's host without a prompt.
    pub fn reaches(&self, url: &Url, place: &Place) -> bool {
        let call = Call::Fetch(url.clone());
        self.open_hosts.for_call(&call, place).is_some() && self.closed_hosts.for_call(&call, place).is_none()
    }
}

fn is_denied(access: Access, path: &Path, session: &Session) -> bool {
    // One rule may cover the path in the sandbox where a more specific one does not, so each is tried.
    let (rules, place) = (session.settings.rules(List::Deny), &session.place);
    let holds = |rule: &PermissionRule| {
        rule.covers_path(access, path, place)
            && rule.path_pattern(access).is_some_and(|pattern| pattern.covers_from_top(path, place))
    };
    rules.for_path(access, path, place).is_some_and(|first| holds(first) || rules.iter().any(|rule| holds(rule)))
}

/// The entries of a list whose items are each a path, or a mapping with a `path`.
fn path_entries<'a>(file: &'a SettingsFile, key: &str) -> impl Iterator<Item = (Spanned<&'a str>, &'a Node)> {
    file.get(key).into_iter().flat_map(|list| {
        let items = list.entry.node.items().iter();
        items.filter_map(move |item| {
            Some((Spanned { value: item.get("path").unwrap_or(item).text()?, span: list.json.span(item) }, item))
        })
    })
}

fn is_among(path: &Path, base: &Path, names: &[&str]) -> bool {
    path.strip_prefix(base).is_ok_and(|below| names.iter().any(|name| below.starts_with(name)))
}

/// Here one slash is the file system's root, and a relative path hangs from the file's own folder or project.
fn pattern(Spanned { value: path, span }: Spanned<&str>, file: &SettingsFile) -> Spanned<PathPattern> {
    let specifier = match path {
        "~" => "~/".to_owned(),
        "." => "/".to_owned(),
        _ if path.starts_with("~/") || path.starts_with("//") => path.to_owned(),
        _ => format!("/{}", path.trim_start_matches("./")),
    };
    Spanned { value: PathPattern::new(&specifier, file.source.as_deref(), false), span }
}

fn deepest(patterns: &[Spanned<PathPattern>], path: &Path, place: &Place) -> Option<usize> {
    let covering = patterns.iter().filter(|pattern| pattern.value.covers(path, place, std::iter::empty()));
    covering.map(|pattern| pattern.value.depth(place)).max()
}

fn without_port(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    }
}
