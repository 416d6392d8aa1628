//! How long hooks take, by the moment at which they run.

use std::time::Duration;

use serde::Serialize;

use super::agent::Record;
use crate::hook::{Event, ToolUse};
use crate::summary::quantile;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    Start,
    Prompt,
    AfterRead,
    BeforeEdit,
    AfterEdit,
    BeforeCommand,
    AfterCommand,
    Batch,
    Stop,
    End,
}

impl Moment {
    pub fn of(event: &Event) -> Self {
        match event {
            Event::Start => Self::Start,
            Event::Prompt(_) => Self::Prompt,
            Event::Before(ToolUse { name: "Bash", .. }) => Self::BeforeCommand,
            Event::Before(_) => Self::BeforeEdit,
            Event::After(tool, _) | Event::Failed(tool, _) => match tool.name {
                "Bash" => Self::AfterCommand,
                "Read" => Self::AfterRead,
                _ => Self::AfterEdit,
            },
            Event::Batch(_) => Self::Batch,
            Event::Stop => Self::Stop,
            Event::End => Self::End,
        }
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Timing {
    pub hooks: usize,
    pub median_ms: f64,
    pub median_cpu_ms: f64,
    pub worst_ms: f64,
}

impl Timing {
    /// None if there are no records.
    pub fn of<'a>(records: impl Iterator<Item = &'a Record>) -> Option<Self> {
        let (times, cpu): (Vec<_>, Vec<_>) =
            records.map(|record| (milliseconds(record.answer.time), milliseconds(record.answer.cpu))).unzip();
        Some(Self {
            hooks: times.len(),
            median_ms: quantile(&times, 0.5)?,
            median_cpu_ms: quantile(&cpu, 0.5)?,
            worst_ms: quantile(&times, 1.0)?,
        })
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
