//! What a branch is said to be about, wherever it is named.

use serde_json::json;

use super::{FILE, hooked};
use crate::{
    hooks::Agent,
    support::{assert_has, assert_lacks, o200k_tokens},
};

fn plan(agent: &Agent, step: &str) {
    let todos = json!([{"content": "Look around", "status": "completed"}, {"content": step, "status": "in_progress"}]);
    agent.tool("PostToolUse", "TodoWrite", json!({"todos": todos}));
}

#[test]
fn a_claim_comes_before_a_plan_and_a_plan_before_a_subject() {
    let (repo, a, agent) = hooked();
    let author = Agent::new(&a, "agent-a");
    let sessions = std::cell::Cell::new(0);
    let expect = |state: &str, intent: &str| {
        let reader = Agent::new(&agent.dir, &sessions.replace(sessions.get() + 1).to_string());
        assert_has(&reader.would_set(10, "2"), &format!("a ({state}: \"{intent}\") also"));
        assert_eq!(repo.forecast(&[])["lines"][0]["intent"], intent);
        assert_eq!(repo.json(&["status"])["lines"][0]["intent"], intent);
    };
    a.set(10, "1").commit_as("The subject");
    expect("committed just now", "The subject");
    plan(&author, "The step");
    expect("agent active, committed just now", "The step");
    assert_eq!(author.command(&["claim", "src/b.rs", "--action", "Claimed"]), 0);
    expect("agent active, committed just now", "Claimed");
    assert_has(&repo.run(&["status"]).ok(), "Claimed");
    author.event("SessionEnd");
    expect("committed just now", "The subject");

    repo.write(".stigmergy.toml", "read_plans = false");
    repo.commit();
    plan(&author, "Private");
    expect("agent active, committed just now", "The subject");
}

#[test]
fn an_agent_in_the_same_worktree_is_named_with_its_intent() {
    let (_, _, agent) = hooked();
    let neighbour = Agent::new(&agent.dir, "neighbour");
    plan(&neighbour, "Rename the values");
    neighbour.sets(10, "1");
    assert_has(&agent.read(FILE), "still active: Rename the values");
}

#[test]
fn a_briefing_carries_the_branches_within_its_budget() {
    let (_, a, agent) = hooked();
    a.set(10, "'theirs'").commit_as("Lock files");
    let mut server = agent.dir.server(&["serve"]);
    let mut sense = |area: &str, tokens: usize| {
        server.text("sense_environment", json!({"area": area, "max_tokens": tokens}))
    };
    assert_eq!(
        sense(FILE, 600),
        "File src/list.py is also changed at 10 by a (committed just now: \"Lock files\")"
    );
    assert_has(&sense("src", 600), "- a (committed just now: \"Lock files\") in src/list.py");
    assert_lacks(&sense("src/auth", 600), "Lock files");
    agent.dir.set(10, "'ours'");
    assert_has(&sense(FILE, 600), "| +    value_10 = 'theirs'");
    assert_has(&sense(".", 600), "Merge-note: a:");
    for tokens in [10, 40, 100] {
        assert!(o200k_tokens(&sense(FILE, tokens)) <= tokens);
    }
}
