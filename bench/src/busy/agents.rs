//! The day's next pull requests, made by agents with hooks.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::office::Office;
use super::task::Task;
use crate::children;
use crate::hook::{self, Event};
use crate::output::Progress;
use crate::play::agent::{self, Agent, Hook, Record};
use crate::play::timing::{Moment, Timing, milliseconds};
use crate::play::worktree::Worktree;
use crate::program::Program;
use crate::summary::{Share, quantile};

const OUT_OF_TIME_WORDS: &str = "time ran out";
const VERSION_RUNS: usize = 10;

#[derive(Serialize)]
pub struct Agents {
    pub version_ms: Option<f64>,
    pub cold: Shift,
    pub warm: Shift,
}

/// What the hooks of several agents, one after another, cost and said.
#[derive(Serialize)]
pub struct Shift {
    pub told_time_ran_out: Share,
    pub any_hook: Option<Timing>,
    pub before_an_edit: Option<Timing>,
    pub after_an_edit: Option<Timing>,
    pub start: Option<Timing>,
    pub messages: usize,
    pub refusals: usize,
    pub failures: BTreeSet<String>,
    pub background_cpu_seconds: f64,
}

impl Shift {
    fn new(records: &[Record], background_cpu_seconds: f64) -> Self {
        let at = |moment| Timing::of(records.iter().filter(|record| record.moment == moment));
        let is_out_of_time = |record: &Record| {
            record.message().is_some_and(|text| text.to_lowercase().contains(OUT_OF_TIME_WORDS))
        };
        let by_agent = records.chunk_by(|one, other| one.agent == other.agent);
        Self {
            told_time_ran_out: by_agent.map(|records| records.iter().any(is_out_of_time)).collect(),
            any_hook: Timing::of(records.iter()),
            before_an_edit: at(Moment::BeforeEdit),
            after_an_edit: at(Moment::AfterEdit),
            start: at(Moment::Start),
            messages: records.iter().filter_map(Record::message).count(),
            refusals: records.iter().filter(|record| record.is_refusal()).count(),
            failures: records.iter().filter_map(|record| record.answer.failure.clone()).collect(),
            background_cpu_seconds,
        }
    }
}

/// The first quarter of the agents meet a product that has never run there, and wait for nothing. Each of the
/// others starts once the product's background work has ended.
pub fn measure(tasks: &[Task], office: &mut Office, product: &Program) -> Result<Agents> {
    let hook = Hook { program: product, home: office.home(), is_peer: false };
    product.create_store(&office.root, &hook.home)?;
    let progress = Progress::new("agents", tasks.len());
    let (cold_tasks, warm_tasks) = tasks.split_at(tasks.len().div_ceil(4));

    let mut records = Vec::new();
    for task in cold_tasks {
        records.extend(work(task, &hook, &office.make_room_for(task)?)?);
        progress.advance();
    }
    let cold = Shift::new(&records, children::settle().as_secs_f64());

    let (cold_records, mut background, mut versions) = (records.len(), 0.0, Vec::new());
    for task in warm_tasks {
        records.extend(work(task, &hook, &office.make_room_for(task)?)?);
        background += children::settle().as_secs_f64();
        for _ in 0..VERSION_RUNS {
            let (_, time) = hook::run_timed(product.sealed(&office.root, &hook.home).arg("--version"), "")?;
            versions.push(milliseconds(time));
        }
        progress.advance();
    }
    agent::save(&records, &hook.home)?;
    let warm = Shift::new(&records[cold_records..], background);
    Ok(Agents { version_ms: quantile(&versions, 0.5), cold, warm })
}

fn work(task: &Task, hook: &Hook, worktree: &Worktree) -> Result<Vec<Record>> {
    let mut agent = Agent::start(&task.branch, hook, worktree)?;
    for turn in &task.turns {
        agent.fire(&Event::Prompt(&turn.subject))?;
        agent.take(&turn.steps)?;
        agent.commit(&turn.subject)?;
        agent.fire(&Event::Stop)?;
    }
    agent.fire(&Event::End)?;
    Ok(agent.records)
}
