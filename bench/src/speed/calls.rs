//! Each tool at each size, on both servers; and the time and memory it takes to start.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::population::{Population, Shape};
use super::report::{Measurement, Report, Server, Target};
use super::store::Store;
use super::turns::{cpu_ms_each, cpu_time, warm};
use super::{Bench, Section, memory};
use crate::hook::{self, Event, ToolUse};
use crate::mcp::{Client, Reply};
use crate::output::grouped;

#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Sense,
    SenseDefault,
    SenseTwenty,
    Gradient,
    Briefing,
    /// A hook has said which conversation asks, so the server also notes what it was shown.
    AnnouncedBriefing,
    Reinforce,
    Claim,
    Deposit,
}

impl Call {
    /// Deposits come last, because they grow the store.
    pub const ALL: [Self; 9] = [
        Self::Sense,
        Self::SenseDefault,
        Self::SenseTwenty,
        Self::Gradient,
        Self::Briefing,
        Self::AnnouncedBriefing,
        Self::Reinforce,
        Self::Claim,
        Self::Deposit,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sense => "sense, radius 1",
            Self::SenseDefault => "sense, radius 2",
            Self::AnnouncedBriefing => "briefing after a hook",
            Self::SenseTwenty => "sense of 20",
            Self::Gradient => "gradient",
            Self::Briefing => "briefing",
            Self::Reinforce => "reinforce",
            Self::Claim => "claim",
            Self::Deposit => "deposit",
        }
    }

    /// The tool and arguments of the call numbered `sample`, about a file that has a trace.
    pub fn request(self, population: &Population, sample: usize) -> (&'static str, Value) {
        let trace = population.pick(sample);
        let area = trace.area;
        match self {
            Self::Sense => ("sense_environment", json!({"area": area, "radius": 1})),
            Self::SenseDefault => ("sense_environment", json!({"area": area})),
            // The call covers all of `src/`, so that there are twenty traces to return at every size.
            Self::SenseTwenty => ("sense_environment", json!({"area": area, "radius": 5, "limit": 20})),
            Self::Gradient => ("get_gradient", json!({"area": "src/"})),
            Self::Briefing | Self::AnnouncedBriefing => {
                ("sense_environment", json!({"area": area, "max_tokens": 600}))
            }
            Self::Reinforce => ("reinforce_trace", json!({"trace_id": trace.id, "delta": 0.01})),
            Self::Claim => ("claim_area", json!({"area": area, "agent_id": "bench"})),
            Self::Deposit => {
                ("deposit_trace", deposit(&area, &format!("Changed the retry limit in step {sample}")))
            }
        }
    }

    /// An empty answer is quick, and must not pass for a fast one.
    pub fn check(self, reply: &Reply) -> Result<()> {
        let is_write = matches!(self, Self::Claim | Self::Deposit);
        ensure!(is_write || reply.text().contains("Reworked"), "{} found no trace", self.name());
        Ok(())
    }

    fn is_in_the_original(self) -> bool {
        matches!(self, Self::Sense | Self::SenseDefault | Self::Gradient | Self::Reinforce | Self::Deposit)
    }

    fn target_against_peer(self, traces: usize) -> Option<Target> {
        let factor = match (self, traces) {
            (_, 100) => 2.0,
            (Self::Deposit, 100_000) => 100.0,
            (Self::Sense, 100_000) => 50.0,
            (Self::Gradient, 100_000) => 1000.0,
            _ => return None,
        };
        Some(Target::AtLeast(factor))
    }
}

pub fn deposit(area: &str, action: &str) -> Value {
    json!({"area": area, "action": action, "agent_id": "bench", "trace_type": "info"})
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let mut at_a_thousand = Vec::new();
    for size in bench.args.sizes() {
        let population = Population::new(size, Shape::Mixed);
        let stores = bench.programs().map(|(server, it)| Ok((server, Store::imported(it, &population)?)));
        let timed = time_calls(bench, &stores.collect::<Result<Vec<_>>>()?, &population)?;
        let (ours, earlier): (Vec<_>, Vec<_>) =
            timed.into_iter().partition(|it| it.server == Server::Stigmergy);
        let mut theirs = Vec::new();
        if let Some(peer) = bench.peer.as_ref().filter(|_| size <= bench.args.peer_max) {
            theirs = time_calls(
                bench,
                &[(Server::Peer, Store::in_original_format(peer, &population)?)],
                &population,
            )?;
        }

        for (call, row) in Call::ALL.into_iter().zip(&ours) {
            let same_call = |other: &&Measurement| other.name == row.name;
            if let Some(peer) = theirs.iter().find(same_call) {
                let name = format!("{}: times faster than the peer", row.label());
                report.check(name, peer.p50_ms / row.p50_ms, call.target_against_peer(size));
            }
            // Sense without a limit returns more as the store grows, so it cannot stay flat.
            let grows = matches!(call, Call::Sense | Call::SenseDefault);
            if let Some(small) = at_a_thousand.iter().find(same_call).filter(|_| !grows) {
                let name = format!("{}: times slower than at 1,000", row.label());
                report.check(name, row.p50_ms / small.p50_ms, Target::AtMost(4.0));
            }
        }
        if let Some(heap) = ours.iter().filter_map(|row| row.heap_mb).reduce(f64::max) {
            let name = format!("serving {}: heap in MB", grouped(size as f64));
            report.check(name, heap, Target::AtMost(32.0));
        }
        if size == 1000 {
            at_a_thousand.clone_from(&ours);
        }
        report.measurements.extend(ours.into_iter().chain(earlier).chain(theirs));
    }
    Ok(())
}

fn time_calls(
    bench: &Bench,
    stores: &[(Server, Store)],
    population: &Population,
) -> Result<Vec<Measurement>> {
    let mut sides = Vec::new();
    for (server, store) in stores {
        for sample in 0..bench.args.samples.get() {
            store.write_file(&population.pick(sample).area, sample)?;
        }
        sides.push((*server, store, store.serve()?));
    }
    let is_peer = stores.iter().any(|(server, _)| *server == Server::Peer);
    let mut rows = Vec::new();
    for call in Call::ALL.into_iter().filter(|call| !is_peer || call.is_in_the_original()) {
        bench.progress.describe(&format!("{} at {}", call.name(), grouped(population.size as f64)));
        // A small store must stay near its stated size.
        let most = if call == Call::Deposit { population.size.div_ceil(2) } else { usize::MAX };
        let before = Vec::from_iter(sides.iter().map(|(.., client)| cpu_time(client.pid())));
        let times = bench.alternate(&mut sides, most, |(_, store, client), sample| {
            let (tool, arguments) = call.request(population, sample);
            if call == Call::AnnouncedBriefing {
                let tool =
                    ToolUse { name: &format!("mcp__stigmergy__{tool}"), id: "toolu_1", input: &arguments };
                hook::fire(store.command(&[]), "bench", &Event::Before(tool))?;
            }
            let (time, reply) = client.time(tool, &arguments)?;
            call.check(&reply).map(|()| time)
        })?;
        for (((server, store, client), times), before) in sides.iter().zip(times).zip(before) {
            let row = Measurement::new(Section::Calls, call.name(), population.size, warm(&times));
            let (cpu_ms, file_mb) = (cpu_ms_each(client.pid(), before, times.len()), Some(store.file_mb()));
            rows.push(Measurement { server: *server, cpu_ms, file_mb, ..with_memory(row, client) });
        }
    }
    Ok(rows)
}

pub fn with_memory(row: Measurement, client: &Client) -> Measurement {
    Measurement { heap_mb: memory::heap_mb(client.pid()), peak_mb: memory::peak_mb(client.pid()), ..row }
}

pub fn startup(bench: &Bench, report: &mut Report) -> Result<()> {
    let population = Population::new(100, Shape::Mixed);
    let time_starts = |store: Store, server| -> Result<Measurement> {
        let start = || -> Result<Client> {
            let mut client = store.serve()?;
            client.tools()?;
            Ok(client)
        };
        let times = bench.sample(usize::MAX, |_| {
            let started = Instant::now();
            start().map(|_running| started.elapsed())
        })?;
        let row = Measurement::new(Section::Startup, "start to tool list", population.size, &times);
        Ok(Measurement { server, ..with_memory(row, &start()?) })
    };

    let ours = time_starts(Store::imported(&bench.product, &population)?, Server::Stigmergy)?;
    report.measurements.push(ours.clone());
    if let Some(peer) = &bench.peer {
        let theirs = time_starts(Store::in_original_format(peer, &population)?, Server::Peer)?;
        report.check(
            "start: times faster than the peer".into(),
            theirs.p50_ms / ours.p50_ms,
            Target::AtLeast(50.0),
        );
        if let Some((ours, theirs)) = ours.peak_mb.zip(theirs.peak_mb) {
            report.check("start: share of the peer's memory".into(), ours / theirs, Target::AtMost(0.2));
        }
        report.measurements.push(theirs);
    }
    Ok(())
}
