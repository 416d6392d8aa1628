//! `watch`

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    thread,
    time::{Duration, SystemTime},
};

use anstyle::Style;
use serde::Serialize;
use serde_json::json;

use super::{
    context::Context,
    failure::Outcome,
    interrupt::Interrupt,
    output,
    output::{BOLD, DIM, GREEN, RED, YELLOW, paint},
    table,
};
use crate::{
    advice::words::wording,
    base::{
        error::{ErrorKind, Result},
        text::{excerpt, one_line},
        time,
        time::Millis,
    },
    map::{Conflict, Forecast},
    notes::{footprint::Footprint, mark::Mark},
    project::PathStart,
    store::Link,
};

const LOOK_EVERY: Duration = Duration::from_millis(100);

pub(super) fn run(context: &Context, last: usize) -> Outcome {
    Interrupt::exits()?;
    let store = Arc::new(context.open_to_follow(&context.nearest_locator(PathStart::Directory)?)?);
    let mut seen = before_latest(&store.engine, last)?;
    output::notice(&format!(
        "watching {} for notes, claims, edits and conflicts. Ctrl-C stops.",
        store.engine.describe()
    ));
    let (forecast, mut told) = (Forecast::follow(store.clone()), Told::default());
    let mut latest = forecast.get().0;
    let mut is_cut_off = false;
    loop {
        match store.engine.arrivals(seen) {
            Ok(arrivals) => {
                if std::mem::take(&mut is_cut_off) {
                    output::notice("the store is back.");
                }
                let team = LazyCell::new(|| store.team(store.reads_plans()));
                let intent_of = |edit: &Footprint| {
                    team.intent_of(&edit.holder).or(latest.intent_of(&edit.branch)).map(|it| excerpt(it, 200))
                };
                arrivals.marks.iter().try_for_each(|mark| show(context, mark, &intent_of, arrivals.now))?;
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
        forecast.refresh();
        let earlier = std::mem::replace(&mut latest, forecast.get().0);
        if !Arc::ptr_eq(&earlier, &latest) {
            told.update(context, &latest)?;
        }
        thread::sleep(LOOK_EVERY);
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

/// What has been printed of the forecast.
#[derive(Default)]
struct Told {
    /// By their subjects.
    conflicts: BTreeMap<String, Conflict>,
    /// The subjects that the last look did not find.
    missed: BTreeSet<String>,
    omissions: Vec<String>,
}

impl Told {
    fn update(&mut self, context: &Context, forecast: &Forecast) -> Outcome {
        forecast.omissions.iter().filter(|it| !self.omissions.contains(it)).for_each(|it| output::notice(it));
        self.omissions.clone_from(&forecast.omissions);
        for conflict in &forecast.conflicts {
            if self.conflicts.insert(conflict.subject(), conflict.clone()).is_none() {
                show_conflict(context, conflict, forecast, false)?;
            }
        }
        self.take_ended(forecast).iter().try_for_each(|ended| show_conflict(context, ended, forecast, true))
    }

    /// A look can fall in the middle of a commit or a merge, so a conflict has ended only when two in a row
    /// miss it. One that could not be looked for has not been missed.
    fn take_ended(&mut self, forecast: &Forecast) -> Vec<Conflict> {
        let standing = BTreeSet::from_iter(forecast.conflicts.iter().map(Conflict::subject));
        let missed =
            self.conflicts.keys().filter(|subject| forecast.is_whole && !standing.contains(*subject));
        let earlier = std::mem::replace(&mut self.missed, missed.cloned().collect());
        earlier.intersection(&self.missed).filter_map(|subject| self.conflicts.remove(subject)).collect()
    }
}

fn show_conflict(context: &Context, conflict: &Conflict, forecast: &Forecast, has_ended: bool) -> Outcome {
    let Conflict { between, path, kind, from, to, about, is_quiet, .. } = conflict;
    let fields = json!({
        "area": path, "agent_id": "", "between": between, "kind": kind, "from": from, "to": to, "ended": has_ended,
    });
    context.show(&Line { mark: "conflict", fields, branch: &between[0] }, || {
        let now = time::from_system(SystemTime::now());
        let pair = |names: &[String; 2]| one_line(&names.join(" and "));
        if has_ended {
            // When one side lands, the other's conflict is with the default branch from then on.
            let (style, says) = match forecast.conflicts.iter().find(|other| other.concerns(path, between)) {
                Some(other) => (YELLOW, format!("but {} conflict here", pair(&other.between))),
                None => (GREEN, "no longer conflict".to_owned()),
            };
            return row(now, (style, "cleared"), path, &pair(between), &says);
        }
        let place = from.map_or_else(|| path.clone(), |line| format!("{path}:{line}"));
        let parts = [
            Some(if *kind == "use" { "broken use:" } else { kind }.to_owned()),
            about.as_deref().map(|about| excerpt(about, 100)),
            is_quiet.then(|| "(quiet)".to_owned()),
        ];
        let named = between.each_ref().map(|name| match forecast.intent_of(name) {
            Some(intent) => format!("{name} ({})", excerpt(intent, 60)),
            None => name.clone(),
        });
        let says = Vec::from_iter(parts.into_iter().flatten()).join(" ");
        row(now, (RED, "conflict"), &place, &pair(&named), &says)
    })
}

fn row(at: Millis, (style, kind): (Style, &str), area: &str, who: &str, says: &str) -> String {
    let clock = format!("{}Z", time::format(at).get(11..19).unwrap_or_default());
    let (kind, area) = (paint(style, format!("{kind:<10}")), paint(BOLD, one_line(area)));
    format!("{}  {kind}  {area}  {}  {says}", paint(DIM, clock), paint(DIM, who)).trim_end().to_owned()
}

#[derive(Serialize)]
struct Line<'a, T> {
    mark: &'static str,
    #[serde(flatten)]
    fields: T,
    branch: &'a str,
}

fn show(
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conflict_ends_only_when_two_whole_looks_in_a_row_miss_it() {
        let (conflict, mut told) = (Conflict::default(), Told::default());
        told.conflicts.insert(conflict.subject(), conflict.clone());
        let [partial, mut missing, mut finding] = std::array::from_fn(|_| Forecast::default());
        (missing.is_whole, finding.is_whole, finding.conflicts) = (true, true, vec![conflict]);
        let looks = [&missing, &finding, &missing, &partial, &partial, &missing, &missing, &missing];
        assert_eq!(looks.map(|look| told.take_ended(look).len()), [0, 0, 0, 0, 0, 0, 1, 0]);
    }
}
