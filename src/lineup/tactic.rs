//! One tactic file against Lineup's schema.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::{LINEUP, LineupFault, LineupProblem, TacticPart};
use crate::host::{Effect, Problem, Shape};
use crate::source::{File, Sources, Spanned, limits, paths};
use crate::syntax::{Entry, Node, yaml};
use crate::text::near_miss;

pub struct Tactic {
    pub path: PathBuf,
    /// The file's stem, by which Lineup finds it.
    pub name: String,
    /// The other tactics that its stages run.
    pub references: Vec<Spanned<String>>,
    pub problems: Vec<LineupProblem>,
}

impl Tactic {
    pub(super) fn load(sources: &Sources, path: &Path) -> Self {
        let mut tactic =
            Self { path: path.to_owned(), name: paths::stem(path), references: Vec::new(), problems: Vec::new() };
        match sources.read(path).map(|file| (yaml::parse(&file.text), file)) {
            Err(error) => tactic.problems.push(Problem::unreadable(path, error)),
            Ok((Err(error), file)) => tactic.problems.push(Problem::syntax(&file, error)),
            Ok((Ok(document), file)) => Checker { file: &file, tactic: &mut tactic }.document(&document),
        }
        tactic
    }
}

struct Checker<'a> {
    file: &'a Arc<File>,
    tactic: &'a mut Tactic,
}

impl Checker<'_> {
    fn document(&mut self, document: &yaml::YamlDocument) {
        if let Some(first) = document.properties.first() {
            self.fault(first.clone(), LineupFault::YamlProperty);
        }
        let root = &document.root;
        let keys = [
            ("name", Shape::Text),
            ("description", Shape::Text),
            ("stages", Shape::List),
            ("variables", Shape::List),
            ("verification", Shape::Names),
        ];
        if !self.mapping(root, TacticPart::Tactic, &keys, &["name", "description", "stages"]) {
            return;
        }
        if let Some((name, node)) = root.get("name").and_then(|node| Some((node.text()?, node))) {
            self.name(name, node.range.clone());
        }
        if root
            .entries()
            .iter()
            .all(|entry| near_miss(&entry.key, ["verification"]).is_none() && entry.key != "verification")
        {
            // Lineup's schema requires it, although its documentation does not.
            let start = self.file.span(root.entries().first().map_or(0..0, |first| first.key_range.clone()));
            self.tactic.problems.push(Problem::new(
                Effect::Doubtful,
                start,
                LineupFault::Lacks { part: TacticPart::Tactic, key: "verification" },
            ));
        }
        let mut declared = HashSet::default();
        for variable in root.get("variables").map_or(&[][..], Node::items) {
            let keys = [("name", Shape::Text), ("description", Shape::Text), ("default", Shape::Any)];
            self.mapping(variable, TacticPart::Variable, &keys, &["name", "description"]);
            let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            if let Some(name) = variable.get("name").filter(|name| name.text().is_some_and(|name| !is_plain(name))) {
                self.fault(name.range.clone(), LineupFault::VariableMisnamed);
            }
            if let Some(name) =
                variable.get("name").filter(|name| name.text().is_some_and(|name| !declared.insert(name)))
            {
                self.fault(name.range.clone(), LineupFault::RepeatedVariable);
            }
        }
        if let Some(stages) = root.entry("stages").filter(|stages| stages.node.is_list()) {
            if stages.node.items().is_empty() {
                self.fault(stages.key_range.clone(), LineupFault::NoStages);
            }
            stages.node.items().iter().for_each(|stage| self.stage(stage, &declared));
        }
    }

    fn name(&mut self, name: &str, range: Range<usize>) {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        };
        if !name.split('-').all(is_word) {
            self.fault(range, LineupFault::NameNotKebabCase { name: name.to_owned() });
        } else if name != self.tactic.name {
            self.fault(range, LineupFault::NameDiffers { name: name.to_owned(), stem: self.tactic.name.clone() });
        }
    }

    fn stage(&mut self, stage: &Node, declared: &HashSet<&str>) {
        let keys = [
            ("type", Shape::Choice(LINEUP.stage_types.clone())),
            ("agent", Shape::Choice(LINEUP.role_names())),
            ("tactic", Shape::Text),
            ("prompt", Shape::Text),
            ("optional", Shape::Boolean),
            ("gate", Shape::Choice(vec!["approval".to_owned()])),
        ];
        let reference = stage.entry("tactic");
        self.mapping(stage, TacticPart::Stage, &keys, if reference.is_some() { &[] } else { &["type", "agent"] });
        if let Some(reference) = reference {
            if let Some(both) = stage.entry("type").or(stage.entry("agent")) {
                self.fault(both.key_range.clone(), LineupFault::StageOfBothKinds { key: both.key.clone() });
            }
            let span = self.file.span(reference.value_range());
            self.tactic.references.extend(reference.node.text().map(|name| Spanned { value: name.to_owned(), span }));
        }
        let Some(prompt) = stage.get("prompt") else { return };
        let used =
            prompt.text().unwrap_or_default().split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let mut reported = HashSet::default();
        for name in
            used.filter(|name| !declared.contains(name) && reported.insert(*name)).take(limits::FINDINGS_PER_FILE)
        {
            let range = self.file.span(prompt.range.clone()).narrow(&format!("${{{name}}}")).range;
            let meant = near_miss(name, declared.iter().copied()).map(str::to_owned);
            self.fault(range, LineupFault::UndeclaredVariable { name: name.to_owned(), meant });
        }
    }

    /// Checks a mapping's keys and their shapes. False if it is not a mapping.
    fn mapping(&mut self, node: &Node, part: TacticPart, keys: &[(&str, Shape)], required: &[&'static str]) -> bool {
        if !node.is_map() {
            self.fault(node.range.clone(), LineupFault::NotAMapping { part, kind: node.kind() });
            return false;
        }
        let names: Vec<String> = keys.iter().map(|(key, _)| key.to_string()).collect();
        let (mut seen, mut attempted) = (HashSet::default(), HashSet::default());
        for entry in node.entries() {
            match keys.iter().find(|(key, _)| *key == entry.key) {
                _ if !seen.insert(&entry.key) => {
                    self.fault(entry.key_range.clone(), LineupFault::RepeatedKey { key: entry.key.clone() })
                }
                Some((_, shape)) => self.value(entry, shape),
                None => {
                    attempted.extend(near_miss(&entry.key, names.iter().map(String::as_str)));
                    self.fault(
                        entry.key_range.clone(),
                        LineupFault::UnknownKey { part, key: entry.key.clone(), keys: names.clone() },
                    );
                }
            }
        }
        let first = node.entries().first().map_or(node.range.clone(), Entry::range);
        for key in required.iter().filter(|key| node.entry(key).is_none() && !attempted.contains(**key)) {
            self.fault(first.clone(), LineupFault::Lacks { part, key });
        }
        true
    }

    fn value(&mut self, entry: &Entry, shape: &Shape) {
        if shape.accepts(&entry.node) || (entry.key == "gate" && entry.node.is_null()) {
            return;
        }
        let key = entry.key.clone();
        let fault = match entry.node.text() {
            Some(written) if !shape.choices().is_empty() => {
                LineupFault::NotAChoice { key, written: written.to_owned(), choices: shape.choices().to_vec() }
            }
            _ => LineupFault::Misshapen { key, kind: entry.node.kind(), shape: shape.clone() },
        };
        self.fault(entry.value_range(), fault);
    }

    fn fault(&mut self, range: Range<usize>, fault: LineupFault) {
        self.tactic.problems.push(Problem::new(Effect::Fatal, self.file.span(range), fault));
    }
}
