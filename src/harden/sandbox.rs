//! What a project needs from inside the sandbox: the hosts of its lock files and remotes, and its package caches.

use std::collections::BTreeSet;
use std::path::Path;

use super::Remedy;
use crate::host::Session;
use crate::host::permissions::List;
use crate::programs::PROGRAMS;
use crate::source::{Sources, git};

const LOCK_FILE_BYTES: u64 = 64 << 20;
const MOST_HOSTS: usize = 12;

/// Whether the project allows commands that fail in the sandbox, or that show it is used on Windows, which has none.
pub(super) fn would_break(session: &Session) -> bool {
    session.settings.rules(List::Allow).iter().any(|rule| {
        let program = rule.command_pattern().and_then(|pattern| pattern.prefix().split(' ').next());
        PROGRAMS.is_windows_shell(&rule.tool)
            || program.is_some_and(|program| PROGRAMS.is_windows_shell(program))
            || rule.usages().iter().any(|usage| PROGRAMS.fails_in_sandbox(&usage.name))
    })
}

pub(super) fn needs_of_project(sources: &Sources, project: &Path) -> Vec<Remedy> {
    let (sources, mut hosts, mut caches) = (sources.without_gaps(), BTreeSet::new(), BTreeSet::new());
    for (name, manager) in &PROGRAMS.lock_files {
        let Ok(file) = sources.read_up_to(&project.join(name), LOCK_FILE_BYTES) else { continue };
        hosts.extend(manager.hosts.iter().map(|host| (*host).to_owned()));
        caches.extend(manager.caches.iter().map(|folder| (*folder).to_owned()));
        // Other URLs in a lock file are those of sponsors and home pages.
        let downloads = file
            .text
            .lines()
            .filter(|line| ["resolved", "registry", "tarball", "remote:"].iter().any(|key| line.contains(key)));
        hosts.extend(downloads.filter_map(|line| host_in(&line[line.find("https://")?..])));
    }
    hosts.extend(git::remote_urls(project).iter().filter_map(|url| host_in(url)));
    if hosts.contains("github.com") {
        hosts.insert("api.github.com".to_owned());
    }
    let hosts = (!hosts.is_empty()).then(|| Remedy::Hosts(hosts.into_iter().take(MOST_HOSTS).collect()));
    hosts.into_iter().chain((!caches.is_empty()).then(|| Remedy::Caches(caches.into_iter().collect()))).collect()
}

/// The host at the start of a URL, or of git's `user@host:path`.
fn host_in(text: &str) -> Option<String> {
    let url = text.split(['"', ' ', '}']).next()?;
    let url = if url.contains("://") { url.to_owned() } else { format!("ssh://{}", url.split_once(':')?.0) };
    url::Url::parse(&url).ok()?.domain().filter(|host| host.contains('.') && !host.contains('*')).map(str::to_owned)
}
