//! Tells coding agents what the others' branches and notes mean for their own work.
//!
//! A [`TraceStore`] holds traces, which fade, and claims, which lapse. Any number of processes may
//! share one. A [`Server`] offers a store to MCP clients.
//!
//! ```
//! use stigmergy_mcp::{Deposit, Sense, TraceStore, TraceType};
//!
//! let store = TraceStore::open(":memory:")?;
//! store.deposit(Deposit::new("src/auth/session.rs", "Refresh races with logout", "alice", TraceType::Danger))?;
//!
//! let nearby = store.sense(&Sense::new("src/auth/login.rs").radius(1))?;
//! assert_eq!(nearby[0].action(), "Refresh races with logout");
//! # Ok::<(), stigmergy_mcp::Error>(())
//! ```
//!
//! Four features are on by default, and a library user can turn each off: `postgres`, `remote` (a
//! server's address as the store), `cli` (the binary) and `http` (the binary's `serve --http` and `token`).

#![deny(missing_docs)]
// The lower layers hold some things that only the command line calls.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod advice;
mod base;
#[cfg(feature = "cli")]
mod cli;
mod clients;
#[allow(dead_code, unused_imports)]
mod code;
mod forecast;
#[cfg(all(fuzzing, feature = "cli"))]
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod library;
#[cfg(feature = "cli")]
mod map;
mod notes;
mod project;
mod serve;
#[cfg(feature = "cli")]
mod setup;
mod store;
#[cfg(feature = "cli")]
mod sync;

/// The name of the binary, and of the server to its clients.
const PROGRAM: &str = env!("CARGO_PKG_NAME");

pub use base::error::{Error, ErrorKind, Result};
/// The binary's entry point. It is not part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as __main;
pub use library::{OpenOptions, TraceStore};
pub use notes::{
    claim::{Claim, ClaimOutcome, HeldArea},
    deposit::Deposit,
    query::{Gradient, Sense},
    trace::{Trace, TraceType},
};
pub use serve::{Replies, Server};
