use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::cycles;
use crate::host::{Effect, Fault, JsonFile, Problem};
use crate::source::{Sources, Span, Spanned, paths};
use crate::syntax::Node;

pub struct TaskList {
    pub name: String,
    pub files: Vec<PathBuf>,
    pub tasks: Vec<Task>,
    pub problems: Vec<Problem>,
}

pub struct Task {
    pub id: String,
    pub status: String,
    blocked_by: Vec<Spanned<String>>,
    blocks: Vec<Spanned<String>>,
}

pub struct BrokenDependency<'a> {
    pub task: &'a str,
    pub blocker: &'a str,
    pub span: &'a Span,
    /// `None` if the blocker does not exist.
    pub cycle_length: Option<usize>,
}

impl TaskList {
    pub(super) fn load(sources: &Sources, folder: &Path) -> Self {
        let files = sources.entries(folder).unwrap_or_default().into_iter().map(|entry| entry.path);
        let files =
            files.filter(|path| paths::extension(path) == "json" && !paths::name(path).starts_with('.')).collect();
        let mut list = Self { name: paths::name(folder), files, tasks: Vec::new(), problems: Vec::new() };
        for json in list.files.iter().filter_map(|path| JsonFile::read(sources, path)) {
            match json.and_then(|json| Task::read(&json)) {
                Ok(task) => list.tasks.push(task),
                Err(problem) => list.problems.push(problem),
            }
        }
        list
    }

    /// The dependencies that keep an open task from ever starting.
    pub fn broken_dependencies(&self) -> Vec<BrokenDependency<'_>> {
        // A half-written file is still a task.
        let ids = self.tasks.iter().map(|task| task.id.clone());
        let existing: HashSet<String> = self.files.iter().map(|path| paths::stem(path)).chain(ids).collect();
        let open: Vec<_> = self.tasks.iter().filter(|task| task.status != "completed").collect();
        let index: HashMap<_, _> = open.iter().enumerate().map(|(at, task)| (task.id.as_str(), at)).collect();

        let (mut broken, mut waits, mut seen) = (Vec::new(), vec![Vec::new(); open.len()], HashSet::default());
        let forward =
            open.iter().flat_map(|task| task.blocked_by.iter().map(|other| (&task.id, &other.value, &other.span)));
        let backward =
            open.iter().flat_map(|task| task.blocks.iter().map(|other| (&other.value, &task.id, &other.span)));
        for (task, blocker, span) in forward.chain(backward).filter(|(task, blocker, _)| seen.insert((*task, *blocker)))
        {
            match (index.get(task.as_str()), index.get(blocker.as_str())) {
                (Some(&from), Some(&to)) => waits[from].push((to, span)),
                _ if !existing.contains(blocker) => {
                    broken.push(BrokenDependency { task, blocker, span, cycle_length: None })
                }
                _ => {}
            }
        }
        let edges: Vec<Vec<usize>> = waits.iter().map(|targets| targets.iter().map(|(to, _)| *to).collect()).collect();
        broken.extend(cycles::back_edges(&edges).into_iter().map(|back| {
            let (to, span) = waits[back.from][back.edge];
            BrokenDependency { task: &open[back.from].id, blocker: &open[to].id, span, cycle_length: Some(back.length) }
        }));
        broken
    }
}

impl Task {
    fn read(json: &JsonFile) -> Result<Self, Problem> {
        let ids = |key: &'static str| match json.root.entry(key).filter(|entry| !entry.node.is_null()) {
            Some(entry) if !entry.node.is_list() => {
                Err(Problem::new(Effect::Partial, json.file.span(entry.key_range.clone()), Fault::NotAList { key }))
            }
            entry => {
                let items = entry.iter().flat_map(|entry| entry.node.items());
                Ok(items.filter_map(|id| Some(Spanned { value: id.scalar()?, span: json.span(id) })).collect())
            }
        };
        let scalar = |key: &str| json.root.get(key).and_then(Node::scalar);
        Ok(Self {
            id: scalar("id").unwrap_or_else(|| paths::stem(&json.file.path)),
            status: scalar("status").unwrap_or_else(|| "pending".to_owned()),
            blocked_by: ids("blockedBy")?,
            blocks: ids("blocks")?,
        })
    }
}
