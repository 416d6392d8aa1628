//! `serve --http`, through real processes on loopback.

#[cfg(feature = "remote")]
mod joining;
mod limits;
#[cfg(feature = "remote")]
pub mod remote;
#[cfg(feature = "remote")]
mod slow;
mod tokens;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver},
};

use serde_json::{Value, json};

use crate::support::{Dir, assert_has, assert_lacks, on_each_database};

/// Where the calls of this version's protocol go.
pub const CALLS_AT: &str = "/v1/2";

pub struct Replica {
    process: Child,
    address: String,
    log: Receiver<Value>,
    /// The log's entry for the start of the server.
    pub listening: Value,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Replica {
    pub fn start(dir: &Dir, flags: &[&str]) -> Self {
        let mut command = dir.command(&[&["serve", "--http", "127.0.0.1:0"], flags].concat());
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, log)) =
            (BufReader::new(process.stderr.take().unwrap()).lines(), mpsc::channel());
        let mut entries =
            lines.map(|line| line.unwrap()).map(|line| serde_json::from_str(&line).expect(&line));
        std::thread::spawn(move || entries.try_for_each(|entry| sender.send(entry)));
        let listening: Value = log.iter().find(|entry: &Value| entry["event"] == "listening").unwrap();
        let address = listening["url"].as_str().unwrap().split('/').nth(2).unwrap().into();
        Self { process, address, log, listening }
    }

    pub fn logged(&self, event: &str) -> Value {
        self.log.iter().find(|entry| entry["event"] == event).unwrap()
    }

    /// Sends a request's head. `headers` come in place of the usual ones of the same name.
    fn begin(&self, line: &str, headers: &[(&str, &str)], length: usize) -> TcpStream {
        let usual = [
            ("Host", self.address.as_str()),
            ("Connection", "close"),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Length", &length.to_string()),
        ];
        let usual = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
        let head: String = usual.chain(headers).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(format!("{line} HTTP/1.1\r\n{head}\r\n").as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let mut stream = self.begin(line, headers, body.len());
        stream.write_all(body.as_bytes()).unwrap();
        Reply::read(stream)
    }

    fn call(&self, token: Option<&str>, tool: &str, arguments: Value) -> Reply {
        let bearer = token.map(|token| format!("Bearer {token}"));
        let headers = Vec::from_iter(bearer.as_deref().map(|bearer| ("Authorization", bearer)));
        self.send("POST /mcp", &headers, &message(tool, arguments))
    }

    fn sense(&self, token: Option<&str>) -> Reply {
        self.call(token, "sense_environment", json!({"area": "."}))
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Reply {
    fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        // A server that refuses without reading the body may reset the connection after its reply.
        let _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.to_owned() }
    }

    #[track_caller]
    fn block(&self, index: usize) -> String {
        assert_eq!(self.status, 200, "{self:?}");
        let reply: Value = serde_json::from_str(&self.body).unwrap();
        reply["result"]["content"][index]["text"].as_str().unwrap_or_default().to_owned()
    }
}

pub fn message(tool: &str, arguments: Value) -> String {
    let params = json!({"name": tool, "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string()
}

fn note(area: &str) -> Value {
    json!({"area": area, "action": "Flaky", "agent_id": "a", "trace_type": "danger"})
}

on_each_database!(any_replica_answers_any_request, |database| {
    let repo = &database.repo();
    let (first, second) = (Replica::start(repo, &[]), Replica::start(repo, &["--replies", "brief"]));
    let about = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about});
    let initialize = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let greeting = first.send("POST /mcp", &[], &initialize.to_string());
    assert_has(&greeting.body, "stigmergy-mcp");
    assert_lacks(&greeting.head, "mcp-session-id");

    assert_has(&second.call(None, "deposit_trace", note("src/a.rs")).block(0), "Left danger");
    assert_has(&first.sense(None).block(0), r#""action":"Flaky""#);
    let entry = second.logged("request");
    assert_eq!((&entry["tool"], &entry["status"]), (&json!("deposit_trace"), &json!(200)));
    assert_eq!(first.send("GET /healthz", &[("Host", "balancer.test")], "").status, 200);
    for map_route in ["GET /", "GET /main.js", "GET /api/view", "POST /api/act"] {
        assert_eq!(first.send(map_route, &[], "").status, 404);
    }
});

#[test]
fn the_servers_disk_is_not_the_callers() {
    let repo = Dir::repo();
    let replica = Replica::start(&repo, &[]);
    assert_eq!(replica.call(None, "deposit_trace", note("src/a.rs")).block(1), "");
    assert_eq!(replica.call(None, "get_gradient", json!({"area": "/"})).block(1), "");
    for path in [repo.absolute("src/b.rs"), "C:\\app\\a.rs".into(), "file:///app/a.rs".into()] {
        assert_has(&replica.call(None, "deposit_trace", note(&path)).block(0), "Nothing was stored");
        assert_has(
            &replica.call(None, "sense_environment", json!({"area": "a", "also": path})).block(1),
            "relative",
        );
    }
    assert_eq!(repo.export().len(), 1);

    repo.run(&["deposit", "src/a.rs", "With a fingerprint"]).ok();
    repo.write("src/a.rs", "changed");
    assert_has(&repo.briefing("src/a.rs"), "changed");
    let briefing = replica.call(None, "sense_environment", json!({"area": "src/a.rs", "max_tokens": 600}));
    assert_lacks(&briefing.block(0), "changed");
}

#[cfg(all(unix, feature = "postgres"))]
#[test]
#[ignore = "needs PostgreSQL"]
fn health_follows_the_database() {
    let cluster = crate::postgres::Cluster::start();
    let dir = Dir::plain();
    let replica = Replica::start(&dir, &["--db", &cluster.url]);
    let statuses = || (replica.send("GET /healthz", &[], "").status, replica.sense(None).status);
    cluster.run("crash");
    assert_eq!(statuses(), (503, 503));
    let logged = replica.logged("request").to_string();
    assert_has(&logged, "cannot use the store");
    assert_lacks(&logged, crate::postgres::PASSWORD);
    cluster.run("start");
    assert_eq!(statuses(), (200, 200));
}
