//! What `audit` says of the demo, and `never`.

use crate::world::{CONFIG, SETTINGS, WORKFLOW, World, column, copy_folder, list, repository_file, workflow};

#[test]
fn audit_fits_the_demo_on_one_screen() {
    let world = World::new();
    copy_folder(&repository_file("fixtures/demo"), &world.cwd);
    let root = world.root.to_string_lossy().replace('\\', "/");
    insta::assert_snapshot!(world.run(&["audit"]).stdout.replace(&root, ""));
    assert!(world.run(&["audit", "--format", "markdown", "--matrix"]).stdout.contains("| `terminal` | `main`"));
}

#[test]
fn audit_names_what_runs_by_itself_and_what_it_could_not_read() {
    let world = World::with(&[
        (SETTINGS, r#"{"enabledPlugins": {"kit@m": true}, "statusLine": {"type": "command", "command": "date"}}"#),
        (".claude/settings.local.json", "{,}"),
        (
            ".mcp.json",
            r#"{"mcpServers": {"db": {"command": "npx", "args": ["-y", "db@latest", "--token", "s3cret9A"]}}}"#,
        ),
        (WORKFLOW, &workflow("prompt: Go.\nclaude_args: --allowedTools Bash")),
    ]);
    let audit = world.json(&["audit"]);
    assert_eq!(column(list(&audit["sessions"]), "id"), ["terminal", "auto", "ci:claude:job"]);
    assert_eq!(column(list(&audit["runs_by_itself"]), "kind"), ["server", "setting", "plugin"]);
    assert_eq!(column(list(&audit["unreadable"]), "path"), [".claude/settings.local.json"]);
    let page = world.run(&["audit"]).stdout;
    assert!(
        page.contains("`kit@m`: enabled, but not installed") && page.contains("not pinned") && !page.contains("s3cret"),
        "{page}"
    );
}

#[test]
fn never_fails_until_the_effect_is_closed_and_init_proposes_only_those() {
    let world = World::with(&[(SETTINGS, r#"{"permissions": {"deny": ["Read(.env)"]}}"#)]);
    world.run(&["init"]);
    let written = world.read(CONFIG);
    let never = written.split_once("never = ").unwrap().1;
    assert!(never.contains("Write(~/.bashrc)") && !never.contains("id_rsa") && !never.contains(".env"), "{written}");

    world.write(CONFIG, "[[expect]]\nactors = [\"*\"]\nnever = [\"Read(.env)\"]\n");
    assert!(world.rules(&[]).contains(&"expectation-failed".to_owned()));
    world.run(&["harden", "--write", "Read(.env)"]);
    assert_eq!(world.run(&["check"]).status, 0);
}
