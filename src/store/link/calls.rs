//! Each call that can cross a network. `POST /v1/NAME` takes an object of its arguments, so these names
//! and forms are a promise: add calls, and fields that have a default, but change none.

use super::{Link, ask};
use crate::{
    base::{
        error::Result,
        limits,
        time::{MINUTE, Millis},
    },
    notes::{
        actor::Actor,
        area::Area,
        claim::{ClaimOutcome, Released},
        mark::{Gathered, MoveGuess},
        observation::{File, Report},
        pin::Role,
        query::{Filter, Found},
        scope::Scope,
        shared_branch::{PeerBranches, SharedBranch, Wanted},
        team::Team,
        tombstone::{Tombstone, Weakening},
        trace::Trace,
        wire::{Wire, derived_wire},
    },
    store::engine::{
        FormerPath, Imported, Presence, Request, Summary, Whose,
        survey::{Arrivals, SurveyPage},
    },
};

derived_wire!(Arrivals, FormerPath, Imported, Presence, Request, Role, Summary, SurveyPage, Team, Whose);
derived_wire!(PeerBranches, SharedBranch, Tombstone, Wanted, Weakening);

/// After `=` come the arguments of the `Engine` method of the same name.
macro_rules! calls {
    ($($name:ident($($argument:ident: $sort:ty),*) -> $reply:ty = ($($passed:expr),*);)*) => {
        impl Link {
            $(pub(crate) fn $name(&self, $($argument: $sort),*) -> Result<$reply> {
                match self {
                    Self::Local(engine) => engine.$name($($passed),*),
                    Self::Remote(server) => {
                        ask(&**server, stringify!($name), [$((stringify!($argument), $argument.to_wire())),*])
                    }
                }
            })*

            /// `None` for a name that is not in the table.
            #[cfg(feature = "http")]
            pub(super) fn call_by_name(&self, name: &str, given: &mut super::dispatch::Arguments) -> Result<Option<serde_json::Value>> {
                Ok(match name {
                    $(stringify!($name) => Some(self.$name($(given.take(stringify!($argument))?),*)?.to_wire()),)*
                    _ => None,
                })
            }
        }
    };
}

const LONGEST_TERM: Millis = limits::CLAIM_MINUTES as Millis * MINUTE;

calls! {
    deposit(trace: Trace, replaces: Option<String>, role: Role) -> (Trace, Option<MoveGuess>) =
        (trace, replaces.as_deref(), role);
    search(scope: Scope, filter: Filter, limit: usize) -> Found = (&scope, &filter, limit.min(limits::RESULTS));
    reinforce(id: String, delta: f64, role: Role) -> Trace = (&id, delta, role);
    pin(id: String, is_pinned: bool, role: Role) -> Trace = (&id, is_pinned, role);
    resolve(id: String, role: Role) -> Trace = (&id, role);
    prune() -> u64 = ();

    gather_on(file: File, request: Request) -> (Gathered, Millis) = (&file, &request);
    gather_near(files: Vec<File>, radius: usize, request: Request) -> (Gathered, Millis) = (&files, radius, &request);
    gather_under(area: Area, request: Request) -> (Gathered, Millis) = (&area, &request);
    former_paths(file: File) -> Vec<FormerPath> = (&file);
    record_moves(moves: Vec<(Area, Area)>) -> () = (moves);

    claim(actor: Actor, areas: Vec<Area>, action: String, term: Millis) -> ClaimOutcome =
        (&actor, areas, &action, term.clamp(1, LONGEST_TERM));
    release(actor: Actor, areas: Vec<Area>, whose: Whose, tells_losses: bool) -> Released =
        (&actor, &areas, whose, tells_losses);
    revoke_claim(seq: i64, by: String) -> () = (seq, &by);
    save(reports: Vec<Report>) -> () = (&reports);
    publish(lines: Vec<SharedBranch>, looked_at: Millis, life: Millis) -> Vec<String> = (lines, looked_at, life);
    peer_branches(wanted: Wanted) -> PeerBranches = (&wanted);

    now() -> Millis = ();
    summary() -> Summary = ();
    try_writing() -> () = ();
    revision() -> i64 = ();
    pulse() -> String = ();
    presence() -> Presence = ();
    team() -> Team = ();
    arrivals(after: i64) -> Arrivals = (after);
    survey_page(with_action: bool, after: i64) -> SurveyPage = (with_action, after);
    traces_numbered(seqs: Vec<i64>) -> Vec<Trace> = (&seqs[..seqs.len().min(limits::RESULTS)]);
    traces_after(seq: i64) -> Vec<Trace> = (seq);
    tombstones_after(id: String) -> Vec<Tombstone> = (&id);
    weakenings_after(id: String) -> Vec<Weakening> = (&id);
    receive(tombstones: Vec<Tombstone>, traces: Vec<Trace>) -> () = (&tombstones, traces);
    merge(traces: Vec<Trace>, role: Role) -> Imported = (traces, role);
}
