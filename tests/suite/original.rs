//! The original's database, and files that are not ours.

use std::{fs, thread};

use rusqlite::Connection;
use serde_json::json;

use crate::support::{Dir, assert_has};

const INSERT: &str = "INSERT INTO traces (id, area, action, agent_id, trace_type, intensity, decay_hours, created_at, tags, metadata) \
                      VALUES (?1, ?2, ?3, 'old', 'danger', 0.75, 1e9, ?4, ?5, ?6)";
const INDEX: &str = "CREATE INDEX IF NOT EXISTS idx_traces_area ON traces(area)";
const CREATED: &str = "2026-01-02T03:04:05.678Z";

/// An empty database in the original's format.
pub fn original_database(folder: &Dir) -> Connection {
    let database = Connection::open(folder.join("stigmergy.db")).unwrap();
    let table = "CREATE TABLE traces (id TEXT PRIMARY KEY, area TEXT, action TEXT, agent_id TEXT, trace_type TEXT, \
                 intensity REAL, decay_hours REAL, created_at TEXT, tags TEXT, metadata TEXT)";
    database.execute_batch(&format!("PRAGMA journal_mode = WAL; {table}; {INDEX}")).unwrap();
    database
}

#[test]
fn every_row_survives_migration_and_a_round_trip() {
    let repo = Dir::repo();
    let (huge, deep) = ("x".repeat(100_000), format!("{}1e400{}", r#"{"a":"#.repeat(200), "}".repeat(200)));
    let database = original_database(&repo);
    for row in [
        ["b", "./src//a.rs", "plain", CREATED, r#"["z","a"]"#, r#"{"z":1,"a":2}"#],
        ["a", &repo.absolute("src/a.rs"), "nul \0 inside", CREATED, "broken", "broken"],
        ["c", &huge, &huge, CREATED, r#"["\ud83d"]"#, &deep],
        ["d", " ", "future", "2999-01-01T00:00:00.000Z", "[]", "{}"],
    ] {
        database.execute(INSERT, row).unwrap();
    }
    drop(database);

    let sensed = repo.json(&["sense", "src/a.rs"]);
    let first = json!({"id": "b", "area": "src/a.rs", "action": "plain", "agent_id": "old", "trace_type": "danger", "intensity": 0.75,
        "decay_hours": 1_000_000_000, "created_at": CREATED, "tags": ["z", "a"], "metadata": {"z": 1, "a": 2},
        "effective_intensity": sensed[0]["effective_intensity"]});
    assert_eq!(sensed[0], first);
    assert_eq!(
        (&sensed[1]["action"], &sensed[1]["tags"], &sensed[1]["metadata"]),
        (&json!("nul \0 inside"), &json!([]), &json!({}))
    );
    assert_eq!(repo.json(&["gradient", "--limit", "1"])["top_traces"][0]["effective_intensity"], 0.75);

    let exported = repo.run(&["export"]).ok();
    assert_eq!((exported.lines().count(), exported.matches(&huge).count()), (4, 2));
    assert_has(&exported, &deep);
    let copy = Dir::plain();
    copy.pipe(&["import", "-"], &exported).ok();
    assert_eq!(copy.run(&["export"]).ok(), exported);
}

#[test]
fn processes_that_start_together_migrate_once_and_the_original_then_fails() {
    let repo = Dir::repo();
    let running = original_database(&repo);
    let insert = |id: &str| running.prepare_cached(INSERT)?.execute([id, "a", "x", CREATED, "[]", "{}"]);
    (0..300).for_each(|id| assert_eq!(insert(&id.to_string()), Ok(1)));
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(repo.export().len(), 300)))));
    assert!(insert("late").is_err());
    assert!(running.execute("UPDATE traces SET intensity = 1", []).is_err());
    assert!(running.execute(INDEX, []).is_err(), "a restarted original must fail too");
}

#[test]
fn importing_the_originals_file_leaves_it_as_it_was() {
    let old = Dir::plain();
    original_database(&old).execute(INSERT, ["1", "a", "old note", CREATED, "[]", "{}"]).unwrap();
    let before = fs::read(old.join("stigmergy.db")).unwrap();
    let repo = Dir::repo();
    assert_eq!(repo.json(&["import", &old.absolute("stigmergy.db")])["added"], 1);
    assert_eq!(fs::read(old.join("stigmergy.db")).unwrap(), before);
}

#[test]
fn newer_and_foreign_files_are_refused_by_name_and_left_untouched() {
    let folder = Dir::plain();
    folder.run(&["status", "--db", "newer.db"]).ok();
    Connection::open(folder.join("newer.db")).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    Connection::open(folder.join("foreign.db"))
        .unwrap()
        .execute_batch("CREATE TABLE traces (span, parent)")
        .unwrap();
    folder.write("text.db", "Not a database at all.\n");
    for (file, message) in [
        ("newer.db", "has format 99"),
        ("foreign.db", "is not a stigmergy database"),
        ("text.db", "is not a stigmergy database"),
    ] {
        let before = fs::read(folder.join(file)).unwrap();
        folder.run(&["deposit", "a", "x", "--db", file]).fails(1, &format!("{file} {message}"));
        assert_eq!(fs::read(folder.join(file)).unwrap(), before);
    }
}

#[test]
fn a_stored_glob_keeps_its_text_and_is_matched_as_its_folder() {
    let repo = Dir::repo();
    let database = original_database(&repo);
    for area in ["*.md", "./src/**/*.sql"] {
        database.execute(INSERT, [area, area, &format!("About {area}"), CREATED, "[]", "{}"]).unwrap();
    }
    assert_eq!(crate::support::column(&repo.export().into(), "area"), ["*.md", "src/**/*.sql"]);
    let briefing = repo.briefing("src/a.rs");
    for part in ["# .\n", "at *.md: About", "# src/\n", "at **/*.sql: About"] {
        assert_has(&briefing, part);
    }
}
