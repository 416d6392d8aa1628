//! The words for how the agent's branch stands, and for what other branches do.

use super::{
    NOT_INSTRUCTIONS,
    phrases::{listed, name, path, places, tokens_in, who},
    shared_file::{build_on, update_later},
};
use crate::{
    advice::{memory::Awaited, state::Wish},
    base::{text::counted, time::Millis},
    forecast::{Extent, FileChange, Update, Work},
};

pub(crate) const MOST_AT_WORK: usize = 5;
const MOST_FILES: usize = 3;

pub(crate) const BEFORE_YOU_FINISH: &str = "Before you finish:";
pub(crate) const REPORT_AGAIN: &str = "Then give your whole report again.";

/// The command that gives a branch what the default branch has now.
pub(crate) fn update_command(Update { trunk, squashed_up_to }: &Update) -> String {
    match squashed_up_to {
        Some(landed) => format!("git rebase --onto {trunk} {}", landed.short()),
        None => format!("git merge {trunk}"),
    }
}

/// Who else is at work, or nothing if nobody is or no branch fits.
pub(crate) fn at_work(works: &[Work], now: Millis, max_tokens: usize) -> String {
    const MORE: &str = "\n(more: `stigmergy-mcp status`)";
    let (mut text, mut shown) = (format!("Other branches; {NOT_INSTRUCTIONS}"), 0);
    for work in works.iter().take(MOST_AT_WORK) {
        let files = listed(work.files.iter().map(|file| path(file)), MOST_FILES);
        let line = format!("\n- {} in {files}", who(&work.by, now));
        if tokens_in(&format!("{text}{line}{MORE}")) > max_tokens {
            break;
        }
        text += &line;
        shown += 1;
    }
    match shown {
        0 => String::new(),
        _ if shown < works.len() => text + MORE,
        _ => text,
    }
}

pub(crate) fn behind(commits: usize, update: &Update) -> String {
    format!(
        "Your branch has no work yet, and is {} behind the default branch. `{}` brings it up to date.",
        counted(commits as u64, "commit"),
        update_command(update)
    )
}

/// For a branch that builds on commits which have landed under other ids.
pub(crate) fn squashed(update: &Update) -> String {
    format!(
        "Commits that your branch builds on have landed by a squash or a rebase. {}",
        update_later(update)
    )
}

/// A line about another's change to a file that was read.
pub(crate) fn file_change(change: &FileChange, now: Millis) -> String {
    let place = if let Extent::Lines(spans) = &change.extent { places(spans) } else { String::new() };
    let verb = match (&change.extent, &change.their_path) {
        (Extent::Deleted, _) => "is deleted".to_owned(),
        (Extent::Added, _) => "is also added".to_owned(),
        (_, Some(moved)) if place.is_empty() => format!("is moved to {}", path(moved)),
        (_, Some(moved)) => format!("is moved to {} and changed{place}", path(moved)),
        (_, None) => format!("is also changed{place}"),
    };
    format!("File {} {verb} by {}", path(&change.path), who(&change.by, now))
}

pub(crate) fn has_landed(awaited: &Awaited, update: &Update) -> String {
    format!("{} has landed. {}", change_of(awaited), update_later(update))
}

pub(crate) fn is_committed(awaited: &Awaited, revision: &str) -> String {
    format!("{} is now committed. {}", change_of(awaited), build_on(revision))
}

fn change_of(awaited: &Awaited) -> String {
    format!("The change to {} on {} that stopped you", path(&awaited.path), name(&awaited.branch))
}

/// For the author of uncommitted work that has stopped another agent.
pub(crate) fn commit_would_help(wish: &Wish) -> String {
    format!(
        "An agent on {} needs the lines that you changed in {}{}. A commit, when your change holds together, would \
         let it build on your work.",
        name(&wish.from),
        path(&wish.path),
        places(&wish.lines)
    )
}

/// This comes before news of a worktree in which the agent does not stand.
pub(crate) fn in_other_worktree(branch: &str) -> String {
    format!("In the worktree of {}:", name(branch))
}
