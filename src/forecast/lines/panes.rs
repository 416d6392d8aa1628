//! The code of a conflict, for a person.

use super::Lines;
use crate::forecast::{
    panes::{Pane, panes},
    report::{BrokenUse, Finding},
};

impl Lines {
    /// The line called `name`, the base and the other line, at a conflict that `overview` has found.
    pub(crate) fn panes(&self, name: &str, finding: &Finding) -> Option<[Pane; 3]> {
        // A branch and an upstream that is ahead of it share a name.
        let named = |name: &str| Vec::from_iter(self.visible().filter(|line| line.name == name));
        let (all_ours, all_theirs) = (named(name), named(&finding.with.name));
        let mut pairs = all_ours.iter().flat_map(|ours| all_theirs.iter().map(move |theirs| (ours, theirs)));
        pairs.find_map(|(ours, theirs)| {
            let mut meeting = self.meet(ours, theirs, &finding.path).ok()??;
            (self.narrow(&mut meeting).ok()? && meeting.base == finding.base).then(|| {
                let sides = [&meeting.ours.content, &meeting.theirs.content];
                panes(&meeting.start, sides, &finding.conflict.in_base)
            })
        })
    }

    /// A use, the definition that it needs, and what took that one's place.
    pub(crate) fn panes_of_use(&self, broken: &BrokenUse) -> [Pane; 3] {
        let BrokenUse { path, line, text, defined_in, old, new, .. } = broken;
        let (user, remover) = (self.line(&broken.user.name), self.line(&broken.remover.name));
        let now = |line: Option<_>, path| Some(self.present(line?, path).ok()?.content);
        let forks = [remover, user].into_iter().flatten().flat_map(|line| line.forks());
        let before = forks.filter_map(|fork| self.source.committed(fork, defined_in).ok());
        [
            Pane::at_text(now(user, path), Some(*line), text),
            Pane::at_text(before, None, old),
            new.as_ref().map_or(Pane::Nothing, |new| Pane::at_text(now(remover, defined_in), None, new)),
        ]
    }

    /// How many commits a line has that the default branch lacks.
    pub(crate) fn commits_of(&self, name: &str) -> usize {
        self.line(name).map_or(0, |line| line.far.as_ref().map_or(line.own_commits(), |it| it.own_commits))
    }

    /// The worktrees that this look covers, as a store names them.
    pub(crate) fn places(&self) -> Vec<String> {
        self.visible().filter_map(|line| line.author_of_version(None).place).collect()
    }
}
