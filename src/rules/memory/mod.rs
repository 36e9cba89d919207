//! Memory scopes and folders.

mod memory_cannot_write;
mod memory_crosses_projects;
mod memory_disabled;
pub(super) mod memory_grants_write;
pub(super) mod memory_invalid_scope;
mod memory_local_tracked;
mod memory_orphaned;
mod memory_path_wrong;
mod memory_too_large;
mod memory_writable_by_others;
