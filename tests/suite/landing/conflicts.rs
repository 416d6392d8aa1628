//! What `conflicts` prints in a busy clone, and for revisions that are named.

use super::{branch, commit, paste, project, set};
use crate::support::{Dir, assert_has, assert_lacks};

/// Writes a branch's own first line into the changelog.
fn log_change(dir: &Dir, name: &str) {
    dir.write("CHANGES.md", format!("- {name}\n- old\n"));
    commit(dir, "Log the change");
}

fn project_with_a_changelog() -> Dir {
    let repo = project();
    repo.write("CHANGES.md", "- old\n");
    commit(&repo, "Start a changelog");
    repo
}

#[test]
fn the_text_is_about_local_work_and_the_json_about_everything() {
    let repo = project_with_a_changelog();
    for (name, line) in [("mine", 10), ("near", 10), ("far-1", 40), ("far-2", 40)] {
        log_change(&branch(&repo, name, line), name);
    }
    let push_away =
        "git update-ref refs/remotes/origin/$b $b && git worktree remove ../$b && git branch -D $b";
    paste(&repo, &format!("for b in near far-1 far-2; do {push_away}; done")).ok();

    let text = repo.run(&["conflicts"]).stdout;
    assert_has(&text, "mine  origin/near  content  list.txt:10\nQuiet files: CHANGES.md (3 pairs)\n");
    assert_has(&text, "Not shown: 2 other branches and 4 other conflicts.");
    assert_lacks(&text, "far-");
    assert_eq!(repo.run(&["conflicts", "--all"]).stdout.matches("  content  ").count(), 8);
    assert_eq!(repo.run(&["conflicts", "--json"]).stdout.matches("\"between\"").count(), 8);
}

#[test]
fn changelogs_do_not_decide_the_order() {
    let repo = project_with_a_changelog();
    let wide = branch(&repo, "wide", 5);
    for line in [15, 25] {
        set(&wide, line, "wide");
    }
    commit(&wide, "Go on");
    for (name, line) in [("x1", 5), ("x2", 15), ("x3", 25), ("x4", 40), ("x5", 50)] {
        log_change(&branch(&repo, name, line), name);
    }
    assert_has(&repo.run(&["conflicts"]).stdout, ", wide\n");
}

#[test]
fn any_revision_can_be_named_and_a_pair_shows_what_git_hides() {
    let repo = project();
    for name in ["a", "b"] {
        let worktree = branch(&repo, name, 10);
        worktree.git(&["tag", &format!("old-{name}")]);
        set(&worktree, 10, "item 10");
        worktree.write(&format!("migrations/003_{name}.sql"), name);
        commit(&worktree, "Migrate instead");
    }
    let run = repo.run(&["conflicts", "old-a", "b~1"]);
    assert_has(&run.stdout, "list.txt:10  content");
    assert_eq!(run.code, Some(1));
    assert_has(&repo.run(&["conflicts", "a", "b"]).ok(), "both take the number 003");
    assert_eq!(repo.json(&["conflicts", "a", "b"])["findings"][0]["kind"], "number");
}

#[test]
fn a_detached_checkout_counts_once() {
    let repo = project();
    branch(&repo, "a", 10);
    branch(&repo, "b", 10);
    paste(&repo, "git clone -q . ../ci && git -C ../ci checkout -q --detach origin/a").ok();
    assert_eq!(repo.dir("../ci").run(&["conflicts", "--json"]).stdout.matches("\"between\"").count(), 1);
}
