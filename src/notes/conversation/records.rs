//! The records of a conversation's log, and what each one changes.

use serde::{Deserialize, Serialize};

use super::{Boundaries, Conversation, NoticeId, Shown, View};
use crate::{
    base::time::Millis,
    notes::event::{Ancestor, Call},
};

/// Without boundaries, a warning counts as read once it has refused this many calls.
const REFUSALS_WITHOUT_BOUNDARY: u8 = 3;

const KEPT_REFUSALS: usize = 32;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub(crate) call: Call,
    pub(crate) at: Millis,
    /// The agent was promised that the same call goes through, so marks up to this revision that
    /// found no room do not stop it again.
    pub(crate) excuses_up_to: i64,
    /// The warnings that it rests on, whether or not it spelled them out.
    pub(crate) over: Vec<NoticeId>,
}

/// What one answer delivered, and what the event showed of the agent's files.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Delivery {
    /// `None` where the store was not read.
    pub(crate) revision: Option<i64>,
    pub(crate) shown: Vec<NoticeId>,
    /// The model reads this answer before its next call.
    pub(crate) ends_turn: bool,
    pub(crate) refusal: Option<Refusal>,
    /// The keys of files.
    pub(crate) read: Vec<String>,
    pub(crate) edited: Vec<String>,
    /// The id of the call that read them.
    pub(crate) read_by: Option<u64>,
    /// The one file that was read had more notes than fitted.
    pub(crate) was_cut: bool,
    /// Only some of its lines were read.
    pub(crate) was_ranged: bool,
    /// No news is left up to `revision`.
    pub(crate) is_up_to_date: bool,
    /// A subagent's edits become its parent's here.
    pub(crate) is_end: bool,
    pub(crate) opening: Option<NoticeId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Record {
    /// Stands for all earlier records.
    Snapshot(Box<Conversation>),
    Began {
        expects_boundaries: bool,
    },
    Descends(Vec<Ancestor>),
    /// The model has read all that was printed.
    Turn {
        is_boundary: bool,
        message: Option<String>,
    },
    /// A refused call came again, so the model has read what was printed up to that step.
    Repeated {
        step: u64,
    },
    /// What this call's read was told did not reach the model in time.
    Unheard {
        call: u64,
    },
    /// The model has lost what it was shown.
    Forgot,
    /// Changes nothing. That it could be written shows that a refusal will be remembered.
    Refusing,
    Delivered(Delivery),
}

impl Conversation {
    pub(crate) fn apply(&mut self, record: Record) {
        match record {
            Record::Snapshot(whole) => *self = *whole,
            Record::Began { expects_boundaries } => {
                self.has_begun = true;
                self.boundaries = if expects_boundaries { Boundaries::Expected } else { Boundaries::Absent };
            }
            Record::Descends(ancestors) => self.ancestors = Some(ancestors),
            Record::Turn { is_boundary, message } => {
                self.read_up_to(self.step);
                self.message = message.or(self.message.take());
                if is_boundary {
                    self.boundaries = Boundaries::Confirmed;
                }
            }
            Record::Repeated { step } => {
                self.read_up_to(step);
                // The model had a turn, and no boundary came before it.
                self.boundaries = Boundaries::Absent;
            }
            Record::Unheard { call } => self.shown.retain(|_, shown| shown.read_by != Some(call)),
            Record::Forgot => {
                self.shown.clear();
                self.refusals.clear();
                self.files.values_mut().for_each(|view| view.cut_at = 0);
                (self.forgot_up_to, self.awaits_opening) = (i64::MAX, true);
            }
            Record::Refusing => {}
            Record::Delivered(delivery) => self.deliver(delivery),
        }
    }

    fn read_up_to(&mut self, step: u64) {
        self.shown.values_mut().for_each(|shown| shown.is_read |= shown.step <= step);
    }

    fn deliver(&mut self, delivery: Delivery) {
        self.step += 1;
        delivery.revision.inspect(|revision| self.catch_up(*revision));
        let (step, revision, is_blind) = (self.step, self.revision, self.boundaries == Boundaries::Absent);
        let is_read = delivery.ends_turn || (is_blind && delivery.refusal.is_none());
        for NoticeId(id, version) in delivery.shown {
            // Showing it again takes nothing from the model, and gives it nothing that it has not read.
            let is_known = self.shown.get(&id).is_some_and(|shown| shown.is_read && shown.version == version);
            let read_by = delivery.read_by.filter(|_| !self.shown.contains_key(&id));
            self.shown.insert(
                id,
                Shown { version, step, revision, is_read: is_read || is_known, refusals: 0, read_by },
            );
        }
        if let Some(refusal) = delivery.refusal {
            for NoticeId(id, _) in &refusal.over {
                let Some(shown) = self.shown.get_mut(id) else { continue };
                shown.refusals = shown.refusals.saturating_add(1);
                shown.is_read |= is_blind && shown.refusals >= REFUSALS_WITHOUT_BOUNDARY;
            }
            self.refusals.drain(..(self.refusals.len() + 1).saturating_sub(KEPT_REFUSALS));
            self.refusals.push((step, refusal));
        }
        for key in delivery.edited {
            let view = self.files.entry(key).or_insert(View { read_step: step, ..View::default() });
            (view.step, view.revision) = (step, revision);
        }
        for key in delivery.read {
            let view = self.files.entry(key).or_default();
            *view = View {
                step,
                revision,
                read_step: step,
                cut_at: if delivery.was_cut { revision } else { view.cut_at },
                was_ranged: delivery.was_ranged && (view.was_ranged || view.cut_at == 0),
            };
        }

        if delivery.is_end {
            self.ended_at = revision;
        }
        if delivery.is_up_to_date {
            self.news_up_to = revision;
        }
        if delivery.opening.is_some() {
            (self.opening, self.awaits_opening) = (delivery.opening, false);
        }
    }

    fn catch_up(&mut self, revision: i64) {
        self.shown.remove(&NoticeId::outage().0);
        if self.is_of_another_store(revision) {
            self.files.values_mut().for_each(|view| (view.revision, view.cut_at) = (0, 0));
            self.refusals.iter_mut().for_each(|(_, refusal)| refusal.excuses_up_to = 0);
            (self.news_up_to, self.ended_at) = (0, 0);
        }
        (self.revision, self.forgot_up_to) = (revision, self.forgot_up_to.min(revision));
    }
}
