//! Lets a moved file keep its notes.

use super::rows::{Move, Tx};
use crate::{
    model::{area::Area, error::Result, scope::Scope, trace::Fingerprint},
    repo::{FileState, Workspace},
};

/// How many earlier names of one file are followed.
const MOST_NAMES: usize = 8;

/// The files of a larger folder are still found by their content.
const MOST_NOTES_IN_A_FOLDER: usize = 1000;

/// A path that a file had before.
pub(super) struct FormerPath {
    pub(super) area: Area,
    /// Traces on that path are about this file up to this `seq`.
    pub(super) up_to: i64,
    /// Only the content shows this move, and will stop doing so at the next edit.
    pub(super) unrecorded: bool,
}

pub(super) fn former_paths(
    tx: &mut Tx<'_>,
    workspace: &Workspace,
    area: &Area,
    state: FileState,
) -> Result<Vec<FormerPath>> {
    let mut paths = vec![FormerPath { area: area.clone(), up_to: i64::MAX, unrecorded: false }];
    let mut by_content = path_by_content(tx, workspace, area, state.fingerprint())?;
    let mut followed = 0;
    while followed < paths.len() && paths.len() <= MOST_NAMES {
        let key = paths[followed].area.key().to_owned();
        let recorded =
            tx.moves_into(&key, &key, MOST_NAMES)?.into_iter().map(|it| (it.old, it.revision, false));
        for (old, revision, unrecorded) in recorded.chain(by_content.take().map(|old| (old, i64::MAX, true)))
        {
            if paths.iter().all(|known| known.area.key() != old.key()) {
                // While no file has taken the old name, later notes come from branches without the move.
                let up_to =
                    if workspace.file_state(&old) == FileState::Missing { i64::MAX } else { revision };
                paths.push(FormerPath { area: old, up_to, unrecorded });
            }
        }
        followed += 1;
    }
    Ok(paths.split_off(1))
}

/// The keys that a file had before it was moved, each with the last `seq` that is about it.
pub(crate) fn former_keys(tx: &mut Tx<'_>, workspace: &Workspace, area: &Area) -> Result<Vec<(String, i64)>> {
    let paths = former_paths(tx, workspace, area, workspace.file_state(area))?;
    Ok(paths.into_iter().map(|path| (path.area.key().to_owned(), path.up_to)).collect())
}

/// The one noted path that had this content, provided that it is gone.
fn path_by_content(
    tx: &mut Tx<'_>,
    workspace: &Workspace,
    area: &Area,
    content: Option<Fingerprint>,
) -> Result<Option<Area>> {
    let Some(content) = content.filter(|content| *content != Fingerprint::EMPTY_FILE) else {
        return Ok(None);
    };
    let (mut others, mut after) = (Vec::new(), String::new());
    while others.len() < 2
        && let Some(noted) = tx.next_area_with(content, &after)?
    {
        after = noted.key().to_owned();
        others.extend((noted.key() != area.key()).then_some(noted));
    }
    Ok(others.pop().filter(|only| others.is_empty() && workspace.file_state(only) == FileState::Missing))
}

/// Writes down a move that only the content shows, so that it outlasts the next edit.
pub(super) fn record_if_moved(
    tx: &mut Tx<'_>,
    workspace: &Workspace,
    area: &Area,
    content: Option<Fingerprint>,
) -> Result<()> {
    path_by_content(tx, workspace, area, content)?.map_or(Ok(()), |old| record(tx, vec![(old, area.clone())]))
}

/// Records the move of a file, or of a folder and the noted files in it.
pub(crate) fn record_tree(tx: &mut Tx<'_>, old: &Area, new: &Area) -> Result<()> {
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

pub(super) fn record(tx: &mut Tx<'_>, moves: Vec<(Area, Area)>) -> Result<()> {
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
