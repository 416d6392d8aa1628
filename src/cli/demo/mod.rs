//! `demo`: real server processes play out a story, and their real calls and replies are printed.

mod scratch;

use serde_json::{Value, json};

use self::scratch::Scratch;
use super::{
    failure::Outcome,
    output::{BOLD, DIM, GREEN, paint, print},
};
use crate::mcp::{client::Client, tools::Tool};

const BRANCHES: [&str; 3] = ["main", "login-form", "cleanup"];

pub(super) fn run() -> Outcome {
    let scratch = Scratch::new(BRANCHES)?;
    let [finder, neighbour, newcomer] = BRANCHES.map(|branch| Agent::start(&scratch, branch));
    let (mut finder, mut neighbour, mut newcomer) = (finder?, neighbour?, newcomer?);
    print(format!(
        "One repository, three worktrees ({}), and a server process in each.",
        BRANCHES.join(", ")
    ))?;

    scene("An agent finds a bug that it cannot fix now, and leaves a warning.")?;
    let warning = json!({
        "area": "src/auth/session.ts",
        "action": "refresh() races with logout: hold the session lock first",
        "agent_id": "finder",
        "trace_type": "danger",
        "intensity": 0.7,
    });
    finder.call(Tool::Deposit, warning)?;

    scene(
        "Another, in its own worktree, is about to work next door. It senses the warning and confirms it.",
    )?;
    let briefing = neighbour.call(Tool::Sense, json!({"area": "src/auth/login.ts", "radius": 1}))?;
    let id = briefing.lines().find(|line| line.contains("DANGER")).and_then(|line| line.split(' ').next());
    neighbour.call(Tool::Reinforce, json!({"trace_id": id, "delta": 0.2}))?;
    neighbour.call(
        Tool::Claim,
        json!({"area": "src/auth/login.ts", "agent_id": "neighbour", "action": "New login form"}),
    )?;

    scene("A newcomer asks where to look, and learns where not to go.")?;
    newcomer.call(Tool::Gradient, json!({"area": "."}))?;
    newcomer.call(Tool::Claim, json!({"area": "src/auth/", "agent_id": "newcomer"}))?;

    print("\nNo agent read another's transcript. The scratch repository is now deleted.")
}

fn scene(caption: &str) -> Outcome {
    print(format!("\n{}", paint(BOLD, caption)))
}

struct Agent {
    branch: &'static str,
    server: Client,
}

impl Agent {
    fn start(scratch: &Scratch, branch: &'static str) -> Outcome<Self> {
        Ok(Self {
            branch,
            server: Client::start(scratch.command(branch)?.args(["serve", "--replies", "brief"]))?,
        })
    }

    fn call(&mut self, tool: Tool, arguments: Value) -> Outcome<String> {
        let reply = self.server.call(tool.name(), &arguments)?;
        self.show(tool.name(), &arguments.to_string(), &reply)?;
        Ok(reply)
    }

    fn show(&self, verb: &str, object: &str, reply: &str) -> Outcome {
        print(format!("  {} {verb} {}", paint(GREEN, format!("[{}]", self.branch)), paint(DIM, object)))?;
        reply.lines().try_for_each(|line| print(format!("    {} {line}", paint(DIM, "│"))))
    }
}
