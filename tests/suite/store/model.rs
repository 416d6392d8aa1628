//! Seeded random operations give the same results on a store as on two plain lists.

use fastrand::Rng;
use stigmergy_mcp::{Claim, Deposit, ErrorKind, Gradient, Sense, Trace, TraceStore, TraceType};

use crate::support::on_each_database;

const AREAS: [&str; 8] = ["a", "a/b", "a/b/c", "a/B/d", "a/bc", "ab", "b", "b/a"];
const AGENTS: [&str; 3] = ["ann", "bob", "cy"];
const TYPES: [TraceType; 3] = [TraceType::Info, TraceType::Attraction, TraceType::Danger];

struct Note {
    id: String,
    area: String,
    kind: TraceType,
    intensity: f64,
    hours: f64,
    since: u64,
}

impl Note {
    fn strength(&self, now: u64) -> f64 {
        self.intensity * (-(now.saturating_sub(self.since) as f64 / 3.6e6) / self.hours).exp()
    }
}

struct Hold {
    area: String,
    agent: &'static str,
    until: u64,
}

/// The model, and the store that must agree with it.
struct Pair {
    store: TraceStore,
    rng: Rng,
    now: u64,
    notes: Vec<Note>,
    holds: Vec<Hold>,
    /// Also those of traces that are gone.
    ids: Vec<String>,
}

fn encloses(outer: &str, inner: &str) -> bool {
    format!("{inner}/").starts_with(&format!("{outer}/"))
}

impl Pair {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    /// A recent id, and where its note is if it still exists.
    fn pick_id(&mut self) -> (String, Option<usize>) {
        let id = self.ids[self.rng.usize(self.ids.len().saturating_sub(30)..self.ids.len())].clone();
        let at = self.notes.iter().position(|note| note.id == id);
        (id, at)
    }

    fn forget_faded(&mut self) -> usize {
        self.notes.extract_if(.., |note| note.strength(self.now) < 0.01).count()
    }

    fn deposit(&mut self) {
        let (area, kind) = (self.pick(&AREAS), self.pick(&TYPES));
        let (intensity, hours) = (self.pick(&[0.0, 0.1, 0.5, 0.5, 1.0]), self.pick(&[0.3, 5.0, 24.0, 900.0]));
        let mut deposit = Deposit::new(area, "note", "ann", kind).intensity(intensity).decay_hours(hours);
        if self.rng.u8(..5) == 0 {
            let (id, at) = self.pick_id();
            deposit = deposit.replaces(id);
            let Some(at) = at else { return assert_not_found(self.store.deposit(deposit)) };
            self.notes.remove(at);
        }
        let id = self.store.deposit(deposit).unwrap().id().to_owned();
        self.ids.push(id.clone());
        self.notes.push(Note { id, area: area.to_lowercase(), kind, intensity, hours, since: self.now });
        // The deposit keeps what faded during a leap of the clock, which `faults::clock` tests.
        self.store.prune().unwrap();
        self.forget_faded();
    }

    fn reinforce(&mut self) {
        let ((id, at), delta) = (self.pick_id(), self.pick(&[-1.0, -0.25, 0.0, 0.25, 1.0]));
        let reply = self.store.reinforce(&id, delta);
        let Some(note) = at.map(|at| &mut self.notes[at]) else { return assert_not_found(reply) };
        note.intensity = (note.intensity + delta).clamp(0.0, 1.0);
        if delta > 0.0 {
            // A note from a clock that is up to a day ahead stays ahead, so that a sync keeps the reinforcement.
            let is_ahead = (self.now + 1..=self.now + 86_400_000).contains(&note.since);
            note.since = if is_ahead { note.since + 1 } else { self.now };
        }
        assert_eq!(reply.unwrap().effective_intensity(), note.strength(self.now));
    }

    fn resolve(&mut self) {
        match self.pick_id() {
            (id, Some(at)) => assert_eq!(self.store.resolve(&id).unwrap().id(), self.notes.remove(at).id),
            (id, None) => assert_not_found(self.store.resolve(&id)),
        }
    }

    fn assert_strongest(&self, found: &[Trace], least: f64, limit: usize, keep: impl Fn(&Note) -> bool) {
        let kept = self.notes.iter().filter(|note| keep(note));
        let mut expected: Vec<_> = kept.map(|note| (note.id.as_str(), note.strength(self.now))).collect();
        expected.retain(|(_, strength)| *strength >= least);
        expected.sort_by(|a, b| b.1.total_cmp(&a.1));
        expected.truncate(limit);
        assert_eq!(Vec::from_iter(found.iter().map(|it| (it.id(), it.effective_intensity()))), expected);
    }

    fn ask(&mut self) {
        let (area, kind, limit) = (self.pick(&AREAS), self.pick(&TYPES), self.pick(&[1, 3, 100]));
        let key = area.to_lowercase();
        let found = self.store.gradient(&Gradient::new(area).trace_type(kind).limit(limit)).unwrap();
        self.assert_strongest(&found, 0.01, limit, |note| note.kind == kind && note.area.starts_with(&key));
        let folder = key.rsplit_once('/').map_or(&*key, |(folder, _)| folder);
        let found = self.store.sense(&Sense::new(area).radius(1).limit(limit)).unwrap();
        self.assert_strongest(&found, 0.05, limit, |note| encloses(folder, &note.area));
        let found = self.store.sense(&Sense::new(".").min_intensity(0.0).limit(10_000)).unwrap();
        self.assert_strongest(&found, 0.0, usize::MAX, |_| true);
    }

    fn claim(&mut self) {
        let (agent, minutes) = (self.pick(&AGENTS), self.pick(&[1, 30, 200]));
        let areas = [self.pick(&AREAS), self.pick(&AREAS)].map(str::to_lowercase);
        let claim = Claim::new(&areas[0], agent).also([&areas[1]]).minutes(minutes as f64);
        let outcome = self.store.claim(&claim).unwrap();
        let is_rival = |hold: &Hold| {
            hold.agent != agent && areas.iter().any(|it| encloses(it, &hold.area) || encloses(&hold.area, it))
        };
        let standing = self.holds.iter().filter(|hold| is_rival(hold) && hold.until > self.now);
        let mut expected: Vec<_> = standing.map(|hold| (hold.area.as_str(), hold.agent)).collect();
        let mut held_by: Vec<_> = outcome.held_by().iter().map(|it| (it.area(), it.agent_id())).collect();
        expected.sort_unstable();
        held_by.sort_unstable();
        assert_eq!((outcome.granted(), held_by), (expected.is_empty(), expected));
        if outcome.granted() {
            self.holds.retain(|hold| !is_rival(hold));
            for area in areas {
                self.holds.retain(|hold| hold.area != area);
                self.holds.push(Hold { area, agent, until: self.now + minutes * 60_000 });
            }
        }
    }

    fn release(&mut self) {
        let (agent, area) = (self.pick(&AGENTS), self.pick(&AREAS).to_lowercase());
        let released = self.store.release([&area], agent).unwrap();
        let own: Vec<_> =
            self.holds.extract_if(.., |it| it.agent == agent && encloses(&area, &it.area)).collect();
        // One that has lapsed may be named or not.
        assert!(released.iter().all(|area| own.iter().any(|hold| hold.area == *area)));
        assert!(own.iter().all(|hold| hold.until <= self.now || released.contains(&hold.area)));
    }
}

#[track_caller]
fn assert_not_found(reply: stigmergy_mcp::Result<Trace>) {
    assert_eq!(reply.unwrap_err().kind(), ErrorKind::NotFound);
}

on_each_database!(random_operations_agree_with_a_simple_model, |database| {
    for seed in 0..4 {
        let (store, clock) = database.store();
        let (rng, ids) = (Rng::with_seed(seed), vec!["unknown".to_owned()]);
        let mut pair = Pair { store, rng, now: clock.millis(), notes: Vec::new(), holds: Vec::new(), ids };
        for _ in 0..1200 {
            match pair.rng.u8(..20) {
                0..5 => pair.deposit(),
                5..7 => pair.reinforce(),
                7 => pair.resolve(),
                8 => assert_eq!(pair.store.prune().unwrap() as usize, pair.forget_faded()),
                9..12 => pair.ask(),
                12..16 => pair.claim(),
                16..18 => pair.release(),
                _ => clock.advance_hours(pair.pick(&[0.01, 0.5, 0.5, 7.0, -0.7])),
            }
            pair.now = clock.millis();
        }
        pair.ask();
    }
});
