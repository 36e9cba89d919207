//! Drives the language server through its standard input and output.

use std::io::{BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::{CONFIG, REVIEWER, SETTINGS, SKILL, World, agent, column, hook, list, skill};

struct Client<'a> {
    world: &'a World,
    server: Child,
    messages: Receiver<Value>,
}

fn read_message(input: &mut impl std::io::BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        input.read_line(&mut header).ok().filter(|read| *read > 0)?;
    }
    let mut body = vec![0; header.split(':').nth(1)?.trim().parse().ok()?];
    input.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

impl<'a> Client<'a> {
    fn start(world: &'a World, flags: &[&str]) -> Self {
        Self::start_in(world, flags, ".")
    }

    fn start_in(world: &'a World, flags: &[&str], root: &str) -> Self {
        let mut server =
            world.lint(&[&["server"], flags].concat()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|message| sender.send(message))
        });
        let mut client = Self { world, server, messages };
        let root = client.uri(root).trim_end_matches("/.").to_owned();
        assert_eq!(
            client.request("initialize", json!({"rootUri": root, "capabilities": {}}))["result"]["capabilities"]["hoverProvider"],
            true
        );
        client.notify("initialized", json!({}));
        client
    }

    fn uri(&self, path: &str) -> String {
        let path = self.world.path(path).to_string_lossy().replace('\\', "/").replace(' ', "%20");
        format!("file:///{}", path.trim_start_matches('/'))
    }

    fn send(&mut self, body: &str) {
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).to_string());
        self.wait_for(|message| message["id"] == 7)
    }

    fn wait_for(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.messages.recv_timeout(Duration::from_secs(60)).unwrap()).find(is_wanted).unwrap()
    }

    fn open(&mut self, path: &str, text: &str) {
        self.notify(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": self.uri(path), "version": 1, "languageId": "markdown", "text": text}}),
        );
    }

    fn change(&mut self, path: &str, text: &str) {
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": {"uri": self.uri(path), "version": 2}, "contentChanges": [{"text": text}]}),
        );
    }

    /// Waits until a file has diagnostics with these codes.
    fn expect(&self, path: &str, codes: &[&str]) -> Value {
        let is_wanted = |message: &Value| {
            message["params"]["uri"] == self.uri(path)
                && column(list(&message["params"]["diagnostics"]), "code") == codes
        };
        self.wait_for(is_wanted)["params"]["diagnostics"].clone()
    }

    fn ask(&mut self, method: &str, line: usize, character: usize) -> Value {
        self.ask_in(REVIEWER, method, line, character)
    }

    /// Opens `text`, and asks at the `‸` in it.
    fn ask_at_mark(&mut self, path: &str, method: &str, text: &str) -> Value {
        self.open(path, &text.replace('‸', ""));
        let before: Vec<_> = text.split('‸').next().unwrap().split('\n').collect();
        self.ask_in(path, method, before.len() - 1, before.last().unwrap().len())
    }

    fn ask_in(&mut self, path: &str, method: &str, line: usize, character: usize) -> Value {
        let at = json!({"line": line, "character": character});
        let place = if method == "codeAction" { ("range", json!({"start": at, "end": at})) } else { ("position", at) };
        self.request(
            &format!("textDocument/{method}"),
            json!({"textDocument": {"uri": self.uri(path)}, place.0: place.1}),
        )["result"]
            .clone()
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

#[test]
fn diagnostics_follow_the_buffer_at_utf16_columns() {
    let world = World::with_reviewer("tools: Read");
    let mut client = Client::start(&world, &[]);
    client.open(REVIEWER, &agent("reviewer", "tools: Read, Bash(🚀é), Grpe"));
    let diagnostics = client.expect(REVIEWER, &["tool-specifier-ignored", "tool-unknown"]);
    assert_eq!(
        diagnostics[1]["range"],
        json!({"start": {"line": 3, "character": 24}, "end": {"line": 3, "character": 28}})
    );
    client.change(REVIEWER, &agent("reviewer", "tools: Read\nmodel: sonet"));
    client.expect(REVIEWER, &["model-invalid"]);
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri(REVIEWER)}}));
    client.expect(REVIEWER, &[]);
    client.open("my app/.claude/agents/unsaved.md", &agent("unsaved", "model: haiku"));
    client.expect("my app/.claude/agents/unsaved.md", &["tools-inherit-all"]);
    client.open("README.md", "---\nname: no-agent\n---\n");
    client.expect("README.md", &[]);
}

#[test]
fn other_files_are_refreshed_when_settings_policy_or_a_name_changes() {
    let world = World::with_reviewer("tools: Read, WebFetch");
    let mut client = Client::start(&world, &["--isolated"]);
    client.open(SETTINGS, r#"{"permissions": {"deny": ["WebFetch"]}}"#);
    client.expect(REVIEWER, &["tool-unavailable"]);
    client.change(SETTINGS, "{}");
    client.expect(REVIEWER, &[]);
    world.write(CONFIG, "[[role]]\nagents = [\"reviewer\"]\nallow = [\"read\"]");
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    client.expect(REVIEWER, &["role-exceeded"]);
    client.open(".claude/agents/a.md", &agent("a", "tools: Read"));
    client.expect(".claude/agents/a.md", &[]);
    client.change(".claude/agents/a.md", &agent("reviewer", "tools: Read"));
    client.expect(REVIEWER, &["duplicate-name", "role-exceeded"]);
}

#[test]
fn a_quick_fix_and_a_suppression_each_clear_their_finding() {
    let world = World::new();
    let mut client = Client::start(&world, &[]);
    let text = agent("reviewer", "tools:\n  - Read\n  - Grpe");
    client.open(REVIEWER, &text);
    let actions = client.ask("codeAction", 5, 0);
    assert_eq!(
        column(list(&actions), "title"),
        ["Fix: write `Grep` (changes the agent)", "Suppress tool-unknown for this field", "Explain tool-unknown"]
    );
    for action in &list(&actions)[..2] {
        client.change(REVIEWER, &text);
        client.expect(REVIEWER, &["tool-unknown"]);
        let edit = &action["edit"]["changes"][client.uri(REVIEWER)][0];
        let changes = json!([{"range": edit["range"], "text": edit["newText"]}]);
        client.notify(
            "textDocument/didChange",
            json!({"textDocument": {"uri": client.uri(REVIEWER)}, "contentChanges": changes}),
        );
        client.expect(REVIEWER, &[]);
    }
}

#[test]
fn completion_knows_the_field_and_the_project() {
    let world = World::with(&[
        (".claude/skills/style/SKILL.md", "x"),
        (".claude/agents/helper.md", &agent("helper", "tools: Read")),
    ]);
    let mut client = Client::start(&world, &[]);
    for (typed, offered, not_offered) in [
        ("max", "maxTurns", "name"),
        ("tools: Read, Gr", "Grep", "LS"),
        ("tools:\n  - ", "Bash", "sonnet"),
        ("tools: [Read, Agent(Plan, ", "helper", "Read"),
        ("model: ", "sonnet", "Read"),
        ("memory: p", "project", "plan"),
        ("skills: ", "style", "helper"),
        ("broken\nskills:\n  - ", "style", "helper"),
    ] {
        client.change(REVIEWER, &agent("reviewer", typed));
        let labels = column(list(&client.ask("completion", 2 + typed.lines().count(), 99)), "label");
        assert!(labels.contains(&offered.into()) && !labels.contains(&not_offered.into()), "{typed}: {labels:?}");
    }
    assert_eq!(client.ask("completion", 7, 0), Value::Null);
    for typed in ["model: sonnet ‸", "tools: Read ‸", "model: sonnet # ‸", "model: sonnet\n# see: ‸"] {
        assert_eq!(client.ask_at_mark(REVIEWER, "completion", &agent("reviewer", typed)), Value::Null, "{typed}");
    }
}

#[test]
fn hover_says_what_the_agent_has_and_why() {
    let world = World::new();
    let mut client = Client::start(&world, &[]);
    client.open(REVIEWER, &agent("reviewer", "tools: Read\nmodel: haiku\nmemory: project"));
    insta::assert_snapshot!(client.ask("hover", 3, 8)["contents"]["value"].as_str().unwrap());
    assert_eq!(client.ask("hover", 7, 3), Value::Null);
}

#[test]
fn bad_requests_and_a_broken_configuration_leave_the_server_up() {
    let world = World::with(&[(CONFIG, "exlude = []")]);
    let mut client = Client::start(&world, &[]);
    assert!(
        client.wait_for(|message| message["method"] == "window/showMessage")["params"]["message"]
            .as_str()
            .unwrap()
            .contains("exlude")
    );
    client.send("{not json");
    client.wait_for(|message| message["error"]["code"] == -32700);
    client.notify("textDocument/didOpen", json!(7));
    assert_eq!(client.request("textDocument/hover", json!({"position": -1}))["error"]["code"], -32602);
    assert_eq!(client.request("absent", json!({}))["error"]["code"], -32601);
    client.open(REVIEWER, &agent("reviewer", "model: haiku"));
    client.expect(REVIEWER, &["tools-inherit-all"]);
    assert_eq!(client.ask("hover", 9999, 9999), Value::Null);
    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    assert!(client.server.wait().unwrap().success());
}

fn codes_on_opening(client: &mut Client, uri: &str, text: &str) -> Vec<Value> {
    client.notify("textDocument/didOpen", json!({"textDocument": {"uri": uri, "version": 1, "text": text}}));
    let published = client.wait_for(|message| message["params"]["uri"] == uri);
    list(&published["params"]["diagnostics"])
        .iter()
        .map(|found| json!([found["code"], found["range"]["start"]["line"]]))
        .collect()
}

#[test]
fn a_root_above_the_repository_keeps_its_roles_under_any_spelling_of_a_uri() {
    let world = World::with(&[(CONFIG, "[[role]]\nagents = [\"*\"]\nallow = [\"read\"]")]);
    for scheme in ["file:///", "file:/", "file://localhost/"] {
        let mut client = Client::start_in(&world, &[], "..");
        // Another machine's file is not ours to check, and must not stop the server.
        client.notify("textDocument/didOpen", json!({"textDocument": {"uri": "file://server/share/a.md", "text": ""}}));
        let uri = client.uri(REVIEWER).replace("file:///", scheme);
        assert_eq!(
            codes_on_opening(&mut client, &uri, &agent("reviewer", "tools: Bash")),
            [json!(["role-exceeded", 3])]
        );
    }
}

#[test]
fn a_lone_carriage_return_ends_a_line_and_a_skill_is_checked() {
    let world = World::new();
    let mut client = Client::start(&world, &[]);
    let uri = client.uri(".claude/skills/a/SKILL.md");
    let found = codes_on_opening(&mut client, &uri, "---\ndescription: |\n  a\r  b\nmodel: sonet\n---\nDo.\n");
    assert_eq!(found, [json!(["model-invalid", 4])]);
}

#[test]
fn hover_on_a_rule_says_what_it_misses() {
    let (world, text) =
        (World::with(&[(SETTINGS, "{}")]), "{\"permissions\": {\"deny\": [\"Bash(git push --force *)\"]}}");
    let mut client = Client::start(&world, &[]);
    client.open(SETTINGS, text);
    let at = json!({"textDocument": {"uri": client.uri(SETTINGS)}, "position": {"line": 0, "character": 32}});
    insta::assert_snapshot!(
        "rule_hover",
        client.request("textDocument/hover", at)["result"]["contents"]["value"].as_str().unwrap()
    );
}

#[test]
fn a_huge_length_is_refused_without_an_abort() {
    let run = World::new().feed(&["server"], "Content-Length: 99999999999999\r\n\r\n{}");
    assert_eq!((run.status, run.stdout.contains("-32700")), (1, true));
}

#[test]
fn the_nearest_fix_comes_first_and_each_action_once() {
    let world = World::new();
    let mut client = Client::start(&world, &[]);
    let actions = client.ask_at_mark(REVIEWER, "codeAction", &agent("reviewer", "tools: Read, Grpe, ba‸sh"));
    assert_eq!(
        column(list(&actions), "title"),
        [
            "Fix: write `Bash` (changes the agent)",
            "Fix: write `Grep` (changes the agent)",
            "Suppress tool-unknown for this field",
            "Explain tool-unknown"
        ]
    );
    assert_eq!([&actions[0]["isPreferred"], &actions[1]["isPreferred"]], [true, false]);
}

#[test]
fn a_finding_in_settings_has_a_fix_that_works_a_way_to_silence_it_and_a_page() {
    let text = r#"{"permissions": {"deny": ["Multi‸Edit:*"]}}"#;
    let world = World::with(&[(SETTINGS, &text.replace('‸', ""))]);
    let mut client = Client::start(&world, &[]);
    let actions = client.ask_at_mark(SETTINGS, "codeAction", text);
    assert_eq!(actions[0]["title"], "Fix: write `Edit` (changes the settings)");
    let [silence, page] =
        [1, 2].map(|at| client.request("workspace/executeCommand", actions[at]["command"].clone())["result"].clone());
    assert!(page.as_str().unwrap().starts_with("# permission-rule-void"));
    let hover = client.ask_at_mark(SETTINGS, "hover", text);
    assert!(hover["contents"]["value"].as_str().unwrap().contains("**permission-rule-void**"));
    world.write(CONFIG, silence.as_str().unwrap());
    assert_eq!(world.rules(&[]), [""; 0]);
}

#[test]
fn an_unused_suppression_is_taken_out() {
    for (comment, left) in [
        ("ignore[name-style] why", ""),
        ("ignore[name-style, tool-unknown]", "# lineup-lint: ignore[tool-unknown]\n"),
        ("ignore[tool-unknown, name-style]", "# lineup-lint: ignore[tool-unknown]\n"),
    ] {
        let world = World::with_reviewer(&format!("# lineup-lint: {comment}\ntools: Read, Novel"));
        world.run(&["check", "--fix"]);
        assert_eq!(world.read(REVIEWER), agent("reviewer", &format!("{left}tools: Read, Novel")));
    }
}

#[test]
fn every_kind_of_reference_leads_to_its_file() {
    const HELPER: &str = ".claude/agents/team/other-name.md";
    let world = World::with(&[
        (HELPER, &agent("helper", "tools: Read")),
        (SKILL, &skill("", "Ship.")),
        ("scripts/a.sh", "true\n"),
    ]);
    let mut client = Client::start(&world, &[]);
    for (path, text, target) in [
        (REVIEWER, agent("reviewer", "tools: Agent(Plan, hel‸per)"), HELPER),
        (REVIEWER, agent("reviewer", "skills:\n  - sh‸ip"), SKILL),
        (".claude/skills/b/SKILL.md", skill("context: fork\nagent: ‸helper", "Go."), HELPER),
        (".claude/commands/c.md", "Launch subagent_type: \"help‸er\".".to_owned(), HELPER),
        (SETTINGS, r#"{"agent": "help‸er"}"#.to_owned(), HELPER),
        (SETTINGS, r#"{"permissions": {"deny": ["Agent(h‸elper)"]}}"#.to_owned(), HELPER),
        (SETTINGS, r#"{"permissions": {"deny": ["Skill(s‸hip)"]}}"#.to_owned(), SKILL),
        (SETTINGS, hook("Stop", "", "bash \"$CLAUDE_PROJECT_DIR\"/scripts/‸a.sh"), "scripts/a.sh"),
    ] {
        assert_eq!(client.ask_at_mark(path, "definition", &text)["uri"], client.uri(target), "{text}");
    }
    assert_eq!(client.ask_at_mark(REVIEWER, "definition", &agent("reviewer", "tools: Agent(Pl‸an)")), Value::Null);
}

#[test]
fn settings_complete_tools_and_rule_forms_even_while_invalid() {
    let world = World::with_reviewer("tools: Read");
    let mut client = Client::start(&world, &[]);
    for (text, offered) in [
        (r#"{"permissions": {"allow": ["Bash(ls [\"a)" "We‸"]}}"#, Some("WebFetch(domain:host)")),
        (r#"{"env": {}, "permissions": {"ask": [], "deny": ["‸"#, Some("Bash")),
        (r#"{"permissions": {"deny": ["Agent(‸)"]}}"#, Some("reviewer")),
        (r#"{"permissions": {"defaultMode": "‸"}}"#, Some("plan")),
        (r#"{"permissions": {"deny": ["Bash(git ‸)"]}}"#, None),
        (r#"{"permissions": {"deny": [], "‸"}}"#, None),
    ] {
        let items = client.ask_at_mark(SETTINGS, "completion", text);
        let labels = items.as_array().map(|items| column(items, "label")).unwrap_or_default();
        assert!(offered.map_or(labels.is_empty(), |label| labels.contains(&label.into())), "{text}: {labels:?}");
    }
}

#[test]
fn findings_follow_workspace_folders_and_scripts_anywhere() {
    let settings = format!("two/{SETTINGS}");
    let world =
        World::with(&[(&settings, &hook("Stop", "", "bash \"$CLAUDE_PROJECT_DIR\"/scripts/a.sh")), ("one/a", "")]);
    let mut client = Client::start_in(&world, &[], "one");
    let folder = json!([{"uri": client.uri("two"), "name": "two"}]);
    client.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": folder, "removed": []}}));
    client.expect(&settings, &["hook-script-missing"]);
    world.write("two/scripts/a.sh", "true\n");
    client.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [{"uri": client.uri("two/scripts/a.sh"), "type": 1}]}),
    );
    client.expect(&settings, &[]);
    std::fs::remove_dir_all(world.path("two/scripts")).unwrap();
    client
        .notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": client.uri("two/scripts"), "type": 3}]}));
    client.expect(&settings, &["hook-script-missing"]);
    client.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": [], "removed": folder}}));
    client.expect(&settings, &[]);
}

#[test]
fn a_half_typed_configuration_gets_a_squiggle_and_no_pop_up() {
    let world = World::with_reviewer("tools: Read");
    let mut client = Client::start(&world, &[]);
    for text in ["[ru", "[rules]\ntool", "[rules]\ntool = \"off\"", "extends = [\"gone\"]"] {
        client.open(CONFIG, text);
        let is_squiggle = |message: &Value| {
            message["params"]["uri"] == client.uri(CONFIG) && message["params"]["diagnostics"] != json!([])
        };
        let next = client.wait_for(|message| message["method"] == "window/showMessage" || is_squiggle(message));
        assert!(is_squiggle(&next), "{next}");
    }
}

#[test]
fn a_risk_arrives_after_a_pause_and_stays_through_the_next_keystroke() {
    let world = World::with(&[(SKILL, &skill("", "Run it."))]);
    let mut client = Client::start(&world, &[]);
    client.open(SKILL, &skill("", "Run it."));
    client.expect(SKILL, &[]);
    client.change(SKILL, &skill("allowed-tools: Bash(node *)", "Run it."));
    client.expect(SKILL, &["allow-runs-anything"]);
    client.change(SKILL, &skill("allowed-tools: Bash(node *)", "Run it now."));
    let next = client.wait_for(|message| message["params"]["uri"] == client.uri(SKILL));
    assert_eq!(column(list(&next["params"]["diagnostics"]), "code"), ["allow-runs-anything"]);
}
