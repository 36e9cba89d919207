//! A route or the cause of an `unknown`, as text and as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Places;
use crate::capability::{Reach, Step};
use crate::host::permissions::Place;
use crate::rules::wording::routes;
use crate::text::printable;

/// Adds `reach`, and `route` or `cause`, to an object.
pub(super) fn add_json(object: &mut Value, reach: &Reach, place: &Place, places: Places) {
    object["reach"] = json!(reach.level());
    object["route"] = reach.steps().iter().map(step_json).collect();
    if !matches!(reach, Reach::Closed(_)) {
        object["cause"] = routes::explain(reach, place).into();
        object["location"] = places.json(reach.span());
    }
}

fn step_json(step: &Step) -> Value {
    let mut json = json!({"tool": step.tool, "input": routes::input_of(step), "why": routes::why(step)});
    if let Some(actor) = &step.actor {
        json["actor"] = actor.as_str().into();
    }
    json
}

pub(super) fn write(reach: &Reach, place: &Place, places: Places, out: &mut dyn Write) -> io::Result<()> {
    let at = reach.span().map(|span| format!(" ({})", places.line(span))).unwrap_or_default();
    writeln!(out, "  by any route: {}, since {}{at}", reach.level(), printable(&routes::explain(reach, place)))?;
    for (number, step) in (1..).zip(reach.steps()) {
        let by = step.actor.as_ref().map(|actor| format!(" as {actor}")).unwrap_or_default();
        writeln!(out, "    {number}. {}", printable(&format!("{}{by}", routes::call_of(step, place))))?;
        let input = routes::input_of(step);
        if let Some(text) = input["content"].as_str().or(input["new_string"].as_str()) {
            writeln!(out, "       with {}", printable(text.trim_end()))?;
        }
        writeln!(out, "       {}", printable(&routes::why(step)))?;
    }
    Ok(())
}
