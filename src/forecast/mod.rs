//! What a merge would do, worked out from the versions of a file. Nothing here does I/O.

pub(crate) mod excerpt;
pub(crate) mod lines;
pub(crate) mod merge;
pub(crate) mod order;
pub(crate) mod panes;
pub(crate) mod patches;
pub(crate) mod report;
