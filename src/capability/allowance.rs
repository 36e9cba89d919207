//! One thing that needs no approval, and the abilities that it gives.
//!
//! For example, the rule `Bash(curl *)` is one allowance. It can read any file, write any file and reach any host. With
//! the sandbox on it is two: one inside the sandbox, and one for a call that asks to run outside.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Doubt, Goal};
use crate::host::permissions::{Access, Ground, PermissionRule, Place, Reason};
use crate::programs::Usage;
use crate::source::Span;

#[derive(Clone)]
pub(super) struct Allowance {
    /// The rule, mode or hook that spares the prompt.
    pub grounds: Vec<Ground>,
    pub means: Means,
    pub abilities: Vec<Ability>,
    pub is_sandboxed: bool,
    /// Every project has it, as it has the read-only commands and what auto mode allows.
    pub is_baseline: bool,
}

/// What an allowance lets an actor use.
#[derive(Clone)]
pub(super) enum Means {
    /// The tool itself. For a shell, that is its read-only commands and its redirections.
    Tool,
    /// Every command of a shell.
    AnyCommand,
    /// One of the programs of a rule's pattern, by its position among the rule's usages.
    Program(Arc<PermissionRule>, usize),
    /// A tool whose effects no file tells, by its name.
    Opaque(String),
    /// Something that runs by itself, by its position in the analyzer's list.
    Autorun(usize, String, Span),
    /// A file that is run or obeyed later.
    ObeyedFile(Goal),
    /// Nothing is known but that the analysis is incomplete.
    Unknown(Doubt),
}

#[derive(Clone)]
pub(super) enum Ability {
    Files(Access, Files),
    /// The hosts that this rule matches, or without one every host.
    Fetch(Option<Arc<PermissionRule>>),
    /// The hosts that the fixed arguments name.
    FetchNamed,
    /// It runs files of the project, so it runs any code for whoever can write them.
    Load,
    /// It runs any code, which includes every other ability.
    Code,
}

/// A set of files.
#[derive(Clone)]
pub(super) struct Files {
    /// They are all in this folder, or are this file. The empty path stands for the whole disk.
    pub under: PathBuf,
    /// They also match this rule.
    pub rule: Option<Arc<PermissionRule>>,
    pub checks: Checks,
    /// A write puts text of the actor's choice there, as against only touching or restoring the file.
    pub takes_text: bool,
}

/// What Claude Code checks before it lets a call at a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checks {
    /// Deny and ask rules, as for a file tool whose prompts are all answered.
    Rules,
    /// Those, and the protected paths.
    RulesAndProtection,
    /// Deny rules and the protected paths, as for a redirection.
    Operand,
    /// Only the protected paths. Moving a folder moves a denied file with it.
    Protection,
    Nothing,
}

impl Allowance {
    pub fn new(grounds: Vec<Ground>, means: Means, abilities: Vec<Ability>) -> Self {
        // What auto mode allows is the same in every project.
        let is_baseline = grounds.iter().any(|ground| match ground.reason {
            Reason::Classifier(_) | Reason::Mode("auto") | Reason::ReadOnly => true,
            Reason::InWorkingFolder => ground.span.is_none(),
            _ => false,
        });
        Self { grounds, means, abilities, is_sandboxed: false, is_baseline }
    }

    pub fn usage(&self) -> Option<&Usage> {
        if let Means::Program(rule, at) = &self.means { rule.usages().get(*at) } else { None }
    }

    pub fn has_code(&self) -> bool {
        self.abilities.iter().any(|ability| matches!(ability, Ability::Code))
    }

    pub fn fetches(&self) -> bool {
        self.abilities.iter().any(|ability| matches!(ability, Ability::Fetch(_)))
    }

    pub fn loads_project(&self) -> bool {
        self.abilities.iter().any(|ability| matches!(ability, Ability::Load))
    }

    /// Whether its writes can put code where something else runs it. Code outside the sandbox has no need for that.
    pub fn can_plant(&self) -> bool {
        self.abilities.iter().any(|ability| match ability {
            Ability::Files(Access::Edit, files) => files.takes_text,
            Ability::Code => self.is_sandboxed,
            _ => false,
        })
    }

    /// Whether it certainly gives no more than the other allowance, which may be from another state of the repository.
    pub fn is_within(&self, other: &Self) -> bool {
        let has_same_means = match (&self.means, &other.means) {
            (_, Means::AnyCommand) if !other.is_baseline && !other.is_sandboxed && other.is_certain() => true,
            (Means::Program(own, _), Means::Program(others, _)) => {
                own.command_pattern().zip(others.command_pattern()).is_some_and(|(own, others)| others.covers(own))
            }
            (Means::Tool, Means::Tool) => {
                self.abilities.iter().all(|own| other.abilities.iter().any(|others| own.is_within(others)))
            }
            (Means::AnyCommand, Means::AnyCommand) | (Means::Unknown(_), Means::Unknown(_)) => {
                other.is_certain() || !self.is_certain()
            }
            (Means::Opaque(own), Means::Opaque(others)) | (Means::Autorun(_, own, _), Means::Autorun(_, others, _)) => {
                own == others
            }
            (Means::ObeyedFile(own), Means::ObeyedFile(others)) => own == others,
            _ => false,
        };
        has_same_means && (self.is_sandboxed || !other.is_sandboxed) && (self.is_baseline || !other.is_baseline)
    }

    pub fn identity(&self) -> String {
        let means = match &self.means {
            Means::Tool => self.abilities.iter().map(Ability::identity).collect(),
            Means::AnyCommand => "*".to_owned(),
            Means::Program(rule, at) => format!("{} {at}", rule.text),
            Means::Opaque(name) | Means::Autorun(_, name, _) => name.clone(),
            Means::ObeyedFile(_) => "an obeyed file".to_owned(),
            Means::Unknown(_) => String::new(),
        };
        format!("{means} {} {}", self.is_sandboxed, self.is_certain())
    }

    pub fn is_by_hook(&self) -> bool {
        self.grounds.iter().any(|ground| matches!(ground.reason, Reason::HookApproves | Reason::HookUnread(_)))
    }

    /// False where a hook or a classifier has the last word.
    pub fn is_certain(&self) -> bool {
        !self.grounds.iter().any(|ground| ground.reason.leaves_verdict_open())
    }
}

impl Ability {
    fn identity(&self) -> String {
        match self {
            Self::Files(access, files) => {
                format!("{access} {} {:?}", files.under.display(), files.rule.as_ref().map(|rule| &rule.text))
            }
            Self::Fetch(rule) => format!("fetch {:?}", rule.as_ref().map(|rule| &rule.text)),
            Self::FetchNamed | Self::Load | Self::Code => String::new(),
        }
    }

    fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Files(access, own), Self::Files(other_access, others)) => {
                access == other_access && is_under(&own.under, &others.under)
            }
            (Self::Fetch(own), Self::Fetch(others)) => own.is_some() || others.is_none(),
            _ => false,
        }
    }
}

impl Files {
    pub fn under(folder: PathBuf, checks: Checks) -> Self {
        Self { under: folder, rule: None, checks, takes_text: true }
    }

    pub fn anywhere(checks: Checks) -> Self {
        Self::under(PathBuf::new(), checks)
    }

    /// The files that a rule for paths matches. `None` for any other rule.
    pub fn of_rule(rule: &Arc<PermissionRule>, access: Access, checks: Checks, place: &Place) -> Option<Self> {
        Some(Self { rule: Some(Arc::clone(rule)), ..Self::under(rule.path_pattern(access)?.folder(place), checks) })
    }

    /// The parts that lie in one of the folders.
    pub fn within(&self, folders: &[PathBuf]) -> Vec<Self> {
        folders
            .iter()
            .filter_map(|folder| overlap(&self.under, folder))
            .map(|under| Self { under, ..self.clone() })
            .collect()
    }
}

/// Rules ignore the case of a path, so this does too.
pub(super) fn is_under(path: &Path, folder: &Path) -> bool {
    let mut parts = path.iter();
    folder.iter().all(|part| parts.next().is_some_and(|own| own.eq_ignore_ascii_case(part)))
}

/// The deeper of two folders, if one holds the other.
pub(super) fn overlap(one: &Path, other: &Path) -> Option<PathBuf> {
    if is_under(one, other) {
        return Some(one.to_owned());
    }
    is_under(other, one).then(|| other.to_owned())
}
