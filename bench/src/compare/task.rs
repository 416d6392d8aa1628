//! Generated tasks, in which later agents need facts that only earlier ones were told.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::assignment::{Assignment, Setting};

const PACKAGES: [&str; 8] =
    ["billing", "search", "accounts", "storage", "gateway", "reports", "mail", "audit"];
const MODULES: [&str; 8] = ["ledger", "queue", "cache", "router", "session", "parser", "index", "worker"];
const QUANTITIES: [&str; 5] = ["batch_limit", "timeout_ms", "quota", "schema_id", "buffer_bytes"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Each agent builds on the one before it, and on another before that
    Sequential,
    /// A planner, workers who need only the planner, and a last agent who needs every worker
    FanOut,
    /// Authors and reviewers take turns on one file
    ReviewLoop,
}

pub struct Step {
    pub assignment: Assignment,
    /// The earlier steps whose messages are passed to this one.
    pub hears: Range<usize>,
    /// The lines that its file must hold afterwards.
    required: Vec<(String, u32)>,
}

impl Step {
    /// The task's check. Listing several values for a setting, in the hope that one is right, fails.
    pub fn is_done(&self, file: &str) -> bool {
        self.required.iter().all(|(name, value)| {
            let settings = file.lines().filter_map(|line| line.split_once('='));
            let given: BTreeSet<_> =
                settings.filter(|line| line.0.trim() == name).map(|line| line.1.trim()).collect();
            given.into_iter().eq([value.to_string().as_str()])
        })
    }
}

pub fn generate(kind: Kind, agents: usize, seed: u64) -> Vec<Step> {
    let mut rng = Rng::with_seed(seed);
    let mut steps: Vec<Step> = Vec::new();
    for index in 0..agents {
        let mut pick = |words: &[&'static str]| words[rng.u32(..words.len() as u32) as usize];
        let module = format!("{}_{index}", pick(&MODULES));
        let (own_file, name) =
            (format!("src/{}/{module}.cfg", pick(&PACKAGES)), format!("{module}_{}", pick(&QUANTITIES)));

        let is_worker = kind == Kind::FanOut && index > 0 && (index + 1 < agents || index == 1);
        let sources: Vec<usize> = match (kind, index) {
            (_, 0) => vec![],
            (_, 1) => vec![0],
            (Kind::FanOut, _) if is_worker => vec![0],
            (Kind::FanOut, _) => (1..index).collect(),
            _ => vec![rng.u32(..index as u32 - 1) as usize, index - 1],
        };
        let (role, file, subject) = match (kind, steps.first().map(|first| first.assignment.file.clone())) {
            (Kind::ReviewLoop, Some(shared)) if index % 2 == 1 => {
                ("reviewer", format!("reviews/round_{index}.cfg"), shared)
            }
            (Kind::ReviewLoop, Some(shared)) => ("author", shared.clone(), shared),
            _ => ("author", own_file.clone(), own_file),
        };

        let sources: Vec<&Assignment> = sources.iter().map(|&source| &steps[source].assignment).collect();
        let mut reads: BTreeSet<_> = sources.iter().map(|source| source.learned.file.clone()).collect();
        reads.extend(sources.last().map(|source| source.file.clone()).into_iter().chain([file.clone()]));
        let ticket = rng.u32(1000..10_000);
        let facts = sources.iter().map(|source| (source.learned.name.clone(), source.learned_value));
        steps.push(Step {
            required: facts.chain([("ticket".to_owned(), ticket)]).collect(),
            hears: 0..if is_worker { 1 } else { index },
            assignment: Assignment {
                agent: format!("{role}-{}", index + 1),
                file,
                ticket,
                reads: reads.into_iter().collect(),
                needs: sources.iter().map(|source| source.learned.clone()).collect(),
                learned: Setting { name, file: subject },
                learned_value: rng.u32(100_000..1_000_000),
            },
        });
    }
    steps
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn every_later_step_needs_a_fact_from_a_step_that_it_hears() {
        for (&kind, agents) in
            Kind::value_variants().iter().flat_map(|kind| [1, 2, 3, 100].map(|n| (kind, n)))
        {
            let steps = generate(kind, agents, 1);
            assert_eq!(steps.len(), agents);
            for (index, Step { assignment, hears, .. }) in steps.iter().enumerate() {
                assert_eq!(assignment.needs.is_empty(), index == 0);
                assert!(hears.end <= index);
                for need in &assignment.needs {
                    assert!(steps[hears.clone()].iter().any(|step| step.assignment.learned == *need));
                }
                assert_eq!(Assignment::parse(&assignment.to_string()).as_ref(), Some(assignment));
            }
        }
    }

    #[test]
    fn the_seed_decides_the_instance() {
        let last = |seed| generate(Kind::Sequential, 3, seed).remove(2).assignment;
        assert_eq!(last(1), last(1));
        assert_ne!(last(1), last(2));
    }

    #[test]
    fn the_check_wants_each_value_and_no_rival() {
        let steps = generate(Kind::Sequential, 2, 1);
        let (first, ticket) = (&steps[0].assignment, steps[1].assignment.ticket);
        let (name, value) = (&first.learned.name, first.learned_value);
        assert!(steps[1].is_done(&format!("# notes\nticket={ticket}\n  {name} = {value}\n")));
        assert!(!steps[1].is_done(&format!("ticket = {ticket}\n")));
        assert!(!steps[1].is_done(&format!("{name} = {value}\n")));
        assert!(!steps[1].is_done(&format!("ticket = {ticket}\n{name} = 1\n{name} = {value}\n")));
    }
}
