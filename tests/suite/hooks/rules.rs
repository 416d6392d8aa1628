use serde_json::json;

use super::{Agent, two_worktrees, warn};
use crate::support::{Dir, assert_has, assert_lacks, o200k_tokens};

#[test]
fn the_start_names_dangers_and_claims_within_300_tokens() {
    let (main, other) = two_worktrees();
    assert_eq!(Agent::new(&main, "first").event("SessionStart").lines().count(), 1);
    let mut server = other.server(&[]);
    for number in 0..60 {
        let action = format!("Trap number {number} is waiting in this file");
        let intensity = 0.3 + f64::from(number) / 100.0;
        server.call("deposit_trace", json!({"area": format!("src/{number}.rs"), "action": action, "agent_id": "a", "trace_type": "danger", "intensity": intensity}));
    }
    server.deposit("src/a.rs", "Plain info");
    server.call("claim_area", json!({"area": "docs/", "agent_id": "writer"}));

    let agent = Agent::new(&main, "second");
    let opening = agent.event("SessionStart");
    for part in ["CLAIMED by writer", "Trap number 59", "deposit_trace"] {
        assert_has(&opening, part);
    }
    assert_lacks(&opening, "Plain info");
    assert!(o200k_tokens(&opening) <= 300);
    assert_has(&agent.subagent("child").event("SubagentStart"), "Trap number 59");
    assert_has(&agent.before_edit("src/59.rs"), "DENY");
}

#[test]
fn ten_reads_give_one_briefing_even_when_it_was_cut() {
    let (main, other) = two_worktrees();
    let mut server = other.server(&[]);
    (0..80).for_each(|number| {
        drop(server.deposit("src/a.rs", &format!("A remark about this file, number {number}")))
    });
    let agent = Agent::new(&main, "reader");
    assert_has(&agent.read("src/a.rs"), "number 79");
    assert_eq!((0..9).map(|_| agent.read("src/a.rs")).collect::<String>(), "");
    assert_eq!(agent.read("src/b.rs"), "");

    server.deposit("src/", "A new remark");
    let second = agent.read("src/a.rs");
    assert_has(&second, "A new remark");
    assert_lacks(&second, "number");
    assert_eq!(agent.read("src/b.rs"), "");

    agent.send("SessionStart", json!({"source": "compact"}));
    assert_has(&agent.read("src/a.rs"), "number 79");
}

#[test]
fn a_blind_edit_is_refused_once_however_many_dangers_there_are() {
    let (main, other) = two_worktrees();
    let mut server = other.server(&[]);
    for number in 0..150 {
        server.call("deposit_trace", json!({"area": "src/a.rs", "action": format!("Trap {number}"), "agent_id": "a", "trace_type": "danger"}));
    }
    let agent = Agent::new(&main, "editor");
    let path = main.absolute("src/a.rs");
    let refusal = agent.before_edit(&path);
    assert_has(
        &refusal,
        "DENY Not applied yet: read this first. The same edit will go through if you repeat it.",
    );
    assert_has(&refusal, "Trap 149");
    assert_eq!(agent.before_edit(&path) + &agent.edited(&path), "");
}

#[test]
fn a_mark_that_was_read_or_renewed_does_not_stop_an_edit() {
    let (main, other) = two_worktrees();
    let id = other.json(&["deposit", "src/", "Trap", "--type", "danger"])["id"].as_str().unwrap().to_owned();
    other.run(&["claim", "src/a.rs"]).ok();
    other.run(&["deposit", "src/b.rs", "Only info"]).ok();
    let agent = Agent::new(&main, "editor");
    assert_has(&agent.tool("PostToolUse", "Bash", json!({"command": "cd src && sed -n 1,9p a.rs"})), "Trap");
    other.run(&["reinforce", &id, "0.2"]).ok();
    other.run(&["claim", "src/a.rs"]).ok();
    assert_eq!(agent.before_edit("src/a.rs") + &agent.before_edit("src/b.rs"), "");
}

#[test]
fn the_guard_can_insist_or_only_inform() {
    let (main, other) = two_worktrees();
    other.run(&["claim", "src/"]).ok();
    let (strict, lax) = (
        Agent { guard: "always", ..Agent::new(&main, "strict") },
        Agent { guard: "off", ..Agent::new(&main, "lax") },
    );
    for _ in 0..3 {
        assert_has(&strict.before_edit("src/a.rs"), "DENY Not applied: another agent has claimed this");
    }
    let informed = lax.before_edit("src/a.rs");
    assert_has(&informed, "CLAIMED by tester on other");
    assert_lacks(&informed, "DENY");
    other.run(&["release"]).ok();
    assert_eq!(strict.before_edit("src/a.rs"), "");
}

#[test]
fn a_footprint_stops_others_only_while_its_agent_is_active() {
    let (main, _) = two_worktrees();
    let author = Agent::new(&main, "author-ab12");
    assert_eq!(
        (0..3).map(|_| author.before_edit("src/a.rs") + &author.edited("src/a.rs")).collect::<String>(),
        ""
    );
    let refusal = Agent::new(&main, "second").before_edit("src/a.rs");
    assert_has(&refusal, "DENY");
    assert_eq!(refusal.matches("EDITED by claude-ab12 just now, still active").count(), 1);
    assert_eq!(main.json(&["sense", "."]), json!([]));

    author.event("SessionEnd");
    assert_eq!(Agent::new(&main, "third").before_edit("src/a.rs"), "");
    assert_eq!(Agent::new(&main, "fourth").read("src/a.rs"), "");
}

#[test]
fn a_stale_read_is_reported_once_for_each_file_and_author() {
    let (main, other) = two_worktrees();
    let (reader, writer) = (Agent::new(&main, "reader"), Agent::new(&main, "writer-0001"));
    reader.read("src/a.rs");
    writer.edited("src/b.rs");
    assert_eq!(reader.event("UserPromptSubmit"), "");

    writer.edited("src/a.rs");
    assert_eq!(reader.event("Stop"), "", "this event cannot carry context, so the news waits");
    assert_has(&reader.read("README.md"), "# src/a.rs\nEDITED by claude-0001");
    writer.edited("src/a.rs");
    assert_eq!(reader.event("UserPromptSubmit") + &reader.before_edit("src/a.rs"), "");

    warn(&other, "src/", "The folder is being moved");
    assert_has(&reader.event("UserPromptSubmit"), "The folder is being moved");
    assert_eq!(reader.event("UserPromptSubmit"), "");
}

#[test]
fn notes_follow_the_moves_that_hooks_see() {
    let (main, _) = two_worktrees();
    warn(&main, "src/a.rs", "On the file");
    warn(&main, "src/auth/login.ts", "In the folder");
    for (from, to) in [("src/a.rs", "src/c.rs"), ("src/c.rs", "src/auth"), ("src/auth", "src/account")] {
        main.git(&["mv", from, to]);
        Agent::new(&main, "mover").tool(
            "PostToolUse",
            "Bash",
            json!({"command": format!("git mv {from} {to}")}),
        );
    }
    for (file, note) in
        [("src/account/c.rs", "changed: On the file"), ("src/account/login.ts", "changed: In the folder")]
    {
        main.write(file, "rewritten");
        assert_has(&Agent::new(&main, "reader").read(file), note);
    }
}

#[test]
fn paths_start_at_the_directory_of_the_event() {
    let (outer, inner) = (Dir::repo(), Dir::repo());
    outer.git(&["submodule", "add", "-q", &inner.absolute(""), "lib"]);
    warn(&outer, "src/auth/login.ts", "Below");
    warn(&outer, "lib/src/a.rs", "In the submodule");
    assert_has(&Agent::new(&outer.dir("src"), "a").read("auth/login.ts"), "Below");
    assert_has(&Agent::new(&outer.dir("lib/src"), "a").read("a.rs"), "In the submodule");
}

#[test]
fn a_failed_command_leaves_footprints_where_it_changed_something() {
    let (main, _) = two_worktrees();
    let untouched = std::fs::File::options().write(true).open(main.join("src/b.rs")).unwrap();
    untouched.set_modified(std::time::UNIX_EPOCH).unwrap();
    let command = json!({"command": "sed -i s/a/b/ src/a.rs && false && sed -i s/a/b/ src/b.rs"});
    Agent::new(&main, "author").tool("PostToolUseFailure", "Bash", command);
    let agent = Agent::new(&main, "next");
    assert_eq!(
        (agent.before_edit("src/a.rs").starts_with("DENY"), agent.before_edit("src/b.rs").as_str()),
        (true, "")
    );
}

#[test]
fn removing_a_folder_meets_the_marks_in_it_and_logs_leave_no_footprint() {
    let (main, other) = two_worktrees();
    warn(&other, "src/auth/login.ts", "Trap");
    let (agent, logging) =
        (Agent::new(&main, "a"), json!({"command": "cargo test > test.log; rm -rf target"}));
    assert_has(&agent.tool("PreToolUse", "Bash", json!({"command": "rm -rf src"})), "Trap");
    agent.tool("PostToolUse", "Bash", logging.clone());
    assert_eq!(Agent::new(&main, "b").tool("PreToolUse", "Bash", logging), "");
}

#[test]
fn an_absolute_path_counts_in_the_worktree_that_holds_it() {
    let (main, other) = two_worktrees();
    Agent::new(&main, "author").edited(&other.absolute("src/a.rs"));
    let reader = Agent::new(&main.dir("../elsewhere"), "reader");
    assert_eq!(reader.read(&main.absolute("src/a.rs")), "");
    assert_has(&reader.read(&other.absolute("src/a.rs")), "EDITED by claude-thor");
}

#[test]
fn dangers_that_found_no_room_in_a_refusal_come_with_the_next_read() {
    let (main, other) = two_worktrees();
    (0..20).for_each(|number| {
        warn(&other, "src/a.rs", &format!("Trap {number}: {}", "a long story ".repeat(9)))
    });
    let agent = Agent::new(&main, "editor");
    let told = agent.before_edit("src/a.rs") + &agent.before_edit("src/a.rs") + &agent.read("src/a.rs");
    assert_eq!((told.matches("DENY").count(), told.matches("Trap").count()), (1, 20));
}

#[test]
fn an_imported_danger_is_nobodys_own() {
    let (main, _) = two_worktrees();
    let trace = json!({"id": "1", "area": "src/a.rs", "action": "Imported", "agent_id": "old", "trace_type": "danger", "created_at": "2999-01-01"});
    main.pipe(&["import", "-"], trace.to_string()).ok();
    assert_has(&Agent::new(&main, "a").event("SessionStart"), "Imported");
    assert_has(&Agent::new(&main, "b").read("src/a.rs"), "Imported");
    assert_has(&Agent::new(&main, "c").before_edit("src/a.rs"), "DENY");
}
