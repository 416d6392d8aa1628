//! What one conversation has been shown, and whether its model has read that yet.
//!
//! Something is seen only when it was in a text, the text was printed, and the model has had a turn
//! since. The state is the sum of its records, so that several processes can add to it at once.

mod records;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) use self::records::{Delivery, Record, Refusal};
use super::{
    event::{Ancestor, Call, TurnSignal},
    mark::Mark,
};
use crate::base::time::{MINUTE, Millis};

/// Should boundaries stop coming, the same call goes through after this long. No message's calls are so far apart.
const LONGEST_MESSAGE: Millis = 10 * MINUTE;

/// How many subjects, and how many files, `trim` keeps.
const KEPT: usize = 1500;

/// Something that an agent is told once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct NoticeId(u64, Millis);

impl NoticeId {
    /// The subject of a text that has only the start of this one's.
    pub(crate) fn in_part(self) -> Self {
        Self(!self.0, self.1)
    }

    /// The first part names the sort, so that two sorts never clash.
    pub(crate) fn of(parts: &[&str]) -> Self {
        Self(parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part.as_bytes(), seed)), 0)
    }

    /// That the store could not be read. It is unseen again once the store has answered.
    pub(crate) fn outage() -> Self {
        Self::of(&["unchecked"])
    }

    /// For something that changes, such as a footprint, and may be worth telling again.
    pub(crate) fn in_version(self, changed_at: Millis) -> Self {
        Self(self.0, changed_at)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Unseen,
    /// It was printed, but the model has not had a turn since.
    Printed,
    Seen,
}

/// Whether the client says when the model has had a turn.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Boundaries {
    #[default]
    Absent,
    /// Its settings promise so, but none has come yet.
    Expected,
    Confirmed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Shown {
    version: Millis,
    step: u64,
    revision: i64,
    is_read: bool,
    refusals: u8,
    /// The id of the call whose read first brought it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    read_by: Option<u64>,
}

/// A file that the agent has read or edited.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct View {
    step: u64,
    revision: i64,
    /// The step of its latest read, or else of its first edit.
    read_step: u64,
    /// The revision of a briefing on it that had no room for everything.
    cut_at: i64,
    /// That briefing came with a read of some lines only.
    #[serde(default)]
    was_ranged: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conversation {
    /// Counts the deliveries.
    step: u64,
    has_begun: bool,
    /// `None` until the client has made them known.
    ancestors: Option<Vec<Ancestor>>,
    boundaries: Boundaries,
    /// The model's latest message, for clients that name it.
    message: Option<String>,
    shown: HashMap<u64, Shown>,
    files: HashMap<String, View>,
    /// The latest is last, each with its step.
    refusals: Vec<(u64, Refusal)>,
    /// The store's revision at the latest event that read it.
    revision: i64,
    news_up_to: i64,
    /// The revision at its latest end, should it be resumed.
    ended_at: i64,
    /// The model has forgotten the notes that it left itself up to this revision.
    forgot_up_to: i64,

    awaits_opening: bool,
    opening: Option<NoticeId>,
}

impl Conversation {
    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(crate) fn ancestors(&self) -> Option<&[Ancestor]> {
        self.ancestors.as_deref()
    }

    pub(crate) fn awaits_opening(&self) -> bool {
        self.awaits_opening
    }

    pub(crate) fn has_forgotten(&self, own_note: &Mark) -> bool {
        own_note.seq() <= self.forgot_up_to
    }

    /// Whether this opening was given a moment ago. A client that has both our plugin and `init`'s
    /// hooks sends each event twice.
    pub(crate) fn has_just_had(&self, NoticeId(id, at): NoticeId) -> bool {
        const TWIN_EVENTS: Millis = 2000;
        self.opening.is_some_and(|NoticeId(earlier, then)| earlier == id && (at - then).abs() <= TWIN_EVENTS)
    }

    pub(crate) fn status(&self, NoticeId(id, _): NoticeId) -> Status {
        match self.shown.get(&id) {
            None => Status::Unseen,
            Some(shown) if shown.is_read => Status::Seen,
            Some(_) => Status::Printed,
        }
    }

    /// A further edit is news again to an agent that has read the file since it heard of the last.
    pub(crate) fn status_of(&self, mark: &Mark) -> Status {
        if mark.edit_subject().is_some_and(|edit| self.status(edit) == Status::Seen) {
            return Status::Seen;
        }
        let subject @ NoticeId(id, version) = mark.subject();
        let is_outdated =
            |(shown, view): (&Shown, &View)| version > shown.version && view.read_step >= shown.step;
        if self.shown.get(&id).zip(self.files.get(mark.area().key())).is_some_and(is_outdated) {
            return Status::Unseen;
        }
        self.status(subject)
    }

    /// The store's revision when this was printed.
    pub(crate) fn printed_at(&self, NoticeId(id, _): NoticeId) -> i64 {
        self.shown.get(&id).map_or(0, |shown| shown.revision)
    }

    /// The keys of the files that it read or edited, each with the revision at which it last did.
    pub(crate) fn viewed(&self) -> impl Iterator<Item = (&str, i64)> {
        self.files.iter().map(|(key, view)| (key.as_str(), view.revision))
    }

    /// What a read of some lines left out still comes with a read of the whole file.
    pub(crate) fn cut_at(&self, key: &str, is_ranged: bool) -> i64 {
        self.files.get(key).filter(|view| is_ranged || !view.was_ranged).map_or(0, |view| view.cut_at)
    }

    pub(crate) fn news_up_to(&self) -> i64 {
        self.news_up_to
    }

    pub(crate) fn ended_at(&self) -> i64 {
        self.ended_at
    }

    /// Only a store that was deleted and made again goes backwards. Its revisions then say nothing of the old ones.
    pub(crate) fn is_of_another_store(&self, revision: i64) -> bool {
        revision < self.revision
    }

    fn latest_refusal(&self, call: &Call) -> Option<&(u64, Refusal)> {
        self.refusals.iter().rfind(|(_, refusal)| refusal.call.input == call.input)
    }

    /// Whether a second hook is asking about a call that the first has just refused.
    pub(crate) fn has_just_refused(&self, call: &Call) -> bool {
        call.id.is_some()
            && self.refusals.iter().any(|(_, refusal)| refusal.call == *call && self.is_unread(refusal))
    }

    /// The revision up to which marks that found no room in a refusal of this call let it through.
    pub(crate) fn excuses_up_to(&self, call: &Call) -> i64 {
        self.latest_refusal(call).map_or(0, |(_, refusal)| refusal.excuses_up_to)
    }

    /// What a client's signal shows of the model's turns, if it shows anything new.
    pub(crate) fn turn_in(&self, signal: &TurnSignal) -> Option<Record> {
        match signal {
            TurnSignal::Within(message) if self.message.as_ref() != Some(message) => {
                Some(Record::Turn { is_boundary: true, message: Some(message.clone()) })
            }
            TurnSignal::Boundary if self.boundaries != Boundaries::Confirmed || self.has_unread() => {
                Some(Record::Turn { is_boundary: true, message: None })
            }
            TurnSignal::Prompt if self.has_unread() => {
                Some(Record::Turn { is_boundary: false, message: None })
            }
            _ => None,
        }
    }

    /// Where no boundary can be relied on, a refused call that comes again shows that the model has had a turn.
    pub(crate) fn repeat_in(&self, call: &Call, is_before: bool, now: Millis) -> Option<Record> {
        let (step, refusal) =
            self.latest_refusal(call).filter(|_| !(is_before && self.has_just_refused(call)))?;
        let is_proof = self.boundaries != Boundaries::Confirmed || now - refusal.at > LONGEST_MESSAGE;
        (is_proof && self.is_unread(refusal)).then_some(Record::Repeated { step: *step })
    }

    /// An edit that reads its file first, under its own id, was made before the model heard what that read brought.
    pub(crate) fn unheard_before(&self, edit: &Call) -> Option<Record> {
        let call = edit.id.filter(|id| self.shown.values().any(|shown| shown.read_by == Some(*id)))?;
        Some(Record::Unheard { call })
    }

    fn has_unread(&self) -> bool {
        self.shown.values().any(|shown| !shown.is_read)
    }

    fn is_unread(&self, refusal: &Refusal) -> bool {
        refusal.over.iter().any(|subject| self.status(*subject) == Status::Printed)
    }

    /// Drops the oldest of what it holds, which costs a repeat or the news of a file long left.
    pub(crate) fn trim(&mut self) {
        keep_latest(&mut self.shown, KEPT, |shown| shown.step);
        keep_latest(&mut self.files, KEPT, |view| view.step);
    }

    /// What a server needs for a verdict, in some tens of kilobytes.
    pub(crate) fn latest_part(&self) -> Self {
        let mut part = Self { refusals: Vec::new(), ..self.clone() };
        keep_latest(&mut part.shown, 150, |shown| shown.step);
        keep_latest(&mut part.files, 300, |view| view.step);
        part
    }
}

fn keep_latest<K: Eq + std::hash::Hash, V>(map: &mut HashMap<K, V>, most: usize, step: fn(&V) -> u64) {
    let mut entries = Vec::from_iter(map.drain());
    entries.sort_unstable_by_key(|(_, value)| std::cmp::Reverse(step(value)));
    map.extend(entries.into_iter().take(most));
}
