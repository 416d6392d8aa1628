use std::path::Path;

use serde_json::{Value, json};

use super::{event, write};
use crate::{
    base::time,
    notes::{agent_id::AgentId, event::Ancestor},
};

const NOON: &str = "2026-12-25T12:00:00.000Z";
const EVENING: &str = "2026-12-25T18:00:00.000Z";

fn ancestor(ids: &[&str], until: Option<&str>) -> Ancestor {
    Ancestor { holder: AgentId::conversation(ids.iter().copied()), until: until.and_then(time::parse) }
}

fn ancestors(client: &str, subagent: &str, transcript: &Path) -> Vec<Ancestor> {
    let payload =
        json!({"hook_event_name": "PreToolUse", "agent_id": subagent, "transcript_path": transcript});
    event(client, payload).ancestors()
}

#[test]
fn claude_codes_come_from_its_subagents_records_and_its_transcript() {
    let folder = tempfile::tempdir().unwrap();
    let transcript = folder.path().join("s.jsonl");
    assert_eq!(ancestors("claude", "c", &transcript), [ancestor(&["s"], None)]);
    for (subagent, parent) in
        [("a", Value::Null), ("b", json!("a")), ("c", json!("b")), ("loop", json!("loop"))]
    {
        write(
            &folder.path().join(format!("s/subagents/agent-{subagent}.meta.json")),
            json!({"parentAgentId": parent}),
        );
    }
    let lines = [
        json!({"timestamp": NOON, "requestSessionId": "first"}),
        json!({"timestamp": NOON, "requestSessionId": "second"}),
        json!({"timestamp": EVENING, "requestSessionId": "second"}),
        json!({"timestamp": EVENING, "message": r#"Quoted: "requestSessionId":"other""#, "requestSessionId": "s"}),
    ];
    write(&transcript, lines.map(|line| format!("{line}\n")).concat());
    let expected = [
        ancestor(&["s"], None),
        ancestor(&["first"], Some(NOON)),
        ancestor(&["second"], Some(EVENING)),
        ancestor(&["s", "a"], None),
        ancestor(&["s", "b"], None),
    ];
    assert_eq!(ancestors("claude", "c", &transcript), expected);
    assert!(ancestors("claude", "loop", &transcript).len() < 20);
}

#[test]
fn codexs_are_followed_from_transcript_to_transcript() {
    let folder = tempfile::tempdir().unwrap();
    let id = |end: &str| format!("01a2ae3c-a2ef-7143-b4f7-00000000000{end}");
    let save = |day: u8, thread: &str, fields: Value| {
        let path = folder.path().join(format!("sessions/2026/12/{day}/rollout-time-{thread}.jsonl"));
        write(&path, format!("{}\n{{}}\n", json!({"type": "session_meta", "payload": fields})));
        path
    };
    save(25, &id("1"), json!({"session_id": id("1")}));
    // East of Greenwich, the folder can be a day later than the id says.
    save(26, &id("2"), json!({"session_id": id("2"), "forked_from_id": id("1"), "timestamp": NOON}));
    save(
        25,
        &id("3"),
        json!({"session_id": id("2"), "parent_thread_id": id("2"), "forked_from_id": id("2")}),
    );
    let grandchild = save(25, &id("4"), json!({"session_id": id("2"), "parent_thread_id": id("3")}));
    let payload = json!({"hook_event_name": "PreToolUse", "session_id": id("2"), "agent_id": id("4"),
        "transcript_path": grandchild});
    let expected = [
        ancestor(&[&id("1")], Some(NOON)),
        ancestor(&[&id("2")], None),
        ancestor(&[&id("2"), &id("3")], None),
    ];
    assert_eq!(event("codex", payload).ancestors(), expected);
}

#[test]
fn opencodes_come_from_the_plugin() {
    let payload = json!({"hook": "event", "input": {"sessionID": "c"}, "parents": ["a", "b"],
        "originals": [{"id": "first", "until": time::parse(NOON)}]});
    let expected = [ancestor(&["first"], Some(NOON)), ancestor(&["a"], None), ancestor(&["a", "b"], None)];
    assert_eq!(event("opencode", payload).ancestors(), expected);
}
