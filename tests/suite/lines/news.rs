//! What an agent hears without being stopped.

use serde_json::{Value, json};

use super::{FILE, hooked, numbered};
use crate::{
    hooks::Agent,
    support::{assert_has, assert_lacks, o200k_tokens},
};

impl Agent {
    /// Why it may not finish yet, if it may not.
    pub(super) fn finish(&self, is_held_already: bool) -> String {
        let payload = json!({"hook_event_name": "Stop", "session_id": self.session, "stop_hook_active": is_held_already});
        let answer = self.dir.pipe(&["hook", "claude"], payload.to_string()).ok();
        let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
        answer["reason"].as_str().unwrap_or_default().to_owned()
    }
}

#[test]
fn the_opening_says_who_else_is_at_work_within_its_budget() {
    let (repo, a, agent) = hooked();
    assert_lacks(&agent.event("SessionStart"), "Other branches");
    a.set(10, "1").commit_as("Lock files while editing");
    let opening = Agent::new(&agent.dir, "second").event("SessionStart");
    assert_has(&opening, "\n- a (committed just now: \"Lock files while editing\") in src/list.py\n");

    for number in 0..8 {
        let other = repo.worktree(&format!("a-rather-long-name-of-a-branch-{number}"));
        (0..5).for_each(|file| other.write(&format!("some/folder/file-{file}.txt"), "new"));
        crate::hooks::warn(
            &repo,
            &format!("src/{number}.rs"),
            &format!("Danger {number}. {}", "Take care. ".repeat(9)),
        );
    }
    let opening = Agent::new(&agent.dir, "third").event("SessionStart");
    assert!(
        o200k_tokens(&opening) <= 300 && opening.contains("DANGER") && opening.contains("2 more"),
        "{opening}"
    );
}

#[test]
fn a_read_names_three_others_once_with_lines_in_the_readers_copy() {
    let (repo, a, agent) = hooked();
    a.set(10, "1").set(11, "1").set(20, "1").commit_as("Lock files");
    agent.dir.write(FILE, format!("import os\n\n{}", numbered()));
    assert_eq!(
        agent.read(FILE),
        "File src/list.py is also changed at 12-13, 22 by a (committed just now: \"Lock files\")"
    );
    assert_eq!(agent.read(FILE), "");

    for line in [14, 16, 18, 24] {
        repo.worktree(&format!("w{line}")).set(line, "1");
    }
    let another = Agent::new(&agent.dir, "another");
    assert_eq!([another.read(FILE).lines().count(), another.read(FILE).lines().count()], [3, 0]);
}

#[test]
fn a_footprint_speaks_only_where_no_forecast_does() {
    let (repo, a, agent) = hooked();
    agent.read(FILE);
    Agent::new(&a, "agent-a").sets(10, "1");
    assert_eq!(agent.news(), "");
    assert_lacks(&agent.would_set(20, "2"), "EDITED");
    a.commit();
    repo.git(&["worktree", "remove", "../a"]);
    assert_eq!(agent.would_set(20, "2"), "");

    Agent::new(&agent.dir, "same-worktree").sets(25, "1");
    assert_has(&agent.would_set(20, "2"), "DENY Not applied yet");

    let unrelated = repo.worktree("unrelated");
    unrelated.git(&["checkout", "-q", "--orphan", "pages"]);
    unrelated.commit();
    Agent::new(&unrelated, "agent-pages").sets(5, "1");
    let refusal = agent.would_set(20, "2");
    assert_has(&refusal, "on pages just now, still active");
    assert_has(&refusal, "no commit in common with pages");
}

#[test]
fn a_conflict_that_another_branch_causes_is_told_once() {
    let (_, a, agent) = hooked();
    assert_eq!(agent.sets(10, "2"), "");
    a.write("other.txt", "theirs\n");
    assert_eq!(agent.news(), "");
    a.set(10, "'later'");
    let news = agent.news();
    assert_has(
        &news,
        "a (uncommitted, edited just now) also changes listing() in src/list.py, and you will conflict",
    );
    assert_has(&news, "| +    value_10 = 'later'");
    a.commit();
    assert_eq!([agent.news(), agent.finish(false)], ["", ""]);
}

#[test]
fn the_agent_is_given_the_command_when_a_branch_that_it_met_lands() {
    let (repo, a, agent) = hooked();
    a.set(10, "1").commit();
    assert_lacks(&agent.sets(10, "2"), "git merge");
    repo.git(&["merge", "--squash", "a"]);
    repo.commit_as("Squashed");
    assert_has(&agent.news(), "`git merge main`");
    assert_eq!(agent.news(), "");
}

#[test]
fn a_deletion_that_stopped_the_agent_is_news_only_once_it_has_landed() {
    let (repo, a, agent) = hooked();
    a.git(&["rm", FILE]);
    assert_has(&agent.would_set(10, "2"), "DENY");
    a.git(&["reset", "--hard"]);
    assert_eq!(agent.news(), "");
    a.git(&["rm", FILE]);
    a.commit();
    assert_eq!(agent.news(), "");
    repo.git(&["merge", "--squash", "a"]);
    repo.commit_as("Squashed");
    repo.git(&["worktree", "remove", "../a"]);
    repo.git(&["branch", "-D", "a"]);
    assert_has(
        &agent.news(),
        "on a that stopped you has landed. To bring that in, commit any work, then `git merge main`",
    );
    assert_eq!(agent.news(), "");
}

#[test]
fn a_start_says_that_a_branch_without_work_is_behind() {
    let (repo, a, agent) = hooked();
    (2..5).for_each(|line| repo.set(line, "0").commit());
    a.set(20, "1");
    assert_has(
        &agent.event("SessionStart"),
        "no work yet, and is 3 commits behind the default branch. `git merge main`",
    );
    for other in [a, repo.worktree("fresh")] {
        assert_lacks(&Agent::new(&other, &other.absolute("")).event("SessionStart"), "behind");
    }
}

#[test]
fn finishing_is_held_back_once_for_a_conflict_that_was_never_told() {
    let (_, a, agent) = hooked();
    assert_eq!(agent.finish(false), "");
    agent.dir.set(10, "2").write("CHANGELOG.md", "ours\n");
    a.write("CHANGELOG.md", "theirs\n");
    assert_eq!(agent.finish(false), "");
    a.set(10, "1");
    assert_eq!([agent.finish(true), agent.subagent("helper").event("SubagentStop")], ["", ""]);
    let reason = agent.finish(false);
    assert_has(&reason, "Before you finish:\na (uncommitted");
    assert_has(&reason, "give your whole report again");
    assert_eq!(agent.finish(false), "");
}

#[test]
fn with_suggest_merge_one_side_is_advised_to_build_on_the_other() {
    let (repo, a, agent) = hooked();
    let author = Agent::new(&a, "agent-a");
    assert_has(&repo.run(&["init", "--client", "claude"]).ok(), "`init --suggest-merge`");
    repo.write(".stigmergy.toml", "# Ours\r\nsuggest_merge = false # for now\r\n");
    repo.run(&["init", "--client", "claude", "--suggest-merge"]).ok();
    let settings = std::fs::read_to_string(repo.join(".stigmergy.toml")).unwrap();
    assert_eq!(settings, "# Ours\r\nsuggest_merge = true # for now\r\n");

    author.sets(10, "1");
    assert_lacks(&agent.would_set(10, "2"), "git merge");
    agent.event("PostToolBatch");
    assert_has(&author.news(), "needs the lines that you changed in src/list.py at 10. A commit, when");
    assert_eq!(author.news(), "");
    a.set(15, "1").commit();
    assert_has(&agent.news(), "now committed. To build on it, commit and `git merge a`");
    assert_lacks(&agent.would_set(15, "2"), "DENY");

    agent.dir.set(25, "2").commit();
    let refusal = author.would_set(25, "1");
    assert_has(&refusal, "DENY Not applied: b (");
    assert_lacks(&refusal, "git merge");
}

#[test]
fn a_branch_that_undoes_landed_work_is_never_advised() {
    let (repo, a, agent) = hooked();
    repo.write(".stigmergy.toml", "suggest_merge = true\n");
    repo.write("landed.txt", "landed\n");
    repo.commit();
    agent.dir.git(&["merge", "-q", "main"]);
    a.set(10, "1").commit();
    a.git(&["reset", "-q", "--soft", "main"]);
    a.commit();
    let refusal = agent.would_set(10, "2");
    assert!(refusal.starts_with("DENY") && !refusal.contains("git merge"), "{refusal}");
}
