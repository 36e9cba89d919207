//! Why something is as it is, for `agents ID`, `skills ID` and an editor's hover.

mod agent;
mod rule;
mod skill;

pub use agent::of_agent;
pub use rule::of_rule;
pub use skill::of_skill;

use super::Places;
use crate::source::Span;

/// Values of one cause share a row up to about this width.
const ROW_WIDTH: usize = 44;

/// One fact, with its cause and its line.
pub struct Fact {
    pub heading: &'static str,
    pub value: String,
    pub why: String,
    pub span: Option<Span>,
}

impl Fact {
    fn new(heading: &'static str, value: &str, why: &str, span: Option<&Span>) -> Self {
        Self { heading, value: value.to_owned(), why: why.to_owned(), span: span.cloned() }
    }

    /// Runs of reasons that have one cause.
    pub fn grouped<'a>(reasons: &'a [Self], places: Places) -> impl Iterator<Item = &'a [Self]> {
        let cause =
            move |reason: &'a Self| (reason.heading, &reason.why, reason.span.as_ref().map(|span| places.line(span)));
        let mut rest = reasons;
        std::iter::from_fn(move || {
            let first = cause(rest.first()?);
            let (alike, later) = rest.split_at(rest.iter().take_while(|reason| cause(reason) == first).count());
            rest = later;
            Some(alike)
        })
    }

    /// A table in which each heading and each cause is said once.
    pub fn rows(reasons: &[Self], places: Places) -> Vec<Vec<String>> {
        let (mut rows, mut previous) = (Vec::<Vec<String>>::new(), "");
        for alike in Self::grouped(reasons, places) {
            let Self { heading, value, why, span } = &alike[0];
            let heading = if std::mem::replace(&mut previous, heading) == *heading { "" } else { heading };
            rows.push(vec![
                heading.to_owned(),
                value.clone(),
                why.clone(),
                span.as_ref().map(|span| places.line(span)).unwrap_or_default(),
            ]);
            for Self { value, .. } in &alike[1..] {
                match rows.last_mut().map(|row| &mut row[1]).filter(|values| values.len() + value.len() <= ROW_WIDTH) {
                    Some(values) => values.extend([", ", value]),
                    None => rows.push(vec![String::new(), value.clone()]),
                }
            }
        }
        rows
    }
}
