//! An order of merging with the fewest surprises first.

/// Orders `waiting`, whose own order breaks ties. Branches that are not in it count as merged.
///
/// `conflicts` has a pair for each conflict, and `stacks` a pair for each branch and one that builds on it.
pub(super) fn merge_order(
    mut waiting: Vec<usize>,
    conflicts: &[(usize, usize)],
    stacks: &[(usize, usize)],
) -> Vec<usize> {
    let size = waiting
        .iter()
        .chain(conflicts.iter().chain(stacks).flat_map(|(a, b)| [a, b]))
        .max()
        .map_or(0, |last| last + 1);
    let (mut is_waiting, mut rivals) = (vec![false; size], vec![Vec::new(); size]);
    waiting.iter().for_each(|branch| is_waiting[*branch] = true);
    // For each branch: how many that it builds on still wait, its conflicts now, and those that it leaves to others.
    let mut costs = vec![(0, 0, 0); size];
    for (branch, other) in conflicts.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
        rivals[branch].push(other);
        if is_waiting[other] { costs[branch].2 += 1 } else { costs[branch].1 += 1 }
    }
    stacks.iter().filter(|(below, _)| is_waiting[*below]).for_each(|(_, above)| costs[*above].0 += 1);

    let mut order = Vec::with_capacity(waiting.len());
    while let Some(next) = (0..waiting.len()).min_by_key(|at| costs[waiting[*at]]) {
        let merged = waiting.remove(next);
        for &other in &rivals[merged] {
            costs[other].1 += 1;
            costs[other].2 -= 1;
        }
        stacks.iter().filter(|(below, _)| *below == merged).for_each(|(_, above)| costs[*above].0 -= 1);
        order.push(merged);
    }
    order
}
