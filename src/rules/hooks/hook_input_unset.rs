use super::code::HookCode;
use crate::rules::prelude::*;
use crate::syntax::shell::{Construct, Expansion, Line};

declare_rule! {
    id: "hook-input-unset",
    group: Hooks,
    severity: Warning,
    checks: [Context(check)],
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
