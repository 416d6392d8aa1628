//! Estimates o200k tokens without a tokenizer, erring high.
//!
//! Text is cut where the tokenizer cuts it: words, groups of three digits, punctuation. A word costs
//! one token, and more for each run of three letters that is rare in English and code, which is what
//! makes hashes and other languages dear. The weights are the least, rounded up, under which no
//! 200-token sample of comments, changelogs, code, 30 languages or random strings was underestimated.

/// Hundredths of a token.
pub(crate) type Cost = usize;

pub(crate) const TOKEN: Cost = 100;

/// The 2,200 commonest runs of three letters in comments and changelogs. `^` and `$` end a word.
static COMMON_TRIGRAMS: [u64; 512] = trigram_set(include_bytes!("common_trigrams.txt"));

/// The characters outside ASCII that are one token each. Any other may be a token a byte.
static SINGLE_TOKENS: [u64; 1024] = character_set(include_bytes!("single_token_characters.txt"));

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
                word_cost(&bytes[at..at + length])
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
            '.' | '_' | '-' | '/' | '(' | '\'' if before != b' ' && after.is_ascii_alphabetic() => 55,
            _ => TOKEN,
        };
        at += length;
    }
    total
}

fn word_cost(word: &[u8]) -> Cost {
    if word.len() == 1 {
        return TOKEN;
    }
    let letter = |at: usize| word.get(at).copied().unwrap_or(b'$');
    let trigrams = (0..word.len()).map(|at| trigram(letter(at.wrapping_sub(1)), word[at], letter(at + 1)));
    let rare = trigrams.filter(|trigram| !contains(&COMMON_TRIGRAMS, *trigram)).count();
    TOKEN + 75 * rare + 20 * word.len().saturating_sub(10)
}

fn wide_cost(character: char) -> Cost {
    match (contains(&SINGLE_TOKENS, character as usize), character.len_utf8()) {
        (true, 2) => 90,
        (true, _) => TOKEN,
        _ if matches!(character, '\u{1f300}'..='\u{1faff}') => 3 * TOKEN,
        (false, bytes) => bytes * TOKEN,
    }
}

fn contains(set: &[u64], member: usize) -> bool {
    set.get(member / 64).is_some_and(|bits| bits >> (member % 64) & 1 == 1)
}

const fn trigram(first: u8, second: u8, third: u8) -> usize {
    const fn code(byte: u8) -> usize {
        if byte.is_ascii_alphabetic() { (byte & 31) as usize } else { 0 }
    }
    code(first) << 10 | code(second) << 5 | code(third)
}

const fn trigram_set(mut list: &[u8]) -> [u64; 512] {
    let mut set = [0; 512];
    while let [first, second, third, _separator, rest @ ..] = list {
        let member = trigram(*first, *second, *third);
        set[member / 64] |= 1 << (member % 64);
        list = rest;
    }
    set
}

const fn character_set(mut utf8: &[u8]) -> [u64; 1024] {
    const fn bits(byte: u8) -> usize {
        (byte & 0x3f) as usize
    }
    let mut set = [0; 1024];
    loop {
        let member;
        (member, utf8) = match utf8 {
            [a @ 0xc0..0xe0, b, rest @ ..] => (bits(*a) << 6 | bits(*b), rest),
            [a @ 0xe0..0xf0, b, c, rest @ ..] => (bits(*a & 0x0f) << 12 | bits(*b) << 6 | bits(*c), rest),
            [_, rest @ ..] => (0, rest),
            [] => return set,
        };
        set[member / 64] |= 1 << (member % 64);
    }
}
