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
        assert_eq!(replica.send("POST /mcp", &[(header, value)], PING).status, status, "{header}: {value}");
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
