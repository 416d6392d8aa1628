//! Source text: its versions, its differences, and the definitions and uses in it. Nothing here does I/O.

pub(crate) mod content;
pub(crate) mod diff;
mod uses;

pub(crate) use uses::{Holding, Language, Remains, Removal, Revision, Summary};
