use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder that is also the benchmark's home, so that its cache and saved runs stay inside.
pub struct Sandbox {
    folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Writes a shell script that stands in for the product.
    #[cfg(unix)]
    pub fn script(&self, name: &str, text: &str) {
        use std::os::unix::fs::PermissionsExt;

        let path = self.path().join(name);
        std::fs::write(&path, format!("#!/bin/sh\n{text}\n")).unwrap();
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(self.path()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.path());
        command.env("TEST_STIGMERGY_SLOWNESS", "5");
        command
    }

    pub fn bench(&self, line: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_stigmergy-bench"), line)
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&stdout(self.bench(line).arg("--json"))).unwrap()
    }
}

/// A script that gives the first message whose shell pattern is in the payload.
#[cfg(unix)]
pub fn hook_that_tells(messages: &[(&str, &str)]) -> String {
    let case = |(pattern, text): &(&str, &str)| {
        let answer = serde_json::json!({"hookSpecificOutput": {"additionalContext": text}});
        format!("*{pattern}*) echo '{answer}';;\n")
    };
    format!("case $(cat) in\n{}esac", messages.iter().map(case).collect::<String>())
}

/// What a command that must succeed printed.
pub fn stdout(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{status}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// What a command that must fail complained of.
pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    stderr
}

/// The product again, to stand in for another server.
pub fn peer_flag() -> String {
    format!("--peer {}", shlex::try_quote(&product()).unwrap())
}

/// The product's path, quoted.
pub fn product() -> String {
    let server = Path::new(env!("CARGO_BIN_EXE_stigmergy-bench")).with_file_name("stigmergy-mcp");
    shlex::try_quote(server.to_str().unwrap()).unwrap().into_owned()
}

/// The one row that has all the fields of `wanted`.
pub fn row<'a>(rows: &'a Value, wanted: &Value) -> &'a Value {
    let matches = |row: &&Value| wanted.as_object().unwrap().iter().all(|(key, value)| row[key] == *value);
    let found: Vec<_> = rows.as_array().unwrap().iter().filter(matches).collect();
    assert_eq!(found.len(), 1, "{wanted} in {rows:#}");
    found[0]
}

pub fn category_sum(usage: &Value) -> u64 {
    let categories = usage["categories"].as_object().unwrap();
    assert_eq!(categories.len(), 5);
    categories.values().map(|tokens| tokens.as_u64().unwrap()).sum()
}
