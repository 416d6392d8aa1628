//! How `init`, `uninstall` and `doctor` show changes and findings.

use serde_json::{Value, json};
use similar::TextDiff;

use super::{
    context::Context,
    failure::Outcome,
    output::{BLUE, BOLD, GREEN, RED, YELLOW, paint},
};
use crate::{
    base::{
        credential::Screened,
        text::{counted, is_invisible},
    },
    clients::{CLIENTS, Client},
    setup::{Level, Project, SettingsChange, SetupFinding, SetupPlan},
};

pub(super) fn show_dry_run(
    context: &Context,
    project: &Project,
    plan: &SetupPlan<'_>,
    summary: &str,
) -> Outcome {
    let mut changes = changes_as_json(project, plan);
    changes
        .iter_mut()
        .zip(&plan.changes)
        .for_each(|(entry, change)| entry["diff"] = json!(diff(project, change)));
    context.show(&json!({"dry_run": true, "changes": changes}), || {
        let diffs: String = plan.changes.iter().map(|change| diff(project, change)).collect();
        let colour = |line: &str| match line.chars().next() {
            Some('+') => paint(GREEN, visible(line)),
            Some('-') => paint(RED, visible(line)),
            _ => visible(line),
        };
        let ending = format!("{} would change. {summary}", counted(plan.changes.len() as u64, "file"));
        diffs.lines().map(colour).chain([ending]).collect::<Vec<_>>().join("\n")
    })
}

fn diff(project: &Project, change: &SettingsChange) -> String {
    let name = project.shown(&change.path);
    let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
    let [old, new] =
        [&change.before, &change.after].map(|text| if text.is_some() { &name } else { "/dev/null" });
    let diff = TextDiff::from_lines(before, after).unified_diff().header(old, new).to_string();
    // The lines around ours may hold other servers' keys, and an agent may be the one who reads this.
    let screened = |line: &str| {
        let (sign, text) = line.split_at_checked(1).unwrap_or(("", line));
        format!("{sign}{}\n", &*Screened::new(text))
    };
    diff.split_terminator('\n').map(screened).collect()
}

fn verb(change: &SettingsChange) -> &'static str {
    match (&change.before, &change.after) {
        (None, _) => "created",
        (_, None) => "deleted",
        _ => "changed",
    }
}

pub(super) fn changes_as_json(project: &Project, plan: &SetupPlan<'_>) -> Vec<Value> {
    plan.changes
        .iter()
        .map(|change| json!({"path": project.shown(&change.path), "change": verb(change)}))
        .collect()
}

pub(super) fn titles(clients: &[&Client]) -> String {
    clients.iter().map(|client| client.title).collect::<Vec<_>>().join(", ")
}

pub(super) fn changes_as_text(project: &Project, plan: &SetupPlan<'_>, clients: &[&Client]) -> String {
    let titles = titles(clients);
    if clients.is_empty() {
        let names = CLIENTS.iter().map(|client| client.name).collect::<Vec<_>>().join(", ");
        return format!(
            "No client was found here. Name yours with `stigmergy-mcp init --client NAME`: {names}."
        );
    }
    if plan.changes.is_empty() {
        return format!("Already set up for {titles}. No file was changed.");
    }
    let changes = plan.changes.iter().map(|change| change_as_text(project, change));
    [paint(BOLD, format!("Set up {titles}:"))].into_iter().chain(changes).collect::<Vec<_>>().join("\n")
}

pub(super) fn change_as_text(project: &Project, change: &SettingsChange) -> String {
    let link = change
        .path
        .read_link()
        .map(|target| format!(" (a link to {})", target.display()))
        .unwrap_or_default();
    visible(&format!("  {} {}{link}", verb(change), project.shown(&change.path)))
}

pub(super) fn findings_as_text(findings: &[SetupFinding]) -> String {
    let lines = findings.iter().map(|SetupFinding { level, subject, message, fix }| {
        let (style, label) = match level {
            Level::Ok => (GREEN, "ok"),
            Level::Note => (BLUE, "note"),
            Level::Warning => (YELLOW, "warning"),
            Level::Fault => (RED, "fault"),
        };
        let fix = fix.as_ref().map(|fix| format!("\n{:17}{} {}", "", paint(BOLD, "Fix:"), visible(fix)));
        format!(
            "{} {subject:<8} {}{}",
            paint(style, format!("{label:<7}")),
            visible(message),
            fix.unwrap_or_default()
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Keeps spacing, which `one_line` does not, since diffs and commands depend on it.
pub(super) fn visible(text: &str) -> String {
    text.replace(|character| character != '\t' && is_invisible(character), "")
}
