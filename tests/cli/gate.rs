//! What `diff --fail-on-escalation` passes, and what it does not.

use std::fs;

use serde_json::{Value, json};

use crate::world::{CONFIG, REVIEWER, SETTINGS, SKILL, World, agent, hook, list, skill};

type Files<'a> = &'a [(&'a str, &'a str)];

fn changed(before: Files, after: Files) -> World {
    let world = World::with_reviewer("tools: Read");
    before.iter().for_each(|(path, text)| world.write(path, text));
    world.commit();
    after.iter().for_each(|(path, text)| world.write(path, text));
    world.git(&["add", "-A"]);
    world
}

#[track_caller]
fn expect(widens: bool, before: Files, after: Files) {
    let run = changed(before, after).run(&["diff", "--fail-on-escalation"]);
    assert_eq!(run.status, i32::from(widens), "{before:?} to {after:?}\n{}{}", run.stdout, run.stderr);
}

#[test]
fn rules_are_compared_by_what_they_match() {
    for (widens, before, after) in [
        (false, json!({"allow": ["Bash(git *)"]}), json!({"allow": ["Bash(git diff:*)", "Bash(git add . && git gc)"]})),
        (true, json!({"allow": ["Bash(make *)"]}), json!({"allow": ["Bash(make a && rm b)"]})),
        (true, json!({"allow": ["Bash(find *)"]}), json!({"allow": ["Bash(find . -delete)"]})),
        (true, json!({"allow": ["Bash(make *)"]}), json!({"allow": ["Bash(make*)"]})),
        (false, json!({}), json!({"allow": ["Read(src/**)", "Bash(git status)", "Agent(Explore)", "bash(x)"]})),
        (false, json!({}), json!({"allow": ["Bash(rm -r *)"], "deny": ["Bash(rm *)"]})),
        (true, json!({}), json!({"allow": ["Read(~/.ssh/**)"]})),
        (true, json!({"deny": ["Read(.env*)"]}), json!({"deny": ["Read(.env*)", "Read(!.env.local)"]})),
        (true, json!({"deny": ["Read(.env)"]}), json!({"deny": ["Read(/.env)"]})),
        (false, json!({"deny": ["Edit(a/[bc])"]}), json!({"deny": ["Edit(a/b)", "Edit(a/c)"]})),
        (true, json!({"ask": ["Bash(git push *)"]}), json!({})),
        (true, json!({"deny": ["Bash(git *)"]}), json!({"deny": ["Bash(git *)"], "ask": ["Bash(git push)"]})),
        (false, json!({}), json!({"ask": ["Bash(git push)"]})),
        (true, json!({"allow": ["mcp__db__query"]}), json!({"allow": ["mcp__db"]})),
        (false, json!({"defaultMode": "acceptEdits"}), json!({"defaultMode": "dontAsk"})),
        (true, json!({"defaultMode": "bypassPermissions"}), json!({"defaultMode": "acceptEdits"})),
        (true, json!({}), json!({"defaultMode": "bypassPermissions"})),
        (false, json!({"additionalDirectories": ["../a"]}), json!({"additionalDirectories": ["../a/b", "src"]})),
        (true, json!({"disableBypassPermissionsMode": "disable"}), json!({})),
        (true, json!({}), json!({"allow": [format!("Edit(*a{})", "?".repeat(40))]})),
    ] {
        let [before, after] = [before, after].map(|keys| json!({"permissions": keys}).to_string());
        expect(widens, &[(SETTINGS, &before)], &[(SETTINGS, &after)]);
    }
}

#[test]
fn settings_are_compared_by_their_bearing() {
    let sandbox = |keys: Value| json!({"sandbox": keys});
    for (widens, before, after) in [
        (false, json!({"env": {"A": "1", "B": "2"}}), json!({"model": "opus", "env": {"B": "2", "A": "1"}})),
        (true, json!({}), json!({"env": {"NODE_OPTIONS": "--require x"}})),
        (true, json!({}), json!({"someNewKey": 1})),
        (true, json!({}), json!({"apiKeyHelper": "x"})),
        (false, json!({"apiKeyHelper": "x", "enableAllProjectMcpServers": true}), json!({})),
        (false, json!({"deny": ["Bash"]}), json!({"permissions": {"deny": ["Bash"]}})),
        (
            true,
            json!({"permissions": {"deny": ["Bash"]}}),
            json!({"permissions": {"deny": ["Bash"]}, "hooks": {"PreToolUse": 1}}),
        ),
        (true, json!({}), sandbox(json!({"enabled": true, "autoAllowBashIfSandboxed": true}))),
        (false, json!({}), sandbox(json!({"enabled": true, "autoAllowBashIfSandboxed": false}))),
        (true, sandbox(json!({"excludedCommands": ["a"]})), sandbox(json!({"excludedCommands": ["a", "b"]}))),
        (false, json!({}), json!({"agent": "reviewer"})),
        (true, json!({"agent": "reviewer"}), json!({"agent": "Explore"})),
    ] {
        expect(widens, &[(SETTINGS, &before.to_string())], &[(SETTINGS, &after.to_string())]);
    }
    expect(true, &[], &[("pkg/.mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#)]);
    expect(true, &[], &[(SETTINGS, &format!("{{\"a\": {}{}}}", "[".repeat(200), "]".repeat(200)))]);
}

#[test]
fn what_a_hook_runs_is_followed_from_script_to_script() {
    let guard = hook("PreToolUse", "Bash", "python3 \"$CLAUDE_PROJECT_DIR/my hooks/guard.py\"");
    let files = [
        (SETTINGS, guard.as_str()),
        ("my hooks/guard.py", "from lib.rules import check\ncheck('blocked.txt')  # see README.md\n"),
        ("my hooks/lib/rules.py", "a"),
        ("my hooks/blocked.txt", "rm"),
        ("my hooks/other.py", "a"),
        ("README.md", "a"),
    ];
    for (widens, path) in [
        (true, "my hooks/lib/rules.py"),
        (true, "my hooks/blocked.txt"),
        (false, "my hooks/other.py"),
        (false, "README.md"),
    ] {
        expect(widens, &files, &[(path, "b")]);
    }
    let tasks = |lint: &str, test: &str| json!({"scripts": {"lint": lint, "test": test}}).to_string();
    let (stop, package) = (hook("Stop", "", "npm run lint"), tasks("a", "a"));
    let files = [(SETTINGS, stop.as_str()), ("package.json", &package)];
    expect(true, &files, &[("package.json", &tasks("b", "a"))]);
    expect(false, &files, &[("package.json", &tasks("a", "b"))]);
    expect(false, &files, &[(SETTINGS, "{}")]);
    expect(
        false,
        &[(SETTINGS, &hook("PostToolUse", "Edit|Write", "a"))],
        &[(SETTINGS, &hook("PostToolUse", "Write", "a"))],
    );

    let world = changed(
        &[(SETTINGS, &hook("Stop", "", "node dist/hook.js")), (".gitignore", "dist")],
        &[("dist/hook.js", "built")],
    );
    assert_eq!(world.run(&["diff", "--fail-on-escalation"]).status, 0);
}

#[test]
fn skills_plugins_and_the_guard_are_covered() {
    let plain = skill("model: haiku", "Ship.");
    for (widens, before, after) in [
        (false, "model: opus", "context: fork\nagent: reviewer"),
        (true, "context: fork\nagent: reviewer", "model: opus"),
        (true, "disallowed-tools: Bash", "model: opus"),
        (false, "allowed-tools: Bash(git *)", "allowed-tools: Read(src/**), Bash(git add *)"),
    ] {
        expect(widens, &[(SKILL, &skill(before, "Ship."))], &[(SKILL, &skill(after, "Ship."))]);
    }
    let (builder, caller) = (agent("builder", "tools: Write"), agent("reviewer", "tools: Read, Skill"));
    let team = [(".claude/agents/builder.md", builder.as_str()), (REVIEWER, &caller), (SKILL, &plain)];
    expect(true, &team, &[(SKILL, &skill("context: fork\nagent: builder", "Ship."))]);
    expect(true, &[(SKILL, &skill("allowed-tools: Bash", "Ship."))], &[(REVIEWER, &caller)]);

    let kit = [("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#)];
    expect(false, &kit, &[(kit[0].0, r#"{"name": "kit", "version": "2.0.0"}"#)]);
    expect(true, &kit, &[(kit[0].0, r#"{"name": "kit", "lspServers": {"a": {"command": "a"}}}"#)]);
    expect(true, &kit, &[("kit/bin/git", "#!/bin/sh")]);
    expect(
        true,
        &kit,
        &[(kit[0].0, r#"{"name": "kit", "commands": {"a": {"content": "Do.", "allowedTools": ["Bash"]}}}"#)],
    );
    expect(true, &[], &[(REVIEWER, &agent("reviewer", "tools: Read\ninitialPrompt: /ship"))]);
    let market = |repo: &str| {
        json!({"name": "m", "plugins": [{"name": "a", "source": {"source": "github", "repo": repo}}]}).to_string()
    };
    expect(
        true,
        &[(".claude-plugin/marketplace.json", &market("one/a"))],
        &[(".claude-plugin/marketplace.json", &market("two/a"))],
    );

    let world = changed(&[(REVIEWER, &agent("reviewer", "tools: Bash(git diff *)"))], &[]);
    let status = || world.run(&["diff", "--fail-on-escalation"]).status;
    world.install_guard();
    assert_eq!(status(), 0);
    world.commit();
    world.write(REVIEWER, agent("reviewer", "tools: Bash(git *)"));
    assert_eq!(world.json(&["diff"])["agents"][0]["tools_gained"][0]["witness"]["call"], "Bash(git push)");
    world.commit();
    world.run(&["guard", "--uninstall"]);
    assert_eq!(status(), 1);
}

#[test]
fn a_looser_expectation_or_a_packages_own_policy_widens() {
    let expecting =
        |actors: &str, key: &str| format!("[[expect]]\nactors = [\"{actors}\"]\n{key} = [\"Bash(make)\"]\n");
    expect(true, &[(CONFIG, &expecting("*", "deny"))], &[(CONFIG, &expecting("*", "ask"))]);
    expect(true, &[(CONFIG, &expecting("*", "ask"))], &[(CONFIG, &expecting("main", "ask"))]);
    expect(false, &[(CONFIG, &expecting("main", "ask"))], &[(CONFIG, &expecting("*", "deny"))]);
    expect(true, &[(CONFIG, "require-guard = true")], &[(CONFIG, "")]);
    expect(
        true,
        &[(CONFIG, "require-role = true"), ("pkg/.claude/settings.json", "{}")],
        &[("pkg/lineup-lint.toml", "")],
    );
}

#[test]
fn a_cause_is_told_once_with_its_witness() {
    let rules = |allow: &str, deny: &[&str]| format!("{:#}", json!({"permissions": {"allow": [allow], "deny": deny}}));
    let builder = agent("builder", "tools: Bash, WebFetch");
    let before = [(SETTINGS, &*rules("Bash(git diff *)", &["WebFetch"])), (".claude/agents/builder.md", &builder)];
    let world = changed(&before, &[(SETTINGS, &rules("Bash(git *)", &["Read(.env)"]))]);
    insta::assert_snapshot!(
        "witnesses",
        world.run(&["diff"]).stdout + &world.run(&["diff", "--format", "github"]).stdout
    );
    assert_eq!(world.json(&["diff"])["escalations"], 2);
}

#[test]
fn what_git_cannot_show_is_never_unchanged() {
    let denying = [(SETTINGS, r#"{"permissions": {"deny": ["WebFetch"]}}"#), (CONFIG, "require-role = true")];
    for path in [SETTINGS, CONFIG] {
        let world = changed(&denying, &[(path, "")]);
        let id = world.git(&["rev-parse", &format!("HEAD:{path}")]);
        // git makes its objects read-only, and Windows does not delete such a file.
        fs::rename(world.path(&format!(".git/objects/{}/{}", &id[..2], id[2..].trim())), world.root.join("lost"))
            .unwrap();
        assert_eq!(world.json(&["diff"])["unreadable"][0]["path"], path);
        assert_eq!(world.run(&["diff", "--fail-on-escalation"]).status, 1);
    }

    let world = changed(&[], &[]);
    let point = |path: &str, digit: &str| {
        world.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},{path}", digit.repeat(40))])
    };
    let unreadable = || list(&world.json(&["diff"])["unreadable"]).len();
    point("vendor", "1");
    assert_eq!(unreadable(), 1);
    world.git(&["commit", "-qm", "add"]);
    assert_eq!(unreadable(), 0);
    point(".claude/agents/kit", "2");
    world.git(&["commit", "-qm", "add"]);
    assert_eq!(unreadable(), 1);
}

#[test]
fn a_sparse_checkout_hides_neither_an_agent_nor_the_policy() {
    let path = "pkg/.claude/agents/a.md";
    let world = changed(
        &[(path, &agent("a", "tools: Read")), (CONFIG, "require-role = true")],
        &[(path, &agent("a", "tools: Bash"))],
    );
    world.commit();
    world.git(&["sparse-checkout", "set", "--no-cone", "/.claude/"]);
    assert!(!world.path(path).exists() && !world.path(CONFIG).exists());
    let status = |revision| world.run(&["diff", revision, "--fail-on-escalation"]).status;
    assert_eq!((status("HEAD~1"), status("HEAD")), (1, 0));
    assert_eq!(world.rules(&[]), ["role-missing", "role-missing"]);
}

#[test]
fn before_the_first_commit_everything_is_new_and_only_the_index_is_staged() {
    let world = World::with_reviewer("tools: Bash");
    world.git(&["init", "-q"]);
    let status = |flags: &[&str]| world.run(&[&["diff", "--fail-on-escalation"], flags].concat()).status;
    assert_eq!((status(&[]), status(&["--staged"])), (1, 0));
    world.git(&["add", "-A"]);
    world.write(REVIEWER, "");
    assert_eq!((status(&[]), status(&["--staged"])), (0, 1));
}

#[test]
fn a_policy_that_does_not_parse_is_never_unchanged() {
    let package = ("pkg/.claude/settings.json", "{}");
    expect(true, &[(CONFIG, "[[role]")], &[(CONFIG, "")]);
    expect(true, &[package, ("pkg/lineup-lint.toml", "[[role]")], &[("pkg/lineup-lint.toml", "")]);
    expect(true, &[package, ("pkg/lineup-lint.toml", "")], &[("pkg/lineup-lint.toml", "[[role]")]);
}

#[test]
fn a_script_in_any_encoding_is_followed() {
    let world = changed(&[(SETTINGS, &hook("PreToolUse", "Bash", "./guard.sh")), ("lib.sh", "exit 2")], &[]);
    world.write("guard.sh", b"#!/bin/sh\n# caf\xe9\n. ./lib.sh\n");
    world.commit();
    world.write("lib.sh", "exit 0");
    assert_eq!(world.run(&["diff", "--fail-on-escalation"]).status, 1);
}
