//! One `serve --http` process on loopback, and calls to it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::store::Store;
use crate::mcp::{Reply, client_info, result_of};
use crate::output::excerpt;

/// The revision without handshake or sessions, in which any replica can answer any request.
const PROTOCOL: &str = "2026-07-28";
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Replica {
    process: Child,
    pub url: String,
}

impl Replica {
    pub fn start(store: &Store) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let log = store.root().join(format!("replica-{}.log", address.port()));
        let mut command = store.command(&["serve", "--http", &address.to_string()]);
        let process =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?;
        let mut replica = Self { process, url: format!("http://{address}") };

        let (connection, started) = (Connection::new(), Instant::now());
        while !connection
            .0
            .get(format!("{}/healthz", replica.url))
            .call()
            .is_ok_and(|r| r.status().is_success())
        {
            if replica.process.try_wait()?.is_some() || started.elapsed() > TIMEOUT {
                bail!("`serve --http` did not come up: {}", excerpt(&fs::read_to_string(&log)?));
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(replica)
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }
}

/// Dropping a replica kills it without warning.
impl Drop for Replica {
    fn drop(&mut self) {
        // Killing and waiting fail only if the process has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// One agent's kept-alive connection.
pub struct Connection(ureq::Agent);

impl Connection {
    pub fn new() -> Self {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        Self(config.timeout_per_read(Some(TIMEOUT)).build().new_agent())
    }

    /// A broken connection fails with a `ureq::Error`; any other error is the server's own answer.
    pub fn call(&self, url: &str, tool: &str, arguments: &Value) -> Result<Reply> {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": PROTOCOL,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": client_info(),
        });
        let params = json!({"name": tool, "arguments": arguments, "_meta": meta});
        let mut response = (self.0.post(format!("{url}/mcp")))
            .content_type("application/json")
            .header("Accept", "application/json, text/event-stream")
            .header("MCP-Protocol-Version", PROTOCOL)
            .header("Mcp-Method", "tools/call")
            .header("Mcp-Name", tool)
            .send(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string())?;
        let body = response.body_mut().read_to_string()?;
        ensure!(response.status().is_success(), "HTTP {}: {}", response.status(), excerpt(&body));
        // The answer is the body itself, or the last event of a stream.
        let message = body.lines().rev().find_map(|line| line.strip_prefix("data:")).unwrap_or(&body);
        let message =
            serde_json::from_str(message).with_context(|| format!("not JSON: {}", excerpt(&body)))?;
        Reply::from_result(&result_of(message)?).succeeded(tool)
    }
}
