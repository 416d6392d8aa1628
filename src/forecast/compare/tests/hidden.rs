//! The findings that git passes in silence.

use super::{NOTHING, Project, describe};
use crate::{
    forecast::{Detail, Kind, Question, SequencePlace, TakenNumber, Undone, WayBack},
    git::Freshness,
};

const REPORT: &str = "\
def report(rows):
    title = 'Report'
    width = 80
    margin = 2
    footer = 'End'
    return title, width, margin, footer


def load_user(name):
    return name
";
const HELPER: &str =
    "def pluralize_unit(count, word):\n    if count == 1:\n        return word\n    return word + 's'\n";

impl Project {
    fn taken_number(&self, ours: &str, theirs: &str) -> TakenNumber {
        match &self.findings(ours, theirs)[..] {
            [finding] if let Detail::Number(taken) = &finding.detail => taken.clone(),
            other => panic!("{other:?}"),
        }
    }

    fn undone(&self) -> Undone {
        match &self.findings("a", "main")[..] {
            [finding] if let Detail::Undone(undone) = &finding.detail => undone.clone(),
            other => panic!("{other:?}"),
        }
    }

    /// `a` has stopped at line 5 in a merge of `main`, which has also changed line 30.
    fn merging() -> Self {
        let project = Self::with(&[]);
        project.set_line("a", 5, "ours");
        project.commit("a", "Change a line");
        project.set_line("main", 5, "theirs");
        project.set_line("main", 30, "an unrelated fix");
        project.commit("main", "Fix two things");
        project.git_stops("a", "merge main");
        project
    }
}

#[test]
fn two_changes_to_one_function_overlap_unless_they_conflict() {
    let project = Project::with(&[("report.py", REPORT)]);
    project.replace("a", "report.py", "'Report'", "'Summary'");
    project.replace("b", "report.py", "return name", "return name.strip()");
    assert_eq!(project.found("a", "b"), NOTHING);
    project.replace("b", "report.py", "'End'", "'The end'");
    assert_eq!(project.found("a", "b"), ["overlap report.py:1"]);
    project.replace("b", "report.py", "80", "100");
    assert_eq!(project.found("a", "b"), ["content report.py:2"]);
}

#[test]
fn a_taken_number_comes_with_the_next_that_is_free_on_every_branch() {
    let project = Project::with(&[("sql/001_users.sql", "one\n")]);
    project.write("main", "sql/003_posts.sql", "three\n");
    project.write("b", "sql/002_tags.sql", "theirs\n");
    project.commit("b", "Add tags");
    project.write("a", "sql/002_notes.sql", "ours\n");
    let taken = project.taken_number("a", "b");
    assert!(
        matches!(&taken.place, SequencePlace::Number { free_name, .. } if **free_name == *"sql/004_notes.sql")
    );
    assert!(taken.is_ours_later && !project.taken_number("b", "a").is_ours_later);
}

#[test]
fn a_number_may_be_taken_in_our_own_tree_or_by_a_folder() {
    let project = Project::with(&[("steps/001_users/up.sql", "one\n")]);
    project.write("a", "steps/001_notes/up.sql", "ours\n");
    assert_eq!(project.found("a", "main"), ["number steps/001_notes"]);
    assert_eq!(project.found("a", "b"), NOTHING);
}

#[test]
fn two_migrations_that_name_one_parent_take_one_place() {
    let revision = |own: &str, parent: &str| format!("revision = '{own}'\ndown_revision = {parent}\n");
    let project = Project::with(&[("versions/aa_start.py", &revision("aa", "None"))]);
    project.write("a", "versions/bb_tags.py", &revision("bb", "'aa'"));
    project.write("b", "versions/cc_notes.py", &revision("cc", "'aa'"));
    let place = project.taken_number("a", "b").place;
    assert!(matches!(place, SequencePlace::Parent { their_revision, .. } if their_revision == "cc"));
}

#[test]
fn a_new_use_breaks_where_the_other_side_changes_the_parameters() {
    let project = Project::with(&[("report.py", REPORT)]);
    project.write("a", "page.py", "from report import load_user\n\nuser = load_user('ann')\n");
    project.replace("b", "report.py", "load_user(name)", "load_user(name, tenant=None)");
    assert_eq!(project.found("a", "b"), NOTHING);
    project.replace("b", "report.py", "tenant=None", "tenant");
    assert_eq!(project.found("a", "b"), ["use page.py:3"]);
    assert_eq!(project.found("b", "a"), ["use report.py"]);
}

#[test]
fn one_name_added_twice_to_a_file_is_a_duplicate() {
    let project = Project::with(&[("report.py", REPORT)]);
    project.write("a", "report.py", &format!("def find_shelf(slot):\n    return slot\n\n\n{REPORT}"));
    project.write("b", "report.py", &format!("{REPORT}\n\ndef find_shelf(label):\n    return label\n"));
    assert_eq!(project.found("a", "b"), ["duplicate report.py:1"]);
    project.replace("b", "report.py", "find_shelf", "find_label");
    assert_eq!(project.found("a", "b"), NOTHING);
}

#[test]
fn a_function_that_has_landed_at_another_place_would_be_added_twice() {
    let project = Project::with(&[("report.py", REPORT)]);
    project.write("a", "report.py", &format!("{HELPER}\n\n{REPORT}"));
    project.write("main", "report.py", &format!("{REPORT}\n\n{HELPER}"));
    ["a", "main"].iter().for_each(|worktree| project.commit(worktree, "Add a helper"));
    let named = Question { counts_landed_work: true, ..Question::new(&Kind::ALL, Freshness::Exact) };
    assert_eq!(describe(&project.ask(["a", "main"], &named)), ["duplicate report.py:1"]);
}

#[test]
fn one_function_added_to_two_files_is_a_copy_unless_it_was_picked() {
    let project = Project::with(&[]);
    project.write("a", "one.py", HELPER);
    project.write("b", "two.py", HELPER);
    assert_eq!(project.found("a", "b"), ["copy one.py:1"]);
    project.write("b", "one.py", HELPER);
    assert_eq!(project.found("a", "b"), NOTHING);
}

#[test]
fn committed_markers_are_found_unless_the_file_always_had_them() {
    let sample = "<<<<<<< ours\n=======\n>>>>>>> theirs\n";
    let project = Project::with(&[("manual.txt", sample)]);
    project.write("a", "manual.txt", &format!("Markers look like this.\n{sample}"));
    assert_eq!(project.found("a", "main"), NOTHING);

    let project = Project::merging();
    project.commit("a", "Merge main");
    assert_eq!(project.found("a", "main"), ["markers a.txt:5"]);
}

#[test]
fn taking_our_whole_file_undoes_what_had_merged_cleanly() {
    let project = Project::merging();
    project.git("a", "checkout --ours a.txt");
    project.commit("a", "Merge main");
    let undone = project.undone();
    assert!(undone.is_by_resolution && undone.had_landed && matches!(undone.way_back, WayBack::Apply(_)));
    assert_eq!(undone.subject.as_deref(), Some("Fix two things"));
    let rows = Vec::from_iter(undone.rows.iter().map(|row| &*row.text));
    assert_eq!(rows, ["line 30 of the file", "an unrelated fix"]);

    project.set_line("a", 30, "an unrelated fix");
    assert_eq!(project.found("a", "main"), NOTHING);
}

#[test]
fn a_soft_reset_undoes_what_has_landed_unless_a_message_says_so() {
    let project = Project::with(&[]);
    project.write("a", "own.txt", "ours\n");
    project.commit("a", "Add a file");
    project.set_line("main", 5, "landed");
    project.commit("main", "Fix the rounding");
    project.git("a", "reset -q --soft main");
    project.commit("a", "Add a file, squashed");
    let undone = project.undone();
    assert!(!undone.is_by_resolution && matches!(undone.way_back, WayBack::Checkout(_)));

    project.git("a", "commit -q --amend -m Revert");
    assert_eq!(project.found("a", "main"), NOTHING);
}
