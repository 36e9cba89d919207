//! Workflows that run Claude Code. The verdicts of plain ones are in `fixtures/calls`.

use crate::world::{SETTINGS, WORKFLOW, World, column, workflow};

fn verdicts(text: &str, calls: &[&str]) -> Vec<String> {
    World::with(&[(WORKFLOW, text)]).can("main", calls, &["--session", "ci:claude:job"])
}

#[test]
fn an_expression_makes_unknown_just_the_verdicts_that_it_could_change() {
    let calls = ["Bash(ls)", "Bash(gh pr view 1)", "Bash(make)", "Write(a)"];
    for (arguments, expected) in [
        ("--model ${{ vars.M || 'a b' }} --allowedTools Write", ["allow", "deny", "deny", "allow"]),
        ("--allowedTools \"Bash(gh pr view ${{ github.event.number }})\"", ["allow", "unknown", "deny", "deny"]),
        ("--allowedTools ${{ vars.TOOLS }} --disallowedTools Write", ["allow", "unknown", "unknown", "deny"]),
        ("--allowedTools Write --disallowedTools ${{ vars.TOOLS }}", ["unknown", "deny", "deny", "unknown"]),
        ("--permission-mode ${{ vars.MODE }}", ["allow", "unknown", "unknown", "unknown"]),
        ("${{ inputs.arguments }}", ["unknown"; 4]),
        ("--settings made-by-an-earlier-step.json", ["unknown"; 4]),
    ] {
        assert_eq!(
            verdicts(&workflow(&format!("prompt: Go.\nclaude_args: >-\n  {arguments}")), &calls),
            expected,
            "{arguments}"
        );
    }
    assert_eq!(verdicts(&workflow("prompt: ${{ inputs.prompt }}"), &calls), ["allow", "deny", "deny", "unknown"]);
    assert_eq!(
        verdicts(&workflow("allowed_non_write_users: a\ngithub_token: b"), &calls),
        ["allow", "deny", "deny", "unknown"]
    );
}

#[test]
fn old_versions_and_the_base_action_have_their_own_inputs() {
    let (text, calls) =
        (workflow("allowed_tools: |\n  Bash(make a)\n  WebSearch"), ["Bash(make a)", "WebSearch", "Write(a)"]);
    assert_eq!(verdicts(&text.replace("@v1", "@beta"), &calls), ["allow"; 3]);
    assert_eq!(verdicts(&text.replace("@v1", "@0a1b2c # v1.0.3"), &calls), ["deny", "deny", "allow"]);
    assert_eq!(verdicts(&text.replace("code-action@v1", "code-base-action@beta"), &calls), ["allow", "allow", "deny"]);
}

#[test]
fn a_run_has_none_of_this_machines_files() {
    let denying = r#"{"permissions": {"deny": ["Read(a)"]}}"#;
    let world = World::with(&[
        (WORKFLOW, &workflow("prompt: Go.")),
        ("~/.claude/settings.json", denying),
        (".claude/settings.local.json", denying),
    ]);
    assert_eq!(world.can("main", &["Read(a)"], &["--session", "ci:claude:job"]), ["allow"]);
    world.commit();
    assert_eq!(world.can("main", &["Read(a)"], &["--session", "ci:claude:job"]), ["deny"]);
}

#[test]
fn findings_point_into_the_yaml() {
    for (inputs, rule, text) in [
        (
            "claude_args: |\n  --max-turns 5\n  --disallowedTools \"Read,bash(rm *)\"",
            "permission-rule-void",
            "bash(rm *)",
        ),
        ("claude_args: >-\n  --allowedTools\n  'Bash(python3 *)'", "allow-runs-anything", "Bash(python3 *)"),
        (
            "settings: |\n  {\n    \"permissions\": {\"deny\": [\"Write(a)\"]}\n  }",
            "permission-rule-void",
            "\"Write(a)\"",
        ),
        ("claude_args: --allowedTools Read,Bash(gh pr view:*)", "workflow-input-ignored", "Bash(gh pr view:*)"),
        ("claude_args: |\n  --model a # cheap\n  --disallowedTools Bash", "workflow-input-ignored", "#"),
        ("disallowed_tools: Bash", "workflow-input-ignored", "disallowed_tools"),
        (
            "prompt: |\n  Never run `git push`.\n  Post it with `gh pr comment 1`.",
            "workflow-needs-tool",
            "gh pr comment 1",
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            let world = World::with(&[(WORKFLOW, &workflow(inputs).replace('\n', line_end))]);
            let found = world.findings(&["--ignore", "deny-bypassable"]);
            assert_eq!((column(&found, "rule"), world.text_at(&found[0])), (vec![rule.to_owned()], text.to_owned()));
        }
    }
}

#[test]
fn only_a_workflow_that_names_the_action_is_read() {
    let world = World::with(&[(".github/workflows/other.yml", "jobs: [")]);
    world.run(&["check"]).fails_with(&["found nothing to check"]);
    let shared = "on: push\njobs:\n  a: {uses: ./x.yml}\n  b:\n    steps: &all\n      - &one {uses: anthropics/claude-code-action@v1}\n      - *one\n  c: {steps: *all}\n";
    world.write(WORKFLOW, shared);
    assert_eq!((world.run(&["check"]).status, world.run(&["check", WORKFLOW]).status), (0, 0));
    world
        .run(&["skills", "--session", "x"])
        .fails_with(&["`ci:claude:b`, `ci:claude:b:2`, `ci:claude:c`, `ci:claude:c:2`"]);
}

#[test]
fn no_value_of_a_workflow_is_printed() {
    let step = "anthropic_api_key: hunter-two\nallowed_tools: hunter-two\nanthropic_model: hunter-two\nsettings: '{\"env\": {\"A\": \"hunter-two\"}, \"deny\": [\"Bash\"]}'\nclaude_args: --mcp-config hunter-two --allowedTools bash";
    let world = World::with(&[(SETTINGS, "{}")]);
    world.commit();
    world.write(WORKFLOW, workflow(step));
    for command in [&["check"][..], &["check", "--format", "sarif"], &["diff"], &["diff", "--format", "json"]] {
        let said = world.run(command).stdout;
        assert!(said.contains("claude.yml") && !said.contains("hunter"), "{said}");
    }
}

#[test]
fn the_gate_compares_each_workflows_session() {
    let allowing = |rules: &str| workflow(&format!("prompt: Go.\nclaude_args: --allowedTools '{rules}'"));
    let open_to =
        |people: &str| workflow(&format!("prompt: Go.\ngithub_token: a\nallowed_non_write_users: '{people}'"));
    for (status, before, after) in [
        (1, String::new(), workflow("prompt: Go.")),
        (0, workflow("prompt: Go."), String::new()),
        (
            0,
            workflow("prompt: Go."),
            workflow("prompt: Go on.\nclaude_args: --max-turns 5").replace("job:", "renamed:"),
        ),
        (1, workflow("prompt: Go."), workflow("trigger_phrase: go")),
        (1, allowing("Bash(gh pr *)"), allowing("Bash(gh *)")),
        (0, allowing("Bash(gh *)"), allowing("Bash(gh pr *)")),
        (1, allowing("Read"), allowing("Read,${{ vars.MORE }}")),
        (1, open_to("a"), open_to("a,b")),
        (0, open_to("*"), open_to("a")),
        (1, workflow("claude_args: --tools Read"), workflow("claude_args: --tools Read,Bash")),
        (1, workflow("prompt: Go."), workflow("prompt: Go.\nclaude_args: --mcp-config a.json")),
        (1, workflow("prompt: Go."), workflow("prompt: a: b")),
    ] {
        let world = World::with(&[(WORKFLOW, &before)]);
        world.commit();
        world.write(WORKFLOW, &after);
        let run = world.run(&["diff", "--fail-on-escalation"]);
        assert_eq!(run.status, status, "{before} to {after}: {}", run.stdout);
    }
}
