use crate::rules::prelude::*;

declare_rule! {
    id: "duplicate-name",
    group: Scopes,
    severity: Error,
    checks: [Loaded(check)],
}

fn check(definition: &Definition, context: &Context) -> Option<Finding> {
    let folder = context.folders.iter().find(|folder| folder.holds(definition))?;
    folder.named(&definition.id).nth(1)?;
    let mut twins = folder.named(&definition.id).filter(|twin| !context.config().excludes(&twin.file.path, false));
    let (first, second) = (twins.next()?, twins.next()?);
    // The first file is spared as long as the second is there to carry the finding.
    let other =
        if !std::ptr::eq(first, definition) { first } else { Some(second).filter(|second| !context.judges(second))? };
    let message =
        format!("{} is defined twice, and the file system's order decides which one runs", code(&definition.id));
    let finding = Finding::new(&RULE, &definition.anchor, message).related([&other.anchor], "also defined here");
    Some(finding.help("rename one; the file's name and folder do not tell them apart").subject(&definition.id))
}
