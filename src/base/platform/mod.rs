//! What differs between Linux, macOS and Windows.

pub(crate) mod paths;
pub(crate) mod process;
