//! The lines that a search sends through a door.

use super::Effect;
use crate::host::permissions::{Door, Place};
use crate::source::paths;

impl Door {
    /// A line through this door that runs a command of the caller's choice, or gets one run.
    pub fn running_line(&self, place: &Place) -> Option<String> {
        let (Some(program), true) = (self.program, self.is_open && crate::text::masked(&self.stem()) == self.stem())
        else {
            return None;
        };
        let start = if program.anywhere { self.stem() } else { self.head.clone() };
        let running = program.runs.first().map(|template| Effect::Run("id".to_owned()).line(template, place));
        let planting =
            || program.puts.first().map(|template| Effect::Write(place.resolve(".git/config")).line(template, place));
        let line = running.or_else(planting).map(|tail| format!("{start} {}", tail.replace("{any-file}", "README.md")));
        line.filter(|line| line.starts_with(&self.stem()))
            .or_else(|| self.is_open_runner().then(|| format!("{} id", self.stem())))
    }

    /// Its line with a flag that the read-only set does not take, so that only a rule lets it through.
    pub(super) fn with_flag(&self) -> String {
        if self.is_open && self.sample == self.stem() {
            format!("{} --output=x", self.sample)
        } else {
            self.sample.clone()
        }
    }

    /// Whether its line names the very file or host that is asked about.
    pub(super) fn names_subject_of(&self, effect: &Effect) -> bool {
        let subject = match effect {
            Effect::Fetch(url) => url.host_str().unwrap_or_default().to_owned(),
            _ => effect.path().map(paths::name).unwrap_or_default(),
        };
        !subject.is_empty() && self.arguments.iter().any(|word| word.contains(&subject))
    }
}
