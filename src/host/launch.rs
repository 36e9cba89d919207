//! A way of starting Claude Code.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{JsonFile, Layer, SettingsFile, tool_list};
use crate::source::{File, Located, Span, Spanned};
use crate::syntax::{Node, SyntaxError, Value, json};

/// Tells apart the sessions of one folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum SessionId {
    #[strum(to_string = "terminal")]
    Terminal,
    #[strum(to_string = "auto")]
    Auto,
    /// A step of a workflow, as `STEM:JOB`.
    #[strum(to_string = "ci:{0}")]
    Ci(String),
}

/// How a session is started. The default is a person at a terminal, in a folder that they have trusted.
#[derive(Clone)]
pub struct Launch {
    pub id: SessionId,
    /// What its flags say, as layers of settings. Of two in one [`Layer`], the later wins.
    pub layers: Vec<Arc<SettingsFile>>,
    /// `--setting-sources`: of the user's, the project's and the local files, those that are read.
    pub sources: Option<Vec<Layer>>,
    /// In a folder that nobody has trusted, the project's allow rules and further folders are dropped.
    pub is_trusted: bool,
    /// Where nobody can be asked, a call that needs approval is denied.
    pub can_ask: bool,
    /// What files cannot tell about it, if anything.
    pub doubt: Option<Spanned<LaunchDoubt>>,
    /// In doubt, the loosest and the strictest launch that it may turn out to be.
    pub extremes: Vec<Launch>,
    pub runner: Runner,
}

/// What a workflow's machine adds to a launch. At a terminal it is empty.
#[derive(Clone, Default)]
pub struct Runner {
    /// The files that hold its secrets and its token.
    pub credentials: Vec<PathBuf>,
    pub fork: Option<ForkCheckout>,
    /// The plugins, actions and scripts that take part in the session, and that the repository does not show.
    pub unfollowed: Vec<Spanned<String>>,
    /// The action isolates commands, so git's configuration is read-only.
    pub scrubs: bool,
    /// The slash command that the prompt starts with.
    pub command: Option<String>,
}

/// A pull request's own code is in the working directory.
#[derive(Clone)]
pub struct ForkCheckout {
    pub span: Span,
    /// Claude Code also loads its settings and hooks. The main action restores those from the base branch.
    pub brings_settings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaunchDoubt {
    /// A workflow's `${{ … }}` decides a flag.
    Expression,
    /// It names settings that are not in the repository.
    MissingSettings,
    /// The action scrubs the environment, which makes Claude Code ignore the mode unless an earlier step opts out.
    Scrubbing,
    /// An action, a workflow or a script that is not read here starts Claude Code.
    Unfollowed,
    /// `--permission-prompt-tool`
    PromptTool,
}

/// The flags of Claude Code that set one value.
#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    Mode,
    Allowed,
    Disallowed,
    Tools,
    Agent,
    Folder,
    Sources,
}

impl Default for Launch {
    fn default() -> Self {
        let (layers, extremes) = (Vec::new(), Vec::new());
        Self {
            id: SessionId::Terminal,
            layers,
            sources: None,
            is_trusted: true,
            can_ask: true,
            doubt: None,
            extremes,
            runner: Runner::default(),
        }
    }
}

impl Launch {
    /// The key under which `--tools` is kept. No settings file has it.
    pub const TOOLS: &str = "--tools";

    pub const ADDED_RULES: &str = "the proposed rules";

    pub fn in_mode(mut self, mode: &str) -> Self {
        self.add_flag(Flag::Mode, &Located::labelled("--permission-mode", mode));
        self
    }

    pub fn add_flag(&mut self, flag: Flag, value: &Located) {
        if flag == Flag::Sources {
            self.extremes.iter_mut().for_each(|extreme| extreme.add_flag(flag, value));
        }
        let text = |value: &Located| Node::of_text(&value.text, value.span().range);
        let list = |items: Vec<Node>| Node { value: Value::List(items), range: value.span().range };
        let names = || list(tool_list::split(&value.text).map(|name| text(&value.part(name))).collect());
        let root = match flag {
            Flag::Mode => text(value).under("permissions.defaultMode"),
            Flag::Allowed => names().under("permissions.allow"),
            Flag::Disallowed => names().under("permissions.deny"),
            Flag::Tools => names().under(Self::TOOLS),
            Flag::Agent => text(value).under("agent"),
            Flag::Folder => list(vec![text(value)]).under("permissions.additionalDirectories"),
            Flag::Sources => {
                self.sources = Some(value.text.split(',').filter_map(|name| Layer::of_source(name.trim())).collect());
                return;
            }
        };
        self.add_layer(JsonFile { file: Arc::clone(&value.file), root }, Layer::Flags, None);
    }

    /// They are in no file, and [`Self::ADDED_RULES`] stands for its path.
    pub fn add_allow_rules(&mut self, rules: &[String], source: &Path) {
        let items = rules.iter().map(|rule| Node::of_text(rule, 0..0)).collect();
        let root = Node { value: Value::List(items), range: 0..0 }.under("permissions.allow");
        self.add_layer(JsonFile { file: File::new(Self::ADDED_RULES, ""), root }, Layer::Given, Some(source));
    }

    /// `source` is the folder that a rule's `/x` hangs from, if not the working directory.
    pub fn add_layer(&mut self, json: JsonFile, layer: Layer, source: Option<&Path>) {
        let file = Arc::new(SettingsFile::of_json(json, layer, source));
        self.extremes.iter_mut().for_each(|extreme| extreme.layers.push(Arc::clone(&file)));
        self.layers.push(file);
    }

    pub fn reads(&self, layer: Layer) -> bool {
        let is_optional = matches!(layer, Layer::User | Layer::Project | Layer::Local);
        !is_optional || self.sources.as_ref().is_none_or(|sources| sources.contains(&layer))
    }

    /// Whether it runs on a machine of its own, which has nobody's personal files.
    pub fn is_remote(&self) -> bool {
        matches!(self.id, SessionId::Ci(_))
    }
}

/// The value of `--settings`, or of the action's `settings`.
pub enum GivenSettings {
    Inline(JsonFile),
    Path(PathBuf),
}

impl GivenSettings {
    pub fn read(value: &Located) -> Result<Self, Spanned<SyntaxError>> {
        if !value.text.trim_start().starts_with('{') {
            return Ok(Self::Path(value.text.trim().into()));
        }
        let place = |offset| -> Span { value.file.span(value.offset(offset)..value.offset(offset)) };
        let mut root = json::parse(&value.text).map_err(|error| Spanned { span: place(error.offset), value: error })?;
        root.move_offsets(&|offset| value.offset(offset));
        Ok(Self::Inline(JsonFile { file: Arc::clone(&value.file), root }))
    }
}
