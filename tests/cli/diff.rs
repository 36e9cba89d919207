use serde_json::json;

use crate::world::{CONFIG, REVIEWER, SETTINGS, World, agent, column, list};

const ROLE: &str = "[[role]]\nagents = [\"reviewer\"]\nallow = [\"read\"]\n";

fn committed(fields: &str, settings: &str) -> World {
    let world = World::with(&[(REVIEWER, &agent("reviewer", fields)), (SETTINGS, settings), (CONFIG, ROLE)]);
    world.commit();
    world
}

fn escalates(world: &World) -> bool {
    let run = world.run(&["diff", "--fail-on-escalation"]);
    assert!(run.status < 2, "{}", run.stderr);
    run.status == 1
}

#[test]
fn each_way_of_gaining_write_fails_the_role_and_shows_with_its_cause() {
    let denying = r#"{"permissions": {"deny": ["Write", "Edit"]}}"#;
    for (before, settings, after, cause) in [
        ("tools: Read", "{}", "tools: Read\nmemory: project", "added by `memory`"),
        ("tools: Read", "{}", "# nothing", "inherited, for lack of a list"),
        ("tools: Read, Write, Edit", denying, "tools: Read, Write, Edit", "no longer denied in settings"),
    ] {
        let world = committed(before, settings);
        assert_eq!((world.run(&["check"]).status, escalates(&world)), (0, false));
        world.write(REVIEWER, agent("reviewer", after));
        world.write(SETTINGS, "{}");
        let status = world.git(&["status", "--porcelain"]);

        assert!(world.rules(&[]).contains(&"role-exceeded".into()));
        let diff = world.json(&["diff"]);
        assert_eq!(column(list(&diff["agents"]), "id"), ["reviewer"]);
        let gains = list(&diff["agents"][0]["tools_gained"])
            .iter()
            .filter(|gain| gain["tool"] == "Write" || gain["tool"] == "Edit");
        assert_eq!(column(gains, "cause"), [cause, cause]);
        assert!(escalates(&world));
        assert_eq!(world.run(&["diff"]).status, 0);
        assert_eq!(world.git(&["status", "--porcelain"]), status);
    }
}

#[test]
fn only_widenings_escalate() {
    let guard = "tools: Read\nhooks:\n  PreToolUse: [{hooks: [{type: command, command: a}]}]";
    for (before, after, expected) in [
        ("tools: Read, Bash", "tools: Read\nmodel: opus\npermissionMode: plan", false),
        ("tools: Read, LS", "tools: [Read, TodoWrite]", false),
        ("tools: mcp__a", "tools: mcp__a__one", false),
        ("tools: mcp__a__one", "tools: mcp__a", true),
        ("tools: mcp__a\ndisallowedTools: mcp__a__drop", "tools: mcp__a", true),
        ("tools: Read\npermissionMode: plan", "tools: Read", true),
        ("memory: project", "memory: user", true),
        ("tools: Read", "tools: Read\nmcpServers: [db]", true),
        (guard, &guard.replace("command: a", "command: b"), true),
        (guard, "tools: Read", true),
    ] {
        let world = committed(before, "{}");
        world.write(REVIEWER, agent("reviewer", after));
        assert_eq!(escalates(&world), expected, "{before} -> {after}");
    }
}

#[test]
fn only_a_looser_policy_escalates() {
    for (config, expected) in [
        (format!("# why\nrequire-role = true\n{ROLE}hooks = false"), false),
        (ROLE.replace("\"reviewer\"", "\"reviewer\", \"auditor\""), false),
        (format!("{ROLE}[[role]]\nagents = [\"*\"]"), false),
        (format!("[[role]]\nagents = [\"*\"]\n{ROLE}"), true),
        (ROLE.replace("\"read\"", "\"read\", \"web\""), true),
        (format!("exclude = [\".claude\"]\n{ROLE}"), true),
        (format!("known-tools = {{ Write = \"none\" }}\n{ROLE}"), true),
        (format!("{ROLE}[rules]\npolicy = \"warning\""), true),
        (format!("{ROLE}[[overrides]]\nfiles = [\"*\"]\nrules = {{ policy = \"off\" }}"), true),
        (String::new(), true),
    ] {
        let world = committed("tools: Read", "{}");
        world.write(CONFIG, &config);
        assert_eq!(escalates(&world), expected, "{config}");
        assert!(!list(&world.json(&["diff"])["policy"]).is_empty());
    }
}

#[test]
fn every_kind_of_change_is_shown_in_each_format() {
    let world = World::with(&[
        (REVIEWER, &agent("reviewer", "tools: Read, WebFetch\nmodel: haiku")),
        ("web/.claude/agents/old.md", &agent("old", "tools: Read")),
        (SETTINGS, r#"{"permissions": {"deny": ["Bash(rm *)", "Agent(claude)"]}}"#),
    ]);
    world.commit();
    std::fs::remove_dir_all(world.path("web")).unwrap();
    world.write(REVIEWER, agent("reviewer", "tools: Read\nmodel: opus\nmemory: project"));
    world.write(SETTINGS, r#"{"enabledPlugins": {"tools@market": true}}"#);
    world.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    world.write("kit/agents/new.md", agent("new", "tools: Bash"));
    world.write(CONFIG, ROLE);
    insta::assert_snapshot!("human", world.run(&["diff"]).stdout);
    insta::assert_snapshot!("markdown", world.run(&["diff", "HEAD", "--format", "markdown"]).stdout);
    let diff = world.json(&["diff"]);
    assert_eq!(column(list(&diff["agents"]), "status"), ["changed", "changed", "removed", "added"]);
    assert_eq!(
        (&diff["agents"][1]["capabilities_gained"], &diff["agents"][1]["capabilities_lost"]),
        (&json!(["write"]), &json!(["web"]))
    );
}

#[cfg(unix)]
#[test]
fn links_and_submodules_are_read_as_the_revision_had_them() {
    let world = World::with(&[
        ("store/linked.md", &agent("linked", "tools: Read")),
        (".claude/agents/kit/inner.md", &agent("inner", "tools: Read")),
    ]);
    std::os::unix::fs::symlink("../../store", world.path(".claude/agents/shared")).unwrap();
    for arguments in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "inner"]] {
        world.git(&[&["-C", ".claude/agents/kit"], arguments].concat());
    }
    world.commit();
    assert_eq!(world.json(&["diff"])["agents"], json!([]));
    world.write("store/linked.md", agent("linked", "tools: Bash"));
    world.write(".claude/agents/kit/inner.md", agent("inner", "tools: Bash"));
    assert_eq!(column(list(&world.json(&["diff"])["agents"]), "status"), ["changed", "changed"]);
}

#[test]
fn a_revision_that_cannot_be_read_says_what_to_do() {
    let mut world = committed("tools: Read", "{}");
    world.commit();
    for arguments in [&["diff", "absent"][..], &["--new-since", "absent"], &["--config-from=--output=x"]] {
        world.run(arguments).fails_with(&["git knows no revision", "git fetch"]);
    }
    world.git(&["clone", "-q", "--depth", "1", "--no-local", ".", "../shallow"]);
    world.cwd = world.root.join("shallow");
    world.run(&["diff", "HEAD~1"]).fails_with(&["--unshallow"]);
    world.set("PATH", "/absent");
    world.run(&["diff"]).fails_with(&["install git"]);
    world.cwd = world.root.join("home");
    world.run(&["diff"]).fails_with(&["not in a git repository"]);
}

#[test]
fn roles_are_compared_by_what_they_allow() {
    for (before, after, expected) in [
        (r#"allow = ["read"]"#, r#"allow = ["read"]; mcp-servers = ["*"]"#, true),
        (r#"allow = ["mcp__db__query"]; mcp-servers = ["db"]"#, r#"allow = []; mcp-servers = ["db"]"#, true),
        (r#"allow = ["read"]"#, r#"allow = ["Read", "Grep"]"#, false),
        (r#"allow = ["mcp__db"]"#, r#"allow = ["mcp__db__query"]"#, false),
        (r#"models = ["sonnet"]"#, r#"models = ["claude-sonnet-5"]"#, false),
        (r#"models = ["claude-sonnet-5"]"#, r#"models = ["sonnet"]"#, true),
        (r#"mcp-servers = ["d?"]"#, r#"mcp-servers = ["d*"]"#, true),
    ] {
        let role = |keys: &str| format!("[[role]]\nagents = [\"*\"]\n{}", keys.replace("; ", "\n"));
        let world = World::with(&[(REVIEWER, &agent("reviewer", "tools: Read")), (CONFIG, &role(before))]);
        world.commit();
        world.write(CONFIG, role(after));
        assert_eq!(escalates(&world), expected, "{before} -> {after}");
    }
}

#[test]
fn a_change_to_the_settings_is_told_for_each_of_many_alike_agents() {
    let world = World::with(&[(SETTINGS, r#"{"permissions": {"deny": ["Write"]}}"#)]);
    for (id, tools) in [("a", "Read, Write"), ("b", "Read"), ("c", "Write, Read"), ("d", "Read")] {
        world.write(&format!(".claude/agents/{id}.md"), agent(id, &format!("tools: {tools}")));
    }
    world.commit();
    world.write(SETTINGS, "{}");
    assert_eq!(column(list(&world.json(&["diff"])["agents"]), "id"), ["a", "c"]);
}

#[test]
fn the_report_shows_no_internal_key_and_says_where_a_hidden_part_differs() {
    use crate::world::{WORKFLOW, hook, workflow};
    let world = World::with(&[(SETTINGS, &hook("Stop", "", "MODE=a make")), (WORKFLOW, &workflow("prompt: Go."))]);
    world.write(".claude/agents/a.md", agent("a", "tools: Read"));
    world.commit();
    world.write(SETTINGS, hook("Stop", "", "MODE=b make"));
    world.write(".claude/agents/a.md", agent("a", "tools: Read, mcp__context7__query"));
    world
        .write(WORKFLOW, workflow("prompt: Go.\ngithub_token: ${{ secrets.ADMIN }}\nclaude_args: --mcp-config a.json"));
    let said = world.run(&["diff"]).stdout;
    for expected in
        ["a part that is not shown", "`mcp__context7__query` was refused", "flag `--mcp-config`", "secret `ADMIN`"]
    {
        assert!(said.contains(expected), "{expected} in {said}");
    }
    assert!(said.starts_with("Privileges have widened") && !said.contains("`workflow."), "{said}");
}

#[test]
fn what_a_job_gains_around_its_session_is_a_high_risk() {
    use crate::world::{WORKFLOW, workflow};
    let before = workflow("prompt: Go.").replace("    steps:\n", "    environment: review\n    steps:\n");
    let with_step = |step: &str| before.replace("    steps:\n", &format!("    steps:\n      - {step}\n"));
    let checkout = "uses: actions/checkout@v4\n        with: {token: '${{ secrets.ADMIN }}'";
    for (after, status) in [
        (before.replace("    environment: review\n", ""), 1),
        (before.replace("    environment:", "    runs-on: [self-hosted, linux]\n    environment:"), 1),
        (before.replace("prompt: Go.", "show_full_output: true\n          prompt: Go."), 1),
        (before.replace("prompt: Go.", "show_full_output: false\n          prompt: Go."), 0),
        (with_step(&format!("{checkout}}}")), 1),
        (with_step(&format!("{checkout}, persist-credentials: false}}")), 0),
        (with_step("uses: webfactory/ssh-agent@v1"), 1),
        (with_step("run: echo ${{ secrets.ADMIN }} > /home/runner/key"), 1),
    ] {
        let world = World::with(&[(WORKFLOW, &before)]);
        world.commit();
        world.write(WORKFLOW, &after);
        let run = world.run(&["diff", "--fail-on", "high"]);
        assert_eq!(run.status, status, "{after}{}", run.stdout);
    }
}
