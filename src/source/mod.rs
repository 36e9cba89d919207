//! Files and positions in them: the disk, a git revision and editor buffers behind one interface.

mod blobs;
pub mod case;
mod failure;
mod file;
pub mod git;
pub mod limits;
mod listing;
mod located;
pub mod paths;
mod revision;
mod search;
pub mod secrets;
mod sources;
pub mod uri;

pub use failure::{Failure, Result};
pub use file::{File, Position, Span, Spanned};
pub use listing::Listing;
pub use located::Located;
pub use revision::Revision;
pub use search::Search;
pub use sources::{FolderEntry, Kind, ReadError, Sources};
