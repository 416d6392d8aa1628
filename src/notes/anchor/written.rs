//! What a note on a whole file keeps: the lines that its author had just changed, and a sample of the rest.

use super::{Code, LineRange};

const MOST_KEYS: usize = 256;
const SAMPLED_ROWS: usize = 12;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Written {
    /// Where there were too many keys to keep, each stands for this many rows on either side.
    reach: usize,
    sample: Vec<u32>,
    keys: Vec<u32>,
}

impl Written {
    pub(crate) fn of(code: &Code, changed: &[LineRange]) -> Self {
        let mut keys = Vec::new();
        for row in changed.iter().flat_map(|lines| code.rows_in(lines)) {
            // A repeated line such as `}` is named with its neighbours.
            let [own, above, below, wide] = code.keys(row);
            let is_unique = |key: &u32| code.rows_named(*key).len() == 1;
            let count = keys.len();
            if code.is_unique(row) {
                keys.push(own);
            } else {
                keys.extend([above, below].into_iter().filter(is_unique));
            }
            keys.extend((keys.len() == count).then_some(wide));
        }
        let step = keys.len().div_ceil(MOST_KEYS).max(1);
        let unique = Vec::from_iter((0..code.rows.len()).filter(|row| code.is_unique(*row)));
        let sample = unique.iter().step_by(unique.len().div_ceil(SAMPLED_ROWS).max(1));
        Self {
            reach: step - 1,
            sample: sample.map(|row| code.rows[*row].hash).collect(),
            keys: keys.into_iter().step_by(step).collect(),
        }
    }

    pub(crate) fn knows_lines(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Those of the author's lines that are still there.
    pub(crate) fn lines_in<'a>(&'a self, code: &'a Code) -> impl Iterator<Item = LineRange> + 'a {
        let rows = self.keys.iter().flat_map(|key| code.rows_named(*key));
        rows.map(|(_, row)| {
            code.lines_of(&(row.saturating_sub(self.reach)..code.rows.len().min(row + self.reach + 1)))
        })
    }

    /// Whether three quarters of the file's lines are gone.
    pub(crate) fn is_rewritten_in(&self, code: &Code) -> bool {
        4 * self.sample.iter().filter(|hash| !code.rows_like(**hash).is_empty()).count() < self.sample.len()
    }

    pub(super) fn may_meet(&self, keys: &[u32]) -> bool {
        let is_blind = keys.is_empty() || self.reach > 0;
        self.keys.iter().any(|key| is_blind || keys.binary_search(key).is_ok())
    }

    pub(super) fn to_numbers(&self) -> Vec<u32> {
        [&[self.reach as u32, self.sample.len() as u32], &self.sample[..], &self.keys].concat()
    }

    pub(super) fn from_numbers(numbers: &[u32]) -> Option<Self> {
        let (&[reach, sampled], rest) = numbers.split_first_chunk()?;
        let (sample, keys) = rest.split_at_checked(sampled as usize)?;
        Some(Self { reach: reach as usize, sample: sample.to_vec(), keys: keys.to_vec() })
    }
}
