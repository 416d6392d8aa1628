//! Which marks a view shows: by kind, agent, tag and text.

use std::collections::HashSet;

use super::{agents::Roster, view::ViewQuery};
use crate::{
    base::text::fold,
    notes::{area::MODULE_SEPARATOR, claim::HeldArea, footprint::Footprint, record::parse_tags},
    store::engine::TraceRow,
};

pub(super) struct Filter<'a> {
    asked: &'a ViewQuery,
    /// The words searched for, in folded case. Each must be in the area or the note.
    terms: Vec<String>,
    /// The holders that go by the name asked for, and those that have signed with it.
    labelled: HashSet<String>,
    signed: HashSet<String>,
}

impl<'a> Filter<'a> {
    pub(super) fn new(asked: &'a ViewQuery, roster: &Roster) -> Self {
        let terms = asked.q.split_whitespace().map(fold).collect();
        Self { asked, terms, labelled: roster.called(&asked.agent), signed: HashSet::new() }
    }

    pub(super) fn reads_notes(&self) -> bool {
        !self.terms.is_empty()
    }

    /// A mark's kind is tested apart from the other filters, so that the page can count hidden kinds.
    pub(super) fn shows_kind(&self, kind: &str) -> bool {
        self.asked.kind.is_empty() || self.asked.kind.split(',').any(|wanted| wanted == kind)
    }

    pub(super) fn matches_trace(&mut self, trace: &TraceRow<'_>) -> bool {
        (self.asked.agent.is_empty() || self.is_by_agent(&trace.agent_id(), &trace.holder()))
            && (self.asked.tag.is_empty() || parse_tags(&trace.tags_json()).contains(&self.asked.tag))
            && (self.terms.is_empty() || self.has_terms(&trace.key(), &trace.action()))
    }

    pub(super) fn matches_claim(&mut self, claim: &HeldArea) -> bool {
        (self.asked.agent.is_empty() || self.is_by_agent(&claim.agent_id, &claim.holder.id))
            && self.asked.tag.is_empty()
            && self.has_terms(claim.area.key(), &claim.action)
    }

    /// Call this after matching traces and claims: a footprint has no name, and takes its holder's from them.
    pub(super) fn matches_footprint(&self, footprint: &Footprint) -> bool {
        let holder = &footprint.holder.id;
        (self.asked.agent.is_empty() || self.labelled.contains(holder) || self.signed.contains(holder))
            && self.asked.tag.is_empty()
            && self.has_terms(footprint.area.key(), "")
    }

    /// A change or a conflict matches through any of its lines, so that the other side stays in sight.
    pub(super) fn matches_work(&self, key: &str, lines: &[&str], roster: &Roster) -> bool {
        let is_asked = |line: &&str| {
            let mut holders = self.labelled.iter().chain(&self.signed);
            *line == self.asked.agent || holders.any(|holder| roster.branch_of(holder) == Some(line))
        };
        (self.asked.agent.is_empty() || lines.iter().any(is_asked))
            && self.asked.tag.is_empty()
            && (self.terms.is_empty() || self.has_terms(key, &lines.join(" ")))
    }

    fn is_by_agent(&mut self, name: &str, holder: &str) -> bool {
        if name == self.asked.agent && !self.signed.contains(holder) {
            self.signed.insert(holder.to_owned());
        }
        name == self.asked.agent || self.labelled.contains(holder)
    }

    fn has_terms(&self, key: &str, note: &str) -> bool {
        // A key has no slash at its end, and a folder's name is often typed with one.
        let (area, note) = (key.replace(MODULE_SEPARATOR, "::") + "/", fold(note));
        self.terms.iter().all(|term| area.contains(term.as_str()) || note.contains(term.as_str()))
    }
}
