//! The released library. This file is checked by compiling it, and is never edited to make it compile.

use std::{
    fmt::{Debug, Display},
    hash::Hash,
    io::{Read, Write},
    panic::{RefUnwindSafe, UnwindSafe},
    path::{Path, PathBuf},
    str::FromStr,
    time::SystemTime,
};

use serde::Serialize;
use stigmergy_mcp::{
    Claim, ClaimOutcome, Deposit, Error, ErrorKind, Gradient, HeldArea, OpenOptions, Replies, Result, Sense,
    Server, Trace, TraceStore, TraceType,
};

/// Each function must take whatever its released signature took, and return exactly the released type.
macro_rules! functions {
    ($($owner:ident { $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)* })*) => {
        $($(const _: () = {
            #[allow(dead_code, clippy::let_and_return)]
            fn released($($argument: $type),*) -> ($result,) {
                // A value inside a tuple is not coerced.
                let result = ($owner::$name($($argument),*),);
                result
            }
        };)*)*
    };
}

macro_rules! implementations {
    ($($type:ty: [$($bounds:tt)*];)*) => {
        $(const _: () = {
            const fn implements<T: Send + Sync + Unpin + Clone + Debug + 'static + $($bounds)*>() {}
            implements::<$type>();
        };)*
    };
}

functions! {
    TraceStore {
        fn open(location: impl AsRef<Path>) -> Result<TraceStore>;
        fn deposit(this: &TraceStore, deposit: Deposit) -> Result<Trace>;
        fn sense(this: &TraceStore, sense: &Sense) -> Result<Vec<Trace>>;
        fn brief(this: &TraceStore, sense: &Sense, max_tokens: usize) -> Result<String>;
        fn gradient(this: &TraceStore, gradient: &Gradient) -> Result<Vec<Trace>>;
        fn reinforce(this: &TraceStore, id: &str, delta: f64) -> Result<Trace>;
        fn resolve(this: &TraceStore, id: &str) -> Result<Trace>;
        fn prune(this: &TraceStore) -> Result<u64>;
        fn claim(this: &TraceStore, claim: &Claim) -> Result<ClaimOutcome>;
        fn release(this: &TraceStore, areas: impl IntoIterator<Item = impl Into<String>>, agent_id: &str)
            -> Result<Vec<String>>;
    }
    OpenOptions {
        fn new() -> OpenOptions;
        fn clock(this: OpenOptions, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> OpenOptions;
        fn directory(this: OpenOptions, directory: impl Into<PathBuf>) -> OpenOptions;
        fn project(this: OpenOptions, project: impl Into<String>) -> OpenOptions;
        fn token(this: OpenOptions, token: impl Into<String>) -> OpenOptions;
        fn sync_every_write(this: OpenOptions, sync_every_write: bool) -> OpenOptions;
        fn open(this: &OpenOptions, location: impl AsRef<Path>) -> Result<TraceStore>;
    }
    Server {
        fn new(store: TraceStore) -> Server;
        fn replies(this: Server, replies: Replies) -> Server;
        fn serve_stdio(this: Server) -> Result<()>;
        fn serve(this: Server, input: impl Read + Send + 'static, output: impl Write + Send + 'static)
            -> Result<()>;
    }
    Deposit {
        fn new(area: impl Into<String>, action: impl Into<String>, agent: impl Into<String>, kind: TraceType)
            -> Deposit;
        fn intensity(this: Deposit, intensity: f64) -> Deposit;
        fn decay_hours(this: Deposit, decay_hours: f64) -> Deposit;
        fn tags(this: Deposit, tags: impl IntoIterator<Item = impl Into<String>>) -> Deposit;
        fn metadata_json(this: Deposit, json: impl Into<String>) -> Deposit;
        fn replaces(this: Deposit, id: impl Into<String>) -> Deposit;
    }
    Sense {
        fn new(area: impl Into<String>) -> Sense;
        fn also(this: Sense, areas: impl IntoIterator<Item = impl Into<String>>) -> Sense;
        fn radius(this: Sense, radius: usize) -> Sense;
        fn min_intensity(this: Sense, strength: f64) -> Sense;
        fn trace_type(this: Sense, trace_type: TraceType) -> Sense;
        fn tags(this: Sense, tags: impl IntoIterator<Item = impl Into<String>>) -> Sense;
        fn agent_id(this: Sense, agent_id: impl Into<String>) -> Sense;
        fn query(this: Sense, terms: &str) -> Sense;
        fn limit(this: Sense, limit: usize) -> Sense;
    }
    Gradient {
        fn new(area: impl Into<String>) -> Gradient;
        fn trace_type(this: Gradient, trace_type: TraceType) -> Gradient;
        fn limit(this: Gradient, limit: usize) -> Gradient;
    }
    Claim {
        fn new(area: impl Into<String>, agent_id: impl Into<String>) -> Claim;
        fn also(this: Claim, areas: impl IntoIterator<Item = impl Into<String>>) -> Claim;
        fn action(this: Claim, action: impl Into<String>) -> Claim;
        fn minutes(this: Claim, minutes: f64) -> Claim;
    }
    Trace {
        fn id(this: &Trace) -> &str;
        fn area(this: &Trace) -> &str;
        fn action(this: &Trace) -> &str;
        fn agent_id(this: &Trace) -> &str;
        fn trace_type(this: &Trace) -> TraceType;
        fn intensity(this: &Trace) -> f64;
        fn effective_intensity(this: &Trace) -> f64;
        fn decay_hours(this: &Trace) -> f64;
        fn created_at(this: &Trace) -> SystemTime;
        fn reinforced_at(this: &Trace) -> Option<SystemTime>;
        fn is_pinned(this: &Trace) -> bool;
        fn tags(this: &Trace) -> &[String];
        fn metadata_json(this: &Trace) -> &str;
    }
    HeldArea {
        fn area(this: &HeldArea) -> &str;
        fn agent_id(this: &HeldArea) -> &str;
        fn action(this: &HeldArea) -> &str;
        fn expires_at(this: &HeldArea) -> SystemTime;
    }
    ClaimOutcome {
        fn granted(this: &ClaimOutcome) -> bool;
        fn expires_at(this: &ClaimOutcome) -> Option<SystemTime>;
        fn held_by(this: &ClaimOutcome) -> &[HeldArea];
        fn lost(this: &ClaimOutcome) -> &[HeldArea];
    }
    Error {
        fn kind(this: &Error) -> ErrorKind;
    }
}

// Every type is also `Send`, `Sync`, `Unpin`, `Clone` and `Debug`.
implementations! {
    TraceStore: [];
    OpenOptions: [Default];
    Server: [];
    Deposit: [UnwindSafe + RefUnwindSafe];
    Sense: [UnwindSafe + RefUnwindSafe];
    Gradient: [UnwindSafe + RefUnwindSafe];
    Claim: [UnwindSafe + RefUnwindSafe];
    Trace: [UnwindSafe + RefUnwindSafe + Serialize];
    HeldArea: [UnwindSafe + RefUnwindSafe + Serialize];
    ClaimOutcome: [UnwindSafe + RefUnwindSafe + Serialize];
    Error: [UnwindSafe + RefUnwindSafe + Display + std::error::Error];
    ErrorKind: [UnwindSafe + RefUnwindSafe + Copy + Eq + Hash];
    Replies: [UnwindSafe + RefUnwindSafe + Copy + Eq + Default];
    TraceType: [UnwindSafe + RefUnwindSafe + Copy + Eq + Hash + Display + FromStr<Err = Error> + Serialize];
}

const _: fn(Result<u8>) -> std::result::Result<u8, Error> = |result| result;
const _: fn(Result<u8, i8>) -> std::result::Result<u8, i8> = |result| result;
