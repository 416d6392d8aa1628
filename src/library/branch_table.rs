//! The table of branches that `status` and the map show: the state of each, and its next step.

use std::{collections::BTreeSet, path::PathBuf};

use crate::{
    PROGRAM,
    advice::words::{branches::update_command, report::first_file},
    base::{
        credential::is_secret_file,
        text::{excerpt, is_invisible, one_line, shell_word},
    },
    forecast::{
        Branch, BranchState, Caveat, Checked, Comparison, Finding, Forecast, Incomplete, Kind, MergeNote,
        Party, Question, Readiness, Role, Snapshot, compare,
    },
    git::{BranchName, Freshness, Git, RepoPath},
    notes::team::Team,
};

pub(crate) struct BranchRow {
    /// Its name, worktree and intent, and whether an agent is active there.
    pub(crate) party: Party,
    pub(crate) state: BranchState,
    /// It counts as landed only because it has yet to make a commit.
    pub(crate) is_fresh: bool,
    /// Why a branch that has landed may still be needed.
    caveat: Option<Caveat>,
    /// Its worktree has files that differ from its commit.
    pub(crate) is_dirty: bool,
    /// One of those files is of a sort that holds secrets.
    has_secret_file: bool,

    /// A merge, rebase, pick or revert has stopped in its worktree.
    pub(crate) is_stopped: bool,
    /// How many of the default branch's commits it lacks.
    pub(crate) behind: usize,
    /// The nearest branch that it builds on and that has not landed.
    pub(crate) parent: Option<BranchName>,
    /// The files of its work that has not landed.
    pub(crate) files: Vec<RepoPath>,
    /// What stands between it and the default branch. It is `ours` in each finding.
    pub(crate) found: Comparison,
    /// Its own merge notes and those about it, each with the branch that holds it.
    pub(crate) merge_notes: Vec<(BranchName, MergeNote)>,
    /// A command to run in its worktree, or in any worktree if it has none.
    pub(crate) next: Option<String>,
}

impl BranchRow {
    /// Why it is in its state, in a sentence.
    pub(crate) fn reason(&self) -> Option<String> {
        let stopping = self.found.findings.iter().filter(|finding| finding.conflict().is_some());
        let files = Vec::from_iter(BTreeSet::from_iter(stopping.map(|finding| finding.path.clone())));
        let fault = self.found.findings.iter().find(|finding| finding.is_fault());
        Some(match (self.state, fault) {
            _ if self.is_stopped => "git has stopped in the middle of a merge or rebase here.".to_owned(),
            _ if self.is_unrelated() => {
                "It has no commit in common with the default branch in this clone.".to_owned()
            }
            (BranchState::Conflicts, _) => format!("git would stop in {}.", first_file(&files)),
            (BranchState::Breaks, Some(fault)) => {
                format!("Found `{}` in {}.", fault.kind_name(), excerpt(&fault.path, 60))
            }
            (BranchState::Breaks, None) => "It could not be checked.".to_owned(),
            (BranchState::Stacked, _) => format!("It waits for {}.", one_line(self.parent.as_ref()?)),
            (BranchState::Uncommitted, _) => format!("It changes {}.", first_file(&self.files)),
            (BranchState::Ready | BranchState::Landed, _) if self.is_dirty => {
                "It also has uncommitted changes.".to_owned()
            }
            (BranchState::Landed, _) if let Some(Caveat::Changed(commit)) = self.caveat => {
                format!(
                    "It landed with changes, in {}. Compare the two before you delete the branch.",
                    commit.short()
                )
            }
            (BranchState::Landed, _) if let Some(Caveat::Reverted(commit)) = self.caveat => {
                format!("Its merge was reverted. To bring its work back, revert {}.", commit.short())
            }
            (BranchState::Ready, _) if self.next.is_some() => {
                "Its first commits have landed already.".to_owned()
            }
            (BranchState::Ready | BranchState::Landed, _) => return None,
        })
    }

    pub(crate) fn is_unrelated(&self) -> bool {
        self.found.incomplete.contains(&Incomplete::NoCommonCommit(self.party.name.clone()))
    }
}

/// A row for each of these branches, the ready ones first and the landed ones last. The default branch and what
/// has faded get none. `on_progress` hears how many of how many comparisons are done.
pub(crate) fn rows<'a>(
    forecast: &'a Forecast,
    branches: &[&'a Branch],
    team: &Team,
    on_progress: &dyn Fn(usize, usize),
) -> Checked<Vec<BranchRow>> {
    let all = forecast.readiness(branches, on_progress)?.into_iter();
    let mut rows = all.map(|readiness| row(forecast, readiness, team)).collect::<Checked<Vec<_>>>()?;
    rows.sort_by_cached_key(|row| (rank(row), row.party.role, row.party.name.clone()));
    Ok(rows)
}

/// The faults in a branch's commits that only its uncommitted files have mended. git would land them as they are.
/// `found` is the comparison of the branch as it is on the disk.
pub(crate) fn mended_on_disk(
    forecast: &Forecast,
    branch: &Branch,
    theirs: &Snapshot<'_>,
    found: &Comparison,
) -> Comparison {
    let (ours, mut mended) = (forecast.snapshot(branch), Comparison::default());
    let is_dirty =
        mended.unless_incomplete(uncommitted_paths(forecast, branch)).is_some_and(|paths| !paths.is_empty());
    if is_dirty && !branch.has_landed() {
        mended = compare(&ours.committed(), theirs, &Question::new(&Kind::ALL, Freshness::Exact));
    }
    let is_known = |it: &Finding| {
        found.findings.iter().any(|known| known.path == it.path && known.kind_name() == it.kind_name())
    };
    mended.findings.retain(|finding| finding.is_fault() && !is_known(finding));
    mended
}

fn uncommitted_paths(forecast: &Forecast, branch: &Branch) -> Checked<BTreeSet<RepoPath>> {
    match branch.worktree {
        Some(_) => forecast.snapshot(branch).layered_paths(Freshness::Exact),
        None => Ok(BTreeSet::new()),
    }
}

/// The merge notes that bear on a branch: its own, and those that others wrote about it.
pub(crate) fn merge_notes(forecast: &Forecast, branch: &Branch) -> Vec<(BranchName, MergeNote)> {
    let own = forecast.notes_of(branch).iter().map(|note| (branch, note));
    let mut notes = Vec::<(BranchName, MergeNote)>::new();
    for (holder, note) in own.chain(forecast.notes_about(branch)) {
        // Every branch of a stack holds the notes of the ones below it.
        if !notes.iter().any(|(_, earlier)| earlier.about == note.about && earlier.text == note.text) {
            notes.push((holder.name.clone(), note.clone()));
        }
    }
    notes
}

fn rank(row: &BranchRow) -> u8 {
    match row.state {
        BranchState::Ready => 0,
        BranchState::Stacked => 1,
        BranchState::Conflicts => 2,
        BranchState::Breaks => 3,
        BranchState::Uncommitted => 4,
        BranchState::Landed if row.is_fresh => 5,
        BranchState::Landed if row.party.worktree.is_some() => 6,
        BranchState::Landed => 7,
    }
}

fn row(forecast: &Forecast, readiness: Readiness<'_>, team: &Team) -> Checked<BranchRow> {
    let Readiness { branch, mut state, work, mut found, parent } = readiness;
    let mut needs_commit = false;
    for trunk in
        forecast.trunks().filter(|_| matches!(readiness.state, BranchState::Ready | BranchState::Stacked))
    {
        let mended = mended_on_disk(forecast, branch, &forecast.snapshot(trunk).committed(), &found);
        needs_commit |= !mended.findings.is_empty();
        found.append(mended);
    }
    if needs_commit {
        state = BranchState::Breaks;
    }
    let has_landed = state == BranchState::Landed;
    let (mut party, files) =
        work.map_or_else(|| (forecast.party(branch, None), Vec::new()), |work| (work.by, work.files));
    party.introduce(team);
    let uncommitted = uncommitted_paths(forecast, branch)?;
    let mut row = BranchRow {
        party,
        state,
        is_fresh: has_landed && !forecast.has_worked(branch)?,
        caveat: if has_landed && branch.role == Role::Local {
            forecast.caveat_on_landing(branch)?
        } else {
            None
        },
        is_dirty: !uncommitted.is_empty(),
        has_secret_file: uncommitted.iter().any(|path| is_secret_file(path)),
        is_stopped: branch.operation.is_some(),
        behind: branch.standing.fork.behind,
        parent,
        files,
        found,
        merge_notes: if has_landed { Vec::new() } else { merge_notes(forecast, branch) },
        next: None,
    };
    row.next = if needs_commit { Some(commit(branch, &row)) } else { next_step(forecast, branch, &row) };
    Ok(row)
}

fn next_step(forecast: &Forecast, branch: &Branch, row: &BranchRow) -> Option<String> {
    match row.state {
        // Any other command would fail until the person has finished or aborted what git stopped in.
        _ if row.is_stopped => Some("git status".to_owned()),
        BranchState::Breaks if branch.worktree.is_some() => Some(format!("{PROGRAM} check")),
        BranchState::Breaks if branch.role != Role::Peer => {
            Some(format!("{PROGRAM} check {}", branch.revision()))
        }
        _ if branch.role != Role::Local => None,
        BranchState::Landed if row.is_fresh || row.is_dirty || row.party.has_agent => None,
        BranchState::Landed if row.caveat.is_some() && branch.worktree.is_none() => None,
        BranchState::Landed if matches!(row.caveat, Some(Caveat::Reverted(_))) => None,
        BranchState::Landed => removal(forecast, branch),
        BranchState::Uncommitted => Some(commit(branch, row)),
        // No command relates a history that has nothing in common with the default branch.
        BranchState::Conflicts if branch.standing.fork.bases.is_empty() => None,
        BranchState::Conflicts => update(forecast, branch, row),
        // git would merge it, but would bring back lines from before the squash that the default branch has dropped.
        BranchState::Ready if branch.squashed_up_to().is_some() => update(forecast, branch, row),
        BranchState::Breaks | BranchState::Stacked | BranchState::Ready => None,
    }
}

/// The editor opens with the branch's name as a first message. Beside a file of secrets, the person picks what to add.
fn commit(branch: &Branch, row: &BranchRow) -> String {
    let which = if row.has_secret_file { "-i" } else { "-A" };
    format!("git add {which} && git commit -e -m {}", branch.revision())
}

/// git refuses to merge or rebase over uncommitted changes, and needs a worktree to do it in.
fn update(forecast: &Forecast, branch: &Branch, row: &BranchRow) -> Option<String> {
    let mut update = forecast.update_for(branch)?;
    // While the local default branch and origin's have diverged, the conflict may be with either.
    if let Some(conflict) = row.found.findings.iter().find(|finding| finding.conflict().is_some()) {
        update.trunk.clone_from(&conflict.theirs.revision);
    }
    let update = update_command(&update);
    Some(match branch.worktree {
        None => format!("git switch {} && {update}", idle_name(forecast, branch)?),
        Some(_) if row.is_dirty => format!("{} && {update}", commit(branch, row)),
        Some(_) => update,
    })
}

/// The worktree goes first, which loses no commit. The branch then gets a step of its own.
fn removal(forecast: &Forecast, branch: &Branch) -> Option<String> {
    match &branch.worktree {
        None => Some(format!("git branch -D {}", idle_name(forecast, branch)?)),
        Some(worktree) if worktree.is_linked() => {
            // git would delete a worktree inside this one too, if its folder is ignored.
            let is_inside = |other: &PathBuf| *other != worktree.root && other.starts_with(&worktree.root);
            let can_go = worktree.can_be_removed() && !worktree.worktrees().iter().any(is_inside);
            let root = worktree.root.to_str().filter(|_| can_go)?;
            Some(format!("git worktree remove {}", quoted(root)?))
        }
        // The main worktree cannot be removed, so it goes back to the default branch.
        Some(_) => {
            let default = forecast.default_branch()?;
            let is_free = forecast.branch(default).is_none_or(|default| default.worktree.is_none());
            Some(format!("git switch {}", quoted(default).filter(|_| is_free)?))
        }
    }
}

/// The name of a branch without a worktree, unless git still keeps it for one whose folder is missing.
fn idle_name(forecast: &Forecast, branch: &Branch) -> Option<String> {
    let is_kept =
        |worktree: &Git| !worktree.has_worktree() && worktree.branch().as_ref() == Some(&branch.name);
    let is_free = !branch.is_detached && !forecast.repo.git.all_worktrees().iter().any(is_kept);
    quoted(&branch.name).filter(|_| is_free)
}

/// One word for a shell. There is none for a text that git would take for a flag, or that a terminal would not
/// show as it is.
fn quoted(text: &str) -> Option<String> {
    (!text.starts_with('-') && !text.contains(is_invisible)).then(|| shell_word(text))
}
