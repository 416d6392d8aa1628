//! The library's rules, on each database.

mod briefings;
mod claims;
mod search;
mod traces;
