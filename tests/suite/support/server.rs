use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

use super::Dir;

/// A real server process, spoken to a line at a time.
pub struct Server {
    pub process: Child,
    replies: BufReader<ChildStdout>,
    _keeps_its_directory: Dir,
}

impl Server {
    /// Without a handshake.
    pub fn spawn(dir: &Dir, mut command: Command) -> Self {
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self {
            replies: BufReader::new(process.stdout.take().unwrap()),
            process,
            _keeps_its_directory: dir.clone(),
        }
    }

    pub fn start(dir: &Dir, command: Command) -> Self {
        let mut server = Self::spawn(dir, command);
        server.initialize("2025-11-25");
        server
    }

    pub fn initialize(&mut self, revision: &str) -> Value {
        let about = json!({"name": "test", "version": "1"});
        let reply = self.request(
            "initialize",
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": about}),
        );
        self.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        reply["result"].clone()
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.process.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a reply: {line:?}"))
    }

    /// Ends it without warning, and gives the whole replies that it had sent and nobody had read.
    pub fn kill(&mut self) -> Vec<Value> {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
        (&mut self.replies).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()).collect()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params, "id": 1}).to_string());
        self.receive()
    }

    /// The text blocks of a reply, or the text of a tool error.
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<Vec<String>, String> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let blocks = reply["result"]["content"].as_array().unwrap_or_else(|| panic!("{reply}"));
        assert!(reply["result"].get("structuredContent").is_none());
        let texts: Vec<String> =
            blocks.iter().map(|block| block["text"].as_str().unwrap().to_owned()).collect();
        if reply["result"]["isError"] == true { Err(texts.join("\n")) } else { Ok(texts) }
    }

    #[track_caller]
    pub fn text(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap().remove(0)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.text(tool, arguments)).unwrap()
    }

    #[track_caller]
    pub fn deposit(&mut self, area: &str, action: &str) -> Value {
        self.call(
            "deposit_trace",
            json!({"area": area, "action": action, "agent_id": "a", "trace_type": "info"}),
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
