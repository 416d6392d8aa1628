//! An agent that stands in one worktree, and reads or changes another.

use serde_json::json;

use super::{FILE, hooked, setting};
use crate::{hooks::Agent, support::assert_has};

#[test]
fn a_read_in_another_worktree_swallows_no_news_and_brings_none_of_that_worktrees() {
    let (repo, a, agent) = hooked();
    assert_eq!(agent.sets(10, "2"), "");
    a.set(10, "1").commit();
    assert_has(&agent.read(&repo.absolute("README.md")), "value_10 = 1");
    assert_eq!(agent.news(), "");
    assert_eq!(Agent::new(&repo, "visitor").read(&a.absolute("README.md")), "");
}

#[test]
fn work_done_after_cd_is_forecast_and_watched_to_the_end() {
    let (repo, a, idle) = hooked();
    let (b, agent) = (idle.dir, Agent::new(&repo, "in-main"));
    a.set(10, "1");
    let runs = |change: &dyn Fn()| {
        let command = json!({"command": format!("cd '{}' && ./rewrite", b.absolute(""))});
        assert_eq!(agent.tool("PreToolUse", "Bash", command.clone()), "");
        change();
        agent.tool("PostToolUse", "Bash", command)
    };
    assert_has(&runs(&|| _ = b.set(10, "2")), "value_10 = 1");
    assert_eq!(["one.txt", "two.txt"].map(|file| runs(&|| b.write(file, "ours\n"))), ["", ""]);
    a.write("one.txt", "their first\n");
    assert_has(&agent.news(), "In the worktree of b:\na (uncommitted");
    agent.event("PostToolBatch");
    a.write("two.txt", "their second\n");
    assert_has(&agent.finish(false), "their second");
}

#[test]
fn a_change_that_was_met_in_one_worktree_is_met_again_in_the_next() {
    let (repo, a, idle) = hooked();
    let agent = Agent::new(&repo, "in-main");
    repo.set(10, "1").commit();
    for worktree in [&a, &idle.dir] {
        let mut edit = setting(10, "2");
        edit["file_path"] = json!(worktree.absolute(FILE));
        assert_has(&agent.tool("PreToolUse", "Edit", edit), "DENY Not applied: main (");
        agent.event("PostToolBatch");
    }
}
