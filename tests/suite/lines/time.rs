//! A slow git and a silent store never look like all clear. These tests run with the shipped limits.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use super::{hooked, setting};
use crate::{
    hooks::Agent,
    support::{Run, assert_has, assert_lacks, column},
};

impl Agent {
    /// Sends an event while git hangs.
    fn with_hanging_git(&self, event: &str, tool: &str, input: Value) -> String {
        let slow = self.dir.dir("../slow");
        slow.write("git", "#!/bin/sh\nexec /bin/sleep 20\n");
        fs::set_permissions(slow.join("git"), PermissionsExt::from_mode(0o755)).unwrap();
        self.with_shipped_limits(event, tool, input, &[("PATH", &slow.absolute(""))])
    }

    fn with_shipped_limits(
        &self,
        event: &str,
        tool: &str,
        input: Value,
        variables: &[(&str, &str)],
    ) -> String {
        let payload = json!({
            "hook_event_name": event, "session_id": self.session, "agent_id": self.subagent,
            "tool_name": tool, "tool_input": input,
        });
        let mut hook = self.dir.command(&["hook", "claude"]);
        hook.env_remove("TEST_STIGMERGY_SLOWNESS").envs(variables.iter().copied());
        Run::of(&mut hook, payload.to_string().as_bytes()).ok()
    }
}

#[test]
fn what_went_unchecked_is_admitted_and_then_paid_even_to_a_subagent() {
    let (repo, a, parent) = hooked();
    let agent = parent.subagent("helper");
    agent.event("SubagentStart");
    a.set(10, "'theirs'").commit();
    agent.dir.set(10, "2");
    assert_has(&agent.with_hanging_git("PostToolUse", "Edit", setting(10, "2")), "time ran out");
    assert_eq!(agent.with_hanging_git("PostToolUse", "Read", json!({"file_path": "README.md"})), "");
    assert_has(&agent.news(), "'theirs'");

    // After a recovery, the next failure is news again.
    a.set(20, "1").commit();
    assert_has(
        &agent.with_hanging_git("PostToolUse", "Read", json!({"file_path": "README.md"})),
        "time ran out",
    );
    let log = repo.run(&["log", "--json"]).ok();
    let log = Value::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!(column(&log, "answer"), ["told", "told", "unchecked", "told", "told"]);
}

#[test]
fn a_destructive_command_that_cannot_be_checked_is_refused_once() {
    let (_, _, agent) = hooked();
    agent.event("SessionStart");
    let reset = || agent.with_hanging_git("PreToolUse", "Bash", json!({"command": "git reset --hard"}));
    let refusal = reset();
    assert!(
        refusal.contains("\"deny\"") && refusal.contains("could not check whether `git reset --hard`"),
        "{refusal}"
    );
    agent.event("PostToolBatch");
    assert_lacks(&reset(), "\"deny\"");
}

#[cfg(feature = "remote")]
#[test]
fn a_silent_store_costs_no_local_finding() {
    let (repo, _, agent) = hooked();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", silent.local_addr().unwrap());
    repo.set(10, "'landed'").commit();
    let variables = [("STIGMERGY_DB_PATH", &*address), ("STIGMERGY_TOKEN", "made-up")];
    let answer = agent.with_shipped_limits("PreToolUse", "Edit", setting(10, "2"), &variables);
    assert!(
        answer.contains("\"deny\"") && answer.contains("'landed'") && answer.contains("could not check"),
        "{answer}"
    );
}

#[test]
fn the_log_shows_what_was_said_and_with_all_what_was_compared() {
    let (repo, a, agent) = hooked();
    assert_has(&repo.run(&["log"]).ok(), "No hook has run here");
    a.write("other.txt", "theirs\n");
    agent.would_set(20, "2");
    assert_has(&repo.run(&["log"]).ok(), "--all shows the 1 event");
    repo.set(10, "1").commit();
    let refusal = agent.would_set(10, "2");

    let lines = |flags: &[&str]| {
        let printed = repo.run(&[&["log", "--json"], flags].concat()).ok();
        Vec::from_iter(printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
    };
    let [told] = &lines(&[])[..] else { panic!("{:?}", lines(&[])) };
    let expected = json!({
        "at": told["at"], "agent": "claude-entb", "branch": "b", "event": "PreToolUse", "answer": "refused",
        "text": refusal.strip_prefix("DENY "),
    });
    assert_eq!(*told, expected);
    let silent = &lines(&["--all"])[0];
    assert_eq!((&silent["answer"], &silent["compared"]), (&json!("silent"), &json!(["main", "a"])));
    assert_has(&repo.run(&["log", "--all"]).ok(), "(compared with main, a)");
}

#[test]
fn many_remote_branches_are_left_to_the_background_without_a_word() {
    let (repo, a, agent) = hooked();
    for number in 0..25 {
        a.git(&["reset", "-q", "--hard", "main"]);
        a.write(&format!("remote-{number}.txt"), "theirs\n");
        a.commit();
        repo.git(&["update-ref", &format!("refs/remotes/origin/work-{number}"), "a"]);
    }
    agent.dir.write("remote-3.txt", "ours\n");
    assert_eq!(agent.edited("remote-3.txt"), "");
    let told = (0..600).map(|_| agent.news()).find(|told| !told.is_empty());
    assert_has(&told.unwrap_or_default(), "You will conflict with origin/work-3");
}
