//! Functions that leave their file. git follows whole files only, so to it they are deleted.

use std::ops::Range;

use super::{Checked, Conflict, ConflictKind, Forecast, Removed, merge_input::Side};
use crate::{
    code::{
        self, Function, Language,
        content::{Withheld, lines},
        diff::{ChangeId, Diff, touch},
    },
    git::{CommitId, Entry, RepoPath, TreeChange},
};

/// A function that one side of a conflict changes, and that the other no longer has in that place.
pub(super) struct LostFunction {
    /// Its lines in the base.
    pub(super) lines: Range<usize>,
    pub(super) removed: Removed,
    /// What the side that moved it has changed in it since, by its own work.
    pub(super) own_change: Option<ChangeId>,
}

pub(super) fn lost_function(side: Side<'_>, conflict: &Conflict) -> Checked<Option<LostFunction>> {
    let (forecast, file) = (side.input.forecast, &conflict.file);
    let position = usize::from(std::ptr::eq(side.snapshot, side.input.theirs().snapshot));
    let is_about_lines =
        matches!(conflict.kind, ConflictKind::Content | ConflictKind::TheyDeleted | ConflictKind::WeDeleted);
    if !is_about_lines || Language::of(&file.base.path).is_none() {
        return Ok(None);
    }
    let contents = file.contents(forecast)?;
    let (Some(removing), Some(editing)) = (contents.changes(position)?, contents.changes(1 - position)?)
    else {
        return Ok(None);
    };
    let (functions, version) =
        (forecast.functions(&file.base.path, file.base.entry)?, file.sides()[position]);
    let edited = editing.own_hunks().flat_map(|(hunk, _)| code::changed_by(&functions, &editing.diff, hunk));
    for function in
        edited.filter(|it| is_mostly_removed(it, &removing.diff) && !is_mostly_removed(it, &editing.diff))
    {
        let text = contents.base.text().unwrap_or_default();
        let stays = |kept: &Function| {
            kept.is_named_like(function) && touch(&kept.lines, &lines_after(&removing.diff, &function.lines))
        };
        let has_stayed = forecast.functions(&version.path, version.entry)?.iter().any(stays);
        let mut places = side.changes()?;
        places.retain(|change| change.path != version.path || !has_stayed);
        let Some((path, entry, moved)) = new_place(forecast, function, text, &places)? else {
            if has_stayed {
                continue;
            }
            let removed = Removed { function: Some(function.label()), moved_to: None, texts: None };
            return Ok(Some(LostFunction { lines: function.lines.clone(), removed, own_change: None }));
        };
        let (before, after) = (
            text_of(text, function),
            text_of(forecast.repo.content(entry)?.text().unwrap_or_default(), &moved),
        );
        let at_fork = forecast.repo.content(side.file_at_fork(&path)?)?;
        let is_inherited = memchr::memmem::find(at_fork.text().unwrap_or_default(), &after).is_some();
        let is_changed = before != after && !is_inherited;
        let own_change = is_changed.then(|| ChangeId::of_whole(&code::content::Content::of(&after)));
        let moved_to = Some((path, moved.lines.start + 1));
        let removed = Removed {
            function: Some(function.label()),
            moved_to,
            texts: is_changed.then_some([before, after]),
        };
        return Ok(Some(LostFunction { lines: function.lines.clone(), removed, own_change }));
    }
    Ok(None)
}

/// A peer's lines that were not shared may hold the function still, so they remove nothing.
fn is_mostly_removed(function: &Function, diff: &Diff<'_>) -> bool {
    let is_shared = |hunk: &&code::diff::Hunk| {
        diff.after[hunk.after.clone()].iter().all(|it| Withheld::behind(it).is_none())
    };
    let removed = diff.hunks.iter().filter(is_shared).map(|hunk| {
        hunk.before.end.min(function.lines.end).saturating_sub(hunk.before.start.max(function.lines.start))
    });
    2 * removed.sum::<usize>() >= function.lines.len()
}

fn lines_after(diff: &Diff<'_>, before: &Range<usize>) -> Range<usize> {
    let span = diff.span_after(before);
    span.from - 1..span.to
}

fn text_of(file: &[u8], function: &Function) -> Vec<u8> {
    lines(file).get(function.lines.clone()).unwrap_or_default().concat()
}

/// The changed file that has gained a function, which `old_text` had.
fn new_place(
    forecast: &Forecast,
    function: &Function,
    old_text: &[u8],
    changes: &[TreeChange],
) -> Checked<Option<(RepoPath, Option<Entry>, Function)>> {
    for TreeChange { path, before, after } in changes.iter().filter(|it| Language::of(&it.path).is_some()) {
        let Some(content) = forecast.repo.content_if_fetched(*after)? else { continue };
        let text =
            content.text().filter(|text| memchr::memmem::find(text, function.name.as_bytes()).is_some());
        let Some(moved) = text.and_then(|text| code::find_moved(function, old_text, path, text)) else {
            continue;
        };
        // Another file may always have had a function like it.
        let earlier = forecast.repo.content(*before)?;
        let earlier = earlier.text().filter(|text| *text != old_text).unwrap_or_default();
        if code::find_moved(function, old_text, path, earlier).is_none() {
            return Ok(Some((path.clone(), *after, moved)));
        }
    }
    Ok(None)
}

/// Each file that some changes move code out of, with a file that it goes to.
pub(super) fn all_in(forecast: &Forecast, changes: &[TreeChange]) -> Checked<Vec<(RepoPath, RepoPath)>> {
    let mut moves = forecast.repo.renames(changes, |_| true)?;
    let left = Vec::from_iter(
        changes.iter().filter(|it| it.before.is_some() && moves.iter().all(|(old, _)| *old != it.path)),
    );
    for TreeChange { path, before, after } in left.into_iter().filter(|_| changes.len() > 1) {
        if let (Some(before), Some(after)) = (before, after) {
            // A file that loses a function shrinks, which is quick to tell.
            if !forecast.repo.has_shrunk(*before, *after)? {
                continue;
            }
            // A stub may stay behind, so that git sees no move.
            for added in changes.iter().filter(|it| it.before.is_none()) {
                let is_moved = added.after.map_or(Ok(false), |new| forecast.repo.are_alike(*before, new))?;
                moves.extend(is_moved.then(|| (path.clone(), added.path.clone())));
            }
        }
        moves.extend(forecast.destinations(changes, path, true)?.into_iter().map(|to| (path.clone(), to)));
    }
    Ok(moves)
}

impl Forecast {
    /// The paths that the trunk has moved a file to since a fork or, if asked, some of its functions.
    pub(super) fn moves_on_trunk(
        &self,
        fork: CommitId,
        path: &RepoPath,
        follows_functions: bool,
    ) -> Checked<Vec<RepoPath>> {
        let (repo, mut moves) = (&self.repo, Vec::new());
        for trunk in self.index.trunk.iter().copied() {
            let (before, after) = (repo.file(fork, path)?, repo.file(trunk, path)?);
            let may_have_moved = after.is_none() || (follows_functions && Language::of(path).is_some());
            if before.is_some() && before != after && may_have_moved {
                let find = || self.destinations(&repo.changes(Some(fork), trunk)?, path, follows_functions);
                moves.extend(repo.cache.remember(&("moves", fork, trunk, path, follows_functions), find)?);
            }
        }
        Ok(moves)
    }

    /// Where some changes take a file or, if asked, its functions.
    pub(super) fn destinations(
        &self,
        changes: &[TreeChange],
        path: &RepoPath,
        follows_functions: bool,
    ) -> Checked<Vec<RepoPath>> {
        let Some(change) = changes.iter().find(|change| change.path == *path) else { return Ok(Vec::new()) };
        if change.after.is_none() {
            let renames = self.repo.renames(changes, |old| old == path)?;
            if let Some((_, new)) = renames.into_iter().find(|(old, _)| old == path) {
                return Ok(vec![new]);
            }
        }
        let read = |entry| if follows_functions { self.repo.content_if_fetched(entry) } else { Ok(None) };
        let (Some(before), Some(after)) = (read(change.before)?, read(change.after)?) else {
            return Ok(Vec::new());
        };
        let Some(diff) = self.diff([change.before, change.after], [&before, &after]) else {
            return Ok(Vec::new());
        };
        if diff.hunks.iter().all(|hunk| hunk.before.len() < 2) {
            return Ok(Vec::new());
        }
        let others = Vec::from_iter(changes.iter().filter(|other| other.path != *path).cloned());
        let mut paths = Vec::new();
        for function in self.functions(path, change.before)?.iter().filter(|it| is_mostly_removed(it, &diff))
        {
            let place = new_place(self, function, before.text().unwrap_or_default(), &others)?;
            paths.extend(place.map(|(path, ..)| path).filter(|path| !paths.contains(path)));
        }
        Ok(paths)
    }
}
