//! Brings marks to an agent without being asked: a client's payload becomes an event, and the rules answer it.

mod clients;
mod event;
mod news;
mod patch;
mod payload;
mod rules;
mod shell;
mod words;

pub(crate) use clients::Client;
pub(crate) use event::{Answer, Event};
pub(crate) use rules::{Guard, answer, answer_without_store, briefing_on_read};

/// OpenCode's hooks are JavaScript. This plugin hands its events to `hook opencode`.
pub(crate) const OPENCODE_PLUGIN: &str = include_str!("opencode.js");
