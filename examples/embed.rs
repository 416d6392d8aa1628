//! Embeds the store in a program of your own, and serves it to an MCP client on stdio.
//!
//! `cargo run --example embed --no-default-features`

use stigmergy_mcp::{Deposit, OpenOptions, Replies, Server, TraceType};

fn main() -> stigmergy_mcp::Result<()> {
    let store = OpenOptions::new().directory(".").open(":memory:")?;
    let rule = Deposit::new("Cargo.lock", "Generated: change Cargo.toml instead", "embed", TraceType::Danger);
    store.deposit(rule.intensity(1.0).decay_hours(24.0 * 365.0))?;
    Server::new(store).replies(Replies::Brief).serve_stdio()
}
