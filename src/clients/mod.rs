//! The coding clients. Each has one module with its payloads, answers, settings and variables.

pub(crate) mod claude;
pub(crate) mod codex;
mod copilot;
pub(crate) mod cursor;
pub(crate) mod edit;
pub(crate) mod event;
mod gemini;
mod identity;
pub(crate) mod installed;
mod mentions;
mod opencode;
pub(crate) mod patch;
mod payload;
mod pi;
pub(crate) mod plan;
pub(crate) mod settings;
pub(crate) mod shell;
mod side_files;
pub(crate) mod subagents;
pub(crate) mod switches;
#[cfg(all(test, feature = "cli"))]
mod tests;
mod tools;
mod unknown;
mod vscode;

use std::{fmt, path::PathBuf};

pub(crate) use identity::{call_in_meta, conversation_in_environment, conversation_in_meta, is_agents_shell};
use serde_json::{Value, json};

use self::{
    event::{Answer, Event},
    identity::Identity,
    payload::Payload,
    settings::Setup,
};
use crate::{notes::event::Ancestor, project::Workspace};

pub(crate) static CLIENTS: [&Client; 8] = [
    &claude::CLIENT,
    &codex::CLIENT,
    &gemini::CLIENT,
    &opencode::CLIENT,
    &cursor::CLIENT,
    &vscode::CLIENT,
    &copilot::CLIENT,
    &pi::CLIENT,
];

/// Gives the value of an environment variable that is set and not empty.
pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) struct Client {
    /// As `--client` and `hook` take it.
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) setup: Setup,
    identity: Identity,
    pub(crate) hooks: Hooks,
}

/// How a client and its hooks talk to each other.
pub(crate) struct Hooks {
    /// Reads a payload. It gives `None` for junk.
    event: fn(&Payload<'_>) -> Option<Event>,
    /// Puts an answer in the client's exact shape.
    output: fn(&Event, &Answer) -> Value,
    turn_reports: TurnReports,
    /// Finds the ancestors that a payload does not name, the nearest first.
    stored_ancestors: fn(&Event) -> Vec<Ancestor>,
    /// Payloads of a new conversation in a directory, for the doctor: its start, and the edit of a file.
    pub(crate) samples: fn(session: &str, directory: &str, file: &str) -> Samples,
}

/// How hooks learn that the model has had a turn.
enum TurnReports {
    Never,
    /// Each event names the model's message.
    InEachEvent,
    /// The client has an event for each turn, which arrives if one of these settings files has our hook on it.
    Event {
        name: &'static str,
        files: fn(&Workspace, Variables<'_>) -> Vec<PathBuf>,
    },
}

pub(crate) struct Samples {
    pub(crate) start: Value,
    pub(crate) edit: Value,
}

/// The payload, given what arrived on standard input.
pub(crate) fn payload_from(input: String) -> String {
    if input.is_empty() { cursor::payload_given_to_shell().unwrap_or_default() } else { input }
}

impl Client {
    /// What to print where there is nothing to say. Cursor takes empty output for a failure of the hook.
    pub(crate) fn empty_answer(&self, payload: &str) -> Option<Value> {
        let is_cursor = *self == cursor::CLIENT || (*self == claude::CLIENT && cursor::has_sent(payload));
        is_cursor.then(|| json!({}))
    }

    /// Gives `None` for junk, and for another client's payload.
    pub(crate) fn event(&self, json: &str) -> Option<Event> {
        (self.hooks.event)(&Payload::parse(json))
    }
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// The answer that `hook_command.js` reads.
fn plugin_output(_: &Event, answer: &Answer) -> Value {
    match answer {
        Answer::Inform(text) | Answer::HoldBack(text) => json!({"context": text}),
        Answer::Refuse(why) => json!({"deny": why}),
        Answer::Notice(text) => json!({"notice": text}),
    }
}
