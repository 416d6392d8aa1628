//! Lines up traces and claims for a person to read.

use anstyle::Style;
use terminal_size::Width;
use unicode_width::UnicodeWidthStr;

use super::output::{BLUE, BOLD, DIM, GREEN, RED, YELLOW, paint};
use crate::{
    base::{
        text::{excerpt, one_line},
        time,
        time::Millis,
    },
    notes::{
        claim::HeldArea,
        trace::{Trace, TraceType},
    },
};

/// A wider cell pushes its own row out of line, and not the whole table off the screen.
const WIDEST_COLUMN: usize = 48;
const BAR_CELLS: usize = 8;

pub(super) fn traces(traces: &[Trace], now: Millis) -> String {
    aligned(traces.iter().map(|trace| {
        let colour = type_colour(trace.trace_type);
        let tags: String = trace.tags.iter().map(|tag| format!(" #{tag}")).collect();
        vec![
            (DIM, excerpt(trace.short_id(), 36)),
            (colour, format!("{} {:.2}", bar(trace.strength), trace.strength)),
            (colour, trace.trace_type.to_string()),
            (DIM, if trace.is_pinned() { "pinned".to_owned() } else { time::age(now - trace.decay.since) }),
            (DIM, excerpt(&trace.agent_id, 24)),
            (BOLD, one_line(trace.area())),
            (
                Style::new(),
                format!("{} {}", excerpt(&trace.action, 400), excerpt(&tags, 120)).trim_end().to_owned(),
            ),
        ]
    }))
}

pub(super) fn claims(claims: &[HeldArea], now: Millis) -> String {
    aligned(claims.iter().map(|claim| {
        vec![
            (BOLD, one_line(claim.area())),
            (YELLOW, excerpt(&claim.agent_id, 24)),
            (DIM, excerpt(&claim.branch, 40)),
            (DIM, time::left(claim.expires_at - now)),
            (Style::new(), excerpt(&claim.action, 200)),
        ]
    }))
}

pub(super) fn type_colour(trace_type: TraceType) -> Style {
    match trace_type {
        TraceType::Danger => RED,
        TraceType::Attraction => GREEN,
        TraceType::Info => BLUE,
    }
}

fn bar(strength: f64) -> String {
    let full = ((strength * BAR_CELLS as f64).round() as usize).min(BAR_CELLS);
    "█".repeat(full) + &"░".repeat(BAR_CELLS - full)
}

pub(super) fn aligned(rows: impl Iterator<Item = Vec<(Style, String)>>) -> String {
    aligned_rows(rows).join("\n")
}

/// The last cell is running text. If that makes a row wider than the terminal, it goes below.
pub(super) fn aligned_rows(rows: impl Iterator<Item = Vec<(Style, String)>>) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let width = |column: usize| rows.iter().map(|row| row[column].1.width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let needed = widths.iter().map(|width| width + 2).sum::<usize>().saturating_sub(2);
    let terminal =
        terminal_size::terminal_size_of(std::io::stdout()).map(|(Width(columns), _)| usize::from(columns));
    let side_by_side = |cells: &[(Style, String)]| {
        // An empty cell's colour would keep the spaces before it from being trimmed.
        let used = cells.iter().rposition(|(_, text)| !text.is_empty()).map_or(0, |last| last + 1);
        let cells = cells[..used].iter().zip(&widths).filter(|(_, width)| **width > 0);
        let gap =
            |text: &str, width: usize| " ".repeat(width.min(WIDEST_COLUMN).saturating_sub(text.width()) + 2);
        cells
            .map(|((style, text), width)| paint(*style, text) + &gap(text, *width))
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    let line =
        |row: &Vec<(Style, String)>| match (terminal.filter(|columns| needed > *columns), row.split_last()) {
            (Some(columns), Some(((_, text), cells))) => {
                let layout = textwrap::Options::new(columns).initial_indent("    ").subsequent_indent("    ");
                format!("{}\n{}", side_by_side(cells), textwrap::fill(text, layout)).trim_end().to_owned()
            }
            _ => side_by_side(row),
        };
    rows.iter().map(line).collect()
}
