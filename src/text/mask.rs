//! Hides what may be a credential in a command, a permission rule or a URL. It shows only what reads as plain words.

use std::borrow::Cow;
use std::ops::Range;

/// A word that holds one of these introduces a secret.
const MARKS: [&str; 11] =
    ["token", "secret", "passw", "passphrase", "key", "auth", "bearer", "basic", "cookie", "credential", "pwd"];
/// A name that ends in one of these is a secret's.
const ENDINGS: [&str; 12] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "key",
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
];
/// Flags that commonly take a password.
const FLAGS: [&str; 5] = ["-u", "--user", "--pass", "-P", "--pin"];
/// Programs whose `-p` or `-a` takes a password.
pub(super) const PASSWORD_PROGRAMS: [&str; 6] = ["mysql", "sshpass", "login", "mongo", "redis-cli", "mariadb"];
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

/// The same, but a package's name and a public URL stay whole, because someone who vets a command needs them.
pub fn masked_except_names(text: &str) -> String {
    let is_public = |word: &str| match word.split_once("://") {
        Some((_, rest)) => {
            !rest.contains(['@', '?', '='])
                && !rest.contains("hook")
                && is_plain(rest.split_once('/').map_or("", |(_, path)| path), false)
        }
        None => word.starts_with('@') && word.contains('/') && !word.contains([':', '=']) && is_plain(word, true),
    };
    let is_break = |character: char| character.is_whitespace() || "\"'`()".contains(character);
    let (mut shown, mut copied) = (String::new(), 0);
    for range in secret_ranges(text) {
        let start = text[..range.start].trim_end_matches(|character| !is_break(character)).len();
        let end = text[range.start..].find(is_break).map_or(text.len(), |at| range.start + at);
        // A whole word is hidden where a flag before it announces a secret.
        if range.end > end || start == range.start && text[start..].contains("://") || !is_public(&text[start..end]) {
            shown.extend([&text[copied..range.start], "…"]);
            copied = range.end;
        }
    }
    shown + &text[copied..]
}

/// In order, and not overlapping.
pub fn secret_ranges(text: &str) -> Vec<Range<usize>> {
    let takes_password = PASSWORD_PROGRAMS.iter().any(|program| text.contains(program));
    let (mut ranges, mut is_announced) = (Vec::<Range<usize>>::new(), false);
    for word in text.split(|character: char| character.is_whitespace() || "\"'`()\\".contains(character)) {
        let start = word.as_ptr() as usize - text.as_ptr() as usize;
        if word.chars().all(|character| "*:,|&;<>[]{}".contains(character))
            || ranges.last().is_some_and(|hidden| start < hidden.end)
        {
            continue;
        }
        let lower = word.to_ascii_lowercase();
        let is_scheme = matches!(lower.as_str(), "bearer" | "basic" | "token");
        let is_password_flag = takes_password && (word.starts_with("-p") || word.starts_with("-a"));
        let is_value = is_announced && !is_scheme && !is_constant(word);
        let named_from = match word.find(':') {
            _ if is_value && (!word.starts_with(['-', '$']) || text[..start].ends_with('\'')) => Some(0),
            _ if is_password_flag && word.len() > 2 => Some(2),
            Some(colon) if word.starts_with("-u") => Some(colon + 1),
            _ => None,
        };
        let end = word.trim_end_matches([':', '*', ',', ';']).len();
        let hidden_from = named_from.or_else(|| secret_start(word, &lower)).filter(|from| *from < end);
        if let Some(from) = hidden_from {
            let is_named = named_from.is_some() || word[..from].ends_with(['=', ':']);
            let value_end = if is_named { end_of_value(text, start) } else { 0 };
            ranges.push(start + from..if value_end > start + word.len() { value_end } else { start + end });
        }
        is_announced = hidden_from.is_none()
            && (is_scheme || is_password_flag || announces_secret(word, &lower, &text[start + word.len()..]));
    }
    ranges
}

/// Whether a key's or a variable's name says that its value is a secret: `api_key`, `authToken`, `DB_PASSWORD`.
pub fn names_secret(name: &str) -> bool {
    let last = name.rsplit(|character: char| !character.is_ascii_alphanumeric()).find(|part| !part.is_empty());
    let last = last.unwrap_or_default().trim_end_matches(|character: char| character.is_ascii_digit());
    let last = last.to_ascii_lowercase();
    last == "pass" || last == "pat" || ENDINGS.iter().any(|ending| last.ends_with(ending))
}

/// Whether the word after this one is a secret. `rest` is the text that follows.
fn announces_secret(word: &str, lower: &str, rest: &str) -> bool {
    // npm writes `//registry/:_authToken`. Any other word with a slash is a path.
    let name = lower.rsplit_once("/:").map_or(lower, |(_, name)| name);
    let has_mark = MARKS.iter().any(|mark| name.contains(mark)) && !name.contains('/');
    let is_key = name.ends_with(':') || rest.trim_start_matches(['\\', '"', '\'', ' ']).starts_with(':');
    let precedes_quote =
        rest.trim_start_matches([' ', '(', '\\']).starts_with(['\'', '"']) && !rest.starts_with(['\\', '\'', '"']);
    let is_compound = name.contains(['.', '-']) || word.contains(char::is_uppercase);
    FLAGS.contains(&word)
        || word.ends_with('=')
        || (has_mark && (name.starts_with('-') || name.contains('_') || is_key))
        || (names_secret(name)
            && !name.contains('/')
            && (is_key || precedes_quote || is_compound || name == "password"))
        || (name == "by" && precedes_quote)
}

fn is_constant(word: &str) -> bool {
    matches!(word.trim_matches([':', ',', '}', ']']), "true" | "false" | "null")
}

/// Where the shell word or the quoted string ends that goes on at `start`. A value may hold blanks.
fn end_of_value(text: &str, start: usize) -> usize {
    let before = &text[..start];
    if let Some(quote) = before.chars().next_back().filter(|last| matches!(last, '"' | '\'')) {
        // Inside JSON, the quote that closes is escaped as the one that opens.
        let escapes = |end: usize| end - text[..end].trim_end_matches('\\').len();
        let depth = escapes(start - 1);
        let closing = text[start..].match_indices(quote).map(|(at, _)| start + at).find(|at| escapes(*at) <= depth);
        return closing.map_or(text.len(), |at| at - escapes(at));
    }
    let mut at = start;
    while let Some(character) = text[at..].chars().next() {
        let rest = &text[at + character.len_utf8()..];
        at += match character {
            '\\' if rest.starts_with(' ') => 2,
            '"' | '\'' if rest.starts_with(|next: char| !next.is_whitespace() && !",)]}:;".contains(next)) => {
                rest.find(character).map_or(rest.len(), |closing| closing + 1) + 1
            }
            '\\' if rest.starts_with(['"', '\'']) => break,
            _ if character.is_whitespace() || "\"'`)".contains(character) => break,
            _ => character.len_utf8(),
        };
    }
    at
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
    // A server's name may mix letters and digits, as in `mcp__context7__query`.
    if word.starts_with("mcp__") && !word.contains(':') {
        return None;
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
            // Random letters change case far more often than `autoAllowBashIfSandboxed` does.
            false => {
                let words = changes_of_case + 1;
                part.chars().count() <= LONGEST_WORD.max(8 * words) && (words <= 4 || part.len() >= 4 * words + 4)
            }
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
            (r#"curl -d '{"user":"me","password":"a b"}' x"#, r#"curl -d '{"user":"me","password":"…"}' x"#),
            (r#"curl -d "{\"token\": \"a b\"}" x"#, r#"curl -d "{\"token\": \"…\"}" x"#),
            ("curl -uadmin:abc x", "curl -uadmin:… x"),
            ("npm set //r.example/:_authToken abc", "npm set //r.example/:_authToken …"),
            ("git config user.password abc", "git config user.password …"),
            ("psql -c \"ALTER ROLE a PASSWORD 'a b c'\"", "psql -c \"ALTER ROLE a PASSWORD '…'\""),
            ("CREATE USER a IDENTIFIED BY 'a b'", "CREATE USER a IDENTIFIED BY '…'"),
            ("A='a b c' B=a\\ b C=a'b c'd make", "A='…' B=… C=… make"),
            ("login --password '-a (b) c' x", "login --password '…' x"),
            ("curl -u 'me:a b' x", "curl -u '…' x"),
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
            "Bash(gh secret list)",
            "\"autoAllowBashIfSandboxed\": false",
            "\"disableBypassPermissionsMode\": \"disable\"",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
