//! Briefings that depend on the reader's files.

use std::fs;

use serde_json::json;

use crate::support::{Dir, assert_has, assert_lacks};

#[test]
fn a_note_says_when_the_readers_copy_differs_or_is_gone() {
    let main = Dir::repo();
    let other = main.worktree("other");
    main.run(&["deposit", "src/a.rs:1", "Mind this"]).ok();
    other.write("src/a.rs", "// src/a.rs\r\n");
    assert_has(&other.briefing("src/a.rs"), "now at 1: Mind this");
    other.write("src/a.rs", "rewritten");
    assert_has(&other.briefing("src/a.rs"), "changed: Mind this");
    fs::remove_file(other.join("src/a.rs")).unwrap();
    assert_has(&other.briefing("src/"), "on main at 1 gone: Mind this");
    assert_has(&main.briefing("src/a.rs"), "now at 1: Mind this");
}

#[test]
fn a_huge_file_is_known_by_its_ends_whatever_its_line_ends() {
    let repo = Dir::repo();
    let text = "a line of a very long file\n".repeat(200_000);
    repo.write("big.txt", &text);
    repo.run(&["deposit", "big.txt", "Big"]).ok();
    repo.write("big.txt", text.replace('\n', "\r\n"));
    assert_has(&repo.briefing("big.txt"), "now: Big");
    for edited in [format!("{text}one more\n"), format!("{}!{}", &text[..3 << 20], &text[3 << 20..])] {
        repo.write("big.txt", edited);
        assert_has(&repo.briefing("big.txt"), "changed: Big");
    }
}

#[test]
fn a_moved_file_keeps_its_notes_only_when_the_match_is_certain() {
    let repo = Dir::repo();
    for (file, content) in
        [("one/moved", "x"), ("one/copied", "y"), ("one/twin1", "z"), ("one/twin2", "z"), ("one/empty", "")]
    {
        repo.write(file, content);
        repo.run(&["deposit", file, &format!("About {file}")]).ok();
    }
    for name in ["moved", "twin1", "empty"] {
        fs::rename(repo.join(format!("one/{name}")), repo.dir("two").join(name)).unwrap();
    }
    repo.write("two/copied", "y");
    assert_has(&repo.briefing("two/moved"), "now: About one/moved");
    for name in ["copied", "twin1", "empty"] {
        assert_eq!(repo.briefing(&format!("two/{name}")), "No notes here.\n");
    }

    repo.write("two/moved", "edited");
    assert_has(&repo.briefing("two/moved"), "changed: About one/moved");

    repo.write("one/moved", "another file");
    repo.run(&["deposit", "one/moved", "About the newcomer"]).ok();
    assert_has(&repo.briefing("two/moved"), "About one/moved");
    assert_lacks(&repo.briefing("two/moved"), "newcomer");
}

#[cfg(unix)]
#[test]
fn special_files_and_links_out_of_the_repository_are_not_read() {
    let repo = Dir::repo();
    repo.write("../outside/secret", "secret");
    std::os::unix::fs::symlink(repo.join("../outside"), repo.join("link")).unwrap();
    assert!(repo.program("mkfifo").arg("pipe").status().unwrap().success());
    for area in ["pipe", "link/secret", "../outside/secret", &repo.absolute("../outside/secret"), "src/a.rs"]
    {
        repo.run(&["deposit", area, "Note"]).ok();
        assert_has(&repo.briefing(area), "now: Note");
    }
    let fingerprinted: Vec<_> =
        repo.export().into_iter().filter(|trace| trace.get("fingerprint").is_some()).collect();
    assert_eq!((fingerprinted.len(), &fingerprinted[0]["area"]), (1, &json!("src/a.rs")));
}

#[test]
fn brief_replies_are_short_and_their_ids_work() {
    let mut server = Dir::repo().server(&["serve", "--replies", "brief", "--db", ":memory:"]);
    let left = server.text(
        "deposit_trace",
        json!({"area": "a", "action": "Hot", "agent_id": "x", "trace_type": "danger"}),
    );
    let id = left.split(' ').nth(2).unwrap();
    assert_eq!(left, format!("Left danger {id} on a"));
    let as_number: u32 = id.parse().unwrap();
    assert_eq!(
        server.text("reinforce_trace", json!({"trace_id": as_number, "delta": 0.25})),
        format!("{id} on a is now 0.75")
    );
    assert_eq!(server.text("claim_area", json!({"area": "a/b", "agent_id": "x"})), "Granted: a/b (30m left)");
    for tool in ["sense_environment", "get_gradient"] {
        let briefing = server.text(tool, json!({"area": "a/b/c/"}));
        assert_eq!(server.text(tool, json!({"area": "a"})).lines().count(), briefing.lines().count());
        assert_has(&briefing, &format!("{id} now DANGER 0.75 by x: Hot"));
        assert_has(&briefing, "CLAIMED by x");
        assert_lacks(&server.text(tool, json!({"area": "a", "trace_type": "info"})), "Hot");
    }
}
