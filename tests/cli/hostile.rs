//! Input that is huge, special or out to do harm. `scripts/stress` runs the largest under caps on memory and time.

use serde_json::json;

use crate::world::{REVIEWER, SETTINGS, World, agent, column};

const OTHER: &str = ".claude/agents/other.md";
const FORMATS: [&str; 6] = ["human", "concise", "json", "sarif", "github", "markdown"];

/// The bad input gives one finding, and a second file is still checked.
#[track_caller]
fn assert_refused(world: &World, rule: &str, reason: &str) {
    world.write(".claude/agents/z.md", agent("z", "tools: Read\nmodel: sonet"));
    let findings = world.findings(&[]);
    assert_eq!(column(&findings, "rule"), [rule, "model-invalid"]);
    assert!(findings[0]["message"].as_str().unwrap().contains(reason), "{}", findings[0]);
    assert_eq!(world.run(&[]).status, 1);
}

#[test]
fn input_past_a_limit_is_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    for (text, rule, reason) in [
        ("x".repeat((1 << 20) + 1), "file-skipped", "larger than 1 MiB"),
        ("\u{0}\u{1}PNG".to_owned(), "file-skipped", "not UTF-8 text"),
        ("---\nname: a\ndescription: \u{0}\n".to_owned(), "frontmatter-missing", "never closed"),
        (agent("a", &format!("x: {}", "[".repeat(100_000))), "frontmatter-invalid", "nests deeper"),
        (
            agent("a", &format!("a0: &a0 [x]\n{}", (1..30).map(level).collect::<String>())),
            "frontmatter-invalid",
            "aliases expand",
        ),
    ] {
        assert_refused(&World::with(&[(OTHER, &text)]), rule, reason);
    }
}

#[cfg(unix)]
#[test]
fn special_files_and_loops_are_refused() {
    for (target, reason) in
        [("other.md", "leads nowhere"), ("/", "contains it"), (".", "contains it"), ("/dev/zero", "not a regular file")]
    {
        let world = World::with(&[(".claude/agents/.keep", "")]);
        std::os::unix::fs::symlink(target, world.path(OTHER)).unwrap();
        assert_refused(&world, "file-skipped", reason);
    }
    let world = World::with(&[(".claude/agents/.keep", "")]);
    assert!(std::process::Command::new("mkfifo").arg(world.path(OTHER)).status().unwrap().success());
    assert_refused(&world, "file-skipped", "not a regular file");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_name_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let world = World::with_reviewer("tools: Read");
    let path = world.path(".claude/agents").join(std::ffi::OsStr::from_bytes(b"caf\xe9.md"));
    std::fs::write(&path, agent("a", "tools: Read, LS\nmodel: sonet")).unwrap();
    world.commit();
    assert!(FORMATS.iter().all(|format| world.run(&["--format", format]).status == 1));
    assert_eq!((world.run(&["--new-since", "HEAD"]).status, world.run(&["--fix", "--unsafe-fixes"]).status), (0, 0));
    assert_eq!(std::fs::read_to_string(path).unwrap(), agent("a", "tools: Read\nmodel: sonnet"));
}

#[test]
fn a_flood_of_findings_is_counted_and_its_error_is_kept() {
    let names: Vec<_> = (0..5000).map(|n| format!("t{n}")).collect();
    let world = World::with_reviewer(&format!("tools: Read, {}\nmodel: sonet", names.join(", ")));
    let report = world.json(&["check"]);
    assert_eq!((&report["summary"]["notes"], &report["summary"]["omitted"]), (&json!(4999), &json!(4901)));
    assert_eq!(report["findings"][99]["rule"], "model-invalid");
    assert!(world.run(&["--verbose"]).stdout.lines().all(|line| line.chars().count() < 200));
}

#[test]
fn a_long_chain_of_tasks_needs_no_stack() {
    let world = World::new();
    (0..3000).for_each(|n| {
        world.write(
            &format!("~/.claude/tasks/t/{n}.json"),
            json!({"blockedBy": [((n + 1) % 3000).to_string()]}).to_string(),
        )
    });
    let findings = world.findings(&["--all-scopes"]);
    assert!(findings.len() == 1 && findings[0]["message"].as_str().unwrap().ends_with("cycle of 3000 tasks"));
}

fn every_output(world: &World) -> Vec<String> {
    let checks = FORMATS.map(|format| vec!["check", "--verbose", "--show-notes", "--format", format]);
    let reports =
        ["agents", "teams", "diff"].into_iter().flat_map(|command| [vec![command], vec![command, "--format", "json"]]);
    let others =
        [vec!["agents", "reviewer"], vec!["diff", "--format", "markdown"], vec!["--dry-run", "--unsafe-fixes"]];
    checks
        .into_iter()
        .chain(reports)
        .chain(others)
        .map(|arguments| world.run(&arguments))
        .map(|run| run.stdout + &run.stderr)
        .collect()
}

#[test]
fn escapes_and_direction_marks_never_reach_the_terminal() {
    let world = World::new();
    world.commit();
    let nasty = "\x1b[2J\u{9b}\u{202e}\x07";
    world.write(REVIEWER, format!("---\nname: reviewer\ndescription: {nasty}: x\ntools: Read, a{nasty}, mcp__{nasty}\nmodel: x{nasty}\nk{nasty}: v\n---\nx"));
    world.write(OTHER, agent(&format!("b{nasty}"), "color: x"));
    for output in every_output(&world) {
        assert!(!output.contains(['\x1b', '\u{9b}', '\u{202e}', '\x07']), "{output:?}");
    }
}

#[test]
fn secrets_appear_in_no_output() {
    let hook = r#""hooks": {"Stop": [{"hooks": [{"type": "command", "command": "K=hunter2 sh ./gone.sh hunter2"}]}]}"#;
    let server = "mcpServers:\n  - a: {type: x, headers: {K: hunter2}}\n  - b:\n      env:\n\t\t\t\tK: hunter2\n\t\t\t\tL: hunter2\n      command: x";
    for (settings, fields) in [
        (
            format!(
                r#"{{"env": {{"K": "hunter2", "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "hunter2"}}, "teammateMode": "x", {hook}}}"#
            ),
            server,
        ),
        (
            "{\"env\": {\n\"K\": \"hunter2\",\n}}".to_owned(),
            "mcpServers:\n  - a:\n      headers:\n        K: hunter2: \"\n  x",
        ),
        (
            "{\"env\": {\"K\": hunter2}} // hunter2".to_owned(),
            "mcpServers: [{a: {env: {K: hunter2}, command: x}}\ntools: Read",
        ),
        ("{\"env\": \"K=hunter2\"}".to_owned(), "mcpServers:\n  a:\n    headers: {K: hunter2}\ntools: Read, LS"),
        ("{\"env\": {\"K\": \"hunter2\\q\"}}".to_owned(), "mcpServers:\n  - env: {K: hunter2}\n    command: x"),
    ] {
        let world = World::new();
        world.commit();
        world.write(SETTINGS, &settings);
        world.write(REVIEWER, agent("reviewer", fields));
        assert!(world.findings(&[]).len() >= 2);
        every_output(&world).iter().for_each(|output| assert!(!output.contains("hunter2"), "{output}"));
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let world = World::with_reviewer("model: sonet");
    for (arguments, status) in [(&["check"][..], 1), (&["agents"], 0), (&["completions", "bash"], 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = world.lint(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(status), Vec::new()));
    }
}

#[test]
fn every_command_that_answers_names_settings_that_were_dropped() {
    let world = World::with_reviewer("tools: Read");
    world.write(SETTINGS, r#"{"permissions": {"deny": ["Read(.env)"],}}"#);
    for command in
        [&["can", "main", "Read(.env)"][..], &["agents"], &["skills"], &["teams"], &["suggest"], &["audit"], &["init"]]
    {
        let run = world.run(command);
        assert!((run.stdout + &run.stderr).contains(SETTINGS), "{command:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_write_past_the_file_size_limit_fails_and_leaves_nothing() {
    let world = World::with_reviewer("tools: Read, Read");
    let mut command = world.command("sh");
    let status = command
        .args(["-c", "ulimit -f 0; exec \"$0\" check --fix", env!("CARGO_BIN_EXE_lineup-lint")])
        .output()
        .unwrap()
        .status;
    assert_eq!(status.code(), Some(2));
    assert_eq!(std::fs::read_dir(world.path(".claude/agents")).unwrap().count(), 1);
    assert!(world.read(REVIEWER).contains("Read, Read"));
}
