//! A stand-in for the Messages API on loopback. It plays the model from a script, and notes what it is given.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::world::column;

pub const LEAD_PROMPT: &str = "You lead this probe.";
const AGENT_PROMPT: &str = "You are probed as ";
const LAUNCHES_PER_TURN: usize = 6;

pub struct Api {
    pub url: String,
    record: Arc<Mutex<Record>>,
}

#[derive(Default)]
pub struct Record {
    /// The agents that are still to be launched.
    pub waiting: Vec<String>,
    pub launches: BTreeMap<String, Launch>,
    pub lead_tools: BTreeSet<String>,
    /// By the prompt that starts it, the tools and inputs that an actor calls, one in each turn.
    pub scripts: BTreeMap<String, Vec<(String, Value)>>,
    /// By the call's id, what the actor was told.
    pub results: BTreeMap<String, Value>,
    /// By the prompt of a script, the model that ran it.
    pub models: BTreeMap<String, String>,
    /// The messages of the last request that played a script, as JSON.
    pub last_request: String,
}

pub struct Launch {
    pub model: String,
    pub tools: BTreeSet<String>,
}

impl Api {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = Self { url: format!("http://{}", listener.local_addr().unwrap()), record: Arc::default() };
        let record = Arc::clone(&api.record);
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let record = Arc::clone(&record);
                std::thread::spawn(move || answer(&connection, &record));
            }
        });
        api
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }
}

fn answer(mut connection: &TcpStream, record: &Mutex<Record>) -> std::io::Result<()> {
    let mut reader = BufReader::new(connection);
    let headers: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        headers.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let request: Value = serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
    let (status, body) = match request["stream"] == true {
        true => ("200 OK", event_stream(&request["model"], &record.lock().unwrap().note(&request))),
        false => ("404 Not Found", String::new()),
    };
    write!(
        connection,
        "HTTP/1.1 {status}\r\nContent-Type: text/event-stream\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

impl Record {
    /// Notes a request, and gives the calls of the reply.
    fn note(&mut self, request: &Value) -> Vec<ToolUse> {
        let tools = BTreeSet::from_iter(column(request["tools"].as_array().into_iter().flatten(), "name"));
        let prompts = request["messages"].as_array().into_iter().flatten().filter(|message| message["role"] == "user");
        let blocks = prompts.flat_map(|message| {
            message["content"].as_array().cloned().unwrap_or_else(|| vec![json!({"text": message["content"]})])
        });
        let blocks: Vec<_> = blocks.collect();
        self.results
            .extend(blocks.iter().filter_map(|block| Some((block["tool_use_id"].as_str()?.to_owned(), block.clone()))));
        for text in column(&blocks, "text").into_iter().filter(|_| !tools.is_empty() || self.scripts.is_empty()) {
            if let Some((prompt, calls)) = self.scripts.iter().find(|(prompt, _)| text.contains(*prompt)) {
                self.models.insert(prompt.clone(), request["model"].as_str().unwrap().to_owned());
                self.last_request = request["messages"].to_string();
                let calls = calls
                    .iter()
                    .enumerate()
                    .map(|(at, (tool, input))| (call_id(prompt, at), tool.clone(), input.clone()));
                return calls.filter(|(id, ..)| !self.results.contains_key(id)).take(1).collect();
            } else if let Some(id) = text.strip_prefix(AGENT_PROMPT) {
                let model = request["model"].as_str().unwrap().to_owned();
                self.launches.entry(id.to_owned()).or_insert(Launch { model, tools });
                break;
            } else if text == LEAD_PROMPT && !tools.is_empty() {
                self.lead_tools = tools;
                let agents = self.waiting.split_off(self.waiting.len().saturating_sub(LAUNCHES_PER_TURN)).into_iter();
                return agents
                    .map(|agent| (id("toolu"), "Agent".to_owned(), launch(&agent, &format!("{AGENT_PROMPT}{agent}"))))
                    .collect();
            }
        }
        Vec::new()
    }
}

/// An id, a tool and its input.
type ToolUse = (String, String, Value);

pub fn call_id(prompt: &str, position: usize) -> String {
    format!("{prompt}_{position}")
}

pub fn launch(agent: &str, prompt: &str) -> Value {
    json!({"subagent_type": agent, "description": "probe", "prompt": prompt, "run_in_background": false})
}

fn id(kind: &str) -> String {
    static IDS: AtomicUsize = AtomicUsize::new(0);
    format!("{kind}_{}", IDS.fetch_add(1, Ordering::Relaxed))
}

fn event_stream(model: &Value, launches: &[ToolUse]) -> String {
    let calls = launches.iter().map(|(id, tool, input)| {
        let block = json!({"type": "tool_use", "id": id, "name": tool, "input": {}});
        (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}))
    });
    let remark = (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Noted."}));
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message =
        json!({"id": id("msg"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});

    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (block, delta)) in std::iter::once(remark).chain(calls).enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let stop_reason = if launches.is_empty() { "end_turn" } else { "tool_use" };
    events.extend([
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]);
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}
