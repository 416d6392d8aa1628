//! How often the hooks ask git, and what they do when it does not answer.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{footprints, pair, sh};
use crate::support::{Dir, Run, assert_has, assert_lacks};

const LOGGING: &str = r#"echo "$@" >> ../calls; exec git "$@""#;
const FAILING: &str = r#"case "$*" in *status*) echo status >> ../calls; exit 128;; esac; exec git "$@""#;

/// How many a stand-in has seen since this was last asked.
fn statuses(repo: &Dir) -> usize {
    let calls = std::fs::read_to_string(repo.join("../calls")).unwrap_or_default();
    repo.write("../calls", "");
    calls.matches("status").count()
}

/// Runs a hook with a stand-in for git first on the PATH.
fn run_with_git(repo: &Dir, script: &str, event: &str, command: &str) -> Run {
    repo.write("../bin/git", format!("#!/bin/sh\nPATH=${{PATH#*:}}\n{script}\n"));
    std::fs::set_permissions(repo.join("../bin/git"), PermissionsExt::from_mode(0o755)).unwrap();
    let payload = json!({"hook_event_name": event, "session_id": "aaaa", "cwd": repo.path, "tool_name": "Bash",
        "tool_input": {"command": command}});
    let path = format!("{}:{}", repo.absolute("../bin"), std::env::var("PATH").unwrap());
    Run::of(repo.command(&["hook", "claude"]).env("PATH", path), payload.to_string().as_bytes())
}

fn with_git(repo: &Dir, script: &str, event: &str, command: &str) -> String {
    run_with_git(repo, script, event, command).ok()
}

#[test]
fn a_command_that_changes_nothing_costs_one_status_at_most_and_leaves_the_index_alone() {
    let (repo, ..) = pair();
    assert!(sh(&repo, "touch src/a.rs; echo x >> src/b.rs"));
    let index = std::fs::read(repo.join(".git/index")).unwrap();
    for command in ["ls", "make"] {
        for event in ["PreToolUse", "PostToolUse"] {
            assert_eq!(with_git(&repo, LOGGING, event, command), "");
        }
    }
    assert!(statuses(&repo) <= 1);
    assert_eq!(std::fs::read(repo.join(".git/index")).unwrap(), index);
}

#[test]
fn a_git_that_fails_is_admitted_once() {
    let (repo, ..) = pair();
    let hook = |event, command| with_git(&repo, FAILING, event, command);
    hook("PreToolUse", "make > src/a.rs");
    repo.write("src/a.rs", "made\n");
    assert_has(&hook("PostToolUse", "make > src/a.rs"), "could not see what this command changed");
    assert_eq!(footprints(&repo), ["aaaa src/a.rs"]);
    hook("PreToolUse", "make");
    assert_lacks(&hook("PostToolUse", "make"), "could not see");
    assert_has(&hook("PreToolUse", "git add -A"), "could not ask git");
}

#[test]
fn a_removed_definition_adds_no_status() {
    let (repo, agent, _) = pair();
    repo.write("src/a.rs", "fn load_user() {}\n");
    repo.commit();
    let _others = ["one", "two", "three"].map(|name| repo.worktree(name));
    agent.runs("echo > src/a.rs");
    for command in ["make", "ls"] {
        for event in ["PreToolUse", "PostToolUse"] {
            assert_eq!(with_git(&repo, LOGGING, event, command), "");
        }
        assert!(statuses(&repo) <= 1, "{command}");
    }
}

#[test]
fn a_refusal_waits_for_one_status_only() {
    let (repo, _, other) = pair();
    other.appends("src/a.rs");
    assert_has(&with_git(&repo, LOGGING, "PreToolUse", "git stash"), "Not applied");
    assert_eq!(statuses(&repo), 1);
}

#[test]
fn what_a_hook_could_not_see_is_found_at_the_next_event() {
    // The second ends the hook itself, as its deadline would.
    for failure in [FAILING, r#"case "$*" in *status*) kill $PPID; exit;; esac; exec git "$@""#] {
        let (repo, agent, other) = pair();
        agent.announce("make");
        repo.write("src/a.rs", "made\n");
        run_with_git(&repo, failure, "PostToolUse", "make");
        // The disk's clock may lag by a tick.
        std::thread::sleep(std::time::Duration::from_millis(50));
        repo.write("src/b.rs", "later, by hand\n");
        assert_eq!(footprints(&repo), [""; 0]);
        agent.read("README.md");
        assert_eq!(footprints(&repo), ["aaaa src/a.rs"]);
        assert_has(&other.considers("git add -A"), "still active): src/a.rs\n");
    }
}

#[test]
fn a_git_that_keeps_failing_is_asked_again_only_three_times() {
    let (repo, agent, _) = pair();
    agent.announce("make");
    repo.write("src/a.rs", "made\n");
    with_git(&repo, FAILING, "PostToolUse", "make");
    (0..5).for_each(|_| drop(with_git(&repo, FAILING, "PostToolUse", "ls")));
    assert_eq!(statuses(&repo), 4);
}
