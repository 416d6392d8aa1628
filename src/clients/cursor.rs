//! Cursor. Its hooks report each edit as a `Write`.

use serde_json::{Value, json};

use super::{
    Client, Hooks, Samples, TurnReports,
    edit::Change,
    event::{Answer, Event, EventKind, Work},
    identity::{IdNames, Identity},
    payload::Payload,
    settings::{
        Environment, FileReach, Handover, HookEntries, MCP_SERVERS, ServerEntry, SettingsFile, Setup, Signs,
        Syntax,
    },
    shell,
    subagents::StartingCall,
    switches::Switches,
    tools::{
        EXACT_STYLE, SYSTEM_SHELL, calling, editing, reading_from_offset, replacement, replacing, running_in,
        writing,
    },
};
use crate::{PROGRAM, base::platform::process, notes::event::TurnSignal};

const FILES: &[SettingsFile] = &[
    SettingsFile::server(
        &[".cursor/mcp.json"],
        Syntax::Jsonc,
        ServerEntry { environment: Environment::NamesFolder("${workspaceFolder}"), ..MCP_SERVERS },
    ),
    SettingsFile::hooks(&[".cursor/hooks.json"], FileReach::OwnWorktree, &HOOKS),
];

pub(crate) static CLIENT: Client = Client {
    name: "cursor",
    title: "Cursor",
    setup: Setup {
        signs: Signs {
            in_project: &[".cursor", ".cursorrules"],
            in_home: &[".cursor"],
            on_path: &["cursor", "cursor-agent"],
        },
        files: FILES,
        user_files: FILES,
        user_folders: &[],
        switches: Switches { user_files: &[], project_files: &[], keys: &[] },
        approval: Some("trust the folder, and enable the server `stigmergy` in its MCP settings"),
        limit: Some("open a worktree's root"),
        limit_without_main: None,
    },
    identity: Identity {
        variables: IdNames::session("CURSOR_CONVERSATION_ID"),
        shell_variable: Some("CURSOR_AGENT"),
        ..Identity::NONE
    },
    hooks: Hooks {
        event,
        output,
        // Cursor's `generation_id` changes with each prompt, and not with each message of the model.
        turn_reports: TurnReports::Never,
        stored_ancestors: |_| Vec::new(),
        samples: |session, directory, file| Samples {
            start: json!({"hook_event_name": "sessionStart", "conversation_id": session,
                "cursor_version": "3", "workspace_roots": [directory]}),
            edit: json!({"hook_event_name": "preToolUse", "conversation_id": session,
                "cursor_version": "3", "workspace_roots": [directory],
                "tool_name": "Write", "tool_input": {"file_path": file, "content": ""}}),
        },
    },
};

const HOOKS: HookEntries = HookEntries {
    entries: &[
        ("sessionStart", None),
        ("beforeSubmitPrompt", None),
        ("preToolUse", None),
        ("postToolUse", None),
        ("postToolUseFailure", None),
        ("subagentStart", None),
        ("subagentStop", None),
        ("preCompact", None),
        ("stop", None),
        ("sessionEnd", None),
    ],
    is_flat: true,
    client: "cursor",
    timeout: |_| 10,
    handover: Handover::JoinedToLine,
    start_event: "sessionStart",
    before_tool_event: "preToolUse",
    after_change: None,
};

/// Whether Cursor sent this, perhaps to one of Claude Code's hooks. Inside any text, the quotes would be escaped.
pub(super) fn has_sent(payload: &str) -> bool {
    payload.contains(r#""cursor_version""#)
}

/// Cursor also joins its here-document to Claude Code's hook line, where it goes to `exit` and not to us. That line
/// needs its ending for other clients, so the payload is taken from the script of the shell that started us.
pub(super) fn payload_given_to_shell() -> Option<String> {
    let script =
        process::arguments_of_parent().into_iter().find(|it| it.contains(PROGRAM) && has_sent(it))?;
    shell::last_here_document(&script)
}

fn event(payload: &Payload<'_>) -> Option<Event> {
    let name = payload.text("hook_event_name")?;
    let directory =
        payload.text("cwd").or_else(|| payload.get::<Vec<String>>("workspace_roots")?.into_iter().next());
    let work = || work(payload, directory.clone());
    let is_first_stop =
        payload.text("status").as_deref() == Some("completed") && payload.get("loop_count").unwrap_or(0) == 0;
    let subagent = payload.text("subagent_id").filter(|_| name.starts_with("subagent"));
    let meaning = match name.as_str() {
        "sessionStart" => (EventKind::Start, true, TurnSignal::Prompt),
        "beforeSubmitPrompt" => (EventKind::Other, false, TurnSignal::Prompt),
        "preToolUse" => (EventKind::Before(work()), true, TurnSignal::None),
        "postToolUse" => (EventKind::After(work()), true, TurnSignal::None),
        "postToolUseFailure" => (EventKind::After(work().failed()), has_run(payload), TurnSignal::None),
        "subagentStart" if subagent.is_some() => (EventKind::Start, true, TurnSignal::Prompt),
        "subagentStop" if subagent.is_some() => (EventKind::End, false, TurnSignal::None),
        "preCompact" => (EventKind::Compacting, false, TurnSignal::None),
        "stop" if is_first_stop => (EventKind::Finishing, false, TurnSignal::Prompt),
        "sessionEnd" => (EventKind::End, false, TurnSignal::None),
        _ => (EventKind::Other, false, TurnSignal::None),
    };
    let session = payload.text("conversation_id").or_else(|| payload.text("session_id"))?;
    let conversation = match subagent {
        Some(subagent) => vec![payload.text("parent_conversation_id").unwrap_or(session), subagent],
        None => vec![session],
    };
    let starting_call = StartingCall {
        of_sender: payload.text("parent_tool_call_id").filter(|_| conversation.len() == 1),
        of_new_subagent: payload.text("tool_call_id"),
    };
    let event = Event::new(&CLIENT, name, conversation, directory, meaning);
    Some(Event { starting_call: Some(starting_call), has_inner_read: true, ..event })
}

fn work(payload: &Payload<'_>, directory: Option<String>) -> Work {
    let (tool, input) = (payload.text("tool_name").unwrap_or_default(), payload.object("tool_input"));
    let path = || input.text("file_path").or_else(|| input.text("path"));
    let work = match tool.as_str() {
        "Read" => reading_from_offset(path(), &input),
        "Write" if input.has("content") => writing(path(), input.get("content")),
        "Write" | "StrReplace" => editing(
            path(),
            replacing(&input, EXACT_STYLE, |edit| {
                replacement(edit, ["old_string", "new_string", "replace_all"])
            }),
        ),
        "Delete" => editing(path(), Some(Change::Delete)),
        "Shell" => {
            let start = input.text("working_directory").or_else(|| input.text("cwd"));
            running_in(SYSTEM_SHELL, input.text("command"), directory, start)
                .ended(&input, || ending(payload))
        }
        "Task" | "Grep" => Work::default(),
        _ => calling(&tool, None, || payload.get("tool_input")),
    };
    work.of_call(&tool, payload.text("tool_use_id").as_deref(), &input)
}

/// A call also counts as failed when it was denied or interrupted.
fn has_run(payload: &Payload<'_>) -> bool {
    payload.get("is_interrupt") != Some(true)
        && payload.text("failure_type").as_deref() != Some("permission_denied")
}

fn ending(payload: &Payload<'_>) -> Option<(String, Option<bool>)> {
    if let Some(error) = payload.text("error_message") {
        return has_run(payload).then_some((error, Some(true)));
    }
    // The result is JSON inside a string.
    let text = payload.text("tool_output")?;
    let result = Payload::parse(&text);
    let streams =
        Vec::from_iter(["output", "stdout", "stderr"].into_iter().filter_map(|name| result.text(name)));
    Some((streams.join("\n"), result.get::<i32>("exitCode").map(|status| status != 0)))
}

fn output(_: &Event, answer: &Answer) -> Value {
    match answer {
        Answer::Inform(text) => json!({"additional_context": text}),
        // The editor gives the model one of these, and the command line the other.
        Answer::Refuse(why) => json!({"permission": "deny", "agent_message": why, "user_message": why}),
        Answer::HoldBack(why) => json!({"followup_message": why}),
        Answer::Notice(text) => json!({"user_message": text}),
    }
}
