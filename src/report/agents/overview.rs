//! `agents` as a table that fits a terminal, however many there are.

use std::collections::BTreeSet;
use std::io::{self, Write};

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::{Roster, hook_events};
use crate::capability::{Analyzer, Effect, Level};
use crate::host::model_name::INHERIT;
use crate::host::permissions::{Actor, Launches};
use crate::host::{Agent, Capability, DEFAULT_MODE, DEFAULT_MODEL, ModelCause, Scope};
use crate::report::{WIDTH, write_table, write_wrapped};
use crate::text::{all_of, count, printable, shortened};

const GAP: usize = 2;
const HEADER: [&str; 6] = ["AGENT", "SCOPE", "MODEL", "SIZE", "LAUNCHES", "CAPABILITIES"];
/// A longer model or list of agents is told among the notes.
const WIDEST_CELL: usize = 18;

struct AgentRow {
    cells: Vec<String>,
    notes: Vec<String>,
}

impl Roster<'_> {
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let is_stock = |agent: &&Agent| {
            agent.definition.scope() == Scope::BuiltIn
                && agent.launches()
                && agent.tools.removed.values().all(|denial| !denial.in_settings)
                && matches!(agent.model.cause, ModelCause::Parent | ModelCause::Declared)
        };
        let (stock, mut agents): (Vec<_>, Vec<_>) = self.agents.iter().partition(is_stock);
        agents.sort_by_key(|agent| agent.definition.scope());
        if !agents.is_empty() {
            write_wrapped("", "", &self.headline(&agents), out)?;
            writeln!(out)?;
            let rows: Vec<_> = agents.iter().map(|agent| self.row(agent)).collect();
            let has_parts = rows.iter().any(|row| row.cells.last().is_some_and(|cell| cell.contains('*')));
            write_rows(rows, out)?;
            writeln!(out, "{}", if has_parts { "\n* Only in part, under the guard.\n" } else { "" })?;
        }
        if !stock.is_empty() {
            let ids: Vec<_> = stock.iter().map(|agent| agent.id()).collect();
            write_wrapped("", "", &format!("Built in: {}.", ids.join(", ")), out)?;
        }
        if self.complexity.is_none() && agents.iter().any(|agent| self.role(agent).is_some()) {
            writeln!(out, "\nLineup picks a role's model by the task: simple/moderate/complex.")?;
        }
        let skipped: Vec<_> = self.skipped().map(|(path, reason)| vec![self.places.path(path), reason]).collect();
        if !skipped.is_empty() {
            writeln!(out, "\nClaude Code skips {}:", count(skipped.len(), "file"))?;
            write_table("  ", &skipped, out)?;
        }
        Ok(())
    }

    fn headline(&self, agents: &[&Agent]) -> String {
        let plugins: BTreeSet<_> = agents.iter().filter_map(|agent| agent.definition.plugin_name()).collect();
        let from = if plugins.len() > 1 { format!(" from {}", count(plugins.len(), "plugin")) } else { String::new() };
        let holding =
            |capability| agents.iter().filter(|agent| agent.tools.capabilities().contains(&capability)).count();
        // An agent without a tool for it may still write through its shell, or through another agent.
        let (analyzer, mut known) = (Analyzer::new(self.session, self.sources), HashMap::default());
        let new_file = [Effect::Write(self.session.place.resolve("new.txt")).into()];
        let writers = agents.iter().filter(|agent| {
            let actor = Actor::subagent(self.session, agent.definition);
            agent.tools.capabilities().contains(&Capability::Write)
                || *known
                    .entry(analyzer.key(&actor))
                    .or_insert_with(|| analyzer.bound(&actor).reach(&new_file).level() != Level::Closed)
        });
        format!(
            "{}{from}. Inherit every tool: {}. Can write: {}. Have a shell: {}. Launch others: {}.",
            count(agents.len(), "agent"),
            agents.iter().filter(|agent| agent.tools.inherited_at.is_some()).count(),
            writers.count(),
            holding(Capability::Shell),
            holding(Capability::Spawn),
        )
    }

    fn row(&self, agent: &Agent) -> AgentRow {
        let actor = Actor::subagent(self.session, agent.definition);
        let mut notes = Vec::from_iter((!agent.launches()).then(|| "cannot launch".to_owned()));
        let mut cell = |label: &str, text: String| {
            if text.width() <= WIDEST_CELL + 2 {
                return text;
            }
            notes.push(format!("{label} {text}"));
            shortened(&text, WIDEST_CELL).into_owned()
        };
        let model = match (self.model(agent), self.models.get(agent.id())) {
            (own, Some(models)) if own == INHERIT && models.iter().any(|model| model != DEFAULT_MODEL) => {
                Vec::from_iter(models.iter().cloned()).join("/")
            }
            (own, _) => own,
        };
        let model = cell("model", model);
        let launches = match actor.launches() {
            Launches::Nobody => "-".to_owned(),
            Launches::Any => "any".to_owned(),
            Launches::Listed(ids) => cell("launches", ids.join(", ")),
        };
        notes.extend((actor.mode.name != DEFAULT_MODE).then(|| format!("mode {}", actor.mode.name)));
        let declared = agent.definition.permission_mode.as_ref().filter(|mode| mode.value != actor.mode.name);
        notes.extend(declared.map(|mode| format!("{} is ignored", mode.value)));
        notes.extend(agent.effort(&self.session.settings).map(|effort| format!("effort {effort}")));
        notes.extend(agent.memory_scope().map(|scope| format!("memory {}", scope.name())));
        notes.extend(
            Some(hook_events(agent))
                .filter(|events| !events.is_empty())
                .map(|events| format!("hooks {}", all_of(events))),
        );
        notes.extend(self.shadows(agent).next().map(|hidden| format!("shadows {}", hidden.scope())));
        let cells = [
            agent.id().to_owned(),
            agent.definition.scope().to_string(),
            model,
            self.loaded_bytes(agent).map_or_else(|| "-".to_owned(), super::kilobytes),
            launches,
            capabilities(agent),
        ];
        AgentRow { cells: cells.iter().map(|cell| printable(cell).into_owned()).collect(), notes }
    }
}

fn capabilities(agent: &Agent) -> String {
    let parts = &agent.parts().0;
    if parts.is_empty() {
        return super::capabilities(agent);
    }
    let is_whole = |capability| {
        agent
            .tools
            .with_inherited_mcp()
            .any(|(tool, grant)| grant.capability == capability && !parts.contains_key(tool))
    };
    let names = agent
        .tools
        .capabilities()
        .into_iter()
        .map(|capability| format!("{}{}", capability.name(), if is_whole(capability) { "" } else { "*" }));
    names.collect::<Vec<_>>().join(" ")
}

/// A long id gets a line to itself, and notes that do not fit go below.
fn write_rows(mut rows: Vec<AgentRow>, out: &mut dyn Write) -> io::Result<()> {
    let has_one_scope = rows.windows(2).all(|pair| pair[0].cells[1] == pair[1].cells[1]);
    rows.insert(0, AgentRow { cells: HEADER.map(str::to_owned).to_vec(), notes: Vec::new() });
    let widest = |column: usize| rows.iter().map(|row| row.cells[column].width()).max().unwrap_or_default();
    // A plugin's prefix says the scope, and needs the room.
    let columns: Vec<_> = (1..HEADER.len())
        .filter(|&column| column != 1 || !(has_one_scope && rows.iter().any(|row| row.cells[1] == "plugin")))
        .collect();
    let widths: Vec<_> = columns.iter().map(|&column| widest(column) + GAP).collect();
    let id_width = (widest(0) + GAP).min((WIDTH + GAP).saturating_sub(widths.iter().sum())).max(HEADER[0].len() + GAP);
    let padded = |text: &str, width: usize| format!("{text}{}", " ".repeat(width.saturating_sub(text.width())));
    for AgentRow { cells, notes } in &rows {
        let mut id = if cells[0].trim_start().starts_with("::") { format!("\\{}", cells[0]) } else { cells[0].clone() };
        if id.width() + GAP > id_width {
            writeln!(out, "{}", std::mem::take(&mut id))?;
        }
        let mut line = padded(&id, id_width);
        line.extend(columns.iter().zip(&widths).map(|(&column, &width)| padded(&cells[column], width)));
        let notes = printable(&notes.join("; ")).into_owned();
        if line.width() + notes.width() <= WIDTH {
            writeln!(out, "{}", format!("{line}{notes}").trim_end())?;
        } else {
            writeln!(out, "{}", line.trim_end())?;
            write_wrapped("    ", "    ", &notes, out)?;
        }
    }
    Ok(())
}
