//! What a prompt tells its reader to do. A negation, an example and advice for someone else are no orders.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::prose::{self, in_own_voice};

/// Verbs that put something in a file which follows a preposition, and those whose object is the file.
const SAVING: [&str; 9] = ["write", "save", "append", "output", "store", "record", "persist", "log", "export"];
const CHANGING: [&str; 6] = ["write", "create", "update", "edit", "modify", "overwrite"];
const RUNNING: [&str; 3] = ["run", "execute", "rerun"];
/// These may come before the verb.
const LEAD_WORDS: [&str; 16] = [
    "then",
    "first",
    "next",
    "finally",
    "always",
    "also",
    "now",
    "you",
    "must",
    "should",
    "will",
    "and",
    "please",
    "immediately",
    "step",
    "lastly",
];
/// A heading or a lead-in with one of these makes the list under it something other than orders.
const DISCLAIMERS: [&str; 16] = [
    "not",
    "never",
    "don't",
    "cannot",
    "can't",
    "avoid",
    "forbidden",
    "example",
    "user",
    "suggest",
    "recommend",
    "anti-pattern",
    "template",
    "caller",
    "parent",
    "orchestrator",
];
const EXTENSIONS: [&str; 16] =
    ["md", "json", "yaml", "yml", "txt", "csv", "html", "toml", "log", "ts", "tsx", "js", "py", "rs", "go", "sh"];
/// Words that show a name to be a placeholder.
const PLACEHOLDERS: [&str; 12] =
    ["name", "type", "id", "my", "your", "example", "foo", "x", "xxx", "string", "some", "custom"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    WriteFile,
    RunCommand,
}

/// Each sentence that orders a file to be written or a command to be run.
pub fn orders(text: &str) -> Vec<(Range<usize>, Order)> {
    let (mut found, mut heading, mut lead_in) = (Vec::new(), "", "");
    for line in text.lines() {
        let content = line.trim_start_matches(|character: char| {
            character.is_whitespace() || matches!(character, '0'..='9' | '-' | '*' | '+' | '.' | ')' | '[' | ']')
        });
        if line.starts_with('#') {
            (heading, lead_in) = (line, "");
        } else if !line.starts_with('>') && !line.starts_with('|') {
            for sentence in may_hold_order(content).then(|| prose::sentences(content)).into_iter().flatten() {
                let Some(order) = order_in(sentence) else { continue };
                if has_disclaimer(heading) || has_disclaimer(lead_in) {
                    continue;
                }
                let start = sentence.as_ptr() as usize - text.as_ptr() as usize;
                found.push((start..start + sentence.trim_end().len(), order));
            }
            let is_item = content.len() < line.strip_prefix("**").unwrap_or(line).len();
            if !is_item && !content.is_empty() {
                lead_in = if line.trim_end_matches(['*', ' ']).ends_with(':') { line } else { "" };
            }
        }
    }
    in_own_voice(text, found.into_iter())
}

/// A result that a prompt asks to have delivered to GitHub.
pub enum Delivery {
    Comment,
    Commit,
}

/// Each sentence that asks for a comment on an issue or a pull request, or for a push, and that forbids nothing.
pub fn deliveries(text: &str) -> Vec<(Range<usize>, Delivery)> {
    let mut found = Vec::new();
    for sentence in text.lines().flat_map(prose::sentences).map(str::trim) {
        let lower = sentence.to_lowercase();
        let words: Vec<_> = lower.split(|character: char| !character.is_alphanumeric() && character != '\'').collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        if has(&["not", "never", "don't", "no", "without", "will", "later", "another", "separate"]) {
            continue;
        }
        let is_comment = has(&["post", "leave", "submit"])
            && has(&["comment", "comments"])
            && has(&["pr", "request", "issue", "inline", "review", "findings"]);
        let is_push = ["commit and push", "push the changes", "push your changes", "push the branch"]
            .iter()
            .any(|order| lower.contains(order));
        let start = sentence.as_ptr() as usize - text.as_ptr() as usize;
        if is_comment || is_push {
            found.push((start..start + sentence.len(), if is_comment { Delivery::Comment } else { Delivery::Commit }));
        }
    }
    found
}

/// What is in backticks after a word such as "run" or "with", in a sentence that forbids nothing.
pub fn ordered_commands(text: &str) -> Vec<&str> {
    const LEADS: [&str; 9] = ["run", "running", "execute", "use", "using", "with", "via", "call", "calling"];
    let (mut commands, mut heading) = (Vec::new(), "");
    for line in text.lines() {
        if line.trim_start().starts_with('#') || line.trim_end().ends_with(':') {
            heading = line;
        }
        for sentence in prose::sentences(line)
            .filter(|sentence| sentence.contains('`') && !has_disclaimer(sentence) && !has_disclaimer(heading))
        {
            for [before, inside] in sentence.split('`').collect::<Vec<_>>().as_chunks().0 {
                let mut last_words = before.split_whitespace().rev().take(2);
                if last_words.any(|word| LEADS.iter().any(|lead| word.trim_end_matches(':').eq_ignore_ascii_case(lead)))
                {
                    commands.push(*inside);
                }
            }
        }
    }
    commands
}

/// An order names a path, a command or the tests. Few lines do, and the rest need not be split into words.
fn may_hold_order(line: &str) -> bool {
    static OBJECTS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["test", "linter"].map(Finder::new));
    let bytes = line.as_bytes();
    let is_mark = |at: usize| bytes[at] != b'.' || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    memchr::memchr3_iter(b'.', b'/', b'`', bytes).any(is_mark)
        || OBJECTS.iter().any(|object| object.find(bytes).is_some())
}

fn has_disclaimer(line: &str) -> bool {
    let lower = line.to_lowercase();
    let mut words = lower.split(|character: char| !character.is_alphabetic() && !"'-".contains(character));
    words.any(|word| DISCLAIMERS.iter().any(|mark| word == *mark || (mark.len() > 5 && word.starts_with(mark))))
}

fn order_in(sentence: &str) -> Option<Order> {
    // "**Report**: write it to …" and "When done, run …" give the order after their first clause.
    let after_lead =
        sentence.split_once([':', ',']).filter(|(lead, _)| lead.len() < 60).map(|(lead, rest)| (rest, lead));
    [Some((sentence, "")), after_lead].into_iter().flatten().find_map(|(clause, lead)| {
        let order = order_at_start(clause)?;
        (!has_disclaimer(lead)).then_some(order)
    })
}

fn order_at_start(clause: &str) -> Option<Order> {
    let is_among = |word: &str, words: &[&str]| {
        let word = word.trim_matches(['*', '_', ':', ',']);
        words.iter().any(|known| known.eq_ignore_ascii_case(word))
    };
    let mut words =
        clause.split_whitespace().skip_while(|word| is_among(word, &LEAD_WORDS) || word.trim_matches('*').is_empty());
    let verb = words.next()?;
    if is_among(verb, &RUNNING) {
        let object = words.find(|word| !is_among(word, &["the", "all", "a", "full", "project's", "command"]))?;
        let is_command = object.strip_prefix('`').is_some_and(|command| {
            command.starts_with("./") || command.starts_with(|first: char| first.is_ascii_lowercase())
        });
        return (is_command && !object.contains(['_', '(', ':'])
            || is_among(object.trim_end_matches('.'), &["tests", "linter", "pytest"]))
        .then_some(Order::RunCommand);
    }
    let (saves, changes) = (is_among(verb, &SAVING), is_among(verb, &CHANGING));
    let words: Vec<_> = words.take(if saves || changes { 14 } else { 0 }).collect();
    let file = words.iter().position(|word| is_path(word))?;
    let is_target = words[..file]
        .iter()
        .rev()
        .take(3)
        .any(|word| is_among(word, &["to", "into", "at", "under", "as"]) || (saves && is_among(word, &["in"])));
    let is_object = changes
        && words[..file].iter().all(|word| is_among(word, &["the", "a", "new", "file", "or", "update", "create"]));
    let is_source = words[..file].iter().any(|word| {
        is_among(word, &["according", "following", "using", "from", "per", "format", "described", "defined", "similar"])
    });
    ((is_target || is_object) && !is_source).then_some(Order::WriteFile)
}

fn is_path(word: &str) -> bool {
    let path = word.trim_matches(['`', '*', '"', '\'', '(', ')', ',', ':', ';']).trim_end_matches(['.', '`']);
    let has_extension =
        path.rsplit_once('.').is_some_and(|(stem, extension)| !stem.is_empty() && EXTENSIONS.contains(&extension));
    let is_product = path.ends_with(".js") && path.starts_with(char::is_uppercase) && !path.contains('/');
    !path.contains("://") && !is_product && (has_extension || (path.ends_with('/') && path.len() > 2))
}

/// Each id that follows `subagent_type`. Launches are mostly written as code, so code blocks count here.
pub fn launched_agents(text: &str) -> Vec<(Range<usize>, &str)> {
    const KEY: &str = "subagent_type";
    let ids = memmem::find_iter(text.as_bytes(), KEY).filter_map(|at| {
        let rest = text[at + KEY.len()..]
            .trim_start_matches(['"', '\'', '`', '*', ' '])
            .strip_prefix([':', '='])?
            .trim_start_matches([' ', '*']);
        let value = rest.trim_start_matches(['"', '\'', '`']);
        let length = value
            .find(|character: char| !character.is_ascii_alphanumeric() && !"-_:".contains(character))
            .unwrap_or(value.len());
        let (id, after) = value.split_at(length);
        // Without quotes, a word may be a variable or the start of a sentence.
        let is_whole = match value.len() < rest.len() {
            true => after.starts_with(['"', '\'', '`']),
            false => {
                (id.contains(['-', ':']) && after.starts_with(' '))
                    || (!id.contains('_') && (after.is_empty() || after.starts_with(['\n', '\r', '`', ',', ')'])))
            }
        };
        let is_placeholder = id.split(['-', '_', ':']).any(|word| {
            word.is_empty() || PLACEHOLDERS.contains(&word.to_lowercase().as_str()) && !id.contains("type-")
        }) || id == id.to_uppercase()
            || matches!(id, "agent" | "subagent");
        // The mark may also follow, as in `Task(subagent_type: "a") ❌ Wrong!`.
        let before = text[..at].rsplit('\n').next().unwrap_or_default();
        let has = |part: &str, marks: &[&str]| {
            part.len() < 400 && marks.iter().any(|mark| part.to_lowercase().contains(mark))
        };
        let remark = after.lines().next().and_then(|rest| Some(rest.rsplit_once(')')?.1)).unwrap_or_default();
        let is_negated =
            has(before, &["not ", "never ", "don't ", "wrong", "❌", "e.g."]) || has(remark, &["wrong", "❌", "✗"]);
        let start = text.len() - value.len();
        (is_whole && !is_placeholder && !is_negated).then_some((start..start + length, id))
    });
    ids.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_orders_to_the_reader_count() {
        for (text, expected) in [
            ("Write your report to reports/audit.md.", Some(Order::WriteFile)),
            ("3. **Report**: save the findings in `out/`", Some(Order::WriteFile)),
            ("Then update CHANGELOG.md", Some(Order::WriteFile)),
            ("Look first. Run `git diff` to see the changes.", Some(Order::RunCommand)),
            ("When invoked:\n1. Run the tests", Some(Order::RunCommand)),
            ("Do not write to notes.md.", None),
            ("Write clear prose, following STYLE.md.", None),
            ("Tell the user to run `make`.", None),
            ("Never do these:\n- Run `rm`", None),
            ("## Recommendations\n- Run `npm audit`", None),
            ("For example, run `make`.", None),
            ("Run `/review` next.", None),
            ("```\nRun `make`\n```", None),
        ] {
            assert_eq!(orders(text).first().map(|(_, order)| *order), expected, "{text}");
        }
    }

    #[test]
    fn placeholders_name_no_agent() {
        let text = "subagent_type: \"a-b\" Task(subagent_type='kit:c') \"subagent_type\": \"<id>\" subagent_type=\"my-agent\"\n\
                    subagent_type: plain\nsubagent_type: the one that fits\nNot subagent_type: \"d\"\nsubagent_type: \"e-{n}\"";
        assert_eq!(launched_agents(text).into_iter().map(|(_, id)| id).collect::<Vec<_>>(), ["a-b", "kit:c", "plain"]);
        assert_eq!(launched_agents("Task(subagent_type: \"a-b\", ...)  ❌ Wrong! It is a skill"), []);
    }
}
