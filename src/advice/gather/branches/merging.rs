//! What a command has done to history: a merge or rebase that has stopped or ended, and the changes that it dropped.

use super::own_branch::OwnBranch;
use crate::{
    advice::{
        facts::{MergeFacts, StoppedMerge},
        gather::commands::HistoryChange,
    },
    base::credential::Screened,
    forecast::{
        Branch, Checked, Comparison, Detail, Kind, Question, Resolution, Role, causes, compare, is_declared,
        markers,
    },
    git::{BranchName, CommitId, Freshness, Operation, OperationKind, RepoPath, Untracked},
};

/// A command that makes more merges than this, or stops at more files, is told of the first.
const MOST_MERGES: usize = 4;
const MOST_FILES: usize = 20;
/// A commit of more files than this is searched for markers only by `check`.
const MOST_SEARCHED: usize = 500;

/// Once two sides are one, nothing shows any more that these came from their meeting.
const CLASHES: [Kind; 3] = [Kind::Number, Kind::Use, Kind::Duplicate];

impl OwnBranch {
    /// For any call that changed files while git is in the middle of something.
    pub(super) fn add_stop(
        &self,
        operation: &Operation,
        is_new: bool,
        facts: &mut MergeFacts,
    ) -> Checked<()> {
        let (repo, head) = (&self.forecast.repo, self.ours.tip);
        facts.is_midway = true;
        if let Some(resolution) = Resolution::in_progress(repo, head, operation)? {
            facts.undone.extend(resolution.dropped(&self.forecast.snapshot(&self.ours))?);
        }
        let Some(&incoming) = operation.incoming.first().filter(|_| is_new) else { return Ok(()) };
        let listed = repo.status(&repo.git, &repo.git.root, &[], Untracked::InKnownFolders)?;
        let unmerged =
            Vec::from_iter(listed.into_iter().filter(|it| it.is_unmerged).map(|it| it.path).take(MOST_FILES));
        let whole_sides = match operation.kind {
            OperationKind::Rebase { from: Some(from), onto: Some(onto) } => [onto, from],
            _ => [head, incoming],
        };
        facts.notes.extend(self.forecast.notes_between(whole_sides)?);
        facts.clashes.extend(self.between(whole_sides, Question::new(&CLASHES, Freshness::Known))?.findings);
        if !unmerged.is_empty() {
            let found = self.between(
                [head, incoming],
                Question::new(&[Kind::Conflict], Freshness::Known).about(unmerged.clone()),
            )?;
            let mut files = Vec::new();
            for path in unmerged {
                let findings = Vec::from_iter(found.findings.iter().filter(|finding| finding.path == path));
                let subjects = |side| {
                    Checked::Ok(
                        causes(&self.forecast, &findings, side)?.into_iter().map(|it| it.subject).collect(),
                    )
                };
                let theirs = match operation.kind {
                    OperationKind::Merge => subjects(1)?,
                    _ => vec![Screened::new(&repo.commit(incoming)?.subject())],
                };
                files.push((path.clone(), [subjects(0)?, theirs]));
            }
            facts.stop = Some(StoppedMerge { kind: operation.kind, sides: [head, incoming], files });
        }
        Ok(())
    }

    /// For a command that has moved `HEAD`, or has squashed a branch into the index.
    pub(super) fn add_ends(&self, change: &HistoryChange, facts: &mut MergeFacts) -> Checked<()> {
        let (repo, now) = (&self.forecast.repo, self.forecast.snapshot(&self.ours));
        let (mut merges, mut resolutions) = (Vec::new(), Vec::new());
        for step in &change.moves {
            let is_own_merge =
                step.message.starts_with("commit (merge)") || step.message.contains("Merge made by");
            if let Some(merge) = Resolution::of_merge(repo, step.to)?.filter(|_| is_own_merge) {
                merges.push(merge.sides);
                resolutions.push(merge);
            } else if step.message.contains("(finish): ") {
                merges.extend(self.sides_of_last_rebase()?);
            }
        }
        // A rebase, a pick or a squash leaves no record of its sides, so they come from the hook before the command.
        if let Some((head, operation)) = change.head.zip(change.operation.as_ref()).filter(|_| change.commits)
        {
            // A rebase drops a commit that its resolution has emptied, and `HEAD` then stays where it was.
            let was_emptied = change.moves.is_empty() && self.ours.operation.as_ref() != Some(operation);
            let next = change.moves.last().map(|first| first.to);
            let result = next.filter(|next| repo.commit(*next).is_ok_and(|it| it.parents == [head]));
            if let Some(result) =
                result.or((was_emptied && operation.kind != OperationKind::Merge).then_some(head))
            {
                let resolution = Resolution::in_progress(repo, head, operation)?;
                resolutions.extend(resolution.map(|it| Resolution { result: Some(result), ..it }));
            }
        }
        for squashed in &change.squashed {
            let Some(sides) = change.head.zip(repo.resolve(&repo.git, squashed)?).map(<[CommitId; 2]>::from)
            else {
                continue;
            };
            merges.push(sides);
            if let Some(first) = change.moves.last() {
                resolutions.extend(Resolution::between(repo, sides, Some(first.to))?);
            }
        }

        if let Some(head) = change.head.filter(|_| change.commits && !change.moves.is_empty()) {
            let incoming = change.operation.iter().flat_map(|operation| &operation.incoming);
            self.add_markers(&Vec::from_iter([&head].into_iter().chain(incoming).copied()), facts)?;
        }
        for sides in merges.into_iter().take(MOST_MERGES) {
            facts.notes.extend(self.forecast.notes_between(sides)?);
            let found = self.between(sides, Question::new(&[Kind::Overlap], Freshness::Known))?;
            let (_, functions) = facts.overlaps.get_or_insert((sides, Vec::new()));
            functions.extend(found.findings.into_iter().flat_map(|it| functions_of(it.path, it.detail)));
            // A merge that had stopped was looked at then, and its resolution may have mended what was found.
            if change.operation.is_none() {
                facts
                    .clashes
                    .extend(self.between(sides, Question::new(&CLASHES, Freshness::Known))?.findings);
            }
        }
        for resolution in resolutions.iter().take(MOST_MERGES) {
            let dropped = resolution.dropped(&now)?;
            let commits = Vec::from_iter(resolution.result);
            for (path, undone) in dropped {
                facts.undone.extend((!is_declared(repo, &commits, &path)?).then_some((path, undone)));
            }
        }
        Ok(())
    }

    /// Adds the landed work that the branch's commits would take out of the default branch.
    pub(super) fn add_undone(&self, facts: &mut MergeFacts) -> Checked<()> {
        facts.undone.extend(self.undone_by(&self.ours)?.findings.into_iter().filter_map(
            |it| match it.detail {
                Detail::Undone(undone) => Some((it.path, undone)),
                _ => None,
            },
        ));
        Ok(())
    }

    pub(super) fn undone_by(&self, branch: &Branch) -> Checked<Comparison> {
        let (repo, question) = (&self.forecast.repo, Question::new(&[Kind::Undone], Freshness::Known));
        let between = |landed: &Branch, question: &Question| {
            let [ours, theirs] = [branch, landed].map(|side| self.forecast.snapshot(side).committed());
            whole(compare(&ours, &theirs, question))
        };
        // On the default branch itself, the work that has landed for everyone is what has been pushed.
        let pushed = self.forecast.pushed_trunk().filter(|pushed| branch.is_trunk && *pushed != branch.tip);
        match (pushed, self.forecast.trunk()) {
            (Some(pushed), _) if repo.holds(&[branch.tip], pushed)? => between(
                &Branch::at(BranchName::new(pushed.short()), Role::Default, pushed),
                &question.direct(),
            ),
            (_, Some(trunk)) if !branch.is_trunk && !branch.has_landed() => between(trunk, &question),
            _ => Ok(Comparison::default()),
        }
    }

    /// Adds the markers that `HEAD` has and none of the `earlier` commits, the first of which it follows.
    fn add_markers(&self, earlier: &[CommitId], facts: &mut MergeFacts) -> Checked<()> {
        let repo = &self.forecast.repo;
        for change in repo.changes(Some(earlier[0]), self.ours.tip)?.iter().take(MOST_SEARCHED) {
            let line = markers::first_new_since(repo, &change.path, change.after, earlier)?;
            facts.markers.extend(line.map(|line| (change.path.clone(), line)));
        }
        Ok(())
    }

    /// The branch as it was before its latest rebase, and the commit that it was rebased onto.
    fn sides_of_last_rebase(&self) -> Checked<Option<[CommitId; 2]>> {
        let moves = self.forecast.repo.reflog(&self.forecast.repo.git, "HEAD")?;
        Ok(moves
            .windows(2)
            .find(|pair| pair[0].message.contains("(start): "))
            .map(|pair| [pair[1].to, pair[0].to]))
    }

    fn between(&self, commits: [CommitId; 2], question: Question) -> Checked<Comparison> {
        let [ours, theirs] =
            commits.map(|commit| Branch::at(BranchName::new(commit.short()), Role::Local, commit));
        whole(compare(&self.forecast.snapshot(&ours), &self.forecast.snapshot(&theirs), &question.direct()))
    }
}

/// A reason that will not pass, such as an unrelated history, is admitted where the branches are compared.
fn whole(found: Comparison) -> Checked<Comparison> {
    found.incomplete.iter().find(|reason| reason.may_pass()).cloned().map_or(Ok(found), Err)
}

fn functions_of(path: RepoPath, detail: Detail) -> Vec<(RepoPath, String)> {
    let Detail::Overlap(overlap) = detail else { return Vec::new() };
    overlap.functions.into_iter().map(|function| (path.clone(), function)).collect()
}
