use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use super::{ALL, THEIRS};
use crate::support::{Dir, Run, Server, assert_has, assert_lacks};

#[test]
fn writes_each_clients_files_from_a_subfolder() {
    let repo = Dir::repo().installed();
    let said = repo.dir("src/auth").setup(ALL).ok();
    let files = repo.git(&["ls-files", "--others", "--exclude-standard"]);
    let shown: String = files
        .lines()
        .map(|file| format!("== {file}\n{}", repo.text(file)))
        .filter(|text| !text.contains("import "))
        .collect();
    insta::assert_snapshot!(shown);
    insta::assert_snapshot!(said.replace(repo.path.to_str().unwrap(), "REPO"));
    assert_has(&repo.text(".opencode/plugins/stigmergy.js"), r#"["hook", "opencode"]"#);
    assert_eq!(repo.text(".claude/settings.local.json"), repo.text(".claude/settings.json"));
    assert!(repo.join(".git/stigmergy/stigmergy.db").is_file());
}

#[test]
fn finds_clients_by_project_home_and_path() {
    let repo = Dir::repo();
    assert_has(&repo.setup(&["init"]).ok(), "No client was found");
    repo.write("CLAUDE.md", "");
    fs::create_dir(repo.home().join(".codex")).unwrap();
    repo.script("gemini", "");
    let result: Value = serde_json::from_str(&repo.setup(&["init", "--json"]).ok()).unwrap();
    assert_eq!(result["clients"], json!(["claude", "codex", "gemini"]));
    repo.setup(&["init", "--client", "emacs"]).fails(2, "claude, codex");
}

#[test]
fn keeps_other_peoples_text_and_twice_is_once() {
    let repo = Dir::with_their_settings();
    repo.setup(ALL).ok();
    for (path, before) in THEIRS {
        let after = repo.text(path);
        let mut rest = after.chars();
        assert!(before.chars().all(|wanted| rest.any(|found| found == wanted)), "{path} lost text:\n{after}");
        assert_has(&after, "stigmergy-mcp");
        let crlf_lines = if before.contains('\r') { after.matches('\n').count() } else { 0 };
        assert_eq!(after.matches("\r\n").count(), crlf_lines, "{path}");
    }
    let once = repo.tree();
    assert_has(&repo.setup(ALL).ok(), "No file was changed");
    assert_eq!(repo.tree(), once);
    assert!(!repo.join("opencode.json").exists());
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let repo = Dir::with_their_settings();
    repo.write("stigmergy.db", "");
    let before = repo.tree();
    let diff = repo.setup(&[ALL, &["--dry-run"]].concat()).ok();
    assert_has(&diff, "would take in stigmergy.db");
    assert_has(&diff, "--- .codex/config.toml\n+++ .codex/config.toml\n");
    assert_has(&diff, "\n+[mcp_servers.stigmergy]\n");
    assert_eq!(repo.tree(), before);
    assert!(!repo.join(".git/stigmergy").exists());
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_nothing_is_written() {
    let cases: [(&str, &[u8], &str); 9] = [
        (".vscode/mcp.json", b"{\n\"servers\": {", "line 2"),
        (".mcp.json", b"{\"a\": 1,}", "not valid JSON"),
        (".mcp.json", b"[]", "a JSON object"),
        (".mcp.json", b"\xff\xfe{\0}\0", "UTF-8"),
        (".mcp.json", br#"{"mcpServers": {}, "mcpServers": {}}"#, "appears twice"),
        (".gemini/settings.json", br#"{"hooks": {"AfterTool": {}}}"#, "`hooks.AfterTool` must be an array"),
        (".codex/config.toml", b"a = 1\nkey = 'hunter2", "line 2"),
        (".codex/config.toml", b"mcp_servers = 3", "`mcp_servers` must be"),
        (".opencode/plugins/stigmergy.js", b"export const Mine = 1;", "another plugin"),
    ];
    for (path, text, why) in cases {
        let repo = Dir::repo();
        repo.write(path, text);
        let (before, run) = (repo.tree(), repo.setup(ALL));
        assert_has(&run.stderr, path);
        assert_lacks(&run.stderr, "hunter2");
        run.fails(1, why);
        assert_eq!(repo.tree(), before);
        assert!(!repo.join(".git/stigmergy").exists());
    }
}

#[test]
fn keeps_modes_and_links_and_respects_a_read_only_file() {
    let repo = Dir::repo();
    let set_mode =
        |mode| fs::set_permissions(repo.join(".mcp.json"), fs::Permissions::from_mode(mode)).unwrap();
    repo.write(".mcp.json", "{}\n");
    std::os::unix::fs::symlink("../.mcp.json", repo.dir(".cursor").join("mcp.json")).unwrap();
    let before = repo.tree();
    set_mode(0o444);
    repo.setup(ALL).fails(1, "read-only");
    assert_eq!(repo.tree(), before);
    set_mode(0o640);
    repo.setup(ALL).ok();
    assert_eq!(fs::metadata(repo.join(".mcp.json")).unwrap().permissions().mode() & 0o777, 0o640);
    repo.setup(&["uninstall"]).ok();
    assert!(repo.join(".cursor/mcp.json").is_symlink());
    assert_eq!(repo.tree(), before);
}

#[test]
fn a_guard_that_the_user_added_is_kept_and_reaches_the_personal_copy() {
    let repo = Dir::repo();
    repo.setup(ALL).ok();
    let edits = [
        (".claude/settings.json", "hook claude", " --guard always"),
        (".gemini/settings.json", "hook gemini", " --guard off"),
        (".opencode/plugins/stigmergy.js", r#""hook", "opencode""#, r#", "--guard", "off""#),
    ];
    edits.iter().for_each(|(path, words, guard)| repo.replace(path, words, &format!("{words}{guard}")));
    let edited = edits.map(|(path, ..)| repo.text(path));
    repo.setup(ALL).ok();
    assert_eq!(edits.map(|(path, ..)| repo.text(path)), edited);
    assert_eq!(repo.text(".claude/settings.local.json"), edited[0]);
    repo.setup(&["init", "--client", "claude", "--guard", "off"]).ok();
    assert_eq!(repo.text(".claude/settings.local.json"), edited[0].replace("always", "off"));
}

#[test]
fn mends_older_entries_without_moving_or_changing_their_neighbours() {
    let repo = Dir::repo();
    let ours =
        json!({"type": "command", "command": "/opt/bin/stigmergy-mcp hook codex --guard=off", "timeout": 2});
    let theirs = json!({"type": "command", "command": "echo stigmergy-mcp hook"});
    let groups = json!([{"matcher": "Bash", "hooks": [ours, theirs]}, {"hooks": [ours]}]);
    repo.write(
        ".codex/hooks.json",
        json!({"hooks": {"PreToolUse": groups, "SessionEnd": [{"hooks": [ours]}]}}).to_string(),
    );
    repo.setup(ALL).ok();
    let hooks = &repo.settings(".codex/hooks.json")["hooks"];
    assert_eq!(hooks["PreToolUse"][0], json!({"matcher": "Bash", "hooks": [theirs]}));
    assert_eq!(hooks["PreToolUse"].as_array().unwrap().len(), 2);
    let mended =
        json!({"type": "command", "command": "stigmergy-mcp hook codex --guard off; exit 0", "timeout": 3});
    assert_eq!(hooks["SessionEnd"], json!([{"hooks": [mended]}]));
}

#[test]
fn a_remote_server_stays() {
    let repo = Dir::repo();
    let remote = r#"{"mcpServers": {"stigmergy": {"type": "http", "url": "http://127.0.0.1:1/mcp"}}}"#;
    repo.write(".mcp.json", remote);
    repo.setup(ALL).ok();
    assert_eq!(repo.text(".mcp.json"), remote);
}

#[test]
fn a_teammate_without_the_program_is_not_blocked() {
    let repo = Dir::repo();
    let said = repo.setup(ALL).ok();
    assert_has(&said, "not on PATH");
    for path in [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"] {
        for groups in repo.settings(path)["hooks"].as_object().unwrap().values() {
            let mut shell = repo.program("/bin/sh");
            shell.env("PATH", repo.bin()).args(["-c", groups[0]["hooks"][0]["command"].as_str().unwrap()]);
            assert_eq!(Run::of(&mut shell, b"{}").ok(), "");
        }
    }
    let advice = said.split('`').find(|part| part.starts_with("mkdir")).unwrap();
    Run::of(repo.program("sh").args(["-c", advice]), b"").ok();
    assert_lacks(&repo.setup(ALL).ok(), "PATH");
}

#[test]
fn from_a_linked_worktree_it_also_writes_what_clients_read_in_the_main_one() {
    let main = Dir::repo();
    let linked = main.worktree("feature");
    let before = (main.tree(), linked.tree());
    let said = linked.setup(ALL).ok();
    assert_has(&said, &format!("the worktree {} lacks", main.path.display()));
    assert!(main.join(".claude/settings.local.json").is_file() && main.join(".codex/hooks.json").is_file());
    assert_has(&said, "Codex reads .codex/hooks.json in the main worktree");
    assert!(linked.join(".mcp.json").is_file() && !main.join(".mcp.json").exists());
    main.setup(&["uninstall"]).ok();
    assert_eq!((main.tree(), linked.tree()), before);
}

#[test]
fn a_bare_repository_is_set_up_from_a_worktree_with_advice_of_its_own() {
    let origin = Dir::repo();
    origin.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    let bare = origin.dir("../bare.git");
    bare.setup(ALL).fails(1, "one of its worktrees");
    let worktree = bare.worktree("feature");
    assert_has(&worktree.setup(ALL).ok(), "Claude Code: start it at the root");
    assert!(worktree.join(".codex/hooks.json").is_file() && !bare.join(".codex").exists());
    assert_eq!(worktree.json(&["status"])["store"], bare.absolute("stigmergy/stigmergy.db"));
}

#[test]
fn names_ignored_files_with_the_flag_that_adds_them_and_none_once_committed() {
    let repo = Dir::repo();
    repo.write(".gitignore", ".vscode/\n");
    assert_has(&repo.setup(&["init", "--client", "vscode"]).ok(), "git add --force .vscode/mcp.json");
    repo.git(&["add", "--force", ".vscode/mcp.json"]);
    repo.commit();
    assert_lacks(&repo.setup(&["init"]).ok(), "git add");
}

#[test]
fn leaves_the_home_folder_alone() {
    Dir::plain().dir("../home").setup(ALL).fails(1, "run it in a project");
}

#[test]
fn cursors_server_finds_the_project_from_any_folder() {
    let repo = Dir::repo();
    repo.setup(ALL).ok();
    let entry = &repo.settings(".cursor/mcp.json")["mcpServers"]["stigmergy"];
    let (variable, _) = entry["env"].as_object().unwrap().iter().next().unwrap();
    let mut command = repo.dir("../elsewhere").command(&[]);
    command.env(variable, &repo.path);
    Server::start(&repo, command).deposit("src/a.rs", "From Cursor");
    assert_eq!(repo.export()[0]["action"], "From Cursor");
}
