//! The flags that Claude Code was started with, which no hook is told. Only Linux shows them.

use std::path::PathBuf;

use crate::host::{CATALOG, Environment};
use crate::source::{File, Sources, paths};

#[derive(Default)]
pub(super) struct HostFlags {
    /// It is a teammate in a pane of its own, which otherwise looks like a main agent.
    pub is_teammate: bool,
    agents: Option<String>,
    plugin_dirs: Vec<PathBuf>,
    add_dirs: Vec<PathBuf>,
}

impl HostFlags {
    pub fn of(environment: &Environment) -> Self {
        let process = environment.variables.get(&CATALOG.variables.process).and_then(|id| id.parse::<u32>().ok());
        let arguments = process.and_then(|id| std::fs::read(format!("/proc/{id}/cmdline")).ok()).unwrap_or_default();
        Self::parse(String::from_utf8_lossy(&arguments).split_terminator('\0'))
    }

    fn parse<'a>(arguments: impl Iterator<Item = &'a str>) -> Self {
        let (mut flags, mut flag) = (Self::default(), "");
        for mut argument in arguments.take_while(|argument| *argument != "--") {
            if argument.starts_with('-') {
                let Some(joined) = argument.split_once('=') else {
                    flag = argument;
                    continue;
                };
                (flag, argument) = joined;
            }
            match flag {
                "--agent-id" => flags.is_teammate = true,
                "--agents" => flags.agents = Some(argument.to_owned()),
                "--plugin-dir" => flags.plugin_dirs.push(argument.into()),
                "--add-dir" => flags.add_dirs.push(argument.into()),
                _ => {}
            }
            // Only this one takes several values.
            flag = if flag == "--add-dir" { flag } else { "" };
        }
        flags
    }

    pub fn apply(self, mut environment: Environment) -> Environment {
        let project = environment.cwd.clone();
        environment.plugin_dirs.extend(self.plugin_dirs.iter().map(|folder| paths::absolute(&project, folder)));
        environment.add_dirs.extend(self.add_dirs.iter().map(|folder| paths::absolute(&project, folder)));
        let agents = self.agents.and_then(|text| match text.trim_start().starts_with('{') {
            true => Some(File::new("--agents", text)),
            false => Sources::default().read(&paths::absolute(&project, text)).ok(),
        });
        Environment { agents: environment.agents.clone().or(agents), ..environment }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_read_in_both_spellings_and_a_prompt_is_not_one() {
        let flags = HostFlags::parse(
            "claude --plugin-dir a go --add-dir b c --plugin-dir=d --agent-id x -- --agents y".split(' '),
        );
        assert_eq!((flags.plugin_dirs, flags.add_dirs), (vec!["a".into(), "d".into()], vec!["b".into(), "c".into()]));
        assert_eq!((flags.is_teammate, flags.agents), (true, None));
    }
}
