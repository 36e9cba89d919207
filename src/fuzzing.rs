//! What the targets in `fuzz/` assert. The inputs that once broke them are the tests below.

use std::path::PathBuf;
use std::sync::Arc;

use crate::analysis::{self, Analysis};
use crate::config::Config;
use crate::fix::Fixer;
use crate::host::{Definition, Environment, Mistake, Origin, Scope, tool_list};
use crate::project::Request;
use crate::report::{Format, Places, Report};
use crate::rules::RuleFilter;
use crate::source::{File, Sources, Span};
use crate::syntax::yaml::double_quoted;

/// Every span of a definition lies in the file, on character boundaries.
pub fn frontmatter(bytes: &[u8]) {
    let file = File::new("a.md", bytes);
    for origin in [Scope::Project.into(), Origin { scope: Scope::Plugin, namespace: vec!["kit".into()] }] {
        let definition = Definition::read(Arc::clone(&file), origin);
        let fields = definition.frontmatter.root.entries().iter();
        let fields = fields.flat_map(|entry| [definition.key_span(entry), definition.value_span(entry)]);
        fields.chain([definition.anchor.clone(), definition.prompt()]).for_each(|span| assert_valid(&span));
    }
}

/// Splitting loses nothing but separators, and gives the same entries through YAML.
pub fn tool_list(text: &str) {
    let entries: Vec<_> = tool_list::split(text).collect();
    let content = |text: &str| text.replace(|character: char| character.is_whitespace() || character == ',', "");
    assert_eq!(content(&entries.concat()), content(text));
    entries.iter().for_each(|entry| drop(Mistake::of(entry).meant().map(str::to_owned)));

    let file = File::new("a.md", format!("---\ntools: {}\n---\n", double_quoted(text).replace("---", "--\\x2d")));
    let list = Definition::read(file, Scope::Project.into()).tools.map(|list| list.entries).unwrap_or_default();
    assert_eq!(list.iter().map(|entry| &entry.text).collect::<Vec<_>>(), entries);
    list.iter().for_each(|entry| assert_valid(&entry.name_span()));
}

/// Findings can be printed, fixes settle, and the prompt of a file that was read whole survives them.
pub fn fixer(bytes: &[u8]) {
    let cwd: PathBuf = std::env::temp_dir().join("lineup-lint-absent");
    let path = cwd.join(".claude").join("agents").join("a.md");
    let environment = Environment { cwd: cwd.clone(), isolated: true, ..Environment::default() };
    let (config, request) = (Config::default(), Request { paths: vec![path.clone()], ..Request::default() });
    let mut file = File::new(&path, bytes);
    let original = Definition::read(Arc::clone(&file), Scope::Project.into());
    let prompt =
        Some(original.prompt()).filter(|_| original.frontmatter.cut.is_none() && original.frontmatter.is_readable());

    let has_settled = (0..analysis::FIX_ROUNDS).any(|_| {
        let mut sources = Sources::default();
        sources.set_buffer(Arc::clone(&file));
        let workspace = analysis::load(&sources, &environment, &config, &request);
        let Analysis { findings, summary } = Analysis::new(&workspace, &RuleFilter::default(), None);
        findings.iter().for_each(|finding| assert_valid(&finding.span));
        let places = Places { cwd: &cwd };
        let report = Report {
            findings: &findings,
            summary,
            places,
            root: cwd.clone(),
            shows_notes: true,
            is_verbose: true,
            has_color: false,
        };
        assert!([Format::Human, Format::Json].iter().all(|format| report.write(*format, &mut std::io::sink()).is_ok()));
        Fixer::new(&workspace).apply(&findings, true).pop().map(|fixed| file = fixed.after).is_none()
    });
    assert!(has_settled);
    assert!(prompt.is_none_or(|prompt| file.text.ends_with(prompt.text())));
}

fn assert_valid(span: &Span) {
    assert!(span.file.text.get(span.range.clone()).is_some(), "{span:?}");
}

#[cfg(test)]
mod tests {
    #[test]
    fn inputs_that_once_failed() {
        for text in [
            "---\nname: a\ndescription: b\ndisall------------------owed-tools: Write\n---\n",
            "---\nname: a\ndescription: [b] #1 c\n---\n",
            "---\nname: a\ndescription: @ ---\nuser: b\n---\n",
            "---\nname: a\ndescription: b\ntools: Read, \u{4}, x: Rea\nYou do one job.\n",
        ] {
            super::frontmatter(text.as_bytes());
            super::tool_list(text);
            super::fixer(text.as_bytes());
        }
    }
}
