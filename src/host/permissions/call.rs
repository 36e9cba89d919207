use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::{Access, Place};
use crate::host::{CATALOG, Capability, Extensions, PERMISSIONS, ToolName, tool_name};
use crate::source::limits;
use crate::syntax::shell::Line;

/// One use of a tool.
#[derive(Clone)]
pub enum Call {
    Command {
        tool: &'static str,
        line: Arc<Line>,
        /// It sets `dangerouslyDisableSandbox`.
        is_unsandboxed: bool,
    },
    File {
        tool: &'static str,
        access: Access,
        path: PathBuf,
    },
    Fetch(Url),
    Agent(String),
    Skill(String),
    /// A tool whose input no rule looks at.
    Plain(String),
}

#[derive(Debug)]
pub enum CallError {
    Syntax,
    TooLong,
    UnknownTool(String),
    NeedsArgument(&'static str),
    TakesNoArgument(String),
    NotAUrl,
}

impl Call {
    /// Reads a call that is written like a rule, such as `Bash(git push)`.
    pub fn parse(text: &str, place: &Place, extensions: &Extensions) -> Result<Self, CallError> {
        let (name, argument) = match text.split_once('(') {
            Some((name, rest)) => (name, Some(rest.strip_suffix(')').ok_or(CallError::Syntax)?)),
            None => (text, None),
        };
        if text.len() > limits::COMMAND_BYTES {
            return Err(CallError::TooLong);
        }
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            return Err(CallError::Syntax);
        }
        match (ToolName::of(name, extensions), argument.filter(|argument| !argument.trim().is_empty())) {
            (ToolName::Unknown, _) => Err(CallError::UnknownTool(name.to_owned())),
            (ToolName::Known { name, .. }, Some(argument)) => Self::new(name, argument, place),
            (ToolName::Known { name: name @ ("Grep" | "Glob"), .. }, None) => Self::new(name, ".", place),
            (ToolName::Known { name, .. }, None) if Self::takes_argument(name) => Err(CallError::NeedsArgument(name)),
            (_, Some(_)) => Err(CallError::TakesNoArgument(name.to_owned())),
            (_, None) => Ok(Self::Plain(name.to_owned())),
        }
    }

    /// A call of a tool that the catalog has, with what its specifier is about.
    pub fn new(tool: &'static str, argument: &str, place: &Place) -> Result<Self, CallError> {
        let file = |access| Self::File { tool, access, path: place.resolve(argument) };
        Ok(match (tool, CATALOG.tool(tool).map(|(_, tool)| tool.can)) {
            ("WebSearch", _) => Self::Plain(tool.to_owned()),
            _ if !Self::takes_argument(tool) => return Err(CallError::TakesNoArgument(tool.to_owned())),
            ("Skill", _) => Self::Skill(argument.trim().trim_start_matches('/').to_owned()),
            (_, Some(Capability::Shell)) => Self::on_line(tool, argument),
            (_, Some(Capability::Read)) => file(Access::Read),
            (_, Some(Capability::Write)) => file(Access::Edit),
            (_, Some(Capability::Spawn)) => Self::Agent(argument.trim().to_owned()),
            _ => Self::Fetch(Url::parse(argument).ok().filter(Url::has_host).ok_or(CallError::NotAUrl)?),
        })
    }

    /// From a tool's name and input, as hooks and transcripts have them. Without its subject, it is the bare tool.
    pub fn of_input(tool: &str, input: &Value, place: &Place) -> Self {
        let tool = tool_name::canonical(tool);
        let text = |key: &str| input.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        let argument = match tool {
            "Agent" => text("subagent_type").or(Some(&CATALOG.skills.default_agent)),
            "Skill" => text("skill"),
            "Grep" | "Glob" => text("path").or(Some(".")),
            _ => PERMISSIONS.subjects.get(tool).and_then(|key| text(key)),
        };
        let call =
            CATALOG.tool(tool).zip(argument).and_then(|((tool, _), argument)| Self::new(tool, argument, place).ok());
        call.unwrap_or_else(|| Self::Plain(tool.to_owned()))
    }

    /// `None` unless the tool is one that reads or writes a path.
    pub fn on_file(tool: &str, path: &Path) -> Option<Self> {
        let (tool, known) = CATALOG.tool(tool).filter(|(tool, _)| Self::takes_argument(tool))?;
        let access = match known.can {
            Capability::Read => Access::Read,
            Capability::Write => Access::Edit,
            _ => return None,
        };
        Some(Self::File { tool, access, path: path.to_owned() })
    }

    pub fn command(text: &str) -> Self {
        Self::on_line("Bash", text)
    }

    pub fn on_line(tool: &'static str, text: &str) -> Self {
        Self::Command { tool, line: Line::shared(text), is_unsandboxed: false }
    }

    /// The same call, asking to run outside the sandbox.
    pub fn unsandboxed(self) -> Self {
        match self {
            Self::Command { tool, line, .. } => Self::Command { tool, line, is_unsandboxed: true },
            other => other,
        }
    }

    pub fn takes_argument(tool: &str) -> bool {
        PERMISSIONS.subjects.contains_key(tool) || matches!(tool, "Agent" | "Skill")
    }

    pub fn tool(&self) -> &str {
        match self {
            Self::Command { tool, .. } | Self::File { tool, .. } => tool,
            Self::Fetch(_) => "WebFetch",
            Self::Agent(_) => "Agent",
            Self::Skill(_) => "Skill",
            Self::Plain(tool) => tool,
        }
    }

    /// The call as [`Self::parse`] reads it. It is not masked.
    pub fn written(&self, place: &Place) -> String {
        let argument = match self {
            Self::Command { line, .. } => line.text.clone(),
            Self::File { path, .. } => place.write(path),
            Self::Fetch(url) => url.to_string(),
            Self::Agent(name) | Self::Skill(name) => name.clone(),
            Self::Plain(tool) => return tool.clone(),
        };
        format!("{}({argument})", self.tool())
    }
}

/// A URL's host as rules name it.
pub fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}
