//! What `check` looks at, and what it says of it.

use crate::world::{REVIEWER, SETTINGS, World, agent, column, copy_folder, repository_file};

const BROKEN: &str = "---\nname: broken\n---\nDo the job.\n";

#[test]
fn the_demo_has_warnings_only() {
    let world = World::new();
    copy_folder(&repository_file("fixtures/demo"), &world.cwd);
    let run = world.run(&[]);
    assert_eq!(run.status, 0);
    insta::assert_snapshot!(run.stdout);
    assert_eq!(world.run(&["--fail-on", "warning"]).status, 1);
}

#[test]
fn one_cause_gives_one_finding_at_its_own_text() {
    for (fields, rule, text, help) in [
        ("tools: Read\nmodel: sonet", "model-invalid", "sonet", "`sonnet`"),
        ("allowed-tools: Read", "restriction-ignored", "allowed-tools", "`tools`"),
        ("tools: Grep, read_file", "tool-unknown", "read_file", "`Read`"),
        ("tools: [Read, \"editFiles\"]", "tool-unknown", "editFiles", "`Edit`"),
        ("tools: Reed, Grpe", "tools-resolve-to-nothing", "Reed, Grpe", "`Grep` and `Read`"),
        ("tools: Read, Bash(git diff, Write", "tools-malformed", "Bash(git diff, Write", "never closed"),
        ("initialPrompt: é🚀: \"a\"\ntools: Read # not Write", "value-misread", "# not Write", "valid YAML"),
        ("initialPrompt: a --- b\ntools: Read\nmodel: sonet", "frontmatter-cut-short", "---", "`--`"),
        ("tools: Read\nmaxTurns: 0", "field-invalid", "0", "from 1"),
        ("tools: Read, Write\ndisallowedTools: write", "deny-ineffective", "write", "`Write`"),
        ("disallowedTools: Web*", "deny-ineffective", "Web*", "name each"),
        ("tools: Read\nmemory: global", "memory-invalid-scope", "global", "`project`"),
        ("tools: Read, CronList\nbackground: true", "tool-unavailable", "CronList", "`background`"),
    ] {
        let world = World::with_reviewer(fields);
        let findings = world.findings(&[]);
        assert_eq!(column(&findings, "rule"), [rule], "{fields}");
        assert_eq!(world.text_at(&findings[0]), text);
        assert!(findings[0]["help"].as_str().unwrap().contains(help), "{}", findings[0]);
    }
}

#[test]
fn what_works_gets_no_finding() {
    for fields in [
        "tools: Read Grep\nmodel: OPUS[1m]\neffort: Med\nmaxTurns: \"3\"\nbackground: 'false'\nautoCompactWindow: 200k",
        "tools: []\nmodel: claude-opus-9-1",
        "tools: Read # only\nmodel: haiku #cheap",
        "tools: ExitPlanMode\npermissionMode: plan",
        "disallowedTools: mcp__*, Agent\nhooks:",
    ] {
        assert_eq!(World::with_reviewer(fields).rules(&[]), [""; 0], "{fields}");
    }
    let readme = "# Agents\n\nWrite one like this:\n\n```\n---\nname: a\ndescription: b\n---\n```\n";
    let world =
        World::with(&[(".claude/agents/README.md", readme), (".claude/agents/notes.md", "---\ntitle: Notes\n---\n")]);
    assert_eq!(world.rules(&[]), [""; 0]);
}

#[test]
fn a_file_with_no_text_or_bare_carriage_returns_names_that_cause() {
    let bare = agent("reviewer", "tools: Read").replace('\n', "\r");
    for (text, severity, cause) in [("", "warning", "empty"), (&bare, "error", "carriage return")] {
        let findings = World::with(&[(REVIEWER, text)]).findings(&[]);
        assert_eq!(column(&findings, "severity"), [severity]);
        assert!(findings[0]["message"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn a_bom_and_crlf_move_no_finding() {
    let text = agent("reviewer", "tools: Read, Grpe\nmemory: project");
    let places = |text: &str| World::with(&[(REVIEWER, text)]).findings(&[]);
    assert_eq!(places(&text), places(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
}

#[test]
fn personal_files_are_loaded_but_reported_only_on_request() {
    let world = World::with_reviewer("tools: Read, WebFetch");
    world.write("~/.claude/agents/broken.md", BROKEN);
    world.write("~/.claude/settings.json", r#"{"permissions": {"deny": ["WebFetch"]}}"#);
    assert_eq!(world.rules(&[]), ["tool-unavailable"]);
    assert_eq!(world.rules(&["--all-scopes"]), ["description-missing", "tool-unavailable"]);
    assert_eq!(world.rules(&["--all-scopes", "--isolated"]), [""; 0]);
    assert_eq!(world.rules(&["../home/.claude/agents"]), ["description-missing"]);
}

#[test]
fn isolation_drops_local_settings_and_variables_but_not_named_sources() {
    let mut world = World::with_reviewer("tools: Read\nmodel: opus");
    world.write(".claude/settings.local.json", "{,");
    world.write("../extra/.claude/agents/broken.md", BROKEN);
    world.set("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "1");
    assert_eq!(world.rules(&[]), ["model-overridden", "settings-invalid"]);
    assert_eq!(world.rules(&["--isolated", "--add-dir", "../extra"]), ["description-missing"]);
}

#[test]
fn each_package_is_resolved_with_its_own_settings() {
    let fetcher = agent("fetcher", "tools: Read, WebFetch");
    let mut world = World::with(&[
        (".claude/agents/broken.md", BROKEN),
        (SETTINGS, r#"{"permissions": {"deny": ["Read"]}}"#),
        ("a/.claude/agents/fetcher.md", &fetcher),
        ("b/.claude/agents/fetcher.md", &fetcher),
        ("b/.claude/settings.json", r#"{"permissions": {"deny": ["WebFetch"]}}"#),
    ]);
    assert_eq!(
        column(&world.findings(&["--ignore", "deny-bypassable"]), "path"),
        [".claude/agents/broken.md", "b/.claude/agents/fetcher.md"]
    );
    assert_eq!(world.rules(&["b/.claude/agents/fetcher.md"]), ["tool-unavailable"]);
    world.cwd = world.path("a");
    assert_eq!(world.rules(&[]), ["description-missing"]);
    assert_eq!(world.rules(&["."]), [""; 0]);
}

#[test]
fn an_ignored_claude_folder_counts_but_not_one_in_an_ignored_folder() {
    let world = World::with(&[(".gitignore", ".claude/\nbuild/\n*.md\n")]);
    for folder in ["app", "build", "node_modules/x", ".claude/worktrees/x"] {
        world.write(&format!("{folder}/.claude/agents/broken.md"), BROKEN);
    }
    assert_eq!(column(&world.findings(&[]), "path"), ["app/.claude/agents/broken.md"]);
}

#[test]
fn a_marketplace_judges_each_plugin_with_its_siblings_in_view() {
    let entries = r#"{"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "a", "source": "./a"}, {"name": "b", "source": "./b"},
        {"name": "c", "source": {"source": "github", "repo": "x/y"}}]}"#;
    let world = World::with(&[
        (".claude-plugin/marketplace.json", entries),
        ("a/agents/lead.md", &agent("lead", "tools: Write, Bash, Agent(b:lead, b:nobody)")),
        ("b/agents/lead.md", &agent("lead", "tools: Read")),
    ]);
    let findings = world.findings(&[]);
    assert_eq!(column(&findings, "rule"), ["agent-unknown"]);
    assert_eq!(world.text_at(&findings[0]), "b:nobody");
    assert_eq!(world.findings(&["a/agents/lead.md"]), findings);
}

#[test]
fn a_named_file_or_a_buffer_is_judged_in_context() {
    let world = World::with(&[("drafts/broken.md", BROKEN), (REVIEWER, &agent("reviewer", "tools: Read"))]);
    assert_eq!(world.rules(&["drafts/broken.md"]), ["description-missing"]);
    let run = world.feed(
        &["-", "--stdin-filename", ".claude/agents/new/a.md", "--format", "concise"],
        &agent("reviewer", "tools: Read"),
    );
    assert!(run.stdout.starts_with(".claude/agents/new/a.md:2:7: error[duplicate-name]"), "{}", run.stdout);
    world.run(&["-"]).fails_with(&["--stdin-filename"]);
}

#[test]
fn nothing_to_check_is_a_failure_unless_allowed() {
    let world = World::new();
    world.run(&["check"]).fails_with(&["nothing to check", "shop", "--allow-empty"]);
    world.run(&["check", "absent", "--allow-empty"]).fails_with(&["absent does not exist"]);
    world.run(&["--plugin-dir", "absent"]).fails_with(&["absent is not a folder"]);
    assert_eq!(world.run(&["check", "--allow-empty"]).status, 0);
}

#[test]
fn a_repeated_mistake_stays_quick_to_read() {
    let world = World::with(&[(".claude/agents/broken.md", BROKEN)]);
    (0..200).for_each(|n| {
        world.write(&format!(".claude/agents/a{n}.md"), agent(&format!("reviewer-{n}"), "tools: Read, Grpe"))
    });
    let output = world.run(&[]).stdout;
    assert!(output.lines().count() < 45 && output.contains("199 more in 199 files"), "{output}");
    assert!(output.rfind("error[") > output.rfind("warning["));
    assert_eq!(world.run(&["--verbose"]).stdout.matches("warning[").count(), 200);
    assert!(world.run(&["--statistics"]).stdout.contains("200  warning  tool-unknown"));
}

#[test]
fn the_hook_speaks_only_of_agent_files_with_errors() {
    let world = World::with(&[
        (".claude/agents/broken.md", BROKEN),
        ("docs/broken.md", BROKEN),
        (REVIEWER, &agent("reviewer", "model: haiku")),
    ]);
    let hook = |path: &str| {
        let input =
            serde_json::json!({"cwd": world.cwd, "tool_name": "Write", "tool_input": {"file_path": world.path(path)}});
        world.feed(&["check", "--from-hook"], &input.to_string())
    };
    hook(".claude/agents/broken.md").fails_with(&["error[description-missing]"]);
    for run in [hook("docs/broken.md"), hook(REVIEWER), hook("gone.md"), world.feed(&["--from-hook"], "{}")] {
        assert_eq!((run.status, run.stdout + &run.stderr), (0, String::new()));
    }
    world.write("lineup-lint.toml", "oops");
    assert_eq!((hook("docs/broken.md").status, hook(REVIEWER).status), (0, 2));
}
