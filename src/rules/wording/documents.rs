use super::Worded;
use crate::host::{ModelCause, Punctuation, Skip, StrayReason};

impl Worded for Skip {
    fn what(&self) -> String {
        let reason = match self {
            Self::NoFields => "it has no frontmatter that Claude Code can read",
            Self::NameMissing => "it has no `name`",
            Self::NameNotText => "its name is not text",
            Self::NameTooLong => "its name is too long",
            Self::NameStartsWithDash => "its name starts with `-`",
            Self::NameHoldsColon => "its name holds a colon",
            Self::DescriptionMissing => "it has no `description`",
            Self::DescriptionNotText => "its description is not text",
            Self::HooksInvalid => "its hooks are malformed",
        };
        reason.to_owned()
    }
}

impl Worded for ModelCause {
    fn what(&self) -> String {
        let cause = match self {
            Self::Parent => "the parent's model, since none is named",
            Self::Declared => "named in `model`",
            Self::Variable => "the default for subagents",
            Self::Forced => "forced on every subagent",
            Self::NotAvailable => "the parent's model, since `availableModels` leaves out its own",
            Self::Narrowed => "the one of its family that `availableModels` permits",
        };
        cause.to_owned()
    }
}

impl Worded for Punctuation {
    fn what(&self) -> String {
        let fault = match self {
            Self::SpaceBeforeParenthesis => "a space before `(` makes what follows an entry of its own",
            Self::UnclosedParenthesis => "a `(` is never closed, so it swallows the rest",
            Self::StrayParenthesis => "its parentheses do not enclose the end of a name",
            Self::LineBreak => "line breaks and tabs do not separate tools",
            Self::OtherSeparator => "only commas and plain spaces separate tools",
            Self::BracketOrQuote => "brackets and quotes inside a string become part of a name",
        };
        fault.to_owned()
    }
}

impl Worded for StrayReason {
    fn what(&self) -> String {
        match self {
            Self::Flat => "a skill is a folder with a `SKILL.md`".to_owned(),
            Self::ListedFile => "a manifest's `skills` takes folders, not files".to_owned(),
            Self::Misnamed => "its file is not called exactly `SKILL.md`".to_owned(),
            Self::Nested => "skills are not looked for in subfolders".to_owned(),
            Self::Miscased => {
                "its file must be called `SKILL.md`, except on macOS and Windows, which ignore case".to_owned()
            }
            Self::Unreadable(error) => error.to_string(),
        }
    }
}
