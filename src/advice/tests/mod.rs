//! The rules of delivery, on the engine with an injected clock. Each test runs on both databases.

mod interleavings;
mod rules;

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, AtomicU64, Ordering},
        mpsc,
    },
    time::Duration,
};

use serde_json::{Value, json};

use super::{Hook, state::State};
use crate::{
    Claim, Deposit, OpenOptions, TraceStore, TraceType,
    base::{
        budget::Budget,
        error::Result,
        time,
        time::{MINUTE, Millis},
    },
    clients::{claude, event::Answer},
    notes::{agent_id::AgentId, observation::Guard},
    store::Link,
};

macro_rules! on_each_database {
    ($name:ident, $test:expr) => {
        mod $name {
            use super::*;

            #[test]
            fn sqlite() {
                World::on(None, $test);
            }

            #[cfg(feature = "postgres")]
            #[test]
            #[ignore = "needs PostgreSQL"]
            fn postgres() {
                let url = std::env::var("STIGMERGY_TEST_POSTGRES")
                    .expect("set STIGMERGY_TEST_POSTGRES to a scratch database");
                World::on(Some(url), $test);
            }
        }
    };
}
use on_each_database;

/// A project in a scratch folder, with a clock that moves only when told to.
struct World {
    store: TraceStore,
    /// Another connection, which can hold the lock against the first.
    rival: Link,
    clock: Arc<AtomicI64>,
    calls: AtomicU64,
    folder: tempfile::TempDir,
}

impl World {
    fn on(url: Option<String>, test: impl Fn(&Self)) {
        let (folder, clock) = (tempfile::tempdir().unwrap(), Arc::new(AtomicI64::new(1_800_000_000_000)));
        let time = clock.clone();
        let options = OpenOptions::new().directory(folder.path()).project(uuid::Uuid::new_v4().to_string());
        let mut options = options.clock(move || time::to_system(time.load(Ordering::SeqCst)));
        if url.is_none() {
            options.database.timeout = Duration::from_millis(30);
        }
        let location = url.map_or_else(|| folder.path().join("marks.db"), Into::into);
        let (mut store, rival) = (options.open(&location).unwrap(), options.open(&location).unwrap().engine);
        store.caller.state = Some(State::at(folder.path().join("state")));
        test(&Self { store, rival, clock, calls: AtomicU64::new(0), folder });
    }

    fn pass_minutes(&self, minutes: Millis) {
        self.clock.fetch_add(minutes * MINUTE, Ordering::SeqCst);
    }

    fn danger(&self, area: &str, text: &str) {
        self.store.deposit(Deposit::new(area, text, "reviewer", TraceType::Danger).decay_hours(1e4)).unwrap();
    }

    fn claimed(&self) -> Vec<String> {
        self.store.engine.summary().unwrap().claims.iter().map(|held| held.area().to_owned()).collect()
    }

    fn while_locked<T>(&self, work: impl FnOnce() -> T) -> T {
        let ((locked, is_locked), (done, is_done)) = (mpsc::channel(), mpsc::channel::<()>());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                self.rival.import(crate::notes::pin::Role::Person, |_| {
                    locked.send(()).unwrap();
                    let _ = is_done.recv();
                    Ok(())
                })
            });
            let _done = done;
            is_locked.recv().unwrap();
            work()
        })
    }

    /// A conversation whose client has shown that it reports the model's turns.
    fn agent(&self, session: &str) -> Agent<'_> {
        let agent = self.agent_without_boundaries(session);
        agent.turn();
        agent
    }

    fn agent_without_boundaries(&self, session: &str) -> Agent<'_> {
        Agent { world: self, session: session.to_owned(), subagent: None, guard: Guard::Once }
    }
}

#[derive(Clone)]
struct Agent<'a> {
    world: &'a World,
    session: String,
    subagent: Option<String>,
    guard: Guard,
}

impl Agent<'_> {
    fn subagent(&self, id: &str) -> Self {
        Self { subagent: Some(id.to_owned()), ..self.clone() }
    }

    /// The store as this conversation's tool calls reach it.
    fn tools(&self) -> TraceStore {
        let (mut store, holder) =
            (self.world.store.clone(), AgentId::in_session(&self.session, self.subagent.as_deref()));
        store.caller = store.caller.in_conversation(holder);
        store
    }

    fn claim(&self, area: &str) {
        self.event("UserPromptSubmit");
        assert!(self.tools().claim(&Claim::new(area, &self.session)).unwrap().granted());
    }

    fn handle(
        &self,
        name: &str,
        mut payload: Value,
        open: impl FnOnce() -> Result<Link>,
        print: impl FnOnce(Option<Answer>) -> bool,
    ) {
        let World { store, clock, calls, .. } = self.world;
        (payload["hook_event_name"], payload["session_id"], payload["agent_id"]) =
            (json!(name), json!(self.session), json!(self.subagent));
        payload["cwd"] = json!(self.world.folder.path());
        if payload["tool_use_id"].is_null() {
            payload["tool_use_id"] = json!(calls.fetch_add(1, Ordering::SeqCst).to_string());
        }
        let (event, now) =
            (&claude::CLIENT.event(&payload.to_string()).unwrap(), clock.fetch_add(1, Ordering::SeqCst) + 1);
        let _ = Hook {
            event,
            guard: self.guard,
            caller: store.caller.clone(),
            now,
            budget: Budget::starting_now(),
            variable: &|_| None,
        }
        .handle(open, print);
    }

    /// What the model is told: nothing, the context, or `DENY` and the reason.
    fn send(&self, name: &str, payload: Value) -> String {
        let mut told = String::new();
        self.handle(
            name,
            payload,
            || Ok(self.world.store.engine.clone()),
            |answer| {
                told = text_of(answer);
                true
            },
        );
        told
    }

    fn event(&self, name: &str) -> String {
        self.send(name, json!({}))
    }

    fn turn(&self) {
        assert_eq!(self.event("PostToolBatch"), "");
    }

    fn read(&self, path: &str) -> String {
        self.send("PostToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": path}}))
    }

    /// Edits with the same `change` have the same input.
    fn before_edit(&self, path: &str, change: u64) -> String {
        self.send("PreToolUse", edit(path, change))
    }

    fn edited(&self, path: &str) -> String {
        self.send("PostToolUse", edit(path, u64::MAX))
    }

    fn shell(&self, name: &str, command: &str) -> String {
        self.send(name, json!({"tool_name": "Bash", "tool_input": {"command": command}}))
    }
}

fn edit(path: &str, change: u64) -> Value {
    json!({"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": "a", "new_string": change.to_string()}})
}

fn text_of(answer: Option<Answer>) -> String {
    match answer {
        Some(Answer::Refuse(reason)) => format!("DENY {reason}"),
        Some(Answer::Inform(text) | Answer::Notice(text) | Answer::HoldBack(text)) => text,
        None => String::new(),
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
