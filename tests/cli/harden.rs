//! `harden`: what it proposes, what it leaves alone, and how it writes.

use serde_json::{Value, json};

use crate::world::{SETTINGS, SKILL, WORKFLOW, World, allowing, column, hook, list, skill, workflow};

fn reach(world: &World, call: &str) -> String {
    column(list(&world.json(&["can", "main", call, "--any-route"])["decisions"]), "reach").concat()
}

fn settings(world: &World) -> Value {
    serde_json::from_str(&world.read(SETTINGS)).unwrap()
}

#[test]
fn it_closes_an_effect_and_keeps_every_other_byte() {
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
    assert!(world.run(&["harden", "--write", "Read(.env)"]).stdout.contains("Nothing to change"));
    assert_eq!(world.read(SETTINGS), after);
}

#[test]
fn it_narrows_a_rule_to_what_the_project_uses_and_its_patch_applies() {
    let world = World::with(&[
        (SETTINGS, &allowing(&["Bash(npm run *)", "Bash(git log *)", "Bash(make *)", "Bash(python3 *)"])),
        ("package.json", r#"{"scripts": {"test": "x", "lint": "x", "build:deploy": "x"}}"#),
        ("Makefile", "check:\n\ttrue\nrelease:\n\ttrue\n"),
        ("CLAUDE.md", "Run `python3 -m pytest` first."),
    ]);
    world.commit();
    world.write("patch", world.run(&["harden"]).stdout);
    world.git(&["apply", "patch"]);
    let narrowed = ["Bash(npm run test)", "Bash(npm run lint)", "Bash(make check)", "Bash(python3 -m pytest)"];
    assert_eq!(settings(&world), json!({"permissions": {"allow": narrowed}}));
    assert_eq!(world.run(&["audit", "--fail-on", "high"]).status, 0);
}

#[test]
fn a_patch_hides_a_neighbouring_rule_only_if_it_may_hold_a_secret() {
    for (neighbour, is_hidden) in [("Bash(CI=1 make lint)", false), ("Bash(CI=1 KEY=purple-otter make lint)", true)] {
        let own = json!({"permissions": {"allow": [neighbour, "Bash(node *)"]}});
        let world = World::with(&[(SETTINGS, &format!("{own:#}\n"))]);
        let run = world.run(&["harden", "--no-sandbox"]);
        assert!(run.stdout.contains("-      \"Bash(node *)\""), "{}", run.stdout);
        assert_eq!((!run.stdout.contains(neighbour), run.stderr.contains("hides a line")), (is_hidden, is_hidden));
    }
}

#[test]
fn a_sandbox_comes_with_the_projects_hosts_and_keeps_its_work() {
    let world = World::with(&[(SETTINGS, &allowing(&["Edit(/**)", "Bash(npm test *)"])), ("package-lock.json", "{}")]);
    world.commit();
    world.git(&["remote", "add", "origin", "https://me:hunter2@git.example/a.git"]);
    let run = world.run(&["harden", "any-code", "--keep", "npm test", "--write"]);
    assert_eq!(
        (run.status, world.can("main", &["Bash(npm test)", "Write(a.js)"], &[]).concat()),
        (0, "allowallow".to_owned())
    );
    assert_eq!(settings(&world)["sandbox"]["network"]["allowedDomains"], json!(["git.example", "registry.npmjs.org"]));
    assert!(!run.stdout.contains("hunter2"));
}

#[test]
fn it_never_makes_edits_ask_and_says_what_is_left() {
    let mut written: Value = serde_json::from_str(&hook("PostToolUse", "Edit", "npx prettier --write .")).unwrap();
    written["permissions"] = json!({"defaultMode": "acceptEdits", "allow": ["Bash(npm test)"]});
    let world = World::with(&[(SETTINGS, &written.to_string())]);
    let run = world.run(&["harden", "any-code", "--write"]);
    assert!(
        run.status == 1 && run.stdout.contains("What stays open") && run.stdout.contains("prettier"),
        "{}",
        run.stdout
    );
    assert_eq!(world.can("main", &["Write(a.js)", "Bash(npm test)"], &[]), ["allow", "allow"]);
}

#[test]
fn a_personal_cause_is_named_with_its_flag_and_changes_nothing_shared() {
    let world = World::with(&[(SETTINGS, "{}"), ("~/.claude/settings.json", &allowing(&["Bash(node *)"]))]);
    let run = world.run(&["harden", "--write"]);
    assert!(run.status == 1 && run.stdout.contains("--scope user"), "{}", run.stdout);
    assert_eq!(world.run(&["harden", "--write", "--scope", "user", "--no-sandbox"]).status, 0);
    assert!(world.read(SETTINGS) == "{}" && !world.read("~/.claude/settings.json").contains("node"));
}

#[test]
fn it_edits_a_skill_and_a_workflow_where_they_hold_the_cause() {
    let world = World::with(&[
        (SKILL, &skill("allowed-tools: Read, Bash(gh *)", "Read it with `gh pr view 12`.")),
        (WORKFLOW, &workflow("prompt: Go.\nclaude_args: --allowedTools \"Bash(python3:*),Edit(./a.txt)\"")),
    ]);
    assert_eq!(world.run(&["harden", "any-code", "--write"]).status, 0);
    assert!(world.read(SKILL).contains("allowed-tools: Read, Bash(gh pr view *)"), "{}", world.read(SKILL));
    assert_eq!(world.run(&["harden", "any-code", "--write", "--session", "ci:claude:job"]).status, 0);
    assert!(world.read(WORKFLOW).contains("--allowedTools \"Edit(./a.txt)\""));
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_every_file_as_it_was() {
    let (own, in_ci) =
        (allowing(&["Bash(git log *)"]), workflow("prompt: Go.\nclaude_args: --allowedTools \"Bash(node *),Read\""));
    let world = World::with(&[(SETTINGS, &own), (WORKFLOW, &in_ci)]);
    // A file with another hard link is never replaced.
    std::fs::hard_link(world.path(WORKFLOW), world.path("copy")).unwrap();
    world.run(&["harden", "--write"]).fails_with(&["no file was changed"]);
    assert_eq!((world.read(SETTINGS), world.read(WORKFLOW)), (own, in_ci));
}

#[test]
fn a_project_without_settings_gets_them_and_a_wrong_word_gets_the_outcomes() {
    let world = World::new();
    assert!(world.run(&["harden", "credentials"]).stdout.starts_with("--- /dev/null\n"));
    assert_eq!(world.run(&["harden", "--write", "credentials"]).status, 0);
    assert_eq!(reach(&world, "Read(~/.netrc)"), "closed");
    world.run(&["harden", "secrets"]).fails_with(&["`credentials`"]);
}

#[test]
fn a_rule_that_a_workflow_holds_twice_goes_twice() {
    let inputs =
        "prompt: Go.\nclaude_args: |\n  --allowedTools \"Bash(node *),Read\"\n  --allowedTools \"Bash(node *),Grep\"";
    let world = World::with(&[(WORKFLOW, &workflow(inputs))]);
    assert_eq!(world.run(&["harden", "--write"]).status, 0);
    assert!(!world.read(WORKFLOW).contains("node"), "{}", world.read(WORKFLOW));
}

#[test]
fn it_does_without_a_sandbox_that_would_break_allowed_work() {
    for (rule, has_sandbox) in
        [("Bash(docker ps)", false), ("Bash(powershell.exe -File a.ps1)", false), ("Bash(id)", true)]
    {
        let world = World::with(&[(SETTINGS, &allowing(&[rule, "Bash(xargs *)"]))]);
        assert_eq!(world.run(&["harden", "--write"]).status, 0);
        assert_eq!(settings(&world).get("sandbox").is_some(), has_sandbox, "{rule}");
    }
}

#[test]
fn a_project_on_windows_gets_no_sandbox_even_where_nothing_else_helps() {
    let rules =
        ["Bash(powershell -Command:*)", "Bash(xargs cat:*)", "Bash(xargs:*)", "Bash(git show:*)", "Bash(python:*)"];
    let world = World::with(&[(SETTINGS, &allowing(&rules))]);
    world.run(&["harden", "--write"]);
    assert_eq!(settings(&world).get("sandbox"), None);
    assert!(!world.read(SETTINGS).contains("python"), "{}", world.read(SETTINGS));
}

#[test]
fn a_task_that_only_prose_names_gets_no_rule() {
    let world = World::with(&[
        (SETTINGS, &allowing(&["Bash(make *)"])),
        ("Makefile", "lint:\n\ttrue\nsite:\n\ttrue\n"),
        ("CLAUDE.md", "Run `make lint/site`, or only `make site`."),
    ]);
    world.run(&["harden", "--write"]);
    assert_eq!(settings(&world)["permissions"]["allow"], json!(["Bash(make lint)", "Bash(make site)"]));
}

#[test]
fn a_public_job_keeps_the_tool_that_posts_its_result() {
    let inputs = "prompt: Answer.\ngithub_token: t\nallowed_non_write_users: '*'\n\
                  claude_args: --allowedTools \"Bash(gh issue comment:*),Bash(node *)\"";
    let world = World::with(&[(WORKFLOW, &workflow(inputs))]);
    world.run(&["harden", "--write"]);
    assert!(world.read(WORKFLOW).contains("--allowedTools \"Bash(gh issue comment:*)\""), "{}", world.read(WORKFLOW));
}

#[test]
fn a_forks_code_is_left_to_be_mended_at_its_checkout() {
    let checkout =
        "      - uses: actions/checkout@v4\n        with: {ref: '${{ github.event.pull_request.head.sha }}'}\n";
    let text = workflow("prompt: Go.\nclaude_args: --allowedTools \"Bash(make test),Read\"")
        .replace("issue_comment", "pull_request_target")
        .replace("    steps:\n", &format!("    steps:\n{checkout}"));
    let world = World::with(&[(WORKFLOW, &text), ("Makefile", "test:\n\ttrue\n")]);
    let run = world.run(&["harden", "--write"]);
    assert!(run.status == 1 && run.stdout.contains("check out the base branch"), "{}", run.stdout);
    assert_eq!(world.read(WORKFLOW), text);
}

#[test]
fn it_proposes_only_rules_that_somebody_would_use() {
    let rules =
        ["git -C *", "git log -*", "sqlite3 *", "npm --prefix web*", "tools/bin/*", "git pull --ff-only *", "uv run *"];
    let rules = rules.map(|pattern| format!("Bash({pattern})"));
    let world = World::with(&[
        (SETTINGS, &allowing(&rules.each_ref().map(String::as_str))),
        ("tools/bin/lint.sh", "true\n"),
        ("tools/bin/notes.txt", "\n"),
        ("CLAUDE.md", "Run one test with `uv run pytest path/to/test.py::name`."),
    ]);
    assert_eq!(world.run(&["harden", "--no-sandbox", "--write"]).status, 0);
    assert_eq!(
        settings(&world)["permissions"]["allow"],
        json!(["Bash(tools/bin/lint.sh *)", "Bash(git pull --ff-only)", "Bash(uv run pytest *)"])
    );
}

#[test]
fn a_job_that_posts_through_a_wide_rule_still_posts() {
    let inputs = "prompt: Finish with `gh release edit`.\nclaude_args: --allowedTools \"Bash(gh *)\"";
    let world = World::with(&[(WORKFLOW, &workflow(inputs))]);
    assert_eq!(world.run(&["harden", "--write"]).status, 0);
    let text = world.read(WORKFLOW);
    assert!(text.contains("Bash(gh release edit *)"), "{text}");
    assert!(text.contains("Bash(gh pr comment *)") && !text.contains("Bash(gh *)"), "{text}");
}

#[test]
fn the_patch_applies_beside_lines_that_are_or_look_secret() {
    let allow =
        ["Bash(TOKEN=hunter-two ls)", "Bash(git log *)", "mcp__context7__*", "Bash(node *)", "mcp__context7__a"];
    let text = format!("{:#}\n", json!({"permissions": {"allow": allow}, "env": {"QUIET": "false"}}));
    let world = World::with(&[(SETTINGS, &text)]);
    world.commit();
    for flags in [&["harden"][..], &["harden", "--no-sandbox"]] {
        let patch = world.run(flags).stdout;
        assert!(patch.contains("@@") && !patch.contains("hunter") && !patch.contains("hidden"), "{patch}");
        world.write("~/a.patch", &patch);
        world.git(&["apply", "--check", &world.path("~/a.patch").to_string_lossy()]);
    }
}
