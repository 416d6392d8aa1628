//! The rows in and around a passage, by which its place is known again.

use std::ops::Range;

use super::Code;

/// On each side, the nearest rows are landmarks, and so are the nearest that occur only once in the file.
pub(super) const NEAREST_ROWS: usize = 3;
const UNIQUE_ROWS: usize = 4;
const INNER_ROWS: usize = 8;
const FARTHEST_ROW: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Landmark {
    pub(super) hash: u32,
    pub(super) side: Side,
    /// In rows: from the last one for a landmark below, and otherwise from the first.
    pub(super) distance: usize,
    pub(super) is_unique: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Side {
    Above,
    Inside,
    Below,
}

impl Landmark {
    /// Most if it stands exactly where it did. A unique row also counts from further off, on its own side.
    pub(super) fn credit(&self, code: &Code, rows: &Range<usize>) -> u32 {
        let like = code.rows_like(self.hash);
        let from = |row: usize| like.partition_point(|(_, at)| *at < row);
        let (on_its_side, expected) = match self.side {
            Side::Above => (&like[..from(rows.start)], rows.start.saturating_sub(self.distance)),
            Side::Inside => (like, rows.start + self.distance),
            Side::Below => (&like[from(rows.end)..], rows.end - 1 + self.distance),
        };
        let next = on_its_side.partition_point(|(_, at)| *at < expected);
        let nearest = on_its_side[next.saturating_sub(1)..].iter().take(2);
        let Some(off) = nearest.map(|(_, at)| at.abs_diff(expected) as u32).min() else { return 0 };
        let distance = if self.side == Side::Inside { 1 } else { self.distance as u32 };
        let weight = if self.is_unique { 1800 } else { 600 } / (5 + distance);
        match off {
            0 => weight,
            _ if self.is_unique => weight * 5 / (8 + off),
            1 | 2 => weight / 4,
            _ => 0,
        }
    }
}

/// The nearest come first on each side.
pub(super) fn landmarks(code: &Code, rows: &Range<usize>) -> Vec<Landmark> {
    let at = |side, row: usize, distance| Landmark {
        hash: code.rows[row].hash,
        side,
        distance,
        is_unique: code.is_unique(row),
    };
    let mut above = (0..rows.start).rev().zip(1..=FARTHEST_ROW).map(|(row, far)| at(Side::Above, row, far));
    let mut below =
        (rows.end..code.rows.len()).zip(1..=FARTHEST_ROW).map(|(row, far)| at(Side::Below, row, far));
    let mut landmarks = Vec::new();
    for mut side in [&mut above as &mut dyn Iterator<Item = Landmark>, &mut below] {
        let nearest = Vec::from_iter((&mut side).take(NEAREST_ROWS));
        let wanted = UNIQUE_ROWS - nearest.iter().filter(|it| it.is_unique).count();
        landmarks.extend(nearest.into_iter().chain(side.filter(|it| it.is_unique).take(wanted)));
    }
    let inner = Vec::from_iter(rows.clone().filter(|row| rows.len() > 1 && code.is_unique(*row)));
    let spread = inner.iter().step_by(inner.len().div_ceil(INNER_ROWS).max(1));
    landmarks.extend(spread.map(|row| at(Side::Inside, *row, row - rows.start)));
    landmarks
}
