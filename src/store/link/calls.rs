//! Each call that can cross a network, as a JSON object of its arguments. Raise `protocol::PROTOCOL` in a
//! release that changes one of these forms.

use serde::{Deserialize, Serialize};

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
        mark::Gathered,
        observation::{File, Report},
        pin::Role,
        query::{Filter, FoundNotes},
        scope::Scope,
        shared_branch::{PeerBranches, SharedBranch, Wanted},
        team::Team,
        tombstone::{Tombstone, Weakening},
        trace::Trace,
        whole,
    },
    store::engine::{
        Deposited, FormerPath, Imported, Presence, Request, StoreSummary, Whose,
        overview::{Arrivals, LivePage},
    },
};

/// `as` names a type's form for `#[serde(with)]`. After `=` come the arguments of the `Engine` method of the
/// same name.
macro_rules! calls {
    ($(
        $name:ident($($argument:ident: $sort:ty $(as $form:literal)?),*) -> $reply:ty $(as $reply_form:literal)?
            = ($($passed:expr),*);
    )*) => {
        $(mod $name {
            use super::*;

            #[derive(Serialize, Deserialize)]
            pub(super) struct RemoteArguments {
                $($(#[serde(with = $form)])? pub(super) $argument: $sort,)*
            }

            #[derive(Serialize, Deserialize)]
            pub(super) struct RemoteReply($(#[serde(with = $reply_form)])? pub(super) $reply);
        })*

        impl Link {
            $(pub(crate) fn $name(&self, $($argument: $sort),*) -> Result<$reply> {
                match self {
                    Self::Local(engine) => engine.$name($($passed),*),
                    Self::Remote(server) => {
                        let arguments = $name::RemoteArguments { $($argument),* };
                        ask(&**server, stringify!($name), &arguments).map(|$name::RemoteReply(reply)| reply)
                    }
                }
            })*

            /// `None` for a name that is not in the table.
            #[cfg(feature = "http")]
            pub(super) fn call_by_name(&self, name: &str, body: &[u8]) -> Option<super::dispatch::Served> {
                Some(match name {
                    $(stringify!($name) => super::dispatch::answer(body, |$name::RemoteArguments { $($argument),* }| {
                        self.$name($($argument),*).map($name::RemoteReply)
                    }),)*
                    _ => return None,
                })
            }
        }
    };
}

const LONGEST_TERM: Millis = limits::CLAIM_MINUTES as Millis * MINUTE;

calls! {
    deposit(trace: Trace as "whole::trace", replaces: Option<String>, role: Role) -> Deposited =
        (trace, replaces.as_deref(), role);
    search(scope: Scope, filter: Filter, limit: usize) -> FoundNotes = (&scope, &filter, limit.min(limits::RESULTS));
    reinforce(id: String, delta: f64, role: Role) -> Trace as "whole::trace" = (&id, delta, role);
    pin(id: String, is_pinned: bool, role: Role) -> Trace as "whole::trace" = (&id, is_pinned, role);
    resolve(id: String, role: Role) -> Trace as "whole::trace" = (&id, role);
    prune() -> u64 = ();

    gather_on(file: File, request: Request) -> (Gathered, Millis) = (&file, &request);
    gather_near(files: Vec<File>, radius: usize, request: Request) -> (Gathered, Millis) = (&files, radius, &request);
    gather_under(area: Area, request: Request) -> (Gathered, Millis) = (&area, &request);
    former_paths(file: File) -> Vec<FormerPath> = (&file);
    record_moves(moves: Vec<(Area, Area)>) -> () = (moves);

    claim(actor: Actor, areas: Vec<Area>, action: String, term: Millis) -> ClaimOutcome as "whole::OutcomeFields" =
        (&actor, areas, &action, term.clamp(1, LONGEST_TERM));
    release(actor: Actor, areas: Vec<Area>, whose: Whose, tells_losses: bool) -> Released =
        (&actor, &areas, whose, tells_losses);
    revoke_claim(seq: i64, by: String) -> () = (seq, &by);
    save(reports: Vec<Report>) -> () = (&reports);
    publish(branches: Vec<SharedBranch>, looked_at: Millis, life: Millis) -> Vec<String> = (branches, looked_at, life);
    peer_branches(wanted: Wanted) -> PeerBranches = (&wanted);

    now() -> Millis = ();
    summary() -> StoreSummary = ();
    try_writing() -> () = ();
    revision() -> i64 = ();
    pulse() -> String = ();
    presence() -> Presence = ();
    team() -> Team = ();
    arrivals(after: i64) -> Arrivals = (after);
    live_traces_after(with_action: bool, after: i64) -> LivePage = (with_action, after);
    traces_numbered(seqs: Vec<i64>) -> Vec<Trace> as "whole::traces" = (&seqs[..seqs.len().min(limits::RESULTS)]);
    traces_after(seq: i64) -> Vec<Trace> as "whole::traces" = (seq);
    tombstones_after(id: String) -> Vec<Tombstone> = (&id);
    weakenings_after(id: String) -> Vec<Weakening> = (&id);
    receive(tombstones: Vec<Tombstone>, traces: Vec<Trace> as "whole::traces") -> () = (&tombstones, traces);
    merge(traces: Vec<Trace> as "whole::traces", role: Role) -> Imported = (traces, role);
}
