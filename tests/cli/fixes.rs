use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

use crate::world::{REVIEWER, World, agent, list};

const UNSAFE: [&str; 2] = ["--fix", "--unsafe-fixes"];

fn fixed(text: &str, flags: &[&str]) -> String {
    let world = World::with(&[(REVIEWER, text)]);
    assert!(world.run(flags).status < 2);
    world.read(REVIEWER)
}

fn file(lines: &str) -> String {
    format!("---\nname: a\n{lines}\n---\nDo the job.\n")
}

#[test]
fn safe_fixes_change_only_what_they_must() {
    for (before, after) in [
        (
            "description: Use when: a \"b\" \\n\n# why\ntools:\n\t- Read",
            "description: \"Use when: a \\\"b\\\" \\\\n\"\n# why\ntools:\n  - Read",
        ),
        ("description: d\ntools: LS, Read, Task, Read, TodoRead # few", "description: d\ntools: Read, Agent # few"),
        ("description: d\ntools: [\"Read\", 'LS']", "description: d\ntools: [\"Read\"]"),
        ("description: d\ntools:\n  - LS\n  - Read\n  - Read", "description: d\ntools:\n  - Read"),
    ] {
        assert_eq!(fixed(&file(before), &["--fix"]), file(after));
    }
    for untouched in [
        "description: a: b\ntools: Read # not Write",
        "description: d\ntools: LS",
        "description: d\ntools:\n  - LS # why\n  - Read",
        "description: d\nallowed-tools: Read\nmodel: sonet",
    ] {
        assert_eq!(fixed(&file(untouched), &["--fix"]), file(untouched));
    }
}

#[test]
fn a_name_is_never_corrected_inside_other_text() {
    for hidden in [r#"tools: "Read, \x47rep, Rea""#, r#"tools: "\x52ea, Read""#, r#"tools: "Read,\tGr\x65p, Rea""#] {
        let text = file(&format!("description: d\n{hidden}"));
        assert_eq!(fixed(&text, &UNSAFE), text);
    }
    for (before, after) in [
        ("tools: >- # Read only\n  Rea", "tools: >- # Read only\n  Read"),
        ("tools: &Reader Rea", "tools: &Reader Read"),
        ("model: >- # sonet\n  sonet", "model: >- # sonet\n  sonnet"),
    ] {
        let [before, after] = [before, after].map(|lines| file(&format!("description: d\n{lines}")));
        assert_eq!(fixed(&before, &UNSAFE), after);
    }
}

#[test]
fn unsafe_fixes_give_what_was_meant() {
    for (before, after) in [
        (
            "description: Use it:\n\n<example>\nContext: x\nmodel: yours\nuser: \"hi\"\n</example>\ncolor: red\nteam: web\ntools: Read",
            "description: |-\n  Use it:\n\n  <example>\n  Context: x\n  model: yours\n  user: \"hi\"\n  </example>\ncolor: red\nteam: web\ntools: Read",
        ),
        (
            "description: d\nuser: hi\nassistant: ho\ntools: Read",
            "description: |-\n  d\n  user: hi\n  assistant: ho\ntools: Read",
        ),
        ("description: 'It's here'\nallowed-tools: read_file", "description: \"It's here\"\ntools: Read"),
        ("description: a --- b\n# ---- tools\ntools:Read", "description: a -- b\n# -- tools\ntools: Read"),
        ("description: a: b\ntools: Read # not Write", "description: \"a: b\"\ntools: Read # not Write"),
        ("description: Fixes #12\ntools: [\nRead\n]", "description: \"Fixes #12\"\ntools: [\n  Read\n  ]"),
        (
            "description: d\ntools: Read; grep\nmodel: Claude Opus 5\nmax_turns: 3",
            "description: d\ntools: Read, Grep\nmodel: claude-opus-5\nmaxTurns: 3",
        ),
        (
            "Description: d\ntools: Read, Write, Edit\nmemory: Project",
            "description: d\ntools: Read, Write, Edit\nmemory: project",
        ),
    ] {
        assert_eq!(fixed(&file(before), &UNSAFE), file(after));
    }
    assert_eq!(
        fixed(&format!("# Title\n\n{}", file("description: d")), &UNSAFE),
        "---\nname: a\ndescription: d\n---\n# Title\n\nDo the job.\n"
    );
}

#[test]
fn no_fix_gives_more_than_was_listed_or_guesses() {
    for untouched in [
        "description: d\ntools: Read\nmemory: Project",
        "description: d\ntools: Read, cargo\nmodel: sonnet or opus",
        "description: d\ntools: Read\npermissionMode: bypasspermissions",
        "description: a\n<example>\ntools: Read\n</example>",
        "description: d\ntools: Read\n\nYou are the prompt, and the closing line is missing.",
    ] {
        assert_eq!(fixed(&file(untouched), &UNSAFE), file(untouched));
    }
}

#[test]
fn a_dry_run_prints_a_patch_that_does_the_same() {
    let before = format!("\u{feff}{}", file("description: a\nb: c: d\ntools: Read, LS").replace('\n', "\r\n"));
    let world = World::with(&[(REVIEWER, &before)]);
    assert!(world.run(&[]).stdout.contains("`--fix` would mend 2."));
    world.write("../fix.patch", world.run(&["--fix", "--dry-run"]).stdout);
    assert_eq!(world.read(REVIEWER), before);
    world.git(&["apply", "../fix.patch"]);
    let expected = format!("\u{feff}{}", file("description: a\nb: \"c: d\"\ntools: Read").replace('\n', "\r\n"));
    assert_eq!((world.read(REVIEWER), fixed(&before, &["--fix"])), (expected.clone(), expected));
}

#[test]
fn a_buffer_is_fixed_to_standard_output() {
    let world = World::with_reviewer("tools: Bash");
    let run = world.feed(&["--fix", "-", "--stdin-filename", REVIEWER], &agent("reviewer", "tools: Read, LS"));
    assert_eq!(
        (run.stdout, world.read(REVIEWER)),
        (agent("reviewer", "tools: Read"), agent("reviewer", "tools: Bash"))
    );
}

#[test]
fn managed_installed_and_undecodable_files_are_never_edited() {
    let text = agent("a", "tools: Read, LS");
    let paths = ["../managed/.claude/agents/a.md", "~/.claude/plugins/cache/kit/agents/a.md"];
    let world = World::with(&paths.map(|path| (path, text.as_str())));
    let latin1 = [text.as_bytes(), b"caf\xe9"].concat();
    world.write(REVIEWER, &latin1);
    let flags =
        ["--all-scopes", "--fix", "--plugin-dir", "../home/.claude/plugins/cache/kit", "--select", "tool-retired"];
    assert_eq!(world.findings(&flags).iter().map(|finding| &finding["fix"]).collect::<Vec<_>>(), [&Value::Null; 3]);
    assert!(
        paths.iter().all(|path| world.read(path) == text) && std::fs::read(world.path(REVIEWER)).unwrap() == latin1
    );
}

#[cfg(unix)]
#[test]
fn a_write_goes_through_links_and_keeps_the_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let world = World::with(&[
        ("store/a.md", &agent("a", "tools: Read, LS")),
        ("../managed/b.md", &agent("b", "tools: Read, LS")),
        (".claude/agents/x", ""),
    ]);
    std::fs::set_permissions(world.path("store/a.md"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink(world.path("store/a.md"), world.path(REVIEWER)).unwrap();
    symlink(world.path("../managed/b.md"), world.path(".claude/agents/b.md")).unwrap();
    assert!(world.run(&["--fix"]).stderr.contains("links to a managed file"));
    assert!(world.path(REVIEWER).is_symlink() && world.read("../managed/b.md").contains("LS"));
    assert_eq!(world.read("store/a.md"), agent("a", "tools: Read"));
    assert_eq!(world.path("store/a.md").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_failed_write_exits_2_and_leaves_the_original() {
    let world = World::with_reviewer("tools: Read, LS");
    let lint = world.lint(&["--fix"]);
    // A limit on file size stops even root.
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"]).arg(lint.get_program()).args(lint.get_args());
    let output = shell.current_dir(&world.cwd).env("HOME", world.root.join("home")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(world.read(REVIEWER), agent("reviewer", "tools: Read, LS"));
    assert_eq!(std::fs::read_dir(world.path(".claude/agents")).unwrap().count(), 1);
}

/// Frontmatter lines as people break them, with `KEEP` in each description, and whether the file has CRLF and a title.
fn broken_agent() -> impl Strategy<Value = (Vec<String>, bool, bool)> {
    let words =
        ["Use", "when:", "#12", "\"q\"", "it's", "[b]", "{a}", "*", "&a", "|", "---", "\\n", "é🚀", "`c`", "-", "@"];
    let text =
        move || prop::collection::vec(prop::sample::select(words.to_vec()), 0..4).prop_map(|words| words.join(" "));
    let spill = prop::sample::select(vec![
        "",
        "",
        "\n  more",
        "\n\n<example>\nuser: \"hi\"\n</example>",
        "\nContext: x\nassistant: y",
    ]);
    let description = (text(), text(), spill)
        .prop_map(|(before, after, spill)| format!("description: {} KEEP {after}{spill}", before.trim()));
    let tools = [
        "tools: Read, LS, Read",
        "tools:Read",
        "allowed-tools: Read",
        "tools:\n\t- Read",
        "tools: [\nRead]",
        "tools: read; Grep",
        "tools: Read # no Bash",
    ];
    let other = prop::sample::select(vec!["model: sonet", "# --- x", "step1: a: b", "color: red", ""]);
    let lines = (description, prop::sample::select(tools.to_vec()), other)
        .prop_map(|(description, tools, other)| vec![description, tools.into(), other.into()]);
    (lines.prop_shuffle(), any::<bool>(), prop::bool::weighted(0.2))
}

#[test]
fn fixes_settle_lose_no_text_and_give_yaml_that_another_parser_accepts() {
    let config = Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let property = |agents: Vec<(Vec<String>, bool, bool)>| {
        let world = World::new();
        let paths: Vec<_> = (0..agents.len()).map(|n| format!(".claude/agents/a{n}.md")).collect();
        for (n, (lines, has_crlf, has_title)) in agents.iter().enumerate() {
            let text = format!(
                "{}---\nname: a{n}\n{}\n---\nFirst.\n\n---\n\nLast.\n",
                if *has_title { "# Title\n" } else { "" },
                lines.join("\n")
            );
            world.write(&paths[n], if *has_crlf { text.replace('\n', "\r\n") } else { text });
        }
        let contents = || paths.iter().map(|path| world.read(path)).collect::<Vec<_>>();
        let behaviour = || {
            let roster = world.json(&["agents"]);
            list(&roster["agents"])
                .iter()
                .map(|agent| ["id", "description", "launches", "model", "tools"].map(|key| agent[key].clone()))
                .collect::<Vec<_>>()
        };
        let (original, before) = (contents(), behaviour());
        world.run(&["--fix"]);
        assert_eq!(behaviour(), before);
        world.run(&UNSAFE);
        let once = contents();
        world.run(&UNSAFE);
        assert_eq!(contents(), once);

        let changed: Vec<_> = original.iter().zip(&once).filter(|(old, new)| old != new).collect();
        assert!(changed.len() * 10 >= agents.len() * 9);
        for (old, new) in changed {
            assert_eq!(old.contains('\r'), !new.replace("\r\n", "").contains('\n'), "{old}\n{new}");
            let text = new.replace('\r', "");
            let (frontmatter, prompt) = text.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap();
            assert_eq!(
                prompt,
                format!("{}First.\n\n---\n\nLast.\n", if old.starts_with('#') { "# Title\n" } else { "" })
            );
            let fields: Value =
                serde_yaml::from_str(frontmatter).unwrap_or_else(|error| panic!("{error}\n{old}\n{new}"));
            for word in ["KEEP", "<example>", "user: \"hi\"", "assistant: y", "more"]
                .into_iter()
                .filter(|word| old.contains(word))
            {
                assert!(fields["description"].as_str().is_some_and(|text| text.contains(word)), "{old}\n{new}");
            }
        }
        for [id, .., tools] in behaviour().iter().filter(|[id, ..]| id.as_str().unwrap().starts_with('a')) {
            assert!(
                list(tools).iter().all(|tool| tool == "Read" || tool == "Grep"),
                "{}",
                world.read(&format!(".claude/agents/{}.md", id.as_str().unwrap()))
            );
        }
        Ok(())
    };
    let agents = prop::collection::vec(broken_agent(), 150);
    assert!(TestRunner::new(config).run(&agents, property).is_ok());
}

#[test]
fn a_fix_keeps_what_a_command_runs_and_what_a_list_meant() {
    let dashes = "hooks: {Stop: [{hooks: [{type: command, command: \"grep '^---' a\"}]}]}\ntools: Read";
    for (before, flag, after) in [
        (dashes, "--unsafe-fixes", dashes),
        ("allowed-tools: Read, MultiEdit, run_command", "--unsafe-fixes", "tools: Read, Edit, Bash"),
        ("allowed-tools: Read, mcp__*", "--unsafe-fixes", "tools: Read, mcp__*"),
        ("allowed-tools: Read, cargo", "--unsafe-fixes", "allowed-tools: Read, cargo"),
        ("tools: Read, MultiEdit", "--fix", "tools: Read, MultiEdit"),
        ("tools: Read, MultiEdit", "--unsafe-fixes", "tools: Read, Edit"),
        ("tools: Bash(a *), Bash(b *)", "--unsafe-fixes", "tools: Bash(a *), Bash(b *)"),
    ] {
        let world = World::with_reviewer(before);
        world.run(&["check", "--fix", flag]);
        assert_eq!(world.read(REVIEWER), agent("reviewer", after));
    }
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_patched_once_and_hard_links_stay_together() {
    let world = World::with_reviewer("tools: Read, Read");
    world.write("a/.claude/agents/keep", "");
    std::os::unix::fs::symlink(world.path(REVIEWER), world.path("a/.claude/agents/r.md")).unwrap();
    let patch = world.run(&["check", "--dry-run"]).stdout;
    assert_eq!(patch.lines().filter(|line| line.starts_with("+++")).collect::<Vec<_>>(), [format!("+++ b/{REVIEWER}")]);
    std::fs::hard_link(world.path(REVIEWER), world.path("twin")).unwrap();
    assert!(world.run(&["check", "--fix"]).stderr.contains("hard links"));
    assert_eq!(world.read(REVIEWER), world.read("twin"));
}

#[cfg(unix)]
#[test]
fn a_failed_init_leaves_nothing() {
    let world = World::with_reviewer("tools: Read");
    let script = "trap '' XFSZ; ulimit -f 0; \"$0\" init";
    let output = world.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_lineup-lint")]).output().unwrap();
    assert_eq!((output.status.code(), std::fs::read_dir(&world.cwd).unwrap().count()), (Some(2), 2));
}
