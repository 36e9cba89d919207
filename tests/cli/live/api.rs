//! A stand-in for the Messages API on loopback. It has the lead launch every agent, and notes what each is given.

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
    /// Notes a request, and gives the agents that the reply launches.
    fn note(&mut self, request: &Value) -> Vec<String> {
        let tools = BTreeSet::from_iter(column(request["tools"].as_array().into_iter().flatten(), "name"));
        let prompts = request["messages"].as_array().into_iter().flatten().filter(|message| message["role"] == "user");
        let blocks = prompts.flat_map(|message| {
            message["content"].as_array().cloned().unwrap_or_else(|| vec![json!({"text": message["content"]})])
        });
        for text in column(&blocks.collect::<Vec<_>>(), "text") {
            if let Some(id) = text.strip_prefix(AGENT_PROMPT) {
                let model = request["model"].as_str().unwrap().to_owned();
                self.launches.entry(id.to_owned()).or_insert(Launch { model, tools });
                break;
            } else if text == LEAD_PROMPT && !tools.is_empty() {
                self.lead_tools = tools;
                return self.waiting.split_off(self.waiting.len().saturating_sub(LAUNCHES_PER_TURN));
            }
        }
        Vec::new()
    }
}

fn event_stream(model: &Value, launches: &[String]) -> String {
    static IDS: AtomicUsize = AtomicUsize::new(0);
    let id = |kind: &str| format!("{kind}_{}", IDS.fetch_add(1, Ordering::Relaxed));
    let calls = launches.iter().map(|agent| {
        let input = json!({"subagent_type": agent, "description": "probe", "prompt": format!("{AGENT_PROMPT}{agent}"), "run_in_background": false});
        (json!({"type": "tool_use", "id": id("toolu"), "name": "Agent", "input": {}}), json!({"type": "input_json_delta", "partial_json": input.to_string()}))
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
