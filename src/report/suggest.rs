//! The output of `suggest`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Places, write_pretty};
use crate::suggest::{Count, ENOUGH_RUNS, Evidence, Hint, Suggestion};
use crate::text::{all_of, code, count, masked, printable};

pub struct Suggestions<'a> {
    pub suggestions: &'a [Suggestion<'a>],
    pub is_guarded: bool,
    pub places: Places<'a>,
}

impl Suggestions<'_> {
    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        for suggestion in self.suggestions {
            let basis = match suggestion.runs {
                0 => "from its prompt alone, which is weak evidence".to_owned(),
                runs if runs < ENOUGH_RUNS => format!("from {}, too few to be sure", count(runs, "run")),
                runs => format!("from {}", count(runs, "run")),
            };
            writeln!(
                out,
                "{} {basis}  ({})",
                code(&suggestion.definition.id),
                self.places.path(&suggestion.definition.file.path)
            )?;
            let texts = shown_tools(suggestion);
            writeln!(out, "  tools: {}", printable(&texts.join(", ")))?;
            let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or_default().min(40);
            for (text, entry) in texts.iter().zip(&suggestion.entries) {
                writeln!(out, "    {:width$}  {}", printable(text), printable(&evidence(&entry.evidence)))?;
            }
            if !suggestion.removes.is_empty() {
                writeln!(out, "  removes {}", printable(&all_of(&suggestion.removes)))?;
            }
            if suggestion.is_incomplete {
                writeln!(out, "  Its prompt speaks of MCP tools: add the ones that it needs.")?;
            }
            if suggestion.passed_over > 0 {
                writeln!(out, "  Passed over {} that could not be read.", count(suggestion.passed_over, "row"))?;
            }
            writeln!(out)?;
        }
        if !self.is_guarded && self.suggestions.iter().any(|suggestion| suggestion.runs > 0) {
            writeln!(
                out,
                "After `lineup-lint guard --install`, the lines can name commands, folders and domains too."
            )?;
        }
        writeln!(out, "{}; `--write` puts each in its file.", count(self.suggestions.len(), "suggestion"))
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let suggestions = self.suggestions.iter().map(|suggestion| {
            let entries = suggestion.entries.iter().map(|entry| {
                let count = if let Evidence::Used(count, _) = &entry.evidence { *count } else { Count::default() };
                json!({"entry": masked(&entry.text), "calls": count.calls, "runs": count.runs, "reason": evidence(&entry.evidence)})
            });
            json!({
                "id": suggestion.definition.id,
                "path": self.places.raw(&suggestion.definition.file.path),
                "evidence": if suggestion.runs > 0 { "transcripts" } else { "prompt" },
                "runs": suggestion.runs,
                "enough_runs": suggestion.runs >= ENOUGH_RUNS,
                "passed_over": suggestion.passed_over,
                "complete": !suggestion.is_incomplete,
                "tools": shown_tools(suggestion),
                "removes": suggestion.removes,
                "entries": entries.collect::<Value>(),
            })
        });
        write_pretty(
            &json!({"version": 1, "guard": self.is_guarded, "suggestions": suggestions.collect::<Value>()}),
            out,
        )
    }
}

fn shown_tools(suggestion: &Suggestion) -> Vec<String> {
    suggestion.tools().into_iter().map(|text| masked(text).into_owned()).collect()
}

fn evidence(evidence: &Evidence) -> String {
    let reason = match evidence {
        Evidence::Used(total, parts) => {
            let parts = parts.iter().map(|(part, used)| format!("`{part}` ({})", used.calls));
            let parts = Some(all_of(parts)).filter(|parts| !parts.is_empty()).map(|parts| format!(": {parts}"));
            return format!(
                "{} in {}{}",
                count(total.calls, "call"),
                count(total.runs, "run"),
                parts.unwrap_or_default()
            );
        }
        Evidence::Prerequisite => "it cannot work without this",
        Evidence::Listed => "already listed",
        Evidence::Prompt(Hint::Basic) => "nearly every agent needs it",
        Evidence::Prompt(Hint::Named) => "the prompt names it",
        Evidence::Prompt(Hint::Ordered) => "the prompt orders what needs it",
        Evidence::Prompt(Hint::Worded) => "the wording suggests it",
    };
    reason.to_owned()
}
