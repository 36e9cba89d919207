//! Roles, `init`, `--config-from` and `--new-since`.

use std::fs;

use crate::world::{CONFIG, REVIEWER, SETTINGS, SKILL, World, agent, column, copy_folder, repository_file, skill};

const READ_ONLY: &str = "[[role]]\nagents = [\"*reviewer\"]\nallow = [\"read\"]\n";
const POLICY: [&str; 2] = ["--select", "role-exceeded,role-missing"];

#[test]
fn a_role_holds_however_the_privilege_arrives() {
    for (fields, keys, granted_at, excess) in [
        ("tools: Read, Bash", "allow = [\"read\"]", "Bash", "holds Bash"),
        ("tools: Read\nmemory: project", "allow = [\"read\"]", "project", "gains Edit and Write"),
        ("allowed-tools: Read", "allow = [\"read\"]", "reviewer", "inherits Agent, Bash"),
        ("initialPrompt: a --- b\ntools: Read", "allow = [\"read\"]", "reviewer", "inherits Agent, Bash"),
        ("tools: Read, Agent(Plan)", "allow = [\"read\", \"spawn\"]", "Agent(Plan)", "reaches Bash, Edit"),
        ("tools: Read", "models = [\"haiku\"]", "reviewer", "runs on `inherit`"),
        ("model: claude-opus-5", "models = [\"sonnet\"]", "claude-opus-5", "runs on `claude-opus-5`"),
        ("memory: user", "memory = [\"none\", \"project\"]", "user", "scope `user`"),
        ("permissionMode: acceptEdits", "permission-modes = [\"default\"]", "acceptEdits", "mode `acceptEdits`"),
        ("hooks:\n  Stop: [{hooks: [{type: command, command: x}]}]", "hooks = false", "Stop", "`Stop` hook"),
        ("mcpServers:\n  - db: {command: x}", "hooks = false", "db", "starts the MCP server"),
        ("tools: mcp__github__x, mcp__slack", "mcp-servers = [\"github\"]", "mcp__slack", "holds mcp__slack"),
        ("model: haiku", "mcp-servers = [\"github\"]", "reviewer", "every MCP tool"),
    ] {
        let world = World::with_reviewer(fields);
        world.write(CONFIG, format!("[[role]]\nagents = [\"rev*\"]\n{keys}\n\n[[role]]\nagents = [\"*\"]"));
        let findings = world.findings(&POLICY);
        assert_eq!(findings.len(), 1, "{fields}: {findings:#?}");
        assert_eq!(world.text_at(&findings[0]), granted_at);
        assert!(findings[0]["message"].as_str().unwrap().contains(excess), "{}", findings[0]);
        assert!(keys.ends_with(&world.text_at(&findings[0]["related"][0])));
    }
}

#[test]
fn a_role_passes_what_it_allows() {
    let world = World::with_reviewer(
        "tools: Read, TodoWrite, Task, mcp__github__get\nmodel: claude-sonnet-5\npermissionMode: manual",
    );
    let role = "allow = [\"read\", \"Agent\"]\nmodels = [\"sonnet\"]\npermission-modes = [\"default\"]\nmcp-servers = [\"github\"]";
    world.write(CONFIG, format!("[[role]]\nagents = [\"reviewer\"]\n{role}"));
    assert_eq!(world.rules(&POLICY), ["role-exceeded"]);
    let denied = ["general-purpose", "claude", "Explore", "Plan", "statusline-setup", "claude-code-guide"]
        .map(|id| format!("Agent({id})"));
    world.write(SETTINGS, serde_json::json!({"permissions": {"deny": denied}}).to_string());
    assert_eq!(world.rules(&POLICY), [""; 0]);
}

#[test]
fn a_personal_deny_rule_hides_no_breach_and_personal_agents_need_no_role() {
    let world = World::with_reviewer("tools: Read, Bash");
    world.write(CONFIG, format!("require-role = true\n{READ_ONLY}"));
    world.write("~/.claude/agents/mine.md", agent("mine", "tools: Read"));
    for path in ["~/.claude/settings.json", ".claude/settings.local.json"] {
        world.write(path, r#"{"permissions": {"deny": ["Bash"]}}"#);
    }
    assert_eq!(world.rules(&[&POLICY[..], &["--all-scopes"]].concat()), ["role-exceeded"]);
}

#[test]
fn a_change_cannot_loosen_the_policy_that_judges_it() {
    let path = "app/.claude/agents/reviewer.md";
    let widened = agent("reviewer", "tools: Read\nmemory: project");
    let waived = widened.replace("memory:", "# lineup-lint: ignore-file[role-exceeded, policy]\nmemory:");
    for (file, text) in [
        (CONFIG, ""),
        (CONFIG, "exclude = [\"app\"]"),
        (CONFIG, "not toml"),
        (path, &waived),
        (".gitignore", ".claude/"),
        (".gitignore", "app/"),
    ] {
        let world = World::with(&[(path, &agent("reviewer", "tools: Read")), (CONFIG, READ_ONLY)]);
        world.commit();
        world.write(path, &widened);
        world.write(file, text);
        assert_eq!(world.run(&["--config-from", "HEAD", "--new-since", "HEAD"]).status, 1, "{file}: {text}");
        assert!(world.rules(&["--config-from", "HEAD"]).contains(&"role-exceeded".into()));
    }
}

#[test]
fn an_agent_cannot_hide_behind_frontmatter_that_is_not_checked() {
    let nested = format!("{}{}", "[".repeat(150), "]".repeat(150));
    let world = World::with_reviewer(&format!("# lineup-lint: ignore-file[loading]\ntools: Bash\nx: {nested}"));
    assert_eq!(world.run(&[]).status, 0);
    world.write(CONFIG, READ_ONLY);
    assert_eq!(world.rules(&[]), ["frontmatter-invalid"]);
}

#[test]
fn a_revision_without_a_configuration_gives_the_defaults() {
    let world = World::with_reviewer("tools: Bash");
    world.commit();
    world.write(CONFIG, READ_ONLY);
    assert_eq!((world.run(&[]).status, world.run(&["--config-from", "HEAD"]).status), (1, 0));
}

#[test]
fn only_new_findings_are_reported_however_lines_and_files_move() {
    let world = World::with_reviewer("tools: Read, Bash\nmodel: sonet");
    world.write(CONFIG, READ_ONLY);
    world.commit();
    world.git(&["mv", REVIEWER, ".claude/agents/moved.md"]);
    world.write(".claude/agents/moved.md", agent("reviewer", "# why\nmodel: sonet\ntools: Bash, Read"));
    assert_eq!(world.rules(&["--new-since", "HEAD"]), [""; 0]);
    world.write(".claude/agents/moved.md", agent("reviewer", "model: sonet\ntools: Read, Write, Bash"));
    let findings = world.findings(&["--new-since", "HEAD"]);
    assert_eq!(findings.iter().map(|finding| world.text_at(finding)).collect::<Vec<_>>(), ["Write"]);
}

#[test]
fn an_old_inherited_excess_does_not_hide_a_new_one() {
    let world = World::with_reviewer("disallowedTools: Bash");
    world.write(CONFIG, READ_ONLY);
    world.commit();
    world.write(REVIEWER, agent("reviewer", "disallowedTools: Bash, Write"));
    assert_eq!(world.run(&["--new-since", "HEAD"]).status, 0);
    world.write(REVIEWER, agent("reviewer", "disallowedTools: Write"));
    assert_eq!(world.run(&["--new-since", "HEAD"]).status, 1);
}

#[test]
fn init_passes_at_once_and_fails_on_any_widening() {
    let world = World::new();
    copy_folder(&repository_file("fixtures/demo"), &world.cwd);
    world.write("web/.claude/agents/notes.md", agent("release-notes", "tools: Read"));
    assert_eq!(world.run(&["init"]).status, 0);
    insta::assert_snapshot!(world.read(CONFIG));
    assert_eq!(world.rules(&POLICY), [""; 0]);
    world.run(&["init"]).fails_with(&["already exists"]);

    for fields in [
        "tools: Read, Grep",
        "tools: Read, Bash",
        "tools: Read\nmodel: opus",
        "tools: Read\nmcpServers: [db]",
        "tools: Read\npermissionMode: auto",
    ] {
        world.write("web/.claude/agents/notes.md", agent("release-notes", fields));
        assert_eq!(column(&world.findings(&POLICY), "rule"), ["role-exceeded"], "{fields}");
    }
    world.write("web/.claude/agents/notes.md", agent("newcomer", "tools: Read"));
    assert_eq!(world.rules(&POLICY), ["role-missing"]);
}

#[test]
fn init_passes_on_every_recorded_project() {
    for case in fs::read_dir(repository_file("fixtures/conformance")).unwrap() {
        let world = World::with(&[(".claude/agents/odd.md", &agent("\"a[*]?\"", "tools: mcp__a.b__c\nmodel: a[b"))]);
        copy_folder(&case.unwrap().path(), &world.cwd);
        assert_eq!(world.run(&["init"]).status, 0);
        assert_eq!(world.rules(&POLICY), [""; 0]);
    }
}

#[test]
fn expectations_are_judged_for_each_actor_without_personal_settings() {
    let world = World::with_reviewer("tools: Read");
    world.write("~/.claude/settings.json", r#"{"permissions": {"deny": ["Read(.env)"]}}"#);
    for (actors, keys, settings, failures) in [
        ("*", "deny = [\"Read(.env)\"]", "{}", 1),
        ("*", "ask = [\"Bash(make)\"]\nallow = [\"Read(a)\"]", "{}", 0),
        ("reviewer", "deny = [\"Bash(make)\"]", "{}", 0),
        ("reviwer", "deny = [\"Bash(make)\"]", "{}", 1),
        ("main", "ask = [\"Bash(make)\"]\nallow = [\"Bash(make)\"]", r#"{"permissions": {"defaultMode": "plan"}}"#, 2),
    ] {
        world.write(CONFIG, format!("[[expect]]\nactors = [\"{actors}\"]\n{keys}"));
        world.write(SETTINGS, settings);
        assert_eq!(world.rules(&["--select", "expectation-failed", REVIEWER]).len(), failures, "{actors} {keys}");
    }
    world.write(CONFIG, "[[expect]]\nactors = [\"*\"]\ndeny = [\"git push\"]");
    world.run(&["check"]).fails_with(&["is not a call"]);
}

#[test]
fn init_proposes_expectations_that_hold_until_a_rule_goes() {
    let world = World::with_reviewer("tools: Read");
    world.write(SETTINGS, r#"{"permissions": {"deny": ["Read(.env)"]}}"#);
    world.run(&["init"]);
    assert_eq!(world.rules(&["--select", "policy"]), [""; 0]);
    world.write(SETTINGS, "{}");
    assert_eq!(world.rules(&[]), ["expectation-failed"]);
}

#[test]
fn a_role_for_skills_bounds_grants_and_forks_and_no_other_role_does() {
    let world = World::with_reviewer("tools: Read");
    for (members, fields, breaches) in [
        ("skills", "allowed-tools: Read, Bash(git add -u *)", 0),
        ("skills", "allowed-tools: Bash(git *), WebFetch", 2),
        ("skills", "context: fork\nagent: reviewer", 0),
        ("skills", "context: fork", 1),
        ("agents", "allowed-tools: Bash", 0),
    ] {
        world.write(CONFIG, format!("[[role]]\n{members} = [\"*\"]\nallow = [\"read\", \"Bash(git add *)\"]"));
        world.write(SKILL, skill(fields, "Ship."));
        assert_eq!(world.rules(&["--select", "policy"]).len(), breaches, "{fields}");
    }
}

#[test]
fn an_escalation_names_only_a_launch_that_the_guard_lets_through() {
    let world = World::with_reviewer("tools: Read, Agent(lead)");
    world.write(".claude/agents/lead.md", crate::world::agent("lead", "tools: Read, Agent"));
    world.install_guard();
    let escalations = || {
        let found = world.findings(&["--select", "spawn-escalation", "--show-notes"]);
        crate::world::column(found.iter().filter(|finding| finding["path"] == crate::world::REVIEWER), "message")
    };
    assert!(escalations()[0].ends_with("such as `lead`"), "{:?}", escalations());
    world.write(CONFIG, "[[role]]\nagents = [\"reviewer\"]\nallow = [\"read\"]\n");
    assert_eq!(world.can("reviewer", &["Agent(lead)"], &[]), ["deny"]);
    assert_eq!(escalations(), [""; 0]);
}
