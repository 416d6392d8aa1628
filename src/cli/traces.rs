//! `deposit`, `sense`, `gradient`, `reinforce`, `pin`, `unpin`, `resolve` and `export`

use std::{
    io,
    io::{BufWriter, Write},
};

use serde_json::json;

use super::{
    args::{DepositArgs, GradientArgs, SenseArgs},
    context::Context,
    failure::Outcome,
    output, table,
};
use crate::{
    advice::words::{Briefing, receipt, wording},
    base::{
        error::{Error, ErrorKind},
        limits,
        text::{counted, excerpt},
    },
    library::TraceStore,
    notes::{
        deposit::Deposit,
        query::{DEFAULT_MIN_INTENSITY, Filter, Gradient, GradientJson, Sense},
        record,
        trace::Trace,
    },
};

pub(super) fn deposit(context: &Context, args: DepositArgs) -> Outcome {
    let DepositArgs {
        area,
        text: action,
        trace_type,
        author,
        intensity,
        decay_hours,
        tags,
        metadata,
        replaces,
        pin: is_pinned,
    } = args;
    let (agent_id, mut areas) = (author.name(), vec![area]);
    super::areas::settle(context, &mut areas)?;
    let (store, area) = (context.store_for(&mut areas)?, areas.concat());
    let deposit = Deposit {
        area,
        action,
        agent_id,
        trace_type,
        intensity,
        decay_hours,
        tags,
        metadata,
        replaces,
        is_pinned,
    };
    let replaced = deposit.replaces.clone().unwrap_or_default();
    let trace = store.deposit(deposit).map_err(|error| naming(&replaced, error))?;
    for remark in receipt::remarks(&trace) {
        output::notice(&remark);
    }
    notice_weak_pin(&trace);
    context.show(&trace.wire(), || receipt::deposited(&trace))
}

pub(super) fn sense(context: &Context, args: SenseArgs) -> Outcome {
    let SenseArgs { mut areas, radius, min_intensity: min_strength, tags, agent: agent_id, query, listing } =
        args;
    super::areas::settle(context, &mut areas)?;
    let routed = context.store_to_read()?.for_areas(&mut areas)?;
    routed.remark.iter().for_each(|remark| output::notice(remark));
    let filter = Filter { min_strength, trace_type: listing.trace_type, tags, agent_id, ..Filter::default() };
    let sense =
        Sense { areas, radius, filter, limit: lowered(listing.limit) }.query(&query.unwrap_or_default());
    let store = routed.store;
    if let Some(max_tokens) = listing.max_tokens {
        return show_briefing(context, &store, store.brief_near(&sense, max_tokens)?);
    }
    let found = store.search_near(&sense)?;
    let passed_over = store.count_passed_over(&sense, &found)?;
    if passed_over > 0 {
        let notes = counted(passed_over, "note");
        output::notice(&format!(
            "--radius 0 is only what lies below a path. The path itself has {notes}: use --radius 1."
        ));
    }
    if passed_over == 0 || context.json {
        show_traces(context, &store, &found.traces, &found.traces)?;
    }
    if found.more {
        output::notice(&format!(
            "more than {} match. Narrow the search or raise --limit.",
            found.traces.len()
        ));
    }
    Ok(())
}

pub(super) fn gradient(context: &Context, GradientArgs { mut area, listing }: GradientArgs) -> Outcome {
    let store = context.store_to_read()?.for_area(&mut area)?;
    let gradient = Gradient { area, trace_type: listing.trace_type, limit: lowered(listing.limit) };
    if let Some(max_tokens) = listing.max_tokens {
        return show_briefing(context, &store, store.brief_under(&gradient, max_tokens)?);
    }
    let (area, found) = store.search_under(&gradient)?;
    show_traces(context, &store, &GradientJson::new(area.shown(), &found.traces), &found.traces)
}

pub(super) fn reinforce(context: &Context, id: &str, delta: f64) -> Outcome {
    let trace = context.store()?.reinforce(id, delta).map_err(|error| naming(id, error))?;
    context.show(&trace, || receipt::reinforced(&trace))
}

pub(super) fn set_pinned(context: &Context, id: &str, is_pinned: bool) -> Outcome {
    let trace = context.store()?.set_pinned(id, is_pinned).map_err(|error| naming(id, error))?;
    notice_weak_pin(&trace);
    context.show(&trace, || {
        let (id, path) = (wording::word(trace.short_id()), wording::path(&trace.area));
        format!("{} {id} on {path}", if is_pinned { "Pinned" } else { "Unpinned" })
    })
}

fn notice_weak_pin(trace: &Trace) {
    if trace.is_pinned() && trace.strength < DEFAULT_MIN_INTENSITY {
        output::notice(&format!(
            "briefings leave out a note weaker than {DEFAULT_MIN_INTENSITY}: reinforce it."
        ));
    }
}

pub(super) fn resolve(context: &Context, id: &str) -> Outcome {
    let trace = context.store()?.resolve(id).map_err(|error| naming(id, error))?;
    context.show(&trace, || {
        format!("Resolved {} on {}", wording::word(trace.short_id()), wording::path(&trace.area))
    })
}

pub(super) fn export(context: &Context) -> Outcome {
    let store = context.store_to_read()?;
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut page = store.engine.traces_after(0)?;
    while let Some(last) = page.last() {
        page.iter()
            .try_for_each(|trace| writeln!(out, "{}", output::terminal_safe_json(record::write(trace))))?;
        page = store.engine.traces_after(last.seq)?;
    }
    Ok(out.flush()?)
}

/// Tools keep the original's words for an unknown id, and a person reads these.
fn naming(id: &str, error: Error) -> Error {
    if error.kind() != ErrorKind::NotFound {
        return error;
    }
    Error::new(ErrorKind::NotFound, format!("no note has the id {}", excerpt(id, 60)))
        .with_hint(error.hint().unwrap_or("`stigmergy-mcp sense` lists them"))
}

fn lowered(limit: Option<usize>) -> Option<usize> {
    if limit > Some(limits::RESULTS) {
        output::notice(&format!("--limit was lowered to {}.", limits::RESULTS));
    }
    limit
}

/// JSON is for programs, so only text counts as shown to an agent.
fn show_traces(
    context: &Context,
    store: &TraceStore,
    as_json: &impl serde::Serialize,
    traces: &[Trace],
) -> Outcome {
    if context.json {
        output::print_json(as_json)
    } else if traces.is_empty() {
        output::notice("no notes here.");
        Ok(())
    } else {
        output::print(table::traces(traces, store.engine.now()?))?;
        store.caller.record_shown(traces.iter().map(Trace::subject).collect());
        Ok(())
    }
}

fn show_briefing(context: &Context, store: &TraceStore, briefing: Briefing) -> Outcome {
    context.show(&json!({"briefing": briefing.answer()}), || briefing.answer().to_owned())?;
    if !context.json {
        store.caller.record_shown(briefing.told_of);
    }
    Ok(())
}
