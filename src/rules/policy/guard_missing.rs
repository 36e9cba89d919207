use crate::host::hooks::guard;
use crate::host::{Hooks, Layer, Session, SettingsFile, layout};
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
    let sessions = [context.shared_session(), &context.session];
    let stopped = sessions.into_iter().filter(|session| session.settings.guard.is_none());
    let switch = stopped.into_iter().find_map(|session| session.settings.stops_hooks(&Hooks::default()));
    // Only a managed hook has the last word over a mod.
    let is_managed = |file: &&std::sync::Arc<SettingsFile>| {
        file.layer == Layer::Managed && guard::installed_in(&file.hooks).is_some()
    };
    let module = if context.session.settings.files.iter().any(|file| is_managed(&file)) {
        None
    } else {
        sessions.into_iter().find_map(Session::approving_mod)
    };
    let mut handlers = shared.files.iter().flat_map(|file| file.hooks.handlers());
    let attempt = handlers
        .find(|(_, handler)| handler.command.as_ref().is_some_and(|command| command.value.contains(guard::PROGRAM)));
    let finding = match (&switch, &shared.guard) {
        (Some(switch), _) => Finding::new(&RULE, requirement, "the guard does not run, since hooks are switched off")
            .related([switch], "by this")
            .help("remove that setting"),
        (None, Some(_)) => {
            Finding::new(&RULE, requirement, "a plugin's mod can approve the calls that the guard refuses")
                .related([module?], "the mod is loaded here")
                .help("remove the mod, or install the guard in the managed settings")
        }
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
