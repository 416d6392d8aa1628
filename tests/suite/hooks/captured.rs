//! Payloads captured from the four real clients.

use serde_json::{Value, json};

use super::{Agent, two_worktrees, warn};
use crate::support::{Dir, assert_has};

const CAPTURES: [(&str, &str); 4] = [
    ("claude", include_str!("../../fixtures/payloads/claude.jsonl")),
    ("codex", include_str!("../../fixtures/payloads/codex.jsonl")),
    ("gemini", include_str!("../../fixtures/payloads/gemini.jsonl")),
    ("opencode", include_str!("../../fixtures/payloads/opencode.jsonl")),
];

fn captures(client: &str, repo: &Dir) -> Vec<(String, Value)> {
    let lines = CAPTURES.iter().find(|(name, _)| *name == client).unwrap().1;
    let lines = lines.replace("/home/user/repo", &repo.path.to_string_lossy().replace('\\', "/"));
    let captures = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    captures
        .map(|capture| (capture["name"].as_str().unwrap().to_owned(), capture["payload"].clone()))
        .collect()
}

fn replay(client: &str, repo: &Dir, name: &str) -> String {
    let (_, payload) = captures(client, repo).into_iter().find(|(found, _)| found == name).unwrap();
    repo.pipe(&["hook", client], payload.to_string()).ok()
}

/// The output with each text replaced by whether it has the warning.
fn shape(output: &str) -> String {
    fn blank(value: &mut Value) {
        match value {
            Value::Object(fields) => fields.values_mut().for_each(blank),
            Value::String(text) if text.contains("Captured trap") => *value = json!("…"),
            _ => {}
        }
    }
    let mut value = serde_json::from_str(output).unwrap_or(Value::Null);
    blank(&mut value);
    if output.is_empty() { "silent".to_owned() } else { value.to_string() }
}

#[test]
fn each_capture_gets_its_clients_exact_shape() {
    let (main, other) = two_worktrees();
    let mut report = String::new();
    for (client, _) in CAPTURES {
        for (name, payload) in captures(client, &main) {
            // A new store each time, so that the agent has seen nothing.
            let store = main.absolute(&format!("../{client}-{name}.db"));
            other.run(&["deposit", ".", "Captured trap", "--type", "danger", "--db", &store]).ok();
            let run = main.pipe(&["hook", client, "--db", &store], payload.to_string());
            assert_eq!(run.stderr, "");
            report += &format!("{client} {name}: {}\n", shape(&run.ok()));
        }
    }
    insta::assert_snapshot!(report);
}

#[test]
fn a_codex_patch_is_guarded_and_leaves_its_move_and_footprints() {
    let (main, other) = two_worktrees();
    warn(&other, "src/a.txt", "Follows the move");
    warn(&other, "src/b.txt", "On the added file");
    let refusal = replay("codex", &main, "PreToolUse-apply_patch");
    assert_has(&refusal, "Follows the move");
    assert_has(&refusal, "On the added file");
    assert_eq!(
        replay("codex", &main, "PreToolUse-apply_patch") + &replay("codex", &main, "PostToolUse-apply_patch"),
        ""
    );

    let briefing = Agent::new(&main, "reader").read("src/z.txt");
    assert_has(&briefing, "Follows the move");
    assert_has(&briefing, "EDITED by codex-2c7d");
}

#[test]
fn every_client_announces_its_own_calls() {
    for (client, announcement, edit) in [
        ("claude", "PreToolUse-mcp__stigmergy__deposit_trace", "PostToolUse-Read"),
        ("codex", "PreToolUse-mcp__stigmergy__deposit_trace", "PostToolUse-Bash"),
        ("gemini", "BeforeTool-mcp_stigmergy_deposit_trace", "AfterTool-read_file"),
        ("opencode", "tool.execute.before-stigmergy_deposit_trace", "tool.execute.after-read"),
    ] {
        let (main, _) = two_worktrees();
        let (mut server, note) = (
            main.server(&[]),
            json!({"area": "src/a.txt", "action": "edited", "agent_id": "m", "trace_type": "info"}),
        );
        replay(client, &main, announcement);
        server.call("deposit_trace", note.clone());
        assert_eq!(replay(client, &main, edit), "", "{client} heard its own note");
        server.call("deposit_trace", note);
        assert_has(&replay(client, &main, edit), "edited");
    }
}

#[test]
fn gemini_hears_the_opening_again_after_it_compresses() {
    let (main, _) = two_worktrees();
    let send = |event: &str, trigger: &str| {
        main.pipe(
            &["hook", "gemini"],
            json!({"session_id": "s", "hook_event_name": event, "trigger": trigger}).to_string(),
        )
        .ok()
    };
    assert_eq!(send("PreCompress", "auto") + &send("BeforeAgent", "") + &send("PreCompress", "manual"), "");
    assert_has(&send("BeforeAgent", ""), "deposit_trace");
    assert_eq!(send("BeforeAgent", ""), "");
}
