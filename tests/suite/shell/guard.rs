//! Commands that would cost someone their uncommitted work.

use serde_json::json;

use super::{pair, repo, sh};
use crate::{
    hooks::Agent,
    support::{Dir, assert_has, assert_lacks, o200k_tokens},
};

pub(super) const CHANGED: &str = "src/a.rs";
pub(super) const STAGED: &str = "src/auth/login.ts";
pub(super) const NEW: &str = "docs/new.md";

/// Each with the files of `at_work` that it puts at risk.
const DISCARDS: [(&str, &[&str]); 33] = [
    ("git stash", &[CHANGED, STAGED]),
    ("git stash push -um 'my work'", &[CHANGED, STAGED, NEW]),
    ("git stash push -- src/a.rs", &[CHANGED]),
    ("git stash save wip && make", &[CHANGED, STAGED]),
    ("git -c a.b=c --no-pager reset -q --hard HEAD", &[CHANGED, STAGED]),
    ("git checkout .", &[CHANGED]),
    ("git checkout src/a.rs", &[CHANGED]),
    ("git checkout HEAD -- src", &[CHANGED, STAGED]),
    ("git checkout main src/auth", &[STAGED]),
    ("git checkout -f", &[CHANGED, STAGED]),
    ("git switch --discard-changes main", &[CHANGED, STAGED]),
    ("git -C src restore a.rs", &[CHANGED]),
    ("cd docs && git restore -SW :/", &[CHANGED, STAGED]),
    ("git restore '*.rs'", &[CHANGED]),
    ("git clean -fd", &[NEW]),
    ("bash -lc 'git clean -xf docs'", &[NEW]),
    ("git rm -f src/a.rs", &[CHANGED]),
    ("git reset --merge", &[STAGED]),
    ("git merge --abort", &[STAGED]),
    ("git cherry-pick --abort", &[STAGED]),
    ("git rebase --abort", &[CHANGED]),
    ("git checkout-index -f -a", &[CHANGED]),
    ("git read-tree --reset -u HEAD", &[CHANGED, STAGED]),
    ("said=\"$(git reset --hard)\"", &[CHANGED, STAGED]),
    ("git checkout $(git diff --name-only)", &[CHANGED]),
    ("git restore -SW `git diff --cached --name-only`", &[STAGED]),
    ("git ls-files -oz --exclude-standard | xargs -0 rm", &[NEW]),
    ("git status -s | cut -c4- | xargs -n 1 -I{} git checkout HEAD -- {}", &[CHANGED, STAGED]),
    ("find src -name '*.rs' | xargs git restore", &[CHANGED]),
    ("find . -type f -name '*.md' -delete", &[NEW]),
    ("rm -rf docs", &[NEW]),
    ("rm -r src/*", &[CHANGED, STAGED]),
    ("rm -rf .", &[CHANGED, STAGED, NEW]),
];
const SWEEPS: [(&str, &[&str]); 8] = [
    ("git add -A", &[CHANGED, NEW]),
    ("git add . && git commit -m x", &[CHANGED, STAGED, NEW]),
    ("git diff --name-only | xargs git add", &[CHANGED]),
    ("git add -u", &[CHANGED]),
    ("cd src; git add .", &[CHANGED]),
    ("git commit -am 'a message'", &[CHANGED, STAGED]),
    ("git commit -m -a", &[STAGED]),
    ("git restore README.md && git commit -m x", &[STAGED]),
];

pub(super) fn at_work(author: &Agent) {
    [CHANGED, STAGED, NEW].into_iter().for_each(|path| author.appends(path));
    author.dir.git(&["add", STAGED]);
}

/// Asks as a new conversation, which then ends, so that it is in nobody's way.
pub(super) fn newcomer(repo: &Dir, command: &str) -> String {
    let agent = Agent::new(repo, command);
    let answer = agent.announce(command);
    agent.event("SessionEnd");
    answer
}

#[track_caller]
pub(super) fn assert_refused(repo: &Dir, (command, files): (&str, &[&str]), whose: &str) {
    let answer = newcomer(repo, command);
    assert!(answer.starts_with("DENY Not applied: `") && answer.contains(whose), "{command}: {answer}");
    let ours = answer.split("If you do mean").next().unwrap();
    for file in [CHANGED, STAGED, NEW] {
        assert_eq!(ours.contains(file), files.contains(&file), "{command}, {file}: {answer}");
    }
}

#[test]
fn an_active_agents_work_is_guarded_from_others_and_not_from_itself() {
    let repo = repo();
    let author = Agent::new(&repo, "aaaa");
    at_work(&author);
    for case in DISCARDS.into_iter().chain(SWEEPS) {
        assert_refused(&repo, case, "claude-aaaa");
        assert_eq!(author.considers(case.0), "", "{}", case.0);
    }
}

#[test]
fn the_work_of_a_person_or_of_an_agent_that_left_may_be_committed_but_not_discarded() {
    let (left, persons) = (repo(), repo());
    let author = Agent::new(&left, "aaaa");
    at_work(&author);
    author.send("SessionEnd", json!({"reason": "clear"}));
    [CHANGED, STAGED, NEW].into_iter().for_each(|path| persons.write(path, "by hand\n"));
    persons.git(&["add", STAGED]);
    for (repo, whose) in [(left, "no longer active"), (persons, "unknown author")] {
        DISCARDS.into_iter().for_each(|case| assert_refused(&repo, case, whose));
        SWEEPS.into_iter().for_each(|(command, _)| assert_eq!(newcomer(&repo, command), "", "{command}"));
    }
}

#[test]
fn the_home_folder_and_braces_are_followed() {
    let repo = repo();
    at_work(&Agent::new(&repo, "aaaa"));
    let name = repo.path.file_name().unwrap().display();
    for home in ["~", "$HOME", "\"${HOME}\""] {
        assert_refused(
            &repo,
            (&format!("cd {home}/../{name} && git reset --hard"), &[CHANGED, STAGED]),
            "claude-aaaa",
        );
    }
    assert_refused(&repo, (&format!("git restore {{{CHANGED},none}}"), &[CHANGED]), "claude-aaaa");
}

#[test]
fn harmless_spellings_pass_in_silence() {
    let (_repo, author, other) = pair();
    at_work(&author);
    other.appends("src/b.rs");
    for command in [
        "git status; git diff; git stash list; git stash show -p; git log",
        "git restore --staged .; git reset; git reset --soft HEAD",
        "git clean -nd; git clean -fdn; git clean -fdX; git clean -f; git clean -fd -e docs",
        "git add -n .; git add; git commit -a --dry-run",
        "git branch mine; git checkout -B main",
        "git checkout main",
        "git rebase --onto one two; git rebase one main",
        "git stash push -- src/b.rs; git checkout -- src/b.rs; git restore src/b.rs",
        "git add src/b.rs && git commit -m 'git stash' src/b.rs",
        "git reset && git add src/b.rs && git commit -m x",
        "echo git reset --hard; rm -rf target",
        "mkdir scratch && cd scratch && rm -rf src && git reset --hard",
        "git checkout -- $FILES",
        "git commit -m x -- \"$F\"; git commit -m x \"$F\"; git checkout HEAD \"$F\"",
        "git commit -m \"$(git diff --name-only)\" src/b.rs",
        "git diff --name-only | grep b.rs | xargs git restore; echo src/b.rs | xargs git restore",
        "git diff --name-only; xargs git restore < list; find . -name '*.pyc' -delete",
        "git checkout-index -a; git checkout-index -fa --prefix=../copy/",
        "git add ../outside; git restore /outside; cd .. && git add .",
    ] {
        assert_eq!(other.considers(command), "", "{command}");
    }
}

#[test]
fn a_refusal_is_short_holds_for_its_message_and_then_gives_way() {
    let (repo, author, other) = pair();
    repo.write("../make.sh", "for n in $(seq 300); do echo $n > src/made$n.rs; done");
    author.runs("sh ../make.sh");
    other.event("PostToolBatch");
    let refusal = other.announce("git clean -f");
    assert_has(&refusal, "and 295 more");
    assert!(o200k_tokens(&refusal) < 150, "{refusal}");
    assert_has(&other.announce("git clean -f src"), "DENY Not applied yet");
    other.event("PostToolBatch");
    assert_eq!(other.considers("git clean -f"), "");
    assert_has(&other.considers("git stash -u"), "DENY");
    assert!(
        Agent { guard: "off", ..Agent::new(&repo, "cccc") }
            .announce("git clean -f")
            .starts_with("`git clean` will")
    );
}

#[test]
fn a_file_with_two_authors_is_guarded_from_each() {
    let (repo, first, second) = pair();
    first.appends(CHANGED);
    second.appends(CHANGED);
    assert_has(&second.considers("git restore src/a.rs"), "claude-aaaa");
    assert_has(&first.considers("git restore src/a.rs"), "claude-bbbb");

    repo.write("src/b.rs", "by hand\n");
    first.appends("src/b.rs");
    first.appends("README.md");
    repo.write("README.md", "by hand\n");
    assert_has(&first.considers("git restore src/b.rs README.md"), "perhaps the user: README.md, src/b.rs");

    // Committed work is at no risk, whoever changes the file next.
    repo.commit();
    repo.write("../format.sh", "echo x >> src/a.rs; echo x >> src/b.rs");
    second.runs("sh ../format.sh");
    second.appends("README.md");
    assert_eq!(second.considers("git reset --hard"), "");
}

#[test]
fn own_work_stays_own_through_subagents_compaction_a_stash_and_faded_footprints() {
    let (repo, parent, _) = pair();
    let (child, sibling) = (parent.subagent("cccc"), parent.subagent("dddd"));
    parent.appends(CHANGED);
    assert_eq!(child.considers("git stash"), "");
    child.appends(NEW);
    assert_eq!(parent.considers("git stash -u"), "");
    assert_has(&sibling.considers("git add -A"), "claude-cccc");
    child.event("SubagentStop");
    assert_eq!(sibling.considers("git stash -u"), "");

    parent.send("SessionStart", json!({"source": "compact"}));
    let store = rusqlite::Connection::open(repo.join("stigmergy.db")).unwrap();
    store.execute("DELETE FROM footprints", []).unwrap();
    parent.runs("git stash -u");
    parent.runs("git stash pop");
    parent.appends(CHANGED);
    assert_eq!(parent.considers("git reset --hard && git clean -fd"), "");
}

#[test]
fn an_agent_may_throw_away_the_conflicts_of_its_own_merge() {
    let repo = repo();
    let prepare =
        "git checkout -qb theirs; echo x | tee src/a.rs src/b.rs; git commit -qam x; git checkout -q main";
    assert!(sh(&repo, &format!("{prepare}; echo y > src/a.rs; git commit -qam y")));
    let agent = Agent::new(&repo, "aaaa");
    agent.runs("git merge theirs");
    assert_lacks(&agent.considers("git merge --abort"), "DENY");
    assert_lacks(&agent.considers("git reset --hard"), "DENY");
}

#[test]
fn the_branch_is_not_switched_under_an_active_agent() {
    let (repo, first, second) = pair();
    repo.git(&["branch", "src"]);
    for command in [
        "git checkout src",
        "git switch -",
        "git switch -f src",
        "git checkout -b new src",
        "git checkout -b mine",
        "git switch -c mine",
        "gh pr checkout 7",
        "git switch --orphan pages",
        "git rebase main src",
        "git bisect start",
    ] {
        assert_has(&newcomer(&repo, command), "At work there is claude-aaaa");
    }
    first.event("SessionEnd");
    assert_eq!(second.subagent("cccc").considers("git switch src"), "");
    assert_eq!(second.considers("git switch src"), "");
}

#[test]
fn a_forced_checkout_is_told_from_a_path_by_the_repository() {
    let repo = repo();
    repo.git(&["branch", "release-1.2"]);
    repo.write(CHANGED, "by hand\n");
    for command in ["git checkout -f release-1.2", "git fetch && git checkout -f v2.0", "git checkout -f src"]
    {
        assert_refused(&repo, (command, &[CHANGED]), "unknown author");
    }
    assert_eq!(newcomer(&repo, "git checkout -f src/auth"), "");
}

#[test]
fn taking_one_side_is_guarded_for_the_files_without_a_conflict() {
    let repo = repo();
    let prepare =
        "git checkout -qb theirs; echo x > src/auth/login.ts; git commit -qam x; git checkout -q main";
    assert!(!sh(&repo, &format!("{prepare}; echo y > {STAGED}; git commit -qam y; git merge theirs")));
    assert_eq!(newcomer(&repo, "git checkout --theirs src"), "");
    repo.write(CHANGED, "by hand\n");
    for command in ["git checkout --theirs .", "git checkout --ours -- src", "git restore --ours ."] {
        assert_refused(&repo, (command, &[CHANGED]), "unknown author");
    }
}

#[test]
fn an_agent_that_heeded_a_refusal_to_stage_is_still_stopped_from_committing_all() {
    let (_repo, author, other) = pair();
    author.appends(CHANGED);
    other.appends("src/b.rs");
    assert_has(&other.considers("git add -A"), "DENY");
    assert_has(&other.considers("git add src/b.rs && git commit -am x"), "DENY Not applied: `git commit -a`");
    other.runs("git add -A");
    assert_lacks(&other.considers("git commit -m x"), "DENY");
}

#[test]
fn another_worktree_is_guarded_too() {
    let repo = repo();
    let author = Agent::new(&repo.worktree("other"), "aaaa");
    at_work(&author);
    assert_refused(&repo, ("git -C ../other reset --hard", &[CHANGED, STAGED]), "claude-aaaa");
    for command in ["git worktree remove --force ../other", "git worktree remove -f other", "rm -rf ../other"]
    {
        assert_refused(&repo, (command, &[CHANGED, STAGED, NEW]), "claude-aaaa");
        assert_has(&newcomer(&repo, &format!("{command} ")), "Leave the worktree");
    }
    for command in ["git worktree remove ../other", "git stash -u", "git add -A"] {
        assert_eq!(newcomer(&repo, command), "", "{command}");
    }
}
