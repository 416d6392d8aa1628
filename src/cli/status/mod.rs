//! `status`

mod branch_list;

use serde_json::{Map, Value, json};

use self::branch_list::BranchList;
use super::{
    context::{Context, unmade_file},
    failure::Outcome,
    output,
    output::{BOLD, DIM, joined, paint, section},
    table,
};
use crate::{
    advice::state::LastRun,
    base::{
        text::{counted, one_line},
        time,
    },
    notes::{
        observation::Guard,
        query::Gradient,
        trace::{Trace, TraceType},
    },
    project::PathStart,
    store::engine::StoreSummary,
};

/// Other notes get the room that dangers leave.
const MOST_NOTES: usize = 5;
const MOST_CLAIMS: usize = 5;

pub(super) fn run(context: &Context, shows_all: bool) -> Outcome {
    let store = context.store_to_read()?;
    let unmade = unmade_file(&context.nearest_locator(PathStart::Directory)?)?;
    let place = unmade.as_ref().map_or_else(|| store.engine.describe(), |path| path.display().to_string());
    if unmade.is_some() {
        output::notice("there is no store yet. `stigmergy-mcp init` makes one, and sets up the hooks.");
    }
    let summary = store.engine.summary()?;
    let strongest = Gradient::new(".").limit(MOST_NOTES);
    let dangers = store.gradient(&strongest.clone().trace_type(TraceType::Danger))?;
    let mut others = store.gradient(&strongest)?;
    others.retain(|note| note.trace_type != TraceType::Danger);
    others.truncate(MOST_NOTES - dangers.len());
    let last_runs = store.caller.state.as_ref().map(|state| state.last_runs()).unwrap_or_default();
    let branches = BranchList::of(&store, shows_all);

    let project = store.engine.project();
    context.show(&as_json(&place, project, &summary, &branches, &last_runs), || {
        let facts = [
            fact("Hooks", &hooks(&last_runs)),
            fact("Store", &one_line(&place)),
            project.map_or_else(String::new, |project| fact("Project", &one_line(project))),
            fact("Notes", &note_counts(&summary)),
        ];
        let notes = |title, notes: &[Trace]| section(title, &table::traces(notes, summary.now));
        let sections = [
            branches.text(shows_all),
            notes("Dangers", &dangers),
            joined(facts, "\n"),
            claims(&summary, shows_all),
            notes("Other notes", &others),
        ];
        joined(sections, "\n\n")
    })
}

fn as_json(
    place: &str,
    project: Option<&str>,
    summary: &StoreSummary,
    branches: &BranchList,
    runs: &[LastRun],
) -> Value {
    let by_type =
        Map::from_iter(summary.by_type.iter().map(|(kind, count)| (kind.to_string(), json!(count))));
    let run = |run: &LastRun| json!({ "client": run.client, "at": time::format(run.at), "guard": guard_name(run.guard) });
    let mut result = json!({
        "store": place,
        "traces": summary.traces(),
        "by_type": by_type,
        "faded": summary.faded,
        "claims": summary.claims,
        "lines": branches.works_as_json(),
        "branches": branches.rows_as_json(),
        "hooks": Vec::from_iter(runs.iter().map(run)),
    });
    if let Some(project) = project {
        result["project"] = project.into();
    }
    if !branches.omissions.is_empty() {
        result["incomplete"] = json!(branches.omissions);
    }
    result
}

fn fact(label: &str, value: &str) -> String {
    format!("{} {value}", paint(BOLD, format!("{label:<8}")))
}

/// `claude ran 2m ago, guard once`
fn hooks(last_runs: &[LastRun]) -> String {
    if last_runs.is_empty() {
        return "none has run here lately; `stigmergy-mcp doctor` checks them".to_owned();
    }
    let line = |run: &LastRun| {
        format!(
            "{} ran {}, guard {}",
            one_line(&run.client),
            time::ago(time::now() - run.at),
            guard_name(run.guard)
        )
    };
    joined(last_runs.iter().map(line), "; ")
}

fn guard_name(guard: Guard) -> &'static str {
    Guard::BY_NAME.iter().find(|(_, mode)| *mode == guard).map_or("", |(name, _)| name)
}

/// `3 (1 danger, 0 attraction, 2 info; 4 faded)`
fn note_counts(summary: &StoreSummary) -> String {
    let by_type = joined(summary.by_type.iter().map(|(kind, count)| format!("{count} {kind}")), ", ");
    let faded = if summary.faded > 0 { format!("; {} faded", summary.faded) } else { String::new() };
    format!("{} ({by_type}{faded})", summary.traces())
}

fn claims(summary: &StoreSummary, shows_all: bool) -> String {
    let shown = if shows_all { summary.claims.len() } else { summary.claims.len().min(MOST_CLAIMS) };
    let (listed, rest) = summary.claims.split_at(shown);
    let more = format!("Not shown: {}. --all lists everything.", counted(rest.len() as u64, "other claim"));
    let more = if rest.is_empty() { String::new() } else { paint(DIM, more) };
    section("Claimed", &joined([table::claims(listed, summary.now), more], "\n"))
}
