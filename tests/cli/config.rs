use crate::world::{CONFIG, REVIEWER, World, agent, column};

const INHERITING: &str = "model: claude-3-opus-20240229";

#[test]
fn a_rule_beats_its_group_an_override_both_and_flags_the_file() {
    let world = World::with_reviewer(INHERITING);
    let severities = |config: &str, flags: &[&str]| {
        world.write(CONFIG, config);
        column(&world.findings(flags), "severity")
    };
    let base = "[rules]\ntools = \"off\"\ntools-inherit-all = \"error\"\nmodels = \"off\"\n";
    assert_eq!(severities(base, &[]), ["error"]);
    assert_eq!(
        severities(&format!("{base}[[overrides]]\nfiles = [\"*.md\"]\nrules = {{ tools = \"note\" }}"), &[]),
        ["note"]
    );
    assert_eq!(severities(base, &["--select", "model-retired"]), ["warning"]);
    assert_eq!(severities("", &["--ignore", "tools,memory"]), ["warning"]);
    world.run(&["--select", "modles"]).fails_with(&["did you mean `models`?"]);
}

#[test]
fn an_excluded_file_causes_no_finding_anywhere() {
    let world = World::with_reviewer("tools: Read");
    world.write(".claude/agents/old/reviewer.md", agent("reviewer", INHERITING));
    world.write(".claude/agents/a/reviewer.md", agent("reviewer", INHERITING));
    world.write("vendor/.claude/settings.json", "{,");
    world.write(CONFIG, "exclude = [\"old/\", \".claude/agents/a\", \"vendor/**\"]");
    assert_eq!(world.rules(&[]), [""; 0]);
}

#[test]
fn the_catalog_and_the_agent_folders_can_be_extended() {
    let world = World::with(&[("categories/a/scout.md", &agent("scout", "tools: Teleport\nmodel: gateway-large"))]);
    world.write(CONFIG, "agent-dirs = [\"categories\"]");
    assert_eq!(world.rules(&[]), ["tools-resolve-to-nothing", "model-unknown"]);
    world.write(
        CONFIG,
        "agent-dirs = [\"categories\"]\nknown-tools = { Teleport = \"web\" }\nknown-models = [\"gateway-*\"]",
    );
    assert_eq!(world.rules(&[]), [""; 0]);
    assert_eq!(world.agent("scout", &[])["capabilities"][0], "web");
}

#[test]
fn a_bad_configuration_names_its_place_and_the_nearest_name() {
    let world = World::with_reviewer("tools: Read");
    for (config, place, hint) in [
        ("exlude = []", ":1:1", "`exclude`"),
        ("[rules]\ntool-unknwn = \"off\"", ":2:1", "`tool-unknown`"),
        ("[rules]\ntools = \"warn\"", ":2:9", "`warning`"),
        ("exclude = [\"a/[\"]", ":1:12", "not a valid pattern"),
        ("agent-dirs = [\"absent\"]", ":1:15", "does not exist"),
        ("[[role]]\nagents = [\"a[\"]", ":2:11", "not a valid pattern"),
        ("[[role]]\nagents = []\nallow = [\"reed\"]", ":3:10", "`read`"),
        ("[[role]]\nagents = []\nallow = [\"WebFetch(a.example)\"]", ":3:10", "not a part of a tool"),
        ("[[role]]\nagents = []\nmodels = [\"sonet\"]", ":3:11", "`sonnet`"),
        ("[[role]]\nagents = []\nmodel = []", ":3:1", "`models`"),
        ("[rules", ":1:7", "invalid"),
    ] {
        world.write(CONFIG, config);
        world.run(&["check"]).fails_with(&[&format!("{CONFIG}{place}"), hint]);
    }
    world.run(&["--config", "absent.toml"]).fails_with(&["absent.toml does not exist"]);
}

#[test]
fn a_comment_covers_the_next_field_or_the_file() {
    for (fields, expected) in [
        ("# lineup-lint: ignore[tool-unknown, tool-retired] ours\ntools:\n  - Read\n  - LS\n  - jira", &[][..]),
        ("tools:\n  - Read\n  # lineup-lint: ignore[tools]\n  - jira", &[]),
        ("model: haiku\n# lineup-lint: ignore-file[tools-inherit-all]", &[]),
        (
            "# lineup-lint: ignore[tool-unknown]\nmodel: haiku\ntools: Read, jira",
            &["suppression-unused", "tool-unknown"],
        ),
        ("# lineup-lint: ignore[tool-unknwn]\ntools: Read, jira", &["suppression-unused", "tool-unknown"]),
        ("initialPrompt: |\n  a\n  # lineup-lint: ignore-file[tools]\ntools: Read, jira", &["tool-unknown"]),
    ] {
        assert_eq!(World::with_reviewer(fields).rules(&[]), expected, "{fields}");
    }
    let world = World::with(&[(REVIEWER, &agent("reviewer", "# lineup-lint: ignore[tool-unknown]\ntools: Read"))]);
    assert_eq!(world.rules(&["--ignore", "tools"]), [""; 0], "a rule that did not run proves nothing");
}

#[test]
fn a_configuration_in_utf16_is_told_so() {
    let world = World::with_reviewer("tools: Read");
    world.write(CONFIG, "\u{feff}require-role = true".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    world.run(&["check"]).fails_with(&["UTF-16"]);
}
