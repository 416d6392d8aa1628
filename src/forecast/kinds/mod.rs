//! One file for each kind of finding. Each has a `find`, which `compare` calls with the two sides.

pub(super) mod conflict;
pub(crate) mod markers;
pub(super) mod namesakes;
pub(super) mod number;
pub(super) mod overlap;
mod placement;
pub(super) mod undone;
pub(super) mod uses;
