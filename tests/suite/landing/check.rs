use serde_json::{Value, json};

use super::{FILE, branch, check, commit, kinds, paste, project, set, squash};
use crate::support::{Dir, assert_has, assert_lacks, column};

/// A project whose branches `users` and `orders` each add a migration with the number 003.
fn rival_migrations() -> Dir {
    let repo = project();
    for name in ["users", "orders"] {
        let worktree = repo.worktree(name);
        worktree.write(&format!("migrations/003_{name}.sql"), format!("create table {name}();\n"));
        commit(&worktree, &format!("Add {name}"));
    }
    repo
}

#[test]
fn each_revision_is_checked_against_the_default_branch_and_the_earlier_ones() {
    let repo = rival_migrations();
    assert_eq!(check(&repo, &["users"]), json!({"ok": true, "findings": [], "merge_notes": []}));
    let report = check(&repo, &["users", "orders"]);
    let finding = &report["findings"][0];
    assert_eq!((kinds(&report), &finding["between"]), ("number".into(), &json!(["orders", "users"])));
    assert_eq!(finding["path"], "migrations/003_orders.sql");
    assert_has(finding["detail"].as_str().unwrap(), "004_orders.sql");
    squash(&repo, "users");
    assert_eq!(check(&repo, &["orders"])["findings"][0]["between"], json!(["orders", "main"]));
    assert_has(&repo.run(&["check", "orders"]).stdout, "orders cannot land on main yet: 1 finding to mend.");
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn the_worktree_counts_with_its_uncommitted_files_and_a_commit_without() {
    let repo = project();
    let a = branch(&repo, "a", 10);
    assert_eq!(a.run(&["check"]).ok(), "a can land on main.\n");
    set(&a, 30, "<<<<<<< HEAD");
    assert_eq!(kinds(&check(&a, &[])), "markers");
    assert_eq!(check(&a, &[a.git(&["rev-parse", "HEAD"]).trim()])["ok"], true);
    // What is uncommitted on the default branch is in nobody's way.
    a.git(&["restore", "."]);
    set(&repo, 10, "main");
    assert_eq!(check(&a, &[])["ok"], true);
    commit(&repo, "Change it too");
    assert_eq!(kinds(&check(&a, &[])), "content");
}

#[test]
fn a_shared_function_is_told_and_does_not_fail_the_check() {
    let (repo, source) =
        (project(), "def total():\n    a = 1\n    b = 2\n    c = 3\n    d = 4\n    return a\n");
    repo.write("price.py", source);
    commit(&repo, "Add prices");
    for (name, old, new) in [("a", "a = 1", "a = 10"), ("b", "d = 4", "d = 40")] {
        repo.worktree(name).write("price.py", source.replace(old, new));
    }
    let report = check(&repo, &["a", "b"]);
    assert_eq!((&report["ok"], kinds(&report)), (&json!(true), "overlap".into()));
    assert_has(
        &repo.run(&["check", "a", "b", "--format", "github"]).ok(),
        "::warning file=price.py,line=1,title=overlap::",
    );
}

#[test]
fn undone_work_is_found_in_a_detached_clone_and_in_a_bare_one() {
    let repo = project();
    let a = branch(&repo, "a", 10);
    set(&repo, 10, "main");
    set(&repo, 50, "a fix");
    commit(&repo, "Fix the rounding");
    paste(&a, &format!("git merge main; git checkout --ours {FILE} && git commit -qam Merged")).ok();
    paste(&repo, "git clone -q . ../ci && git -C ../ci checkout -q --detach origin/a && git clone -q --bare . ../bare.git").ok();
    for (folder, arguments) in [("../ci", &[][..]), ("../ci", &["HEAD"]), ("../bare.git", &["a"])] {
        let report = check(&repo.dir(folder), arguments);
        assert_eq!(kinds(&report), "undone", "{folder}");
        assert_has(report["findings"][0]["detail"].as_str().unwrap(), "Fix the rounding");
    }
}

#[test]
fn a_clone_that_lacks_history_or_the_default_branch_is_told_the_fetch_that_mends_it() {
    for (flags, cause) in [("--depth 1", "shallow"), ("--single-branch", "no default branch")] {
        let repo = rival_migrations();
        squash(&repo, "users");
        paste(
            &repo,
            &format!(
                "git clone -q {flags} -b orders \"file://$PWD\" ../ci && git -C ../ci checkout -q --detach"
            ),
        )
        .ok();
        let ci = repo.dir("../ci");
        let run = ci.run(&["check", "--json"]);
        assert_eq!(serde_json::from_str::<Value>(&run.stdout).unwrap()["ok"], false);
        paste(&ci, run.stderr.split('`').nth(1).unwrap()).ok();
        run.fails(2, cause);
        assert_eq!(kinds(&check(&ci, &[])), "number");
    }
}

#[test]
fn what_cannot_be_checked_exits_2() {
    let repo = project();
    paste(&repo, "git branch pages $(git commit-tree -m Pages HEAD:src)").ok();
    repo.run(&["check", "pages"]).fails(2, "pages");
    repo.run(&["check", "nowhere"]).fails(2, "is called nowhere");
    let empty = Dir::plain();
    empty.run(&["check"]).fails(2, "not in a git repository");
    empty.git(&["init", "-q"]);
    empty.run(&["check"]).fails(2, "no commit to check");
    repo.write(".stigmergy.toml", "default_branch = 'gone'");
    repo.run(&["check"]).fails(2, "is gone, which does not exist");
}

#[test]
fn a_closed_pipe_does_not_turn_a_fault_into_success() {
    let repo = rival_migrations();
    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(repo.command(&["check", "users", "orders"]).stdout(closed).status().unwrap().code(), Some(1));
}

#[test]
fn a_merge_note_is_shown_to_whoever_merges_the_two_also_after_a_squash() {
    let repo = project();
    commit(&branch(&repo, "a", 10), "Explain\n\nMerge-note: b: resolve the path first");
    branch(&repo, "b", 30);
    branch(&repo, "c", 50);
    assert_eq!(check(&repo, &["a", "c"])["merge_notes"], json!([]));
    assert_eq!(column(&check(&repo, &["a", "b"])["merge_notes"], "text"), ["resolve the path first"]);
    assert_has(&repo.run(&["conflicts", "a", "b"]).ok(), "resolve the path first");
    squash(&repo, "a");
    paste(&repo, "git worktree remove ../a && git branch -D a").ok();
    assert_has(&repo.run(&["check", "b"]).ok(), "resolve the path first");
    assert_has(&repo.run(&["status"]).ok(), "1 merge note.");
}

#[test]
fn nobodys_text_breaks_out_of_an_annotation_or_moves_the_cursor() {
    let (repo, path) = (project(), "a,b::c%0A\n::error::made up\u{1b}[2J.txt");
    let (a, b) = (repo.worktree("a"), repo.worktree("b"));
    a.write(path, "one\n");
    b.write(path, "two\n");
    commit(&a, "Add it\n\nMerge-note: b: 100%0A sure\r::error::made up \u{1b}[2J");
    commit(&b, &format!("Add it too\n\nMerge-note: a: use ghp_{}", "a1B2c3D4".repeat(5)));
    let annotations = repo.run(&["check", "a", "b", "--format", "github"]).stdout;
    let lines = Vec::from_iter(annotations.split(['\n', '\r']).filter(|line| !line.is_empty()));
    assert_eq!(lines.len(), 3, "{annotations}");
    assert!(lines[0].starts_with(
        "::error file=a%2Cb%3A%3Ac%250A %3A%3Aerror%3A%3Amade up [2J.txt,line=1,title=add/add::"
    ));
    assert!(
        lines[1..].iter().all(|line| line.starts_with("::notice title=Merge note::About ")),
        "{annotations}"
    );
    assert_has(&annotations, "100%250A sure");
    for printed in [
        annotations.clone(),
        repo.run(&["check", "a", "b"]).stdout,
        repo.run(&["conflicts", "a", "b"]).stdout,
    ] {
        assert_lacks(&printed, "\u{1b}");
        assert_lacks(&printed, "a1B2c3D4");
    }
}

#[test]
fn the_manuals_pre_push_hook_stops_a_push_that_cannot_land() {
    let page = include_str!("../../../docs/landing.md");
    let hook = page
        .split("```sh\n")
        .find(|block| block.starts_with("#!/bin/sh"))
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let repo = rival_migrations();
    repo.write(".git/hooks/pre-push", hook);
    paste(&repo, "chmod +x .git/hooks/pre-push && git init -q --bare ../remote.git && git remote add origin ../remote.git").ok();
    let (users, orders) = (repo.dir("../users"), repo.dir("../orders"));
    paste(&users, "git push -q origin users").ok();
    squash(&repo, "users");
    paste(&repo, "git push -q origin main").ok();
    let push = paste(&orders, "git push -q origin orders");
    assert_has(&push.stdout, "003_orders.sql");
    push.fails(1, "failed to push");
}

#[test]
fn a_fault_that_is_mended_only_on_the_disk_would_still_land() {
    let repo = rival_migrations();
    squash(&repo, "users");
    let orders = repo.dir("../orders");
    orders.git(&["mv", "migrations/003_orders.sql", "migrations/004_orders.sql"]);
    assert_has(check(&orders, &[])["findings"][0]["detail"].as_str().unwrap(), "not yet committed");
    let row = super::row(&repo, "orders");
    assert_eq!(row["state"], "breaks");
    paste(&orders, row["next"].as_str().unwrap()).ok();
    assert_eq!(check(&orders, &[])["ok"], true);
}
