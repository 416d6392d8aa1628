//! A repository's merges as pairs, newest first: the first parent is the first side.

use std::rc::Rc;

use anyhow::Result;

use super::selection::{Candidate, Selection};
use crate::play::judge::Judge;

const ID_LENGTH: usize = 12;

pub fn select(judge: &Rc<Judge>, selection: &mut Selection) -> Result<()> {
    selection.begin_source();
    let merges =
        judge.git(&["rev-list", "--min-parents=2", "--max-parents=2", "--parents", &judge.head]).text()?;
    for line in merges.lines() {
        let [merge, first, second] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
        let id = &merge[..ID_LENGTH];
        if selection.is_full() {
            break;
        }
        if selection.admits(id)
            && let Err(error) = consider(judge, selection, id, [first, second])
        {
            selection.left_out.add_unreadable(id, &error);
        }
    }
    Ok(())
}

fn consider(judge: &Rc<Judge>, selection: &mut Selection, id: &str, sides: [&str; 2]) -> Result<()> {
    let conflicts = judge.conflicts(sides[0], sides[1])?;
    if !selection.may_take(&conflicts) {
        return Ok(());
    }
    let bases = judge.git(&["merge-base", "--all", sides[0], sides[1]]).text()?;
    match bases.lines().collect::<Vec<_>>()[..] {
        // One side already held the other, so nobody worked in parallel.
        [base] if sides.contains(&base) => {}
        [base] => selection.offer(judge, Candidate { id, base, sides, conflicts })?,
        _ => selection.left_out.add("with several merge bases", &conflicts),
    }
    Ok(())
}
