//! All that `gather` has found out about one event, as plain data. `decide` reads nothing else.

use std::{collections::HashMap, path::PathBuf};

use super::{
    memory::{Awaited, Memory},
    state::{Rewrite, Wish},
    words::commands::{HistoryHarm, HistoryWarning, Loss, Owner, Warning},
};
use crate::{
    base::{credential::Screened, time::Millis},
    code::diff::ChangeId,
    forecast::{
        Conflict, FileChange, Finding, Incomplete, MergeNote, Overlap, Party, Row, Undone, Update, Work,
    },
    git::{BranchName, CommitId, OperationKind, RepoPath},
    notes::{
        conversation::NoticeId,
        event::TurnSignal,
        mark::Drift,
        observation::{Observation, Verdict},
    },
};

pub(crate) struct Facts {
    /// The time by the clock of the agent's machine.
    pub(crate) now: Millis,
    /// Who acts, what the event is, and what the conversation has been shown.
    pub(crate) observation: Observation<'static>,
    pub(crate) turn: TurnSignal,
    pub(crate) memory: Memory,
    /// Whether a refusal could be recorded. One that is forgotten would be repeated for good.
    pub(crate) can_remember: bool,
    /// There are none if the store could not be read.
    pub(crate) notes: Option<NoteFacts>,
    /// The worktree of the event comes first, and then the others in which the agent has worked.
    pub(crate) branches: Vec<BranchFacts>,
    pub(crate) commands: CommandFacts,
}

/// What the store holds that bears on the event, checked against the disk.
#[derive(Default)]
pub(crate) struct NoteFacts {
    pub(crate) verdict: Verdict,
    /// For each note, by its `seq`, how its file has changed since it was left.
    pub(crate) drifts: HashMap<i64, Drift>,
    /// The areas that the conversation had claimed which this one replaces.
    pub(crate) cleared_claims: Vec<String>,
}

/// What concerns a shell command, and the other agents in the same checkout.
#[derive(Default)]
pub(crate) struct CommandFacts {
    /// The uncommitted work of others that the command would cost.
    pub(crate) warnings: Vec<Warning>,
    pub(crate) history_warnings: Vec<HistoryWarning>,
    /// The first step of the command that could not be checked, and whether it destroys anything.
    pub(crate) unchecked: Option<(&'static str, bool)>,
    /// The command has ended, and git could not say what it changed.
    pub(crate) is_unobserved: bool,
    pub(crate) ended: Option<EndedCommand>,
    pub(crate) made_worktrees: Vec<PathBuf>,
    /// The unfinished edits of active neighbours in the files that a failed command names.
    pub(crate) failed_in: Vec<Loss>,
    /// At a start, the other agents that are active in this checkout.
    pub(crate) neighbours: Vec<Owner>,
    pub(crate) rewrites: Option<Rewrites>,
    /// What a forced push has just dropped, which could not be known before it.
    pub(crate) dropped_by_push: Vec<(HistoryHarm, NoticeId)>,
}

/// How a command ended that does more than look.
pub(crate) struct EndedCommand {
    /// A hash that stays the same when the command is repeated.
    pub(crate) identity: u64,
    pub(crate) has_failed: bool,
}

/// What commands have changed in a worktree since the conversation last looked, other than as anyone's edit.
pub(crate) struct Rewrites {
    pub(crate) root: PathBuf,
    pub(crate) journal_length: u64,
    pub(crate) new: Vec<Rewrite>,
}

/// How the branch of one worktree stands to the others.
#[derive(Default)]
pub(crate) struct BranchFacts {
    pub(crate) root: PathBuf,
    pub(crate) name: BranchName,
    /// The agent stands in another worktree.
    pub(crate) is_visit: bool,
    /// Where the branch left the default one. Bringing that in changes it.
    pub(crate) base: Option<CommitId>,
    pub(crate) update: Option<Update>,
    pub(crate) suggests_merge: bool,
    pub(crate) invites_merge_notes: bool,
    pub(crate) shared_files: Vec<SharedFile>,
    /// The findings of every kind other than conflicts and overlaps.
    pub(crate) findings: Vec<Finding>,
    /// What others do to the files that were read.
    pub(crate) changes: Vec<FileChange>,
    /// At a start, who else is at work, and by how many commits a branch without work is behind.
    pub(crate) at_work: Vec<Work>,
    pub(crate) behind: usize,
    /// The branch has work on top of commits that have landed under other ids.
    pub(crate) builds_on_a_squash: bool,
    /// The merge notes about this branch, each with the branch that holds it.
    pub(crate) notes_about_it: Vec<(BranchName, MergeNote)>,
    pub(crate) progress: Vec<(Awaited, Progress)>,
    pub(crate) wish: Option<Wish>,
    pub(crate) merging: MergeFacts,
    /// Why the default branch, a local branch or a peer could not be compared.
    pub(crate) incomplete: Vec<Incomplete>,
    pub(crate) compared: Vec<BranchName>,
    /// Each branch, remote ones too, whose comparison was not whole, and why.
    pub(crate) left_out: Vec<(BranchName, Incomplete)>,
    /// The stamps of the files, and of the branches, that have been compared. There are none if nothing was watched.
    pub(crate) checked: Option<Vec<(Option<BranchName>, u32)>>,
}

/// A file that the agent and one other branch both change, so that they conflict or meet in a function.
#[derive(Debug, Clone)]
pub(crate) struct SharedFile {
    pub(crate) theirs: Party,
    pub(crate) path: RepoPath,
    pub(crate) is_quiet: bool,
    pub(crate) conflict: Option<Conflict>,
    pub(crate) overlap: Option<Overlap>,
    /// The conflict is not there yet, and would come with the edit that is about to run.
    pub(crate) is_caused_by_edit: bool,
    /// Their changes to the file. They are read only where they may be shown.
    pub(crate) rows: Vec<Row>,
    /// The revision that the agent may be advised to merge, under `suggest_merge`.
    pub(crate) merge: Option<String>,
}

/// What has become of a change that stopped the agent.
pub(crate) enum Progress {
    /// It is committed, and the agent may merge this revision.
    Committed(String),
    Landed,
}

/// What a merge, a rebase or a commit has just done.
#[derive(Default)]
pub(crate) struct MergeFacts {
    pub(crate) stop: Option<StoppedMerge>,
    pub(crate) notes: Vec<MergeNote>,
    /// The two sides of a merge that has ended, and the functions that both changed and git merged without asking.
    pub(crate) overlaps: Option<([CommitId; 2], Vec<FunctionInFile>)>,
    /// The taken numbers, broken uses and doubled names that come of joining the two sides.
    pub(crate) clashes: Vec<Finding>,
    pub(crate) undone: Vec<(RepoPath, Undone)>,
    /// The merge has yet to be committed.
    pub(crate) is_midway: bool,
    /// The files that were just committed with conflict markers, each with the line of the first.
    pub(crate) markers: Vec<(RepoPath, usize)>,
}

pub(crate) struct StoppedMerge {
    pub(crate) kind: OperationKind,
    pub(crate) sides: [CommitId; 2],
    /// Each conflicting file, with the subjects of the commits behind our lines and behind theirs.
    pub(crate) files: Vec<(RepoPath, [Vec<Screened>; 2])>,
}

impl SharedFile {
    /// The functions that both sides change, those that conflict first.
    pub(crate) fn functions(&self) -> impl Iterator<Item = &String> {
        let conflicting =
            self.conflict.iter().flat_map(|it| &it.regions).filter_map(|it| it.function.as_ref());
        conflicting.chain(self.overlap.iter().flat_map(|overlap| &overlap.functions))
    }

    /// All that the other branch does to the file.
    pub(crate) fn their_changes(&self) -> impl Iterator<Item = &ChangeId> {
        let conflicting = self.conflict.iter().flat_map(|it| it.their_changes.iter().chain(it.met_changes()));
        conflicting.chain(self.overlap.iter().flat_map(|overlap| &overlap.their_changes))
    }

    /// The file's name in the base, which stays the same whichever side moves it.
    pub(crate) fn base_path(&self) -> &RepoPath {
        let file = self.conflict.as_ref().map(|it| &it.file).or(self.overlap.as_ref().map(|it| &it.file));
        file.map_or(&self.path, |file| &file.base.path)
    }
}

/// A file, and the name of a function in it.
pub(crate) type FunctionInFile = (RepoPath, String);
