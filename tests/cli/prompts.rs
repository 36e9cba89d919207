//! Fewer prompts: why a call asks, the rule that ends that, tidy allow lists, and `suggest main`.

use serde_json::{Value, json};

use crate::world::{Dice, SETTINGS, World, allowing, column, list};

const LOCAL: &str = ".claude/settings.local.json";

fn decision(world: &World, call: &str) -> Value {
    world.json(&["can", "main", call])["decisions"][0].clone()
}

fn rules_in(world: &World, path: &str) -> Vec<String> {
    serde_json::from_value(serde_json::from_str::<Value>(&world.read(path)).unwrap()["permissions"]["allow"].clone())
        .unwrap()
}

#[test]
fn the_rule_that_nearly_matches_is_named_with_the_reason() {
    for (rule, call, why) in [
        ("Bash(npm run test:*)", "npm run test:unit", "not for a longer word"),
        ("Bash(make lint)", "make lint -j4", "no argument may follow"),
        ("Bash(make *)", "FOO=1 make", "a variable is set in front"),
        ("Bash(pytest *)", "uv run pytest", "another program stands in front"),
        ("Bash(python3 *)", "python x.py", "written another way"),
        ("Bash(git push *)", "git -C a push", "nothing between them"),
        ("Bash(make *)", "make > out", "matches, but that is not enough"),
        ("Write(src/**)", "Write(src/a)", "only `Edit(path)` rules are consulted"),
        ("Read(/etc/**)", "Read(/etc/hosts)", "the file system's is `//`"),
        ("WebFetch(domain:a.example)", "WebFetch(https://www.a.example)", "needs `*.` in front"),
    ] {
        let causes =
            column(list(&decision(&World::with(&[(SETTINGS, &allowing(&[rule]))]), call)["causes"]), "message");
        assert!(causes.iter().any(|cause| cause.contains(why)), "{rule} {call}: {causes:?}");
    }
}

#[test]
fn an_ask_comes_with_the_narrowest_rules_and_what_they_open() {
    let world = World::with(&[(SETTINGS, r#"{"permissions": {"ask": ["Bash(git push *)"]}}"#)]);
    assert_eq!(
        decision(&world, "ls && make a && make b")["to_allow"],
        json!({"rules": ["Bash(make a)", "Bash(make b)"], "opens": []})
    );
    assert_eq!(decision(&world, "make test > Makefile")["to_allow"]["opens"], json!(["any-code"]));
    for call in ["git push", "Write(.claude/settings.json)"] {
        assert_eq!(decision(&world, call).get("to_allow"), Some(&Value::Null), "{call}");
    }
}

#[test]
fn tidying_keeps_what_some_session_needs_and_every_other_byte() {
    let before = "{\"permissions\":  {\"allow\": [\r\n \"Bash(done)\",\r\n \"Bash(npm run *)\",\r\n \"Bash(npm run build)\",\r\n \"Bash(find *)\",\r\n \"Bash(find . -exec ls {} +)\",\r\n \"Bash(find .)\",\r\n \"Bash(npm run:*)\"\r\n]}}";
    let world = World::with(&[(LOCAL, before), (SETTINGS, &allowing(&["Bash(find src)"]))]);
    assert!(world.run(&["check", "--fix"]).stderr.contains("7 rules: 1 repeat, 1 covered, 1 fragment"));
    let after = ["\"Bash(done)\",\r\n ", ",\r\n \"Bash(find .)\"", ",\r\n \"Bash(npm run:*)\""]
        .iter()
        .fold(before.to_owned(), |text, gone| text.replace(gone, ""));
    assert_eq!((world.read(LOCAL), rules_in(&world, SETTINGS).len()), (after, 1));
}

const COMMANDS: [&str; 14] = [
    "npm run build",
    "npm run build --watch",
    "npm test",
    "git add .",
    "git add src",
    "git commit -m x",
    "make",
    "make a > out",
    "find . -delete",
    "python3 a.py",
    "FOO=1 make",
    "make && npm test",
    "echo $(make)",
    "timeout 5 make",
];

fn random_rule(dice: &mut Dice) -> String {
    let words: Vec<_> = dice.pick(&COMMANDS).split(' ').collect();
    match dice.below(8) {
        0 => dice
            .pick(&["Edit(src/**)", "Edit(src/a)", "Edit(!src/a)", "Edit", "mcp__a", "mcp__a__b", "Bash(fi)", "Bash"])
            .to_owned(),
        1..4 => format!("Bash({})", words.join(" ")),
        _ => format!("Bash({}{})", words[..=dice.below(words.len())].join(" "), dice.pick(&[" *", ":*", "*"])),
    }
}

#[test]
fn tidying_changes_no_verdict_and_each_proposed_rule_ends_its_prompt() {
    let (mut dice, mut removed, mut proposed) = (Dice::new(), 0, 0);
    let calls: Vec<_> = COMMANDS
        .iter()
        .map(|line| format!("Bash({line})"))
        .chain(["Write(src/a)", "Write(src/b)", "mcp__a__b"].map(String::from))
        .collect();
    for _ in 0..12 {
        let rules: Vec<_> = (0..10).map(|_| random_rule(&mut dice)).collect();
        let world = World::with(&[(LOCAL, &allowing(&Vec::from_iter(rules.iter().map(String::as_str))))]);
        let verdicts =
            || ["default", "auto", "acceptEdits"].map(|mode| world.can("main", &calls, &["--permission-mode", mode]));
        let before = verdicts();
        world.run(&["check", "--fix"]);
        assert_eq!(verdicts(), before, "{rules:?}");
        removed += rules.len() - rules_in(&world, LOCAL).len();

        let call = &calls[dice.below(calls.len())];
        if let Some(more) = decision(&world, call)["to_allow"].get("rules") {
            world.write(SETTINGS, json!({"permissions": {"allow": more}}).to_string());
            assert_eq!(world.can("main", &[call], &[]), ["allow"], "{more}");
            proposed += 1;
        }
    }
    assert!(removed > 12 && proposed > 1, "{removed} {proposed}");
}

#[test]
fn the_main_sessions_prompts_become_rules_that_give_no_outcome() {
    let world = World::with(&[(SETTINGS, "{}")]);
    let lines = [
        "npm run test:unit",
        "npm run test:unit",
        "git add private-name",
        "git add b",
        "git status",
        "python3 -c 1",
        "python3 -c 2",
        "git push",
        "git push",
    ];
    let rows = lines.map(|command| {
        let call = json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}});
        format!("{}\n", json!({"type": "assistant", "cwd": world.cwd, "message": {"content": [call]}}))
    });
    let folder = world.cwd.to_string_lossy().replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    world.write(&format!("~/.claude/projects/{folder}/a.jsonl"), rows.concat());
    let main = &world.json(&["suggest", "main"])["main"];
    assert_eq!(column(list(&main["withheld"]), "rule"), ["Bash(git push)", "Bash(python3 *)"]);
    assert!(!world.run(&["suggest", "main", "--write"]).stdout.contains("private-name"));
    assert_eq!(rules_in(&world, LOCAL), ["Bash(git add *)", "Bash(npm run test:unit)"]);
}

#[test]
fn a_credential_is_reported_and_never_printed() {
    let server = json!({"mcpServers": {"a": {"type": "http", "url": "https://a.example", "headers": {"Authorization": "Bearer 9f8e7d6c5b4a39281706f5e4"}}}});
    let world = World::with(&[
        (LOCAL, &allowing(&["Bash(PGPASSWORD=purple-otter-77 psql)"])),
        (".mcp.json", &server.to_string()),
    ]);
    world.git(&["init", "-q"]);
    assert_eq!(world.rules(&["--select", "secret-in-config"]).len(), 2);
    for format in ["human", "json", "sarif", "markdown"] {
        let printed = world.run(&["check", "--show-notes", "--format", format]).stdout;
        assert!(!printed.contains("otter") && !printed.contains("9f8e7d"), "{printed}");
    }
    world.write(".gitignore", ".mcp.json\n");
    assert_eq!(world.rules(&["--select", "secret-in-config"]).len(), 1);
}

#[cfg(unix)]
#[test]
fn the_plugin_is_clean_and_blocks_nothing_without_the_program() {
    let world = World::new();
    for folder in ["plugin", ".claude-plugin"] {
        crate::world::copy_folder(&crate::world::repository_file(folder), &world.path(folder));
    }
    assert_eq!(world.rules(&[]), [""; 0]);
    for (path, is_told) in [(".claude/agents/a.md", true), ("src/a.rs", false)] {
        world.write("input", json!({"transcript_path": "/.claude/a", "tool_input": {"file_path": path}}).to_string());
        let input = std::fs::File::open(world.path("input")).unwrap();
        let output =
            world.command("/bin/sh").arg("plugin/hooks/lint.sh").env("PATH", "/nowhere").stdin(input).output().unwrap();
        assert_eq!(
            (output.status.code(), String::from_utf8_lossy(&output.stdout).contains("not on the PATH")),
            (Some(0), is_told)
        );
    }
}

#[test]
fn a_prompt_gets_its_way_out_and_a_warning_names_the_other_rule() {
    let settings = json!({"permissions": {"allow": ["Bash(make test)"], "ask": ["Bash(git push *)"]}});
    let world = World::with(&[(SETTINGS, &settings.to_string())]);
    for (call, expected) in [
        ("git push origin main", "no allow rule can end this prompt: remove that ask rule"),
        ("cd web && make test | tee out.log", "as a call of its own"),
        ("Edit(src/a.c)", "take care: together with `Bash(make test)`"),
        ("frobnicate all", "take care: that could also"),
    ] {
        let said = world.run(&["can", "main", call]).stdout;
        assert!(said.contains(expected), "{said}");
    }
}
