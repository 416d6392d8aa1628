//! What a team's server spends on a call: for each tool alone, and for the fleet's mix from many agents at once.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::calls::Call;
use super::fleet::MIX;
use super::population::{Population, Shape};
use super::replica::{Connection, Replica};
use super::report::{Measurement, Report, Server};
use super::store::Store;
use super::turns::{cpu_ms_each, cpu_time, warm};
use super::{Bench, Section};

const AGENTS: usize = 16;

struct Side {
    server: Server,
    replica: Replica,
    connections: Vec<Connection>,
    _store: Store,
}

pub fn measure(bench: &Bench, url: &str, report: &mut Report) -> Result<()> {
    let (population, mut sides) = (Population::new(bench.args.loaded.get(), Shape::Mixed), Vec::new());
    for (server, program) in bench.programs() {
        let own_url = bench.args.baseline_db.as_deref().filter(|_| server == Server::Baseline);
        let store = Store::hosted(program, own_url.unwrap_or(url))?;
        store.import(&population)?;
        let connections = (0..AGENTS).map(|_| Connection::new()).collect();
        sides.push(Side { server, replica: Replica::start(&store)?, connections, _store: store });
    }
    let mut time = |name: &str, most, once: &dyn Fn(&Side, usize) -> Result<Vec<Duration>>| -> Result<()> {
        let before = Vec::from_iter(sides.iter().map(|side| cpu_time(side.replica.pid())));
        let samples = bench.alternate(&mut sides, most, |side, sample| once(side, sample))?;
        for ((side, samples), before) in sides.iter().zip(samples).zip(before) {
            let times = samples.concat();
            let row = Measurement::new(Section::Server, name, population.size, warm(&times));
            let cpu_ms = cpu_ms_each(side.replica.pid(), before, times.len());
            report.measurements.push(Measurement { server: side.server, cpu_ms, ..row });
        }
        Ok(())
    };
    for call in Call::ALL.into_iter().filter(|call| *call != Call::AnnouncedBriefing) {
        time(&format!("{} over HTTP", call.name()), usize::MAX, &|side, sample| {
            Ok(vec![side.time(0, call, &population, sample)?])
        })?;
    }
    let rounds = bench.args.samples.get().div_ceil(AGENTS);
    time(&format!("the mix from {AGENTS} agents"), rounds, &|side, round| side.time_mix(&population, round))
}

impl Side {
    fn time(&self, agent: usize, call: Call, population: &Population, sample: usize) -> Result<Duration> {
        let ((tool, arguments), started) = (call.request(population, sample), Instant::now());
        let reply = self.connections[agent].call(&self.replica.url, tool, &arguments)?;
        call.check(&reply).map(|()| started.elapsed())
    }

    /// Every agent goes through the mix once, each from another place in it.
    fn time_mix(&self, population: &Population, round: usize) -> Result<Vec<Duration>> {
        let work = |agent: usize| -> Result<Vec<Duration>> {
            let first = (round * AGENTS + agent) * MIX.len() + agent;
            (first..first + MIX.len())
                .map(|turn| self.time(agent, MIX[turn % MIX.len()], population, turn))
                .collect()
        };
        thread::scope(|scope| {
            let agents = Vec::from_iter((0..AGENTS).map(|agent| scope.spawn(move || work(agent))));
            let times = agents.into_iter().map(|agent| agent.join().expect("no agent panics"));
            Ok(times.collect::<Result<Vec<_>>>()?.concat())
        })
    }
}
