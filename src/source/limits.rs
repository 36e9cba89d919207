//! The bounds on input. `docs/usage.md` states them for users.

/// JSON, TOML and other files that are not agents. An agent file's limit is Claude Code's, in the catalog.
pub const FILE_BYTES: u64 = 16 << 20;
/// Lists and mappings inside one another, in YAML and JSON.
pub const NESTING: usize = 100;
/// What the aliases of one YAML document may copy.
pub const ALIAS_BYTES: usize = 1 << 20;
/// Files and folders visited under one agent folder, links followed.
pub const FOLDER_ENTRIES: usize = 200_000;
/// Links followed to resolve one path in a git revision.
pub const LINK_HOPS: usize = 40;
/// Findings printed for one file; the summary counts the rest.
pub const FINDINGS_PER_FILE: usize = 100;
/// A command line that is parsed, and a permission rule.
pub const COMMAND_BYTES: usize = 1 << 16;
pub const RULE_BYTES: usize = 1 << 14;
/// The states that are searched to tell whether some patterns cover another.
pub const PATTERN_STATES: usize = 20_000;
/// Folders that one command names, from each of which its scripts are sought.
pub const SCRIPT_FOLDERS: usize = 16;
/// One row of a transcript.
pub const TRANSCRIPT_ROW_BYTES: usize = 4 << 20;
/// One message to the language server.
pub const MESSAGE_BYTES: u64 = 64 << 20;
/// The wildcards of a pattern that is compared with others.
pub const PATTERN_WILDCARDS: usize = 64;

/// The kinds of agent and skill that one actor is followed into. Past them, no effect is `closed`.
pub const ROUTE_ACTORS: usize = 64;
/// The causes of one effect for which a route is sought, and the ways to write one file that are paired with a command
/// which runs it. Past these, an effect may be `unknown` although it has a route.
pub const ROUTE_TRIES: usize = 256;
pub const WRITERS_OF_A_FILE: usize = 8;

/// The deny and ask rules that `audit` and `diff` look for a way round. Past them, `diff` ranks every new allowance high.
pub const JUDGED_RULES: usize = 1_000;

/// Workflows, actions and scripts that call one another. GitHub allows ten levels each of workflows and of actions.
pub const WORKFLOW_DEPTH: usize = 20;
pub const WORKFLOW_CALLS: usize = 1_000;

/// A path whose links are resolved. Linux takes none that is longer.
pub const PATH_BYTES: usize = 4_096;

/// The most commands of one line for which `can` explains a prompt and proposes a rule.
pub const EXPLAINED_COMMANDS: usize = 32;
