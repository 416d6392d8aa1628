//! Runs a client's server and hook commands as it would, on a scratch store.

use std::{
    fs::File,
    io,
    io::{Read, Seek, Write},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{settings, settings::OpenedSettings};
use crate::{
    PROGRAM,
    base::{platform::IS_WINDOWS, text::excerpt},
    clients::{
        Client, Hooks, Samples, claude, cursor,
        settings::{FileContent, Handover, SettingsFile},
    },
    serve::client::McpClient,
    setup::{
        FOLDER_VARIABLE, Project, SetupFinding,
        entries::{hooks, server},
    },
};

const TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const FILE: &str = "stigmergy-doctor.txt";
const NOTE: &str = "A trial note from the doctor";

/// The program on PATH need not be the one that is running.
pub(super) fn version(project: &Project) -> Option<SetupFinding> {
    let (path, ours) = (project.on_path(PROGRAM).into_iter().next()?, env!("CARGO_PKG_VERSION"));
    let said = output_of(Command::new(&path).arg("--version"), "").unwrap_or_default();
    (said.split_whitespace().last() != Some(ours)).then(|| {
        let message = format!("{} is not version {ours}, as this program is", path.display());
        SetupFinding::warning("program", message, "replace it with this one, or take it off PATH")
    })
}

pub(super) fn run(project: &Project, scope: &Project, client: &'static Client) -> SetupFinding {
    let scratch = tempfile::Builder::new().prefix("stigmergy-doctor-").tempdir();
    match scratch.and_then(|scratch| {
        ClientTrial { project, store: &scratch.path().join("trial.db") }.of(scope, client)
    }) {
        Ok(message) => SetupFinding::ok(client.name, format!("in a scratch store, {message}")),
        Err(cause) => SetupFinding::fault(
            client.name,
            excerpt(&cause.to_string(), 400),
            format!("check the options in its settings, and that `{PROGRAM}` on PATH is this program"),
        ),
    }
}

struct ClientTrial<'a> {
    project: &'a Project,
    store: &'a Path,
}

impl ClientTrial<'_> {
    fn of(&self, scope: &Project, client: &'static Client) -> io::Result<String> {
        let opened = settings::open(scope, client);
        let entry = opened.iter().find_map(|file| file.server?.find(&file.document));
        let mut seen = match entry.and_then(server::arguments) {
            Some(arguments) => self.leave_danger(&arguments).map(|()| "the server took a note")?,
            None => {
                let deposit = ["deposit", FILE, NOTE, "--type", "danger", "--agent", "doctor"];
                output_of(&mut self.program(&deposit), "").map(|_| "its remote server was not tried")?
            }
        }
        .to_owned();
        let (hooks, mut lines_run) = (&client.hooks, 0);
        for runner in [client].into_iter().chain(self.guest_of(client)) {
            for file in &opened {
                lines_run += self.try_hooks(runner, file)?;
            }
        }
        if lines_run > 0 {
            seen += "; run as the client runs them, the hook commands delivered one";
        }
        if client.setup.files.iter().any(|file| matches!(file.content, FileContent::Plugin(_))) {
            for payload in [self.samples(hooks).start, self.samples(hooks).edit] {
                let command = self.program(&["hook", client.name]);
                expect_note(command, &payload.to_string(), "the plugin's hook command")?;
            }
            seen += "; the command that the plugin calls gave one back, but the plugin itself was not run";
        }
        Ok(seen)
    }

    /// Cursor falls back on Claude Code's hooks, and hands over its payload in a way of its own.
    fn guest_of(&self, client: &Client) -> Option<&'static Client> {
        let (project, guest) = (self.project, &cursor::CLIENT);
        let is_set_up =
            || project.clients_set_up().contains(&guest) || project.clients_of_user().contains(&guest);
        (*client == claude::CLIENT && project.clients_in_use().contains(&guest) && !is_set_up())
            .then_some(guest)
    }

    /// Each call gives the payloads of a new conversation.
    fn samples(&self, hooks: &Hooks) -> Samples {
        (hooks.samples)(&uuid::Uuid::new_v4().to_string(), &self.project.root.to_string_lossy(), FILE)
    }

    fn leave_danger(&self, arguments: &[&str]) -> io::Result<()> {
        let mut command = self.program(&without_store(arguments));
        let mut complaints = tempfile::tempfile()?;
        command.stderr(complaints.try_clone()?);
        let danger = json!({"area": FILE, "action": NOTE, "agent_id": "doctor", "trace_type": "danger"});
        let reply =
            McpClient::start(&mut command).and_then(|mut server| server.call("deposit_trace", &danger));
        reply.map(drop).map_err(|cause| {
            io::Error::other(format!(
                "the server does not work ({cause}) {}",
                text_of(&mut complaints).unwrap_or_default()
            ))
        })
    }

    /// A new agent must hear of the danger at its start, and another before a blind edit. Gives the number
    /// of commands that it ran.
    fn try_hooks(&self, runner: &Client, file: &OpenedSettings) -> io::Result<usize> {
        let Some(entries) = file.hooks else { return Ok(0) };
        let mut own_hooks = runner.setup.files.iter().filter_map(SettingsFile::hook_entries);
        let may_join = own_hooks.any(|hooks| hooks.handover == Handover::JoinedToLine);
        let mut lines_run = 0;
        for is_joined in [false].into_iter().chain(may_join.then_some(true)) {
            let (start, edit) = (self.samples(&runner.hooks).start, self.samples(&runner.hooks).edit);
            for (event, payload) in [(entries.start_event, start), (entries.before_tool_event, edit)] {
                let Some(handler) = hooks::handlers(&file.document, event).pop() else { continue };
                if event != entries.start_event && hooks::guard_in(&handler.command) == Some("off") {
                    continue;
                }
                let what = format!("run as {} runs it, the {event} hook in {}", runner.title, file.name);
                if is_joined {
                    expect_note(self.shell(&joined(&handler.command, &payload)), "", &what)?;
                } else {
                    expect_note(self.shell(&handler.command), &payload.to_string(), &what)?;
                }
                lines_run += 1;
            }
        }
        Ok(lines_run)
    }

    fn program(&self, arguments: &[&str]) -> Command {
        let path = self.project.on_path(PROGRAM).into_iter().next().unwrap_or_else(|| PROGRAM.into());
        self.command(&path, arguments)
    }

    fn shell(&self, line: &str) -> Command {
        match IS_WINDOWS {
            true => self.command(Path::new("powershell"), &["-NoProfile", "-Command", line]),
            false => self.command(Path::new("/bin/sh"), &["-c", line]),
        }
    }

    fn command(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.project.root);
        command.env("STIGMERGY_DB_PATH", self.store).env_remove(FOLDER_VARIABLE);
        command
    }
}

/// A hook's line with its payload in it, as Cursor's command line builds it.
fn joined(line: &str, payload: &Value) -> String {
    if IS_WINDOWS {
        format!("@'\n{payload}\n'@ | & {line}")
    } else {
        format!("{line} <<'PAYLOAD'\n{payload}\nPAYLOAD")
    }
}

fn expect_note(mut command: Command, input: &str, what: &str) -> io::Result<()> {
    match output_of(&mut command, input) {
        Ok(answer) if answer.contains(NOTE) => Ok(()),
        Ok(_) => Err(io::Error::other(format!("{what} did not deliver a note"))),
        Err(cause) => Err(io::Error::other(format!("{what} failed: {cause}"))),
    }
}

/// `--db` would come before the scratch store, and `--http` would listen.
fn without_store<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let (mut kept, mut words) = (Vec::new(), arguments.iter().copied());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            None if ["--db", "--http"].contains(&word) => drop(words.next()),
            Some(("--db" | "--http", _)) => {}
            _ => kept.push(word),
        }
    }
    kept
}

/// The command's input and output are files, so that one that hangs cannot hold a pipe open.
fn output_of(command: &mut Command, input: &str) -> io::Result<String> {
    let (mut stdin, mut stdout) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(Stdio::null()).spawn()?;
    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed() > TIMEOUT {
            child.kill()?;
            child.wait()?;
            return Err(io::Error::other("it did not finish"));
        }
        thread::sleep(Duration::from_millis(2));
    }
    text_of(&mut stdout)
}

fn text_of(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(1 << 20).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
