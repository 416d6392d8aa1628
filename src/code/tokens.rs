//! Source text as names and signs, without its comments and with each string as one token.

use std::ops::Range;

use super::language::{Language, Language::*};

/// Strings within code within strings are followed this deep.
const DEEPEST: usize = 8;
const PAIRS: [&str; 12] = ["::", "->", "=>", "==", "!=", "<=", ">=", ":=", "&&", "||", "**", "?."];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Number,
    Text,
    Sign,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) kind: Kind,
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
        self.line + if self.kind == Kind::Text { self.text.matches('\n').count() } else { 0 }
    }
}

pub(super) struct Code<'a> {
    pub(super) language: Language,
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) source: &'a str,
}

impl<'a> Code<'a> {
    pub(super) fn new(language: Language, source: &'a str) -> Self {
        let source = source.trim_start_matches('\u{feff}');
        let mut lexer = Lexer { language, source, at: 0, counted: 0, line: 0, tokens: Vec::new() };
        lexer.code(None, 0);
        let (mut tokens, mut open) = (lexer.tokens, Vec::<usize>::new());
        for at in 0..tokens.len() {
            if matches!(tokens[at].text, ")" | "]" | "}")
                && let Some(start) = open.pop()
            {
                (tokens[start].partner, tokens[at].partner) = (Some(at), Some(start));
            }
            tokens[at].within = open.last().copied();
            open.extend(matches!(tokens[at].text, "(" | "[" | "{").then_some(at));
        }
        Self { language, tokens, source }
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
        self.tokens.get(at).is_some_and(|token| token.kind == Kind::Name)
    }

    /// The end of the text counts as the start of a line.
    pub(super) fn starts_line(&self, at: usize) -> bool {
        self.tokens.get(at).is_none_or(|token| token.indent.is_some())
    }

    /// Whether the token is a Python string that stands as a statement, or the `r` before one.
    pub(super) fn is_docstring(&self, at: usize) -> bool {
        let first = at - usize::from(self.before(at, 1) == "r" && !self.starts_line(at));
        let string = first + usize::from(self.text(first) == "r");
        self.language == Python
            && self.tokens.get(string).is_some_and(|it| it.kind == Kind::Text && it.within.is_none())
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

struct Lexer<'a> {
    language: Language,
    source: &'a str,
    at: usize,
    /// Line ends are counted up to here.
    counted: usize,
    line: usize,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    /// Reads to the end, or to the bracket that ends some code inside a string.
    fn code(&mut self, closer: Option<u8>, depth: usize) {
        let (mut open, mut heredoc) = (0usize, None);
        while let Some(&byte) = self.source.as_bytes().get(self.at) {
            if byte == b' ' {
                self.at += 1;
                continue;
            }
            let rest = &self.source[self.at..];
            if is_word(byte) {
                self.word(rest);
            } else if byte == b'\n'
                && let Some(end) = heredoc.take()
            {
                let lines = rest.split_inclusive('\n');
                let text = lines.take_while(|line| !line.trim_start().starts_with(end));
                let text = &rest[..text.map(str::len).sum()];
                self.push(Kind::Text, text.strip_suffix('\n').unwrap_or(text).len());
            } else if let Some(length) = self.comment(rest) {
                self.at += length;
            } else if byte.is_ascii_whitespace() {
                self.at += 1;
            } else if let Some((length, end)) = self.heredoc(rest) {
                heredoc = Some(end);
                self.push(Kind::Text, length);
            } else if let Some(length) = self.plain_literal(rest) {
                self.push(Kind::Text, length);
            } else if let Some(quote) = self.quote(rest) {
                self.string(quote, depth);
            } else if open == 0 && Some(byte) == closer {
                return;
            } else {
                open = (open + usize::from(b"([{".contains(&byte)))
                    .saturating_sub(b")]}".contains(&byte).into());
                let is_pair = rest.get(..2).is_some_and(|two| PAIRS.contains(&two));
                self.push(Kind::Sign, if rest.starts_with("...") { 3 } else { 1 + usize::from(is_pair) });
            }
        }
    }

    fn push(&mut self, kind: Kind, length: usize) {
        let passed = &self.source.as_bytes()[self.counted..self.at];
        let mut indent = self.tokens.is_empty().then_some(passed.len());
        for (offset, _) in passed.iter().enumerate().filter(|(_, byte)| **byte == b'\n') {
            self.line += 1;
            indent = Some(passed.len() - offset - 1);
        }
        let text = &self.source[self.at..self.at + length];
        let token = Token { text, kind, line: self.line, indent, partner: None, within: None };
        self.tokens.push(token);
        self.at += length;
        (self.counted, self.line) = (self.at, token.last_line());
    }

    fn word(&mut self, rest: &str) {
        let mut length = rest.bytes().take_while(|byte| is_word(*byte)).count();
        let after = &rest[length..];
        let is_marked = after.starts_with(['?', '!']) && !after[1..].starts_with('=');
        length += usize::from(matches!(self.language, Ruby | Elixir) && is_marked);
        self.push(if rest.as_bytes()[0].is_ascii_digit() { Kind::Number } else { Kind::Name }, length);
    }

    fn comment(&self, rest: &str) -> Option<usize> {
        if let Some((start, end)) = self.language.block_comment().filter(|(start, _)| rest.starts_with(start))
        {
            return Some(through(rest, start.len(), end));
        }
        // In `$#` and `${name#prefix}` the sign is an operator.
        let is_operator = matches!(self.language, Shell | Perl)
            && self.source[..self.at].ends_with(|it: char| !it.is_whitespace());
        let is_comment = self.language.line_comments().iter().any(|start| rest.starts_with(start));
        (is_comment && !is_operator).then(|| rest.find('\n').unwrap_or(rest.len()))
    }

    /// The length of `<<~END`, and the word that ends its text.
    fn heredoc(&self, rest: &'a str) -> Option<(usize, &'a str)> {
        let label = rest.strip_prefix("<<").filter(|_| matches!(self.language, Perl | Php | Ruby | Shell))?;
        let word = label.trim_start_matches(['<', '~', '-', '\'', '"']);
        let end = &word[..word.bytes().take_while(|byte| is_word(*byte)).count()];
        let length = rest.len() - word[end.len()..].trim_start_matches(['\'', '"']).len();
        end.starts_with(|it: char| it.is_ascii_uppercase()).then_some((length, end))
    }

    /// The length of a raw string, a character or a regular expression.
    fn plain_literal(&self, rest: &str) -> Option<usize> {
        let previous = || self.tokens.last().map_or("", |token| token.text);
        match (self.language, rest.as_bytes()[0]) {
            (Go, b'`') => Some(through(rest, 1, "`")),
            (Lua, b'[') if rest.starts_with("[[") => Some(through(rest, 2, "]]")),
            (C, b'"') if previous() == "R" && rest.starts_with("\"(") => Some(through(rest, 2, ")\"")),
            (CSharp, b'"') if previous() == "@" => Some(through(rest, 1, "\"")),
            (Rust, b'#' | b'"') if matches!(previous(), "r" | "br") => {
                let hashes = &rest[..rest.len() - rest.trim_start_matches('#').len()];
                let is_string = rest[hashes.len()..].starts_with('"');
                is_string.then(|| through(rest, hashes.len() + 1, &format!("\"{hashes}")))
            }
            (Rust, b'\'') => match rest[1..].chars().next()? {
                '\\' => Some(rest.get(3..)?.find('\'')? + 4),
                letter => rest[1 + letter.len_utf8()..].starts_with('\'').then(|| letter.len_utf8() + 2),
            },
            // These are the character `?"` and the variable `$"`, and not the start of `a ?"b":"c"`.
            (Elixir | Ruby, b'?') | (Ruby, b'$') => {
                let sign = rest[1..].strip_prefix('\\').unwrap_or(&rest[1..]);
                let after = sign.strip_prefix(['"', '\'', '`', '#', '/', '(', ')', '[', ']', '{', '}'])?;
                let is_alone =
                    after.is_empty() || after.starts_with([' ', '\r', '\n', ',', ';', '.', ')', ']', '}']);
                let follows_value = self.source[..self.at].ends_with([')', ']']);
                (is_alone && !follows_value).then_some(rest.len() - after.len())
            }
            (JavaScript | Perl | Ruby, b'/') if !rest.starts_with("/>") => {
                let starters = ["(", ",", "=", ":", "[", "!", "~", "&&", "||", "?", "=>", "return", "when"];
                starters.contains(&previous()).then(|| pattern_length(rest))?
            }
            _ => None,
        }
    }

    fn quote(&self, rest: &'a str) -> Option<&'a str> {
        let has_triples = matches!(self.language, CSharp | Dart | Elixir | Jvm | Python | Swift);
        match rest.as_bytes()[0] {
            _ if has_triples && (rest.starts_with("\"\"\"") || rest.starts_with("'''")) => Some(&rest[..3]),
            b'"' => Some("\""),
            b'\'' if self.language != Rust => Some("'"),
            b'`' if self.language == JavaScript => Some("`"),
            _ => None,
        }
    }

    /// Code inside the string follows it, in brackets.
    fn string(&mut self, quote: &str, depth: usize) {
        let prefix = self.tokens.last().map(|it| it.text).filter(|it| self.source[..self.at].ends_with(it));
        let opener =
            self.language.interpolation(prefix.unwrap_or_default(), quote).filter(|_| depth < DEEPEST);
        let spans_lines =
            quote.len() == 3 || quote == "`" || matches!(self.language, Php | Ruby | Rust | Shell);
        let mut end = self.at + quote.len();
        loop {
            let rest = &self.source.as_bytes()[end.min(self.source.len())..];
            if rest.is_empty() || (rest[0] == b'\n' && !spans_lines) {
                return self.push(Kind::Text, end.min(self.source.len()) - self.at);
            } else if rest.starts_with(quote.as_bytes()) {
                return self.push(Kind::Text, end + quote.len() - self.at);
            } else if opener == Some("{") && rest.starts_with(b"{{") {
                end += 2;
            } else if let Some(opener) = opener.filter(|opener| rest.starts_with(opener.as_bytes())) {
                self.push(Kind::Text, end + opener.len() - 1 - self.at);
                self.push(Kind::Sign, 1);
                self.code(Some(if opener.ends_with('(') { b')' } else { b'}' }), depth + 1);
                self.push(Kind::Sign, usize::from(self.at < self.source.len()));
                end = self.at;
            } else {
                end += if rest.starts_with(b"\\\r\n") { 3 } else { 1 + usize::from(rest[0] == b'\\') };
            }
        }
    }
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The length up to and with `end`, or of all the text.
fn through(text: &str, from: usize, end: &str) -> usize {
    text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
}

fn pattern_length(text: &str) -> Option<usize> {
    let (mut is_escaped, mut is_in_class) = (false, false);
    for (at, byte) in text.bytes().enumerate().skip(1).take(500) {
        match byte {
            b'\n' => break,
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'[' | b']' => is_in_class = byte == b'[',
            b'/' if !is_in_class => return Some(at + 1),
            _ => {}
        }
    }
    None
}
