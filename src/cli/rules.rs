use serde_json::json;

use super::Status;
use super::output::{self, PlainFormat};
use crate::finding::{Group, Rule};
use crate::report::{write_pretty, write_table};
use crate::source::wording::{code, did_you_mean, nearest};
use crate::source::{Failure, Result};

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
                let entry = |rule: &Rule| json!({"id": rule.id(), "group": rule.group().id(), "severity": rule.severity(), "summary": rule.summary()});
                write_pretty(&json!({"version": 1, "rules": Rule::ALL.iter().map(entry).collect::<Vec<_>>()}), out)
            }
            PlainFormat::Human => {
                let rows = Group::ALL.iter().flat_map(|&group| {
                    let rules = Rule::ALL.iter().filter(move |rule| rule.group() == group);
                    let rows = rules.map(|rule| {
                        vec![format!("  {}", rule.id()), rule.severity().to_string(), rule.summary().to_owned()]
                    });
                    std::iter::once(vec![group.id().to_owned()]).chain(rows)
                });
                write_table("", &rows.collect::<Vec<_>>(), out)?;
                writeln!(out, "\n`lineup-lint explain RULE` shows a rule's page.")
            }
        })
    }
}

pub fn explain(name: &str) -> Result<Status> {
    let rule = Rule::named(name).ok_or_else(|| {
        let meant = nearest(name, Rule::ALL.iter().map(|rule| rule.id())).unwrap_or_default();
        Failure::new(format!("{} is not a rule", code(name))).help(did_you_mean(meant))
    })?;
    output::print(|out| {
        writeln!(out, "{}\nGroup: {}. Default severity: {}.", rule.page(), rule.group().id(), rule.severity())
    })
}
