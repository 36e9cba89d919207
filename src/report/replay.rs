//! The output of `guard --replay`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{write_pretty, write_table};
use crate::rules::wording::Worded;
use crate::suggest::Replay;
use crate::text::{code, count};

pub fn write_human(replays: &[Replay], out: &mut dyn Write) -> io::Result<()> {
    for replay in replays {
        let unread = if replay.passed_over > 0 {
            format!("; {} could not be read", count(replay.passed_over, "row"))
        } else {
            String::new()
        };
        writeln!(
            out,
            "{}: {} of {} in {}{unread}",
            code(&replay.id),
            replay.refused(),
            count(replay.calls, "call"),
            count(replay.runs, "run")
        )?;
        let rows = replay
            .refusals
            .iter()
            .map(|(subject, refusal, times)| vec![times.to_string(), subject.clone(), refusal.what()]);
        write_table("  ", &rows.collect::<Vec<_>>(), out)?;
    }
    let (refused, calls) =
        replays.iter().fold((0, 0), |(refused, calls), replay| (refused + replay.refused(), calls + replay.calls));
    match replays.is_empty() {
        true => writeln!(out, "No transcript of an agent was found for this project, so nothing was replayed."),
        false => {
            writeln!(out, "\nUnder today's lists, the guard would have refused {refused} of {}.", count(calls, "call"))
        }
    }
}

pub fn write_json(replays: &[Replay], out: &mut dyn Write) -> io::Result<()> {
    let agents = replays.iter().map(|replay| {
        let refusals = replay
            .refusals
            .iter()
            .map(|(subject, refusal, times)| json!({"call": subject, "cause": refusal.what(), "calls": times}));
        json!({
            "id": replay.id,
            "runs": replay.runs,
            "calls": replay.calls,
            "refused": replay.refused(),
            "passed_over": replay.passed_over,
            "refusals": refusals.collect::<Value>(),
        })
    });
    write_pretty(&json!({"version": 1, "agents": agents.collect::<Value>()}), out)
}
