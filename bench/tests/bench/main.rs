//! Runs the benchmark's binary against the real server. Use `cargo test --workspace`, which builds both.

mod alone;
mod busy;
mod collisions;
mod compare;
mod fake_api;
mod hidden;
mod history;
mod map;
mod providers;
mod replay;
mod runs;
mod speed;
mod support;
mod vocabulary;
