use std::borrow::Cow;

use super::Wildcard;
use crate::programs::{Ending, Usage};

/// The specifier of a rule for a shell.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CommandPattern {
    pattern: Wildcard,
    /// A final ` *` or `:*` also matches the command alone, if it is the only star.
    bare: Option<String>,
}

impl CommandPattern {
    pub fn new(specifier: &str) -> Self {
        let written = specifier.trim();
        let has_wildcard = !Wildcard::new(written).is_exact();
        let written = &*if has_wildcard { with_single_blanks(written) } else { written.into() };
        let Some(stem) = written.strip_suffix(":*").or_else(|| written.strip_suffix(" *")) else {
            let pattern = Wildcard::new(written);
            return Self { pattern: if pattern.is_exact() { Wildcard::exactly(written) } else { pattern }, bare: None };
        };
        // Before `:*`, a star is a star.
        let escaped = if written.ends_with(":*") { stem.replace('*', "\\*") } else { stem.to_owned() };
        Self {
            pattern: Wildcard::new(&format!("{escaped} *")),
            bare: Wildcard::new(&escaped).is_exact().then(|| stem.to_owned()),
        }
    }

    pub fn matches(&self, command: &str) -> bool {
        let command = &*if self.is_exact() { command.into() } else { with_single_blanks(command) };
        self.bare.as_deref() == Some(command) || self.pattern.matches(command)
    }

    pub fn is_exact(&self) -> bool {
        self.pattern.is_exact()
    }

    /// The command that it matches with any arguments, if that is its form.
    pub fn stem(&self) -> Option<&str> {
        self.bare.as_deref()
    }

    /// What every match starts with.
    pub fn prefix(&self) -> &str {
        self.stem().unwrap_or(self.pattern.prefix())
    }

    /// The plain text that is in every match.
    pub fn literals(&self) -> Vec<&str> {
        self.stem().map_or_else(|| self.pattern.literals(), |stem| stem.split('\\').collect())
    }

    /// A line that it matches. `git reset --hard*` gives `git reset --hard`, since a longer flag does not exist.
    pub fn sample(&self) -> String {
        let sample = self.pattern.sample();
        let shorter =
            sample.strip_suffix('x').filter(|line| line.ends_with(char::is_alphanumeric) && self.matches(line));
        shorter.map(str::to_owned).unwrap_or(sample)
    }

    /// The programs that it lets a caller start.
    pub fn usages(&self) -> Vec<Usage> {
        let ending = match self.stem() {
            _ if self.is_exact() => Ending::Nothing,
            None if !self.prefix().ends_with(' ') => Ending::Text,
            _ => Ending::Words,
        };
        Usage::of_pattern(self.prefix(), ending)
    }

    /// Whether it certainly matches every line that the other pattern does.
    pub fn covers(&self, other: &Self) -> bool {
        if other.is_exact() {
            return self.matches(other.prefix());
        }
        let start = other.pattern.prefix();
        let takes_any_ending = matches!(self.pattern.literals()[..], [prefix, ""] if start.starts_with(prefix));
        self == other || takes_any_ending
    }

    /// Whether some line may match both patterns.
    pub fn may_overlap(&self, other: &Self) -> bool {
        match (self.is_exact(), other.is_exact()) {
            (true, _) => other.matches(self.prefix()),
            (_, true) => self.matches(other.prefix()),
            _ => {
                let (own, others) = (self.pattern.prefix(), other.pattern.prefix());
                own.starts_with(others) || others.starts_with(own)
            }
        }
    }

    /// A line that starts like this one and has the rest of the pattern's text, as `*make docs*` needs.
    pub fn completed(&self, line: &str) -> String {
        if self.matches(line) {
            return line.to_owned();
        }
        let pieces: Vec<_> = self.pattern.literals().into_iter().skip(1).map(str::trim).collect();
        let longer = format!("{line} {}", pieces.join(" x ").trim_end_matches(" x ").trim());
        if self.matches(&longer) { longer } else { format!("{longer} x") }
    }

    pub fn regex(&self) -> String {
        let bare = self.stem().map(|stem| format!("|{}", super::literal(stem))).unwrap_or_default();
        format!("{}{bare}", self.pattern.regex(".*"))
    }
}

/// Where a rule has a wildcard, Claude Code takes each run of spaces and tabs for one space, even between quotes.
pub fn with_single_blanks(text: &str) -> Cow<'_, str> {
    if !text.contains("  ") && !text.contains('\t') {
        return text.into();
    }
    let mut characters: Vec<_> = text.replace('\t', " ").chars().collect();
    characters.dedup_by(|next, last| *next == ' ' && *last == ' ');
    String::from_iter(characters).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_observed() {
        for (pattern, command, expected) in [
            ("npm run test:*", "npm run test", true),
            ("npm run test:*", "npm run test:unit", false),
            ("go vet*", "go vetting", true),
            (" gradle * ", "gradle", true),
            ("* --help *", "foo --help", false),
            ("git * main", "git push origin main", true),
            ("rsync:* --delete", "rsync -a --delete", false),
            ("make build", "make  build", false),
            ("a*a", "a", false),
        ] {
            assert_eq!(CommandPattern::new(pattern).matches(command), expected, "{pattern} on {command}");
        }
    }
}
