//! Every statement, a file for each table. These fetch and write rows and decide nothing.

mod agents;
mod claims;
mod footprints;
mod moves;
mod notes;
mod overview;
mod ranking;
mod requests;
mod shared_branches;
#[cfg_attr(not(feature = "http"), allow(dead_code))]
mod tokens;
mod tombstones;

pub(crate) use moves::Move;
pub(crate) use overview::TraceRow;
pub(crate) use ranking::{Lane, Page, RankedRow};
pub(crate) use shared_branches::{ANY_PATH, ChangeRow};
#[cfg(feature = "http")]
pub(crate) use tokens::AccessToken;

use super::Tx;
