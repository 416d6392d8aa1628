//! The repository around a directory: its worktrees, its files and where its store is.
//!
//! Git's files are read directly. The one `git` process, in `vetting`, runs off the hot path.

mod files;
pub(crate) mod git;
pub(crate) mod location;
pub(crate) mod settings;
mod vetting;
mod workspace;

pub(crate) use files::FileState;
pub(crate) use workspace::{Anchor, Workspace};
