//! The command line. Each command has a file.

mod agents;
mod audit;
mod can;
mod check;
mod diff;
mod guard;
mod harden;
mod here;
mod init;
mod input;
mod launch;
mod options;
mod output;
mod rules;
mod saving;
mod skills;
mod suggest;
mod teams;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::host::CATALOG;

use crate::source::{Result, paths};
use crate::{config, report, server};

const GUIDE: &str = "\
Where to start:
  Something does not work        lineup-lint
  Claude keeps asking            lineup-lint can main 'npm run test:unit'
  Is this repository safe?       lineup-lint audit
  Does this change allow more?   lineup-lint diff main --fail-on high

Exit status: 0 passed, 1 findings at or above --fail-on, 2 could not do the job.";

/// Finds what does not work in a Claude Code configuration, and what it lets happen without a prompt
#[derive(Parser)]
#[command(name = "lineup-lint", version, args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(after_help = GUIDE)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: check::Check,
}

#[derive(Subcommand)]
enum Command {
    /// Find what does not work as written (the default command)
    Check(check::Check),
    /// Say whether a command or another call runs, asks or is refused, and why
    Can(can::Can),
    /// Propose the allow rules that end the most prompts, or the least `tools` line for each agent
    Suggest(suggest::Suggest),
    /// Rank what can happen here with nobody's approval
    Audit(audit::Audit),
    /// Propose a patch that ends the risks of `audit`
    Harden(harden::Harden),
    /// Show what a change lets Claude do that it could not do before
    Diff(diff::Diff),
    /// Hold each agent to its own `tools` line, as a PreToolUse hook
    Guard(guard::Guard),
    /// Show the agents that Claude Code would have here, or explain one
    Agents(agents::Agents),
    /// Show the skills and commands that Claude Code would have here, or explain one
    Skills(skills::Skills),
    /// Show whether agent teams are on, what teammates would be, and the teams on disk
    Teams(teams::Teams),
    /// List the rules
    Rules(rules::Rules),
    /// Show what one rule looks for, with examples
    Explain {
        /// The rule's id, such as `tool-unknown`
        rule: String,
    },
    /// Write a lineup-lint.toml that allows each agent what it holds today, and no more
    Init(init::Init),
    /// Print the JSON Schema of lineup-lint.toml
    Schema,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Run the language server on standard input and output
    Server(Server),
    #[command(skip)]
    Version,
}

#[derive(clap::Args)]
struct Server {
    /// Accepted for the editors that pass it
    #[arg(long, hide = true)]
    stdio: bool,
    /// Report on everything that is loaded, not only on the workspace
    #[arg(long)]
    all_scopes: bool,
    #[command(flatten)]
    options: options::Options,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Passed = 0,
    Findings = 1,
    Failed = 2,
}

pub fn run() -> ExitCode {
    // With a handler, a write past the file size limit fails like any other, and its temporary file is removed.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default()).ok();
    // If this thread only waited for the pool, each hand-over would cost two wake-ups: much of a small run.
    let pool = rayon::ThreadPoolBuilder::new().use_current_thread();
    // The guard runs before every call, so it starts no thread, and builds no parser for the other commands.
    let is_guard = std::env::args_os().nth(1).is_some_and(|word| word == "guard");
    pool.num_threads(usize::from(is_guard)).build_global().ok();

    let guard = match std::env::args_os().len() {
        _ if !is_guard => None,
        2 => Some(guard::Guard::default()),
        _ => guard::Guard::try_parse_from(std::env::args_os().skip(1)).ok(),
    };
    let command = guard.map(Command::Guard).unwrap_or_else(|| match Cli::try_parse() {
        Ok(cli) => cli.command.unwrap_or(Command::Check(cli.check)),
        Err(error) if error.kind() == ErrorKind::DisplayVersion => Command::Version,
        Err(error) => error.exit(),
    });
    let status = command.run().unwrap_or_else(|failure| {
        output::failure(&failure);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

impl Command {
    fn run(self) -> Result<Status> {
        match self {
            Self::Version => output::print(|out| {
                let version = env!("CARGO_PKG_VERSION");
                writeln!(out, "lineup-lint {version} (catalog checked on Claude Code {})", CATALOG.checked_on)
            }),
            Self::Check(check) => check.run(),
            Self::Agents(agents) => agents.run(),
            Self::Can(can) => can.run(),
            Self::Audit(audit) => audit.run(),
            Self::Harden(harden) => harden.run(),
            Self::Skills(skills) => skills.run(),
            Self::Diff(diff) => diff.run(),
            Self::Suggest(suggest) => suggest.run(),
            Self::Guard(guard) => guard.run(),
            Self::Teams(teams) => teams.run(),
            Self::Rules(rules) => rules.run(),
            Self::Explain { rule } => rules::explain(&rule),
            Self::Init(init) => init.run(),
            Self::Schema => output::print(|out| report::write_pretty(&config::json_schema(&crate::rules::RULES), out)),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "lineup-lint", &mut script);
                output::print(|out| out.write_all(&script))
            }
            Self::Server(Server { options, all_scopes, .. }) => {
                let environment = options.environment()?;
                let config = options.config.map(|path| paths::absolute(&environment.cwd, path));
                Ok(if server::serve(environment, config, all_scopes) { Status::Passed } else { Status::Findings })
            }
        }
    }
}
