//! Claude Code.

mod ancestors;
pub(super) mod events;
mod guests;
mod teams;
mod tools;

use std::path::PathBuf;

use serde_json::json;

use super::{
    Client, Hooks, TurnReports, Variables,
    event::Event,
    identity::{IdNames, Identity},
    payload::Payload,
    settings::{FileReach, Handover, HookEntries, MCP_SERVERS, SettingsFile, Setup, Signs, Syntax},
    switches::{Off, ROOT, Switch, Switches},
};
use crate::project::Workspace;

const SHARED_SETTINGS: &str = ".claude/settings.json";
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

pub(crate) static CLIENT: Client = Client {
    name: "claude",
    title: "Claude Code",
    setup: Setup {
        signs: Signs {
            in_project: &[".claude", "CLAUDE.md", ".mcp.json"],
            in_home: &[".claude"],
            on_path: &["claude"],
        },
        files: &[
            SettingsFile::server(&[".mcp.json"], Syntax::Json, MCP_SERVERS),
            SettingsFile::hooks(&[SHARED_SETTINGS], FileReach::OwnWorktree, &HOOKS),
            // Only this copy is read in a subfolder. A command that stands in both runs once.
            SettingsFile::hooks(&[LOCAL_SETTINGS], FileReach::Personal, &HOOKS),
        ],
        user_files: &[
            SettingsFile::server(&[".claude.json"], Syntax::Json, MCP_SERVERS),
            SettingsFile::hooks(&[SHARED_SETTINGS], FileReach::OwnWorktree, &HOOKS),
        ],
        user_folders: &[("CLAUDE_CONFIG_DIR", ".claude"), ("CLAUDE_CONFIG_DIR", "")],
        switches: Switches {
            user_files: &[".claude.json", SHARED_SETTINGS],
            project_files: &[SHARED_SETTINGS, LOCAL_SETTINGS],
            keys: &[
                Switch::hooks(&["disableAllHooks"], Off::Is(true)),
                Switch::both(&["env", "PATH"], Off::HidesProgram),
                Switch {
                    key: &["env", "STIGMERGY_DB_PATH"],
                    off: Off::NamesAnotherStore,
                    stops: "this project's store",
                },
                Switch::server(&["disabledMcpjsonServers"], Off::Lists("stigmergy")),
                Switch::server(&["deniedMcpServers"], Off::Lists("stigmergy")),
                Switch::server(&["allowedMcpServers"], Off::OmitsUs),
                Switch::server(&["allowedMcpServers"], Off::IsEmpty),
                Switch::server(&["permissions", "deny"], Off::Lists("mcp__stigmergy")),
                Switch::server(&["permissions", "deny"], Off::Lists("mcp__stigmergy__*")),
                Switch::server(&["projects", ROOT, "disabledMcpServers"], Off::Lists("stigmergy")),
                Switch::server(&["projects", ROOT, "disabledMcpjsonServers"], Off::Lists("stigmergy")),
            ],
        },
        approval: Some("trust the folder, then approve the server `stigmergy` and its tools when asked"),
        limit: None,
        limit_without_main: Some("start it at the root, since in a subfolder it finds no hooks here"),
    },
    identity: Identity {
        variables: IdNames::session("CLAUDE_CODE_SESSION_ID"),
        call_key: Some("claudecode/toolUseId"),
        ..Identity::NONE
    },
    hooks: Hooks {
        event,
        output: events::output,
        turn_reports: TurnReports::Event { name: "PostToolBatch", files: settings_in_force },
        stored_ancestors: ancestors::find,
        samples: |session, directory, file| {
            events::samples(&HOOKS, session, directory, "Write", json!({"file_path": file, "content": ""}))
        },
    },
};

const HOOKS: HookEntries = HookEntries {
    entries: &[
        ("SessionStart", None),
        ("SubagentStart", None),
        ("UserPromptSubmit", None),
        ("PreToolUse", Some("^(Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__.+)$")),
        ("PostToolUse", Some("^(Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__.+)$")),
        ("PostToolUseFailure", Some("^(Bash|PowerShell|mcp__.+)$")),
        ("SubagentStop", None),
        ("SessionEnd", None),
        // `TaskCreate` is left out, because a new task is never in progress.
        ("PostToolUse", Some("^(TodoWrite|TaskUpdate|SendMessage)$")),
        ("PostToolBatch", None),
        ("Stop", None),
    ],
    timeout: |_| 10,
    is_flat: false,
    client: "claude",
    handover: Handover::StandardInput,
    start_event: "SessionStart",
    before_tool_event: "PreToolUse",
    after_change: None,
};

fn event(payload: &Payload<'_>) -> Option<Event> {
    let event = match guests::sender(payload) {
        Some(guest) => guests::event(guest, payload)?,
        None => {
            let event = events::event(&CLIENT, payload, |tool, input| tools::work(tool, input, payload))?;
            teams::join_turns(event, payload)?
        }
    };
    Some(Event { can_refuse: !guests::is_from_stranger(payload), ..event })
}

fn settings_in_force(workspace: &Workspace, variables: Variables<'_>) -> Vec<PathBuf> {
    let folder = |name| variables(name).map(PathBuf::from);
    // Settings come from where Claude Code was started, wherever the agent has gone since.
    let started_in = folder("CLAUDE_PROJECT_DIR").or_else(|| workspace.root().map(PathBuf::from));
    let main = workspace.git().map(|git| git.main_root());
    let personal = folder("CLAUDE_CONFIG_DIR")
        .or_else(|| Some(folder("HOME").or_else(|| folder("USERPROFILE"))?.join(".claude")));
    let files = [
        (folder("CLAUDE_PLUGIN_ROOT"), "hooks/hooks.json"),
        (started_in.clone(), SHARED_SETTINGS),
        (started_in, LOCAL_SETTINGS),
        (main, LOCAL_SETTINGS),
        (personal, "settings.json"),
    ];
    files.into_iter().filter_map(|(folder, name)| Some(folder?.join(name))).collect()
}
