//! Branches, their past, and the stash.

use std::{collections::BTreeMap, fs};

use super::{BranchName, CommitId, Git, GitResult, RepoPath, Repository, objects::unless_missing};

/// Older entries of a reflog are not read.
const NEWEST_ENTRIES: usize = 200;

#[derive(Default)]
pub(crate) struct Refs {
    pub(crate) local: BTreeMap<BranchName, CommitId>,
    pub(crate) remote: BTreeMap<BranchName, CommitId>,
    /// For a local branch, the remote one that it is pulled from.
    pub(crate) upstreams: BTreeMap<BranchName, BranchName>,
    /// The name that origin gives as its default branch.
    pub(crate) origins_head: Option<BranchName>,
}

/// One move of a ref.
pub(crate) struct ReflogEntry {
    pub(crate) to: CommitId,
    /// Such as `commit: Add paging` or `rebase (start): checkout main`.
    pub(crate) message: String,
}

impl ReflogEntry {
    pub(crate) fn is_plain_commit(&self) -> bool {
        ["commit:", "commit (amend)", "commit (initial)"].iter().any(|start| self.message.starts_with(start))
    }
}

pub(crate) struct StashEntry {
    pub(crate) commit: CommitId,
    pub(crate) branch: BranchName,
    pub(crate) subject: String,
}

impl Repository {
    pub(crate) fn refs(&self) -> GitResult<Refs> {
        let format = "--format=%(refname) %(objectname) %(symref) %(upstream)";
        let listed = self.run(&["for-each-ref", format, "refs/heads", "refs/remotes"])?.text();
        let mut refs = Refs::default();
        for line in listed.lines() {
            let [name, id, target, upstream] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
            let Some(id) = CommitId::parse(id) else { continue };
            if name == "refs/remotes/origin/HEAD" {
                refs.origins_head = target.strip_prefix("refs/remotes/origin/").map(BranchName::new);
            } else if !target.is_empty() {
                continue;
            } else if let Some(name) = name.strip_prefix("refs/remotes/") {
                refs.remote.insert(BranchName::new(name), id);
            } else if let Some(name) = name.strip_prefix("refs/heads/").map(BranchName::new) {
                let upstream = upstream.strip_prefix("refs/remotes/").map(BranchName::new);
                refs.upstreams.extend(upstream.map(|upstream| (name.clone(), upstream)));
                refs.local.insert(name, id);
            }
        }
        Ok(refs)
    }

    /// The commit that any revision stands for in a worktree, such as `HEAD~2`, a tag or the start of an id.
    pub(crate) fn resolve(&self, worktree: &Git, revision: &str) -> GitResult<Option<CommitId>> {
        let name = format!("{revision}^{{commit}}");
        let arguments = ["rev-parse", "--verify", "--quiet", "--end-of-options", &name];
        Ok(CommitId::parse(self.run_in(&worktree.root, &arguments)?.text().trim()))
    }

    /// The latest moves of `HEAD` in a worktree, or of a ref such as `refs/heads/fix`. The newest is first.
    pub(crate) fn reflog(&self, worktree: &Git, name: &str) -> GitResult<Vec<ReflogEntry>> {
        let entry =
            |id: &str, message: &str| Some(ReflogEntry { to: CommitId::parse(id)?, message: message.into() });
        if worktree.has_reftable() {
            let most = format!("--max-count={NEWEST_ENTRIES}");
            let arguments =
                ["log", "-g", "--no-show-signature", "--ignore-missing", "--format=%H %gs", &most];
            let listed = self.run_in(&worktree.root, &[&arguments[..], &[name, "--"]].concat())?.text();
            return Ok(listed
                .lines()
                .filter_map(|line| line.split_once(' ').and_then(|it| entry(it.0, it.1)))
                .collect());
        }
        let folder = if name == "HEAD" { &worktree.git_dir } else { &worktree.common_dir };
        let log = RepoPath::new(name).and_then(|name| fs::read(folder.join("logs").join(name)).ok());
        let read = |line: &str| entry(line.split(' ').nth(1)?, line.split_once('\t').unwrap_or_default().1);
        Ok(String::from_utf8_lossy(&log.unwrap_or_default())
            .lines()
            .rev()
            .take(NEWEST_ENTRIES)
            .filter_map(read)
            .collect())
    }

    /// The commits of `other` that a local branch has never held, as far as its reflog tells. The newest is first.
    pub(crate) fn never_held(
        &self,
        branch: &BranchName,
        tip: CommitId,
        other: CommitId,
    ) -> GitResult<Vec<CommitId>> {
        let mut tips = vec![tip];
        for entry in self.reflog(&self.git, &format!("refs/heads/{branch}"))? {
            tips.extend(unless_missing(self.commit(entry.to))?.map(|_| entry.to));
        }
        Ok(self.divergence(&[other], &tips)?.only_ours.clone())
    }

    /// The newest entry is first.
    pub(crate) fn stash(&self) -> GitResult<Vec<StashEntry>> {
        let read = |ReflogEntry { to, message }| {
            let named = message.strip_prefix("WIP on ").or_else(|| message.strip_prefix("On "));
            let (branch, subject) = named.and_then(|it| it.split_once(": ")).unwrap_or(("", &message));
            StashEntry { commit: to, branch: BranchName::new(branch), subject: subject.to_owned() }
        };
        Ok(self.reflog(&self.git, "refs/stash")?.into_iter().map(read).collect())
    }
}
