use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
};

use crate::support::{Dir, assert_has, assert_lacks};

#[test]
fn merges_the_default_files_traces_and_claims() {
    let repo = Dir::repo();
    repo.run(&["deposit", "src/a.rs", "Earlier"]).ok();
    repo.run(&["claim", "src/b.rs", "--agent", "alice"]).ok();
    let before = repo.export();
    assert_has(&repo.worktree("feature").setup(&["init"]).ok(), "with the 1 note of stigmergy.db");
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
    repo.git(&["clean", "-xdf"]);
    assert_eq!(repo.export()[0]["id"], before[0]["id"]);
    assert_eq!(repo.run(&["claim", "src/b.rs", "--agent", "bob"]).code, Some(1));
}

#[cfg(feature = "http")]
#[test]
fn tokens_move_with_the_store() {
    let repo = Dir::repo();
    for command in [["token", "create", "kept"], ["token", "create", "gone"], ["token", "revoke", "gone"]] {
        repo.run(&command).ok();
    }
    let before = repo.json(&["token", "list"]);
    repo.setup(&["init"]).ok();
    assert_eq!(repo.json(&["token", "list"]), before);
    // A revoked token keeps a server closed, so it must move too.
    let store = rusqlite::Connection::open(repo.join(".git/stigmergy/stigmergy.db")).unwrap();
    assert_eq!(store.query_row("SELECT count(*) FROM tokens", [], |row| row.get::<_, i64>(0)).unwrap(), 2);
}

#[test]
fn no_write_is_lost_while_the_store_moves() {
    for _ in 0..5 {
        let repo = Dir::repo();
        let (written, done) = (AtomicUsize::new(0), AtomicBool::new(false));
        let keep_writing = |deposit: &mut dyn FnMut(&str)| {
            while !done.load(SeqCst) {
                deposit(&format!("Note {}", written.fetch_add(1, SeqCst)));
            }
        };
        let init = thread::scope(|scope| {
            for mut server in [repo.server(&[]), repo.server(&[])] {
                scope.spawn(move || keep_writing(&mut |note| drop(server.deposit("src/a.rs", note))));
            }
            scope.spawn(|| keep_writing(&mut |note| drop(repo.run(&["deposit", "src/b.rs", note]).ok())));
            let init = repo.setup(&["init"]);
            done.store(true, SeqCst);
            init
        });
        init.ok();
        assert_eq!(repo.export().len(), written.into_inner());
        assert!(!repo.join("stigmergy.db").exists());
    }
}

#[test]
fn a_tracked_linked_or_foreign_default_file_is_left_alone() {
    let spoilers: [fn(&Dir); 3] = [
        |repo| drop(repo.git(&["add", "--force", "stigmergy.db"])),
        |repo| {
            fs::rename(repo.join("stigmergy.db"), repo.join("../real.db")).unwrap();
            std::os::unix::fs::symlink("../real.db", repo.join("stigmergy.db")).unwrap();
        },
        |repo| repo.write("stigmergy.db", "Not a database, whatever its name says"),
    ];
    for spoil in spoilers {
        let repo = Dir::repo();
        repo.run(&["deposit", "src/a.rs", "Planted"]).ok();
        spoil(&repo);
        let before = repo.tree();
        assert_has(&repo.setup(&["init"]).ok(), "stigmergy.db is not the store in use");
        assert_eq!((repo.export().len(), repo.tree()), (0, before));
    }
}

#[test]
fn doctor_names_the_notes_that_a_change_of_store_left_behind() {
    for has_note in [false, true] {
        let repo = Dir::repo().installed();
        repo.setup(&["init", "--client", "claude"]).ok();
        if has_note {
            repo.run(&["deposit", "src/a.rs", "Left"]).ok();
        }
        repo.setup(&["init", "--db", "team.db"]).ok();
        assert_eq!(super::doctor::findings(&repo, "warning").contains("not the store in use"), has_note);
    }
}

#[test]
fn a_named_store_is_saved_privately_and_kept_by_later_runs() {
    let repo = Dir::repo();
    repo.setup(&["init"]).ok();
    let said = repo.dir("src").setup(&["init", "--client", "claude", "--db", "marks/team.db"]).ok();
    assert_has(&said, ".git/stigmergy/stigmergy.db is not the store in use");
    repo.setup(&["init"]).ok();
    assert_eq!(repo.worktree("later").json(&["status"])["store"], repo.absolute("marks/team.db"));
    assert_lacks(&repo.git(&["status", "--porcelain"]), "marks");
    assert_lacks(&repo.text(".mcp.json"), "team.db");
    for private in ["settings.json", "undo.json"] {
        assert_eq!(
            fs::metadata(repo.join(".git/stigmergy").join(private)).unwrap().permissions().mode() & 0o077,
            0
        );
    }
    repo.setup(&["init", "--db", ":memory:"]).fails(2, "cannot share");
}

#[test]
fn a_store_that_does_not_open_changes_nothing_and_shows_no_password() {
    let repo = Dir::repo();
    let (before, url) = (repo.tree(), "postgres://me:hunter2@127.0.0.1:notaport/marks");
    for flags in [&["--dry-run"][..], &["--dry-run", "--json"], &[]] {
        let run = repo.setup(&[&["init", "--client", "claude", "--db", url], flags].concat());
        assert_lacks(&format!("{run:?}"), "hunter2");
        assert_eq!(run.code == Some(0), !flags.is_empty());
    }
    assert_eq!(repo.tree(), before);
    assert!(!repo.join(".git/stigmergy/settings.json").exists());
}
