//! A scripted agent. It sends the events that Claude Code would to real hook processes, and prints their answers.

use std::{fs, io::Write, process::Stdio};

use serde_json::{Value, json};

use super::{scratch::Scratch, show};
use crate::{
    base::text::{one_line, shell_word},
    cli::{failure::Outcome, output::joined},
    serve::{client::McpClient, tools::Tool},
};

pub(super) struct Agent<'a> {
    scratch: &'a Scratch,
    branch: &'static str,
    server: McpClient,
}

#[derive(Default)]
struct HookAnswer {
    text: String,
    refuses: bool,
}

impl<'a> Agent<'a> {
    pub(super) fn start(scratch: &'a Scratch, branch: &'static str) -> Outcome<Self> {
        let server = McpClient::start(scratch.command(branch)?.args(["serve", "--replies", "brief"]))?;
        let agent = Self { scratch, branch, server };
        agent.send("SessionStart", json!({"source": "startup"}))?;
        Ok(agent)
    }

    pub(super) fn end(&self) -> Outcome {
        self.send("SessionEnd", json!({})).map(drop)
    }

    pub(super) fn warn(&mut self, path: &str, text: &str) -> Outcome {
        let note = json!({"area": path, "action": text, "agent_id": self.branch, "trace_type": "danger", "intensity": 0.7});
        let reply = self.server.call(Tool::Deposit.name(), &note)?;
        show(self.branch, &format!("calls {}: {text}", Tool::Deposit.name()), &reply)
    }

    pub(super) fn edit(&self, path: &str, old: &str, new: &str) -> Outcome {
        let file = self.scratch.worktree(self.branch).join(path);
        let deed = format!("edits {path}: {}", one_line(new.lines().last().unwrap_or_default()));
        self.call(&deed, "Edit", &json!({"file_path": path, "old_string": old, "new_string": new}), || {
            Ok(fs::write(&file, fs::read_to_string(&file)?.replacen(old, new, 1))?)
        })
    }

    pub(super) fn write(&self, path: &str, content: &str) -> Outcome {
        self.call(&format!("writes {path}"), "Write", &json!({"file_path": path, "content": content}), || {
            Ok(fs::write(self.scratch.worktree(self.branch).join(path), content)?)
        })
    }

    pub(super) fn commit(&self, paragraphs: &[&str]) -> Outcome {
        self.scratch.git(self.branch).args(["add", "."]).output()?;
        self.git(&Vec::from_iter(["commit"].into_iter().chain(paragraphs.iter().flat_map(|it| ["-m", it]))))
    }

    /// A merge that stops is part of the story, so git's exit code is not looked at.
    pub(super) fn git(&self, args: &[&str]) -> Outcome {
        let command = format!("git {}", Vec::from_iter(args.iter().map(shell_word)).join(" "));
        self.call(&format!("runs {command}"), "Bash", &json!({"command": command}), || {
            Ok(self.scratch.git(self.branch).args(args).output().map(drop)?)
        })
    }

    /// One message of the model with one tool call, which is carried out unless a hook refuses it.
    fn call(&self, deed: &str, tool: &str, input: &Value, act: impl FnOnce() -> Outcome) -> Outcome {
        let call =
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": uuid::Uuid::new_v4().to_string()});
        let before = self.send("PreToolUse", call.clone())?;
        let mut after = HookAnswer::default();
        if !before.refuses {
            act()?;
            after = self.send("PostToolUse", call.clone())?;
        }
        let last = self.send("PostToolBatch", json!({"tool_calls": [call]}))?;
        let heard = joined([before.text, after.text, last.text], "\n");
        show(self.branch, deed, if heard.is_empty() { "(silent)" } else { &heard })
    }

    fn send(&self, event: &str, mut payload: Value) -> Outcome<HookAnswer> {
        (payload["session_id"], payload["hook_event_name"]) = (json!(self.branch), json!(event));
        let mut hook = self
            .scratch
            .command(self.branch)?
            .args(["hook", "claude"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        hook.stdin.take().map_or(Ok(()), |mut input| write!(input, "{payload}"))?;
        let output: Value = serde_json::from_slice(&hook.wait_with_output()?.stdout).unwrap_or_default();
        let output = &output["hookSpecificOutput"];
        let text = output["permissionDecisionReason"].as_str().or(output["additionalContext"].as_str());
        Ok(HookAnswer {
            text: text.unwrap_or_default().to_owned(),
            refuses: output["permissionDecision"] == "deny",
        })
    }
}
