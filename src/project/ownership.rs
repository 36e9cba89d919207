//! Which context judges each file, and which files are not the user's to edit.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

use super::Workspace;
use crate::host::layout;
use crate::host::{Environment, Folder, Loader, Plugin, Scope, SkillFolder};

#[derive(Default)]
struct Claims {
    folders: HashSet<*const Folder>,
    skills: HashSet<*const SkillFolder>,
    settings: HashSet<PathBuf>,
    plugins: HashSet<PathBuf>,
}

impl Workspace<'_> {
    /// Many sessions load the same file. It is judged once: in its own project if it has one, or else in the first.
    pub(super) fn assign_owners(&mut self, loader: &Loader) {
        let mut claims = Claims::default();
        for context in &mut self.contexts {
            let folder = context.project.as_ref().map(|project| loader.project_folder(project));
            let folder =
                folder.filter(|folder| context.session.all_folders().any(|loaded| Arc::ptr_eq(loaded, folder)));
            context.folders.extend(folder.filter(|folder| claims.folders.insert(Arc::as_ptr(folder))));
            let skills = context.project.as_ref().map(|project| loader.project_skills(project));
            let skills =
                skills.filter(|skills| context.session.skill_folders.iter().any(|loaded| Arc::ptr_eq(loaded, skills)));
            context.skill_folders.extend(skills.filter(|skills| claims.skills.insert(Arc::as_ptr(skills))));
            claims.plugins.extend(context.plugins.iter().map(|plugin| plugin.root.clone()));
        }
        for context in &mut self.contexts {
            let session = &context.session;
            context
                .plugins
                .extend(session.plugins.iter().filter(|plugin| claims.plugins.insert(plugin.root.clone())).cloned());
            context.settings_files.extend(
                session.settings.files.iter().filter(|file| claims.settings.insert(file.path.clone())).cloned(),
            );
            let folders =
                session.all_folders().filter(|folder| !matches!(folder.scope, Scope::Plugin | Scope::BuiltIn));
            context.folders.extend(folders.filter(|folder| claims.folders.insert(Arc::as_ptr(folder))).cloned());
            context.folders.extend(context.plugins.iter().map(|plugin| Arc::clone(&plugin.agents)));
            let skills = session.skill_folders.iter().filter(|skills| skills.scope != Scope::Plugin);
            context.skill_folders.extend(skills.filter(|skills| claims.skills.insert(Arc::as_ptr(skills))).cloned());
            context.skill_folders.extend(context.plugins.iter().map(|plugin| Arc::clone(&plugin.skills)));
        }
    }

    pub(super) fn read_only_folders(&self, environment: &Environment, local_plugins: &[Arc<Plugin>]) -> Vec<PathBuf> {
        // They are off limits even to a run that does not load them.
        let machine = Environment { isolated: false, ..environment.clone() };
        let state = machine
            .user_dir()
            .into_iter()
            .flat_map(|user_dir| [layout::PLUGINS, layout::TEAMS, layout::TASKS].map(|name| user_dir.join(name)));
        let local: HashSet<_> =
            local_plugins.iter().map(|plugin| &plugin.root).chain(&environment.plugin_dirs).collect();
        let installed = self
            .contexts
            .iter()
            .flat_map(|context| &context.plugins)
            .map(|plugin| &plugin.root)
            .filter(|root| !local.contains(root));
        state.chain(machine.managed_folder()).chain(installed.cloned()).collect()
    }
}
