use super::Worded;
use crate::lineup::{LINEUP, LineupFault};
use crate::text::{code, count, did_you_mean, suggest_choice};

impl Worded for LineupFault {
    fn what(&self) -> String {
        match self {
            Self::File(fault) => fault.what(),
            Self::NotAChoice { key, written, .. } => format!("{} is not a value for `{key}`", code(written)),
            Self::UnknownRole { name } => format!("{} is not one of its roles", code(name)),
            Self::WrongExtension { .. } => "its name does not end in `.yaml`".to_owned(),
            Self::OverrideNotAMapping(kind) => format!("it is {kind}, not `key: value` lines"),
            Self::UnknownOverrideKey { key, .. } => format!("{} is not a key of an override", code(key)),
            Self::ToolsNotText(kind) => format!("`tools` is {kind}, not a comma-separated string"),
            Self::YamlProperty => "it uses an anchor, alias or tag".to_owned(),
            Self::NotAMapping { part, kind } => format!("a {part} is {kind}, not a mapping"),
            Self::UnknownKey { part, key, .. } => format!("{} is not a key of a {part}", code(key)),
            Self::RepeatedKey { key } => format!("{} is given twice", code(key)),
            Self::Lacks { part, key } => format!("a {part} has no `{key}`"),
            Self::Misshapen { key, kind, .. } => format!("`{key}` is {kind}"),
            Self::NameNotKebabCase { name } => format!("its name {} is not kebab-case", code(name)),
            Self::NameDiffers { name, stem } => format!("its name {} is not its file's, {}", code(name), code(stem)),
            Self::NoStages => "it has no stages".to_owned(),
            Self::StageOfBothKinds { key } => format!("a stage has both `tactic` and `{key}`"),
            Self::VariableMisnamed => "a variable's name has a character that the schema does not allow".to_owned(),
            Self::RepeatedVariable => "a variable is declared twice".to_owned(),
            Self::UndeclaredVariable { name, .. } => format!("the variable {} is not declared", code(name)),
            Self::UnknownTactic { name, .. } => format!("there is no tactic {}", code(name)),
            Self::Cycle { name, length } => {
                format!("{} leads back here, in a cycle of {}", code(name), count(*length, "tactic"))
            }
        }
    }

    fn help(&self) -> Option<String> {
        Some(match self {
            Self::File(fault) => return fault.help(),
            Self::NotAChoice { written, choices, .. } => {
                suggest_choice(written.rsplit(':').next().unwrap_or(written), choices)
            }
            Self::UnknownRole { name } => suggest_choice(name, &LINEUP.role_names()),
            Self::WrongExtension { name } => format!("rename it to `{name}.yaml`"),
            Self::UnknownOverrideKey { key, keys } | Self::UnknownKey { key, keys, .. } => suggest_choice(key, keys),
            Self::ToolsNotText(_) => "write `tools: Read, Grep, Glob`".to_owned(),
            Self::YamlProperty => "write the value out".to_owned(),
            Self::OverrideNotAMapping(_) | Self::NotAMapping { .. } => "write it as `key: value` lines".to_owned(),
            Self::RepeatedKey { .. } | Self::RepeatedVariable => "remove one".to_owned(),
            Self::VariableMisnamed => "use only letters, digits and `_`".to_owned(),
            Self::Lacks { key, .. } => format!("add `{key}`"),
            Self::Misshapen { shape, .. } => format!("it must be {}", shape.what()),
            Self::NameNotKebabCase { .. } => "use lower-case words joined by `-`, as the file's name too".to_owned(),
            Self::NameDiffers { .. } => "rename one of them".to_owned(),
            Self::NoStages => "add a stage with `type` and `agent`".to_owned(),
            Self::StageOfBothKinds { .. } => "keep `tactic`, or `type` and `agent`".to_owned(),
            Self::UndeclaredVariable { meant: Some(meant), .. } | Self::UnknownTactic { meant: Some(meant), .. } => {
                did_you_mean(meant)
            }
            Self::UndeclaredVariable { meant: None, .. } => "declare it under `variables`".to_owned(),
            Self::UnknownTactic { meant: None, .. } => "add it to .lineup/tactics".to_owned(),
            Self::Cycle { .. } => "remove one stage of the cycle".to_owned(),
        })
    }
}
