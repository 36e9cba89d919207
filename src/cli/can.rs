use super::Status;
use super::here::Here;
use super::launch::LaunchFlags;
use super::options::Options;
use super::output::{self, PlainFormat};
use crate::capability::Analyzer;
use crate::host::permissions::{Actor, Call, CallError};
use crate::host::{CATALOG, Session, SessionId, mcp};
use crate::report::Places;
use crate::report::can::Answers;
use crate::source::{Failure, Result, limits};
use crate::text::{code, command, did_you_mean, nearest};

const EXAMPLES: &str =
    "a call is written like a rule: `Bash(git push)`, `Read(.env)`, `WebFetch(https://a.example/b)` or `WebSearch`";

#[derive(clap::Args)]
#[command(override_usage = "lineup-lint can [OPTIONS] WHO CALL...\n       lineup-lint can [OPTIONS] --all CALL...")]
pub struct Can {
    /// Who makes the calls: `main`, an agent's id or `/skill`. Then command lines, or calls such as `Read(.env)`
    #[arg(required = true, value_name = "WHO|CALL")]
    words: Vec<String>,
    /// Answer for the main session, each agent and each skill
    #[arg(long)]
    all: bool,
    /// Also say whether other calls can have the same effect without a prompt, as `cat .en*` has for `Read(.env)`
    #[arg(long)]
    any_route: bool,
    /// The commands ask to run outside the sandbox
    #[arg(long)]
    unsandboxed: bool,
    /// How to print the answers
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    options: Options,
}

impl Can {
    pub fn run(self) -> Result<Status> {
        let (name, texts) = self.words.split_at(usize::from(!self.all));
        if texts.is_empty() {
            return Err(Failure::new("`can` needs to know who makes the call, and the call")
                .help("try `lineup-lint can main 'Bash(git push)'`"));
        }
        let mut here = Here::load(&self.options)?;
        if name.first().is_none_or(|name| Actor::named(&here.session, name).is_none()) {
            here = here.with_local_plugins();
        }

        let here = here.launched(&self.launch)?;
        let session = &here.session;
        let auto = if session.launch.id == SessionId::Terminal { session.in_auto_mode() } else { None };
        let actors = match name.first() {
            Some(name) => vec![here.actor(name)?],
            None => Actor::all(session).collect(),
        };
        let read = |text: &String| {
            let call = read_call(text, session)?;
            Ok(if self.unsandboxed { call.unsandboxed() } else { call })
        };
        let calls = texts.iter().map(|text| Ok((text.as_str(), read(text)?))).collect::<Result<_>>()?;
        let answers = Answers {
            auto,
            analyzer: self.any_route.then(|| Analyzer::new(session, &here.sources)),
            actors,
            sources: &here.sources,
            calls,
            places: Places { cwd: &here.environment.cwd },
            has_color: output::has_color(),
        };
        output::print(|out| match (self.format, self.all) {
            (PlainFormat::Human, false) => answers.write_details(out),
            (PlainFormat::Human, true) => answers.write_table(out),
            (PlainFormat::Json, is_for_all) => answers.write_json(is_for_all, out),
        })
    }
}

/// A command line that is no tool's name counts as a call of Bash, so that it can be pasted as it is.
pub(super) fn read_call(text: &str, session: &Session) -> Result<Call> {
    let name = text.split(['(', ' ']).next().unwrap_or_default();
    let looks_like_tool = name.starts_with(char::is_uppercase) && !name.contains('=') || name.starts_with(mcp::PREFIX);
    let is_miscased_tool = text.ends_with(')') && text[name.len()..].starts_with('(');
    match session.call(text) {
        Err(CallError::UnknownTool(_) | CallError::Syntax)
            if !looks_like_tool && !is_miscased_tool && !text.trim().is_empty() =>
        {
            session.call(&format!("Bash({text})")).map_err(|error| explain(text, error))
        }
        read => read.map_err(|error| explain(text, error)),
    }
}

pub(super) fn explain(text: &str, error: CallError) -> Failure {
    match error {
        CallError::Syntax => Failure::new(format!("{} is not a call", command(text))).help(EXAMPLES),
        CallError::TooLong => Failure::new(format!("a call is longer than {} KiB", limits::COMMAND_BYTES >> 10))
            .help("ask about its commands one by one"),
        CallError::UnknownTool(name) => {
            let meant = nearest(&name, CATALOG.usable_tools()).unwrap_or_default();
            Failure::new(format!("{} is not a tool", command(&name)))
                .help(format!("{} {EXAMPLES}", did_you_mean(meant)))
        }
        CallError::NeedsArgument(tool) => {
            Failure::new(format!("a call of {tool} needs something in parentheses")).help(EXAMPLES)
        }
        CallError::TakesNoArgument(tool) => {
            Failure::new(format!("no rule looks at the input of {}", code(&tool))).help("write its name alone")
        }
        CallError::NotAUrl => {
            Failure::new(format!("{} has no URL", command(text))).help("write `WebFetch(https://a.example/b)`")
        }
    }
}
