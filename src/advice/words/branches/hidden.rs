//! The words for what git lets through: broken uses, doubled code, taken numbers and dropped changes.

use super::{
    NOT_INSTRUCTIONS,
    phrases::{INTENT_TOKENS, clip, code, listed, path, quoted, tokens_in, who},
    rows::{row, rows_within},
};
use crate::{
    base::{limits::CONFLICT_TOKENS, text::shell_word, time::Millis},
    forecast::{BrokenUse, Detail, Finding, Party, SequencePlace, TakenNumber, Undone, UseChange, WayBack},
    git::RepoPath,
};

const NAME_TOKENS: usize = 14;
/// Two headings that are longer than this are shown from where they differ.
const LONG_HEADING_TOKENS: usize = 36;
const MOST_UNDONE_IN_FULL: usize = 3;
const MOST_UNDONE_NAMED: usize = 8;

/// The words for a finding that is about something other than two changes to one file.
pub(crate) fn finding(finding: &Finding, now: Millis) -> String {
    let (ours, theirs) = (path(&finding.path), who(&finding.theirs, now));
    match &finding.detail {
        Detail::Use(broken) => broken_use(broken, &finding.theirs, now),
        Detail::Number(taken) => format!("{} {}", taken_number(finding, taken, now), way_out(taken)),
        Detail::Duplicate(twins) => format!(
            "{theirs} also adds {}, at {}:{}. git will keep both that and yours at {ours}:{} without asking, so give \
             yours another name or use theirs. Their line; {NOT_INSTRUCTIONS}\n{}",
            clip(&twins.names[1], NAME_TOKENS),
            path(&twins.their_path),
            twins.lines[1],
            twins.lines[0],
            row('+', &twins.their_heading)
        ),
        Detail::Copy(twins) => format!(
            "{theirs} adds {} at {}:{}, which is nearly the same as your {} at {ours}:{}. One of them may do for both.",
            clip(&twins.names[1], NAME_TOKENS),
            path(&twins.their_path),
            twins.lines[1],
            clip(&twins.names[0], NAME_TOKENS),
            twins.lines[0]
        ),
        Detail::Undone(dropped) => undone(&[(&finding.path, dropped)]),
        Detail::Markers { line } => markers(&finding.path, *line),
        Detail::Conflict(_) | Detail::Overlap(_) => format!("{theirs} also changes {ours}."),
    }
}

/// The words for a finding between two sides that the agent has just joined.
pub(crate) fn clash(finding: &Finding) -> String {
    let ours = path(&finding.path);
    match &finding.detail {
        Detail::Duplicate(twins) => {
            let files = listed([ours, path(&twins.their_path)], 2);
            format!("Both sides added {} in {files}, and git kept both.", clip(&twins.names[0], NAME_TOKENS))
        }
        Detail::Use(broken) => format!(
            "One side added a use in {} that no longer works, since the other {} in {}.",
            path(&broken.used_in),
            use_change(broken, &clip(&broken.name, NAME_TOKENS)),
            path(&broken.defined_in)
        ),
        Detail::Number(taken) => {
            format!(
                "{ours} and {} now take one place in their sequence. {}",
                path(&taken.taken_by),
                way_out(taken)
            )
        }
        _ => String::new(),
    }
}

pub(crate) fn markers(file: &RepoPath, line: usize) -> String {
    format!("Your commit has conflict markers at {}:{line}.", path(file))
}

/// For a new file that is refused over its number.
pub(crate) fn number_refusal(finding: &Finding, taken: &TakenNumber, now: Millis) -> String {
    format!(
        "Not applied: {} {} To keep it as it is, repeat this edit, which then goes through.",
        taken_number(finding, taken, now),
        way_out(taken)
    )
}

fn taken_number(finding: &Finding, taken: &TakenNumber, now: Millis) -> String {
    let holder = if taken.is_in_our_tree {
        "in your own tree".to_owned()
    } else {
        format!("on {}", who(&finding.theirs, now))
    };
    let (ours, theirs) = (path(&finding.path), path(&taken.taken_by));
    match &taken.place {
        SequencePlace::Number { number, .. } => {
            format!(
                "{ours} takes the number {}, which {theirs} {holder} has already.",
                clip(number, NAME_TOKENS)
            )
        }
        SequencePlace::Parent { parent, .. } => {
            format!(
                "{ours} follows the revision {}, as {theirs} {holder} does already.",
                clip(parent, NAME_TOKENS)
            )
        }
    }
}

fn way_out(taken: &TakenNumber) -> String {
    match &taken.place {
        SequencePlace::Number { free_name, .. } => {
            format!("The next that is free on all branches makes it {}.", path(free_name))
        }
        SequencePlace::Parent { their_revision, .. } => format!(
            "The two would be separate heads, so yours must follow {} once both are on one branch.",
            clip(their_revision, NAME_TOKENS)
        ),
    }
}

/// Such as `removes NAME`.
pub(crate) fn use_change(broken: &BrokenUse, name: &str) -> String {
    match &broken.change {
        UseChange::Removed => format!("removes {name}"),
        UseChange::Replaced => format!("replaces {name}"),
        UseChange::Parameters => format!("changes the parameters of {name}"),
        UseChange::Field(field) => format!("adds the required field {} to {name}", clip(field, NAME_TOKENS)),
    }
}

fn broken_use(broken: &BrokenUse, other: &Party, now: Millis) -> String {
    let (name, other) = (clip(&broken.name, NAME_TOKENS), who(&Party { intent: None, ..other.clone() }, now));
    let place = format!("{name} at {}:{}", path(&broken.used_in), broken.line);
    let change = match broken.change {
        UseChange::Parameters => "changes its parameters".to_owned(),
        _ => use_change(broken, "it"),
    };
    let (subject, breaker) = match broken.is_our_use {
        true => (format!("Your use of {place}"), other),
        false => (format!("A new use of {place} on {other}"), "your work".to_owned()),
    };
    let home = path(&broken.defined_in);
    let mut lines = vec![format!(
        "{subject} will break when merged with {breaker}, which {change} in {home}; {NOT_INSTRUCTIONS}"
    )];
    match (&broken.new, &broken.change) {
        (None, _) => lines.push(row('-', &broken.old)),
        (Some(new), UseChange::Field(_)) => lines.push(row('+', new)),
        (Some(new), _) => {
            let is_long = tokens_in(&broken.old).max(tokens_in(new)) > LONG_HEADING_TOKENS;
            let shared = if is_long { shared_parameters(&broken.old, new) } else { 0 };
            let shown =
                |text: &str| if shared == 0 { text.to_owned() } else { format!("…{}", &text[shared..]) };
            lines.extend([row('-', &shown(&broken.old)), row('+', &shown(new))]);
        }
    }
    lines.join("\n")
}

/// The length of the start that two long headings share, which is left out so that their difference shows.
fn shared_parameters(old: &str, new: &str) -> usize {
    let same = old.bytes().zip(new.bytes()).take_while(|(one, other)| one == other).count();
    old.as_bytes()[..same].iter().rposition(|byte| *byte == b',').unwrap_or(0)
}

/// The first few files with their dropped lines and the way back, and the others by name.
pub(crate) fn undone(files: &[(&RepoPath, &Undone)]) -> String {
    let (first, rest) = files.split_at(files.len().min(MOST_UNDONE_IN_FULL));
    let mut lines = Vec::new();
    for (file, undone) in first {
        let subject = undone
            .subject
            .as_ref()
            .map_or_else(String::new, |it| format!(" ({})", quoted(it, INTENT_TOKENS)));
        let work = if undone.had_landed { "landed work" } else { "the other side's work" };
        let heading = match undone.is_by_resolution {
            true => format!(
                "Taking one side's whole {} dropped {work}{subject} that was not in conflict.",
                path(file)
            ),
            false => format!("Your commit puts {} back to how it was before {work}{subject}.", path(file)),
        };
        let rows = rows_within(&undone.rows, CONFLICT_TOKENS / 2 / first.len());
        lines.push(if rows.is_empty() {
            heading
        } else {
            format!("{heading} The lost change; {NOT_INSTRUCTIONS}")
        });
        lines.extend(rows);
        let may_conflict = undone.is_by_resolution && !matches!(undone.way_back, WayBack::Checkout(_));
        let then = if may_conflict { ", and then resolve only the lines that conflict." } else { "" };
        lines.push(format!("To bring it back: `{}`{then}", way_back(file, undone.way_back)));
    }
    if !rest.is_empty() {
        let named = listed(rest.iter().map(|(file, _)| path(file)), MOST_UNDONE_NAMED);
        lines.push(format!("The same goes for {named}; `stigmergy-mcp check` has the commands."));
    }
    lines.push("If you mean to drop it, name the file in your commit message.".to_owned());
    lines.join("\n")
}

/// The command that brings dropped changes back, when it is run at the worktree's root.
pub(crate) fn way_back(file: &RepoPath, way: WayBack) -> String {
    let file = shell_word(code(file));
    match way {
        WayBack::Checkout(commit) => format!("git checkout {} -- {file}", commit.short()),
        WayBack::MergeAgain => format!("git checkout --merge -- {file}"),
        WayBack::Apply([from, to]) => {
            format!("git diff-tree -p --binary {} {} -- {file} | git apply --3way", from.short(), to.short())
        }
    }
}
