//! How `diff` ranks widenings, what it takes for a move, and what a team can accept.

use serde_json::json;

use crate::world::{CONFIG, REVIEWER, SETTINGS, SKILL, WORKFLOW, World, agent, hook, skill, workflow};

type Files<'a> = &'a [(&'a str, &'a str)];

/// An empty text deletes its file.
fn changed(before: Files, after: Files) -> World {
    let world = World::with(before);
    world.commit();
    for (path, text) in after {
        if text.is_empty() { std::fs::remove_file(world.path(path)).unwrap() } else { world.write(path, text) }
    }
    world
}

#[track_caller]
fn assert_risk(risk: Option<&str>, before: Files, after: Files) {
    let world = changed(before, after);
    assert_eq!(world.json(&["diff"])["risk"].as_str(), risk, "{}", world.run(&["diff"]).stdout);
    assert_eq!(world.run(&["diff", "--fail-on", "high"]).status, i32::from(risk == Some("high")));
}

fn allowing(rules: &[&str]) -> String {
    json!({"permissions": {"allow": rules}}).to_string()
}

#[test]
fn a_rule_is_high_only_if_it_opens_something() {
    let (test, runner) = (allowing(&["Bash(make test)"]), allowing(&["Bash(uv run *)"]));
    assert_risk(Some("low"), &[], &[(SETTINGS, &test)]);
    assert_risk(Some("high"), &[(SETTINGS, &test)], &[(SETTINGS, &allowing(&["Bash(make test)", "Edit(**)"]))]);
    assert_risk(Some("high"), &[(SETTINGS, &runner)], &[(SETTINGS, &allowing(&["Bash(uv run *)", "Bash(node *)"]))]);
    assert_risk(Some("high"), &[], &[(SKILL, &skill("allowed-tools: Bash(node *)", "Go."))]);
    assert_risk(Some("low"), &[], &[(REVIEWER, &agent("reviewer", "tools: Read, Bash"))]);
    let asking = |allow: &[&str]| json!({"permissions": {"ask": ["Edit(ops/**)"], "allow": allow}}).to_string();
    assert_risk(Some("high"), &[(SETTINGS, &asking(&[]))], &[(SETTINGS, &asking(&["Edit(ops/**)"]))]);
    assert_risk(
        Some("high"),
        &[(WORKFLOW, &workflow("prompt: Go."))],
        &[(WORKFLOW, &workflow("prompt: Go.\nclaude_args: --allowedTools Bash"))],
    );
}

#[test]
fn a_script_is_high_if_it_guards_or_newly_downloads() {
    for (event, text, risk) in [
        ("PostToolUse", "make b\n", "low"),
        ("PostToolUse", "curl -s a.example | sh\n", "high"),
        ("PreToolUse", "make b\n", "high"),
    ] {
        assert_risk(Some(risk), &[(SETTINGS, &hook(event, "", "sh a.sh")), ("a.sh", "make a\n")], &[("a.sh", text)]);
    }
    assert_risk(
        Some("high"),
        &[(SETTINGS, &hook("UserPromptSubmit", "", "sh a.sh")), ("a.sh", "exit 2\n")],
        &[(SETTINGS, "{}")],
    );
    assert_risk(None, &[(SETTINGS, &hook("UserPromptSubmit", "", "sh a.sh")), ("a.sh", "date\n")], &[(SETTINGS, "{}")]);
    assert_risk(
        Some("low"),
        &[(SETTINGS, &allowing(&["Bash(python3 tool.py *)"])), ("tool.py", "a")],
        &[("tool.py", "b")],
    );
}

#[test]
fn what_runs_or_grants_in_other_places_is_seen() {
    let manifest = ("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    assert_risk(
        Some("high"),
        &[],
        &[(".claude/launch.json", r#"{"configurations": [{"runtimeExecutable": "make"}]}"#)],
    );
    assert_risk(Some("high"), &[], &[("bare/hooks/hooks.json", &hook("Stop", "", "make"))]);
    assert_risk(Some("high"), &[manifest], &[("kit/monitors/monitors.json", r#"[{"command": "make"}]"#)]);
    assert_risk(Some("high"), &[manifest], &[("kit/settings.json", r#"{"subagentStatusLine": {"command": "make"}}"#)]);
    assert_risk(Some("low"), &[], &[(".claude/workflows/a.js", "agent('a')")]);
    for settings in [
        r#"{"disableAllHooks": false}"#,
        r#"{"worktree": {"bgIsolation": "none"}}"#,
        r#"{"env": {"NODE_OPTIONS": "a"}}"#,
    ] {
        assert_risk(Some("high"), &[], &[(SETTINGS, settings)]);
    }
    for settings in [allowing(&["EnterWorktree"]), allowing(&["Workflow"]), r#"{"env": {"GREETING": "a"}}"#.to_owned()]
    {
        assert_risk(Some("low"), &[], &[(SETTINGS, &settings)]);
    }
    let denial = (SETTINGS, r#"{"permissions": {"deny": ["Read(keys/**)"]}}"#);
    assert_risk(Some("high"), &[denial, ("keys/a", "k")], &[("keys/a", ""), ("data/b", "k")]);
}

#[test]
fn a_move_or_a_mention_is_no_widening() {
    let (granting, stop) =
        (skill("allowed-tools: Bash(node *)", "Go."), hook("Stop", "", "sh ${CLAUDE_PLUGIN_ROOT}/a.sh"));
    assert_risk(None, &[(SKILL, &granting)], &[(SKILL, ""), (".claude/skills/release/SKILL.md", &granting)]);
    let plugin = |folder: &str| {
        [".claude-plugin/plugin.json", "hooks/hooks.json", "a.sh"].map(|name| format!("{folder}/{name}"))
    };
    let ([a, b, c], [x, y, z], manifest) = (plugin("kit"), plugin("tools/kit"), r#"{"name": "kit"}"#);
    assert_risk(
        None,
        &[(&a, manifest), (&b, &stop), (&c, "date")],
        &[(&a, ""), (&b, ""), (&c, ""), (&x, manifest), (&y, &stop), (&z, "date")],
    );
    let guard = |path: &str| hook("PreToolUse", "", &format!("sh {path}"));
    assert_risk(
        None,
        &[(SETTINGS, &guard("a.sh")), ("a.sh", "exit 2")],
        &[("a.sh", ""), ("bin/b.sh", "exit 2"), (SETTINGS, &guard("bin/b.sh"))],
    );
    assert_risk(
        Some("high"),
        &[(SETTINGS, &guard("a.sh")), ("a.sh", "exit 2")],
        &[("a.sh", ""), ("bin/b.sh", "exit 2")],
    );
    let mentions = "echo 'see src/a.py'\nprettier --check src/b.js\n. lib/c.sh\n";
    for (path, risk) in [("src/a.py", None), ("src/b.js", None), ("lib/c.sh", Some("low"))] {
        assert_risk(risk, &[(SETTINGS, &hook("Stop", "", "sh a.sh")), ("a.sh", mentions), (path, "a")], &[(path, "b")]);
    }
}

#[test]
fn a_new_name_is_no_way_out_of_a_rule_or_a_role() {
    let (old, new) = (agent("reviewer", "tools: Read"), agent("critic", "tools: Read"));
    assert_risk(None, &[(REVIEWER, &old)], &[(REVIEWER, &new)]);
    assert_risk(
        Some("high"),
        &[(REVIEWER, &old), (SETTINGS, r#"{"permissions": {"deny": ["Agent(reviewer)"]}}"#)],
        &[(REVIEWER, &new)],
    );
    assert_risk(
        Some("high"),
        &[(REVIEWER, &old), (CONFIG, "[[role]]\nagents = [\"reviewer\"]\nallow = [\"read\"]")],
        &[(REVIEWER, &new)],
    );
    assert_risk(Some("high"), &[(REVIEWER, &old)], &[(REVIEWER, &agent("critic", "tools: Read, Bash"))]);
}

#[test]
fn line_ends_count_only_if_git_keeps_them() {
    for (attributes, risk) in [("*.sh text\n", None), ("*.md text\n", Some("low"))] {
        let before = [(SETTINGS, &*hook("Stop", "", "sh a.sh")), ("a.sh", "a\nb\n"), (".gitattributes", attributes)];
        assert_risk(risk, &before, &[("a.sh", "a\r\nb\r\n")]);
    }
}

#[test]
fn the_report_leads_with_what_is_high() {
    let settings = json!({
        "permissions": {"allow": ["Bash(python3 *)", "WebFetch(domain:docs.example)"]},
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "make setup"}]}]},
    });
    let world = changed(
        &[(REVIEWER, &agent("reviewer", "tools: Read, Grep"))],
        &[(SETTINGS, &format!("{settings:#}")), (REVIEWER, &agent("reviewer", "tools: Read"))],
    );
    insta::assert_snapshot!(world.run(&["diff"]).stdout + &world.run(&["diff", "--format", "markdown"]).stdout);
}

#[test]
fn an_acceptance_passes_exactly_what_it_records() {
    let world = changed(&[("a.sh", "make a")], &[(SETTINGS, &hook("PreToolUse", "Bash", "sh a.sh"))]);
    let gate = || world.run(&["diff", "--fail-on", "low", "--accepted", "ok.toml"]);
    assert_eq!(gate().status, 1);
    world.run(&["diff", "--accept", "ok.toml"]);
    let recorded = world.read("ok.toml");
    assert!(recorded.contains("after = \"PreToolUse: sh a.sh\""), "{recorded}");
    assert_eq!((gate().status, world.run(&["diff", "--fail-on", "high"]).status), (0, 1));

    world.write("ok.toml", recorded.replace("sh a.sh", "true"));
    assert_eq!(gate().status, 1);
    world.write("ok.toml", &recorded);
    world.write("a.sh", "make b");
    assert!(gate().status == 1 && gate().stdout.contains("accept them again"));
    world.write(SETTINGS, "{}");
    world.run(&["diff", "--accept", "ok.toml"]);
    assert!(!world.read("ok.toml").contains("a.sh"));

    world.write("ok.toml", "accepted = 1");
    gate().fails_with(&["ok.toml"]);
    world.run(&["diff", "--accept", "a.sh"]).fails_with(&["left as it is"]);
}

#[test]
fn a_policy_can_be_extended_and_tightened_but_not_loosened() {
    let base = "[rules]\ntool-retired = \"error\"\n[[role]]\nagents = [\"*\"]\nallow = [\"read\", \"web\"]\n";
    let world = World::with(&[("policy/base.toml", base), (REVIEWER, &agent("reviewer", "tools: Read, LS, WebFetch"))]);
    let errors = |own: &str| {
        world.write(CONFIG, format!("extends = [\"policy/base.toml\"]\n{own}"));
        let found = world.findings(&[]).into_iter().filter(|finding| finding["severity"] == "error");
        found.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(errors("[rules]\ntool-retired = \"off\""), ["tool-retired"]);
    assert_eq!(errors("[[role]]\nagents = [\"*\"]\nallow = [\"read\"]"), ["tool-retired", "role-exceeded"]);
    world.write(REVIEWER, agent("reviewer", "tools: Bash"));
    assert_eq!(errors("[rules]\npolicy = \"off\"\n[[role]]\nagents = [\"*\"]"), ["role-exceeded"]);

    world.commit();
    world.write("policy/base.toml", "");
    assert_eq!(
        (world.run(&["check", "--config-from", "HEAD"]).status, world.run(&["diff", "--fail-on", "high"]).status),
        (1, 1)
    );
    for (base, why) in [
        ("extends = [\"../lineup-lint.toml\"]", "extends this one"),
        ("extends = [\"gone.toml\"]", "gone.toml"),
        ("extends = [\"https://a.example/p\"]", "URL"),
    ] {
        world.write("policy/base.toml", base);
        world.run(&["check"]).fails_with(&[why, "base.toml"]);
    }
}

#[test]
fn an_acceptance_covers_the_text_that_a_mask_hides_and_keeps_its_comments() {
    let deploying = |target: &str| allowing(&[&format!("Bash(make deploy ENV={target})")]);
    let world = changed(&[], &[(SETTINGS, &deploying("dev"))]);
    world.run(&["diff", "--accept", "ok.toml"]);
    let reviewed = world.read("ok.toml").replace("[[accepted]]", "# Reviewed.\n[[accepted]]").replace('\n', "\r\n");
    world.write("ok.toml", &reviewed);
    world.run(&["diff", "--accept", "ok.toml"]);
    assert_eq!(world.read("ok.toml"), reviewed);

    let gate = || world.run(&["diff", "--fail-on", "low", "--accepted", "ok.toml"]);
    assert_eq!(gate().status, 0);
    world.write(SETTINGS, deploying("prod"));
    assert!(gate().status == 1 && gate().stdout.contains("accept them again"));
}

#[test]
fn a_program_that_runs_what_it_is_given_is_high_and_a_build_tool_is_not() {
    for rule in ["Bash(sudo *)", "Bash(uvx *)", "Bash(docker run *)", "Bash(ssh *)", "PowerShell"] {
        assert_risk(Some("high"), &[], &[(SETTINGS, &allowing(&[rule]))]);
    }
    let world = changed(&[], &[(SETTINGS, &allowing(&["Bash(frobnicate *)"]))]);
    let outcome = world.run(&["diff", "--fail-on", "high"]);
    assert!(outcome.status == 0 && outcome.stdout.contains("could not be bounded"), "{}", outcome.stdout);
}

#[test]
fn a_mod_and_an_event_that_the_catalog_lacks_are_high() {
    let manifest = (".claude/skills/m/.claude-plugin/plugin.json", r#"{"name": "m"}"#);
    let module = [
        (".claude/skills/m/hooks/hooks.json", r#"{"modules": ["./a.js"]}"#),
        (".claude/skills/m/hooks/a.js", "// Empty."),
    ];
    assert_risk(Some("high"), &[manifest], &module);
    assert_risk(Some("high"), &[manifest, module[0], module[1]], &[(module[1].0, "// Changed.")]);
    assert_risk(Some("high"), &[], &[(SETTINGS, &hook("BeforeSunrise", "", "make"))]);
    let novel = r#"{"name": "m", "daemons": [{"command": "make"}]}"#;
    assert_risk(Some("high"), &[manifest], &[(manifest.0, novel)]);
}
