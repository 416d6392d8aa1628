//! Claude Code's teams, with the payloads and files that the real client makes.

use serde_json::{Value, json};

use crate::{
    hooks::{Agent, warn},
    support::{Dir, assert_has},
};

const ALICE: &str = "aalice-39620b524b672feb";

fn send(agent: &Agent, event: &str) -> String {
    let transcript = agent.dir.home().join("projects/p/lead.jsonl");
    agent.send(event, json!({"agent_type": "alice", "transcript_path": transcript}))
}

fn write_beside_transcript(repo: &Dir, ending: &str, content: Value) {
    repo.write_at_home(&format!("projects/p/lead/subagents/agent-{ALICE}.{ending}"), &content.to_string());
}

#[test]
fn a_teammate_keeps_its_claims_and_edits_until_it_leaves() {
    for (record, agrees_to_leave, stays) in [
        (json!({"teamName": "session-lead"}), false, true),
        (json!({"teamName": "session-lead"}), true, false),
        (json!({"name": "alice"}), false, false),
    ] {
        let repo = Dir::repo();
        warn(&repo, "README.md", "Said at the start");
        let lead = Agent::new(&repo, "lead");
        let alice = lead.subagent(ALICE);
        assert_has(&send(&alice, "SubagentStart"), "Said at the start");
        write_beside_transcript(&repo, "meta.json", record);
        write_beside_transcript(&repo, "jsonl", json!({}));
        alice.command(&["claim", "src/b.rs"]);
        repo.write("src/a.rs", "by alice\n");
        alice.edited("src/a.rs");
        let message = json!({"type": "shutdown_response", "approve": agrees_to_leave});
        let call =
            json!({"agent_type": "alice", "tool_name": "SendMessage", "tool_input": {"message": message}});
        alice.send("PostToolUse", call);
        send(&alice, "SubagentStop");

        let bob = lead.subagent("abob-0123456789abcdef");
        for path in ["src/a.rs", "src/b.rs"] {
            assert_eq!(bob.before_edit(path).starts_with("DENY"), stays, "{path}");
        }
        if stays {
            warn(&repo, "elsewhere", "No second opening");
            assert_eq!(send(&alice, "SubagentStart"), "");
        }
    }
}
