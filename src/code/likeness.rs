//! How alike the bodies of two functions are, whatever their layout and the names of their variables.

use std::{cmp::Ordering, collections::HashSet, ops::Range};

use xxhash_rust::xxh3::xxh3_64;

use super::{definitions::Definition, symbols::FileSymbols, tokens::TokenKind};

/// The hashes of each three tokens in a row, sorted.
pub(super) struct Body(Vec<u32>);

/// A few bytes that stand for a body. Two sketches agree in about the share of runs that their bodies have in
/// common, as in MinHash.
pub(super) type Sketch = [u8; 32];

impl FileSymbols<'_> {
    /// The tokens after the parameters and the result's type.
    pub(super) fn body_tokens(&self, function: &Definition) -> Range<usize> {
        let (code, end) = (&self.code, function.whole.end);
        let last = &code.tokens[end - 1 - usize::from(matches!(code.text(end - 1), ";" | ","))];
        let braces = last.partner.filter(|open| last.text == "}" && *open >= function.head.end);
        let next_line = || (function.head.end + 1..end).find(|at| code.starts_line(*at));
        let start = if code.language.indents_bodies() { next_line() } else { braces };
        start.unwrap_or(function.head.end)..end
    }

    pub(super) fn body(&self, function: &Definition) -> Body {
        let (code, tokens) = (&self.code, self.body_tokens(function));
        let is_bound = |at: &usize| {
            let is_assigned = matches!(code.text(at + 1), "=" | ":=" | "in") && code.before(*at, 1) != ".";
            code.is_name(*at) && (is_assigned || matches!(code.before(*at, 1), "let" | "const" | "var"))
        };
        let mut variables: HashSet<&str> = tokens.clone().filter(is_bound).map(|at| code.text(at)).collect();
        variables.extend(function.parameters.iter().flatten().map(|it| it.name.as_str()));
        variables.insert(self.written_name(function));

        // A function that became a method differs by its receiver.
        let is_receiver = |at: usize| matches!(code.text(at), "self" | "this" | "cls");
        let is_noise = |at: usize| {
            is_receiver(at)
                || is_receiver(at.wrapping_sub(1)) && code.text(at) == "."
                || matches!(code.text(at), "," | ";" | "{" | "}")
                || code.is_docstring(at)
        };
        let word = |at: usize| match code.tokens[at] {
            token if token.kind == TokenKind::Text => {
                xxh3_64(token.text.trim_matches(['"', '\'']).as_bytes())
            }
            token if variables.contains(token.text) && code.before(at, 1) != "." => 1,
            token => xxh3_64(token.text.as_bytes()),
        };
        // The padding gives even the shortest body some runs.
        let words =
            Vec::from_iter([0].into_iter().chain(tokens.filter(|at| !is_noise(*at)).map(word)).chain([0]));
        let run = |three: &[u64]| (three[0] ^ three[1].rotate_left(21) ^ three[2].rotate_left(42)) as u32;
        let mut runs = Vec::from_iter(words.windows(3).map(run));
        runs.sort_unstable();
        runs.dedup();
        Body(runs)
    }
}

impl Body {
    pub(super) fn size(&self) -> usize {
        self.0.len()
    }

    /// The percentage of all their runs that both have.
    pub(super) fn likeness(&self, other: &Self) -> usize {
        let shared = count_shared(&self.0, &other.0);
        100 * shared / (self.size() + other.size() - shared).max(1)
    }

    pub(super) fn sketch(&self) -> Sketch {
        std::array::from_fn(|place| {
            let factor = xxh3_64(&[place as u8]) as u32 | 1;
            let least = self.0.iter().map(|run| (run ^ factor).wrapping_mul(factor)).min();
            least.unwrap_or_default() as u8
        })
    }
}

/// The number of hashes that two sorted lists have in common.
pub(super) fn count_shared(mut one: &[u32], mut other: &[u32]) -> usize {
    let mut shared = 0;
    while let ([first, rest @ ..], [second, others @ ..]) = (one, other) {
        match first.cmp(second) {
            Ordering::Less => one = rest,
            Ordering::Greater => other = others,
            Ordering::Equal => (one, other, shared) = (rest, others, shared + 1),
        }
    }
    shared
}
