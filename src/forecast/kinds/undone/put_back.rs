//! Files that a branch puts back to how they were before a landed change, as `git reset --soft main` does.
//!
//! Ordinary work often changes recent lines again, or deletes a file. So a landed commit counts as undone only if
//! all of it is taken back exactly, or if a file's part of it is and the author cannot have known of it.

use std::collections::HashSet;

use super::{Undone, WayBack};
use crate::{
    base::credential::Screened,
    code::diff::{Diff, Hunk},
    forecast::{Checked, excerpt, merge_input::Side},
    git::{CommitId, RepoPath, TreeChange, stamp::digest},
};

/// Older landed commits are not looked at.
const MOST_LANDED: usize = 50;

/// What our side makes of one landed change to one file.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    /// The file is exactly as it was before that change, or before an earlier one.
    OlderFile,
    /// Each hunk is exactly reversed.
    Reversed,
    /// Some hunks are exactly reversed, and our own changes take the place of the rest.
    Overwritten,
}

pub(super) fn find(ours: Side<'_>, own_commits: &[CommitId]) -> Checked<Vec<(RepoPath, Undone)>> {
    let (forecast, repo, start) = (ours.input.forecast, &ours.input.forecast.repo, ours.start()?);
    let paths = ours.all_paths(ours.input.question.freshness)?;
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let landed = repo.first_parents(ours.fork()?, MOST_LANDED, |_| true)?;
    let mut undone: Vec<(CommitId, TreeChange, Fate)> = Vec::new();
    for (position, &id) in landed.iter().enumerate() {
        let (commit, mut fates) = (repo.commit(id)?, Vec::new());
        if commit.parents.is_empty() {
            break;
        }
        // Taking a revert back is how work that was reverted lands again.
        if commit.subject().starts_with("Revert") {
            continue;
        }
        let changes = repo.changes_by(id)?;
        let counted = Vec::from_iter(changes.iter().filter(|change| !forecast.config.is_quiet(&change.path)));
        for change in counted.iter().filter(|change| paths.contains(&change.path)) {
            fates.push(((*change).clone(), fate(ours, start, change, &landed[position..])?));
        }
        fates.retain(|(_, fate)| *fate != Fate::Kept);
        let is_whole =
            fates.len() == counted.len() && fates.iter().all(|(_, fate)| *fate != Fate::Overwritten);
        // One stray deletion is more often a clean-up than an accident, unless it undoes the very last commit.
        let only_deletes = fates.iter().all(|(change, _)| change.before.is_none());
        let is_whole = is_whole
            && (!only_deletes
                || position == 0
                || undone.last().is_some_and(|it| it.0 == landed[position - 1]));
        for (change, fate) in fates {
            let is_older_text = fate == Fate::OlderFile && change.before.is_some() && change.after.is_some();
            if is_whole
                || is_older_text
                || was_written_before(ours, own_commits, &change.path, commit.committed_at)?
            {
                undone.push((id, change, fate));
            }
        }
    }

    let Some(oldest) = undone.last().map(|(id, ..)| repo.commit(*id)).transpose()? else {
        return Ok(Vec::new());
    };
    let (moved, mut found) = (ours.renames_of(|_| true)?, Vec::new());
    for (id, TreeChange { path, before, after }, fate) in undone {
        if moved.iter().any(|(old, _)| *old == path) && before.is_none() {
            continue;
        }
        let contents = [repo.content(before)?, repo.content(after)?];
        let diff = forecast.diff([before, after], [&contents[0], &contents[1]]);
        let is_plain = fate == Fate::OlderFile && after.is_some();
        found.push((
            path.clone(),
            Undone {
                is_by_resolution: false,
                had_landed: true,
                subject: Some(Screened::new(&repo.commit(id)?.subject())),
                rows: diff.map_or_else(Vec::new, |diff| excerpt::rows_of(&path, &diff, &diff.hunks)),
                way_back: if is_plain {
                    WayBack::Checkout(start)
                } else {
                    WayBack::Apply([oldest.parents[0], start])
                },
            },
        ));
    }
    Ok(found)
}

/// `landed` starts with the commit that made the change, and goes back from there.
fn fate(ours: Side<'_>, start: CommitId, change: &TreeChange, landed: &[CommitId]) -> Checked<Fate> {
    let (forecast, repo, path) = (ours.input.forecast, &ours.input.forecast.repo, &change.path);
    let (at_start, now) = (repo.file(start, path)?, ours.snapshot.file(path)?);
    if now == at_start || now == change.after {
        return Ok(Fate::Kept);
    }
    for older in landed.iter().skip(1).filter(|_| now.is_some()) {
        if repo.file(*older, path)? == now {
            return Ok(Fate::OlderFile);
        }
    }
    if now == change.before {
        return Ok(Fate::OlderFile);
    }

    let versions = [change.before, change.after, at_start, now];
    let [Some(before), Some(after), Some(start), Some(ours)] =
        versions.map(|it| repo.content_if_fetched(it).ok().flatten())
    else {
        return Ok(Fate::Kept);
    };
    let landed = forecast.diff([change.before, change.after], [&before, &after]);
    let (Some(landed), Some(own)) = (landed, forecast.diff([at_start, now], [&start, &ours])) else {
        return Ok(Fate::Kept);
    };
    let reversals = HashSet::<[u64; 2]>::from_iter(
        own.hunks.iter().map(|hunk| outline(&own, hunk)).map(|[old, new]| [new, old]),
    );
    let removed = HashSet::<&[u8]>::from_iter(
        own.hunks.iter().flat_map(|hunk| own.before[hunk.before.clone()].iter().copied()),
    );
    let is_reversed = |hunk: &&Hunk| reversals.contains(&outline(&landed, hunk));
    let is_replaced =
        |hunk: &Hunk| landed.after[hunk.after.clone()].iter().any(|line| removed.contains(line));
    let is_worded = |hunk: &&Hunk| {
        let mut lines = landed.before[hunk.before.clone()].iter().chain(&landed.after[hunk.after.clone()]);
        lines.any(|line| !line.trim_ascii().is_empty())
    };
    Ok(match landed.hunks.iter().filter(is_reversed).filter(is_worded).count() {
        0 => Fate::Kept,
        _ if landed.hunks.iter().all(|hunk| is_reversed(&hunk)) => Fate::Reversed,
        _ if landed.hunks.iter().all(|hunk| is_reversed(&hunk) || is_replaced(hunk)) => Fate::Overwritten,
        _ => Fate::Kept,
    })
}

/// What a hunk removes and adds. A hunk can slide along lines that repeat, so their order does not count.
fn outline(diff: &Diff<'_>, hunk: &Hunk) -> [u64; 2] {
    let sum = |lines: &[&[u8]]| lines.iter().map(digest).fold(0, u64::wrapping_add);
    [sum(&diff.before[hunk.before.clone()]), sum(&diff.after[hunk.after.clone()])]
}

/// Whether our change to a file is older than a landed commit beneath it, and so came there by a rebase or a pick.
fn was_written_before(ours: Side<'_>, own_commits: &[CommitId], path: &RepoPath, time: i64) -> Checked<bool> {
    let repo = &ours.input.forecast.repo;
    for id in own_commits {
        let commit = repo.commit(*id)?;
        if commit.authored_at <= time
            && !commit.is_merge()
            && repo.changes_by(*id)?.iter().any(|it| it.path == *path)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
