//! Finds a credential that is certainly written out. The masker hides whatever may be one, and this warns only of what is.

use super::mask::PASSWORD_PROGRAMS;
use super::{masked, names_secret};

/// How the tokens of well-known services start, each with whose it is.
const TOKENS: [(&str, &str); 18] = [
    ("sk-ant-", "an Anthropic key"),
    ("sk-", "an API key"),
    ("sk_live_", "a Stripe key"),
    ("ghp_", "a GitHub token"),
    ("gho_", "a GitHub token"),
    ("ghs_", "a GitHub token"),
    ("github_pat_", "a GitHub token"),
    ("glpat-", "a GitLab token"),
    ("xoxb-", "a Slack token"),
    ("xoxp-", "a Slack token"),
    ("AKIA", "an AWS key"),
    ("AIza", "a Google key"),
    ("npm_", "an npm token"),
    ("pypi-", "a PyPI token"),
    ("hf_", "a Hugging Face token"),
    ("sbp_", "a Supabase token"),
    ("ntn_", "a Notion token"),
    ("lin_api_", "a Linear key"),
];
/// A value with one of these stands for a secret, or is a default that everybody knows.
const PLACEHOLDERS: [&str; 21] = [
    "...",
    "…",
    "xxx",
    "000000",
    "123456",
    "changeme",
    "change-me",
    "change_me",
    "dummy",
    "example",
    "fake",
    "here",
    "insert",
    "local",
    "placeholder",
    "redacted",
    "replace",
    "sample",
    "test",
    "todo",
    "your",
];
const DEFAULTS: [&str; 9] = ["admin", "dev", "none", "pass", "password", "postgres", "root", "secret", "token"];
const FLAGS_OF_A_PROGRAM: usize = 12;
const SHORTEST_TOKEN: usize = 20;
const SHORTEST_PASSWORD: usize = 8;

/// What kind of credential a command, a rule or a value holds, if it certainly holds one.
pub fn credential_in(text: &str) -> Option<&'static str> {
    let words: Vec<_> = text
        .split(|character: char| character.is_whitespace() || "\"'`()\\&?".contains(character))
        .filter(|word| !word.is_empty())
        .collect();
    words.iter().enumerate().find_map(|(at, word)| {
        let (word, previous) =
            (word.trim_end_matches([':', '*', ',', ';']), at.checked_sub(1).map_or("", |before| words[before]));
        let by_name = match word.split_once('=') {
            Some((name, value)) => credential_named(name, value),
            None if previous.eq_ignore_ascii_case("bearer") => credential_named("token", word),
            None if previous.ends_with(['=', ':']) || previous.starts_with("--") => credential_named(previous, word),
            None => None,
        };
        let by_flag = || credential_named("password", after_password_flag(word, previous, &words[..at])?);
        word.split(['=', ':', '@', '/'])
            .find_map(known_token)
            .or(by_name)
            .or_else(|| password_in_url(word))
            .or_else(by_flag)
    })
}

/// The same for the value of a variable, a header or a flag.
pub fn credential_named(name: &str, value: &str) -> Option<&'static str> {
    let lower = name.to_ascii_lowercase();
    if !names_secret(name)
        || ["public", "publishable", "anon"].iter().any(|word| lower.contains(word))
        || !is_literal(value)
    {
        return None;
    }
    if lower.contains("pass") || lower.contains("pwd") {
        return (value.len() >= SHORTEST_PASSWORD).then_some("a password");
    }
    is_random(value).then_some("a key or a token")
}

/// The value of a short flag that takes a password in this program, as in `mysql -pVALUE` and `curl -u NAME:VALUE`.
fn after_password_flag<'a>(word: &'a str, previous: &str, earlier: &[&str]) -> Option<&'a str> {
    // A program's flags come soon after its name, and a long line stays cheap.
    let runs = |programs: &[&str]| earlier.iter().rev().take(FLAGS_OF_A_PROGRAM).any(|word| programs.contains(word));
    match previous {
        "-u" | "--user" if runs(&["curl"]) => Some(word.split_once(':')?.1),
        "-a" if runs(&["redis-cli"]) => Some(word),
        // MySQL asks for the password unless it is joined to the flag, and takes the next word for a database.
        "-p" if runs(&PASSWORD_PROGRAMS) && !runs(&["mysql", "mariadb", "redis-cli"]) => Some(word),
        _ if runs(&["mysql", "mariadb", "mysqldump"]) => word.strip_prefix("-p"),
        _ => None,
    }
}

fn known_token(word: &str) -> Option<&'static str> {
    let (_, kind) = TOKENS.iter().find(|(start, _)| word.starts_with(start))?;
    (is_literal(word) && is_random(word)).then_some(kind)
}

/// A password for this machine's own database protects nothing.
fn password_in_url(word: &str) -> Option<&'static str> {
    let (account, host) = word.split_once("://")?.1.split('/').next()?.rsplit_once('@')?;
    let is_remote =
        host.contains('.') && !host.starts_with("127.") && !host.contains("example") && !host.contains("local");
    (is_remote && is_literal(account.split_once(':')?.1)).then_some("a password")
}

/// It is no variable, path, reference to a vault or placeholder.
fn is_literal(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_name = value.contains('_') && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_default = lower
        .split(|character: char| !character.is_alphabetic())
        .all(|word| word.is_empty() || DEFAULTS.contains(&word));
    !(is_name
        || is_default
        || value.contains(['$', '<', '{', '*', '%', ' '])
        || value.contains("://")
        || value.starts_with(['/', '~', '.', '-'])
        || PLACEHOLDERS.iter().any(|word| lower.contains(word)))
}

fn is_random(value: &str) -> bool {
    value.len() >= SHORTEST_TOKEN && masked(value) != value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sure_credential_counts() {
        let token = format!("ghp_{}", "a1B2c3D4e5".repeat(4));
        for text in [
            "Bash(PGPASSWORD=correct-horse-9 psql)",
            "Bash(mysql -u app -pcorrect-horse-9 shop)",
            "Bash(sshpass -p correct-horse-9 ssh -p 22 *)",
            "Bash(curl -u app:correct-horse-9 *)",
            "Bash(redis-cli -a correct-horse-9 ping)",
            "Bash(export DB_PASSWORD=\"correct-horse-9\")",
            "Bash(psql postgres://app:c0rrect-h0rse@db.acme.io/app:*)",
            "Bash(curl -H \"Authorization: Bearer 9f8e7d6c5b4a39281706f5e4\")",
            &format!("Bash(git clone https://{token}@host/a)"),
        ] {
            assert!(credential_in(text).is_some(), "{text}");
        }
        for text in [
            "Bash(PGPASSWORD=postgres psql)",
            "Bash(PGPASSWORD=$DB_PASSWORD psql)",
            "Bash(API_KEY=your-api-key-goes-in-this-place npm start)",
            "Bash(sort --key=a-rather-long-column-name)",
            "Bash(psql postgres://app:c0rrect-h0rse@localhost/app)",
            "Bash(git show 1a2b3c4d5e6f7a8b9c0d1a2b3c4d5e6f7a8b9c0d)",
            "Bash(SSH_KEY=~/.ssh/id_ed25519_for_deploys ssh)",
            "Bash(mysql -u app -p inventory_db)",
            "Bash(mkdir -p build-output)",
            "Bash(docker run -u builder:builders alpine)",
            "Bash(curl -u app:$PASSWORD *)",
            "Bearer ${TOKEN}",
        ] {
            assert_eq!(credential_in(text), None, "{text}");
        }
    }
}
