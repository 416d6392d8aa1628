//! Areas, marks and the rules about them. Nothing here does I/O, and the time is an argument.

pub(crate) mod actor;
pub(crate) mod agent_id;
pub(crate) mod anchor;
pub(crate) mod area;
pub(crate) mod call_key;
pub(crate) mod claim;
pub(crate) mod conversation;
pub(crate) mod decay;
pub(crate) mod deposit;
pub(crate) mod event;
pub(crate) mod fields;
pub(crate) mod footprint;
pub(crate) mod mark;
pub(crate) mod observation;
pub(crate) mod pin;
pub(crate) mod query;
pub(crate) mod record;
pub(crate) mod scope;
pub(crate) mod shared_branch;
pub(crate) mod team;
pub(crate) mod tombstone;
pub(crate) mod tool;
pub(crate) mod trace;
pub(crate) mod trusted_time;
pub(crate) mod whole;
