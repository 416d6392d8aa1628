//! Applies chunks that are placed by their context, and not by line numbers.

use super::split_bom;

/// Placing a chunk is given up after this many comparisons of lines.
const MOST_COMPARISONS: usize = 4_000_000;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Chunk {
    /// A line somewhere above the chunk, given after `@@`.
    pub(crate) anchor: Option<String>,
    pub(crate) lines: Vec<PatchLine>,
    pub(crate) is_at_end: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum PatchLine {
    Kept(String),
    Removed(String),
    Added(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum PatchStyle {
    /// As in Codex. A stray line voids the patch, context lines keep the file's bytes, and new lines
    /// get the line end of the file's first.
    Strict,
    /// As in OpenCode. Stray lines are skipped, and every line of a chunk is written as the patch has
    /// it, with LF.
    Lenient,
}

/// A line's text, and its line end.
type FileLine<'a> = (&'a str, &'a str);

pub(super) fn apply(chunks: &[Chunk], style: PatchStyle, before: &str) -> Option<String> {
    let is_strict = style == PatchStyle::Strict;
    let (bom, before) = if is_strict { ("", before) } else { split_bom(before) };
    let lines: Vec<FileLine<'_>> =
        before.split_inclusive('\n').map(|line| split_line_end(line, is_strict)).collect();
    let line_end = lines.first().map(|(_, end)| *end).filter(|end| !end.is_empty()).unwrap_or("\n");
    let mut search = ChunkSearch { lines: &lines, next: 0, comparisons_left: MOST_COMPARISONS };
    let (mut after, mut appended, mut copied) = (Vec::new(), Vec::new(), 0);
    for chunk in chunks {
        let (start, body) = search.place(chunk)?;
        let Some(start) = start else {
            appended.extend(body.iter().map(|line| (line.text(), line_end)));
            continue;
        };
        after.extend(&lines[copied..start]);
        copied = start;
        for line in body {
            match line {
                PatchLine::Kept(_) if is_strict => after.push(lines[copied]),
                PatchLine::Kept(text) | PatchLine::Added(text) => after.push((text, line_end)),
                PatchLine::Removed(_) => {}
            }
            copied += usize::from(line.is_in_file());
        }
    }
    after.extend(&lines[copied..]);
    // OpenCode takes a blank last line for the file's final newline.
    if !is_strict && !appended.is_empty() && lines.last() == Some(&("", "\n")) {
        after.pop();
    }
    after.extend(appended);
    if !is_strict && after.last() == Some(&("", "\n")) {
        after.pop();
    }
    let ended = after.into_iter().flat_map(|(text, end)| [text, if end.is_empty() { line_end } else { end }]);
    Some([bom].into_iter().chain(ended).collect())
}

fn split_line_end(line: &str, knows_crlf: bool) -> FileLine<'_> {
    let text = line.strip_suffix("\r\n").filter(|_| knows_crlf).or_else(|| line.strip_suffix('\n'));
    line.split_at(text.unwrap_or(line).len())
}

impl PatchLine {
    fn text(&self) -> &str {
        let (Self::Kept(text) | Self::Removed(text) | Self::Added(text)) = self;
        text
    }

    fn is_in_file(&self) -> bool {
        !matches!(self, Self::Added(_))
    }
}

/// Each chunk is looked for below the one before.
struct ChunkSearch<'a> {
    lines: &'a [FileLine<'a>],
    next: usize,
    comparisons_left: usize,
}

impl ChunkSearch<'_> {
    /// Gives the chunk's first line in the file, or none if it only adds lines at the end, and the
    /// part of it that applies.
    fn place<'c>(&mut self, chunk: &'c Chunk) -> Option<(Option<usize>, &'c [PatchLine])> {
        if let Some(anchor) = &chunk.anchor {
            self.find(&[anchor], false)?;
        }
        let expected = |body: &'c [PatchLine]| -> Vec<&str> {
            body.iter().filter(|line| line.is_in_file()).map(PatchLine::text).collect()
        };
        let whole = &chunk.lines[..];
        if expected(whole).is_empty() {
            return Some((None, whole));
        }
        // A blank line at the chunk's end may stand for the newline after its last line.
        let shorter =
            whole.strip_suffix(&[PatchLine::Kept(String::new())]).filter(|body| !expected(body).is_empty());
        let mut bodies = [whole].into_iter().chain(shorter);
        bodies.find_map(|body| Some((Some(self.find(&expected(body), chunk.is_at_end)?), body)))
    }

    /// An exact match anywhere comes before one that differs in its white space.
    fn find(&mut self, expected: &[&str], is_at_end: bool) -> Option<usize> {
        let last = self.lines.len().checked_sub(expected.len())?;
        let tolerances: [fn(&str) -> &str; 3] = [|text| text, str::trim_end, str::trim];
        for trim in tolerances {
            for start in (if is_at_end { last.max(self.next) } else { self.next })..=last {
                let pairs = self.lines[start..].iter().zip(expected);
                let equal = pairs.take_while(|((text, _), expected)| trim(text) == trim(expected)).count();
                self.comparisons_left = self.comparisons_left.saturating_sub(equal + 1);
                if self.comparisons_left == 0 {
                    return None;
                }
                if equal == expected.len() {
                    self.next = start + equal;
                    return Some(start);
                }
            }
        }
        None
    }
}
