//! The one integration-test binary. Most tests drive the real binary in a scratch repository.

// Many tests need Unix, so on Windows some of their helpers have no use.
#![cfg_attr(windows, allow(dead_code, unused_imports))]

mod architecture;
mod areas;
mod briefings;
mod claims;
mod cli;
#[cfg(unix)]
mod faults;
mod formats;
#[cfg(unix)]
mod guide;
mod hooks;
#[cfg(feature = "http")]
mod http;
mod import;
#[cfg(unix)]
mod landing;
#[cfg(unix)]
mod layouts;
mod lines;
mod location;
mod map;
mod notes;
mod original;
mod packaging;
mod pins;
#[cfg(all(unix, feature = "postgres"))]
mod postgres;
mod protocol;
mod reference;
#[cfg(all(unix, feature = "http", feature = "postgres"))]
mod released;
#[cfg(unix)]
mod setup;
#[cfg(unix)]
mod shell;
mod store;
mod support;
#[cfg(unix)]
mod sync;
mod tools;
#[cfg(unix)]
mod upgrade;
mod watch;
