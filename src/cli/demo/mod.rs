//! `demo`: real server processes play out a story, and their real calls and replies are printed.

pub(super) mod map;
mod scratch;

use std::{fs, io::Write, process::Stdio};

use serde_json::{Value, json};

use self::scratch::Scratch;
use super::{
    failure::Outcome,
    output::{BOLD, DIM, GREEN, paint, print},
};
use crate::{
    base::text::one_line,
    serve::{client::McpClient, tools::Tool},
};

const BRANCHES: [&str; 3] = ["main", "login-form", "cleanup"];

pub(super) fn run() -> Outcome {
    let scratch = Scratch::new(BRANCHES)?;
    let [finder, neighbour, newcomer] = BRANCHES.map(|branch| Agent::start(&scratch, branch));
    let (mut finder, mut neighbour, mut newcomer) = (finder?, neighbour?, newcomer?);
    print(format!(
        "One repository, three worktrees ({}), and a server process in each.",
        BRANCHES.join(", ")
    ))?;

    scene("Two agents change one function in their own worktrees. The second is stopped, and shown why.")?;
    let (login, signature) = ("src/auth/login.ts", "  password: string,\n");
    neighbour.edit(login, signature, &format!("{signature}  remember: boolean,\n"))?;
    scratch.commit(neighbour.branch, "Remember me on the login form")?;
    newcomer.edit(login, signature, "  secret: Secret,\n")?;

    scene("A third edits the same file where it will merge cleanly, and hears nothing.")?;
    finder.edit(login, "  session.end();", "  await session.end();")?;

    scene("That agent finds a bug that it cannot fix now, and leaves a warning.")?;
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

    scene(
        "With hooks, nobody has to ask. The newcomer tries a blind edit, is stopped once, and then goes ahead.",
    )?;
    newcomer.hook("PreToolUse", "Edit", "src/auth/session.ts")?;
    newcomer.hook("PreToolUse", "Edit", "src/auth/session.ts")?;

    scene("The newcomer changes a file. Whoever reads it hears where.")?;
    newcomer.edit("src/db/pool.ts", "[]", "new Pool(10)")?;
    finder.hook("PostToolUse", "Read", "src/db/pool.ts")?;

    print("\nNo agent read another's transcript. The scratch repository is now deleted.")
}

fn scene(caption: &str) -> Outcome {
    print(format!("\n{}", paint(BOLD, caption)))
}

struct Agent<'a> {
    scratch: &'a Scratch,
    branch: &'static str,
    server: McpClient,
    session: String,
}

impl<'a> Agent<'a> {
    fn start(scratch: &'a Scratch, branch: &'static str) -> Outcome<Self> {
        Ok(Self {
            scratch,
            branch,
            session: uuid::Uuid::new_v4().to_string(),
            server: McpClient::start(scratch.command(branch)?.args(["serve", "--replies", "brief"]))?,
        })
    }

    fn call(&mut self, tool: Tool, arguments: Value) -> Outcome<String> {
        let reply = self.server.call(tool.name(), &arguments)?;
        self.show(tool.name(), &arguments.to_string(), &reply)?;
        Ok(reply)
    }

    /// Makes an edit as Claude Code would, unless the hook refuses it.
    fn edit(&self, path: &str, old: &str, new: &str) -> Outcome {
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        let said = self.send("PreToolUse", "Edit", &input)?;
        self.show("edit", &format!("{path}: {}", one_line(new)), said.as_deref().unwrap_or("(silent)"))?;
        if said.is_none_or(|said| !said.starts_with("Not applied")) {
            let file = self.scratch.worktree(self.branch).join(path);
            fs::write(&file, fs::read_to_string(&file)?.replacen(old, new, 1))?;
        }
        Ok(())
    }

    fn hook(&self, event: &str, tool: &str, path: &str) -> Outcome {
        let said = self.send(event, tool, &json!({"file_path": path}))?;
        self.show("hook", &format!("{event} {tool} {path}"), said.as_deref().unwrap_or("(silent)"))
    }

    /// Sends the event that Claude Code would to a real hook process, and gives what the model is told.
    fn send(&self, event: &str, tool: &str, input: &Value) -> Outcome<Option<String>> {
        let payload = json!({"session_id": self.session, "hook_event_name": event, "tool_name": tool, "tool_input": input});
        let mut hook = self
            .scratch
            .command(self.branch)?
            .args(["hook", "claude"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        hook.stdin.take().map_or(Ok(()), |mut input| write!(input, "{payload}"))?;
        let output: Value = serde_json::from_slice(&hook.wait_with_output()?.stdout).unwrap_or_default();
        let said = ["permissionDecisionReason", "additionalContext"]
            .iter()
            .find_map(|key| output["hookSpecificOutput"][key].as_str());
        Ok(said.map(str::to_owned))
    }

    fn show(&self, verb: &str, object: &str, reply: &str) -> Outcome {
        print(format!("  {} {verb} {}", paint(GREEN, format!("[{}]", self.branch)), paint(DIM, object)))?;
        reply.lines().try_for_each(|line| print(format!("    {} {line}", paint(DIM, "│"))))
    }
}
