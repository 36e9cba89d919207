//! A scratch machine: a home folder, a managed folder and a project.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const REVIEWER: &str = ".claude/agents/reviewer.md";
pub const SETTINGS: &str = ".claude/settings.json";
pub const CONFIG: &str = "lineup-lint.toml";

pub struct World {
    _folder: TempDir,
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub env: Vec<(String, String)>,
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// An agent file. `fields` are lines without the last line end.
pub fn agent(name: &str, fields: &str) -> String {
    format!("---\nname: {name}\ndescription: Does one job.\n{fields}\n---\nDo the job.\n")
}

pub const SKILL: &str = ".claude/skills/ship/SKILL.md";

pub fn skill(fields: &str, body: &str) -> String {
    format!("---\ndescription: Does one job.\n{fields}\n---\n{body}\n")
}

pub const WORKFLOW: &str = ".github/workflows/claude.yml";

/// A workflow whose one step is the session `ci:claude:job`. `inputs` are lines under `with`.
pub fn workflow(inputs: &str) -> String {
    let inputs: String = inputs.lines().map(|line| format!("          {line}\n")).collect();
    format!(
        "on: issue_comment\njobs:\n  job:\n    steps:\n      - uses: anthropics/claude-code-action@v1\n        with:\n{inputs}"
    )
}

/// Settings with these allow rules.
pub fn allowing(rules: &[&str]) -> String {
    format!("{:#}\n", serde_json::json!({"permissions": {"allow": rules}}))
}

/// Settings with one hook.
pub fn hook(event: &str, matcher: &str, command: &str) -> String {
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}}).to_string()
}

/// From the loosest. `unknown` may run unprompted.
pub fn strictness(verdict: &str) -> usize {
    ["ask", "deny"].iter().position(|stricter| *stricter == verdict).map_or(0, |at| at + 1)
}

/// The same choices on every run.
pub struct Dice(TestRng);

impl Dice {
    pub fn new() -> Self {
        Self(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

pub fn repository_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl World {
    /// The project is the folder `shop`. It looks like a repository, but only `commit` makes it one.
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = if cfg!(unix) { folder.path().canonicalize().unwrap() } else { folder.path().to_owned() };
        for name in ["shop/.git", "home", "managed"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        Self { _folder: folder, cwd: root.join("shop"), root, env: Vec::new() }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let world = Self::new();
        files.iter().for_each(|(path, text)| world.write(path, text));
        world
    }

    pub fn with_reviewer(fields: &str) -> Self {
        Self::with(&[(REVIEWER, &agent("reviewer", fields))])
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.push((name.to_owned(), value.to_owned()));
    }

    /// Relative to the project, or to the home folder after `~/`.
    pub fn path(&self, path: &str) -> PathBuf {
        let (base, rest) = path.strip_prefix("~/").map_or(("shop", path), |rest| ("home", rest));
        rest.split('/').fold(self.root.join(base), |path, part| path.join(part))
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = self.command("git");
        let output =
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn commit(&self) {
        self.git(&["init", "-q"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "state"]);
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.cwd).env_clear().envs(
            std::env::vars_os()
                .filter(|(name, _)| name.eq_ignore_ascii_case("PATH") || name.eq_ignore_ascii_case("SystemRoot")),
        );
        command
            .env("HOME", self.root.join("home"))
            .env("USERPROFILE", self.root.join("home"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(self.env.iter().cloned());
        command
    }

    pub fn lint(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_lineup-lint"));
        command.args(arguments);
        if !matches!(arguments.first(), Some(&("rules" | "explain" | "schema" | "completions" | "--version"))) {
            command.arg("--managed-dir").arg(self.root.join("managed"));
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.feed(arguments, "")
    }

    pub fn feed(&self, arguments: &[&str], stdin: &str) -> Run {
        let mut command = assert_cmd::Command::from_std(self.lint(arguments));
        let output = command.write_stdin(stdin).timeout(std::time::Duration::from_secs(300)).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let run = self.run(&[arguments, &["--format", "json"]].concat());
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("exit {}: {}", run.status, run.stderr))
    }

    pub fn findings(&self, flags: &[&str]) -> Vec<Value> {
        self.json(&[&["check"], flags].concat())["findings"].as_array().unwrap().clone()
    }

    pub fn rules(&self, flags: &[&str]) -> Vec<String> {
        column(&self.findings(flags), "rule")
    }

    /// The verdict on each call.
    pub fn can(&self, actor: &str, calls: &[impl AsRef<str>], flags: &[&str]) -> Vec<String> {
        let calls: Vec<_> = calls.iter().map(AsRef::as_ref).collect();
        column(list(&self.json(&[&["can", actor], &calls[..], flags].concat())["decisions"]), "verdict")
    }

    pub fn install_guard(&self) {
        let run = self.run(&["guard", "--install"]);
        assert_eq!(run.status, 0, "{}", run.stderr);
    }

    pub fn agent(&self, id: &str, flags: &[&str]) -> Value {
        self.json(&[&["agents", id], flags].concat())["agents"][0].clone()
    }

    /// The text that a finding or a label points at, which must be on one line.
    pub fn text_at(&self, place: &Value) -> String {
        let number = |end: &str, key: &str| place[end][key].as_u64().unwrap() as usize - 1;
        let text = self.read(place["path"].as_str().unwrap());
        let line = text.lines().nth(number("start", "line")).unwrap();
        line.chars().take(number("end", "column")).skip(number("start", "column")).collect()
    }
}

impl Run {
    #[track_caller]
    pub fn fails_with(&self, fragments: &[&str]) {
        assert_eq!(self.status, 2, "{}", self.stdout);
        fragments
            .iter()
            .for_each(|fragment| assert!(self.stderr.contains(fragment), "no {fragment:?} in: {}", self.stderr));
    }
}

/// One string from each object of a list.
pub fn column<'a>(rows: impl IntoIterator<Item = &'a Value>, key: &str) -> Vec<String> {
    rows.into_iter().map(|row| row[key].as_str().unwrap_or_default().to_owned()).collect()
}

pub fn list(value: &Value) -> &Vec<Value> {
    value.as_array().unwrap()
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap(),
        }
    }
}
