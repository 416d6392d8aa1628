//! The least MCP client that can try a real server process, for `demo` and `doctor`.

use std::{
    io,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::{mpsc, mpsc::Receiver},
    time::Duration,
};

use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(15);

/// Stops its server when dropped.
pub(crate) struct McpClient {
    server: Child,
    requests: ChildStdin,
    replies: Receiver<String>,
    last_id: u64,
}

impl McpClient {
    pub(crate) fn start(command: &mut Command) -> io::Result<Self> {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let pipes = server.stdin.take().zip(server.stdout.take());
        let (requests, output) = pipes.ok_or_else(|| io::Error::other("the server has no pipes"))?;
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut client = Self { server, requests, replies, last_id: 0 };
        let about = json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")});
        client.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about}),
        )?;
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    /// The text of a tool's reply. A tool's error is an error here.
    pub(crate) fn call(&mut self, tool: &str, arguments: &Value) -> io::Result<String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let blocks =
            result["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
        let text = blocks.collect::<Vec<_>>().join("\n");
        if result["isError"] == true { Err(io::Error::other(text)) } else { Ok(text) }
    }

    fn request(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}))?;
        let line =
            self.replies.recv_timeout(TIMEOUT).map_err(|_| io::Error::other("the server did not answer"))?;
        let mut reply: Value = serde_json::from_str(&line)?;
        match reply.get_mut("result") {
            Some(result) => Ok(result.take()),
            None => {
                Err(io::Error::other(format!("the server refused {method}: {}", reply["error"]["message"])))
            }
        }
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        writeln!(self.requests, "{message}").map_err(|_| io::Error::other("the server stopped"))
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
