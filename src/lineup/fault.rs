use crate::host::{Fault, Problem, Shape};
use crate::syntax::NodeKind;

pub type LineupProblem = Problem<LineupFault>;

/// What can be wrong in an override or a tactic.
#[derive(Clone, Debug)]
pub enum LineupFault {
    File(Fault),
    NotAChoice { key: String, written: String, choices: Vec<String> },

    UnknownRole { name: String },
    WrongExtension { name: String },
    OverrideNotAMapping(NodeKind),
    UnknownOverrideKey { key: String, keys: Vec<String> },
    ToolsNotText(NodeKind),

    YamlProperty,
    NotAMapping { part: TacticPart, kind: NodeKind },
    UnknownKey { part: TacticPart, key: String, keys: Vec<String> },
    RepeatedKey { key: String },
    Lacks { part: TacticPart, key: &'static str },
    Misshapen { key: String, kind: NodeKind, shape: Shape },
    NameNotKebabCase { name: String },
    NameDiffers { name: String, stem: String },
    NoStages,
    StageOfBothKinds { key: String },
    RepeatedVariable,
    VariableMisnamed,
    UndeclaredVariable { name: String, meant: Option<String> },
    UnknownTactic { name: String, meant: Option<String> },
    Cycle { name: String, length: usize },
}

/// The mappings in a tactic's file.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum TacticPart {
    Tactic,
    Stage,
    Variable,
}

impl From<Fault> for LineupFault {
    fn from(fault: Fault) -> Self {
        Self::File(fault)
    }
}
