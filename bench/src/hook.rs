//! Plays Claude Code's part in a hook: sends its payloads, and reads the answer as it would.

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::{Value, json};

use crate::children;
use crate::output::excerpt;

/// The arguments that make the product answer Claude Code's events.
pub const ARGUMENTS: [&str; 2] = ["hook", "claude"];

/// The exit status with which a hook refuses, giving its reason on stderr.
const REFUSING_STATUS: i32 = 2;

pub enum Event<'a> {
    Start,
    Prompt(&'a str),
    Before(ToolUse<'a>),
    /// The call, and what the tool returned.
    After(ToolUse<'a>, &'a Value),
    /// The call, and its error.
    Failed(ToolUse<'a>, &'a str),
    /// The end of a message with these calls, after which the model reads what it was told.
    Batch(&'a [ToolUse<'a>]),
    Stop,
    End,
}

#[derive(Clone, Copy)]
pub struct ToolUse<'a> {
    pub name: &'a str,
    pub id: &'a str,
    pub input: &'a Value,
}

impl ToolUse<'_> {
    fn fields(&self) -> Value {
        json!({"tool_name": self.name, "tool_input": self.input, "tool_use_id": self.id})
    }
}

#[derive(Default, Serialize)]
pub struct Answer {
    /// Text for the model.
    pub context: Option<String>,
    /// Why the tool may not run, or must wait for a person, or why the agent may not finish.
    pub refusal: Option<String>,
    /// How the hook failed. The client carries on regardless.
    pub failure: Option<String>,
    #[serde(skip)]
    pub time: Duration,
    /// The CPU time of the hook, and of the processes that it waited for.
    #[serde(skip)]
    pub cpu: Duration,
}

impl Event<'_> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Start => "SessionStart",
            Self::Prompt(_) => "UserPromptSubmit",
            Self::Before(_) => "PreToolUse",
            Self::After(..) => "PostToolUse",
            Self::Failed(..) => "PostToolUseFailure",
            Self::Batch(_) => "PostToolBatch",
            Self::Stop => "Stop",
            Self::End => "SessionEnd",
        }
    }

    pub fn tool(&self) -> Option<ToolUse<'_>> {
        match self {
            Self::Before(tool) | Self::After(tool, _) | Self::Failed(tool, _) => Some(*tool),
            _ => None,
        }
    }

    /// What `hook` is sent, when it runs in the agent's directory.
    pub fn payload(&self, hook: &Command, session: &str) -> Value {
        let mut payload = self.tool().map_or(json!({}), |tool| tool.fields());
        match self {
            Self::Start => payload["source"] = "startup".into(),
            Self::Prompt(text) => payload["prompt"] = (*text).into(),
            Self::Before(_) => {}
            Self::After(_, response) => payload["tool_response"] = (*response).clone(),
            Self::Failed(_, error) => payload["error"] = (*error).into(),
            Self::Batch(tools) => payload["tool_calls"] = tools.iter().map(ToolUse::fields).collect(),
            Self::Stop => payload["stop_hook_active"] = false.into(),
            Self::End => payload["reason"] = "other".into(),
        }
        payload["hook_event_name"] = self.name().into();
        payload["session_id"] = session.into();
        payload["cwd"] = hook.get_current_dir().map(|dir| dir.to_string_lossy()).into();
        payload
    }
}

/// `product` is the binary without arguments, set to run in the agent's directory. It must not fail.
pub fn fire(mut product: Command, session: &str, event: &Event) -> Result<Answer> {
    let payload = event.payload(&product, session);
    let answer = ask(product.args(ARGUMENTS), &payload)?;
    match answer.failure {
        Some(failure) => bail!("the hook failed: {failure}"),
        None => Ok(answer),
    }
}

/// Runs any program's hook. Only one that cannot be started is an error.
pub fn ask(hook: &mut Command, payload: &Value) -> Result<Answer> {
    let cpu_before = children::cpu();
    let (output, time) = run_timed(hook, &payload.to_string())?;
    let cpu = children::cpu() - cpu_before;
    let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.code() == Some(REFUSING_STATUS) {
        return Ok(Answer { refusal: Some(complaint), time, cpu, ..Answer::default() });
    }
    // Our hook exits 0 whatever happens, and says on stderr that it failed.
    let has_failed = !output.status.success() || !complaint.is_empty();
    let mut failure = has_failed.then(|| format!("{}: {}", output.status, excerpt(&complaint)));
    let printed: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    if printed.is_null() && !output.stdout.trim_ascii().is_empty() {
        failure = Some("it printed something other than JSON".to_owned());
    }

    let specific = &printed["hookSpecificOutput"];
    let reason = match (specific["permissionDecision"].as_str(), printed["decision"].as_str()) {
        (Some("deny" | "ask"), _) => Some(&specific["permissionDecisionReason"]),
        (_, Some("block")) => Some(&printed["reason"]),
        _ => None,
    };
    Ok(Answer {
        context: specific["additionalContext"].as_str().map(str::to_owned),
        refusal: reason.map(|reason| reason.as_str().unwrap_or_default().to_owned()),
        failure,
        time,
        cpu,
    })
}

/// Runs a process from start to end, the way that a hook is run.
pub fn run_timed(command: &mut Command, input: &str) -> Result<(Output, Duration)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let started = Instant::now();
    let mut child =
        command.spawn().with_context(|| format!("could not run {}", command.get_program().display()))?;
    // A program that ends without reading is judged by its exit status.
    let _ = child.stdin.take().expect("stdin is piped").write_all(input.as_bytes());
    Ok((child.wait_with_output()?, started.elapsed()))
}
