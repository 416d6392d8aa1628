//! The terminal: results on stdout, progress and remarks on stderr.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// Stdout was closed early, as by `| head`.
#[derive(Debug)]
pub struct ReaderLeft;

impl fmt::Display for ReaderLeft {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("stdout was closed")
    }
}

impl std::error::Error for ReaderLeft {}

pub fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", printable(text.trim_end())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        result => result.context("could not write to stdout"),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

pub fn remark(text: &str) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn save(path: &Path, content: &str) -> Result<()> {
    fs::write(path, content).with_context(|| format!("could not write {}", path.display()))?;
    remark(&format!("wrote {}", path.display()));
    Ok(())
}

/// File names and servers' errors are other people's text, and must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// The start of a long text, for an error message.
pub fn excerpt(text: &str) -> String {
    let text = text.trim();
    match text.char_indices().nth(400) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// What a unit variant is called in JSON, and so on the command line and in tables.
pub fn name_of(variant: &impl Serialize) -> String {
    let name = serde_json::to_value(variant).unwrap_or_default();
    name.as_str().unwrap_or_default().to_owned()
}

/// A whole number with its thousands separated.
pub fn grouped(number: f64) -> String {
    indicatif::HumanCount(number.round() as u64).to_string()
}

/// A formatted value, or a dash where there is none.
pub fn or_dash<T>(value: Option<T>, format: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "-".to_owned(), format)
}

/// A bar on a terminal; in a log, a line for each tenth of the work, unless that is over in a moment.
pub struct Progress {
    bar: ProgressBar,
    label: String,
    total: u64,
}

impl Progress {
    pub fn new(label: &str, total: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {elapsed} {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(total as u64).with_style(style).with_prefix(label.to_owned());
        Self { bar, label: label.to_owned(), total: total as u64 }
    }

    /// Names the piece of work in hand.
    pub fn describe(&self, work: &str) {
        self.bar.set_message(work.to_owned());
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        let done = self.bar.position();
        let tenth = |count: u64| count * 10 / self.total.max(1);
        let is_slow = self.bar.elapsed() > Duration::from_secs(1);
        if !io::stderr().is_terminal() && is_slow && tenth(done) > tenth(done - 1) {
            remark(&format!("{} {done}/{}", self.label, self.total));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Rows under headings. A heading that starts with `>` makes its column right-aligned.
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

pub struct Column {
    pub heading: String,
    pub is_numeric: bool,
}

impl Table {
    pub fn new(headings: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let column = |heading: &str| Column {
            heading: heading.trim_start_matches('>').to_owned(),
            is_numeric: heading.starts_with('>'),
        };
        Self {
            columns: headings.iter().map(AsRef::as_ref).map(column).collect(),
            rows: rows.into_iter().collect(),
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let headings: Vec<_> = self.columns.iter().map(|column| column.heading.to_owned()).collect();
        let lines = || std::iter::once(&headings).chain(&self.rows);
        let widths: Vec<_> = (0..headings.len())
            .map(|index| lines().map(|row| row[index].chars().count()).max().unwrap_or(0))
            .collect();
        for row in lines() {
            let cells = row.iter().zip(&self.columns).zip(&widths).map(|((cell, column), &width)| {
                if column.is_numeric { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
            });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up() {
        let table = Table::new(&["name", ">tokens"], [vec!["transcript".into(), grouped(1234.4)]]);
        assert_eq!(table.to_string(), "name        tokens\ntranscript   1,234\n");
    }

    #[test]
    fn escape_sequences_do_not_reach_the_terminal() {
        assert_eq!(printable("a\u{1b}[2J\nb"), "a\u{fffd}[2J\nb");
    }
}
