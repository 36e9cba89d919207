//! Faults that people report, each beside a healthy file that looks like it.

use serde_json::{Value, json};

use crate::world::{REVIEWER, SETTINGS, SKILL, WORKFLOW, World, agent, hook, skill, workflow};

const USER: &str = "~/.claude/settings.json";

/// The severities of one rule's findings.
fn found(rule: &str, files: &[(&str, &str)], flags: &[&str]) -> String {
    let findings = World::with(files).findings(&[&["--all-scopes", "--allow-empty"], flags].concat());
    let of_rule = findings.iter().filter(|finding| finding["rule"] == rule);
    of_rule.map(|finding| finding["severity"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn denying(rules: &[&str]) -> Value {
    json!({"permissions": {"deny": rules}})
}

#[test]
fn settings_that_do_not_do_what_they_say() {
    for (rule, path, settings, expected) in [
        ("config-misplaced", SETTINGS, json!({"autoMode": {"soft_deny": ["x"]}}), "warning"),
        ("config-misplaced", USER, json!({"autoMode": {"soft_deny": ["$defaults"]}}), ""),
        ("config-misplaced", USER, json!({"allowManagedHooksOnly": true}), "warning"),
        ("config-misplaced", SETTINGS, json!({"skipDangerousModePermissionPrompt": true}), "warning"),
        ("config-misplaced", ".claude/settings.local.json", json!({"skipDangerousModePermissionPrompt": true}), ""),
        (
            "config-misplaced",
            SETTINGS,
            json!({"disableAllHook": true, "statusline": {"type": "command", "command": "date"}}),
            "warning warning",
        ),
        ("config-misplaced", USER, json!({"autoMode": {"softDeny": ["x"]}}), "error"),
        (
            "config-misplaced",
            SETTINGS,
            json!({"agents": {"a": 1}, "_comment": "x", "comment": "x", "someNewKey": 1}),
            "",
        ),
        ("settings-invalid", SETTINGS, json!({"permissions": {"disableBypassPermissionsMode": true}}), "error"),
        ("settings-invalid", SETTINGS, json!({"alwaysThinkingEnabled": "yes"}), "error"),
        ("auto-defaults-dropped", USER, json!({"autoMode": {"allow": ["x"], "hard_deny": ["x"]}}), "note warning"),
        ("permission-rule-misses", SETTINGS, denying(&["Edit(//.env*)", "Read(//*.pem)"]), "warning warning"),
        (
            "permission-rule-misses",
            SETTINGS,
            denying(&["Read(/**/*.pem)", "Read(//**/.env)", "Read(//etc/hosts.allow)"]),
            "",
        ),
        ("permission-rule-misses", USER, denying(&["Read(/**/*.pem)", "Edit(/settings.json)"]), "warning"),
        ("permission-rule-misses", SETTINGS, denying(&["Bash(make deploy:*live)", "Bash(npm run db:*:x)"]), "warning"),
        ("permission-rule-misses", SETTINGS, denying(&["Read(keys/**)", "Read(!keys/a.pub)"]), "warning"),
        ("permission-rule-misses", SETTINGS, denying(&["Read(*.pem)", "Read(!ok.pem)", "WebFetch(domain:[::1])"]), ""),
        ("permission-rule-void", SETTINGS, denying(&["Cd", "Cd(~/private/**)"]), ""),
        ("agent-unknown", SETTINGS, denying(&["Agent(fork)"]), ""),
        ("allow-runs-anything", SETTINGS, json!({"permissions": {"allow": ["Bash(sh *)", "Bash(sudo *)"]}}), "warning"),
        ("allow-runs-anything", SETTINGS, json!({"permissions": {"allow": ["Bash(powershell *)"]}}), "warning"),
    ] {
        assert_eq!(found(rule, &[(path, &settings.to_string())], &[]), expected, "{settings}");
    }
}

#[test]
fn hooks_that_do_not_do_what_they_say() {
    let (blocks, run) = ("grep -q rm && { echo no >&2; exit 2; }\n", "bash \"$CLAUDE_PROJECT_DIR\"/a.sh");
    for (rule, event, command, script, expected) in [
        ("hook-path-relative", "PreToolUse", "bash a.sh", blocks, "warning"),
        ("hook-path-relative", "PreToolUse", "python3 a.sh", "pass\n", "warning"),
        ("hook-path-relative", "PostToolUse", "bash a.sh", "make fmt\n", "note"),
        ("hook-path-relative", "PreToolUse", "cd \"$CLAUDE_PROJECT_DIR\" && bash a.sh", blocks, ""),
        ("hook-cannot-block", "Stop", run, "make || {\necho 'Fix the tests first' >&2\nexit 1\n}\n", "warning"),
        ("hook-cannot-block", "Stop", run, "notify || {\necho 'No display' >&2\nexit 1\n}\n", ""),
        ("hook-reason-lost", "PostToolUse", run, "echo 'Remember to update the docs'\n", "warning"),
        ("hook-reason-lost", "PostToolUse", run, "echo '{\"additionalContext\": \"x\"}'\n", "warning"),
        ("hook-reason-lost", "PostToolUse", run, "echo 'Please run the tests' >&2\nexit 2\n", ""),
        ("hook-reason-lost", "PostToolUse", run, "make fmt\necho Formatted\n", ""),
        ("hook-reason-lost", "PreToolUse", run, "echo Checked\nexit 0  # exit 2 would block\n", ""),
    ] {
        assert_eq!(
            found(rule, &[(SETTINGS, &hook(event, "", command)), ("a.sh", script)], &[]),
            expected,
            "{command} {script}"
        );
    }
}

#[test]
fn a_skill_does_not_abort_on_commands_that_bash_never_sees() {
    let (plain, off) = (skill("", "Now: !`make`"), r#"{"disableSkillShellExecution": true}"#);
    assert_eq!(found("skill-cannot-run", &[(SKILL, &plain)], &[]), "warning");
    assert_eq!(found("skill-cannot-run", &[(SKILL, &plain), (SETTINGS, off)], &[]), "");
    assert_eq!(found("skill-cannot-run", &[(SKILL, &skill("shell: powershell", "Now: !`Get-Date`"))], &[]), "");
}

#[test]
fn a_prompt_that_allows_for_a_missing_tool_is_not_reported() {
    for (body, expected) in [
        ("Use the `TeamCreate` tool.", "warning"),
        ("```\nTeamCreate({name: 'a'})\n```", "warning"),
        ("Use TeamCreate. If TeamCreate is missing, work alone.", ""),
        ("TeamCreate made teams.", ""),
    ] {
        assert_eq!(found("prompt-orders-retired-tool", &[(SKILL, &skill("", body))], &[]), expected, "{body}");
    }
}

#[test]
fn a_warning_needs_something_to_be_lost() {
    for (name, expected) in [("code-reviewer", "warning"), ("review-fixer", "note"), ("backend", "note")] {
        assert_eq!(found("tools-inherit-all", &[(REVIEWER, &agent(name, "model: opus"))], &[]), expected, "{name}");
    }
    for (tools, expected) in [
        ("Agent", "warning"),
        ("Agent(Explore)", "warning"),
        ("Agent(general-purpose)", "note"),
        ("Write, Agent", "note"),
        ("Bash, Agent(Explore)", "warning"),
    ] {
        let text = agent("reviewer", &format!("tools: Read, {tools}"));
        assert_eq!(found("spawn-escalation", &[(REVIEWER, &text)], &[]), expected, "{tools}");
    }
    for (grant, prompt, expected) in [
        ("Bash", "Explain `main.rs`.", "warning"),
        ("Bash", "Run `npm test`.", "note"),
        ("Bash", "Build it:\n\n```sh\nmake\n```", "note"),
        ("Bash", "Execute the workflow in @steps.md.", "note"),
        ("Bash", "Today is !`date`.", "note"),
        ("Bash(git *)", "Do it.", "note"),
    ] {
        let text = skill(&format!("allowed-tools: {grant}"), prompt);
        assert_eq!(found("allow-runs-anything", &[(SKILL, &text)], &[]), expected);
    }
    let programs = agent("reviewer", "tools: Bash, jest, Grpe, webpack");
    assert_eq!(found("tool-unknown", &[(REVIEWER, &programs)], &[]), "warning warning note");
    for (group, expected) in [("archive", "note"), ("_old", "note"), ("math", "warning")] {
        let path = format!(".claude/skills/{group}/a/SKILL.md");
        assert_eq!(found("skill-not-loaded", &[(&path, &skill("", "Do it."))], &[]), expected);
    }
    for (command, expected) in [("Use the ship skill.", "note"), ("Something else.", "warning")] {
        let files = [(SKILL, &*skill("", "Ship it.")), (".claude/commands/ship.md", command)];
        assert_eq!(found("skill-shadowed", &files, &[]), expected);
    }
}

#[test]
fn a_manifest_that_lists_a_skills_file_loads_nothing() {
    for (listed, expected) in [("./more/a/SKILL.md", "warning"), ("./more/a", "")] {
        let manifest = json!({"name": "kit", "skills": [listed]}).to_string();
        let files = [(".claude-plugin/plugin.json", &*manifest), ("more/a/SKILL.md", &skill("", "Do it."))];
        assert_eq!(found("skill-not-loaded", &files, &[]), expected);
    }
}

#[test]
fn ignoring_a_rule_uncovers_the_one_that_it_supersedes() {
    let text = agent("a", "tools: Read\nmemory: project") + "You are a read-only reviewer.\n";
    assert_eq!(found("read-only-can-write", &[(REVIEWER, &text)], &[]), "");
    assert_eq!(found("read-only-can-write", &[(REVIEWER, &text)], &["--ignore", "memory-grants-write"]), "warning");
}

#[test]
fn an_entry_that_is_not_strict_conflicts_with_any_manifest() {
    for (key, expected) in [("skills", "error"), ("commands", "error"), ("keywords", "")] {
        let entry = json!({"name": "kit", "source": "./kit", "strict": false, key: ["./a"]});
        let marketplace = json!({"name": "m", "owner": {"name": "o"}, "plugins": [entry]}).to_string();
        let files = [
            (".claude-plugin/marketplace.json", &*marketplace),
            ("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ];
        assert_eq!(found("plugin-manifest-invalid", &files, &[]), expected, "{key}");
    }
}

#[test]
fn lineups_other_hosts_get_only_findings_of_their_own() {
    let files = [("~/.codex/lineup/agents/reviewer.yaml", "reasoning_effort: high\ntools: Read, Grep, Glob, Bash\n")];
    assert_eq!(found("lineup-override-invalid", &files, &[]), "");
    assert_eq!(found("lineup-restriction-lost", &files, &[]), "warning");
    for (role, expected) in [("reviewer", "warning"), ("architect", "note"), ("developer", "")] {
        let path = format!("~/.codex/agents/lineup-{role}.toml");
        assert_eq!(found("lineup-restriction-lost", &[(&path, "name = \"a\"\n")], &[]), expected);
    }
    let path = ".opencode/agents/a.md";
    assert_eq!(found("name-missing", &[(path, "---\ndescription: Reviews.\n---\nReview.\n")], &[path]), "");
}

#[test]
fn one_mistake_gets_one_warning() {
    let text = skill("", "Do it.");
    let grouped = ["math/a", "math/b", "web/c"].map(|folder| format!(".claude/skills/{folder}/SKILL.md"));
    assert_eq!(
        found("skill-not-loaded", &grouped.each_ref().map(|path| (&**path, &*text)), &[]),
        "warning note warning"
    );
    let unquoted = workflow("claude_args: --allowedTools Bash(gh pr view:*),Bash(gh pr diff:*)");
    assert_eq!(found("workflow-input-ignored", &[(WORKFLOW, &unquoted)], &[]), "warning note");
}

#[test]
fn denying_one_tool_and_allowing_its_sibling_is_a_choice() {
    for (denied, expected) in [("Edit", "note"), ("Bash(touch *)", "warning")] {
        let settings = json!({"permissions": {"allow": ["Write", "Bash(make *)"], "deny": [denied]}});
        assert_eq!(found("deny-bypassable", &[(SETTINGS, &settings.to_string())], &[]), expected, "{denied}");
    }
}

#[test]
fn what_loses_nothing_is_not_reported() {
    for (file, expected) in [(".mcp.json", ""), ("./.mcp.json", ""), ("ci/servers.json", "warning")] {
        let step = workflow(&format!("claude_args: --mcp-config {file}"));
        assert_eq!(found("workflow-input-ignored", &[(WORKFLOW, &step)], &[]), expected, "{file}");
    }
    assert_eq!(found("linked-file-missing", &[(SETTINGS, "{}"), ("CLAUDE.md", "Plans go in @./docs/plans/")], &[]), "");
    let settings = json!({"permissions": {"allow": ["Bash(node *)"], "deny": ["Bash(* && *)"]}});
    assert_eq!(found("deny-bypassable", &[(SETTINGS, &settings.to_string())], &[]), "");
}

#[test]
fn a_route_of_two_commands_is_named_by_the_one_that_prepares_it() {
    let settings =
        json!({"permissions": {"allow": ["Bash(git config *)", "Bash(git status)"], "deny": ["Bash(id *)"]}});
    let said = World::with(&[(SETTINGS, &settings.to_string())]).run(&["check", "--select", "deny-bypassable"]).stdout;
    assert!(said.contains("`Bash(git config *)` allows `git config core.fsmonitor"), "{said}");
}
