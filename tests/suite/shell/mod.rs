//! Real commands in real repositories, each between the hooks that a client would run.

mod cost;
mod guard;
mod history;
mod merging;
mod observe;
mod stash;

use std::fs;

use serde_json::json;

use crate::{hooks::Agent, support::Dir};

fn repo() -> Dir {
    let repo = Dir::repo();
    repo.git(&["config", "user.name", "test"]);
    repo.git(&["config", "user.email", "test@example.invalid"]);
    repo.make_store();
    repo
}

/// Two agents in one worktree.
fn pair() -> (Dir, Agent, Agent) {
    let repo = repo();
    let agents = ["aaaa", "bbbb"].map(|session| Agent::new(&repo, session));
    agents.iter().for_each(|agent| drop(agent.event("SessionStart")));
    let [first, second] = agents;
    (repo, first, second)
}

fn sh(dir: &Dir, command: &str) -> bool {
    dir.program("bash").args(["-c", command]).output().unwrap().status.success()
}

impl Agent {
    fn announce(&self, command: &str) -> String {
        self.tool("PreToolUse", "Bash", json!({"command": command}))
    }

    fn conclude(&self, command: &str) -> String {
        let event = if sh(&self.dir, command) { "PostToolUse" } else { "PostToolUseFailure" };
        self.tool(event, "Bash", json!({"command": command}))
    }

    /// Runs a command that nothing may stop, and gives what the agent hears afterwards.
    #[track_caller]
    fn runs(&self, command: &str) -> String {
        assert_eq!(self.announce(command), "", "{command}");
        self.conclude(command)
    }

    /// What the agent is told before a command that it then does not run.
    fn considers(&self, command: &str) -> String {
        let answer = self.announce(command);
        self.event("PostToolBatch");
        answer
    }

    /// Adds a line with the edit tool, whatever it is told.
    fn appends(&self, path: &str) {
        while self.before_edit(path).starts_with("DENY") {
            self.event("PostToolBatch");
        }
        let old = fs::read_to_string(self.dir.join(path)).unwrap_or_default();
        self.dir.write(path, format!("{old}// {}\n", self.session));
        self.edited(path);
    }
}

/// Each as its agent's last letters and its path.
fn footprints(repo: &Dir) -> Vec<String> {
    let store = rusqlite::Connection::open(repo.join("stigmergy.db")).unwrap();
    let mut rows =
        store.prepare("SELECT substr(agent, 8) || ' ' || area FROM footprints ORDER BY 1").unwrap();
    rows.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
