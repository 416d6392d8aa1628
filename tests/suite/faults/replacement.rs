//! The file, or some of its companions, deleted, moved or replaced.

use std::{fs, thread};

use serde_json::json;

use super::{LOG, STORE, assert_holds, note, size};
use crate::{
    hooks::Agent,
    support::{Dir, Run, Server, assert_has},
};

const LOSS: &str = "was deleted or replaced";

fn shell(dir: &Dir, script: &str) {
    Run::of(dir.program("sh").args(["-c", script]), b"").ok();
}

/// Deposits, and gives the remarks.
fn remarks(server: &mut Server, action: &str) -> String {
    server.try_call("deposit_trace", note(action)).unwrap()[1..].concat()
}

/// A repository beside `../other.db`, a store with one note.
fn repo_beside_another_store() -> Dir {
    let repo = Dir::repo();
    repo.run(&["deposit", "a", "other", "--db", "../other.db"]).ok();
    repo
}

#[test]
fn everyone_meets_in_the_new_file_and_each_server_says_so_once() {
    let ways: [(&str, &[&str]); 7] = [
        ("git clean -qfdx", &[]),
        ("rm stigmergy.db", &[]),
        ("rm stigmergy.db stigmergy.db-wal", &[]),
        ("mv stigmergy.db ../moved.db", &[]),
        (": > stigmergy.db", &[]),
        ("mv ../other.db stigmergy.db", &["other"]),
        ("rm stigmergy.db; cp ../other.db stigmergy.db", &["other"]),
    ];
    for ((script, brought), newcomer_first) in ways.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        let repo = repo_beside_another_store();
        let (mut first, mut second) = (repo.server(&[]), repo.server(&[]));
        assert_eq!(remarks(&mut first, "old") + &remarks(&mut second, "old"), "");
        shell(&repo, script);
        let newcomer = || {
            repo.run(&["deposit", "a", "command"]).ok();
            repo.run(&["claim", "src", "--agent", "winner"]).ok()
        };
        newcomer_first.then(newcomer);
        assert_has(&remarks(&mut first, "first"), LOSS);
        (!newcomer_first).then(newcomer);
        assert_has(&remarks(&mut second, "second"), LOSS);
        assert_eq!(
            first.call("claim_area", json!({"area": "src", "agent_id": "b"}))["granted"],
            false,
            "{script}"
        );
        assert_eq!(remarks(&mut first, "again"), "");
        drop((first, second));
        assert_holds(&repo, [brought, &["command", "first", "second", "again"]].concat());
    }
}

#[test]
fn processes_that_start_together_clear_the_old_log_only_once() {
    let repo = Dir::repo();
    let mut server = repo.server(&[]);
    for _ in 0..5 {
        server.deposit("a", "old");
        fs::remove_file(repo.join(STORE)).unwrap();
        let names: Vec<String> = (0..12).map(|number| number.to_string()).collect();
        thread::scope(|scope| {
            names[1..].iter().for_each(|name| drop(scope.spawn(|| repo.run(&["deposit", "a", name]).ok())));
            server.deposit("a", &names[0]);
        });
        assert_holds(&repo, names);
    }
}

#[test]
fn the_loss_is_also_told_with_an_error() {
    let repo = Dir::repo();
    let mut server = repo.server(&[]);
    let id = server.deposit("a", "old")["id"].clone();
    fs::remove_file(repo.join(STORE)).unwrap();
    let error = server.try_call("reinforce_trace", json!({"trace_id": id, "delta": 0.1})).unwrap_err();
    assert_has(&error, "Trace not found");
    assert_has(&error, LOSS);
}

#[test]
fn a_server_completes_a_file_that_was_moved_from_under_it() {
    let repo = Dir::repo();
    let mut server = repo.server(&[]);
    server.deposit("a", "old");
    let elsewhere = repo.dir("../elsewhere");
    fs::rename(repo.join(STORE), elsewhere.join(STORE)).unwrap();
    repo.run(&["status"]).ok();
    server.deposit("a", "new");
    assert_holds(&elsewhere, ["old"]);
    assert!(!repo.join("stigmergy.db-orphan").exists());
}

#[test]
fn a_server_saves_its_log_when_only_companions_are_deleted() {
    for script in ["rm *-wal", "rm *-shm", "rm *-pair", "rm stigmergy.db-*"] {
        let repo = Dir::repo();
        let mut server = repo.server(&[]);
        server.deposit("a", "before");
        shell(&repo, script);
        assert_eq!(remarks(&mut server, "after"), "", "{script}");
        repo.run(&["deposit", "a", "command"]).ok();
        assert_holds(&repo, ["before", "after", "command"]);
    }
}

#[test]
fn a_deleted_log_that_cannot_be_saved_is_reported() {
    let repo = Dir::repo();
    repo.run(&["deposit", "a", "in the file"]).ok();
    let mut server = repo.server(&[]);
    server.deposit("a", "in the log");
    fs::remove_file(repo.join(LOG)).unwrap();
    repo.run(&["deposit", "a", "command"]).ok();
    assert_has(&remarks(&mut server, "after"), LOSS);
    assert_holds(&repo, ["in the file", "command", "after"]);
}

#[test]
fn a_log_that_was_left_behind_is_not_applied_to_another_file() {
    let by_hook = |repo: &Dir| drop(Agent::new(repo, "s").edited("src/a.rs"));
    let by_crash = |repo: &Dir| {
        let mut server = repo.server(&[]);
        server.deposit("a", "old");
        server.kill();
    };
    for leave_log in [by_hook, by_crash] {
        for script in ["mv ../other.db stigmergy.db", "rm stigmergy.db; cp ../other.db stigmergy.db"] {
            let repo = repo_beside_another_store();
            repo.run(&["deposit", "src/b.rs", "old"]).ok();
            leave_log(&repo);
            assert!(size(&repo, LOG) > 0);
            shell(&repo, script);
            if script.starts_with("mv") {
                let start = json!({"hook_event_name": "SessionStart", "session_id": "t", "cwd": repo.path});
                assert_has(&repo.pipe(&["hook", "claude"], start.to_string()).stderr, "without its log");
                assert_eq!(Agent::new(&repo, "t").before_edit("src/a.rs"), "");
            } else {
                repo.run(&["doctor"]);
            }
            assert_holds(&repo, ["other"]);
        }
    }
}

#[test]
fn a_log_that_is_copied_or_moved_with_its_file_is_kept() {
    for script in ["cp -R . ../new", "mkdir ../new; mv stigmergy.db* ../new"] {
        let dir = Dir::plain();
        let mut server = dir.server(&[]);
        server.deposit("a", "in the log");
        server.kill();
        shell(&dir, script);
        assert_holds(&dir.dir("../new"), ["in the log"]);
    }
}

#[test]
fn a_log_whose_file_was_moved_away_is_kept_and_can_be_rescued() {
    let repo = Dir::repo();
    let mut server = repo.server(&[]);
    server.deposit("a", "in the log");
    server.kill();
    shell(&repo, "mv stigmergy.db ../moved.db");
    assert_has(&repo.run(&["status"]).stderr, "without its log, which is now");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_has(&repo.run(&["doctor"]).stdout, "stigmergy.db-orphan");
    shell(&repo, "cp ../moved.db rescue.db; cp stigmergy.db-orphan rescue.db-wal");
    repo.run(&["import", "rescue.db"]).ok();
    assert_holds(&repo, ["in the log"]);
}

#[test]
fn a_note_on_the_stores_own_files_leaves_its_locks_in_place() {
    let repo = Dir::repo();
    let mut server = repo.server(&[]);
    for file in [STORE, "stigmergy.db-shm"] {
        server.deposit(file, file);
    }
    // Without the server's locks, this would take itself for the last user and delete the log.
    repo.run(&["deposit", "a", "command"]).ok();
    assert!(size(&repo, LOG) > 0);
    assert_eq!(remarks(&mut server, "after"), "");
    assert_holds(&repo, [STORE, "stigmergy.db-shm", "command", "after"]);
}
