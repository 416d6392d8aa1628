//! `watch`

mod findings;
mod look;
mod refusals;

use std::{cell::LazyCell, thread, time::Duration};

use anstyle::Style;
use serde::Serialize;

use self::{findings::PrintedFindings, look::Look, refusals::PrintedRefusals};
use super::{
    context::Context,
    failure::Outcome,
    interrupt::Interrupt,
    output,
    output::{BOLD, DIM, YELLOW, joined, paint},
    table,
};
use crate::{
    advice::words::wording,
    base::{
        credential::Screened,
        error::{ErrorKind, Result},
        text::{excerpt, one_line},
        time,
        time::Millis,
    },
    notes::{footprint::Footprint, mark::Mark},
    project::PathStart,
    store::Link,
};

const ASK_THE_STORE_EVERY: Duration = Duration::from_millis(100);

pub(super) fn run(context: &Context, last: usize) -> Outcome {
    Interrupt::exits()?;
    let store = context.open_to_follow(&context.nearest_locator(PathStart::Directory)?)?;
    let mut seen = before_latest(&store.engine, last)?;
    let (mut findings, mut refusals) = (PrintedFindings::default(), PrintedRefusals::from_now());
    let (looks, mut latest) = (look::follow(store.clone()), Look::default());
    output::notice(&format!(
        "watching {} for notes, claims, edits, findings, refusals and landings. Ctrl-C stops.",
        store.engine.describe()
    ));
    let mut is_cut_off = false;
    loop {
        match store.engine.arrivals(seen) {
            Ok(arrivals) => {
                if std::mem::take(&mut is_cut_off) {
                    output::notice("the store is back.");
                }
                let team = LazyCell::new(|| store.team(store.reads_plans()));
                let intent_of = |edit: &Footprint| {
                    let said = team.intent_of(&edit.holder).map(Screened::new);
                    said.as_ref().or(latest.intents.get(&*edit.branch)).map(|intent| excerpt(intent, 200))
                };
                arrivals
                    .marks
                    .iter()
                    .try_for_each(|mark| show_mark(context, mark, &intent_of, arrivals.now))?;
                if std::mem::replace(&mut seen, arrivals.up_to) != arrivals.up_to {
                    continue;
                }
            }
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                if !std::mem::replace(&mut is_cut_off, true) {
                    output::notice(&format!("{error}. Still trying."));
                }
            }
            Err(error) => return Err(error.into()),
        }
        refusals.update(context, &store)?;
        for look in looks.try_iter() {
            findings.update(context, &look)?;
            latest = look;
        }
        thread::sleep(ASK_THE_STORE_EVERY);
    }
}

/// The revision after which the latest `count` marks arrived.
fn before_latest(engine: &Link, count: usize) -> Result<i64> {
    let (revision, mut arrivals) = (engine.revision()?, Vec::new());
    let (mut start, mut reach) = (revision, i64::try_from(count).unwrap_or(i64::MAX));
    // Most revisions may have been renewals or have ended, so this looks ever further back.
    while arrivals.len() < count && start > 0 {
        let (end, mut at) = (start, start.saturating_sub(reach).max(0));
        (start, reach) = (at, reach.saturating_mul(4));
        while at < end {
            let page = engine.arrivals(at)?;
            arrivals.extend(page.marks.iter().map(Mark::arrival).filter(|arrival| *arrival <= end));
            at = if page.up_to > at { page.up_to } else { end };
        }
    }
    arrivals.sort_unstable();
    Ok(arrivals.get(arrivals.len().saturating_sub(count)).map_or(revision, |first| first - 1))
}

fn row(at: Millis, (style, kind): (Style, &str), area: &str, who: &str, says: &str) -> String {
    let clock = format!("{}Z", time::format(at).get(11..19).unwrap_or_default());
    let (kind, area) = (paint(style, format!("{kind:<10}")), paint(BOLD, one_line(area)));
    let who = if who.is_empty() { String::new() } else { paint(DIM, who) };
    joined([paint(DIM, clock), kind, area, who, says.to_owned()], "  ")
}

#[derive(Serialize)]
struct Line<'a, T> {
    mark: &'static str,
    #[serde(flatten)]
    fields: T,
    branch: &'a str,
}

fn show_mark(
    context: &Context,
    mark: &Mark,
    intent_of: &dyn Fn(&Footprint) -> Option<String>,
    now: Millis,
) -> Outcome {
    let text = |at: Millis, kind: (Style, &str), agent: &str, branch: &str, says: String| {
        let who = format!("{}{}", excerpt(agent, 40), wording::on_branch(branch, ""));
        row(at, kind, mark.area().shown(), &who, &says)
    };
    match mark {
        Mark::Trace(trace) => {
            let (kind, branch) = (trace.trace_type, &trace.origin.branch);
            context.show(&Line { mark: "trace", fields: trace, branch }, || {
                let facts =
                    paint(DIM, format!("({}, {:.2})", wording::word(trace.short_id()), trace.strength));
                let says = format!("{} {facts}", excerpt(&trace.action, 400));
                text(trace.created_at, (table::type_colour(kind), kind.name()), &trace.agent_id, branch, says)
            })
        }
        Mark::Claim(claim) => {
            context.show(&Line { mark: "claim", fields: claim, branch: &claim.branch }, || {
                let left = paint(DIM, format!("({})", time::left(claim.expires_at - now)));
                let says = format!("{} {left}", excerpt(&claim.action, 200)).trim_start().to_owned();
                text(claim.claimed_at, (YELLOW, "claim"), &claim.agent_id, &claim.branch, says)
            })
        }
        Mark::Footprint(edit) => {
            context.show(&Line { mark: "footprint", fields: edit.wire(), branch: &edit.branch }, || {
                let intent = intent_of(edit).unwrap_or_default();
                text(edit.edited_at, (Style::new(), "edit"), &edit.agent, &edit.branch, intent)
            })
        }
    }
}
