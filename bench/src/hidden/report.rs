//! How often each kind fires and is found, and its findings for someone to read.

use std::collections::BTreeMap;
use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

use super::plants::Fault;
use super::{Case, Kind, Origin, Repository};
use crate::output::{Table, name_of};
use crate::summary::Share;

const SAMPLE: usize = 30;

#[derive(Serialize)]
pub struct Report {
    merges: Rates,
    commits: Rates,
    plants_found: BTreeMap<Fault, Share>,
    repositories: Vec<Repository>,
}

/// The cases in which each kind fires, of those that could be checked.
#[derive(Serialize)]
struct Rates {
    #[serde(flatten)]
    kinds: BTreeMap<Kind, Share>,
    any_that_fails_check: Share,
    unchecked: Share,
}

impl Rates {
    fn new(repositories: &[Repository], origin: Origin) -> Self {
        let cases = || repositories.iter().flat_map(|it| &it.cases).filter(|case| case.origin == origin);
        let share = |counts: &dyn Fn(Kind) -> bool| {
            cases().filter(|case| case.unchecked.is_none()).map(|case| case.kinds().any(counts)).collect()
        };
        Self {
            kinds: Kind::value_variants().iter().map(|&kind| (kind, share(&|found| found == kind))).collect(),
            any_that_fails_check: share(&Kind::fails_check),
            unchecked: cases().map(|case| case.unchecked.is_some()).collect(),
        }
    }

    fn rows(&self) -> Vec<(String, Share)> {
        let totals = [("any that fails check", self.any_that_fails_check), ("unchecked", self.unchecked)];
        let kinds = self.kinds.iter().map(|(kind, &share)| (name_of(kind), share));
        kinds.chain(totals.map(|(name, share)| (name.to_owned(), share))).collect()
    }
}

impl Report {
    pub(super) fn new(repositories: Vec<Repository>) -> Self {
        let mut plants_found: BTreeMap<_, Share> = BTreeMap::new();
        for (&fault, share) in repositories.iter().flat_map(|it| &it.plants_found) {
            let total = plants_found.entry(fault).or_default();
            (total.count, total.of) = (total.count + share.count, total.of + share.of);
        }
        let [merges, commits] =
            [Origin::Merge, Origin::Commit].map(|origin| Rates::new(&repositories, origin));
        Self { merges, commits, plants_found, repositories }
    }

    fn cases(&self) -> impl Iterator<Item = (&Repository, &Case)> {
        self.repositories
            .iter()
            .flat_map(|repository| repository.cases.iter().map(move |case| (repository, case)))
    }

    pub fn for_reading(&self, seed: u64) -> String {
        let mut text = String::new();
        for &kind in Kind::value_variants() {
            let mut entries = Vec::new();
            for (repository, case) in self.cases() {
                let findings =
                    case.findings.iter().filter(|finding| Kind::named(&finding.kind) == Some(kind));
                entries.extend(findings.map(|finding| format!("{}\n{finding}\n\n", place(repository, case))));
            }
            let count = entries.len();
            fastrand::Rng::with_seed(seed).shuffle(&mut entries);
            entries.truncate(SAMPLE);
            entries.sort();
            text += &format!("# {}: {} of {count}\n\n{}", name_of(&kind), entries.len(), entries.concat());
        }
        text
    }
}

fn place(repository: &Repository, case: &Case) -> String {
    let Case { default_branch, revision, subject, origin, .. } = case;
    format!(
        "{} {default_branch:.12}...{revision:.12}, {} \"{subject}\"",
        repository.path.display(),
        name_of(origin)
    )
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (repository, case) in self.cases() {
            case.unchecked
                .iter()
                .try_for_each(|why| writeln!(f, "unchecked: {}: {why}", place(repository, case)))?;
        }
        for Repository { path, plants_missed, .. } in &self.repositories {
            plants_missed.iter().try_for_each(|miss| writeln!(f, "missed: {}: {miss}", path.display()))?;
        }
        let rates = self.merges.rows().into_iter().zip(self.commits.rows());
        let rates =
            rates.map(|((name, merges), (_, commits))| vec![name, merges.to_string(), commits.to_string()]);
        writeln!(f, "\n{}", Table::new(&["kind", ">merges", ">ordinary commits"], rates))?;
        let plants = self.plants_found.iter().map(|(fault, share)| vec![name_of(fault), share.to_string()]);
        write!(f, "{}", Table::new(&["planted", ">found"], plants))
    }
}
