//! What a person sees.

use std::process::Stdio;

use crate::support::{Dir, assert_has, assert_lacks};

#[test]
fn listings_are_aligned_and_hold_no_escape_codes() {
    let repo = Dir::repo();
    let id = |args: &[&str]| repo.json(args)["id"].as_str().unwrap()[..6].to_owned();
    let first = id(&[
        "deposit",
        "src/a.rs",
        "Races\n\u{1b}[2J",
        "--type",
        "Danger",
        "--intensity",
        "1",
        "--tag",
        "db",
    ]);
    let second = id(&["deposit", "src/文件.rs", "Renamed", "--agent", "al"]);
    let expected = format!(
        "{first}  ████████ 1.00  danger  now  tester  src/a.rs     Races [2J #db\n\
         {second}  ████░░░░ 0.50  info    now  al      src/文件.rs  Renamed\n"
    );
    assert_eq!(repo.run(&["sense", "src/b.rs"]).ok(), expected);
    assert_eq!(repo.run(&["gradient"]).ok(), expected);
    assert_has(&repo.run(&["status"]).ok(), "2 (1 danger, 0 attraction, 1 info)");
    assert_eq!(repo.run(&["reinforce", &first, "-0.25"]).ok(), format!("{first} on src/a.rs is now 0.75\n"));
    assert_eq!(repo.run(&["resolve", &first]).ok(), format!("Resolved {first} on src/a.rs\n"));
    assert_lacks(&repo.run(&["gradient"]).ok(), "Races");
}

#[test]
fn exit_codes_tell_usage_from_failure() {
    let folder = Dir::plain();
    folder.run(&["deposit", "a"]).fails(2, "<TEXT>");
    folder.run(&["deposit", "a", "x", "--intensity", "7"]).fails(2, "intensity must be a number from 0 to 1");
    folder.run(&["resolve", "nope"]).fails(1, "no note has the id nope");
    folder.run(&["status", "--db", "."]).fails(1, "is not a regular file");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let folder = Dir::plain();
    folder.run(&["deposit", "a", "x"]).ok();
    for args in [&["export"][..], &["sense", "."], &["status", "--json"], &["completions", "bash"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder.command(args).stdout(closed).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]), "{args:?}");
    }
    assert_has(&folder.run(&["completions", "zsh"]).ok(), "gradient");
}

#[test]
fn the_demo_plays_its_story_and_leaves_nothing_behind() {
    let folder = Dir::plain();
    let story = crate::support::Run::of(folder.command(&["demo"]).env("TMPDIR", &folder.path), b"").ok();
    for part in [
        "you will conflict in login()",
        "| +  remember: boolean,",
        "session.start(user, passkey);\n    │ (silent)",
        "makes it migrations/003_passkeys.sql",
        "DANGER 0.70 by remember-me",
        "git would stop in src/auth/login.ts. 1 merge note. Next: git merge main",
        "about remember-me: \"a passkey login must honour remember too\"",
        "dropped landed work",
        "stigmergy-mcp init",
    ] {
        assert_has(&story, part);
    }
    assert_eq!(std::fs::read_dir(&folder.path).unwrap().count(), 0);
}
