//! What `conflicts` prints, and `.stigmergy.toml`.

use serde_json::json;

use super::{FILE, NONE, pair};
use crate::support::{Dir, assert_has, assert_lacks};

#[test]
fn a_row_with_an_empty_last_cell_ends_at_its_last_word() {
    let (repo, a, b) = pair();
    a.set(10, "1").write("new.txt", "a\n");
    b.set(10, "2").write("new.txt", "b\n");
    let table = repo.run(&["conflicts"]).stdout;
    assert_has(&table, "add/add  new.txt:1\n");
    assert!(table.lines().all(|row| row == row.trim_end()), "{table}");
}

#[test]
fn json_has_the_lines_the_conflicts_and_an_order_and_needs_no_store() {
    let (repo, a, b) = pair();
    let c = repo.worktree("c");
    repo.worktree("idle");
    a.set(10, "'a'").commit_as("Lock files while editing");
    b.set(10, "'b'");
    c.set(20, "'c'");

    let line = |name: &str, at: &Dir, intent| json!({"name": name, "worktree": at.path, "intent": intent, "files": [FILE]});
    let mut forecast = repo.forecast(&[]);
    forecast["lines"].as_array_mut().unwrap().sort_by_key(|line| line["name"].to_string());
    let expected = json!({
        "lines": [line("a", &a, Some("Lock files while editing")), line("b", &b, None), line("c", &c, None)],
        "conflicts": [{"path": FILE, "between": ["a", "b"], "kind": "content", "from": 10, "to": 10}],
        "order": ["a"],
    });
    assert_eq!(forecast, expected);
    assert!(!repo.join(".git/stigmergy/stigmergy.db").exists());
}

#[test]
fn a_chosen_pair_shows_both_sides_and_one_name_shows_its_own_conflicts() {
    let (repo, a, b) = pair();
    let c = repo.worktree("c");
    a.set(10, "'from a\u{1b}[2J'");
    b.set(10, "'from b'").set(20, "1");
    c.set(20, "2");

    let table = repo.run(&["conflicts"]).stdout;
    assert_has(&table, "content  src/list.py:10  in listing()");
    assert_lacks(&table, "from b");
    let sides = repo.run(&["conflicts", "a", "b"]).stdout;
    assert_has(&sides, "+    value_10 = 'from a[2J'");
    assert_has(&sides, "+    value_10 = 'from b'");
    assert_eq!(repo.forecast(&["c"])["conflicts"].as_array().unwrap().len(), 1);
    assert_has(&repo.run(&["conflicts", "a", "c"]).ok(), "No conflicts.");
    repo.run(&["conflicts", "a", "nowhere"]).fails(2, "no branch, worktree or commit is called nowhere");
    Dir::plain().run(&["conflicts"]).fails(2, "not in a git repository");
}

#[test]
fn the_branch_with_most_conflicts_is_merged_last_and_a_stack_from_the_bottom() {
    let (repo, a, b) = pair();
    a.set(5, "1").set(15, "1").commit();
    b.set(5, "2").commit();
    repo.worktree("c").set(15, "2").commit();
    b.worktree("above-b").set(25, "2").commit();
    assert_eq!(repo.forecast(&[])["order"], json!(["b", "above-b", "c", "a"]));
}

#[test]
fn settings_choose_the_default_branch_and_ignore_branches() {
    let (repo, a, b) = pair();
    a.set(10, "1").commit_long_ago();
    b.set(10, "2");
    repo.worktree("try-1").set(10, "3");
    repo.git(&["worktree", "remove", "../a"]);
    assert_eq!(b.conflicts(), ["b try-1 content src/list.py:10"]);

    let with = |settings: &str| {
        b.write(".stigmergy.toml", settings);
        b.conflicts()
    };
    assert_eq!(with("ignore_branches = ['try-*']"), NONE);
    let old = ["a b content src/list.py:10"];
    assert_eq!(with("\u{feff}ignore_branches = ['try-*']\r\ndefault_branch = 'a'\r\n"), old);
    assert_eq!(with("ignore_branches = ['try-*']\nfade_days = 36500"), old);
    repo.write(".git/info/exclude", ".stigmergy.toml");
    repo.write(".stigmergy.toml", "ignore_branches = ['try-*']");
    assert_eq!(with("fade_days = 36500"), old);
    b.write(".stigmergy.toml", "default_branch = 'gone'");
    assert_has(&b.run(&["conflicts"]).stderr, "is gone, which does not exist");
}

#[test]
fn a_bad_settings_file_is_named_with_its_line() {
    let repo = Dir::repo();
    let bad: [&[u8]; 6] =
        [b"fade_days = 'soon'", b"fade_days = -1", b"db = 'other.db'", b"quiet = ['[']", b"quiet", b"# \xe9"];
    for line in bad {
        repo.write(".stigmergy.toml", [b"# Settings\nsuggest_merge = true\n", line, b"\n"].concat());
        let run = repo.run(&["conflicts"]);
        assert_has(&run.stderr, ".stigmergy.toml is not");
        run.fails(2, "at line 3");
    }
}
