//! The rules that stand for what a project really does with a wide rule.
//!
//! For `Bash(npm run *)` those are its everyday scripts, such as `Bash(npm run lint)`. For `Bash(python3 *)` they are the
//! commands that `CLAUDE.md` shows, or the prompt of the skill or the workflow that has the rule.

use std::path::Path;

use foldhash::HashSet;

use super::{Leak, Trial};
use crate::host::permissions::{self, CommandPattern, Ground, Invocation, PermissionRule, Reason, Target};
use crate::host::{ACTION, Instructions, PERMISSIONS};
use crate::programs::{Ending, PROGRAMS, Power, Usage, has_code_name, is_unknown_task, task_lines};
use crate::project::CiSession;
use crate::source::{Sources, Span, paths};
use crate::suggest::prefix_of;
use crate::syntax::shell::Line;
use crate::text::masked;

/// A longer list would hide the change from its reviewer.
const MOST_RULES: usize = 14;
const LONGEST_COMMAND: usize = 80;

pub(super) fn is_whole_file_tool(rule: &PermissionRule) -> bool {
    matches!(rule.tool.as_str(), "Read" | "Edit" | "Write")
        && matches!(rule.target, Target::Tool(_) | Target::WorkingDirectory)
}

/// Whether the usual forms of its command run with no rule at all, as those of `git log` do.
pub(super) fn is_read_only(rule: &PermissionRule) -> bool {
    let is_listed = |usage: &Usage| {
        PERMISSIONS.read_only.contains(&usage.name.as_str())
            || PERMISSIONS.read_only_forms.contains_key(usage.name.as_str())
    };
    rule.usages().first().is_some_and(|usage| usage.start == 0 && !usage.is_open_runner() && is_listed(usage))
}

pub(super) fn narrower_rules(rule: &PermissionRule, span: &Span, now: &Trial) -> Vec<String> {
    if is_whole_file_tool(rule) {
        let narrower = if rule.tool == "Read" { "Read(./**)" } else { "Edit(./**)" };
        return Vec::from_iter(matches!(rule.target, Target::Tool(_)).then(|| narrower.to_owned()));
    }
    if rule.tool != "Bash" || rule.is_exact_command() {
        return Vec::new();
    }
    let (sources, cwd, wide) = (now.sources.without_gaps(), &now.chosen.place.cwd, rule.command_pattern());
    let is_in_settings = paths::extension(span.path()) == "json";
    let project = span
        .path()
        .parent()
        .and_then(Path::parent)
        .filter(|folder| is_in_settings && folder.starts_with(cwd))
        .unwrap_or(cwd);
    let mut patterns: Vec<_> = prompts_beside(span, now).into_iter().flat_map(patterns_in).collect();
    if now.workflows.runs.iter().any(|run| posts_with(run, rule)) {
        patterns.extend(ACTION.posting_patterns.iter().map(|pattern| (*pattern).to_owned()));
    }
    patterns.extend(wide.into_iter().flat_map(|wide| scripts_under(wide.prefix(), &sources, project)));
    if paths::extension(span.path()) != "md" {
        patterns.extend(task_lines(&sources, project, wide.map(CommandPattern::prefix)));
        // Nothing from one person's own instructions may go into a shared file.
        let texts = Instructions::load(&sources, project)
            .files
            .into_iter()
            .filter(|file| !paths::name(&file.path).contains(".local."));
        patterns.extend(texts.flat_map(|file| patterns_in(&file.text)).filter(|pattern| !PROGRAMS.is_drastic(pattern)));
    }
    let is_for_project = |pattern: &&&str| wide.is_some() || pattern.starts_with("git ");
    patterns.extend(PROGRAMS.everyday.iter().filter(is_for_project).map(|pattern| (*pattern).to_owned()));
    patterns.splice(0..0, rule.usages().first().filter(|usage| is_whole_command(usage)).map(Usage::stem));

    let mut seen = HashSet::default();
    patterns.retain(|text| {
        let pattern = CommandPattern::new(text);
        wide.is_none_or(|wide| *wide != pattern && wide.covers(&pattern))
            && !is_unknown_task(&sources, project, text)
            && seen.insert(text.clone())
    });
    patterns.into_iter().take(MOST_RULES).map(|pattern| format!("Bash({pattern})")).collect()
}

/// Whether the fixed part of a pattern is a command that somebody would run, unlike `git -C`, `sed -n` or `scripts/`.
fn is_whole_command(usage: &Usage) -> bool {
    let stem = usage.stem();
    let lacks_subcommand =
        PROGRAMS.takes_subcommand(&stem) || (PROGRAMS.takes_subcommand(&usage.name) && usage.past_options().is_some());
    let lacks_operand =
        usage.program.is_some_and(|program| !program.builds || (!program.runs.is_empty() && !usage.name.contains(' ')))
            && usage.arguments.iter().all(|word| word.starts_with('-'))
            && (usage.arguments.is_empty() || !usage.name.contains(' '));
    !usage.is_open_runner() && !lacks_subcommand && !lacks_operand && !stem.ends_with(['-', '/', ':'])
}

/// A pattern for each script in the folder of a pattern such as `scripts/*`.
fn scripts_under(folder: &str, sources: &Sources, project: &Path) -> Vec<String> {
    if !folder.ends_with('/') || folder.contains(' ') {
        return Vec::new();
    }
    let entries = sources.entries(&project.join(folder)).unwrap_or_default().into_iter();
    let scripts = entries.filter(|entry| !sources.is_folder(&entry.path) && has_code_name(&entry.path));
    let names = scripts.map(|script| paths::name(&script.path).to_string());
    let mut patterns: Vec<_> =
        names.filter(|name| is_plain_word(name)).map(|name| format!("{folder}{name} *")).collect();
    patterns.sort();
    patterns
}

/// Whether the prompt of the workflow or the skill that has a rule names its command or its tool.
pub(super) fn is_asked_for(rule: &PermissionRule, span: &Span, now: &Trial) -> bool {
    let name = rule.command_pattern().map_or(rule.tool.as_str(), CommandPattern::prefix).trim();
    let is_specific = name.contains([' ', '_']);
    is_specific && prompts_beside(span, now).iter().any(|prompt| prompt.contains(name))
}

/// Whether a rule is how a workflow posts its result, and runs no code. Posting is what such a job is for.
pub(super) fn only_posts(rule: &PermissionRule, leak: &Leak, now: &Trial) -> bool {
    let mut runs = now.workflows.runs.iter().filter(|run| leak.sessions.contains(&run.session.launch.id.to_string()));
    let has_route = |usage: &Usage| usage.program.is_some_and(|program| !program.runs.is_empty());
    let has_one_use = rule.tool != "Bash"
        || (rule.usages().iter().any(|usage| !usage.gives(Power::Run)) && !rule.usages().iter().any(has_route));
    has_one_use && runs.any(|run| posts_with(run, rule))
}

fn posts_with(run: &CiSession, rule: &PermissionRule) -> bool {
    let is_rule = |ground: &Ground| matches!(&ground.reason, Reason::Rule(own) if own.span == rule.span);
    run.posting().is_some_and(|grounds| grounds.iter().any(is_rule))
}

/// The prompts of the sessions and the skill whose rules are in this file.
fn prompts_beside<'a>(span: &Span, now: &'a Trial) -> Vec<&'a str> {
    let runs = now.workflows.runs.iter().filter(|run| run.step.span.path() == span.path());
    let mut skills: Vec<_> = now.terminal.skills().filter(|skill| skill.file.path == span.path()).collect();
    let mut prompts = Vec::new();
    for run in runs {
        prompts.extend(run.step.prompt.as_ref().map(|prompt| prompt.text.as_str()));
        skills.extend(run.session.prompt_command());
    }
    prompts.extend(skills.into_iter().map(|skill| skill.file.slice(skill.prompt().range)));
    prompts
}

/// A pattern for each command that a Markdown text shows as code.
fn patterns_in(text: &str) -> Vec<String> {
    let (mut shown, mut is_in_block) = (Vec::new(), false);
    for line in text.lines().map(str::trim) {
        if line.starts_with("```") {
            is_in_block = !is_in_block;
        } else if is_in_block {
            shown.push(line.trim_start_matches("$ "));
        } else {
            shown.extend(line.split('`').skip(1).step_by(2));
        }
    }
    let is_command = |text: &&str| {
        text.contains(' ')
            && text.split(' ').next().is_some_and(|word| word.starts_with("./") || PROGRAMS.find(&[word]).is_some())
    };
    let mut patterns = Vec::new();
    for line in shown.into_iter().filter(is_command).map(Line::parse) {
        let calls = line.commands.iter().map(|command| Invocation::new(&line, command).for_allowing());
        patterns.extend(calls.filter(|call| !permissions::is_read_only(call)).filter_map(|call| pattern_for(&call)));
    }
    patterns
}

/// The command with any arguments where those give no power, and otherwise just as it is written.
fn pattern_for(call: &Invocation) -> Option<String> {
    let prefix = prefix_of(call)?;
    let open = Usage::of_pattern(&prefix, Ending::Words).into_iter().next()?;
    let has_arguments = call.words.len() > prefix.split(' ').count();
    // Prose often names a command such as `gh release edit` without the arguments that it needs.
    let is_harmless = call.words.len() > 1 && !open.gives(Power::Run) && !open.gives(Power::Write);
    if is_harmless || (has_arguments && open.script().is_some()) {
        return Some(format!("{prefix} *"));
    }
    let text = call.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    let is_example =
        text.contains("path/to") || !call.words.iter().all(|word| word.is_literal() && is_plain_word(&word.text));
    if is_example {
        // `uv run pytest path/to/test.py` stands for any arguments. A later step narrows that again if it must.
        let is_specific = !open.is_open_runner() && open.program.is_some_and(|program| program.runs.is_empty());
        return (has_arguments && is_specific && !PROGRAMS.takes_subcommand(&prefix)).then(|| format!("{prefix} *"));
    }
    (call.words.len() > 1 && text.len() <= LONGEST_COMMAND && masked(&text) == text).then_some(text)
}

fn is_plain_word(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/:=@".contains(&byte))
}
