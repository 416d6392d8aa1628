//! After each fault, every acknowledged write is there and the file is sound, or the loss is reported.

mod clock;
mod crashes;
mod damage;
mod growth;
mod obstacles;
mod replacement;

use std::{collections::BTreeSet, fs};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::Dir;

const STORE: &str = "stigmergy.db";
const LOG: &str = "stigmergy.db-wal";

fn note(action: &str) -> Value {
    json!({"area": "src/a.rs", "action": action, "agent_id": "a", "trace_type": "info"})
}

/// Traces numbered from 0, as `export` writes them. They never fade.
fn records(count: usize) -> String {
    let record = |number| {
        let mut record = note(&format!("note {number}"));
        record["id"] = json!(format!("id{number}"));
        record["created_at"] = json!("2026-01-02T03:04:05.678Z");
        record["decay_hours"] = json!(1e9);
        format!("{record}\n")
    };
    (0..count).map(record).collect()
}

fn actions(dir: &Dir) -> Vec<String> {
    dir.export().iter().map(|trace| trace["action"].as_str().unwrap().to_owned()).collect()
}

fn size(dir: &Dir, file: &str) -> u64 {
    fs::metadata(dir.join(file)).map_or(0, |file| file.len())
}

fn connect(dir: &Dir) -> Connection {
    Connection::open(dir.join(STORE)).unwrap()
}

#[track_caller]
fn assert_sound(dir: &Dir) {
    let verdict: String = connect(dir).query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
}

/// The store is sound and has exactly these notes.
#[track_caller]
fn assert_holds(dir: &Dir, expected: impl IntoIterator<Item = impl Into<String>>) {
    let expected: BTreeSet<String> = expected.into_iter().map(Into::into).collect();
    let mut found = actions(dir);
    found.sort();
    assert_eq!(found, Vec::from_iter(expected));
    assert_sound(dir);
}
