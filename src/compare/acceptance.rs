//! The file in which a team records the widenings that it has reviewed.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use toml_edit::{ArrayOfTables, DocumentMut, Item};

use super::{Change, Comparison, Rank, Risk, Subject};
use crate::source::{Failure, File, Result, paths};

const VERSION: u32 = 1;
const HEADER: &str = "\
# Widenings that a reviewer has accepted. `lineup-lint diff REV --accept FILE` writes this file, and
# `--accepted FILE` passes exactly these. The digest changes with any further edit to what an entry is about.
";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptances {
    version: u32,
    #[serde(default)]
    accepted: Vec<Accepted>,
}

#[derive(Serialize, Deserialize)]
struct Accepted {
    /// For the reader. It plays no part in matching.
    risk: Risk,
    #[serde(flatten)]
    entry: Acceptance,
}

/// One widening. All of it must match, so that what a reviewer reads is what is accepted.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Acceptance {
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    pub subject: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    digest: String,
}

impl Acceptances {
    pub const NONE: Self = Self { version: VERSION, accepted: Vec::new() };

    pub fn parse(file: &Arc<File>) -> Result<Self> {
        let unusable =
            |why: &str| Failure::new(format!("{} is not a file of accepted widenings: {why}", paths::name(&file.path)));
        let help = "write it again with `lineup-lint diff REV --accept FILE`";
        match toml::from_str::<Self>(&file.text) {
            Ok(read) if read.version == VERSION => Ok(read),
            Ok(_) => Err(unusable("it is from a later release").help(help)),
            Err(error) => {
                Err(unusable(error.message().trim()).at(file.span(error.span().unwrap_or_default())).help(help))
            }
        }
    }

    /// Every widening of a comparison. `root` is the repository's.
    pub fn of(comparison: &mut Comparison, root: &Path) -> Self {
        let mut seen = HashSet::default();
        let widenings = comparison.widenings(root).into_iter().filter(|(entry, _)| seen.insert(entry.clone()));
        let mut accepted: Vec<_> = widenings.map(|(entry, rank)| Accepted { risk: rank.risk, entry }).collect();
        accepted.sort_by_key(|accepted| std::cmp::Reverse(accepted.risk));
        Self { version: VERSION, accepted }
    }

    pub fn count(&self) -> usize {
        self.accepted.len()
    }

    pub fn text(&self) -> String {
        format!("{HEADER}{}", toml::to_string(self).unwrap_or_default())
    }

    /// The text of an earlier file, with only its entries changed. Comments and line ends stay.
    pub fn text_after(&self, earlier: &Self, text: &str) -> Option<String> {
        let (mut document, new): (DocumentMut, DocumentMut) = (text.parse().ok()?, self.text().parse().ok()?);
        let tables = |document: &DocumentMut| {
            document.get("accepted").and_then(Item::as_array_of_tables).cloned().unwrap_or_default()
        };
        let entries = |file: &Self| file.accepted.iter().map(|accepted| accepted.entry.clone()).collect::<HashSet<_>>();
        let (old_entries, new_entries) = (entries(earlier), entries(self));
        let kept =
            tables(&document).into_iter().zip(&earlier.accepted).filter(|(_, old)| new_entries.contains(&old.entry));
        let added = tables(&new).into_iter().zip(&self.accepted).filter(|(_, new)| !old_entries.contains(&new.entry));
        let mut all = ArrayOfTables::new();
        for (position, (mut table, _)) in (1..).zip(kept.chain(added)) {
            table.set_position(Some(position));
            all.push(table);
        }
        document["accepted"] = Item::ArrayOfTables(all);
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Some(document.to_string().lines().flat_map(|line| [line, line_end]).collect())
    }

    /// Marks the widenings that it holds, and notes the entries that match none.
    pub fn apply(self, comparison: &mut Comparison, root: &Path) {
        let (listed, mut used): (HashSet<_>, _) =
            (self.accepted.iter().map(|accepted| &accepted.entry).collect(), HashSet::default());
        for (entry, rank) in comparison.widenings(root) {
            rank.is_accepted = listed.contains(&entry);
            used.insert(entry);
        }
        let readable = |entry: &Acceptance| Acceptance { digest: String::new(), ..entry.clone() };
        let alike: HashSet<_> = used.iter().map(readable).collect();
        let unused = self.accepted.into_iter().map(|accepted| accepted.entry).filter(|entry| !used.contains(entry));
        (comparison.outdated, comparison.stale) = unused.partition(|entry| alike.contains(&readable(entry)));
    }
}

impl Comparison {
    fn widenings(&mut self, root: &Path) -> Vec<(Acceptance, &mut Rank)> {
        // The same change must give the same entry in every checkout.
        let portable = |text: &str| text.replace(&*root.to_string_lossy(), ".");
        let entry =
            |file: Option<&Path>, actor: Option<&String>, subject: String, values: [Option<String>; 2], rank: &Rank| {
                let [before, after] = values.map(|value| value.as_deref().map(portable));
                let digest = rank.digest.clone().finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect();
                let file = file.map(|file| paths::display(root, file)).unwrap_or_default();
                Acceptance { file, actor: actor.cloned(), subject, before, after, digest }
            };
        let of_change = |change: &Change, actor: Option<&String>| {
            let mut values = [&change.before, &change.after].map(Clone::clone);
            for (value, command) in values.iter_mut().zip(&change.commands) {
                *value = command
                    .as_ref()
                    .map(|command| format!("{}: {command}", value.clone().unwrap_or_default()))
                    .or(value.take());
            }
            // A folder's name is resolved, and so differs between machines.
            if change.subject == Subject::Folder {
                values = [None, change.span.as_ref().map(|span| span.text().to_owned())];
            }
            let session = change.session.as_ref().map(ToString::to_string);
            entry(
                change.span.as_ref().map(|span| span.path()),
                actor.or(session.as_ref()),
                change.subject.to_string(),
                values,
                &change.rank,
            )
        };
        let mut all = Vec::new();
        for change in
            self.settings.iter_mut().chain(&mut self.plugins).chain(&mut self.policy).filter(|change| change.widens())
        {
            all.push((of_change(change, None), &mut change.rank));
        }
        for actor in self.agents.iter_mut().chain(&mut self.skills) {
            let mut by_file = BTreeMap::<_, Vec<_>>::new();
            for gain in actor.tools_gained.iter_mut().filter(|gain| gain.widening.fails()) {
                by_file.entry(gain.span.path().to_owned()).or_default().push(gain);
            }
            for (file, mut gains) in by_file {
                let tools = gains.iter().map(|gain| gain.tool.as_str()).collect::<Vec<_>>().join(", ");
                let mut all_gains = Rank::default();
                let digests = gains.iter().map(|gain| gain.rank.digest.clone().finalize());
                digests
                    .filter(|digest| *digest != Sha256::digest([]))
                    .for_each(|digest| all_gains.digest.update(digest));
                let entry =
                    entry(Some(&file), Some(&actor.id), "tools gained".to_owned(), [None, Some(tools)], &all_gains);
                gains.sort_by_key(|gain| std::cmp::Reverse(gain.rank.risk));
                all.extend(gains.into_iter().map(|gain| (entry.clone(), &mut gain.rank)));
            }
            for change in actor.changes.iter_mut().filter(|change| change.widens()) {
                all.push((of_change(change, Some(&actor.id)), &mut change.rank));
            }
        }
        for (path, (_, rank)) in &mut self.unreadable {
            all.push((entry(Some(path), None, "not read".to_owned(), [None, None], rank), rank));
        }
        all
    }
}
