//! The lines of a change that are worth showing, ranked for when there is room for only a few.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Checked, Detail, Finding, Forecast, Removed};
use crate::{
    base::credential::{self, Screened},
    code::{
        self,
        content::Withheld,
        diff::{Diff, Hunk, touch},
    },
    git::RepoPath,
};

const MOST_ROWS: usize = 200;
const LONGEST_ROW_BYTES: usize = 400;
/// Where two long lines differ only beyond this many bytes, the start that they share is left out.
const LONGEST_SHARED_START: usize = 80;
const BYTES_BEFORE_A_DIFFERENCE: usize = 30;

/// A changed line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) is_added: bool,
    pub(crate) text: Screened,
    pub(crate) place: RowPlace,
    /// Where room is short, the lowest are shown.
    pub(crate) rank: Rank,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum RowPlace {
    /// The row is in this function, such as `edit()`.
    Function(String),
    /// The row's hunk starts at this line of its side's file, and is in no function.
    Line(usize),
}

/// The fields are in the order in which they count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Rank {
    /// The row is away from where the two sides meet.
    pub(crate) is_elsewhere: bool,
    /// The row is a comment, a lone bracket, or a line that has only moved.
    says_little: bool,
    /// Its place among the telling rows of its hunk, so that every hunk gets some room.
    depth: usize,
}

/// One side's own changes to the file of some findings. Ours is side 0.
pub(crate) fn excerpt(forecast: &Forecast, findings: &[&Finding], side: usize) -> Checked<Vec<Row>> {
    let Some(file) = findings.iter().find_map(|finding| finding.file()) else { return Ok(Vec::new()) };
    let removed =
        findings.iter().find_map(|finding| finding.conflict()?.removed.as_ref()).filter(|_| side == 1);
    if let Some(Removed { function, moved_to: Some((path, _)), texts }) = removed {
        // The reader has the function's lines, so only what they have changed in it is news.
        let Some([before, after]) = texts else { return Ok(Vec::new()) };
        let diff = Diff::new(before, after);
        let place = RowPlace::Function(function.clone().unwrap_or_default());
        return Ok(rows_of(path, &diff, &diff.hunks)
            .into_iter()
            .map(|row| Row { place: place.clone(), ..row })
            .collect());
    }
    let contents = file.contents(forecast)?;
    let Some(changes) = contents.changes(side)?.filter(|_| contents.sides[side].exists()) else {
        return Ok(Vec::new());
    };
    let shared = HashSet::<_>::from_iter(
        contents.changes(1 - side)?.map(|other| other.diff.ids()).unwrap_or_default(),
    );
    let hunks = Vec::from_iter(
        changes.own_hunks().filter(|(_, id)| !shared.contains(id)).map(|(hunk, _)| hunk.clone()),
    );
    Ok(rows(&file.sides()[side].path, &changes.diff, &hunks, &|hunk| is_met(findings, hunk)))
}

/// Whether a hunk is where some findings say that the two sides meet.
pub(super) fn is_met(findings: &[&Finding], hunk: &Hunk) -> bool {
    findings.iter().any(|finding| match &finding.detail {
        Detail::Conflict(conflict) => {
            conflict.regions.iter().any(|it| it.spans.is_none() || touch(&it.in_base, &hunk.before))
        }
        Detail::Overlap(overlap) => overlap.in_base.iter().any(|lines| touch(lines, &hunk.before)),
        _ => false,
    })
}

pub(super) fn rows_of(path: &RepoPath, diff: &Diff<'_>, hunks: &[Hunk]) -> Vec<Row> {
    rows(path, diff, hunks, &|_| true)
}

fn rows(path: &RepoPath, diff: &Diff<'_>, hunks: &[Hunk], is_met: &dyn Fn(&Hunk) -> bool) -> Vec<Row> {
    if credential::is_secret_file(path) {
        return Vec::new();
    }
    let texts = [diff.before.concat(), diff.after.concat()];
    let (functions, comments) =
        (code::functions(path, &texts[0]), texts.each_ref().map(|it| code::comment_lines(path, it)));
    let function_of = |hunk: &Hunk| code::changed_by(&functions, diff, hunk).first().copied();
    let met_functions = Vec::from_iter(hunks.iter().filter(|hunk| is_met(hunk)).filter_map(function_of));

    let mut rows = Vec::new();
    for hunk in hunks {
        let function = function_of(hunk);
        let is_elsewhere = !is_met(hunk) && function.is_none_or(|it| !met_functions.contains(&it));
        let place =
            function.map_or(RowPlace::Line(hunk.after.start + 1), |it| RowPlace::Function(it.label()));
        let sides = [(&diff.before, &hunk.before), (&diff.after, &hunk.after)];
        for (side, (all, range)) in sides.into_iter().enumerate() {
            let others = &sides[1 - side].0[sides[1 - side].1.clone()];
            let (moved, mut depth) =
                (HashSet::<&[u8]>::from_iter(others.iter().map(|it| it.trim_ascii())), 0);
            for (offset, number) in range.clone().enumerate() {
                let line = all[number];
                // One row speaks for all the lines that a peer has not shared.
                if line.trim_ascii().is_empty() || (offset > 0 && Withheld::behind(line).is_some()) {
                    continue;
                }
                let says_little = comments[side].get(number) == Some(&true)
                    || moved.contains(line.trim_ascii())
                    || line.iter().all(|byte| byte.is_ascii_punctuation() || byte.is_ascii_whitespace());
                let text = shown(line, others.get(offset).copied());
                rows.push(Row {
                    is_added: side == 1,
                    text,
                    place: place.clone(),
                    rank: Rank { is_elsewhere, says_little, depth },
                });
                depth += usize::from(!says_little);
            }
        }
    }
    let mut ranks = Vec::from_iter(rows.iter().enumerate().map(|(at, row)| (row.rank, at)));
    ranks.sort_unstable();
    let worst = ranks.get(MOST_ROWS).copied();
    rows.into_iter()
        .enumerate()
        .filter(|(at, row)| worst.is_none_or(|it| (row.rank, *at) < it))
        .map(|it| it.1)
        .collect()
}

/// A line as far as it is shown. `other` is the line that stands in its place in another version.
pub(super) fn shown(line: &[u8], other: Option<&[u8]>) -> Screened {
    if let Some(withheld) = Withheld::behind(line) {
        return Screened::new(&withheld.label());
    }
    let shared = other
        .filter(|other| *other != line)
        .map_or(0, |other| line.iter().zip(other).take_while(|(a, b)| a == b).count());
    let start = if shared > LONGEST_SHARED_START { shared - BYTES_BEFORE_A_DIFFERENCE } else { 0 };
    let text = String::from_utf8_lossy(line);
    let (start, text) = (text.floor_char_boundary(start), text.trim_end());
    // The screen reads more than is shown, so that cutting a line cannot hide what a value is.
    let around = text.floor_char_boundary(start.saturating_sub(LONGEST_ROW_BYTES))
        ..text.floor_char_boundary(start + 2 * LONGEST_ROW_BYTES);
    Screened::part_of(&text[around], || {
        let part =
            &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + LONGEST_ROW_BYTES)];
        format!("{}{}", if start > 0 { "…" } else { "" }, part.trim_start_matches('\u{feff}'))
    })
}
