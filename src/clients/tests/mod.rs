mod ancestors;
mod edits;
mod events;
mod quirks;

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{
    CLIENTS,
    event::{Event, EventKind, Work},
};
use crate::project::{PathStart, Workspace};

/// The payload is in session `s` unless it names another.
fn event(client: &str, mut payload: Value) -> Event {
    payload.as_object_mut().unwrap().entry("session_id").or_insert(json!("s"));
    CLIENTS.iter().find(|found| found.name == client).unwrap().event(&payload.to_string()).unwrap()
}

/// What a call does, from the event before it.
fn work(client: &str, tool: &str, input: Value) -> Work {
    let payload = match client {
        "opencode" => json!({"hook": "tool.execute.before", "input": {"tool": tool, "sessionID": "s"},
            "output": {"args": input}}),
        "gemini" => json!({"hook_event_name": "BeforeTool", "tool_name": tool, "tool_input": input}),
        _ => json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input}),
    };
    work_of(event(client, payload))
}

fn work_of(event: Event) -> Work {
    let (EventKind::Before(work) | EventKind::After(work)) = event.kind else {
        panic!("{event:?} is no call")
    };
    work
}

fn workspace(folder: &Path) -> Workspace {
    Workspace::at(folder, PathStart::Directory).unwrap()
}

fn write(path: &Path, text: impl ToString) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text.to_string()).unwrap();
}
