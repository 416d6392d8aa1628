//! The findings at which git stops.

use super::{NOTHING, Project, describe, numbered};
use crate::{
    forecast::{ConflictKind, Kind, Question, causes, compare, excerpt},
    git::{Freshness, RepoPath},
};

const TOTAL: &str = "def total(items):\n    result = 0\n    for item in items:\n        result += item.price\n    return result\n";
const LABEL: &str = "def label(item):\n    return item.name\n";

fn path(text: &str) -> RepoPath {
    RepoPath::new(text).unwrap()
}

#[test]
fn changes_conflict_unless_an_unchanged_line_lies_between_them() {
    let project = Project::with(&[]);
    project.set_line("a", 10, "ours");
    project.set_line("b", 12, "theirs");
    assert_eq!(project.found("a", "b"), NOTHING);
    project.set_line("b", 11, "theirs too");
    assert_eq!(project.found("a", "b"), ["content a.txt:10"]);
    assert!(!project.findings("a", "b")[0].theirs.is_committed);
    project.commit("b", "Change two lines");
    assert!(project.findings("a", "b")[0].theirs.is_committed);
}

#[test]
fn the_same_change_on_both_sides_is_no_conflict() {
    let project = Project::with(&[]);
    for worktree in ["a", "b"] {
        project.set_line(worktree, 10, "the same");
        project.write(worktree, "new.txt", "the same\n");
    }
    project.set_line("b", 30, "more");
    assert_eq!(project.found("a", "b"), NOTHING);
}

#[test]
fn an_edit_is_compared_before_it_is_made() {
    let project = Project::with(&[]);
    project.set_line("b", 10, "theirs");
    let forecast = project.forecast();
    let [mut ours, theirs] = ["a", "b"].map(|name| forecast.snapshot(forecast.branch(name).unwrap()));
    ours.write(&path("a.txt"), Some(numbered().replace("line 10 ", "our ").as_bytes())).unwrap();
    let question = Question::new(&Kind::ALL, Freshness::Known).about([path("a.txt")]);
    let findings = compare(&ours, &theirs, &question).findings;
    assert_eq!(describe(&findings), ["content a.txt:10"]);

    let rows = excerpt(&forecast, &[&findings[0]], 1).unwrap();
    let rows = Vec::from_iter(rows.iter().map(|row| (row.is_added, &*row.text)));
    assert_eq!(rows, [(false, "line 10 of the file"), (true, "theirs")]);
}

#[test]
fn whole_files_conflict_when_added_twice_or_changed_and_deleted() {
    let project = Project::with(&[]);
    project.write("a", "new.txt", "ours\n");
    project.write("b", "new.txt", "theirs\n");
    project.set_line("a", 10, "ours");
    project.git("b", "rm -q a.txt");
    assert_eq!(project.found("a", "b"), ["modify/delete a.txt", "add/add new.txt:1"]);
}

#[test]
fn one_file_added_with_two_modes_conflicts() {
    let project = Project::with(&[]);
    project.git("main", "config core.fileMode false");
    for (worktree, mode) in [("a", "+x"), ("b", "-x")] {
        project.write(worktree, "run.sh", "true\n");
        project.git(worktree, &format!("add --chmod={mode} run.sh"));
        project.commit(worktree, "Add a script");
    }
    project.git_stops("main", "merge-tree --write-tree a b");
    assert_eq!(project.found("a", "b"), ["add/add run.sh"]);
}

#[test]
fn a_renamed_file_is_followed() {
    let project = Project::with(&[]);
    project.set_line("a", 10, "ours");
    project.set_line("b", 30, "theirs");
    project.git("b", "mv a.txt moved.txt");
    assert_eq!(project.found("a", "b"), NOTHING);
    project.replace("b", "moved.txt", "line 10 ", "their ");
    assert_eq!(project.found("a", "b"), ["content a.txt:10"]);
    assert_eq!(project.found("b", "a"), ["content moved.txt:10"]);
}

#[test]
fn a_new_file_in_a_moved_folder_conflicts_as_gits_setting_says() {
    let project = Project::with(&[("src/one.txt", "one\n"), ("src/two.txt", "two\n")]);
    project.write("a", "src/new.txt", "new\n");
    project.git("b", "mv src pkg");
    assert_eq!(project.found("a", "b"), ["file location src/new.txt"]);
    assert_eq!(project.findings("b", "a")[0].conflict().unwrap().kind, ConflictKind::WeMoveFolder);
    for value in ["true", "false"] {
        project.git("main", &format!("config merge.directoryRenames {value}"));
        assert_eq!(project.found("a", "b"), NOTHING);
    }
}

#[test]
fn a_function_that_moves_to_another_file_is_named_at_its_new_place() {
    let project = Project::with(&[("cart.py", &format!("{TOTAL}\n\n{LABEL}"))]);
    project.replace("a", "cart.py", "item.price", "item.price * item.count");
    project.write("b", "cart.py", LABEL);
    project.write("b", "prices.py", &format!("import math\n\n\n{TOTAL}"));
    let findings = project.findings("a", "b");
    let removed = findings[0].conflict().unwrap().removed.as_ref().unwrap();
    assert_eq!(removed.function.as_deref(), Some("total()"));
    assert_eq!(removed.moved_to, Some((path("prices.py"), 4)));
}

#[test]
fn what_a_branch_has_from_the_default_one_is_told_under_that() {
    let project = Project::with(&[]);
    project.set_line("a", 10, "ours");
    project.commit("a", "Change a line");
    project.set_line("main", 10, "landed");
    project.commit("main", "Fix the rounding");
    project.set_line("main", 30, "a typo");
    project.commit("main", "Mend a typo");
    project.git("b", "merge -q main");
    project.set_line("b", 20, "theirs");
    assert_eq!(project.found("a", "b"), NOTHING);
    let direct = Question::new(&[Kind::Conflict], Freshness::Exact).direct();
    assert_eq!(describe(&project.ask(["a", "b"], &direct)), ["content a.txt:10"]);

    let findings = project.findings("a", "main");
    let causes = causes(&project.forecast(), &[&findings[0]], 1).unwrap();
    assert_eq!(Vec::from_iter(causes.iter().map(|cause| &*cause.subject)), ["Fix the rounding"]);
}

#[test]
fn a_squashed_branch_has_landed_until_it_goes_on() {
    let project = Project::with(&[]);
    project.set_line("a", 10, "first");
    project.commit("a", "Make a first version");
    project.git("main", "merge -q --squash a");
    project.commit("main", "Make a first version (#1)");
    project.replace("main", "a.txt", "first", "second");
    project.commit("main", "Make a second version");
    assert!(project.forecast().branch("a").unwrap().has_landed());
    assert_eq!(project.found("a", "main"), NOTHING);

    project.write("a", "more.txt", "more\n");
    project.commit("a", "Go on");
    assert!(project.forecast().branch("a").unwrap().squashed_up_to().is_some());
    assert_eq!(project.found("a", "main"), ["content a.txt:10"]);
}

#[test]
fn a_commit_counts_although_its_worktree_has_undone_it() {
    let project = Project::with(&[]);
    for worktree in ["a", "b"] {
        project.set_line(worktree, 10, worktree);
        project.commit(worktree, "Change a line");
    }
    project.git("b", "restore --source main a.txt");
    assert_eq!(project.found("a", "b"), ["content a.txt:10"]);
    assert_eq!(project.found("b", "a"), ["content a.txt:10"]);
}
