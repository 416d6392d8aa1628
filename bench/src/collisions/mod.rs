//! `collisions`: the two sides of real merges, replayed as two agents through the real hooks.

mod arena;
mod cooperbench;
mod merges;
mod report;
mod score;
mod selection;
mod totals;
mod uses;

pub use score::CONFLICT_WORDS;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use self::arena::{Arena, FirstSide};
use self::report::Report;
use self::score::{Outcome, Score, Truth};
use self::selection::{Kind, Pair, Selection};
use crate::children;
use crate::output::{self, Progress};
use crate::play::judge::Judge;
use crate::play::steps::{self, Step};
use crate::program::Program;

#[derive(clap::Args)]
pub struct Args {
    /// The repositories whose merges are replayed; they are only read
    #[arg(value_name = "REPO", required = true)]
    repos: Vec<PathBuf>,
    /// Replay the pairs of features in CooperBench's dataset/ instead, on the REPO that has each task's base
    #[arg(long, value_name = "DATASET")]
    cooperbench: Option<PathBuf>,
    /// Measure uses that will break instead: flags on clean merges, and planted breaks that are found
    #[arg(long, conflicts_with_all = ["cooperbench", "kinds", "max_edits", "first", "keep", "baseline", "peer"])]
    uses: bool,
    /// With --uses, the renames to plant in each repository, and as many new parameters; needs Universal Ctags
    #[arg(long, value_name = "N", default_value = "40", requires = "uses")]
    plants: usize,
    /// With --uses, decides what is planted
    #[arg(long, value_name = "N", default_value = "1", requires = "uses")]
    seed: u64,
    /// The kinds of pair to replay [default: all]
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// The most pairs of each kind from one repository or task [default: 20 merges, 200 with --uses, or all of a task]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Leave out a pair if either side has more hunks than this
    #[arg(long, value_name = "N", default_value = "100")]
    max_edits: NonZeroUsize,
    /// Replay only the pairs whose ids start like this
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    only: Vec<String>,
    /// How the first side is made [default: each way by turns]
    #[arg(long, value_name = "HOW")]
    first: Option<FirstSide>,
    /// Keep each pair's worktrees and hook events in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// The stigmergy-mcp binary [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    server: Option<PathBuf>,
    /// Another stigmergy-mcp binary, which replays the same pairs by turns with the first
    #[arg(long, value_name = "BINARY")]
    baseline: Option<PathBuf>,
    /// Another tool's Claude Code hook, run before each Edit and Write, such as "clash check"
    #[arg(long, value_name = "COMMAND")]
    peer: Option<String>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Stigmergy,
    Baseline,
    Peer,
}

/// A program whose hooks are scored. Each replays a pair in a repository of its own.
pub struct Contender {
    role: Role,
    program: Program,
}

pub fn run(args: &Args) -> Result<()> {
    let product = Program::product(args.server.as_deref())?;
    if args.uses {
        return uses::run(args, &product);
    }
    let mut contenders = vec![Contender { role: Role::Stigmergy, program: product }];
    if let Some(path) = &args.baseline {
        contenders.push(Contender { role: Role::Baseline, program: Program::product(Some(path))? });
    }
    if let Some(line) = &args.peer {
        contenders.push(Contender { role: Role::Peer, program: Program::parse(line)? });
    }
    children::adopt_detached()?;
    let open = |repo: &PathBuf| Judge::new(repo).map(Rc::new);
    let judges = args.repos.iter().map(open).collect::<Result<Vec<_>>>()?;

    let mut selection = Selection::new(args);
    match &args.cooperbench {
        Some(dataset) => cooperbench::select(dataset, &judges, &mut selection)?,
        None => judges.iter().try_for_each(|judge| merges::select(judge, &mut selection))?,
    }
    let Selection { pairs, mut left_out, wrong_labels, .. } = selection;

    let progress = Progress::new("replaying", pairs.len());
    let mut outcomes = Vec::new();
    for (turn, pair) in pairs.iter().enumerate() {
        progress.describe(&pair.id);
        let scratch = tempfile::tempdir()?;
        let folder = args.keep.as_deref().unwrap_or(scratch.path()).join(pair.id.replace(['/', ':'], "-"));
        ensure!(!folder.exists(), "{} is in the way; remove it or keep elsewhere", folder.display());
        // The contenders take turns at going first, so that none always finds the system's caches warm.
        let mut order = Vec::from_iter(&contenders);
        order.rotate_left(turn % contenders.len());
        match prepare(pair, &order, &folder) {
            Ok((steps, truth, arenas)) => {
                let mut outcome = Outcome::new(pair, &steps[1]);
                for (contender, arena) in order.iter().zip(arenas) {
                    let records =
                        arena.play(pair, contender, &steps).with_context(|| format!("in {}", pair.id))?;
                    outcome
                        .scores
                        .insert(contender.role, Score::new(contender.role, &truth, &steps[1], records));
                }
                outcomes.push(outcome);
            }
            Err(error) => left_out.add_unreadable(&pair.id, &error),
        }
        progress.advance();
    }
    drop(progress);
    ensure!(
        !outcomes.is_empty(),
        "found no pair to replay: it takes a merge with changes on both sides, which --only, --kinds and \
         --max-edits admit\n{left_out}"
    );

    let report = Report::new(&contenders, outcomes, left_out, wrong_labels);
    if args.json { output::print_json(&report) } else { output::print(&report.to_string()) }
}

/// All that can fail before a hook runs, and so through no fault of a hook's.
fn prepare(
    pair: &Pair,
    contenders: &[&Contender],
    folder: &Path,
) -> Result<([Vec<Step>; 2], Truth, Vec<Arena>)> {
    let first = steps::of(&pair.judge, &pair.first.changes)?;
    let second = steps::of(&pair.judge, &pair.second.changes)?;
    let truth = Truth::new(pair, &second)?;
    let arena = |contender: &&Contender| Arena::new(pair, &folder.join(output::name_of(&contender.role)));
    Ok(([first, second], truth, contenders.iter().map(arena).collect::<Result<_>>()?))
}
