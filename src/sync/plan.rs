//! Works out, from both sides, what to send and what to take. It changes neither.
//!
//! A note's text never changes, its decay is that of the latest copy, and a tombstone beats any copy.
//! So the order of syncs makes no difference.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::{format, format::RemoteNotes, screen::NoteScreen};
use crate::{
    base::{error::Result, time::Millis},
    notes::{
        decay::Decay,
        tombstone::{Tombstone, Weakening},
        trace::Trace,
    },
};

/// What a sync did, as its JSON has it.
#[derive(Default, Serialize)]
pub(crate) struct SyncOutcome {
    pub(crate) sent: NoteChanges,
    pub(crate) received: NoteChanges,
    pub(crate) held_back: Vec<HeldBack>,
    /// Sent without the paths or the host's name that they hold here.
    pub(crate) edited: Vec<NamedNote>,
    /// Why parts of what the remote holds were not taken.
    pub(crate) skipped: Vec<String>,
    pub(crate) pinned_elsewhere: Vec<NamedNote>,
    /// These notes stay, because they are pinned here.
    pub(crate) resolved_elsewhere: Vec<NamedNote>,
}

#[derive(Default, Serialize)]
pub(crate) struct NoteChanges {
    pub(crate) added: Vec<NamedNote>,
    pub(crate) updated: Vec<NamedNote>,
    pub(crate) resolved: Vec<NamedNote>,
}

#[derive(Serialize)]
pub(crate) struct NamedNote {
    pub(crate) id: String,
    pub(crate) area: String,
    pub(crate) action: String,
}

/// A note that is held back is listed without its text, which may be the secret.
#[derive(Serialize)]
pub(crate) struct HeldBack {
    pub(crate) id: String,
    pub(crate) area: String,
    pub(crate) reason: String,
}

fn named(note: &Trace) -> NamedNote {
    NamedNote { id: note.id.clone(), area: note.area().to_owned(), action: note.action.clone() }
}

pub(super) struct SyncPlan<'a> {
    screen: &'a NoteScreen,
    now: Millis,
    /// What the remote is to hold.
    pub(super) snapshot: RemoteNotes,
    pub(super) has_news: bool,
    pub(super) notes_to_take: Vec<Trace>,
    pub(super) tombstones_to_take: Vec<Tombstone>,
    pub(super) outcome: SyncOutcome,
    their_tombstones: BTreeMap<String, Tombstone>,
    /// The tombstones that the store has, and need not take unless they change.
    our_tombstones: BTreeMap<String, Tombstone>,
    /// The ids in the snapshot that the store has too.
    shared: HashSet<String>,
    /// When each note that is held back was deposited.
    held_since: HashSet<Millis>,
}

impl<'a> SyncPlan<'a> {
    pub(super) fn new(
        mut snapshot: RemoteNotes,
        tombstones: Vec<Tombstone>,
        screen: &'a NoteScreen,
        now: Millis,
    ) -> Self {
        let their_tombstones = snapshot.tombstones.clone();
        for ours in &tombstones {
            if snapshot.notes.contains_key(&ours.id)
                || their_tombstones.contains_key(&ours.id)
                || screen.allows_id(&ours.id)
            {
                snapshot.add_tombstone(ours.clone());
            }
        }
        Self {
            outcome: SyncOutcome { skipped: std::mem::take(&mut snapshot.skipped), ..SyncOutcome::default() },
            our_tombstones: tombstones.into_iter().map(|it| (it.id.clone(), it)).collect(),
            screen,
            now,
            snapshot,
            their_tombstones,
            has_news: false,
            notes_to_take: Vec::new(),
            tombstones_to_take: Vec::new(),
            shared: HashSet::new(),
            held_since: HashSet::new(),
        }
    }

    /// Takes account of one note of the store.
    pub(super) fn consider(&mut self, ours: &Trace) -> Result<()> {
        if is_ended(&mut self.snapshot.tombstones, ours) {
            if ours.is_pinned() {
                self.outcome.resolved_elsewhere.push(named(ours));
            } else {
                self.our_tombstones.remove(&ours.id);
                self.outcome.received.resolved.push(named(ours));
            }
            return Ok(());
        }
        let Some(theirs) = self.snapshot.notes.get_mut(&ours.id) else { return self.send(ours) };
        self.shared.insert(ours.id.clone());
        if theirs.created_at != ours.created_at {
            self.outcome.skipped.push(format!("{}: another note has that id here", ours.id));
            return Ok(());
        }
        let updated = ours.decay.updated_by(theirs.decay);
        if updated.is_some() {
            self.outcome.received.updated.push(named(ours));
            self.notes_to_take.push(theirs.clone());
        }
        let decay = updated.unwrap_or(ours.decay);
        let is_local = ours.fades_from_arrival() && (theirs.is_pinned() || !ours.is_pinned());
        if decay.is_later_than(theirs.decay) && !is_local && !format::is_in_future(decay.since, self.now) {
            theirs.take_decay(decay);
            self.outcome.sent.updated.push(named(theirs));
        }
        if theirs.is_pinned() && !ours.is_pinned() {
            self.outcome.pinned_elsewhere.push(named(ours));
        }
        Ok(())
    }

    fn send(&mut self, ours: &Trace) -> Result<()> {
        if ours.decay.fades_at() < self.now {
            return Ok(());
        }
        match self.screen.note(ours, self.now) {
            Ok((note, is_edited)) => {
                self.outcome.edited.extend(is_edited.then(|| named(&note)));
                self.outcome.sent.added.push(named(&note));
                self.shared.insert(note.id.clone());
                self.snapshot.notes.insert(note.id.clone(), note);
            }
            Err(reason) => {
                self.held_since.insert(ours.created_at);
                self.outcome.held_back.push(HeldBack {
                    id: ours.id.clone(),
                    area: ours.area().to_owned(),
                    reason,
                });
            }
        }
        format::check_count("the list of notes to send", self.outcome.sent.added.len(), format::MOST_NOTES)
    }

    /// A note whose replacement is held back stays for the others, who would otherwise have neither.
    /// The one ended at the instant at which the other was deposited.
    fn keep_replaced(&mut self) {
        let is_premature = |id: &String, it: &mut Tombstone| {
            self.held_since.contains(&it.ended_at) && !self.their_tombstones.contains_key(id)
        };
        self.shared.extend(self.snapshot.tombstones.extract_if(.., is_premature).map(|(id, _)| id));
    }

    /// Settles the notes that only the remote has, and the tombstones. The remote loses only what had faded or
    /// expired by the `trusted_time`.
    pub(super) fn finish(&mut self, weakenings: &[Weakening], trusted_time: Millis) {
        self.keep_replaced();
        let Self { snapshot, outcome, shared, now, .. } = self;
        for Weakening { id, since, intensity, .. } in weakenings.iter().filter(|it| !shared.contains(&it.id))
        {
            let Some(theirs) = snapshot.notes.get_mut(id) else { continue };
            let decay = Decay { since: *since, intensity: *intensity, is_pinned: false, ..theirs.decay };
            if decay.is_later_than(theirs.decay) {
                theirs.take_decay(decay);
                outcome.sent.updated.push(named(theirs));
            }
        }
        let ended = snapshot.notes.extract_if(.., |_, note| is_ended(&mut snapshot.tombstones, note));
        outcome.sent.resolved.extend(ended.map(|(_, note)| named(&note)));
        // A copy that has just taken a pinned one's place stays for now, so that whoever pinned it can answer.
        let updated: HashSet<&String> = outcome.sent.updated.iter().map(|note| &note.id).collect();
        snapshot
            .notes
            .retain(|id, note| note.decay.strongest_copy_fades_at() >= trusted_time || updated.contains(id));
        snapshot.tombstones.retain(|_, tombstone| tombstone.expires_at >= trusted_time);

        // A note that is pinned elsewhere comes however old it is, so that a person here can agree.
        for note in
            snapshot.notes.values().filter(|note| !shared.contains(&note.id) && note.decay.fades_at() >= *now)
        {
            outcome.received.added.push(named(note));
            outcome.pinned_elsewhere.extend(note.is_pinned().then(|| named(note)));
            self.notes_to_take.push(note.clone());
        }
        let not_in = |known: &BTreeMap<String, Tombstone>, it: &Tombstone| known.get(&it.id) != Some(it);
        self.tombstones_to_take =
            snapshot.tombstones.values().filter(|it| not_in(&self.our_tombstones, it)).cloned().collect();
        self.has_news = !outcome.sent.is_empty()
            || snapshot.tombstones.values().any(|it| not_in(&self.their_tombstones, it));
    }
}

impl NoteChanges {
    pub(crate) fn is_empty(&self) -> bool {
        self.added.is_empty() && self.updated.is_empty() && self.resolved.is_empty()
    }
}

/// Whether a tombstone ends this copy, which it is then made to outlast.
fn is_ended(tombstones: &mut BTreeMap<String, Tombstone>, note: &Trace) -> bool {
    let tombstone = tombstones.get_mut(&note.id).filter(|it| it.is_in_force());
    tombstone.map(|it| *it = it.clone().outlasting(note.decay)).is_some()
}
