//! The commands that are refused once because they would lose commits, or put work in the wrong place.

use super::{
    merging::{change, shop, stopped_by},
    pair, sh,
};
use crate::{hooks::Agent, support::assert_has};

#[test]
fn a_commit_with_conflict_markers_is_refused_once() {
    for command in ["git add -A && git commit --no-edit", "git commit -am Merged"] {
        let (agent, _) = stopped_by("git merge main");
        assert_has(
            &agent.considers(command),
            "DENY Not applied: `git commit` would commit conflict markers, at till.py:3",
        );
        assert_eq!(agent.considers(command), "");
    }
    let (agent, _) = stopped_by("git merge main");
    assert_has(
        &agent.runs("./resolve; git commit -qam Merged"),
        "Your commit has conflict markers at till.py:3",
    );
    let (agent, _) = stopped_by("git rebase main");
    agent.runs("git add till.py");
    assert_has(&agent.considers("git rebase --continue"), "would commit conflict markers");
}

#[test]
fn an_agent_in_a_linked_worktree_is_stopped_once_in_another_unless_it_made_that_one() {
    let (main, tax, round) = shop();
    let agent = Agent::new(&tax, "linked");
    assert_eq!(agent.before_edit("till.py"), "");
    let refusal = agent.before_edit("../repo/till.py");
    assert!(
        refusal.starts_with("DENY") && refusal.contains(&tax.absolute("")[..tax.absolute("").len() - 1]),
        "{refusal}"
    );
    assert_eq!(agent.before_edit("../repo/till.py"), "");
    assert_has(
        &agent.considers("cd ../round && git commit --allow-empty -m Astray"),
        "while you work on tax",
    );

    agent.runs("git worktree add -q ../spike");
    assert_eq!(
        agent.before_edit("../spike/till.py") + &agent.subagent("sent").before_edit("../spike/till.py"),
        ""
    );
    assert_eq!(Agent::new(&main, "in the main checkout").before_edit(&round.absolute("till.py")), "");
    let subagent = Agent { dir: round.clone(), ..agent.subagent("isolated") };
    assert_eq!(subagent.before_edit(&round.absolute("till.py")), "");
    assert_has(&subagent.before_edit(&tax.absolute("till.py")), "while you work on round");
}

#[test]
fn a_forced_push_is_refused_only_over_commits_that_the_branch_never_held() {
    let (main, tax, _) = shop();
    change(&tax, "total_1", "add_tax", "Add the tax");
    assert!(sh(&main, "git init -q --bare ../origin.git && git remote add origin \"$PWD/../origin.git\""));
    assert!(sh(&tax, "git push -qu origin tax && git commit -q --amend -m Reworded"));
    let agent = Agent::new(&tax, "pusher");
    assert_eq!(agent.considers("git push --force"), "");

    main.git(&["clone", "-qb", "tax", "../origin.git", "../review"]);
    let review = main.dir("../review");
    change(&review, "total_5", "check_tax", "Check the rate");
    review.git(&["push", "-q"]);
    tax.git(&["fetch", "-q"]);
    for command in
        ["git push --force-with-lease", "git push origin +tax", "env A=1 git push -f origin HEAD:tax"]
    {
        let refusal = Agent::new(&tax, command).considers(command);
        assert_has(
            &refusal,
            "drop 1 commit from origin/tax that your branch has never held: \"Check the rate\"",
        );
    }
    assert_eq!(agent.considers("git push"), "");

    change(&review, "total_7", "check_sum", "Check the sum");
    review.git(&["push", "-q"]);
    tax.git(&["update-ref", "-d", "refs/remotes/origin/tax"]);
    assert_has(
        &agent.runs("git fetch -q && git push -q --force-with-lease"),
        "Your forced push dropped work from origin/tax",
    );
}

#[test]
fn amending_is_refused_only_for_the_commit_of_another_active_agent() {
    let (_, first, second) = pair();
    first.runs("git commit -q --allow-empty -m First");
    assert_eq!(first.considers("git commit --amend -m Mine"), "");
    assert_eq!(second.considers("git commit --allow-empty -m Own && git commit --amend -m Still"), "");
    assert_has(
        &second.considers("git commit --amend -m Theirs"),
        "would rewrite the commit \"First\" by claude-aaaa",
    );
    first.event("SessionEnd");
    assert_eq!(Agent::new(&first.dir, "later").considers("git commit --amend -m Theirs"), "");
}

#[test]
fn aborting_is_refused_once_another_has_begun_to_resolve() {
    let (resolver, _) = stopped_by("git rebase main");
    assert_eq!(Agent::new(&resolver.dir, "early").considers("git rebase --abort"), "");
    resolver.appends("till.py");
    for command in ["git rebase --abort", "git rebase --skip"] {
        assert_has(&Agent::new(&resolver.dir, command).considers(command), "has resolved in till.py");
    }
    assert_eq!(resolver.considers("git rebase --abort"), "");
}

#[test]
fn a_stash_that_the_same_line_pops_passes_unless_another_agent_is_active() {
    let (repo, first, second) = pair();
    first.appends("src/a.rs");
    let command = "git stash && make test; git stash pop";
    assert_has(&second.considers(command), "DENY");
    for agent in [&first, &second] {
        agent.event("SessionEnd");
    }
    let alone = Agent::new(&repo, "after the clear");
    assert_eq!(alone.read("src/a.rs") + &alone.considers(command), "");
    assert_has(&alone.considers("git stash"), "DENY");
}

#[test]
fn advice_for_a_file_that_holds_both_agents_work_can_be_followed() {
    let (_, first, second) = pair();
    first.appends("src/a.rs");
    second.appends("src/a.rs");
    let refusal = second.considers("git commit -m Mine src/a.rs");
    assert!(
        refusal.contains("until that agent has committed") && !refusal.contains("git commit PATH"),
        "{refusal}"
    );
}

#[test]
fn a_start_and_a_failure_name_the_neighbour_in_the_checkout() {
    let (repo, first, second) = pair();
    assert_has(&Agent::new(&repo, "third").event("SessionStart"), "You share this checkout with claude-");
    first.appends("src/a.rs");
    let failure = |file: &str| {
        let error = format!("Exit code 1\nerror: expected an item\n --> {file}:2:1");
        second.send("PostToolUseFailure", serde_json::json!({"tool_name": "Bash", "tool_input": {"command": "cargo build"}, "error": error}))
    };
    assert_eq!(failure("src/b.rs"), "");
    assert_has(&failure("src/a.rs"), "claude-aaaa (just now, still active) has unfinished edits of src/a.rs");
    assert_eq!(failure("src/a.rs"), "");
}
