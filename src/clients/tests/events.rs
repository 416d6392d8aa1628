use std::path::Path;

use serde_json::{Value, json};

use super::{event, work, work_of, workspace, write};
use crate::{
    clients::{conversation_in_environment, conversation_in_meta, is_agents_shell},
    notes::{agent_id::AgentId, event::TurnSignal},
};

#[test]
fn events_have_their_kind_and_turn() {
    for (client, name, fields, expected) in [
        ("claude", "SessionStart", json!({"source": "compact"}), "Compacted Prompt"),
        ("claude", "SessionStart", json!({"source": "clear"}), "StartAfterClear Prompt"),
        ("claude", "SessionStart", json!({"source": "fork"}), "Start Prompt"),
        ("claude", "SessionEnd", json!({"reason": "clear"}), "EndByClear None"),
        ("claude", "PostToolBatch", json!({"agent_id": "a"}), "Other Boundary"),
        ("claude", "Stop", json!({"stop_hook_active": false}), "Finishing Prompt"),
        ("claude", "Stop", json!({"stop_hook_active": true}), "Other None"),
        ("codex", "Stop", json!({"agent_id": "a"}), "Other None"),
        ("codex", "UserPromptSubmit", json!({}), "Other Prompt"),
        ("gemini", "BeforeModel", json!({}), "Other Boundary"),
        ("gemini", "AfterAgent", json!({}), "Finishing Prompt"),
        ("gemini", "AfterAgent", json!({"stop_hook_active": true}), "Other None"),
        ("gemini", "SessionEnd", json!({"reason": "clear"}), "EndByClear None"),
    ] {
        let mut payload = fields;
        payload["hook_event_name"] = json!(name);
        let event = event(client, payload);
        assert_eq!(format!("{:?} {:?}", event.kind, event.turn), expected, "{client} {name}");
    }
}

#[test]
fn a_repeat_is_the_same_call_whatever_its_remarks_and_order() {
    let input = |input: Value| work("claude", "Bash", input).call.input;
    let first = input(json!({"command": "rm a", "description": "Remove"}));
    assert_eq!(first, input(json!({"description": "Again", "command": "rm a"})));
    assert_ne!(first, input(json!({"command": "rm b", "description": "Remove"})));
    let id =
        |id| work_of(event("codex", json!({"hook_event_name": "PreToolUse", "tool_use_id": id}))).call.id;
    assert!(id("1").is_some() && id("1") != id("2"));
}

#[test]
fn boundaries_are_expected_only_where_our_hook_is_on_their_event() {
    let folder = tempfile::tempdir().unwrap();
    let expects = |client, plugin: Option<&Path>| {
        let variables =
            |name: &str| plugin.filter(|_| name == "CLAUDE_PLUGIN_ROOT").map(|it| it.display().to_string());
        event(client, json!({"hook_event_name": "SessionStart"}))
            .expects_boundaries(&workspace(folder.path()), &variables)
    };
    let hook = |command| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let (ours, theirs) = (hook("X=1 stigmergy-mcp hook claude || exit 0"), hook("echo stigmergy-mcp hook"));
    write(
        &folder.path().join(".claude/settings.json"),
        json!({"hooks": {"PreToolUse": ours, "PostToolBatch": theirs}}),
    );
    assert!(!expects("claude", None) && !expects("gemini", None));
    assert!(expects("claude", Some(&Path::new(env!("CARGO_MANIFEST_DIR")).join("packaging/claude-plugin"))));

    write(&folder.path().join(".claude/settings.local.json"), json!({"hooks": {"PostToolBatch": ours}}));
    let commented = format!("\u{feff}// Mine\r\n{}", json!({"hooks": {"BeforeModel": ours}}));
    write(&folder.path().join(".gemini/settings.json"), commented);
    assert!(expects("claude", None) && expects("gemini", None) && !expects("codex", None));

    for (message, turn) in [(json!("m"), TurnSignal::Within("m".to_owned())), (Value::Null, TurnSignal::None)]
    {
        let event =
            event("opencode", json!({"hook": "event", "input": {"sessionID": "s"}, "message": message}));
        assert_eq!(event.expects_boundaries(&workspace(folder.path()), &|_| None), !message.is_null());
        assert_eq!(event.turn, turn);
    }
}

#[test]
fn each_plan_tool_gives_its_step_in_progress() {
    for (client, tool, list, text) in [
        ("claude", "TodoWrite", "todos", "content"),
        ("codex", "update_plan", "plan", "step"),
        ("gemini", "write_todos", "todos", "description"),
        ("opencode", "todowrite", "todos", "content"),
    ] {
        let step = |status| {
            let steps = json!([{text: "Read", "status": "completed"}, {text: "Mend", "status": status}]);
            work(client, tool, json!({list: steps})).plan.unwrap().step()
        };
        assert_eq!((step("in_progress").as_deref(), step("pending")), (Some("Mend"), None), "{client}");
    }
}

#[test]
fn a_task_of_claude_code_is_looked_up_by_its_id() {
    let home = tempfile::tempdir().unwrap();
    let update = |id: &str, status| {
        write(
            &home.path().join(format!("tasks/s/{id}.json")),
            json!({"subject": format!("Task {id}"), "status": status}),
        );
        let payload = json!({"hook_event_name": "PostToolUse", "tool_name": "TaskUpdate",
            "tool_input": {"taskId": id, "status": status}, "transcript_path": home.path().join("projects/p/s.jsonl")});
        work_of(event("claude", payload)).plan.unwrap().step()
    };
    assert_eq!(update("1", "in_progress").unwrap(), "Task 1");
    assert_eq!(update("2", "in_progress").unwrap(), "Task 2");
    assert_eq!(update("1", "completed").unwrap(), "Task 2");
    assert_eq!(update("2", "completed"), None);
}

#[test]
fn in_a_teams_list_only_an_agents_own_task_is_its_plan() {
    let home = tempfile::tempdir().unwrap();
    for (id, status, owner) in
        [(1, "in_progress", None), (2, "in_progress", Some("alice")), (3, "completed", None)]
    {
        let task = json!({"subject": format!("Task {id}"), "status": status, "owner": owner});
        write(&home.path().join(format!("tasks/session-01234567/{id}.json")), task);
    }
    let step = |agent: Option<&str>, changed: &str| {
        let payload = json!({"hook_event_name": "PostToolUse", "session_id": "01234567-89ab", "agent_id": agent,
            "agent_type": agent, "tool_name": "TaskUpdate", "tool_input": {"taskId": changed},
            "transcript_path": home.path().join("projects/p/s.jsonl")});
        work_of(event("claude", payload)).plan.unwrap().step()
    };
    assert_eq!(step(None, "1").unwrap(), "Task 1");
    assert_eq!(step(Some("aalice-0a"), "3").unwrap(), "Task 2");
    assert_eq!((step(Some("abob-0b"), "3"), step(None, "2")), (None, None));
}

#[test]
fn a_ranged_read_gives_its_lines() {
    for (client, tool, input, lines) in [
        ("claude", "Read", json!({"file_path": "f"}), None),
        ("claude", "Read", json!({"file_path": "f", "offset": 10, "limit": 5}), Some(10..=14)),
        ("opencode", "read", json!({"filePath": "f", "offset": 0, "limit": 5}), Some(1..=5)),
        ("gemini", "read_file", json!({"file_path": "f", "start_line": 7}), Some(7..=u32::MAX)),
        ("codex", "Bash", json!({"command": "sed -n '3,9p' f"}), Some(3..=9)),
    ] {
        let expected = Vec::from_iter(lines.map(|lines| ("f".to_owned(), lines)));
        assert_eq!(work(client, tool, input).read_lines, expected, "{client}");
    }
}

#[test]
fn variables_and_meta_keys_name_the_conversation() {
    let among =
        |set: &'static [&'static str]| move |name: &str| set.contains(&name).then(|| name.to_lowercase());
    let nested = among(&["CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "CODEX_THREAD_ID"]);
    assert_eq!(
        conversation_in_environment(nested),
        Some(AgentId::conversation(["codex_session_id", "codex_thread_id"]))
    );
    assert_eq!(conversation_in_environment(among(&["OPENCODE"])), None);
    assert!(is_agents_shell(among(&["OPENCODE"])) && !is_agents_shell(among(&["HOME"])));
    assert_eq!(conversation_in_meta(|_| Some("same")), Some(AgentId::conversation(["same"])));
}
