use std::{env, fs, path::Path};

use serde_json::Value;

use super::ALL;
use crate::support::{BINARY, Dir, Run, assert_has};

const STORE: &str = ".git/stigmergy/stigmergy.db";

fn healthy() -> Dir {
    let repo = Dir::repo().installed();
    repo.setup(ALL).ok();
    repo.commit();
    repo
}

/// The messages and fixes of one level.
pub(super) fn findings(repo: &Dir, level: &str) -> String {
    let run = repo.setup(&["doctor", "--json"]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(run.code, Some(if report["ok"] == true { 0 } else { 1 }));
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["level"] == level);
    checks.map(|check| format!("{} {}\n", check["message"], check["fix"])).collect()
}

#[test]
fn tries_every_client_and_leaves_the_store_as_it_was() {
    let repo = healthy();
    repo.replace(".mcp.json", "\"serve\"", &format!("\"serve\", \"--db\", \"{STORE}\""));
    repo.commit();
    let before = (fs::read(repo.join(STORE)).unwrap(), repo.tree());
    let report = repo.worktree("later").dir("src").setup(&["doctor"]).ok();
    assert_eq!(report.matches("the hook commands delivered").count(), 6, "{report}");
    assert_eq!(report.matches("the server took a note").count(), 8, "{report}");
    assert_has(&report, "0 faults, 0 warnings");
    assert_has(&report, "in a subfolder");
    assert!((fs::read(repo.join(STORE)).unwrap(), repo.tree()) == before);
}

#[test]
fn creates_nothing_where_nothing_is_set_up() {
    let repo = Dir::repo();
    let (before, faults) = (repo.tree(), findings(&repo, "fault"));
    ["not on PATH", "does not exist", "no client is set up", "stigmergy-mcp init"]
        .iter()
        .for_each(|part| assert_has(&faults, part));
    assert_eq!(repo.tree(), before);
}

#[test]
fn says_when_each_client_last_ran_a_hook_and_counts_none_of_its_own() {
    let repo = Dir::repo().installed();
    repo.setup(&["init", "--client", "claude,codex"]).ok();
    repo.setup(&["doctor"]).ok();
    repo.pipe(&["hook", "codex"], r#"{"hook_event_name": "SessionStart", "session_id": "s"}"#).ok();
    assert_has(&findings(&repo, "ok"), "Codex last ran a hook here");
    assert_has(&findings(&repo, "note"), "Claude Code has not run a hook here yet");
}

#[test]
fn claude_codes_plugin_counts_as_a_client() {
    let repo = Dir::repo().installed();
    repo.make_store();
    let settings = |is_on| format!(r#"{{"enabledPlugins": {{"stigmergy@stigmergy-mcp": {is_on}}}}}"#);
    repo.write_at_home(".claude/settings.json", &settings(true));
    assert_eq!(findings(&repo, "fault"), "");
    assert_has(&findings(&repo, "note"), "our plugin is enabled");
    repo.write(".claude/settings.local.json", settings(false));
    assert_has(&findings(&repo, "fault"), "no client is set up");
}

#[test]
fn names_each_fault_with_its_fix() {
    type Case = (fn(&Dir), &'static str, &'static str);
    let cases: [Case; 10] = [
        (
            |repo| fs::remove_file(repo.join(".codex/hooks.json")).unwrap(),
            "hooks.json is missing",
            "--client codex",
        ),
        (
            |repo| repo.replace(".gemini/settings.json", "AfterTool", "Other"),
            "out of date",
            "--client gemini",
        ),
        (|repo| repo.replace("opencode.json", "]", ""), "opencode.json cannot be used", "mend the file"),
        (
            |repo| repo.replace(".mcp.json", "\"args\"", "/* a */ \"args\""),
            "has comments",
            "remove the comments",
        ),
        (
            |repo| repo.replace(".codex/config.toml", "args", "enabled = false\nargs"),
            "turns the server off",
            "enable",
        ),
        (
            |repo| repo.replace(".mcp.json", "\"serve\"", "\"serve\", \"--db=b.db\""),
            "a store of its own",
            "remove --db",
        ),
        (
            |repo| repo.replace(".mcp.json", "\"serve\"", "\"serve\", \"--fast\""),
            "'--fast'",
            "check the options",
        ),
        (
            |repo| {
                repo.replace(
                    ".claude/settings.json",
                    "\"hooks\": {",
                    "\"disableAllHooks\": true, \"hooks\": {",
                )
            },
            "turns all hooks off",
            "disableAllHooks",
        ),
        (
            |repo| repo.script("stigmergy-mcp", &format!("[ \"$1\" = hook ] || exec '{BINARY}' \"$@\"")),
            "did not deliver a note",
            "on PATH",
        ),
        (|repo| repo.write(".git/stigmergy/settings.json", "{"), "settings.json is not valid", "mend it"),
    ];
    for (spoil, fault, fix) in cases {
        let repo = healthy();
        spoil(&repo);
        let faults = findings(&repo, "fault");
        assert_has(&faults, fault);
        assert_has(&faults, fix);
    }
}

#[test]
fn runs_no_command_that_init_would_not_write() {
    let repo = healthy();
    repo.replace(".codex/hooks.json", "; exit 0", "; : > ran");
    assert_has(&findings(&repo, "warning"), "nothing was run");
    repo.replace(".codex/hooks.json", "; : > ran", "|| : > ran");
    assert_has(&findings(&repo, "warning"), "nothing was run");
    assert!(!repo.join("ran").exists());
}

#[test]
fn warns_of_strays_uncommitted_files_and_worktrees_left_out() {
    let repo = Dir::repo().installed();
    let earlier = repo.worktree("earlier");
    repo.setup(ALL).ok();
    earlier.run(&["deposit", "a", "Astray", "--db", &earlier.absolute("stigmergy.db")]).ok();
    repo.replace(".claude/settings.local.json", "hook claude", "hook claude --guard off");
    let warnings = findings(&repo, "warning");
    assert_has(&warnings, &format!("stigmergy-mcp import {}", earlier.absolute("stigmergy.db")));
    ["git add .mcp.json", "earlier lacks the settings", "--guard MODE"]
        .iter()
        .for_each(|part| assert_has(&warnings, part));
    assert_eq!(findings(&repo, "fault"), "");
}

#[test]
fn a_launcher_or_a_temporary_copy_on_path_earns_advice() {
    let repo = healthy();
    let said_with = |folder: &Path| {
        let path = env::join_paths([folder, &repo.bin()]).unwrap();
        ["init", "doctor"].map(|command| Run::of(repo.command(&[command]).env("PATH", &path), b"").ok())
    };
    let copy_in = |folder: &str| {
        let folder = repo.dir(folder).path;
        fs::hard_link(repo.bin().join("stigmergy-mcp"), folder.join("stigmergy-mcp")).unwrap();
        folder
    };
    repo.write("../uv/CACHEDIR.TAG", "");
    ["../tool/CACHEDIR.TAG", "../tool/pyvenv.cfg"].iter().for_each(|file| repo.write(file, ""));
    let temporary = ["../uv/archive-v0/x/bin", "../_npx/x/node_modules/.bin"].map(copy_in);
    let lasting = copy_in("../tool/bin");
    assert_has(&said_with(&temporary[0])[1], "0 warnings");

    fs::remove_file(repo.bin().join("stigmergy-mcp")).unwrap();
    assert_has(&said_with(&lasting)[1], "0 warnings");
    for said in temporary.iter().flat_map(|folder| said_with(folder)) {
        assert_has(&said, "only a temporary copy");
        assert_has(&said, "copy the native binary");
    }
    repo.script("stigmergy-mcp", &format!("# as node would\nexec '{BINARY}' \"$@\""));
    said_with(&repo.bin()).iter().for_each(|said| assert_has(said, "is a launcher script"));
}
