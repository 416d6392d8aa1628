//! Finds what bears on one event of a conversation. It only reads, so no lock can silence it.

use super::{Engine, focus, gather::Gatherer, moves, news, shared_branches, team, unsaved::Unsaved};
use crate::{
    base::{
        error::Result,
        limits::{BRIEFING_TOKENS, FAILURE_TOKENS, OPENING_TOKENS},
        time::Millis,
    },
    notes::{
        conversation::Status,
        event::EventKind,
        mark::{Gathered, Mark},
        observation::{File, Guard, Observation, Touched, Verdict},
        query::Filter,
        scope::Scope,
    },
    store::db::Tx,
};

/// An agent without claims is reported this often at most, since most events change nothing else.
const REPORT_EVERY: Millis = 10_000;

impl Engine {
    pub(crate) fn decide(&self, observation: &Observation<'_>) -> Result<Verdict> {
        self.read(|tx| {
            let question = Question { observation, unsaved: Unsaved::of(tx, &observation.unsaved)? };
            let verdict = tx.together(|tx| question.answer(tx))?;
            Ok(Verdict { is_read_only: self.is_read_only, ..verdict })
        })
    }
}

pub(super) struct Question<'a> {
    pub(super) observation: &'a Observation<'a>,
    pub(super) unsaved: Unsaved<'a>,
}

impl Question<'_> {
    fn answer(&self, tx: &mut Tx<'_>) -> Result<Verdict> {
        let Observation { actor, kind, can_inform, guard, conversation, .. } = self.observation;
        let mut verdict = Verdict { now: tx.now, revision: tx.revision()?, ..Verdict::default() };
        let claims = tx.claims_of_family(&actor.holder)?;
        match kind {
            EventKind::End | EventKind::EndByClear => {
                verdict.released =
                    claims.into_iter().filter(|held| held.stands(tx.now)).map(Mark::Claim).collect();
                return Ok(verdict);
            }
            EventKind::Before(_) if *guard == Guard::Off && !can_inform => {}
            EventKind::Before(touched) => {
                (verdict.warnings, verdict.briefing) =
                    self.warnings(tx, &touched.edited, *guard == Guard::Always)?;
            }
            EventKind::After(touched) => {
                // There are warnings only if the guard is off, or a mark came during the edit.
                (verdict.warnings, verdict.briefing) = self.warnings(tx, &touched.edited, false)?;
                verdict.briefing.append(self.briefing(tx, &touched.read)?);
            }
            _ => {}
        }
        if let Some(touched) = kind.work() {
            self.add_notes_in_focus(tx, touched, &mut verdict.briefing)?;
            verdict.failure = self.failure(tx)?;
        }
        if self.observation.wants_opening() {
            verdict.opening = self.opening(tx)?;
        }
        if *can_inform || matches!(kind, EventKind::Before(_)) {
            verdict.news = news::gather(tx, self, verdict.revision)?;
        }
        let lists = [&verdict.warnings, &verdict.briefing, &verdict.news];
        if let Some(wanted) = &self.observation.wants_peers {
            let marks = lists.iter().flat_map(|list| &list.entries).map(|entry| &entry.mark);
            let places = marks.filter_map(|mark| match mark {
                Mark::Footprint(edit) if edit.worktree != actor.worktree => Some(edit.worktree.as_str()),
                _ => None,
            });
            let places = Vec::from_iter(places.filter(|place| !place.is_empty()));
            verdict.peers = shared_branches::find(tx, wanted, &places, shared_branches::BYTES_IN_A_VERDICT)?;
        }
        let has_lines = self.observation.wants_team || !verdict.peers.lines.is_empty();
        if has_lines || lists.into_iter().any(Gathered::has_footprints) {
            verdict.team = team::read(tx)?;
        }
        verdict.wants_report =
            !claims.is_empty() || actor.parents().next().is_some() || self.is_out_of_date(tx)?;
        let lost =
            claims.into_iter().filter(|held| !held.taken_by.is_empty() && actor.holder.is(&held.holder));
        verdict.lost = lost
            .filter(|held| conversation.status(held.loss_subject()) == Status::Unseen)
            .map(Mark::Claim)
            .collect();
        Ok(verdict)
    }

    fn is_out_of_date(&self, tx: &mut Tx<'_>) -> Result<bool> {
        let actor = &self.observation.actor;
        Ok(tx.agent(&actor.holder)?.is_none_or(|known| {
            known.has_ended
                || (&known.branch, &known.worktree) != (&actor.branch, &actor.worktree)
                || !(0..REPORT_EVERY).contains(&(tx.now - known.seen_at))
        }))
    }

    /// These do not count as seen: the agent will need them again when it reaches the file.
    fn opening(&self, tx: &mut Tx<'_>) -> Result<Gathered> {
        // An opening that had to wait for an event that can inform may come after a refusal.
        let is_new = |mark: &Mark| {
            self.observation.kind.is_start()
                || self.observation.conversation.status_of(mark) == Status::Unseen
        };
        let (filter, wanted) = (Filter::only_dangers(), |mark: &Mark| self.may_hear(mark) && is_new(mark));
        let mut gatherer = Gatherer::new(&filter, OPENING_TOKENS, &self.unsaved, &wanted);
        gatherer.inside(tx, &Scope::everything())?;
        gatherer.pinned_on_whole_project(tx)?;
        // Most stores have no move, and a question for each danger would be a round trip to a far one.
        if !tx.stalest_moves(1)?.is_empty() {
            for entry in gatherer.gathered.entries.iter_mut().filter(|it| matches!(it.mark, Mark::Trace(_))) {
                entry.later_paths = moves::later_paths(tx, &entry.mark)?;
            }
        }
        Ok(gatherer.gathered)
    }

    /// What should stop an edit of these files, and the agent's own dangers there that it has forgotten.
    fn warnings(
        &self,
        tx: &mut Tx<'_>,
        files: &[File],
        repeats_claims: bool,
    ) -> Result<(Gathered, Gathered)> {
        let (conversation, filter) = (&self.observation.conversation, Filter::only_dangers());
        let wanted = |mark: &Mark| match conversation.status_of(mark) {
            _ if repeats_claims && matches!(mark, Mark::Claim(_)) => self.may_stop(mark),
            Status::Unseen => self.may_stop(mark) || self.is_forgotten(mark),
            Status::Printed => self.may_stop(mark),
            Status::Seen => false,
        };
        let mut gatherer = Gatherer::new(&filter, BRIEFING_TOKENS, &self.unsaved, &wanted);
        gatherer.on_and_above(tx, files)?;
        for folder in files.iter().filter(|file| file.is_folder) {
            let below = Scope::below(&folder.area);
            gatherer.inside(tx, &below)?;
            gatherer.footprints_inside(tx, &below)?;
        }
        let mut warnings = gatherer.gathered;
        let entries = warnings.entries.extract_if(.., |entry| !self.may_stop(&entry.mark)).collect();
        Ok((warnings, Gathered { entries, ..Gathered::default() }))
    }

    fn briefing(&self, tx: &mut Tx<'_>, files: &[File]) -> Result<Gathered> {
        let (conversation, filter) = (&self.observation.conversation, Filter::default());
        // Plain notes that a file's briefing had no room for stay out, or each read would bring a further page.
        let cut_at = files
            .iter()
            .map(|file| conversation.cut_at(file.area.key(), file.focus.is_some()))
            .min()
            .unwrap_or(0);
        let cut_at = if conversation.is_of_another_store(tx.revision()?) { 0 } else { cut_at };
        let wanted = |mark: &Mark| {
            (mark.is_urgent() || mark.arrival() > cut_at)
                && self.may_hear(mark)
                && conversation.status_of(mark) == Status::Unseen
        };
        let mut gatherer = Gatherer::new(&filter, BRIEFING_TOKENS, &self.unsaved, &wanted);
        gatherer.on_and_above(tx, files)?;
        Ok(gatherer.gathered)
    }

    /// These come even from a file whose other notes have had their turn.
    fn add_notes_in_focus(&self, tx: &mut Tx<'_>, touched: &Touched, briefing: &mut Gathered) -> Result<()> {
        let wanted = |mark: &Mark| !mark.is_urgent() && self.is_unheard_note(mark);
        for files in [&touched.read, &touched.edited] {
            briefing.append(focus::candidates(tx, files, &Filter::default(), &wanted)?);
        }
        briefing.is_unasked = true;
        Ok(())
    }

    /// A note on the whole project says nothing about one failure.
    fn failure(&self, tx: &mut Tx<'_>) -> Result<Gathered> {
        let (files, filter) = (&self.observation.failed_on, Filter::default());
        let wanted = |mark: &Mark| self.is_unheard_note(mark) && !mark.area().is_whole_project();
        let mut gatherer = Gatherer::new(&filter, FAILURE_TOKENS, &self.unsaved, &wanted);
        gatherer.on_and_above(tx, files)?;
        gatherer.in_focus(tx, files)?;
        Ok(gatherer.gathered)
    }

    fn is_unheard_note(&self, mark: &Mark) -> bool {
        matches!(mark, Mark::Trace(_))
            && self.may_hear(mark)
            && self.observation.conversation.status_of(mark) == Status::Unseen
    }

    fn may_stop(&self, mark: &Mark) -> bool {
        self.observation.actor.yields_to(&mark.holder(), mark.made_at())
    }

    /// A subagent may hear its parent's notes, but a parent's claim or edit is nothing to steer clear of.
    fn may_hear(&self, mark: &Mark) -> bool {
        match mark {
            Mark::Trace(_) => !self.is_own(mark) || self.is_forgotten(mark),
            _ => self.may_stop(mark),
        }
    }

    pub(super) fn is_own(&self, mark: &Mark) -> bool {
        self.observation.actor.holder.is(&mark.holder())
    }

    fn is_forgotten(&self, mark: &Mark) -> bool {
        matches!(mark, Mark::Trace(_))
            && self.is_own(mark)
            && self.observation.conversation.has_forgotten(mark)
    }
}
