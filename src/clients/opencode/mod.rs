//! OpenCode 1 and 2. Its hooks are JavaScript, so our plugin sends each in the shape of version 1, and adds
//! `directory`, `parents`, `originals` and `message`.

use serde_json::json;

use super::{
    Client, Hooks, Samples, TurnReports,
    edit::{Change, PatchStyle, Replacement},
    event::{Event, EventKind, Work},
    identity::{IdNames, Identity},
    payload::Payload,
    plan::Plan,
    plugin_output,
    settings::{Environment, Plugin, ServerEntry, SettingsFile, Setup, Signs, Syntax},
    shell::Dialect,
    side_files::MOST_ANCESTORS,
    switches::{Off, Switch, Switches},
    tools::{
        EXACT_STYLE, calling, editing, patching, planning, reading_from_offset, replacement, replacing,
        running_in,
    },
};
use crate::notes::{
    agent_id::AgentId,
    event::{Ancestor, TurnSignal},
};

pub(super) static CLIENT: Client = Client {
    name: "opencode",
    title: "OpenCode",
    setup: Setup {
        signs: Signs {
            in_project: &[".opencode", "opencode.json", "opencode.jsonc"],
            in_home: &[".config/opencode"],
            on_path: &["opencode"],
        },
        files: &[
            SettingsFile::server(CONFIG, Syntax::Jsonc, SERVER),
            SettingsFile::plugin(&[".opencode/plugins/stigmergy.js"], PLUGIN),
        ],
        user_files: &[
            SettingsFile::server(USER_CONFIG, Syntax::Jsonc, SERVER),
            SettingsFile::plugin(&[".config/opencode/plugins/stigmergy.js"], PLUGIN),
        ],
        user_folders: &[("XDG_CONFIG_HOME", ".config")],
        switches: Switches {
            user_files: USER_CONFIG,
            project_files: &[CONFIG[0], CONFIG[1], ".opencode/opencode.json", ".opencode/opencode.jsonc"],
            keys: &[
                Switch::server(&["mcp", "stigmergy", "enabled"], Off::Is(false)),
                Switch::server(&["mcp", "servers", "stigmergy", "disabled"], Off::Is(true)),
                Switch::server(&["tools", "stigmergy*"], Off::Is(false)),
                Switch::server(&["tools", "stigmergy_*"], Off::Is(false)),
                Switch::server(&["permission", "stigmergy_*"], Off::Says("deny")),
                Switch::hooks(&["plugins"], Off::Lists("-stigmergy")),
            ],
        },
        approval: None,
        limit: None,
        limit_without_main: None,
    },
    identity: Identity {
        variables: IdNames::session("OPENCODE_SESSION_ID"),
        shell_variable: Some("OPENCODE"),
        ..Identity::NONE
    },
    hooks: Hooks {
        event,
        output: plugin_output,
        turn_reports: TurnReports::InEachEvent,
        stored_ancestors: |_| Vec::new(),
        samples,
    },
};

const CONFIG: &[&str] = &["opencode.json", "opencode.jsonc"];
const USER_CONFIG: &[&str] = &[".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"];

const SERVER: ServerEntry = ServerEntry {
    list: "mcp",
    inner_list: Some("servers"),
    kind: Some("local"),
    one_array: true,
    environment: Environment::Inherited,
};

const PLUGIN: Plugin = Plugin { text: include_str!("plugin.js") };

/// Keeps a holder's id short enough to index.
const MOST_PARENTS: usize = 4;

fn event(payload: &Payload<'_>) -> Option<Event> {
    let (name, input, event) = (payload.text("hook")?, payload.object("input"), payload.object("event"));
    let (properties, directory) = (event.object("properties"), payload.text("directory"));
    let work = |call: &Payload<'_>| {
        let tool = input.text("tool").unwrap_or_default();
        let ending = || {
            let result = payload.object("output");
            let output = result.get("output").filter(|_| matches!(tool.as_str(), "bash" | "shell"))?;
            Some((output, result.object("metadata").get::<i32>("exit").map(|status| status != 0)))
        };
        work(&tool, call, directory.clone()).ended(&call.object("args"), ending).of_call(
            &tool,
            input.text("callID").as_deref(),
            &call.object("args"),
        )
    };
    let (kind, can_inform) = match (name.as_str(), event.text("type").as_deref()) {
        ("tool.execute.before", _) => (EventKind::Before(work(&payload.object("output"))), false),
        ("tool.execute.after", _) if input.has("error") => (EventKind::After(work(&input).failed()), false),
        ("tool.execute.after", _) => (EventKind::After(work(&input)), true),
        ("event", Some("session.created")) => (EventKind::Start, true),
        ("event", Some("session.compacted")) => (EventKind::Compacted, true),
        // There is no event for the end of a session. The end of its turn is the nearest.
        ("event", Some("session.idle" | "session.deleted")) => (EventKind::End, false),
        _ => (EventKind::Other, false),
    };
    let info = properties.object("info");
    let session =
        input.text("sessionID").or_else(|| properties.text("sessionID")).or_else(|| info.text("id"))?;
    let mut conversation: Vec<String> = payload.get("parents").unwrap_or_default();
    conversation.truncate(MOST_PARENTS);
    conversation.push(session);
    let original = |original: &Payload<'_>| {
        Some(Ancestor {
            holder: AgentId::conversation([&*original.text("id")?]),
            until: Some(original.get("until")?),
        })
    };
    let turn = payload.text("message").map(TurnSignal::Within).unwrap_or_default();
    let directory = directory.or_else(|| info.text("directory"));
    Some(Event {
        forked_from: payload.objects("originals").iter().take(MOST_ANCESTORS).filter_map(original).collect(),
        ..Event::new(&CLIENT, name, conversation, directory, (kind, can_inform, turn))
    })
}

/// `call` is the object that has the tool's `args`.
fn work(tool: &str, call: &Payload<'_>, directory: Option<String>) -> Work {
    let args = call.object("args");
    let path = || args.text("filePath").or_else(|| args.text("path"));
    match tool {
        "read" => reading_from_offset(path(), &args),
        "edit" | "multiedit" => editing(path(), replacing(&args, EXACT_STYLE, literal_replacement)),
        "write" => editing(
            path(),
            args.get("content").map(|content| Change::Write { content, keeps_bom: true, keeps_crlf: false }),
        ),
        "patch" | "apply_patch" => patching(args.text("patchText"), PatchStyle::Lenient),
        "todowrite" => planning(Some(Plan::given(&args, "todos", "content"))),
        "bash" | "shell" => running_in(Dialect::Posix, args.text("command"), directory, args.text("workdir")),
        // The calls made inside these have events of their own.
        "task" | "subagent" | "execute" => Work::default(),
        // The call's id never reaches the server.
        _ => calling(tool, None, || call.get("args")),
    }
}

/// When it replaces every match, OpenCode expands JavaScript's patterns in the new text.
fn literal_replacement(edit: &Payload<'_>) -> Option<Replacement> {
    let has_pattern = |text: &str| ["$$", "$&", "$`", "$'"].iter().any(|pattern| text.contains(pattern));
    replacement(edit, ["oldString", "newString", "replaceAll"])
        .filter(|edit| !(edit.all && has_pattern(&edit.new)))
}

fn samples(session: &str, directory: &str, file: &str) -> Samples {
    Samples {
        start: json!({"hook": "event", "directory": directory,
            "event": {"type": "session.created", "properties": {"sessionID": session}}}),
        edit: json!({"hook": "tool.execute.before", "directory": directory,
            "input": {"tool": "write", "sessionID": session}, "output": {"args": {"filePath": file, "content": ""}}}),
    }
}
