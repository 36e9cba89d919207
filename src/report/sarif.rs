//! SARIF 2.1.0, with what GitHub code scanning needs.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Report, printable_fix, write_pretty};
use crate::finding::{Edit, Finding, Rule};
use crate::source::{Span, uri};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rules = Vec::from_iter(report.shown().map(|finding| finding.rule).collect::<BTreeSet<_>>());
    let mut occurrences = HashMap::new();
    let results = report.shown().map(|finding| {
        let fingerprint = finding.fingerprint(&report.root);
        let occurrence = *occurrences.entry(fingerprint.clone()).and_modify(|seen| *seen += 1).or_insert(1);
        let mut result = result(report, finding);
        result["ruleIndex"] = rules.partition_point(|rule| *rule < finding.rule).into();
        // This is the only key that GitHub reads.
        result["partialFingerprints"] = json!({"primaryLocationLineHash": format!("{fingerprint}:{occurrence}")});
        result
    });
    let driver = json!({
        "name": "lineup-lint",
        "version": env!("CARGO_PKG_VERSION"),
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": rules.iter().map(|&rule| descriptor(rule)).collect::<Vec<_>>(),
    });
    let run =
        json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results.collect::<Vec<_>>()});
    write_pretty(
        &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
        out,
    )
}

fn descriptor(rule: Rule) -> Value {
    json!({
        "id": rule.id(),
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.summary()},
        "help": {"text": rule.page(), "markdown": rule.page()},
        "defaultConfiguration": {"level": rule.severity()},
        "properties": {"tags": [rule.group().id()]},
    })
}

fn result(report: &Report, finding: &Finding) -> Value {
    let artifact = |span: &Span| json!({"uri": uri::reference(report.places.cwd, span.path())});
    let location = |span: &Span| json!({"artifactLocation": artifact(span), "region": region(span)});
    let related = finding.related.iter().zip(1..).map(|(label, id)| {
        let message = if label.message.is_empty() { "also here" } else { &label.message };
        json!({"id": id, "physicalLocation": location(&label.span), "message": {"text": inert(message)}})
    });
    let help = finding.help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let mut result = json!({
        "ruleId": finding.rule.id(),
        "level": finding.severity,
        "message": {"text": inert(&format!("{}{help}", finding.message))},
        "locations": [{"physicalLocation": location(&finding.span)}],
        "relatedLocations": related.collect::<Vec<_>>(),
    });
    if let Some(fix) = printable_fix(finding) {
        let replacement = |edit: &Edit| json!({"deletedRegion": region(&finding.span.file.span(edit.range.clone())), "insertedContent": {"text": edit.text}});
        let change = json!({"artifactLocation": artifact(&finding.span), "replacements": fix.edits.iter().map(replacement).collect::<Vec<_>>()});
        result["fixes"] = json!([{"description": {"text": inert(&fix.message)}, "artifactChanges": [change], "properties": {"safe": fix.is_safe}}]);
    }
    result
}

fn region(span: &Span) -> Value {
    let (start, end) = (span.start(), span.end());
    json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
}

/// In a message, `[text](target)` is a link.
fn inert(text: &str) -> String {
    text.replace("](", "] (")
}
