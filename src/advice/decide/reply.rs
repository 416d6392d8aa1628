//! An answer in the making. Every rule adds to it, so that one place decides what refuses, what reaches the model
//! and what counts as shown.

use std::path::Path;

use super::Decision;
use crate::{
    advice::{
        facts::Facts,
        memory::{Memory, WorktreeMemory},
        state::Wish,
        words::{
            branches::news::{BEFORE_YOU_FINISH, REPORT_AGAIN},
            wording,
        },
    },
    base::text::without_tags,
    clients::event::Answer,
    notes::{
        area::Area,
        conversation::{Conversation, Delivery, NoticeId, Refusal, Status},
        event::{EventKind, TurnSignal},
        observation::{Guard, Touched},
    },
};

pub(super) struct Reply<'a> {
    pub(super) facts: &'a Facts,
    /// The memory for later events. It is kept only if this answer is printed.
    pub(super) memory: Memory,
    pub(super) delivery: Delivery,
    pub(super) wishes: Vec<(String, Wish)>,
    /// Each footprint that was up for telling, with its latest edit.
    pub(super) edits: Vec<(NoticeId, NoticeId)>,
    said: Vec<String>,
    /// A line that goes before the next thing to be said, if anything is.
    heading: Option<String>,
    /// The first file on which an unread warning holds this call.
    held_on: Option<String>,
    gives_a_reason: bool,
    holds_back: bool,
}

impl<'a> Reply<'a> {
    pub(super) fn new(facts: &'a Facts) -> Self {
        let (kind, ends_turn) =
            (&facts.observation.kind, matches!(facts.turn, TurnSignal::Boundary | TurnSignal::Prompt));
        let mut delivery = Delivery { ends_turn, is_end: kind.is_end(), ..Delivery::default() };
        if let EventKind::After(Touched { read, edited, call, .. }) = kind {
            [delivery.read, delivery.edited] =
                [read, edited].map(|files| files.iter().map(|it| it.area.key().to_owned()).collect());
            delivery.read_by = call.id.filter(|_| !read.is_empty());
            delivery.was_ranged = read.iter().any(|file| file.focus.is_some());
        }
        Self {
            facts,
            memory: facts.memory.clone(),
            delivery,
            wishes: Vec::new(),
            edits: Vec::new(),
            said: Vec::new(),
            heading: None,
            held_on: None,
            gives_a_reason: false,
            holds_back: false,
        }
    }

    pub(super) fn kind(&self) -> &'a EventKind<Touched> {
        &self.facts.observation.kind
    }

    pub(super) fn conversation(&self) -> &'a Conversation {
        &self.facts.observation.conversation
    }

    pub(super) fn memory_of(&mut self, root: &Path) -> &mut WorktreeMemory {
        self.memory.worktrees.entry(root.to_owned()).or_default()
    }

    /// Whether `deny` and `deny_again` refuse the call. Otherwise the first informs, and the second does nothing.
    pub(super) fn can_refuse(&self) -> bool {
        self.may_cost_a_turn() && matches!(self.kind(), EventKind::Before(_))
    }

    pub(super) fn refuses(&self) -> bool {
        self.delivery.refusal.is_some()
    }

    /// Whether what `inform` is given reaches the model. If not, it stays unseen for a later event.
    pub(super) fn is_heard(&self) -> bool {
        self.facts.observation.can_inform || self.refuses()
    }

    /// Whether neither an earlier answer nor this one tells of something.
    pub(super) fn is_unsaid(&self, notice: NoticeId) -> bool {
        self.conversation().status(notice) == Status::Unseen && !self.delivery.shown.contains(&notice)
    }

    pub(super) fn set_heading(&mut self, heading: Option<String>) {
        self.heading = heading;
    }

    /// Says something that stops nothing. An agent that is about to finish is not given another turn for it.
    pub(super) fn inform(&mut self, text: String, notices: Vec<NoticeId>) {
        if self.is_heard() && *self.kind() != EventKind::Finishing {
            self.say(text, notices);
        }
    }

    pub(super) fn inform_once(&mut self, notice: NoticeId, text: impl FnOnce() -> String) {
        if self.is_unsaid(notice) {
            self.inform(text(), vec![notice]);
        }
    }

    /// Says something that the agent must not finish without, even if that takes one more turn.
    pub(super) fn insist(&mut self, text: String, notices: Vec<NoticeId>) {
        if *self.kind() != EventKind::Finishing {
            self.inform(text, notices);
        } else if self.may_cost_a_turn() {
            self.holds_back = true;
            self.say(text, notices);
        }
    }

    /// Refuses the call over a warning that the model should read before it runs.
    pub(super) fn deny(&mut self, text: String, notices: Vec<NoticeId>) {
        if self.can_refuse() {
            self.refusal().over.extend(&notices);
            self.gives_a_reason = true;
        }
        self.inform(text, notices);
    }

    /// Refuses in a few words, over a warning that was printed since the model's last turn.
    pub(super) fn deny_again(&mut self, notice: NoticeId, file: &Area) {
        if self.can_refuse() {
            self.refusal().over.push(notice);
            self.held_on.get_or_insert_with(|| wording::path(file));
        }
    }

    /// Whether a warning is new. One that the model has yet to read refuses this call too.
    pub(super) fn is_new_warning(&mut self, notice: NoticeId, file: &str) -> bool {
        if self.conversation().status(notice) == Status::Printed {
            self.deny_again(notice, &Area::of_file(file));
        }
        self.is_unsaid(notice)
    }

    /// Says something whether or not the event can inform, as an opening does.
    pub(super) fn say(&mut self, text: String, notices: Vec<NoticeId>) {
        if !text.is_empty() {
            self.said.extend(self.heading.take().into_iter().chain([text]));
            self.delivery.shown.extend(notices);
        }
    }

    pub(super) fn refusal(&mut self) -> &mut Refusal {
        let call = self.kind().work().map(|touched| touched.call.clone()).unwrap_or_default();
        self.delivery.refusal.get_or_insert(Refusal {
            call,
            at: self.facts.now,
            excuses_up_to: 0,
            over: Vec::new(),
        })
    }

    pub(super) fn finish(mut self, told_lost: Vec<String>) -> Decision {
        self.edits.retain(|(footprint, _)| self.delivery.shown.contains(footprint));
        self.delivery.shown.extend(self.edits.iter().map(|(_, edit)| *edit));
        if let Some(file) = self.held_on.as_ref().filter(|_| !self.gives_a_reason) {
            self.said.insert(
                0,
                format!("Not applied yet: read the warning on {file} above, then repeat this edit."),
            );
        }
        let text = without_tags(&self.said.join("\n")).into_owned();
        let answer = if text.is_empty() {
            None
        } else if self.refuses() {
            Some(Answer::Refuse(text))
        } else if self.holds_back {
            Some(Answer::HoldBack(format!("{BEFORE_YOU_FINISH}\n{text}\n{REPORT_AGAIN}")))
        } else {
            Some(Answer::Inform(text))
        };
        Decision { answer, delivery: self.delivery, memory: self.memory, told_lost, wishes: self.wishes }
    }

    fn may_cost_a_turn(&self) -> bool {
        self.facts.can_remember && self.facts.observation.guard != Guard::Off
    }
}
