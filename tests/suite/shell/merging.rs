//! What an agent hears when it merges, rebases or squashes.

use std::fs;

use super::{repo, sh};
use crate::{
    hooks::{Agent, warn},
    support::{Dir, assert_has, assert_lacks},
};

const FILE: &str = "till.py";
const NOTE: &str = "Round the total\n\nMerge-note: tax: add the tax before rounding";

/// A project with two long functions, and the worktrees `tax` and `round`.
pub(super) fn shop() -> (Dir, Dir, Dir) {
    let main = repo();
    let function = |name: &str| {
        (0..12).fold(format!("def {name}(cart):\n"), |text, at| text + &format!("    {name}_{at}(cart)\n"))
    };
    main.write(FILE, [function("total"), function("receipt")].join("\n\n"));
    main.commit();
    let (tax, round) = (main.worktree("tax"), main.worktree("round"));
    (main, tax, round)
}

/// Replaces a call, and commits that.
pub(super) fn change(dir: &Dir, old: &str, new: &str, message: &str) {
    let text = fs::read_to_string(dir.join(FILE)).unwrap();
    assert!(text.contains(&format!("{old}(")));
    dir.write(FILE, text.replace(&format!("{old}("), &format!("{new}(")));
    dir.git(&["commit", "-qam", message]);
}

/// An agent on `tax` whose command has stopped at `total_1`. The default branch has also mended `receipt_9`.
pub(super) fn stopped_by(command: &str) -> (Agent, String) {
    let (main, tax, _) = shop();
    change(&tax, "total_1", "add_tax", "Add the tax");
    change(&main, "total_1", "add_fee", "Add the fee");
    change(&main, "receipt_9", "print_date", "Print the date");
    warn(&main, FILE, "The order of the steps matters");
    let agent = Agent::new(&tax, "merger");
    let told = agent.runs(command);
    agent.event("PostToolBatch");
    (agent, told)
}

/// The command that a message gives for bringing a change back.
fn way_back(told: &str) -> &str {
    told.split("To bring it back: `")
        .nth(1)
        .and_then(|rest| rest.split('`').next())
        .unwrap_or_else(|| panic!("{told}"))
}

fn has_date(dir: &Dir) -> bool {
    fs::read_to_string(dir.join(FILE)).unwrap().contains("print_date")
}

#[test]
fn a_stop_says_which_side_is_ours_and_whose_commits_made_the_lines() {
    let (_, merge) = stopped_by("git merge main");
    assert_has(&merge, "\"ours\" is the branch that you are on");
    assert_has(&merge, "till.py: ours is from \"Add the tax\"; theirs is from \"Add the fee\"");
    assert_has(&merge, "The order of the steps matters");
    let (_, rebase) = stopped_by("git rebase main");
    assert_has(&rebase, "\"theirs\" is your own commit");
    assert_has(&rebase, "till.py: ours is from \"Add the fee\"; theirs is from \"Add the tax\"");
}

#[test]
fn a_merge_note_and_a_shared_function_are_shown_however_the_branches_are_joined() {
    for command in ["git merge -q --no-edit round", "git rebase -q round", "git merge -q --squash round"] {
        let (_, tax, round) = shop();
        change(&tax, "total_1", "add_tax", "Add the tax");
        change(&round, "total_9", "round_up", NOTE);
        let merger = Agent::new(&tax, "merger");
        let told = merger.runs(command);
        assert_has(&told, "about tax: \"add the tax before rounding\"");
        assert_has(&told, "Both sides changed total() in till.py");
        assert_lacks(&merger.runs("git status && make"), "rounding");
    }
}

#[test]
fn a_merge_note_outlives_its_branch_and_reaches_the_agent_that_it_names() {
    let (main, tax, round) = shop();
    change(&tax, "total_1", "add_tax", "Add the tax");
    change(&round, "total_9", "round_up", NOTE);
    let named = Agent::new(&tax, "named");
    assert_has(
        &named.event("UserPromptSubmit"),
        "A commit on round has a note for whoever merges it with your branch",
    );
    assert!(sh(
        &main,
        "git merge -q --squash round && git commit -q --no-edit && git worktree remove ../round"
    ));
    main.git(&["branch", "-D", "round"]);
    assert_lacks(&named.event("UserPromptSubmit"), "rounding");
    assert_has(
        &Agent::new(&main, "lander").runs("git merge -q --no-edit tax"),
        "add the tax before rounding",
    );
}

#[test]
fn taking_one_sides_whole_file_is_told_with_a_way_back_that_works() {
    for (start, take, end) in [
        ("git merge main", "git checkout --ours till.py", "git commit -qam Merged"),
        ("git merge main", "git show HEAD:till.py > till.py", "git commit -qam Merged"),
        ("git merge --squash main", "git checkout --ours till.py", "git commit -qam Squashed"),
        (
            "git rebase main",
            "git checkout --theirs till.py",
            "git add -A && GIT_EDITOR=true git rebase --continue",
        ),
    ] {
        for command in [take.to_owned(), format!("{take} && {end}")] {
            let (agent, _) = stopped_by(start);
            let told = agent.runs(&command);
            assert!(
                told.contains("dropped landed work (\"Print the date\")") && told.contains("+    print_date"),
                "{command}: {told}"
            );
            assert!(!has_date(&agent.dir));
            sh(&agent.dir, way_back(&told));
            assert!(has_date(&agent.dir), "{command}: {told}");
        }
    }
}

#[test]
fn a_rebase_that_drops_an_emptied_commit_says_what_went_with_it() {
    let (main, tax, _) = shop();
    change(&tax, "total_1", "add_tax", "Add the tax");
    change(&tax, "receipt_2", "print_tax", "Print the tax");
    assert!(sh(&tax, "git reset -q --soft main && git commit -qm Tax"));
    change(&main, "total_1", "add_fee", "Add the fee");
    let agent = Agent::new(&tax, "careless");
    agent.runs("git rebase main");
    assert_has(
        &agent.runs("git checkout --ours till.py; git add -A; git rebase --continue"),
        "+    print_tax",
    );
}

#[test]
fn a_name_that_both_sides_added_is_told_when_the_default_branch_is_brought_in() {
    let (main, tax, _) = shop();
    let (text, helper) =
        (fs::read_to_string(main.join(FILE)).unwrap(), "def cents(sum):\n    return RATE\n\n\n");
    tax.write(FILE, format!("{helper}{text}"));
    main.write(FILE, text.replace("def receipt", &format!("{}def receipt", helper.replace("RATE", "100"))));
    tax.commit();
    main.commit();
    assert_has(
        &Agent::new(&tax, "merger").runs("git merge -q --no-edit main"),
        "Both sides added cents in till.py",
    );
}

#[test]
fn on_the_default_branch_a_commit_that_puts_pushed_work_back_is_told() {
    let (main, _, round) = shop();
    change(&round, "receipt_9", "print_date", "Print the date");
    main.git(&["update-ref", "refs/remotes/origin/main", "round"]);
    main.write("rates.txt", "20\n");
    main.commit();
    let agent = Agent::new(&main, "on-main");
    let command = "git reset -q --soft origin/main && git commit -qm Squashed";
    agent.considers(command);
    assert_has(&agent.runs(command), "puts till.py back");
}

#[test]
fn a_careful_resolution_is_silent() {
    let (agent, _) = stopped_by("git merge main");
    let resolve =
        "sed -e '/^[<=>]\\{7\\}/d' till.py > resolved && mv resolved till.py && git commit -qam Merged";
    assert_eq!(agent.runs(resolve), "");
    assert_eq!(agent.event("UserPromptSubmit"), "");
}

#[test]
fn a_commit_that_puts_landed_work_back_is_told_unless_it_says_so() {
    for (base, message, is_told) in [
        ("main", "Squashed", true),
        ("main", "Revert the date", false),
        ("$(git merge-base main HEAD)", "Squashed", false),
    ] {
        let (main, tax, _) = shop();
        tax.write("rates.txt", "20\n");
        tax.commit();
        change(&main, "receipt_9", "print_date", "Print the date");
        let agent = Agent::new(&tax, "squasher");
        agent.runs(&format!("git reset -q --soft {base}"));
        let command = format!("git commit -qm '{message}'");
        agent.considers(&command);
        let told = agent.runs(&command);
        assert_eq!(told.contains("puts till.py back to how it was before landed work"), is_told, "{told}");
        assert!(!is_told || (sh(&tax, way_back(&told)) && has_date(&tax)));
    }
}

#[test]
fn a_stacked_agent_is_given_the_rebase_that_works_once_its_parent_is_squashed() {
    let (main, tax, _) = shop();
    change(&tax, "total_1", "add_tax", "Add the tax");
    let child = tax.worktree("child");
    change(&child, "receipt_2", "print_tax", "Print the tax");
    let agent = Agent::new(&child, "stacked");
    assert_eq!(agent.event("UserPromptSubmit"), "");
    assert!(sh(&main, "git merge -q --squash tax && git commit -q --no-edit"));
    let told = agent.event("UserPromptSubmit");
    let command = told
        .split('`')
        .find(|part| part.starts_with("git rebase --onto main "))
        .unwrap_or_else(|| panic!("{told}"));
    assert!(sh(&child, command));
    assert_eq!(
        (child.git(&["log", "--format=%s", "main.."]), agent.event("UserPromptSubmit")),
        ("Print the tax\n".into(), "".into())
    );
}
