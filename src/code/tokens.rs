//! Source text as names and signs, without its comments and with each string as one token.

use std::ops::Range;

use super::{language::Language, lexer};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    Name,
    Number,
    Text,
    Sign,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) kind: TokenKind,
    /// Counted from 0.
    pub(super) line: usize,
    /// Its column, if it is the first on its line.
    pub(super) indent: Option<usize>,
    /// For a bracket, the position of the other of the pair.
    pub(super) partner: Option<usize>,
    /// The position of the innermost bracket that is open here.
    pub(super) within: Option<usize>,
}

impl Token<'_> {
    /// A string may end on a later line than it starts.
    pub(super) fn last_line(&self) -> usize {
        self.line + if self.kind == TokenKind::Text { self.text.matches('\n').count() } else { 0 }
    }
}

pub(super) struct SourceCode<'a> {
    pub(super) language: Language,
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) source: &'a str,
}

impl<'a> SourceCode<'a> {
    pub(super) fn new(language: Language, source: &'a str) -> Self {
        let source = source.trim_start_matches('\u{feff}');
        Self { language, tokens: lexer::tokens(language, source), source }
    }

    /// Empty beyond the end.
    pub(super) fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    /// The token so many places earlier. Empty before the start.
    pub(super) fn before(&self, at: usize, places: usize) -> &'a str {
        self.text(at.wrapping_sub(places))
    }

    pub(super) fn is_name(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == TokenKind::Name)
    }

    /// The end of the text counts as the start of a line.
    pub(super) fn starts_line(&self, at: usize) -> bool {
        self.tokens.get(at).is_none_or(|token| token.indent.is_some())
    }

    /// Whether the token is a Python string that stands as a statement, or the `r` before one.
    pub(super) fn is_docstring(&self, at: usize) -> bool {
        let first = at - usize::from(self.before(at, 1) == "r" && !self.starts_line(at));
        let string = first + usize::from(self.text(first) == "r");
        self.language == Language::Python
            && self.tokens.get(string).is_some_and(|it| it.kind == TokenKind::Text && it.within.is_none())
            && self.starts_line(first)
            && self.starts_line(string + 1)
            && self.before(first, 1) != "\\"
    }

    /// The lines that some tokens are on, cut off about `reach` bytes before and after the first token.
    pub(super) fn lines_around(&self, tokens: Range<usize>, reach: usize) -> &'a str {
        let source = self.source;
        let offset = |at: usize| self.tokens[at].text.as_ptr().addr() - source.as_ptr().addr();
        let first = offset(tokens.start);
        let (from, to) = (
            source.floor_char_boundary(first.saturating_sub(reach)),
            source.ceil_char_boundary(first + 4 * reach),
        );
        let last = offset(tokens.end - 1).min(to);
        let start =
            source[from..first].rfind('\n').map_or(if from == 0 { 0 } else { first }, |at| from + at + 1);
        &source[start..source[last..to].find('\n').map_or(to, |at| last + at)]
    }

    /// Whether no space lies between a token and the next.
    pub(super) fn touches_next(&self, at: usize) -> bool {
        self.text(at).as_bytes().as_ptr_range().end == self.text(at + 1).as_ptr()
    }

    /// The positions in a range that no bracket opened in it holds.
    pub(super) fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |at: &usize| Some(self.close(*at).unwrap_or(*at) + 1);
        std::iter::successors(Some(range.start), next).take_while(move |at| *at < range.end)
    }

    /// Whether every bracket has its partner, and no string runs on to the end.
    pub(super) fn is_balanced(&self) -> bool {
        let is_alone =
            |it: &Token<'_>| it.partner.is_none() && matches!(it.text, "(" | ")" | "[" | "]" | "{" | "}");
        !self.tokens.iter().any(is_alone) && self.tokens.last().is_none_or(|it| !it.text.ends_with('\n'))
    }

    /// Where the bracket that opens here closes.
    pub(super) fn close(&self, at: usize) -> Option<usize> {
        self.tokens.get(at)?.partner.filter(|end| *end > at)
    }

    /// The position after the type arguments that start here, as in `<T, List<U>>`.
    pub(super) fn after_generics(&self, at: usize) -> Option<usize> {
        let (mut depth, mut next) = (0, at);
        while next < at + 60 {
            match self.text(next) {
                "<" => depth += 1,
                _ if depth == 0 => return None,
                ">" if depth == 1 => return Some(next + 1),
                ">" => depth -= 1,
                "" | ";" | ")" | "}" | "&&" | "||" | "==" => return None,
                _ => {}
            }
            next = self.close(next).unwrap_or(next) + 1;
        }
        None
    }
}
