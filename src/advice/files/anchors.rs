//! Anchors a new note in the author's copy of its file, and finds gathered notes in the reader's.

use std::rc::Rc;

use super::{FileState, Files};
use crate::{
    code::content::Content,
    forecast::lines_just_changed,
    git::{CommitId, RepoPath},
    notes::{
        anchor::{Anchor, Code, Condition, LineRange, Located, Passage, Place, Written, overlap},
        area::Area,
        mark::{Bearing, Entry, Gathered, Mark, Relevance},
        observation::File,
        trace::{Trace, TraceType},
    },
};

/// More keys than this would select nearly every note.
const MOST_KEYS: usize = 1000;
const STUB_SHARE: usize = 3;

impl Files<'_> {
    /// Empty where there is no such code, or nothing to keep.
    pub(crate) fn anchor(&mut self, area: &Area, kind: TraceType, head: Option<CommitId>) -> String {
        let anchor = match Place::parse(area.place()) {
            Some(place) => self.code(area).and_then(|code| Passage::at(&place, &code)).map(Anchor::Passage),
            None => self.written(area, kind, head).map(Anchor::File),
        };
        anchor.map(|anchor| anchor.to_text()).unwrap_or_default()
    }

    fn written(&mut self, area: &Area, kind: TraceType, head: Option<CommitId>) -> Option<Written> {
        let changed = self.repo().zip(head).zip(RepoPath::new(area.path())).map(|((repo, head), path)| {
            lines_just_changed(&repo, head, &path, || Some(Content::of(self.code(area)?.text())))
        });
        let changed = changed.unwrap_or_default();
        // Only a danger's place in the opening depends on the rest of the file.
        (!changed.is_empty() || kind == TraceType::Danger)
            .then(|| Some(Written::of(&*self.code(area)?, &changed)))?
    }

    /// Says that the reader is at work on these lines of a file.
    pub(crate) fn focus(&mut self, file: &mut File, lines: Vec<LineRange>) {
        let Some(code) = (!lines.is_empty()).then(|| self.code(&file.area)).flatten() else { return };
        let known = self.focus.entry(file.area.key().to_owned()).or_default();
        known.extend(lines);
        file.focus =
            Some(Some(code.keys_in(known)).filter(|keys| keys.len() <= MOST_KEYS).unwrap_or_default());
    }

    /// The same for a place such as `:42-60` or `::parse`.
    pub(crate) fn focus_on_place(&mut self, file: &mut File, place: &str) {
        let lines = Place::parse(place).and_then(|place| place.lines_in(&*self.code(&file.area)?));
        self.focus(file, Vec::from_iter(lines));
    }

    /// Finds each note's code, and drops those that were gathered only in case they lay on the focus.
    pub(crate) fn place(&mut self, gathered: &mut Gathered) {
        for entry in &mut gathered.entries {
            (entry.located, entry.relevance) = self.find(entry).unwrap_or_default();
            entry.distance = self.distance(entry);
        }
        gathered.entries.retain(|entry| !entry.needs_focus || entry.relevance.is_in_focus());
        super::branches::forget_landed(gathered, self);
    }

    fn distance(&self, entry: &Entry) -> Option<u32> {
        let (focus, located) = (self.focus.get(entry.area().key())?, entry.located.as_ref()?);
        let gap = |at_hand: &LineRange| {
            located.lines.as_ref().map_or(u32::MAX, |lines| {
                lines.start().max(at_hand.start()).saturating_sub(*lines.end().min(at_hand.end()))
            })
        };
        let can_wait = !entry.mark.is_urgent() && !entry.mark.is_pinned();
        focus.iter().map(gap).min().filter(|gap| can_wait && *gap > 0)
    }

    pub(crate) fn find(&mut self, entry: &Entry) -> Option<(Option<Located>, Relevance)> {
        let Mark::Trace(trace) = &entry.mark else { return None };
        if trace.origin.anchor.is_empty() && trace.area.place().is_empty() {
            return None;
        }
        let (area, is_danger) = (entry.area(), entry.mark.is_urgent());
        let focus = self.focus.get(area.key()).cloned().unwrap_or_default();
        let in_focus = |lines: &LineRange| focus.iter().any(|other| overlap(lines, other));
        let place = Place::parse(trace.area.place());
        let Some(anchor) = Anchor::parse(&trace.origin.anchor) else {
            return matches!(place, Some(Place::Lines(lines)) if in_focus(&lines))
                .then_some((None, Relevance::OnFocus));
        };
        match anchor {
            Anchor::File(_) if entry.bearing != Bearing::On && !is_danger => None,
            _ if self.state(area) == FileState::Missing => Some((None, Relevance::Changed)),
            Anchor::Passage(passage) => {
                let located = match self.code_if_changed(trace, area) {
                    Some(code) => passage.locate(place.as_ref(), &*code?),
                    None => passage.as_left(),
                };
                let relevance = match located.condition {
                    _ if located.lines.as_ref().is_some_and(in_focus) => Relevance::OnFocus,
                    Condition::Same => Relevance::Plain,
                    Condition::Changed => Relevance::Changed,
                    Condition::Rewritten => Relevance::Rewritten,
                };
                Some((Some(located), relevance))
            }
            Anchor::File(written) => {
                let code =
                    if focus.is_empty() { self.code_if_changed(trace, area) } else { Some(self.code(area)) };
                let relevance = match code.flatten() {
                    Some(code) if written.lines_in(&code).any(|lines| in_focus(&lines)) => {
                        Relevance::WroteFocus
                    }
                    Some(code) if is_danger && written.is_rewritten_in(&code) => Relevance::Rewritten,
                    _ if is_danger || trace.is_pinned() || !written.knows_lines() => Relevance::Plain,
                    Some(code) if written.lines_in(&code).next().is_none() => Relevance::Overwritten,
                    _ => Relevance::WroteElsewhere,
                };
                Some((None, relevance))
            }
        }
    }

    /// Whether the code that a note is about has left a file that is still there, for the one that it is listed under.
    pub(crate) fn has_code_left(&mut self, old: &Area, entry: &Entry) -> bool {
        let Mark::Trace(trace) = &entry.mark else { return false };
        let (Some(left), Some(new)) = (self.code(old), self.code(entry.area())) else { return false };
        // A file that is left with a small part of the code is a stub, and its notes go with the rest.
        let is_stub = left.text().len() * STUB_SHARE <= new.text().len();
        let place = Place::parse(trace.area.place());
        match Anchor::parse(&trace.origin.anchor) {
            Some(Anchor::Passage(passage)) => {
                let [was, is] = [left, new].map(|code| passage.locate(place.as_ref(), &code));
                is.lines.is_some()
                    && (was.lines.is_none()
                        || (is.condition == Condition::Same && was.condition != Condition::Same))
            }
            Some(Anchor::File(written)) if written.knows_lines() && !is_stub => {
                written.lines_in(&left).next().is_none() && written.lines_in(&new).next().is_some()
            }
            _ => is_stub && self.is_newer_than_note(entry.area(), &trace.origin.head),
        }
    }

    /// A file that stood beside the noted one all along did not take its place, however much code it has.
    fn is_newer_than_note(&mut self, file: &Area, head: &str) -> bool {
        let then =
            self.repo().zip(CommitId::parse(head)).and_then(|(repo, head)| repo.file(head, file.path()).ok());
        then.flatten().is_none()
    }

    /// The inner value is missing where the file is no longer text.
    fn code_if_changed(&mut self, trace: &Trace, area: &Area) -> Option<Option<Rc<Code>>> {
        (self.state(area).fingerprint() != trace.origin.fingerprint).then(|| self.code(area))
    }
}
