//! Estimates o200k tokens without a tokenizer, erring high.
//!
//! Text is cut where the tokenizer cuts it: words, groups of three digits, punctuation. A common word
//! costs one token. Any other costs more with its length, and with each run of three letters that is
//! rare in English, which is what makes hashes dear. The weights are high enough for samples of 800
//! characters of changelogs, code, other languages, made-up words and random strings. A single line
//! can be underestimated by a few tokens.

use super::vocabulary;

/// Hundredths of a token.
pub(crate) type Cost = usize;

pub(crate) const TOKEN: Cost = 100;

pub(crate) fn cost(text: &str) -> Cost {
    let bytes = text.as_bytes();
    let (mut total, mut at) = (0, 0);
    while let Some(character) = text[at..].chars().next() {
        let run =
            |from: usize, test: fn(&u8) -> bool| bytes[from..].iter().take_while(|byte| test(byte)).count();
        let before = at.checked_sub(1).map_or(b' ', |before| bytes[before]);
        let after = bytes.get(at + 1).copied().unwrap_or(b'\n');
        let mut length = character.len_utf8();
        total += match character {
            'a'..='z' | 'A'..='Z' => {
                let capitals = run(at, u8::is_ascii_uppercase);
                length = capitals + run(at + capitals, u8::is_ascii_lowercase);
                word_cost(&bytes[at..at + length], before == b' ' && at > 0)
            }
            '0'..='9' => {
                length = run(at, u8::is_ascii_digit);
                length.div_ceil(3) * TOKEN
            }
            // A space joins the word or sign after it, but not a number or most of Chinese.
            ' ' if after.is_ascii_digit() || after >= 0xe0 => TOKEN,
            ' ' if after >= 0x80 => 40,
            ' ' => 0,
            '\n' => TOKEN,
            _ if !character.is_ascii() => wide_cost(character),
            _ if before.is_ascii_punctuation() => 75,
            '.' | '_' | '-' | '/' | '(' | '\'' if before != b' ' && after.is_ascii_alphabetic() => 35,
            _ => TOKEN,
        };
        at += length;
    }
    total
}

fn word_cost(word: &[u8], after_space: bool) -> Cost {
    if word.len() == 1 || vocabulary::is_common_word(word, after_space) {
        return TOKEN;
    }
    let letter = |at: usize| word.get(at).copied().unwrap_or(b' ');
    let is_rare =
        |at: &usize| !vocabulary::is_common_trigram(letter(at.wrapping_sub(1)), word[*at], letter(at + 1));
    let guess = 110 + 30 * word.len().saturating_sub(3) + 38 * (0..word.len()).filter(is_rare).count();
    // A common word that is not listed in this form is known to be cut in two.
    let is_cut = word[1].is_ascii_lowercase() && vocabulary::is_common_word(&word.to_ascii_lowercase(), true);
    if is_cut { guess.max(2 * TOKEN) } else { guess }
}

fn wide_cost(character: char) -> Cost {
    match (vocabulary::is_one_token(character), character.len_utf8()) {
        (true, 2) => 90,
        (true, _) => TOKEN,
        _ if matches!(character, '\u{1f300}'..='\u{1faff}') => 3 * TOKEN,
        (false, bytes) => bytes * TOKEN,
    }
}
