//! Codex. It has Claude Code's events, reads files through the shell and edits them with patches.

mod ancestors;
#[cfg(feature = "cli")]
pub(crate) mod review;

use serde_json::json;

use super::{
    Client, Hooks, TurnReports,
    claude::events,
    edit::PatchStyle,
    event::{Event, EventKind, Work},
    identity::{IdNames, Identity},
    payload::Payload,
    plan::Plan,
    settings::{
        Environment, FileReach, Handover, HookEntries, MCP_SERVERS, ServerEntry, SettingsFile, Setup, Signs,
        Syntax,
    },
    switches::{Off, ROOT, Switch, Switches},
    tools::{SYSTEM_SHELL, patching, planning},
};
use crate::notes::event::TurnSignal;

pub(crate) static CLIENT: Client = Client {
    name: "codex",
    title: "Codex",
    setup: Setup {
        signs: Signs { in_project: &[".codex"], in_home: &[".codex"], on_path: &["codex"] },
        files: FILES,
        user_files: FILES,
        user_folders: &[("CODEX_HOME", ".codex")],
        switches: Switches {
            user_files: &[CONFIG],
            project_files: &[CONFIG],
            keys: &[
                Switch::hooks(&["features", "hooks"], Off::Is(false)),
                Switch::hooks(&["features", "codex_hooks"], Off::Is(false)),
                Switch::server(&["mcp_servers", "stigmergy", "enabled"], Off::Is(false)),
                Switch::both(&["projects", ROOT, "trust_level"], Off::Says("untrusted")),
            ],
        },
        approval: Some(
            "trust the project, then review the hooks with /hooks; until then they are silently skipped",
        ),
        limit: None,
        limit_without_main: Some("trust each worktree on its own"),
    },
    identity: Identity {
        variables: IdNames { session: Some("CODEX_SESSION_ID"), thread: Some("CODEX_THREAD_ID") },
        shell_variable: None,
        // Codex skips hooks until they are reviewed, but names the conversation in each call.
        meta: IdNames { session: Some("sessionId"), thread: Some("threadId") },
        call_key: Some("callId"),
    },
    hooks: Hooks {
        event,
        output: events::output,
        turn_reports: TurnReports::Never,
        stored_ancestors: ancestors::find,
        samples: |session, directory, file| {
            let patch = format!("*** Begin Patch\n*** Add File: {file}\n+\n*** End Patch\n");
            events::samples(&HOOKS, session, directory, "apply_patch", json!({"command": patch}))
        },
    },
};

pub(crate) const CONFIG: &str = ".codex/config.toml";

const FILES: &[SettingsFile] = &[
    SettingsFile::server(
        &[CONFIG],
        Syntax::Toml,
        ServerEntry { list: "mcp_servers", environment: Environment::ListedIn("env_vars"), ..MCP_SERVERS },
    ),
    SettingsFile::hooks(&[".codex/hooks.json"], FileReach::FromMain, &HOOKS),
];

const TOOLS: Option<&str> = Some("^(apply_patch|Bash|mcp__.+)$");

const HOOKS: HookEntries = HookEntries {
    entries: &[
        ("SessionStart", None),
        ("SubagentStart", None),
        ("UserPromptSubmit", None),
        ("PreToolUse", TOOLS),
        ("PostToolUse", TOOLS),
        ("SubagentStop", None),
        ("SessionEnd", None),
        ("PostToolUse", Some("^(update_plan|.*close_agent)$")),
        ("Stop", None),
        ("PostCompact", None),
    ],
    // Codex allows no more than three seconds at the end of a session.
    timeout: |event| if event == "SessionEnd" { 3 } else { 10 },
    is_flat: false,
    client: "codex",
    handover: Handover::StandardInput,
    start_event: "SessionStart",
    before_tool_event: "PreToolUse",
    after_change: Some("approve the hooks again with /hooks, since new or changed ones are silently skipped"),
};

fn event(payload: &Payload<'_>) -> Option<Event> {
    let mut event = events::event(&CLIENT, payload, |tool, input| match tool {
        "apply_patch" => {
            let exit_code = payload.raw_text("tool_response").strip_prefix("Exit code: ");
            let has_failed = exit_code.is_some_and(|code| !code.starts_with('0'));
            Some(if has_failed {
                Work::default()
            } else {
                patching(input.text("command"), PatchStyle::Strict)
            })
        }
        "Bash" => Some(events::command(SYSTEM_SHELL, input, payload)),
        "update_plan" => Some(planning(Some(Plan::given(input, "plan", "step")))),
        _ => None,
    })?;
    let is_closing = payload.text("tool_name").is_some_and(|tool| tool.ends_with("close_agent"));
    let closed = payload.object("tool_input").text("target").filter(|_| is_closing);
    match (event.name.as_str(), closed) {
        // This event ends only a turn. A subagent lives until it is closed, or its session ends.
        ("SubagentStop", _) => (event.kind, event.turn) = (EventKind::Other, TurnSignal::Prompt),
        ("PostToolUse", Some(subagent)) => {
            event.conversation.splice(1.., [subagent]);
            (event.kind, event.can_inform) = (EventKind::End, false);
        }
        // Only the main conversation gets a `SessionStart` after compaction.
        ("PostCompact", _) if event.conversation.len() > 1 => event.kind = EventKind::Compacting,
        _ => {}
    }
    Some(event)
}
