//! Follows the first line of each Codex transcript, which names the thread that it comes from.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    base::{
        time,
        time::{DAY, Millis},
    },
    clients::{event::Event, payload::Payload, side_files, side_files::MOST_ANCESTORS},
    notes::{agent_id::AgentId, event::Ancestor},
};

pub(super) fn find(event: &Event) -> Vec<Ancestor> {
    let (mut transcript, mut until, mut ancestors) = (event.transcript.clone(), None, Vec::new());
    while ancestors.len() < MOST_ANCESTORS
        && let Some(path) = transcript
        && let Some(line) = side_files::first_line(&path)
    {
        let thread = Payload::parse(&line).object("payload");
        let (session, id) = match (thread.text("parent_thread_id"), thread.text("forked_from_id")) {
            (Some(parent), _) => (thread.text("session_id"), parent),
            (None, Some(original)) => {
                let Some(parted) = thread.text("timestamp").and_then(|text| time::parse(&text)) else {
                    break;
                };
                until = Some(parted);
                (None, original)
            }
            (None, None) => break,
        };
        ancestors.push(Ancestor {
            holder: AgentId::in_session(session.as_ref().unwrap_or(&id), Some(&id)),
            until,
        });
        transcript = transcript_of(&id, &path);
    }
    ancestors
}

/// Transcripts are in `sessions/YEAR/MONTH/DAY/`, by local time, and an id starts with the time in UTC.
fn transcript_of(thread: &str, another: &Path) -> Option<PathBuf> {
    let (sessions, ending) = (another.ancestors().nth(4)?, format!("-{thread}.jsonl"));
    let started = Millis::from_str_radix(thread.replace('-', "").get(..12)?, 16).ok()?;
    let days = [started, started - DAY, started + DAY].into_iter();
    let folders = days
        .filter_map(|day| fs::read_dir(sessions.join(time::format(day).get(..10)?.replace('-', "/"))).ok());
    let mut files = folders.flatten().flatten();
    files.find(|file| file.file_name().to_string_lossy().ends_with(&ending)).map(|file| file.path())
}
