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
mod mend;
mod name_invalid;
mod name_missing;
mod name_style;
pub(super) mod path_case;
mod prompt_empty;
mod repairs;
mod required;
mod rule_file_unscoped;
mod value_misread;
