//! One run of Claude Code, with an empty environment and the world's home folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::api::{Api, LEAD_PROMPT, Launch};
use crate::world::{World, list};

const KEY: &str = "placeholder";
const LEAD_MODEL: &str = "lead-model";

#[derive(Default)]
pub struct Observation {
    pub version: Value,
    pub descriptions: BTreeMap<String, String>,
    pub launches: BTreeMap<String, Launch>,
    pub lead_tools: BTreeSet<String>,
}

pub fn observe(binary: &str, world: &World, flags: &[String]) -> Observation {
    world.git(&["init", "-q", world.root.join("project").to_str().unwrap()]);
    let api = Api::start();
    let mut command = headless(binary, world, &api);
    command.args(flags);
    let mut host = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = host.stdin.take();
    let initialize = json!({"type": "control_request", "request_id": "roster", "request": {"subtype": "initialize"}});
    writeln!(input.as_mut().unwrap(), "{initialize}").unwrap();

    let mut observation = Observation::default();
    for line in BufReader::new(host.stdout.take().unwrap()).lines() {
        let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
        if let Some(agents) = message.pointer("/response/response/agents") {
            let text = |agent: &Value, key: &str| agent[key].as_str().unwrap().to_owned();
            observation.descriptions =
                list(agents).iter().map(|agent| (text(agent, "name"), text(agent, "description"))).collect();
            api.record().waiting = observation.descriptions.keys().cloned().collect();
            // Closing its input makes Claude Code exit after this turn.
            writeln!(
                input.take().unwrap(),
                "{}",
                json!({"type": "user", "message": {"role": "user", "content": LEAD_PROMPT}})
            )
            .unwrap();
        }
        if let Some(version) = message.get("claude_code_version") {
            observation.version = version.clone();
        }
    }
    assert!(host.wait().unwrap().success() && observation.version.is_string(), "Claude Code did not finish its turn");

    let record = std::mem::take(&mut *api.record());
    (observation.launches, observation.lead_tools) = (record.launches, record.lead_tools);
    for launch in observation.launches.values_mut() {
        launch.model = launch.model.replace("pinned-", "").replace(LEAD_MODEL, "inherit");
    }
    observation
}

pub fn headless(binary: &str, world: &World, api: &Api) -> Command {
    let mut command = isolated("timeout", world, api);
    command.args(["300", binary, "--print", "--verbose", "--model", LEAD_MODEL]);
    command.args(["--input-format", "stream-json", "--output-format", "stream-json"]);
    command
}

/// A program that sees only the world and the stand-in.
pub fn isolated(program: &str, world: &World, api: &Api) -> Command {
    let mut command = Command::new(program);
    command.current_dir(&world.cwd).env_clear();
    command.env("HOME", world.root.join("home")).env("TMPDIR", &world.root).env("PATH", "/usr/bin:/bin");
    command.env("ANTHROPIC_BASE_URL", &api.url).env("ANTHROPIC_API_KEY", KEY);
    command
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .env("DISABLE_AUTOUPDATER", "1")
        .env("ENABLE_TOOL_SEARCH", "false");
    // Each alias gets an id that gives the alias back, whatever it stands for this week.
    for alias in ["haiku", "sonnet", "opus", "fable"] {
        command.env(format!("ANTHROPIC_DEFAULT_{}_MODEL", alias.to_uppercase()), format!("pinned-{alias}"));
    }
    command.envs(world.env.iter().cloned());
    command
}

/// Claude Code heeds no allow rule of a project that its user has not trusted.
pub fn trust(world: &World) {
    let trust = json!({world.cwd.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    let state =
        json!({"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [KEY]}, "projects": trust});
    world.write("~/.claude.json", state.to_string());
}
