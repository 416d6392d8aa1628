//! What a path means, from wherever it is given.

use serde_json::{Value, json};

use crate::support::{Dir, column};

#[cfg(unix)]
#[test]
fn every_spelling_of_a_file_is_one_area() {
    let main = Dir::repo();
    let other = main.worktree("other");
    main.git(&["worktree", "add", "-q", "nested/tree"]);
    std::os::unix::fs::symlink(&main.path, main.join("../a link")).unwrap();
    std::os::unix::fs::symlink(main.join("src"), main.join("../source")).unwrap();
    let file = "src/auth/session.ts";
    let mut server = main.dir("src").server(&[]);
    for spelling in [
        "./src//auth/session.ts",
        "src\\auth\\session.ts",
        "src/db/../auth/session.ts",
        "  src/auth/session.ts\n",
        "/src/auth/session.ts",
        "auth/session.ts",
        "../other/src/auth/session.ts",
        "nested/tree/src/auth/session.ts",
        &main.absolute(file),
        &other.absolute(file),
        &main.absolute("nested/tree/src/auth/session.ts"),
        &main.absolute("../a link/src/auth/session.ts"),
        &main.absolute("../source/auth/session.ts"),
        &format!("file://{}", main.absolute("../a%20link/src/auth/session.ts")),
    ] {
        assert_eq!(server.deposit(spelling, "x")["area"], file, "{spelling}");
    }
    for (given, shown) in [
        (other.absolute("src/new/"), "src/new/"),
        (other.absolute("src/a.rs#L4"), "src/a.rs#L4"),
        (other.absolute(""), "."),
        ("no/such/file".into(), "no/such/file"),
        ("/no/such/file".into(), "/no/such/file"),
    ] {
        assert_eq!(server.deposit(&given, "x")["area"], shown);
    }
}

#[test]
fn a_command_line_path_starts_at_the_current_directory() {
    let inside = Dir::repo().dir("src/auth");
    for (given, shown) in [
        ("new.ts:3", "src/auth/new.ts:3"),
        ("../a.rs", "src/a.rs"),
        ("*.ts", "src/auth/"),
        ("../..", "."),
        ("../../../up", "../up"),
        ("crate::a", "crate::a"),
        ("ticket:1", "ticket:1"),
        (".", "."),
    ] {
        assert_eq!(inside.json(&["deposit", given, "x"])["area"], shown);
    }
}

#[test]
fn names_without_folders_can_be_sensed() {
    let mut server = Dir::repo().server(&["--db", ":memory:"]);
    for area in ["README.md", "a.b.c", "crate::a::b", "crate::ab", "É/x", "a_b/x", "aXb/x", "src/a.rs::parse"]
    {
        server.deposit(area, "x");
    }
    for (area, expected) in [
        ("readme.md", vec!["README.md"]),
        ("a.b.c", vec!["a.b.c"]),
        ("crate::a::c", vec!["crate::a::b"]),
        ("e\u{301}/y", vec!["É/x"]),
        ("a_b/y", vec!["a_b/x"]),
        ("src/a.rs:9", vec!["src/a.rs::parse"]),
    ] {
        let found = server.call("sense_environment", json!({"area": area, "radius": 1}));
        assert_eq!(column(&found, "area"), expected);
    }
}

/// The fixture holds what the original answered. Every difference must be one that the manual lists.
#[test]
fn answers_match_the_originals() {
    let original: Value = serde_json::from_str(include_str!("../fixtures/original-answers.json")).unwrap();
    let strings = |list: &Value| -> Vec<String> { serde_json::from_value(list.clone()).unwrap() };
    // Cleaning changes what these mean, and the original folds only ASCII letters.
    let is_plain = |area: &str| {
        area.is_ascii()
            && !area.starts_with(['.', '/', ' ', '*'])
            && !area.contains("//")
            && !area.contains('\\')
    };
    let plain = |list: Vec<String>| list.into_iter().filter(|area| is_plain(area)).collect::<Vec<_>>();
    let mut server = Dir::plain().server(&["--db", ":memory:"]);
    let areas = plain(strings(&original["areas"]));
    for area in &areas {
        server.deposit(area, "x");
    }
    let sorted = |mut areas: Vec<String>| {
        areas.sort();
        areas.dedup();
        areas
    };
    let found = |traces: &Value| sorted(column(traces, "area").into_iter().map(String::from).collect());
    let rows = |tool: &str| {
        original[tool].as_array().unwrap().iter().filter(|row| is_plain(row[0].as_str().unwrap()))
    };

    for row in rows("sense") {
        let (area, radius) =
            (row[0].as_str().unwrap().trim_end_matches('/'), row[1].as_u64().unwrap() as usize);
        let segments: Vec<_> = area.split('/').collect();
        let folder = segments[..segments.len().saturating_sub(radius).max(1)].join("/");
        let mut expected = plain(strings(&row[2]));
        expected.extend(areas.iter().filter(|it| radius > 0 && it.eq_ignore_ascii_case(&folder)).cloned());
        assert_eq!(
            found(&server.call("sense_environment", json!({"area": row[0], "radius": radius}))),
            sorted(expected),
            "{row}"
        );
    }
    for row in rows("gradient") {
        let reply = server.call("get_gradient", json!({"area": row[0], "limit": 100}));
        assert_eq!(found(&reply["top_traces"]), sorted(plain(strings(&row[1]))), "{row}");
    }
}

#[test]
fn a_line_of_a_file_without_an_extension_is_matched_as_the_file() {
    let repo = Dir::repo();
    repo.write("configure", "#!/bin/sh");
    repo.run(&["claim", "configure:3", "ticket:3"]).ok();
    assert_eq!(repo.run(&["claim", "configure", "--agent", "other"]).code, Some(1));
    repo.run(&["claim", "ticket:4", "--agent", "other"]).ok();
}

#[test]
fn a_subfolder_changes_no_topic_and_has_a_name_of_its_own() {
    let repo = Dir::repo();
    let src = repo.dir("src");
    for (given, area, remark) in [
        ("./", "src/", ""),
        (".", ".", "For this folder, write ./"),
        ("deploy", "deploy", "write ./deploy"),
        ("./deploy", "src/deploy", ""),
        ("auth", "src/auth", ""),
        ("new.rs", "src/new.rs", ""),
    ] {
        let run = src.run(&["deposit", given, given, "--json"]);
        assert!(run.stderr.contains(remark) && run.stderr.is_empty() == remark.is_empty(), "{run:?}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&run.ok()).unwrap()["area"], area);
    }
    assert_eq!(repo.json(&["deposit", "./", "At the root"])["area"], ".");
    assert_eq!(src.json(&["sense", "deploy"])[0]["area"], "deploy");
    assert_eq!(src.json(&["sense"]).as_array().unwrap().len(), 7);
    src.run(&["claim", "deploy", "--agent", "a"]).ok();
    assert_eq!(repo.run(&["claim", "deploy", "--agent", "b"]).code, Some(1));
}

#[test]
fn radius_0_says_that_the_file_itself_has_notes() {
    let repo = Dir::repo();
    repo.run(&["deposit", "src/a.rs:1", "Slow"]).ok();
    let said = |file| repo.run(&["sense", file, "--radius", "0"]).stderr;
    assert!(said("src/a.rs").contains("itself has 1 note") && !said("src/a.rs").contains("no notes"));
    assert!(said("src/b.rs").contains("no notes here"));
    let arguments =
        serde_json::json!({"name": "sense_environment", "arguments": {"area": "src/a.rs", "radius": 0}});
    let blocks = repo.server(&[]).request("tools/call", arguments)["result"]["content"].take();
    assert_eq!(blocks[0]["text"], "[]");
    assert!(blocks[1]["text"].as_str().unwrap().contains("itself has 1 note"));
}
