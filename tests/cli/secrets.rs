//! A secret is planted in each place that can hold one, and then every command is run in every format.

use serde_json::json;

use crate::world::{CONFIG, REVIEWER, SETTINGS, SKILL, World, agent, skill};

const SECRET: &str = "hunter2Zq8";
/// Commands that hold it, as people write them.
const COMMANDS: [&str; 9] = [
    "curl -uadmin:SECRET a.example",
    "SMTP_PASSWORD='first SECRET' make",
    "curl -H \"Authorization: Bearer SECRET\" https://a.example",
    "curl https://me:SECRET@a.example/b",
    "curl https://a.example/b?token=SECRET",
    "PGPASSWORD=SECRET psql",
    "mysql -u root -pSECRET",
    "deploy --api-key SECRET",
    "curl -u me:SECRET a.example",
];

fn plant(world: &World, command: &str) {
    let url = format!("https://me:{SECRET}@a.example/?key={SECRET}");
    let handlers = json!([{"type": "command", "command": format!("$CLAUDE_PROJECT_DIR/gone.sh $CLAUDE_TOOL_INPUT; {command}; exit 1")},
        {"type": "command", "command": "./gone", "args": ["--token", SECRET], "async": true},
        {"type": "http", "url": url, "headers": {"X-Key": SECRET}}]);
    let hooks = json!({"PreToolUse": [{"matcher": "bash", "hooks": handlers}, {"hooks": handlers}]});
    let servers = json!({"a": {"command": "db", "args": ["--password", SECRET], "env": {"A": SECRET}}, "b": {"url": url, "headers": {"A": SECRET}}});
    let rules = json!([
        format!("Bash({command})"),
        format!("Bash({command} *)"),
        format!("bash({command})"),
        format!("WebFetch({url})")
    ]);
    let settings = json!({"env": {"A": SECRET, "ANTHROPIC_BASE_URL": url}, "apiKeyHelper": format!("echo {SECRET}"), "newKey": SECRET,
        "hooks": hooks, "mcpServers": servers, "permissions": {"allow": rules, "ask": [rules[1]], "deny": [rules[0], rules[2]]},
        "extraKnownMarketplaces": {"m": {"source": {"source": "git", "url": url}}}, "sandbox": {"excludedCommands": [command]}});
    world.write(SETTINGS, format!("{settings:#}"));
    world.write("one-line/.claude/settings.json", settings.to_string());
    world.write("broken/.claude/settings.json", format!("{settings},"));
    world.write(".mcp.json", format!("{:#}", json!({"mcpServers": servers})));
    world.write(
        REVIEWER,
        agent("reviewer", &format!("tools: {rules}\nhooks: {hooks}\nmcpServers: [{}]", json!({"a": servers["a"]}))),
    );
    world.write(
        SKILL,
        skill(&format!("allowed-tools: {}", json!([rules[1]])), &format!("Now: !`{command}`\nAnd: !`x; {command}`")),
    );
    world.write(CONFIG, format!("[[role]]\nagents = [\"*\"]\nskills = [\"*\"]\nallow = [\"read\"]\n[[expect]]\nactors = [\"*\"]\nallow = [{}]", rules[0]));
}

#[test]
fn no_command_prints_a_secret() {
    for command in COMMANDS.map(|command| command.replace("SECRET", SECRET)) {
        let world = World::new();
        world.commit();
        plant(&world, &command);
        let near = format!("Bash({} x)", command.split(' ').next().unwrap().split('=').next().unwrap());
        let run_all = |stage: &str| {
            for (words, formats) in [
                (
                    &["check", "--show-notes", "--verbose"][..],
                    &["human", "concise", "json", "sarif", "github", "markdown"][..],
                ),
                (&["check", "--dry-run", "--unsafe-fixes"], &["human"]),
                (&["diff"], &["human", "json", "markdown", "github"]),
                (&["agents"], &["human", "json", "markdown"]),
                (&["agents", "reviewer"], &["human"]),
                (&["skills"], &["human", "json"]),
                (&["skills", "ship"], &["human"]),
                (&["can", "reviewer", &near, "Skill(ship)"], &["human", "json"]),
                (&["suggest"], &["human", "json"]),
                (&["suggest", "--dry-run"], &["human"]),
            ] {
                for format in formats {
                    let run = world.run(&[words, &["--format", format]].concat());
                    let leak = run.stdout.lines().chain(run.stderr.lines()).find(|line| line.contains(SECRET));
                    assert_eq!(leak, None, "{stage}: {words:?} as {format}");
                }
            }
        };
        run_all("planted");
        assert!(!world.run(&["guard", "--install", "--dry-run"]).stdout.contains(SECRET));
        world.commit();
        world.install_guard();
        let call = json!({"cwd": world.cwd, "agent_id": "a", "agent_type": "reviewer", "tool_name": "Bash", "tool_input": {"command": "rm a"}});
        let refusal = world.feed(&["guard"], &call.to_string());
        assert!(refusal.status == 2 && !refusal.stderr.contains(SECRET), "{}", refusal.stderr);
        run_all("guarded");
        world.write(SETTINGS, "{}");
        std::fs::remove_file(world.path(CONFIG)).unwrap();
        assert!(
            ["human", "json"].iter().all(|format| !world.run(&["diff", "--format", format]).stdout.contains(SECRET))
        );
    }
}

#[test]
fn a_field_that_is_named_as_a_secret_is_hidden_in_findings_and_patches() {
    for field in ["api_key: plain-words", "authToken: 'some plain-words'", "password: |\n  plain-words"] {
        let world = World::with_reviewer(&format!("tools: Read, Read\n{field}"));
        let (findings, patch) = (world.run(&["check", "--show-notes"]), world.run(&["check", "--fix", "--dry-run"]));
        assert!(patch.stdout.contains("+tools: Read"), "{}", patch.stdout);
        assert!(!(findings.stdout + &patch.stdout + &patch.stderr).contains("plain-words"), "{field}");
    }
}
