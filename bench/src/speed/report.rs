//! What was measured, and how it stands against the targets.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::Section;
use crate::output::{Table, grouped, name_of, or_dash};
use crate::summary::{mean, quantile};

#[derive(Default, Serialize)]
pub struct Report {
    pub measurements: Vec<Measurement>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Server {
    Stigmergy,
    Peer,
    Baseline,
}

#[derive(Clone, Serialize)]
pub struct Measurement {
    pub section: Section,
    pub name: String,
    pub server: Server,
    pub traces: usize,
    pub samples: usize,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
    /// The server's processor time for each call.
    pub cpu_ms: Option<f64>,
    pub per_second: Option<f64>,
    pub heap_mb: Option<f64>,
    pub peak_mb: Option<f64>,
    pub file_mb: Option<f64>,
}

impl Measurement {
    pub fn new(section: Section, name: &str, traces: usize, times: &[Duration]) -> Self {
        let milliseconds: Vec<f64> = times.iter().map(|time| time.as_secs_f64() * 1e3).collect();
        let at = |share| quantile(&milliseconds, share).unwrap_or(f64::NAN);
        Self {
            section,
            name: name.to_owned(),
            server: Server::Stigmergy,
            traces,
            samples: times.len(),
            p50_ms: at(0.5),
            p99_ms: at(0.99),
            max_ms: at(1.0),
            cpu_ms: None,
            per_second: None,
            heap_mb: None,
            peak_mb: None,
            file_mb: None,
        }
    }

    pub fn label(&self) -> String {
        format!("{} at {}", self.name, grouped(self.traces as f64))
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub value: f64,
    pub target: Option<Target>,
    pub met: Option<bool>,
    /// A count of errors, wrong answers or losses, which no slow machine excuses.
    pub is_fault: bool,
}

impl Report {
    pub fn check(&mut self, name: String, value: f64, target: impl Into<Option<Target>>) {
        let target = target.into();
        let met = target.map(|target| match target {
            Target::AtLeast(limit) => value >= limit,
            Target::AtMost(limit) => value <= limit,
        });
        self.checks.push(Check { name, value, target, met, is_fault: false });
    }

    /// Adds our times in a section, and our processor times, as multiples of the baseline's.
    pub fn compare_with_baseline(&mut self, section: Section) {
        self.compare(section, "times the baseline", |row| Some(row.p50_ms));
        self.compare(section, "times the baseline's CPU", |row| row.cpu_ms);
    }

    fn compare(&mut self, section: Section, name: &str, value: fn(&Measurement) -> Option<f64>) {
        let rows =
            |server| self.measurements.iter().filter(move |it| it.server == server && it.section == section);
        let ratios = Vec::from_iter(rows(Server::Baseline).filter_map(|earlier| {
            let ours = rows(Server::Stigmergy).find(|ours| ours.label() == earlier.label())?;
            Some((ours.label(), value(ours)? / value(earlier)?))
        }));
        let logarithms = Vec::from_iter(ratios.iter().map(|(_, ratio)| ratio.ln()));
        ratios.into_iter().for_each(|(label, ratio)| self.check(format!("{label}: {name}"), ratio, None));
        // One measure varies too much between runs to carry a target of its own.
        if let Some(logarithm) = mean(&logarithms) {
            let name = format!("{}: {name}, geometric mean", name_of(&section));
            self.check(name, logarithm.exp(), Target::AtMost(1.0));
        }
    }

    pub fn faults(&mut self, name: String, count: usize) {
        let (target, met) = (Some(Target::AtMost(0.0)), Some(count == 0));
        self.checks.push(Check { name, value: count as f64, target, met, is_fault: true });
    }
}

/// About three significant digits.
fn rounded(value: f64) -> String {
    match value {
        100.0.. => grouped(value),
        10.0.. => format!("{value:.1}"),
        1.0.. => format!("{value:.2}"),
        0.0 => "0".to_owned(),
        _ => format!("{value:.3}"),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let measurement = |row: &Measurement| {
            let mut cells = vec![row.name.clone(), name_of(&row.server)];
            cells.extend([row.traces, row.samples].map(|count| grouped(count as f64)));
            cells.extend([row.p50_ms, row.p99_ms].map(rounded));
            cells.extend(
                [row.cpu_ms, row.per_second, row.heap_mb, row.peak_mb, row.file_mb]
                    .map(|v| or_dash(v, rounded)),
            );
            cells
        };
        let headings = [
            "measure",
            "server",
            ">traces",
            ">samples",
            ">p50 ms",
            ">p99 ms",
            ">CPU ms",
            ">a second",
            ">heap MB",
            ">peak MB",
            ">file MB",
        ];
        writeln!(f, "{}", Table::new(&headings, self.measurements.iter().map(measurement)))?;

        let check = |check: &Check| {
            let target = or_dash(check.target, |target| match target {
                Target::AtLeast(limit) => format!("at least {limit}"),
                Target::AtMost(limit) => format!("at most {limit}"),
            });
            let met = or_dash(check.met, |met| if met { "met" } else { "MISSED" }.to_owned());
            vec![check.name.clone(), rounded(check.value), target, met]
        };
        write!(f, "{}", Table::new(&["check", ">value", "target", "result"], self.checks.iter().map(check)))
    }
}
