//! `vocabulary`: makes the three tables with which the product estimates o200k tokens.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::git::git;
use crate::{output, tokens};

const WORDS_FILE: &str = "common_words.txt";
const WORDS: usize = 7000;
const TRIGRAMS: usize = 1500;
const LINE_BYTES: usize = 120;
const LINE_CHARACTERS: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// Choose the words anew, from the files that git tracks in these folders [default: keep the words]
    #[arg(value_name = "REPOSITORY")]
    corpus: Vec<PathBuf>,
    /// The folder of the tables
    #[arg(long, value_name = "DIR", default_value = "src/advice/words")]
    tables: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let words =
        if args.corpus.is_empty() { listed_words(&args.tables)? } else { commonest_words(&args.corpus)? };
    ensure!(!words.is_empty(), "no words were found; name a repository that tracks some text");
    let tables = [
        (WORDS_FILE, wrapped(words.iter().map(|word| with_cut_forms(word)))),
        ("common_trigrams.txt", wrapped(commonest_trigrams(&words))),
        ("single_token_characters.txt", single_token_characters()),
    ];
    tables.iter().try_for_each(|(name, text)| output::save(&args.tables.join(name), text))
}

fn is_one_token(text: &str) -> bool {
    tokens::count(text) == 1
}

/// The estimate charges one token for a single letter anyway.
fn can_be_listed(word: &str) -> bool {
    word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase()) && is_one_token(&format!(" {word}"))
}

fn listed_words(tables: &Path) -> Result<BTreeSet<String>> {
    let path = tables.join(WORDS_FILE);
    let text = fs::read_to_string(&path)
        .with_context(|| format!("could not read {}; check --tables", path.display()))?;
    let words = text.split_whitespace().map(|word| word.trim_end_matches(char::is_numeric));
    Ok(words.filter(|word| can_be_listed(word)).map(str::to_owned).collect())
}

/// A word counts once for each file, so that no long generated file decides the list.
fn commonest_words(corpus: &[PathBuf]) -> Result<BTreeSet<String>> {
    let word = Regex::new("[A-Z]?[a-z]+")?;
    let mut counts = BTreeMap::new();
    for folder in corpus {
        for name in git(folder, &["ls-files", "-z"])?.split_terminator('\0') {
            // Binary files and submodules hold no words.
            let text = fs::read_to_string(folder.join(name)).unwrap_or_default();
            let words: BTreeSet<_> = word.find_iter(&text).map(|word| word.as_str().to_lowercase()).collect();
            words.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
        }
    }
    Ok(commonest_first(counts).filter(|word| can_be_listed(word)).take(WORDS).collect())
}

/// Ties go in alphabetical order.
fn commonest_first(counts: BTreeMap<String, usize>) -> impl Iterator<Item = String> {
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().map(|(text, _)| text)
}

/// Adds the digit that names the word's forms which are more than one token.
fn with_cut_forms(word: &str) -> String {
    let capitalised = word[..1].to_uppercase() + &word[1..];
    let forms = [(1, word), (2, &format!(" {capitalised}")), (4, &capitalised)];
    match forms.iter().filter(|(_, form)| !is_one_token(form)).map(|(bit, _)| bit).sum() {
        0 => word.to_owned(),
        digit => format!("{word}{digit}"),
    }
}

fn commonest_trigrams(words: &BTreeSet<String>) -> BTreeSet<String> {
    let mut counts = BTreeMap::new();
    for word in words {
        let marked = format!("^{word}$");
        (0..word.len()).for_each(|at| *counts.entry(marked[at..at + 3].to_owned()).or_default() += 1);
    }
    commonest_first(counts).take(TRIGRAMS).collect()
}

/// Characters that cannot be seen are left out, so that an editor shows the whole file.
fn single_token_characters() -> String {
    let invisible = Regex::new(r"[\p{C}\p{Z}]").expect("the pattern is valid");
    let characters: Vec<_> = ('\u{80}'..='\u{ffff}')
        .map(String::from)
        .filter(|character| !invisible.is_match(character) && is_one_token(character))
        .collect();
    characters.chunks(LINE_CHARACTERS).map(|line| line.concat() + "\n").collect()
}

fn wrapped(words: impl IntoIterator<Item = String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + 1 + word.len() < LINE_BYTES) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word),
        }
    }
    lines.join("\n") + "\n"
}
