//! Where the store is.

use std::fs;

use serde_json::json;

use crate::support::{Dir, Run, assert_has, column};

#[track_caller]
fn assert_store(from: &Dir, expected: &Dir) {
    assert_eq!(from.json(&["status"])["store"], expected.absolute("stigmergy.db"));
}

#[test]
fn worktrees_and_subfolders_share_one_store_that_git_does_not_see() {
    let main = Dir::repo();
    let other = main.worktree("other");
    let mut first = other.dir("src/auth").server(&[]);
    first.deposit("src/a.rs", "from the other worktree");
    let sensed = main.dir("src").server(&[]).call("sense_environment", json!({"area": "src/b.rs"}));
    assert_eq!(column(&sensed, "action"), ["from the other worktree"]);
    assert_store(&other, &main);
    assert_store(&main.dir(".git/refs"), &main);
    assert_eq!(main.git(&["status", "--porcelain"]) + &other.git(&["status", "--porcelain"]), "");
    assert_eq!(
        fs::read_to_string(main.join(".git/info/exclude")).unwrap().matches("stigmergy.db\n").count(),
        1
    );
}

#[test]
fn a_bare_repository_keeps_the_store_in_its_git_directory() {
    let source = Dir::repo();
    source.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    let bare = source.dir("../bare.git");
    assert_store(&bare, &bare);
    assert_store(&bare.worktree("tree").dir("src"), &bare);
}

#[test]
fn a_submodule_is_a_repository_of_its_own() {
    let (outer, inner) = (Dir::repo(), Dir::repo());
    outer.git(&["submodule", "add", "-q", &inner.absolute(""), "lib"]);
    outer.commit();
    let submodule = outer.dir("lib");
    assert_store(&submodule.dir("src"), &submodule);
    assert_eq!(outer.git(&["status", "--porcelain"]), "");
    assert_store(&submodule.worktree("linked"), &submodule);
    assert_eq!(outer.json(&["deposit", &outer.absolute("lib/src/a.rs"), "x"])["area"], "lib/src/a.rs");
}

#[test]
fn without_git_the_store_is_in_the_current_directory() {
    let folder = Dir::plain();
    assert_store(&folder, &folder);
    assert_eq!(folder.json(&["deposit", &folder.absolute("a/b"), "x"])["area"], "a/b");
}

#[test]
fn the_flag_comes_before_the_variable() {
    let repo = Dir::repo();
    let status = |args: &[&str]| {
        Run::of(repo.dir("src").command(args).env("STIGMERGY_DB_PATH", "./data [1]/env.db"), b"").ok()
    };
    assert_has(&status(&["status"]), &repo.absolute("data [1]/env.db"));
    assert_has(&status(&["status", "--db", ":memory:"]), ":memory:");
    status(&["--db", "~/deep/flag.db", "status"]);
    assert!(repo.home().join("deep/flag.db").exists() && !repo.join("stigmergy.db").exists());
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_store_that_came_with_a_clone_is_refused() {
    let source = Dir::repo();
    source.run(&["deposit", "a", "planted"]).ok();
    source.git(&["add", "-f", "stigmergy.db"]);
    source.commit();
    source.git(&["clone", "-q", ".", "../clone"]);
    let clone = source.dir("../clone");
    for place in [&source, &clone, &clone.worktree("tree")] {
        place.run(&["sense", "."]).fails(1, "stigmergy.db is tracked by git");
    }
    assert_eq!(clone.git(&["status", "--porcelain"]), "");
    clone.git(&["rm", "-q", "--cached", "stigmergy.db"]);
    assert_eq!(clone.export().len(), 1);
}

#[cfg(unix)]
#[test]
fn a_symlinked_store_is_refused() {
    let repo = Dir::repo();
    std::os::unix::fs::symlink("../elsewhere.db", repo.join("stigmergy.db")).unwrap();
    repo.run(&["status"]).fails(1, "stigmergy.db is a symbolic link");
    assert!(!repo.join("../elsewhere.db").exists());
}

#[test]
fn a_store_that_is_passed_over_earns_a_notice() {
    let main = Dir::repo();
    let other = main.worktree("other");
    let stray = other.absolute("stigmergy.db");
    other.run(&["deposit", "a", "left behind", "--db", &stray]).ok();
    assert_has(&other.run(&["status"]).stderr, &format!("stigmergy-mcp import {stray}"));
    other.run(&["import", &stray]).ok();
    assert_eq!(main.export()[0]["action"], "left behind");
}

#[test]
fn a_mistyped_url_is_refused_without_showing_or_storing_its_password() {
    let repo = Dir::repo();
    for given in [
        "host=localhost user=u password=SECRET",
        "postgres:/u:SECRET@localhost/d",
        "u:SECRET@localhost:1/d",
        "postgres://u@localhost:1/d&password=SECRET",
    ] {
        let run = repo.run(&["status", "--db", given]);
        assert!(run.code != Some(0) && !format!("{run:?}").contains("SECRET"), "{run:?}");
    }
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
    repo.run(&["init", "--db", "postgres://u@localhost:1/d?sslrootcert=ca.pem"])
        .fails(2, "must be a full path");
}
