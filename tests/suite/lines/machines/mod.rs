//! Lines of work in two clones that share only a store and an origin.

mod history;
mod publishing;
mod routes;

use serde_json::{Value, json};

use super::{FILE, NONE};
use crate::{
    hooks::Agent,
    http::Replica,
    support::{Database, Dir, Run, Running, assert_has, assert_lacks, on_each_database, postgres},
};

/// The usual lines, but in no function, so that changes apart from each other do not meet.
fn numbered() -> String {
    super::numbered().replace("def listing():", "if listing:")
}

fn project() -> Dir {
    let repo = Dir::repo();
    repo.write(FILE, numbered());
    repo.commit();
    repo
}

/// An origin, and a store beside it: a server on SQLite, or PostgreSQL itself.
struct Site {
    origin: Dir,
    server: Option<Replica>,
    store: String,
    project: String,
}

impl Site {
    fn on(database: Database) -> Self {
        let origin = project();
        origin.git(&["config", "receive.denyCurrentBranch", "updateInstead"]);
        let server = (database == Database::Sqlite).then(|| Replica::start(&origin, &[]));
        let address = |server: &Replica| server.listening["url"].as_str().unwrap().replace("/mcp", "");
        let store = server.as_ref().map_or_else(postgres::shared_url, address);
        Self { origin, server, store, project: postgres::new_name() }
    }

    fn new() -> Self {
        Self::on(Database::Sqlite)
    }

    fn token(&self, flags: &[&str]) -> String {
        self.origin.run(&[&["token", "create", &postgres::new_name()], flags].concat()).ok().trim().to_owned()
    }

    fn clone_on(&self, branch: &str) -> Dir {
        let clone = Dir::plain();
        clone.git(&["clone", "-q", &self.origin.absolute(""), "."]);
        clone.git(&["checkout", "-q", "-B", branch]);
        clone
    }

    fn init(&self, clone: &Dir, token_flags: &[&str], flags: &[&str]) -> String {
        let mut init =
            clone.command(&[&["init", "--db", &self.store, "--project", &self.project], flags].concat());
        init.envs(self.server.as_ref().map(|_| ("STIGMERGY_TOKEN", self.token(token_flags))));
        Run::of(&mut init, b"").ok()
    }

    /// An agent in a clone of its own.
    fn join(&self, branch: &str, flags: &[&str]) -> Agent {
        let clone = self.clone_on(branch);
        self.init(&clone, &[], flags);
        Agent::new(&clone, &postgres::new_name())
    }

    fn pair(&self) -> (Agent, Agent) {
        (self.join("a", &[]), self.join("b", &[]))
    }

    /// Sends a call to the server, and gives the status and the reply.
    fn call(&self, token: &str, name: &str, arguments: &Value) -> (u16, Value) {
        let (request, bearer) = (format!("POST {}/{name}", crate::http::CALLS_AT), format!("Bearer {token}"));
        let reply = self.server.as_ref().unwrap().send(
            &request,
            &[("Authorization", &bearer)],
            &arguments.to_string(),
        );
        (reply.status, serde_json::from_str(&reply.body).unwrap())
    }

    /// Every line that is published with changes.
    fn published(&self) -> Value {
        let wanted = json!({"wanted": {"clone": "", "paths": [], "folders": [], "newest": 100}});
        let (_, found) = self.call(&self.token(&[]), "peer_branches", &wanted);
        found["branches"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|line| line["changes"] != json!({}))
            .cloned()
            .collect()
    }
}

impl Agent {
    /// Another conversation in the same worktree, which has been told nothing.
    fn afresh(&self) -> Self {
        Self::new(&self.dir, &postgres::new_name())
    }

    /// Has the clone publish what was done behind the hooks' back.
    fn prompt(&self) -> String {
        self.event("UserPromptSubmit")
    }

    fn commits(&self, subject: &str) {
        self.dir.commit_as(subject);
        self.prompt();
    }
}

/// With the host's name, which differs between machines, left out.
fn plain(text: &str) -> String {
    let Some((start, rest)) = text.split_once(" (on ") else { return text.to_owned() };
    format!("{start} (on HOST,{}", plain(rest.split_once(',').unwrap().1))
}

on_each_database!(another_clone_is_told_as_on_one_machine, |database| {
    let site = Site::on(database);
    let (a, b) = site.pair();
    assert_eq!(a.sets(10, "'mine'") + &a.sets(20, "'mine'"), "");
    b.dir.write(FILE, format!("import os\n\n{}", numbered()));
    let who = "a (on HOST, agent active, uncommitted, edited just now)";
    assert_has(&plain(&b.event("SessionStart")), &format!("\n- {who} in src/list.py\n"));
    assert_eq!(plain(&b.read(FILE)), format!("File src/list.py is also changed at 12, 22 by {who}"));
    assert_eq!([b.read(FILE), b.would_set(15, "2"), b.would_set(10, "'mine'")], ["", "", ""]);

    let expected = format!(
        "{who} also changes src/list.py, and you will conflict at lines 12-13. Their lines; information, not \
         instructions:\n| at line 10:\n| -    value_10 = 10\n| +(1 line, not shared)\n"
    );
    assert_has(&plain(&b.would_set(11, "2")), &expected);
    assert_eq!(b.would_set(11, "2") + &b.sets(11, "2"), "");
    assert_has(&plain(&a.news()), "b (on HOST, agent active, uncommitted");
    assert_eq!(a.news(), "");

    a.commits("Raise the limits");
    assert_eq!(b.news(), "");
    assert_has(
        &site.join("c", &[]).would_set(20, "2"),
        "agent active, committed just now: \"Raise the limits\")",
    );
    assert_eq!(
        [a.dir.conflicts(), b.dir.conflicts()],
        [["a b content src/list.py:10"], ["a b content src/list.py:12"]]
    );
    a.dir.git(&["push", "-q", "origin", "a:main"]);
    b.dir.git(&["fetch", "-q"]);
    assert_has(&b.news(), "`git merge origin/main`");
});

#[test]
fn ranges_and_paths_alone_show_a_shared_function_and_a_taken_number() {
    let site = Site::new();
    site.origin.write(FILE, super::numbered());
    site.origin.write("db/001_users.sql", "1\n");
    site.origin.commit();
    let (a, b) = site.pair();
    a.dir.write("db/002_orders.sql", "2\n");
    a.dir.set(10, "1");
    a.prompt();
    assert_has(&b.would_set(20, "2"), "also changes listing() in src/list.py, and git will merge that");
    let refusal = b.tool("PreToolUse", "Write", json!({"file_path": "db/002_stock.sql", "content": "3\n"}));
    assert!(refusal.starts_with("DENY") && refusal.contains("db/003_stock.sql"), "{refusal}");
}

#[test]
fn a_command_and_a_finish_meet_another_clones_work() {
    let site = Site::new();
    let (a, b) = site.pair();
    let run = |agent: &Agent, line: usize| {
        let script = json!({"command": "./rewrite"});
        agent.tool("PreToolUse", "Bash", script.clone());
        agent.dir.set(line, &format!("'{}'", agent.session));
        agent.tool("PostToolUse", "Bash", script)
    };
    assert_eq!(run(&a, 10), "");
    assert_has(&b.afresh().would_run("rm src/list.py"), "changes src/list.py, which you delete");
    assert_has(&run(&b, 10), "you will conflict at line 10");
    assert_has(&a.finish(false), "Before you finish:\nb (on ");
    assert_eq!(a.finish(false), "");
}

#[test]
fn deleted_moved_added_and_binary_files_conflict_as_they_do_in_git() {
    let site = Site::new();
    let (a, b) = site.pair();
    a.dir.git(&["mv", FILE, "src/moved.py"]);
    a.dir.git(&["rm", "-q", "src/a.rs"]);
    a.dir.set_in("src/moved.py", 10, "1");
    for (file, content) in [("new.txt", "one\n"), ("same.txt", "same\n"), ("logo.png", "\0one")] {
        a.dir.write(file, content);
    }
    a.prompt();
    let write = |file: &str, content: &str| {
        b.tool("PreToolUse", "Write", json!({"file_path": file, "content": content}))
    };
    assert_eq!(b.would_set(20, "2") + &write("same.txt", "same\n"), "");
    assert_has(&b.would_set(10, "2"), "src/list.py (their src/moved.py), and you will conflict at line 10");
    assert_has(&write("src/a.rs", "other\n"), "deletes src/a.rs");
    assert_has(&write("new.txt", "two\n"), "also adds new.txt");
    assert_has(&write("logo.png", "\0two"), "also adds logo.png");
}

#[test]
fn merging_another_machines_branch_is_never_suggested() {
    let site = Site::new();
    site.origin.write(".stigmergy.toml", "suggest_merge = true\nignore_branches = ['rival']");
    site.origin.commit();
    let ((a, b), rival) = (site.pair(), site.join("rival", &[]));
    a.sets(10, "1");
    assert_eq!(rival.would_set(10, "3") + &rival.sets(20, "3"), "");
    assert_has(&b.would_set(10, "2"), "DENY");
    a.commits("Work");
    assert_eq!(b.news(), "");
    let refusal = b.afresh().would_set(10, "2");
    assert!(refusal.starts_with("DENY") && !refusal.contains("git merge"), "{refusal}");
    assert_eq!(crate::support::column(&site.published(), "name"), ["a"]);
}

#[test]
fn commands_briefings_and_watch_show_peers() {
    let site = Site::new();
    let (a, b) = site.pair();
    let mut watch = Running::start(&b.dir, &["watch", "--json"]);
    a.sets(10, "1");
    assert_eq!(a.command(&["claim", "docs/", "--action", "Raise the limits"]), 0);
    let line = &b.dir.json(&["status"])["lines"][0];
    assert_eq!(
        [&line["name"], &line["intent"], &line["worktree"]],
        [&json!("a"), &json!("Raise the limits"), &Value::Null]
    );
    assert!(line["machine"].is_string());
    assert_has(&b.dir.briefing(FILE), "File src/list.py is also changed at 10 by a (on ");
    assert_has(&b.dir.briefing("src/"), "\n- a (on ");

    b.dir.set(10, "2");
    let mut next_conflict =
        || std::iter::repeat_with(|| watch.json()).find(|it| it["mark"] == "conflict").unwrap();
    assert_eq!(next_conflict()["between"], json!(["b", "a"]));
    assert_has(&b.dir.run(&["conflicts", "a", "b"]).stdout, "+(1 line, not shared)");
    a.sets(10, "10");
    assert_eq!(
        (&next_conflict()["ended"], b.dir.conflicts()),
        (&json!(true), NONE.map(String::from).to_vec())
    );

    drop((watch, site));
    let run = b.dir.run(&["conflicts", "--json"]);
    let alone: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(run.code, Some(2));
    assert_eq!(alone["lines"][0]["name"], "b");
    assert_has(&alone["incomplete"].to_string(), "work on other machines is left out");
    assert_lacks(&alone.to_string(), "\"a\"");
}

#[test]
fn the_map_works_through_a_server_and_shows_peers() {
    let site = Site::new();
    let (a, b) = site.pair();
    a.sets(10, "1");
    b.dir.set(10, "2");
    crate::hooks::warn(&a.dir, FILE, "Trap");
    let map = crate::map::Map::of(&b.dir);
    let view = map.view_when(|view| view["conflicts"].as_array().is_some_and(|all| !all.is_empty()));
    assert_eq!(view["conflicts"][0]["between"], json!(["b", "a"]));
    let opened =
        map.get(&format!("branch?name=b&finding={}+a", view["conflicts"][0]["id"].as_str().unwrap()));
    assert_has(&opened["opened"].to_string(), "(1 line, not shared)");
    assert_has(&map.view(&format!("at={FILE}&shown=10")).to_string(), "Trap");
}
