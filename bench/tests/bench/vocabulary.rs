//! The generator of the token estimate's tables.

use std::fs;
use std::path::Path;

use crate::support::{Sandbox, failure, stdout};

#[test]
fn the_products_tables_are_what_the_generator_makes_of_their_words() {
    let (sandbox, tables) =
        (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../src/advice/words"));
    fs::copy(tables.join("common_words.txt"), sandbox.path().join("common_words.txt")).unwrap();
    stdout(&mut sandbox.bench("vocabulary --tables ."));
    for name in ["common_words.txt", "common_trigrams.txt", "single_token_characters.txt"] {
        let is_current = sandbox.read(name) == fs::read_to_string(tables.join(name)).unwrap();
        assert!(is_current, "{name} is out of date; run `stigmergy-bench vocabulary`");
    }
}

#[test]
fn words_are_chosen_from_a_repositorys_tracked_text() {
    let sandbox = Sandbox::new();
    stdout(&mut sandbox.command("git", "init --quiet"));
    fs::write(sandbox.path().join("a.txt"), "\u{feff}a readFile, abandoned_xqzv\r\n").unwrap();
    assert!(failure(&mut sandbox.bench("vocabulary . --tables .")).contains("no words were found"));
    assert!(failure(&mut sandbox.bench("vocabulary")).contains("check --tables"));

    stdout(&mut sandbox.command("git", "add a.txt"));
    stdout(&mut sandbox.bench("vocabulary . --tables ."));
    assert_eq!(sandbox.read("common_words.txt"), "abandoned7 file read\n");
    assert!(sandbox.read("common_trigrams.txt").starts_with("^ab ^fi ^re aba ad$ and"));
}
