//! Whatever arrives and whatever state the store is in, a hook exits 0 and lets the work go on.

use std::fs;

use rusqlite::Connection;
use serde_json::json;

use super::{Agent, two_worktrees, warn};
use crate::support::{Dir, assert_has};

const START: &str = r#"{"session_id":"s","hook_event_name":"SessionStart"}"#;
const INVITATION: &str = r#"{"systemMessage":"stigmergy-mcp is off"#;
const EDIT: &str = r#"{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":{"file_path":"src/a.rs"}}"#;

#[test]
fn junk_gets_no_answer() {
    let (main, _) = two_worktrees();
    warn(&main, ".", "Trap");
    let wrong_types = r#"{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":7,"cwd":[],"hook":1}"#;
    for client in ["claude", "codex", "gemini", "opencode"] {
        for junk in [
            &b""[..],
            b"null",
            b"[]",
            b"{}",
            b"\xff\x00{",
            &EDIT.as_bytes()[..60],
            wrong_types.as_bytes(),
            &vec![b'['; 1 << 20],
        ] {
            // A hook exits 0 even after a panic, which shows only on stderr.
            let run = main.pipe(&["hook", client], junk);
            assert!(!run.stderr.contains("panicked"), "{run:?}");
            assert_eq!(run.ok(), "");
        }
    }
    assert_eq!(main.pipe(&["hook", "claude", "--guard", "typo"], EDIT).ok(), "");
    assert_eq!(main.pipe(&["--project", "p", "hook", "typo"], EDIT).ok(), "");
}

#[test]
fn a_huge_payload_is_answered_and_none_of_it_is_stored() {
    let (main, _) = two_worktrees();
    warn(&main, "src/a.rs", "Trap");
    let odd = format!(
        r#"{{"deep":{}{},"cut":"\ud83d","content":"{}","#,
        "[".repeat(999),
        "]".repeat(999),
        "SECRET ".repeat(7_500_000)
    );
    assert_has(&main.pipe(&["hook", "claude"], EDIT.replacen('{', &odd, 1)).ok(), "Trap");

    let agent = Agent::new(&main, "s");
    agent.send("UserPromptSubmit", json!({"prompt": "SECRET"}));
    agent.tool("PreToolUse", "Bash", json!({"command": "stigmergy-mcp sense SECRET"}));
    agent.tool("PostToolUse", "Bash", json!({"command": "echo SECRET > src/b.rs"}));
    agent.tool("PreToolUse", "mcp__stigmergy__sense_environment", json!({"area": "SECRET"}));
    let files = [main.join("stigmergy.db"), main.join("stigmergy.db-wal")]
        .into_iter()
        .chain(main.files_in(".git/stigmergy"));
    let stored = Vec::from_iter(files.flat_map(|file| fs::read(file).unwrap_or_default()));
    assert!(!String::from_utf8_lossy(&stored).to_uppercase().contains("SECRET"));
}

#[test]
fn a_hook_never_creates_a_store_and_ignores_a_tracked_one() {
    for (place, invitations) in [(Dir::repo(), 2), (Dir::plain(), 0)] {
        let said = place.pipe(&["hook", "claude"], START).ok()
            + &place.pipe(&["hook", "claude", "--db", "new/x.db"], START).ok();
        assert_eq!((said.lines().count(), said.matches(INVITATION).count()), (invitations, invitations));
        assert!(
            !place.join("stigmergy.db").exists()
                && !place.join("new").exists()
                && !place.join(".git/stigmergy").exists()
        );
    }
    let source = Dir::repo();
    warn(&source, ".", "Planted");
    source.git(&["add", "-f", "stigmergy.db"]);
    source.commit();
    source.git(&["clone", "-q", ".", "../clone"]);
    let said = source.dir("../clone").pipe(&["hook", "claude"], START).ok();
    assert!(!said.contains("Planted") && !said.contains("additionalContext"), "{said}");
}

#[test]
fn a_locked_store_still_answers_and_a_broken_one_is_admitted() {
    let (main, _) = two_worktrees();
    warn(&main, "src/a.rs", "Trap");
    let holder = Connection::open(main.join("stigmergy.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    for event in [START, EDIT] {
        assert_has(&main.pipe(&["hook", "claude"], event).ok(), "Trap");
    }
    drop(holder);
    main.write("stigmergy.db", "broken ".repeat(999));
    assert_has(&main.pipe(&["hook", "claude"], START).ok(), "could not check");
    assert_eq!(main.pipe(&["hook", "claude"], EDIT.replace("a.rs", "b.rs")).ok(), "");
}
