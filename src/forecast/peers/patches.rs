//! A change without its code, and the file that another machine can make of it.
//!
//! Stand-ins take the place of the added lines. They differ from every real line and carry the hash of
//! what they stand for, so a merge finds the same conflicts and knows a change by the same id.

use std::ops::Range;

use crate::{
    base::credential,
    code::{
        content::{Content, Withheld},
        diff::{Diff, Hunk, digest},
    },
    forecast::text_merge::stretches,
    notes::shared_branch::{PATCHES_IN_A_FILE, Patch},
};

/// Beyond these in one file, a patch has a single stand-in, since its count is another's word.
const MOST_STAND_INS: usize = 5000;
const MOST_TEXT_BYTES: usize = 16 << 10;

/// The hunks as patches. Where there are too many, the last takes in the rest.
pub(crate) fn patches(diff: &Diff<'_>, with_text: bool) -> Vec<Patch> {
    let mut hunks = diff.hunks.clone();
    if let Some(last) = hunks.split_off(hunks.len().min(PATCHES_IN_A_FILE)).pop()
        && let Some(kept) = hunks.last_mut()
    {
        (kept.before.end, kept.after.end) = (last.before.end, last.after.end);
    }
    let mut room = if with_text { MOST_TEXT_BYTES } else { 0 };
    let patch = |Hunk { before, after }: Hunk| {
        let added = &diff.after[after];
        let text = (room > 0).then(|| String::from_utf8(added.concat()).ok()).flatten();
        let text = text.filter(|text| {
            text.len() <= room && text.lines().all(|line| credential::in_text(line).is_none())
        });
        room -= text.as_ref().map_or(0, String::len);
        Patch { from: before.start, to: before.end, added: added.len(), digest: digest(added), text }
    };
    hunks.into_iter().map(patch).collect()
}

/// Whether one of the hunks makes the very change of the patch.
pub(crate) fn is_among(patch: &Patch, diff: &Diff<'_>, hunks: &[Hunk]) -> bool {
    let is_same = |hunk: &Hunk| {
        hunk.before == (patch.from..patch.to) && digest(&diff.after[hunk.after.clone()]) == patch.digest
    };
    hunks.iter().any(is_same)
}

/// Carries patches from their base over to another version, to which `onto` leads. Where that changes the
/// same lines otherwise, the patches win. There is no result if they do not fit the base.
pub(crate) fn replay(patches: &[&Patch], onto: &Diff<'_>) -> Option<Content> {
    if patches.last().is_some_and(|last| last.to > onto.before.len()) {
        return None;
    }
    let ranges = Vec::from_iter(patches.iter().map(|it| Hunk { before: it.from..it.to, after: 0..0 }));
    let (mut text, mut copied, mut room) = (Vec::new(), 0, MOST_STAND_INS);
    let mut replace = |range: &Range<usize>, added: &[u8]| {
        text.extend(onto.before[copied..range.start].concat());
        text.extend(added);
        copied = range.end;
    };
    for (_, [own, other]) in stretches([&ranges, &onto.hunks]) {
        let (own, other) = (&patches[own], &onto.hunks[other]);
        if own.iter().all(|patch| is_among(patch, onto, other)) {
            other.iter().for_each(|hunk| replace(&hunk.before, &onto.after[hunk.after.clone()].concat()));
        } else {
            own.iter().for_each(|patch| replace(&(patch.from..patch.to), &added_by(patch, &mut room)));
        }
    }
    replace(&(onto.before.len()..onto.before.len()), &[]);
    Some(Content::Text(text.into()))
}

fn added_by(patch: &Patch, room: &mut usize) -> Vec<u8> {
    if let Some(text) = &patch.text {
        return text.clone().into_bytes();
    }
    let count = patch.added.min((*room).max(1));
    *room = room.saturating_sub(count);
    Withheld { digest: patch.digest, count: patch.added as u64 }.stand_in().repeat(count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecast::text_merge::{TextChanges, conflicts};

    /// Replaces, deletes or inserts a few lines. Two such edits are sometimes the same.
    fn edited(base: &[String], random: &mut fastrand::Rng) -> Content {
        let mut lines = base.to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..lines.len() - 2);
            let added = Vec::from_iter((0..random.usize(..3)).map(|count| format!("new {at} {count}\n")));
            lines.splice(at..at + random.usize(..3), added);
        }
        Content::of(lines.concat().as_bytes())
    }

    #[test]
    fn patches_without_code_conflict_where_the_code_does() {
        let lines = Vec::from_iter((0..20).map(|number| format!("line {number}\n")));
        let (base, mut random) = (Content::of(lines.concat().as_bytes()), fastrand::Rng::with_seed(7));
        let mut conflicting = 0;
        for _ in 0..2000 {
            let (ours, theirs) = (edited(&lines, &mut random), edited(&lines, &mut random));
            let diff = Diff::between(&base, &theirs).unwrap();
            let [withheld, shared] = [false, true].map(|with_text| {
                let patches = patches(&diff, with_text);
                replay(&Vec::from_iter(&patches), &Diff::between(&base, &base).unwrap()).unwrap()
            });
            assert_eq!(shared, theirs);
            let [real, of_peer] = [theirs.clone(), withheld].map(|theirs| {
                let sides =
                    [&ours, &theirs].map(|side| TextChanges::all_own(Diff::between(&base, side).unwrap()));
                let found = conflicts(sides.each_ref());
                Vec::from_iter(found.into_iter().map(|it| (it.in_base, it.changes)))
            });
            assert_eq!(real, of_peer);
            conflicting += usize::from(!real.is_empty());
        }
        assert!((500..1500).contains(&conflicting), "{conflicting}");
    }
}
