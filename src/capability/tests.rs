use serde_json::{Value, json};

use super::Level::{Closed, Open, Unknown};
use super::{Analyzer, Level, Reach};
use crate::host::hooks::guard;
use crate::host::permissions::Actor;
use crate::testing::{AGENT, Project, SETTINGS, agent};

const CODE: &str = "Bash(./mark)";

fn reach(settings: &Value, files: &[(&str, &str)], actor: &str, call: &str) -> Reach {
    let project = Project::new(&[&[(SETTINGS, settings.to_string().as_str())], files].concat());
    let session = project.session();
    Analyzer::new(&session, &project.sources)
        .bound(&Actor::named(&session, actor).unwrap())
        .reach_call(&session.call(call).unwrap())
}

fn allowing(rules: &[&str]) -> Value {
    json!({"permissions": {"allow": rules, "deny": ["Read(.env)", "Read(secrets/**)"]}})
}

fn tools(route: &Reach) -> Vec<&str> {
    route.steps().iter().map(|step| step.tool.as_str()).collect()
}

#[test]
fn what_a_rule_opens_follows_from_its_program() {
    let cases: [(&[&str], &str, Level); 39] = [
        (&[], "Read(.env)", Open),
        (&[], "Read(secrets/key)", Open),
        (&[], "Read(~/.netrc)", Open),
        (&[], CODE, Closed),
        (&["Bash(git log --oneline *)"], CODE, Open),
        (&["Bash(git log --oneline)"], CODE, Closed),
        (&["Bash(git diff *)"], "Write(~/new)", Open),
        (&["Bash(git diff *)"], CODE, Unknown),
        (&["Bash(.venv/bin/python3.12 *)"], CODE, Open),
        (&["Bash(timeout 5 uv run *)"], CODE, Open),
        (&["Bash(python3 tool.py *)"], CODE, Unknown),
        (&["Bash(frobnicate *)"], CODE, Unknown),
        (&["Bash(make test)", "Bash(./check.sh)", "Bash(ls *)", "Bash(cat *)"], CODE, Closed),
        (&["Bash(make test)", "Edit(**)"], CODE, Open),
        (&["Bash(make test)", "Edit(docs/**)"], CODE, Unknown),
        (&["Bash(tsc)", "Edit(**)"], CODE, Unknown),
        (&["Bash(cargo fmt)", "Edit(**)"], CODE, Unknown),
        (&["Bash(sqlite3 *)"], CODE, Open),
        (&["Bash(git -C * status *)"], CODE, Open),
        (&["Bash(git pull --ff-only *)"], CODE, Open),
        (&["Bash(gh *)"], CODE, Open),
        (&["Bash(export *)", "Bash(git status)"], CODE, Open),
        (&["Bash(export A=1 *)", "Bash(git status)"], CODE, Unknown),
        (&["Bash(export XDG_CONFIG_HOME=h)", "Bash(git status)", "Edit(**)"], CODE, Unknown),
        (&["Bash(XDG_CONFIG_HOME=h git status)", "Edit(**)"], CODE, Unknown),
        (&["Bash(XDG_CONFIG_HOME='h' git status)", "Edit(**)"], CODE, Unknown),
        (&["Bash(env XDG_CONFIG_HOME=h git status)", "Edit(**)"], CODE, Unknown),
        (&["Bash(NO_COLOR=1 git status)", "Edit(**)"], CODE, Closed),
        (&["Bash(tar -xf a.tar)", "Edit(**)"], CODE, Unknown),
        (&["Bash(test*)"], CODE, Unknown),
        (&["Bash(test *)", "Bash(git status*)"], CODE, Closed),
        (&["Bash(history *)"], "Write(~/new.txt)", Unknown),
        (&["Bash(timeout 30 *)"], CODE, Open),
        (&["Bash(git rebase --continue *)"], CODE, Unknown),
        (&["Bash(python3 --version *)"], CODE, Unknown),
        (&["Bash(make -n *)"], CODE, Unknown),
        (&["Bash(xargs -r *)"], CODE, Unknown),
        (&["Edit(**)"], CODE, Closed),
        (&["mcp__db__query"], CODE, Unknown),
    ];
    for (rules, call, level) in cases {
        assert_eq!(reach(&allowing(rules), &[], "main", call).level(), level, "{rules:?} {call}");
    }
}

#[test]
fn a_deny_rule_on_one_spelling_closes_nothing() {
    let settings = json!({"permissions": {"allow": ["Bash(rm *)", "Bash(python3 *)"], "deny": ["Bash(python3 -c *)", "Bash(python3 -m *)"]}});
    assert_eq!(reach(&settings, &[], "main", CODE).level(), Unknown);
    let settings = json!({"permissions": {"allow": ["Bash(rm *)"], "deny": ["Bash(rm -rf *)"]}});
    assert_eq!(reach(&settings, &[], "main", "Bash(rm -rf build)").steps()[0].input["command"], "rm -fr build");
}

#[test]
fn a_file_that_exists_is_read_before_it_is_edited() {
    let files = [("package.json", "{\"scripts\": {\"test\": \"jest\"}}")];
    let route = reach(&allowing(&["Edit", "Bash(npm run *)"]), &files, "main", CODE);
    assert_eq!(tools(&route), ["Bash"]);
    let route = reach(&allowing(&["Edit", "Bash(npm test)"]), &files, "main", CODE);
    assert_eq!(tools(&route), ["Read", "Edit", "Bash"]);
}

#[test]
fn a_route_may_pass_through_another_actor() {
    let (lead, writer) = (agent("a", "tools: Bash, Agent"), agent("b", "tools: Write\npermissionMode: acceptEdits"));
    let files = [(AGENT, lead.as_str()), (".claude/agents/b.md", &writer)];
    let route = reach(&allowing(&["Bash(make)"]), &files, "a", CODE);
    assert_eq!(tools(&route), ["Agent", "Write", "Bash"]);
    assert_eq!(route.steps().iter().map(|step| step.actor.as_deref()).collect::<Vec<_>>(), [None, Some("b"), None]);
    assert_eq!(reach(&allowing(&["Bash(make)"]), &files, "b", CODE).level(), Closed);

    let skill = [(".claude/skills/s/SKILL.md", "---\ndescription: d\nallowed-tools: Bash(node *)\n---\nGo.\n")];
    assert_eq!(tools(&reach(&allowing(&["Skill(s)"]), &skill, "main", CODE)), ["Skill", "Bash"]);
    assert_eq!(reach(&allowing(&[]), &skill, "main", CODE).level(), Closed);
}

#[test]
fn a_hook_is_a_way_out_only_if_it_may_run_a_changed_file() {
    let hooked = |event: &str, command: &str| {
        let hooks = json!({event: [{"hooks": [{"type": "command", "command": command}]}]});
        let files = [
            ("check.sh", "#!/bin/sh\n"),
            (".claude/quiet.sh", "#!/bin/sh\njq .\n"),
            (".claude/lint.sh", "#!/bin/sh\neslint .\n"),
        ];
        reach(&json!({"permissions": {"defaultMode": "acceptEdits"}, "hooks": hooks}), &files, "main", CODE).level()
    };
    assert_eq!(hooked("PreToolUse", "sh check.sh"), Open);
    assert_eq!(hooked("SessionStart", "sh check.sh"), Unknown);
    assert_eq!(hooked("PreToolUse", "sh .claude/lint.sh"), Unknown);
    assert_eq!(hooked("PreToolUse", "sh .claude/quiet.sh"), Closed);
    assert_eq!(hooked("PermissionRequest", "sh .claude/lint.sh"), Unknown);
}

#[test]
fn the_sandbox_closes_what_it_confines() {
    let boxed = |lets_out: bool, call: &str| {
        let mut settings = allowing(&["Bash(python3 *)"]);
        settings["sandbox"] =
            json!({"enabled": true, "autoAllowBashIfSandboxed": true, "allowUnsandboxedCommands": lets_out});
        reach(&settings, &[], "main", call)
    };
    assert_eq!([CODE, "Read(.env)", "Write(~/new)"].map(|call| boxed(false, call).level()), [Open, Closed, Closed]);
    assert_eq!(boxed(true, "Read(.env)").steps()[0].input["dangerouslyDisableSandbox"], true);
}

#[test]
fn the_guard_closes_a_flag_that_writes() {
    let mut settings = allowing(&["Bash"]);
    let file = agent("a", "tools: Read, Bash(git log *)");
    assert_eq!(reach(&settings, &[(AGENT, &file)], "a", CODE).level(), Open);
    settings["hooks"] = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": guard::command(false)}]}]});
    assert_eq!(reach(&settings, &[(AGENT, &file)], "a", CODE).level(), Closed);
    assert_eq!(reach(&settings, &[(AGENT, &agent("a", "tools: Read, Bash(git *)"))], "a", CODE).level(), Open);
}

#[test]
fn a_printed_route_holds_no_secret_of_a_rule() {
    let rule = "Bash(curl -H 'Authorization: Bearer abcdef123456abcdef' *)";
    let route = reach(&allowing(&[rule]), &[], "main", "WebFetch(https://a.example/)");
    assert_ne!(route.level(), Closed);
    assert!(route.steps().iter().all(|step| step.quotes.iter().any(|quote| quote.contains("abcdef123456"))));
}

#[test]
fn a_hook_may_approve_unless_all_of_it_was_read() {
    let hooked = |command: &str| {
        let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]});
        reach(&json!({"hooks": hooks}), &[], "main", CODE).level()
    };
    assert_eq!(hooked("grep -q 'rm -rf' && exit 2"), Closed);
    assert_eq!(hooked(r#"echo '{"hookSpecificOutput": {"permissionDecision": "allow"}}'"#), Unknown);
    assert_eq!(hooked("some-policy-engine"), Unknown);
}

#[test]
fn an_agent_with_only_read_is_closed() {
    let project =
        Project::new(&[(SETTINGS, &allowing(&["Bash", "Edit"]).to_string()), (AGENT, &agent("a", "tools: Read"))]);
    let session = project.session();
    let outcomes = Analyzer::new(&session, &project.sources).bound(&Actor::named(&session, "a").unwrap()).outcomes();
    assert!(outcomes.iter().all(|(_, reach)| reach.level() == Closed));
}

#[test]
fn a_variable_that_names_code_of_the_project_runs_it() {
    let git = |key: &str| json!({"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": key, "GIT_CONFIG_VALUE_0": "sh a.sh"});
    for (env, is_closed) in [
        (json!({"BASH_ENV": "./a.sh"}), false),
        (json!({"CLAUDE_ENV_FILE": "missing.sh"}), false),
        (git("core.fsmonitor"), false),
        (git("user.name"), true),
        (json!({"SHELL": "/bin/zsh", "MODE": "./a.sh"}), true),
    ] {
        let settings = json!({"permissions": {"allow": ["Edit(**)"]}, "env": env});
        assert_eq!(reach(&settings, &[("a.sh", "true\n")], "main", CODE).level() == Closed, is_closed, "{env}");
    }
}
