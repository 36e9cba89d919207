//! `can --any-route`, `audit`, `harden` and `never`.

use serde_json::json;

use crate::world::{CONFIG, SETTINGS, WORKFLOW, World, column, copy_folder, list, repository_file, workflow};

fn reach(world: &World, call: &str) -> String {
    column(list(&world.json(&["can", "main", call, "--any-route"])["decisions"]), "reach").concat()
}

#[test]
fn audit_fits_the_demo_on_one_screen() {
    let world = World::new();
    copy_folder(&repository_file("fixtures/demo"), &world.cwd);
    let root = world.root.to_string_lossy().replace('\\', "/");
    insta::assert_snapshot!(world.run(&["audit"]).stdout.replace(&root, ""));
    assert!(world.run(&["audit", "--format", "markdown"]).stdout.contains("| `terminal` | `main`"));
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
fn harden_closes_the_effect_and_keeps_every_other_byte() {
    let before = "{\r\n\t\"model\":   \"opus\",\r\n\t\"permissions\": {\"allow\": [\"Bash(python3 *)\"]}\r\n}";
    let world = World::with(&[(SETTINGS, before)]);
    let dry = world.run(&["harden", "Read(.env)"]);
    assert!(dry.stdout.contains("+\t\"sandbox\"") && dry.stderr.contains("bubblewrap"), "{}{}", dry.stdout, dry.stderr);
    assert_eq!((world.read(SETTINGS).as_str(), reach(&world, "Read(.env)").as_str()), (before, "open"));

    assert_eq!(world.run(&["harden", "--write", "Read(.env)"]).status, 0);
    let after = world.read(SETTINGS);
    assert!(
        after.starts_with(
            "{\r\n\t\"model\":   \"opus\",\r\n\t\"permissions\": {\"allow\": [\"Bash(python3 *)\"], \"deny\""
        ),
        "{after}"
    );
    assert!(after.contains("\"failIfUnavailable\": true") && !after.replace("\r\n", "").contains('\n'), "{after}");
    assert_eq!(reach(&world, "Read(.env)"), "closed");
    assert!(world.run(&["harden", "Read(.env)"]).stderr.contains("Nothing to change"));
}

#[test]
fn harden_prefers_a_narrower_rule_and_says_where_no_setting_helps() {
    let world = World::with(&[(SETTINGS, r#"{"permissions": {"allow": ["Bash(git log *)", "Bash(make test)"]}}"#)]);
    world.run(&["harden", "--write", "Bash(./deploy)"]);
    assert_eq!(world.read(SETTINGS), r#"{"permissions": {"allow": ["Bash(make test)"]}}"#);

    let managed = json!({"allowManagedPermissionRulesOnly": true, "sandbox": {"enabled": false}});
    std::fs::write(world.root.join("managed/managed-settings.json"), managed.to_string()).unwrap();
    let run = world.run(&["harden", "--write", "Read(.env)"]);
    assert!(run.status == 1 && run.stderr.contains("No change"), "{}", run.stderr);

    let fresh = World::new();
    assert!(fresh.run(&["harden", "Read(.env)"]).stdout.starts_with("--- /dev/null\n"));
    fresh.run(&["harden", "--write", "Read(.env)"]);
    assert_eq!(reach(&fresh, "Read(.env)"), "closed");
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
