//! An agent that makes one call in each message, and repeats a call that is refused.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::steps::{Action, Step};
use super::timing::Moment;
use super::worktree::{Call, Worktree};
use crate::hook::{self, Answer, Event, ToolUse};
use crate::program::Program;

/// After this many refusals the change is made regardless, so that the replay stays true to the history.
const MOST_ATTEMPTS: usize = 3;

/// The program that answers an agent's events.
pub struct Hook<'a> {
    pub program: &'a Program,
    /// The folder for its store, cache and state.
    pub home: PathBuf,
    /// Another tool's hook is asked only before an edit, and only once, since a person answers its question.
    pub is_peer: bool,
}

/// One run of a hook.
#[derive(Serialize)]
pub struct Record {
    pub agent: String,
    pub moment: Moment,
    /// The number of the step that the agent was taking, counted from 0.
    pub step: Option<usize>,
    /// The tool's input.
    pub input: Option<Value>,
    /// Whether the call had been refused before.
    pub is_repeat: bool,
    pub answer: Answer,
}

impl Record {
    /// All that the model reads of the answer.
    pub fn message(&self) -> Option<String> {
        let mut texts = Vec::from_iter(self.answer.refusal.iter().chain(&self.answer.context).cloned());
        // A hook may give one text in both places, for the person and for the model.
        texts.dedup();
        (!texts.is_empty()).then(|| texts.join("\n"))
    }

    pub fn is_refusal(&self) -> bool {
        self.answer.refusal.is_some()
    }
}

/// Writes the records to `events.jsonl` in a folder.
pub fn save(records: &[Record], folder: &Path) -> Result<()> {
    let line = |record| Ok(serde_json::to_string(record)? + "\n");
    let path = folder.join("events.jsonl");
    Ok(std::fs::write(path, records.iter().map(line).collect::<Result<String>>()?)?)
}

pub struct Agent<'a> {
    name: &'a str,
    hook: &'a Hook<'a>,
    worktree: &'a Worktree,
    calls: usize,
    step: Option<usize>,
    is_repeating: bool,
    pub records: Vec<Record>,
}

impl<'a> Agent<'a> {
    pub fn start(name: &'a str, hook: &'a Hook, worktree: &'a Worktree) -> Result<Self> {
        let mut agent =
            Self { name, hook, worktree, calls: 0, step: None, is_repeating: false, records: Vec::new() };
        agent.fire(&Event::Start)?;
        Ok(agent)
    }

    /// Makes the changes, and reads each file before it first edits it.
    pub fn take(&mut self, steps: &[Step]) -> Result<()> {
        let worktree = self.worktree;
        let mut last_read = None;
        for (number, step) in steps.iter().enumerate() {
            self.step = Some(number);
            if matches!(step.action, Action::Edit { .. } | Action::Write)
                && last_read.replace(step.file) != Some(step.file)
            {
                self.read(step.path())?;
            }
            self.call(&worktree.call_for(step)?, || worktree.apply(step))?;
        }
        self.step = None;
        Ok(())
    }

    /// Reads a file, if there is such a text file.
    pub fn read(&mut self, path: &str) -> Result<()> {
        let Some(call) = self.worktree.read(path) else { return Ok(()) };
        let id = self.next_id();
        self.conclude(&call, &id)
    }

    pub fn commit(&mut self, subject: &str) -> Result<()> {
        let worktree = self.worktree;
        let call = Call::shell(&format!("git add -A && git commit -m {}", shlex::try_quote(subject)?));
        self.call(&call, || worktree.commit(subject))
    }

    /// Announces a call until it is let through, and then does what it stands for.
    pub fn call(&mut self, call: &Call, act: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut id = self.next_id();
        for _ in 0..MOST_ATTEMPTS {
            let tool = ToolUse { name: call.tool, id: &id, input: &call.input };
            if !self.fire(&Event::Before(tool))? || self.hook.is_peer {
                break;
            }
            self.fire(&Event::Batch(&[tool]))?;
            self.is_repeating = true;
            id = self.next_id();
        }
        self.is_repeating = false;
        act()?;
        self.conclude(call, &id)
    }

    fn conclude(&mut self, call: &Call, id: &str) -> Result<()> {
        let tool = ToolUse { name: call.tool, id, input: &call.input };
        self.fire(&Event::After(tool, &call.response))?;
        self.fire(&Event::Batch(&[tool])).map(drop)
    }

    fn next_id(&mut self) -> String {
        self.calls += 1;
        format!("toolu_{}_{}", self.name, self.calls)
    }

    /// Runs the hook, and returns whether it refused.
    pub fn fire(&mut self, event: &Event) -> Result<bool> {
        let moment = Moment::of(event);
        if self.hook.is_peer && moment != Moment::BeforeEdit {
            return Ok(false);
        }
        let mut command = self.hook.program.sealed(&self.worktree.root, &self.hook.home);
        if !self.hook.is_peer {
            command.args(hook::ARGUMENTS);
        }
        let payload = event.payload(&command, self.name);
        let record = Record {
            agent: self.name.to_owned(),
            moment,
            step: self.step,
            input: event.tool().map(|tool| tool.input.clone()),
            is_repeat: self.is_repeating,
            answer: hook::ask(&mut command, &payload)?,
        };
        let is_refusal = record.is_refusal();
        self.records.push(record);
        Ok(is_refusal)
    }
}
