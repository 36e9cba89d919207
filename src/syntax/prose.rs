//! The few English sentences in a prompt that can be held against an agent's tools. A doubtful one is passed over.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use memchr::memmem::{self, Finder};

use super::markdown;

/// A sentence further than this from its keyword is not a plain statement.
const SENTENCE_BYTES: usize = 200;

const SELF_DESCRIPTIONS: [&str; 10] = [
    "you are read-only",
    "you are a read-only",
    "you are the read-only",
    "you are strictly read-only",
    "you are in read-only mode",
    "you operate in read-only mode",
    "this agent is read-only",
    "this is a read-only",
    "remain read-only",
    "remain strictly read-only",
];
const SUBJECT_WORDS: [&str; 9] = ["you", "must", "should", "may", "will", "this", "agent", "it", "and"];
const NEGATIONS: [&str; 8] = ["never", "do not", "don't", "does not", "doesn't", "not", "cannot", "can't"];
const CHANGE_WORDS: [&str; 13] =
    ["modify", "modifies", "edit", "edits", "write", "writes", "create", "change", "delete", "or", "and", "to", "any"];
const QUALIFIERS: [&str; 12] = [
    "except",
    "unless",
    "outside",
    "other than",
    "only when",
    "until",
    "without",
    "by default",
    "if ",
    "when ",
    "during",
    "apart from",
];

/// Searching for a few exact spellings is far faster than ignoring case.
static CHANGE_KEYWORDS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let spellings = [
        "ead-only",
        "ead-Only",
        "EAD-ONLY",
        "ead only",
        "EAD ONLY",
        "ot modif",
        "OT modif",
        "OT MODIF",
        "'t modif",
        "ver modif",
        "VER modif",
        "VER MODIF",
        "ot edit",
        "OT edit",
        "'t edit",
        "ver edit",
        "VER edit",
        "ot write",
        "OT write",
        "ver write",
        "VER write",
    ];
    // A full automaton would take longer to build than ten files take to check.
    AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .match_kind(MatchKind::LeftmostFirst)
        .build(spellings)
        .ok()
});

/// A sentence in which the agent is said to change no file at all.
pub fn read_only_claim(text: &str, is_description: bool) -> Option<Range<usize>> {
    let sentences = CHANGE_KEYWORDS.as_ref()?.find_iter(text).map(|hit| sentence_around(text, hit.range()));
    let claims = sentences.filter(|sentence| {
        let words = plain(&text[sentence.clone()]);
        let opens_description = is_description && sentence.start <= 1 && words.starts_with("read-only ");
        let is_claim = opens_description
            || (is_description && words == "read-only")
            || SELF_DESCRIPTIONS.iter().any(|phrase| words.starts_with(phrase))
            || words.split([';', ':', '—']).any(forbids_all_changes);
        is_claim && !QUALIFIERS.iter().any(|qualifier| words.contains(qualifier))
    });
    in_own_voice(text, claims.map(|claim| (claim, ()))).into_iter().next().map(|(claim, ())| claim)
}

/// "never modify files", "you must not create, edit or delete any file"
fn forbids_all_changes(clause: &str) -> bool {
    let words: Vec<_> = clause
        .split([' ', ',', '/'])
        .filter(|word| !word.is_empty())
        .skip_while(|word| SUBJECT_WORDS.contains(word))
        .collect();
    let clause = words.join(" ");
    let Some(rest) = NEGATIONS.iter().find_map(|negation| clause.strip_prefix(negation)?.strip_prefix(' ')) else {
        return false;
    };
    let object: Vec<_> = rest.split(' ').skip_while(|word| CHANGE_WORDS.contains(word)).collect();
    (rest.contains("modif") || rest.contains("edit"))
        && matches!(
            object[..],
            ["files" | "file" | "anything" | "code"]
                | ["files" | "code", "directly" | "yourself"]
                | ["code", "or", _, "directly"]
        )
}

/// Whether the text tells the agent to put something in a file, which makes "read-only" mean "but for that".
pub fn asks_for_a_file(text: &str) -> bool {
    const VERBS: [&str; 5] = ["write ", "writes ", "save ", "append ", "written "];
    let lower = text.to_ascii_lowercase();
    let lines = lower.lines().filter(|line| ["writ", "save", "append"].iter().any(|stem| line.contains(stem)));
    lines.flat_map(|line| line.split(';')).flat_map(sentences).any(|clause| {
        let Some(verb) = VERBS.iter().filter_map(|verb| clause.find(verb)).min() else { return false };
        let is_negated = NEGATIONS.iter().chain(&["no "]).any(|negation| clause[..verb].contains(negation));
        !is_negated && [".md", ".json", "report", "/"].iter().any(|target| clause[verb..].contains(target))
    })
}

/// The parts of a line between each full stop with its space. `str::split` would build a searcher for every line.
pub(super) fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let stops = memchr::memchr_iter(b'.', line.as_bytes()).filter(|at| line[at + 1..].starts_with(' '));
    let mut start = 0;
    stops.chain([line.len()]).map(move |end| &line[std::mem::replace(&mut start, end + ". ".len())..end])
}

/// Whether any word hints at work in a shell. It errs towards yes.
pub fn speaks_of_commands(text: &str) -> bool {
    const WORDS: [&str; 18] = [
        "bash", "shell", "sh", "command", "commands", "run", "execute", "git", "gh", "npm", "cargo", "pytest", "cli",
        "script", "scripts", "curl", "docker", "kubectl",
    ];
    let mut words = text.split(|letter: char| !letter.is_ascii_alphabetic());
    words.any(|word| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// Each order of the form "use the X tool", with the name's range.
pub fn requested_tools(text: &str) -> Vec<(Range<usize>, &str)> {
    const EMPHASIS: [char; 2] = ['`', '*'];
    static TOOL: LazyLock<Finder> = LazyLock::new(|| Finder::new(" tool"));
    let requests = TOOL.find_iter(text.as_bytes()).filter_map(|at| {
        let end = text[..at].trim_end_matches(EMPHASIS).len();
        let start = text[..end].trim_end_matches(|character: char| character.is_ascii_alphabetic()).len();
        let lead = text[..start].trim_end_matches(EMPHASIS).strip_suffix(" the ")?;
        let before = plain(lead.get(sentence_around(text, lead.len()..start).start..)?);
        let is_order = matches!(before.rsplit(' ').next(), Some("use" | "using"))
            && !before.split(' ').any(|word| {
                ["not", "never", "don't", "avoid", "cannot", "if", "without", "i'll", "i", "me", "i'm", "assistant"]
                    .contains(&word)
            });
        let is_whole_word = !text[at + " tool".len()..].starts_with(char::is_alphabetic);
        (is_order && is_whole_word).then_some((start..end, &text[start..end]))
    });
    in_own_voice(text, requests)
}

/// The first order to call `tool`, as in "use X" or `X(…)`. A text that knows that it may be missing gives none.
pub fn order_to_call(text: &str, tool: &str) -> Option<Range<usize>> {
    const DOUBTS: [&str; 12] = [
        "not ",
        "never",
        "n't",
        "no ",
        "if ",
        "available",
        "removed",
        "retired",
        "deprecated",
        "legacy",
        "older",
        "instead of",
    ];
    let is_word = |hit: &Range<usize>| {
        !text[..hit.start].ends_with(char::is_alphanumeric) && !text[hit.end..].starts_with(char::is_alphanumeric)
    };
    let mut order = None;
    for hit in memmem::find_iter(text.as_bytes(), tool).map(|at| at..at + tool.len()).filter(is_word) {
        let sentence = sentence_around(text, hit.clone());
        let words = plain(&text[sentence.clone()]);
        if DOUBTS.iter().any(|doubt| words.contains(doubt)) {
            return None;
        }
        let before = plain(&text[sentence.start..hit.start]);
        let verb = before.rsplit(' ').find(|word| *word != "the");
        let is_order = matches!(verb, Some("use" | "using" | "call" | "calling" | "run" | "invoke" | "with" | "via"));
        order = order.or((is_order || text[hit.end..].starts_with('(')).then_some(hit));
    }
    order
}

/// The names on each line that tells the model to start a skill, as in "use the Skill tool to invoke `verify`".
pub fn called_skills(text: &str) -> Vec<(Range<usize>, &str)> {
    const ORDERS: [&str; 6] = ["skill tool", "skill(", "`skill` tool", "invoke the", "invoke `", "call the `"];
    const EXCUSES: [&str; 11] = [
        "user",
        " not ",
        "n't",
        "never",
        "cannot",
        "suggest",
        "recommend",
        "tell ",
        "manual",
        "instead",
        "disable-model",
    ];
    let (mut names, mut searched) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), b"kill") {
        if at < searched {
            continue;
        }
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        searched = start + line.len();
        let lower = line.to_ascii_lowercase();
        if !ORDERS.iter().any(|order| lower.contains(order)) || EXCUSES.iter().any(|excuse| lower.contains(excuse)) {
            continue;
        }
        for name in line.split(|character: char| !character.is_ascii_alphanumeric() && !"-_:".contains(character)) {
            let offset = name.as_ptr().addr() - text.as_ptr().addr();
            if !name.is_empty()
                && (text[..offset].ends_with(['`', '"', '\'', '/', '(', '*'])
                    || text[offset + name.len()..].starts_with(" skill"))
            {
                names.push((offset..offset + name.len(), name));
            }
        }
    }
    names
}

/// Whether an agent's name or the start of its description says that it reads or advises, and nothing that it builds.
pub fn only_advises(name: &str, description: &str) -> bool {
    const READS: [&str; 15] = [
        "review",
        "audit",
        "analy",
        "research",
        "advis",
        "explor",
        "critic",
        "inspect",
        "explain",
        "consult",
        "mentor",
        "investigat",
        "scout",
        "finder",
        "locator",
    ];
    const BUILDS: [&str; 12] = [
        "fix",
        "implement",
        "write",
        "refactor",
        "creat",
        "updat",
        "edit",
        "appl",
        "generat",
        "build",
        "develop",
        "engineer",
    ];
    let has = |text: &str, stems: &[&str]| {
        let lower = text.to_ascii_lowercase();
        lower
            .split(|letter: char| !letter.is_ascii_alphabetic())
            .any(|word| stems.iter().any(|stem| word.starts_with(stem)))
    };
    let opening = &description[sentence_around(description, 0..0)];
    let verb = opening.split(' ').next().unwrap_or_default();
    (has(name, &READS) || has(verb, &READS)) && !has(name, &BUILDS) && !has(opening, &BUILDS)
}

/// Drops candidates in code blocks and `<example>`s. Markdown is parsed only once there is one, which is rare.
pub(super) fn in_own_voice<T>(
    text: &str,
    candidates: impl Iterator<Item = (Range<usize>, T)>,
) -> Vec<(Range<usize>, T)> {
    let mut blocks = None;
    let is_prose = |(range, _): &(Range<usize>, T)| {
        let is_outside = |blocks: &Vec<Range<usize>>| {
            blocks
                .get(blocks.partition_point(|block| block.end <= range.start))
                .is_none_or(|block| range.start < block.start)
        };
        blocks.get_or_insert_with(|| [markdown::code_blocks(text), examples(text)]).iter().all(is_outside)
    };
    candidates.filter(is_prose).collect()
}

fn examples(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let blocks = text.match_indices("</example>").filter_map(|(end, _)| {
        let from = std::mem::replace(&mut start, end);
        Some(from + text[from..end].find("<example")?..end)
    });
    blocks.collect()
}

fn sentence_around(text: &str, hit: Range<usize>) -> Range<usize> {
    let window = text.ceil_char_boundary(hit.start.saturating_sub(SENTENCE_BYTES))
        ..text.floor_char_boundary(hit.end + SENTENCE_BYTES);
    let ends_sentence = |at: &usize| match text.as_bytes()[*at..] {
        [b'\n' | b'\r', ..] | [b'.' | b'!' | b'?'] => true,
        [b'.' | b'!' | b'?', next, ..] => next.is_ascii_whitespace() || b"*\"'".contains(&next),
        _ => false,
    };
    let start = (window.start..hit.start).rev().find(ends_sentence).map_or(window.start, |at| at + 1);
    let end = (hit.end..window.end).find(ends_sentence).unwrap_or(window.end);
    let sentence = text[start..end].trim_start_matches([' ', '\t', '-', '*', '#', '"', '\'']);
    (end - sentence.len()).min(hit.start)..end
}

/// Lower case, without Markdown's emphasis.
fn plain(text: &str) -> String {
    text.to_lowercase()
        .replace(['*', '`', '"'], "")
        .replace('’', "'")
        .replace("read only", "read-only")
        .trim()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unqualified_claims_count() {
        for (text, expected) in [
            ("Intro. You are a **read-only** reviewer.", true),
            ("- NEVER modify files", true),
            ("Rule: do not edit, create or delete any file.", true),
            ("Never modify files outside docs/.", false),
            ("Do not modify test files.", false),
            ("Mount the volume read-only.", false),
            ("```\nYou are read-only.\n```", false),
            ("You are read-only unless asked to fix.", false),
        ] {
            assert_eq!(read_only_claim(text, false).is_some(), expected, "{text}");
        }
        assert!(read_only_claim("Read-only auditor of licences.", true).is_some());
    }

    #[test]
    fn only_orders_request_a_tool() {
        let text = "Use the `WebFetch` tool. Never use the Bash tool. Because the Edit tool is slow.\n<example>Use the Task tool</example>\n\n    use the Write tool\n";
        assert_eq!(requested_tools(text).into_iter().map(|(_, name)| name).collect::<Vec<_>>(), ["WebFetch"]);
    }
}
