//! The hook before an edit, while other worktrees and branches hold work of their own.

use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::report::{Measurement, Report, Server, Target};
use super::worktrees::{self, BUSY_FILE, CALM_FILE, FREE_LINE, Plan, Worktrees};
use super::{Bench, Section};
use crate::collisions::CONFLICT_WORDS;
use crate::hook::{self, Answer, Event, ToolUse};
use crate::output::name_of;

/// A cold start is given up after this many reads that left a branch out.
const MOST_COLD_READS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Calm,
    Busy,
    Conflict,
}

impl Case {
    const ALL: [Self; 3] = [Self::Calm, Self::Busy, Self::Conflict];

    fn name(self) -> &'static str {
        match self {
            Self::Calm => "none changes the file",
            Self::Busy => "all change it",
            Self::Conflict => "all change it, one conflicts",
        }
    }

    /// The file and line to edit.
    fn place(self) -> (&'static str, usize) {
        match self {
            Self::Calm => (CALM_FILE, FREE_LINE),
            Self::Busy => (BUSY_FILE, FREE_LINE),
            Self::Conflict => (BUSY_FILE, worktrees::busy_line(0)),
        }
    }
}

/// One conversation's start, read and edit, with the yardsticks taken in the same moment.
struct Visit {
    version: Duration,
    start: Duration,
    read: Duration,
    edit: Answer,
    peer: Option<Duration>,
}

struct Scene<'a> {
    bench: &'a Bench<'a>,
    section: Section,
    repo: Worktrees,
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let scene = Scene::new(bench, Section::Forecast, &Plan { files: 1000, worktrees: 8, branches: 0 })?;
    for case in Case::ALL {
        let (edit, version) = scene.time_case(case, report)?;
        let limit = if case == Case::Calm { 4.0 } else { 10.0 };
        report.check(
            format!("{}: times --version", edit.name),
            edit.p50_ms / version.p50_ms,
            Target::AtMost(limit),
        );
    }
    Ok(())
}

pub fn crowd(bench: &Bench, report: &mut Report) -> Result<()> {
    let args = bench.args;
    let plan = Plan {
        files: args.crowd_files.get(),
        worktrees: args.crowd_worktrees.get(),
        branches: args.crowd_branches.get(),
    };
    let scene = Scene::new(bench, Section::Crowd, &plan)?;
    scene.time_cold_start(report)?;
    for case in Case::ALL {
        let (edit, _) = scene.time_case(case, report)?;
        report.check(format!("{}: ms once warm", edit.name), edit.p50_ms, Target::AtMost(50.0));
    }
    Ok(())
}

impl<'a> Scene<'a> {
    fn new(bench: &'a Bench<'a>, section: Section, plan: &Plan) -> Result<Self> {
        let repo = Worktrees::new(plan)?;
        bench.product.create_store(&repo.root(), repo.home())?;
        Ok(Self { bench, section, repo })
    }

    fn row(&self, name: &str, times: impl Iterator<Item = Duration>) -> Measurement {
        let name = format!("{}: {name}", name_of(&self.section));
        Measurement::new(self.section, &name, 0, &times.collect::<Vec<_>>())
    }

    /// A hook that runs out of time may say so, which is not an error here: its answer shows what it missed.
    fn fire(&self, session: &str, event: &Event) -> Result<Answer> {
        let mut command = self.bench.product.sealed(&self.repo.root(), self.repo.home());
        let payload = event.payload(&command, session);
        hook::ask(command.args(hook::ARGUMENTS), &payload)
    }

    fn read(&self, session: &str, file: &str) -> Result<Answer> {
        let input = json!({"file_path": self.repo.root().join(file)});
        let tool = ToolUse { name: "Read", id: "toolu_1", input: &input };
        self.fire(session, &Event::After(tool, &json!({})))
    }

    /// Reads each probe's file, each time in a new conversation, until the answer names the probe's branch.
    fn time_cold_start(&self, report: &mut Report) -> Result<()> {
        let mut times = vec![self.fire("cold", &Event::Start)?.time];
        let (mut pending, mut fruitless) = (self.repo.probes.as_slice(), 0);
        while let Some((probe, rest)) = pending.split_first().filter(|_| fruitless < MOST_COLD_READS) {
            let answer = self.read(&format!("cold {}", times.len()), &probe.file)?;
            times.push(answer.time);
            if answer.context.is_some_and(|text| text.contains(&probe.branch)) {
                pending = rest;
            } else {
                fruitless += 1;
            }
        }
        let cold = self.row("cold events", times.into_iter());
        report.check("crowd: branches never named".into(), pending.len() as f64, Target::AtMost(0.0));
        if pending.is_empty() {
            report.check("crowd: cold events until complete".into(), 1.0 + fruitless as f64, None);
        }
        report.check("crowd: slowest cold event in ms".into(), cold.max_ms, Target::AtMost(1000.0));
        report.measurements.push(cold);
        Ok(())
    }

    /// Reports a case, and returns the rows of the hook before the edit and of `--version`.
    fn time_case(&self, case: Case, report: &mut Report) -> Result<(Measurement, Measurement)> {
        let visits = self.bench.sample(usize::MAX, |sample| self.visit(case, sample))?;
        let row = |event: &str, time: fn(&Visit) -> Option<Duration>| {
            self.row(&format!("{event} ({})", case.name()), visits.iter().filter_map(time))
        };
        let edit = row("before an edit", |visit| Some(visit.edit.time));
        let version = row("--version", |visit| Some(visit.version));
        let (start, read) =
            (row("start", |visit| Some(visit.start)), row("after a read", |visit| Some(visit.read)));
        report.measurements.extend([version.clone(), start, read, edit.clone()]);

        // A hook that gives up is quick, and must not pass for a fast one.
        let is_wrong = |visit: &&Visit| {
            let Answer { context, refusal, failure, .. } = &visit.edit;
            let says_conflict = context.as_deref().is_some_and(|text| CONFLICT_WORDS.is_match(text));
            failure.is_some() || refusal.is_some() || says_conflict != (case == Case::Conflict)
        };
        let wrong = visits.iter().filter(is_wrong).count();
        report.check(format!("{}: wrong verdicts", edit.name), wrong as f64, Target::AtMost(0.0));
        if self.bench.peer_hook.is_some() {
            let peer = Measurement { server: Server::Peer, ..row("before an edit", |visit| visit.peer) };
            let name = format!("{}: times faster than the peer", edit.name);
            report.check(name, peer.p50_ms / edit.p50_ms, Target::AtLeast(10.0));
            report.measurements.push(peer);
        }
        Ok((edit, version))
    }

    /// The edit is never made, and differs each time, so that no earlier verdict can be used again.
    fn visit(&self, case: Case, sample: usize) -> Result<Visit> {
        let (session, (file, line)) = (format!("{} {sample}", case.name()), case.place());
        let (root, old) = (self.repo.root(), worktrees::line(line));
        let new = old.replace(';', &format!(" + {sample};"));
        let input = json!({"file_path": root.join(file), "old_string": old, "new_string": new});
        let edit = Event::Before(ToolUse { name: "Edit", id: "toolu_2", input: &input });

        let start = self.fire(&session, &Event::Start)?.time;
        let read = self.read(&session, file)?.time;
        self.fire(&session, &Event::Batch(&[ToolUse { name: "Read", id: "toolu_1", input: &Value::Null }]))?;
        let (_, version) =
            hook::run_timed(self.bench.product.sealed(&root, self.repo.home()).arg("--version"), "")?;
        let answer = self.fire(&session, &edit)?;
        self.fire(&session, &Event::End)?;
        Ok(Visit { version, start, read, edit: answer, peer: self.time_peer(&session, &edit)? })
    }

    fn time_peer(&self, session: &str, event: &Event) -> Result<Option<Duration>> {
        let Some(peer) = &self.bench.peer_hook else { return Ok(None) };
        let mut command = peer.sealed(&self.repo.root(), self.repo.home());
        let payload = event.payload(&command, session);
        let answer = hook::ask(&mut command, &payload)?;
        match answer.failure {
            Some(failure) => bail!("the peer's hook failed: {failure}"),
            None => Ok(Some(answer.time)),
        }
    }
}
