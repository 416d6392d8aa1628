//! The contenders' totals and times side by side, with every miss and false alarm.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

use super::score::{Fault, Outcome};
use super::selection::{Kind, LeftOut};
use super::totals::Totals;
use super::{Contender, Role};
use crate::output::{Table, name_of, or_dash};
use crate::play::agent::Record;
use crate::play::timing::{Moment, Timing};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    totals: BTreeMap<Role, Totals>,
    times: Vec<Times>,
    told_by_one: Vec<ToldByOne>,
    left_out: LeftOut,
    wrong_labels: Vec<String>,
    pairs: Vec<Outcome>,
}

#[derive(Serialize)]
struct Times {
    moment: Moment,
    /// Whether these hooks said nothing.
    is_silent: bool,
    #[serde(flatten)]
    timings: BTreeMap<Role, Option<Timing>>,
}

/// A conflicting file that either the product or the baseline tells, and the other does not.
#[derive(Serialize)]
struct ToldByOne {
    pair: String,
    path: String,
    told_by: Role,
}

impl Report {
    pub fn new(
        contenders: &[Contender],
        pairs: Vec<Outcome>,
        left_out: LeftOut,
        wrong_labels: Vec<String>,
    ) -> Self {
        let roles = Vec::from_iter(contenders.iter().map(|contender| contender.role));
        Self {
            totals: roles.iter().map(|&role| (role, Totals::new(role, &pairs))).collect(),
            times: times(&roles, &pairs),
            told_by_one: pairs.iter().flat_map(told_by_one).collect(),
            left_out,
            wrong_labels,
            pairs,
        }
    }

    /// The product's only, since the JSON has the others'.
    fn faults_table(&self) -> Table {
        let mut rows = Vec::new();
        for pair in &self.pairs {
            let row = |name: &str, path: Option<&str>, edit: Option<usize>, cause: &str| {
                let (path, edit) = (path.unwrap_or("-"), or_dash(edit, |edit| edit.to_string()));
                [name, &pair.id, &name_of(&pair.first_side), path, &edit, cause].map(str::to_owned).to_vec()
            };
            let fault_row = |name, fault: &Fault| row(name, fault.path.as_deref(), fault.edit, fault.cause);
            let score = &pair.scores[&Role::Stigmergy];
            rows.extend(score.misses.iter().map(|fault| fault_row("miss", fault)));
            rows.extend(score.false_alarm.iter().map(|fault| fault_row("false alarm", fault)));
            if score.refusals > 1 {
                rows.push(row("refusals", None, None, &format!("{} in one pair", score.refusals)));
            }
            rows.extend(score.failures.first().map(|failure| row("failure", None, None, failure)));
        }
        Table::new(&["fault", "pair", "first side", "file", ">edit", "cause"], rows)
    }

    fn totals_table(&self) -> Table {
        let mut headings = vec!["measure".to_owned()];
        let names = self.totals[&Role::Stigmergy].rows().into_iter().map(|(name, _)| vec![name]);
        let mut rows = Vec::from_iter(names);
        for (role, totals) in &self.totals {
            headings.push(format!(">{}", name_of(role)));
            rows.iter_mut().zip(totals.rows()).for_each(|(row, (_, value))| row.push(value));
        }
        Table::new(&headings, rows)
    }

    fn times_table(&self) -> Table {
        let mut headings = vec!["hook".to_owned(), "said".to_owned()];
        for role in self.totals.keys() {
            headings.extend([format!(">{} runs", name_of(role)), ">ms".to_owned(), ">CPU ms".to_owned()]);
        }
        let row = |times: &Times| {
            let said = if times.is_silent { "nothing" } else { "something" };
            let mut row = vec![name_of(&times.moment), said.to_owned()];
            for &timing in times.timings.values() {
                row.extend([
                    or_dash(timing, |timing| timing.hooks.to_string()),
                    or_dash(timing, |timing| format!("{:.2}", timing.median_ms)),
                    or_dash(timing, |timing| format!("{:.2}", timing.median_cpu_ms)),
                ]);
            }
            row
        };
        Table::new(&headings, self.times.iter().map(row))
    }
}

fn times(roles: &[Role], pairs: &[Outcome]) -> Vec<Times> {
    // A repeated call is left out, since only a contender that refuses has any.
    let records = |role: Role| {
        pairs.iter().flat_map(move |pair| &pair.scores[&role].records).filter(|record| !record.is_repeat)
    };
    let sort = |record: &Record| (record.message().is_some(), record.moment);
    let sorts = BTreeSet::from_iter(roles.iter().flat_map(|&role| records(role)).map(sort));
    let times = |(has_spoken, moment): (bool, Moment)| {
        let timing = |role| Timing::of(records(role).filter(|record| sort(record) == (has_spoken, moment)));
        let timings = roles.iter().map(|&role| (role, timing(role))).collect();
        Times { moment, is_silent: !has_spoken, timings }
    };
    sorts.into_iter().map(times).collect()
}

fn told_by_one(pair: &Outcome) -> Vec<ToldByOne> {
    let mut found = Vec::new();
    for (one, other) in [(Role::Baseline, Role::Stigmergy), (Role::Stigmergy, Role::Baseline)] {
        let Some((ours, theirs)) = pair.scores.get(&one).zip(pair.scores.get(&other)) else { continue };
        for path in ours.told.iter().filter(|path| !theirs.told.contains(path)) {
            found.push(ToldByOne { pair: pair.id.clone(), path: path.clone(), told_by: one });
        }
    }
    found
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let faults = self.faults_table();
        if !faults.rows.is_empty() {
            writeln!(f, "{faults}")?;
        }
        for ToldByOne { pair, path, told_by } in &self.told_by_one {
            writeln!(f, "told only by {}: {pair} {path}", name_of(told_by))?;
        }
        let count = |kind: &Kind| {
            format!("{} {}", self.pairs.iter().filter(|pair| pair.kind == *kind).count(), name_of(kind))
        };
        writeln!(f, "replayed: {}", Kind::value_variants().iter().map(count).collect::<Vec<_>>().join(", "))?;
        write!(f, "{}", self.left_out)?;
        self.wrong_labels.iter().try_for_each(|id| writeln!(f, "git disagrees with the label of {id}"))?;
        write!(f, "\n{}\n{}", self.totals_table(), self.times_table())
    }
}
