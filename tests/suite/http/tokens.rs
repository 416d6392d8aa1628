use serde_json::json;

use super::{Replica, note};
use crate::support::{Dir, assert_has, assert_lacks, column, on_each_database};

fn create(dir: &Dir, args: &[&str]) -> String {
    let printed = dir.run(&[&["token", "create"], args].concat()).ok();
    assert_eq!(printed.split_whitespace().count(), 1);
    printed.trim().to_owned()
}

on_each_database!(the_first_token_closes_a_server_for_good, |database| {
    let repo = &database.repo();
    let (asked, unasked) = (Replica::start(repo, &[]), Replica::start(repo, &[]));
    assert_eq!(asked.sense(None).status, 200);
    let token = create(repo, &["ci"]);
    repo.run(&["token", "create", "ci"]).fails(1, "exists");
    assert_eq!(asked.sense(Some(&token)).status, 200);
    assert_has(&asked.sense(None).head, "www-authenticate: bearer");
    for wrong in [None, Some(""), Some("wrong"), Some(&token[..token.len() - 1]), Some("stig_999999_a")] {
        assert_eq!(asked.sense(wrong).status, 401, "{wrong:?}");
    }
    let listed = repo.json(&["token", "list"]);
    assert_eq!(column(&listed, "name"), ["ci"]);

    repo.run(&["token", "revoke", "ci"]).ok();
    repo.run(&["token", "revoke", "ci"]).fails(1, "token list");
    for replica in [&asked, &unasked, &Replica::start(repo, &[])] {
        assert_eq!((replica.sense(Some(&token)).status, replica.sense(None).status), (401, 401));
    }
    let logs: String = asked.log.try_iter().map(|entry| entry.to_string()).collect();
    assert_has(&logs, r#""token":"ci""#);
    assert_lacks(&format!("{logs}{listed}"), &token[10..40]);
    assert_eq!(asked.sense(Some(&create(repo, &["ci"]))).status, 200);
});

#[test]
fn only_a_hash_is_stored() {
    let dir = Dir::plain();
    let token = create(&dir, &["a-name-to-find"]);
    let read = |name| std::fs::read(dir.join(name)).unwrap_or_default();
    let stored =
        String::from_utf8_lossy(&["stigmergy.db", "stigmergy.db-wal"].map(read).concat()).into_owned();
    assert!(stored.contains("a-name-to-find") && !stored.contains(&token[10..40]));
}

#[test]
fn without_a_token_only_loopback_is_served() {
    // It is refused before any socket is opened.
    Dir::plain().run(&["serve", "--http", "0.0.0.0:0"]).fails(1, "token create");
    Dir::plain().run(&["serve", "--http", "0", "--allow-host", "notes.test"]).fails(1, "token create");
}

#[test]
fn a_proxys_caller_needs_a_token_even_once_the_store_has_lost_them() {
    let (dir, call) = (Dir::plain(), super::message("sense_environment", json!({"area": "."})));
    let open = Replica::start(&dir, &[]);
    for header in ["X-Forwarded-For", "X-Forwarded-Host", "CF-Connecting-IP"] {
        assert_eq!(open.send("POST /mcp", &[(header, "192.0.2.1")], &call).status, 401);
    }
    assert_eq!(open.sense(None).status, 200);

    create(&dir, &["ci"]);
    let proxied = Replica::start(&dir, &["--allow-host", "notes.test"]);
    dir.run(&["deposit", "a", "Private", "--db", "saved.db"]).ok();
    std::fs::rename(dir.join("saved.db"), dir.join("stigmergy.db")).unwrap();
    assert_eq!(proxied.send("POST /mcp", &[("Host", "notes.test")], &call).status, 401);
}

on_each_database!(a_read_only_token_changes_nothing, |database| {
    let repo = &database.repo();
    let id = repo.json(&["deposit", "src/a.rs", "Slow"])["id"].clone();
    let (token, before) = (create(repo, &["viewer", "--read-only"]), repo.export());
    let replica = Replica::start(repo, &[]);
    assert_has(&replica.sense(Some(&token)).block(0), "Slow");
    for (tool, arguments) in [
        ("deposit_trace", note("a")),
        ("reinforce_trace", json!({"trace_id": id, "delta": -1})),
        ("claim_area", json!({"area": "a", "agent_id": "a"})),
        ("claim_area", json!({"area": "a", "agent_id": "a", "release": true})),
    ] {
        assert_has(&replica.call(Some(&token), tool, arguments).block(0), "read-only");
    }
    assert_eq!(repo.export(), before);
});

on_each_database!(a_holder_is_a_name_and_a_token_on_every_replica, |database| {
    let repo = &database.repo();
    let (ours, theirs) = (create(repo, &["ours"]), create(repo, &["theirs"]));
    let (first, second) = (Replica::start(repo, &[]), Replica::start(&repo.worktree("other"), &[]));
    let claim = |replica: &Replica, token: &str, name: &str, release: bool| {
        replica
            .call(Some(token), "claim_area", json!({"area": "src", "agent_id": name, "release": release}))
            .block(0)
    };
    assert_has(&claim(&first, &ours, "claude", false), r#""granted":true"#);
    assert_has(&claim(&second, &ours, "claude", false), r#""granted":true"#);
    assert_has(&claim(&first, &ours, "codex", false), r#""granted":false"#);
    assert_has(&claim(&first, &theirs, "claude", false), r#""granted":false"#);
    assert_eq!(claim(&first, &theirs, "claude", true), r#"{"released":[]}"#);
    assert_eq!(claim(&second, &ours, "claude", true), r#"{"released":["src"]}"#);
});

#[cfg(all(unix, feature = "postgres"))]
#[test]
#[ignore = "needs PostgreSQL"]
fn a_token_leads_to_its_own_project_only() {
    let url = crate::postgres::empty_database();
    let dir = Dir::plain();
    let [a, b] = ["a", "b"].map(|project| create(&dir, &["ci", "--db", &url, "--project", project]));
    let (all, only_a) =
        (Replica::start(&dir, &["--db", &url]), Replica::start(&dir, &["--db", &url, "--project", "a"]));
    all.call(Some(&a), "deposit_trace", note("src/a.rs")).block(0);
    assert_has(&only_a.sense(Some(&a)).block(0), "Flaky");
    assert_eq!(all.sense(Some(&b)).block(0), "[]");
    assert_eq!(only_a.sense(Some(&b)).status, 401);
    let renumbered = b.replacen("stig_2_", "stig_1_", 1);
    for wrong in [None, Some(renumbered.as_str()), Some("stig_999_a"), Some("stig_-9223372036854775808_a")] {
        assert_eq!(all.sense(wrong).status, 401, "{wrong:?}");
    }
}
