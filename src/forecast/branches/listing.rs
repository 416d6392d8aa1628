//! Makes branches out of the refs and the worktrees.

use std::collections::{BTreeMap, HashSet};

use super::{Branch, Role};
use crate::git::{BranchName, CommitId, Git, GitResult, Refs, Repository};

/// The default branch's name, if there is such a branch here or at origin.
pub(super) fn default_branch(refs: &Refs, configured: Option<&str>) -> Option<BranchName> {
    let exists = |name: &&str| refs.local.contains_key(*name) || counterpart(refs, name).is_some();
    let configured = configured.map(|name| name.strip_prefix("origin/").unwrap_or(name));
    let names = [configured, refs.origins_head.as_deref(), Some("main"), Some("master")];
    names.into_iter().flatten().find(exists).map(BranchName::new)
}

/// A branch's copy at origin, or else wherever it is pulled from.
pub(super) fn counterpart<'a>(refs: &'a Refs, branch: &str) -> Option<(&'a BranchName, &'a CommitId)> {
    let pulled = || refs.remote.get_key_value(refs.upstreams.get(branch)?);
    refs.remote.get_key_value(&*format!("origin/{branch}")).or_else(pulled)
}

/// Every branch, faded or not, and with nothing known yet of its commits.
pub(super) fn all(repo: &Repository, refs: &Refs, default: Option<&BranchName>) -> GitResult<Vec<Branch>> {
    let mut branches = Vec::new();
    for worktree in repo.git.all_worktrees() {
        branches.extend(checked_out(worktree, refs, &branches));
    }
    let taken = HashSet::<BranchName>::from_iter(branches.iter().map(|branch| branch.name.clone()));
    let idle = refs.local.iter().filter(|(name, _)| !taken.contains(*name));
    branches.extend(idle.map(|(name, tip)| Branch::at(name.clone(), Role::Local, *tip)));

    // Of the local default branch and origin's, the one that holds the other counts, or else both do.
    let pushed = default.and_then(|name| counterpart(refs, name));
    let local = branches.iter_mut().find(|branch| Some(&branch.name) == default);
    let (mut local_counts, mut pushed_counts) = (true, true);
    if let (Some(local), Some((_, pushed))) = (&local, pushed) {
        pushed_counts = !repo.holds(&[local.tip], *pushed)?;
        local_counts = !pushed_counts || !repo.holds(&[*pushed], local.tip)?;
    }
    if let Some(local) = local.filter(|_| local_counts) {
        (local.role, local.is_trunk) = (Role::Default, true);
    }
    if let Some(first) = branches.first_mut().filter(|_| default.is_none()) {
        first.is_trunk = true;
    }
    for (name, tip) in &refs.remote {
        if pushed.is_none_or(|(default, _)| default != name) {
            branches.push(Branch::at(name.clone(), Role::Remote, *tip));
        } else if pushed_counts {
            branches.push(Branch::at(name.clone(), Role::Default, *tip));
        }
    }
    name_detached_worktrees(&mut branches);
    Ok(branches)
}

/// For each remote branch, the local one that it belongs to. A branch that was made from `origin/other` has
/// that as its upstream too, which is why a local namesake comes first.
pub(super) fn owners(refs: &Refs) -> BTreeMap<BranchName, BranchName> {
    let namesakes = refs.local.keys().map(|name| (BranchName::new(format!("origin/{name}")), name.clone()));
    let tracked = refs.upstreams.iter().filter(|(local, upstream)| upstream.without_remote() == &***local);
    let others = refs.upstreams.iter().map(|(local, upstream)| (upstream.clone(), local.clone()));
    others
        .chain(namesakes)
        .chain(tracked.map(|(local, upstream)| (upstream.clone(), local.clone())))
        .collect()
}

/// Whether a local branch holds what its upstream has, or did before it was rewritten and has left out nobody
/// else's work. The upstream is then no branch of its own.
pub(super) fn supersedes(
    repo: &Repository,
    local: (&BranchName, CommitId),
    upstream: (&BranchName, CommitId),
) -> GitResult<bool> {
    let ((name, tip), (upstream_name, upstream)) = (local, upstream);
    let (lacked, own) = (repo.divergence(&[upstream], &[tip])?, repo.commit(tip)?);
    if lacked.only_ours.is_empty() {
        return Ok(true);
    }
    // A branch that only started from another's remote branch rewrites nothing by leaving it.
    if upstream_name.without_remote() != &**name {
        return Ok(false);
    }
    for commit in &lacked.only_ours {
        if ![&own.author_email, &own.committer_email].contains(&&repo.commit(*commit)?.author_email) {
            return Ok(false);
        }
    }
    Ok(repo.never_held(name, tip, upstream)?.is_empty())
}

/// A worktree whose folder is missing counts for its commits alone.
fn checked_out(worktree: Git, refs: &Refs, earlier: &[Branch]) -> Option<Branch> {
    let (branch, operation) = (worktree.branch(), worktree.operation());
    // A rebase moves the branch only at its end, so until then the branch's own commits count.
    let tip =
        branch.as_ref().and_then(|name| refs.local.get(name).copied()).or_else(|| worktree.head_commit())?;
    // A linked worktree's git directory has a name of its own, which its folder may not.
    let label = if worktree.git_dir == worktree.common_dir { &worktree.root } else { &worktree.git_dir };
    let label = label.file_name().unwrap_or_default().to_string_lossy();
    let name = match &branch {
        Some(name) if earlier.iter().all(|other| other.name != *name) => name.clone(),
        Some(name) => BranchName::new(format!("{name}@{label}")),
        None => BranchName::new(format!("{label}@detached")),
    };
    Some(Branch {
        is_detached: branch.as_ref() != Some(&name),
        operation,
        worktree: worktree.has_worktree().then_some(worktree),
        ..Branch::at(name, Role::Local, tip)
    })
}

/// A checkout that is detached at the tip of a branch, as in CI, is that branch and counts once.
fn name_detached_worktrees(branches: &mut Vec<Branch>) {
    for detached in
        Vec::from_iter(branches.iter().filter(|it| it.is_detached).map(|it| (it.name.clone(), it.tip)))
    {
        let is_twin =
            |it: &Branch| it.tip == detached.1 && it.worktree.is_none() && !it.is_trunk && !it.is_detached;
        let Some(twin) = branches.iter().position(is_twin).map(|at| branches.remove(at)) else { continue };
        if let Some(branch) = branches.iter_mut().find(|it| it.name == detached.0) {
            (branch.name, branch.is_detached) = (twin.name, false);
        }
    }
}
