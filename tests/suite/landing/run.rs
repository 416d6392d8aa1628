//! `check --run`

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{Child, ChildStderr, Stdio},
};

use serde_json::{Value, json};

use super::{branch, check, commit, kinds, paste, project, set};
use crate::support::{Dir, Run, assert_has, assert_lacks};

/// A project with the branches `a` to `e`, each of which adds its name to `list.txt` as a line.
fn five_branches() -> Dir {
    let repo = project();
    for (name, line) in ["a", "b", "c", "d", "e"].into_iter().zip([10, 20, 30, 40, 50]) {
        branch(&repo, name, line);
    }
    repo
}

/// Whom the failure is put down to, and how many runs that took.
fn blame(repo: &Dir, command: &str) -> (Value, usize) {
    let counted = format!("echo >> \"$HOME/runs\"; {command}");
    let report = check(repo, &["a", "b", "c", "d", "e", "--run", &counted]);
    assert_eq!(kinds(&report), "run");
    (report["findings"][0]["between"].clone(), fs::read(repo.home().join("runs")).unwrap().len())
}

/// Starts a check, and returns once its command has printed `started`.
fn start(repo: &Dir, command: &str) -> (Child, BufReader<ChildStderr>) {
    let mut check = repo.command(&["check", "--json", "--run", command]);
    let mut child = check.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(child.stderr.take().unwrap());
    assert!(printed.by_ref().lines().any(|line| line.unwrap() == "started"));
    (child, printed)
}

#[test]
fn one_culprit_is_found_in_few_runs() {
    assert_eq!(blame(&five_branches(), "! grep -qx d list.txt"), (json!(["d"]), 5));
}

#[test]
fn a_pair_that_fails_only_together_is_found_and_the_repository_is_untouched() {
    let repo = five_branches();
    let state = || {
        paste(&repo, "git for-each-ref; git worktree list; git status --short --ignored; git count-objects; cat .git/config").ok()
    };
    let before = state();
    let command = "git tag made-by-the-command; ! { grep -qx b list.txt && grep -qx e list.txt; }";
    assert_eq!(blame(&repo, command).0, json!(["b", "e"]));
    assert_eq!(state(), before);
}

#[test]
fn a_default_branch_that_fails_alone_is_named() {
    let repo = project();
    let report = check(&branch(&repo, "a", 10), &["--run", "exit 3"]);
    assert_eq!(report["findings"][0]["between"], json!(["main"]));
    assert_has(report["findings"][0]["detail"].as_str().unwrap(), "(exit status: 3) on main alone");
}

#[test]
fn the_output_the_progress_and_the_clone_are_shown_and_builds_stay_warm() {
    let repo = project();
    repo.write(".gitignore", "built\n");
    commit(&repo, "Ignore the build");
    let a = branch(&repo, "a", 10);
    let first = a.run(&[
        "check",
        "--run",
        "echo to stdout; echo to stderr >&2; touch built litter; echo spoilt > README.md",
    ]);
    for part in [
        "run 1: main with a\nto stdout\nto stderr\n",
        "runs the branches' code",
        "must install what it needs",
    ] {
        assert_has(&first.stderr, part);
    }
    assert_eq!(first.stdout, "The command passes on main with a merged.\na can land on main.\n");

    let second = check(&a, &["--run", "test -e built && ! test -e litter && ! grep spoilt README.md"]);
    let clone = Path::new(second["run"]["clone"].as_str().unwrap());
    assert!(second["ok"] == true && clone.starts_with(repo.home()), "{second}");
    assert_has(&first.stderr, clone.to_str().unwrap());
    paste(&repo, first.stderr.lines().find_map(|line| line.split("To remove it: ").nth(1)).unwrap()).ok();
    assert!(!clone.exists());
}

#[test]
fn where_git_stops_the_command_runs_with_the_rest() {
    let repo = project();
    for (name, line) in [("a", 10), ("b", 10), ("c", 30)] {
        branch(&repo, name, line);
    }
    let run = repo.run(&["check", "a", "b", "c", "--run", "grep -qx a list.txt && grep -qx c list.txt"]);
    assert_has(
        &run.stdout,
        "The command passes on main with a and c merged. It ran without b, at which git stopped.",
    );
    run.fails(1, "git stops when it merges b, in list.txt");
}

#[test]
fn uncommitted_files_are_merged_too_and_stay_uncommitted() {
    let repo = project();
    let a = branch(&repo, "a", 10);
    set(&a, 30, "edited");
    a.write("new file", "new\n");
    fs::remove_file(a.join("README.md")).unwrap();
    let state = || paste(&a, "git status --short; git count-objects").ok();
    let before = state();
    let report =
        check(&a, &["--run", "grep -qx edited list.txt && test -e 'new file' && ! test -e README.md"]);
    assert_eq!((&report["ok"], state()), (&json!(true), before));
}

#[test]
fn the_users_git_settings_and_a_hooks_variables_do_not_reach_the_clone() {
    let repo = project();
    branch(&repo, "a", 10);
    branch(&repo, "b", 30);
    repo.write("../home/hooks/post-checkout", "#!/bin/sh\nexit 1\n");
    paste(&repo, "chmod +x ~/hooks/post-checkout").ok();
    repo.write(
        "../home/.gitconfig",
        "[core]\nhooksPath = ~/hooks\n[commit]\ngpgSign = true\n[merge]\nff = only\n",
    );
    let mut as_in_a_hook = repo.command(&["check", "a", "b", "--run", "git tag made-by-the-command"]);
    as_in_a_hook.env("GIT_DIR", repo.join(".git")).env("GIT_INDEX_FILE", repo.join(".git/index"));
    Run::of(&mut as_in_a_hook, b"").ok();
    assert_eq!(repo.git(&["tag"]) + &repo.git(&["status", "--short"]), "");
}

#[test]
fn the_clone_outlives_the_commits_that_it_borrowed_and_works_for_a_bare_repository() {
    let repo = project();
    branch(&repo, "a", 10);
    branch(&repo, "b", 30);
    repo.git(&["clone", "-q", "--bare", "--no-local", ".", "../bare.git"]);
    let bare = repo.dir("../bare.git");
    assert_eq!(check(&bare, &["a", "--run", "grep -qx a list.txt"])["ok"], true);
    paste(&bare, "git branch -D a && git gc -q --prune=now").ok();
    assert_eq!(
        check(&bare, &["b", "--run", "git log --all >/dev/null && ! grep -qx a list.txt"])["ok"],
        true
    );
}

#[test]
fn two_checks_at_once_have_a_clone_each() {
    let repo = project();
    let (first, _printed) = start(&repo, "echo started; until test -e \"$HOME/go\"; do sleep 0.05; done");
    let second = check(&repo, &["--run", "touch \"$HOME/go\""]);
    let first: Value = serde_json::from_slice(&first.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!([&first["ok"], &second["ok"]], [true, true]);
    assert_ne!(first["run"]["clone"], second["run"]["clone"]);
}

#[test]
fn an_interrupt_ends_all_that_the_command_started_and_gives_no_verdict() {
    let repo = project();
    let (child, mut printed) = start(&repo, "trap '' INT; (sleep 60; echo survived) & echo started; wait");
    paste(&repo, &format!("kill -INT {}", child.id())).ok();
    // The pipe closes only when every process that holds it has ended.
    let mut rest = String::new();
    printed.read_to_string(&mut rest).unwrap();
    assert_lacks(&rest, "survived");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.signal(), output.stdout), (Some(libc::SIGINT), vec![]));
}

#[test]
fn what_a_run_leaves_running_is_ended() {
    let run = project().run(&["check", "--run", "(sleep 60; echo survived) &"]);
    assert_lacks(&run.stderr, "survived");
    run.ok();
}

#[test]
fn a_partial_clone_that_lacks_a_file_gives_no_verdict() {
    let repo = project();
    let a = repo.worktree("a");
    a.write("data.txt", "never fetched\n");
    commit(&a, "Add data");
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    paste(&repo, "git clone -q --filter=blob:none --no-checkout \"file://$PWD\" ../partial").ok();
    let run = repo.dir("../partial").run(&["check", "origin/a", "--run", "echo the command ran"]);
    assert_lacks(&run.stderr, "the command ran");
    run.fails(2, "git failed in the scratch clone");
}
