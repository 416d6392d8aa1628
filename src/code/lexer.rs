//! Cuts source text into tokens, in one pass.

use super::{
    language::{Language, Language::*},
    tokens::{Token, TokenKind},
};

/// Strings within code within strings are followed this deep.
const DEEPEST: usize = 8;

pub(super) fn tokens(language: Language, source: &str) -> Vec<Token<'_>> {
    let tokens = Vec::with_capacity(source.len() / 6);
    let mut lexer =
        Tokeniser { language, source, at: 0, line: 0, line_start: Some(0), brackets: Vec::new(), tokens };
    lexer.code(None, 0);
    lexer.tokens
}

struct Tokeniser<'a> {
    language: Language,
    source: &'a str,
    at: usize,
    line: usize,
    /// Where the line starts, until it has a token.
    line_start: Option<usize>,
    /// The positions of the brackets that are open.
    brackets: Vec<usize>,
    tokens: Vec<Token<'a>>,
}

impl<'a> Tokeniser<'a> {
    /// Reads to the end, or to the bracket that ends some code inside a string.
    fn code(&mut self, closer: Option<u8>, depth: usize) {
        let (mut open, mut heredoc) = (0usize, None);
        while let Some(&byte) = self.source.as_bytes().get(self.at) {
            match byte {
                b' ' | b'\t' | b'\r' | b'\x0c' => self.at += 1,
                b'\n' => self.line_end(heredoc.take()),
                b',' | b';' => self.push(TokenKind::Sign, 1),
                b'(' | b'[' | b'{' if self.language != Lua || !self.rest().starts_with("[[") => {
                    open += 1;
                    self.open_bracket();
                }
                b')' | b']' | b'}' if open == 0 && Some(byte) == closer => return,
                b')' | b']' | b'}' => {
                    open = open.saturating_sub(1);
                    self.close_bracket();
                }
                _ if is_word(byte) => self.word(self.rest()),
                _ => {
                    let rest = self.rest();
                    if let Some(length) = self.comment(rest) {
                        self.skip(length);
                    } else if let Some((length, end)) = self.heredoc(rest) {
                        heredoc = Some(end);
                        self.push(TokenKind::Text, length);
                    } else if let Some(length) = self.plain_literal(rest) {
                        self.push(TokenKind::Text, length);
                    } else if let Some(quote) = self.quote(rest) {
                        self.string(quote, depth);
                    } else {
                        self.push(TokenKind::Sign, sign_length(rest));
                    }
                }
            }
        }
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn push(&mut self, kind: TokenKind, length: usize) {
        let token = Token {
            text: &self.source[self.at..self.at + length],
            kind,
            line: self.line,
            indent: self.line_start.take().map(|start| self.at - start),
            partner: None,
            within: self.brackets.last().copied(),
        };
        (self.at, self.line) = (self.at + length, token.last_line());
        self.tokens.push(token);
    }

    /// Passes over white space or a comment.
    fn skip(&mut self, length: usize) {
        for offset in memchr::memchr_iter(b'\n', &self.source.as_bytes()[self.at..self.at + length]) {
            (self.line, self.line_start) = (self.line + 1, Some(self.at + offset + 1));
        }
        self.at += length;
    }

    fn open_bracket(&mut self) {
        self.push(TokenKind::Sign, 1);
        self.brackets.push(self.tokens.len() - 1);
    }

    fn close_bracket(&mut self) {
        let (start, end) = (self.brackets.pop(), self.tokens.len());
        self.push(TokenKind::Sign, 1);
        if let Some(start) = start {
            (self.tokens[start].partner, self.tokens[end].partner) = (Some(end), Some(start));
        }
    }

    /// `heredoc` is the word that ends a text which starts on the next line.
    fn line_end(&mut self, heredoc: Option<&str>) {
        let rest = self.rest();
        if let Some(end) = heredoc {
            let lines = rest.split_inclusive('\n').take_while(|line| !line.trim_start().starts_with(end));
            let text = &rest[..lines.map(str::len).sum()];
            self.push(TokenKind::Text, text.strip_suffix('\n').unwrap_or(text).len());
        } else if matches!(self.language, Perl | Ruby)
            && let Some(length) = self.comment(rest)
        {
            self.skip(length);
        } else {
            (self.at, self.line, self.line_start) = (self.at + 1, self.line + 1, Some(self.at + 1));
        }
    }

    fn word(&mut self, rest: &str) {
        let mut length = rest.bytes().take_while(|byte| is_word(*byte)).count();
        if matches!(self.language, Ruby | Elixir)
            && let [b'?' | b'!', after @ ..] = &rest.as_bytes()[length..]
        {
            length += usize::from(!after.starts_with(b"="));
        }
        self.push(
            if rest.as_bytes()[0].is_ascii_digit() { TokenKind::Number } else { TokenKind::Name },
            length,
        );
    }

    fn comment(&self, rest: &str) -> Option<usize> {
        if !matches!(rest.as_bytes()[0], b'/' | b'#' | b'-' | b'\n') {
            return None;
        }
        if let Some((start, end)) = self.language.block_comment().filter(|(start, _)| rest.starts_with(start))
        {
            return Some(if self.language == Rust {
                nested_comment_length(rest)
            } else {
                through(rest, start.len(), end)
            });
        }
        // In `$#` and `${name#prefix}` the sign is an operator.
        let is_operator = matches!(self.language, Shell | Perl)
            && self.source[..self.at].ends_with(|it: char| !it.is_whitespace());
        let is_comment =
            rest.starts_with(self.language.line_comment()) || self.language == Php && rest.starts_with('#');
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
        let stops = [b'\n', b'\\', quote.as_bytes()[0], opener.map_or(b'\n', |it| it.as_bytes()[0])];
        loop {
            while self.source.as_bytes().get(end).is_some_and(|byte| !stops.contains(byte)) {
                end += 1;
            }
            let rest = &self.source.as_bytes()[end.min(self.source.len())..];
            if rest.is_empty() || (rest[0] == b'\n' && !spans_lines) {
                return self.push(TokenKind::Text, end.min(self.source.len()) - self.at);
            } else if rest.starts_with(quote.as_bytes()) {
                return self.push(TokenKind::Text, end + quote.len() - self.at);
            } else if opener == Some("{") && rest.starts_with(b"{{") {
                end += 2;
            } else if let Some(opener) = opener.filter(|opener| rest.starts_with(opener.as_bytes())) {
                self.push(TokenKind::Text, end + opener.len() - 1 - self.at);
                self.open_bracket();
                self.code(Some(if opener.ends_with('(') { b')' } else { b'}' }), depth + 1);
                if self.at < self.source.len() {
                    self.close_bracket();
                }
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

fn sign_length(rest: &str) -> usize {
    match rest.as_bytes() {
        [b'.', b'.', b'.', ..] => 3,
        [b'=' | b'!' | b'<' | b'>' | b':', b'=', ..] | [b'-' | b'=', b'>', ..] | [b'?', b'.', ..] => 2,
        [first @ (b':' | b'&' | b'|' | b'*'), second, ..] if first == second => 2,
        _ => 1,
    }
}

/// The length up to and with `end`, or of all the text.
fn through(text: &str, from: usize, end: &str) -> usize {
    text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
}

fn nested_comment_length(text: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while at < text.len() {
        (depth, at) = match &text.as_bytes()[at..] {
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => (depth - 1, at + 2),
            [b'/', b'*', ..] => (depth + 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    text.len()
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
