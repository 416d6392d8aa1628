//! A whole hook process, against the cost of starting the binary at all.

use anyhow::{Result, ensure};
use serde_json::json;

use super::calls::Call;
use super::population::{Population, Shape};
use super::report::{Measurement, Report, Server, Target};
use super::store::Store;
use super::turns::warm;
use super::{Bench, Section};
use crate::hook::{self, Event, ToolUse};

const EVENTS: [&str; 4] = ["start", "after a read", "before an edit", "after an edit"];

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let population = Population::new(bench.args.loaded.get(), Shape::Mixed);
    let stores = bench.programs().map(|(server, it)| Ok((server, Store::imported(it, &population)?)));
    let mut stores = stores.collect::<Result<Vec<_>>>()?;
    time_events(bench, &mut stores, &population, "no server", report)?;

    let mut running = stores.iter().map(|(_, store)| store.serve()).collect::<Result<Vec<_>>>()?;
    // A server may put off opening the store until its first call.
    let (tool, arguments) = Call::Gradient.request(&population, 0);
    running.iter_mut().try_for_each(|server| server.call(tool, &arguments).map(drop))?;
    time_events(bench, &mut stores, &population, "server running", report)
}

/// Each sample is one agent's visit to a file, so that the yardstick shares the machine's mood with the hooks.
fn time_events(
    bench: &Bench,
    stores: &mut [(Server, Store)],
    population: &Population,
    case: &str,
    report: &mut Report,
) -> Result<()> {
    let visits = bench.alternate(stores, usize::MAX, |(_, store), sample| {
        let file = store.write_file(&population.pick(sample).area, sample)?;
        let (session, input) = (format!("{case} {sample}"), json!({"file_path": file}));
        let tool = |name| ToolUse { name, id: "toolu_1", input: &input };
        let response = json!({});
        let events = [
            Event::Start,
            Event::After(tool("Read"), &response),
            Event::Before(tool("Edit")),
            Event::After(tool("Edit"), &response),
        ];

        let (_, yardstick) = hook::run_timed(&mut store.command(&["--version"]), "")?;
        let (mut times, mut was_briefed) = (Vec::new(), false);
        for event in events {
            let answer = hook::fire(store.command(&[]), &session, &event)?;
            times.push(answer.time);
            was_briefed |= !matches!(event, Event::Start) && answer.context.or(answer.refusal).is_some();
        }
        hook::fire(store.command(&[]), &session, &Event::End)?;
        Ok((yardstick, times, was_briefed))
    })?;
    for ((server, store), visits) in stores.iter().zip(&visits) {
        let visits = warm(visits);
        // A hook that fails is silent and quick, and must not pass for a fast one.
        ensure!(visits.iter().any(|visit| visit.2), "no hook gave a briefing on a file that has traces");

        let row = |name: &str, times: Vec<_>| {
            let name = format!("{name} ({case})");
            Measurement {
                server: *server,
                ..Measurement::new(Section::Hooks, &name, population.size, &times)
            }
        };
        let yardstick = row("--version", visits.iter().map(|visit| visit.0).collect());
        for (index, event) in EVENTS.iter().enumerate() {
            let hook = row(&format!("hook: {event}"), visits.iter().map(|visit| visit.1[index]).collect());
            if *server == Server::Stigmergy {
                let name = format!("{}: times --version", hook.label());
                report.check(name, hook.p50_ms / yardstick.p50_ms, Target::AtMost(3.0));
            }
            report.measurements.push(Measurement { file_mb: Some(store.file_mb()), ..hook });
        }
        report.measurements.push(yardstick);
    }
    Ok(())
}
