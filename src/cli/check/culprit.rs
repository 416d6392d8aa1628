//! Finds which of some revisions make a command fail, in few runs. Nothing here does I/O.

/// The positions of the revisions to blame, among `count` that are known to fail together. There are none if the
/// default branch fails alone. `fails` merges some of them, in order, and runs the command.
///
/// One culprit takes about log₂ `count` runs, and a pair twice that. Where no pair fails, the answer is a longer
/// list that was seen to.
pub(super) fn find<E>(
    count: usize,
    mut fails: impl FnMut(&[usize]) -> Result<bool, E>,
) -> Result<Vec<usize>, E> {
    let needed = fewest(0, count, |length| fails(&Vec::from_iter(0..length)))?;
    let Some(last) = needed.checked_sub(1) else { return Ok(Vec::new()) };
    if last == 0 || fails(&[last])? {
        return Ok(vec![last]);
    }
    let after_the_first = |length: usize| Vec::from_iter((0..length).chain([last]));
    let needed = fewest(1, last, |length| fails(&after_the_first(length)))?;
    let pair = vec![needed - 1, last];
    Ok(if needed == 1 || fails(&pair)? { pair } else { after_the_first(needed) })
}

/// The smallest number from `low` to `high` that fails. `high` is known to.
fn fewest<E>(
    mut low: usize,
    mut high: usize,
    mut fails: impl FnMut(usize) -> Result<bool, E>,
) -> Result<usize, E> {
    while low < high {
        let middle = low.midpoint(high);
        if fails(middle)? { high = middle } else { low = middle + 1 }
    }
    Ok(high)
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    /// The answer and the number of runs, where the command fails once all of `guilty` are merged.
    fn search(count: usize, guilty: &[usize]) -> (Vec<usize>, u32) {
        let mut runs = 0;
        let Ok(found) = super::find(count, |merged| {
            runs += 1;
            Ok::<_, Infallible>(guilty.iter().all(|position| merged.contains(position)))
        });
        (found, runs)
    }

    #[test]
    fn every_culprit_and_every_pair_is_found_in_few_runs() {
        for count in 0..=33_usize {
            let halvings = (count + 1).next_power_of_two().ilog2();
            assert!(search(count, &[]).0.is_empty());
            for last in 0..count {
                let (found, runs) = search(count, &[last]);
                assert!(found == [last] && runs <= halvings + 1, "{found:?} of {count} in {runs}");
                for first in 0..last {
                    let (found, runs) = search(count, &[first, last]);
                    assert!(
                        found == [first, last] && runs <= 2 * halvings + 2,
                        "{found:?} of {count} in {runs}"
                    );
                }
            }
        }
    }

    #[test]
    fn three_that_fail_only_together_are_not_called_a_pair() {
        assert_eq!(search(8, &[1, 2, 5]).0, [0, 1, 2, 5]);
    }
}
