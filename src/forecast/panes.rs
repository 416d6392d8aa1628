//! One finding as three versions of the same lines, for a person to read side by side.

use std::ops::Range;

use serde::Serialize;

use super::{Checked, Detail, Finding, Forecast, excerpt::shown, text_merge::stretches};
use crate::{
    base::credential::{self, Screened},
    code::{
        content::{self, Content, Withheld},
        diff::{Diff, Hunk},
    },
    git::RepoPath,
};

const CONTEXT: usize = 3;
const MOST_LINES: usize = 200;

/// Some lines of one version of a file. Their text is someone else's.
#[derive(Debug, Clone, Hash, Serialize)]
#[serde(tag = "holds", rename_all = "lowercase")]
pub(crate) enum Pane {
    /// This version has no such file.
    Nothing,
    /// The file is binary, is too large, or holds secrets.
    Bytes,
    Text {
        /// The number of the first line, or 0 if it is not known.
        first: usize,
        /// Each line, and whether it is one of those in question.
        lines: Vec<(Screened, bool)>,
        /// How many further lines found no room.
        more: usize,
    },
}

impl Pane {
    /// The lines in `range`, counted from 0, with a few on each side. A long line in question is shown from where it
    /// differs from the `others`.
    pub(crate) fn of(
        version: &Content,
        range: &Range<usize>,
        is_marked: impl Fn(usize) -> bool,
        others: &[&[u8]],
    ) -> Self {
        if !version.exists() {
            return Self::Nothing;
        }
        let Some(all) = version.text().map(content::lines) else { return Self::Bytes };
        let wanted = range.start.saturating_sub(CONTEXT)..range.end.saturating_add(CONTEXT).min(all.len());
        let line = |at: usize| {
            let is_said = at > wanted.start && all[at - 1] == all[at] && Withheld::behind(all[at]).is_some();
            let other =
                at.checked_sub(range.start).and_then(|offset| others.get(offset)).filter(|_| is_marked(at));
            (if is_said { Screened::default() } else { shown(all[at], other.copied()) }, is_marked(at))
        };
        Self::Text {
            first: wanted.start + 1,
            more: wanted.len().saturating_sub(MOST_LINES),
            lines: wanted.clone().take(MOST_LINES).map(line).collect(),
        }
    }

    /// The line that reads `text`, among its neighbours if the version has it just once or has it at `number`.
    /// Failing that, the text stands alone.
    fn at_text(version: &Content, number: Option<usize>, text: &Screened) -> Self {
        let all = content::lines(version.text().unwrap_or_default());
        let is_meant = |at: &usize| {
            number.is_none_or(|it| it == at + 1) && all[*at].trim_ascii() == text.trim().as_bytes()
        };
        match Vec::from_iter((0..all.len()).filter(is_meant))[..] {
            [at] => Self::of(version, &(at..at + 1), |line| line == at, &[]),
            _ => Self::Text { first: number.unwrap_or(0), lines: vec![(text.clone(), true)], more: 0 },
        }
    }
}

/// Our side, the base and their side, each with its path. A conflict has several regions, of which `region` is meant.
/// For a broken use they are the use, the definition that it needs, and what took that one's place.
pub(crate) fn panes(
    forecast: &Forecast,
    finding: &Finding,
    region: usize,
) -> Checked<Option<[(RepoPath, Pane); 3]>> {
    let (file, in_base) = match &finding.detail {
        Detail::Conflict(conflict) => {
            (&conflict.file, conflict.regions.get(region).map(|it| it.in_base.clone()))
        }
        Detail::Overlap(overlap) => (&overlap.file, overlap.in_base.first().cloned()),
        Detail::Use(broken) => {
            let parties = if broken.is_our_use {
                [&finding.ours, &finding.theirs]
            } else {
                [&finding.theirs, &finding.ours]
            };
            let [Some(user), Some(remover)] =
                parties.map(|it| forecast.branch(&it.name).map(|it| forecast.snapshot(it)))
            else {
                return Ok(None);
            };
            let (home, now) = (&broken.defined_in, remover.content(&broken.defined_in)?);
            return Ok(Some([
                (
                    broken.used_in.clone(),
                    Pane::at_text(&user.content(&broken.used_in)?, Some(broken.line), &broken.text),
                ),
                (home.clone(), Pane::at_text(&user.committed().content(home)?, None, &broken.old)),
                (
                    home.clone(),
                    broken.new.as_ref().map_or(Pane::Nothing, |new| Pane::at_text(&now, None, new)),
                ),
            ]));
        }
        _ => return Ok(None),
    };
    let (contents, paths) = (file.contents(forecast)?, [&file.ours.path, &file.base.path, &file.theirs.path]);
    let mut panes = of_texts(&contents.base, contents.sides.each_ref(), &in_base.unwrap_or_default());
    if paths.iter().any(|path| credential::is_secret_file(path)) {
        panes.iter_mut().filter(|pane| !matches!(pane, Pane::Nothing)).for_each(|pane| *pane = Pane::Bytes);
    }
    let [ours, base, theirs] = panes;
    Ok(Some([(paths[0].clone(), ours), (paths[1].clone(), base), (paths[2].clone(), theirs)]))
}

/// The panes for all the changes that touch `in_base`, or else for the first.
fn of_texts(base: &Content, sides: [&Content; 2], in_base: &Range<usize>) -> [Pane; 3] {
    let hunks = sides.map(|side| {
        Diff::between(base, side).filter(|_| side.exists()).map_or_else(Vec::new, |diff| diff.hunks)
    });
    let all = stretches([&hunks[0], &hunks[1]]);
    let first = all.iter().position(|(stretch, _)| in_base.start <= stretch.end).unwrap_or(0);
    let last = all.iter().rposition(|(stretch, _)| stretch.start <= in_base.end).unwrap_or(0).max(first);
    let (first, last) =
        (all.get(first).cloned().unwrap_or_default(), all.get(last).cloned().unwrap_or_default());
    let (stretch, runs) =
        (first.0.start..last.0.end, [0, 1].map(|side| first.1[side].start..last.1[side].end));

    let ranges = [0, 1].map(|at| {
        shifted(stretch.start, &hunks[at][..runs[at].start])..shifted(stretch.end, &hunks[at][..runs[at].end])
    });
    fn lines_in<'a>(version: &'a Content, range: &Range<usize>) -> Vec<&'a [u8]> {
        content::lines(version.text().unwrap_or_default()).get(range.clone()).unwrap_or_default().to_vec()
    }
    let side = |at: usize| {
        let is_marked = |line| hunks[at][runs[at].clone()].iter().any(|hunk| hunk.after.contains(&line));
        Pane::of(sides[at], &ranges[at], is_marked, &lines_in(base, &stretch))
    };
    [
        side(0),
        Pane::of(base, &stretch, |line| stretch.contains(&line), &lines_in(sides[0], &ranges[0])),
        side(1),
    ]
}

/// Where a line of the base stands after the hunks that come before it.
fn shifted(line: usize, earlier: &[Hunk]) -> usize {
    earlier.last().map_or(line, |last| line - last.before.end + last.after.end)
}
