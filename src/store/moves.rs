//! Lets a moved file keep its notes.

use super::rows::Tx;
use crate::{
    model::{area::Area, error::Result, trace::Fingerprint},
    repo::{FileState, Workspace},
};

/// How many earlier names of one file are followed.
const MOST_NAMES: usize = 8;

/// The paths that this file had before, whose notes are therefore about it.
pub(super) fn former_paths(
    tx: &mut Tx<'_>,
    workspace: &Workspace,
    area: &Area,
    state: FileState,
) -> Result<Vec<Area>> {
    let mut paths = vec![area.clone()];
    paths.extend(path_by_content(tx, workspace, area, state.fingerprint())?);
    let mut followed = 0;
    while followed < paths.len() && paths.len() <= MOST_NAMES {
        for old in tx.moved_to(paths[followed].key(), MOST_NAMES)? {
            if paths.iter().all(|known| known.key() != old.key()) {
                paths.push(old);
            }
        }
        followed += 1;
    }
    Ok(paths.split_off(1))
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
pub(crate) fn record_if_moved(
    tx: &mut Tx<'_>,
    workspace: &Workspace,
    area: &Area,
    content: Option<Fingerprint>,
) -> Result<()> {
    path_by_content(tx, workspace, area, content)?.map_or(Ok(()), |old| record(tx, &old, area))
}

pub(crate) fn record(tx: &mut Tx<'_>, old: &Area, new: &Area) -> Result<()> {
    if old.key() == new.key() || !leads_to_notes(tx, old)? {
        return Ok(());
    }
    // Each new move pays for a look at two old ones, which keeps the table as small as its use.
    for (stale, to) in tx.stalest_moves(2)? {
        if leads_to_notes(tx, &stale)? { tx.save_move(&stale, &to)? } else { tx.delete_move(&stale, &to)? }
    }
    tx.delete_move(new, old.key())?;
    tx.save_move(old, new.key())
}

fn leads_to_notes(tx: &mut Tx<'_>, path: &Area) -> Result<bool> {
    Ok(!tx.types_on(path.key())?.is_empty() || !tx.moved_to(path.key(), 1)?.is_empty())
}
