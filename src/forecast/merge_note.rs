//! What an author knew about combining two branches, written in a commit message as `Merge-note: BRANCH: TEXT`.
//! It lives in the commit, so it needs no store and reaches every clone.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Branch, Checked, Forecast};
use crate::{
    base::{credential::Screened, text::shorten},
    git::{CommitId, GitResult, Repository},
};

const KEY: &str = "merge-note:";
const LONGEST_TEXT: usize = 1000;
const MOST_IN_A_COMMIT: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MergeNote {
    pub(crate) commit: CommitId,
    /// The branch that it is about, as its author wrote it. It is empty if they named none.
    pub(crate) about: Screened,
    pub(crate) text: Screened,
}

pub(super) fn in_commits(repo: &Repository, commits: &[CommitId]) -> GitResult<Vec<MergeNote>> {
    let mut notes = Vec::new();
    for &commit in commits {
        let note = |(about, text): (String, String)| MergeNote {
            commit,
            about: Screened::new(&about),
            text: Screened::part_of(&text, || shorten(&text, LONGEST_TEXT)),
        };
        notes.extend(parse(&repo.commit(commit)?.message).into_iter().take(MOST_IN_A_COMMIT).map(note));
    }
    Ok(notes)
}

/// Each note's branch and text. A squash indents the messages that it gathers, or makes a list of them, and an
/// editor wraps a long line.
fn parse(message: &str) -> Vec<(String, String)> {
    let (mut notes, mut is_open) = (Vec::<(String, String)>::new(), false);
    for line in message.lines() {
        let line = line.trim_start_matches([' ', '\t', '*', '-', '>', '`']).trim_end();
        let is_trailer =
            line.split_once(": ").is_some_and(|(key, _)| key.contains('-') && !key.contains(' '));
        if let Some(rest) = line.get(KEY.len()..).filter(|_| line[..KEY.len()].eq_ignore_ascii_case(KEY)) {
            let named = rest.trim().split_once(':').filter(|(name, _)| !name.contains(' '));
            let (about, text) = named.unwrap_or(("", rest));
            notes.push((about.trim_matches('`').to_owned(), text.trim().to_owned()));
            is_open = true;
        } else if let Some((_, text)) =
            notes.last_mut().filter(|_| is_open && !line.is_empty() && !is_trailer && !line.starts_with('#'))
        {
            *text = format!("{text} {line}").trim_start().to_owned();
        } else {
            is_open = false;
        }
    }
    notes.retain(|(_, text)| !text.is_empty());
    notes
}

impl Forecast {
    /// The notes that other branches, and the default branch since we left it, have written about ours. Each comes
    /// with the branch that holds it.
    pub(crate) fn notes_about<'a>(&'a self, ours: &'a Branch) -> Vec<(&'a Branch, &'a MergeNote)> {
        let landed = self
            .trunk()
            .into_iter()
            .flat_map(|trunk| ours.standing.trunk_notes.iter().map(move |it| (trunk, it)));
        let waiting =
            self.others(ours).flat_map(|other| other.standing.own_notes.iter().map(move |it| (other, it)));
        let is_own = |note: &MergeNote| ours.standing.own_notes.iter().any(|own| own.text == note.text);
        landed.chain(waiting).filter(|(_, note)| ours.is_called(&note.about) && !is_own(note)).collect()
    }

    /// The notes in a branch's own commits.
    pub(crate) fn notes_of<'a>(&self, branch: &'a Branch) -> &'a [MergeNote] {
        &branch.standing.own_notes
    }

    /// The notes on either side of a merge that are about the other side.
    pub(crate) fn notes_between(&self, tips: [CommitId; 2]) -> Checked<Vec<MergeNote>> {
        let divergence = self.repo.divergence(&tips[..1], &tips[1..])?;
        let (Some(base), mut found) = (divergence.bases.first(), Vec::<MergeNote>::new()) else {
            return Ok(Vec::new());
        };
        for (own, other, other_tip) in [
            (&divergence.only_ours, &divergence.only_theirs, tips[1]),
            (&divergence.only_theirs, &divergence.only_ours, tips[0]),
        ] {
            let other = HashSet::<&CommitId>::from_iter(other);
            for note in in_commits(&self.repo, own)? {
                let is_repeat = found.iter().any(|earlier| earlier.text == note.text);
                if !is_repeat && self.is_about(&note, &other, [*base, other_tip])? {
                    found.push(note);
                }
            }
        }
        Ok(found)
    }

    /// A note whose branch is gone is about the other side if both touch one file.
    fn is_about(
        &self,
        note: &MergeNote,
        other: &HashSet<&CommitId>,
        [base, tip]: [CommitId; 2],
    ) -> Checked<bool> {
        let named = Vec::from_iter(self.index.branches.iter().filter(|branch| branch.is_called(&note.about)));
        let is_among_them = |branch: &&Branch| {
            let landed_by = branch.standing.landing.as_ref().map(|landing| &landing.by);
            [&branch.tip]
                .into_iter()
                .chain(&branch.standing.fork.roots)
                .chain(landed_by)
                .any(|it| other.contains(it))
        };
        // A branch that has just been rebased has none of its old commits, and only its reflog knows them.
        let was_there = |branch: &&Branch| {
            let moves = self.repo.reflog(&self.repo.git, &format!("refs/heads/{}", branch.name));
            moves.is_ok_and(|moves| moves.iter().any(|entry| entry.to == tip))
        };
        // Every branch was once at the commit of the default branch that it started from.
        let is_tip_unlanded = !self.repo.holds(&self.index.trunk, tip)?;
        if named.iter().any(|branch| is_among_them(branch) || (is_tip_unlanded && was_there(branch))) {
            return Ok(true);
        }
        if named.iter().any(|branch| !branch.has_landed() && !branch.is_trunk) {
            return Ok(false);
        }
        // The note may stand in an empty commit, or in one that follows the change.
        let own = self.repo.merge_bases(&[note.commit], &[base])?.first().copied();
        let is_on_trunk = self.repo.holds(&self.index.trunk, note.commit)?;
        let changes = if is_on_trunk {
            self.repo.changes_by(note.commit)?
        } else {
            self.repo.changes(own, note.commit)?
        };
        for change in changes.iter().filter(|change| !self.config.is_quiet(&change.path)) {
            if self.repo.file(base, &change.path)? != self.repo.file(tip, &change.path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_note_is_found_however_a_squash_or_an_editor_has_set_it() {
        let wanted = [("feat/a".to_owned(), "resolve the path first: it may be relative".to_owned())];
        for message in [
            "Back up\n\nMerge-note: feat/a: resolve the path first: it may be relative\n",
            "Squashed:\n\n    Back up\r\n\r\n    merge-note: feat/a: resolve the path first:\r\n    it may be relative\r\n\r\n    More",
            "Back up (#4)\n\n* Merge-Note: `feat/a`: resolve the path first: it may be relative\nSigned-off-by: A <a@example.com>",
        ] {
            assert_eq!(parse(message), wanted, "{message}");
        }
        assert_eq!(parse("Merge-note: keep both: easy"), [(String::new(), "keep both: easy".to_owned())]);
        assert_eq!(parse("Explain the Merge-note: line\n\nMerge-note:\n"), []);
    }
}
