//! What the targets in `fuzz/` assert. The inputs that once broke them are the tests below.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::{self, Analysis};
use crate::config::Config;
use crate::fix::Fixer;
use crate::host::permissions::language::{Coverage, coverage};
use crate::host::permissions::{Actor, Bounds, Call, Extent, List, PermissionRule, Place, RuleSet, refusal};
use crate::host::{Definition, Environment, Loader, Mistake, Origin, Scope, tool_list};
use crate::project::Request;
use crate::report::{Format, Places, Report};
use crate::rules::RuleFilter;
use crate::source::{File, Sources, Span};
use crate::syntax::shell::Line;
use crate::syntax::yaml::double_quoted;
use crate::text::secret_ranges;

/// Every span of a definition lies in the file, on character boundaries.
pub fn frontmatter(bytes: &[u8]) {
    let file = File::new("a.md", bytes);
    for origin in [Scope::Project.into(), Origin { scope: Scope::Plugin, namespace: vec!["kit".into()] }] {
        let definition = Definition::read(Arc::clone(&file), origin);
        let fields = definition.frontmatter.root.entries().iter();
        let fields = fields.flat_map(|entry| [definition.key_span(entry), definition.value_span(entry)]);
        fields.chain([definition.anchor.clone(), definition.prompt()]).for_each(|span| assert_valid(&span));
    }
}

/// Splitting loses nothing but separators, and gives the same entries through YAML.
pub fn tool_list(text: &str) {
    let entries: Vec<_> = tool_list::split(text).collect();
    let content = |text: &str| text.replace(|character: char| character.is_whitespace() || character == ',', "");
    assert_eq!(content(&entries.concat()), content(text));
    entries.iter().for_each(|entry| drop(Mistake::of(entry).meant().map(str::to_owned)));

    let file = File::new("a.md", format!("---\ntools: {}\n---\n", double_quoted(text).replace("---", "--\\x2d")));
    let list = Definition::read(file, Scope::Project.into()).tools.map(|list| list.entries).unwrap_or_default();
    assert_eq!(list.iter().map(|entry| &entry.text).collect::<Vec<_>>(), entries);
    list.iter().for_each(|entry| assert_valid(&entry.name_span()));
}

/// Findings can be printed, fixes settle, and the prompt of a file that was read whole survives them.
pub fn fixer(bytes: &[u8]) {
    let cwd: PathBuf = std::env::temp_dir().join("lineup-lint-absent");
    let path = cwd.join(".claude").join("agents").join("a.md");
    let environment = Environment { cwd: cwd.clone(), isolated: true, ..Environment::default() };
    let (config, request) = (Config::default(), Request { paths: vec![path.clone()], ..Request::default() });
    let mut file = File::new(&path, bytes);
    let original = Definition::read(Arc::clone(&file), Scope::Project.into());
    let prompt = if original.frontmatter.cut.is_none() && original.frontmatter.is_readable() {
        Some(original.prompt())
    } else {
        None
    };

    let has_settled = (0..analysis::FIX_ROUNDS).any(|_| {
        let mut sources = Sources::default();
        sources.set_buffer(Arc::clone(&file));
        let workspace = analysis::load(&sources, &environment, &config, &request);
        let Analysis { findings, summary, waived } = Analysis::new(&workspace, &RuleFilter::default(), None);
        findings.iter().for_each(|finding| assert_valid(&finding.span));
        let places = Places { cwd: &cwd };
        let report = Report {
            findings: &findings,
            waived: &waived,
            about: crate::report::About::program(),
            summary,
            places,
            root: cwd.clone(),
            shows_notes: true,
            is_verbose: true,
            has_color: false,
        };
        assert!([Format::Human, Format::Json].iter().all(|format| report.write(*format, &mut std::io::sink()).is_ok()));
        Fixer::new(&workspace).apply(&findings, true).pop().map(|fixed| file = fixed.after).is_none()
    });
    assert!(has_settled);
    assert!(prompt.is_none_or(|prompt| file.text.ends_with(prompt.text())));
}

/// Any text as a rule and as a command: nothing panics, a rule covers itself, and every witness is one that it matches.
pub fn permissions(text: &str) {
    let (specifier, command) = text.split_once('\n').unwrap_or((text, text));
    let place = Place::new(Path::new("/project"), None, None);
    let line = Line::parse(command);
    assert!(line.commands.iter().all(|command| line.text.get(command.range.clone()).is_some()));
    assert!(secret_ranges(text).into_iter().all(|range| text.get(range).is_some()));
    for tool in ["Bash", "Read", "WebFetch", "Skill"] {
        let rule = PermissionRule::made_up(format!("{tool}({specifier})"), List::Deny);
        assert!(!matches!(
            coverage(&rule, &[&RuleSet::from_iter([Arc::clone(&rule)])], &place),
            Coverage::Uncovered(_)
        ));
        if let Coverage::Uncovered(calls) = coverage(&rule, &[], &place) {
            assert!(calls.iter().all(|call| rule.matches(call, &place)));
        }
    }
    let settings = serde_json::json!({"permissions": {"allow": [format!("Bash({specifier})")], "deny": [format!("Read({specifier})")]}});
    let environment =
        Environment { cwd: std::env::temp_dir().join("lineup-lint-absent"), isolated: true, ..Environment::default() };
    let mut sources = Sources::default();
    sources.set_buffer(File::new(environment.cwd.join(".claude/settings.json"), settings.to_string()));
    let session = Loader::new(&sources, &environment, Arc::default()).session(Some(&environment.cwd), &environment);
    assert!(
        !Actor::main(&session).decide(&Call::command(command)).grounds.is_empty()
            || line.commands.iter().all(|command| command.is_quotation)
    );
}

/// Whether the guard lets an agent that lists only `Bash(ok *)` run a line.
pub fn guard_lets_through(line: &str) -> bool {
    struct OnlyOk;
    impl Bounds for OnlyOk {
        fn extent(&self, tool: &str) -> Extent {
            Extent::Parts(Vec::from_iter(
                (tool == "Bash").then(|| PermissionRule::made_up("Bash(ok *)".to_owned(), List::Allow)),
            ))
        }
        fn span(&self) -> Option<&Span> {
            None
        }
    }
    let place = Place::new(Path::new("/project"), None, None);
    refusal(None, Some(&OnlyOk), &Call::command(line), &place, &place.cwd).is_none()
}

/// Bash itself runs each line that the guard lets through, and must start no `bad` and write no file.
/// The line is made of harmless pieces, one for each byte, and runs with no PATH in an empty folder.
pub fn guard(bytes: &[u8]) {
    const PIECES: [&str; 64] = [
        "ok",
        "ok ",
        "ok ",
        "ok a",
        "bad",
        "bad ",
        " ",
        " ",
        "\n",
        ";",
        "&&",
        "||",
        "|",
        "&",
        "$(",
        ")",
        "(",
        "`",
        "\"",
        "'",
        "\\",
        "{ ",
        " }",
        "${",
        "}",
        "$",
        "a",
        "a=",
        "=",
        "#",
        "<(",
        ">(",
        ">",
        "<",
        "<<",
        "<<<",
        "<<E\n",
        "<<'E'\n",
        "\nE\n",
        "E",
        "-",
        "2>&1",
        "$((",
        "))",
        "[",
        "]",
        ":",
        "!",
        "if ",
        "; then ",
        "; fi",
        "for a in ",
        "; do ",
        "; done",
        "$'",
        "\t",
        "\r",
        "*",
        ",",
        "{",
        "time ",
        "@P",
        "cat ",
        "\\\n",
    ];
    let line: String = bytes.iter().take(40).map(|byte| PIECES[usize::from(*byte) % PIECES.len()]).collect();
    if !guard_lets_through(&line) {
        return;
    }
    let folder = tempfile::tempdir().expect("a scratch folder");
    let script = "PATH=/nonexistent; ok() { :; }; bad() { : >\"$HOME/ran\"; }; eval \"$1\"; wait";
    let mut bash = std::process::Command::new("bash");
    bash.args(["--norc", "-c", script, "bash", &line]).current_dir(&folder).env("HOME", folder.path());
    bash.stdin(std::process::Stdio::null()).output().expect("bash runs");
    assert!(folder.path().read_dir().is_ok_and(|mut entries| entries.next().is_none()), "{line:?}");
}

fn assert_valid(span: &Span) {
    assert!(span.file.text.get(span.range.clone()).is_some(), "{span:?}");
}

#[cfg(test)]
mod tests {
    #[test]
    fn inputs_that_once_failed() {
        for text in [
            "---\nname: a\ndescription: b\ndisall------------------owed-tools: Write\n---\n",
            "---\nname: a\ndescription: [b] #1 c\n---\n",
            "---\nname: a\ndescription: @ ---\nuser: b\n---\n",
            "---\nname: a\ndescription: b\ntools: Read, \u{4}, x: Rea\nYou do one job.\n",
        ] {
            super::frontmatter(text.as_bytes());
            super::tool_list(text);
            super::permissions(text);
            super::fixer(text.as_bytes());
        }
    }

    #[cfg(unix)]
    #[test]
    fn no_line_that_the_guard_lets_through_runs_an_unlisted_command() {
        use proptest::strategy::{Strategy, ValueTree};
        use proptest::test_runner::TestRunner;

        let mut runner = TestRunner::deterministic();
        // Most random lines do not parse, so these start as a listed command does.
        let lines = proptest::collection::vec(0..64_u8, 1..7).prop_map(|rest| [vec![1], rest].concat());
        for _ in 0..4000 {
            super::guard(&lines.new_tree(&mut runner).unwrap().current());
        }
        assert!(super::guard_lets_through("ok a && ok \"$(ok b)\" 2>&1") && !super::guard_lets_through("ok `bad`"));
    }
}
