//! Benchmarks that drive the `stigmergy-mcp` binary from outside, as its users do.

mod chart;
mod git;
mod hook;
mod mcp;
mod output;
mod program;
mod replay;
mod speed;
mod summary;
mod tokens;

use std::process::ExitCode;

use clap::Parser;

/// Benchmarks for stigmergy-mcp.
#[derive(Parser)]
#[command(name = "stigmergy-bench")]
enum Command {
    /// Replay a repository's commits as agents, and measure recall against tokens
    Replay(replay::Args),
    /// Time real server processes on stores of 100 to 1,000,000 traces
    Speed(speed::Args),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Replay(args) => replay::run(&args),
        Command::Speed(args) => speed::run(&args),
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
