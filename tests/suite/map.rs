//! The map's server. The page itself is tested in a browser, in `tests/map`.
//!
//! `scripts/test` runs the tests that use `two_worktrees` on PostgreSQL too.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    hooks::{Agent, two_worktrees, warn},
    support::{Dir, Run, Running, assert_has, assert_lacks, column},
};

pub struct Map {
    process: Running,
    host: String,
}

impl Map {
    pub fn of(dir: &Dir) -> Self {
        Self::start(dir, &["map"])
    }

    fn start(dir: &Dir, command: &[&str]) -> Self {
        Self::spawn(&mut dir.command(command))
    }

    fn spawn(command: &mut std::process::Command) -> Self {
        let mut process = Running::spawn(command.args(["--no-open", "--addr", "0", "--json"]));
        let host = process.json()["url"].as_str().unwrap().replace("http://", "").replace('/', "");
        Self { process, host }
    }

    fn send(&self, request: &str, headers: &[String], body: &str) -> String {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let (headers, size) = (headers.join("\r\n"), body.len());
        let message = format!(
            "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {size}\r\n\r\n{body}"
        );
        stream.write_all(message.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    pub fn get(&self, path: &str) -> Value {
        let response = self.send(&format!("GET /api/{path}"), &[format!("Host: {}", self.host)], "");
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).expect(&response)
    }

    pub fn view(&self, query: &str) -> Value {
        self.get(&format!("view?pixels=700000&{query}"))
    }

    fn briefing(&self, query: &str) -> String {
        self.get(&format!("briefing?{query}"))["text"].as_str().unwrap().to_owned()
    }

    /// The listing and the forecast follow the disk in the background.
    pub fn view_when(&self, holds: impl Fn(&Value) -> bool) -> Value {
        let views = (0..1200).map(|_| self.view("")).inspect(|_| thread::sleep(Duration::from_millis(50)));
        views.into_iter().find(holds).expect("the view never came")
    }

    fn act(&self, deed: Value) -> String {
        let host = &self.host;
        let headers = [
            format!("Host: {host}"),
            format!("Origin: http://{host}"),
            "Content-Type: application/json".into(),
        ];
        self.send("POST /api/act", &headers, &deed.to_string())
    }
}

/// A line for `import`.
pub fn record(area: &str, action: &str, kind: &str) -> String {
    let (id, now) = (uuid::Uuid::new_v4().to_string(), jiff::Timestamp::now().to_string());
    let trace = json!({"id": id, "area": area, "action": action, "agent_id": "a", "trace_type": kind, "created_at": now});
    format!("{trace}\n")
}

fn is_compared(view: &Value) -> bool {
    view["branches"]["ages"].as_array().unwrap().iter().all(Value::is_number)
}

fn tiles(tile: &Value) -> Vec<&Value> {
    let children = tile["children"].as_array().into_iter().flatten();
    [tile].into_iter().chain(children.flat_map(tiles)).collect()
}

#[track_caller]
fn tile<'a>(view: &'a Value, path: &str) -> &'a Value {
    tiles(&view["tiles"]).into_iter().find(|tile| tile["path"] == path).expect(path)
}

#[test]
fn it_listens_on_loopback_only_and_explains_a_busy_port() {
    let repo = Dir::repo();
    for address in ["0.0.0.0:0", "[::]:0"] {
        repo.run(&["map", "--no-open", "--addr", address]).fails(2, "loopback only");
    }
    repo.run(&["map", "--no-open", "--addr", "nonsense"]).fails(2, "give a port");
    repo.run(&["demo", "--no-open"]).fails(2, "--map");
    let map = Map::of(&repo);
    repo.run(&["map", "--no-open", "--addr", &map.host]).fails(1, "choose another with --addr");
}

#[test]
fn only_its_own_page_may_read_and_write() {
    let (repo, _) = two_worktrees();
    warn(&repo, "src/a.rs", "Stays");
    let map = Map::of(&repo);
    let own = format!("Host: {}", map.host);
    let page = map.send("GET /", &[own.clone(), "Sec-Fetch-Site: cross-site".into()], "");
    assert_has(&page, "200 OK");
    assert_has(&page, "content-security-policy: default-src 'none'");
    assert_lacks(&page, "unsafe-");
    for (host, status) in [
        ("localhost:1", "200"),
        ("[::1]", "200"),
        ("site.invalid", "403"),
        ("localhost.invalid", "403"),
        ("127.0.0.1.invalid", "403"),
    ] {
        assert_has(&map.send("GET /", &[format!("Host: {host}")], ""), &format!("HTTP/1.1 {status}"));
    }
    assert_has(&map.send("GET /", &[own.clone(), "Host: site.invalid".into()], ""), "403 Forbidden");
    let deed = json!({"act": "resolve", "id": repo.export()[0]["id"]}).to_string();
    let post = |header: &str| {
        map.send(
            "POST /api/act",
            &[own.clone(), header.into(), "Content-Type: application/json".into()],
            &deed,
        )
    };
    for header in [
        "Origin: http://site.invalid",
        "Origin: null",
        "Origin: http://127.0.0.1:1",
        "Sec-Fetch-Site: cross-site",
    ] {
        assert_has(&map.send("GET /api/view", &[own.clone(), header.into()], ""), "403 Forbidden");
        assert_has(&post(header), "403 Forbidden");
    }
    assert_has(&post("Accept: */*"), "403 Forbidden");
    assert_eq!(repo.export().len(), 1);
    assert_has(&post(&format!("Origin: http://{}", map.host)), "200 OK");
    assert_has(&post(&format!("Origin: http://{}", map.host)), "Trace not found");
}

#[test]
fn each_action_changes_the_store_and_the_pulse() {
    let (repo, other) = two_worktrees();
    other.run(&["claim", "src/a.rs", "--agent", "stuck"]).ok();
    let map = Map::of(&repo);
    let marks_after = |deed: Value| {
        let pulse = map.get("pulse");
        assert_has(&map.act(deed), "200 OK");
        assert_ne!(map.get("pulse"), pulse);
        map.view("at=src/a.rs")["selection"]["marks"].take()
    };
    let marks = marks_after(json!({
        "act": "leave", "area": "src/a.rs", "action": "Mind the Gap", "kind": "danger",
        "intensity": 0.5, "decay_hours": 24, "tags": ["rail"],
    }));
    assert_eq!(column(&marks, "kind"), ["danger", "claim"]);
    assert_eq!(map.view("q=gap&tag=rail&agent=tester")["counts"], json!({"danger": 1, "claim": 0}));
    assert_has(&map.briefing("at=src/a.rs&is_file=true"), "Mind the Gap");
    let id = repo.export()[0]["id"].clone();
    marks_after(json!({"act": "confirm", "id": id}));
    assert!(repo.export()[0]["intensity"].as_f64().unwrap() > 0.65);
    let release = json!({"act": "release", "seq": marks[1]["seq"]});
    assert_eq!(column(&marks_after(release.clone()), "kind"), ["danger"]);
    assert_has(&map.act(release), "already ended");
    assert_eq!(marks_after(json!({"act": "resolve", "id": id})), json!([]));
}

#[test]
fn it_acts_as_the_person_even_when_an_agents_shell_started_it() {
    let (repo, other) = two_worktrees();
    warn(&other, "src/b.rs", "Looked at");
    let agent = Agent::new(&repo, "starter");
    agent.tool("PreToolUse", "Bash", json!({"command": "stigmergy-mcp map --no-open --addr 0 --json"}));
    let map = Map::spawn(repo.command(&["map"]).env("CLAUDE_CODE_SESSION_ID", "starter"));
    let note = json!({"act": "leave", "area": "src/a.rs", "action": "By the person", "kind": "danger", "intensity": 0.5, "decay_hours": 24, "tags": []});
    assert_has(&map.act(note), "200 OK");
    assert_has(&map.briefing("at=src&is_file=false"), "Looked at");
    for file in ["src/a.rs", "src/b.rs"] {
        assert_has(&agent.before_edit(file), "DENY");
    }
}

#[test]
fn a_large_repository_starts_from_the_index_and_then_follows_the_disk() {
    let repo = Dir::repo();
    let blob = repo.git(&["rev-parse", "HEAD:README.md"]);
    let deleted: String = (0..10_000).map(|at| format!("100644 {}\tgone/{at}\n", blob.trim())).collect();
    Run::of(repo.program("git").args(["update-index", "--index-info"]), deleted.as_bytes()).ok();
    repo.write("src/new.rs", "new");
    let map = Map::of(&repo);
    map.view_when(|view| view["tiles"]["files"] == 6);
    assert_eq!(tile(&map.view("in=src"), "src/new.rs")["sort"], "file");
}

#[test]
fn every_sort_of_area_has_a_place_with_or_without_git() {
    let plain = Dir::plain();
    plain.write("src/a.rs", "a");
    plain.write("src/b.rs", "b");
    for dir in [two_worktrees().0, plain] {
        for area in [
            "SRC/A.rs:42",
            "src/later.rs",
            "crate::net::tcp",
            "ticket:42",
            "https://site.invalid/a",
            "../up",
            ".",
        ] {
            warn(&dir, area, "Careful");
        }
        let view = Map::of(&dir).view("");
        for (path, sort) in [
            ("src/a.rs", "file"),
            ("src/later.rs", "absent"),
            ("crate::net::tcp", "topic"),
            ("../up", "topic"),
        ] {
            assert_eq!(
                (&tile(&view, path)["sort"], &tile(&view, path)["all"]["traces"]),
                (&json!(sort), &json!([0, 0, 1]))
            );
        }
        assert_eq!(tile(&view, "src/b.rs")["all"], Value::Null);
        assert_eq!(
            [".", "src", "*"].map(|path| tile(&view, path)["all"]["traces"][2].as_u64().unwrap()),
            [7, 2, 4]
        );
        assert_eq!(tile(&view, ".")["own"]["traces"][2], 1);
    }
}

#[test]
fn paths_start_at_the_root_and_a_moved_file_keeps_its_notes() {
    let (repo, _) = two_worktrees();
    warn(&repo, "src/a.rs", "Follows the file");
    repo.git(&["mv", "src/a.rs", "src/auth/moved.rs"]);
    let map = Map::of(&repo.dir("src/auth"));
    let view = map.view("at=src/auth/moved.rs&in=src/auth/no/such/folder");
    assert_eq!(column(&view["selection"]["marks"], "text"), ["Follows the file"]);
    assert_eq!(
        (&view["selection"]["marks"][0]["drift"], &view["tiles"]["path"]),
        (&Value::Null, &json!("src/auth"))
    );
    assert_has(map.view("at=a%00b")["problem"].as_str().unwrap(), "NUL");
}

#[test]
fn a_crowded_folder_is_summed_and_its_danger_keeps_a_tile() {
    let (repo, _) = two_worktrees();
    let trace = |area: String, kind| record(&area, "Note", kind);
    let mut traces: String = (0..3000).map(|file| trace(format!("src/flat/{file}.rs"), "info")).collect();
    traces += &trace("src/flat/zz.rs".into(), "danger");
    traces += &trace(format!("src/{}x", "d/".repeat(500)), "info");
    repo.pipe(&["import", "-"], traces).ok();
    let view = Map::of(&repo).view("at=src");
    let all = tiles(&view["tiles"]);
    assert!(all.len() < 800, "{}", all.len());
    let leaves = all.iter().filter(|tile| tile["children"].is_null());
    assert_eq!(leaves.filter_map(|tile| tile["all"]["traces"][0].as_u64()).sum::<u64>(), 3001);
    assert_eq!(tile(&view, "src/flat/zz.rs")["all"]["lead"]["kind"], "danger");
    assert_eq!(
        (&view["selection"]["marks"][0]["kind"], &view["selection"]["more"]),
        (&json!("danger"), &json!(2982))
    );
}

#[test]
fn an_agent_is_one_across_its_marks_and_no_rival_to_its_subagent() {
    let (main, _) = two_worktrees();
    let (first, second) = (Agent::new(&main, "aaaa"), Agent::new(&main, "bbbb"));
    first.edited("src/a.rs");
    first.subagent("cccc").edited("src/a.rs");
    first.command(&["claim", "README.md", "--agent", "writer"]);
    let map = Map::of(&main);
    assert_eq!(map.view("")["contested"], json!([]));
    second.edited("src/a.rs");
    let view = map.view("");
    let mut names = column(&view["agents"], "name");
    names.sort_unstable();
    assert_eq!(names, ["claude-bbbb", "claude-cccc", "writer"]);
    assert_eq!(view["tiles"]["all"]["contested"], 1);
    for name in ["writer", "claude-aaaa"] {
        // Those who share the contested file are shown with it.
        assert_eq!(map.view(&format!("agent={name}"))["counts"], json!({"claim": 1, "footprint": 3}));
    }
}

#[cfg(unix)]
#[test]
fn the_demo_has_every_kind_of_mark_and_cleans_up_on_ctrl_c() {
    let dir = Dir::plain();
    let mut map = Map::start(&dir, &["demo", "--map"]);
    let view = map.view_when(is_compared);
    assert_eq!(view["counts"].as_object().unwrap().len(), 7);
    assert_has(&view["conflicts"].to_string(), "api/orders/pricing.ts");
    let store = std::path::Path::new(view["store"].as_str().unwrap());
    assert!(store.exists());
    map.process.interrupt();
    assert!(!store.parent().unwrap().exists() && !dir.join("stigmergy.db").exists());
}

#[test]
fn the_first_view_does_not_wait_for_the_forecast_and_looking_changes_nothing_in_git() {
    let (main, other) = two_worktrees();
    main.write("src/a.rs", "ours\n");
    other.write("src/a.rs", "theirs\n");
    other.commit();
    let state = || {
        (
            std::fs::read(main.join(".git/index")).unwrap(),
            main.git(&["count-objects"]),
            main.git(&["show-ref"]),
        )
    };
    let (before, map) = (state(), Map::of(&main));
    assert!(!is_compared(&map.view("")));
    let view = map.view_when(is_compared);
    assert_eq!(tile(&view, "src/a.rs")["all"]["conflicts"], 1);
    assert_eq!(state(), before);
}
