//! Auto mode, the sandbox and Claude Code's flags. The verdicts themselves are in `fixtures/calls`.

use serde_json::json;

use crate::world::{CONFIG, SETTINGS, SKILL, WORKFLOW, World, column, skill, workflow};

#[test]
fn the_terminals_answer_adds_auto_modes_unless_the_settings_rule_that_out() {
    for (permissions, expected) in [
        (json!({}), json!("allow")),
        (json!({"defaultMode": "auto"}), json!("allow")),
        (json!({"defaultMode": "default"}), json!(null)),
        (json!({"disableAutoMode": "disable"}), json!(null)),
    ] {
        let world = World::with(&[(SETTINGS, &json!({"permissions": permissions}).to_string())]);
        let answer = &world.json(&["can", "main", "Read(~/.ssh/id_rsa)"])["decisions"][0];
        assert_eq!([&answer["verdict"], &answer["in_auto_mode"]], [&json!("ask"), &expected], "{permissions}");
    }
}

#[test]
fn an_answer_says_whether_the_command_is_sandboxed() {
    let world = World::with(&[(SETTINGS, r#"{"sandbox": {"enabled": true, "excludedCommands": ["docker *"]}}"#)]);
    let is_sandboxed =
        |words: &[&str]| world.json(&[&["can", "main"], words].concat())["decisions"][0]["sandboxed"] == true;
    assert!(is_sandboxed(&["Bash(make)"]));
    assert!(
        !is_sandboxed(&["Bash(make)", "--unsandboxed"])
            && !is_sandboxed(&["Bash(docker ps)"])
            && !is_sandboxed(&["Read(a)"])
    );
}

#[test]
fn a_wrong_session_or_flag_gets_a_message() {
    let world = World::with(&[(WORKFLOW, &workflow("prompt: Go."))]);
    let can = |flags: &[&str]| world.run(&[&["can", "main", "Read(a)"], flags].concat());
    can(&["--session", "ci"]).fails_with(&["`terminal`, `auto`, `ci:claude:job`"]);
    can(&["--settings", "{"]).fails_with(&["cannot use --settings"]);
    can(&["--settings", "gone.json"]).fails_with(&["does not exist"]);
    can(&["--agent", "nobody"]).fails_with(&["`nobody`"]);
    can(&["--setting-sources", "team"]).fails_with(&["user, project or local"]);
}

#[test]
fn the_flags_reach_the_list_of_agents() {
    let world = World::with_reviewer("tools: Read, Bash");
    assert_eq!(world.agent("reviewer", &["--disallowed-tools", "Bash"])["tools"], json!(["Read"]));
    assert_eq!(world.agent("reviewer", &["--tools", "Bash"])["tools"], json!(["Bash"]));
}

#[test]
fn a_grant_is_in_reach_of_whoever_can_start_its_skill_unprompted() {
    let world = World::with(&[(SKILL, &skill("allowed-tools: Bash(make *)", "Ship."))]);
    assert_eq!(world.can("main", &["Bash(make)"], &[]), ["ask"]);
    assert_eq!(world.can("main", &["Bash(make)"], &["--allowedTools", "Skill(ship)"]), ["allow"]);
    assert_eq!(world.can("main", &["Bash(make)"], &["--allowedTools", "Skill(ship)", "--tools", "Bash"]), ["ask"]);
}

#[test]
fn an_expectation_is_tested_in_the_sessions_that_it_names() {
    let world = World::with(&[(WORKFLOW, &workflow("trigger_phrase: go"))]);
    for (sessions, expected) in [
        ("", &[][..]),
        ("sessions = [\"terminal\", \"auto\"]", &["`Write(a)` runs unprompted for `main` in `auto`"]),
        ("sessions = [\"ci:*\"]", &["`Write(a)` runs unprompted for `main` in `ci:claude:job`"]),
        ("sessions = [\"ci:claude:gone\"]", &["nothing is tested for `ci:claude:gone`, which matches no session"]),
    ] {
        world.write(CONFIG, format!("[[expect]]\nactors = [\"main\"]\nask = [\"Write(a)\"]\n{sessions}"));
        assert_eq!(column(&world.findings(&[]), "message"), expected);
    }
}

#[test]
fn each_way_in_which_a_sandbox_misleads_is_reported() {
    let shut = |key: &str, value| json!({"enabled": true, "allowUnsandboxedCommands": false, key: value});
    for (sandbox, expected) in [
        (json!({"enable": true}), &["\"enable\""][..]),
        (shut("allowedDomains", json!(["a.example"])), &["\"allowedDomains\""]),
        (shut("network", json!({"strictAllowlist": true})), &["\"strictAllowlist\""]),
        (shut("excludedCommands", json!(["docker", "make", "make *"])), &["\"docker\""]),
        (shut("filesystem", json!({"denyRead": ["./.env", "~/.netrc", "keys"]})), &["\"./.env\""]),
    ] {
        let settings = json!({"sandbox": sandbox, "permissions": {"allow": ["Bash(make *)"], "deny": ["Read(keys)"]}});
        let world = World::with(&[(SETTINGS, &settings.to_string())]);
        let found = world.findings(&["--select", "sandbox-ineffective"]);
        assert_eq!(found.iter().map(|finding| world.text_at(finding)).collect::<Vec<_>>(), expected);
    }
}
