//! The library's rules, on each database.

mod briefings;
mod claims;
mod model;
mod search;
mod traces;
