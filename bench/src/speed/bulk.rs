//! Import, export and opening the original's database: is the time linear, and the memory flat?

use std::time::Instant;

use anyhow::Result;

use super::calls::Call;
use super::memory::HeapWatch;
use super::population::{Population, Shape};
use super::report::{Measurement, Report, Target};
use super::store::{Cost, Store};
use super::{Bench, Section};
use crate::mcp::Client;
use crate::output::grouped;

/// "Linear" and "flat" allow this much growth between the two largest sizes, for deeper trees and fuller caches.
const LEEWAY: Target = Target::AtMost(2.0);

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let sizes = bench.args.sizes();
    let mut smaller: Vec<Measurement> = Vec::new();
    for &size in &sizes[sizes.len().saturating_sub(2)..] {
        let rows = at_size(bench, &Population::new(size, Shape::Mixed), report)?;
        for (row, small) in rows.iter().zip(&smaller) {
            let name =
                |what| format!("{}: {what}, times that at {}", row.label(), grouped(small.traces as f64));
            let each = |row: &Measurement| row.p50_ms / row.traces as f64;
            report.check(name("time for each trace"), each(row) / each(small), LEEWAY);
            if let Some((heap, small_heap)) = row.heap_mb.zip(small.heap_mb) {
                report.check(name("heap"), heap / small_heap, LEEWAY);
            }
        }
        report.measurements.extend(rows.iter().cloned());
        smaller = rows;
    }
    Ok(())
}

fn at_size(bench: &Bench, population: &Population, report: &mut Report) -> Result<Vec<Measurement>> {
    let row = |name, store: &Store, cost: Cost| Measurement {
        per_second: Some(population.size as f64 / cost.time.as_secs_f64()),
        heap_mb: cost.heap_mb,
        file_mb: Some(store.file_mb()),
        ..Measurement::new(Section::Bulk, name, population.size, &[cost.time])
    };
    let mut export = |store: &Store, source: &Measurement| -> Result<Cost> {
        let mut count = 0;
        let cost = store.export(|_| count += 1)?;
        report.faults(format!("{}: traces lost or added", source.label()), population.size.abs_diff(count));
        Ok(cost)
    };

    let store = Store::empty(&bench.product)?;
    let imported = row("import", &store, store.import(population)?);
    let exported = row("export", &store, export(&store, &imported)?);
    drop(store);

    let store = Store::in_original_format(&bench.product, population)?;
    let opened = row("open the original's", &store, first_answer(&store, population)?);
    export(&store, &opened)?;
    Ok(vec![imported, exported, opened])
}

fn first_answer(store: &Store, population: &Population) -> Result<Cost> {
    let started = Instant::now();
    let mut client = Client::spawn(&mut store.command(&[]))?;
    let watch = HeapWatch::start(client.pid());
    client.greet()?;
    let (tool, arguments) = Call::Gradient.request(population, 0);
    client.call(tool, &arguments)?;
    Ok(Cost { time: started.elapsed(), heap_mb: watch.peak_mb() })
}
