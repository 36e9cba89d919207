use super::code::HookCode;
use crate::rules::prelude::*;
use crate::syntax::shell::{Construct, Expansion, Line};

declare_rule! {
    id: "hook-input-unset",
    group: Hooks,
    severity: Warning,
    checks: [Context(check), Context(check_keys), Context(check_second_read)],
}

/// What comes before a variable's name where it is read.
const READS: [&str; 11] = [
    "$",
    "${",
    "env.",
    "env[\"",
    "env['",
    "environ[\"",
    "environ['",
    "environ.get(\"",
    "environ.get('",
    "getenv(\"",
    "getenv('",
];
/// A script that reads its input has the variable as a fallback at most.
const READS_INPUT: [&str; 7] = ["stdin", "STDIN", "$(cat", "$(jq", "read -r", "readFileSync(0", "<&0"];

fn check(context: &Context) -> Vec<Finding> {
    let findings = HookCode::all(context, |_| true).filter_map(|code| {
        let is_set = |name: &str| {
            code.has_any(&[&format!("{name}="), &format!("read {name}"), &format!("read -r {name}")])
                || context.session.settings.variable(name).is_some()
        };
        let named = code
            .lines
            .iter()
            .enumerate()
            .find_map(|(at, line)| Some((at, unset_variables(line.text).find(|name| !is_set(name))?)));
        let (at, name) = named.or_else(|| uses_argument(&code).then_some((0, "1")))?;
        if code.has_any(&READS_INPUT) || (!code.is_complete && code.lines[at].script.is_some()) {
            return None;
        }
        let message = format!(
            "this hook sees nothing in {}, which Claude Code never sets",
            crate::text::code(&format!("${name}"))
        );
        let finding = code.finding(&RULE, at, if name == "1" { "$1" } else { name }, message, "this is always empty");
        Some(finding.help("read the JSON on standard input, as with `jq -r .tool_input.file_path`"))
    });
    findings.collect()
}

/// A hook that looks for a key of its input in the wrong place, and nowhere names the right one.
fn check_keys(context: &Context) -> Vec<Finding> {
    let findings = HookCode::all(context, |_| true).filter(|code| code.is_complete).filter_map(|code| {
        let event = code.event.to_owned();
        let mut mistakes = CATALOG.hooks.misread_keys.iter().filter(|mistake| mistake.events.contains(&event));
        mistakes.find_map(|mistake| {
            let mut lines = code.lines.iter().enumerate();
            let (at, key) = lines
                .find_map(|(at, line)| Some((at, mistake.written.iter().find(|key| reads_key(line.text, key))?)))?;
            let is_named = [".", "\"", "'"].iter().any(|before| code.has(&format!("{before}{}", mistake.meant)));
            // An imported module may unpack the input for it.
            if is_named || code.has_any(&["from .", "require(\".", "require('.", "from \".", "from '.", "source "]) {
                return None;
            }
            let message = format!("this hook sees nothing in `{key}`, which is not a key of its input");
            let finding = code.finding(&RULE, at, key, message, "this is always empty");
            Some(finding.help(format!("read it from `{}`", mistake.meant)))
        })
    });
    findings.collect()
}

/// Whether a line takes this key from the top of what it reads on standard input.
fn reads_key(line: &str, key: &str) -> bool {
    if ["[\"", "['", ".get(\"", ".get('"].iter().any(|access| line.contains(&format!("stdin){access}{key}"))) {
        return true;
    }
    let Some((source, filter)) = line.split_once("jq") else { return false };
    let rest = ["'.", "\".", " ."].iter().find_map(|before| Some(filter.split_once(&format!("{before}{key}"))?.1));
    let Some(rest) = rest.filter(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_')) else {
        return false;
    };
    // What is piped or handed to `jq` may be any other JSON, unless its name says that it is the hook's input.
    let is_fed = source.contains('|') || rest.contains(['<', '$']) || rest.contains(".json");
    let names_input = line.to_ascii_lowercase().replace(['{', '}'], "").contains("$input");
    !is_fed || names_input
}

/// A shell script in which two commands each read standard input to its end, which leaves nothing for the second.
fn check_second_read(context: &Context) -> Vec<Finding> {
    let findings = HookCode::all(context, |_| true).filter_map(|code| {
        // Only a line at the top level certainly runs.
        let is_read = |text: &str| {
            let Some((name, rest)) = text.split_once("=$(").or_else(|| text.split_once("=\"$(")) else { return false };
            let is_variable = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            is_variable && (rest.starts_with("cat") || rest.starts_with("jq ")) && reads_input(text)
        };
        let mut reads = code.lines.iter().enumerate().filter(|(_, line)| is_read(line.text));
        let ((_, first), (at, second)) = reads.next().zip(reads.next())?;
        let is_one_script = first.script.as_ref().map(|(name, _)| name) == second.script.as_ref().map(|(name, _)| name);
        let message = "this hook sees nothing the second time that it reads its input";
        let finding = code.finding(&RULE, at, second.text.trim(), message, "an earlier line has read all of it");
        is_one_script.then(|| finding.help("keep it once with `input=$(cat)`, and pass on `\"$input\"`"))
    });
    findings.collect()
}

/// Whether the first command of a line is `cat` or `jq` with no file, no here-string and no `-n`.
fn reads_input(text: &str) -> bool {
    let line = Line::parse(text);
    let Some(command) = line.commands.iter().find(|command| !command.words.is_empty()) else { return false };
    let is_fed =
        !command.inputs.is_empty() || !command.documents.is_empty() || command.redirections.iter().any(|to| !to.writes);
    let operands: Vec<_> = command
        .words
        .iter()
        .map(|word| word.text.as_str())
        .filter(|word| !matches!(*word, "-r" | "-c" | "-e" | "-"))
        .collect();
    !line.has(Construct::SyntaxError) && !is_fed && matches!(operands[..], ["cat"] | ["jq", _])
}

fn unset_variables(text: &str) -> impl Iterator<Item = &str> {
    let starts = CATALOG.hooks.unset_variables.iter().flat_map(move |prefix| text.match_indices(prefix.as_str()));
    starts.filter(move |(start, _)| READS.iter().any(|read| text[..*start].ends_with(read))).filter_map(
        move |(start, _)| {
            text[start..].split(|character: char| !character.is_ascii_alphanumeric() && character != '_').next()
        },
    )
}

/// Whether the command itself, and no quoted program or function in it, expands `$1`.
fn uses_argument(code: &HookCode) -> bool {
    if code.handler.arguments.is_some() || !code.command.value.contains("$1") {
        return false;
    }
    let line = Line::parse(&code.command.value);
    let is_first = |expansion: &Expansion| matches!(expansion, Expansion::Variable { name, .. } if name == "1");
    !line.has(Construct::Unsupported)
        && !code.has("set --")
        && line.words().any(|word| word.expansions.iter().any(is_first))
}
