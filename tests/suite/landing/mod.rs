//! What a person or CI asks before landing: `status`, `check`, and the text of `conflicts`.

mod check;
mod conflicts;
mod histories;
mod run;
mod safety;
mod status;

use std::{collections::BTreeSet, fs, process::Command};

use serde_json::Value;

use crate::support::{BINARY, Dir, Run, column};

const FILE: &str = "list.txt";

/// A repository whose `FILE` has the lines `item 1` to `item 60`, and two migrations.
fn project() -> Dir {
    let repo = Dir::repo();
    repo.write(FILE, String::from_iter((1..=60).map(|number| format!("item {number}\n"))));
    repo.write("migrations/001_start.sql", "create table first();\n");
    repo.write("migrations/002_more.sql", "create table second();\n");
    repo.commit();
    repo
}

/// Gives a line of `FILE`, counted from 1, another text. The old text is returned.
fn set(dir: &Dir, line: usize, text: &str) -> String {
    let mut lines = Vec::from_iter(fs::read_to_string(dir.join(FILE)).unwrap().lines().map(String::from));
    let old = std::mem::replace(&mut lines[line - 1], text.to_owned());
    dir.write(FILE, lines.join("\n") + "\n");
    old
}

fn commit(dir: &Dir, message: &str) {
    dir.git(&["add", "-A"]);
    dir.git(&["commit", "-q", "--allow-empty", "-m", message]);
}

/// A worktree that starts from `start`, with one commit that sets a line to the branch's name.
fn branch(start: &Dir, name: &str, line: usize) -> Dir {
    let worktree = start.worktree(name);
    set(&worktree, line, name);
    commit(&worktree, &format!("Work on {name}"));
    worktree
}

fn squash(repo: &Dir, name: &str) {
    repo.git(&["merge", "-q", "--squash", name]);
    repo.git(&["commit", "-q", "--no-edit"]);
}

/// A person's shell, with our program on its path and an editor that accepts what it is given.
fn shell(dir: &Dir, line: &str) -> Command {
    let ours = std::path::Path::new(BINARY).parent().unwrap().display();
    let mut shell = dir.program("sh");
    shell.args(["-c", line]).env("PATH", format!("{ours}:{}", std::env::var("PATH").unwrap()));
    for person in ["AUTHOR", "COMMITTER"] {
        shell
            .env(format!("GIT_{person}_NAME"), "test")
            .env(format!("GIT_{person}_EMAIL"), "test@example.invalid");
    }
    shell.env("GIT_EDITOR", "true");
    shell
}

fn paste(dir: &Dir, line: &str) -> Run {
    Run::of(&mut shell(dir, line), b"")
}

fn rows(dir: &Dir) -> Vec<Value> {
    dir.json(&["status"])["branches"].as_array().unwrap().clone()
}

/// A branch's row in `status`, or null.
fn row(dir: &Dir, name: &str) -> Value {
    rows(dir).into_iter().find(|row| row["name"] == name).unwrap_or_default()
}

/// The JSON of `check`, whose exit code must agree with it.
#[track_caller]
fn check(dir: &Dir, arguments: &[&str]) -> Value {
    let run = dir.run(&[&["check", "--json"], arguments].concat());
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    assert_eq!(run.code, Some(i32::from(report["ok"] != true)), "{run:?}");
    report
}

/// The kinds of a report's findings, in alphabetical order.
fn kinds(report: &Value) -> String {
    Vec::from_iter(BTreeSet::from_iter(column(&report["findings"], "kind"))).join(" ")
}
