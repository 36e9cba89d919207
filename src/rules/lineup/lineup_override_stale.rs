use crate::lineup::{LINEUP, version_numbers};
use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-override-stale",
    group: Lineup,
    severity: Warning,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let Some(setup) = &workspace.lineup else { return Vec::new() };
    let installed =
        setup.plugin.as_ref().and_then(|plugin| version_numbers(plugin.version.as_ref()?)).map(|[major, _]| major);
    let stale = setup.overrides.iter().filter_map(|changes| {
        let version = changes.plugin_version.as_ref()?;
        let [written, _] = version_numbers(&version.value)?;
        let current = installed.unwrap_or(LINEUP.major_version.max(written));
        (written != current).then(|| {
            Finding::new(
                &RULE,
                &version.span,
                format!("this override was written for Lineup {written}, not for Lineup {current}"),
            )
            .help("review it, and save it again with `/lineup:configure`")
        })
    });
    stale.collect()
}
