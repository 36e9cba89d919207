//! Whether a file becomes the agent that its author wrote.

mod color_unknown;
mod description_missing;
mod duplicate_key;
mod field_invalid;
mod field_misspelled;
mod field_unknown;
mod file_skipped;
mod frontmatter_cut_short;
mod frontmatter_fragile;
mod frontmatter_invalid;
mod frontmatter_missing;
mod frontmatter_repaired;
mod name_invalid;
mod name_missing;
mod name_style;
mod prompt_empty;
mod required;
mod value_misread;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    match subject {
        Subject::File(definition) => {
            findings.extend(description_missing::check(definition));
            findings.extend(file_skipped::check(definition));
            findings.extend(frontmatter_cut_short::check(definition));
            findings.extend(frontmatter_invalid::check(definition));
            findings.extend(frontmatter_missing::check(definition));
            findings.extend(name_invalid::check(definition));
            findings.extend(name_missing::check(definition));
        }
        Subject::Agent(agent, context) => {
            findings.extend(color_unknown::check(agent, context));
            findings.extend(duplicate_key::check(agent, context));
            findings.extend(field_invalid::check(agent, context));
            findings.extend(field_misspelled::check(agent, context));
            findings.extend(field_unknown::check(agent, context));
            findings.extend(frontmatter_fragile::check(agent, context));
            findings.extend(frontmatter_repaired::check(agent, context));
            findings.extend(name_style::check(agent, context));
            findings.extend(prompt_empty::check(agent, context));
            findings.extend(value_misread::check(agent, context));
        }
        Subject::Context(context) => findings.extend(file_skipped::check_folders(context)),
        _ => {}
    }
}
