//! `speed`: real processes, timed from outside, against the project's targets.

mod awkward;
mod bulk;
mod calls;
mod commands;
mod distance;
mod fleet;
mod forecast;
mod hooks;
mod ledger;
mod memory;
mod pgbench;
pub mod population;
mod relay;
mod replica;
mod report;
mod server;
pub mod store;
mod turns;
pub mod worktrees;
mod writers;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::Serialize;

use self::report::{Measurement, Report, Server};
use crate::output::{self, Progress};
use crate::program::{Program, Servers};

#[derive(clap::Args)]
pub struct Args {
    /// What to measure [default: fleet alone with --db, or else all that need no --db]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    sections: Vec<Section>,
    /// Numbers of traces for `calls`; `bulk` takes the two largest
    #[arg(
        long,
        value_name = "N,...",
        value_delimiter = ',',
        default_value = "100,1000,10000,100000,1000000"
    )]
    sizes: Vec<NonZeroUsize>,
    /// The largest size at which the peer is measured
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    peer_max: usize,
    /// The number of traces for `hooks`, `awkward`, `writers` and `server`
    #[arg(long, value_name = "N", default_value = "100000")]
    loaded: NonZeroUsize,
    /// The most samples of one measure
    #[arg(long, value_name = "N", default_value = "500")]
    samples: NonZeroUsize,
    /// The time given to one measure; the fleet gets it before the kill and again after
    #[arg(long, default_value = "10", value_parser = parse_seconds)]
    seconds: Duration,
    /// The number of writing processes
    #[arg(long, value_name = "N", default_value = "32")]
    writers: NonZeroUsize,
    /// A scratch PostgreSQL database for `server`, `fleet` and `distance`; the projects made in it are left behind
    #[arg(long, value_name = "URL")]
    db: Option<String>,
    /// A shell command that kills --db and starts it again; `fleet` then ends with a spell in which it runs
    #[arg(long, value_name = "COMMAND", requires = "db")]
    crash_db: Option<String>,
    /// The log file of --db's server; `fleet` then learns its statements there, and has pgbench run them
    #[arg(long, value_name = "PATH", requires = "db")]
    db_log: Option<PathBuf>,
    /// The number of traces for `fleet`
    #[arg(long, value_name = "N", default_value = "1000000")]
    fleet_traces: NonZeroUsize,
    /// The number of concurrent agents for `fleet`
    #[arg(long, value_name = "N", default_value = "200")]
    fleet_agents: NonZeroUsize,
    /// Numbers of agents that edit at the same moment, for `distance`
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "5,20,50")]
    editors: Vec<NonZeroUsize>,
    /// The round trip to PostgreSQL, for `distance`
    #[arg(long, value_name = "MS", default_value_t = 20)]
    database_ms: u64,
    /// The round trip to the server, for `distance`
    #[arg(long, value_name = "MS", default_value_t = 100)]
    server_ms: u64,
    /// The number of files for `crowd` and `commands`
    #[arg(long, value_name = "N", default_value = "50000")]
    crowd_files: NonZeroUsize,
    /// The number of other worktrees for `crowd`
    #[arg(long, value_name = "N", default_value = "30")]
    crowd_worktrees: NonZeroUsize,
    /// The number of remote branches for `crowd`
    #[arg(long, value_name = "N", default_value = "2000")]
    crowd_branches: NonZeroUsize,
    /// Another tool's Claude Code hook, timed before an edit in `forecast` and `crowd`, such as "clash check"
    #[arg(long, value_name = "COMMAND")]
    peer_hook: Option<String>,
    /// An earlier stigmergy-mcp binary. It alternates with ours in `calls`, `hooks` and `server`, and follows it in
    /// `startup`, `commands`, `awkward`, `writers` and `bulk`
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// A scratch database for the baseline, if its format is older [default: --db]
    #[arg(long, value_name = "URL", requires = "baseline")]
    baseline_db: Option<String>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    servers: Servers,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    /// Each tool at each size, against the peer and against 1,000 traces
    Calls,
    /// From start to tool list, and the memory then
    Startup,
    /// A whole hook process, with and without a server running
    Hooks,
    /// The hook before an edit, with eight other worktrees
    Forecast,
    /// The same in a large repository with many worktrees and branches, cold and warm
    Crowd,
    /// The hooks around a shell command that changes nothing, and around one that rewrites a tenth of the files
    Commands,
    /// A rare tag or word, all on one file, all equally strong, all faded
    Awkward,
    /// Many processes writing to one file
    Writers,
    /// Import, export and opening the original's database
    Bulk,
    /// The processor time of one HTTP server on --db, for each tool and for a mix from many agents
    Server,
    /// Two HTTP replicas on --db, one killed midway
    Fleet,
    /// Hooks far from --db, and far from a server on it: round trips, and refusals dropped
    Distance,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number from 0.01 to 86400")
}

impl Args {
    fn sizes(&self) -> Vec<usize> {
        self.sizes.iter().map(|size| size.get()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn sections(&self) -> Vec<Section> {
        let is_wanted = |section: &Section| match self.sections[..] {
            [] => {
                !matches!(section, Section::Server | Section::Distance)
                    && (*section == Section::Fleet) == self.db.is_some()
            }
            _ => self.sections.contains(section),
        };
        Section::value_variants().iter().copied().filter(is_wanted).collect()
    }
}

struct Bench<'a> {
    args: &'a Args,
    product: Program,
    baseline: Option<Program>,
    peer: Option<Program>,
    peer_hook: Option<Program>,
    progress: &'a Progress,
}

impl Bench<'_> {
    fn measure(&self, section: Section, report: &mut Report) -> Result<()> {
        let name = output::name_of(&section);
        self.progress.describe(&name);
        match section {
            Section::Calls => calls::measure(self, report),
            Section::Startup => calls::startup(self, report),
            Section::Hooks => hooks::measure(self, report),
            Section::Forecast => forecast::measure(self, report),
            Section::Crowd => forecast::crowd(self, report),
            Section::Commands => commands::measure(self, report),
            Section::Awkward => awkward::measure(self, report),
            Section::Writers => writers::measure(self, report),
            Section::Bulk => bulk::measure(self, report),
            Section::Server => server::measure(self, self.args.db.as_deref().unwrap_or_default(), report),
            Section::Distance => distance::measure(self, self.args.db.as_deref().unwrap_or_default(), report),
            Section::Fleet => fleet::measure(self, self.args.db.as_deref().unwrap_or_default(), report),
        }
        .with_context(|| format!("while measuring {name}"))
    }

    /// Repeats until the samples or the time run out, though a slow call still gets three turns.
    fn repeat<T>(&self, most: usize, once: impl FnMut(usize) -> Result<T>) -> Result<Vec<T>> {
        let started = Instant::now();
        let has_time = |&sample: &usize| sample < 3 || started.elapsed() < self.args.seconds;
        (0..most.min(self.args.samples.get())).take_while(has_time).map(once).collect()
    }

    /// The same, less the first tenth, in which caches fill and a peer's compiler warms up.
    fn sample<T>(&self, most: usize, once: impl FnMut(usize) -> Result<T>) -> Result<Vec<T>> {
        let mut samples = self.repeat(most, once)?;
        Ok(samples.split_off(samples.len() / 10))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (product, peer) = (args.servers.product()?, args.servers.peer()?);
    let sections = args.sections();
    let url = args.db.as_deref().unwrap_or_default();
    ensure!(
        !sections.iter().any(|it| matches!(it, Section::Server | Section::Fleet | Section::Distance))
            || url.starts_with("postgres"),
        "this section needs a scratch database; pass --db postgres://…"
    );

    let mut report = Report::default();
    let progress = Progress::new("measuring", sections.len());
    let peer_hook = args.peer_hook.as_deref().map(Program::parse).transpose()?;
    let baseline = args.baseline.as_deref().map(|path| Program::product(Some(path))).transpose()?;
    let bench = Bench { args, product, baseline: baseline.clone(), peer, peer_hook, progress: &progress };
    let baseline =
        baseline.map(|product| Bench { product, baseline: None, peer: None, peer_hook: None, ..bench });
    for section in sections {
        bench.measure(section, &mut report)?;
        let follows = matches!(
            section,
            Section::Startup | Section::Commands | Section::Awkward | Section::Writers | Section::Bulk
        );
        if let Some(baseline) = baseline.as_ref().filter(|_| follows) {
            let mut earlier = Report::default();
            baseline.measure(section, &mut earlier).context("the baseline failed")?;
            let rows = earlier.measurements.into_iter();
            report.measurements.extend(rows.map(|row| Measurement { server: Server::Baseline, ..row }));
        }
        report.compare_with_baseline(section);
        progress.advance();
    }
    drop(progress);

    if args.json { output::print_json(&report) } else { output::print(&report.to_string()) }?;
    let has_fault = report.checks.iter().any(|check| check.is_fault && check.met == Some(false));
    ensure!(!has_fault, "a server failed a call, gave a wrong answer or lost a write; see the checks");
    Ok(())
}
