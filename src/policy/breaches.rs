//! What an actor holds past its role, and what the guard lets it use.

use super::Role;
use crate::host::permissions::{Actor, Bounds, Extent, Roles};
use crate::host::{Agent, Capability, Document, Session, Skill, model_name};
use crate::privilege::{Dimension, Held, Privilege, Privileges, Reaches, exceeds};
use crate::source::Span;

impl Role {
    /// What an agent's own file gives it past this role.
    pub fn own_breaches(&self, agent: &Agent) -> Vec<Held> {
        self.past(&Privileges::of_agent(agent))
    }

    /// The same in a session: less what the guard refuses, and with what it can have other agents do.
    pub fn breaches(&self, actor: &Actor, reaches: &Reaches) -> Vec<Held> {
        self.past(&self.holdings(actor, reaches))
    }

    pub fn skill_breaches(&self, skill: &Skill, session: &Session, reaches: &Reaches) -> Vec<Held> {
        let fork = session.fork_of(skill).map(|definition| Actor::subagent(session, definition));
        let mut privileges = fork.map(|actor| self.holdings(&actor, reaches)).unwrap_or_default();
        privileges.held.retain(|held| held.privilege.dimension() == Some(Dimension::Tools));
        privileges.place = Some(session.place.clone());
        privileges.add_grants(skill, &session.extensions);
        privileges.add_hooks(&skill.hooks);
        if skill.model.is_some() || session.skill_model(skill) != model_name::INHERIT {
            privileges
                .hold(Privilege::Model(session.skill_model(skill)), skill.model.as_ref().map(|model| &model.span));
        }
        self.past(&privileges)
    }

    fn holdings(&self, actor: &Actor, reaches: &Reaches) -> Privileges {
        let Some(agent) = &actor.agent else { return Privileges::of_plain_session() };
        let mut privileges = Privileges::of_agent(agent);
        privileges.narrow_to(agent.parts(), &actor.session.place, |_| true);
        // Where the launcher is a breach itself, that says it all.
        let launcher = agent.tools.granted.iter().find(|(name, grant)| {
            grant.capability == Capability::Spawn
                && !matches!(self.extent(name), Extent::Parts(parts) if parts.is_empty())
        });
        if let Some((_, launcher)) = launcher {
            privileges.add_reach(agent, launcher.span, &reaches.by_launching(actor));
        }
        if let Some(skill_tool) = agent.tools.granted.get("Skill") {
            privileges.add_reach(agent, skill_tool.span, reaches.by_forking(actor.session));
        }
        privileges
    }

    fn past(&self, privileges: &Privileges) -> Vec<Held> {
        let excesses = exceeds(privileges, &self.ceiling).into_iter().map(|excess| excess.held);
        excesses.filter(|held| held.privilege.dimension().is_some()).cloned().collect()
    }
}

impl Roles for Vec<Role> {
    fn of(&self, agent: &Document) -> Option<&dyn Bounds> {
        Some(self.iter().find(|role| role.applies_to(agent))?)
    }
}

impl Bounds for Role {
    fn extent(&self, tool: &str) -> Extent {
        let capability = self.extensions.capability_of(tool).unwrap_or(Capability::None);
        if self.allows(Privilege::tool(tool, capability)) {
            return Extent::Whole;
        }
        Extent::Parts(self.ceiling.parts_of(tool).iter().cloned().collect())
    }

    fn span(&self) -> Option<&Span> {
        Some(self.allow.as_ref().map_or(&self.span, |allow| &allow.span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AGENT, CONFIG, Project, agent};

    #[test]
    fn a_breach_is_what_no_key_of_the_role_allows() {
        for (keys, fields, expected) in [
            (r#"allow = ["read", "Bash"]"#, "tools: Grep, Bash, Monitor, TodoWrite", &["Monitor"][..]),
            (r#"allow = ["mcp__db__get"]"#, "tools: mcp__db__get, mcp__db__drop", &["mcp__db__drop"]),
            ("allow = [\"mcp\"]\nmcp-servers = [\"db\"]", "tools: mcp__db__get, mcp__mail", &["mcp__mail"]),
            ("allow = [\"mcp__mail\"]\nmcp-servers = [\"db\"]", "tools: mcp__mail", &["mcp__mail"]),
            (r#"allow = ["mcp__*"]"#, "tools: mcp__db, Read", &["Read"]),
            (r#"allow = ["Bash(git *)"]"#, "tools: Bash(git diff *)", &["Bash"]),
            ("models = [\"sonnet\"]\nmemory = [\"none\"]", "model: claude-sonnet-5\nmemory: user", &["user"]),
        ] {
            let project =
                Project::new(&[(CONFIG, &format!("[[role]]\nagents = [\"a\"]\n{keys}")), (AGENT, &agent("a", fields))]);
            let session = project.session();
            let breaches = project.config.roles[0].breaches(&Actor::named(&session, "a").unwrap(), &Reaches::default());
            assert_eq!(breaches.iter().map(|held| held.privilege.name()).collect::<Vec<_>>(), expected, "{keys}");
        }
    }
}
