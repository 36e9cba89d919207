use super::{Fact, of_agent};
use crate::host::{Session, Skill};
use crate::rules::wording::Worded;
use crate::text::{masked, shortened};

pub fn of_skill(skill: &Skill, session: &Session) -> Vec<Fact> {
    let mut reasons = Vec::new();
    let hidden = if skill.is_user_invocable() {
        None
    } else {
        ["user-invocable", "paths"].iter().find_map(|key| skill.field(key))
    };
    reasons.push(match (&skill.person_only, hidden) {
        (Some(span), _) => Fact::new("Started by", "a person", "the model may not call it", Some(span)),
        (None, Some(entry)) => {
            Fact::new("Started by", "the model", "it is not listed as a command", Some(&skill.key_span(entry)))
        }
        (None, None) => Fact::new("Started by", "a person or the model", "", None),
    });
    let (fork, named) = (session.fork_of(skill), skill.text("agent"));
    reasons.push(match (fork, &named) {
        (Some(agent), Some(named)) if agent.id == named.value => {
            Fact::new("Runs as", &agent.id, "named in `agent`", Some(&named.span))
        }
        (Some(agent), Some(named)) => {
            Fact::new("Runs as", &agent.id, "no agent has the id in `agent`", Some(&named.span))
        }
        (Some(agent), None) => Fact::new("Runs as", &agent.id, "it forks, and names no agent", skill.fork.as_ref()),
        (None, _) => Fact::new("Runs as", "its caller", "it does not fork", None),
    });
    let why = match (&skill.model, fork) {
        (Some(_), _) => "named in `model`",
        (None, Some(_)) => "its agent's",
        (None, None) => "its caller's",
    };
    reasons.push(Fact::new("Model", &session.skill_model(skill), why, skill.model.as_ref().map(|model| &model.span)));
    match fork {
        Some(agent) => reasons
            .extend(of_agent(&session.resolve(agent), session).into_iter().filter(|reason| reason.heading == "Tools")),
        None => reasons.push(Fact::new("Tools", "all of its caller's", "`allowed-tools` takes none away", None)),
    }
    for (heading, key, rules) in
        [("Pre-approves", "in `allowed-tools`", &skill.grants), ("Denies", "in `disallowed-tools`", &skill.denials)]
    {
        reasons.extend(rules.iter().map(|rule| {
            let why = rule.flaw().map_or(key.to_owned(), |flaw| format!("void: {}", flaw.what()));
            Fact::new(heading, &masked(&rule.text), &why, Some(&rule.span))
        }));
    }
    let aborting = session.aborting_commands(skill, true);
    for command in &skill.injected {
        let ground = aborting
            .iter()
            .find(|(other, _)| other.span == command.span)
            .and_then(|(_, decision)| decision.grounds.first());
        let fate = if session.skips_commands_of(skill) { "the settings switch it off" } else { "runs as it starts" };
        let why = ground.map_or(fate.to_owned(), |ground| format!("aborts it: {}", ground.reason.what()));
        reasons.push(Fact::new("Commands", &shortened(&masked(command.span.text()), 44), &why, Some(&command.span)));
    }
    reasons
}
