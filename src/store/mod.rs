//! Where notes, claims and edits are kept: the engine, its two databases, and the link to a server.

pub(crate) mod db;
pub(crate) mod engine;
pub(crate) mod link;

pub(crate) use link::Link;
