//! The keys of every tool's reply and of every command's `--json`.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::listed;
use crate::{
    http::Replica,
    support::{Dir, Run, Running, postgres},
};

/// For each subject, the keys at any depth of what it printed.
#[derive(Default)]
struct Keys(HashMap<String, HashSet<String>>);

impl Keys {
    fn add(&mut self, subject: &str, value: &Value) {
        for (key, field) in value.as_object().into_iter().flatten() {
            self.0.entry(subject.to_owned()).or_default().insert(key.clone());
            self.add(subject, field);
        }
        value.as_array().into_iter().flatten().for_each(|item| self.add(subject, item));
    }
}

#[test]
fn replies_and_outputs_keep_their_keys() {
    let mut keys = Keys::default();
    call_tools(&mut keys);
    run_commands(&mut keys);
    follow_streams(&mut keys);
    for (subject, released) in listed(include_str!("keys.txt")) {
        let present = keys.0.get(subject).expect(subject);
        let gone = Vec::from_iter(released.into_iter().filter(|key| !present.contains(*key)));
        assert!(gone.is_empty(), "{subject} has lost {gone:?}");
    }
}

fn call_tools(keys: &mut Keys) {
    let mut server = Dir::repo().server(&[]);
    let mut call = |tool: &str, arguments: Value| {
        let reply = server.call(tool, arguments);
        keys.add(tool, &reply);
        reply
    };
    let note = json!({"area": "src/a.rs", "action": "Slow", "agent_id": "a", "trace_type": "danger"});
    let id = call("deposit_trace", note)["id"].clone();
    call("reinforce_trace", json!({"trace_id": id, "delta": 0.2}));
    call("sense_environment", json!({"area": "."}));
    call("get_gradient", json!({"area": "."}));
    call("claim_area", json!({"area": "src", "agent_id": "a"}));
    call("claim_area", json!({"area": "src", "agent_id": "b"}));
    call("claim_area", json!({"area": "src", "agent_id": "a", "release": true}));
}

fn run_commands(keys: &mut Keys) {
    let repo = Dir::repo();
    // With git alone on PATH, `init` and `doctor` find the same faults on every machine.
    let link = r#"mkdir "$HOME/bin" && ln -s "$(command -v git)" "$HOME/bin/git""#;
    Run::of(repo.program("sh").args(["-c", link]), b"").ok();
    repo.git(&["init", "-q", "--bare", "../remote.git"]);
    let id =
        repo.json(&["deposit", "src/a.rs", "Slow", "--type", "danger"])["id"].as_str().unwrap().to_owned();
    repo.write("../saved.jsonl", repo.run(&["export"]).ok());
    for (subject, line, code) in [
        ("deposit", "deposit src/a.rs Slow", 0),
        ("reinforce", &format!("reinforce {id} 0.2"), 0),
        ("sense", "sense src docs", 0),
        ("sense with a budget", "sense . --max-tokens 600", 0),
        ("gradient", "gradient", 0),
        ("claim", "claim src docs --agent a", 0),
        ("refused claim", "claim src --agent b", 1),
        ("status", "status", 0),
        ("release", "release --agent a", 0),
        ("export", "export", 0),
        ("pin", &format!("pin {id}"), 0),
        ("sync", "sync ../remote.git", 0),
        ("resolve", &format!("resolve {id}"), 0),
        ("failure", &format!("resolve {id}"), 1),
        ("wrong usage", "deposit a b --intensity 7", 2),
        ("import", "import ../saved.jsonl", 0),
        ("token create", "token create ci", 0),
        ("token list", "token list", 0),
        ("token revoke", "token revoke ci", 0),
        ("init", "init --client claude,codex --client gemini", 0),
        ("doctor with a fault", "doctor", 1),
        ("uninstall", "uninstall", 0),
    ] {
        let mut command = repo.command(&Vec::from_iter(line.split(' ')));
        let run = Run::of(command.arg("--json").env("PATH", repo.home().join("bin")), b"");
        assert_eq!(run.code, Some(code), "{line}: {run:?}");
        run.stdout.lines().for_each(|line| keys.add(subject, &serde_json::from_str(line).expect(line)));
    }
}

fn follow_streams(keys: &mut Keys) {
    let repo = Dir::repo();
    let mut watch = Running::start(&repo, &["watch", "--json"]);
    let mut observe = |_: String| {
        let mark = watch.json();
        keys.add(&format!("watch {}", mark["mark"].as_str().unwrap()), &mark);
    };
    observe(repo.run(&["deposit", "src/a.rs", "Slow"]).ok());
    observe(repo.run(&["claim", "docs"]).ok());
    let edit = json!({"session_id": "s", "hook_event_name": "PostToolUse", "cwd": repo.path,
        "tool_name": "Edit", "tool_input": {"file_path": repo.join("src/b.rs")}});
    observe(repo.pipe(&["hook", "claude"], edit.to_string()).ok());
    let mut map = Running::start(&repo, &["map", "--no-open", "--addr", "0", "--json"]);
    keys.add("map", &map.json());
    map.interrupt();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn status_and_the_log_name_the_chosen_project() {
    let (dir, url) = (Dir::plain(), postgres::shared_url());
    let [by_variable, by_flag] = [postgres::new_name(), postgres::new_name()];
    for (flags, project) in [(&[][..], &by_variable), (&["--project", &by_flag], &by_flag)] {
        let mut status = dir.command(&["status", "--json", "--db", &url]);
        let status = Run::of(status.args(flags).env("STIGMERGY_PROJECT", &by_variable), b"").ok();
        assert_eq!(serde_json::from_str::<Value>(&status).unwrap()["project"], **project);
    }
    assert_eq!(Replica::start(&dir, &["--db", &url, "--project", &by_flag]).listening["project"], by_flag);
}
