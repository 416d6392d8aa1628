//! Token counts in o200k.

/// The tokenizer's pattern can exhaust its stack on a huge unbroken run, such as a minified file.
/// Counting in pieces is off by at most a token or so in each.
const PIECE_BYTES: usize = 64 * 1024;

pub fn count(mut text: &str) -> u64 {
    let mut total = 0;
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        total += tiktoken_rs::o200k_base_singleton().encode_ordinary(piece).len() as u64;
        text = rest;
    }
    total
}
