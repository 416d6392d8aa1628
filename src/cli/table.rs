//! Lines up traces and claims for a person to read.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::output::{BLUE, BOLD, DIM, GREEN, RED, YELLOW, paint};
use crate::model::{
    claim::HeldArea,
    text::{excerpt, one_line},
    time::{self, Millis},
    trace::{Trace, TraceType},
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
            (DIM, time::age(now - trace.decay.since)),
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
    let rows: Vec<_> = rows.collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].1.width()).max().unwrap_or(0).min(WIDEST_COLUMN);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<(Style, String)>| {
        let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        let padded = cells.map(|((style, text), width)| {
            paint(*style, text) + &" ".repeat(width.saturating_sub(text.width()) + 2)
        });
        padded.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
