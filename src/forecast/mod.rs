//! What will happen when branches are merged.
//!
//! A [`Forecast`] knows the branches of a repository, and which of them have landed. A [`Snapshot`] is one of them
//! as it stands: a commit, a worktree or another machine's patches. [`compare`] takes two snapshots, and gives
//! the findings and what it could not check. Each kind of finding has a file in `kinds/`.

mod blame;
mod branches;
mod changed_lines;
mod compare;
mod excerpt;
mod file_merge;
mod finding;
mod history_of_notes;
mod incomplete;
mod kinds;
mod merge_base;
mod merge_input;
mod merge_note;
mod moves;
mod order;
mod overview;
mod panes;
mod peers;
mod readiness;
mod search;
mod snapshot;
mod summaries;
mod text_merge;
mod work;

use std::{collections::BTreeMap, rc::Rc};

pub(crate) use self::{
    blame::causes,
    branches::{Branch, Caveat, Party, Role},
    compare::{Comparison, Question, compare},
    excerpt::{Row, RowPlace, excerpt},
    finding::{Detail, Finding, Kind},
    history_of_notes::{PastMoves, lines_just_changed},
    incomplete::{Checked, Incomplete},
    kinds::{
        conflict::{Conflict, ConflictKind, Removed},
        markers,
        namesakes::Twins,
        number::{SequencePlace, TakenNumber, sequence_folders},
        overlap::Overlap,
        undone::{Resolution, Undone, WayBack, is_declared},
        uses::{BrokenUse, UseChange},
    },
    merge_note::MergeNote,
    overview::Overview,
    panes::{Pane, panes},
    readiness::{BranchState, Readiness, Update},
    snapshot::Snapshot,
    work::{Extent, FileChange, Work},
};
use self::{branches::BranchIndex, changed_lines::ChangedLines, summaries::Summaries};
use crate::{
    base::time::Millis,
    code::{
        self, Function,
        content::Content,
        diff::{self, Diff, Hunk},
    },
    git::{BranchName, CommitId, Entry, Memo, RepoPath, Repository},
    project::{config::Config, sharing::Host},
};

/// One look at the branches of a repository. It remembers what it has read, so make another for a later event.
pub(crate) struct Forecast {
    pub(crate) repo: Rc<Repository>,
    pub(crate) config: Config,
    pub(crate) now: Millis,
    host: Host,
    index: BranchIndex,
    /// Why some branches are missing from the index, or are known only in part.
    incomplete: Vec<Incomplete>,
    memos: Memos,
}

/// Many pairs of branches share the same versions of a file, so what follows from those is worked out once.
#[derive(Default)]
struct Memos {
    hunks: Memo<[Option<Entry>; 2], Option<Rc<[Hunk]>>>,
    functions: Memo<Option<Entry>, Rc<[Function]>>,
    changed_lines: Memo<[Option<Entry>; 2], Rc<ChangedLines>>,
    file_summaries: Memo<(RepoPath, [Option<Entry>; 2]), code::Summary>,
    /// What a revision of a file leaves of a name that it removes.
    remains: Memo<u64, code::Remains>,
    summaries: Memo<u64, Rc<Summaries>>,
    remote_refs: Memo<(), Rc<BTreeMap<BranchName, CommitId>>>,
}

impl Forecast {
    /// Knows the default branch and the local ones. Of remote branches it knows what earlier looks have worked
    /// out, until `add_remote_branches`.
    pub(crate) fn open(repo: Rc<Repository>, config: Config, now: Millis) -> Checked<Self> {
        let mut forecast =
            Self { host: Host::of(Some(&repo.git)), config, now, ..Self::without_branches(repo) };
        forecast.load_index()?;
        Ok(forecast)
    }

    /// For questions about commits and files alone.
    fn without_branches(repo: Rc<Repository>) -> Self {
        let (config, host, index, incomplete, memos) = Default::default();
        Self { repo, config, now: 0, host, index, incomplete, memos }
    }

    /// What is missing from every answer of this forecast.
    pub(crate) fn incomplete(&self) -> &[Incomplete] {
        &self.incomplete
    }

    pub(crate) fn admit_incomplete(&mut self, reason: Incomplete) {
        if !self.incomplete.contains(&reason) {
            self.incomplete.push(reason);
        }
    }

    /// The changes between two versions of a file, whose contents are given. There are none unless both are text.
    fn diff<'a>(&self, versions: [Option<Entry>; 2], contents: [&'a Content; 2]) -> Option<Diff<'a>> {
        let [before, after] = [contents[0].text()?, contents[1].text()?];
        Some(match self.memos.hunks.get(&versions).flatten() {
            Some(hunks) => Diff::with_hunks(before, after, hunks.to_vec()),
            None => {
                let diff = Diff::new(before, after);
                self.memos.hunks.put(versions, Some(diff.hunks[..].into()));
                diff
            }
        })
    }

    /// The same without the lines, which are read only the first time.
    fn hunks(&self, versions: [Option<Entry>; 2]) -> Checked<Option<Rc<[Hunk]>>> {
        self.memos.hunks.remember(versions, || {
            let contents = [self.repo.content(versions[0])?, self.repo.content(versions[1])?];
            let texts = contents[0].text().zip(contents[1].text());
            Ok(texts.map(|(before, after)| diff::hunks(before, after).into()))
        })
    }

    fn functions(&self, path: &str, version: Option<Entry>) -> Checked<Rc<[Function]>> {
        if code::Language::of(path).is_none() {
            return Ok(Rc::default());
        }
        self.memos.functions.remember(version, || {
            Ok(code::functions(path, self.repo.content(version)?.text().unwrap_or_default()).into())
        })
    }
}
