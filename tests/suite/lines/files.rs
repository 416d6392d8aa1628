//! The kinds of file and of conflict.

use std::fs;

use serde_json::json;

use super::{FILE, NONE, hooked, numbered, pair, project};
use crate::{
    hooks::Agent,
    support::{assert_has, assert_lacks},
};

#[test]
fn additions_deletions_and_moves_conflict_whether_committed_or_not() {
    for is_committed in [false, true] {
        let (repo, a, b) = pair();
        for (side, name) in [(&a, "a"), (&b, "b")] {
            side.write("new.txt", name);
            side.write("same.txt", "same\n");
            fs::rename(side.join("src/b.rs"), side.join(format!("src/b_of_{name}.rs"))).unwrap();
        }
        fs::remove_file(a.join("src/a.rs")).unwrap();
        b.write("src/a.rs", "changed\n");
        fs::rename(a.join(FILE), a.join("moved.py")).unwrap();
        a.set_in("moved.py", 10, "1");
        b.set(10, "2").set(20, "2");
        if is_committed {
            a.commit();
            b.commit();
        }
        let found = repo.conflicts();
        assert_eq!(found.len(), 4, "{found:?}");
        for part in ["add/add new.txt", "modify/delete src/a.rs", "content src/b_of_", "content moved.py:10"]
        {
            assert_has(&found.join("\n"), part);
        }
    }
}

#[test]
fn lines_meet_across_a_rename_on_the_default_branch() {
    let (repo, a, _) = pair();
    a.set(10, "1").commit();
    repo.git(&["mv", FILE, "moved.py"]);
    repo.commit();
    repo.worktree("c").set_in("moved.py", 10, "2").commit();
    let found = repo.conflicts();
    assert!(
        matches!(&found[..], [only] if only.starts_with("a c content") && only.ends_with(":10")),
        "{found:?}"
    );
}

#[test]
fn line_ends_are_converted_as_git_would() {
    for (file, setting) in
        [(".gitattributes", "*.py text eol=crlf\n"), (".git/config", "[core]\nautocrlf = true\n")]
    {
        let repo = project();
        repo.write(file, fs::read_to_string(repo.join(file)).unwrap_or_default() + setting);
        repo.git(&["add", "-A"]);
        repo.git(&["commit", "--allow-empty", "-qm", "Convert"]);
        let (a, b) = (repo.worktree("a"), repo.worktree("b"));
        assert!(fs::read_to_string(a.join(FILE)).unwrap().contains("\r\n"));
        a.set(10, "1").commit();
        b.set(20, "2");
        assert_eq!(repo.conflicts(), NONE);
        b.set(11, "2");
        assert_eq!(repo.conflicts(), ["a b content src/list.py:10"]);
    }
}

#[test]
fn merge_attributes_are_obeyed_and_no_program_is_run() {
    let (repo, a, b) = pair();
    a.set(10, "1");
    b.set(10, "2");
    repo.write(".git/info/attributes", "* -filter -text -working-tree-encoding merge\n");
    assert_eq!(repo.conflicts(), ["a b content src/list.py:10"]);
    repo.write(".git/info/attributes", "*.py merge=union\n");
    assert_eq!(repo.conflicts(), NONE);

    b.set(10, "10").set(20, "2");
    repo.write(".git/info/attributes", "*.py -merge\n");
    assert_eq!(repo.conflicts(), ["a b content src/list.py"]);

    let command = format!("touch '{}'", repo.absolute("ran"));
    for setting in ["merge.own.driver", "filter.own.clean", "core.fsmonitor"] {
        repo.git(&["config", setting, &command]);
    }
    repo.write(".git/info/attributes", "*.py merge=own filter=own\n");
    assert_has(&repo.run(&["conflicts"]).stdout, "merge driver");
    assert!(!repo.join("ran").exists());
}

#[test]
fn binary_and_huge_files_conflict_as_wholes_and_are_not_shown() {
    let repo = project();
    let texts =
        [("image.bin", format!("\0{}", numbered())), ("huge.txt", numbered() + &"filler\n".repeat(700_000))];
    texts.iter().for_each(|(file, text)| repo.write(file, text));
    repo.commit();
    let (a, b) = (repo.worktree("a"), repo.worktree("b"));
    for (file, _) in texts {
        a.set_in(file, 5, "'hidden'");
        b.set_in(file, 25, "'hidden'");
    }
    a.commit();
    assert_eq!(repo.conflicts(), ["a b content huge.txt", "a b content image.bin"]);
    assert_lacks(&repo.run(&["conflicts", "a", "b"]).stdout, "hidden");
}

#[cfg(unix)]
#[test]
fn ignored_files_and_what_links_lead_to_are_never_shown() {
    let (repo, a, b) = pair();
    repo.write(".git/info/exclude", ".env\n");
    repo.dir("../outside").write("notes.txt", "secret\n");
    a.write(".env", "secret a\n");
    b.write(".env", "secret b\n");
    std::os::unix::fs::symlink("../outside/notes.txt", a.join("link.txt")).unwrap();
    b.write("link.txt", "plain\n");
    assert_eq!(repo.conflicts(), ["a b add/add link.txt"]);
    assert_lacks(&repo.run(&["conflicts", "a", "b"]).stdout, "secret");
}

#[test]
fn a_file_added_to_a_folder_that_the_other_side_moved_conflicts() {
    for is_committed in [false, true] {
        let (repo, a, agent) = hooked();
        fs::rename(a.join("src/auth"), a.join("src/login")).unwrap();
        if is_committed {
            a.commit();
        }
        let write =
            |file: &str| agent.tool("PreToolUse", "Write", json!({"file_path": file, "content": "new\n"}));
        assert_eq!([write("src/login/new.ts"), write("src/other/new.ts")], ["", ""]);
        assert_has(&write("src/auth/new.ts"), "which then belongs at src/login/new.ts");
        agent.dir.write("src/auth/new.ts", "new\n");
        assert_eq!(repo.conflicts(), ["a b file location src/auth/new.ts"]);
    }
}

#[test]
fn a_file_and_a_folder_of_one_name_conflict() {
    let cases = [
        ("tools/run", "tools/run/deep/all.sh", "adds the file tools/run, where tools/run/deep/all.sh needs"),
        ("tools/run/deep/all.sh", "tools/run", "tools/run a folder"),
    ];
    for (theirs, ours, told) in cases {
        let (repo, a, _) = hooked();
        let b = repo.dir("../b");
        let write = |session: &str, file: &str| {
            Agent::new(&b, session).tool(
                "PreToolUse",
                "Write",
                json!({"file_path": file, "content": "new\n"}),
            )
        };
        a.write(theirs, "theirs\n");
        assert_eq!(write("beside", "tools/runner"), "");
        assert_has(&write("uncommitted", ours), told);
        a.commit();
        repo.git(&["worktree", "remove", "../a"]);
        assert_has(&write("committed", ours), told);
        b.write(ours, "new\n");
        assert_eq!(repo.conflicts(), ["a b add/add tools/run"]);
        b.commit();
        repo.git_stops(&["merge-tree", "--write-tree", "a", "b"]);
        repo.git(&["merge", "a"]);
        assert_eq!(repo.conflicts(), ["b main add/add tools/run"]);
    }
}

#[test]
fn a_folder_may_become_a_file_and_an_ignored_one_is_in_nobodys_way() {
    let (repo, a, b) = pair();
    repo.write(".git/info/exclude", "*.log\n");
    fs::remove_dir_all(a.join("src/auth")).unwrap();
    a.write("src/auth", "now a file\n");
    a.write("out", "a file\n");
    b.write("out/build.log", "ignored\n");
    b.set(10, "2");
    assert_eq!(repo.conflicts(), NONE);
    assert_eq!(repo.forecast(&["a", "b"])["conflicts"], json!([]));
}

#[test]
fn moving_a_folder_meets_the_files_that_others_add_to_it() {
    for is_committed in [false, true] {
        let (_repo, a, agent) = hooked();
        a.write("src/new.py", "new = 1\n");
        if is_committed {
            a.commit();
        }
        let told = "adds src/new.py to a folder that you move, so that it belongs at lib/new.py";
        assert_eq!(agent.would_run(&format!("git mv {FILE} list.py")), "");
        assert_has(&agent.would_run("git mv src lib"), told);
        agent.dir.git(&["mv", "src", "lib"]);
        assert_has(&crate::hooks::Agent::new(&agent.dir, "later").finish(false), told);
    }
}

#[test]
fn a_patch_that_deletes_a_file_and_adds_it_elsewhere_is_a_move() {
    let (_repo, a, agent) = hooked();
    a.set(10, "1").commit();
    let added = String::from_iter(numbered().lines().map(|line| format!("+{line}\n")));
    let apply = |patch: &str| {
        agent.would_run(&format!("apply_patch <<'END'\n*** Begin Patch\n{patch}*** End Patch\nEND"))
    };
    assert_eq!(apply(&format!("*** Add File: src/moved.py\n{added}*** Delete File: {FILE}\n")), "");
    assert_has(&apply(&format!("*** Delete File: {FILE}\n")), "which you delete");
}
