//! Follows a workflow into its local reusable workflows, composite actions and shell scripts, and finds each session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::command_line::{self, Start};
use super::mentions::ScriptMentions;
use super::site::{Block, Site};
use super::step::StepReader;
use super::{Workflow, code, tasks};
use crate::host::hooks::script::is_shell;
use crate::host::permissions::Place;
use crate::host::{ACTION, Effect, Fault, Problem, SessionId};
use crate::programs::Usage;
use crate::source::{File, Located, ReadError, Span, limits, paths};
use crate::syntax::shell::Line;
use crate::syntax::{Node, yaml};

/// The action whose `script` input is JavaScript.
const SCRIPT_ACTION: &str = "github-script";

#[derive(Default)]
pub(super) struct Walked {
    pub workflow: Workflow,
    /// The reusable workflows that it calls.
    pub called: Vec<PathBuf>,
    /// Its own path, if nothing but a call starts it.
    pub only_reusable: Option<PathBuf>,
}

pub(super) struct WorkflowWalk<'a> {
    mentions: &'a ScriptMentions<'a>,
    place: &'a Place,
    stem: String,
    /// The job of the outermost workflow, and the number of its sessions so far.
    job: (String, usize),
    /// The files that are being read, from the outermost.
    open: Vec<PathBuf>,
    /// The tasks that the present step has led to, by their file and their place in it.
    followed_tasks: HashSet<(PathBuf, usize)>,
    calls_left: usize,
    walked: Walked,
}

impl<'a> WorkflowWalk<'a> {
    pub fn through(file: &Arc<File>, mentions: &'a ScriptMentions<'a>, place: &'a Place) -> Walked {
        let has_twin =
            paths::extension(&file.path) == "yaml" && mentions.sources.kind(&file.path.with_extension("yml")).is_some();
        let stem = if has_twin { paths::name(&file.path) } else { paths::stem(&file.path) };
        let (open, calls_left) = (vec![file.path.clone()], limits::WORKFLOW_CALLS);
        let mut walk = Self {
            mentions,
            place,
            stem,
            job: Default::default(),
            open,
            followed_tasks: HashSet::default(),
            calls_left,
            walked: Walked::default(),
        };
        if let Some(root) = walk.parse(file) {
            let site = Site::default().inside(Block { file, node: &root });
            if matches!(site.events()[..], [("workflow_call", _)]) {
                walk.walked.only_reusable = Some(file.path.clone());
            }
            walk.jobs(&site, Block { file, node: &root });
        }
        walk.walked
    }

    fn parse(&mut self, file: &Arc<File>) -> Option<Node> {
        let error = match yaml::parse(&file.text) {
            Ok(document) => return Some(document.root),
            Err(error) => error,
        };
        // A broken workflow that only speaks of Claude Code is not this program's to report.
        let text = file.text.to_ascii_lowercase();
        if ACTION.starting_marks.iter().any(|mark| text.contains(mark)) {
            let reason = ReadError::PastLimit(format!("it does not parse: {}", error.message));
            self.mentions.sources.note_gap(&file.path, &reason);
            self.walked.workflow.problems.push(Problem::syntax(file, error));
        }
        None
    }

    fn jobs(&mut self, site: &Site, workflow: Block) {
        for entry in workflow.entries("jobs") {
            if self.open.len() == 1 {
                self.job = (entry.key.clone(), 0);
            }
            let job = workflow.with(&entry.node);
            let mut site = site.inside(job);
            // With `always()` or the like, a job runs although those that it needs were skipped.
            if !job.text("if").is_some_and(|condition| {
                ["always(", "cancelled(", "failure("].iter().any(|call| condition.contains(call))
            }) {
                let needs = job.node.get("needs").map_or(&[][..], Node::one_or_many).iter();
                site.needed.extend(
                    needs.filter_map(|name| Some(workflow.with(workflow.node.get("jobs")?.get(name.text()?)?))),
                );
            }
            match job.node.get("uses") {
                Some(_) => self.step(&site, job),
                None => self.steps(site, job),
            }
        }
    }

    fn steps<'s>(&mut self, mut site: Site<'s>, owner: Block<'s>) {
        for node in owner.node.get("steps").map_or(&[][..], Node::items) {
            let step = owner.with(node);
            site.blocks.push(step);
            self.step(&site, step);
            site.blocks.pop();
            site.earlier.push(step);
        }
    }

    /// `step` may also be a job that calls a workflow.
    fn step(&mut self, site: &Site, step: Block) {
        if let Some(script) = step.node.get("run").and_then(|script| step.located(script)) {
            let (script, known) = (site.filled(&script), self.walked.workflow.steps.len());
            self.followed_tasks.clear();
            self.script(site, step, &script, 0);
            if self.walked.workflow.steps.len() == known {
                self.add_sessions(site, step, use_of_own_token(step, &script).map(Start::Unfollowed));
            }
        }
        let Some((uses, written)) = step.node.get("uses").and_then(|uses| Some((uses, uses.text()?.trim()))) else {
            return;
        };
        if let Some(path) = self.mentions.local(written) {
            self.call(site, step, &path, step.span(uses));
        } else if let Some(reader) = StepReader::of_action(site, step, self.mentions.sources, self.place) {
            let step = reader.read_action(self.next_id());
            self.walked.workflow.steps.push(step);
        } else {
            self.command_inputs(site, step);
        }
    }

    /// The commands, or the JavaScript, that a step hands to somebody else's action.
    fn command_inputs(&mut self, site: &Site, step: Block) {
        let inputs = step.entries("with").iter();
        for input in inputs.filter(|input| ACTION.command_inputs.contains(&input.key.to_ascii_lowercase().as_str())) {
            let Some(text) = step.located(&input.node).map(|text| site.filled(&text)) else { continue };
            if step.text("uses").is_some_and(|uses| uses.contains(SCRIPT_ACTION)) {
                self.add_sessions(site, step, code::start_in(&text).map(Start::Unfollowed));
            } else {
                self.followed_tasks.clear();
                self.script(site, step, &text, 0);
            }
        }
    }

    fn call(&mut self, site: &Site, caller: Block, path: &Path, uses: Span) {
        let Some(file) = self.mentions.read(path).filter(|file| self.mentions.may_start_claude(file)) else { return };
        let is_loop = self.open.iter().any(|open| open == path);
        if is_loop || self.open.len() >= limits::WORKFLOW_DEPTH || self.calls_left == 0 {
            let fault = if is_loop { Fault::CallsItself { name: paths::name(path) } } else { Fault::CallsTooDeep };
            self.mentions.sources.note_gap(path, &ReadError::PastLimit("its calls loop, or go too deep".to_owned()));
            if self.walked.workflow.problems.is_empty() {
                self.walked.workflow.problems.push(Problem::new(Effect::Fatal, uses, fault));
            }
            return;
        }
        self.calls_left -= 1;
        let Some(root) = self.parse(&file) else { return };
        let callee = Block { file: &file, node: &root };
        let given = caller
            .entries("with")
            .iter()
            .filter_map(|input| Some((input.key.clone(), site.filled(&caller.located(&input.node)?))));
        let declared = root
            .get("inputs")
            .or_else(|| Some(&root.find("on.workflow_call.inputs")?.node))
            .map_or(&[][..], Node::entries);
        let defaults = declared.iter().map(|input| {
            let default = input.node.get("default").and_then(|default| callee.located(default));
            (
                input.key.clone(),
                default.unwrap_or_else(|| Located::standing_for("", &file.span(input.key_range.clone()))),
            )
        });
        let inner = Site { inputs: given.chain(defaults).collect(), ..site.clone() };
        self.open.push(path.to_owned());
        match root.get("runs") {
            Some(runs) => self.steps(inner, callee.with(runs)),
            None => {
                self.walked.called.push(path.to_owned());
                self.jobs(&inner.inside(callee), callee);
            }
        }
        self.open.pop();
    }

    fn script(&mut self, site: &Site, step: Block, script: &Located, depth: usize) {
        let mut starts = command_line::starts_in(script);
        for task in tasks::run_by(script, self.mentions) {
            if self.followed_tasks.insert((task.file.path.clone(), task.offset(0))) {
                starts.extend(self.follow(site, step, &task, depth));
            }
        }
        for path in self.mentions.scripts_run_by(&script.text, &script.file) {
            if self.open.contains(&path) {
                continue;
            }
            let Some(file) = self.mentions.read(&path) else { continue };
            let whole = || Located::new(&file.text, &file.span(0..file.text.len()));
            if !self.mentions.may_start_claude(&file) {
                continue;
            }
            if is_shell(&file) {
                self.open.push(path);
                starts.extend(self.follow(site, step, &whole(), depth));
                self.open.pop();
            } else {
                starts.extend(code::start_in_file(&whole()).map(Start::Unfollowed));
            }
        }
        self.add_sessions(site, step, starts);
    }

    fn add_sessions(&mut self, site: &Site, step: Block, starts: impl IntoIterator<Item = Start>) {
        for start in starts {
            let session = StepReader::new(site, step, start.span(), self.mentions.sources, self.place)
                .read_command(start, self.next_id());
            self.walked.workflow.steps.push(session);
        }
    }

    /// Reads a task or a script that a step runs. Past the limits, it is returned as a start that was not followed.
    fn follow(&mut self, site: &Site, step: Block, script: &Located, depth: usize) -> Option<Start> {
        if depth >= limits::WORKFLOW_DEPTH || self.calls_left == 0 {
            return Some(Start::Unfollowed(script.span()));
        }
        self.calls_left -= 1;
        self.script(site, step, script, depth + 1);
        None
    }

    fn next_id(&mut self) -> (SessionId, String) {
        let (job, count) = &mut self.job;
        *count += 1;
        let number = if *count == 1 { String::new() } else { format!(":{count}") };
        (SessionId::Ci(format!("{}:{job}{number}", self.stem)), job.clone())
    }
}

/// Where a step is given Claude Code's own token, and runs code that could use it. A step that names the variable only
/// checks or passes it.
fn use_of_own_token(step: Block, script: &Located) -> Option<Span> {
    let token = step.entries("env").iter().find(|variable| variable.key == ACTION.own_token)?;
    let runs_code = Usage::of_line(&Line::shared(&script.text)).iter().any(Usage::loads_project);
    (runs_code && !script.text.contains(ACTION.own_token)).then(|| step.file.span(token.key_range.clone()))
}
