//! What a step does to the disk, and the tool call that stands for it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::steps::{Action, Step};
use crate::git::Git;

/// The product's settings, which a benchmark may put in a worktree, and which are no part of the work.
pub const SETTINGS_FILE: &str = ".stigmergy.toml";

pub struct Worktree {
    pub root: PathBuf,
}

/// A call of one of Claude Code's tools, and what the tool returns.
pub struct Call {
    pub tool: &'static str,
    pub input: Value,
    pub response: Value,
}

impl Call {
    pub fn shell(command: &str) -> Self {
        let response = json!({"stdout": "", "stderr": "", "interrupted": false});
        Self { tool: "Bash", input: json!({"command": command}), response }
    }
}

impl Worktree {
    /// None if there is no such text file yet.
    pub fn read(&self, path: &str) -> Option<Call> {
        let path = self.root.join(path);
        let content = fs::read_to_string(&path).ok()?;
        let lines = content.split('\n').count();
        let file = json!({"filePath": path, "content": content, "numLines": lines, "startLine": 1, "totalLines": lines});
        Some(Call {
            tool: "Read",
            input: json!({"file_path": path}),
            response: json!({"type": "text", "file": file}),
        })
    }

    pub fn call_for(&self, step: &Step) -> Result<Call> {
        let path = self.root.join(step.path());
        let content = step.written.as_ref().map_or(&[][..], |file| &file.content);
        let original = fs::read_to_string(&path).ok();
        let target = shlex::try_quote(step.path())?;
        let command = match &step.action {
            Action::Edit { old, new } => {
                let input =
                    json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": false});
                let response =
                    json!({"filePath": path, "oldString": old, "newString": new, "originalFile": original});
                return Ok(Call { tool: "Edit", input, response });
            }
            Action::Write => {
                let (content, kind) =
                    (str::from_utf8(content)?, if original.is_some() { "update" } else { "create" });
                let response =
                    json!({"type": kind, "filePath": path, "content": content, "originalFile": original});
                return Ok(Call {
                    tool: "Write",
                    input: json!({"file_path": path, "content": content}),
                    response,
                });
            }
            Action::Copy => {
                let source = self.root.with_file_name("download");
                fs::write(&source, content)?;
                format!("cp {} {target}", shlex::try_quote(&source.to_string_lossy())?)
            }
            Action::Move => {
                format!("mv {} {target}", shlex::try_quote(step.removed.as_deref().unwrap_or_default())?)
            }
            Action::Remove => format!("rm {target}"),
            Action::SetMode if step.written.as_ref().is_some_and(|file| file.is_executable) => {
                format!("chmod +x {target}")
            }
            Action::SetMode => format!("chmod -x {target}"),
        };
        Ok(match step.path().rsplit_once('/').filter(|(folder, _)| !self.root.join(folder).is_dir()) {
            Some((folder, _)) => Call::shell(&format!("mkdir -p {} && {command}", shlex::try_quote(folder)?)),
            None => Call::shell(&command),
        })
    }

    pub fn apply(&self, step: &Step) -> Result<()> {
        let apply = || -> std::io::Result<()> {
            if let Some(path) = &step.removed {
                fs::remove_file(self.root.join(path))?;
                // A folder left empty goes too, as it does in git. Removing any other fails, and ends the climb.
                let _ = Path::new(path)
                    .ancestors()
                    .skip(1)
                    .try_for_each(|dir| fs::remove_dir(self.root.join(dir)));
            }
            if let Some(file) = &step.written {
                let path = self.root.join(&file.path);
                fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
                fs::write(&path, &file.content)?;
                #[cfg(unix)]
                {
                    use std::os::unix::fs::PermissionsExt;
                    let mode = if file.is_executable { 0o755 } else { 0o644 };
                    fs::set_permissions(&path, fs::Permissions::from_mode(mode))?;
                }
            }
            Ok(())
        };
        apply().with_context(|| format!("could not change {}", step.path()))
    }

    pub fn commit(&self, subject: &str) -> Result<()> {
        Git::scratch(&self.root, &["add", "--all", "--force"]).run()?;
        Git::scratch(&self.root, &["reset", "--quiet", "--", SETTINGS_FILE]).run()?;
        Git::scratch(&self.root, &["commit", "--quiet", "--allow-empty-message", "-m", subject]).run()
    }
}
