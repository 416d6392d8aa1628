//! Benchmarks that drive the `stigmergy-mcp` binary from outside, as its users do.

mod alone;
mod busy;
mod chart;
mod children;
mod collisions;
mod compare;
mod git;
mod hidden;
mod hook;
mod map;
mod mcp;
mod output;
mod plant;
mod play;
mod program;
mod quiet;
mod replay;
mod speed;
mod stats;
mod summary;
mod tokens;
mod vocabulary;

use std::process::ExitCode;

use clap::Parser;

/// Benchmarks for stigmergy-mcp.
#[derive(Parser)]
#[command(name = "stigmergy-bench")]
enum Command {
    /// Replay a repository's commits as agents, and measure recall against tokens
    Replay(replay::Args),
    /// Replay the two sides of real merges as agents, and count the conflicts that they are told of
    Collisions(collisions::Args),
    /// Count what `check` finds on real merges and commits, and on faults planted in real code
    Hidden(hidden::Args),
    /// Replay real transcripts as one user alone, and list all that the hooks said
    Alone(alone::Args),
    /// Rebuild a real day from a repository's pull requests, and time the forecast and the hooks on it
    Busy(busy::Args),
    /// Time real server processes on stores of 100 to 1,000,000 traces
    Speed(speed::Args),
    /// Time the map in a real browser, on a large repository
    Map(map::Args),
    /// Compare the token cost of one agent, message passing and stigmergy on the same tasks
    Compare(Box<compare::Args>),
    /// List the saved runs of `compare`
    Runs(compare::ListArgs),
    /// Show a saved run of `compare` again, or export it
    Show(compare::ShowArgs),
    /// The median saving, its interval and two tests, for pairs of costs in a CSV file
    Stats(stats::Args),
    /// Make the tables with which stigmergy-mcp estimates tokens
    Vocabulary(vocabulary::Args),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Replay(args) => replay::run(&args),
        Command::Collisions(args) => collisions::run(&args),
        Command::Hidden(args) => hidden::run(&args),
        Command::Alone(args) => alone::run(&args),
        Command::Busy(args) => busy::run(&args),
        Command::Speed(args) => speed::run(&args),
        Command::Map(args) => map::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Runs(args) => compare::list(&args),
        Command::Show(args) => compare::show(&args),
        Command::Stats(args) => stats::run(&args),
        Command::Vocabulary(args) => vocabulary::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<output::ReaderLeft>() => ExitCode::SUCCESS,
        Err(error) => {
            output::remark(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
