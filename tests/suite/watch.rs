//! `watch`

use serde_json::json;

use crate::{
    hooks::{Agent, two_worktrees, warn},
    map::record,
    support::{Dir, Running, assert_has, column},
};

/// Changes `src/a.rs` in one step, so that no look finds it half written.
fn save(dir: &Dir, content: &str) {
    let draft = dir.home().join("draft");
    std::fs::write(&draft, content).unwrap();
    std::fs::rename(draft, dir.join("src/a.rs")).unwrap();
}

#[test]
fn watch_prints_each_new_mark_on_one_safe_line() {
    let (main, other) = two_worktrees();
    warn(&main, "src/a.rs", "From before");
    let (mut plain, mut json) =
        (Running::start(&main, &["watch"]), Running::start(&main, &["watch", "--json"]));
    let note = "Two\nlines \u{1b}[2J\u{9b}";
    warn(&other, "src/b.rs", note);
    other.run(&["claim", "src/auth/", "--agent", "bob", "--action", "Splitting it"]).ok();
    Agent::new(&other, "aaaa").edited("README.md");
    assert_has(&plain.line(), "Z  danger      src/b.rs  tester on other  Two lines [2J (");
    assert_has(&plain.line(), "Z  claim       src/auth/  bob on other  Splitting it (30m left)");
    assert_has(&plain.line(), "Z  edit        README.md  claude-aaaa on other");
    let marks = json!([json.json(), json.json(), json.json()]);
    assert_eq!(column(&marks, "mark"), ["trace", "claim", "footprint"]);
    assert_eq!(column(&marks, "agent_id"), ["tester", "bob", "claude-aaaa"]);
    assert_eq!((&marks[0]["action"], &marks[0]["metadata"]), (&json!(note), &json!({})));
}

#[test]
fn watch_misses_none_of_a_burst_and_repeats_none() {
    let (repo, _) = two_worktrees();
    let mut watch = Running::start(&repo, &["watch", "--json"]);
    let burst = (0..700).map(|at| record("a", &at.to_string(), "info"));
    repo.pipe(&["import", "-"], burst.collect::<String>()).ok();
    warn(&repo, "a", "700");
    for at in 0..=700 {
        assert_eq!(watch.json()["action"], at.to_string());
    }
}

#[test]
fn watch_can_start_with_the_latest_marks_that_still_stand() {
    let (repo, _) = two_worktrees();
    for note in ["Oldest", "Older", "Old"] {
        warn(&repo, "src/a.rs", note);
    }
    for _ in 0..3 {
        repo.run(&["claim", "src/b.rs"]).ok();
        repo.run(&["release", "src/b.rs"]).ok();
    }
    let mut watches = ["2", "500"].map(|last| Running::start(&repo, &["watch", "--json", "--last", last]));
    warn(&repo, "src/a.rs", "New");
    for (watch, notes) in
        watches.iter_mut().zip([&["Older", "Old", "New"][..], &["Oldest", "Older", "Old", "New"]])
    {
        notes.iter().for_each(|note| assert_eq!(watch.json()["action"], *note));
    }
}

#[test]
fn watch_prints_a_conflict_when_it_begins_and_when_it_ends() {
    let (main, other) = two_worktrees();
    let original = std::fs::read_to_string(other.join("src/a.rs")).unwrap();
    let (mut plain, mut json) =
        (Running::start(&main, &["watch"]), Running::start(&main, &["watch", "--json"]));
    save(&main, "ours\n");
    save(&other, "theirs\n");
    assert_has(&plain.line(), "Z  conflict    src/a.rs:1  other and main  content");
    let mut expected = json!({
        "mark": "conflict", "area": "src/a.rs", "agent_id": "", "branch": "other", "between": ["other", "main"],
        "kind": "content", "from": 1, "to": 1, "ended": false,
    });
    assert_eq!(json.json(), expected);
    save(&other, &original);
    assert_has(&plain.line(), "Z  cleared     src/a.rs  other and main  no longer conflict");
    expected["ended"] = true.into();
    assert_eq!(json.json(), expected);
}

#[test]
fn watch_names_agents_by_their_intent() {
    let (main, other) = two_worktrees();
    let agent = Agent::new(&other, "aaaa");
    let todos = json!([{"content": "Split the parser", "status": "in_progress"}]);
    agent.tool("PostToolUse", "TodoWrite", json!({"todos": todos}));
    let mut watch = Running::start(&main, &["watch"]);
    agent.edited("README.md");
    assert_has(&watch.line(), "claude-aaaa on other  Split the parser");
    save(&main, "ours\n");
    save(&other, "theirs\n");
    assert_has(&watch.line(), "other (Split the parser) and main  content");
}

#[test]
fn watch_takes_intent_from_commits_and_gives_no_all_clear_when_one_side_lands() {
    let (main, other) = two_worktrees();
    for (dir, subject) in [(&main.worktree("first"), "Grow it"), (&other, "Shrink it")] {
        save(dir, subject);
        dir.git(&["commit", "--all", "--message", subject]);
    }
    let mut watch = Running::start(&main, &["watch"]);
    let line = watch.line();
    assert_has(&line, "first (Grow it)");
    assert_has(&line, "other (Shrink it)");
    Agent::new(&other, "aaaa").edited("README.md");
    assert_has(&watch.line(), "claude-aaaa on other  Shrink it");
    main.git(&["merge", "--ff-only", "first"]);
    assert_has(&watch.line(), "Z  landed      first  Grow it");
    assert_has(&watch.line(), "conflict    src/a.rs:1  other (Shrink it) and main  content");
    assert_has(&watch.line(), "  but other and main conflict here");
}

#[test]
fn watch_makes_no_store_and_follows_one_that_is_made_later() {
    let repo = Dir::repo();
    let mut watch = Running::start(&repo, &["watch", "--json"]);
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
    repo.run(&["init", "--client", "claude"]);
    warn(&repo, "src/a.rs", "The first");
    assert_eq!(watch.json()["action"], "The first");
}

/// The next line that has this text.
fn line_with(watch: &mut Running, part: &str) -> String {
    std::iter::repeat_with(|| watch.line()).find(|line| line.contains(part)).unwrap()
}

#[test]
fn watch_gives_no_all_clear_when_a_broken_use_lands() {
    let (main, _) = two_worktrees();
    main.write("users.py", "def load_user(name):\n    return name\n");
    main.commit();
    let (remover, user) = (main.worktree("remover"), main.worktree("user"));
    remover.write("users.py", "def load_user(name, tenant):\n    return name\n");
    user.write("report.py", "from users import load_user\n\nprint(load_user('a'))\n");
    [&remover, &user].into_iter().for_each(Dir::commit);
    let mut watch = Running::start(&main, &["watch"]);
    assert_has(&watch.line(), "Z  use         report.py:3  ");
    main.git(&["merge", "--no-edit", "remover"]);
    assert_has(&line_with(&mut watch, "user and remover"), "is still found between user and main");
    main.git(&["merge", "--no-edit", "user"]);
    main.git(&["worktree", "remove", "../user"]);
    main.git(&["branch", "-d", "user"]);
    assert_has(&watch.line(), "Z  landed      user  Change");
    assert_has(&watch.line(), "Z  unmended    report.py  user and main  this seems to have landed as it was");
}

#[test]
fn watch_folds_a_quiet_file_into_one_line_and_prints_what_git_hides() {
    let (main, other) = two_worktrees();
    main.write("migrations/001_start.sql", "-- start\n");
    main.commit();
    let worktrees = ["a", "b", "c"].map(|name| (name, main.worktree(name)));
    worktrees.iter().for_each(|(name, worktree)| worktree.write("CHANGELOG.md", name));
    let (mut plain, mut json) =
        (Running::start(&main, &["watch"]), Running::start(&main, &["watch", "--json"]));
    assert_has(&plain.line(), "Z  quiet       CHANGELOG.md  3 conflicts");
    assert_eq!(column(&json!([json.json(), json.json(), json.json()]), "area"), ["CHANGELOG.md"; 3]);
    other.write("CHANGELOG.md", "other");
    worktrees[..2]
        .iter()
        .for_each(|(name, worktree)| worktree.write(&format!("migrations/002_{name}.sql"), name));
    assert_has(&plain.line(), "both take the number 002");
    assert_has(&line_with(&mut json, "migrations"), r#""mark":"finding""#);
}

#[test]
fn watch_prints_each_refusal_once() {
    let (main, other) = two_worktrees();
    warn(&main, "src/a.rs", "Races with logout");
    assert_has(&Agent::new(&other, "before").before_edit("src/a.rs"), "DENY");
    let mut watch = Running::start(&main, &["watch", "--json"]);
    for session in ["aaaa", "bbbb"] {
        assert_has(&Agent::new(&other, session).before_edit("src/a.rs"), "DENY");
        let refusal = watch.json();
        assert_eq!([&refusal["mark"], &refusal["branch"]], ["refusal", "other"]);
        assert_has(refusal["agent_id"].as_str().unwrap(), session);
        assert_has(refusal["text"].as_str().unwrap(), "Races with logout");
    }
}
