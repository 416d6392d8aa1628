//! Cuts two versions of a file down to the top-level pieces in which they differ, so that the rest is never
//! tokenised.

use std::{collections::HashSet, fmt::Write as _, ops::Range};

use xxhash_rust::xxh3::xxh3_64;

use super::language::{Language, Language::*};

/// Each piece that both versions have becomes a comment with its hash, which keeps the changes around it apart.
pub(super) fn without_shared_pieces(language: Language, texts: [&str; 2]) -> [String; 2] {
    let pieces = texts.map(pieces);
    [(0, 1), (1, 0)].map(|(own, other)| {
        let shared: HashSet<u64> = pieces[other].iter().map(|(_, hash)| *hash).collect();
        let (text, mut kept) = (texts[own], String::new());
        // A removal carries the name of its package.
        let package = matches!(language, Go | Jvm)
            .then(|| {
                if text.starts_with("package ") { Some(0) } else { text.find("\npackage ").map(|at| at + 1) }
            })
            .flatten();
        for (bytes, hash) in &pieces[own] {
            if shared.contains(hash) && package.is_none_or(|at| !bytes.contains(&at)) {
                _ = writeln!(kept, "{} {hash:x}", language.line_comment());
            } else {
                kept.push_str(&text[bytes.clone()]);
            }
        }
        kept
    })
}

/// The bytes and the hash of each. A piece starts with a line that is not indented and follows an empty one.
fn pieces(text: &str) -> Vec<(Range<usize>, u64)> {
    let bytes = text.as_bytes();
    let is_start = |at: &usize| {
        matches!(bytes[..*at], [.., b'\n', b'\n'] | [.., b'\n', b'\r', b'\n'])
            && bytes.get(*at).is_some_and(|byte| !byte.is_ascii_whitespace())
    };
    let long_quotes = Vec::from_iter(memchr::memmem::find_iter(bytes, b"\"\"\""));
    let is_outside_strings = |at: &usize| long_quotes.partition_point(|quote| quote < at).is_multiple_of(2);
    let starts = memchr::memchr_iter(b'\n', bytes).map(|at| at + 1).filter(is_start);
    let ends = starts.filter(is_outside_strings).chain([bytes.len()]);
    let mut start = 0;
    let piece = |end: usize| {
        let range = std::mem::replace(&mut start, end)..end;
        (range.clone(), xxh3_64(bytes[range].trim_ascii_end()))
    };
    ends.map(piece).collect()
}
