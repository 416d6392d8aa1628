//! Lets a moved file keep its notes.

use super::Engine;
use crate::{
    base::error::Result,
    notes::{
        area::Area,
        mark::{Entry, Mark, MoveGuess},
        observation::File,
        scope::Scope,
        trace::Fingerprint,
    },
    store::db::{Tx, TxKind, rows::Move},
};

/// How many earlier names of one file are followed.
const MOST_NAMES: usize = 8;

/// A folder's move is recorded for this many noted files. Further ones are still found by their content.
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
    /// What must hold for the note of this `seq` on that path to be about the file.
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
        Ok(self.read(|tx| former_paths(tx, &[file]))?.pop().unwrap_or_default())
    }

    /// Recording waits only briefly for the lock, since the moves can be found again.
    pub(crate) fn record_moves(&self, moves: Vec<(Area, Area)>) -> Result<()> {
        self.transact(TxKind::Optional, |tx| record(tx, moves))
    }
}

/// For each file, its earlier paths. All files take each step back together, so that they share round trips.
pub(super) fn former_paths(tx: &mut Tx<'_>, files: &[&File]) -> Result<Vec<Vec<FormerPath>>> {
    let present = |file: &&File| FormerPath { area: file.area.clone(), moved_at: i64::MAX, by_content: None };
    let mut chains = Vec::from_iter(files.iter().map(|file| vec![present(file)]));
    for step in 0..MOST_NAMES {
        let open = Vec::from_iter(chains.iter_mut().filter(|chain| is_followed_further(chain, step)));
        if open.is_empty() {
            break;
        }
        let keys = open.iter().map(|chain| chain[step].area.key());
        let recorded = tx.moves_into(keys.map(|key| (key, key)), MOST_NAMES);
        let mut unrecorded = if step == 0 { unrecorded_paths(tx, files)? } else { Vec::new() }.into_iter();
        for (chain, recorded) in open.into_iter().zip(recorded.by_list(tx)?) {
            let inherited = chain[step].by_content.clone();
            let former =
                |it: Move| FormerPath { area: it.old, moved_at: it.revision, by_content: inherited.clone() };
            for path in recorded.into_iter().map(former).chain(unrecorded.next().unwrap_or_default()) {
                if chain.iter().all(|known| known.area.key() != path.area.key()) {
                    chain.push(path);
                }
            }
        }
    }
    Ok(chains.into_iter().map(|mut chain| chain.split_off(1)).collect())
}

fn is_followed_further<T>(chain: &[T], step: usize) -> bool {
    step < chain.len() && chain.len() <= MOST_NAMES
}

/// For each file, the earlier paths that git or its content shows.
fn unrecorded_paths(tx: &mut Tx<'_>, files: &[&File]) -> Result<Vec<Vec<FormerPath>>> {
    let contents = Vec::from_iter(files.iter().map(|file| (&file.area, file.content)));
    let renamed = |old: &Area| FormerPath { area: old.clone(), moved_at: 0, by_content: None };
    let both = |(file, by_content): (&&File, Option<FormerPath>)| {
        file.renamed_from.iter().take(MOST_NAMES).map(renamed).chain(by_content).collect()
    };
    Ok(files.iter().zip(moves_by_content(tx, &contents)?).map(both).collect())
}

/// Gives each note the paths that recorded moves have taken its file to.
pub(super) fn add_later_paths(tx: &mut Tx<'_>, entries: &mut [Entry]) -> Result<()> {
    let notes = entries.iter_mut().filter(|entry| matches!(entry.mark, Mark::Trace(_)));
    let mut chains = Vec::from_iter(notes.map(|note| (vec![note.mark.area().clone()], note)));
    for step in 0..MOST_NAMES {
        let open = Vec::from_iter(chains.iter_mut().filter(|(chain, _)| is_followed_further(chain, step)));
        let recorded = tx.moves_from(open.iter().map(|(chain, _)| chain[step].key()), MOST_NAMES);
        for ((chain, note), recorded) in open.into_iter().zip(recorded.by_list(tx)?) {
            for Move { new, revision, .. } in recorded {
                if revision >= note.mark.seq() && chain.iter().all(|known| known.key() != new.key()) {
                    chain.push(new);
                }
            }
        }
    }
    chains.into_iter().for_each(|(mut chain, note)| note.later_paths = chain.split_off(1));
    Ok(())
}

/// For each area, the other noted path that had its content, if exactly one had.
pub(super) fn moves_by_content(
    tx: &mut Tx<'_>,
    contents: &[(&Area, Option<Fingerprint>)],
) -> Result<Vec<Option<FormerPath>>> {
    let telling = contents.iter().enumerate().filter_map(|(at, (area, content))| {
        Some((at, *area, content.filter(|content| *content != Fingerprint::EMPTY_FILE)?))
    });
    let found = tx.other_areas_with(telling.clone().map(|(_, area, content)| (content, area.key(), "")));
    let single =
        |(file, mut others): (_, Vec<_>)| others.pop().filter(|_| others.is_empty()).map(|it| (file, it));
    let singles = Vec::from_iter(telling.zip(found.by_list(tx)?).filter_map(single));
    let beyond = singles.iter().map(|((_, area, content), (old, _))| (*content, area.key(), old.key()));
    let further = tx.other_areas_with(beyond).by_list(tx)?;

    let mut moves = Vec::from_iter(contents.iter().map(|_| None));
    for (((at, area, _), (old, head)), further) in singles.into_iter().zip(further) {
        let by_content = Some(MoveGuess::Moved { old: old.clone(), new: area.clone(), head });
        moves[at] = further.is_empty().then_some(FormerPath { area: old, moved_at: i64::MAX, by_content });
    }
    Ok(moves)
}

/// Records the move of a file, or of a folder and the noted files in it.
pub(super) fn record_tree(tx: &mut Tx<'_>, old: &Area, new: &Area) -> Result<()> {
    let mut noted = Vec::new();
    for range in Scope::below(old).ranges() {
        let moved_in = tx.moves_into([(&*range.0, &*range.1)], MOST_NOTES_IN_A_FOLDER);
        noted.extend(tx.areas_between(range, MOST_NOTES_IN_A_FOLDER)?);
        noted.extend(moved_in.rows(tx)?.into_iter().map(|it| it.new));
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
        for stale in tx.stalest_moves(2 * recorded).rows(tx)? {
            if leads_to_notes(tx, &stale.old)? { tx.save_move(&stale)? } else { tx.delete_move(&stale)? }
        }
    }
    Ok(())
}

fn leads_to_notes(tx: &mut Tx<'_>, path: &Area) -> Result<bool> {
    let (types, moved_in) = (tx.types_on([path.key()]), tx.moves_into([(path.key(), path.key())], 1));
    Ok(!types.rows(tx)?.is_empty() || !moved_in.rows(tx)?.is_empty())
}
