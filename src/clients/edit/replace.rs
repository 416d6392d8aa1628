//! Replaces exact text. Clients differ in what they do to line ends.

use super::{is_mostly_crlf, with_crlf, with_lf};

/// A result that is larger than this is not worked out.
const MOST_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Replacement {
    /// Empty to create the file.
    pub(crate) old: String,
    pub(crate) new: String,
    /// Whether there may be several matches.
    pub(crate) all: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ReplaceStyle {
    pub(crate) line_ends: CrlfRule,
    /// Whether a deletion also takes a line end that follows it.
    pub(crate) deletes_line_end: bool,
    /// Whether the file ends with a newline afterwards exactly if it did before.
    pub(crate) keeps_final_newline: bool,
}

/// When a client turns LF into CRLF.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum CrlfRule {
    /// In the edit's texts, if most of the file's lines have it. Otherwise they stay as they are.
    OfMostLines,
    /// In the edit's texts, if any line has it. Otherwise they get LF.
    CrlfIfAny,
    /// In the whole file, if any line has it. Otherwise it gets LF.
    WholeFileIfAnyCrlf,
}

pub(super) fn apply(
    replacements: &[Replacement],
    style: ReplaceStyle,
    before: Option<&[u8]>,
) -> Option<String> {
    let (text, rest) = match (before, replacements) {
        (None, [first, rest @ ..]) if first.old.is_empty() => (first.new.as_str(), rest),
        _ => (str::from_utf8(before?).ok()?, replacements),
    };
    rest.iter().try_fold(text.to_owned(), |text, replacement| replacement.apply(style, text))
}

impl Replacement {
    fn apply(&self, style: ReplaceStyle, mut text: String) -> Option<String> {
        let convert: fn(&str) -> String = match style.line_ends {
            CrlfRule::OfMostLines if self.old.contains("\r\n") => return None,
            CrlfRule::OfMostLines if is_mostly_crlf(&text) => with_crlf,
            CrlfRule::OfMostLines => str::to_owned,
            _ if text.contains("\r\n") => with_crlf,
            _ => with_lf,
        };
        if style.line_ends == CrlfRule::WholeFileIfAnyCrlf {
            text = convert(&text);
        }
        let (mut old, new, line_end) = (convert(&self.old), convert(&self.new), convert("\n"));
        let second_character = text.find(&old)? + old.chars().next()?.len_utf8();
        if old == new || (!self.all && text[second_character..].contains(&old)) {
            return None;
        }
        let whole_line = format!("{old}{line_end}");
        if style.deletes_line_end && new.is_empty() && !old.ends_with('\n') && text.contains(&whole_line) {
            old = whole_line;
        }
        if text.matches(&old).count().saturating_mul(new.len()) > MOST_BYTES {
            return None;
        }
        let mut after = text.replace(&old, &new);
        match (text.ends_with('\n'), after.strip_suffix(&line_end)) {
            (true, None) if style.keeps_final_newline => after.push_str(&line_end),
            (false, Some(rest)) if style.keeps_final_newline => after.truncate(rest.len()),
            _ => {}
        }
        Some(after)
    }
}
