//! The kinds of work that every client's tools do.

use std::path::Path;

use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    edit::{Change, CrlfRule, PatchStyle, ReplaceStyle, Replacement},
    event::Work,
    patch,
    payload::Payload,
    plan::Plan,
    shell,
    shell::{Dialect, run::Run},
};
use crate::{
    base::platform::{IS_WINDOWS, paths},
    notes::{event::Call, tool::Tool},
};

/// A model may word these anew when it repeats a call, and the call still does the same.
const REMARKS: [&str; 7] =
    ["description", "explanation", "goal", "instruction", "justification", "timeout", "wait_for_previous"];

/// Exact text is replaced, with the file's own line ends.
pub(super) const EXACT_STYLE: ReplaceStyle =
    ReplaceStyle { line_ends: CrlfRule::CrlfIfAny, deletes_line_end: false, keeps_final_newline: false };

impl Work {
    /// `input` is that of a shell tool, if it has a `command`.
    pub(super) fn ended(
        self,
        input: &Payload<'_>,
        ending: impl FnOnce() -> Option<(String, Option<bool>)>,
    ) -> Self {
        let run = input.text("command").and_then(|command| {
            ending().map(|(output, has_bad_status)| Run { command, output, has_bad_status })
        });
        Self { run, ..self }
    }

    pub(super) fn of_call(self, tool: &str, id: Option<&str>, input: &Payload<'_>) -> Self {
        Self {
            call: Call { id: id.map(|id| xxh3_64(id.as_bytes())), input: input.hash(tool, &REMARKS) },
            ..self
        }
    }
}

/// `first` and `last` are line numbers, from 1.
pub(super) fn reading(path: Option<String>, first: Option<u32>, last: Option<u32>) -> Work {
    let path = path.map(|path| paths::native(&path).into_owned());
    let range = first.or(last).map(|_| first.unwrap_or(1).max(1)..=last.unwrap_or(u32::MAX));
    Work {
        read_lines: path.clone().zip(range).into_iter().collect(),
        read: path.into_iter().collect(),
        ..Work::default()
    }
}

/// For a tool whose input has the first line in `offset` and the number of lines in `limit`.
pub(super) fn reading_from_offset(path: Option<String>, input: &Payload<'_>) -> Work {
    let first: Option<u32> = input.get("offset");
    let count = input.get::<u32>("limit").filter(|count| *count > 0);
    reading(path, first, count.map(|count| first.unwrap_or(1).max(1).saturating_add(count - 1)))
}

/// `change` is `None` if the input lacks a part of it.
pub(super) fn editing(path: Option<String>, change: Option<Change>) -> Work {
    let mut work = Work::default();
    if let Some(path) = path {
        work.add_edit(path, change.unwrap_or(Change::Unknown));
    }
    work
}

/// For a tool that writes exactly the text that it is given.
pub(super) fn writing(path: Option<String>, content: Option<String>) -> Work {
    editing(path, content.map(|content| Change::Write { content, keeps_bom: false, keeps_crlf: false }))
}

/// The names are those of the old text, the new text and the flag that replaces every match.
pub(super) fn replacement(input: &Payload<'_>, [old, new, all]: [&str; 3]) -> Option<Replacement> {
    Some(Replacement { old: input.get(old)?, new: input.get(new)?, all: input.get(all).unwrap_or(false) })
}

/// The input is one replacement, or has a list of them under `edits`.
pub(super) fn replacing(
    input: &Payload<'_>,
    style: ReplaceStyle,
    read: impl Fn(&Payload<'_>) -> Option<Replacement>,
) -> Option<Change> {
    let replacements = if input.has("edits") {
        input.objects("edits").iter().map(read).collect::<Option<_>>()?
    } else {
        vec![read(input)?]
    };
    Some(Change::Replace { replacements, style })
}

pub(super) fn patching(text: Option<String>, style: PatchStyle) -> Work {
    let mut work = Work::default();
    patch::add_edits(&text.unwrap_or_default(), style, str::to_owned, &mut work);
    work
}

pub(super) fn planning(plan: Option<Plan>) -> Work {
    Work { plan, ..Work::default() }
}

/// The language of a tool that runs the system's usual shell.
pub(super) const SYSTEM_SHELL: Dialect = if IS_WINDOWS { Dialect::PowerShell } else { Dialect::Posix };

/// `start` is the tool's own working directory, if it has one.
pub(super) fn running_in(
    dialect: Dialect,
    line: Option<String>,
    directory: Option<String>,
    start: Option<String>,
) -> Work {
    let directory = paths::native(directory.as_deref().unwrap_or("."));
    shell::work(&line.unwrap_or_default(), dialect, Path::new(&*directory), &start.unwrap_or_default())
}

/// For any other tool, which may be ours. Clients put the server's name before the tool's, each in
/// its own way, and users may have renamed the server.
pub(super) fn calling(
    tool: &str,
    call_id: Option<&str>,
    arguments: impl FnOnce() -> Option<Map<String, Value>>,
) -> Work {
    let Some(ours) = Tool::ALL.into_iter().find(|ours| tool.ends_with(ours.name())) else {
        return super::unknown::work(tool, arguments);
    };
    Work { own_calls: vec![ours.ticket(call_id, &arguments().unwrap_or_default())], ..Work::default() }
}
