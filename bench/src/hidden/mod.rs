//! `hidden`: how often `check` finds each kind of fault that git lets through, in real history and when planted.

mod check;
mod plants;
mod report;
mod sequences;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::Serialize;

use self::check::{Checker, Finding};
use self::plants::{Fault, Planter};
use self::report::Report;
use crate::output::{self, Progress, name_of};
use crate::play::judge::Judge;
use crate::program::Program;
use crate::summary::Share;

#[derive(clap::Args)]
pub struct Args {
    /// The repositories; they are only read
    #[arg(value_name = "REPO", required = true)]
    repos: Vec<PathBuf>,
    /// The newest merges to check in each repository
    #[arg(long, value_name = "N", default_value = "100")]
    merges: usize,
    /// The newest ordinary commits to check in each repository
    #[arg(long, value_name = "N", default_value = "100")]
    commits: usize,
    /// The cases of each fault to plant in each repository; needs Universal Ctags
    #[arg(long, value_name = "N", default_value = "10")]
    plants: usize,
    /// Decides what is planted, and which findings are in a sample
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,
    /// Write each kind's findings to this file for reading, or a sample of 30 where there are more
    #[arg(long, value_name = "FILE")]
    findings: Option<PathBuf>,
    /// The stigmergy-mcp binary [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    server: Option<PathBuf>,
    /// Print the results as JSON, with every finding
    #[arg(long)]
    json: bool,
}

/// The findings at which git itself does not stop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Undone,
    Markers,
    Number,
    Duplicate,
    Copy,
    Use,
    Overlap,
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, false).ok()
    }

    fn fails_check(self) -> bool {
        !matches!(self, Self::Copy | Self::Overlap)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Origin {
    Merge,
    Commit,
}

/// One real merge or commit, and what `check` said of it.
#[derive(Serialize)]
struct Case {
    origin: Origin,
    default_branch: String,
    revision: String,
    subject: String,
    findings: Vec<Finding>,
    /// Why `check` could not check.
    unchecked: Option<String>,
}

impl Case {
    fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.findings.iter().filter_map(|finding| Kind::named(&finding.kind))
    }
}

#[derive(Default, Serialize)]
struct Repository {
    path: PathBuf,
    cases: Vec<Case>,
    plants_found: BTreeMap<Fault, Share>,
    plants_missed: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let product = Program::product(args.server.as_deref())?;
    let measure = |repo: &PathBuf| {
        Repository::measure(repo, &product, args).with_context(|| format!("in {}", repo.display()))
    };
    let report = Report::new(args.repos.iter().map(measure).collect::<Result<_>>()?);
    if let Some(path) = &args.findings {
        output::save(path, &report.for_reading(args.seed))?;
    }
    if args.json { output::print_json(&report) } else { output::print(&report.to_string()) }
}

impl Repository {
    fn measure(path: &Path, product: &Program, args: &Args) -> Result<Self> {
        let judge = Judge::new(path)?;
        let checker = Checker::new(&judge, product)?;
        let mut repository = Self { path: path.to_owned(), ..Self::default() };
        repository.check_history(&judge, &checker, Origin::Merge, args.merges)?;
        repository.check_history(&judge, &checker, Origin::Commit, args.commits)?;
        if args.plants > 0 {
            repository.check_plants(&judge, &checker, args)?;
        }
        Ok(repository)
    }

    fn check_history(
        &mut self,
        judge: &Judge,
        checker: &Checker,
        origin: Origin,
        limit: usize,
    ) -> Result<()> {
        // Only on the default branch's own line is a merge's first parent the default branch.
        let filter = match origin {
            Origin::Merge => &["--first-parent", "--min-parents=2", "--max-parents=2"][..],
            Origin::Commit => &["--min-parents=1", "--max-parents=1"],
        };
        let limit = format!("--max-count={limit}");
        let log =
            judge.git(&[&["log", "--format=%H %P%x00%s", &limit, &judge.head], filter].concat()).text()?;
        let progress = Progress::new(&format!("{}s", name_of(&origin)), log.lines().count());
        for (ids, subject) in log.lines().filter_map(|line| line.split_once('\0')) {
            let (default_branch, revision) = match ids.split(' ').collect::<Vec<_>>()[..] {
                [_, first, second] => (first, second),
                [commit, parent] => (parent, commit),
                _ => continue,
            };
            let answer = checker.check(default_branch, revision)?;
            self.cases.push(Case {
                origin,
                default_branch: default_branch.to_owned(),
                revision: revision.to_owned(),
                subject: subject.to_owned(),
                findings: answer.findings,
                unchecked: answer.unchecked,
            });
            progress.advance();
        }
        Ok(())
    }

    fn check_plants(&mut self, judge: &Judge, checker: &Checker, args: &Args) -> Result<()> {
        let planter = Planter::new(judge)?;
        let mut random = fastrand::Rng::with_seed(args.seed);
        let progress = Progress::new("plants", Fault::ALL.len() * args.plants);
        for fault in Fault::ALL {
            let share = self.plants_found.entry(fault).or_default();
            for tag in planter.tree.candidates(&mut random) {
                if share.of == args.plants {
                    break;
                }
                let Some(paths) = planter.plant(fault, tag, &mut random)? else { continue };
                let answer = checker.check(plants::FIRST, plants::SECOND)?;
                let is_found = answer.finds(fault.kind(), &paths);
                share.add(is_found);
                if !is_found {
                    let (fault, paths) = (name_of(&fault), paths.join(" and "));
                    self.plants_missed.push(format!("{fault} in {paths}, from {}: {answer}", tag.name));
                }
                progress.advance();
            }
        }
        Ok(())
    }
}
