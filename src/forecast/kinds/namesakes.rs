//! Code that both sides add: one name twice in one scope, or nearly the same function in two files.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::uses::summaries;
use crate::{
    base::credential::Screened,
    code::{self, Added, Revision, Summary, diff::touch},
    forecast::{
        Checked, Comparison, Detail, Finding,
        file_merge::FileMerge,
        merge_input::{MergeInput, Side},
        text_merge,
    },
    git::RepoPath,
};

/// Two definitions, ours and theirs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Twins {
    pub(crate) names: [String; 2],
    /// The lines at which they start, counted from 1.
    pub(crate) lines: [usize; 2],
    pub(crate) their_path: RepoPath,
    pub(crate) their_heading: Screened,
}

pub(in crate::forecast) fn find_duplicates(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    find(input, found, Summary::may_duplicate, code::duplicates, Detail::Duplicate)
}

pub(in crate::forecast) fn find_copies(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    find(input, found, Summary::may_copy, code::copies, Detail::Copy)
}

fn find(
    input: &MergeInput<'_>,
    found: &mut Comparison,
    may_meet: fn(&Summary, &Summary) -> bool,
    pairs: fn(&Revision<'_>, &Revision<'_>) -> Vec<[Added; 2]>,
    detail: fn(Twins) -> Detail,
) -> Checked<()> {
    let Some([ours, theirs]) = summaries(input)? else { return Ok(()) };
    for (path, summary) in ours.iter() {
        for (their_path, _) in theirs.iter().filter(|(_, other)| may_meet(summary, other)) {
            let paths = [path, their_path];
            for [our, their] in pairs(&input.ours().revision(path)?, &input.theirs().revision(their_path)?) {
                let is_told = |finding: &Finding| match &finding.detail {
                    Detail::Duplicate(twins) => finding.path == *path && twins.names[0] == our.name,
                    _ => false,
                };
                if !found.findings.iter().any(is_told) && are_both_kept(input, paths, [&our, &their])? {
                    let twins = Twins {
                        lines: [our.line, their.line],
                        their_path: their_path.clone(),
                        their_heading: Screened::new(&their.heading),
                        names: [our.name, their.name],
                    };
                    found.findings.push(input.finding(paths, detail(twins))?);
                }
            }
        }
    }
    Ok(())
}

/// Whether a merge would hold both without a word. In one place they are merged as one, or git stops at them.
fn are_both_kept(input: &MergeInput<'_>, paths: [&RepoPath; 2], added: [&Added; 2]) -> Checked<bool> {
    let forecast = input.forecast;
    if paths[0] != paths[1] {
        // A side that has the other's definition too took it from there, as a pick does, or holds both already.
        let has_others = |side: Side<'_>, other: usize| -> Checked<bool> {
            let content = side.snapshot.content(paths[other])?;
            let heading = added[other].heading.as_bytes();
            Ok(memchr::memmem::find(content.text().unwrap_or_default(), heading).is_some())
        };
        return Ok(!has_others(input.ours(), 1)? && !has_others(input.theirs(), 0)?);
    }
    let file = FileMerge::at(input, paths[0], paths)?;
    let contents = file.contents(forecast)?;
    let (Some(ours), Some(theirs)) = (contents.changes(0)?, contents.changes(1)?) else { return Ok(false) };
    let hunks = [&ours.diff.hunks[..], &theirs.diff.hunks[..]];
    let holds = |side: usize, run: &Range<usize>| {
        hunks[side][run.clone()]
            .iter()
            .any(|hunk| touch(&hunk.after, &(added[side].line - 1..added[side].line)))
    };
    Ok(!text_merge::stretches(hunks).iter().any(|(_, runs)| holds(0, &runs[0]) && holds(1, &runs[1])))
}
