//! Pi. Its hooks are JavaScript, so our extension sends each event, and adds `cwd`, `session`, `header`,
//! `message` and a command's `output`. It has no subagents.

use serde_json::json;

use super::{
    Client, Hooks, Samples, TurnReports,
    event::{Event, EventKind, Work},
    identity::{IdNames, Identity},
    payload::Payload,
    plugin_output,
    settings::{MCP_SERVERS, Plugin, SettingsFile, Setup, Signs, Syntax},
    shell::{Dialect, below_home},
    switches::{NEAREST_FOLDER, Off, Switch, Switches},
    tools::{
        EXACT_STYLE, calling, editing, reading_from_offset, replacement, replacing, running_in, writing,
    },
};
use crate::{
    base::time,
    notes::{
        agent_id::AgentId,
        event::{Ancestor, TurnSignal},
    },
};

pub(super) static CLIENT: Client = Client {
    name: "pi",
    title: "Pi",
    setup: Setup {
        signs: Signs { in_project: &[".pi"], in_home: &[".pi/agent"], on_path: &[] },
        files: &[
            SettingsFile::server(&[".pi/mcp.json"], Syntax::Json, MCP_SERVERS),
            SettingsFile::plugin(&[".pi/extensions/stigmergy.js"], EXTENSION),
        ],
        user_files: &[
            SettingsFile::server(&[".pi/agent/mcp.json"], Syntax::Json, MCP_SERVERS),
            SettingsFile::plugin(&[".pi/agent/extensions/stigmergy.js"], EXTENSION),
        ],
        user_folders: &[("PI_CODING_AGENT_DIR", ".pi/agent")],
        switches: Switches {
            user_files: &[".pi/agent/trust.json", ".pi/agent/mcp.json", ".pi/agent/settings.json"],
            project_files: &[".pi/mcp.json", ".pi/settings.json"],
            keys: &[
                Switch::server(&["mcpServers", "stigmergy", "enabled"], Off::Is(false)),
                Switch::server(&["mcpServers", "stigmergy", "exposure"], Off::Says("hidden")),
                Switch::hooks(&["extensions"], Off::Lists("-extensions/stigmergy.js")),
                Switch::hooks(&["extensions"], Off::Lists("!extensions/stigmergy.js")),
                Switch::both(&[NEAREST_FOLDER], Off::Is(false)),
            ],
        },
        approval: Some("trust the project"),
        limit: Some("start it at a worktree's root, since in a subfolder it reads no project settings"),
        limit_without_main: None,
    },
    identity: Identity { variables: IdNames::session("PI_SESSION_ID"), ..Identity::NONE },
    hooks: Hooks {
        event,
        output: plugin_output,
        turn_reports: TurnReports::InEachEvent,
        stored_ancestors: |_| Vec::new(),
        samples: |session, directory, file| Samples {
            start: json!({"type": "session_start", "session": session, "cwd": directory}),
            edit: json!({"type": "tool_call", "session": session, "cwd": directory,
                "toolName": "write", "input": {"path": file, "content": ""}}),
        },
    },
};

const EXTENSION: Plugin = Plugin { text: include_str!("extension.js") };

fn event(payload: &Payload<'_>) -> Option<Event> {
    let name = payload.text("type")?;
    let within = payload.text("message").map(TurnSignal::Within).unwrap_or_default();
    // The model does not read the results of the calls that its scripts make.
    let is_read = !payload.has("parentToolCallId");
    let meaning = match (name.as_str(), payload.text("reason").as_deref()) {
        ("session_shutdown", Some("reload")) => return None,
        ("session_start", Some("new")) => (EventKind::StartAfterClear, true, TurnSignal::Prompt),
        ("session_start", _) => (EventKind::Start, true, TurnSignal::Prompt),
        ("before_agent_start", _) => (EventKind::Other, true, TurnSignal::Prompt),
        ("tool_call", _) => (EventKind::Before(work(payload)), false, within),
        ("tool_result", _) if payload.get("isError") == Some(true) => {
            (EventKind::After(work(payload).failed()), is_read, within)
        }
        ("tool_result", _) => (EventKind::After(work(payload)), is_read, within),
        ("session_compact", _) => (EventKind::Compacting, false, TurnSignal::None),
        ("agent_before_settle", _) => (EventKind::Finishing, false, TurnSignal::Prompt),
        ("session_shutdown", Some("new")) => (EventKind::EndByClear, false, TurnSignal::None),
        ("session_shutdown", _) => (EventKind::End, false, TurnSignal::None),
        _ => (EventKind::Other, false, TurnSignal::None),
    };
    let event = Event::new(&CLIENT, name, vec![payload.text("session")?], payload.text("cwd"), meaning);
    Some(Event { forked_from: original(&payload.object("header")).into_iter().collect(), ..event })
}

/// A fork's header names the file of its original, which is `TIME_ID.jsonl`.
fn original(header: &Payload<'_>) -> Option<Ancestor> {
    let file = header.text("parentSession")?;
    let (_, id) = file.strip_suffix(".jsonl")?.rsplit_once('_')?;
    Some(Ancestor {
        holder: AgentId::conversation([id]),
        until: Some(time::parse(&header.text("timestamp")?)?),
    })
}

fn work(payload: &Payload<'_>) -> Work {
    let (tool, input) = (payload.text("toolName").unwrap_or_default(), payload.object("input"));
    let path = || {
        let path = input.text("path")?;
        let path = path.strip_prefix('@').unwrap_or(&path);
        below_home(path).or(Some(path.to_owned()))
    };
    let command = |dialect| {
        running_in(dialect, input.text("command"), payload.text("cwd"), None)
            .ended(&input, || Some((payload.get("output")?, payload.get("isError"))))
    };
    let work = match tool.as_str() {
        "read" => reading_from_offset(path(), &input),
        "edit" => editing(
            path(),
            replacing(&input, EXACT_STYLE, |edit| replacement(edit, ["oldText", "newText", ""])),
        ),
        "write" => writing(path(), input.get("content")),
        "bash" => command(Dialect::Posix),
        "powershell" => command(Dialect::PowerShell),
        // The calls made inside it have events of their own.
        "codemode" => Work::default(),
        _ => calling(&tool, None, || payload.get("input")),
    };
    work.of_call(&tool, payload.text("toolCallId").as_deref(), &input)
}
