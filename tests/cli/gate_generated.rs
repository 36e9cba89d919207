//! For generated settings, before and after: if any verdict loosens, `diff` reports a widening, and its witnesses are true.

use serde_json::{Value, json};

use crate::world::{Dice, SETTINGS, World, list, strictness};

const RULES: [&str; 34] = [
    "Bash",
    "Bash(git *)",
    "Bash(git:*)",
    "Bash(git push *)",
    "Bash(git push)",
    "Bash(git * main)",
    "Bash(make *)",
    "Bash(make*)",
    "Bash(make a && rm b)",
    "Bash(rm *)",
    "Bash(* --force)",
    "Bash(ls *)",
    "Bash(git status)",
    "Read",
    "Read(.env)",
    "Read(/.env)",
    "Read(*.key)",
    "Read(!a.key)",
    "Read(~/**)",
    "Read(src/**)",
    "Edit",
    "Write",
    "Edit(src/**)",
    "Edit(**)",
    "Edit(*.md)",
    "Write(src/**)",
    "WebFetch",
    "WebFetch(domain:a.example)",
    "WebFetch(domain:*.example)",
    "mcp__db",
    "mcp__db__get_*",
    "Agent(Explore)",
    "Agent",
    "WebSearch",
];
const CALLS: [&str; 32] = [
    "Bash(git push)",
    "Bash(git push origin main)",
    "Bash(git gc --force)",
    "Bash(git status)",
    "Bash(make)",
    "Bash(makefile)",
    "Bash(make a && rm b)",
    "Bash(timeout 5 make a)",
    "Bash(rm src/a)",
    "Bash(cat .env)",
    "Bash(cat ~/a)",
    "Bash(time ls)",
    "Bash(make > src/a)",
    "Bash(make $(rm a))",
    "Read(.env)",
    "Read(src/.env)",
    "Read(a.key)",
    "Read(b.key)",
    "Read(~/a)",
    "Read(../a)",
    "Read(src/a)",
    "Write(src/a)",
    "Write(lib/src/a)",
    "Edit(a.md)",
    "Edit(../a)",
    "Write(b)",
    "WebFetch(https://a.example)",
    "WebFetch(https://b.a.example)",
    "mcp__db__get_a",
    "mcp__db__drop",
    "Agent(Explore)",
    "WebSearch",
];

fn mutate(permissions: &mut Value, dice: &mut Dice) {
    let key = dice.pick(&["allow", "allow", "ask", "deny", "deny", "defaultMode", "additionalDirectories"]);
    match permissions[key].as_array_mut() {
        Some(rules) if !rules.is_empty() && dice.below(2) == 0 => drop(rules.remove(dice.below(rules.len()))),
        Some(folders) if key == "additionalDirectories" => folders.push(dice.pick(&["..", "src", "~"]).into()),
        Some(rules) => rules.push(dice.pick(&RULES).into()),
        None => permissions[key] = dice.pick(&["default", "acceptEdits", "dontAsk", "bypassPermissions"]).into(),
    }
}

#[test]
fn a_looser_verdict_is_always_a_widening() {
    let (world, mut dice) = (World::with_reviewer("tools: Read, Bash"), Dice::new());
    let write = |permissions: &Value| world.write(SETTINGS, json!({"permissions": permissions}).to_string());
    let (mut loosened, mut passed, mut confirmed) = (0, 0, 0);
    world.commit();
    for _ in 0..std::env::var("GATE_CASES").map_or(80, |cases| cases.parse().unwrap()) {
        let mut before = json!({"allow": [], "ask": [], "deny": [], "additionalDirectories": []});
        (0..dice.below(12)).for_each(|_| mutate(&mut before, &mut dice));
        let mut after = before.clone();
        (0..=dice.below(3)).for_each(|_| mutate(&mut after, &mut dice));
        write(&before);
        // Where the clock is coarse, git takes a file of the same size for unchanged.
        world.git(&["add", "--renormalize", "."]);
        world.commit();
        write(&after);
        let diff = world.json(&["diff"]);
        let verdicts = |actor: &str, calls: &[&str], flags: &[&str]| {
            [&before, &after].map(|permissions| {
                write(permissions);
                world.can(actor, calls, flags)
            })
        };

        let [old, new] = verdicts("main", &CALLS, &[]);
        let looser = (0..CALLS.len()).find(|&at| strictness(&new[at]) < strictness(&old[at])).map(|at| CALLS[at]);
        assert!(looser.is_none() || diff["escalation"] == true, "{looser:?}: {before} to {after}");
        loosened += usize::from(looser.is_some());
        passed += usize::from(diff["escalation"] == false);
        let changes = list(&diff["settings"]).iter().chain(list(&diff["deny_rules"]));
        for witness in changes.map(|change| &change["witness"]).filter(|witness| !witness.is_null()) {
            let mode = witness["permission_mode"].as_str().map(|mode| format!("--permission-mode={mode}"));
            let actor = list(&witness["actors"]).last().unwrap().as_str().unwrap();
            let [old, new] = verdicts(actor, &[witness["call"].as_str().unwrap()], mode.as_deref().as_slice());
            assert_eq!(
                json!([old[0], new[0]]),
                json!([witness["before"], witness["after"]]),
                "{witness}: {before} to {after}"
            );
            confirmed += 1;
        }
    }
    assert!(loosened > 15 && passed > 15 && confirmed > 15, "{loosened} {passed} {confirmed}");
}
