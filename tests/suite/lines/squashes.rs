//! After a squash or a pick, what has landed is left out, and all else gets git's own answer.

use serde_json::json;

use super::{FILE, NONE, hooked, pair};
use crate::{
    hooks::Agent,
    support::{Dir, assert_has, assert_lacks},
};

impl Dir {
    fn squash(&self, branch: &str) {
        self.git(&["merge", "-q", "--squash", branch]);
        self.commit_as("Squash a branch");
    }

    /// git stops at this pair, and so says the forecast, whether or not the two are named.
    #[track_caller]
    fn assert_both_stop(&self, [one, other]: [&str; 2]) {
        self.git_stops(&["merge-tree", "--write-tree", one, other]);
        assert_ne!(self.forecast(&[one, other])["conflicts"], json!([]));
        assert_has(&self.conflicts().join("\n"), &format!("{one} {other} "));
    }
}

#[test]
fn a_branch_that_goes_on_after_its_squash_conflicts_with_the_echo() {
    let (repo, a, _) = pair();
    a.set(10, "1").commit();
    repo.squash("a");
    assert_eq!(repo.line_names(), NONE);
    a.set(10, "2").commit();
    repo.assert_both_stop(["a", "main"]);
}

#[test]
fn a_stack_conflicts_with_its_parents_squash() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.git(&["merge", "-q", "a"]);
    b.set(10, "2").commit();
    repo.squash("a");
    repo.assert_both_stop(["b", "main"]);
}

#[test]
fn a_squashed_branch_that_goes_on_elsewhere_meets_later_changes_to_its_lines() {
    let (repo, a, _) = pair();
    a.set(10, "1").commit();
    repo.squash("a");
    repo.set(10, "2").commit();
    assert_eq!(repo.conflicts(), NONE);
    assert_eq!(repo.forecast(&["a", "main"])["conflicts"][0]["path"], FILE);
    a.write("README.md", "More\n");
    a.commit();
    repo.assert_both_stop(["a", "main"]);
}

#[test]
fn a_picked_commit_conflicts_with_a_change_beside_its_origin() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.git(&["cherry-pick", "-x", "a"]);
    b.set(20, "1").commit();
    a.set(11, "1").commit();
    repo.assert_both_stop(["a", "b"]);
}

#[test]
fn a_moved_folder_meets_a_file_that_has_landed_in_it() {
    let (repo, a, _) = pair();
    a.git(&["mv", "src/auth", "src/login"]);
    a.commit();
    repo.write("src/auth/new.ts", "new\n");
    repo.commit();
    repo.assert_both_stop(["a", "main"]);
    assert_eq!(repo.conflicts(), ["a main file location src/auth/new.ts"]);
}

#[test]
fn a_commit_counts_although_its_worktree_has_undone_it() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.set(10, "2").commit();
    b.git(&["restore", "--source", "main", FILE]);
    repo.assert_both_stop(["a", "b"]);
}

#[test]
fn two_branches_with_one_change_each_conflict_with_a_third() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit_as("One");
    b.set(10, "1").commit_as("The same");
    repo.worktree("c").set(10, "2").commit();
    assert_eq!(repo.conflicts(), ["a c content src/list.py:10", "b c content src/list.py:10"]);
}

#[test]
fn a_release_that_consumes_a_changeset_revives_no_branch() {
    let (repo, a, _) = pair();
    a.set(10, "1").write(".changeset/fix.md", "A fix\n");
    a.commit();
    repo.squash("a");
    repo.git(&["rm", "-rq", ".changeset"]);
    repo.commit_as("Version the packages");
    assert_eq!(repo.line_names(), NONE);
}

#[test]
fn a_squash_with_a_small_change_from_review_has_landed() {
    let (repo, a, _) = pair();
    (4..28).step_by(2).for_each(|line| _ = a.set(line, "'retry'"));
    a.commit();
    repo.git(&["merge", "-q", "--squash", "a"]);
    repo.set(10, "'retry after a pause'").commit();
    assert_eq!(repo.line_names(), NONE);
}

#[test]
fn a_small_branch_on_a_large_landed_one_is_still_work() {
    let (repo, a, _) = pair();
    (2..28).for_each(|line| _ = a.set(line, "'retry'"));
    a.commit();
    a.worktree("child").set(30, "'one more'").commit();
    repo.squash("a");
    assert_eq!(repo.line_names(), ["child"]);
}

#[test]
fn a_leftover_copy_of_a_landed_change_is_in_nobodys_way() {
    let (repo, a, _) = hooked();
    a.set(10, "1");
    repo.set(10, "1").commit();
    let edit = json!({"file_path": FILE, "old_string": "value_10 = 1\n", "new_string": "value_10 = 2\n"});
    assert_eq!(Agent::new(&repo.worktree("c"), "agent-c").tool("PreToolUse", "Edit", edit), "");
}

#[test]
fn a_landed_change_is_named_by_the_commit_that_made_it() {
    let (repo, _, agent) = hooked();
    repo.set(10, "1").commit_as("Fix the rounding");
    repo.set(25, "1").commit_as("Mend a typo");
    let told = agent.would_set(10, "2");
    assert_has(&told, "Fix the rounding");
    assert_lacks(&told, "Mend a typo");
}

#[test]
fn the_subject_of_a_merge_is_no_intent() {
    let (repo, a, _) = pair();
    a.set(10, "1").commit_as("Add paging");
    repo.set(25, "1").commit();
    a.git(&["merge", "-q", "--no-edit", "main"]);
    assert_eq!(repo.forecast(&[])["lines"][0]["intent"], "Add paging");
}
