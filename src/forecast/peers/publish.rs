//! What this clone tells others of its own branches: paths, ids and ranges.

use std::collections::BTreeSet;

use super::patches::patches;
use crate::{
    base::{credential, json},
    forecast::{Branch, Checked, Forecast, Role, Snapshot},
    git::{CommitId, Freshness, RepoPath, TreeChange, stamp},
    notes::shared_branch::{BRANCH_BYTES, FILES_IN_A_BRANCH, NEWEST_COMMITS, SharedBranch, SharedChange},
};

const MOST_PUBLISHED: usize = 100;

impl Forecast {
    /// The branches that are this clone's to publish.
    pub(crate) fn own_branches(&self) -> Vec<&Branch> {
        let is_here = |it: &&Branch| it.role == Role::Local || Some(&it.name) == self.default_branch();
        let mut own =
            Vec::from_iter(self.index.branches.iter().filter(is_here).filter(|it| !self.is_ignored(it)));
        own.sort_by_key(|branch| (branch.worktree.is_none(), branch.has_landed(), -branch.committed_at));
        own.truncate(MOST_PUBLISHED);
        own
    }

    /// A number that changes whenever a ref does. There is none just after a change.
    pub(crate) fn refs_stamp(&self) -> Option<u64> {
        self.index.stamp.digest()
    }

    /// A branch with all that it holds beyond what others can fetch as the default branch. The files that were
    /// `edited` count even if the worktree's last scan is older than that.
    pub(crate) fn shared(
        &self,
        branch: &Branch,
        edited: &[RepoPath],
        freshness: Freshness,
        with_text: bool,
    ) -> Checked<SharedBranch> {
        let snapshot = self.snapshot(branch);
        let mut layered = snapshot.layered_paths(freshness)?;
        layered.extend(edited.iter().filter(|_| snapshot.worktree().is_some()).cloned());
        // Comparing every changed file at every event would be slow, so the outcome is kept while nothing moves.
        let state = snapshot.stamp(&layered).zip(self.refs_stamp()).map(|it| stamp::digest(&(it, with_text)));
        let key = ("shared", &branch.name);
        let kept = self.repo.cache.get::<(u64, String)>(&key).filter(|(earlier, _)| Some(*earlier) == state);
        let mut shared = match kept.and_then(|(_, text)| serde_json::from_str(&text).ok()) {
            Some(shared) => shared,
            None => {
                let shared = self.share(&snapshot, layered, with_text)?;
                state.inspect(|state| self.repo.cache.put(&key, &(state, json::to_text(&shared))));
                shared
            }
        };
        if branch.role != Role::Default && !self.is_recent(shared.changed_at) {
            shared.changes.clear();
        }
        Ok(shared)
    }

    /// The commit from which a branch's published changes count.
    pub(crate) fn shared_base(&self, branch: &Branch) -> Checked<Option<CommitId>> {
        let pushed = self.index.pushed_trunk.map_or_else(|| self.index.trunk.clone(), |tip| vec![tip]);
        let bases = if pushed == branch.standing.against {
            branch.standing.fork.bases.clone()
        } else {
            self.repo.merge_bases(&[branch.tip], &pushed)?
        };
        Ok(bases.first().copied())
    }

    /// The paths under which peers may know a file of ours: its own, and the one that we have moved it from.
    pub(crate) fn shared_names(&self, snapshot: &Snapshot<'_>, paths: &[RepoPath]) -> Checked<Vec<RepoPath>> {
        let Some(base) = self.shared_base(snapshot.branch)? else { return Ok(paths.to_vec()) };
        let mut names = paths.to_vec();
        for path in paths {
            if self.repo.file(base, path)?.is_none() && snapshot.file(path)?.is_some() {
                let mut changed = snapshot.layered_paths(Freshness::Recent)?;
                changed.extend(
                    self.repo.changes(Some(base), snapshot.branch.tip)?.iter().map(|it| it.path.clone()),
                );
                let renames = self.repo.renames(&self.changes_among(snapshot, base, changed)?, |_| true)?;
                names.extend(renames.into_iter().filter(|(_, new)| paths.contains(new)).map(|(old, _)| old));
                break;
            }
        }
        Ok(names)
    }

    fn share(
        &self,
        snapshot: &Snapshot<'_>,
        layered: BTreeSet<RepoPath>,
        with_text: bool,
    ) -> Checked<SharedBranch> {
        let (branch, repo) = (snapshot.branch, &self.repo);
        // Only a worktree names the trunk, or every branch would be published again after each fetch.
        let trunk = self.index.pushed_trunk.filter(|_| branch.worktree.is_some());
        let mut shared = SharedBranch {
            name: branch.name.to_string(),
            place: self.place_of(branch).unwrap_or_default(),
            committed_at: branch.committed_at,
            changed_at: branch.committed_at,
            trunk: trunk
                .map(|tip| repo.commit(tip).map(|it| (tip.to_string(), it.committed_at)))
                .transpose()?,
            ..SharedBranch::default()
        };
        let Some(base) = self.shared_base(branch)? else {
            return Ok(SharedBranch { is_cut: true, ..shared });
        };

        let mut paths = layered.clone();
        if branch.is_trunk {
            paths.extend(repo.changes(Some(base), branch.tip)?.iter().map(|change| change.path.clone()));
        } else if !branch.has_landed() {
            paths.extend(snapshot.committed_paths()?);
        }
        // Where not all files fit, those that are being edited matter most.
        let mut paths = Vec::from_iter(paths);
        paths.sort_by_key(|path| (self.config.is_quiet(path), !layered.contains(path)));
        shared.is_cut = paths.len() > FILES_IN_A_BRANCH;
        let changes = self.changes_among(snapshot, base, paths.into_iter().take(FILES_IN_A_BRANCH))?;
        let (renames, mut room) = (repo.renames(&changes, |_| true)?, BRANCH_BYTES);
        for TreeChange { path, before, .. } in &changes {
            let moved_to = renames.iter().find(|(old, _)| old == path).map(|(_, new)| new);
            let present = moved_to.unwrap_or(path);
            let (after, edited_at) =
                (snapshot.file(present)?, snapshot.layered(present)?.and_then(|it| it.edited_at));
            // A new file that nobody has committed may not be meant for others at all.
            let with_text = with_text
                && (edited_at.is_none() || before.is_some())
                && !credential::is_secret_file(present);
            let contents = [repo.content(*before)?, repo.content(after)?];
            let diff = self.diff([*before, after], [&contents[0], &contents[1]]).filter(|_| after.is_some());
            let change = SharedChange {
                base: before.map(|entry| entry.id.to_string()),
                result: after.map(|_| contents[1].digest()),
                moved_to: moved_to.map(RepoPath::to_string),
                patches: diff.map(|diff| patches(&diff, with_text)),
                is_committed: edited_at.is_none(),
            };
            match fitted(path, change, &mut room) {
                Some(change) => drop(shared.changes.insert(path.to_string(), change)),
                None => shared.is_cut = true,
            }
            shared.changed_at = shared.changed_at.max(edited_at.unwrap_or(0));
        }

        if !shared.changes.is_empty() {
            let own = repo.divergence(&[branch.tip], &[base])?;
            let newest =
                repo.first_parents(branch.tip, NEWEST_COMMITS, |commit| own.only_ours.contains(&commit))?;
            shared.commits = newest.iter().chain([&base]).map(CommitId::to_string).collect();
            shared.own_commits = own.only_ours.len();
            shared.is_pushed = self.at_origin(&branch.name)? == Some(branch.tip);
            let subject = self.subject_of(&own.only_ours)?;
            shared.intent = subject.map(|subject| subject.replace('\0', ""));
        }
        Ok(shared)
    }

    fn changes_among(
        &self,
        snapshot: &Snapshot<'_>,
        base: CommitId,
        paths: impl IntoIterator<Item = RepoPath>,
    ) -> Checked<Vec<TreeChange>> {
        let mut changes = Vec::new();
        for path in paths {
            let (before, after) = (self.repo.file(base, &path)?, snapshot.file(&path)?);
            changes.extend((before != after).then_some(TreeChange { path, before, after }));
        }
        Ok(changes)
    }
}

/// The change, if it is valid and there is room. Code may take half of that, so it leaves some for ranges.
fn fitted(path: &str, mut change: SharedChange, room: &mut usize) -> Option<SharedChange> {
    if change.bytes(path) + BRANCH_BYTES / 2 > *room {
        change.patches.iter_mut().flatten().for_each(|patch| patch.text = None);
    }
    change.check(path).ok()?;
    *room = room.checked_sub(change.bytes(path))?;
    Some(change)
}
