//! Hides what may be a credential in a command, a permission rule or a URL. It shows only what reads as plain words.

use std::borrow::Cow;
use std::ops::Range;

/// A word that holds one of these introduces a secret.
const MARKS: [&str; 11] =
    ["token", "secret", "passw", "passphrase", "key", "auth", "bearer", "basic", "cookie", "credential", "pwd"];
/// Flags that commonly take a password.
const FLAGS: [&str; 5] = ["-u", "--user", "--pass", "-P", "--pin"];
/// Programs whose `-p` or `-a` takes a password.
const PASSWORD_PROGRAMS: [&str; 6] = ["mysql", "sshpass", "login", "mongo", "redis-cli", "mariadb"];
/// Names that mix letters and digits, and are no secret.
const KNOWN_STEMS: [&str; 12] =
    ["python", "pip", "base", "sha", "md", "utf", "x", "sqlite", "oauth", "ipv", "arm", "win"];
const LONGEST_WORD: usize = 24;

/// `text` with `…` in place of each part that may be a secret.
pub fn masked(text: &str) -> Cow<'_, str> {
    let ranges = secret_ranges(text);
    if ranges.is_empty() {
        return text.into();
    }
    let (mut shown, mut copied) = (String::new(), 0);
    for range in ranges {
        shown.extend([&text[copied..range.start], "…"]);
        copied = range.end;
    }
    (shown + &text[copied..]).into()
}

/// In order, and not overlapping.
pub fn secret_ranges(text: &str) -> Vec<Range<usize>> {
    let takes_password = PASSWORD_PROGRAMS.iter().any(|program| text.contains(program));
    let (mut ranges, mut is_announced) = (Vec::new(), false);
    for word in text.split(|character: char| character.is_whitespace() || "\"'`()\\".contains(character)) {
        if word.chars().all(|character| "*:,|&;<>[]{}".contains(character)) {
            continue;
        }
        let lower = word.to_ascii_lowercase();
        let is_scheme = matches!(lower.as_str(), "bearer" | "basic" | "token");
        let is_password_flag = takes_password && (word.starts_with("-p") || word.starts_with("-a"));
        let hidden_from = match secret_start(word, &lower) {
            _ if is_announced && !is_scheme && !word.starts_with(['-', '$']) => Some(0),
            _ if is_password_flag && word.len() > 2 => Some(2),
            found => found,
        };
        let start = word.as_ptr() as usize - text.as_ptr() as usize;
        let end = word.trim_end_matches([':', '*', ',', ';']).len();
        ranges.extend(hidden_from.filter(|from| *from < end).map(|from| start + from..start + end));
        let names_secret = MARKS.iter().any(|mark| lower.contains(mark)) && !word.contains('/');
        is_announced = hidden_from.is_none_or(|from| from >= end)
            && (is_scheme
                || is_password_flag
                || FLAGS.contains(&word)
                || word.ends_with('=')
                || names_secret && (word.starts_with('-') || word.ends_with(':') || word.contains('_')));
    }
    ranges
}

/// Where the part of one word starts that cannot be shown.
fn secret_start(word: &str, lower: &str) -> Option<usize> {
    if let Some(scheme) = word.find("://").filter(|scheme| !word[..*scheme].contains('=')) {
        let rest = &word[scheme + 3..];
        let host = rest.find(['/', '?', '#']).unwrap_or(rest.len());
        let has_more = !rest[host..].trim_matches(['/', '*', ':']).is_empty();
        return if rest.contains('@') { Some(scheme + 3) } else { has_more.then_some(scheme + 3 + host + 1) };
    }
    if let Some(equals) = word.find('=') {
        return Some(if is_plain(&word[..equals], false) { equals + 1 } else { 0 });
    }
    let after_mark = word
        .find(':')
        .filter(|colon| MARKS.iter().any(|mark| lower[..*colon].contains(mark)) || word[*colon..].contains('@'));
    let is_path = word.contains('/') || word.starts_with(['.', '*']);
    after_mark.map(|colon| colon + 1).or((!is_plain(word, is_path)).then_some(0))
}

fn is_plain(word: &str, is_path: bool) -> bool {
    word.split(|character: char| !character.is_alphanumeric()).all(|part| {
        let stem = part.trim_end_matches(|character: char| character.is_ascii_digit());
        let changes_of_case =
            part.as_bytes().array_windows().filter(|[a, b]| a.is_ascii_lowercase() && b.is_ascii_uppercase()).count();
        match part.contains(|character: char| character.is_ascii_digit()) {
            false => part.chars().count() <= LONGEST_WORD && changes_of_case <= 3,
            true => {
                part.len() <= if is_path { 12 } else { 4 }
                    || (stem.is_empty() && part.len() <= 5)
                    || (KNOWN_STEMS.contains(&stem) && part.len() <= stem.len() + 3)
                    || part.ends_with("sum")
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::masked;

    #[test]
    fn credentials_are_hidden() {
        for (text, expected) in [
            (r#"Bash(curl -H "Authorization: Bearer abc" *)"#, r#"Bash(curl -H "Authorization: Bearer …" *)"#),
            ("Bash(PGPASSWORD=abc psql:*)", "Bash(PGPASSWORD=… psql:*)"),
            ("TOKEN='abc' deploy --api-key abc", "TOKEN='…' deploy --api-key …"),
            ("mysql -pabc; sshpass -p abc ssh", "mysql -p…; sshpass -p … ssh"),
            ("psql postgres://me:abc@db/x", "psql postgres://…"),
            ("curl https://a.example/hooks/abc?x=y -u me:abc", "curl https://a.example/… -u …"),
            ("Bash(deploy hunter2 ghp_a1B2c3D4)", "Bash(deploy … …)"),
        ] {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn ordinary_rules_are_shown() {
        for text in [
            "Bash(python3 -m pytest:*)",
            "Read(**/*.p12)",
            "Bash(git push --force *)",
            "Read(./secrets/**)",
            "Bash(mkdir -p a)",
            "WebFetch(domain:s3.example)",
            "Bash(gh auth status)",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
