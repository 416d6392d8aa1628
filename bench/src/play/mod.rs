//! Real commits, played as the tool calls of a scripted agent through the real hooks.

pub mod agent;
pub mod changes;
pub mod judge;
pub mod steps;
pub mod timing;
pub mod worktree;
