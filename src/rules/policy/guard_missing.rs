use crate::host::hooks::guard;
use crate::host::{Layer, layout};
use crate::rules::prelude::*;

declare_rule! {
    id: "guard-missing",
    group: Policy,
    severity: Error,
    checks: [Context(check)],
}

fn check(context: &Context) -> Option<Finding> {
    let (config, project) = (context.config(), context.project.as_deref()?);
    let requirement = config.require_guard.as_ref()?;
    // A package is started with its own settings, so it needs its own guard.
    let is_package = project.starts_with(config.root()?)
        && context.selection.covers(&layout::config_folder(project).join(layout::SETTINGS))
        && (context.definitions().next().is_some()
            || context.settings_files.iter().any(|file| file.layer == Layer::Project));
    if config.root() != Some(project) && !is_package {
        return None;
    }
    let (shared, place) = (
        &context.shared_session().settings,
        paths::display(config.root()?, &layout::config_folder(project).join(layout::SETTINGS)),
    );
    let switch = shared.hooks_disabled().or_else(|| context.session.settings.hooks_disabled());
    let mut handlers = shared.files.iter().flat_map(|file| file.hooks.handlers());
    let attempt = handlers
        .find(|(_, handler)| handler.command.as_ref().is_some_and(|command| command.value.contains(guard::PROGRAM)));
    let finding = match (&switch, &shared.guard) {
        (Some(switch), _) => Finding::new(&RULE, requirement, "the guard does not run, since hooks are switched off")
            .related([switch], "by this")
            .help("remove that setting"),
        (None, Some(_)) => return None,
        (None, None) => Finding::new(
            &RULE,
            requirement,
            format!("{} does not install the guard, so no agent is held to its list", code(&place)),
        )
        .related(attempt.map(|(group, _)| &group.event.span), "this does not see every call, or does not fail closed")
        .help("run `lineup-lint guard --install` in that project"),
    };
    Some(finding.label("required here").subject(place))
}
