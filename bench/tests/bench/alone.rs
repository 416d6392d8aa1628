use serde_json::{Value, json};

use crate::history::History;

/// A repository with one conversation, which reads, edits, runs a command and tries to write outside.
fn history() -> History {
    let history = History::new();
    history.set_day(1);
    history.commit("Start", &[("a.txt", "old\n")]);
    let entry = |role: &str, content: Value| {
        let (time, message) = ("2020-03-02T00:00:00Z", json!({"content": content}));
        json!({"type": role, "sessionId": "one", "cwd": "/home/app", "timestamp": time, "message": message})
    };
    let edit = |old| json!({"file_path": "/home/app/a.txt", "old_string": old, "new_string": "new"});
    let outside = history.0.path().join("outside");
    let mut entries = vec![entry("user", "Mend it".into())];
    for (name, input) in [
        ("Read", json!({"file_path": "/home/app/a.txt"})),
        ("Edit", edit("old")),
        ("Edit", edit("absent")),
        (
            "Write",
            json!({"file_path": format!("/home/app/../../../../..{}", outside.display()), "content": "x"}),
        ),
        ("Bash", json!({"command": format!("touch {}", outside.display())})),
    ] {
        entries.push(entry(
            "assistant",
            json!([{"type": "tool_use", "id": name, "name": name, "input": input}]),
        ));
        entries.push(entry("user", json!([{"type": "tool_result", "tool_use_id": name}])));
    }
    let transcript: String = entries.iter().map(|entry| format!("{entry}\n")).collect();
    history.git("switch --orphan entire/checkpoints/v1");
    history.commit("Keep", &[("0/full.jsonl", &transcript), ("0/metadata.json", r#"{"session_id": "one"}"#)]);
    history.git("switch main");
    history
}

#[test]
fn one_user_hears_nothing_and_a_transcript_changes_only_the_checkout() {
    let history = history();
    let report = history.0.json("alone repo");
    assert_eq!([&report["reads"], &report["commands"]], [1, 1]);
    assert_eq!(report["edits_applied"], json!({"count": 1, "of": 2}));
    assert_eq!(report["messages"], json!([]));
    assert!(!history.0.path().join("outside").exists());
}

#[test]
#[cfg(unix)]
fn every_message_but_the_bare_opening_is_listed() {
    let history = history();
    history.0.script(
        "product",
        &crate::support::hook_that_tells(&[("SessionStart", "Hello"), ("PreToolUse", "Mind")]),
    );
    let report = history.0.json("alone repo --server product");
    let messages = report["messages"].as_array().unwrap().iter();
    assert_eq!(Vec::from_iter(messages.map(|it| &it["moment"])), ["before-edit", "before-command"]);
    assert_eq!(report["bare_opening"], "Hello");
}
