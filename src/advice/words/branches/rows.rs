//! Another branch's changed lines, as many as fit.

use super::phrases::{clip, code, cut, tokens_in};
use crate::{
    base::text::{counted, without_tags},
    forecast::{Row, RowPlace},
};

const ROW_TOKENS: usize = 40;
/// The estimate of tokens takes spaces for free, and a deeper indentation than this is not.
const DEEPEST_INDENTATION: usize = 40;
/// This much is kept for the line that counts what was left out.
const COUNT_TOKENS: usize = 8;

/// All the rows, each under a heading that names its function or its line.
pub(crate) fn rows(rows: &[Row]) -> Vec<String> {
    laid_out(rows.iter())
}

/// The rows that rank first and fit. Those where the two sides meet come before the others.
pub(super) fn rows_within(rows: &[Row], max_tokens: usize) -> Vec<String> {
    let mut ranked = Vec::from_iter(0..rows.len());
    ranked.sort_by_key(|at| rows[*at].rank);
    let best = |count: usize| {
        let mut chosen = ranked[..count].to_vec();
        chosen.sort_by_key(|at| (rows[*at].rank.is_elsewhere, *at));
        laid_out(chosen.into_iter().map(|at| &rows[at]))
    };
    let fits = |count: &usize| {
        best(*count).iter().map(|line| tokens_in(line) + 2).sum::<usize>() + COUNT_TOKENS <= max_tokens
    };
    let count = Vec::from_iter(1..=rows.len()).partition_point(fits);
    let mut lines = best(count);
    let left_out = (rows.len() - count) as u64;
    lines.extend((left_out > 0).then(|| format!("| ({})", counted(left_out, "more changed line"))));
    lines
}

/// One line of code after its sign, which is `+`, `-` or a space.
pub(super) fn row(sign: char, text: &str) -> String {
    let text = without_tags(&code(text)).into_owned();
    let indentation = text.len() - text.trim_start().len();
    let text = cut(&text[indentation.saturating_sub(DEEPEST_INDENTATION)..], ROW_TOKENS);
    format!("| {sign}{text}").trim_end().to_owned()
}

fn laid_out<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<String> {
    let (mut lines, mut place) = (Vec::new(), None);
    for shown in rows {
        if place.replace(&shown.place) != Some(&shown.place) {
            lines.push(match &shown.place {
                RowPlace::Function(function) => format!("| in {}:", clip(function, ROW_TOKENS)),
                RowPlace::Line(line) => format!("| at line {line}:"),
            });
        }
        lines.push(row(if shown.is_added { '+' } else { '-' }, &shown.text));
    }
    lines
}
