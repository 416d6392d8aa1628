//! Plays Claude Code's part in a hook: sends its payloads, and reads the answer as it would.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::output::excerpt;

pub enum Event<'a> {
    Start,
    Before(ToolUse<'a>),
    After(ToolUse<'a>),
    End,
}

#[derive(Clone, Copy)]
pub struct ToolUse<'a> {
    pub name: &'a str,
    pub id: &'a str,
    pub input: &'a Value,
}

#[derive(Default)]
pub struct Answer {
    /// Text for the model.
    pub context: Option<String>,
    /// Why the tool may not run.
    pub refusal: Option<String>,
}

/// `product` is the binary without arguments, set to run in the agent's directory.
pub fn fire(mut product: Command, session: &str, event: &Event) -> Result<Answer> {
    let tool_event = |name, tool: &ToolUse| json!({"hook_event_name": name, "tool_name": tool.name, "tool_input": tool.input, "tool_use_id": tool.id});
    let mut payload = match event {
        Event::Start => json!({"hook_event_name": "SessionStart", "source": "startup"}),
        Event::Before(tool) => tool_event("PreToolUse", tool),
        Event::After(tool) => tool_event("PostToolUse", tool),
        Event::End => json!({"hook_event_name": "SessionEnd", "reason": "other"}),
    };
    payload["session_id"] = session.into();
    payload["cwd"] = product.get_current_dir().map(|dir| dir.to_string_lossy()).into();

    let printed =
        run_with_input(product.args(["hook", "claude"]), &payload.to_string()).context("the hook failed")?;
    if printed.trim().is_empty() {
        return Ok(Answer::default());
    }
    let answer: Value =
        serde_json::from_str(&printed).context("the hook printed something other than JSON")?;
    let field = |name: &str| answer["hookSpecificOutput"][name].as_str().map(str::to_owned);
    let is_denied = field("permissionDecision").as_deref() == Some("deny");
    Ok(Answer {
        context: field("additionalContext"),
        refusal: is_denied.then(|| field("permissionDecisionReason").unwrap_or_default()),
    })
}

pub fn run_with_input(command: &mut Command, input: &str) -> Result<String> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // A program that ends without reading is judged by its exit status.
    let _ = child.stdin.take().expect("stdin is piped").write_all(input.as_bytes());
    let output = child.wait_with_output()?;
    // A hook exits 0 whatever happens, and says on stderr that it failed.
    ensure!(
        output.status.success() && output.stderr.is_empty(),
        "{}: {}",
        output.status,
        excerpt(&String::from_utf8_lossy(&output.stderr))
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
