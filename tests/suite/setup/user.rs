//! `init --user`, and joining a repository.

use serde_json::json;

use super::{ALL, doctor::findings};
use crate::support::{Dir, Run, assert_has, assert_lacks};

#[test]
fn a_repository_joins_with_nothing_to_commit_and_the_undo_is_exact() {
    let repo = Dir::repo().installed();
    let home = repo.dir("../home");
    home.write(".claude.json", "{\r\n  \"numStartups\": 3\r\n}");
    let before = (home.tree(), repo.tree());
    assert_has(&repo.setup(&[ALL, &["--user"]].concat()).ok(), "in each repository");
    assert_has(&home.text(".claude/settings.json"), "hook claude");

    let start = r#"{"hook_event_name": "SessionStart", "session_id": "s"}"#;
    assert_has(&repo.pipe(&["hook", "claude"], start).ok(), r#"{"systemMessage":"stigmergy-mcp is off"#);
    assert_has(&repo.setup(&["init"]).ok(), "Your own settings serve Claude Code");
    assert_lacks(&repo.pipe(&["hook", "claude"], start).ok(), "systemMessage");
    let report = repo.setup(&["doctor"]).ok();
    assert_eq!(report.matches("the server took a note").count(), 8, "{report}");

    repo.setup(&["uninstall", "--user"]).ok();
    assert_eq!((home.tree(), repo.tree()), before);
}

fn with_users_claude() -> Dir {
    let repo = Dir::repo().installed();
    repo.setup(&["init", "--user", "--client", "claude"]).ok();
    repo
}

#[test]
fn the_users_server_leaves_a_repository_alone_until_it_joins() {
    let repo = with_users_claude();
    let entry = &repo.settings("../home/.claude.json")["mcpServers"]["stigmergy"];
    let arguments = Vec::from_iter(entry["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    let (before, mut server) = (repo.tree(), repo.server(&arguments));
    let note = json!({"area": "src/a.rs", "action": "Kept", "agent_id": "a", "trace_type": "info"});
    let mut deposit =
        || server.request("tools/call", json!({"name": "deposit_trace", "arguments": note})).to_string();
    assert_has(&deposit(), "stigmergy-mcp init");
    assert_eq!(repo.tree(), before);

    repo.setup(&["init"]).ok();
    deposit();
    assert_eq!(repo.export()[0]["action"], "Kept");
}

#[test]
fn the_home_folder_does_not_become_a_project() {
    let home = with_users_claude().dir("../home");
    home.make_store();
    let repo = home.dir("code");
    repo.git(&["init", "-q"]);
    assert_eq!(repo.json(&["deposit", "a.rs", "Mine"])["area"], "a.rs");
    assert!(home.export().is_empty());
}

#[test]
fn a_guard_that_would_not_hold_is_named() {
    let repo = with_users_claude();
    assert_has(&repo.setup(&["init", "--guard", "off"]).ok(), "init --user --client claude --guard off");
    repo.setup(&["init", "--client", "claude", "--guard", "off"]).ok();
    assert_has(&findings(&repo, "warning"), "but `once` in");
}

#[test]
fn files_that_a_variable_moved_are_undone_without_it() {
    let repo = Dir::repo();
    let moved = repo.dir("../moved");
    let mut init = repo.command(&["init", "--user", "--client", "claude,opencode,vscode"]);
    Run::of(init.env("CLAUDE_CONFIG_DIR", &moved.path).env("XDG_CONFIG_HOME", &moved.path), b"").ok();
    assert_has(&moved.text("settings.json"), "hook claude");
    assert_eq!(moved.join("Code/User/mcp.json").exists(), cfg!(target_os = "linux"));
    repo.setup(&["uninstall", "--user"]).ok();
    assert_eq!(moved.tree().into_values().flatten().count(), 0);
}

#[test]
fn a_server_that_vs_code_started_at_home_works_where_its_hook_ran() {
    let first = Dir::repo().installed();
    let (home, second) = (first.dir("../home"), first.dir("../second"));
    second.git(&["init", "-q"]);
    first.setup(&["init", "--user", "--client", "vscode"]).ok();
    first.setup(&["init"]).ok();
    let mut server = home.server(&["serve", "--no-create", "--replies", "brief"]);
    let mut deposit = |repo: &Dir, text: &str| {
        let note = json!({"area": "src/a.rs", "action": text, "agent_id": "a", "trace_type": "info"});
        let before = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": repo.path,
            "tool_use_id": "1", "tool_name": "mcp_stigmergy_deposit_trace", "tool_input": note});
        repo.pipe(&["hook", "copilot"], before.to_string()).ok();
        server.request("tools/call", json!({"name": "deposit_trace", "arguments": note})).to_string()
    };
    assert_has(&deposit(&second, "Too early"), "stigmergy-mcp init");
    assert!(!second.join("stigmergy.db").exists());
    second.setup(&["init"]).ok();
    for (repo, text) in [(&first, "In the first"), (&second, "In the second")] {
        deposit(repo, text);
        let notes = Vec::from_iter(repo.export().iter().map(|note| json!([note["area"], note["action"]])));
        assert_eq!(notes, [json!(["src/a.rs", text])]);
    }
    assert!(!home.join("stigmergy.db").exists());
}
