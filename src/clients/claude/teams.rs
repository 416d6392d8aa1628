//! Claude Code's agent teams. A teammate is a subagent that starts and stops once for each of its turns.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::clients::{
    event::{Event, EventKind},
    payload::Payload,
    plan::Plan,
    side_files,
};

/// The name under which the main conversation owns tasks.
const LEAD: &str = "team-lead";

/// Keeps a teammate's claims and edits its own until it leaves, and spares it a second opening.
pub(super) fn join_turns(event: Event, payload: &Payload<'_>) -> Option<Event> {
    let is_teammate = || teammate(payload).is_some();
    match event.name.as_str() {
        // A transcript is first written after its subagent's start.
        "SubagentStart" if is_teammate() && transcript(payload).is_some_and(|path| path.exists()) => {
            Some(Event { kind: EventKind::Other, ..event })
        }
        "SubagentStop" if is_teammate() => None,
        "PostToolUse" if agrees_to_leave(payload) && is_teammate() => {
            Some(Event { kind: EventKind::End, can_inform: false, ..event })
        }
        _ => Some(event),
    }
}

/// The teammate's name. Its id is `aNAME-HEX`, as is that of any subagent with a name, so its record decides.
fn teammate(payload: &Payload<'_>) -> Option<String> {
    let id = payload.text("agent_id")?;
    let (name, _) =
        id.strip_prefix('a')?.rsplit_once('-').filter(|_| payload.text("agent_type").is_some())?;
    let record = transcript(payload).and_then(|path| side_files::start(&path.with_extension("meta.json")));
    let is_teammate = |record: String| Payload::parse(&record).has("teamName");
    record.is_none_or(is_teammate).then(|| name.to_owned())
}

/// The subagent's own transcript, in a folder beside the session's.
fn transcript(payload: &Payload<'_>) -> Option<PathBuf> {
    let (session, id) = (payload.text("transcript_path")?, payload.text("agent_id")?);
    Some(Path::new(&session).with_extension("").join(format!("subagents/agent-{id}.jsonl")))
}

fn agrees_to_leave(payload: &Payload<'_>) -> bool {
    payload.text("tool_name").as_deref() == Some("SendMessage") && {
        let message = payload.object("tool_input").object("message");
        message.text("type").as_deref() == Some("shutdown_response") && message.get("approve") == Some(true)
    }
}

/// Transcripts are in `projects/PROJECT/`, and lists of tasks beside that in `tasks/LIST/`.
pub(super) fn stored_plan(input: &Payload<'_>, payload: &Payload<'_>) -> Option<Plan> {
    let (transcript, session) = (payload.text("transcript_path")?, payload.text("session_id")?);
    let lists = Path::new(&transcript).ancestors().nth(3)?.join("tasks");
    let named = env::var("CLAUDE_CODE_TASK_LIST_ID").ok().filter(|name| !name.is_empty());
    let named = named.map(|name| name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "-"));
    let of_team = session.get(..8).map(|start| format!("session-{start}"));
    let shared = [named, of_team].into_iter().flatten().map(|name| lists.join(name)).find(|it| it.is_dir());
    Some(Plan::Stored {
        owner: shared.is_some().then(|| teammate(payload).unwrap_or_else(|| LEAD.to_owned())),
        folder: shared.unwrap_or_else(|| lists.join(session)),
        changed: input.text("taskId")?,
    })
}
