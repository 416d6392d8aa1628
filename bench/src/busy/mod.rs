//! `busy`: a real day of a repository with many pull requests, rebuilt and worked in.

mod agents;
mod commands;
mod history;
mod office;
mod report;
mod task;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use jiff::civil::Date;

use self::history::{Day, History};
use self::office::Office;
use self::report::Report;
use self::task::Task;
use crate::play::judge::Judge;
use crate::program::Program;
use crate::{children, output};

const WORKTREES: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    /// A mirror that has refs/pull/*/head; it is only read
    repo: PathBuf,
    /// The day whose start, in UTC, is rebuilt, such as 2026-02-12
    #[arg(long, value_name = "DATE")]
    day: Date,
    /// The pull requests to replay as agents, of which the first quarter find the product cold
    #[arg(long, value_name = "N", default_value = "16")]
    agents: usize,
    /// Time only the hooks, and not `conflicts` and `status`
    #[arg(long)]
    hooks_only: bool,
    /// Keep the rebuilt repository in this folder; it borrows REPO's objects
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Rebuild the day and measure nothing
    #[arg(long, requires = "keep", conflicts_with = "hooks_only")]
    build_only: bool,
    /// The stigmergy-mcp binary [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    server: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

/// All that is needed to rebuild the day.
pub struct Plan {
    judge: Judge,
    day: Day,
    /// The work in the worktrees.
    local: Vec<Task>,
    /// The work for the agents.
    later: Vec<Task>,
    absent_blobs: Vec<String>,
    /// The product's setting that reaches back from today to before the day's fortnight.
    fade_days: i64,
}

impl Plan {
    fn new(args: &Args) -> Result<Self> {
        let judge = Judge::new(&args.repo)?;
        let moment = format!("{}T00:00Z", args.day).parse::<Timestamp>()?;
        let day = History::read(&args.repo, &judge.head)?.at(moment.as_second())?;
        ensure!(
            !day.standing.is_empty(),
            "no pull request has a commit in the fortnight before {}",
            args.day
        );

        let tasks = day.upcoming.iter().filter_map(|pull| Task::new(&judge, pull));
        let mut local = Vec::from_iter(tasks.take(WORKTREES + args.agents));
        let later = local.split_off(WORKTREES.min(local.len()));

        let tips = day.standing.iter().map(|pull| &pull.tip).chain([&day.tip]).chain(&day.next);
        let tips: String = tips.map(|tip| format!("{tip}\n")).collect();
        let list_absent = judge.git(&["rev-list", "--quiet", "--objects", "--missing=print", "--stdin"]);
        let absent = list_absent.input(tips.as_bytes())?.text()?;
        let absent_blobs =
            absent.lines().filter_map(|line| line.strip_prefix('?')).map(str::to_owned).collect();

        // One day makes up for the rounding, and one lets a kept folder serve tomorrow too.
        let fade_days = Timestamp::now().duration_since(moment).as_hours().max(0) / 24 + 14 + 2;
        Ok(Self { judge, day, local, later, absent_blobs, fade_days })
    }
}

pub fn run(args: &Args) -> Result<()> {
    let product = (!args.build_only).then(|| Program::product(args.server.as_deref())).transpose()?;
    let scratch = tempfile::tempdir()?;
    let folder = args.keep.clone().unwrap_or_else(|| scratch.path().join("day"));
    ensure!(!folder.exists(), "{} is in the way; remove it or keep elsewhere", folder.display());
    let plan = Plan::new(args)?;
    children::adopt_detached()?;

    let mut report = Report {
        default_branch: plan.day.tip.clone(),
        remote_branches: plan.day.standing.len(),
        merged_branches: plan.day.standing.iter().filter(|pull| pull.is_merged).count(),
        worktrees: plan.local.len(),
        commands: None,
        agents: None,
    };
    if !args.hooks_only {
        let office = Office::build(&plan, &folder)?;
        let measure = |product| commands::measure(&plan, &office, product);
        report.commands = product.as_ref().map(measure).transpose()?;
    }
    if let Some(product) = product.filter(|_| !plan.later.is_empty()) {
        // The agents get a clone of their own, which no command has warmed.
        let mut office = Office::build(&plan, &folder.join("agents"))?;
        report.agents = Some(agents::measure(&plan.later, &mut office, &product)?);
    }
    if args.json { output::print_json(&report) } else { output::print(&report.to_string()) }
}
