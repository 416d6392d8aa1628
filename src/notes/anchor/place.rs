//! The part of an area after its file.

use super::{Code, LineRange, symbol};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Place<'a> {
    Lines(LineRange),
    Symbol(&'a str),
}

impl<'a> Place<'a> {
    /// From `:42`, `:42-60`, `:42:7`, `#L42C7-L60` or `::parse`. Columns are ignored.
    pub(crate) fn parse(place: &'a str) -> Option<Self> {
        if let Some(name) = place.strip_prefix("::") {
            return Some(Self::Symbol(name));
        }
        let line = |text: &str| text.trim_start_matches('L').split([':', 'C']).next()?.parse::<u32>().ok();
        let lines = place.strip_prefix([':', '#'])?;
        let (from, to) = lines.split_once('-').unwrap_or((lines, ""));
        // In `42:7-12`, the range is one of columns.
        let is_of_columns = from.contains(':') && !to.contains(':');
        let first = line(from).filter(|line| *line > 0)?;
        let last = line(to).filter(|last| *last > 0 && !is_of_columns).unwrap_or(first);
        Some(Self::Lines(first.min(last)..=first.max(last)))
    }

    pub(crate) fn lines_in(&self, code: &Code) -> Option<LineRange> {
        match self {
            Self::Lines(lines) => (*lines.start() <= code.line_count)
                .then(|| *lines.start()..=code.line_count.min(*lines.end())),
            Self::Symbol(name) => symbol::definitions(code, name).first().map(|rows| code.lines_of(rows)),
        }
    }
}
