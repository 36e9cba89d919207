use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use super::{Report, printable_fix};
use crate::finding::{Finding, Severity};
use crate::source::Position;
use crate::text::is_unprintable;

/// Findings are rendered in parallel, this many to a piece.
const PIECE: usize = 64;
const PIECES_AT_ONCE: usize = 16;

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    path: String,
    start: Position,
    end: Position,
    label: Option<&'a str>,
    related: Vec<Related<'a>>,
    help: Option<&'a str>,
    fingerprint: String,
    fix: Option<JsonFix<'a>>,
}

#[derive(Serialize)]
struct Related<'a> {
    path: String,
    start: Position,
    end: Position,
    message: &'a str,
}

#[derive(Serialize)]
struct JsonFix<'a> {
    safe: bool,
    message: &'a str,
    edits: Vec<JsonEdit<'a>>,
}

#[derive(Serialize)]
struct JsonEdit<'a> {
    start: Position,
    end: Position,
    text: &'a str,
}

/// One finding to a line, and the summary on the last.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{{\"version\":1,\"findings\":[")?;
    let mut separator = "";
    for batch in report.findings.chunks(PIECE * PIECES_AT_ONCE) {
        let pieces = batch.par_chunks(PIECE).map(|findings| {
            let lines = findings.iter().map(|finding| serde_json::to_string(&convert(report, finding)));
            Ok(terminal_safe(lines.collect::<Result<Vec<_>, _>>()?.join(",\n")))
        });
        for piece in pieces.collect::<serde_json::Result<Vec<_>>>()? {
            write!(out, "{}\n{piece}", std::mem::replace(&mut separator, ","))?;
        }
    }
    let waived = report
        .waived
        .iter()
        .map(|waived| serde_json::json!({"finding": convert(report, &waived.finding), "reason": waived.reason}));
    let (waived, about) =
        (terminal_safe(waived.collect::<serde_json::Value>().to_string()), serde_json::to_string(&report.about)?);
    writeln!(
        out,
        "],\n\"waived\":{waived},\"about\":{about},\n\"summary\":{}}}",
        serde_json::to_string(&report.summary)?
    )
}

fn convert<'a>(report: &Report, finding: &'a Finding) -> JsonFinding<'a> {
    let file = &finding.span.file;
    let related = finding.related.iter().map(|label| Related {
        path: report.places.raw(label.span.path()),
        start: label.span.start(),
        end: label.span.end(),
        message: &label.message,
    });
    JsonFinding {
        rule: finding.rule.id,
        severity: finding.severity,
        message: &finding.message,
        path: report.places.raw(finding.path()),
        start: finding.span.start(),
        end: finding.span.end(),
        label: Some(&*finding.label).filter(|label| !label.is_empty()),
        related: related.collect(),
        help: finding.help.as_deref(),
        fingerprint: finding.fingerprint(&report.root),
        fix: printable_fix(finding).map(|fix| {
            let edits = fix.edits.iter().map(|edit| JsonEdit {
                start: file.position(edit.range.start),
                end: file.position(edit.range.end),
                text: &edit.text,
            });
            JsonFix { safe: fix.is_safe(), message: &fix.message, edits: edits.collect() }
        }),
    }
}

pub fn write_pretty(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", terminal_safe(serde_json::to_string_pretty(value)?))
}

/// serde_json leaves direction marks, C1 controls and `##[` as they are. Escaped, they are the same JSON.
pub(super) fn terminal_safe(json: String) -> String {
    let json = if json.contains("##[") { json.replace("##[", "##\\u005b") } else { json };
    let needs_escape = |character: char| character >= '\u{7f}' && is_unprintable(character);
    if (json.is_ascii() && !json.contains('\u{7f}')) || !json.contains(needs_escape) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if needs_escape(character) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)))
        } else {
            escaped.push(character)
        }
    }
    escaped
}
