//! Running git.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::output::excerpt;
use crate::program::isolate;

const NAME: &str = "stigmergy-bench";
const EMAIL: &str = "bench@example.com";

/// Runs git in `dir` and returns what it printed.
pub fn git(dir: &Path, args: &[&str]) -> Result<String> {
    Git::new(dir, args).text()
}

/// One run of git.
pub struct Git {
    command: Command,
    description: String,
}

impl Git {
    fn new(dir: &Path, args: &[&str]) -> Self {
        let mut command = Command::new("git");
        isolate(&mut command).arg("--literal-pathspecs").arg("-C").arg(dir).args(args);
        let description = format!("`git {}` failed in {}", excerpt(&args.join(" ")), dir.display());
        Self { command, description }
    }

    /// For a repository that the benchmark made, where the user's settings must not change the result.
    pub fn scratch(dir: &Path, args: &[&str]) -> Self {
        let mut git = Self::new(dir, args);
        without_user_settings(&mut git.command);
        // Maintenance would run in the background, and count as the product's CPU time.
        git.command.env("GIT_CONFIG_PARAMETERS", "'maintenance.auto=false'");
        for role in ["AUTHOR", "COMMITTER"] {
            git.command.env(format!("GIT_{role}_NAME"), NAME).env(format!("GIT_{role}_EMAIL"), EMAIL);
        }
        git
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    /// Goes through a file, so that neither side can wait on a full pipe.
    pub fn input(mut self, bytes: &[u8]) -> Result<Self> {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        file.rewind()?;
        self.command.stdin(file);
        Ok(self)
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.command.output().context("could not run git; install it and put it on PATH")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}: {}", self.description, excerpt(&complaint));
        Ok(output.stdout)
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// What was printed, without the end of its line.
    pub fn line(self) -> Result<String> {
        Ok(self.text()?.trim_end().to_owned())
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }
}

/// Makes git, and any git that `command` starts, ignore the user's and the system's configuration.
pub fn without_user_settings(command: &mut Command) -> &mut Command {
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1")
}

/// Many commits, made by one `git fast-import`.
#[derive(Default)]
pub struct Import {
    stream: Vec<u8>,
}

impl Import {
    /// Starts a commit on the ref `name`. Without a `parent`, it follows that ref's last commit in this import.
    pub fn commit(&mut self, name: &str, parent: Option<&str>, subject: &str) -> &mut Self {
        self.stream.extend(format!("commit {name}\ncommitter {NAME} <{EMAIL}> now\n").bytes());
        self.data(subject.as_bytes());
        self.stream.extend(parent.map(|parent| format!("from {parent}\n")).unwrap_or_default().bytes());
        self
    }

    /// Gives the commit that was just started a second parent.
    pub fn merge(&mut self, parent: &str) -> &mut Self {
        self.stream.extend(format!("merge {parent}\n").bytes());
        self
    }

    pub fn write(&mut self, path: &str, content: &[u8], is_executable: bool) {
        let mode = if is_executable { "100755" } else { "100644" };
        self.stream.extend(format!("M {mode} inline {}\n", quoted(path)).bytes());
        self.data(content);
    }

    pub fn remove(&mut self, path: &str) {
        self.stream.extend(format!("D {}\n", quoted(path)).bytes());
    }

    fn data(&mut self, bytes: &[u8]) {
        self.stream.extend(format!("data {}\n", bytes.len()).bytes());
        self.stream.extend_from_slice(bytes);
        self.stream.push(b'\n');
    }

    pub fn run(&self, repo: &Path) -> Result<()> {
        Git::scratch(repo, &["fast-import", "--quiet", "--force", "--date-format=now"])
            .input(&self.stream)?
            .run()
    }
}

fn quoted(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
