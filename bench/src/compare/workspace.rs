//! Where a team works: a scratch repository, the arm's server and hooks, and the tools that reach them.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::accounting::Category::{
    self, ContentTransfer, CoordinationInstructions, MechanismOverhead, TaskReasoning,
};
use super::arm::Arm;
use super::conversation::{Part, Tool, ToolCall, ToolResult};
use super::installation::Installation;
use super::task::Step;
use crate::git::Git;
use crate::hook::{self, Answer, Event, ToolUse};
use crate::mcp::Client;
use crate::program::Program;

pub const READ_FILE: &str = "read_file";
pub const WRITE_FILE: &str = "write_file";
/// Clients put this before a server's tool names, and the model pays for it.
const SERVER_PREFIX: &str = "mcp__stigmergy__";
pub const SENSE_TOOL: &str = "mcp__stigmergy__sense_environment";
pub const DEPOSIT_TOOL: &str = "mcp__stigmergy__deposit_trace";

pub struct Workspace {
    pub tools: Vec<Tool>,
    server: Option<Client>,
    /// The product, in the arm that runs its hooks.
    hooks: Option<(Program, Installation)>,
    /// The only paths that a model may read or write.
    files: BTreeSet<String>,
    root: TempDir,
    /// Holds the store, and keeps the user's own settings out of the run.
    home: TempDir,
}

/// A tool's result, and the category of the tokens that asked for it.
pub struct Handled {
    pub call_category: Category,
    pub result: ToolResult,
}

impl Workspace {
    pub fn new(steps: &[Step], arm: Arm, program: Option<&Program>) -> Result<Self> {
        let (root, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let files: BTreeSet<_> = steps.iter().map(|step| step.assignment.file.clone()).collect();
        for file in &files {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap_or(root.path()))?;
            fs::write(path, format!("# {file}\n# No settings yet.\n"))?;
        }
        let mut workspace = Self { tools: file_tools(), server: None, hooks: None, files, root, home };
        if let Some(program) = program {
            workspace.set_up(program, arm)?;
        }
        Ok(workspace)
    }

    fn set_up(&mut self, program: &Program, arm: Arm) -> Result<()> {
        let (root, mut command) = (self.root.path(), self.command(program));
        Git::scratch(root, &["init", "--quiet", "--initial-branch=main"]).run()?;
        if arm == Arm::Hooks {
            let installation = Installation::new(self.command(program), root)?;
            command.args(&installation.server_arguments);
            self.hooks = Some((program.clone(), installation));
        } else if arm == Arm::Tools {
            command.args(["serve", "--replies", "brief"]);
        }
        Git::scratch(root, &["add", "--all"]).run()?;
        Git::scratch(root, &["commit", "--quiet", "--message=Start"]).run()?;

        let mut server = Client::start(&mut command)?;
        for tool in server.tools()? {
            let name = format!("{SERVER_PREFIX}{}", tool["name"].as_str().unwrap_or_default());
            let description = tool["description"].as_str().unwrap_or_default();
            self.tools.push(Tool::new(MechanismOverhead, &name, description, tool["inputSchema"].clone()));
        }
        self.server = Some(server);
        Ok(())
    }

    fn command(&self, program: &Program) -> Command {
        let mut command = program.sealed(self.root.path(), self.home.path());
        command.env("CLAUDE_CONFIG_DIR", self.home.path()).env("CLAUDE_PROJECT_DIR", self.root.path());
        command
    }

    /// What the server asks its clients to tell the model.
    pub fn server_instructions(&self) -> Option<&str> {
        self.server.as_ref()?.instructions.as_deref()
    }

    /// The state of one of the task's files; empty if it cannot be read.
    pub fn content(&self, file: &str) -> String {
        fs::read_to_string(self.root.path().join(file)).unwrap_or_default()
    }

    fn fire(&self, agent: &str, event: &Event) -> Result<Answer> {
        let hooks = self.hooks.as_ref().filter(|(_, installation)| installation.has_hook_for(event));
        hooks.map_or(Ok(Answer::default()), |(product, _)| hook::fire(self.command(product), agent, event))
    }

    /// What the hooks add to an agent's first message.
    pub fn begin(&self, agent: &str, prompt: &str) -> Result<Vec<Part>> {
        let answers = [self.fire(agent, &Event::Start)?, self.fire(agent, &Event::Prompt(prompt))?];
        let texts = answers.into_iter().filter_map(|answer| answer.context);
        Ok(texts.map(|text| Part::new(CoordinationInstructions, &text)).collect())
    }

    pub fn end(&self, agent: &str) -> Result<()> {
        // Only a conflict with another branch holds an agent back, and a team shares one worktree.
        let reason = self.fire(agent, &Event::Stop)?.refusal;
        ensure!(reason.is_none(), "the hook held {agent} back: {}", reason.unwrap_or_default());
        self.fire(agent, &Event::End).map(drop)
    }

    /// Runs the calls of one message. A model's mistakes come back to it as errors; only ours end the run.
    pub fn handle(&mut self, agent: &str, calls: &[ToolCall]) -> Result<Vec<Handled>> {
        let mut handled: Vec<_> =
            calls.iter().map(|call| self.handle_one(agent, call)).collect::<Result<_>>()?;
        let understood: Vec<_> = calls
            .iter()
            .filter_map(|call| Some((call, self.understand(call).ok()?.for_hooks(call))))
            .collect();
        let batch: Vec<_> =
            understood.iter().map(|(call, (name, input))| ToolUse { name, id: &call.id, input }).collect();
        if let Some(last) = handled.last_mut() {
            let said = self.fire(agent, &Event::Batch(&batch))?.context;
            last.result.parts.extend(said.map(|text| Part::new(ContentTransfer, &text)));
        }
        Ok(handled)
    }

    fn handle_one(&mut self, agent: &str, call: &ToolCall) -> Result<Handled> {
        let (call_category, result_category) = match call.name.as_str() {
            name if self.server.is_none() || !name.starts_with(SERVER_PREFIX) => {
                (TaskReasoning, TaskReasoning)
            }
            SENSE_TOOL | "mcp__stigmergy__get_gradient" => (MechanismOverhead, ContentTransfer),
            DEPOSIT_TOOL => (ContentTransfer, MechanismOverhead),
            _ => (MechanismOverhead, MechanismOverhead),
        };
        let handled = |call_category, is_error, parts| Handled {
            call_category,
            result: ToolResult { call_id: call.id.clone(), is_error, parts },
        };
        let action = match self.understand(call) {
            Ok(action) => action,
            Err(mistake) => {
                return Ok(handled(call_category, true, vec![Part::new(call_category, &mistake)]));
            }
        };

        let (name, input) = action.for_hooks(call);
        let tool_use = ToolUse { name, id: &call.id, input: &input };
        let before = self.fire(agent, &Event::Before(tool_use))?;
        if let Some(reason) = before.refusal {
            // The agent has to write the call again, and that waste is the mechanism's doing.
            return Ok(handled(MechanismOverhead, true, vec![Part::new(ContentTransfer, &reason)]));
        }
        let (text, is_error) = self.perform(&action, call)?;
        let after = if is_error {
            self.fire(agent, &Event::Failed(tool_use, &text))?
        } else {
            self.fire(agent, &Event::After(tool_use, &text.as_str().into()))?
        };

        let mut parts = vec![Part::new(if is_error { call_category } else { result_category }, &text)];
        parts
            .extend(before.context.iter().chain(&after.context).map(|text| Part::new(ContentTransfer, text)));
        Ok(handled(call_category, is_error, parts))
    }

    fn understand<'a>(&self, call: &'a ToolCall) -> Result<Action<'a>, String> {
        if !self.tools.iter().any(|tool| tool.name == call.name) {
            return Err(format!("There is no tool named {}.", call.name));
        }
        let arguments = call.arguments.as_object().ok_or("The arguments must be a JSON object.")?;
        let text =
            |name| arguments.get(name).and_then(Value::as_str).ok_or(format!("Give `{name}` as a string."));
        let path = || match text("path")?.trim_start_matches("./") {
            file if self.files.contains(file) => Ok(self.root.path().join(file)),
            file => Err(format!("There is no file {file}. Use a path from your assignment.")),
        };
        Ok(match call.name.strip_prefix(SERVER_PREFIX) {
            Some(tool) => Action::Server(tool),
            None if call.name == READ_FILE => Action::Read(path()?),
            None => Action::Write(path()?, text("content")?),
        })
    }

    fn perform(&mut self, action: &Action, call: &ToolCall) -> Result<(String, bool)> {
        Ok(match action {
            Action::Read(path) => (fs::read_to_string(path)?, false),
            Action::Write(path, content) => {
                fs::write(path, content).map(|()| ("Written.".to_owned(), false))?
            }
            Action::Server(tool) => {
                let server = self.server.as_mut().expect("only a running server's tools are listed");
                let reply = server.call_for_model(tool, &call.arguments, &call.id)?;
                (reply.text(), reply.is_error)
            }
        })
    }
}

enum Action<'a> {
    Read(PathBuf),
    Write(PathBuf, &'a str),
    Server(&'a str),
}

impl<'a> Action<'a> {
    /// The tool's name and input, as Claude Code would give them.
    fn for_hooks(&self, call: &'a ToolCall) -> (&'a str, Value) {
        match self {
            Self::Read(path) => ("Read", json!({"file_path": path})),
            Self::Write(path, content) => ("Write", json!({"file_path": path, "content": content})),
            Self::Server(_) => (&call.name, call.arguments.clone()),
        }
    }
}

fn file_tools() -> Vec<Tool> {
    let tool = |name, description, fields: &[&str]| {
        let properties: Value = fields.iter().map(|&field| (field, json!({"type": "string"}))).collect();
        Tool::new(
            TaskReasoning,
            name,
            description,
            json!({"type": "object", "properties": properties, "required": fields}),
        )
    };
    vec![
        tool(READ_FILE, "Read a file of the repository.", &["path"]),
        tool(WRITE_FILE, "Replace the whole content of a file.", &["path", "content"]),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::task::{Kind, generate};

    #[test]
    fn a_models_mistakes_are_explained_to_it_and_touch_nothing() {
        let steps = generate(Kind::Sequential, 1, 1);
        let mut workspace = Workspace::new(&steps, Arm::NoSharing, None).unwrap();
        for (name, arguments, explanation) in [
            (WRITE_FILE, json!({"path": "src/../other.cfg", "content": ""}), "There is no file"),
            (WRITE_FILE, json!({"path": steps[0].assignment.file}), "Give `content`"),
            (READ_FILE, json!("{\"path\": \"src"), "must be a JSON object"),
            (DEPOSIT_TOOL, json!({}), "There is no tool"),
        ] {
            let call = ToolCall { id: "1".into(), name: name.into(), arguments };
            let Handled { result, call_category } = workspace.handle("a", &[call]).unwrap().remove(0);
            assert!(result.is_error && result.parts[0].text.contains(explanation), "{explanation}");
            assert_eq!(call_category, TaskReasoning);
        }
        assert!(!workspace.root.path().join("other.cfg").exists());
    }
}
