use proptest::prelude::*;

use super::*;
use crate::code::diff::Diff;

const PIECES: &str = "def |fn |func |function |class |enum |import |from |use |require|load_user|Aa|self|\n|\n  | |(|)|[|]|{|}|<|>|,|.|:|;|=|=>|*|\"|'|`|\"\"\"|f\"|r#|${|#{|\\|/|/*|#|#define |<<A|é|1|?|$|impl |send|prototype|struct |interface |type |mod |@|@dataclass\n|Self|\n\n|satisfies |end|#if |...";

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_panics_and_an_unchanged_file_removes_nothing(
        ending in prop::sample::select(Vec::from_iter("py js rs go c java rb php lua sh swift cs pl ex dart zig".split(' '))),
        pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split('|'))), 0..30),
    ) {
        let (path, text) = (format!("a.{ending}"), pieces.concat());
        prop_assert!(Summary::of(&revision(&path, &text, &text)).removals.is_empty());
        let (removing, using) = (revision(&path, &text, &text[..text.floor_char_boundary(text.len() / 2)]), revision(&path, "", &text));
        let (half, all) = (removing.after.text().unwrap(), functions(&path, text.as_bytes()));
        let diff = Diff::new(text.as_bytes(), half);
        prop_assert!(diff.hunks.iter().all(|hunk| changed_by(&all, &diff, hunk).len() <= all.len()));
        prop_assert!(all.iter().all(|it| !it.lines.is_empty() && it.lines.end <= text.split('\n').count()));
        prop_assert!(all.iter().all(|it| find_moved(it, text.as_bytes(), &path, b"").is_none()));
        prop_assert!(comment_lines(&path, text.as_bytes()).len() <= text.lines().count());
        prop_assert!(duplicates(&using, &using).is_empty());
        for removal in Summary::of(&removing).removals {
            let mut remains = Remains::default();
            remains.add(&removal, &removing);
            let line = removal.breaks(&using, &remains).map_or(1, |found| found.line);
            prop_assert!((1..=text.lines().count()).contains(&line));
        }
    }
}
