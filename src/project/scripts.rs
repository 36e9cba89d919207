use super::Context;
use crate::host::hooks::script::{self, Roots};
use crate::host::{Layer, Scope};
use crate::source::{Kind, Sources, Span};

/// A script that a hook cannot run.
pub struct ScriptFault {
    pub span: Span,
    pub written: String,
    /// It is there, but not executable.
    pub exists: bool,
}

pub(super) fn faults(sources: &Sources, context: &Context) -> Vec<ScriptFault> {
    // A personal or managed hook runs in every project, so it may name a script that only some have.
    let in_project = Roots { project: context.project.as_deref(), plugin: None };
    let settings = context
        .settings_files
        .iter()
        .filter(|file| matches!(file.layer, Layer::Project | Layer::Local) && !file.is_void);
    let agents = context.definitions().filter(|definition| definition.scope() == Scope::Project && definition.loads);
    let of_project =
        settings.map(|owner| &owner.hooks).chain(agents.map(|owner| &owner.hooks)).map(|hooks| (hooks, in_project));
    let of_plugins =
        context.plugins.iter().map(|plugin| (&plugin.hooks, Roots { project: None, plugin: Some(&plugin.root) }));

    let mut faults = Vec::new();
    for (hooks, roots) in of_project.chain(of_plugins) {
        for command in hooks.commands() {
            for script in script::scripts(&command.value, roots) {
                let kind = sources.kind(&script.path);
                if kind.is_none()
                    || (kind == Some(Kind::File) && script.needs_execute_bit && !sources.is_executable(&script.path))
                {
                    // The rest of the command may hold a secret, so the span is the path or nothing.
                    let span = Some(command.span.narrow(&script.written)).filter(|span| span.text() == script.written);
                    let span = span
                        .unwrap_or_else(|| command.span.file.span(command.span.range.start..command.span.range.start));
                    faults.push(ScriptFault { span, written: script.written, exists: kind.is_some() });
                }
            }
        }
    }
    faults
}
