//! Where Claude Code keeps its files. No other module spells these names.

use std::path::{Path, PathBuf};

/// In a project, in the managed folder, and by default in the home folder.
pub const CONFIG_FOLDER: &str = ".claude";
pub const MANIFEST_FOLDER: &str = ".claude-plugin";

/// Where other products keep agents of their own.
pub const OTHER_HOSTS: [&str; 6] = [".codex", ".opencode", ".config/opencode", ".gemini", ".cursor", ".github/agents"];

// In a configuration folder or a plugin.
pub const AGENTS: &str = "agents";
pub const SKILLS: &str = "skills";
pub const COMMANDS: &str = "commands";
pub const COMPONENT_FOLDERS: [&str; 4] = [AGENTS, SKILLS, COMMANDS, "hooks"];
pub const SKILL_FILE: &str = "SKILL.md";
pub const MAIN_INSTRUCTIONS: &str = "CLAUDE.md";
/// The files whose text is given to the model in a project.
pub const INSTRUCTION_FILES: [&str; 3] = [MAIN_INSTRUCTIONS, ".claude/CLAUDE.md", "CLAUDE.local.md"];
pub const RULES: &str = "rules";
pub const SETTINGS: &str = "settings.json";
pub const LOCAL_SETTINGS: &str = "settings.local.json";
pub const MEMORY: &str = "agent-memory";
pub const LOCAL_MEMORY: &str = "agent-memory-local";
pub const WORKTREES: &str = "worktrees";

// In a project or a plugin.
pub const MCP_CONFIG: &str = ".mcp.json";

// In a repository.
pub const WORKFLOWS: &str = ".github/workflows";

// In the managed folder.
pub const MANAGED_SETTINGS: &str = "managed-settings.json";
pub const MANAGED_DROP_INS: &str = "managed-settings.d";
pub const MANAGED_MCP_CONFIG: &str = "managed-mcp.json";

// In the user's configuration folder, where Claude Code writes them itself.
pub const PLUGINS: &str = "plugins";
pub const INSTALLED_PLUGINS: &str = "installed_plugins.json";
pub const KNOWN_MARKETPLACES: &str = "known_marketplaces.json";
pub const PROJECTS: &str = "projects";
pub const SUBAGENTS: &str = "subagents";
pub const TASKS: &str = "tasks";
pub const TEAMS: &str = "teams";
pub const TEAM_CONFIG: &str = "config.json";
/// Or in the home folder.
pub const USER_STATE: &str = ".claude.json";

/// Folders of a configuration folder that hold no project of their own.
pub const LEAF_FOLDERS: [&str; 4] = [WORKTREES, AGENTS, MEMORY, LOCAL_MEMORY];

pub fn config_folder(project: &Path) -> PathBuf {
    project.join(CONFIG_FOLDER)
}

pub fn agents_folder(project: &Path) -> PathBuf {
    config_folder(project).join(AGENTS)
}

pub fn plugin_manifest(plugin: &Path) -> PathBuf {
    plugin.join(MANIFEST_FOLDER).join("plugin.json")
}

pub fn plugin_hooks(plugin: &Path) -> PathBuf {
    plugin.join("hooks").join("hooks.json")
}

pub fn marketplace_manifest(root: &Path) -> PathBuf {
    root.join(MANIFEST_FOLDER).join("marketplace.json")
}

/// The managed folder that a path is, or is a file of, going by their names.
pub fn managed_folder_of(path: &Path) -> Option<PathBuf> {
    if [MANAGED_SETTINGS, MANAGED_MCP_CONFIG, MANAGED_DROP_INS].iter().any(|name| path.join(name).exists()) {
        return Some(path.to_owned());
    }
    let is_part =
        |part: &&Path| [MANAGED_SETTINGS, MANAGED_MCP_CONFIG, MANAGED_DROP_INS].iter().any(|name| part.ends_with(name));
    Some(path.ancestors().take(2).find(is_part)?.parent()?.to_owned())
}
