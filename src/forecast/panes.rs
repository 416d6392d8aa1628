//! One conflict as three versions of the same lines, for a person to read side by side.

use std::ops::Range;

use serde::Serialize;

use super::{excerpt::shown, merge::regions, patches::Withheld};
use crate::code::{
    content,
    content::Content,
    diff::{Diff, Hunk},
};

const CONTEXT: usize = 3;
const MOST_LINES: usize = 200;

/// Some lines of one version of a file. Their text is someone else's.
#[derive(Debug, Clone, Hash, Serialize)]
#[serde(tag = "holds", rename_all = "lowercase")]
pub(crate) enum Pane {
    /// This version has no such file.
    Nothing,
    /// The file is binary or too large.
    Bytes,
    Text {
        /// The number of the first line, or 0 if it is not known.
        first: usize,
        /// Each line, and whether it is one of those in question.
        lines: Vec<(String, bool)>,
        /// How many further lines found no room.
        more: usize,
    },
}

impl Pane {
    /// The lines in `range`, counted from 0, with a few on each side.
    pub(crate) fn of(version: &Content, range: &Range<usize>, is_marked: impl Fn(usize) -> bool) -> Self {
        if !version.exists() {
            return Self::Nothing;
        }
        let Some(all) = version.text().map(content::lines) else { return Self::Bytes };
        let wanted = range.start.saturating_sub(CONTEXT)..range.end.saturating_add(CONTEXT).min(all.len());
        let line = |at: usize| {
            let is_said = at > wanted.start && all[at - 1] == all[at] && Withheld::behind(all[at]).is_some();
            let text = if is_said { String::new() } else { shown(all[at]) };
            (text.trim_start_matches('\u{feff}').to_owned(), is_marked(at))
        };
        Self::Text {
            first: wanted.start + 1,
            more: wanted.len().saturating_sub(MOST_LINES),
            lines: wanted.clone().take(MOST_LINES).map(line).collect(),
        }
    }

    /// The line that reads `text`, among its neighbours in the first version that has it just once, or has it
    /// at `number`. Failing that, the text stands alone.
    pub(crate) fn at_text(
        versions: impl IntoIterator<Item = Content>,
        number: Option<usize>,
        text: &str,
    ) -> Self {
        let among_neighbours = |version: Content| {
            let all = content::lines(version.text()?);
            let is_meant = |at: &usize| {
                number.is_none_or(|number| number == at + 1)
                    && all[*at].trim_ascii() == text.trim().as_bytes()
            };
            let [at] = Vec::from_iter((0..all.len()).filter(is_meant))[..] else { return None };
            Some(Self::of(&version, &(at..at + 1), |line| line == at))
        };
        versions.into_iter().find_map(among_neighbours).unwrap_or_else(|| Self::Text {
            first: number.unwrap_or(0),
            lines: vec![(text.to_owned(), true)],
            more: 0,
        })
    }
}

/// Our side, the base and their side, where the changes meet at `in_base` or else where they begin.
pub(crate) fn panes(base: &Content, sides: [&Content; 2], in_base: &Range<usize>) -> [Pane; 3] {
    let hunks = sides.map(|side| {
        Diff::between(base, side).filter(|_| side.exists()).map_or_else(Vec::new, |diff| diff.hunks)
    });
    let mut found = regions([&hunks[0], &hunks[1]]).into_iter();
    let (region, runs) = found.find(|(region, _)| in_base.end <= region.end).unwrap_or_default();
    let side = |at: usize| {
        let (hunks, run) = (&hunks[at], &runs[at]);
        let range = shifted(region.start, &hunks[..run.start])..shifted(region.end, &hunks[..run.end]);
        Pane::of(sides[at], &range, |line| hunks[run.clone()].iter().any(|it| it.after.contains(&line)))
    };
    [side(0), Pane::of(base, &region, |line| region.contains(&line)), side(1)]
}

/// Where a line of the base stands after the hunks that come before it.
fn shifted(line: usize, earlier: &[Hunk]) -> usize {
    earlier.last().map_or(line, |last| line - last.before.end + last.after.end)
}
