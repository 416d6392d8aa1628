//! Which marks a view shows: by kind, agent, tag and text.

use std::collections::HashSet;

use super::{agents::Roster, branches::ListedBranch, view::ViewQuery};
use crate::{
    base::text::fold,
    notes::{
        area::MODULE_SEPARATOR, claim::HeldArea, footprint::Footprint, record::parse_tags,
        trace::SHORT_ID_DIGITS,
    },
    store::engine::TraceRow,
};

pub(super) struct Filter<'a> {
    asked: &'a ViewQuery,
    /// The words searched for, in folded case. Each must be in the area, the text or a tag, or start the id.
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
            && (self.terms.is_empty() || self.has_terms_in_note(trace))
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

    /// A change or a conflict matches through any of its branches, so that the other side stays in sight.
    pub(super) fn matches_work(&self, key: &str, branches: &[&str], roster: &Roster) -> bool {
        self.follows_any(branches, roster)
            && (self.terms.is_empty() || self.has_terms(key, &branches.join(" ")))
    }

    /// A branch is found by its name, its intent or any one of its files.
    pub(super) fn matches_branch(&self, branch: &ListedBranch, roster: &Roster) -> bool {
        let words = format!("{} {}", branch.name, branch.intent.as_deref().unwrap_or_default());
        self.follows_any(&[&branch.name], roster)
            && (self.has_terms("", &words)
                || branch.files.iter().any(|path| self.has_terms(&fold(path), &words)))
    }

    /// Whether someone has asked for this very branch.
    pub(super) fn names(&self, branch: &str) -> bool {
        self.asked.agent == branch
    }

    fn follows_any(&self, branches: &[&str], roster: &Roster) -> bool {
        let is_asked = |branch: &&str| {
            let mut holders = self.labelled.iter().chain(&self.signed);
            self.names(branch) || holders.any(|holder| roster.branch_of(holder) == Some(branch))
        };
        (self.asked.agent.is_empty() || branches.iter().any(is_asked)) && self.asked.tag.is_empty()
    }

    fn has_terms_in_note(&self, note: &TraceRow<'_>) -> bool {
        let action = note.action();
        let (text, id) = action.rsplit_once(' ').unwrap_or_default();
        let tags = parse_tags(&note.tags_json()).join(" #");
        let is_id = matches!(&self.terms[..], [term] if term.len() >= SHORT_ID_DIGITS && id.starts_with(term.as_str()));
        is_id || self.has_terms(&note.key(), &format!("{text} #{tags}"))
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
