//! Reading git rightly and cheaply: its settings, its odd states, and the processes that are started.

use std::{fs, thread, time::Duration};

use serde_json::json;

use super::{FILE, NONE, hooked, numbered, pair, project};
use crate::{
    hooks::Agent,
    support::{Dir, Run, assert_has, assert_lacks},
};

const A_AND_B: [&str; 1] = ["a b content src/list.py:10"];

impl Dir {
    /// The name of each git command that `conflicts` starts.
    fn git_commands_of_a_forecast(&self) -> Vec<String> {
        // A file's time is trusted only once the clock has moved on.
        thread::sleep(Duration::from_millis(50));
        let trace = self.home().join("trace");
        fs::write(&trace, "").unwrap();
        Run::of(self.command(&["conflicts"]).env("GIT_TRACE", &trace), b"");
        let name = |line: &str| Some(line.split_once("built-in: git ")?.1.split(' ').next()?.to_owned());
        fs::read_to_string(trace).unwrap().lines().filter_map(name).collect()
    }
}

#[test]
fn git_is_started_once_for_each_worktree_and_then_not_at_all_even_without_init() {
    let (repo, a, b) = pair();
    for line in 10..15 {
        a.set(line, "1").commit();
        repo.git(&["branch", &format!("idle-{line}"), "a"]);
        repo.set(line, "2").commit();
    }
    b.set(10, "3");
    let mut commands = repo.git_commands_of_a_forecast();
    commands.sort();
    assert_eq!(commands, ["config", "for-each-ref", "status", "status", "status"]);
    assert_eq!(repo.git_commands_of_a_forecast().iter().filter(|name| *name != "config").count(), 0);
}

#[test]
fn a_rewritten_history_starts_no_git_for_its_files() {
    let (repo, a, _) = pair();
    for (side, text) in [(&repo, "one\n"), (&a, "other\n")] {
        (0..40).for_each(|number| side.write(&format!("{number}.txt"), format!("{number} {text}")));
        side.commit();
    }
    assert_eq!(repo.git_commands_of_a_forecast().len(), 5);
    assert_eq!(repo.conflicts().len(), 40);
}

#[test]
fn no_branch_is_dropped_for_being_one_of_many() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    let tip = a.git(&["rev-parse", "HEAD"]);
    (0..70).for_each(|number| repo.write(&format!(".git/refs/remotes/origin/copy-{number}"), &tip));
    b.set(10, "2");
    assert_eq!(repo.conflicts().len(), 71);
}

#[cfg(unix)]
#[test]
fn a_fresh_file_behind_a_filter_is_no_work_and_the_filter_is_not_run() {
    let repo = project();
    let log = repo.home().join("filtered");
    repo.git(&["config", "filter.large.clean", &format!("touch '{}'; tr a-z A-Z", log.display())]);
    repo.git(&["config", "filter.large.smudge", "tr A-Z a-z"]);
    repo.write(".gitattributes", "*.dat filter=large\n");
    repo.write("model.dat", "weights\n");
    repo.commit();
    let (a, _) = (repo.worktree("a"), repo.worktree("b"));
    a.write("model.dat", "better weights\n");
    a.commit();
    fs::remove_file(&log).unwrap();
    assert_eq!(repo.line_names(), ["a"]);
    assert_eq!(repo.conflicts(), NONE);
    assert!(!log.exists());
}

#[test]
fn a_file_that_is_being_saved_is_not_taken_for_emptied() {
    let (repo, a, b) = pair();
    b.set(10, "2");
    a.write(FILE, "");
    thread::scope(|scope| {
        let forecast = scope.spawn(|| repo.conflicts());
        thread::sleep(Duration::from_millis(150));
        a.write(FILE, numbered());
        assert_eq!(forecast.join().unwrap(), NONE);
    });
}

#[test]
fn a_worktree_that_has_stopped_counts_for_its_commits_and_not_for_its_markers() {
    for verb in ["rebase", "cherry-pick"] {
        let (repo, a, agent) = hooked();
        a.set(10, "'from a'").commit();
        a.set(20, "'not yet replayed'").commit();
        repo.worktree("c").set(10, "'from c'").commit();
        a.git_stops(&[verb, "c"]);
        assert_lacks(&agent.would_set(10, "1"), "<<<<<<<");
        assert_has(&Agent::new(&agent.dir, "later").would_set(20, "1"), "not yet replayed");
    }
}

#[test]
fn in_a_rebase_what_the_default_branch_removed_is_not_the_agents_work() {
    let repo = project();
    repo.write("users.py", "def load_user(name):\n    return name\n");
    repo.commit();
    repo.make_store();
    let (a, b) = (repo.worktree("a"), repo.worktree("b"));
    a.write("page.py", "from users import load_user\n\nload_user('ann')\n");
    b.set(10, "1").commit();
    repo.set(10, "2").write("users.py", "def find_user(name):\n    return name\n");
    repo.commit();
    b.git_stops(&["rebase", "main"]);
    let agent = Agent::new(&b, "agent-b");
    assert_lacks(
        &[agent.event("SessionStart"), agent.read("users.py"), agent.finish(false)].concat(),
        "load_user",
    );
}

#[cfg(unix)]
#[test]
fn a_file_keeps_a_name_that_looks_like_a_pattern_or_a_place() {
    let names = ["a*b.py", "list.py:12", "one::two", "back\\slash.py", " padded.py "];
    let repo = project();
    names.iter().for_each(|name| repo.write(name, numbered()));
    repo.commit();
    repo.make_store();
    let (a, b) = (repo.worktree("a"), repo.worktree("b"));
    for name in names {
        a.set_in(name, 10, "'theirs'");
        let edit = json!({"file_path": b.absolute(name), "old_string": "value_10 = 10", "new_string": "value_10 = 2"});
        assert_has(&Agent::new(&b, name).tool("PreToolUse", "Edit", edit), "'theirs'");
        b.set_in(name, 10, "2");
        assert!(repo.conflicts().contains(&format!("a b content {name}:10")), "{name}");
        assert_eq!(repo.json(&["deposit", name, "Mind the name"])["area"], name);
    }
}

#[test]
fn a_branch_that_is_a_symbolic_ref_counts_as_its_target() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit();
    b.set(10, "2");
    repo.git(&["symbolic-ref", "refs/heads/old-name", "refs/heads/a"]);
    a.git(&["symbolic-ref", "HEAD", "refs/heads/old-name"]);
    assert_eq!(a.conflicts(), A_AND_B);
}

#[test]
fn settings_that_change_gits_output_change_no_forecast() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit_as("Add the café");
    b.set(10, "2");
    repo.git(&["config", "i18n.logOutputEncoding", "UTF-16"]);
    repo.git(&["config", "diff.orderFile", "missing"]);
    assert_eq!(repo.conflicts(), A_AND_B);
    assert_has(&repo.run(&["conflicts"]).stdout, "Add the café");
}

#[test]
fn a_rename_is_followed_among_more_than_a_thousand() {
    let repo = project();
    let text = |number: usize, end: &str| format!("file {number}\n{number} has a second line\n{end}\n");
    (0..1100).for_each(|number| repo.write(&format!("old/{number}.txt"), text(number, "old")));
    repo.commit();
    repo.git(&["branch", "b"]);
    repo.git(&["switch", "-qc", "a"]);
    fs::remove_dir_all(repo.join("old")).unwrap();
    (0..1100).for_each(|number| repo.write(&format!("new/{number}.md"), text(number, "new")));
    repo.commit();
    repo.git(&["switch", "-q", "b"]);
    repo.write("old/7.txt", format!("top\n{}", text(7, "old")));
    repo.commit();
    repo.git(&["merge-tree", "--write-tree", "a", "b"]);
    assert_eq!(repo.conflicts(), NONE);
}

#[test]
fn a_merge_driver_hides_no_conflict() {
    let (repo, a, agent) = hooked();
    repo.write(".git/info/attributes", "* merge=clever\n");
    repo.git(&["config", "merge.clever.driver", "git merge-file %A %O %B"]);
    a.set(10, "'theirs'").commit();
    let told = agent.would_set(10, "2");
    assert_has(&told, "'theirs'");
    assert_has(&told, "driver");
}

#[test]
fn a_bundle_of_one_long_line_conflicts_like_any_file() {
    let bundle =
        |name: &str| String::from_iter((0..6000).map(|it| format!("function {name}{it}(a){{return a}};")));
    let repo = project();
    repo.write("out.js", bundle("f"));
    repo.commit();
    ["a", "b"].iter().for_each(|name| repo.worktree(name).write("out.js", bundle(name)));
    assert_eq!(repo.conflicts(), ["a b content out.js:1"]);
}
