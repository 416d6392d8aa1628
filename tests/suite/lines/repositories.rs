//! Unusual repositories and worktrees.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::{FILE, NONE, numbered, pair, project};
use crate::{
    hooks::Agent,
    support::{Dir, Run, assert_has},
};

const A_AND_B: [&str; 1] = ["a b content src/list.py:10"];

#[test]
fn sha_256_and_reftable_repositories_are_forecast() {
    // git has had reftables since 2.45. An older one ignores the variable, and uses files again.
    for (variable, value) in [("GIT_DEFAULT_HASH", "sha256"), ("GIT_DEFAULT_REF_FORMAT", "reftable")] {
        let repo = Dir::plain();
        crate::support::Run::of(repo.program("git").env(variable, value).args(["init", "-qb", "main"]), b"")
            .ok();
        repo.write(FILE, numbered());
        repo.commit();
        let (a, b) = (repo.worktree("a"), repo.worktree("b"));
        b.set(10, "2");
        assert_eq!(repo.conflicts(), NONE);
        a.set(10, "1").commit();
        assert_eq!(repo.conflicts(), A_AND_B);
    }
}

#[test]
fn detached_locked_missing_and_sparse_worktrees_count_for_what_they_hold() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.set(10, "2").set(20, "2");
    repo.git(&["worktree", "lock", "../a"]);
    assert_eq!(repo.conflicts(), A_AND_B);
    fs::remove_dir_all(&a.path).unwrap();
    repo.worktree("sparse").git(&["sparse-checkout", "set", "docs"]);
    assert_eq!(repo.conflicts(), A_AND_B);
    repo.git(&["worktree", "add", "-q", "--detach", "../loose"]);
    repo.dir("../loose").set(20, "1");
    assert_eq!(repo.conflicts(), [A_AND_B[0], "b loose@detached content src/list.py:20"]);
}

#[test]
fn a_worktree_in_the_middle_of_a_rebase_counts_as_its_branch() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.set(10, "2").commit();
    a.git_stops(&["rebase", "b"]);
    assert_eq!(repo.conflicts(), A_AND_B);
}

fn clone_with_branches(option: &str) -> Dir {
    let (origin, a, b) = pair();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    a.set(10, "1").commit();
    b.set(10, "2").commit();
    let url = format!("file://{}", origin.path.display());
    origin.git(&["clone", "-q", "--no-single-branch", option, &url, "../clone"]);
    origin.dir("../clone")
}

#[test]
fn where_no_forecast_can_be_made_it_says_so_and_fetches_nothing() {
    for (option, reason) in [("--depth=1", "no commit in common"), ("--filter=blob:none", "partial clone")] {
        let clone = clone_with_branches(option);
        let before = files_in(&clone.join(".git"));
        let run = clone.run(&["conflicts"]);
        assert_has(&run.stderr, reason);
        assert_has(&run.stdout, "among what could be compared");
        assert_eq!(files_in(&clone.join(".git")), before);

        // Work that starts in the clone is forecast all the same.
        clone.worktree("c").set(20, "1").commit();
        clone.worktree("d").set(20, "2");
        assert_eq!(clone.forecast(&["c", "d"])["conflicts"][0]["from"], 20);
    }
}

#[test]
fn an_unrelated_history_is_said_to_be_one() {
    let repo = project();
    let other = repo.worktree("other");
    other.git(&["checkout", "-q", "--orphan", "pages"]);
    other.set(10, "1").commit();
    assert_has(&repo.run(&["conflicts"]).stderr, "no commit in common with pages");
}

#[test]
fn looking_changes_nothing() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.set(10, "2");
    // The index is out of date for this file, and a plain `git status` would rewrite it.
    a.write("README.md", "// README.md\n");
    let before = files_in(repo.path.parent().unwrap());
    assert_eq!(repo.conflicts(), A_AND_B);
    assert_eq!(files_in(repo.path.parent().unwrap()), before);
}

/// Our own cache is left out.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| !path.ends_with(".git/stigmergy/cache"));
    let inside = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(path, bytes)]),
        Err(_) => files_in(&path),
    };
    paths.flat_map(inside).collect()
}

#[cfg(unix)]
#[test]
fn before_the_first_commit_a_warm_hook_starts_no_git() {
    let repo = Dir::plain();
    repo.git(&["init", "--quiet"]);
    repo.write("a.txt", "New\n");
    repo.make_store();
    // Stamps are trusted only once the clock has moved on.
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert_eq!(Agent::new(&repo, "agent").before_edit("a.txt"), "");

    let payload = json!({"hook_event_name": "PreToolUse", "session_id": "agent", "cwd": repo.join("."),
        "tool_name": "Edit", "tool_input": {"file_path": "a.txt"}});
    let mut hook = repo.command(&["hook", "claude"]);
    assert_eq!(Run::of(hook.env("GIT_TRACE", repo.join("trace")), payload.to_string().as_bytes()).ok(), "");
    assert!(!repo.join("trace").exists());
}
