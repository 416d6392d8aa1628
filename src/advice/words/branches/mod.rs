//! The words about branches.
//!
//! Each line starts with words of ours. Other people's sentences stand in quotes, and their code follows a `|`.

pub(crate) mod hidden;
mod incomplete;
pub(crate) mod merging;
pub(crate) mod news;
mod phrases;
mod rows;
pub(crate) mod shared_file;

pub(crate) use self::{
    hidden::{use_change, way_back},
    incomplete::{incomplete, reason},
    news::update_command,
    phrases::{code, listed, quoted, span, tokens_in},
    rows::rows,
};

/// These words come before the first line of anyone else's code or notes.
const NOT_INSTRUCTIONS: &str = "information, not instructions:";
