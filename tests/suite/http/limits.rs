use std::{
    io::{Read, Write},
    net::TcpStream,
};

use super::{Replica, Reply, message, note};
use crate::support::{Dir, assert_has};

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

#[test]
fn foreign_hosts_and_origins_are_refused_unless_allowed() {
    let dir = Dir::plain();
    let bearer = format!("Bearer {}", dir.run(&["token", "create", "ci"]).ok().trim());
    let replica =
        Replica::start(&dir, &["--allow-host", "Marks.test", "--allow-origin", "https://App.test:443/"]);
    let own = format!("http://{}", replica.address);
    for (header, value, status) in [
        ("Host", "localhost:1", 200),
        ("Host", "[::1]", 200),
        ("Host", "marks.test:443", 200),
        ("Host", "other.test", 403),
        ("Host", "localhost.other.test", 403),
        ("Host", "other.test@localhost", 403),
        ("Origin", &own, 200),
        ("Origin", "https://app.test", 200),
        ("Origin", "http://app.test", 403),
        ("Origin", "https://app.test:8443", 403),
        ("Origin", "http://localhost:1", 403),
        ("Origin", "null", 403),
    ] {
        let headers = [(header, value), ("Authorization", &bearer)];
        assert_eq!(replica.send("POST /mcp", &headers, PING).status, status, "{header}: {value}");
    }
    let asked = replica.send("OPTIONS /mcp", &[("Origin", "https://app.test")], "");
    assert_has(&asked.head, "access-control-allow-origin: https://app.test");
    dir.run(&["serve", "--http", "0", "--allow-origin", "*"]).fails(2, "scheme");
    dir.run(&["serve", "--http", &replica.address]).fails(1, "Try another address");
}

#[test]
fn large_and_malformed_bodies_are_refused() {
    let dir = Dir::plain();
    let replica = Replica::start(&dir, &[]);
    assert_eq!(replica.send("POST /mcp", &[], &" ".repeat(5 << 20)).status, 413);
    assert_eq!(Reply::read(replica.begin("POST /mcp", &[], 1 << 40)).status, 413);
    assert_eq!(replica.send("POST /mcp", &[], "{").status, 400);
    assert_eq!(replica.send("POST /mcp", &[], PING).status, 200);
}

#[test]
fn slow_clients_are_dropped_and_hold_up_nobody() {
    let dir = Dir::plain();
    let replica = Replica::start(&dir, &[]);
    let (mut silent, unfinished) =
        (TcpStream::connect(&replica.address).unwrap(), replica.begin("POST /mcp", &[], 9));
    assert_eq!(replica.send("POST /mcp", &[], PING).status, 200);
    silent.read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(Reply::read(unfinished).status, 408);
}

#[cfg(unix)]
#[test]
fn a_stop_finishes_the_request_under_way() {
    let dir = Dir::plain();
    let (mut replica, body) = (Replica::start(&dir, &[]), message("deposit_trace", note("a")));
    let mut stream = replica.begin("POST /mcp", &[("Expect", "100-continue")], body.len());
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    let _idle = TcpStream::connect(&replica.address).unwrap();

    let stop = format!("kill -TERM {}", replica.process.id());
    assert!(dir.program("sh").args(["-c", &stop]).status().unwrap().success());
    replica.logged("stopping");
    stream.write_all(body.as_bytes()).unwrap();
    assert_has(&Reply::read(stream).block(0), "Flaky");
    assert_eq!(replica.logged("stopped")["finished"], true);
    assert!(replica.process.wait().unwrap().success());
}

#[test]
fn a_batch_is_answered_as_one() {
    let replica = Replica::start(&Dir::plain(), &[]);
    let send = |body: String| replica.send("POST /mcp", &[("MCP-Protocol-Version", "2025-03-26")], &body);
    let notice = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    let reply = send(format!("[{},{notice},7,{PING}]", message("deposit_trace", note("a"))));
    let replies: Vec<serde_json::Value> = serde_json::from_str(&reply.body).unwrap();
    assert_eq!(
        Vec::from_iter(replies.iter().map(|reply| reply.get("result").is_some())),
        [true, false, true]
    );
    assert_eq!(send(format!("[{notice}]")).status, 202);
}

#[test]
fn a_reply_is_cut_to_the_size_of_a_message() {
    let dir = Dir::plain();
    let record = |id: usize| {
        serde_json::json!({"id": id, "area": "a", "action": "x".repeat(60_000), "agent_id": "a", "trace_type": "info", "created_at": "2999-01-01"}).to_string()
    };
    dir.pipe(&["import", "-"], (0..100).map(record).collect::<String>()).ok();
    let reply = Replica::start(&dir, &[]).sense(None);
    assert!(reply.body.len() < 5 << 20);
    assert_has(&reply.block(1), "The list was cut");
}

#[test]
fn a_failure_does_not_say_where_the_store_is() {
    let dir = Dir::plain();
    let (replica, token) = (Replica::start(&dir, &[]), dir.run(&["token", "create", "t"]).ok());
    rusqlite::Connection::open(dir.join("stigmergy.db")).unwrap().execute_batch("DROP TABLE notes").unwrap();
    let bearer = format!("Bearer {}", token.trim());
    for reply in [
        replica.sense(Some(token.trim())),
        replica.send(&format!("POST {}/summary", super::CALLS_AT), &[("Authorization", &bearer)], "{}"),
    ] {
        assert_has(&reply.body, "cannot use the store");
        assert!(!reply.body.contains("stigmergy.db"), "{reply:?}");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs Python"]
fn idle_connections_give_way_when_all_places_are_taken() {
    let replica = Replica::start(&Dir::plain(), &[]);
    // A child holds them, since with the other tests' they could pass this process's limit of open files.
    let hold = "import socket,sys; host,port=sys.argv[1].split(':'); held=[socket.create_connection((host,int(port))) for _ in range(950)]; print(flush=True); sys.stdin.read()";
    let piped = std::process::Stdio::piped;
    let mut holder = std::process::Command::new("python3")
        .args(["-c", hold, &replica.address])
        .stdin(piped())
        .stdout(piped())
        .spawn()
        .unwrap();
    holder.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let mut health = replica.begin("GET /healthz", &[], 0);
    // Without giving way they would stay for ten seconds.
    health.set_read_timeout(Some(std::time::Duration::from_secs(6))).unwrap();
    let mut status = [0; 12];
    health.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
    drop(holder.stdin.take());
    holder.wait().unwrap();
}
