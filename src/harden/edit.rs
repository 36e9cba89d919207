//! Turns remedies into edited files. Every byte that a remedy is not about is kept.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Remedy;
use crate::finding::Edit;
use crate::fix::settings::{adding, changed, replacing_item, setting};
use crate::groups::grouped;
use crate::host::Settings;
use crate::source::{File, Sources, paths};

const ALLOW: &str = "permissions.allow";

/// The files that the remedies change. `None` if one of them has no place in its file.
pub(super) fn applied(remedies: &[Remedy], sources: &Sources, settings: &Path) -> Option<BTreeMap<PathBuf, Arc<File>>> {
    let mut files = BTreeMap::new();
    let path_of =
        |remedy: &&Remedy| if let Remedy::Replace { path, .. } = remedy { path.clone() } else { settings.to_owned() };
    for (path, own) in grouped(remedies, path_of) {
        let file = changed(sources, &path, |file| own.into_iter().try_fold(file, edited))?;
        files.insert(path, file);
    }
    files.retain(|path, file| !sources.read(path).is_ok_and(|before| before.text == file.text));
    Some(files)
}

fn edited(file: Arc<File>, remedy: &Remedy) -> Option<Arc<File>> {
    let add_all = |file, key, items: &[String]| items.iter().try_fold(file, |file, item| adding(file, key, item));
    match remedy {
        Remedy::Deny(rule) => adding(file, "permissions.deny", rule),
        Remedy::Replace { rule, with, .. } if paths::extension(&file.path) == "json" => {
            replacing_item(file, ALLOW, rule, with)
        }
        Remedy::Replace { rule, occurrence, with, .. } => {
            let start = occurrences(&file.text, rule).nth(*occurrence)?;
            let edit = replacing_in_text(&file, start..start + rule.len(), with);
            Some(file.with_text(Edit::apply(&file.text, [&edit])))
        }
        Remedy::Block(access) => setting(file, Settings::block_key(*access), true.into()),
        Remedy::Sandbox { is_required } => {
            let mut file = setting(file, "sandbox.enabled", true.into())?;
            if *is_required {
                file = setting(file, "sandbox.failIfUnavailable", true.into())?;
            }
            setting(file, "sandbox.allowUnsandboxedCommands", false.into())
        }
        Remedy::Confine { key, item } => replacing_item(file, key, item, &[]),
        Remedy::Hosts(hosts) => add_all(file, "sandbox.network.allowedDomains", hosts),
        Remedy::Caches(folders) => add_all(file, "sandbox.filesystem.allowWrite", folders),
        Remedy::AcceptEditsMode => setting(file, "permissions.defaultMode", "acceptEdits".into()),
        Remedy::NoSandboxApproval => setting(file, "sandbox.autoAllowBashIfSandboxed", false.into()),
    }
}

/// Where a rule stands as a whole entry of a list, in frontmatter or in a workflow.
pub(super) fn occurrences<'a>(text: &'a str, rule: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_boundary = |character: char| character.is_whitespace() || ",\"'[]=\\".contains(character);
    let starts = text.match_indices(rule).map(|(start, _)| start);
    starts.filter(move |start| {
        text[..*start].ends_with(is_boundary) && text[start + rule.len()..].chars().next().is_none_or(is_boundary)
    })
}

fn replacing_in_text(file: &File, old: Range<usize>, with: &[String]) -> Edit {
    let line = file.line_around(old.start);
    let (before, after) = (file.slice(line.start..old.start), file.slice(old.end..line.end));
    let quote = before.chars().next_back().filter(|quote| "\"'".contains(*quote) && after.starts_with(*quote));
    let outer = if quote.is_some() { old.start - 1..old.end + 1 } else { old.clone() };
    let (lead, rest) = (file.slice(line.start..outer.start), file.slice(outer.end..line.end));
    if !with.is_empty() {
        let is_item = lead.trim().is_empty() || lead.trim_end().ends_with(['[', ',']);
        let is_bare_argument = lead.contains("--allowed") && !lead.contains(['"', '\'']) && quote.is_none();
        return match quote {
            Some(quote) if is_item && !rest.trim().is_empty() => {
                Edit::new(old, with.join(&format!("{quote}, {quote}")))
            }
            _ if is_bare_argument => Edit::new(old, format!("\"{}\"", with.join(","))),
            _ => Edit::new(old, with.join(if file.slice(line).contains(", ") { ", " } else { "," })),
        };
    }

    let whole_line = line.start..file.text[line.end..].find('\n').map_or(file.text.len(), |at| line.end + at + 1);
    let is_alone = matches!(rest.trim(), "" | ",");
    let flag =
        lead.trim_end_matches([' ', '=']).rsplit([' ', '"', '\'']).next().filter(|word| word.starts_with("--allowed"));
    let before_flag = flag.and_then(|flag| lead.rfind(flag)).map_or(lead, |at| &lead[..at]).trim();
    let range = match flag {
        _ if is_alone && (matches!(before_flag, "" | "-") || before_flag.ends_with(':')) => whole_line,
        _ if rest.starts_with(',') => outer.start..line.end - rest[1..].trim_start().len(),
        // A flag with no value would take the next word as one.
        Some(flag) if !rest.trim_start().starts_with(|next: char| next.is_alphabetic()) => {
            line.start + lead.rfind(flag).unwrap_or(0)..outer.end
        }
        _ if lead.trim_end().ends_with(',') => line.start + lead.trim_end().len() - 1..outer.end,
        _ => outer.start..line.end - rest.trim_start().len(),
    };
    Edit::new(range, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(text: &str, with: &[&str]) -> String {
        let (file, start) = (File::new("/w.yml", text), occurrences(text, "Bash").next().unwrap());
        let with: Vec<_> = with.iter().map(ToString::to_string).collect();
        Edit::apply(text, [&replacing_in_text(&file, start..start + 4, &with)])
    }

    #[test]
    fn an_entry_goes_with_its_separator_or_its_flag() {
        for (before, after) in [
            ("a: --allowedTools \"Bash,Read\"\n", "a: --allowedTools \"Read\"\n"),
            ("a: --allowedTools \"Bash(ls),Bash\"\n", "a: --allowedTools \"Bash(ls)\"\n"),
            ("a: |\n  --allowedTools Bash\n  --max-turns 3\n", "a: |\n  --max-turns 3\n"),
            ("a: --model opus --allowedTools 'Bash' --max-turns 3\n", "a: --model opus  --max-turns 3\n"),
            ("a: --allowedTools \"Bash\"\nb: c\n", "b: c\n"),
            ("allowed-tools: Bash\r\nname: x\r\n", "name: x\r\n"),
            ("allowed-tools:\n  - Bash\n  - Read\n", "allowed-tools:\n  - Read\n"),
            ("allowed-tools: [\"Read\", \"Bash\"]\n", "allowed-tools: [\"Read\"]\n"),
            ("allowed-tools: Bash Read\n", "allowed-tools: Read\n"),
        ] {
            assert_eq!(replaced(before, &[]), after);
        }
    }

    #[test]
    fn narrower_entries_are_quoted_as_their_place_needs() {
        let with = ["Bash(a b)", "Bash(c)"];
        assert_eq!(replaced("a: --allowedTools Bash\n", &with), "a: --allowedTools \"Bash(a b),Bash(c)\"\n");
        assert_eq!(replaced("a: [\"Bash\", \"Read\"]\n", &with), "a: [\"Bash(a b)\", \"Bash(c)\", \"Read\"]\n");
        assert_eq!(replaced("a: Read, Bash\n", &with), "a: Read, Bash(a b), Bash(c)\n");
    }
}
