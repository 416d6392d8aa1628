//! What every layer needs: errors, time, limits, and safe handling of text.

pub(crate) mod budget;
pub(crate) mod credential;
pub(crate) mod error;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod platform;
pub(crate) mod text;
pub(crate) mod time;
