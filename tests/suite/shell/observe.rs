//! What a command really changed.

use serde_json::json;

use super::{footprints, pair, repo, sh};
use crate::{
    hooks::{Agent, warn},
    support::{Dir, assert_has, assert_lacks},
};

#[test]
fn every_kind_of_change_leaves_its_footprints() {
    for (script, expected) in [
        ("echo x >> src/a.rs", "src/a.rs"),
        ("tr a-z A-Z < src/a.rs > t && mv t src/a.rs", "src/a.rs"),
        ("echo again >> src/b.rs", "src/b.rs"),
        ("mkdir -p gen/deep && echo x > gen/deep/new.rs && echo x > out.log", "gen/deep/new.rs"),
        ("rm src/a.rs draft.txt", "draft.txt src/a.rs"),
        ("cp -p src/a.rs src/c.rs", "src/c.rs"),
        ("mv src/auth src/id", "src/auth/login.ts src/auth/session.ts src/id/login.ts src/id/session.ts"),
        ("echo x >> src/a.rs && git commit -qm x src/a.rs", "src/a.rs"),
        ("git checkout -qb new && echo x >> src/a.rs && git commit -qam x", "src/a.rs"),
        ("echo x >> src/a.rs; exit 1", "src/a.rs"),
        ("touch src/a.rs src/b.rs; sed -i.log s/absent/x/ src/b.rs", ""),
        ("git add -A && git commit -qm all", ""),
        ("false && echo x >> src/a.rs", ""),
    ] {
        let repo = repo();
        repo.write(".gitignore", "*.log\n");
        repo.write("../script.sh", script);
        assert!(sh(&repo, "echo mine >> src/b.rs; echo draft > draft.txt; rm README.md"));
        Agent::new(&repo, "aaaa").runs("sh ../script.sh");
        assert_eq!(footprints(&repo).join(" ").replace("aaaa ", ""), expected, "{script}");
    }
}

#[test]
fn an_edit_that_never_ran_leaves_nothing_even_outside_git() {
    let plain = Dir::plain();
    plain.write("src/a.rs", "a\n");
    plain.make_store();
    for dir in [repo(), plain] {
        let (author, reader) = (Agent::new(&dir, "aaaa"), Agent::new(&dir, "bbbb"));
        reader.read("src/a.rs");
        author.runs("false && echo x >> src/a.rs; true");
        assert_eq!(reader.event("UserPromptSubmit"), "");
        author.runs("echo x >> src/a.rs");
        assert_has(&reader.event("UserPromptSubmit"), "EDITED by claude-aaaa");
    }
}

#[test]
fn a_note_follows_a_file_that_a_script_moves() {
    let (repo, agent, _) = pair();
    agent.appends("src/b.rs");
    repo.write("src/a.rs", "noted while it was different\n");
    warn(&repo, "src/a.rs", "Trap");
    repo.git(&["checkout", "src/a.rs"]);
    repo.write("../script.sh", "mv src/a.rs src/c.rs");
    agent.runs("sh ../script.sh");
    repo.write("src/c.rs", "changed\n");
    assert_has(&repo.briefing("src/c.rs"), "Trap");
}

#[test]
fn what_git_brings_is_no_edit_but_makes_a_read_stale() {
    for command in [
        "git checkout -q theirs",
        "git merge -q theirs",
        "git merge -q --squash theirs && ./missing",
        "git pull -q . theirs",
        "git rebase -q theirs",
        "git reset -q --hard theirs",
        "git checkout -q theirs -- src",
        "git stash pop -q",
        "sh ../script.sh",
    ] {
        let repo = repo();
        repo.write("../script.sh", "git merge -q theirs");
        let prepare = "git checkout -qb theirs; echo x >> src/a.rs; git commit -qam x; git checkout -q main";
        assert!(sh(&repo, &format!("{prepare}; echo y >> src/a.rs; git stash -q")));
        let (agent, reader) = (Agent::new(&repo, "aaaa"), Agent::new(&repo, "bbbb"));
        reader.read("src/a.rs");
        agent.considers(command);
        agent.runs(command);
        assert_eq!(footprints(&repo), [""; 0], "{command}");
        let news = reader.read("src/b.rs");
        assert!(
            news.contains("git command changed these") && news.contains(": src/a.rs"),
            "{command}: {news}"
        );
        assert_lacks(&reader.read("src/b.rs"), "last saw");
    }
}

#[test]
fn an_edit_after_a_stale_read_is_refused_once_unless_the_file_was_read_again() {
    let (_repo, agent, reader) = pair();
    let other = reader.subagent("cccc");
    agent.appends("src/a.rs");
    reader.read("src/a.rs");
    other.read("src/a.rs");
    agent.runs("git stash -q");
    assert_has(&reader.before_edit("src/a.rs"), "DENY Not applied yet");
    reader.event("PostToolBatch");
    assert_eq!(reader.before_edit("src/a.rs"), "");
    assert_lacks(&other.read("src/a.rs"), "last saw");
}

#[test]
fn overlapping_commands_claim_only_what_they_can_know() {
    let (repo, first, second) = pair();
    let reader = Agent::new(&repo, "cccc");
    reader.read("src/a.rs");
    repo.write("../format.sh", "echo x >> src/a.rs");
    first.announce("sh -e /dev/null");
    second.runs("sh ../format.sh");
    second.runs("echo x >> src/b.rs");
    second.appends("README.md");
    first.conclude("sh -e /dev/null");
    assert_eq!(footprints(&repo), ["bbbb README.md", "bbbb src/b.rs"]);
    assert_has(&reader.event("UserPromptSubmit"), "A command changed these");

    // A command that was turned down, or that only looks, casts no doubt.
    first.considers("make");
    first.announce("grep -r x .");
    second.runs("sh ../format.sh");
    assert!(footprints(&repo).contains(&"bbbb src/a.rs".to_owned()));
}

#[test]
fn a_script_that_makes_a_conflict_is_told_of_it() {
    let repo = repo();
    let other = repo.worktree("other");
    other.write("src/a.rs", "theirs\n");
    repo.write("../format.sh", "echo ours > src/a.rs");
    assert_has(
        &Agent::new(&repo, "aaaa").runs("sh ../format.sh"),
        "also changes src/a.rs, and you will conflict",
    );
}

#[test]
fn a_command_in_another_worktree_is_seen_there() {
    let (repo, agent, _) = pair();
    let there = Agent::new(&repo.worktree("other"), "cccc");
    repo.write("../format.sh", "echo x >> src/a.rs");
    agent.runs("cd ../other && sh ../format.sh");
    assert_has(&there.considers("git add -A"), "claude-aaaa");
    assert_has(&there.before_edit("src/a.rs"), "EDITED by claude-aaaa");
}

#[test]
fn other_tools_are_guarded_by_their_paths_and_observed() {
    let (repo, agent, _) = pair();
    warn(&repo, "src/a.rs", "Trap");
    for (tool, input) in [
        ("mcp__serena__replace_symbol_body", json!({"relative_path": "src/a.rs"})),
        ("PowerShell", json!({"command": r"Set-Content src\a.rs x"})),
        ("Bash", json!({"command": "rm -rf ."})),
    ] {
        assert_has(&Agent::new(&repo, tool).tool("PreToolUse", tool, input), "Trap");
    }
    agent.tool("PreToolUse", "mcp__ide__reformat", json!({}));
    repo.write("src/b.rs", "formatted\n");
    agent.tool("PostToolUse", "mcp__ide__reformat", json!({}));
    assert_eq!(footprints(&repo), ["aaaa src/b.rs"]);
}

#[test]
fn an_edit_by_an_inline_program_is_observed() {
    for command in [
        r#"python3 -c "open('src/a.rs', 'w').write('x')""#,
        "python3 - <<'EOF'\nopen('src/a.rs', 'w').write('x')\nEOF",
        r#"node -e 'fs.writeFileSync("src/a.rs", "x")'"#,
    ] {
        let (repo, agent, _) = pair();
        agent.announce(command);
        // The tests need no interpreter but the shell.
        repo.write("src/a.rs", "x");
        agent.tool("PostToolUse", "Bash", json!({"command": command}));
        assert_eq!(footprints(&repo), ["aaaa src/a.rs"], "{command}");
    }
}

#[test]
fn one_answer_tells_of_stale_reads_without_repeating_itself() {
    let (repo, agent, reader) = pair();
    ["src/a.rs", "src/b.rs"].into_iter().for_each(|path| agent.appends(path));
    ["src/a.rs", "src/b.rs", "README.md"].into_iter().for_each(|path| drop(reader.read(path)));
    reader.event("PostToolBatch");
    agent.runs("git stash -q");
    warn(&repo, "README.md", "Trap");
    let answer = reader.before_edit("src/b.rs");
    assert_has(&answer, "last saw them: src/b.rs, src/a.rs");
    for words in ["Since you read", "last saw"] {
        assert_eq!(answer.matches(words).count(), 1, "{answer}");
    }
}

#[test]
fn an_edit_that_was_undone_stops_nobody_who_never_saw_it() {
    for (edit, undo, stops) in [
        ("", "git restore src/a.rs", false),
        ("", "cp ../a.rs src/a.rs", false),
        ("sh ../format.sh", "git checkout src/a.rs", false),
        ("sh ../format.sh", "cp ../a.rs src/a.rs", false),
        ("", "git commit -qam x", true),
        ("sh ../format.sh", "git commit -qam x", true),
    ] {
        let (repo, author, other) = pair();
        assert!(sh(&repo, "cp src/a.rs ..; echo 'echo x >> src/a.rs' > ../format.sh"));
        if edit.is_empty() {
            author.appends("src/a.rs")
        } else {
            drop(author.runs(edit))
        }
        author.runs(undo);
        assert_eq!(other.before_edit("src/a.rs").starts_with("DENY"), stops, "{edit}; {undo}");
    }

    let (repo, author, reader) = pair();
    let original = std::fs::read(repo.join("src/a.rs")).unwrap();
    author.appends("src/a.rs");
    reader.read("src/a.rs");
    repo.write("src/a.rs", original);
    author.edited("src/a.rs");
    assert_has(&reader.event("UserPromptSubmit"), "EDITED by claude-aaaa");
}
