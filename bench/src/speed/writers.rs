//! Many server processes that write to one file at once.

use std::thread;
use std::time::Instant;

use anyhow::Result;

use super::ledger::{self, Ledger, Load};
use super::population::{Population, Shape};
use super::report::Report;
use super::store::Store;
use super::{Bench, Section};
use crate::mcp::Client;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let population = Population::new(bench.args.loaded.get(), Shape::Mixed);
    let store = Store::imported(&bench.product, &population)?;
    let mut clients = (0..bench.args.writers.get()).map(|_| store.serve()).collect::<Result<Vec<_>>>()?;
    let mut ledgers: Vec<_> = clients.iter().map(|_| Ledger::default()).collect();

    let started = Instant::now();
    let deadline = started + bench.args.seconds;
    thread::scope(|scope| {
        for (agent, (client, ledger)) in clients.iter_mut().zip(&mut ledgers).enumerate() {
            scope.spawn(move || write_until(deadline, agent, client, &population, ledger));
        }
    });
    let name = format!("{} writers", clients.len());
    let load = Load { section: Section::Writers, name, traces: population.size, elapsed: started.elapsed() };
    drop(clients);
    ledger::audit(&load, &store, &ledgers.iter().collect::<Vec<_>>(), report)?;
    Ok(())
}

/// Deposits and reinforces by turns.
fn write_until(
    deadline: Instant,
    agent: usize,
    client: &mut Client,
    population: &Population,
    ledger: &mut Ledger,
) {
    for turn in (0..).take_while(|&turn| turn == 0 || Instant::now() < deadline) {
        let reinforcement = ledger.reinforcement().filter(|_| turn % 2 == 1);
        let (tool, arguments) = reinforcement
            .unwrap_or_else(|| Ledger::deposit(&population.pick(agent << 20 | turn).area, agent, turn));
        let outcome = client.time(tool, &arguments).and_then(|(time, reply)| {
            ledger.times.push(time);
            ledger.acknowledge(&reply.json()?)
        });
        ledger.errors.extend(outcome.err());
    }
}
