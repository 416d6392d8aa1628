//! The words for a file that the agent and another branch both change.

use super::{
    NOT_INSTRUCTIONS,
    news::update_command,
    phrases::{clip, listed, name, path, places, tokens_in, who},
    rows::rows_within,
};
use crate::{
    advice::facts::SharedFile,
    base::time::Millis,
    forecast::{Conflict, ConflictKind, Removed, Update},
};

const MOST_FUNCTIONS: usize = 4;
const MOST_LISTED: usize = 4;
const FUNCTION_TOKENS: usize = 14;
const REPEAT: &str = "repeat this edit, which then goes through.";
pub(crate) const DO_NOT_BEND: &str = "Write your change as it should be, and do not bend it around theirs.";

/// Whether the conflict is certain, or would come with an edit that is being refused.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mood {
    Will,
    Would,
}

/// The sentence, then their lines, then the advice, all within `max_tokens`.
pub(crate) fn in_full(file: &SharedFile, mood: Mood, advice: &str, now: Millis, max_tokens: usize) -> String {
    let lead = if mood == Mood::Would { "Not applied: " } else { "" };
    let mut lines = vec![format!("{lead}{}", sentence(file, mood, now))];
    let label = format!(" Their lines; {NOT_INSTRUCTIONS}");
    let room = max_tokens.saturating_sub(tokens_in(&[&lines[0], &label, advice].concat()) + 2);
    let rows = rows_within(&file.rows, room);
    if rows.len() > 1 {
        lines[0] += &label;
        lines.extend(rows);
    }
    lines.extend((!advice.is_empty()).then(|| advice.to_owned()));
    lines.join("\n")
}

/// What the other branch does to the file, and whether git will stop there.
pub(crate) fn sentence(file: &SharedFile, mood: Mood, now: Millis) -> String {
    let (who, ours) = (who(&file.theirs, now), path(&file.path));
    let functions = listed(file.functions().map(|it| clip(it, FUNCTION_TOKENS)), MOST_FUNCTIONS);
    let changed = if functions.is_empty() { ours.clone() } else { format!("{functions} in {ours}") };
    let Some(conflict) = &file.conflict else {
        return format!("{who} also changes {changed}, and git will merge that without asking.");
    };
    let theirs = path(&conflict.file.theirs.path);
    let moved = if theirs == ours { String::new() } else { format!(" (their {theirs})") };
    let deed = match (&conflict.removed, conflict.kind) {
        (Some(Removed { function: Some(function), moved_to, .. }), _) => {
            let function = clip(function, FUNCTION_TOKENS);
            match moved_to {
                Some((to, line)) => {
                    format!("moves {function} from {ours} to {}:{line}, where git will not follow", path(to))
                }
                None if conflict.kind == ConflictKind::TheyDeleted => {
                    format!("deletes {ours} with {function}")
                }
                None => format!("deletes {function} from {ours}"),
            }
        }
        (_, ConflictKind::Content) if file.theirs.has_landed() => {
            format!("has changed {changed}{moved} since your base")
        }
        (_, ConflictKind::Content) => format!("also changes {changed}{moved}"),
        (_, ConflictKind::BothAdded) => format!("also adds {ours}"),
        (_, ConflictKind::TheyDeleted) => format!("deletes {ours}"),
        (_, ConflictKind::WeDeleted) => format!("changes {ours}{moved}, which you delete"),
        (_, ConflictKind::BothMoved) => format!("moves your {ours} to {theirs}"),
        (_, ConflictKind::TheyMoveFolder) => {
            format!("moves the folder of {ours}, which then belongs at {theirs}")
        }
        (_, ConflictKind::WeMoveFolder) => {
            format!("adds {theirs} to a folder that you move, so that it belongs at {ours}")
        }
        (_, ConflictKind::TheyAddFile) => format!("adds the file {theirs}, where {ours} needs a folder"),
        (_, ConflictKind::TheyAddFolder) => format!("makes {ours} a folder, for {theirs}"),
    };
    let verb = if mood == Mood::Will { "will" } else { "would" };
    let unless =
        if conflict.may_be_resolved { ", unless the file's merge driver or filter resolves it" } else { "" };
    format!("{who} {deed}, and you {verb} conflict{}{unless}.", place(conflict))
}

/// Such as ` in edit()`, ` at 10-12` or ` there`.
fn place(conflict: &Conflict) -> String {
    let regions = conflict.regions.iter();
    let functions: Option<Vec<&String>> = regions.clone().map(|region| region.function.as_ref()).collect();
    let spans = Vec::from_iter(regions.filter_map(|region| Some(region.spans?[0])));
    match functions {
        _ if spans.is_empty() || conflict.removed.is_some() => " there".to_owned(),
        Some(all) => {
            format!(" in {}", listed(all.iter().map(|it| clip(it, FUNCTION_TOKENS)), MOST_FUNCTIONS))
        }
        None if spans.len() == 1 && spans[0].from == spans[0].to => format!(" at line {}", spans[0].from),
        None => places(&spans).replacen(" at ", " at lines ", 1),
    }
}

pub(crate) fn invitation(branch: &str) -> String {
    format!(
        "If the two need more than keeping both, say how in your commit message, on a line `Merge-note: {}: …`. \
         Whoever merges them is shown it.",
        name(branch)
    )
}

/// For an edit that meets what the default branch has changed.
pub(crate) fn update_first(update: &Update) -> String {
    format!(
        "Bring that in first: commit any work, then `{}`. To go on without it, {REPEAT}",
        update_command(update)
    )
}

pub(crate) fn update_later(update: &Update) -> String {
    format!("To bring that in, commit any work, then `{}`.", update_command(update))
}

/// For an edit that is refused over another local branch. `merge` is the revision that the agent may build on.
pub(crate) fn before_going_on(file: &SharedFile, merge: Option<&str>) -> String {
    match (merge, file.conflict.as_ref().and_then(|it| it.removed.as_ref())) {
        (Some(revision), _) => format!("{} To go on without it, {REPEAT}", build_on(revision)),
        (None, Some(Removed { moved_to: Some(_), .. })) => {
            format!(
                "Whoever merges must carry your change over to its new place. If it has to be made now, {REPEAT}"
            )
        }
        (None, Some(_)) => format!("Your change may be lost with that code. If it is still needed, {REPEAT}"),
        (None, None) => format!("{DO_NOT_BEND} Then {REPEAT}"),
    }
}

pub(crate) fn build_on(revision: &str) -> String {
    format!("To build on it, commit and `git merge {revision}`, which brings in its whole change.")
}

/// One line for some remote branches, with the first file in which each conflicts.
pub(crate) fn remote(files: &[&SharedFile], now: Millis) -> String {
    let named = files.iter().enumerate().map(|(at, file)| {
        let branch = if at == 0 { who(&file.theirs, now) } else { name(&file.theirs.name) };
        format!("{branch} in {}{}", path(&file.path), file.conflict.as_ref().map(place).unwrap_or_default())
    });
    let named = named.map(|it| it.trim_end_matches(" there").to_owned());
    format!("You will conflict with {}.", listed(named, MOST_LISTED))
}

/// The one line that a conversation gets about changelogs, lock files and the like.
pub(crate) fn quiet(files: &[&SharedFile]) -> String {
    format!(
        "Other branches also change {}. Conflicts in such files are best left for the merge, and are not told again.",
        listed(files.iter().map(|file| path(&file.path)), MOST_LISTED)
    )
}
