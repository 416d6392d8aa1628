//! OpenCode. Our plugin sends each hook's arguments as they are, and adds `directory` and `parents`.

use super::{Client, calling, editing, patching, reading, running};
use crate::hooks::{
    event::{Event, Moment, Work},
    payload::Payload,
};

pub(super) fn event(payload: &Payload<'_>) -> Option<Event> {
    let (name, input, event) = (payload.text("hook")?, payload.object("input"), payload.object("event"));
    let (properties, directory) = (event.object("properties"), payload.text("directory"));
    let work =
        |arguments: &Payload<'_>| work(&input.text("tool").unwrap_or_default(), arguments, directory.clone());
    let (moment, can_inform) = match (name.as_str(), event.text("type").as_deref()) {
        ("tool.execute.before", _) => (Moment::Before(work(&payload.object("output"))), false),
        ("tool.execute.after", _) => (Moment::After(work(&input)), true),
        ("event", Some("session.created")) => (Moment::Start, true),
        ("event", Some("session.compacted")) => (Moment::StartAfresh, true),
        // There is no event for the end of a session. The end of its turn is the nearest.
        ("event", Some("session.idle" | "session.deleted")) => (Moment::End, false),
        _ => (Moment::Other, false),
    };
    let info = properties.object("info");
    let session =
        input.text("sessionID").or_else(|| properties.text("sessionID")).or_else(|| info.text("id"))?;
    let mut conversation: Vec<String> = payload.get("parents").unwrap_or_default();
    conversation.truncate(MOST_PARENTS);
    conversation.push(session);
    let directory = directory.or_else(|| info.text("directory")).map(Into::into);
    Some(Event { client: Client::OpenCode, name, conversation, directory, moment, can_inform })
}

/// Keeps a holder's id short enough to index.
const MOST_PARENTS: usize = 4;

/// `call` is the object that has the tool's `args`.
fn work(tool: &str, call: &Payload<'_>, directory: Option<String>) -> Work {
    let args = call.object("args");
    match tool {
        "read" => reading(args.text("filePath")),
        "edit" | "multiedit" | "write" => editing(args.text("filePath")),
        "patch" | "apply_patch" => patching(args.text("patchText")),
        "bash" => running(args.text("command"), directory, args.text("workdir")),
        // The call's id never reaches the server.
        _ => calling(tool, None, || call.get("args")),
    }
}
