use serde_json::json;

use super::Status;
use super::output::{self, PlainFormat};
use crate::finding::Rule;
use crate::report::{write_pretty, write_table};
use crate::rules::{RULES, named};
use crate::source::{Failure, Result};
use crate::text::{code, did_you_mean, nearest};

#[derive(clap::Args)]
pub struct Rules {
    /// How to print the list
    #[arg(long, default_value = "human")]
    format: PlainFormat,
}

impl Rules {
    pub fn run(self) -> Result<Status> {
        output::print(|out| match self.format {
            PlainFormat::Json => {
                let entry = |rule: &&Rule| json!({"id": rule.id, "group": rule.group.id(), "severity": rule.severity, "summary": rule.summary()});
                write_pretty(&json!({"version": 1, "rules": RULES.iter().map(entry).collect::<Vec<_>>()}), out)
            }
            PlainFormat::Human => {
                let rows = RULES.chunk_by(|a, b| a.group == b.group).flat_map(|rules| {
                    let rows = rules.iter().map(|rule| {
                        vec![format!("  {}", rule.id), rule.severity.to_string(), rule.summary().to_owned()]
                    });
                    std::iter::once(vec![rules[0].group.id().to_owned()]).chain(rows)
                });
                write_table("", &rows.collect::<Vec<_>>(), out)?;
                writeln!(out, "\n`lineup-lint explain RULE` shows a rule's page.")
            }
        })
    }
}

pub fn explain(name: &str) -> Result<Status> {
    let rule = named(name).ok_or_else(|| {
        let meant = nearest(name, RULES.iter().map(|rule| rule.id)).unwrap_or_default();
        Failure::new(format!("{} is not a rule", code(name))).help(did_you_mean(meant))
    })?;
    output::print(|out| {
        writeln!(out, "{}\nGroup: {}. Default severity: {}.", rule.page, rule.group.id(), rule.severity)
    })
}
