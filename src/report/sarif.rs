//! SARIF 2.1.0, with what GitHub code scanning needs.

use std::collections::BTreeSet;
use std::io::{self, Write};

use foldhash::HashMap;
use serde::Serialize;

use super::{About, Report, printable_fix, write_pretty};
use crate::finding::{Finding, Fix, Rule, Severity};
use crate::source::{Span, uri};

/// SARIF's objects, whose keys are all in camel case.
macro_rules! objects {
    ($(struct $name:ident $fields:tt)*) => {
        $(#[derive(Serialize)] #[serde(rename_all = "camelCase")] struct $name $fields)*
    };
}

objects! {
    struct Log { #[serde(rename = "$schema")] schema: &'static str, version: &'static str, runs: [Run; 1] }
    struct Run { tool: Tool, column_kind: &'static str, results: Vec<SarifResult>, properties: About }
    struct Tool { driver: Driver }
    struct Driver { name: &'static str, version: &'static str, semantic_version: &'static str, rules: Vec<Descriptor> }
    struct Descriptor {
        id: &'static str,
        short_description: Text,
        full_description: Text,
        help: Help,
        default_configuration: Configuration,
        properties: Tags,
    }
    struct Help { text: &'static str, markdown: &'static str }
    struct Configuration { level: Severity }
    struct Tags {
        tags: Vec<&'static str>,
        #[serde(rename = "security-severity", skip_serializing_if = "Option::is_none")]
        security_severity: Option<&'static str>,
    }
    struct SarifResult {
        rule_id: &'static str,
        level: Severity,
        message: Text,
        locations: [Location; 1],
        related_locations: Vec<RelatedLocation>,
        #[serde(skip_serializing_if = "Option::is_none")]
        fixes: Option<[SarifFix; 1]>,
        rule_index: usize,
        partial_fingerprints: Fingerprints,
    }
    struct Fingerprints { #[serde(rename = "lineupLint/v1")] own: String }
    struct Location { physical_location: PhysicalLocation }
    struct RelatedLocation { id: usize, physical_location: PhysicalLocation, message: Text }
    struct PhysicalLocation { artifact_location: Artifact, region: Region }
    struct Artifact { uri: String }
    struct Region { start_line: usize, start_column: usize, end_line: usize, end_column: usize }
    struct SarifFix { description: Text, artifact_changes: [ArtifactChange; 1], properties: Safety }
    struct Safety { safe: bool }
    struct ArtifactChange { artifact_location: Artifact, replacements: Vec<Replacement> }
    struct Replacement { deleted_region: Region, inserted_content: Text }
    struct Text { text: String }
}

/// GitHub rejects a whole file that has more results in one run.
const MOST_RESULTS: usize = 25_000;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rules = Vec::from_iter(report.shown().map(|finding| finding.rule).collect::<BTreeSet<_>>());
    let mut occurrences = HashMap::default();
    let mut shown: Vec<_> = report.shown().collect();
    if shown.len() > MOST_RESULTS {
        shown.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        shown.truncate(MOST_RESULTS);
    }
    let results = shown.into_iter().map(|finding| {
        let fingerprint = finding.fingerprint(&report.root);
        let occurrence = *occurrences.entry(fingerprint.clone()).and_modify(|seen| *seen += 1).or_insert(1);
        result(
            report,
            finding,
            rules.partition_point(|rule| *rule < finding.rule),
            format!("{fingerprint}:{occurrence}"),
        )
    });
    let version = env!("CARGO_PKG_VERSION");
    let driver = Driver {
        name: "lineup-lint",
        version,
        semantic_version: version,
        rules: rules.iter().map(|rule| descriptor(rule, report)).collect(),
    };
    let run = Run {
        tool: Tool { driver },
        column_kind: "unicodeCodePoints",
        results: results.collect(),
        properties: report.about.clone(),
    };
    write_pretty(&Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }, out)
}

/// GitHub takes one security score for each rule, so it is that of the rule's gravest risk in this report.
fn descriptor(rule: &Rule, report: &Report) -> Descriptor {
    let levels =
        report.shown().filter(|finding| finding.rule == rule).filter_map(|finding| Some(finding.risk.as_ref()?.level));
    let gravest = levels.max();
    Descriptor {
        id: rule.id,
        short_description: message(rule.summary()),
        full_description: message(rule.summary()),
        help: Help { text: rule.page, markdown: rule.page },
        default_configuration: Configuration { level: rule.severity },
        properties: Tags {
            tags: std::iter::once(rule.group.id()).chain(gravest.and(Some("security"))).collect(),
            security_severity: gravest.map(|level| level.score()),
        },
    }
}

fn result(report: &Report, finding: &Finding, rule_index: usize, fingerprint: String) -> SarifResult {
    let location = |span: &Span| PhysicalLocation { artifact_location: artifact(report, span), region: region(span) };
    let related = finding.related.iter().zip(1..).map(|(label, id)| RelatedLocation {
        id,
        physical_location: location(&label.span),
        message: message(if label.message.is_empty() { "also here" } else { &label.message }),
    });
    let help = finding.help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    SarifResult {
        rule_id: finding.rule.id,
        level: finding.severity,
        message: message(&format!("{}{help}", finding.message)),
        locations: [Location { physical_location: location(&finding.span) }],
        related_locations: related.collect(),
        fixes: printable_fix(finding).map(|fix| [sarif_fix(report, &finding.span, fix)]),
        rule_index,
        partial_fingerprints: Fingerprints { own: fingerprint },
    }
}

fn sarif_fix(report: &Report, span: &Span, fix: &Fix) -> SarifFix {
    let replacements = fix.edits.iter().map(|edit| Replacement {
        deleted_region: region(&span.file.span(edit.range.clone())),
        inserted_content: Text { text: edit.text.clone() },
    });
    let change = ArtifactChange { artifact_location: artifact(report, span), replacements: replacements.collect() };
    SarifFix {
        description: message(&fix.message),
        artifact_changes: [change],
        properties: Safety { safe: fix.is_safe() },
    }
}

fn artifact(report: &Report, span: &Span) -> Artifact {
    Artifact { uri: uri::reference(&report.root, span.path()) }
}

fn region(span: &Span) -> Region {
    let (start, end) = (span.start(), span.end());
    Region { start_line: start.line, start_column: start.column, end_line: end.line, end_column: end.column }
}

/// In a message, `[text](target)` is a link, and `{0}` a placeholder.
fn message(text: &str) -> Text {
    Text { text: text.replace("](", "] (").replace('{', "{{").replace('}', "}}") }
}
