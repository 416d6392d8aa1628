//! The tool calls with which an agent would make a side's changes.

use std::collections::HashMap;

use anyhow::Result;

use super::changes::{Change, Hunk, Version};
use super::judge::Judge;

pub enum Action {
    Edit {
        old: String,
        new: String,
    },
    Write,
    /// Copies in a file that is not text.
    Copy,
    Move,
    Remove,
    SetMode,
}

pub struct Step {
    /// Steps with the same number change the same file, whatever it is called by then.
    pub file: usize,
    pub action: Action,
    /// The path that this step empties.
    pub removed: Option<String>,
    pub written: Option<Written>,
}

/// A whole file, as a step leaves it.
pub struct Written {
    pub path: String,
    pub content: Vec<u8>,
    pub is_executable: bool,
}

impl Step {
    pub fn path(&self) -> &str {
        self.written.as_ref().map(|file| &file.path).or(self.removed.as_ref()).map_or("", String::as_str)
    }
}

pub fn of(judge: &Judge, changes: &[Change]) -> Result<Vec<Step>> {
    let ids: Vec<&str> = changes.iter().flat_map(Change::versions).map(|file| file.blob.as_str()).collect();
    let blobs: HashMap<_, _> = ids.iter().copied().zip(judge.read(&ids)?).collect();
    let content = |file: &Version| blobs[file.blob.as_str()].as_slice();

    let mut changes: Vec<_> = changes.iter().collect();
    // Removals go first and additions last, since a new file or folder may need an old one's name.
    changes.sort_by_key(|change| (change.new.is_some(), change.old.is_none()));
    let mut steps = Vec::new();
    for (file, change) in changes.into_iter().enumerate() {
        let old_path = change.old.as_ref().map(|old| old.path.clone());
        let Some(new) = &change.new else {
            steps.push(Step { file, action: Action::Remove, removed: old_path, written: None });
            continue;
        };
        let was_executable = change.old.as_ref().is_some_and(Version::is_executable);
        let step = |action, content: &[u8], is_executable| {
            let written = Written { path: new.path.clone(), content: content.to_vec(), is_executable };
            Step { file, action, removed: None, written: Some(written) }
        };
        let (before, after) = (change.old.as_ref().map(content), content(new));
        if let Some(before) = before.filter(|_| old_path.as_ref() != Some(&new.path)) {
            steps.push(Step { removed: old_path, ..step(Action::Move, before, was_executable) });
        }
        if before != Some(after) {
            let edits = rewrite(before.unwrap_or_default(), after, &change.hunks);
            steps.extend(edits.into_iter().map(|(action, content)| step(action, &content, was_executable)));
        }
        if was_executable != new.is_executable() {
            steps.push(step(Action::SetMode, after, new.is_executable()));
        }
    }
    Ok(steps)
}

fn as_text(content: &[u8]) -> Option<&str> {
    str::from_utf8(content).ok().filter(|text| !text.contains('\0'))
}

/// The actions that turn one content into another, each with the content that it leaves.
fn rewrite(before: &[u8], after: &[u8], hunks: &[Hunk]) -> Vec<(Action, Vec<u8>)> {
    match as_text(before).zip(as_text(after)) {
        None => vec![(Action::Copy, after.to_vec())],
        Some((old, _)) if old.is_empty() || hunks.is_empty() => vec![(Action::Write, after.to_vec())],
        Some((old, new)) => {
            let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
            hunks.iter().map(|hunk| edit(&old, &new, hunk)).collect()
        }
    }
}

/// The edit for one hunk, once those above it are made. It takes in more lines until it matches only one place.
fn edit(old: &[&str], new: &[&str], hunk: &Hunk) -> (Action, Vec<u8>) {
    let (above, below) = (&new[..hunk.new.start], &old[hunk.old.end..]);
    let around = |middle: &[&str], margin: usize| {
        [&above[above.len().saturating_sub(margin)..], middle, &below[..margin.min(below.len())]]
            .concat()
            .concat()
    };
    let (removed, added) = (&old[hunk.old.clone()], &new[hunk.new.clone()]);
    let before = around(removed, usize::MAX);
    let mut margin = 0;
    while before.find(&around(removed, margin)) != before.rfind(&around(removed, margin)) {
        margin = margin * 2 + 1;
    }
    let action = Action::Edit { old: around(removed, margin), new: around(added, margin) };
    (action, around(added, usize::MAX).into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_edit_matches_one_place_and_together_they_make_the_new_file() {
        let (old, new) = ("a\nx\nb\nx\nc\nx", "a\ny\ny\nb\nx\nc\nz\n");
        let hunks = [Hunk { old: 1..2, new: 1..3 }, Hunk { old: 5..6, new: 6..7 }];
        let mut text = old.to_owned();
        for (action, content) in rewrite(old.as_bytes(), new.as_bytes(), &hunks) {
            let Action::Edit { old, new } = action else { panic!("text is changed by edits") };
            assert_eq!(text.matches(&old).count(), 1, "{old:?}");
            text = text.replace(&old, &new);
            assert_eq!(text.as_bytes(), content);
        }
        assert_eq!(text, new);
    }
}
