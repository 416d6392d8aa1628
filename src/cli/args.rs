//! The commands and their flags.

use std::path::PathBuf;

use clap::{
    Args, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};

use crate::{
    clients::{CLIENTS, Client},
    notes::{claim, deposit, observation::Guard, query, trace::TraceType},
    serve,
    serve::Replies,
};

/// Tells coding agents what each other's branches and notes mean for their work, from the first edit until it lands.
/// With no command, it shows `status` in a terminal, and otherwise serves MCP on standard input and output.
#[derive(Parser)]
#[command(name = "stigmergy-mcp", version)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    #[command(flatten)]
    pub(super) global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub(super) struct Global {
    /// Run as if started in this directory
    #[arg(short = 'C', global = true, value_name = "DIRECTORY")]
    pub(super) directory: Option<PathBuf>,
    /// The store: a file, :memory:, a postgres:// URL or a server's https:// address [env: STIGMERGY_DB_PATH] [default: the repository's own]
    #[arg(long, global = true, value_name = "STORE")]
    pub(super) db: Option<PathBuf>,
    /// The project in PostgreSQL [env: STIGMERGY_PROJECT] [default: origin's host and path]
    #[arg(long, global = true, value_name = "NAME")]
    pub(super) project: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub(super) json: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Serve the tools to an MCP client
    Serve(ServeArgs),
    /// Leave a note on a file, a folder or a topic
    Deposit(DepositArgs),
    /// List the notes near some paths, strongest first
    Sense(SenseArgs),
    /// List the strongest notes under a prefix
    Gradient(GradientArgs),
    /// Strengthen a note so that it lasts longer, or weaken it
    Reinforce {
        /// The note's id, or its first characters
        id: String,
        /// From -1 to 1
        #[arg(allow_negative_numbers = true)]
        delta: f64,
    },
    /// Keep a note from fading; only a person can
    Pin {
        /// The note's id, or its first characters
        id: String,
    },
    /// Let a pinned note fade again; only a person can
    Unpin {
        /// The note's id, or its first characters
        id: String,
    },
    /// Delete a note that no longer holds
    Resolve {
        /// The note's id, or its first characters
        id: String,
    },
    /// Say that you work on some paths; exits 1 if another does
    Claim(ClaimArgs),
    /// Release your claims on some paths, or all of them
    Release(ReleaseArgs),
    /// Show which branches are ready, and what the others need
    Status {
        /// List every remote branch, landed branch and claim
        #[arg(long)]
        all: bool,
    },
    /// Check that some branches can land, in this order; exits 1 if not, and 2 if it cannot tell
    Check(super::check::CheckArgs),
    /// Forecast merge conflicts; exits 1 if there is one
    Conflicts {
        /// A branch or revision to compare with all others, or several to compare with each other
        #[arg(value_name = "BRANCH")]
        branches: Vec<String>,
        /// Also list what concerns only remote branches, and each conflict in a quiet file
        #[arg(long)]
        all: bool,
    },
    /// Print notes, edits, findings and landings as they happen
    Watch {
        /// Start with this many of the latest notes, claims and edits
        #[arg(long, value_name = "N", default_value_t = 0)]
        last: usize,
    },
    /// Show what agents were told on this machine in the last day
    Log {
        /// Also show the events that got silence, with what was compared and the time taken
        #[arg(long)]
        all: bool,
    },
    /// Work out the remote branches ahead of the hooks, which start this by themselves
    #[command(name = crate::advice::background::COMMAND, hide = true)]
    Prepare,
    /// Open a live map of branches and notes in the browser
    Map(super::map::MapArgs),
    /// Print every note as JSON Lines
    Export,
    /// Merge notes into the store, all or none
    Import {
        /// JSON Lines, a JSON array, a database file, or - for standard input
        file: PathBuf,
    },
    /// Exchange notes with a git remote, through refs/stigmergy/
    Sync(super::sync::SyncArgs),
    /// Answer a client's event on standard input; `init` sets this up
    Hook(HookArgs),
    /// Set up this repository and your coding clients
    Init(InitArgs),
    /// Undo `init` in the clients' settings; the notes stay
    Uninstall {
        /// A client to take it out of; may be repeated [default: all]
        #[arg(long = "client", value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(CLIENTS.iter().map(|client| client.name)))]
        clients: Vec<String>,
        /// Undo `init --user`
        #[arg(long)]
        user: bool,
        /// Show the diff and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Try the store, the server and the hooks; exits 1 on a fault
    Doctor,
    /// Manage the tokens that `serve --http` accepts
    #[cfg(feature = "http")]
    #[command(subcommand)]
    Token(super::token::TokenCommand),
    /// Watch agents work side by side in a scratch repository
    #[command(mut_group("page", |page| page.requires("map")))]
    Demo {
        /// Open the map of a team at work instead
        #[arg(long)]
        map: bool,
        #[command(flatten)]
        page: super::map::MapArgs,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell to complete commands in
        shell: clap_complete::Shell,
    },
}

#[derive(Args, Default)]
pub(super) struct ServeArgs {
    /// Reply with notes as JSON, or with briefings, which also tell of conflicts
    #[arg(long, default_value = "json", value_parser = one_of([("json", Replies::Json), ("brief", Replies::Brief)]))]
    pub(super) replies: Replies,
    /// List every tool, or only what an agent with hooks needs; all of them answer either way
    #[arg(long, default_value = "full", value_parser = one_of([("full", serve::ToolListing::Full), ("lean", serve::ToolListing::Lean)]))]
    pub(super) tools: serve::ToolListing,
    /// Over stdio, make no store in a project that has none; calls fail there until `init` is run
    #[arg(long)]
    pub(super) no_create: bool,
    #[cfg(feature = "http")]
    #[command(flatten)]
    pub(super) remote: super::serve_http::HttpArgs,
}

#[derive(Args)]
pub(super) struct InitArgs {
    /// A client to set up; may be repeated [default: those that are found]
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(CLIENTS.iter().map(|client| client.name)))]
    pub(super) clients: Vec<String>,
    /// Set the clients up in your home folder, once for all your repositories
    #[arg(long, conflicts_with_all = ["suggest_merge", "no_suggest_merge", "share_lines", "no_share_lines"])]
    pub(super) user: bool,
    /// With `once`, hooks refuse a call once where work would be lost. With `always`, they also refuse the first conflict with each local branch, and edits under a claim. With `off`, they only inform [default: as it is set now, or once]
    #[arg(long, value_name = "MODE", value_parser = Guard::BY_NAME.map(|(name, _)| name))]
    pub(super) guard: Option<String>,
    /// Refuse the first conflict with each local branch, and advise merging that branch; sets suggest_merge in .stigmergy.toml
    #[arg(long)]
    pub(super) suggest_merge: bool,
    /// Undo --suggest-merge
    #[arg(long, conflicts_with = "suggest_merge")]
    pub(super) no_suggest_merge: bool,
    /// Also send this clone's changed lines and its agents' plans to the shared store
    #[arg(long)]
    pub(super) share_lines: bool,
    /// Undo --share-lines
    #[arg(long, conflicts_with = "share_lines")]
    pub(super) no_share_lines: bool,
    /// Show the diff and change nothing
    #[arg(long)]
    pub(super) dry_run: bool,
}

#[derive(Args)]
pub(super) struct DepositArgs {
    /// A file, a folder or any other name
    pub(super) area: String,
    /// The note, in a sentence
    pub(super) text: String,
    /// What sort of note it is
    #[arg(long = "type", value_name = "TYPE", default_value = "info", ignore_case = true, value_parser = trace_type())]
    pub(super) trace_type: TraceType,
    #[command(flatten)]
    pub(super) author: Author,
    /// Its first strength, from 0 to 1
    #[arg(long, default_value_t = deposit::DEFAULT_INTENSITY, allow_negative_numbers = true)]
    pub(super) intensity: f64,
    /// The hours in which its strength falls to 37%
    #[arg(long, value_name = "HOURS", default_value_t = deposit::DEFAULT_DECAY_HOURS, allow_negative_numbers = true)]
    pub(super) decay_hours: f64,
    /// A label; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    pub(super) tags: Vec<String>,
    /// A JSON object to keep with it
    #[arg(long, value_name = "JSON")]
    pub(super) metadata: Option<String>,
    /// A note to delete in the same step
    #[arg(long, value_name = "ID")]
    pub(super) replaces: Option<String>,
    /// Keep it from fading; only a person can
    #[arg(long)]
    pub(super) pin: bool,
}

#[derive(Args)]
pub(super) struct SenseArgs {
    /// Files, folders or names [default: the whole project]
    #[arg(value_name = "AREA")]
    pub(super) areas: Vec<String>,
    /// How many folders to climb from each area
    #[arg(long, default_value_t = query::DEFAULT_RADIUS)]
    pub(super) radius: usize,
    /// Only notes at least this strong
    #[arg(long, value_name = "STRENGTH", default_value_t = query::DEFAULT_MIN_INTENSITY)]
    pub(super) min_intensity: f64,
    /// Only notes with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    pub(super) tags: Vec<String>,
    /// Only notes by this author
    #[arg(long, value_name = "NAME")]
    pub(super) agent: Option<String>,
    /// Only notes that contain all these words
    #[arg(long, value_name = "WORDS")]
    pub(super) query: Option<String>,
    #[command(flatten)]
    pub(super) listing: Listing,
}

#[derive(Args)]
pub(super) struct GradientArgs {
    /// The start of the areas to look at
    #[arg(default_value = ".")]
    pub(super) area: String,
    #[command(flatten)]
    pub(super) listing: Listing,
}

#[derive(Args)]
pub(super) struct Listing {
    /// Only notes of this type
    #[arg(long = "type", value_name = "TYPE", ignore_case = true, value_parser = trace_type())]
    pub(super) trace_type: Option<TraceType>,
    /// The most notes to list [default: 100 for sense, 5 for gradient]
    #[arg(long)]
    pub(super) limit: Option<usize>,
    /// Print the briefing that an agent would get, within this budget
    #[arg(long, value_name = "TOKENS")]
    pub(super) max_tokens: Option<usize>,
}

#[derive(Args)]
pub(super) struct ClaimArgs {
    /// Files, folders or names
    #[arg(required = true, value_name = "AREA")]
    pub(super) areas: Vec<String>,
    #[command(flatten)]
    pub(super) author: Author,
    /// What the work is
    #[arg(long, value_name = "TEXT")]
    pub(super) action: Option<String>,
    /// How long it lasts unless renewed
    #[arg(long, default_value_t = claim::DEFAULT_MINUTES, allow_negative_numbers = true)]
    pub(super) minutes: f64,
}

#[derive(Args)]
pub(super) struct ReleaseArgs {
    /// Files, folders or names [default: the whole project]
    #[arg(value_name = "AREA")]
    pub(super) areas: Vec<String>,
    #[command(flatten)]
    pub(super) author: Author,
    /// Release other holders' claims too
    #[arg(long)]
    pub(super) force: bool,
}

#[derive(Args)]
pub(super) struct HookArgs {
    /// The client that sends the event
    #[arg(value_parser = one_of(CLIENTS.map(|client| (client.name, client))))]
    pub(super) client: &'static Client,
    /// How readily it refuses, as in `init --guard`
    #[arg(long, value_name = "MODE", default_value = "once")]
    #[arg(value_parser = one_of(Guard::BY_NAME))]
    pub(super) guard: Guard,
}

#[derive(Args)]
pub(super) struct Author {
    /// The name to act under [default: your user name]
    #[arg(long, value_name = "NAME")]
    pub(super) agent: Option<String>,
}

fn trace_type() -> impl TypedValueParser<Value = TraceType> {
    PossibleValuesParser::new(TraceType::ALL.map(TraceType::name)).try_map(|name| name.parse::<TraceType>())
}

fn one_of<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices = Vec::from_iter(choices);
    let names = PossibleValuesParser::new(choices.iter().map(|(name, _)| *name));
    let value_of = move |given: String| {
        choices.iter().find(|(name, _)| *name == given).map(|(_, value)| *value).ok_or("unknown")
    };
    names.try_map(value_of)
}
