//! Checks that only a store on another machine needs.

use std::{
    io,
    io::Write,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use axum::http::Uri;
use serde_json::json;

use super::trial;
use crate::{
    PROGRAM,
    advice::state::TRIAL_SESSION,
    base::{budget::scaled, text::excerpt},
    library::OpenOptions,
    project::{location::Location, sharing::Sharing},
    setup::{Project, SetupFinding},
};

/// A hook gives up on a store that is silent for 800 ms, and takes longer when many run at once.
const SLOW: Duration = Duration::from_millis(600);

/// Runs the hook that comes before an edit, in a process of its own, against the real store.
pub(super) fn time_a_hook(project: &Project, options: &OpenOptions) -> SetupFinding {
    let session = format!("{TRIAL_SESSION}{}", uuid::Uuid::new_v4());
    let run = |event: &str| -> io::Result<(Duration, String)> {
        let mut hook = Command::new(project.running_program.as_deref().unwrap_or(PROGRAM.as_ref()));
        hook.args(["hook", "claude"]).current_dir(&project.root);
        hook.envs(project.locator.given.iter().map(|given| ("STIGMERGY_DB_PATH", given)));
        hook.envs(options.project.iter().map(|name| ("STIGMERGY_PROJECT", name)));
        let input = json!({"file_path": trial::FILE, "content": ""});
        let payload = json!({"session_id": session, "hook_event_name": event, "tool_name": "Write", "tool_input": input});
        let started = Instant::now();
        let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        hook.stdin.take().map_or(Ok(()), |mut stdin| write!(stdin, "{payload}"))?;
        let output = hook.wait_with_output()?;
        Ok((
            started.elapsed(),
            String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned(),
        ))
    };
    let timed = run("PreToolUse");
    let _ = run("SessionEnd");
    let nearer =
        "bring the store nearer; a distant database answers sooner through `serve --http` than directly";
    match timed {
        Err(cause) => SetupFinding::fault(
            "store",
            format!("a hook could not be started: {cause}"),
            "install the program again",
        ),
        Ok((time, said)) if said.contains(crate::advice::UNCHECKED) => {
            let cause = said
                .strip_prefix("note: ")
                .and_then(|notice| notice.lines().next())
                .unwrap_or("time ran out");
            let message = format!(
                "a hook got no verdict in {} ms, so edits pass unchecked ({})",
                time.as_millis(),
                excerpt(cause, 200)
            );
            SetupFinding::fault("store", message, nearer)
        }
        Ok((time, _)) if time > scaled(SLOW) => SetupFinding::warning(
            "store",
            format!("a hook took {} ms, and gives up on a store that is silent for 800", time.as_millis()),
            nearer,
        ),
        Ok((time, _)) => SetupFinding::ok(
            "store",
            format!("a hook got its verdict from the real store in {} ms", time.as_millis()),
        ),
    }
}

pub(super) fn plain_text(location: &Location) -> Option<SetupFinding> {
    let Location::Server(address) = location else { return None };
    let uri = address.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("http"))?;
    let host = uri.host()?;
    let is_loopback = host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
    let message = format!("the token and the notes travel to {host} unencrypted");
    (!is_loopback).then(|| {
        SetupFinding::warning("store", message, "put the server behind TLS, and use its https:// address")
    })
}

/// Warns of a clone that publishes no branches, since other machines then see only which files it edited.
pub(super) fn unpublished(project: &Project, store: &Location) -> Option<SetupFinding> {
    let git = project.git().filter(|_| store.is_shared())?;
    Sharing::with(git, store).is_none().then(|| {
        let message =
            "This clone does not publish its branches, so other machines forecast no conflicts with it";
        SetupFinding::warning("store", message, "run `stigmergy-mcp init`")
    })
}
