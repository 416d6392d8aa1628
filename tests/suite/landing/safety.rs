//! No state and no next step may cost anyone their work.

use serde_json::Value;

use super::{FILE, branch, commit, project, row, set, squash};
use crate::support::{Dir, assert_has};

#[test]
fn the_same_line_in_another_place_has_not_landed() {
    let repo = project();
    let guard = |dir: &Dir, line: usize| {
        set(dir, line, &format!("guarded\nitem {line}"));
        commit(dir, "Guard an item");
    };
    guard(&repo.worktree("late"), 10);
    guard(&repo, 40);
    assert_eq!(row(&repo, "late")["state"], "ready");
}

#[test]
fn a_branch_that_landed_with_changes_is_never_deleted_unseen() {
    let repo = project();
    let large = repo.worktree("large");
    (1..20).for_each(|line| drop(set(&large, 2 * line, &format!("large {line}"))));
    commit(&large, "Change much");
    repo.git(&["merge", "-q", "--squash", "large"]);
    set(&repo, 2, "from review");
    commit(&repo, "Change much");
    repo.git(&["worktree", "remove", "../large"]);
    let landed = row(&repo, "large");
    assert_eq!((&landed["state"], &landed["next"]), (&Value::from("landed"), &Value::Null));
    assert_has(&repo.run(&["status", "--all"]).ok(), "It landed with changes");
}

#[test]
fn a_reverted_merge_says_how_to_bring_its_work_back() {
    let repo = project();
    branch(&repo, "risky", 10);
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "risky"]);
    repo.git(&["revert", "--no-edit", "-m1", "HEAD"]);
    assert_eq!(row(&repo, "risky")["next"], Value::Null);
    assert_has(&repo.run(&["status"]).ok(), "Its merge was reverted");
}

#[test]
fn a_worktree_that_holds_another_is_not_removed() {
    let repo = project();
    let outer = branch(&repo, "outer", 10);
    repo.write(".git/info/exclude", "nested/\n");
    outer.git(&["worktree", "add", "-q", "nested/inner"]);
    squash(&repo, "outer");
    assert_eq!(row(&repo, "outer")["next"], Value::Null);
}

#[test]
fn a_merge_commit_is_never_rebased_away() {
    let repo = project();
    let going_on = branch(&repo, "going-on", 10);
    branch(&going_on, "side", 30);
    squash(&repo, "going-on");
    set(&going_on, 10, "further");
    commit(&going_on, "Go on");
    going_on.git(&["merge", "-q", "--no-edit", "side"]);
    assert_eq!(row(&repo, "going-on")["next"], "git merge main");
}

#[test]
fn a_branch_stays_stacked_when_its_parent_goes_on() {
    let repo = project();
    let parent = branch(&repo, "parent", 10);
    branch(&parent, "child", 20);
    set(&parent, 30, "more");
    commit(&parent, "Go on");
    assert_eq!(["parent", "child"].map(|name| row(&repo, name)["state"].clone()), ["ready", "stacked"]);
}

#[test]
fn reverted_work_may_land_again() {
    let repo = project();
    let again = branch(&repo, "again", 10);
    squash(&repo, "again");
    repo.git(&["revert", "--no-edit", "HEAD"]);
    again.git(&["reset", "-q", "--hard", "main"]);
    set(&again, 10, "again");
    commit(&again, "Try once more");
    assert_eq!(row(&repo, "again")["state"], "ready");
}

#[test]
fn a_shallow_clone_does_not_look_all_clear() {
    let repo = project();
    branch(&repo, "only", 10);
    let shallow = repo.dir("../shallow");
    shallow.git(&[
        "clone",
        "-q",
        "--depth",
        "1",
        "-b",
        "only",
        &format!("file://{}", repo.path.display()),
        ".",
    ]);
    assert!(shallow.join(FILE).exists());
    shallow.run(&["conflicts"]).fails(2, "git fetch --unshallow");
    assert_has(&shallow.run(&["status"]).stderr, "git fetch --unshallow");
}

#[test]
fn a_file_of_secrets_is_never_added_unseen() {
    let repo = project();
    let work = repo.worktree("work");
    set(&work, 10, "changed");
    assert_has(row(&repo, "work")["next"].as_str().unwrap(), "git add -A");
    work.write(".env", "NAME=value\n");
    assert_has(row(&repo, "work")["next"].as_str().unwrap(), "git add -i");
}
