//! Finds what bears on one event of a conversation. It only reads, so no lock can silence it.

use super::{
    Engine, focus,
    gather::Gatherer,
    moves,
    news::NewsQuery,
    shared_branches::{BYTES_IN_A_VERDICT, PeerQuery},
    team::TeamQuery,
    unsaved::Unsaved,
};
use crate::{
    base::{
        error::Result,
        limits::{BRIEFING_TOKENS, FAILURE_TOKENS, OPENING_TOKENS},
        time::Millis,
    },
    notes::{
        actor::AgentStatus,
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
            let question = EventQuestion { observation, unsaved: Unsaved::of(tx, &observation.unsaved)? };
            let verdict = question.answer(tx)?;
            Ok(Verdict { is_read_only: self.is_read_only, ..verdict })
        })
    }
}

pub(super) struct EventQuestion<'a> {
    pub(super) observation: &'a Observation<'a>,
    pub(super) unsaved: Unsaved<'a>,
}

impl EventQuestion<'_> {
    fn answer(&self, tx: &mut Tx<'_>) -> Result<Verdict> {
        let Observation { actor, kind, can_inform, guard, conversation, .. } = self.observation;
        let mut verdict = Verdict { now: tx.now, revision: tx.revision()?, ..Verdict::default() };
        let claims = tx.claims_of_family(&actor.holder);
        if kind.is_end() {
            let standing = claims.rows(tx)?.into_iter().filter(|held| held.stands(verdict.now));
            return Ok(Verdict { released: standing.map(Mark::Claim).collect(), ..verdict });
        }
        // These are asked now and read last, so that they travel with the questions about the files.
        let stored_agent = tx.agent(&actor.holder);
        let wants_news = *can_inform || matches!(kind, EventKind::Before(_));
        let news = if wants_news { NewsQuery::ask(tx, self, verdict.revision) } else { None };
        let peers = self.observation.wants_peers.as_ref().map(|it| PeerQuery::ask(tx, it)).transpose()?;
        let team = self.observation.wants_team.then(|| TeamQuery::ask(tx));

        match kind {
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
        if let Some(news) = news {
            verdict.news = news.read(tx)?;
        }
        let lists = [&verdict.warnings, &verdict.briefing, &verdict.news];
        if let Some(peers) = peers {
            let marks = lists.iter().flat_map(|list| &list.entries).map(|entry| &entry.mark);
            let places = marks.filter_map(|mark| match mark {
                Mark::Footprint(edit) if edit.worktree != actor.worktree => Some(edit.worktree.as_str()),
                _ => None,
            });
            let places = Vec::from_iter(places.filter(|place| !place.is_empty()));
            verdict.peers = peers.read(tx, &places, BYTES_IN_A_VERDICT)?;
        }
        let names_others =
            !verdict.peers.branches.is_empty() || lists.into_iter().any(Gathered::has_footprints);
        if let Some(team) = team.or_else(|| names_others.then(|| TeamQuery::ask(tx))) {
            verdict.team = team.read(tx)?;
        }
        let (claims, stored_agent) = (claims.rows(tx)?, stored_agent.rows(tx)?.pop());
        verdict.wants_report = !claims.is_empty()
            || actor.parents().next().is_some()
            || self.is_out_of_date(stored_agent, tx.now);
        let lost =
            claims.into_iter().filter(|held| !held.taken_by.is_empty() && actor.holder.is(&held.holder));
        verdict.lost = lost
            .filter(|held| conversation.status(held.loss_subject()) == Status::Unseen)
            .map(Mark::Claim)
            .collect();
        Ok(verdict)
    }

    fn is_out_of_date(&self, stored: Option<AgentStatus>, now: Millis) -> bool {
        let actor = &self.observation.actor;
        stored.is_none_or(|known| {
            known.has_ended
                || (&known.branch, &known.worktree) != (&actor.branch, &actor.worktree)
                || !(0..REPORT_EVERY).contains(&(now - known.seen_at))
        })
    }

    /// The marks of an opening do not count as seen: the agent will need them again when it reaches the file.
    fn opening(&self, tx: &mut Tx<'_>) -> Result<Gathered> {
        // An opening that had to wait for an event that can inform may come after a refusal.
        let is_new = |mark: &Mark| {
            self.observation.kind.is_start()
                || self.observation.conversation.status_of(mark) == Status::Unseen
        };
        let (filter, wanted) = (Filter::only_dangers(), |mark: &Mark| self.may_hear(mark) && is_new(mark));
        let mut gatherer = Gatherer::new(&filter, OPENING_TOKENS, &self.unsaved, &wanted);
        let some_move = tx.stalest_moves(1);
        gatherer.inside(tx, &Scope::everything())?;
        gatherer.pinned_on_whole_project(tx)?;
        // Most stores have no move, which saves a question for each danger.
        if !some_move.rows(tx)?.is_empty() {
            moves::add_later_paths(tx, &mut gatherer.gathered.entries)?;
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
        let below = Scope::union(files.iter().filter(|it| it.is_folder).map(|it| Scope::below(&it.area)));
        gatherer.inside(tx, &below)?;
        gatherer.footprints_inside(tx, &below)?;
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

    /// Notes on the lines at hand come even from a file whose other notes have had their turn.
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
