use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Fixed;
use crate::source::secrets::Secrets;
use crate::text::{masked, printable};

/// Whether a file was replaced, or why not.
pub enum Written {
    Done,
    Skipped(&'static str),
}

/// Replaces the file, or the file that it links to, in one step.
pub fn write(fixed: &Fixed, read_only: &[PathBuf]) -> io::Result<Written> {
    let target = fs::canonicalize(&fixed.before.path)?;
    if read_only.iter().filter_map(|folder| fs::canonicalize(folder).ok()).any(|folder| target.starts_with(folder)) {
        return Ok(Written::Skipped("it links to a managed file or an installed plugin"));
    }
    // Renaming over a file needs no right to write to it, so that right is tested here.
    let metadata = fs::OpenOptions::new().write(true).open(&target)?.metadata()?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(&metadata) > 1 {
        return Ok(Written::Skipped("it has other hard links, which replacing it would part from it"));
    }
    let mut replacement = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    replacement.write_all(fixed.after.contents().as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and only root needs to.
        fchown(replacement.as_file(), Some(metadata.uid()), Some(metadata.gid())).ok();
    }
    replacement.as_file().set_permissions(metadata.permissions())?;
    replacement.as_file().sync_all()?;
    match fs::read(&target)? {
        current if current == fixed.before.contents().as_bytes() => {
            replacement.persist(&target).map(|_| Written::Done).map_err(|failure| failure.error)
        }
        current if current == fixed.after.contents().as_bytes() => Ok(Written::Done),
        _ => Ok(Written::Skipped("it changed after it was read")),
    }
}

/// Writes a new file whole or not at all, and never over another.
pub fn create(path: &Path, text: &str) -> io::Result<()> {
    let builder = &mut tempfile::Builder::new();
    // As for any new file, the umask decides.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}

const SWITCHES: [&str; 4] = ["0", "1", "true", "false"];

/// What a patch shows in place of a line that may hold a secret.
pub const HIDDEN_LINE: &str = "(hidden: it may hold a secret)";

/// A unified diff that `git apply` takes, unless the file holds control characters or secrets, which are not shown.
pub fn patch(fixed: &Fixed, name: &str) -> String {
    let (before, after) = (fixed.before.contents(), fixed.after.contents());
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&before, &after);
    let mut patch = format!("--- a/{name}\n+++ b/{name}\n");
    let [old, new] = [&fixed.before, &fixed.after].map(|file| (file, Secrets::within(file, 0..file.text.len())));
    // In settings and workflows, a line nearby may well have to be hidden, after which the patch would not apply.
    let context = if name.ends_with(".md") { 3 } else { 1 };
    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        let (mut lines, mut dropped) = (String::new(), 0);
        for change in hunk.iter_changes() {
            let ((file, secrets), index) = match (change.old_index(), change.new_index()) {
                (Some(index), _) => (&old, index),
                (None, index) => (&new, index.unwrap_or_default()),
            };
            let text = change.value().trim_end_matches(['\r', '\n']);
            let (bom, rest) = text.split_at(if index == 0 && file.has_bom { '\u{feff}'.len_utf8() } else { 0 });
            let is_hidden = secrets.touch(&file.line_range(index + 1)) && !is_harmless(rest);
            // A hunk needs no context at its start, so it still applies without such a line.
            if is_hidden && lines.is_empty() && change.tag() == similar::ChangeTag::Equal {
                dropped += 1;
                continue;
            }
            let shown = match is_hidden {
                true => HIDDEN_LINE.to_owned(),
                false => rest.split('\t').map(printable).collect::<Vec<_>>().join("\t"),
            };
            let ending = if change.missing_newline() {
                "\n\\ No newline at end of file\n"
            } else {
                &change.value()[text.len()..]
            };
            lines += &format!("{}{bom}{shown}{ending}", change.tag());
        }
        let mut ops = hunk.ops().to_vec();
        if let Some(similar::DiffOp::Equal { old_index, new_index, len }) = ops.first_mut() {
            (*old_index, *new_index, *len) = (*old_index + dropped, *new_index + dropped, *len - dropped);
        }
        patch += &format!("{}\n{lines}", similar::udiff::UnifiedHunkHeader::new(&ops));
    }
    patch
}

/// Whether a line holds no secret, although it stands where one could.
fn is_harmless(line: &str) -> bool {
    !has_literal_value(line) || is_rule_with_switches(line) || is_switch(line)
}

/// A line such as `"DEBUG": "false"` in `env`.
fn is_switch(line: &str) -> bool {
    let Some((key, value)) = line.split_once(':') else { return false };
    masked(key) == key && SWITCHES.contains(&value.trim().trim_end_matches(',').trim_matches('"'))
}

/// A key that only opens a block, or whose value is one of GitHub's expressions, holds no secret.
fn has_literal_value(line: &str) -> bool {
    let value = line.split_once(':').map_or(line, |(_, value)| value).trim().trim_matches(['"', '\'']);
    let is_expression = value.starts_with("${{") && value.ends_with("}}") && !value.contains('\'');
    !is_expression
        && (value.contains(char::is_alphanumeric) || line.split(':').next().is_some_and(|key| masked(key) != key))
}

/// A rule such as `Bash(CI=1 make)` is masked only because it sets a variable, and that value is no secret.
fn is_rule_with_switches(line: &str) -> bool {
    let Some(command) = line.trim_start().strip_prefix("\"Bash(") else { return false };
    let sets_switch = |word: &&str| word.split_once('=').is_some_and(|(_, value)| SWITCHES.contains(&value));
    let rest = command.split(' ').skip_while(sets_switch).collect::<Vec<_>>().join(" ");
    rest != command && masked(&rest) == rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::File;

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.md");
        fs::write(&path, "edited by someone").unwrap();
        let before = File::new(&path, "as it was read");
        let fixed = Fixed { after: before.with_text("fixed".into()), before, fixes: 1 };
        assert!(matches!(write(&fixed, &[]).unwrap(), Written::Skipped(_)));
        assert_eq!(fs::read_to_string(&path).unwrap(), "edited by someone");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
