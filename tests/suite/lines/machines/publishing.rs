//! What leaves a clone, and when.

use std::fs;

use serde_json::{Value, json};

use super::Site;
use crate::{
    hooks::Agent,
    lines::{FILE, hooked, setting},
    support::{Dir, Run, assert_has, assert_lacks, column, on_each_database},
};

impl Site {
    /// All that the store holds, as text.
    fn dump(&self) -> String {
        if self.server.is_some() {
            let files =
                ["stigmergy.db", "stigmergy.db-wal"].map(|file| fs::read(self.origin.join(file)).unwrap());
            return String::from_utf8_lossy(&files.concat()).into_owned();
        }
        Run::of(self.origin.program("pg_dump").args(["--data-only", &self.store]), b"").ok()
    }
}

/// Does all that could carry code or a plan to the store, each with the word in it.
fn work(agent: &Agent, word: &str) {
    agent.event("SessionStart");
    agent.tool(
        "PostToolUse",
        "TodoWrite",
        json!({"todos": [{"content": format!("plan {word}"), "status": "in_progress"}]}),
    );
    agent.would_set(10, word);
    agent.sets(10, &format!("'code {word}'"));
    agent.dir.write("new.txt", format!("new {word}\n"));
    agent.edited("new.txt");
    agent.send("UserPromptSubmit", json!({"prompt": format!("prompt {word}")}));
}

on_each_database!(code_and_plans_leave_only_a_clone_that_shares_them, |database| {
    let site = Site::on(database);
    let (private, open, reader) =
        (site.join("a", &[]), site.join("b", &["--share-lines"]), site.join("c", &[]));
    let [secret, shared] = [(); 2].map(|()| crate::support::postgres::new_name());
    work(&private, &secret);
    work(&open, &shared);
    open.dir.write(".git/info/exclude", "ignored.txt");
    open.dir.write("ignored.txt", &secret);
    open.dir.write("src/a.rs", format!("{secret} ghp_{}\n", "a1B2".repeat(9)));
    open.dir.write(".env.local", &secret);
    open.edited("ignored.txt");
    open.prompt();

    let told = reader.would_set(10, "2");
    for part in [&format!("+    value_10 = 'code {}", &shared[..8]), ": \"plan test_", "(1 line, not shared)"]
    {
        assert_has(&told, part);
    }
    let dump = site.dump();
    assert!(dump.contains(&format!("code {shared}")) && dump.contains(&format!("plan {shared}")));
    assert!(!dump.contains(&secret) && !dump.contains(&format!("prompt {shared}")));

    assert_has(&site.init(&open.dir, &[], &[]), "are sent too");
    assert_has(&site.init(&open.dir, &[], &["--no-share-lines"]), "No code is sent");
    assert_eq!(reader.dir.line_names(), ["a"]);
    open.prompt();
    assert_eq!(reader.dir.line_names(), ["a", "b"]);
    assert_lacks(&reader.afresh().would_set(10, "2"), "test_");
    private.dir.run(&["uninstall"]).ok();
    assert_eq!(reader.dir.line_names(), ["b"]);
});

#[test]
fn ignored_files_and_branches_and_a_token_in_a_subject_stay_on_their_machine() {
    let site = Site::new();
    site.origin.write(".stigmergy.toml", "ignore_branches = ['unannounced-*']");
    site.origin.write(".gitignore", "salaries.csv\n");
    site.origin.commit();
    let (agent, token) = (site.join("a", &[]), format!("ghp_{}", "a1B2".repeat(9)));
    agent.dir.write("salaries.csv", "1\n");
    agent.edited("salaries.csv");
    agent.sets(10, "1");
    agent.commits(&format!("Log in with {token}"));
    let private = Agent::new(&agent.dir.worktree("unannounced-merger"), "private");
    private.event("SessionStart");
    private.sets(20, "1");
    private.dir.run(&["deposit", FILE, "Slow"]).ok();
    let dump = site.dump();
    assert_has(&dump, "src/list.py");
    for kept_back in ["salaries", "unannounced", &token] {
        assert!(!dump.contains(kept_back), "{kept_back}");
    }
}

#[test]
fn only_news_is_published_and_undone_work_is_withdrawn() {
    let site = Site::new();
    let (a, b) = site.pair();
    a.sets(10, "1");
    let first = site.published();
    assert_eq!(first[0]["changes"][FILE]["base"], a.dir.git(&["rev-parse", &format!("HEAD:{FILE}")]).trim());
    a.event("SessionStart");
    assert_eq!(a.read(FILE) + &a.prompt(), "");
    assert_eq!(site.published(), first);
    a.sets(10, "10");
    assert_eq!((site.published(), b.would_set(10, "2")), (json!([]), String::new()));

    // A branch without a worktree, and a worktree without an agent.
    a.dir.set(10, "1").commit();
    a.dir.git(&["checkout", "-q", "main"]);
    let unattended = a.dir.worktree("unattended");
    unattended.set(20, "1");
    a.afresh().event("SessionStart");
    assert_eq!(b.dir.line_names(), ["a", "unattended"]);
    assert_eq!(a.dir.line_names(), ["a", "unattended"]);
    a.dir.git(&["branch", "-q", "-D", "a"]);
    a.dir.git(&["worktree", "remove", "--force", "../unattended"]);
    a.news();
    assert_eq!(site.published(), json!([]));
}

#[test]
fn an_edit_made_while_the_store_was_out_of_reach_is_published_at_the_next_event() {
    let site = Site::new();
    let (a, b) = site.pair();
    a.event("SessionStart");
    let settings = ".git/stigmergy/settings.json";
    let saved = std::fs::read_to_string(a.dir.join(settings)).unwrap();
    a.dir.write(settings, saved.replace("stig_", "stig_wrong"));
    a.dir.set(10, "1");
    let edit = json!({"hook_event_name": "PostToolUse", "session_id": a.session, "tool_name": "Edit", "tool_input": {"file_path": FILE}});
    assert_has(&a.dir.pipe(&["hook", "claude"], edit.to_string()).stdout, "could not check");
    a.dir.write(settings, saved);
    a.news();
    assert_has(&b.would_set(10, "2"), "you will conflict");
}

#[test]
fn a_clone_from_an_older_init_publishes_after_its_next() {
    let site = Site::new();
    let (a, b) = site.pair();
    let mut settings: Value =
        serde_json::from_slice(&fs::read(a.dir.join(".git/stigmergy/settings.json")).unwrap()).unwrap();
    settings.as_object_mut().unwrap().remove("publishes").unwrap();
    a.dir.write(".git/stigmergy/settings.json", settings.to_string());
    a.sets(10, "1");
    assert_eq!(site.published(), json!([]));
    assert_has(&b.would_set(20, "2"), "EDITED by");
    assert_has(&a.dir.run(&["doctor"]).stdout, "does not publish its branches");
    assert_has(&a.dir.run(&["init"]).ok(), "Hooks publish this clone's branches");
    a.news();
    assert_eq!(b.afresh().would_set(20, "2"), "");
    assert_eq!(column(&site.published(), "name"), ["a"]);
}

#[test]
fn a_cloud_agent_takes_part_with_two_variables() {
    let site = Site::new();
    let (member, cloud, token) = (site.join("a", &[]), site.clone_on("cloud"), site.token(&[]));
    let hook = |event: &str, line: usize| {
        let payload = json!({"session_id": "s", "hook_event_name": event, "tool_name": "Edit", "tool_input": setting(line, "1")});
        let mut hook = cloud.command(&["hook", "claude"]);
        Run::of(
            hook.env("STIGMERGY_DB_PATH", &site.store).env("STIGMERGY_TOKEN", &token),
            payload.to_string().as_bytes(),
        )
        .ok()
    };
    cloud.set(10, "1");
    hook("PostToolUse", 10);
    assert_has(&member.would_set(10, "2"), "cloud (on ");
    member.sets(20, "2");
    assert_has(&hook("PreToolUse", 20), "a (on ");
}

#[test]
fn a_clones_own_file_is_sent_nothing() {
    let (repo, a, _) = hooked();
    Agent::new(&a, "agent-a").sets(10, "1");
    let store = rusqlite::Connection::open(repo.join("stigmergy.db")).unwrap();
    assert_eq!(store.query_row("SELECT count(*) FROM work_lines", [], |row| row.get(0)), Ok(0));
    Dir::repo().run(&["init", "--share-lines"]).fails(2, "needs a store that other machines share");
}

#[test]
fn a_line_too_large_to_publish_is_cut_and_others_are_told() {
    let site = Site::new();
    let (a, b) = site.pair();
    (0..1100).for_each(|file| a.dir.write(&format!("made/{file}.txt"), "made\n"));
    a.dir.commit();
    // Each event continues where time ended the last.
    let is_done = |_: &usize| {
        a.sets(10, "1");
        site.published()[0]["changes"].as_object().is_some_and(|changes| changes.len() == 1000)
    };
    (0..50).find(is_done).unwrap();
    assert_has(&b.read("src/a.rs"), "only a part of a on another machine is known");
    assert_has(&b.would_set(10, "2"), "EDITED by");
    assert_has(&b.would_set(10, "2"), "you will conflict");
}

#[cfg(unix)]
#[test]
fn two_containers_with_one_name_and_path_are_two_clones() {
    let site = Site::new();
    let first = site.join("a", &[]);
    // The second starts from an image that was taken after `init`, and then takes the first one's path.
    Run::of(first.dir.program("cp").args(["-R", ".", "../image"]), b"").ok();
    first.sets(10, "1");
    first.dir.run(&["claim", "docs/", "--agent", "claude"]).ok();
    fs::rename(&first.dir.path, first.dir.path.with_file_name("first")).unwrap();
    fs::rename(first.dir.path.with_file_name("image"), &first.dir.path).unwrap();

    let second = first.afresh();
    assert_eq!(second.dir.run(&["claim", "docs/", "--agent", "claude"]).code, Some(1));
    assert_eq!(second.would_set(20, "2"), "");
    assert_has(&second.would_set(10, "2"), "a@");
}
