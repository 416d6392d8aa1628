//! What one side changes, file by file, in git's own hunks.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result};

use super::judge::Judge;

/// A file before or after a change.
pub struct Version {
    pub path: String,
    pub blob: String,
    pub mode: String,
}

impl Version {
    pub fn is_executable(&self) -> bool {
        self.mode == "100755"
    }
}

/// Lines counted from 0, with their context.
#[derive(Clone)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub struct Change {
    pub old: Option<Version>,
    pub new: Option<Version>,
    pub hunks: Vec<Hunk>,
}

impl Change {
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.old.iter().chain(&self.new)
    }

    pub fn edits(&self) -> usize {
        self.hunks.len().max(1)
    }

    /// False for a link, a submodule, or a name that no tool call could carry.
    pub fn is_plain_file(&self) -> bool {
        self.versions()
            .all(|file| file.mode.starts_with("100") && !file.path.contains(char::REPLACEMENT_CHARACTER))
    }
}

/// The changes from `base` to `side`, or none if they take more than `max_edits`.
pub fn between(judge: &Judge, base: &str, side: &str, max_edits: usize) -> Result<Option<Vec<Change>>> {
    let diff =
        |format: &str| judge.git(&["diff-tree", "-r", "-M", "--full-index", format, base, side]).text();
    let mut changes = parse_raw(&diff("-z")?).context("git diff-tree printed an unknown format")?;
    if changes.len() > max_edits {
        return Ok(None);
    }
    let patch = diff("--patch")?;
    let hunks = hunks_by_blobs(&patch);
    for change in &mut changes {
        if let (Some(old), Some(new)) = (&change.old, &change.new) {
            change.hunks =
                hunks.get(format!("{}..{}", old.blob, new.blob).as_str()).cloned().unwrap_or_default();
        }
    }
    Ok((changes.iter().map(Change::edits).sum::<usize>() <= max_edits).then_some(changes))
}

fn parse_raw(raw: &str) -> Option<Vec<Change>> {
    let mut fields = raw.split_terminator('\0');
    let mut changes = Vec::new();
    while let Some(header) = fields.next() {
        let header: Vec<_> = header.strip_prefix(':')?.split(' ').collect();
        let [old_mode, new_mode, old_blob, new_blob, status] = header[..] else { return None };
        let old_path = fields.next()?;
        let new_path = if status.starts_with('R') { fields.next()? } else { old_path };
        let version = |path: &str, blob: &str, mode: &str| {
            (mode != "000000").then(|| Version { path: path.into(), blob: blob.into(), mode: mode.into() })
        };
        let (old, new) = (version(old_path, old_blob, old_mode), version(new_path, new_blob, new_mode));
        changes.push(Change { old, new, hunks: Vec::new() });
    }
    Some(changes)
}

/// Keyed by `OLD..NEW`, since a patch quotes odd file names but never its blob ids.
fn hunks_by_blobs(patch: &str) -> HashMap<&str, Vec<Hunk>> {
    let files = patch.split("\nindex ").skip(1);
    files
        .filter_map(|file| {
            Some((file.split_whitespace().next()?, file.lines().filter_map(parse_hunk).collect()))
        })
        .collect()
}

fn parse_hunk(line: &str) -> Option<Hunk> {
    let range = |text: &str| {
        let (start, length) = text.get(1..)?.split_once(',').unwrap_or((text.get(1..)?, "1"));
        let start = start.parse::<usize>().ok()?.saturating_sub(1);
        Some(start..start + length.parse::<usize>().ok()?)
    };
    let mut words = line.strip_prefix("@@ ")?.split(' ');
    Some(Hunk { old: range(words.next()?)?, new: range(words.next()?)? })
}
