use crate::host::Folder;
use crate::rules::prelude::*;

declare_rule! {
    id: "agent-shadowed",
    group: Scopes,
    severity: Note,
    checks: [Loaded(check)],
}

fn check(definition: &Definition, context: &Context) -> Option<Finding> {
    let (folders, id) = (&context.session.folders, &definition.id);
    let rank = folders.iter().position(|folder| folder.holds(definition))?;
    let first_in =
        |folders: &'_ [std::sync::Arc<Folder>]| folders.iter().position(|folder| folder.named(id).next().is_some());
    let finding = |message| Finding::new(&RULE, &definition.anchor, message).help("rename one, if both are wanted");
    if first_in(&folders[..rank]).is_some() {
        let winner = context.session.winner(id)?;
        let message = format!("this {} never runs here: the {} agent of that name wins", code(id), winner.scope());
        return Some(finding(message).related([&winner.anchor], "this one wins"));
    }
    // A hidden file that the run does not report on is named from the winner's side.
    let mut lower = folders[rank + 1..].iter().filter_map(|folder| folder.named(id).next());
    let hidden = lower.find(|hidden| {
        hidden.scope() != Scope::BuiltIn
            && !context.judges(hidden)
            && !context.config().excludes(&hidden.file.path, false)
    })?;
    let message = format!("{} hides another {} agent of that name", code(id), hidden.scope());
    Some(finding(message).related([&hidden.anchor], "this one does not run here"))
}
