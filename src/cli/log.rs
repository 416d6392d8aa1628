//! `log`, which shows what hooks told agents on this machine, and `prepare`, which hooks start.

use std::fmt::Write;

use serde_json::json;

use super::{context::Context, failure::Outcome, output};
use crate::{
    advice::{
        background,
        state::{self, LogEntry},
        words::branches::code,
    },
    base::{text::counted, time},
    project::PathStart,
};

pub(super) fn run(context: &Context, all: bool) -> Outcome {
    let now = time::now();
    let mut entries = context.hook_state()?.map(|state| state.logged(now)).unwrap_or_default();
    let count = entries.len();
    entries.retain(|entry| all || entry.answer != state::Outcome::Silent);
    if context.json {
        return entries.iter().try_for_each(|entry| output::print_json(&as_json(entry, all)));
    }
    if entries.is_empty() {
        return output::print(match count {
            0 => "No hook has run here in the last day. `stigmergy-mcp doctor` checks that they can."
                .to_owned(),
            _ => format!(
                "Agents were told nothing in the last day. --all shows the {} that got silence.",
                counted(count as u64, "event")
            ),
        });
    }
    entries.iter().try_for_each(|entry| output::print(as_text(entry, all)))
}

/// Nobody waits for this process, so it has nobody to tell of a failure. The next hook meets the same one.
pub(super) fn prepare(context: &Context) -> Outcome {
    if let Some(git) = context.locator(PathStart::Directory)?.workspace.git() {
        let _ = background::work(git);
    }
    Ok(())
}

fn as_json(entry: &LogEntry, all: bool) -> serde_json::Value {
    let LogEntry { agent, branch, event, answer, text, compared, left_out, .. } = entry;
    let mut line = json!({"at": time::format(entry.at), "agent": agent, "branch": branch, "event": event, "answer": answer, "text": text});
    if all {
        (line["compared"], line["left_out"]) = (json!(compared), json!(left_out));
        line["milliseconds"] = json!(milliseconds(entry));
    }
    line
}

fn as_text(entry: &LogEntry, all: bool) -> String {
    let (at, answer) = (time::format(entry.at), json!(entry.answer));
    let branch = if entry.branch.is_empty() { String::new() } else { format!(" on {}", entry.branch) };
    let mut heading =
        format!("{at}  {}{branch}, {}: {}", entry.agent, entry.event, answer.as_str().unwrap_or_default());
    let mut details = Vec::from_iter(entry.text.lines().map(str::to_owned));
    if all {
        let _ = write!(heading, " in {:.1} ms", milliseconds(entry));
        details.extend(
            (!entry.compared.is_empty()).then(|| format!("(compared with {})", entry.compared.join(", "))),
        );
    }
    details.extend(entry.left_out.iter().map(|reason| format!("(left out {reason})")));
    let heading = output::paint(output::BOLD, code(&heading));
    details.iter().fold(heading, |text, line| format!("{text}\n    {}", code(line)))
}

fn milliseconds(entry: &LogEntry) -> f64 {
    entry.microseconds as f64 / 1000.0
}
