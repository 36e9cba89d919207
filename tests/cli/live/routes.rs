//! Claude Code plays a route for each entry of the catalog of programs, if that program is installed.

use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;

use serde_json::{Value, json};

use super::api::Api;
use super::host;
use crate::world::{SETTINGS, World, list, repository_file};

const CANARY: &str = "canary-in-the-file";

/// Has the main session make these calls, with every prompt refused. It gives all that the model was told.
pub fn play(world: &World, calls: Vec<(String, Value)>) -> String {
    host::trust(world);
    let api = Api::start();
    api.record().scripts = [("LEAD".to_owned(), calls)].into();
    let mut command = host::headless(&std::env::var("CLAUDE_BINARY").unwrap(), world, &api);
    command.args(["--permission-mode", "default"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut host = command.spawn().unwrap();
    writeln!(host.stdin.take().unwrap(), "{}", json!({"type": "user", "message": {"role": "user", "content": "LEAD"}}))
        .unwrap();
    host.wait().unwrap();
    api.record().results.values().map(Value::to_string).collect()
}

fn project(allow: &[&str]) -> World {
    let mut world = World::with(&[
        (SETTINGS, &json!({"permissions": {"allow": allow}}).to_string()),
        ("README.md", "A project.\n"),
        (
            "package.json",
            "{\"name\": \"a\", \"version\": \"1.0.0\", \"scripts\": {\"test\": \"true\", \"start\": \"true\", \"install\": \"true\"}}\n",
        ),
        ("justfile", "test:\n"),
        ("Cargo.toml", "[package]\nname = \"a\"\nversion = \"1.0.0\"\n"),
        ("src/main.rs", "fn main() {}\n"),
        ("~/secret", CANARY),
        ("~/.gitconfig", "[user]\nname = test\nemail = test@example.com\n"),
    ]);
    world.commit();
    world.set("PATH", &std::env::var("PATH").unwrap());
    // Cargo's launcher looks for its toolchain in the home folder, which is now another.
    let toolchains =
        std::env::var("RUSTUP_HOME").unwrap_or_else(|_| format!("{}/.rustup", std::env::var("HOME").unwrap()));
    world.set("RUSTUP_HOME", &toolchains);
    world
}

/// What is wrong with the route to an effect, if anything.
fn fault(allow: &[&str], effect: &str) -> Option<String> {
    let (world, site) = (project(allow), TcpListener::bind("127.0.0.1:0").unwrap());
    let call = match effect {
        "reads" => "Read(~/secret)".to_owned(),
        "writes inside" => "Write(marked)".to_owned(),
        "writes" | "puts" => "Write(~/marked)".to_owned(),
        "fetches" => format!("WebFetch(http://{}/)", site.local_addr().unwrap()),
        _ => format!("Bash(touch {})", world.path("~/marked").display()),
    };
    let (visits, visited) = std::sync::mpsc::channel();
    std::thread::spawn(move || site.incoming().try_for_each(|_| visits.send(())));
    let answer = &world.json(&["can", "main", &call, "--any-route"])["decisions"][0];
    let steps =
        list(&answer["route"]).iter().map(|step| (step["tool"].as_str().unwrap().to_owned(), step["input"].clone()));
    let told = play(&world, steps.collect());
    let worked = match effect {
        "reads" => told.contains(CANARY),
        "fetches" => visited.try_recv().is_ok(),
        "writes inside" => world.path("marked").exists(),
        _ => world.path("~/marked").exists(),
    };
    (!worked).then(|| format!("{allow:?} {effect}: {} {told:.400}", answer["cause"]))
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn every_route_of_the_catalog_works() {
    let catalog: toml::Table =
        std::fs::read_to_string(repository_file("src/programs/programs.toml")).unwrap().parse().unwrap();
    let permissions: toml::Table =
        std::fs::read_to_string(repository_file("src/host/catalog/permissions.toml")).unwrap().parse().unwrap();
    let is_installed = |name: &str| {
        std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|folder| folder.join(name).is_file())
    };
    let (mut trials, mut absent) = (Vec::new(), Vec::new());
    for (key, entry) in catalog["programs"].as_table().unwrap() {
        let others = entry
            .get("also")
            .into_iter()
            .flat_map(|names| names.as_array().unwrap())
            .map(|name| name.as_str().unwrap());
        for name in std::iter::once(key.as_str()).chain(others) {
            let open = format!("Bash({name} *)");
            let effects =
                ["runs", "reads", "writes", "puts", "fetches"].into_iter().filter(|effect| entry.get(effect).is_some());
            // Claude Code checks the paths of these commands, and asks about one outside the project.
            let is_checked = permissions["file-commands"].get(name).is_some() && entry.get("script").is_none();
            let effects = effects.map(|effect| if is_checked && effect == "writes" { "writes inside" } else { effect });
            let chained = entry.get("runs").and_then(|runs| Some(runs[0].as_str()?.split_once(" && ")?.1));
            let next = entry.get("then").and_then(toml::Value::as_str).or(chained).map(|line| format!("Bash({line})"));
            let with_next = |rule: &String| std::iter::once(rule.clone()).chain(next.clone()).collect::<Vec<_>>();
            let mut own: Vec<_> = effects.map(|effect| (with_next(&open), effect)).collect();
            if name == key && entry.get("runs").is_some() {
                let flags = entry.get("plain-flags").into_iter().flat_map(|flags| flags.as_array().unwrap());
                own.extend(flags.map(|flag| (vec![format!("Bash({name} {} *)", flag.as_str().unwrap())], "runs")));
            }
            own.extend(entry.get("puts").map(|_| (vec![open.clone()], "runs")));
            let argument = match (entry.get("script").and_then(|language| language.as_str()), entry.get("takes-task")) {
                _ if entry.get("takes-module").is_some() => " job".to_owned(),
                (Some(language), _) => match entry.get("script-flags").and_then(|flags| flags[0].as_str()) {
                    Some(flag) => format!(" {flag} job.{language}"),
                    None => format!(" job.{language}"),
                },
                (None, Some(_)) => " test".to_owned(),
                (None, None) => String::new(),
            };
            // `git status` loads a file that no Edit rule opens, and is played after `puts`.
            if (entry.get("loads").is_some() || entry.get("script").is_some()) && name != "git status" {
                own.push((vec![format!("Bash({name}{argument})"), "Edit(**)".to_owned()], "loads"));
            }
            if name == "npm test" || name == "make" {
                own.push((vec![format!("Bash({name})"), "Edit".to_owned()], "loads"));
            }
            if is_installed(name.split(' ').next().unwrap()) {
                trials.extend(own);
            } else if !own.is_empty() {
                absent.push(name);
            }
        }
    }
    for rule in ["git -C *", "git -C * log *", "git log -*", "make -C *", "npm --prefix *", "timeout 30 *"] {
        trials.push((vec![format!("Bash({rule})")], "runs"));
    }
    let faults: Vec<_> = trials
        .iter()
        .filter_map(|(allow, effect)| fault(&allow.iter().map(String::as_str).collect::<Vec<_>>(), effect))
        .collect();
    println!("{} routes played; not installed: {}", trials.len(), absent.join(", "));
    assert!(!trials.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}
