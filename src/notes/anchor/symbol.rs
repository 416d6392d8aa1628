//! Finds where a name is defined, by the habits that most languages share.

use std::{borrow::Cow, ops::Range};

use super::code::{Code, is_in_word};

const DEFINING: &str = "class def defmacro defmodule defn defp defun define enum fn fun func function interface \
    macro macro_rules message mod module namespace object proc procedure protocol record rpc struct sub table \
    trait type typedef union view";
const DECLARING: &str = "const impl let local static val var";
const USING: &str = "and assert await case catch defer elif else export for from go if import in match new not or \
    print raise return switch throw use when while with yield";
/// A name that stands on more rows is looked for only in these.
const MOST_MENTIONS: usize = 500;

/// The rows of each likeliest definition of `parse`, `Parser::parse` or `Parser.parse()`, in order.
pub(super) fn definitions(code: &Code, symbol: &str) -> Vec<Range<usize>> {
    let path = symbol.split(['(', '[']).next().unwrap_or_default();
    let mut owners =
        Vec::from_iter(path.split([':', '.', '#']).map(str::trim).filter(|name| !name.is_empty()));
    let Some(name) = owners.pop() else { return Vec::new() };
    let mentions = (0..code.rows.len()).filter_map(|row| Some((row, likeness(code, row, name)?)));
    let mentions = Vec::from_iter(mentions.take(MOST_MENTIONS));
    let rank = |&(row, likeness): &(usize, Likeness)| {
        let is_owner = |owner: &&&str| is_within(code, row, name, owner);
        // Another class's method is not the one meant, but the owner of a free function may be its module.
        let is_meant = owners.last().is_none_or(|it| is_owner(&it)) || stands_free(code, row, name);
        // A name that is only used here, such as a test's title, counts if there is no doubt which place is meant.
        let is_clear = likeness > Likeness::Mention || mentions.len() == 1;
        (is_meant && is_clear).then(|| ((owners.iter().filter(is_owner).count(), likeness), row))
    };
    let ranked = Vec::from_iter(mentions.iter().filter_map(rank));
    let best = ranked.iter().map(|(rank, _)| *rank).max();
    let mut found: Vec<Range<usize>> = Vec::new();
    for (_, row) in ranked.into_iter().filter(|(rank, _)| Some(*rank) == best) {
        let rows = first_decorator(code, row)..extent(code, row).end;
        match found.last_mut() {
            // Overloads that follow each other are one definition.
            Some(last) if (last.end..rows.start).all(|row| is_comment(text(code, row).trim())) => {
                last.end = last.end.max(rows.end)
            }
            _ => found.push(rows),
        }
    }
    found
}

fn is_comment(start: &str) -> bool {
    ["//", "/*", "* ", "*/", "# ", "-- ", ";"].iter().any(|mark| start.starts_with(mark))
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Mention,
    /// `name = …`, `name: …`, a field, or a signature without a body.
    Assignment,
    /// `const name`
    Declaration,
    /// `int name(…) {`
    Signature,
    /// `def name`
    Definition,
}

fn likeness(code: &Code, row: usize, name: &str) -> Option<Likeness> {
    let line = text(code, row);
    let (before, after) = around(line.trim(), name)?;
    if is_comment(before) {
        return None;
    }
    let is_among = |list: &str, word: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    // An owner may stand before the name, as in `def self.name`, `Parser::name` and `func (p *Parser) name`.
    let unowned = before.strip_suffix("::").or_else(|| before.strip_suffix(['.', ':']));
    let lead = unowned
        .map_or(before, |it| it.trim_end_matches(|it: char| it.is_alphanumeric() || "_.:".contains(it)));
    let lead =
        if lead.starts_with("func (") && lead.ends_with(") ") && !lead.contains('{') { "func" } else { lead };
    let words = Vec::from_iter(
        lead.split([' ', '\t', '*', '&', '!', '#', '(']).filter(|it| !it.is_empty() && *it != "mut"),
    );
    let (last, after) = (words.last().copied().unwrap_or_default(), after.trim_start());
    let is_statement = lead.contains(['=', '"', '\'', '`'])
        || words.iter().any(|word| *word != "export" && is_among(USING, word));
    let is_plain = !is_statement && !lead.trim_end().ends_with(['(', ',', '{', '!', '|', '+', '-', '?']);
    let has_body = || {
        let rows = extent(code, row);
        let is_callback = !after.ends_with(") {") && after.contains("=>") || after.contains("function");
        let closing = text(code, rows.end - 1);
        !is_callback
            && (closing.trim_end().ends_with('}')
                || closing.trim().starts_with('}') && !closing.contains(')'))
    };
    Some(match after.chars().next() {
        // `struct name *p;` only uses the type.
        _ if is_among(DEFINING, last) && !is_statement && !after.starts_with('*') => Likeness::Definition,
        Some('(' | '<') if is_plain && has_body() => Likeness::Signature,
        _ if is_among(DECLARING, last) && !is_statement => Likeness::Declaration,
        Some('=' | ':') if is_plain && !after.starts_with("==") && !after.starts_with("::") => {
            Likeness::Assignment
        }
        Some('(' | ';' | '[') if is_plain && !words.is_empty() && unowned.is_none() => Likeness::Assignment,
        Some('"' | '\'') if matches!(before, "\"" | "'") && after[1..].starts_with(':') => {
            Likeness::Assignment
        }
        _ => Likeness::Mention,
    })
}

/// What stands before and after a whole word.
fn around<'a>(line: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let mut sides = line.match_indices(word).map(|(at, _)| (&line[..at], &line[at + word.len()..]));
    let joins = |byte: Option<u8>| byte.is_some_and(is_in_word);
    sides.find(|(before, after)| !joins(before.bytes().last()) && !joins(after.bytes().next()))
}

/// Whether the name is at the top level, with no receiver or qualifier.
fn stands_free(code: &Code, row: usize, name: &str) -> bool {
    let line = text(code, row);
    let is_owned =
        |before: &str| before.ends_with([':', '.']) || before.starts_with("func (") || before.contains('{');
    indent(&line) == 0 && around(&line, name).is_some_and(|(before, _)| !is_owned(before))
}

/// Whether a heading is the owner's own, and does not just name it as a base, a parameter or a type.
fn is_heading_of(line: &str, owner: &str) -> bool {
    let mut rest = line;
    while let Some((_, after)) = around(rest, owner) {
        let before = &line[..line.len() - after.len() - owner.len()];
        let is_in_brackets =
            before.matches(['(', '<', '[']).count() > before.matches([')', '>', ']']).count();
        let is_base = before.ends_with(": ")
            || [" extends ", " implements ", " : ", "->"].iter().any(|it| before.contains(it));
        if before.ends_with(['"', '\'']) || !(is_in_brackets || is_base) {
            return true;
        }
        rest = after;
    }
    false
}

/// Whether the owner stands before the name on its row, or heads a block that encloses it by indentation.
fn is_within(code: &Code, row: usize, name: &str, owner: &str) -> bool {
    let qualifies = |line: &str| {
        let between = around(line, name).and_then(|(before, _)| around(before, owner));
        between.is_some_and(|(_, between)| between.contains(['.', ':', ')', '{']))
    };
    let mut depth = usize::MAX;
    for above in (0..=row).rev() {
        let line = text(code, above);
        let is_heading =
            line.trim().bytes().next().is_some_and(is_in_word) && !line.trim().starts_with("where");
        if above == row || (is_heading && indent(&line) < depth) {
            let is_named = if above == row { qualifies(&line) } else { is_heading_of(&line, owner) };
            if is_named {
                return true;
            }
            // `public:` stands level with its class.
            depth = if matches!(line.trim(), "public:" | "private:" | "protected:") {
                depth
            } else {
                indent(&line)
            };
        }
        if depth == 0 {
            break;
        }
    }
    false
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
fn text(code: &Code, row: usize) -> Cow<'_, str> {
    let bytes = code.text_of(row);
    String::from_utf8_lossy(&bytes[..bytes.len().min(2000)])
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
