//! GitHub Copilot CLI. It has Claude Code's events and names for tools, but inputs of its own. It shares
//! its hook file with VS Code.

use serde_json::{Value, json};

use super::{
    Client, Hooks, TurnReports,
    claude::events,
    edit::{PatchStyle, ReplaceStyle},
    event::{Answer, Event, EventKind, Work},
    identity::{IdNames, Identity},
    payload::Payload,
    settings::{FileReach, Handover, HookEntries, MCP_SERVERS, SettingsFile, Setup, Signs, Syntax},
    shell::Dialect,
    switches::{Off, Switch, Switches},
    tools::{
        EXACT_STYLE, SYSTEM_SHELL, editing, patching, reading, replacement, replacing, running_in, writing,
    },
    vscode,
};
use crate::notes::{
    agent_id::AgentId,
    event::{Ancestor, TurnSignal},
};

pub(super) const HOOK_FILE: SettingsFile =
    SettingsFile::hooks(&[".github/hooks/stigmergy.json"], FileReach::OwnWorktree, &HOOKS);
pub(super) const USER_HOOK_FILE: SettingsFile =
    SettingsFile::hooks(&[".copilot/hooks/stigmergy.json"], FileReach::OwnWorktree, &HOOKS);

pub(super) static CLIENT: Client = Client {
    name: "copilot",
    title: "Copilot CLI",
    setup: Setup {
        signs: Signs {
            in_project: &[".github/copilot"],
            in_home: &[".copilot/config.json"],
            on_path: &["copilot"],
        },
        files: &[SettingsFile::server(&[".mcp.json"], Syntax::Json, MCP_SERVERS), HOOK_FILE],
        user_files: &[
            SettingsFile::server(&[".copilot/mcp-config.json"], Syntax::Json, MCP_SERVERS),
            USER_HOOK_FILE,
        ],
        user_folders: &[("COPILOT_HOME", ".copilot")],
        switches: Switches {
            user_files: &[".copilot/config.json", ".copilot/settings.json"],
            project_files: &[
                HOOK_FILE.paths[0],
                ".github/copilot/settings.json",
                ".github/copilot/settings.local.json",
            ],
            keys: &[
                Switch::hooks(&["disableAllHooks"], Off::Is(true)),
                Switch::server(&["disabledMcpServers"], Off::Lists("stigmergy")),
            ],
        },
        approval: Some("trust the folder, and each worktree, then allow the `stigmergy` tools when asked"),
        limit: None,
        limit_without_main: None,
    },
    identity: Identity { variables: IdNames::session("COPILOT_AGENT_SESSION_ID"), ..Identity::NONE },
    hooks: Hooks {
        event,
        output,
        turn_reports: TurnReports::InEachEvent,
        stored_ancestors: ancestors,
        samples: |session, directory, file| {
            events::samples(&HOOKS, session, directory, "Write", json!({"path": file, "file_text": ""}))
        },
    },
};

/// There are no matchers, because the two clients name their tools differently.
pub(super) const HOOKS: HookEntries = HookEntries {
    entries: &[
        ("SessionStart", None),
        ("SubagentStart", None),
        ("UserPromptSubmit", None),
        ("PreToolUse", None),
        ("PostToolUse", None),
        ("PostToolUseFailure", None),
        ("PreCompact", None),
        ("Stop", None),
        ("SubagentStop", None),
        ("SessionEnd", None),
    ],
    is_flat: true,
    client: "copilot",
    timeout: |_| 10,
    handover: Handover::StandardInput,
    start_event: "SessionStart",
    before_tool_event: "PreToolUse",
    after_change: None,
};

const STYLE: ReplaceStyle = ReplaceStyle { deletes_line_end: true, ..EXACT_STYLE };

fn event(payload: &Payload<'_>) -> Option<Event> {
    // Unlike VS Code, Copilot CLI gives a call no id, and names its transcript only beside one of these fields.
    let has_own_field = payload.has("stop_reason") || payload.has("custom_instructions");
    if payload.has("tool_use_id")
        || payload.has("hookEventName")
        || (payload.has("transcript_path") && !has_own_field)
    {
        return vscode::event(payload);
    }
    // Copilot CLI's `SubagentStart` comes in the spelling of its other format.
    if let (Some(parent), Some(subagent), false) =
        (payload.text("parent_agent_id"), payload.text("agent_id"), payload.has("hook_event_name"))
    {
        let meaning = (EventKind::Start, true, TurnSignal::Prompt);
        let name = "SubagentStart".to_owned();
        let event = Event::new(&CLIENT, name, vec![parent, subagent], payload.text("cwd"), meaning);
        let transcript = payload.text("transcriptPath").map(Into::into);
        return Some(Event { transcript, shows_ancestors_early: true, ..event });
    }
    let mut event = events::event(&CLIENT, payload, |tool, input| work(tool, input, payload))?;
    let subagent = payload.text("parent_agent_id").zip(payload.text("agent_id"));
    if let Some((parent, subagent)) = &subagent {
        event.conversation = vec![parent.clone(), subagent.clone()];
    }
    match event.name.as_str() {
        // The calls of one message are all announced with the same time.
        "PreToolUse" => event.turn = payload.text("timestamp").map(TurnSignal::Within).unwrap_or_default(),
        "PreCompact" => event.kind = EventKind::Compacting,
        "Stop" if subagent.is_some() => event.kind = EventKind::Other,
        _ => {}
    }
    Some(event)
}

/// Events name only a subagent's parent, but its start also names the transcript in the session's folder.
/// A parent other than the session is taken for the session's own subagent.
fn ancestors(event: &Event) -> Vec<Ancestor> {
    let session = event.transcript.as_deref().and_then(|file| file.parent()?.file_name()?.to_str());
    let (Some(session), [parent, _]) = (session, &event.conversation[..]) else { return Vec::new() };
    let mut holders = vec![AgentId::in_session(session, Some(parent)), AgentId::conversation([session])];
    holders.dedup();
    holders.into_iter().map(|holder| Ancestor { holder, until: None }).collect()
}

fn work(tool: &str, input: &Payload<'_>, payload: &Payload<'_>) -> Option<Work> {
    let path = || input.text("path");
    let command = |dialect| {
        running_in(dialect, input.text("command"), payload.text("cwd"), None).ended(input, || ending(payload))
    };
    Some(match tool {
        "Read" => {
            let lines: Vec<i64> = input.get("view_range").unwrap_or_default();
            let [first, last] = [0, 1].map(|end| u32::try_from(*lines.get(end)?).ok());
            reading(path(), first, last)
        }
        "Write" => writing(path(), input.get("file_text")),
        // The patch tool has this name too.
        "Edit" if !input.has("path") => {
            patching(payload.text("tool_input").or_else(|| input.text("input")), PatchStyle::Strict)
        }
        "Edit" => {
            editing(path(), replacing(input, STYLE, |edit| replacement(edit, ["old_str", "new_str", ""])))
        }
        "Bash" => command(SYSTEM_SHELL),
        "powershell" | "PowerShell" => command(Dialect::PowerShell),
        "Agent" | "Grep" | "Glob" | "WebFetch" | "WebSearch" | "AskUserQuestion" | "sql" | "skill" => {
            Work::default()
        }
        _ => return None,
    })
}

/// A bad status is no failure of the tool. It is in the result's last line, unless the command still runs.
fn ending(payload: &Payload<'_>) -> Option<(String, Option<bool>)> {
    let output = payload.object("tool_result").text("text_result_for_llm")?;
    let status =
        output.lines().next_back().and_then(|line| line.strip_suffix('>')?.rsplit_once("exit code "));
    let is_bad = status.map(|(_, status)| status != "0");
    Some((output, is_bad))
}

fn output(event: &Event, answer: &Answer) -> Value {
    match answer {
        Answer::Inform(text) => json!({"additionalContext": text}),
        Answer::Refuse(why) => json!({"permissionDecision": "deny", "permissionDecisionReason": why}),
        Answer::Notice(text) => json!({"type": "progress", "message": text}),
        Answer::HoldBack(_) => events::output(event, answer),
    }
}
