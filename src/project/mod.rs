//! Where a caller stands: the project around a directory, its settings, and where its store is.

pub(crate) mod config;
pub(crate) mod location;
pub(crate) mod name;
pub(crate) mod owner;
mod patterns;
pub(crate) mod settings;
pub(crate) mod sharing;
mod vetting;
mod workspace;

pub(crate) use workspace::{PathStart, Workspace};
