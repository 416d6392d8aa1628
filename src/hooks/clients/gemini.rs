//! Gemini CLI. It has no call ids and no events for subagents.

use super::{Client, calling, editing, reading, running};
use crate::hooks::{
    event::{Event, Moment, Work},
    payload::Payload,
};

pub(super) fn event(payload: &Payload<'_>) -> Option<Event> {
    let name = payload.text("hook_event_name")?;
    let (moment, can_inform) = match name.as_str() {
        "SessionStart" if payload.text("source").as_deref() == Some("clear") => (Moment::StartAfresh, true),
        "SessionStart" => (Moment::Start, true),
        // The automatic kind also fires when nothing is then compressed.
        "PreCompress" if payload.text("trigger").as_deref() != Some("auto") => (Moment::Compacting, false),
        "BeforeAgent" => (Moment::Other, true),
        "BeforeTool" => (Moment::Before(work(payload)), false),
        // Context on a failed call is dropped.
        "AfterTool" if payload.object("tool_response").has("error") => (Moment::Other, false),
        "AfterTool" => (Moment::After(work(payload)), true),
        "SessionEnd" => (Moment::End, false),
        _ => (Moment::Other, false),
    };
    let (conversation, directory) = (vec![payload.text("session_id")?], payload.text("cwd").map(Into::into));
    Some(Event { client: Client::Gemini, name, conversation, directory, moment, can_inform })
}

fn work(payload: &Payload<'_>) -> Work {
    let input = payload.object("tool_input");
    match payload.text("tool_name").unwrap_or_default().as_str() {
        "read_file" => reading(input.text("file_path").or_else(|| input.text("absolute_path"))),
        "read_many_files" => {
            let patterns: Vec<String> =
                input.get("include").or_else(|| input.get("paths")).unwrap_or_default();
            Work {
                read: patterns.into_iter().filter(|pattern| !pattern.contains('*')).collect(),
                ..Work::default()
            }
        }
        "write_file" | "replace" => editing(input.text("file_path")),
        "run_shell_command" => running(input.text("command"), payload.text("cwd"), input.text("dir_path")),
        tool => calling(tool, None, || payload.get("tool_input")),
    }
}
