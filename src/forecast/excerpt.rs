//! The lines of a change that are worth showing, and the definition that they are in.

use std::{collections::HashSet, ops::Range};

use serde::{Deserialize, Serialize};

use super::patches::Withheld;
use crate::code::diff::{Diff, Hunk};

const MOST_ROWS: usize = 200;
const LONGEST_ROW_BYTES: usize = 400;
/// What the reader can see in its own copy ranks behind this many lines that it cannot.
const KNOWN: usize = 6;
const FUNCTIONS: [&str; 6] = ["fn", "def", "func", "function", "fun", "sub"];
const TYPES: [&str; 7] = ["class", "struct", "enum", "trait", "interface", "module", "mod"];

/// A line of a diff. Its text is someone else's, and is not yet safe to show.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    /// `+`, `-`, or a space for context.
    pub(crate) sign: char,
    pub(crate) text: String,
    /// Where room is short, the lowest are shown.
    pub(crate) rank: usize,
}

/// The hunks as a diff. Rows rank by their distance from `met`, the lines of the base that the other
/// side changed, and lower if that side has the line too, in `known`.
pub(super) fn rows(diff: &Diff<'_>, hunks: &[Hunk], met: &Range<usize>, known: &[&[u8]]) -> Vec<Row> {
    let known: HashSet<&[u8]> = known.iter().copied().collect();
    let distance = |line: usize| met.start.saturating_sub(line).max((line + 1).saturating_sub(met.end));
    let mut rows: Vec<(char, &[u8], usize)> = Vec::new();
    for hunk in hunks {
        if let Some(above) = hunk.before.start.checked_sub(1) {
            rows.push((' ', diff.before[above], distance(above) + KNOWN));
        }
        let behind = if hunk.after.is_empty() { 0 } else { KNOWN / 2 };
        rows.extend(hunk.before.clone().map(|line| ('-', diff.before[line], distance(line) + behind)));
        // The added line that stands about where the sides meet.
        let nearest = met.start.clamp(hunk.before.start, hunk.before.end.max(hunk.before.start + 1) - 1);
        let focus = ((nearest - hunk.before.start) * hunk.after.len()).checked_div(hunk.before.len());
        let mut novel = 0;
        for (offset, text) in diff.after[hunk.after.clone()].iter().enumerate() {
            let is_known = known.contains(text);
            let away = focus.map_or(novel, |focus| offset.abs_diff(focus));
            rows.push(('+', text, distance(nearest) + away + if is_known { KNOWN } else { 0 }));
            novel += usize::from(!is_known);
        }
    }
    // One row speaks for all the lines that were not shared, and is the first to be shown.
    rows.dedup_by(|later, earlier| later.1 == earlier.1 && Withheld::behind(later.1).is_some());
    rows.iter_mut().filter(|row| Withheld::behind(row.1).is_some()).for_each(|row| row.2 = 0);
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|at| rows[*at].2);
    order.truncate(MOST_ROWS);
    order.sort_unstable();
    let row = |at: usize| {
        let (sign, text, rank) = rows[at];
        Row { sign, text: shown(text), rank }
    };
    order.into_iter().map(row).collect()
}

/// A line as far as it is shown.
pub(super) fn shown(line: &[u8]) -> String {
    let text = || String::from_utf8_lossy(&line[..line.len().min(LONGEST_ROW_BYTES)]).trim_end().to_owned();
    Withheld::behind(line).map_or_else(text, |withheld| withheld.label())
}

/// The nearest definition above a line that is indented less than the lines between.
pub(super) fn definition_around(lines: &[&[u8]], line: usize) -> Option<String> {
    let indent = |text: &[u8]| text.iter().position(|byte| !byte.is_ascii_whitespace());
    let mut depth = lines.get(line..)?.iter().find_map(|text| indent(text))?;
    for text in lines[..line].iter().rev() {
        let Some(outer) = indent(text).filter(|outer| *outer < depth) else { continue };
        // A signature over several lines ends at its own depth.
        if text[outer] == b')' || text[outer] == b'{' {
            continue;
        }
        depth = outer;
        if let Some(name) = defined_name(&String::from_utf8_lossy(text)) {
            return Some(name);
        }
    }
    None
}

fn defined_name(line: &str) -> Option<String> {
    let mut words = line.split_whitespace().take(6);
    let is_keyword = |word: &&str| FUNCTIONS.contains(word) || TYPES.contains(word);
    let keyword = words.find(is_keyword).filter(|_| line.trim_start().starts_with(char::is_alphabetic))?;
    let name: String = words.next()?.chars().take_while(|it| it.is_alphanumeric() || *it == '_').collect();
    (!name.is_empty()).then(|| if FUNCTIONS.contains(&keyword) { name + "()" } else { name })
}
