//! What a new managed policy would do, grouped by its cause over one repository or many.

use std::io::{self, Write};
use std::path::PathBuf;

use foldhash::HashSet;

use crate::audit::{Consequence, RolloutEffect};
use crate::groups::grouped;
use crate::report::write_wrapped;
use crate::report::{Places, markdown};
use crate::source::Span;
use crate::text::{all_of, count};

/// A terminal shows so many groups of each effect, and so many members of a group.
const MOST_GROUPS: usize = 6;
const MOST_EXAMPLES: usize = 2;

type Repository<'a> = (&'a PathBuf, &'a Vec<Consequence>);

struct EffectGroup<'a> {
    sentence: String,
    examples: String,
    first: &'a Span,
}

pub(super) fn sentence(item: &Consequence) -> String {
    format!("{} {} the {} {}", item.cause, item.verb, item.noun, item.name)
}

pub(super) fn write_human(repositories: &[Repository], places: Places, out: &mut dyn Write) -> io::Result<()> {
    for (heading, groups) in sections(repositories) {
        writeln!(out, "\n{heading}{}", if groups.is_empty() { " nothing." } else { "" })?;
        for group in groups.iter().take(MOST_GROUPS) {
            let place =
                if repositories.len() == 1 { format!(" ({})", places.line(group.first)) } else { String::new() };
            write_wrapped("  - ", "    ", &format!("{}: {}{place}", group.sentence, group.examples), out)?;
        }
        if groups.len() > MOST_GROUPS {
            writeln!(out, "  and {} more, which --format markdown lists", groups.len() - MOST_GROUPS)?;
        }
    }
    Ok(())
}

pub(super) fn write_markdown(repositories: &[Repository], out: &mut dyn Write) -> io::Result<()> {
    for (heading, groups) in sections(repositories) {
        writeln!(out, "\n**{heading}**{}\n", if groups.is_empty() { " nothing." } else { "" })?;
        groups.iter().try_for_each(|group| {
            writeln!(out, "- {}: {}", markdown::text(&group.sentence), markdown::text(&group.examples))
        })?;
    }
    Ok(())
}

fn sections<'a>(repositories: &[Repository<'a>]) -> [(&'static str, Vec<EffectGroup<'a>>); 3] {
    let headings = [
        (RolloutEffect::Opens, "Protections that the rollout takes away:"),
        (RolloutEffect::Stops, "What stops working:"),
        (RolloutEffect::Closes, "Risks that it closes:"),
    ];
    headings.map(|(effect, heading)| {
        let items = repositories.iter().flat_map(|(path, items)| {
            items.iter().filter(move |item| item.effect == effect).map(move |item| (*path, item))
        });
        let mut alike = grouped(items, |(_, item)| (&item.cause, item.verb, &item.noun));
        alike.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
        let groups = alike.into_iter().filter_map(|((cause, verb, noun), members)| {
            let affected: HashSet<_> = members.iter().map(|(path, _)| path).collect();
            let place = if repositories.len() > 1 {
                format!(" in {}", super::fleet::repositories(affected.len()))
            } else {
                String::new()
            };
            let names = grouped(&members, |(_, item)| &item.name);
            let more = (names.len() > MOST_EXAMPLES).then(|| "others".to_owned());
            let examples = all_of(names.iter().take(MOST_EXAMPLES).map(|(name, _)| (*name).clone()).chain(more));
            Some(EffectGroup {
                sentence: format!("{cause} {verb} {}{place}", count(members.len(), noun)),
                examples,
                first: &members.first()?.1.span,
            })
        });
        (heading, groups.collect())
    })
}
