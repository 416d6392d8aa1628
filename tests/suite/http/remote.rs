//! A server's address as the store: two clones, with a token and no database password.

use std::{
    io::{Read, Write},
    net::TcpListener,
    sync::mpsc,
    thread,
};

use serde_json::{Value, json};
use stigmergy_mcp::{Claim, Deposit, ErrorKind, OpenOptions, Sense, TraceType};

use super::{CALLS_AT, Replica};
use crate::{
    hooks::{Agent, warn},
    support::{Dir, Run, assert_has, assert_lacks, column, on_each_database},
};

/// Every call that a server answers.
const CALLS: [&str; 34] = [
    "tombstones_after",
    "weakenings_after",
    "receive",
    "pin",
    "team",
    "decide",
    "deposit",
    "search",
    "reinforce",
    "resolve",
    "prune",
    "gather_on",
    "gather_near",
    "gather_under",
    "former_paths",
    "record_moves",
    "claim",
    "release",
    "revoke_claim",
    "save",
    "publish",
    "peer_branches",
    "now",
    "summary",
    "try_writing",
    "revision",
    "pulse",
    "presence",
    "arrivals",
    "live_traces_after",
    "traces_numbered",
    "traces_after",
    "merge",
    "a_later_call",
];

pub struct Team {
    /// Has the database.
    pub host: Dir,
    pub server: Replica,
}

impl Team {
    pub fn on(host: Dir) -> Self {
        Self { server: Replica::start(&host, &[]), host }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.address)
    }

    pub fn token(&self, arguments: &[&str]) -> String {
        self.host.run(&[&["token", "create"], arguments].concat()).ok().trim().to_owned()
    }

    /// A clone on a machine of its own, which has joined with a new token.
    pub fn member(&self, token: &[&str], flags: &[&str]) -> Dir {
        let (clone, token) = (Dir::plain(), self.token(token));
        clone.git(&["clone", "-q", &self.host.absolute(""), "."]);
        let mut init = clone.command(&[&["init", "--db", &format!("{}/mcp", self.url())], flags].concat());
        assert_lacks(&Run::of(init.env("STIGMERGY_TOKEN", &token), b"").ok(), &token);
        clone
    }
}

/// Answers every request with this, and hands over what it was sent.
fn mock(response: String) -> (String, mpsc::Receiver<String>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut open = Vec::new();
        for mut stream in listener.incoming().flatten() {
            // A head may arrive in several pieces.
            let (mut request, mut piece) = (String::new(), vec![0; 1 << 16]);
            while !request.contains("\r\n\r\n")
                && let Ok(length @ 1..) = stream.read(&mut piece)
            {
                request += &String::from_utf8_lossy(&piece[..length]);
            }
            let _ = sender.send(request);
            let _ = stream.write_all(response.as_bytes());
            open.push(stream);
        }
    });
    (url, requests)
}

fn response(status: &str, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

on_each_database!(hooks_tools_and_commands_work_in_two_clones, |database| {
    let team = Team::on(database.repo());
    let (first, second) = (team.member(&["first"], &[]), team.member(&["second"], &[]));
    warn(&first, "src/a.rs", "Trap");
    let (author, other) = (Agent::new(&first, "author-0001"), Agent::new(&second, "other"));
    assert_has(&other.event("SessionStart"), "Trap");
    assert_has(&other.before_edit("src/a.rs"), "DENY");
    assert_eq!(other.before_edit("src/a.rs") + &other.read("src/b.rs"), "");
    assert_eq!(author.command(&["claim", "docs/"]), 0);
    warn(&first, "src/b.rs", "Later");
    assert_has(&other.event("UserPromptSubmit"), "Later");
    assert_eq!((author.before_edit("docs/x"), other.command(&["claim", "docs/x"])), (String::new(), 1));
    author.edited("README.md");
    author.event("SessionEnd");
    assert_eq!(second.json(&["status"])["claims"], json!([]));
    assert_has(&team.host.briefing("README.md"), "EDITED by claude-0001");

    let mut tools = second.server(&[]);
    let id = tools.call("sense_environment", json!({"area": "src/a.rs", "query": "trap"}))[0]["id"].clone();
    assert_eq!(tools.call("reinforce_trace", json!({"trace_id": id, "delta": 0.25}))["intensity"], 0.75);
    second.write("src/a.rs", "rewritten");
    assert_has(&tools.text("get_gradient", json!({"area": "src/", "max_tokens": 200})), "changed: Trap");
    second.run(&["resolve", "nothing"]).fails(1, "no note has the id nothing");
    second.run(&["token", "list"]).fails(1, "needs its database");

    let export = first.run(&["export"]).ok();
    assert_eq!(export, team.host.run(&["export"]).ok());
    second.run(&["resolve", id.as_str().unwrap()]).ok();
    second.pipe(&["import", "-"], format!("{export}{{")).fails(1, "Nothing was imported");
    assert_has(&second.pipe(&["import", "-"], &export).ok(), "Added 1 note, updated 0, left 1 unchanged");
    assert_has(&second.run(&["doctor"]).stdout, "a hook got its verdict from the real store");
    assert_eq!(second.git(&["status", "--porcelain"]), " M src/a.rs\n");
});

#[test]
fn a_cloud_agent_needs_two_variables_and_the_library_a_token() {
    let (team, cloud) = (Team::on(Dir::repo()), Dir::repo());
    let token = team.token(&["cloud"]);
    let store = OpenOptions::new().token(&token).open(team.url()).unwrap();
    store.deposit(Deposit::new("src/a.rs", "Trap", "library", TraceType::Danger).tags(["t"])).unwrap();
    assert!(store.claim(&Claim::new("docs/", "library")).unwrap().granted());
    assert_eq!(store.sense(&Sense::new(".")).unwrap()[0].tags(), ["t"]);
    assert_eq!(store.resolve("nothing").unwrap_err().kind(), ErrorKind::NotFound);

    let edit = json!({"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "src/a.rs"}});
    let mut hook = cloud.command(&["hook", "claude"]);
    hook.env("STIGMERGY_DB_PATH", team.url()).env("STIGMERGY_TOKEN", token);
    assert_has(&Run::of(&mut hook, edit.to_string().as_bytes()).ok(), r#""deny""#);
}

#[test]
fn a_large_import_and_a_long_conversation_cross_in_parts() {
    let team = Team::on(Dir::repo());
    let clone = team.member(&["member"], &[]);
    let record = |id: usize| json!({"id": id, "area": format!("f{id}"), "action": "x".repeat(9000), "agent_id": "a", "trace_type": "danger", "created_at": "2999-01-01"});
    clone.pipe(&["import", "-"], json!(Vec::from_iter((0..600).map(record))).to_string()).ok();
    assert_eq!(clone.export().len(), 600);
    assert_has(&clone.run(&["sense", ".", "--limit", "600"]).stderr, "Narrow the search");

    let agent = Agent::new(&clone, "long");
    assert_has(&agent.read("f0"), "DANGER");
    for start in (1..200).step_by(5) {
        agent.tool(
            "PostToolUse",
            "Bash",
            json!({"command": (start..start + 5).fold("cat".to_owned(), |line, id| format!("{line} f{id}"))}),
        );
    }
    assert_eq!(agent.read("f0") + &agent.before_edit("f0"), "");
}

#[test]
fn a_read_only_token_is_refused_once_and_leaves_nothing() {
    let team = Team::on(Dir::repo());
    let reader = team.member(&["reader", "--read-only"], &[]);
    warn(&team.host, "src/a.rs", "Trap");
    let agent = Agent::new(&reader, "reader");
    assert_has(&agent.before_edit("src/a.rs"), "DENY");
    assert_eq!(agent.before_edit("src/a.rs") + &agent.edited("src/a.rs"), "");
    let (before, id) =
        (team.host.run(&["export"]).ok(), column(&reader.json(&["sense", "."]), "id")[0].to_owned());
    for command in [
        &["deposit", "a", "b"][..],
        &["reinforce", &id, "0.1"],
        &["resolve", &id],
        &["claim", "a"],
        &["release"],
    ] {
        reader.run(command).fails(1, "read-only");
    }
    reader.pipe(&["import", "-"], &before).fails(1, "read-only");
    assert_eq!(team.host.run(&["export"]).ok(), before);
    assert_lacks(&team.host.briefing("."), "EDITED");
    assert!(
        reader
            .files_in(".git/stigmergy/hooks")
            .iter()
            .all(|file| !file.parent().unwrap().ends_with("outbox"))
    );
    assert_has(&reader.run(&["doctor"]).stdout, "The token is read-only");
}

#[test]
fn no_route_answers_a_revoked_token_and_the_agent_is_told_once() {
    let team = Team::on(Dir::repo());
    let (clone, token) = (team.member(&["member"], &[]), team.token(&["gone"]));
    for name in ["member", "gone"] {
        team.host.run(&["token", "revoke", name]).ok();
    }
    for call in CALLS {
        for headers in [&[("Authorization", &*format!("Bearer {token}"))][..], &[]] {
            assert_eq!(
                team.server.send(&format!("POST {CALLS_AT}/{call}"), headers, "{}").status,
                401,
                "{call}"
            );
        }
    }
    clone.run(&["status"]).fails(1, "the token is wrong or was revoked");
    let read = json!({"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "src/a.rs"}});
    let told =
        [(); 2].map(|()| clone.pipe(&["hook", "claude"], read.to_string()).ok().contains("could not check"));
    assert_eq!(told, [true, false]);
}

#[cfg(all(unix, feature = "postgres"))]
#[test]
#[ignore = "needs PostgreSQL"]
fn each_token_leads_to_its_own_project() {
    let (url, host) = (crate::postgres::empty_database(), Dir::plain());
    let server = Replica::start(&host, &["--db", &url]);
    let [ours, theirs] = ["ours", "theirs"].map(|project| {
        let token = host.run(&["token", "create", "t", "--db", &url, "--project", project]).ok();
        OpenOptions::new().token(token).open(format!("http://{}", server.address)).unwrap()
    });
    let id = ours.deposit(Deposit::new("a", "Ours", "a", TraceType::Danger)).unwrap().id().to_owned();
    assert!(
        [&ours, &theirs].iter().all(|store| store
            .claim(&Claim::new("a", format!("{store:?}")).action("Work"))
            .unwrap()
            .granted())
    );
    assert_lacks(&theirs.brief(&Sense::new("a"), 300).unwrap(), "Ours");
    assert_eq!(theirs.resolve(&id).unwrap_err().kind(), ErrorKind::NotFound);
}

on_each_database!(a_repeated_request_is_applied_once, |database| {
    let team = Team::on(database.repo());
    let id = team.host.json(&["deposit", "a", "Note"])["id"].clone();
    let reinforce = |key| {
        let reply = team.server.send(
            &format!("POST {CALLS_AT}/reinforce"),
            &[("Idempotency-Key", key)],
            &json!({"id": id, "delta": 0.125, "role": "agent"}).to_string(),
        );
        serde_json::from_str::<Value>(&reply.body).unwrap()["decay"]["intensity"].clone()
    };
    assert_eq!(["one", "one", "two"].map(reinforce), [0.625, 0.625, 0.75]);
});

#[test]
fn junk_is_refused_by_every_route_and_stops_nothing() {
    let team = Team::on(Dir::repo());
    for call in CALLS {
        for body in [
            "",
            "[]",
            r#"{"trace":7,"limit":-1,"after":9223372036854775807,"seq":9223372036854775807,"with_action":true}"#,
        ] {
            let reply = team.server.send(
                &format!("POST {CALLS_AT}/{call}"),
                &[("Stigmergy-Clock", "-9223372036854775808")],
                body,
            );
            assert!([200, 422, 501].contains(&reply.status), "{call} {body}: {reply:?}");
        }
    }
}

#[test]
fn a_token_goes_only_to_the_server_that_it_was_saved_for() {
    let team = Team::on(Dir::repo());
    let clone = team.member(&["member"], &[]);
    let (elsewhere, seen_elsewhere) = mock(response("200 OK", "", "<html>"));
    clone.run(&["status", "--db", &elsewhere]).fails(1, "is no stigmergy-mcp server");
    assert_lacks(&seen_elsewhere.recv().unwrap(), "stig_");

    let (redirecting, seen) =
        mock(response("307 Moved", &format!("Location: {elsewhere}/v1/summary\r\n"), ""));
    let run = Run::of(
        clone.command(&["status", "--db", &redirecting]).env("STIGMERGY_TOKEN", "stig_0_made_up"),
        b"",
    );
    assert_lacks(&run.stderr, "stig_0");
    run.fails(1, "a token follows no redirect");
    assert!(seen.recv().unwrap().contains("stig_0_made_up") && seen_elsewhere.try_recv().is_err());

    let run = clone.run(&["status", "--db", &elsewhere.replace("//", "//me:stig_0_made_up@")]);
    assert_lacks(&run.stderr, "stig_0");
    run.fails(2, "STIGMERGY_TOKEN");
}

#[test]
fn different_versions_say_which_to_upgrade() {
    let refusal = r#"{"jsonrpc":"2.0","error":{"code":-32000,"message":"Not found. MCP is at /mcp."}}"#;
    for (status, headers, advice) in [
        ("404 Not Found", "", "Upgrade the server"),
        ("404 Not Found", "Stigmergy-Version: 0.3.0\r\n", "Upgrade the server"),
        ("501 Not Implemented", "Stigmergy-Version: 0.1.9\r\n", "Upgrade the server"),
        ("501 Not Implemented", "Stigmergy-Version: 10.0.0\r\n", "Upgrade this program"),
    ] {
        Dir::plain().run(&["status", "--db", &mock(response(status, headers, refusal)).0]).fails(1, advice);
    }
}

#[test]
fn a_client_of_another_protocol_is_told_which_side_to_upgrade() {
    let team = Team::on(Dir::repo());
    for (path, advice) in [("/v1/now", "Upgrade this program"), ("/v1/999/now", "Upgrade the server")] {
        let reply = team.server.send(&format!("POST {path}"), &[], "{}");
        // Every client prints the message and the hint of this status.
        assert_eq!(reply.status, 403);
        assert_eq!(serde_json::from_str::<Value>(&reply.body).unwrap()["error"]["hint"], advice);
    }
}

#[test]
fn a_silent_server_is_waited_for_once() {
    let (repo, (url, requests)) = (Dir::repo(), mock(String::new()));
    let edit = json!({"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "src/a.rs"}});
    let told = [(); 3].map(|()| {
        repo.pipe(&["hook", "claude", "--db", &url], edit.to_string()).ok().contains("could not check")
    });
    assert_eq!((told, requests.try_iter().count()), ([true, false, false], 1));
}

#[test]
fn the_systems_proxy_is_used() {
    let (proxy, requests) = mock(response("502 Bad Gateway", "", ""));
    let (repo, (target, reached)) = (Dir::repo(), mock(String::new()));
    Run::of(repo.command(&["status", "--db", &target]).env("HTTP_PROXY", proxy), b"")
        .fails(1, "cannot use the store");
    assert!(
        requests.recv().unwrap().contains(target.trim_start_matches("http://"))
            && reached.try_recv().is_err()
    );
}

#[test]
fn a_proxy_for_another_scheme_or_with_an_exemption_is_passed_by() {
    let (team, (proxy, requests)) = (Team::on(Dir::repo()), mock(response("502 Bad Gateway", "", "")));
    let exemption = [("http_proxy", &*proxy), ("NO_PROXY", "localhost, 127.0.0.1")];
    for variables in [&[("HTTPS_PROXY", &*proxy)][..], &exemption] {
        Run::of(team.host.command(&["status", "--db", &team.url()]).envs(variables.iter().copied()), b"")
            .ok();
    }
    assert!(requests.try_recv().is_err());
}
