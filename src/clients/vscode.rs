//! VS Code's own agent. It has Claude Code's events and answers, and reads Copilot CLI's hook file.

use serde_json::{Value, json};

use super::{
    Client, Hooks, TurnReports,
    claude::events,
    copilot,
    edit::{Change, PatchStyle},
    event::{Answer, Event, EventKind, Work},
    identity::Identity,
    payload::Payload,
    plan::Plan,
    settings::{MCP_SERVERS, ServerEntry, SettingsFile, Setup, Signs, Syntax},
    switches::{Off, Switch, Switches},
    tools::{
        EXACT_STYLE, SYSTEM_SHELL, editing, patching, planning, reading, replacement, replacing, writing,
    },
};
use crate::base::platform::{SYSTEM, System};

const SERVER: ServerEntry = ServerEntry { list: "servers", kind: Some("stdio"), ..MCP_SERVERS };

/// The servers and the settings of the default profile.
const PROFILE: [&str; 2] = match SYSTEM {
    System::Linux => [".config/Code/User/mcp.json", ".config/Code/User/settings.json"],
    System::MacOs => [
        "Library/Application Support/Code/User/mcp.json",
        "Library/Application Support/Code/User/settings.json",
    ],
    System::Windows => ["AppData/Roaming/Code/User/mcp.json", "AppData/Roaming/Code/User/settings.json"],
};

pub(super) static CLIENT: Client = Client {
    name: "vscode",
    title: "VS Code",
    setup: Setup {
        signs: Signs { in_project: &[".vscode"], in_home: &[], on_path: &["code"] },
        files: &[SettingsFile::server(&[".vscode/mcp.json"], Syntax::Jsonc, SERVER), copilot::HOOK_FILE],
        user_files: &[SettingsFile::server(&[PROFILE[0]], Syntax::Jsonc, SERVER), copilot::USER_HOOK_FILE],
        user_folders: &[("XDG_CONFIG_HOME", ".config")],
        switches: Switches {
            user_files: &[PROFILE[1]],
            project_files: &[copilot::HOOK_FILE.paths[0], ".vscode/settings.json"],
            keys: &[
                Switch::hooks(&["disableAllHooks"], Off::Is(true)),
                Switch::hooks(&["chat.useHooks"], Off::Is(false)),
                Switch::hooks(&["chat.hookFilesLocations", ".github/hooks"], Off::Is(false)),
                Switch::server(&["chat.mcp.access"], Off::Says("none")),
                Switch::server(&["chat.mcp.access"], Off::Says("registry")),
            ],
        },
        approval: Some("trust the server `stigmergy` when it first starts"),
        limit: Some("open a worktree's root"),
        limit_without_main: None,
    },
    identity: Identity::NONE,
    hooks: Hooks {
        event,
        output,
        turn_reports: TurnReports::Never,
        stored_ancestors: |_| Vec::new(),
        samples: |session, directory, file| {
            let input = json!({"filePath": file, "content": ""});
            let mut samples = events::samples(&copilot::HOOKS, session, directory, "create_file", input);
            samples.edit["tool_use_id"] = json!("call");
            samples
        },
    },
};

pub(super) fn event(payload: &Payload<'_>) -> Option<Event> {
    // VS Code's documents have spelled these two fields in both ways.
    let payload = &payload.with_aliases(&[("hookEventName", "hook_event_name"), ("sessionId", "session_id")]);
    let mut event = events::event(&CLIENT, payload, |tool, input| work(tool, input, payload))?;
    match event.name.as_str() {
        "PreCompact" => event.kind = EventKind::Compacting,
        // A subagent's calls look like its parent's, yet neither has read what the other was shown.
        "SubagentStart" => {
            event.conversation.truncate(1);
            event.kind = EventKind::Compacted;
        }
        "PostToolUse" if payload.text("tool_name").as_deref() == Some("runSubagent") => {
            (event.kind, event.can_inform) = (EventKind::Compacting, false);
        }
        // VS Code's documents give this event no field for context.
        "UserPromptSubmit" => event.can_inform = false,
        _ => {}
    }
    Some(Event { has_server_at_home: true, ..event })
}

fn work(tool: &str, input: &Payload<'_>, payload: &Payload<'_>) -> Option<Work> {
    let path = || input.text("filePath");
    let replaced = |edit: &Payload<'_>| {
        replacing(edit, EXACT_STYLE, |edit| replacement(edit, ["oldString", "newString", ""]))
    };
    let several = |edits: Vec<(String, Option<Change>)>| {
        let mut work = Work::default();
        edits.into_iter().for_each(|(path, change)| work.add_edit(path, change.unwrap_or(Change::Unknown)));
        work
    };
    Some(match tool {
        "read_file" => reading(path(), input.get("startLine"), input.get("endLine")),
        "create_file" => writing(path(), input.get("content")),
        "replace_string_in_file" => editing(path(), replaced(input)),
        "multi_replace_string_in_file" => {
            let edits = input.objects("replacements");
            several(edits.iter().filter_map(|edit| Some((edit.text("filePath")?, replaced(edit)))).collect())
        }
        "editFiles" => {
            several(input.get::<Vec<String>>("files")?.into_iter().map(|path| (path, None)).collect())
        }
        "insert_edit_into_file" | "edit_notebook_file" => editing(path(), None),
        "apply_patch" => patching(input.text("input"), PatchStyle::Strict),
        "run_in_terminal" => events::command(SYSTEM_SHELL, input, payload),
        "manage_todo_list" => planning(Some(Plan::given(input, "todoList", "title"))),
        "runSubagent" => Work::default(),
        _ => return None,
    })
}

fn output(event: &Event, answer: &Answer) -> Value {
    let mut output = events::output(event, answer);
    match answer {
        Answer::HoldBack(_) => {
            output["hookEventName"] = json!(event.name);
            output = json!({"hookSpecificOutput": output});
        }
        // The reason is documented as the person's, and the context as the model's.
        Answer::Refuse(why) => output["hookSpecificOutput"]["additionalContext"] = json!(why),
        _ => {}
    }
    output
}
