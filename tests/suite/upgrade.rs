//! A store of format 1 on its way to format 2.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    thread,
    time::{Duration, Instant},
};

use rusqlite::Connection;
use serde_json::json;

use crate::{
    formats::{FORMATS, assert_whole, fixture},
    support::{Dir, assert_has},
};

struct OldStore {
    folder: Dir,
    location: String,
}

/// A writer's transaction of the released version, which ends when this is dropped.
enum Lock {
    Sqlite(#[expect(dead_code)] Connection),
    #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
    Postgres(Child),
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Self::Postgres(psql) = self {
            drop(psql.stdin.take());
            psql.wait().unwrap();
        }
    }
}

impl OldStore {
    fn sqlite() -> Self {
        let folder = Dir::plain();
        fs::copy(fixture("format-1", "sqlite.db"), folder.join("old.db")).unwrap();
        Self { location: folder.absolute("old.db"), folder }
    }

    #[cfg(feature = "postgres")]
    fn postgres() -> Self {
        let location = crate::postgres::empty_database();
        crate::postgres::psql(&location, &fs::read_to_string(fixture("format-1", "postgres.sql")).unwrap());
        Self { folder: Dir::plain(), location }
    }

    fn is_file(&self) -> bool {
        self.location.ends_with(".db")
    }

    fn arguments<'a>(&'a self, command: &[&'a str]) -> Vec<&'a str> {
        [command, &["--db", &self.location, "--project", "fixture"]].concat()
    }

    /// The first column of the first row, if there is one.
    fn sql(&self, sqlite: &str, postgres: &str) -> String {
        if self.is_file() {
            let value =
                Connection::open(&self.location).unwrap().query_row(sqlite, [], |row| row.get::<_, i64>(0));
            return value.map(|number| number.to_string()).unwrap_or_default();
        }
        let mut psql = self.folder.program("psql");
        psql.args(["-XAtq", &self.location, "-c", &format!("SET search_path = stigmergy; {postgres}")]);
        crate::support::Run::of(&mut psql, b"").ok().trim().to_owned()
    }

    /// The released version reads this at the start of each transaction, and refuses anything above 1.
    fn format(&self) -> String {
        self.sql("PRAGMA user_version", "SELECT version FROM format")
    }

    fn lock(&self) -> Lock {
        if self.is_file() {
            let connection = Connection::open(&self.location).unwrap();
            connection.execute_batch("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE").unwrap();
            return Lock::Sqlite(connection);
        }
        let mut psql = self.folder.program("psql");
        let mut psql = psql
            .args(["-XAtq", &self.location])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let begin = "BEGIN; SELECT pg_advisory_xact_lock(1400138087, 1), version FROM stigmergy.format;";
        writeln!(psql.stdin.as_mut().unwrap(), "{begin}").unwrap();
        BufReader::new(psql.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        Lock::Postgres(psql)
    }

    fn hook(&self, session: &str, event: &str, path: &str) -> String {
        let payload = json!({"session_id": session, "hook_event_name": event, "tool_name": "Edit", "tool_input": {"file_path": path}});
        self.folder.pipe(&self.arguments(&["hook", "claude"]), payload.to_string()).ok()
    }

    /// The area and text of the fixture's danger, which from now on does not fade.
    fn lasting_danger(&self) -> (&'static str, &'static str) {
        let update = "UPDATE notes SET decay_hours = 1e9, fades_at = 253400000000000 WHERE kind = 2";
        self.sql(update, update);
        ("src/moved.rs", "Left before the move")
    }

    fn assert_whole(&self) {
        assert_whole(&self.location, FORMATS[0].0, FORMATS[0].1);
        assert_eq!(self.format(), "2");
    }
}

macro_rules! on_each_old_store {
    ($name:ident, $test:expr) => {
        mod $name {
            use super::*;

            fn run(test: impl Fn(fn() -> OldStore), store: fn() -> OldStore) {
                test(store);
            }

            #[test]
            fn sqlite() {
                run($test, OldStore::sqlite);
            }

            #[cfg(feature = "postgres")]
            #[test]
            #[ignore = "needs PostgreSQL"]
            fn postgres() {
                run($test, OldStore::postgres);
            }
        }
    };
}

on_each_old_store!(the_first_hook_upgrades_it_or_says_that_it_could_not_check, |old_store| {
    let store = old_store();
    let (area, text) = store.lasting_danger();
    let lock = store.lock();
    assert_has(&store.hook("first", "PreToolUse", area), "could not check");
    assert_eq!(store.format(), "1");
    drop(lock);

    // A hook does not ask a store again so soon after a silence, and a command does.
    store.folder.run(&store.arguments(&["status"])).ok();
    assert_eq!(store.format(), "2");
    let untouched = old_store();
    untouched.lasting_danger();
    assert_has(&untouched.hook("first", "PreToolUse", area), text);
    assert_eq!(untouched.format(), "2");
});

#[test]
fn a_file_of_format_1_is_imported_and_left_as_it_was() {
    let (old, new) = (OldStore::sqlite(), Dir::plain());
    new.run(&["import", &old.location]).ok();
    assert_eq!(new.run(&["export"]).ok(), fs::read_to_string(fixture("format-1", "traces.jsonl")).unwrap());
    assert_eq!(old.format(), "1");
}

on_each_old_store!(many_processes_upgrade_it_at_once, |old_store| {
    let (by_commands, by_hooks) = (&old_store(), &old_store());
    let (area, text) = by_hooks.lasting_danger();
    thread::scope(|scope| {
        for command in ["release", "status", "release", "export"] {
            scope.spawn(move || by_commands.folder.run(&by_commands.arguments(&[command])).ok());
        }
        for session in ["a", "b", "c", "d"] {
            scope.spawn(move || assert_has(&by_hooks.hook(session, "PreToolUse", area), text));
        }
    });
    by_commands.assert_whole();
    assert_eq!(by_hooks.format(), "2");
});

on_each_old_store!(an_upgrade_that_is_killed_is_done_again, |old_store| {
    let start = |store: &OldStore| {
        store.folder.command(&store.arguments(&["status"])).stdout(Stdio::null()).spawn().unwrap()
    };
    let (store, mut random) = (old_store(), fastrand::Rng::with_seed(2));
    let started = Instant::now();
    start(&store).wait().unwrap();
    let whole = started.elapsed();
    for _ in 0..8 {
        let store = old_store();
        let mut upgrade = start(&store);
        thread::sleep(Duration::mul_f64(whole, random.f64()));
        upgrade.kill().unwrap();
        upgrade.wait().unwrap();
        store.assert_whole();
    }
});

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs PostgreSQL"]
fn a_user_who_does_not_own_the_tables_is_told_who_can_upgrade() {
    let (owners, role) = (OldStore::postgres(), crate::support::postgres::new_name());
    let grants = ["SCHEMA", "ALL TABLES IN SCHEMA", "ALL SEQUENCES IN SCHEMA"]
        .map(|what| format!("GRANT ALL ON {what} stigmergy TO {role}"));
    owners.sql("", &format!("CREATE ROLE {role} LOGIN PASSWORD 'made-up'; {}", grants.join(";")));
    let guests = OldStore {
        location: format!("{}&user={role}&password=made-up", owners.location),
        folder: Dir::plain(),
    };
    let run = |store: &OldStore, command| store.folder.run(&store.arguments(command));
    run(&guests, &["export"]).fails(1, "as the user who owns them");
    run(&owners, &["status"]).ok();
    run(&guests, &["deposit", "a", "Note"]).ok();
    assert_eq!(guests.sql("", "SELECT count(*) FROM tombstones"), "0");
}
