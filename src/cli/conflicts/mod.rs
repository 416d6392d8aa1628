//! `conflicts`

mod sides;
mod summary;

use serde_json::{Value, json};

use super::{
    branches,
    context::Context,
    failure::{Failure, Outcome},
    output,
    output::{GREEN, joined, paint, section},
};
use crate::{
    advice::words::report,
    forecast::{Branch, Detail, Finding, Forecast, Incomplete, Kind, MergeNote, Overview, Question},
    git::Freshness,
    project::PathStart,
};

/// What the command counts as a conflict, in its exit code and under `conflicts` in its JSON.
pub(super) const KINDS: [Kind; 2] = [Kind::Conflict, Kind::Use];

pub(super) fn run(context: &Context, revisions: &[String], shows_all: bool) -> Outcome {
    let mut forecast = branches::forecast_here(context)?;
    if revisions.len() < 2 {
        branches::add_remote_branches(&mut forecast);
    }
    // A store only adds peers and what agents say of their work, so the forecast goes on without one.
    let store = context.store_to_read();
    match &store {
        Ok(store) => store.add_peers(&mut forecast),
        Err(_) if context.locator(PathStart::Directory)?.locate().is_ok_and(|store| store.is_shared()) => {
            forecast.admit_incomplete(Incomplete::StoreUnread);
        }
        Err(_) => {}
    }
    let chosen = branches::named(&forecast, revisions)?;
    report::missing_default(&forecast).inspect(|sentence| output::notice(sentence));

    let mut overview =
        forecast.overview(&chosen, &question(&chosen), &branches::progress("Comparing branches"));
    let merge_notes = merge_notes(&forecast, &chosen, &mut overview);
    let is_store_unread = overview.found.incomplete.contains(&Incomplete::StoreUnread);
    if let Some(store) = store.ok().filter(|_| !is_store_unread) {
        let team = store.team(forecast.config.read_plans);
        overview.works.iter_mut().for_each(|work| work.by.introduce(&team));
    }
    let omissions = report::omissions(&overview.found.incomplete);
    omissions.iter().for_each(|omission| output::notice(omission));

    let shown = match (context.json, chosen.len()) {
        (true, _) => output::print_json(&as_json(&overview, &merge_notes, &omissions, chosen.len() > 1)),
        (false, 0) => output::print(summary::text(&overview, shows_all, forecast.now)),
        (false, 1) => {
            output::print(summary::text_for_one(&overview, &chosen[0].name, shows_all, forecast.now))
        }
        (false, _) => output::print(in_full(&forecast, &overview, &merge_notes)?),
    };
    // The exit code counts even if nobody is reading.
    if overview.found.findings.iter().any(is_conflict) {
        Err(Failure::Reported)
    } else if branches::lacks_history(&forecast) {
        Err(Failure::Usage(branches::shallow_clone()))
    } else if is_store_unread {
        Err(Failure::Usage("only this machine's work was compared, so there may be a conflict".into()))
    } else if !overview.found.incomplete.iter().all(is_lasting_limit) {
        Err(Failure::Usage("some work could not be compared, so there may be a conflict".into()))
    } else {
        shown
    }
}

pub(super) fn is_conflict(finding: &Finding) -> bool {
    matches!(finding.detail, Detail::Conflict(_) | Detail::Use(_))
}

/// Whether it concerns a branch that this clone cannot merge as it is, rather than a look that failed.
pub(super) fn is_lasting_limit(reason: &Incomplete) -> bool {
    !matches!(reason, Incomplete::StoreUnread | Incomplete::Git(_)) || !reason.may_pass()
}

/// Branches that are named get git's own answer, even if they have landed.
fn question(chosen: &[Branch]) -> Question {
    match chosen {
        [] => Question::new(&KINDS, Freshness::Exact),
        [only] => {
            Question { counts_landed_work: only.has_landed(), ..Question::new(&KINDS, Freshness::Exact) }
        }
        _ => Question::new(&Kind::ALL, Freshness::Exact).direct(),
    }
}

fn merge_notes(forecast: &Forecast, chosen: &[Branch], overview: &mut Overview) -> Vec<MergeNote> {
    let mut notes = Vec::new();
    for (later, one) in chosen.iter().enumerate() {
        for other in &chosen[..later] {
            overview.found.unless_incomplete(branches::add_merge_notes(forecast, [other, one], &mut notes));
        }
    }
    notes
}

/// For branches that were named: both sides' lines of each conflict, and all else that a merge of them meets.
fn in_full(forecast: &Forecast, overview: &Overview, merge_notes: &[MergeNote]) -> Outcome<String> {
    let (conflicts, others): (Vec<_>, Vec<_>) =
        overview.found.findings.iter().partition(|it| is_conflict(it));
    let mut parts = vec![summary::branch_table(overview.works.iter(), forecast.now)];
    if conflicts.is_empty() {
        parts.push(no_conflicts(overview));
    }
    for finding in conflicts {
        parts.push(sides::text(forecast, finding)?);
    }
    parts.push(section("Also found", &joined(others.into_iter().map(report::describe), "\n")));
    parts.push(branches::merge_notes_text(merge_notes));
    parts.push(summary::merge_order(overview.order.iter()));
    Ok(joined(parts, "\n\n"))
}

fn no_conflicts(overview: &Overview) -> String {
    if !overview.found.incomplete.is_empty() {
        "No conflicts among what could be compared.".to_owned()
    } else if overview.works.is_empty() {
        "No conflicts: no worktree or recent branch holds changes.".to_owned()
    } else {
        paint(GREEN, "No conflicts.")
    }
}

fn as_json(overview: &Overview, merge_notes: &[MergeNote], omissions: &[String], is_in_full: bool) -> Value {
    let findings = &overview.found.findings;
    let mut result = json!({
        "lines": Vec::from_iter(overview.works.iter().map(branches::work_as_json)),
        "conflicts": Vec::from_iter(findings.iter().flat_map(conflicts_as_json)),
        "order": overview.order,
    });
    if is_in_full {
        let others = findings.iter().filter(|finding| !is_conflict(finding));
        result["findings"] = json!(Vec::from_iter(others.map(branches::ReportedFinding::of)));
        result["merge_notes"] = json!(merge_notes);
    }
    if !omissions.is_empty() {
        result["incomplete"] = json!(omissions);
    }
    result
}

/// A row for each region of a conflict, or for a broken use.
fn conflicts_as_json(finding: &Finding) -> Vec<Value> {
    let row = |lines: Option<(usize, usize)>| {
        let ((from, to), between) = (lines.unzip(), [&finding.ours.name, &finding.theirs.name]);
        json!({ "path": finding.path, "between": between, "kind": finding.kind_name(), "from": from, "to": to })
    };
    match &finding.detail {
        Detail::Conflict(conflict) => conflict
            .regions
            .iter()
            .map(|region| row(region.spans.map(|[ours, _]| (ours.from, ours.to))))
            .collect(),
        Detail::Use(broken) => {
            let mut row = row(Some((broken.line, broken.line)));
            row["name"] = json!(broken.name);
            row["definition"] = json!({ "path": broken.defined_in, "old": broken.old, "new": broken.new });
            vec![row]
        }
        _ => Vec::new(),
    }
}
