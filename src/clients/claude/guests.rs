//! Other clients run Claude Code's hooks too. Cursor, VS Code and Copilot CLI have payloads and answers of their own.

use std::{env, path::Path};

use super::HOOKS;
use crate::{
    PROGRAM,
    clients::{Client, copilot, cursor, event::Event, payload::Payload, settings::SettingsFile, side_files},
    git::checkout::Git,
};

/// The only fields in camel case that VS Code and Copilot CLI send. Claude Code sends none.
const GUESTS_CAMEL_CASE: [&str; 3] = ["hookEventName", "sessionId", "transcriptPath"];

/// The known client that sent this payload, unless that is Claude Code.
pub(super) fn sender(payload: &Payload<'_>) -> Option<&'static Client> {
    if payload.has("cursor_version") {
        return Some(&cursor::CLIENT);
    }
    // Claude Code sends no time.
    (payload.has("timestamp") && !has_claudes_transcript(payload)).then_some(&copilot::CLIENT)
}

/// Whether the payload shows a client that we do not know, by a field or a tool that no known one has.
/// What such a client makes of a refusal is unknown, so it gets none.
pub(super) fn is_from_stranger(payload: &Payload<'_>) -> bool {
    let is_foreign_field = |name: &str| {
        (name.contains(char::is_uppercase) && !GUESTS_CAMEL_CASE.contains(&name))
            || (name.ends_with("_version") && name != "cursor_version")
    };
    let has_foreign_tool = || {
        let tool = payload.text("tool_name").filter(|_| sender(payload).is_none());
        tool.is_some_and(|tool| !tool.starts_with("mcp__") && !HOOKS.names_tool(&tool))
    };
    !has_claudes_transcript(payload) && (payload.names().any(is_foreign_field) || has_foreign_tool())
}

/// Whatever fields Claude Code gains, it keeps its transcripts in `projects/PROJECT/`.
fn has_claudes_transcript(payload: &Payload<'_>) -> bool {
    let transcript = payload.text("transcript_path").unwrap_or_default();
    Path::new(&transcript).ancestors().nth(2).is_some_and(|folder| folder.ends_with("projects"))
}

/// Where the guest has hooks of its own, those answer, so that it is answered once.
pub(super) fn event(guest: &'static Client, payload: &Payload<'_>) -> Option<Event> {
    let event = (guest.hooks.event)(payload)?;
    let hook_file =
        |files: &[SettingsFile]| Some(files.iter().find(|it| it.hook_entries().is_some())?.paths[0]);
    let directory = event.directory.as_deref().unwrap_or(Path::new("."));
    let root = directory.ancestors().find(|folder| Git::may_be_rooted_at(folder)).unwrap_or(directory);
    let in_project = hook_file(guest.setup.files).map(|path| root.join(path));
    let in_home = (hook_file(guest.setup.user_files).zip(env::home_dir()))
        .map(|(path, home)| guest.setup.user_path(path, &home, &|name| env::var(name).ok()));
    let mut texts = [in_project, in_home].into_iter().flatten().filter_map(|path| side_files::start(&path));
    (!texts.any(|text| text.contains(PROGRAM))).then_some(event)
}
