//! What a sync must not touch, send or take.

use std::fs;

use serde_json::{Value, json};

use super::{REF, clones, leave, notes, sync, texts};
use crate::support::{Dir, Run, assert_has, assert_lacks};

/// Replaces what the remote holds, as another program would.
fn publish(remote: &Dir, files: &[(&str, String)]) {
    let scratch = remote.dir("../scratch");
    scratch.git(&["init", "-q"]);
    files.iter().for_each(|(name, content)| scratch.write(name, content));
    scratch.commit();
    scratch.git(&["push", "-qf", "../remote.git", &format!("HEAD:{REF}")]);
}

fn note_with(changes: Value) -> String {
    let mut note = json!({"id": "plain", "area": "src/a.rs", "action": "Fine", "agent_id": "a", "trace_type": "info",
                          "decay_hours": 1e7, "created_at": "2026-01-01T00:00:00Z"});
    note.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("{note}\n")
}

#[test]
fn the_repository_is_left_as_it_was_and_the_commit_names_nobody() {
    let (remote, [a, b]) = clones();
    remote.git(&["config", "uploadpack.allowFilter", "true"]);
    leave(&b, "Theirs", &[]);
    sync(&b);
    b.git(&["tag", "new"]);
    b.git(&["push", "-q", "origin", "new", "HEAD:refs/heads/new"]);
    for setting in [
        "user.name=Someone",
        "commit.gpgSign=true",
        "push.gpgSign=true",
        "remote.origin.mirror=true",
        "fetch.prune=true",
        "remote.origin.tagOpt=--tags",
        "remote.origin.promisor=true",
        "remote.origin.partialCloneFilter=blob:none",
    ] {
        a.git(&Vec::from_iter(["config"].into_iter().chain(setting.split('='))));
    }
    a.write("src/b.rs", "uncommitted");
    leave(&a, "Ours", &[]);
    let state = || {
        (
            a.git(&["for-each-ref", "refs/heads", "refs/remotes", "refs/tags"]),
            fs::read(a.join(".git/index")).unwrap(),
        )
    };
    let before = state();
    Run::of(a.dir("src").command(&["sync"]).env("TZ", "XYZ-9").env("GIT_AUTHOR_NAME", "Someone"), b"").ok();
    assert_eq!((state(), a.join(".git/FETCH_HEAD").exists()), (before, false));
    assert_eq!(texts(&a), ["Ours", "Theirs"]);
    let commit = remote.git(&["cat-file", "commit", REF]);
    let signed =
        |line: &&str| line.contains(" stigmergy-mcp <sync@stigmergy.invalid> ") && line.ends_with(" +0000");
    assert_eq!(commit.lines().filter(signed).count(), 2, "{commit}");
}

#[test]
fn no_credential_path_host_or_claim_leaves() {
    let (remote, [a, b]) = clones();
    let (key, host) = (format!("AKIA{}", "Q7".repeat(8)), Run::of(a.program("uname").arg("-n"), b"").ok());
    let (host, file) = (format!("me@{}", host.trim()), a.absolute("src/b.rs"));
    let secret = leave(&a, "Deploy", &["--tag", &key]);
    leave(
        &a,
        &format!("See {file}"),
        &["--agent", &host, "--metadata", &json!({&file: [a.home().join("x")]}).to_string()],
    );
    a.run(&["deposit", &remote.absolute("config"), "Outside"]).ok();
    a.run(&["claim", "src", "--action", "Claimed work"]).ok();
    let said = sync(&a);
    assert_has(&said, &format!("Held back:\n  {}  src/a.rs:1  it seems to hold a credential", &secret[..6]));
    assert_has(&said, "its area is outside the repository");
    assert_lacks(&said, &key);
    let sent = remote.git(&["log", "-p", REF]);
    for private in [&key, a.path.parent().unwrap().to_str().unwrap(), "holder", "Claimed work", "Outside"] {
        assert_lacks(&sent, private);
    }
    assert!(host == "me@localhost" || !sent.contains(&host), "{sent}");
    sync(&b);
    assert_eq!(
        (&texts(&b)[..], &notes(&b)[0]["metadata"]),
        (&["See src/b.rs".to_owned()][..], &json!({"src/b.rs": ["~/x"]}))
    );
    sync(&a);
    assert!(texts(&a).contains(&format!("See {file}")));
}

#[test]
fn the_first_format_is_read_and_a_newer_one_is_refused() {
    let (remote, [a]) = clones();
    let sample = |name| {
        (
            name,
            fs::read_to_string(format!("{}/tests/fixtures/sync-1/{name}", env!("CARGO_MANIFEST_DIR")))
                .unwrap(),
        )
    };
    let files = ["format", "notes.jsonl", "tombstones.jsonl"].map(sample);
    publish(&remote, &files);
    a.pipe(&["import", "-"], note_with(json!({"id": "977001f2-3a4b-4c5d-8e6f-708192a3b4c5"}))).ok();
    sync(&a);
    assert_eq!(a.run(&["export"]).ok(), files[1].1.replace(r#","pinned":true"#, ""));

    leave(&a, "New", &[]);
    for (version, message) in [("2\n", "format 2, which is newer"), ("", "not written by stigmergy-mcp")] {
        publish(&remote, &[("format", version.to_owned())]);
        let tip = remote.git(&["rev-parse", REF]);
        a.run(&["sync"]).fails(1, message);
        assert_eq!(remote.git(&["rev-parse", REF]), tip);
    }
}

#[test]
fn what_arrives_is_held_to_the_limits() {
    let (remote, [a]) = clones();
    a.pipe(&["import", "-"], note_with(json!({"id": "ours", "action": "Ours"}))).ok();
    let bad = [
        json!({"action": "x".repeat(17_000)}),
        json!({"action": "a\0b"}),
        json!({"tags": vec!["t"; 65]}),
        json!({"intensity": 2}),
        json!({"decay_hours": -1}),
        json!({"area": "../../etc/passwd"}),
        json!({"area": a.absolute("src/a.rs")}),
        json!({"id": "\u{1b}[2J"}),
        json!({"id": "123456"}),
        json!({"head": "--output=x"}),
        json!({"id": "later", "reinforced_at": "2999-01-01T00:00:00Z"}),
    ];
    let taken = [
        json!({"action": "Fine\u{1b}[2J\u{9b}", "holder": "someone"}),
        json!({"id": "ours", "action": "Rewritten", "reinforced_at": "2026-01-02T00:00:00Z"}),
    ];
    let lines = String::from_iter(bad.iter().chain(&taken).cloned().map(note_with)) + "not JSON\n";
    publish(&remote, &[("format", "1".into()), ("notes.jsonl", lines), ("tombstones.jsonl", "[]\n".into())]);
    assert_lacks(&a.run(&["sync", "--dry-run"]).ok(), "\u{9b}");
    leave(&a, "New", &[]);
    assert_eq!(a.json(&["sync"])["skipped"].as_array().unwrap().len(), bad.len() + 2);
    assert_eq!(texts(&a), ["Fine\u{1b}[2J\u{9b}", "New", "Ours"]);
    assert_lacks(&a.run(&["export"]).ok(), "someone");
    assert_has(&remote.git(&["show", &format!("{REF}:notes.jsonl")]), "2999");

    publish(&remote, &[("notes.jsonl", "{}\n".repeat(50_001))]);
    a.run(&["sync"]).fails(1, "more than 50000 lines");
}

#[test]
fn a_person_runs_the_first_sync_to_each_remote() {
    let (remote, [a]) = clones();
    let by_agent = |arguments: &[&str]| crate::pins::in_agents_shell(&a, arguments, "");
    by_agent(&["sync"]).fails(1, "only a person");
    sync(&a);
    assert_eq!(remote.git(&["for-each-ref", REF]), "");
    leave(&a, "An unfixed hole", &[]);
    assert_has(&by_agent(&["sync"]).ok(), "1 new note");

    a.git(&["init", "-q", "--bare", "../other.git"]);
    a.git(&["remote", "set-url", "origin", "../other.git"]);
    by_agent(&["sync"]).fails(1, "only a person");
    assert_has(&by_agent(&["sync", "--dry-run"]).ok(), "Would send");
    assert_eq!(a.git(&["ls-remote", "origin"]), "");
}

/// To a clock that is years ahead, the remote looks as it does here: all was written long ago, and has faded.
#[test]
fn the_remote_loses_only_what_had_faded_by_a_sync_that_is_a_week_old() {
    let (remote, [a]) = clones();
    let note = |id, created_at| note_with(json!({"id": id, "created_at": created_at, "decay_hours": 168}));
    let tombstone = |id, expires_at: i64| {
        format!("{}\n", json!({"id": id, "ended_at": 1, "restored_at": 0, "expires_at": expires_at}))
    };
    let scratch = remote.dir("../scratch");
    scratch.write("format", "1");
    scratch.write("notes.jsonl", note("was-live", "2020-06-01") + &note("had-faded", "2019-01-01"));
    scratch
        .write("tombstones.jsonl", tombstone("was-needed", 1_620_000_000_000) + &tombstone("had-expired", 2));
    scratch.git(&["init", "-q"]);
    scratch.git(&["add", "-A"]);
    let mut commit = scratch.program("git");
    commit.args([
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.invalid",
        "commit",
        "-qm",
        "Exchange notes",
    ]);
    Run::of(commit.env("GIT_COMMITTER_DATE", "2020-06-02T00:00:00Z"), b"").ok();
    scratch.git(&["push", "-q", "../remote.git", &format!("HEAD:{REF}")]);
    for text in ["First", "Second"] {
        leave(&a, text, &[]);
        sync(&a);
    }
    let kept = remote.git(&["grep", "-e", "was-", "-e", "had-", REF]);
    assert_eq!((kept.matches("was-").count(), kept.matches("had-").count()), (2, 0), "{kept}");
}
