//! Clients that also run Claude Code's hooks. Cursor's and VS Code's payloads are made from their documents.

use serde_json::{Value, json};

use crate::{
    hooks::warn,
    support::{Dir, assert_has},
};

#[test]
fn each_is_shown_a_conflict_once_in_its_own_shape() {
    for (client, command, context, mut payload) in [
        (
            "cursor",
            "cursor",
            "/additional_context",
            json!({"hook_event_name": "preToolUse", "cursor_version": "3",
            "tool_name": "Write", "tool_input": {"file_path": "a.txt", "content": "mine\n"}}),
        ),
        (
            "vscode",
            "copilot",
            "/hookSpecificOutput/additionalContext",
            json!({"hook_event_name": "PreToolUse",
            "timestamp": "t", "tool_use_id": "1", "tool_name": "replace_string_in_file",
            "tool_input": {"filePath": "a.txt", "oldString": "old", "newString": "mine"}}),
        ),
        (
            "copilot",
            "copilot",
            "/additionalContext",
            json!({"hook_event_name": "PreToolUse", "timestamp": "t",
            "tool_name": "Edit", "tool_input": {"path": "a.txt", "old_str": "old", "new_str": "mine"}}),
        ),
    ] {
        let repo = Dir::repo();
        repo.write("a.txt", "old\n");
        repo.commit();
        repo.worktree("other").write("a.txt", "their line\n");
        repo.setup(&["init", "--client", "claude"]).ok();
        let mut ask = |hook: &str, session: &str| {
            payload["session_id"] = json!(session);
            let answer = repo.pipe(&["hook", hook], payload.to_string()).ok();
            serde_json::from_str::<Value>(&answer).ok().and_then(|it| Some(it.pointer(context)?.to_string()))
        };
        assert_has(&ask("claude", "first").unwrap(), "their line");
        repo.setup(&["init", "--client", client]).ok();
        assert_eq!(ask("claude", "second"), None);
        assert_has(&ask(command, "second").unwrap(), "their line");
    }
}

#[test]
fn vs_codes_earlier_spelling_is_understood() {
    let repo = Dir::repo();
    warn(&repo, "src/a.rs", "Fragile");
    let start = json!({"hookEventName": "SessionStart", "sessionId": "s", "timestamp": "t"});
    let answer: Value =
        serde_json::from_str(&repo.pipe(&["hook", "copilot"], start.to_string()).ok()).unwrap();
    assert_has(answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), "Fragile");
}

#[test]
fn copilots_nested_subagent_is_stopped_by_neither_ancestor() {
    let repo = Dir::repo();
    repo.make_store();
    let send = |payload: Value| repo.pipe(&["hook", "copilot"], payload.to_string()).ok();
    let edit = |event: &str, parent: Option<&str>, agent: &str, path: &str| {
        send(json!({"hook_event_name": event, "session_id": agent, "agent_id": parent.and(Some(agent)),
            "parent_agent_id": parent, "tool_name": "Edit", "tool_input": {"path": path}}))
    };
    edit("PostToolUse", None, "top", "src/a.rs");
    edit("PostToolUse", Some("top"), "middle", "src/b.rs");
    edit("PostToolUse", Some("top"), "uncle", "README.md");
    send(json!({"transcriptPath": "state/top/events.jsonl", "agent_id": "low", "parent_agent_id": "middle"}));
    let is_stopped = |path| edit("PreToolUse", Some("middle"), "low", path).contains("deny");
    assert_eq!(["src/a.rs", "src/b.rs", "README.md"].map(is_stopped), [false, false, true]);
}

#[test]
fn an_unknown_client_is_informed_and_never_refused() {
    let repo = Dir::repo();
    warn(&repo, "src/a.rs", "Fragile");
    for (number, mut payload) in [
        json!({"tool_name": "Edit", "toolName": "Edit"}),
        json!({"tool_name": "Edit", "other_version": "1"}),
        json!({"tool_name": "search_replace"}),
        json!({"tool_name": "search_replace", "tool_use_id": "1", "timestamp": "t", "workspaceRoot": "."}),
    ]
    .into_iter()
    .enumerate()
    {
        payload["hook_event_name"] = json!("PreToolUse");
        (payload["session_id"], payload["tool_input"]) =
            (json!(format!("s{number}")), json!({"file_path": "src/a.rs"}));
        let answer = repo.pipe(&["hook", "claude", "--guard", "always"], payload.to_string()).ok();
        assert!(answer.contains("Fragile") && !answer.contains("deny"), "{payload}: {answer}");

        (payload["session_id"], payload["transcript_path"]) =
            (json!(format!("real{number}")), json!(".claude/projects/app/s.jsonl"));
        assert_has(&repo.pipe(&["hook", "claude"], payload.to_string()).ok(), "deny");
    }
}

fn from_vs_code(repo: &Dir, event: &str, mut payload: Value) -> String {
    payload["hook_event_name"] = json!(event);
    (payload["session_id"], payload["transcript_path"]) = (json!("s"), json!("s.jsonl"));
    repo.pipe(&["hook", "copilot"], payload.to_string()).ok()
}

#[test]
fn a_vs_code_subagent_and_its_parent_use_up_none_of_each_others_warnings() {
    let repo = Dir::repo();
    ["src/a.rs", "src/b.rs"].iter().for_each(|path| warn(&repo, path, "Fragile"));
    let call = |event, tool: &str, path: &str| {
        from_vs_code(&repo, event, json!({"tool_name": tool, "tool_input": {"filePath": path}}))
    };
    assert_has(&call("PostToolUse", "read_file", "src/a.rs"), "Fragile");
    from_vs_code(&repo, "SubagentStart", json!({"agent_id": "helper"}));
    assert_has(&call("PreToolUse", "create_file", "src/a.rs"), "deny");
    assert_has(&call("PostToolUse", "read_file", "src/b.rs"), "Fragile");
    from_vs_code(&repo, "SubagentStop", json!({"agent_id": "helper"}));
    call("PostToolUse", "runSubagent", "");
    assert_has(&call("PreToolUse", "create_file", "src/b.rs"), "deny");
}

#[test]
fn a_repeat_in_vs_code_may_be_explained_in_other_words() {
    let repo = Dir::repo();
    warn(&repo, "src/a.rs", "Fragile");
    let is_refused = |new: &str, why: &str| {
        let edit = json!({"filePath": "src/a.rs", "oldString": "a", "newString": new, "explanation": why});
        let input = json!({"explanation": why, "replacements": [edit]});
        let call =
            json!({"tool_name": "multi_replace_string_in_file", "tool_use_id": why, "tool_input": input});
        from_vs_code(&repo, "PreToolUse", call).contains("deny")
    };
    assert_eq!(
        [is_refused("b", "First"), is_refused("c", "Other"), is_refused("b", "Again")],
        [true, true, false]
    );
}

#[test]
fn a_refusal_comes_in_each_guests_own_shape() {
    let repo = Dir::repo();
    warn(&repo, "a.txt", "Fragile");
    for (session, reason, mut payload) in [
        (
            "cursor",
            "/agent_message",
            json!({"cursor_version": "3", "hook_event_name": "preToolUse",
            "tool_name": "Write", "tool_input": {"file_path": "a.txt"}}),
        ),
        (
            "vscode",
            "/hookSpecificOutput/permissionDecisionReason",
            json!({"timestamp": "t", "tool_use_id": "1",
            "hook_event_name": "PreToolUse", "tool_name": "create_file", "tool_input": {"filePath": "a.txt"}}),
        ),
        (
            "copilot",
            "/permissionDecisionReason",
            json!({"timestamp": "t", "hook_event_name": "PreToolUse",
            "tool_name": "Write", "tool_input": {"path": "a.txt"}}),
        ),
    ] {
        payload["session_id"] = json!(session);
        let answer = repo.pipe(&["hook", "claude"], payload.to_string()).ok();
        assert_has(
            &serde_json::from_str::<Value>(&answer).unwrap().pointer(reason).unwrap().to_string(),
            "Fragile",
        );
    }
}
