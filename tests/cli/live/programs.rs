//! Holds the table of programs against each program's own help.

use std::collections::BTreeMap;
use std::process::Stdio;

use regex::Regex;

use crate::world::{World, repository_file};

#[test]
#[ignore = "depends on the versions of the programs on this machine"]
fn no_program_has_a_flag_that_nobody_has_classified() {
    let read = |path| std::fs::read_to_string(repository_file(path)).unwrap();
    let reviewed: BTreeMap<String, String> = toml::from_str(&read("fixtures/programs/flags.toml")).unwrap();
    let table: toml::Table = toml::from_str(&read("src/programs/programs.toml")).unwrap();
    let (world, flag) = (World::new(), Regex::new(r"(?:^|[\s,\[(|])--(?:\[no-\])?([a-z][a-z0-9-]+)").unwrap());
    world.git(&["init", "-q"]);
    let (mut unclassified, mut programs) = (Vec::new(), 0);
    for (key, entry) in table["programs"].as_table().unwrap() {
        let list =
            |key| entry.get(key).and_then(toml::Value::as_array).into_iter().flatten().filter_map(toml::Value::as_str);
        if list("runs").chain(list("run-flags")).next().is_some() || list("may").any(|power| power == "run") {
            continue;
        }
        for name in list("also").chain([key.as_str()]).filter(|name| !name.contains(" -")) {
            let words: Vec<_> = name.split(' ').collect();
            let mut command = world.command(words[0]);
            command.args(&words[1..]).arg(if words[0] == "git" { "-h" } else { "--help" }).env("LC_ALL", "C");
            let Ok(output) = command.stdin(Stdio::null()).output() else { continue };
            let help = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            let listed = reviewed.get(name).into_iter().flat_map(|flags| flags.split_whitespace());
            let known: Vec<_> = listed
                .chain(list("write-flags"))
                .chain(list("in-place-flags"))
                .chain(["--help", "--version"])
                .collect();
            let flags = flag.captures_iter(&help).map(|found| format!("--{}", &found[1]));
            unclassified
                .extend(flags.filter(|flag| !known.contains(&flag.as_str())).map(|flag| format!("{name} {flag}")));
            programs += 1;
        }
    }
    println!("{programs} programs asked for their flags");
    assert!(programs > 50 && unclassified.is_empty(), "{unclassified:#?}");
}
