//! The scoring is tested with hooks whose answers are known beforehand.

use std::fs;

use serde_json::{Value, json};

use crate::history::{History, text};
use crate::support::{failure, row, stdout};

/// Makes two sides from main and merges them, keeping the first side's files.
fn merge(history: &History, first: impl Fn(&str), second: impl Fn(&str)) {
    history.git("switch --force-create topic");
    second("second");
    history.commit("Make the second side", &[]);
    history.git("switch main");
    first("first");
    history.commit("Make the first side", &[]);
    history.git("merge --strategy ours topic -m Merge");
}

/// Five merges that conflict in a file each, one that does in a changelog, and four that are clean.
fn history() -> History {
    let history = History::new();
    let names =
        ["same.txt", "next.txt", "gone.txt", "old.txt", "far.txt", "moved.txt", "twin.txt", "CHANGES.md"];
    let contents = names.map(|name| text("", &[]) + name);
    history.commit("Start", &names.into_iter().zip(contents.iter().map(String::as_str)).collect::<Vec<_>>());
    let write = |path: &str, content: String| history.commit("Write", &[(path, &content)]);
    let change =
        |path: &'static str, lines: &'static [usize]| move |word: &str| write(path, text(word, lines) + path);
    let git = |line: &str| drop(history.git(line));

    merge(&history, change("same.txt", &[30]), change("same.txt", &[3, 30]));
    merge(&history, change("next.txt", &[10]), change("next.txt", &[11]));
    merge(&history, change("gone.txt", &[5]), |_| git("rm gone.txt"));
    merge(&history, |_| git("rm old.txt"), change("old.txt", &[5]));
    let add = |word: &str| write("new folder/it's new.txt", word.to_owned());
    merge(&history, add, add);
    merge(&history, change("CHANGES.md", &[1]), change("CHANGES.md", &[1]));

    merge(&history, change("far.txt", &[10]), change("far.txt", &[12, 30]));
    merge(&history, change("moved.txt", &[5]), |_| git("mv moved.txt renamed.txt"));
    let twin = |side: &str| history.commit(side, &[("twin.txt", &(text("alike", &[7]) + "twin.txt"))]);
    merge(&history, twin, twin);
    merge(&history, |word| write("one.txt", word.to_owned()), |_| write("logo.png", "\0\u{1}".to_owned()));
    history
}

/// The flag for a peer that refuses with `reason` each edit whose payload holds `trigger`.
fn peer(history: &History, trigger: &str, reason: &str) -> String {
    let script = format!("if grep -q '{trigger}'; then echo '{reason}' >&2; exit 2; fi");
    fs::write(history.0.path().join("peer.sh"), script).unwrap();
    "--peer 'sh peer.sh'".to_owned()
}

fn share(count: usize, of: usize) -> Value {
    json!({"count": count, "of": of})
}

fn pair<'a>(report: &'a Value, conflict: &str) -> &'a Value {
    row(&report["pairs"], &json!({"conflicts": [conflict]}))
}

#[test]
fn a_peer_that_refuses_every_edit_is_scored_against_git_and_the_repository_is_only_read() {
    let history = history();
    let state = || {
        ["count-objects -v", "for-each-ref", "status --porcelain", "worktree list"]
            .map(|line| history.git(line))
    };
    let before = state();
    let report = history.0.json(&format!("collisions repo {}", peer(&history, "file_path", "A conflict")));
    assert_eq!(state(), before);

    let totals = &report["peer"];
    // A peer is not asked about shell commands, so it misses the removal and lets the move and the copy pass.
    assert_eq!(totals["conflicting_files_told"], share(4, 5));
    assert_eq!(pair(&report, "gone.txt")["peer"]["misses"][0]["cause"], "not told");
    assert_eq!(totals["clean_merges_called_conflicts"], share(2, 4));
    assert_eq!(totals["conflicting_merges_refused"], share(4, 5));
    assert_eq!(totals["refusals"]["most"], 2.0);
    assert_eq!(pair(&report, "same.txt")["peer"]["message_tokens"], json!([3, 3]));

    let conflicting = report["pairs"].as_array().unwrap().iter().filter(|pair| pair["kind"] == "conflict");
    let turns: Vec<_> = conflicting.map(|pair| &pair["first_side"]).collect();
    assert_eq!(turns, ["uncommitted", "committed", "unhooked", "uncommitted", "committed"]);
}

#[test]
#[cfg(unix)]
fn a_conflict_is_told_only_by_the_edits_result_and_in_the_right_words() {
    let history = History::new();
    history.commit("Start", &[("a.txt", &text("", &[]))]);
    let change =
        |lines: &'static [usize]| |word: &str| history.commit("Change", &[("a.txt", &text(word, lines))]);
    merge(&history, change(&[20]), change(&[3, 20, 38]));

    let replay = |line: usize, message| {
        let after_the_edit = format!("'line {line} second'*'\"PostToolUse\"'");
        history.0.script("old", &crate::support::hook_that_tells(&[(&after_the_edit, message)]));
        history.0.json("collisions repo --first unhooked --baseline old")
    };
    let cause = |report: &Value| report["pairs"][0]["baseline"]["misses"][0]["cause"].clone();
    let in_time = replay(20, "You will conflict with feat-first");
    assert_eq!((cause(&in_time), &in_time["told_by_one"]), (Value::Null, &json!([])));
    assert_eq!(in_time["baseline"]["conflicting_merges_with_a_message"], share(1, 1));
    let times = row(&in_time["times"], &json!({"moment": "before-edit", "is_silent": true}));
    assert_eq!(times["baseline"]["hooks"], 3);

    let late = replay(38, "This now conflicts");
    assert_eq!(cause(&late), "told too late");
    assert_eq!(row(&late["told_by_one"], &json!({"path": "a.txt"}))["told_by"], "stigmergy");
    let vague = replay(20, "It also changes this, without a conflict");
    assert_eq!(cause(&vague), "not called a conflict");
    assert_eq!(vague["pairs"][0]["baseline"]["tells_overlap"], true);
}

#[test]
fn one_merge_can_be_replayed_and_kept() {
    let history = history();
    let id = history.git("rev-list --merges --skip 9 main");
    let line = format!("collisions repo --only {} --first committed --keep kept", id.trim());
    assert!(
        stdout(&mut history.0.bench(&line)).contains("replayed: 1 conflict, 0 quiet, 0 overlap, 0 apart")
    );

    let kept = |name: &str| history.0.read(&format!("kept/{}/stigmergy/{name}", &id[..12]));
    assert_eq!(kept("second/same.txt"), text("second", &[3, 30]) + "same.txt");
    assert!(kept("events.jsonl").contains("git add -A && git commit -m 'Make the first side'"));
    assert!(failure(&mut history.0.bench(&line)).contains("is in the way"));
    assert!(failure(&mut history.0.bench("collisions repo --only none")).contains("found no pair"));
    assert!(failure(&mut history.0.bench("collisions nowhere")).contains("not a git repository"));
}

#[test]
fn cooperbench_pairs_are_judged_by_git_and_not_by_their_labels() {
    let history = History::new();
    history.commit("Start", &[("a.txt", &text("", &[]))]);
    let save = |path: &str, content: &str| {
        let path = history.0.path().join("dataset").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    };
    save("demo/task1/setup.sh", &format!("BASE_COMMIT=\"{}\"\n", history.git("rev-parse HEAD").trim()));
    save("demo/task2/setup.sh", &format!("BASE_COMMIT=\"{}\"\n", "1".repeat(40)));
    for (feature, line) in [(1, 5), (2, 5), (3, 30)] {
        fs::write(history.0.path().join("repo/a.txt"), text(&format!("by {feature}"), &[line])).unwrap();
        save(&format!("demo/task1/feature{feature}/feature.patch"), &history.git("diff"));
    }
    let label = |task, f2| json!({"repo": "demo", "task_id": task, "f1": 1, "f2": f2, "has_conflict": true});
    save(
        "gold_conflict_report.json",
        &json!({"all_results": [label(1, 2), label(1, 3), label(2, 2)]}).to_string(),
    );

    let report = history.0.json("collisions repo --cooperbench dataset");
    assert_eq!(pair(&report, "a.txt")["id"], "demo/task1:01+02");
    assert_eq!(row(&report["pairs"], &json!({"kind": "overlap"}))["id"], "demo/task1:01+03");
    assert_eq!(report["wrong_labels"], json!(["demo/task1:01+03"]));
    assert!(report["left_out"]["unreadable"].to_string().contains("no REPO has its base commit"));
}

#[test]
fn a_merge_is_replayed_though_the_clone_lacks_a_file_that_neither_side_changes() {
    let history = History::new();
    history.commit("Start", &[("a.txt", "a"), ("film.mp4", "large")]);
    let change = |word: &str| history.commit("Change", &[("a.txt", word)]);
    merge(&history, change, change);
    let blob = history.git("rev-parse HEAD:film.mp4");
    let (folder, name) = blob.trim().split_at(2);
    fs::remove_file(history.0.path().join("repo/.git/objects").join(folder).join(name)).unwrap();

    let report = history.0.json("collisions repo");
    assert_eq!(pair(&report, "a.txt")["edits"], 1);
}

#[test]
fn every_conflict_is_told_and_no_clean_merge_is_called_one() {
    let history = history();
    for first in ["uncommitted", "committed", "unhooked", "unhooked-committed"] {
        let report = history.0.json(&format!("collisions repo --first {first}"));
        let (totals, pairs) = (&report["stigmergy"], &report["pairs"]);
        assert_eq!(totals["conflicting_files_told"], share(5, 5), "{pairs:#}");
        assert_eq!(totals["clean_merges_called_conflicts"], share(0, 4), "{pairs:#}");
        assert_eq!(totals["clean_merges_refused"], share(0, 4), "{pairs:#}");
        assert_eq!([&totals["repeats_refused"], &totals["hook_failures"]], [0, 0], "{pairs:#}");
    }
}
