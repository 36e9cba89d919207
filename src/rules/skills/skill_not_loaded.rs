use foldhash::HashSet;

use crate::host::{Stray, StrayReason, layout};
use crate::rules::prelude::*;

declare_rule! {
    id: "skill-not-loaded",
    group: Skills,
    severity: Warning,
    checks: [Context(check)],
}

/// A skill in a folder with such a name was put out of use on purpose.
const SHELVES: [&str; 7] = ["archive", "disabled", "deprecated", "draft", "template", "backup", "example"];

fn check(context: &Context) -> Vec<Finding> {
    // The skills of one subfolder are one mistake, so only the first gets a warning.
    let mut groups = HashSet::default();
    let strays = context.skill_folders.iter().flat_map(|folder| &folder.strays);
    let findings = strays.map(|stray| {
        let is_repeat = matches!(stray.reason, StrayReason::Nested) && !groups.insert(stray.path.ancestors().nth(2));
        finding(stray).noted_if(is_repeat)
    });
    findings.collect()
}

fn finding(Stray { path, reason }: &Stray) -> Finding {
    let folder = path.parent().map(paths::name).unwrap_or_default();
    let (name, help) = match reason {
        StrayReason::ListedFile if path.ends_with(layout::SKILL_FILE) => (folder, "list its folder".to_owned()),
        StrayReason::ListedFile => {
            (paths::stem(path), format!("make it the `{}` of a folder, and list that", layout::SKILL_FILE))
        }
        StrayReason::Flat => (
            paths::stem(path),
            format!("move it to {}", code(&format!("{}/{}", paths::stem(path), layout::SKILL_FILE))),
        ),
        StrayReason::Misnamed | StrayReason::Miscased => (folder, format!("rename it to `{}`", layout::SKILL_FILE)),
        StrayReason::Nested => {
            (folder, format!("move its folder up into `{}`, or list the group in a plugin's manifest", layout::SKILLS))
        }
        StrayReason::Unreadable(_) => (folder, "make it a readable file of at most 1 MiB".to_owned()),
    };
    let mut groups = path.ancestors().skip(2).take_while(|folder| !folder.ends_with(layout::SKILLS)).map(paths::name);
    let is_shelf = |name: String| name.starts_with(['_', '.']) || SHELVES.iter().any(|shelf| name.starts_with(shelf));
    Finding::new(&RULE, &Span::whole(path), format!("the skill {} does not load: {}", code(&name), reason.what()))
        .help(help)
        .noted_if(matches!(reason, StrayReason::Nested) && groups.any(is_shelf))
}
