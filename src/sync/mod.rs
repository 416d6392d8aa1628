//! Exchanges notes and tombstones with a git remote: fetch, plan, push, and only then write to the store.

pub(crate) mod format;
mod plan;
mod remote;
mod screen;

use std::{thread, time::Duration};

use self::{format::RemoteNotes, plan::SyncPlan};
pub(crate) use self::{
    plan::{NamedNote, NoteChanges, SyncOutcome},
    remote::{REF, SyncRemote},
    screen::NoteScreen,
};
use crate::{
    base::error::{Error, Result},
    library::TraceStore,
    notes::{pin::Role, trusted_time::PROBATION},
};

/// While other syncs keep coming first, and while the remote refuses for a reason of its own.
const MOST_PUSHES: u32 = 30;
const MOST_REFUSALS: u32 = 3;

pub(crate) struct Exchange<'a> {
    pub(crate) store: &'a TraceStore,
    pub(crate) remote: &'a SyncRemote,
    pub(crate) screen: &'a NoteScreen,
}

impl Exchange<'_> {
    pub(crate) fn preview(&self) -> Result<SyncOutcome> {
        Ok(self.plan(self.remote.fetch()?.as_deref())?.outcome)
    }

    /// `open_to_write` is called last, so that a failure does not even leave a new store.
    pub(crate) fn run(&self, open_to_write: impl FnOnce() -> Result<TraceStore>) -> Result<SyncOutcome> {
        if self.store.caller.role == Role::Agent && self.remote.is_new() {
            return Err(Error::refused(format!(
                "notes sent to {} can be read there for good, so only a person can run the first sync to it",
                self.remote.name()
            ))
            .with_hint("Ask the user to run `stigmergy-mcp sync` in their own terminal."));
        }
        let (plan, commit) = self.push().map_err(|error| failure("nothing was changed here", &error))?;
        let SyncPlan { tombstones_to_take, notes_to_take, outcome, .. } = plan;
        open_to_write()
            .and_then(|store| store.engine.receive_all(tombstones_to_take, notes_to_take))
            .map_err(|error| failure("our notes were sent, but theirs were not saved; sync again", &error))?;
        // If this fails, the next sync only fetches more and counts as the first again.
        let _ = self.remote.remember(commit);
        Ok(outcome)
    }

    /// Gives the plan that the remote took, and the commit that it then had.
    fn push(&self) -> Result<(SyncPlan<'_>, Option<String>)> {
        self.store.engine.try_writing()?;
        let (mut tip, mut pushes, mut refusals) = (self.remote.fetch()?, 0, 0);
        loop {
            let plan = self.plan(tip.as_deref())?;
            if !plan.has_news {
                return Ok((plan, tip));
            }
            let commit =
                self.remote.commit(&plan.snapshot.write()?, tip.as_deref(), self.store.engine.now()?)?;
            let Err(rejection) = self.remote.push(&commit) else { return Ok((plan, Some(commit))) };
            pushes += 1;
            // Those that collided must not try again in step.
            thread::sleep(Duration::from_millis(fastrand::u64(20..100) * u64::from(pushes.min(8))));
            let latest = self.remote.fetch()?;
            // The push arrived, and only its answer was lost.
            if latest.as_ref() == Some(&commit) {
                return Ok((plan, latest));
            }
            refusals += u32::from(latest == tip);
            if refusals == MOST_REFUSALS || pushes == MOST_PUSHES {
                return Err(rejection.with_hint(format!(
                    "The push was rejected {pushes} times: check that you may push to {REF}."
                )));
            }
            tip = latest;
        }
    }

    fn plan(&self, tip: Option<&str>) -> Result<SyncPlan<'_>> {
        let (engine, workspace) = (&self.store.engine, self.store.workspace());
        let files = tip.map(|tip| self.remote.read(tip)).transpose()?.unwrap_or_default();
        let now = engine.now()?;
        let snapshot = RemoteNotes::read(&files, &|area| workspace.stored_area(area), now)?;
        let tombstones = all_pages(|after| engine.tombstones_after(after), |it| &it.id)?;
        let mut plan = SyncPlan::new(snapshot, tombstones, self.screen, now);
        let mut page = engine.traces_after(0)?;
        while let Some(last) = page.last() {
            page.iter().try_for_each(|note| plan.consider(note))?;
            page = engine.traces_after(last.seq)?;
        }
        // Our clock may have jumped, and a new clone has no record of its own. The remote's history has one.
        let trusted_time = tip.map(|tip| self.remote.last_sync_before(tip, now - PROBATION)).transpose()?;
        let weakenings = all_pages(|after| engine.weakenings_after(after), |it| &it.id)?;
        plan.finish(&weakenings, trusted_time.unwrap_or(0));
        Ok(plan)
    }
}

fn all_pages<T>(after: impl Fn(String) -> Result<Vec<T>>, id: fn(&T) -> &String) -> Result<Vec<T>> {
    let mut all = Vec::new();
    loop {
        let page = after(all.last().map(id).cloned().unwrap_or_default())?;
        if page.is_empty() {
            return Ok(all);
        }
        all.extend(page);
    }
}

fn failure(consequence: &str, cause: &Error) -> Error {
    Error::unavailable(format!("the sync failed, and {consequence}: {cause}")).with_source(cause.clone())
}
