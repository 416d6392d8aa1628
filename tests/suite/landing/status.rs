use serde_json::{Value, json};

use super::{branch, check, commit, kinds, paste, project, row, rows, set, squash};
use crate::{
    hooks::{Agent, warn},
    support::{Dir, assert_has, assert_lacks},
};

/// Pastes a branch's next step into a shell in `dir`.
#[track_caller]
fn take_next_step(repo: &Dir, name: &str, dir: &Dir) {
    paste(dir, row(repo, name)["next"].as_str().expect("a next step")).ok();
}

#[test]
fn each_branch_has_a_state_and_a_next_step_before_init() {
    let repo = project();
    branch(&repo, "ready", 10);
    branch(&repo, "stuck", 20);
    let done = branch(&repo, "done", 30);
    branch(&branch(&repo, "parent", 40), "child", 50);
    set(&repo.worktree("draft"), 5, "draft");
    repo.worktree("fresh");
    let late = repo.worktree("late");
    late.write("migrations/003_users.sql", "create table users();\n");
    commit(&late, "Add users");
    squash(&repo, "done");
    set(&repo, 20, "main");
    repo.write("migrations/003_orders.sql", "create table orders();\n");
    commit(&repo, "Add orders");

    let table = Vec::from_iter(
        rows(&repo).iter().map(|row| json!([row["name"], row["state"], row["behind"], row["next"]])),
    );
    let expected = json!([
        ["parent", "ready", 2, null],
        ["ready", "ready", 2, null],
        ["child", "stacked", 2, null],
        ["stuck", "conflicts", 2, "git merge main"],
        ["late", "breaks", 2, "stigmergy-mcp check"],
        ["draft", "uncommitted", 2, "git add -A && git commit -e -m draft"],
        ["fresh", "landed", 2, null],
        ["done", "landed", 2, format!("git worktree remove {}", done.path.display())],
    ]);
    assert_eq!(json!(table), expected);
    let text = repo.run(&["status"]).ok();
    assert_has(
        &text,
        "stuck   conflicts    2 behind  just now  Work on stuck\n    git would stop in list.txt. Next: git merge main\n",
    );
    assert_has(&text, "fresh   no work yet  2 behind\n");
    assert_has(&text, "It waits for parent.");
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_stack_is_rebased_past_its_squashed_parent() {
    // The child changes its parent's line again, which conflicts, or another line, which does not.
    for (line, state) in [(10, "conflicts"), (30, "ready")] {
        let repo = project();
        let child = branch(&branch(&repo, "parent", 10), "child", line);
        squash(&repo, "parent");
        assert_eq!(row(&repo, "child")["state"], state);
        take_next_step(&repo, "child", &child);
        assert_eq!(child.git(&["log", "--format=%s", "main..child"]), "Work on child\n");
        assert_eq!((&row(&repo, "child")["next"], kinds(&check(&child, &[]))), (&Value::Null, String::new()));
    }
}

#[test]
fn a_landed_worktree_and_then_its_branch_go_whatever_they_are_called() {
    let (repo, name) = (project(), "it's;$(touch${IFS}ran)");
    repo.git(&["worktree", "add", "-q", "-b", name, "../a b'c"]);
    let worktree = repo.dir("../a b'c");
    set(&worktree, 10, "odd");
    commit(&worktree, "Odd");
    squash(&repo, name);
    take_next_step(&repo, name, &worktree);
    assert!(!worktree.path.exists());
    take_next_step(&repo, name, &repo);
    assert_eq!((rows(&repo), repo.join("ran").exists()), (vec![], false));
}

#[test]
fn a_landed_worktree_stays_while_it_is_in_use() {
    let repo = project();
    repo.make_store();
    let done = branch(&repo, "done", 10);
    squash(&repo, "done");
    repo.git(&["worktree", "lock", "../done"]);
    assert_eq!(row(&repo, "done")["next"], Value::Null);
    repo.git(&["worktree", "unlock", "../done"]);
    let agent = Agent::new(&done, "author");
    agent.event("SessionStart");
    assert_eq!(row(&repo, "done")["next"], Value::Null);
    agent.event("SessionEnd");
    assert_has(row(&repo, "done")["next"].as_str().unwrap(), "git worktree remove");
}

#[test]
fn a_landed_branch_in_the_main_worktree_gives_way_to_the_default_branch() {
    let repo = project();
    repo.git(&["switch", "-qc", "done"]);
    set(&repo, 10, "done");
    commit(&repo, "Done");
    repo.git(&["branch", "-f", "main", "done"]);
    take_next_step(&repo, "done", &repo);
    assert_eq!(repo.git(&["branch", "--show-current"]), "main\n");
}

#[test]
fn the_next_step_reaches_the_conflict_from_wherever_the_branch_is() {
    let repo = project();
    let dirty = branch(&repo, "dirty", 10);
    set(&dirty, 40, "more");
    branch(&repo, "idle", 10);
    repo.git(&["worktree", "remove", "../idle"]);
    set(&repo, 10, "main");
    commit(&repo, "Change it too");
    for (name, dir) in [("dirty", &dirty), ("idle", &repo)] {
        assert_has(&paste(dir, row(&repo, name)["next"].as_str().unwrap()).stdout, "CONFLICT");
        assert_eq!(dir.git(&["branch", "--show-current"]).trim(), name);
        assert_eq!(row(&repo, name)["next"], "git status");
    }
}

#[test]
fn a_busy_day_fits_in_forty_lines_and_all_lists_the_rest() {
    let repo = project();
    let (source, base) = (repo.worktree("source"), repo.git(&["rev-parse", "HEAD"]));
    let script = format!(
        "for n in $(seq 10 39); do git reset -q --hard {base} && sed -i.old \"s/^item $n$/remote $n/\" list.txt && \
         git commit -qam \"Change $n\" && git update-ref refs/remotes/origin/pr-$n HEAD; done && rm list.txt.old",
        base = base.trim()
    );
    paste(&source, &script).ok();
    source.git(&["reset", "-q", "--hard", "main"]);
    assert_has(&repo.run(&["status"]).ok(), "origin/pr-10  ready");
    for line in [12, 20, 28, 45, 50, 55] {
        branch(&repo, &format!("local-{line}"), line);
    }
    for number in 0..8 {
        repo.run(&["deposit", "src/a.rs", &format!("Strong {number}"), "--intensity", "1"]).ok();
        repo.run(&["claim", &format!("task-{number}")]).ok();
    }
    warn(&repo, "src/b.rs", "Weak but dangerous");

    let text = repo.run(&["status"]).ok();
    assert!(text.lines().count() <= 40, "{text}");
    assert_has(&text, "conflicts with local-12");
    assert_has(&text, "Not shown: 26 remote branches (5 in conflict with local work).");
    assert!(text.find("Weak but dangerous").unwrap() < text.find("Strong").unwrap(), "{text}");
    let all = repo.run(&["status", "--all"]).ok();
    assert_eq!((all.matches("origin/pr-").count(), all.matches("task-").count()), (30, 8));
}

#[test]
fn the_last_hook_and_its_guard_are_shown() {
    let repo = project();
    repo.make_store();
    assert_has(&repo.run(&["status"]).ok(), "none has run here");
    Agent { guard: "always", ..Agent::new(&repo, "first") }.event("SessionStart");
    assert_has(&repo.run(&["status"]).ok(), "ran just now, guard always");
    assert_eq!(repo.json(&["status"])["hooks"][0]["guard"], "always");
}

#[test]
fn a_subject_shows_no_credential_and_moves_no_cursor() {
    let repo = project();
    commit(&branch(&repo, "a", 10), "Clear \u{1b}[2Jthe \u{9b}screen");
    commit(&branch(&repo, "b", 20), &format!("Use ghp_{}", "a1B2c3D4".repeat(5)));
    let text = repo.run(&["status"]).ok();
    assert_has(&text, "Clear [2Jthe screen");
    assert_lacks(&text, "a1B2c3D4");
}

#[test]
fn an_unrelated_history_is_one_remark_on_its_own_row() {
    let repo = project();
    branch(&repo, "healthy", 10);
    paste(&repo, "git branch pages $(git commit-tree -m Pages HEAD:src)").ok();
    let run = repo.run(&["status"]);
    assert_lacks(&run.stderr, "pages");
    assert_has(&run.ok(), "no commit in common");
    assert_eq!(
        (&row(&repo, "healthy")["state"], &row(&repo, "pages")["next"]),
        (&json!("ready"), &Value::Null)
    );
}

#[test]
fn capital_c_runs_a_command_in_another_directory() {
    let (repo, outside) = (project(), Dir::plain());
    branch(&repo, "a", 10);
    let root = repo.absolute("");
    assert_eq!(outside.json(&["-C", &root, "status"])["branches"][0]["name"], "a");
    assert_eq!(check(&outside, &["a", "-C", &root])["ok"], true);
    outside.run(&["-C", "nowhere", "status"]).fails(2, "cannot enter nowhere");
    outside.run(&["-C", "nowhere", "hook", "claude"]).fails(0, "cannot enter nowhere");
}

#[cfg(target_os = "linux")]
#[test]
fn the_programs_name_alone_shows_status_in_a_terminal() {
    let repo = project();
    branch(&repo, "a", 10);
    assert_has(&paste(&repo, "script -qec stigmergy-mcp /dev/null").ok(), "Work on a");
}

#[test]
fn a_stack_that_lands_in_two_squashes_has_landed_although_it_merged_the_default_branch() {
    let repo = project();
    let child = branch(&branch(&repo, "parent", 10), "child", 20);
    for (line, name) in [(30, "merge"), (40, "parent"), (50, "child")] {
        set(&repo, line, "main");
        commit(&repo, "Go on");
        if name == "merge" { drop(child.git(&["merge", "--no-edit", "main"])) } else { squash(&repo, name) }
    }
    assert_eq!(row(&repo, "child")["state"], "landed");
}

#[test]
fn the_next_step_merges_whichever_of_two_diverged_default_branches_conflicts() {
    let repo = project();
    branch(&repo, "pushed", 10);
    paste(&repo, "git update-ref refs/remotes/origin/main pushed && git worktree remove ../pushed").ok();
    branch(&repo, "a", 10);
    branch(&repo, "b", 30);
    set(&repo, 30, "main");
    commit(&repo, "Not pushed");
    assert_eq!(
        [&row(&repo, "a")["next"], &row(&repo, "b")["next"]],
        ["git merge origin/main", "git merge main"]
    );
}

#[test]
fn what_the_default_branch_has_committed_is_no_local_work() {
    let repo = project();
    for (name, line) in [("stale", 10), ("near", 30)] {
        branch(&repo, name, line);
        let push_away =
            format!("git worktree remove ../{name} && git update-ref refs/remotes/origin/{name} {name}");
        paste(&repo, &format!("{push_away} && git branch -D {name}")).ok();
    }
    set(&repo, 10, "main");
    commit(&repo, "Change it too");
    repo.write("README.md", "edited\n");
    let text = repo.run(&["status"]).ok();
    assert_has(&text, "main has uncommitted changes in README.md\nNot shown: 2 remote branches.");
    set(&repo, 30, "main");
    assert_has(&repo.run(&["status"]).ok(), "origin/near  ready");
}

#[test]
fn a_worktree_whose_work_has_faded_is_named() {
    let repo = project();
    let old = branch(&repo, "old", 10);
    paste(&old, "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --amend --no-edit").ok();
    assert_has(&repo.run(&["status"]).ok(), "Not landed, and idle for longer than fade_days: old\n");
}
