//! The only code that runs git or reads its files.

pub(crate) mod checkout;
mod config;
pub(crate) mod discovery;
mod head;
pub(crate) mod paths;
pub(crate) mod tree;

pub(crate) use checkout::{ask, command};
