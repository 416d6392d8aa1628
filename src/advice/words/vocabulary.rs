//! Three small tables behind the token estimate, turned into bit sets at compile time.
//! `stigmergy-bench vocabulary` writes them.

/// The 7,000 commonest words of comments, changelogs and code that are one o200k token after a space.
/// A digit after a word names the forms that are not: 1 `word`, 2 ` Word`, 4 `Word`, added up.
static COMMON_WORDS: [u64; WORD_BITS / 64] = word_set(include_bytes!("common_words.txt"));
const WORD_BITS: usize = 1 << 19;
const LONGEST_WORD: usize = 16;

/// The 1,500 commonest runs of three letters in those words. `^` and `$` are a word's ends.
static COMMON_TRIGRAMS: [u64; 512] = trigram_set(include_bytes!("common_trigrams.txt"));

/// The characters outside ASCII that are one token each. Any other may be a token a byte.
static SINGLE_TOKENS: [u64; 1024] = character_set(include_bytes!("single_token_characters.txt"));

/// About one other word in 2,000 passes too. A long one never does, since that error has no bound.
pub(super) fn is_common_word(word: &[u8], after_space: bool) -> bool {
    let [first, rest @ ..] = word else { return false };
    word.len() <= LONGEST_WORD
        && word_bits(hash(rest), *first, after_space).into_iter().all(|bit| contains(&COMMON_WORDS, bit))
}

pub(super) fn is_common_trigram(first: u8, second: u8, third: u8) -> bool {
    contains(&COMMON_TRIGRAMS, trigram(first, second, third))
}

pub(super) fn is_one_token(character: char) -> bool {
    contains(&SINGLE_TOKENS, character as usize)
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

const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

const fn hash(mut letters: &[u8]) -> u64 {
    let mut hash = 1_u64;
    while let [letter, rest @ ..] = letters {
        hash = (hash.rotate_left(7) ^ *letter as u64).wrapping_mul(MIXER);
        letters = rest;
    }
    hash
}

const fn word_bits(rest_hash: u64, first: u8, after_space: bool) -> [usize; 4] {
    let hash = (rest_hash.rotate_left(23) ^ (first as u64) << 1 ^ after_space as u64).wrapping_mul(MIXER);
    let more = (hash ^ hash >> 32).wrapping_mul(MIXER);
    [
        (hash >> 45) as usize,
        (hash >> 26) as usize % WORD_BITS,
        (more >> 45) as usize,
        (more >> 26) as usize % WORD_BITS,
    ]
}

const fn word_set(mut list: &[u8]) -> [u64; WORD_BITS / 64] {
    let mut set = [0; WORD_BITS / 64];
    while let [first, after_first @ ..] = list {
        let mut length = 0;
        while after_first[length] >= b'a' {
            length += 1;
        }
        let (rest, after_word) = after_first.split_at(length);
        let cut_forms;
        (cut_forms, list) = match after_word {
            [digit @ b'1'..=b'7', _, more @ ..] => (*digit - b'0', more),
            [_, more @ ..] | more => (0, more),
        };
        let (rest_hash, mut form) = (hash(rest), 0);
        while form < 4 {
            if cut_forms & (1 << form >> 1) == 0 {
                let [a, b, c, d] =
                    word_bits(rest_hash, if form < 2 { *first } else { *first - 32 }, form % 2 == 0);
                set[a / 64] |= 1 << (a % 64);
                set[b / 64] |= 1 << (b % 64);
                set[c / 64] |= 1 << (c % 64);
                set[d / 64] |= 1 << (d % 64);
            }
            form += 1;
        }
    }
    set
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_words_are_known_and_random_letters_hardly_ever_pass() {
        let mut listed = include_str!("common_words.txt").split_whitespace();
        assert!(listed.all(|word| is_common_word(word.trim_end_matches(char::is_numeric).as_bytes(), true)));

        let mut rng = fastrand::Rng::with_seed(1);
        let mut passing = |length| {
            let words = (0..20_000).map(|_| Vec::from_iter((0..length).map(|_| rng.u8(b'a'..=b'z'))));
            words.filter(|word| is_common_word(word, true)).count()
        };
        assert!(passing(10) <= 20);
        assert_eq!(passing(40), 0);
    }
}
