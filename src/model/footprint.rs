//! The mark that a hook leaves where an agent changed a file.

use super::{
    area::Area,
    holder::Holder,
    time::{HOUR, MINUTE, Millis},
};

/// How long a footprint lasts after the latest edit.
pub(crate) const FOOTPRINT_LIFE: Millis = 4 * HOUR;

/// An agent is active until its end event, or for this long after any other.
pub(crate) const ACTIVE_FOR: Millis = 30 * MINUTE;

#[derive(Debug, Clone)]
pub(crate) struct Footprint {
    /// Its place in the order of marks, as of the first edit. Renewing keeps it.
    pub(crate) seq: i64,
    /// The same, as of the latest edit.
    pub(crate) latest_seq: i64,
    pub(crate) area: Area,
    pub(crate) holder: Holder,
    /// The client and a few characters of the conversation, such as `claude-0c23`.
    pub(crate) agent: String,
    pub(crate) branch: String,
    pub(crate) edited_at: Millis,
    /// Whether the agent that left it is still at work.
    pub(crate) active: bool,
}
