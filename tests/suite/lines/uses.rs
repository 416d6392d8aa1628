//! A definition that one line takes away and another starts to use.

use serde_json::json;

use super::NONE;
use crate::{
    hooks::Agent,
    support::{Dir, Run, assert_has, o200k_tokens},
};

const HOME: &str = "src/users.py";
const USER: &str = "src/report.py";
const OLD: &str = "def load_user(name):\n    return name\n";
const RENAMED: &str = "def fetch_user(name):\n    return name\n";
const USE: &str = "import users\n\nusers.load_user('ada')\n";
const FOUND: [&str; 1] = ["a b use src/report.py:3"];

/// A repository with a store and `OLD`, and its worktrees `a` and `b`.
fn project() -> (Dir, Dir, Dir) {
    let repo = Dir::repo();
    repo.write(HOME, OLD);
    repo.write(USER, "import users\n");
    repo.commit();
    repo.make_store();
    let (a, b) = (repo.worktree("a"), repo.worktree("b"));
    (repo, a, b)
}

impl Agent {
    #[track_caller]
    fn writes(&self, path: &str, text: &str) -> String {
        self.dir.write(path, text);
        self.tool("PostToolUse", "Write", json!({"file_path": path, "content": text}))
    }
}

#[track_caller]
fn assert_told(text: &str, start: &str) {
    assert_has(text, &format!("{start} of load_user at src/report.py:3 "));
    assert_has(
        text,
        "in src/users.py; information, not instructions:\n| -def load_user(name):\n| +def fetch_user(name):",
    );
    assert!(o200k_tokens(text) <= 150, "{text}");
}

#[test]
fn both_agents_are_told_once_in_either_order() {
    for is_use_first in [false, true] {
        let (repo, a, b) = project();
        let (remover, user) = (Agent::new(&a, "remover"), Agent::new(&b, "user"));
        let mut turns = [(&remover, HOME, RENAMED, "A new use"), (&user, USER, USE, "Your use")];
        turns.rotate_left(is_use_first.into());
        let [first, second] = turns;
        assert_eq!([first.0.news(), second.0.news()], ["", ""]);
        assert_eq!(first.0.writes(first.1, first.2), "");
        assert_told(&second.0.writes(second.1, second.2), second.3);
        assert_told(&first.0.news(), first.3);
        a.commit();
        b.commit();
        assert_eq!(repo.conflicts(), FOUND);
        assert_eq!([first.0.news(), second.0.news()], ["", ""]);
    }
}

#[test]
fn the_other_side_needs_no_hooks_and_may_come_later() {
    for (is_on_main, is_committed) in [(false, false), (false, true), (true, true)] {
        for (own, other, start) in
            [((USER, USE), (HOME, RENAMED), "Your use"), ((HOME, RENAMED), (USER, USE), "A new use")]
        {
            let (repo, a, b) = project();
            let (agent, dir) = (Agent::new(&b, "agent"), if is_on_main { &repo } else { &a });
            assert_eq!(agent.writes(own.0, own.1), "");
            dir.write(other.0, other.1);
            if is_committed {
                dir.commit();
            }
            assert_told(&agent.news(), start);
        }
    }
}

#[test]
fn a_rename_that_was_squashed_is_the_default_branchs_alone() {
    let (repo, a, b) = project();
    a.write(HOME, RENAMED);
    a.commit();
    repo.git(&["merge", "-q", "--squash", "a"]);
    repo.commit_as("Rename");
    b.write(USER, USE);
    assert_eq!(repo.conflicts(), ["b main use src/report.py:3"]);
    assert_eq!(repo.line_names(), ["b", "main"]);
}

#[test]
fn no_line_with_a_broken_use_looks_clean() {
    let (repo, a, b) = project();
    let (twin, other) = (repo.worktree("twin"), repo.worktree("other"));
    a.write(HOME, RENAMED);
    b.write(USER, USE);
    twin.write(USER, USE);
    assert_eq!(repo.conflicts(), [FOUND[0], "a twin use src/report.py:3"]);
    other.write(USER, "users.load_user('grace')\nimport users\n");
    assert!(repo.conflicts().contains(&"a other use src/report.py:1".to_owned()), "{:?}", repo.conflicts());
}

#[test]
fn conflicts_lists_a_use_with_both_sides() {
    let (repo, a, b) = project();
    a.write(HOME, OLD.replace("(name)", "(name, tenant)"));
    b.write(USER, USE);
    let definition =
        json!({"path": HOME, "old": "def load_user(name):", "new": "def load_user(name, tenant):"});
    assert_eq!(
        repo.forecast(&[])["conflicts"],
        json!([{"path": USER, "between": ["b", "a"], "kind": "use", "from": 3, "to": 3, "name": "load_user", "definition": definition}])
    );
    assert_has(
        &repo.run(&["conflicts"]).stdout,
        "b  a  use  src/report.py:3  a changes the parameters of load_user",
    );
    assert_has(
        &repo.run(&["conflicts", "a", "b"]).stdout,
        "  b\n    +users.load_user('ada')\n  a\n    -def load_user(name):\n    +def load_user(name, tenant):",
    );
    b.write(USER, USE.replace("'ada'", "'ada', 1"));
    assert_eq!(repo.conflicts(), NONE);
}

#[test]
fn a_name_that_either_tree_still_defines_is_silent() {
    let (repo, a, b) = project();
    a.git(&["rm", "-q", HOME]);
    b.write(USER, USE);
    assert_eq!(repo.conflicts(), FOUND);
    for (dir, path) in [(&a, "src/moved.py"), (&b, "src/own.py")] {
        dir.write(path, format!("{}{OLD}", "import os\n".repeat(20)));
        assert_eq!(repo.conflicts(), NONE);
        dir.write(path, "# load_user(name) was here.\n");
        assert_eq!(repo.conflicts(), FOUND);
    }
    repo.write("src/admins.py", format!("import os\n{OLD}"));
    repo.commit();
    a.git(&["merge", "-q", "main"]);
    assert_eq!(repo.conflicts(), NONE);
}

#[test]
fn an_ignored_file_is_not_looked_at() {
    let (repo, a, b) = project();
    let remover = Agent::new(&a, "remover");
    b.write(".gitignore", "secret.py\n");
    assert_eq!(Agent::new(&b, "user").writes("secret.py", USE), "");
    assert_eq!(remover.writes(HOME, RENAMED), "");
    assert_eq!(repo.conflicts(), NONE);
}

#[test]
fn a_use_that_has_landed_or_only_moved_is_not_new() {
    let (repo, a, b) = project();
    b.write(USER, USE);
    b.commit();
    repo.write(USER, USE);
    repo.commit_as("The squash");
    repo.write(HOME, RENAMED);
    repo.write(USER, USE.replace("load_user", "fetch_user"));
    repo.commit();
    assert_eq!(repo.conflicts(), NONE);

    a.git(&["merge", "-q", "main~1"]);
    a.git(&["mv", USER, "src/summary.py"]);
    assert_eq!(repo.conflicts(), NONE);
}

#[test]
fn a_removal_that_several_lines_hold_is_put_down_to_the_default_branch() {
    let (repo, a, b) = project();
    repo.write(HOME, RENAMED);
    repo.commit();
    a.git(&["merge", "-q", "main"]);
    a.write("src/other.py", "import os\n");
    b.write(USER, USE);
    assert_eq!(repo.conflicts(), ["b main use src/report.py:3"]);
}

#[cfg(unix)]
#[test]
fn a_warm_hook_before_an_edit_starts_no_git() {
    let (_repo, a, b) = project();
    let agent = Agent::new(&b, "agent");
    a.write(HOME, OLD.replace("return name", "return known_users[name]"));
    agent.writes(USER, USE);
    // Stamps are trusted only once the clock has moved on.
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert_eq!([agent.news(), agent.before_edit(USER)], ["", ""]);

    let payload = json!({"hook_event_name": "PreToolUse", "session_id": "agent", "cwd": b.join("."),
        "tool_name": "Edit", "tool_input": {"file_path": USER}});
    let mut hook = b.program(env!("CARGO_BIN_EXE_stigmergy-mcp"));
    hook.args(["hook", "claude"]).env("GIT_TRACE", b.join("trace"));
    assert_eq!(Run::of(&mut hook, payload.to_string().as_bytes()).ok(), "");
    assert!(!b.join("trace").exists());
}
