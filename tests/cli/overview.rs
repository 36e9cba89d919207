use crate::world::{SETTINGS, SKILL, World, agent, skill};

fn team() -> World {
    World::with(&[
        (".claude/agents/lead.md", &agent("lead", "tools: Read, Skill, Agent(builder)")),
        (
            ".claude/agents/builder.md",
            &agent(
                "builder",
                "tools: Edit, Bash(make *)\npermissionMode: acceptEdits\nhooks:\n  Stop: [{hooks: [{type: command, command: a}]}]",
            ),
        ),
        (SKILL, &skill("context: fork\nagent: builder", "Ship.")),
        (SETTINGS, r#"{"permissions": {"allow": ["Bash(make test)"]}}"#),
    ])
}

#[test]
fn the_table_and_the_page_count_the_guard() {
    let world = team();
    let open = world.run(&["agents"]).stdout;
    world.install_guard();
    let outputs = [&["agents"][..], &["agents", "builder"], &["agents", "--format", "markdown"]]
        .map(|words| world.run(words).stdout);
    insta::assert_snapshot!("team", format!("{open}\n{}", outputs.join("\n")));
    assert_eq!(world.agent("lead", &[])["can_launch"], serde_json::json!(["builder"]));
}

#[test]
fn two_hundred_agents_fit_a_hundred_columns() {
    let world = team();
    for number in 0..200 {
        let fields = "tools: Read, Write, Bash, WebFetch, Agent\nmodel: claude-sonnet-4-5-20250929\nmemory: project\npermissionMode: plan";
        world.write(
            &format!(".claude/agents/{number}.md"),
            agent(&format!("{}-{number}", "a".repeat(number % 70)), fields),
        );
    }
    let table = world.run(&["agents"]).stdout;
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");
    assert!(table.contains(&format!("{}-139", "a".repeat(69))));
}

#[test]
fn a_habit_of_a_collection_is_shown_once_with_its_command() {
    let world = World::new();
    (0..6).for_each(|number| {
        world.write(&format!(".claude/agents/{number}.md"), agent(&format!("reviewer-{number}"), "model: haiku"))
    });
    insta::assert_snapshot!("habit", world.run(&["check"]).stdout);
    assert_eq!(world.rules(&[]).len(), 6);
}
