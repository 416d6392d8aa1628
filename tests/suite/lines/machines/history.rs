//! Clones whose histories differ: one has fetched, pushed, merged or gone quiet.

use super::{Site, numbered};
use crate::{
    lines::{FILE, NONE},
    support::{Dir, assert_has, assert_lacks},
};

impl Dir {
    fn pull(&self) {
        self.git(&["pull", "-q", "--no-rebase", "origin", "main"]);
    }
}

#[test]
fn ranges_are_carried_between_different_bases() {
    let site = Site::new();
    let (a, b) = site.pair();
    a.sets(10, "1");
    site.origin.write(FILE, format!("import os\n\n{}", numbered()));
    site.origin.commit();
    b.dir.pull();
    assert_has(&b.read(FILE), "also changed at 12 by a");
    assert_eq!(b.would_set(8, "2") + &b.would_set(12, "2"), "");
    assert_has(&b.would_set(10, "2"), "you will conflict at line 12");
}

#[test]
fn a_base_that_the_reader_lacks_is_admitted_and_the_footprint_speaks() {
    let site = Site::new();
    let (a, b) = site.pair();
    site.origin.set(30, "0").commit();
    a.dir.pull();
    a.sets(10, "1");
    a.dir.write("src/a.rs", "changed\n");
    a.edited("src/a.rs");
    let gap =
        "a on another machine also changes src/list.py near line 10, from a version that this clone lacks";
    let told = b.would_set(20, "2");
    assert!(told.starts_with("DENY") && told.contains("EDITED by") && told.contains(gap), "{told}");
    assert_lacks(&b.would_set(20, "2"), "DENY");
    let reader = b.afresh();
    assert_has(&reader.read(FILE), gap);

    assert_lacks(&reader.would_set(10, "2"), "DENY");
    // The other file is the same in both bases, so it needs no fetch.
    assert_has(&b.read("src/a.rs"), "File src/a.rs is also changed at 1 by a");
    b.dir.set(10, "2");
    assert_has(&b.dir.forecast(&[])["incomplete"].to_string(), gap);

    b.dir.git(&["fetch", "-q"]);
    assert_eq!(b.dir.conflicts(), ["a b content src/list.py:10"]);
}

#[test]
fn a_pushed_line_is_told_once_and_building_on_it_is_no_conflict() {
    let site = Site::new();
    let (a, b) = site.pair();
    a.sets(10, "'pushed'");
    a.commits("Pushed");
    a.dir.git(&["push", "-q", "origin", "a"]);
    a.sets(20, "'private'");
    b.dir.git(&["fetch", "-q"]);
    assert_eq!(b.dir.line_names(), ["a"]);
    assert_lacks(&b.event("SessionStart"), "origin/a");
    let told = b.read(FILE);
    assert!(told.contains("at 10, 20 by a (on ") && told.lines().count() == 1, "{told}");
    // What the reader has fetched, it may see.
    let told = b.would_set(10, "2");
    assert!(
        told.contains("will conflict") && told.contains("'pushed'") && !told.contains("origin/a"),
        "{told}"
    );

    b.dir.git(&["merge", "-q", "origin/a"]);
    let builder = b.afresh();
    assert_eq!(builder.sets(10, "'further'"), "");
    builder.commits("Further");
    assert_eq!(b.dir.conflicts(), NONE);
    assert_has(&builder.would_set(20, "2"), "you will conflict");
}

#[test]
fn work_that_lands_after_its_machine_has_gone_stops_counting() {
    let site = Site::new();
    let (a, b) = site.pair();
    a.sets(10, "1");
    a.dir.write("new.txt", "new\n");
    a.dir.git(&["rm", "-q", "src/b.rs"]);
    a.commits("Work");
    assert_eq!(b.dir.line_names(), ["a"]);
    // It is squashed in with other work, and then its lines change again.
    site.origin.write("new.txt", "new\n");
    site.origin.git(&["rm", "-q", "src/b.rs"]);
    site.origin.set(10, "1").set(25, "1").commit_as("Squashed");
    site.origin.set(10, "'again'").commit();
    b.dir.pull();
    assert_eq!(b.dir.line_names(), NONE);
    assert_lacks(&b.event("SessionStart"), "Other branches");
    assert_eq!(b.read(FILE) + &b.sets(10, "2") + &b.would_set(11, "2"), "");
}

#[test]
fn two_clones_on_the_default_branch_meet_in_what_is_not_pushed() {
    let site = Site::new();
    let (a, b) = (site.join("main", &[]), site.join("main", &[]));
    a.sets(10, "1");
    a.commits("Not pushed");
    let told = b.would_set(10, "2");
    assert!(told.starts_with("main@") && told.contains("will conflict"), "{told}");
    assert_has(&told, " (agent active, committed just now: \"Not pushed\")");
    assert_lacks(&told, "git merge");
    a.dir.git(&["push", "-q"]);
    a.prompt();
    assert_eq!(site.published(), serde_json::json!([]));

    // The work is now in no line, and not yet in the other clone.
    let unfetched = "the default branch has new commits at origin";
    assert_has(&b.afresh().event("SessionStart"), unfetched);
    assert_has(&b.dir.forecast(&[])["incomplete"].to_string(), unfetched);
    assert_has(&b.afresh().would_set(10, "2"), "EDITED by");
    b.dir.git(&["fetch", "-q"]);
    assert_has(&b.afresh().would_set(10, "2"), "DENY Not applied: origin/main (default branch");
    assert_eq!(b.afresh().would_set(20, "2"), "");
}

#[test]
fn a_quiet_line_fades_by_the_readers_setting_and_a_shallow_clone_takes_part() {
    let site = Site::new();
    site.origin.set(30, "0").commit();
    let (a, shallow) = (site.join("a", &[]), Dir::plain());
    site.origin.write("README.md", "Later\n");
    site.origin.commit();
    shallow.git(&["clone", "-q", "--depth", "1", &format!("file://{}", site.origin.path.display()), "."]);
    site.init(&shallow, &[], &[]);
    a.dir.set(10, "1");
    let two_days_ago = std::time::SystemTime::now() - std::time::Duration::from_hours(48);
    std::fs::File::options().write(true).open(a.dir.join(FILE)).unwrap().set_modified(two_days_ago).unwrap();
    // A line is as fresh as its newest commit, so this one gets an old commit of its own.
    a.dir.commit_long_ago();
    a.dir.set(20, "1");
    std::fs::File::options().write(true).open(a.dir.join(FILE)).unwrap().set_modified(two_days_ago).unwrap();
    a.prompt();

    let reader = crate::hooks::Agent::new(&shallow, "reader");
    assert_has(&reader.would_set(20, "2"), "uncommitted, edited 2d ago");
    shallow.write(".stigmergy.toml", "fade_days = 1");
    assert_eq!(reader.afresh().would_set(20, "2"), "");
}

#[test]
fn a_branch_that_another_clone_has_carried_on_leaves_no_ghost() {
    let site = Site::new();
    let (first, second) = (site.join("feat", &[]), site.join("feat", &[]));
    first.sets(10, "'draft'");
    first.commits("Draft");
    first.dir.git(&["push", "-q", "origin", "feat"]);
    second.dir.git(&["pull", "-q", "origin", "feat"]);
    second.sets(10, "'reviewed'");
    second.commits("Review");
    assert_eq!(site.join("other", &[]).dir.line_names(), ["feat"]);

    site.origin.set(10, "'reviewed'").commit_as("Squashed");
    site.origin.git(&["branch", "-q", "-D", "feat"]);
    let later = site.join("later", &[]);
    assert_eq!(later.read(FILE) + &later.sets(10, "2"), "");
    assert_eq!(later.dir.line_names(), ["later"]);
}

#[test]
fn a_pushed_line_yields_to_its_branch_once_that_is_rewritten() {
    let site = Site::new();
    let (first, elsewhere) = (site.join("feat", &[]), site.clone_on("feat"));
    first.dir.set(10, "'draft'").commit_long_ago();
    first.dir.git(&["push", "-q", "origin", "feat"]);
    first.dir.write("new.txt", "It keeps the line from fading.\n");
    first.prompt();
    elsewhere.set(10, "'amended'").commit();
    elsewhere.git(&["push", "-q", "--force", "origin", "feat"]);
    let later = site.join("feat", &[]);
    later.dir.git(&["reset", "-q", "--hard", "origin/feat"]);
    assert!(site.published()[0]["changes"][FILE].is_object());
    assert_eq!(later.dir.conflicts(), NONE);
}

#[test]
fn whoever_has_moved_a_file_still_meets_changes_at_its_old_path() {
    let site = Site::new();
    let (a, b) = site.pair();
    let edit = |line: usize| {
        let mut edit = crate::lines::setting(line, "1");
        edit["file_path"] = "src/moved.py".into();
        edit
    };
    a.dir.git(&["mv", FILE, "src/moved.py"]);
    b.sets(10, "2");
    assert_has(
        &a.afresh().tool("PreToolUse", "Edit", edit(10)),
        "(their src/list.py), and you will conflict",
    );
    a.commits("Move");
    assert_eq!(a.tool("PreToolUse", "Edit", edit(20)), "");
    assert_has(
        &a.afresh().tool("PreToolUse", "Edit", edit(10)),
        "(their src/list.py), and you will conflict",
    );
    a.dir.set_in("src/moved.py", 10, "1");
    assert_has(&a.tool("PostToolUse", "Edit", edit(10)), "you will conflict");
}
