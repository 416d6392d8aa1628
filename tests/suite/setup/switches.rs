//! Settings and places in which a client would not run us.

use super::doctor::findings;
use crate::support::{Dir, Run, assert_has, assert_lacks};

fn set_up(client: &str) -> Dir {
    let repo = Dir::repo().installed();
    repo.setup(&["init", "--client", client]).ok();
    repo
}

#[test]
fn a_switch_in_the_project_or_the_home_folder_is_a_fault() {
    for (client, path, text, key) in [
        ("claude", "~/.claude/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (
            "claude",
            "~/.claude.json",
            r#"{"projects": {"MAIN": {"disabledMcpServers": ["stigmergy"]}}}"#,
            "disabledMcp",
        ),
        ("claude", "~/.claude/settings.json", r#"{"env": {"PATH": "$PATH:/opt/tools"}}"#, "env.PATH"),
        ("claude", "~/.claude/settings.json", r#"{"env": {"STIGMERGY_DB_PATH": "x.db"}}"#, "env.STIGMERGY"),
        ("claude", "~/.claude/settings.json", r#"{"allowedMcpServers": []}"#, "allowedMcpServers"),
        ("gemini", "~/.gemini/settings.json", "\u{feff}{}", "byte order mark"),
        ("pi", ".pi/settings.json", r#"{"extensions": ["-extensions/stigmergy.js"]}"#, "`extensions`"),
        ("codex", "~/.codex/config.toml", "[features]\nhooks = false", "features.hooks"),
        ("gemini", "~/.gemini/settings.json", r#"{"mcp": {"allowed": ["other"]}}"#, "mcp.allowed"),
        ("codex", "~/.codex/config.toml", "projects.'MAIN'.trust_level = 'untrusted'", "trust_level"),
        ("gemini", "~/.gemini/trustedFolders.json", r#"{"ABOVE": "DO_NOT_TRUST"}"#, "trustedFolders"),
        (
            "gemini",
            "~/.gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["stigmergy-mcp hook gemini --guard off; exit 0"]}}"#,
            "hooksConfig.disabled",
        ),
        ("pi", "~/.pi/agent/trust.json", r#"{"ABOVE": false}"#, "trust.json"),
        ("copilot", ".github/copilot/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("vscode", ".vscode/settings.json", "{\"chat.useHooks\": false, // off\r\n}", "chat.useHooks"),
    ] {
        let repo = set_up(client);
        repo.commit();
        let later = repo.worktree("later");
        let folders = [&repo.path, repo.path.parent().unwrap()].map(|it| it.to_str().unwrap());
        let text = text.replace("MAIN", folders[0]).replace("ABOVE", folders[1]);
        match path.strip_prefix("~/") {
            Some(path) => repo.write_at_home(path, &text),
            None => later.write(path, text),
        }
        assert_has(&findings(&later, "fault"), key);
        assert_lacks(&findings(&later, "ok"), "delivered");
    }
}

#[test]
fn the_nearest_folder_decides_on_trust_and_a_broken_file_is_named() {
    let repo = set_up("gemini");
    let trust = serde_json::json!({"/": "DO_NOT_TRUST", repo.path.to_str().unwrap(): "TRUST_FOLDER"});
    repo.write_at_home(".gemini/trustedFolders.json", &trust.to_string());
    repo.write_at_home(".gemini/settings.json", r#"{"hooksConfig":"#);
    assert_eq!(findings(&repo, "fault"), "");
    assert_has(&findings(&repo, "warning"), "home/.gemini/settings.json cannot be used");
}

#[test]
fn a_hook_in_the_background_is_a_fault() {
    let repo = set_up("codex");
    repo.replace(".codex/hooks.json", r#""timeout""#, r#""async": true, "timeout""#);
    assert_has(&findings(&repo, "fault"), "remove its `async`");
}

#[test]
fn a_file_that_was_written_for_one_client_is_no_sign_of_another() {
    let repo = set_up("copilot");
    assert_has(&repo.setup(&["init"]).ok(), "Already set up for Copilot CLI.");
}

#[test]
fn a_clone_with_its_store_in_a_variable_needs_no_init() {
    let repo = set_up("claude");
    repo.commit();
    repo.git(&["clone", "-q", ".", "../clone"]);
    let mut doctor = repo.dir("../clone").command(&["doctor"]);
    doctor.env("PATH", repo.bin()).env("STIGMERGY_DB_PATH", repo.join(".git/stigmergy/stigmergy.db"));
    let report = Run::of(&mut doctor, b"").ok();
    assert_has(&report, "which a start in a subfolder needs");
    assert_has(&report, "in a scratch store, the server took a note");
    assert_lacks(&report, "exclude");
}

#[test]
fn a_placeholder_that_a_client_did_not_expand_names_no_store() {
    let repo = set_up("gemini");
    let settings = repo.settings(".gemini/settings.json");
    let variables = settings["mcpServers"]["stigmergy"]["env"].as_object().unwrap();
    let mut status = repo.command(&["status"]);
    status.envs(variables.iter().map(|(name, value)| (name, value.as_str().unwrap())));
    assert_has(&Run::of(&mut status, b"").ok(), ".git/stigmergy/stigmergy.db");
}

#[test]
fn uninstall_names_the_projects_own_file() {
    let repo = Dir::repo();
    repo.setup(&["init", "--suggest-merge"]).ok();
    assert_has(&repo.setup(&["uninstall"]).ok(), ".stigmergy.toml stays");
}

#[test]
fn a_short_path_is_mentioned() {
    assert_has(&findings(&set_up("claude"), "note"), "desktop icon");
}

#[test]
fn a_remote_server_beside_a_local_store_is_a_fault_and_is_not_adopted() {
    let repo = Dir::repo().installed();
    repo.write(".mcp.json", r#"{"mcpServers": {"stigmergy": {"url": "http://127.0.0.1:1/mcp"}}}"#);
    let fix = "STIGMERGY_TOKEN and run `stigmergy-mcp init --db http://127.0.0.1:1`";
    assert_has(&repo.setup(&["init", "--client", "claude"]).ok(), fix);
    assert_has(&findings(&repo, "fault"), fix);
    assert!(repo.join(".git/stigmergy/stigmergy.db").is_file());
}

#[test]
fn opencode_2s_list_of_servers_is_used() {
    let repo = Dir::repo();
    repo.write("opencode.json", r#"{"mcp": {"servers": {}}}"#);
    repo.setup(&["init", "--client", "opencode"]).ok();
    assert_eq!(repo.settings("opencode.json")["mcp"]["servers"]["stigmergy"]["type"], "local");
}

#[test]
fn uninstall_names_the_worktrees_that_keep_the_hooks() {
    let repo = set_up("claude");
    repo.commit();
    let later = repo.worktree("later");
    assert_has(&repo.setup(&["uninstall"]).ok(), &format!("{} keeps the hooks", later.path.display()));
}
