//! A seeded model test. Agents send messages of several calls, side by side or in turn, while locks
//! are held, the store fails and hooks are killed. Through all of it, a dangerous edit never passes
//! unless its warning was printed before the model's last turn, or its hook could not answer.

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    thread,
};

use fastrand::Rng;
use serde_json::json;

use super::{Agent, World, edit, on_each_database, text_of};
use crate::{
    Error,
    store::{Link, engine::Clock},
};

const FILES: [&str; 5] = ["a.rs", "b.rs", "src/c.rs", "src/d.rs", "docs/e.md"];
const AGENTS: usize = 3;
const SEEDS: u64 = 4;
const MESSAGES: usize = 90;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Fault {
    None,
    StoreDown,
    KilledBeforeReading,
    KilledBeforePrinting,
    KilledAfterPrinting,
    KilledWhileSaving,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    file: &'static str,
    /// A read has none. Few values are used, so that some inputs repeat within a message.
    change: Option<u64>,
    fault: Fault,
}

/// What the model has in its context.
#[derive(Default)]
struct Context {
    read: String,
    /// A hook was killed after it printed, so a repeat is fair.
    may_hear_repeats: bool,
}

on_each_database!(a_dangerous_edit_never_passes_unread, |world| {
    let (refused, passed) =
        (0..SEEDS).map(|seed| play(world, seed)).fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    assert!(refused > 50 && passed > 50, "{refused} dangerous edits were refused and {passed} passed");
});

fn play(world: &World, seed: u64) -> (usize, usize) {
    let (mut random, mut dangers, mut counts) = (Rng::with_seed(seed), Vec::new(), (0, 0));
    let mut agents = Vec::from_iter(
        (0..AGENTS).map(|number| (world.agent(&format!("{seed}-{number}")), Context::default())),
    );
    let in_round = |file: &str| format!("{seed}/{file}");
    for message in 0..MESSAGES {
        if random.u8(..4) == 0 {
            let (area, text) = (
                in_round(random.choice([&FILES[..], &["src"]].concat()).unwrap()),
                format!("Trap {message}."),
            );
            world.danger(&area, &text);
            dangers.push((area, text));
        }
        let (agent, context) = &mut agents[random.usize(..AGENTS)];
        let steps = Vec::from_iter((0..random.usize(1..5)).map(|_| step(&mut random)));
        let (is_compacted, is_parallel) = (random.u8(..15) == 0, random.bool());
        let send = || {
            if is_compacted {
                agent.send("SessionStart", json!({"source": "compact"}));
            }
            let run = |step: &Step| run(agent, &in_round(step.file), step);
            if !is_parallel {
                return Vec::from_iter(steps.iter().map(run));
            }
            thread::scope(|scope| {
                let calls = Vec::from_iter(steps.iter().map(|step| scope.spawn(move || run(step))));
                calls.into_iter().map(|call| call.join().unwrap()).collect()
            })
        };
        let answers = if random.u8(..20) == 0 { world.while_locked(send) } else { send() };
        if is_compacted {
            *context = Context::default();
        }

        let mut told_now = HashSet::new();
        context.may_hear_repeats |= steps.iter().any(|step| step.fault == Fault::KilledAfterPrinting);
        for (step, answer) in steps.iter().zip(&answers) {
            let place = format!("seed {seed}, message {message}, {step:?} in {steps:?}: {answers:?}");
            let Some(answer) = answer else { continue };
            let on_file =
                Vec::from_iter(dangers.iter().filter(|(area, _)| in_round(step.file).starts_with(area)));
            let is_unread = on_file.iter().any(|(_, text)| !context.read.contains(text));
            if step.change.is_some() && step.fault != Fault::StoreDown && !on_file.is_empty() {
                let is_refused = answer.starts_with("DENY");
                assert!(is_refused || !is_unread, "a blind edit passed: {place}");
                assert!(!is_refused || is_unread || context.may_hear_repeats, "a false alarm: {place}");
                *(if is_refused { &mut counts.0 } else { &mut counts.1 }) += 1;
            }
            for (_, text) in dangers.iter().filter(|(_, text)| answer.contains(text)) {
                // Hooks that run side by side wait for each other only briefly.
                let is_new = !context.read.contains(text) && (told_now.insert(text) || is_parallel);
                assert!(is_new || context.may_hear_repeats, "{text} was repeated: {place}");
            }
        }
        context.read.extend(answers.into_iter().flatten());
        agent.turn();
    }
    counts
}

fn step(random: &mut Rng) -> Step {
    let faults = [
        Fault::StoreDown,
        Fault::KilledBeforeReading,
        Fault::KilledBeforePrinting,
        Fault::KilledAfterPrinting,
        Fault::KilledWhileSaving,
    ];
    Step {
        file: random.choice(FILES).unwrap(),
        change: (random.u8(..4) > 0).then(|| random.u64(..3)),
        fault: faults.get(random.usize(..30)).copied().unwrap_or(Fault::None),
    }
}

/// What the hook printed, or `None` if it died before it could.
fn run(agent: &Agent<'_>, file: &str, Step { change, fault, .. }: &Step) -> Option<String> {
    let (name, payload) = match change {
        Some(change) => ("PreToolUse", edit(file, *change)),
        None => ("PostToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": file}})),
    };
    let fault = *fault;
    let die_at = move |point| {
        if fault == point {
            resume_unwind(Box::new("killed"));
        }
    };
    let open = || {
        die_at(Fault::KilledBeforeReading);
        let (engine, transactions) = (agent.world.store.engine.clone(), std::sync::atomic::AtomicU8::new(0));
        let now = crate::base::time::to_system(engine.now()?);
        // Each transaction reads the clock once it has its lock, and the second is the one that writes.
        let clock = Clock::injected(move || {
            if transactions.fetch_add(1, std::sync::atomic::Ordering::SeqCst) > 0 {
                die_at(Fault::KilledWhileSaving);
            }
            now
        });
        if fault == Fault::StoreDown {
            Err(Error::unavailable("down"))
        } else {
            Ok(Link::Local(engine.direct()?.clone().with_clock(clock)))
        }
    };
    let mut printed = None;
    let print = |answer| {
        die_at(Fault::KilledBeforePrinting);
        printed = Some(text_of(answer));
        die_at(Fault::KilledAfterPrinting);
        true
    };
    if let Err(cause) = catch_unwind(AssertUnwindSafe(|| agent.handle(name, payload, open, print))) {
        assert_eq!(cause.downcast_ref::<&str>(), Some(&"killed"));
    }
    printed
}
