//! The command line: the only code that reads the environment or prints.

mod areas;
mod args;
mod branches;
mod check;
mod claims;
mod conflicts;
mod context;
mod demo;
mod failure;
mod help;
mod hook;
mod import;
mod interrupt;
mod log;
mod map;
mod output;
mod serve;
#[cfg(feature = "http")]
mod serve_http;
mod setup;
mod setup_output;
mod status;
mod sync;
mod table;
#[cfg(feature = "http")]
mod token;
mod traces;
mod watch;

use std::{io::IsTerminal, process::ExitCode};

use clap::{CommandFactory, Parser, error::ErrorKind};

use self::{
    args::{Cli, Command},
    context::Context,
    failure::Outcome,
};

/// Runs the command that the process was given.
///
/// # Safety
/// It must be the first thing that the process does, because it changes settings of SQLite and of the allocator.
pub unsafe fn main() -> ExitCode {
    // SAFETY: the process has only just started.
    unsafe { crate::store::engine::tune_sqlite() };
    match Cli::try_parse() {
        Ok(cli) => failure::exit_code(run(cli)),
        Err(asked) if asked.kind() == ErrorKind::DisplayHelp => failure::exit_code(help::show()),
        // A client takes exit 2 from a hook for a refusal, so a mistyped flag would block every tool.
        Err(usage) if is_meant_as_hook() => {
            let _ = usage.print();
            ExitCode::SUCCESS
        }
        Err(usage) if output::without_credentials(&usage.to_string()) != usage.to_string() => {
            let message = "a URL was given where none is expected: a store goes after --db";
            failure::exit_code(Err(failure::Failure::Usage(message.to_owned())))
        }
        Err(usage) => usage.exit(),
    }
}

/// Whether `hook` is the first word that names a command. Flags may come before it.
fn is_meant_as_hook() -> bool {
    let commands = Cli::command();
    let mut words = std::env::args_os().skip(1);
    words.find(|word| commands.find_subcommand(word).is_some()).is_some_and(|command| command == "hook")
}

/// A client connects through pipes, so a terminal means that a person has typed the program's name.
fn default_command() -> Command {
    if std::io::stdin().is_terminal() {
        Command::Status { all: false }
    } else {
        Command::Serve(args::ServeArgs::default())
    }
}

fn run(Cli { command, global }: Cli) -> Outcome {
    if let Some(directory) = &global.directory
        && let Err(cause) = std::env::set_current_dir(directory)
    {
        let message = format!("cannot enter {} ({cause}): give -C a directory", directory.display());
        // A client would take exit 2 from a hook for a refusal.
        if !matches!(command, Some(Command::Hook(_))) {
            return Err(failure::Failure::Usage(message));
        }
        output::error(&message);
        return Ok(());
    }
    let context = Context::new(global);
    match command.unwrap_or_else(default_command) {
        Command::Serve(args) => serve::run(&context, args),
        Command::Deposit(args) => traces::deposit(&context, args),
        Command::Sense(args) => traces::sense(&context, args),
        Command::Gradient(args) => traces::gradient(&context, args),
        Command::Reinforce { id, delta } => traces::reinforce(&context, &id, delta),
        Command::Pin { id } => traces::set_pinned(&context, &id, true),
        Command::Unpin { id } => traces::set_pinned(&context, &id, false),
        Command::Resolve { id } => traces::resolve(&context, &id),
        Command::Claim(args) => claims::claim(&context, args),
        Command::Release(args) => claims::release(&context, args),
        Command::Status { all } => status::run(&context, all),
        Command::Check(args) => check::run(&context, &args),
        Command::Conflicts { branches, all } => conflicts::run(&context, &branches, all),
        Command::Watch { last } => watch::run(&context, last),
        Command::Log { all } => log::run(&context, all),
        Command::Prepare => log::prepare(&context),
        Command::Map(args) => map::run(&context, &args),
        Command::Export => traces::export(&context),
        Command::Import { file } => import::run(&context, &file),
        Command::Sync(args) => sync::run(&context, &args),
        Command::Hook(args) => {
            hook::run(&context, args);
            Ok(())
        }
        Command::Init(args) => setup::init(&context, &args),
        Command::Uninstall { clients, user, dry_run } => setup::uninstall(&context, &clients, user, dry_run),
        Command::Doctor => setup::doctor(&context),
        #[cfg(feature = "http")]
        Command::Token(command) => token::run(&context, command),
        Command::Demo { map: true, page } => demo::map::run(&context, &page),
        Command::Demo { .. } => demo::run(),
        Command::Completions { shell } => {
            // Written to memory first, because the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), crate::PROGRAM, &mut script);
            output::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}
