//! Two HTTP replicas on one database under many agents, one replica killed midway, and then the database.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::calls::Call;
use super::ledger::{self, Ledger, Load};
use super::population::{Population, Shape};
use super::replica::{Connection, Replica};
use super::report::{Measurement, Report, Target};
use super::store::Store;
use super::{Bench, Section};
use crate::hook::{self, Event, ToolUse};

/// The mix of calls has six reads to four writes.
pub const MIX: [Call; 10] = [
    Call::Deposit,
    Call::Briefing,
    Call::Sense,
    Call::Claim,
    Call::Briefing,
    Call::Reinforce,
    Call::Gradient,
    Call::Deposit,
    Call::Briefing,
    Call::Sense,
];

/// After this many calls an agent edits a file, and a real hook runs before and after.
const CALLS_FOR_EACH_EDIT: usize = 40;
/// A hook gives up at this age, and need not say so.
const HOOK_DEADLINE: Duration = Duration::from_secs(3);
const AFTER_AN_ERROR: Duration = Duration::from_millis(200);

pub fn measure(bench: &Bench, url: &str, report: &mut Report) -> Result<()> {
    let serve = |size| -> Result<_> {
        let population = Population::new(size, Shape::Mixed);
        let store = Store::hosted(&bench.product, url)?;
        store.import(&population)?;
        let replica = Replica::start(&store)?;
        let gradient = time_gradient(bench, &replica, &population)?;
        Ok((population, store, replica, gradient))
    };
    let (.., small) = serve(1000)?;
    let (population, store, survivor, large) = serve(bench.args.fleet_traces.get())?;
    let name = format!("{}: times slower than at 1,000", large.label());
    report.check(name, large.p50_ms / small.p50_ms, Target::AtMost(4.0));
    report.measurements.extend([small, large]);

    let victim = Replica::start(&store)?;
    let agents = (0..bench.args.fleet_agents.get()).map(|number| Agent::new(bench, number));
    let mut agents = agents.collect::<Result<Vec<_>>>()?;
    let started = Instant::now();
    let fleet = Fleet {
        population,
        survivor: survivor.url.clone(),
        victim: victim.url.clone(),
        is_victim_killed: AtomicBool::new(false),
        is_working: AtomicBool::new(false),
    };
    fleet.work_during(&mut agents, || {
        thread::sleep(bench.args.seconds);
        fleet.is_victim_killed.store(true, Ordering::SeqCst);
        drop(victim);
        thread::sleep(bench.args.seconds);
    });

    let name = format!("fleet of {}", agents.len());
    let load = Load { section: Section::Fleet, name, traces: population.size, elapsed: started.elapsed() };
    let ledgers: Vec<_> = agents.iter().map(|agent| &agent.ledger).collect();
    let per_second = ledger::audit(&load, &store, &ledgers, report)?;
    report.faults(format!("{}: granted claims lost", load.name), lost_claims(&agents, &survivor)?);
    report.check(format!("{}: calls a second", load.name), per_second, Target::AtLeast(1000.0));
    let sum = |count: fn(&Agent) -> usize| agents.iter().map(count).sum::<usize>() as f64;
    report.check(format!("{}: hooks answered", load.name), sum(|agent| agent.hooks_answered), None);
    report.check(format!("{}: hooks left unchecked", load.name), sum(|agent| agent.hooks_unchecked), None);
    let moved = agents.iter().filter(|agent| agent.has_moved).count();
    report.check(format!("{}: agents cut off by the kill, and moved", load.name), moved as f64, None);

    if let Some(crash) = &bench.args.crash_db {
        let name = format!("{}, its database killed", load.name);
        agents.iter_mut().for_each(|agent| agent.ledger.errors.clear());
        let status = fleet.work_during(&mut agents, || {
            thread::sleep(bench.args.seconds / 2);
            let status = Command::new("sh").args(["-c", crash]).stdout(std::io::stderr()).status();
            thread::sleep(bench.args.seconds / 2);
            status
        })?;
        ensure!(status.success(), "--crash-db ended with {status}");
        let ledgers: Vec<_> = agents.iter().map(|agent| &agent.ledger).collect();
        let failed = ledgers.iter().map(|ledger| ledger.errors.len()).sum::<usize>();
        report.check(format!("{name}: calls that failed meanwhile"), failed as f64, Target::AtLeast(1.0));
        ledger::check_writes(&name, &store, &ledgers, report)?;
        report.faults(format!("{name}: granted claims lost"), lost_claims(&agents, &survivor)?);
    }
    if let Some(log) = &bench.args.db_log {
        let alone = super::pgbench::measure(bench, store, url, log, &population)?;
        report.check("pgbench running the same statements: calls a second".into(), alone, None);
    }
    Ok(())
}

fn time_gradient(bench: &Bench, replica: &Replica, population: &Population) -> Result<Measurement> {
    let connection = Connection::new();
    let (tool, arguments) = Call::Gradient.request(population, 0);
    let times = bench.sample(usize::MAX, |_| {
        let started = Instant::now();
        connection.call(&replica.url, tool, &arguments).map(|_| started.elapsed())
    })?;
    Ok(Measurement::new(Section::Fleet, "gradient over HTTP", population.size, &times))
}

/// A claim is lost if a newcomer can take it.
fn lost_claims(agents: &[Agent], replica: &Replica) -> Result<usize> {
    let connection = Connection::new();
    let mut lost = 0;
    for agent in agents.iter().filter(|agent| agent.has_claim) {
        let reply = connection.call(&replica.url, "claim_area", &agent.claim("newcomer"))?;
        lost += usize::from(reply.json()?["granted"] != false);
    }
    Ok(lost)
}

struct Fleet {
    population: Population,
    survivor: String,
    victim: String,
    is_victim_killed: AtomicBool,
    is_working: AtomicBool,
}

impl Fleet {
    fn work_during<T>(&self, agents: &mut [Agent], spell: impl FnOnce() -> T) -> T {
        self.is_working.store(true, Ordering::SeqCst);
        thread::scope(|scope| {
            for agent in agents {
                scope.spawn(|| agent.work(self));
            }
            let outcome = spell();
            self.is_working.store(false, Ordering::SeqCst);
            outcome
        })
    }
}

struct Agent {
    number: usize,
    /// Agents start at different places in the mix, so that the load is mixed at every moment.
    turn: usize,
    ledger: Ledger,
    has_claim: bool,
    has_moved: bool,
    /// Its own repository, as on a machine of its own.
    clone: Store,
    hooks_answered: usize,
    hooks_unchecked: usize,
}

impl Agent {
    fn new(bench: &Bench, number: usize) -> Result<Self> {
        let (ledger, has_claim, has_moved, hooks_answered, hooks_unchecked) = Default::default();
        let clone = Store::empty(&bench.product)?;
        Ok(Self {
            number,
            turn: number / 2,
            ledger,
            has_claim,
            has_moved,
            clone,
            hooks_answered,
            hooks_unchecked,
        })
    }

    /// Only a hook that the server answered counts as a call.
    fn edit(&mut self, url: &str, area: &str, turn: usize) -> Result<()> {
        let (input, response) = (json!({"file_path": self.clone.write_file(area, turn)?}), json!({}));
        let tool = ToolUse { name: "Edit", id: &format!("toolu_{turn}"), input: &input };
        for event in [Event::Before(tool), Event::After(tool, &response)] {
            let mut command = self.clone.command(&hook::ARGUMENTS);
            command
                .env_remove("STIGMERGY_PROJECT")
                .env("STIGMERGY_DB_PATH", url)
                .env("NO_PROXY", "127.0.0.1");
            let payload = event.payload(&command, self.clone.project());
            let answer = hook::ask(&mut command, &payload)?;
            if answer.failure.is_some() || answer.time >= HOOK_DEADLINE {
                self.hooks_unchecked += 1;
            } else {
                self.hooks_answered += 1;
                self.ledger.times.push(answer.time);
            }
        }
        Ok(())
    }

    fn claim(&self, claimant: &str) -> Value {
        json!({"area": format!("work/{}/", self.number), "agent_id": claimant})
    }

    fn work(&mut self, fleet: &Fleet) {
        let connection = Connection::new();
        while fleet.is_working.load(Ordering::SeqCst) {
            self.turn += 1;
            let uses_victim = self.number % 2 == 1 && !self.has_moved;
            let url = if uses_victim { &fleet.victim } else { &fleet.survivor };
            let Err(error) = self.take_turn(&connection, url, &fleet.population) else { continue };
            // A call cut off by the kill was never acknowledged. It may or may not have been applied.
            if uses_victim && error.is::<ureq::Error>() && fleet.is_victim_killed.load(Ordering::SeqCst) {
                self.has_moved = true;
            } else {
                self.ledger.errors.push(error);
                thread::sleep(AFTER_AN_ERROR);
            }
        }
    }

    fn take_turn(&mut self, connection: &Connection, url: &str, population: &Population) -> Result<()> {
        let turn = self.turn;
        let (call, sample) = (MIX[turn % MIX.len()], self.number << 20 | turn);
        if turn % CALLS_FOR_EACH_EDIT == CALLS_FOR_EACH_EDIT - 1 {
            self.edit(url, &population.pick(sample).area, turn)?;
        }
        let deposit = || Ledger::deposit(&population.pick(sample).area, self.number, turn);
        let (tool, arguments) = match call {
            Call::Deposit => deposit(),
            Call::Reinforce => self.ledger.reinforcement().unwrap_or_else(deposit),
            Call::Claim => ("claim_area", self.claim(&format!("agent-{}", self.number))),
            read => read.request(population, sample),
        };
        let started = Instant::now();
        let reply = connection.call(url, tool, &arguments)?;
        self.ledger.times.push(started.elapsed());
        match call {
            Call::Deposit | Call::Reinforce => self.ledger.acknowledge(&reply.json()?)?,
            Call::Claim => {
                ensure!(
                    reply.json()?["granted"] == true,
                    "an agent was refused its own area: {}",
                    reply.text()
                );
                self.has_claim = true;
            }
            _ => {}
        }
        Ok(())
    }
}
