//! `~/.claude/teams` and `~/.claude/tasks`. Claude Code rewrites them as it runs, so unknown keys are accepted.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::TaskList;
use crate::host::layout;
use crate::host::{CATALOG, Effect, Fault, JsonFile, Problem};
use crate::source::{Kind, Sources, Span, Spanned, paths};
use crate::syntax::Node;

#[derive(Default)]
pub struct TeamState {
    pub teams: Vec<Team>,
    pub task_lists: Vec<TaskList>,
}

pub struct Team {
    pub name: String,
    pub path: PathBuf,
    pub lead_session: Option<String>,
    pub members_key: Option<Span>,
    pub members: Vec<Member>,
    pub problems: Vec<Problem>,
}

/// A member's `prompt` is never read into this, so that nothing can print it.
pub struct Member {
    pub name: String,
    pub is_lead: bool,
    pub agent_type: Option<Spanned<String>>,
    pub model: Option<String>,
    pub cwd: Option<PathBuf>,
}

impl TeamState {
    pub fn load(sources: &Sources, user_dir: &Path) -> Self {
        let folders = |name: &str| {
            let entries = sources.entries(&user_dir.join(name)).unwrap_or_default().into_iter();
            entries.filter(|entry| entry.kind == Some(Kind::Folder)).map(|entry| entry.path)
        };
        Self {
            teams: folders(layout::TEAMS).filter_map(|folder| Team::load(sources, &folder)).collect(),
            task_lists: folders(layout::TASKS).map(|folder| TaskList::load(sources, &folder)).collect(),
        }
    }

    pub fn tasks_of(&self, team: &Team) -> Option<&TaskList> {
        self.task_lists.iter().find(|list| list.name == team.name)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.teams.iter().map(|team| &team.path).chain(self.task_lists.iter().flat_map(|list| &list.files))
    }
}

impl Team {
    fn load(sources: &Sources, folder: &Path) -> Option<Self> {
        let path = folder.join(layout::TEAM_CONFIG);
        let json = JsonFile::read(sources, &path)?;
        let mut team = Self {
            name: paths::name(folder),
            path,
            lead_session: None,
            members_key: None,
            members: Vec::new(),
            problems: Vec::new(),
        };
        match json {
            Ok(json) => team.read_members(&json),
            Err(problem) => team.problems.push(problem),
        }
        Some(team)
    }

    pub fn teammates(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| !member.is_lead)
    }

    fn read_members(&mut self, json: &JsonFile) {
        let mut fault = |span: Span, fault: Fault| self.problems.push(Problem::new(Effect::Partial, span, fault));
        self.lead_session = json.root.get("leadSessionId").and_then(Node::text).map(str::to_owned);
        let members = json.root.entry("members");
        self.members_key = members.map(|members| json.file.span(members.key_range.clone()));
        let Some(members) = members.filter(|members| members.node.is_list()) else {
            let span = self.members_key.clone().unwrap_or_else(|| json.opening_brace(&json.root));
            return fault(span, Fault::LacksList { key: "members" });
        };
        let lead_id = json.root.get("leadAgentId").and_then(Node::text);
        let mut seen = HashMap::default();
        for member in members.node.items() {
            let text = |key: &str| member.get(key).and_then(Node::text);
            let Some((name, node)) = ["name", "agentId"].iter().find_map(|key| text(key).zip(member.get(key))) else {
                fault(json.file.span(member.range.start..member.range.start), Fault::MemberUnnamed);
                continue;
            };
            let repeats =
                [("name", Some(name)), ("agentId", text("agentId"))].map(|key| key.1.and(seen.insert(key, ())));
            if repeats.iter().any(Option::is_some) {
                fault(json.span(node), Fault::MemberRepeated { name: name.to_owned() });
            }
            let agent_type = text("agentType").zip(member.get("agentType"));
            self.members.push(Member {
                name: name.to_owned(),
                is_lead: text("agentType") == Some(&CATALOG.teams.lead_type)
                    || (lead_id.is_some() && text("agentId") == lead_id),
                agent_type: agent_type.map(|(value, node)| Spanned { value: value.to_owned(), span: json.span(node) }),
                model: text("model").map(str::to_owned),
                cwd: text("cwd").map(PathBuf::from).filter(|cwd| cwd.is_absolute()),
            });
        }
    }
}
