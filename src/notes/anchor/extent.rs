//! The rows that a symbol takes in. Stored anchors hold a digest of these rows, so the rule must not change.

use std::{borrow::Cow, ops::Range};

use super::Code;

/// The rows of the symbol that is named on a row, with its decorators.
pub(super) fn rows_of(code: &Code, row: usize) -> Range<usize> {
    first_decorator(code, row)..extent(code, row).end
}

/// The row of the first `@decorator` or `#[attribute]` of a definition, or else its own.
fn first_decorator(code: &Code, row: usize) -> usize {
    let (margin, mut first) = (indent(&text(code, row)), row);
    for above in (0..row).rev() {
        let line = text(code, above);
        let is_continuation = indent(&line) > margin || line.trim().starts_with([')', ']']);
        if indent(&line) == margin && ["@", "#["].iter().any(|start| line.trim().starts_with(start)) {
            first = above;
        } else if !is_continuation || (above + 1 == first && !line.trim_end().ends_with([')', ']'])) {
            break;
        }
    }
    first
}

/// A definition goes on while a bracket is open or the rows are indented, and takes in its `end`.
fn extent(code: &Code, first: usize) -> Range<usize> {
    let margin = indent(&text(code, first));
    let end = |counts_brackets: bool| {
        let mut open = 0;
        for row in first..code.rows.len() {
            let line = text(code, row);
            let word = line.trim().split([' ', ';']).next().unwrap_or_default();
            if row > first && open == 0 && indent(&line) <= margin {
                let is_level = indent(&line) == margin;
                if is_level && matches!(word, "end" | "}" | "End") {
                    return Some(row + 1);
                } else if !(is_level
                    && (word.starts_with(['{', ')']) || matches!(word, "where" | "rescue" | "ensure")))
                {
                    return Some(row);
                }
            }
            if counts_brackets {
                open = (open + bracket_balance(&line)).max(0);
                if open == 0 && indent(&line) <= margin && line.trim_end().ends_with(['}', ';']) {
                    return Some(row + 1);
                }
            }
        }
        (open == 0).then_some(code.rows.len())
    };
    // A bracket in a string or a comment that was not recognised may never be closed.
    first..end(true).or_else(|| end(false)).unwrap_or(first + 1)
}

fn bracket_balance(line: &str) -> i32 {
    let (mut balance, mut rest) = (0, line.as_bytes());
    while let [byte, after @ ..] = rest {
        rest = after;
        match (byte, after) {
            (b'/', [b'/', ..]) | (b'#', [b' ', ..]) => break,
            (b'\\', [_, after @ ..]) => rest = after,
            // An apostrophe before a word may start a lifetime, which nothing closes.
            (b'\'', [next, then, ..])
                if next.is_ascii_alphabetic() && *then != b'\'' && line.contains(['<', '&']) => {}
            (b'"' | b'\'' | b'`', _) => {
                let closes = |at: &usize| after[*at] == *byte && (*at == 0 || after[at - 1] != b'\\');
                rest = (0..after.len()).find(closes).map_or(after, |end| &after[end + 1..]);
            }
            (b'(' | b'[' | b'{', _) => balance += 1,
            (b')' | b']' | b'}', _) => balance -= 1,
            _ => {}
        }
    }
    balance
}

/// A minified line is cut short, since each look at it takes time.
pub(super) fn text(code: &Code, row: usize) -> Cow<'_, str> {
    let bytes = code.text_of(row);
    String::from_utf8_lossy(&bytes[..bytes.len().min(2000)])
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
