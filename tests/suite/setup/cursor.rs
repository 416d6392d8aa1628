//! Cursor, with payloads and command lines made after its documents and its SDK.

use serde_json::{Value, json};

use super::doctor::findings;
use crate::{
    hooks::warn,
    support::{BINARY, Dir, Run, assert_has},
};

fn payload(repo: &Dir, conversation: &str, event: &str, fields: Value) -> Value {
    let mut payload = json!({"conversation_id": conversation, "hook_event_name": event, "cursor_version": "3",
        "workspace_roots": [repo.path]});
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    payload
}

fn send(repo: &Dir, conversation: &str, event: &str, fields: Value) -> Value {
    let answer = repo.pipe(&["hook", "cursor"], payload(repo, conversation, event, fields).to_string()).ok();
    serde_json::from_str(&answer).unwrap()
}

fn call(tool: &str, id: &str, path: &str) -> Value {
    json!({"tool_name": tool, "tool_use_id": id, "tool_input": {"file_path": path, "content": "it's `new`\n"}})
}

#[test]
fn a_payload_that_is_joined_to_the_line_as_a_here_document_arrives() {
    for (client, file, command) in [
        ("cursor", ".cursor/hooks.json", "/hooks/preToolUse/0/command"),
        ("claude", ".claude/settings.json", "/hooks/PreToolUse/0/hooks/0/command"),
    ] {
        let repo = Dir::repo();
        std::os::unix::fs::symlink(BINARY, repo.bin().join("stigmergy-mcp")).unwrap();
        repo.setup(&["init", "--client", client]).ok();
        warn(&repo, "src/a.rs", "Flush first");
        let line = repo.settings(file).pointer(command).unwrap().as_str().unwrap().to_owned();
        let run = |path| {
            let payload = payload(&repo, "c", "preToolUse", call("Write", "1", path));
            let script = format!("{line} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF");
            Run::of(repo.program("/bin/sh").env("PATH", repo.bin()).args(["-c", &script]), b"").ok()
        };
        assert_eq!(run("src/b.rs"), "{}\n", "{client}");
        assert_has(&run("src/a.rs"), "Flush first");
    }
}

#[test]
fn doctor_hands_over_the_payload_as_cursor_does() {
    for client in ["cursor", "claude"] {
        let repo = Dir::repo().installed();
        repo.dir(".cursor");
        repo.setup(&["init", "--client", client]).ok();
        assert_eq!(findings(&repo, "fault"), "");
        // This launcher answers only a line that is not followed by a here-document.
        let is_joined = "/bin/grep -q '<<' /proc/$PPID/cmdline";
        repo.script("stigmergy-mcp", &format!("{is_joined} || exec '{BINARY}' \"$@\""));
        assert_eq!(findings(&repo, "fault").contains("run as Cursor runs it"), cfg!(target_os = "linux"));
    }
}

#[test]
fn the_answer_is_never_empty() {
    let repo = Dir::repo();
    let edit = payload(&repo, "c", "preToolUse", call("Write", "1", "src/a.rs")).to_string();
    assert_eq!(repo.pipe(&["hook", "cursor"], &edit).ok(), "{}\n");
    repo.setup(&["init", "--client", "claude,cursor"]).ok();
    for (hook, input) in [("cursor", &edit[..]), ("claude", &edit), ("cursor", "junk")] {
        assert_eq!(repo.pipe(&["hook", hook], input).ok(), "{}\n");
    }
}

#[test]
fn news_comes_before_a_tool_runs() {
    let repo = Dir::repo();
    repo.make_store();
    send(&repo, "c", "postToolUse", call("Read", "1", "src/a.rs"));
    warn(&repo, "src/a.rs", "Found since");
    let answer = send(&repo, "c", "preToolUse", call("Write", "2", "src/b.rs"));
    assert_has(answer["additional_context"].as_str().unwrap(), "Found since");
    assert_eq!(answer["permission"], Value::Null);
}

#[test]
fn a_claim_from_its_shell_belongs_to_its_conversation() {
    let repo = Dir::repo();
    repo.make_store();
    send(&repo, "owner", "sessionStart", json!({}));
    Run::of(repo.command(&["claim", "src/a.rs"]).env("CURSOR_CONVERSATION_ID", "owner"), b"").ok();
    let edit = |conversation| send(&repo, conversation, "preToolUse", call("Write", "1", "src/a.rs"));
    assert_eq!([&edit("owner")["permission"], &edit("other")["permission"]], [&Value::Null, &json!("deny")]);
}

#[test]
fn the_read_inside_a_replacement_uses_up_no_warning() {
    let repo = Dir::repo();
    ["src/a.rs", "src/b.rs"].iter().for_each(|path| warn(&repo, path, "Flush first"));
    let replace = |id, path| {
        send(&repo, "c", "preToolUse", call("Read", id, path));
        send(&repo, "c", "postToolUse", call("Read", id, path));
        send(&repo, "c", "preToolUse", call("Write", id, path))["agent_message"].clone()
    };
    assert_has(replace("1", "src/a.rs").as_str().unwrap(), "Flush first");
    assert_eq!(replace("2", "src/a.rs"), Value::Null);

    assert_has(&send(&repo, "c", "postToolUse", call("Read", "3", "src/b.rs")).to_string(), "Flush first");
    assert_eq!(replace("4", "src/b.rs"), Value::Null);
}

#[test]
fn a_subagent_is_stopped_by_its_siblings_and_not_by_those_above_it() {
    let repo = Dir::repo();
    repo.make_store();
    let claim = |conversation, path| {
        Run::of(repo.command(&["claim", path]).env("CURSOR_CONVERSATION_ID", conversation), b"").ok()
    };
    let subagent = |event, parent: &str, task: &str| {
        let fields = json!({"subagent_id": task, "tool_call_id": task, "parent_conversation_id": parent});
        send(&repo, parent, event, fields)
    };
    let is_stopped = |conversation, task: Option<&str>, path| {
        let mut edit = call("Write", &format!("{conversation} {path}"), path);
        edit["parent_tool_call_id"] = json!(task);
        send(&repo, conversation, "preToolUse", edit)["permission"] == "deny"
    };
    send(&repo, "top", "sessionStart", json!({}));
    claim("top", "src/a.rs");
    ["first task", "second task"].iter().for_each(|task| _ = subagent("subagentStart", "top", task));
    assert!(!is_stopped("first", Some("first task"), "src/a.rs"));
    claim("first", "src/b.rs");
    assert!(!is_stopped("first", None, "src/b.rs"));
    assert!(is_stopped("second", Some("second task"), "src/b.rs"));

    subagent("subagentStart", "first", "inner task");
    assert!(["src/a.rs", "src/b.rs"].iter().all(|path| !is_stopped("inner", Some("inner task"), path)));
    subagent("subagentStop", "top", "first task");
    assert!(!is_stopped("top", None, "src/b.rs"));
}
