//! Revisions, junk on the wire, and how the server ends.

use std::{
    io,
    sync::atomic::{AtomicBool, Ordering},
    time::SystemTime,
};

use serde_json::json;

use crate::support::{Dir, Server, assert_has};

fn unopened() -> Server {
    let folder = Dir::plain();
    Server::spawn(&folder, folder.command(&["--db", ":memory:"]))
}

#[test]
fn every_revision_is_spoken() {
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut server = unopened();
        let about = server.initialize(revision);
        assert_eq!(
            (&about["protocolVersion"], &about["serverInfo"]["name"]),
            (&json!(revision), &json!("stigmergy-mcp"))
        );
        assert_eq!(server.deposit("a", "x")["area"], "a");
    }
    let mut server = unopened();
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    assert_has(
        &server.request("server/discover", json!({"_meta": meta}))["result"]["supportedVersions"].to_string(),
        "2026-07-28",
    );
    assert!(
        server
            .request("subscriptions/listen", json!({"_meta": meta, "notifications": {}}))
            .get("error")
            .is_some()
    );
    let call = json!({"_meta": meta, "name": "sense_environment", "arguments": {"area": "a"}});
    assert_eq!(server.request("tools/call", call)["result"]["content"][0]["text"], "[]");
}

#[test]
fn junk_is_answered_and_never_ends_the_server() {
    let mut server = unopened();
    for opened in [false, true] {
        for (junk, code) in
            [(&b"not json"[..], -32700), (b"\xff\xfe", -32700), (b"{\"a\":1}", -32600), (b"[]", -32600)]
        {
            server.send(junk);
            assert_eq!(server.receive()["error"]["code"], code);
        }
        for unanswered in [
            "",
            "\r",
            r#"{"jsonrpc":"2.0","id":9,"result":{}}"#,
            r#"{"jsonrpc":"2.0","method":"notifications/odd"}"#,
        ] {
            server.send(unanswered);
        }
        if !opened {
            server.initialize("2025-11-25");
        }
    }
    assert_eq!(server.request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(server.request("tools/call", json!({"name": "no_such"}))["error"]["code"], -32602);
    assert_eq!(server.deposit("a", "x")["area"], "a");
}

#[test]
fn a_message_too_large_or_too_deep_is_refused_under_its_id() {
    let mut server = Dir::plain().server(&["--db", ":memory:"]);
    let call = |action: String| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"arguments":{{"action":{action}}}}},"id":7}}"#
        )
    };
    for (action, message) in [
        (format!("\"{}\"", "x".repeat(12 << 20)), "4 MiB"),
        ("[".repeat(500) + &"]".repeat(500), "recursion"),
    ] {
        server.send(call(action));
        let reply = server.receive();
        assert_eq!(reply["id"], 7);
        assert_has(reply["error"]["message"].as_str().unwrap(), message);
    }
    assert_eq!(server.deposit("a", "x")["area"], "a");
}

#[test]
fn half_an_emoji_and_a_batch_are_understood() {
    let mut server = unopened();
    server.initialize("2025-03-26");
    let arguments = r#"{"area":"a","action":"cut \ud83d, whole \ud83d\ude00, text \\ud83d","agent_id":"a","trace_type":"info"}"#;
    let deposit = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"deposit_trace","arguments":{arguments}}}}}"#
    );
    server.send(format!(r#"[{deposit},{{"jsonrpc":"2.0","method":"notifications/odd"}},{{"jsonrpc":"2.0","id":2,"method":"ping"}}]"#));
    let replies = server.receive();
    assert_has(
        replies[0]["result"]["content"][0]["text"].as_str().unwrap(),
        "cut \u{fffd}, whole 😀, text \\\\ud83d",
    );
    assert_eq!((replies.as_array().unwrap().len(), &replies[1]["id"]), (2, &json!(2)));
}

#[test]
fn end_of_input_exits_zero_and_prints_nothing() {
    assert_eq!(Dir::plain().run(&[]).ok(), "");
}

#[cfg(unix)]
#[test]
fn signals_exit_zero_while_the_input_is_open() {
    for signal in ["-INT", "-TERM"] {
        let folder = Dir::plain();
        let mut server = folder.server(&[]);
        server.deposit("a", "kept");
        let _open_input = server.process.stdin.take();
        assert!(
            folder
                .program("sh")
                .args(["-c", &format!("kill {signal} {}", server.process.id())])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(server.process.wait().unwrap().code(), Some(0));
        assert!(!folder.join("stigmergy.db-wal").exists(), "the store is not one whole file");
        assert_eq!(folder.export()[0]["action"], "kept");
    }
}

#[test]
fn a_long_batch_gets_one_refusal() {
    let mut server = unopened();
    server.send(json!(vec![1; 100_000]).to_string());
    assert_has(server.receive()["error"]["message"].as_str().unwrap(), "1 to 100 messages");
}

#[test]
fn a_panic_in_one_call_becomes_an_error_reply() {
    let has_panicked = AtomicBool::new(false);
    let clock = move || {
        if has_panicked.swap(true, Ordering::SeqCst) { SystemTime::now() } else { panic!("on purpose") }
    };
    let store = stigmergy_mcp::OpenOptions::new().clock(clock).open(":memory:").unwrap();
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let params = json!({"_meta": meta, "name": "claim_area", "arguments": {"area": "a", "agent_id": "a"}});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let (replies, output) = io::pipe().unwrap();
    stigmergy_mcp::Server::new(store).serve(io::Cursor::new(format!("{call}\n{call}\n")), output).unwrap();
    let replies = io::read_to_string(replies).unwrap();
    let (first, second) = replies.split_once('\n').unwrap();
    assert_has(first, r#""isError":true"#);
    assert_has(second, "granted");
}
