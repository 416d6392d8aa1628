//! The repository around a directory: its worktrees, its files and where its store is.
//!
//! Git's files are read directly. A `git` process runs only off the hot path.

mod files;
pub(crate) mod git;
pub(crate) mod location;
#[cfg_attr(not(feature = "postgres"), allow(dead_code))]
pub(crate) mod project;
pub(crate) mod settings;
mod vetting;
mod workspace;

pub(crate) use files::FileState;
pub(crate) use workspace::{Anchor, Workspace};
