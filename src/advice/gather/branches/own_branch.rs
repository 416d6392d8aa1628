//! The branch of one worktree, and the questions that hooks and briefings ask about it.

use std::{cmp::Reverse, collections::HashSet, rc::Rc};

use crate::{
    advice::{
        facts::{BranchFacts, SharedFile},
        notices::Rule,
        words::branches::news::MOST_AT_WORK,
    },
    base::time::Millis,
    code::diff::ChangeId,
    forecast::{
        Branch, Checked, Detail, Finding, Forecast, Incomplete, Kind, Party, Question, Role, Snapshot,
        causes, compare, excerpt,
    },
    git::{Freshness, RepoPath, Repository},
    notes::team::Team,
    project::config::Config,
};

/// A read tells of this many branches' changes to one file.
const MOST_ON_A_FILE: usize = 3;

pub(in crate::advice) struct OwnBranch {
    pub(in crate::advice) forecast: Forecast,
    pub(in crate::advice) ours: Branch,
}

impl OwnBranch {
    /// There is none before a worktree's first commit.
    pub(in crate::advice) fn open(repo: Rc<Repository>, now: Millis) -> Checked<Option<Self>> {
        let config = Config::of(&repo.git);
        let forecast = Forecast::open(repo, config, now)?;
        match forecast.own_branch(&forecast.repo.git)? {
            Some(ours) => Ok(Some(Self { forecast, ours })),
            None => forecast.incomplete().first().map_or(Ok(None), |reason| Err(reason.clone())),
        }
    }

    /// The facts that need no comparison.
    pub(in crate::advice) fn facts(&self) -> BranchFacts {
        let (forecast, ours) = (&self.forecast, &self.ours);
        let other_trunk = forecast.trunks().find(|trunk| ours.is_trunk && trunk.name != ours.name);
        let mut update = forecast.update_for(ours);
        update.iter_mut().zip(other_trunk).for_each(|(update, trunk)| update.trunk = trunk.revision());
        BranchFacts {
            root: forecast.repo.git.root.clone(),
            name: ours.name.clone(),
            base: other_trunk.map_or(ours.standing.fork.bases.first().copied(), |trunk| {
                forecast.repo.merge_bases(&[ours.tip], &[trunk.tip]).ok()?.first().copied()
            }),
            update,
            suggests_merge: forecast.config.suggest_merge,
            invites_merge_notes: forecast.config.merge_notes,
            ..BranchFacts::default()
        }
    }

    pub(in crate::advice) fn others(&self, roles: &[Role]) -> impl Iterator<Item = &Branch> {
        self.forecast.others(&self.ours).filter(|other| roles.contains(&other.role))
    }

    /// Adds what `ours` meets in another branch to the facts. Gives whether all could be checked.
    pub(in crate::advice) fn compare(
        &self,
        ours: &Snapshot<'_>,
        other: &Branch,
        question: &Question,
        facts: &mut BranchFacts,
    ) -> bool {
        let theirs = self.forecast.snapshot(other);
        let mut found = compare(ours, &theirs, question);
        found.findings.retain(is_worth_telling);
        if !found.findings.is_empty() && found.unless_incomplete(self.forecast.is_live(other)) == Some(false)
        {
            found.findings.clear();
        }
        if !found.findings.is_empty() && self.is_own_past(other) {
            found.findings.clear();
        }
        let met_by = |ours: &Snapshot<'_>, kinds: &[Kind]| {
            let found = compare(ours, &theirs, &Question { kinds: kinds.to_vec(), ..question.clone() });
            HashSet::from_iter(found.findings.iter().flat_map(met_changes))
        };
        // What the default branch has committed has landed, and meeting it is then the other branch's concern.
        if self.ours.is_trunk && !other.is_trunk && !found.findings.is_empty() {
            let landed = met_by(&ours.committed(), &[Kind::Conflict, Kind::Overlap]);
            found
                .findings
                .retain(|it| !it.ours.is_committed && (it.file().is_none() || has_more(it, &landed)));
        }
        let is_edit =
            ours.edited_paths().next().is_some() && found.findings.iter().any(|it| it.conflict().is_some());
        let before_edit = is_edit.then(|| met_by(&self.forecast.snapshot(&self.ours), &[Kind::Conflict]));
        for finding in found.findings {
            let is_caused = before_edit.as_ref().is_some_and(|earlier| has_more(&finding, earlier));
            facts.add(finding, is_caused);
        }
        if !facts.compared.contains(&other.name) {
            facts.compared.push(other.name.clone());
        }
        found.incomplete.iter().for_each(|reason| facts.leave_out(other, reason.clone()));
        found.incomplete.iter().all(|reason| !reason.may_pass())
    }

    /// Adds what other branches do to some files, whether or not the agent has changed those.
    pub(in crate::advice) fn add_changes(&self, paths: &[RepoPath], roles: &[Role], facts: &mut BranchFacts) {
        let ours = self.forecast.snapshot(&self.ours);
        for path in paths.iter().filter(|path| !self.forecast.config.is_quiet(path)) {
            for other in self.others(roles) {
                let earlier = Vec::from_iter(facts.changes.iter().filter(|change| change.path == *path));
                if earlier.len() == MOST_ON_A_FILE {
                    break;
                }
                // A change that a stack of branches holds is put down to the lowest.
                let is_new = |id: &ChangeId| earlier.iter().all(|change| !change.changes.contains(id));
                match self.forecast.change_to(&ours, &self.forecast.snapshot(other), path) {
                    Ok(change) => facts.changes.extend(change.filter(|it| it.changes.iter().any(is_new))),
                    Err(reason) => facts.leave_out(other, reason),
                }
            }
        }
    }

    /// Adds who else is at work. Remote branches are listed only where there is nobody nearer.
    pub(in crate::advice) fn add_work(
        &self,
        roles: &[Role],
        is_meant: &dyn Fn(&RepoPath) -> bool,
        facts: &mut BranchFacts,
    ) {
        if roles == [Role::Remote] && !facts.at_work.is_empty() {
            return;
        }
        let mut others = Vec::from_iter(self.others(roles));
        others.sort_by_cached_key(|it| {
            (it.worktree.is_none(), Reverse(self.forecast.party(it, None).changed_at))
        });
        let most = facts.at_work.len() + MOST_AT_WORK + 1;
        for other in others {
            if facts.at_work.len() >= most && other.worktree.is_none() {
                break;
            }
            match self.forecast.work_beside(&self.ours, other) {
                Ok(Some(mut work)) => {
                    work.files.retain(is_meant);
                    facts.at_work.extend((!work.files.is_empty()).then_some(work));
                }
                Ok(None) => {}
                Err(reason) => facts.leave_out(other, reason),
            }
        }
        // Peers come last, with the store's answer, and may show that somebody is nearer after all.
        if facts.at_work.iter().any(|work| work.by.role != Role::Remote) {
            facts.at_work.retain(|work| work.by.role != Role::Remote);
        }
        facts.at_work.sort_by_key(|work| Reverse(work.by.changed_at));
    }

    /// Reads the other side's lines, and names a change on the default branch by the commit that made it.
    pub(in crate::advice) fn add_lines(&self, file: &mut SharedFile) -> Checked<()> {
        let details =
            [file.conflict.clone().map(Detail::Conflict), file.overlap.clone().map(Detail::Overlap)];
        let (ours, theirs) = (self.forecast.party(&self.ours, None), &file.theirs);
        let finding = |detail| Finding {
            ours: ours.clone(),
            theirs: theirs.clone(),
            path: file.path.clone(),
            is_quiet: false,
            detail,
        };
        let findings = Vec::from_iter(details.into_iter().flatten().map(finding));
        let findings = Vec::from_iter(&findings);
        file.rows = excerpt(&self.forecast, &findings, 1)?;
        if file.rule() == Rule::Trunk {
            // The default branch's other changes to the file arrive by themselves once it is brought in.
            file.rows.retain(|row| !row.rank.is_elsewhere);
            file.theirs.intent = None;
            causes(&self.forecast, &findings, 1)?.first().inspect(|cause| file.theirs.name_by(cause));
        }
        Ok(())
    }

    /// Whether another branch is only a copy of what ours was before it was rewritten, as a backup is.
    fn is_own_past(&self, other: &Branch) -> bool {
        let repo = &self.forecast.repo;
        let moves = || repo.reflog(&repo.git, &format!("refs/heads/{}", self.ours.name)).unwrap_or_default();
        let is_idle = other.worktree.is_none() && matches!(other.role, Role::Local | Role::Remote);
        is_idle
            && moves().iter().any(|it| {
                it.to == other.tip && ["commit", "rebase"].iter().any(|own| it.message.starts_with(own))
            })
    }

    /// The files of the branch's own commits that have not landed, and the uncommitted ones.
    pub(in crate::advice) fn files(&self, freshness: Freshness) -> Checked<Vec<RepoPath>> {
        let ours = self.forecast.snapshot(&self.ours);
        let committed = if self.ours.has_landed() { Vec::new() } else { ours.committed_paths()? };
        Ok(ours.layered_paths(freshness)?.into_iter().chain(committed).collect())
    }
}

impl BranchFacts {
    pub(in crate::advice) fn admit(&mut self, reason: Incomplete) {
        if !self.incomplete.contains(&reason) {
            self.incomplete.push(reason);
        }
    }

    /// The answer, or else nothing and a record of why.
    pub(in crate::advice) fn unless_incomplete<T>(&mut self, answer: Checked<T>) -> Option<T> {
        answer.map_err(|reason| self.admit(reason)).ok()
    }

    /// Adds to each branch what git cannot tell: whether an agent is there, and what it says it is doing.
    pub(in crate::advice) fn introduce(&mut self, team: &Team) {
        self.parties().for_each(|party| party.introduce(team));
    }

    pub(in crate::advice) fn parties(&mut self) -> impl Iterator<Item = &mut Party> {
        (self.shared_files.iter_mut().map(|file| &mut file.theirs))
            .chain(self.findings.iter_mut().map(|finding| &mut finding.theirs))
            .chain(self.changes.iter_mut().map(|change| &mut change.by))
            .chain(self.at_work.iter_mut().map(|work| &mut work.by))
    }

    /// An agent hears of what went unchecked only if that is nearer than a remote branch.
    fn leave_out(&mut self, other: &Branch, reason: Incomplete) {
        if other.role != Role::Remote {
            self.admit(reason.clone());
        }
        self.left_out.push((other.name.clone(), reason));
    }

    fn add(&mut self, finding: Finding, is_caused_by_edit: bool) {
        if finding.file().is_none() {
            return self.findings.push(finding);
        }
        let Finding { theirs, path, is_quiet, detail, .. } = finding;
        let known = self.shared_files.iter().position(|it| it.theirs.name == theirs.name && it.path == path);
        let at = known.unwrap_or_else(|| {
            let (conflict, overlap, rows, merge) = Default::default();
            self.shared_files.push(SharedFile {
                theirs,
                path,
                is_quiet,
                conflict,
                overlap,
                is_caused_by_edit: false,
                rows,
                merge,
            });
            self.shared_files.len() - 1
        });
        let file = &mut self.shared_files[at];
        match detail {
            Detail::Conflict(conflict) if file.conflict.is_none() => {
                (file.conflict, file.is_caused_by_edit) = (Some(conflict), is_caused_by_edit);
            }
            Detail::Overlap(overlap) => file.overlap = Some(overlap),
            _ => {}
        }
    }
}

/// An overlap with work that has landed is told at the merge, and of two numbers only the later has to change.
fn is_worth_telling(finding: &Finding) -> bool {
    match &finding.detail {
        Detail::Overlap(_) => {
            !finding.is_quiet && !finding.theirs.has_landed() && finding.theirs.role != Role::Remote
        }
        Detail::Number(taken) => taken.is_ours_later,
        Detail::Conflict(_) | Detail::Use(_) | Detail::Duplicate(_) | Detail::Copy(_) => true,
        // These two are asked for after a commit, and told by `merging.rs`.
        Detail::Undone(_) | Detail::Markers { .. } => false,
    }
}

fn met_changes(finding: &Finding) -> Vec<(RepoPath, ChangeId)> {
    let changes = match &finding.detail {
        Detail::Conflict(conflict) => conflict.met_changes().copied().collect(),
        Detail::Overlap(overlap) => overlap.met_changes.clone(),
        _ => Vec::new(),
    };
    changes.into_iter().map(|change| (finding.path.clone(), change)).collect()
}

fn has_more(finding: &Finding, earlier: &HashSet<(RepoPath, ChangeId)>) -> bool {
    met_changes(finding).iter().any(|change| !earlier.contains(change))
}
