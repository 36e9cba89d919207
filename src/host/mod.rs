//! Claude Code, modelled. A file becomes a [`Document`], a [`Session`] ranks the documents of one folder, and whatever
//! follows from them carries the spans that caused it. Nothing here is worded for people.

mod agents;
mod autorun;
mod catalog;
mod document;
mod environment;
pub mod hooks;
mod instructions;
mod json_file;
mod launch;
mod loader;
pub mod mcp;
mod miscased;
mod mods;
pub mod permissions;
mod plugins;
mod problem;
pub mod sandbox;
mod session;
mod settings;
mod skills;
pub mod teams;
pub mod transcripts;
mod unmodelled;
pub mod workflows;

pub use agents::{
    Agent, Cause, DEFAULT_MODE, DEFAULT_MODEL, Definition, Fate, FlagAgents, Folder, Grant, MemoryScope, Mistake,
    ModelCause, ModelName, Punctuation, Skip, ToolEntry, ToolList, ToolName, Tools, Unread, UnreadReason, memory,
    model_name, models_by_agent, tool_list, tool_name,
};
pub use autorun::{Autorun, AutorunKind};
pub use catalog::{
    ACTION, CATALOG, Capability, Extensions, Fields, FileAction, Offered, PERMISSIONS, SETTING_KEYS, SettingEffect,
    Shape, layout,
};
pub use document::{Document, DocumentKind, Origin, Parsed, Reader, Scope, frontmatter};
pub use environment::Environment;
pub use hooks::Hooks;
pub use instructions::Instructions;
pub use json_file::JsonFile;
pub use launch::{Flag, ForkCheckout, GivenSettings, Launch, LaunchDoubt, SessionId};
pub use loader::{Loader, Memo};
pub use miscased::Miscased;
pub use plugins::{Marketplace, Plugin, PluginProgram};
pub use problem::{Effect, Fault, Problem};
pub use session::Session;
pub use settings::{Home, Layer, Setting, Settings, SettingsFile};
pub use skills::{Skill, SkillFolder, Stray, StrayReason};
pub use unmodelled::Unmodelled;
