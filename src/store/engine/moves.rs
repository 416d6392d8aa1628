//! Lets a moved file keep its notes.

use super::Engine;
use crate::{
    base::error::Result,
    notes::{
        area::Area,
        mark::{Mark, MoveGuess},
        observation::File,
        scope::Scope,
        trace::Fingerprint,
    },
    store::db::{Access, Tx, rows::Move},
};

/// How many earlier names of one file are followed.
const MOST_NAMES: usize = 8;

/// The files of a larger folder are still found by their content.
const MOST_NOTES_IN_A_FOLDER: usize = 1000;

/// A path that a file had before, or may have had.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct FormerPath {
    pub(crate) area: Area,
    /// The revision at which the move was recorded: the greatest for one that only content shows, and 0
    /// for one that only git knows.
    moved_at: i64,
    /// The move that content shows, where this path is reached through it.
    by_content: Option<MoveGuess>,
}

impl FormerPath {
    /// What must hold for the trace of this `seq` on that path to be about the file.
    pub(super) fn presumptions(&self, seq: i64) -> Vec<MoveGuess> {
        // While no file has taken the old name, later notes come from branches without the move.
        let vacant = (seq > self.moved_at).then(|| MoveGuess::Vacant(self.area.clone()));
        self.by_content.iter().cloned().chain(vacant).collect()
    }

    /// The last `seq` on that path that is about the file, if any is.
    pub(crate) fn last_seq(&self, mut holds: impl FnMut(&MoveGuess) -> bool) -> Option<i64> {
        [i64::MAX, self.moved_at].into_iter().find(|seq| self.presumptions(*seq).iter().all(&mut holds))
    }

    /// Content stops showing a move at the next edit, so one that is confirmed is then recorded.
    pub(crate) fn presumed_move(&self) -> Option<MoveGuess> {
        self.by_content.clone().filter(|_| self.moved_at == i64::MAX)
    }
}

impl Engine {
    pub(crate) fn former_paths(&self, file: &File) -> Result<Vec<FormerPath>> {
        self.read(|tx| former_paths(tx, file))
    }

    /// It waits only briefly for the lock, since the moves can be found again.
    pub(crate) fn record_moves(&self, moves: Vec<(Area, Area)>) -> Result<()> {
        self.transact(Access::Optional, |tx| record(tx, moves))
    }
}

pub(super) fn former_paths(tx: &mut Tx<'_>, file: &File) -> Result<Vec<FormerPath>> {
    let mut paths = vec![FormerPath { area: file.area.clone(), moved_at: i64::MAX, by_content: None }];
    let mut by_content = move_by_content(tx, &file.area, file.content)?;
    let renamed = |old: &Area| FormerPath { area: old.clone(), moved_at: 0, by_content: None };
    let (mut by_git, mut followed) = (file.renamed_from.iter().take(MOST_NAMES).map(renamed), 0);
    while followed < paths.len() && paths.len() <= MOST_NAMES {
        let (key, inherited) = (paths[followed].area.key().to_owned(), paths[followed].by_content.clone());
        let recorded = tx.moves_into(&key, &key, MOST_NAMES)?.into_iter();
        let recorded = recorded.map(|it| FormerPath {
            area: it.old,
            moved_at: it.revision,
            by_content: inherited.clone(),
        });
        for path in recorded.chain(&mut by_git).chain(by_content.take()) {
            if paths.iter().all(|known| known.area.key() != path.area.key()) {
                paths.push(path);
            }
        }
        followed += 1;
    }
    Ok(paths.split_off(1))
}

/// The paths that recorded moves have taken a note's file to.
pub(super) fn later_paths(tx: &mut Tx<'_>, mark: &Mark) -> Result<Vec<Area>> {
    let (mut paths, mut followed) = (vec![mark.area().clone()], 0);
    while followed < paths.len() && paths.len() <= MOST_NAMES {
        for Move { new, revision, .. } in tx.moves_from(paths[followed].key(), MOST_NAMES)? {
            if revision >= mark.seq() && paths.iter().all(|known| known.key() != new.key()) {
                paths.push(new);
            }
        }
        followed += 1;
    }
    Ok(paths.split_off(1))
}

/// The one other noted path that had this content.
pub(super) fn move_by_content(
    tx: &mut Tx<'_>,
    area: &Area,
    content: Option<Fingerprint>,
) -> Result<Option<FormerPath>> {
    let Some(content) = content.filter(|content| *content != Fingerprint::EMPTY_FILE) else {
        return Ok(None);
    };
    let (mut others, mut after) = (Vec::new(), String::new());
    while others.len() < 2
        && let Some((noted, head)) = tx.next_area_with(content, &after)?
    {
        after = noted.key().to_owned();
        others.extend((noted.key() != area.key()).then_some((noted, head)));
    }
    Ok(others.pop().filter(|_| others.is_empty()).map(|(old, head)| FormerPath {
        area: old.clone(),
        moved_at: i64::MAX,
        by_content: Some(MoveGuess::Moved { old, new: area.clone(), head }),
    }))
}

/// Records the move of a file, or of a folder and the noted files in it.
pub(super) fn record_tree(tx: &mut Tx<'_>, old: &Area, new: &Area) -> Result<()> {
    let mut noted = Vec::new();
    for range in Scope::below(old).ranges() {
        noted.extend(tx.areas_between(range, MOST_NOTES_IN_A_FOLDER)?);
        noted.extend(tx.moves_into(&range.0, &range.1, MOST_NOTES_IN_A_FOLDER)?.into_iter().map(|it| it.new));
    }
    noted.dedup_by(|a, b| a.key() == b.key());
    let depth = old.key().split('/').count();
    let inside = noted.into_iter().map(|file| {
        let rest = file.path().splitn(depth + 1, '/').last().unwrap_or_default();
        let moved = Area::clean(&format!("{}/{rest}", new.path()));
        (file, moved)
    });
    record(tx, inside.chain([(old.clone(), new.clone())]).collect())
}

fn record(tx: &mut Tx<'_>, moves: Vec<(Area, Area)>) -> Result<()> {
    let (revision, mut recorded) = (tx.revision()?, 0);
    for (old, new) in moves {
        if old.key() != new.key() && leads_to_notes(tx, &old)? {
            tx.save_move(&Move { old, new, revision })?;
            recorded += 1;
        }
    }
    if recorded > 0 {
        // Each new move pays for a look at two old ones, which keeps the table as small as its use.
        for stale in tx.stalest_moves(2 * recorded)? {
            if leads_to_notes(tx, &stale.old)? { tx.save_move(&stale)? } else { tx.delete_move(&stale)? }
        }
    }
    Ok(())
}

fn leads_to_notes(tx: &mut Tx<'_>, path: &Area) -> Result<bool> {
    Ok(!tx.types_on([path.key()])?.concat().is_empty()
        || !tx.moves_into(path.key(), path.key(), 1)?.is_empty())
}
