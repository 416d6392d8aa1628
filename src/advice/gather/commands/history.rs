//! Finds the steps of a command that would lose commits or a resolution, commit markers, or work in the wrong checkout.

use std::path::{Path, PathBuf};

use super::{Commands, guard::Guard, versions::Worktree};
use crate::{
    advice::{
        authorship::Occasion,
        stores,
        words::commands::{HistoryHarm, HistoryWarning, Loss},
    },
    base::credential::Screened,
    clients::{
        event::Work,
        shell::effects::{Hazard, HazardAction, HistoryAction, HistoryStep},
    },
    forecast::markers,
    git::{BranchName, Git, GitResult, Untracked},
    notes::conversation::NoticeId,
};

/// A call that names more files is checked for the wrong checkout in these alone.
const MOST_FILES: usize = 20;

impl Guard<'_> {
    /// `earlier` are the steps of the same command line that come before this one.
    pub(super) fn check_history(
        &mut self,
        step: &HistoryStep,
        earlier: &[HistoryStep],
        work: &Work,
    ) -> GitResult<()> {
        let commands = self.commands;
        let Some(git) = commands.resolve(&step.directory).and_then(|it| commands.git_at(&it)) else {
            return Ok(());
        };
        let has_committed = earlier.iter().any(|it| matches!(it.action, HistoryAction::Commit { .. }));
        let check = |worktree: &Worktree<'_>| -> GitResult<Vec<(HistoryHarm, String)>> {
            Ok(match &step.action {
                HistoryAction::Commit { is_amend } => {
                    let amended =
                        (*is_amend && !has_committed).then(|| self.amended(worktree)).transpose()?.flatten();
                    self.markers(worktree, &git, work)?.into_iter().chain(amended).collect()
                }
                HistoryAction::ForcePush { remote, refspecs } => {
                    dropped_by_push(worktree, &git, remote.as_deref(), refspecs, false)?
                }
                HistoryAction::Abandon if git.operation().is_some() => self.abandoned(worktree)?,
                HistoryAction::Abandon | HistoryAction::Squash(_) | HistoryAction::AddWorktree(_) => {
                    Vec::new()
                }
            })
        };
        for (harm, occasion) in commands.within(&git.root, check).transpose()?.into_iter().flatten() {
            let notice = notice(&git, &occasion);
            self.history_warnings.push(HistoryWarning { command: step.name, harm, notice });
        }
        Ok(())
    }

    /// The files that the line would commit with conflict markers that no side had.
    fn markers(
        &self,
        worktree: &Worktree<'_>,
        git: &Git,
        work: &Work,
    ) -> GitResult<Option<(HistoryHarm, String)>> {
        let (repo, Some(head)) = (worktree.disk.repo()?, worktree.disk.head()) else { return Ok(None) };
        let commits =
            Vec::from_iter([head].into_iter().chain(git.operation().into_iter().flat_map(|it| it.incoming)));
        let takes_named_files = |it: &Hazard| {
            it.name == "git commit"
                && matches!(&it.action, HazardAction::Stage(taken) if !taken.pathspecs.is_empty())
        };
        let takes_index = !work.effects.hazards.iter().any(takes_named_files);
        // The line may resolve a file before it commits it. What it really commits is then looked at afterwards.
        let edited = Vec::from_iter(
            work.edited.iter().chain(&work.overwritten).flat_map(|path| worktree.inside(path)),
        );
        let discards = work
            .effects
            .hazards
            .iter()
            .any(|it| matches!(it.action, HazardAction::Discard(_) | HazardAction::Checkout { .. }));
        let may_change =
            |path: &str| work.effects.runs_unknown_program || discards || edited.iter().any(|it| it == path);
        let mut files = Vec::new();
        for entry in worktree.disk.status(&git.root, &[], Untracked::All)? {
            let version = match self.added.contains(&git.root.join(&entry.path)) {
                true if may_change(&entry.path) => continue,
                true => repo.uncommitted(git, head, &entry.path)?.and_then(|file| file.entry),
                false => entry.in_index.filter(|_| entry.is_staged && takes_index),
            };
            let line = markers::first_new_since(repo, &entry.path, version, &commits)?;
            files.extend(line.map(|line| (entry.path, line)));
        }
        let occasion = format!("markers {head} {}", String::from_iter(files.iter().map(|(path, _)| &**path)));
        Ok((!files.is_empty()).then_some((HistoryHarm::Markers(files), occasion)))
    }

    fn amended(&self, worktree: &Worktree<'_>) -> GitResult<Option<(HistoryHarm, String)>> {
        let made =
            worktree.state.committers().all().into_iter().rfind(|it| Some(it.commit) == worktree.disk.head());
        let Some(made) = made else { return Ok(None) };
        let Some(owner) = self.others.owner(&made.by, made.at).filter(|owner| owner.is_active()) else {
            return Ok(None);
        };
        let subject = Screened::new(&worktree.disk.repo()?.commit(made.commit)?.subject());
        Ok(Some((HistoryHarm::Amend { owner, subject }, format!("amend {}", made.commit))))
    }

    /// Running the merge is no work to lose. Another agent has begun to resolve it once it has set about a file.
    fn abandoned(&self, worktree: &Worktree<'_>) -> GitResult<Vec<(HistoryHarm, String)>> {
        let (head, uncommitted, mut losses) =
            (worktree.disk.head(), worktree.disk.uncommitted()?, Vec::<Loss>::new());
        for entry in worktree.state.versions(worktree.disk.root).all() {
            let is_resolving = entry.occasion == Occasion::AboutToEdit && entry.head == head;
            let mut files = Vec::from_iter(
                entry.files.into_iter().map(|(path, _)| path).filter(|it| uncommitted.contains(it)),
            );
            let Some(owner) =
                (is_resolving && !files.is_empty()).then(|| self.others.owner(&entry.by, entry.at)).flatten()
            else {
                continue;
            };
            files.extend(
                losses.extract_if(.., |loss| loss.owner.id() == owner.id()).flat_map(|loss| loss.files),
            );
            files.sort();
            files.dedup();
            losses.push(Loss { owner, files, subjects: Vec::new() });
        }
        let harm = |loss: Loss| {
            let occasion = format!("abandon {head:?} {:?}", loss.owner.id());
            (HistoryHarm::Abandon(loss), occasion)
        };
        Ok(losses.into_iter().map(harm).collect())
    }
}

fn notice(git: &Git, occasion: &str) -> NoticeId {
    NoticeId::of(&["history", &git.root.to_string_lossy(), occasion])
}

/// Once the push `has_run`, the remote branch is taken as it was just before.
fn dropped_by_push(
    worktree: &Worktree<'_>,
    git: &Git,
    remote: Option<&str>,
    refspecs: &[String],
    has_run: bool,
) -> GitResult<Vec<(HistoryHarm, String)>> {
    let (repo, mut found) = (worktree.disk.repo()?, Vec::new());
    let refs = repo.refs()?;
    let plain = |name: &str| match name {
        "HEAD" | "@" => git.branch().unwrap_or_default(),
        name => BranchName::new(name.strip_prefix("refs/heads/").unwrap_or(name)),
    };
    for refspec in refspecs.iter().map(String::as_str).chain(refspecs.is_empty().then_some("HEAD")) {
        let (source, target) = refspec.split_once(':').unwrap_or((refspec, refspec));
        let (local, target) = (plain(source), plain(target));
        let upstream = refs.upstreams.get(&local).and_then(|name| name.split_once('/'));
        let name = format!("{}/{target}", remote.or(upstream.map(|it| it.0)).unwrap_or("origin"));
        // A bare push may go to an upstream of another name.
        let upstream =
            refs.upstreams.get(&local).filter(|_| refspecs.is_empty() && !refs.remote.contains_key(&*name));
        let pushes_there =
            repo.settings()?.get("push.default").is_some_and(|it| matches!(it, "upstream" | "tracking"));
        let name = upstream.filter(|_| pushes_there).map_or(name, ToString::to_string);
        let pushed = match has_run {
            true => match &repo.reflog(git, &format!("refs/remotes/{name}"))?[..] {
                [last, earlier, ..] if last.message.contains("push") => Some(earlier.to),
                _ => None,
            },
            false => refs.remote.get(&*name).copied(),
        };
        let (Some(pushed), Some(tip)) = (pushed, repo.resolve(git, source)?) else { continue };
        let mut subjects = Vec::new();
        for id in repo.never_held(&local, tip, pushed)? {
            let commit = repo.commit(id)?;
            subjects.extend((!commit.is_merge()).then(|| Screened::new(&commit.subject())));
        }
        found.extend((!subjects.is_empty()).then(|| {
            (HistoryHarm::DropCommits { branch: name, tip: pushed, subjects }, format!("push {pushed}"))
        }));
    }
    Ok(found)
}

impl Commands<'_> {
    /// For an agent that works in a linked worktree, the other worktrees that its call would edit or commit in.
    pub(super) fn wrong_checkouts(&self, work: &Work, made: &[PathBuf]) -> Vec<HistoryWarning> {
        let commits =
            work.effects.history.iter().filter(|step| matches!(step.action, HistoryAction::Commit { .. }));
        let edits = work.edited.iter().take(MOST_FILES).map(|path| ("", path));
        let steps = Vec::from_iter(edits.chain(commits.map(|step| (step.name, &step.directory))));
        let standing = (!steps.is_empty())
            .then(|| stores::workspace_of(self.hook.event).ok())
            .flatten()
            .unwrap_or_default();
        let Some(own) = standing.git().filter(|git| git.is_linked()) else { return Vec::new() };
        let made = Vec::from_iter(made.iter().cloned().chain(self.worktrees_made_by(work)));
        let warning = |(command, path): (&'static str, &String)| {
            let path = self.resolve(path)?;
            let other = Git::discover(path.ancestors().find(|folder| folder.is_dir())?)?;
            let is_other = other.common_dir == own.common_dir
                && other.root != own.root
                && !path.starts_with(&other.common_dir);
            let is_among = |roots: &[PathBuf]| roots.iter().any(|root| path.starts_with(root));
            // A subagent is often sent to a worktree that its parent has made for it.
            let state = self.hook.caller.state.iter();
            let mut parents =
                state.flat_map(|state| self.actor.parents().map(|parent| state.conversation(parent)));
            (is_other && !is_among(&made) && !parents.any(|log| is_among(&log.memory().made_worktrees))).then(
                || HistoryWarning {
                    command,
                    notice: NoticeId::of(&["wrong checkout", &other.root.to_string_lossy()]),
                    harm: HistoryHarm::WrongCheckout {
                        own_branch: standing.branch(),
                        own: own.root.clone(),
                        other: other.root,
                    },
                },
            )
        };
        steps.into_iter().filter_map(warning).collect()
    }

    /// A fetch on the same command line may have brought commits that the hook before it could not know of.
    pub(super) fn dropped_by_pushes(&self, work: &Work) -> Vec<(HistoryHarm, NoticeId)> {
        let dropped = |step: &HistoryStep| {
            let HistoryAction::ForcePush { remote, refspecs } = &step.action else { return None };
            let git = self.git_at(&self.resolve(&step.directory)?)?;
            let found = self
                .within(&git.root, |it| dropped_by_push(it, &git, remote.as_deref(), refspecs, true))?
                .ok()?;
            Some(Vec::from_iter(found.into_iter().map(|(harm, occasion)| (harm, notice(&git, &occasion)))))
        };
        work.effects.history.iter().filter_map(dropped).flatten().collect()
    }

    pub(super) fn worktrees_made_by(&self, work: &Work) -> Vec<PathBuf> {
        let root = |step: &HistoryStep| match &step.action {
            HistoryAction::AddWorktree(path) => self.resolve(Path::new(&step.directory).join(path).to_str()?),
            _ => None,
        };
        work.effects.history.iter().filter_map(root).collect()
    }
}
