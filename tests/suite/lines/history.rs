//! Which lines count, and whose a change is.

use std::{fs::File, time::UNIX_EPOCH};

use super::{FILE, NONE, numbered, pair, project};
use crate::hooks::Agent;

const A_AND_B: [&str; 1] = ["a b content src/list.py:10"];

#[test]
fn work_stops_counting_when_a_commit_undoes_it() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.set(10, "2");
    assert_eq!(repo.conflicts(), A_AND_B);
    a.set(10, "10");
    assert_eq!(repo.conflicts(), A_AND_B);
    a.commit();
    assert_eq!(repo.line_names(), ["b"]);
    assert_eq!(repo.conflicts(), NONE);
}

#[test]
fn landed_work_is_the_default_branchs_however_it_landed() {
    let ways: [&[&[&str]]; 3] = [
        &[&["merge", "--no-edit", "a"]],
        &[&["merge", "--squash", "a"], &["commit", "-m", "Squashed"]],
        &[&["cherry-pick", "main..a"]],
    ];
    for commands in ways {
        let (repo, a, b) = pair();
        a.set(10, "1").commit();
        a.set(10, "2").set(11, "2").commit();
        repo.set(25, "'meanwhile'").commit();
        commands.iter().for_each(|command| drop(repo.git(command)));
        repo.set(10, "'later'").commit();
        assert_eq!(repo.line_names(), NONE, "{commands:?}");
        assert_eq!(repo.conflicts(), NONE);

        b.set(10, "3");
        assert_eq!(repo.conflicts(), ["b main content src/list.py:10"]);
        // What the branch does afterwards is its own again.
        a.set(18, "4");
        b.set(18, "5");
        let mut expected = vec!["a b content src/list.py:18", "b main content src/list.py:10"];
        // Unless it was merged, git will then stop at the echo of its landed lines.
        if commands[0] != ["merge", "--no-edit", "a"] {
            expected.insert(1, "a main content src/list.py:10");
        }
        assert_eq!(repo.conflicts(), expected);
    }
}

#[test]
fn going_back_to_an_old_version_has_not_landed() {
    let repo = project();
    repo.set(10, "1").commit();
    let (a, b) = (repo.worktree("a"), repo.worktree("b"));
    repo.set(25, "1").commit();
    a.set(10, "10").commit();
    b.set(10, "2");
    assert_eq!(repo.conflicts(), A_AND_B);
}

#[test]
fn work_fades_without_a_commit_or_an_edit_but_the_default_branch_never_does() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit_long_ago();
    repo.set(20, "1").commit_long_ago();
    b.set(10, "2").set(20, "2");
    let with_main = "b main content src/list.py:20";
    assert_eq!(repo.conflicts(), [with_main]);
    a.write("README.md", "Awake\n");
    assert_eq!(repo.conflicts(), [A_AND_B[0], with_main]);
    File::options().write(true).open(a.join("README.md")).unwrap().set_modified(UNIX_EPOCH).unwrap();
    assert_eq!(repo.conflicts(), [with_main]);
    assert_eq!(repo.forecast(&["a", "b"])["conflicts"][0]["path"], FILE);
}

#[test]
fn a_stack_shares_its_parents_conflict_and_a_landed_change_is_the_default_branchs() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    let above = a.worktree("above");
    above.set(25, "1").commit();
    repo.set(20, "1").commit();
    repo.worktree("newer").set(4, "1").commit();
    b.set(10, "2").set(20, "2");
    assert_eq!(
        repo.conflicts(),
        [A_AND_B[0], "above b content src/list.py:10", "b main content src/list.py:20"]
    );

    // A stack may rewrite the lines of the branch below it.
    b.git(&["checkout", "."]);
    above.set(10, "3");
    assert_eq!(repo.conflicts(), NONE);
}

#[test]
fn a_branch_and_its_upstream_are_one_line_and_the_newer_default_counts() {
    let origin = project();
    origin.git(&["clone", "-q", ".", "../clone"]);
    let clone = origin.dir("../clone");
    let a = clone.worktree("a");
    a.set(10, "1").commit();
    a.git(&["push", "-q", "-u", "origin", "a"]);
    a.set(10, "2").git(&["commit", "-qa", "--amend", "-m", "Again"]);
    assert_eq!(clone.line_names(), ["a"]);

    origin.set(10, "3").commit();
    origin.worktree("theirs").set(20, "1").commit();
    clone.git(&["fetch", "-q"]);
    a.set(20, "2").set(5, "2");
    let mut expected = vec!["a origin/main content src/list.py:10", "a origin/theirs content src/list.py:20"];
    assert_eq!(clone.conflicts(), expected);
    clone.set(5, "1").commit();
    expected.insert(0, "a main content src/list.py:5");
    assert_eq!(clone.conflicts(), expected);
}

#[test]
fn an_upstream_to_which_someone_else_has_pushed_counts_although_it_has_diverged() {
    let origin = project();
    let teammate = origin.worktree("a");
    teammate.set(5, "1").commit();
    origin.git(&["clone", "-q", ".", "../clone"]);
    let clone = origin.dir("../clone");
    clone.git(&["checkout", "-q", "a"]);
    teammate.set(10, "1").commit();
    clone.set(10, "2").commit();
    clone.git(&["fetch", "-q"]);
    assert_eq!(clone.conflicts(), ["a origin/a content src/list.py:10"]);
    clone.git(&["merge", "-q", "--no-edit", "-X", "ours", "origin/a"]);
    clone.git(&["reset", "-q", "--soft", "origin/main"]);
    clone.commit();
    assert_eq!(clone.line_names(), ["a"]);

    // Another's commit that the branch once held is still there to be merged.
    teammate.set(20, "1").git(&["commit", "-qam", "Theirs", "--author", "Other <other@example.invalid>"]);
    clone.git(&["fetch", "-q"]);
    clone.git(&["reset", "-q", "--hard", "origin/a"]);
    clone.git(&["reset", "-q", "--hard", "HEAD~1"]);
    clone.set(20, "2").commit();
    assert_eq!(clone.conflicts(), ["a origin/a content src/list.py:20"]);
}

#[test]
fn work_that_was_squashed_and_then_reverted_counts_again() {
    let (repo, a, _) = pair();
    a.set(10, "1").commit();
    repo.git(&["merge", "-q", "--squash", "a"]);
    repo.commit_as("Squashed");
    repo.set(25, "1").commit();
    assert_eq!(repo.line_names(), NONE);
    repo.git(&["revert", "--no-edit", "HEAD~1"]);
    let c = repo.worktree("c");
    c.set(10, "2");
    assert_eq!(repo.conflicts(), ["a c content src/list.py:10"]);
    c.commit();
    assert_eq!(repo.conflicts(), ["a c content src/list.py:10"]);
    repo.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(repo.conflicts(), ["c main content src/list.py:10"]);
}

#[test]
fn landed_work_stays_landed_when_its_lines_are_moved() {
    let (repo, a, _) = pair();
    a.write(FILE, format!("import os\n{}", numbered()));
    a.commit();
    repo.git(&["merge", "-q", "--squash", "a"]);
    repo.commit_as("Squashed");
    repo.write(FILE, format!("{}import os\n", numbered()));
    repo.commit();
    assert_eq!(repo.line_names(), NONE);
}

#[test]
fn a_worktree_whose_folder_is_gone_counts_for_its_commits_even_if_it_is_detached() {
    let (repo, a, b) = pair();
    repo.make_store();
    a.git(&["checkout", "-q", "--detach"]);
    a.set(10, "1").commit();
    b.set(10, "2");
    // Only a look at refs that have rested is kept.
    std::thread::sleep(std::time::Duration::from_millis(50));
    Agent::new(&b, "first").event("SessionStart");
    std::fs::remove_dir_all(&a.path).unwrap();
    assert_eq!(repo.conflicts(), ["a@detached b content src/list.py:10"]);
}

#[test]
fn a_line_that_a_conflict_has_stopped_midway_still_conflicts() {
    for verb in ["rebase", "merge"] {
        let (repo, a, _) = pair();
        a.set(10, "1").commit();
        repo.set(10, "2").commit();
        a.git_stops(&[verb, "main"]);
        assert_eq!(repo.conflicts(), ["a main content src/list.py:10"]);
    }
}

#[test]
fn after_a_criss_cross_merge_each_side_may_change_the_others_lines() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.set(20, "1").commit();
    a.git(&["merge", "--no-edit", "b"]);
    b.git(&["merge", "--no-edit", "a~1"]);
    a.set(20, "2").commit();
    b.set(10, "2").commit();
    assert_eq!(repo.conflicts(), NONE);
    a.set(10, "3");
    assert_eq!(repo.conflicts(), A_AND_B);
}

#[test]
fn without_a_default_branch_the_main_worktree_is_a_line_like_any_other() {
    let (repo, a, _) = pair();
    repo.git(&["branch", "-m", "trunk"]);
    repo.set(10, "1").commit();
    a.set(10, "2");
    assert_eq!(a.conflicts(), ["a trunk content src/list.py:10"]);
}
