//! Some of a tool's allowances, filed so that a goal meets only those that could give it.
//!
//! A project may have a thousand `Edit(path)` rules and a thousand deny rules. The goal of reading `secrets/key.pem` is
//! put only to the allowances for `secrets` and the folders above it.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use super::Goal;
use super::allowance::{Ability, Allowance};

/// Up to this many allowances are checked one by one, which is quicker than indexing them by topic.
const FEW: usize = 16;

/// Which of a tool's allowances a question is put to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Among {
    All,
    /// Those that can put code in a file.
    Writers,
    /// Those that do not run any code outside the sandbox. The others give every goal, so they need no asking.
    Limited,
}

pub(super) struct SelectedAllowances {
    pub allowances: Vec<Rc<Allowance>>,
    /// The positions of the allowances that have each topic.
    by_topic: OnceCell<HashMap<Topic, Vec<usize>>>,
    /// The allowances that may give each goal which has been asked about.
    pub answers: RefCell<HashMap<Goal, Rc<[Rc<Allowance>]>>>,
}

/// What an allowance and a goal must have in common, for the one to give the other.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Topic {
    AnyCode,
    /// A folder or a file, in lower case.
    Path(PathBuf),
    Network,
    Program(String),
}

impl SelectedAllowances {
    pub fn new(all: &[Rc<Allowance>], among: Among) -> Self {
        let is_among = |allowance: &&Rc<Allowance>| match among {
            Among::All => true,
            Among::Writers => allowance.can_plant(),
            Among::Limited => allowance.is_sandboxed || !allowance.has_code(),
        };
        Self {
            allowances: all.iter().filter(is_among).cloned().collect(),
            by_topic: OnceCell::new(),
            answers: RefCell::default(),
        }
    }

    /// In their order, the allowances that run any code or have one of the topics. `None` stands for every topic.
    pub fn about(&self, topics: impl FnOnce() -> Option<Vec<Topic>>) -> Vec<&Rc<Allowance>> {
        let Some(topics) = (self.allowances.len() > FEW).then(topics).flatten() else {
            return self.allowances.iter().collect();
        };
        let by_topic = self.by_topic.get_or_init(|| {
            let mut by_topic = HashMap::<_, Vec<_>>::default();
            for (at, allowance) in self.allowances.iter().enumerate() {
                topics_of(allowance).for_each(|topic| by_topic.entry(topic).or_default().push(at));
            }
            by_topic
        });
        let filed = topics.iter().chain([&Topic::AnyCode]).filter_map(|topic| by_topic.get(topic));
        let mut positions: Vec<_> = filed.flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|at| &self.allowances[at]).collect()
    }
}

impl Topic {
    /// A file, each folder above it, and the whole disk.
    pub fn around(path: &Path) -> impl Iterator<Item = Self> {
        path.ancestors().chain([Path::new("")]).map(Self::of_path)
    }

    fn of_path(path: &Path) -> Self {
        Self::Path(path.as_os_str().to_ascii_lowercase().into())
    }
}

fn topics_of(allowance: &Allowance) -> impl Iterator<Item = Topic> {
    let of_abilities = allowance.abilities.iter().filter_map(|ability| match ability {
        Ability::Code => Some(Topic::AnyCode),
        Ability::Files(_, files) => Some(Topic::of_path(&files.under)),
        Ability::Fetch(_) | Ability::FetchNamed => Some(Topic::Network),
        Ability::Load => None,
    });
    of_abilities.chain(allowance.usage().map(|usage| Topic::Program(usage.name.clone())))
}
