//! What a worktree has checked out, and what git has stopped in the middle of there.

use std::fs;

use serde::{Deserialize, Serialize};

use super::{BranchName, CommitId, Git, ask, checkout::read_line, process};
use crate::base::budget::Budget;

/// The reftable format keeps this placeholder in `HEAD`.
const IN_REFTABLE: &str = "ref: refs/heads/.invalid";
/// git follows symbolic refs no further.
const DEEPEST_REF: usize = 5;

/// A merge, rebase, pick or revert that has not ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Operation {
    pub(crate) kind: OperationKind,
    /// The commits that are being merged, or the one that is being applied. A rebase between two steps has none.
    pub(crate) incoming: Vec<CommitId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum OperationKind {
    Merge,
    /// `git am` counts as a rebase, without the two commits.
    Rebase {
        from: Option<CommitId>,
        onto: Option<CommitId>,
    },
    Pick,
    Revert,
}

impl Git {
    /// The branch that is checked out or being rebased.
    pub(crate) fn branch(&self) -> Option<BranchName> {
        let head = self.head()?;
        let name = match head.strip_prefix("ref: ") {
            _ if head == IN_REFTABLE => self.ask_reftable(&["symbolic-ref", "--quiet", "HEAD"]),
            name => name.map(|name| self.final_name(name)),
        };
        let name = name.or_else(|| self.in_rebase("head-name"))?;
        name.strip_prefix("refs/heads/").map(BranchName::new)
    }

    pub(crate) fn head_commit(&self) -> Option<CommitId> {
        self.read_ref("HEAD")
    }

    pub(crate) fn operation(&self) -> Option<Operation> {
        let merged = fs::read_to_string(self.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let applying =
            |kind, name: &str| self.read_ref(name).map(|it| Operation { kind, incoming: vec![it] });
        if ["rebase-merge", "rebase-apply"].iter().any(|folder| self.git_dir.join(folder).is_dir()) {
            let [from, onto] = ["orig-head", "onto"].map(|name| CommitId::parse(&self.in_rebase(name)?));
            let incoming = Vec::from_iter(self.read_ref("REBASE_HEAD"));
            Some(Operation { kind: OperationKind::Rebase { from, onto }, incoming })
        } else if !merged.is_empty() {
            let incoming = merged.lines().filter_map(CommitId::parse).collect();
            Some(Operation { kind: OperationKind::Merge, incoming })
        } else {
            applying(OperationKind::Pick, "CHERRY_PICK_HEAD")
                .or_else(|| applying(OperationKind::Revert, "REVERT_HEAD"))
        }
    }

    /// A `git merge --squash` that has yet to be committed. git does not count it as an operation, and its files are
    /// work like any other, but it stops and is resolved as a merge is.
    pub(crate) fn squash(&self) -> Option<Operation> {
        let message = fs::read(self.git_dir.join("SQUASH_MSG")).ok()?;
        let newest = String::from_utf8_lossy(&message)
            .lines()
            .find_map(|line| CommitId::parse(line.strip_prefix("commit ")?))?;
        Some(Operation { kind: OperationKind::Merge, incoming: vec![newest] })
    }

    /// Whether a file is missing only because a sparse checkout leaves it out.
    pub(crate) fn leaves_out(&self, path: &str) -> bool {
        self.git_dir.join("info/sparse-checkout").exists()
            && ask(&self.root, ["--literal-pathspecs", "ls-files", "-t", "--", path])
                .is_some_and(|it| it.starts_with(b"S "))
    }

    /// Whether the refs are in tables, which only git can read.
    pub(super) fn has_reftable(&self) -> bool {
        self.head().is_some_and(|head| head == IN_REFTABLE)
    }

    /// The commit that one of this worktree's own refs, such as `HEAD`, stands for.
    fn read_ref(&self, name: &str) -> Option<CommitId> {
        if self.head()? == IN_REFTABLE {
            return CommitId::parse(&self.ask_reftable(&["rev-parse", "--verify", "--quiet", name])?);
        }
        let value = read_line(&self.git_dir.join(name))?;
        let Some(target) = value.strip_prefix("ref: ").map(|target| self.final_name(target)) else {
            return CommitId::parse(&value);
        };
        let packed = || {
            let listed = fs::read_to_string(self.common_dir.join("packed-refs")).ok()?;
            listed.lines().find_map(|line| Some(line.strip_suffix(&target)?.strip_suffix(' ')?.to_owned()))
        };
        CommitId::parse(&read_line(&self.common_dir.join(&target)).or_else(packed)?)
    }

    /// A branch may itself be a symbolic ref, as an old name that is kept for a new one is.
    fn final_name(&self, name: &str) -> String {
        let target =
            |name: &String| Some(read_line(&self.common_dir.join(name))?.strip_prefix("ref: ")?.to_owned());
        std::iter::successors(Some(name.to_owned()), target).take(DEEPEST_REF).last().unwrap_or_default()
    }

    fn in_rebase(&self, name: &str) -> Option<String> {
        ["rebase-merge", "rebase-apply"].iter().find_map(|it| read_line(&self.git_dir.join(it).join(name)))
    }

    /// A Jujutsu workspace has no `HEAD`, whatever its files are called.
    fn head(&self) -> Option<String> {
        read_line(&self.git_dir.join("HEAD"))
            .filter(|_| self.has_worktree() || self.git_dir.starts_with(&self.common_dir))
    }

    /// The answer is kept until a ref changes, which renames a table. That there is no such ref is kept too.
    fn ask_reftable(&self, question: &[&str]) -> Option<String> {
        let tables = [&self.git_dir, &self.common_dir]
            .map(|folder| fs::read(folder.join("reftable/tables.list")).unwrap_or_default());
        let answer = self.cache().remember(&("reftable", &self.git_dir, tables, question), || {
            let output = process::run(&self.root, question, Budget::starting_now().for_local_work());
            output.map(|output| output.text().trim().to_owned())
        });
        answer.ok().filter(|answer| !answer.is_empty())
    }
}
