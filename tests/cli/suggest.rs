use serde_json::{Value, json};

use crate::world::{REVIEWER, World, agent, list};

/// Writes a run as Claude Code does. Each call has a tool, an input and, if it failed, the error.
fn record(world: &World, run: usize, calls: &[(&str, Value, &str)]) {
    let project = world.cwd.to_string_lossy().replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    let stem = format!("~/.claude/projects/{project}/session/subagents/agent-a{run}");
    let mut rows = vec![
        json!({"type": "user", "message": {"role": "user", "content": "Review private-prompt."}}),
        json!({"type": "new-kind"}),
    ];
    for (at, (tool, input, error)) in calls.iter().enumerate() {
        let id = format!("call_{at}");
        let message =
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": tool, "input": input}]});
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": !error.is_empty(), "content": format!("{error}private-output")});
        let mut answer = json!({"type": "user", "message": {"role": "user", "content": [result]}, "cwd": world.cwd});
        if *error == "no" {
            answer["toolDenialKind"] = "permission-rule".into();
        }
        rows.extend([
            json!({"message": message, "type": "assistant", "cwd": world.cwd}),
            answer,
            json!({"type": "api-request-blob", "message": message}),
        ]);
    }
    let text: String = rows.iter().map(|row| format!("{row}\n")).collect();
    world.write(&format!("{stem}.jsonl"), text + "{\"message\":{\"content\":[{\"type\":\"tool_use\",\"na");
    world.write(&format!("{stem}.meta.json"), r#"{"agentType": "reviewer"}"#);
}

fn bash(command: &str) -> (&'static str, Value, &'static str) {
    ("Bash", json!({"command": command}), "")
}

fn suggestion(world: &World) -> Value {
    world.json(&["suggest"])["suggestions"][0].clone()
}

#[test]
fn the_proposal_is_the_least_under_which_every_call_replays() {
    let world = World::with_reviewer("model: haiku");
    let used = [
        ("Read", json!({"file_path": world.path("~/private-file")}), ""),
        bash("git diff private-branch | head -5"),
        ("Bash", json!({"command": "python3 -m pytest -k private-test"}), "Exit code 1: has been denied "),
        ("Write", json!({"file_path": world.path("notes/private-name.md"), "content": "private-text"}), ""),
        ("WebFetch", json!({"url": "https://me:private@docs.example/private-page"}), ""),
    ];
    let refused = [
        ("Bash", json!({"command": "rm a"}), "no"),
        ("Edit", json!({"file_path": "src/a"}), "Permission to use Edit has been denied. "),
    ];
    record(&world, 1, &[&used[..], &refused].concat());
    record(&world, 2, &used[..2]);
    assert_eq!(suggestion(&world)["tools"], json!(["Read", "Write", "Bash", "WebFetch"]));
    let unguarded = world.run(&["suggest"]).stdout;

    world.install_guard();
    let (found, run) = (suggestion(&world), world.run(&["suggest", "--write"]));
    insta::assert_snapshot!("proposals", format!("{unguarded}\n{}", run.stdout));
    assert_eq!(
        json!([found["evidence"], found["runs"], found["enough_runs"], found["passed_over"]]),
        json!(["transcripts", 2, false, 2])
    );
    assert!(!format!("{found}{unguarded}{}{}", run.stdout, world.read(REVIEWER)).contains("private"));
    for (calls, status) in [(&used[..], 0), (&refused, 2)] {
        for (tool, input, _) in calls {
            let call = json!({"cwd": world.cwd, "agent_id": "a", "agent_type": "reviewer", "tool_name": tool, "tool_input": input});
            assert_eq!(world.feed(&["guard"], &call.to_string()).status, status, "{call}");
        }
    }
    assert_eq!((world.rules(&[]), &suggestion(&world)["tools"]), (Vec::new(), &found["tools"]));
}

#[test]
fn it_never_names_an_interpreter_nor_more_than_the_agent_holds() {
    for (fields, calls, expected) in [
        ("model: haiku", vec![bash("git diff"), bash("python3 -c 'print(1)'")], json!(["Bash"])),
        ("model: haiku", vec![bash("make a > /tmp/log")], json!(["Bash"])),
        ("tools: Read, Write", vec![bash("make a")], json!(["Read"])),
        (
            "tools: Read, Bash(make test), Write",
            vec![bash("make test"), bash("ls")],
            json!(["Read", "Bash(make test)"]),
        ),
        ("tools: Read\nmemory: project", vec![("Write", json!({"file_path": "src/a"}), "")], json!(["Read"])),
        (
            "tools: Bash(make *), Monitor",
            vec![("Monitor", json!({"command": "make a > /tmp/log"}), "")],
            json!(["Bash(make *)", "Monitor"]),
        ),
        ("model: haiku", vec![("Edit", json!({"file_path": "/elsewhere/a"}), "")], json!(["Read", "Edit"])),
    ] {
        let world = World::with_reviewer(fields);
        world.install_guard();
        record(&world, 1, &calls);
        assert_eq!(suggestion(&world)["tools"], expected, "{fields}");
    }
}

#[test]
fn without_transcripts_the_prompt_is_weak_evidence() {
    for (name, body, writes) in [
        ("security-reviewer", "Report findings by severity, with file:line. Do not modify files.", false),
        ("security-reviewer", "Report findings by severity. Save them to reports/audit.md.", true),
        ("api-developer", "Implement the endpoint.", true),
    ] {
        let text = agent(name, "model: haiku").replace("Do the job.", body).replace('\n', "\r\n");
        let world = World::with(&[(REVIEWER, &text)]);
        let found = suggestion(&world);
        assert_eq!(
            (&found["evidence"], list(&found["tools"]).contains(&"Write".into())),
            (&json!("prompt"), writes),
            "{body}"
        );
        assert!(world.run(&["suggest", "--write"]).stdout.contains("weak evidence"));
        let tools: Vec<_> = list(&found["tools"]).iter().map(|tool| tool.as_str().unwrap()).collect();
        assert_eq!(world.read(REVIEWER), text.replace("haiku", &format!("haiku\r\ntools: {}", tools.join(", "))));
    }
    let text = agent("a", "model: haiku").replace("Do the job.", "Query the database through MCP.");
    let world = World::with(&[(REVIEWER, &text)]);
    assert!(world.run(&["suggest", "--write"]).stderr.contains("MCP tools"));
    assert_eq!(world.read(REVIEWER), text);
    world.run(&["suggest", "Explore"]).fails_with(&["built in"]);
}

#[test]
fn a_read_only_agent_gets_no_write_tool_from_its_prompt() {
    let prompt = "---\nname: a\ndescription: d\n---\nYou are a read-only reviewer. Write the findings to review.md with the Write tool.\n";
    let tools =
        World::with(&[(".claude/agents/a.md", prompt)]).json(&["suggest"])["suggestions"][0]["tools"].to_string();
    assert!(tools.contains("Read") && !tools.contains("Write") && !tools.contains("Edit"), "{tools}");
}
