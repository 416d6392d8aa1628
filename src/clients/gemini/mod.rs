//! Gemini CLI. It has no call ids, and a subagent's events look like its parent's.

mod paths;

use std::path::PathBuf;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Client, Hooks, TurnReports, Variables,
    claude::events,
    edit::{Change, CrlfRule, ReplaceStyle},
    event::{Answer, Event, EventKind, Work},
    identity::{IdNames, Identity},
    mentions,
    payload::Payload,
    plan::Plan,
    settings::{
        Environment, Handover, HookEntries, MCP_SERVERS, ServerEntry, SettingsFile, Setup, Signs, Syntax,
    },
    switches::{NEAREST_FOLDER, Off, Switch, Switches},
    tools::{SYSTEM_SHELL, calling, editing, planning, reading, replacement, replacing, running_in},
};
use crate::{notes::event::TurnSignal, project::Workspace};

const SETTINGS: &str = ".gemini/settings.json";
const FILES: &[SettingsFile] = &[SettingsFile::both(&[SETTINGS], Syntax::JsonWithComments, SERVER, &HOOKS)];
const SERVER: ServerEntry = ServerEntry { environment: Environment::Expanded, ..MCP_SERVERS };

pub(super) static CLIENT: Client = Client {
    name: "gemini",
    title: "Gemini CLI",
    setup: Setup {
        signs: Signs { in_project: &[".gemini", "GEMINI.md"], in_home: &[".gemini"], on_path: &["gemini"] },
        files: FILES,
        user_files: FILES,
        user_folders: &[("GEMINI_CLI_HOME", "")],
        switches: Switches {
            user_files: &[".gemini/trustedFolders.json", ".gemini/mcp-server-enablement.json", SETTINGS],
            project_files: &[SETTINGS],
            keys: &[
                Switch::hooks(&["hooksConfig", "enabled"], Off::Is(false)),
                Switch::hooks(&["hooksConfig", "disabled"], Off::ListsOurHook),
                Switch::server(&["mcp", "excluded"], Off::Lists("stigmergy")),
                Switch::server(&["mcp", "allowed"], Off::OmitsUs),
                Switch::both(&[], Off::HasByteOrderMark),
                Switch::server(&["stigmergy", "enabled"], Off::Is(false)),
                Switch::both(&[NEAREST_FOLDER], Off::Says("DO_NOT_TRUST")),
            ],
        },
        approval: Some("trust the folder, and each worktree, then allow the `stigmergy` tools when asked"),
        limit: Some("start it at a worktree's root, since in a subfolder it reads no project settings"),
        limit_without_main: None,
    },
    // Gemini CLI's shell never has the session's id, but a command that one of the user's hooks runs does.
    identity: Identity {
        variables: IdNames::session("GEMINI_SESSION_ID"),
        shell_variable: Some("GEMINI_CLI"),
        ..Identity::NONE
    },
    hooks: Hooks {
        event,
        output,
        turn_reports: TurnReports::Event { name: "BeforeModel", files: settings_in_force },
        // A resumed session keeps its id, and there are no forks.
        stored_ancestors: |_| Vec::new(),
        samples: |session, directory, file| {
            events::samples(
                &HOOKS,
                session,
                directory,
                "write_file",
                json!({"file_path": file, "content": ""}),
            )
        },
    },
};

const HOOKS: HookEntries = HookEntries {
    entries: &[
        ("SessionStart", None),
        ("BeforeAgent", None),
        ("BeforeTool", Some("^(write_file|replace|run_shell_command|invoke_agent|mcp_.+)$")),
        (
            "AfterTool",
            Some("^(read_file|read_many_files|write_file|replace|run_shell_command|invoke_agent|mcp_.+)$"),
        ),
        ("PreCompress", None),
        ("SessionEnd", None),
        ("AfterTool", Some("^write_todos$")),
        ("BeforeModel", None),
        ("AfterAgent", None),
    ],
    timeout: |_| 10_000,
    is_flat: false,
    client: "gemini",
    handover: Handover::StandardInput,
    start_event: "SessionStart",
    before_tool_event: "BeforeTool",
    after_change: None,
};

const STYLE: ReplaceStyle = ReplaceStyle {
    line_ends: CrlfRule::WholeFileIfAnyCrlf,
    deletes_line_end: false,
    keeps_final_newline: true,
};

fn settings_in_force(workspace: &Workspace, variables: Variables<'_>) -> Vec<PathBuf> {
    let project =
        variables("GEMINI_PROJECT_DIR").map(PathBuf::from).or_else(|| workspace.root().map(PathBuf::from));
    let home = ["GEMINI_CLI_HOME", "HOME", "USERPROFILE"].into_iter().find_map(variables).map(PathBuf::from);
    [project, home].into_iter().flatten().map(|folder| folder.join(SETTINGS)).collect()
}

fn event(payload: &Payload<'_>) -> Option<Event> {
    let name = payload.text("hook_event_name")?;
    let cause = ["source", "reason", "trigger"].into_iter().find_map(|name| payload.text(name));
    let meaning = match (name.as_str(), cause.as_deref()) {
        // Gemini CLI drops the answer after `/clear`, so the opening waits for the first prompt.
        ("SessionStart", Some("clear")) => (EventKind::Compacting, false, TurnSignal::Prompt),
        ("SessionStart", _) => (EventKind::Start, true, TurnSignal::Prompt),
        // The automatic kind also fires when nothing is then compressed, so `summary` tells of that.
        ("PreCompress", trigger) if trigger != Some("auto") => {
            (EventKind::Compacting, false, TurnSignal::None)
        }
        ("BeforeAgent", _) => (mentions::in_prompt(payload), true, TurnSignal::Prompt),
        // Only a conversation's own requests fire this. Those that mend an edit or choose a model do not.
        ("BeforeModel", _) => (EventKind::Other, false, TurnSignal::Boundary),
        // A subagent has not read what its parent was shown, nor the parent what the subagent was.
        ("BeforeTool" | "AfterTool", _) if payload.text("tool_name").as_deref() == Some("invoke_agent") => {
            (EventKind::Compacting, false, TurnSignal::None)
        }
        ("BeforeTool", _) => (EventKind::Before(work(payload)), false, TurnSignal::None),
        // Context on a failed call is dropped.
        ("AfterTool", _) if payload.object("tool_response").has("error") => {
            (EventKind::After(work(payload).failed()), false, TurnSignal::None)
        }
        ("AfterTool", _) => (EventKind::After(work(payload)), true, TurnSignal::None),
        ("AfterAgent", _) if payload.get("stop_hook_active") != Some(true) => {
            (EventKind::Finishing, false, TurnSignal::Prompt)
        }
        ("SessionEnd", Some("clear")) => (EventKind::EndByClear, false, TurnSignal::None),
        ("SessionEnd", _) => (EventKind::End, false, TurnSignal::None),
        _ => (EventKind::Other, false, TurnSignal::None),
    };
    let event = Event::new(&CLIENT, name, vec![payload.text("session_id")?], payload.text("cwd"), meaning);
    Some(Event { summary: summary(payload), ..event })
}

/// After a compression, each request to the model has the summary among its first messages.
fn summary(payload: &Payload<'_>) -> Option<u64> {
    let messages = payload.object("llm_request").objects("messages");
    let mut texts = messages.iter().take(3).map(|message| message.raw_text("content"));
    texts.find(|text| text.contains("state_snapshot")).map(|text| xxh3_64(text.as_bytes()))
}

fn work(payload: &Payload<'_>) -> Work {
    let (tool, input) = (payload.text("tool_name").unwrap_or_default(), payload.object("tool_input"));
    let directory = PathBuf::from(payload.text("cwd").unwrap_or_default());
    let path = || {
        let given = input.text("file_path").or_else(|| input.text("absolute_path"))?;
        Some(paths::without_at_sign(given, &directory))
    };
    let work = match tool.as_str() {
        "read_file" => reading(path(), input.get("start_line"), input.get("end_line")),
        "read_many_files" => {
            let patterns: Vec<String> =
                input.get("include").or_else(|| input.get("paths")).unwrap_or_default();
            Work {
                read: patterns.into_iter().filter(|pattern| !pattern.contains('*')).collect(),
                ..Work::default()
            }
        }
        "replace" => editing(
            // Without old text the tool makes a new file.
            path().map(|path| match input.text("old_string") {
                Some(_) => paths::by_ending(path, &directory),
                None => path,
            }),
            replacing(&input, STYLE, |edit| {
                replacement(edit, ["old_string", "new_string", "allow_multiple"])
            }),
        ),
        "write_file" => editing(
            path(),
            input.get("content").map(|content| Change::Write { content, keeps_bom: false, keeps_crlf: true }),
        ),
        "write_todos" => planning(Some(Plan::given(&input, "todos", "description"))),
        "run_shell_command" => {
            running_in(SYSTEM_SHELL, input.text("command"), payload.text("cwd"), input.text("dir_path"))
        }
        _ => calling(&tool, None, || payload.get("tool_input")),
    };
    let ending = || {
        let output =
            payload.object("tool_response").text("llmContent").filter(|_| tool == "run_shell_command")?;
        let status = output.lines().rev().find_map(|line| line.strip_prefix("Exit Code: "));
        let is_bad =
            status.and_then(|status| status.trim().parse::<i32>().ok()).is_some_and(|status| status != 0);
        Some((output, Some(is_bad)))
    };
    work.ended(&input, ending).of_call(&tool, None, &input)
}

fn output(event: &Event, answer: &Answer) -> Value {
    match answer {
        Answer::Refuse(why) => json!({"decision": "deny", "reason": why}),
        _ => events::output(event, answer),
    }
}
