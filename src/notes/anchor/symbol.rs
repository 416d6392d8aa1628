//! Finds the symbol that an area names: a definition that `code` knows, or else a field, a key or a title.

use std::ops::Range;

use super::{
    code::{Code, is_in_word},
    extent::{indent, rows_of, text},
};

/// These words introduce a name also in languages that `code` does not know, such as SQL and Protocol Buffers.
const INTRODUCING: &str = "class def defmacro defn defun define enum fn fun func function interface macro \
    macro_rules message mod module namespace object proc procedure protocol record rpc struct sub table trait \
    type typedef union view";
const USING: &str = "and assert await case catch defer elif else for from go if import in match new not or print \
    raise return switch throw use when while with yield";
/// A name that stands on more rows is looked for only in these.
const MOST_MENTIONS: usize = 500;

/// What a row does with a name, from the least sign that it is the one meant to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Mention,
    /// It is `name = …`, `name: …`, a field or a prototype.
    Entry,
    /// It is a variable or a constant, or heads a block in braces.
    Declaration,
    Definition,
}

/// The rows of each likeliest definition of `parse`, `Parser::parse` or `Parser.parse()`, in order.
pub(super) fn definitions(code: &Code, symbol: &str) -> Vec<Range<usize>> {
    let path = symbol.split(['(', '[']).next().unwrap_or_default();
    let mut owners =
        Vec::from_iter(path.split([':', '.', '#']).map(str::trim).filter(|name| !name.is_empty()));
    let Some(name) = owners.pop() else { return Vec::new() };
    let mentions = (0..code.rows.len()).filter_map(|row| Some((row, evidence(code, row, name)?)));
    let mentions = Vec::from_iter(mentions.take(MOST_MENTIONS));
    let rank = |&(row, evidence): &(usize, Evidence)| {
        let is_owner = |owner: &&&str| is_within(code, row, name, owner);
        // Another class's method is not the one meant, but the owner of a free function may be its module.
        let is_free = indent(&text(code, row)) == 0
            && code.defined_on(row).iter().all(|it| it.name != name || it.owner.is_none());
        let is_meant = owners.last().is_none_or(|it| is_owner(&it)) || is_free;
        // A name that is only used here, such as a test's title, counts if there is no doubt which place is meant.
        let is_clear = evidence > Evidence::Mention || mentions.len() == 1;
        (is_meant && is_clear).then(|| ((owners.iter().filter(is_owner).count(), evidence), row))
    };
    let ranked = Vec::from_iter(mentions.iter().filter_map(rank));
    let best = ranked.iter().map(|(rank, _)| *rank).max();
    let mut found: Vec<Range<usize>> = Vec::new();
    for (_, row) in ranked.into_iter().filter(|(rank, _)| Some(*rank) == best) {
        let rows = rows_of(code, row);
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

fn evidence(code: &Code, row: usize, name: &str) -> Option<Evidence> {
    let line = text(code, row);
    let (before, after) = around(line.trim(), name).filter(|(before, _)| !is_comment(before))?;
    let is_main = code.defined_on(row).iter().filter(|it| it.name == name).map(|it| it.is_main).max();
    let is_among = |list: &str, word: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    // An owner may stand before the name, as in `self.name` and `TABLE public.name`.
    let lead = match before.strip_suffix(['.', ':']) {
        Some(owned) => owned.trim_end_matches(|it: char| it.is_alphanumeric() || "_.:".contains(it)),
        None => before,
    };
    let words = Vec::from_iter(
        lead.split([' ', '\t', '*', '&', '!', '#', '(']).filter(|it| !matches!(*it, "" | "mut")),
    );
    let (last, after) = (words.last().copied().unwrap_or_default(), after.trim_start());
    let is_statement = lead.contains(['=', '"', '\'', '`']) || words.iter().any(|word| is_among(USING, word));
    let is_plain = !is_statement && !lead.trim_end().ends_with(['(', ',', '{', '!', '|', '+', '-', '?']);
    Some(match after.as_bytes() {
        // In `return function name()`, the name is not one that other code knows.
        _ if !is_statement && is_main == Some(true) => Evidence::Definition,
        _ if !is_statement && is_among(INTRODUCING, last) && !after.starts_with('*') => Evidence::Definition,
        _ if !is_statement && is_among("const impl let local static val var", last) => Evidence::Declaration,
        [b'"' | b'\'', b':', ..] if matches!(before, "\"" | "'") => Evidence::Entry,
        _ if is_main.is_some() => Evidence::Entry,
        _ if !is_plain => Evidence::Mention,
        [b'(', .., b')', b' ', b'{'] => Evidence::Declaration,
        [b'=' | b':', ..] if !after.starts_with("==") && !after.starts_with("::") => Evidence::Entry,
        [b'(' | b';' | b'[', ..] if !words.is_empty() && lead == before => Evidence::Entry,
        _ => Evidence::Mention,
    })
}

/// What stands before and after a whole word.
fn around<'a>(line: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let mut sides = line.match_indices(word).map(|(at, _)| (&line[..at], &line[at + word.len()..]));
    let joins = |byte: Option<u8>| byte.is_some_and(is_in_word);
    sides.find(|(before, after)| !joins(before.bytes().last()) && !joins(after.bytes().next()))
}

/// Whether the owner stands before the name on its row, or heads a block that encloses it by indentation.
fn is_within(code: &Code, row: usize, name: &str, owner: &str) -> bool {
    let line = text(code, row);
    let between = around(&line, name).and_then(|(before, _)| around(before, owner));
    if between.is_some_and(|(_, between)| between.contains(['.', ':', ')', '{'])) {
        return true;
    }
    let mut depth = indent(&line);
    for above in (0..row).rev() {
        let line = text(code, above);
        // `public:` and `where` stand level with the heading that they belong to.
        let is_heading = line.trim().bytes().next().is_some_and(is_in_word)
            && !matches!(
                line.split_whitespace().next(),
                Some("public:" | "private:" | "protected:" | "where")
            );
        if depth == 0 {
            break;
        } else if is_heading && indent(&line) < depth {
            // A definition's heading may also name a base, a parameter or a type, which are not its name.
            let is_owner = match code.defined_on(above) {
                [] => around(&line, owner).is_some(),
                defined => defined.iter().any(|it| it.name == owner || it.owner.as_deref() == Some(owner)),
            };
            if is_owner {
                return true;
            }
            depth = indent(&line);
        }
    }
    false
}
