//! The runs of agents that Claude Code has recorded. The format is not documented, so whatever is unknown is passed over.

mod rows;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use rows::Tally;
pub use rows::{ToolUse, read};
use serde::Deserialize;

use super::layout;
use crate::source::{FolderEntry, Kind, Listing, Sources, paths};

/// A main session says within so many bytes which agent it runs as.
const HEAD_BYTES: u64 = 64 << 10;
/// Claude Code cuts a longer name for a project's folder, and adds a hash.
const NAME_CHARS: usize = 200;

/// The transcript of one launch of an agent.
pub struct Run {
    pub agent: String,
    pub path: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    agent_type: Option<String>,
    /// A teammate's definition. Its `agentType` is only its name.
    custom_agent_type: Option<String>,
    /// In a main session's transcript.
    agent_setting: Option<String>,
}

/// The name of a project's folder among the transcripts.
pub fn folder_name(project: &Path) -> String {
    let units = project.to_string_lossy().encode_utf16().collect::<Vec<_>>().into_iter();
    units.map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from)).collect()
}

/// `a/b` and `a-b` share a folder of transcripts.
pub fn is_of_other_project(call: &ToolUse, project: &Path) -> bool {
    let cwd = Path::new(call.cwd.as_deref().unwrap_or_default());
    !cwd.starts_with(project) && folder_name(cwd) == folder_name(project)
}

/// The transcripts of a project's main sessions that ran as no agent.
pub fn main_sessions(user_dir: &Path, project: &Path) -> Vec<PathBuf> {
    let files =
        entries(user_dir, project).into_iter().filter(|entry| entry.kind == Some(Kind::File)).map(|entry| entry.path);
    files.filter(|path| paths::extension(path) == "jsonl" && main_agent_of(path).is_none()).collect()
}

/// What is in the folders of a project and of its worktrees.
fn entries(user_dir: &Path, project: &Path) -> Vec<FolderEntry> {
    let sources = Sources::default();
    let (name, of_worktree) =
        (folder_name(project), folder_name(&layout::config_folder(project).join(layout::WORKTREES).join("")));
    let is_ours = |folder: &str| {
        folder == name
            || folder.starts_with(&of_worktree)
            || (name.len() > NAME_CHARS && folder.starts_with(&name[..NAME_CHARS]))
    };
    let folders = sources.entries(&user_dir.join(layout::PROJECTS)).unwrap_or_default().into_iter();
    folders
        .filter(|folder| is_ours(&paths::name(&folder.path)))
        .flat_map(|folder| sources.entries(&folder.path).unwrap_or_default())
        .collect()
}

/// The runs in a project and in its worktrees, as a subagent, a teammate or the main agent.
pub fn runs(user_dir: &Path, project: &Path) -> Vec<Run> {
    let (sources, mut runs) = (Sources::default(), Vec::new());
    for entry in entries(user_dir, project) {
        let (files, agent_of): (_, fn(&Path) -> Option<String>) = match entry.kind {
            Some(Kind::Folder) => (Listing::of(&sources, &entry.path.join(layout::SUBAGENTS), &[]).files, subagent_of),
            Some(Kind::File) => (vec![entry.path], main_agent_of),
            _ => continue,
        };
        let transcripts = files.into_iter().filter(|path| paths::extension(path) == "jsonl" && path.is_file());
        runs.extend(transcripts.filter_map(|path| Some(Run { agent: agent_of(&path)?, path })));
    }
    runs
}

/// The definition that a subagent of this session runs as.
pub fn definition_of(session_transcript: &Path, agent_id: &str) -> Option<String> {
    subagent_of(&session_transcript.with_extension("").join(layout::SUBAGENTS).join(format!("agent-{agent_id}.jsonl")))
}

fn subagent_of(transcript: &Path) -> Option<String> {
    let meta: Meta =
        serde_json::from_str(&Sources::default().read(&transcript.with_extension("meta.json")).ok()?.text).ok()?;
    meta.custom_agent_type.or(meta.agent_type)
}

fn main_agent_of(transcript: &Path) -> Option<String> {
    let mut head = Vec::new();
    std::fs::File::open(transcript).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    let mut rows =
        head.split(|&byte| byte == b'\n').filter(|row| memchr::memmem::find(row, b"\"agentSetting\"").is_some());
    rows.find_map(|row| serde_json::from_slice::<Meta>(row).ok()?.agent_setting)
}
