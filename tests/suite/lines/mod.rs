//! Lines of work: the forecast of merge conflicts, through the `conflicts` command and the hooks.

mod against_git;
mod command;
mod edits;
mod elsewhere;
mod files;
mod git_layer;
mod hidden;
mod history;
mod intent;
#[cfg(all(feature = "http", feature = "remote"))]
mod machines;
mod news;
mod random_histories;
mod repositories;
mod squashes;
#[cfg(unix)]
mod time;
mod uses;

use std::fs;

use serde_json::{Value, json};

use crate::{
    hooks::Agent,
    support::{Dir, Run},
};

const FILE: &str = "src/list.py";

/// Thirty lines that all differ, in one function.
fn numbered() -> String {
    (2..=30).fold("def listing():\n".to_owned(), |text, line| text + &format!("    value_{line} = {line}\n"))
}

/// A repository with `FILE` on `main`.
fn project() -> Dir {
    let repo = Dir::repo();
    repo.write(FILE, numbered());
    repo.commit();
    repo
}

/// The same, with the worktrees `a` and `b`.
fn pair() -> (Dir, Dir, Dir) {
    let repo = project();
    let (a, b) = (repo.worktree("a"), repo.worktree("b"));
    (repo, a, b)
}

/// A repository with a store, the worktree `a`, and an agent in the worktree `b`.
fn hooked() -> (Dir, Dir, Agent) {
    let (repo, a, b) = pair();
    repo.make_store();
    (repo, a, Agent::new(&b, "agent-b"))
}

impl Agent {
    /// Asks to give `value_LINE` another value, and does not do it.
    #[track_caller]
    fn would_set(&self, line: usize, value: &str) -> String {
        self.tool("PreToolUse", "Edit", setting(line, value))
    }

    /// Does it without asking, and gives what the agent is told afterwards.
    #[track_caller]
    fn sets(&self, line: usize, value: &str) -> String {
        self.dir.set(line, value);
        self.tool("PostToolUse", "Edit", setting(line, value))
    }

    #[track_caller]
    fn would_run(&self, command: &str) -> String {
        self.tool("PreToolUse", "Bash", json!({"command": command}))
    }

    /// What it is told at an event that has nothing to do with `FILE`.
    #[track_caller]
    fn news(&self) -> String {
        self.read("README.md")
    }
}

fn setting(line: usize, value: &str) -> Value {
    let (old, new) = (format!("value_{line} = {line}\n"), format!("value_{line} = {value}\n"));
    json!({"file_path": FILE, "old_string": old, "new_string": new})
}

impl Dir {
    /// Gives `value_LINE` another value.
    fn set(&self, line: usize, value: &str) -> &Self {
        self.set_in(FILE, line, value)
    }

    fn set_in(&self, file: &str, line: usize, value: &str) -> &Self {
        let (text, name) = (fs::read_to_string(self.join(file)).unwrap(), format!("value_{line} = "));
        let start = text.find(&name).unwrap() + name.len();
        let end = start + text[start..].find(['\r', '\n']).unwrap();
        self.write(file, format!("{}{value}{}", &text[..start], &text[end..]));
        self
    }

    fn commit_as(&self, subject: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "-m", subject]);
    }

    fn commit_long_ago(&self) {
        self.git(&["add", "-A"]);
        let mut git = self.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Old"]);
        Run::of(git.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z"), b"").ok();
    }

    /// A git command that stops at a conflict.
    fn git_stops(&self, args: &[&str]) {
        let mut git = self.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(args);
        assert_eq!(Run::of(&mut git, b"").code, Some(1));
    }

    fn forecast(&self, branches: &[&str]) -> Value {
        let run = self.run(&[&["conflicts", "--json"], branches].concat());
        let forecast: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        assert_eq!(run.code, Some(i32::from(forecast["conflicts"] != json!([]))), "{run:?}");
        forecast
    }

    /// Each as `a b content src/list.py:10`, with the names in order.
    fn conflicts(&self) -> Vec<String> {
        let forecast = self.forecast(&[]);
        assert_eq!(forecast["incomplete"], Value::Null);
        let describe = |conflict: &Value| {
            let mut names = [0, 1].map(|side| conflict["between"][side].as_str().unwrap());
            names.sort_unstable();
            let line = conflict["from"].as_u64().map_or_else(String::new, |line| format!(":{line}"));
            let [kind, path] = ["kind", "path"].map(|key| conflict[key].as_str().unwrap());
            format!("{} {kind} {path}{line}", names.join(" "))
        };
        let mut all: Vec<String> = forecast["conflicts"].as_array().unwrap().iter().map(describe).collect();
        all.sort();
        all
    }

    fn line_names(&self) -> Vec<String> {
        let mut names: Vec<String> = crate::support::column(&self.forecast(&[])["lines"], "name")
            .into_iter()
            .map(String::from)
            .collect();
        names.sort();
        names
    }
}

const NONE: [&str; 0] = [];
