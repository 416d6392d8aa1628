//! Finds the work of others that a command would discard, sweep into a commit or pull the branch from under.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{
    Commands,
    owners::{Others, Share},
    relative, stash,
    versions::Worktree,
};
use crate::{
    advice::{
        facts::CommandFacts,
        words::commands::{Harm, HistoryWarning, Loss, Owner, Warning},
    },
    clients::{
        event::Work,
        shell::effects::{ChangeSelection, Hazard, HazardAction},
    },
    git::{Git, GitFailure, GitResult, StatusEntry, Untracked},
    notes::conversation::NoticeId,
};

/// Of one owner's files, more than this many are told of as one.
pub(super) const MOST_SUBJECTS: usize = 40;

/// With more paths than this, git lists the whole worktree, and they are matched here.
const MOST_PATHSPECS: usize = 50;

/// Adds the warnings, and the first step that could not be checked, to the facts.
pub(super) fn check(commands: &Commands<'_>, work: &Work, others: &Others<'_>, facts: &mut CommandFacts) {
    let (warnings, history_warnings, stash, among, branch, added) = Default::default();
    let mut guard = Guard { commands, others, warnings, history_warnings, stash, among, branch, added };
    let (effects, mut failures) = (&work.effects, Vec::new());
    for hazard in &effects.hazards {
        failures.extend(
            guard.check(hazard).err().map(|failure| (hazard.name, hazard.action.is_destructive(), failure)),
        );
    }
    for (at, step) in effects.history.iter().enumerate() {
        let outcome = guard.check_history(step, &effects.history[..at], work);
        failures.extend(outcome.err().map(|failure| (step.name, step.action.is_destructive(), failure)));
    }
    // Without git nothing could ever be checked, and every such command would cost a turn.
    let unchecked = failures
        .into_iter()
        .map(|(step, destroys, failure)| (step, destroys && failure != GitFailure::NoGit));
    facts.unchecked = unchecked.min_by_key(|(_, destroys)| !destroys);
    (facts.warnings, facts.history_warnings) = (guard.warnings, guard.history_warnings);
}

pub(super) struct Guard<'a> {
    pub(super) commands: &'a Commands<'a>,
    pub(super) others: &'a Others<'a>,
    pub(super) warnings: Vec<Warning>,
    pub(super) history_warnings: Vec<HistoryWarning>,
    /// The files that the line stages from the disk.
    pub(super) added: HashSet<PathBuf>,
    pub(super) stash: stash::Steps,
    /// The only files that the present step is handed.
    among: Option<HashSet<String>>,
    /// The branch that the line's earlier steps have switched to.
    pub(super) branch: Option<String>,
}

impl Guard<'_> {
    fn check(&mut self, Hazard { name, directory, action, among }: &Hazard) -> GitResult<()> {
        let commands = self.commands;
        self.among = None;
        if let HazardAction::Remove(paths) = action {
            return self
                .remove(name, &Vec::from_iter(paths.iter().filter_map(|path| commands.resolve(path))));
        }
        let Some(directory) = commands.resolve(directory).filter(|it| it.is_dir()) else { return Ok(()) };
        let Some(git) = commands.git_at(&directory) else { return Ok(()) };
        if let HazardAction::RemoveWorktree(path) = action {
            let given = directory.join(path).to_str().and_then(|path| commands.resolve(path));
            let roots = git.worktrees();
            let root = roots.iter().find(|root| Some(*root) == given.as_ref());
            let Some(root) = root.or_else(|| roots.iter().find(|root| root.ends_with(path))) else {
                return Ok(());
            };
            return self.remove(name, std::slice::from_ref(root));
        }
        let listed =
            among.as_ref().and_then(|files| commands.within(&git.root, |it| select(it, &directory, files)));
        self.among = listed.transpose()?.map(HashSet::from_iter);
        let check = |worktree: &Worktree<'_>| match action {
            HazardAction::Discard(selection) => {
                self.take(name, Harm::Discard, worktree, select(worktree, &directory, selection)?)
            }
            HazardAction::Stage(selection) => {
                let files = select(worktree, &directory, selection)?;
                let from_disk = files.iter().filter(|_| selection.unstaged || selection.untracked);
                self.added.extend(from_disk.map(|file| git.root.join(file)));
                let is_named = |file: &String| {
                    selection.pathspecs.iter().any(|it| directory.join(it) == git.root.join(file))
                };
                let (named, swept) = files.into_iter().partition(is_named);
                self.take(name, Harm::StageNamed, worktree, named)?;
                self.take(name, Harm::Stage, worktree, swept)
            }
            HazardAction::Stash(selection) => {
                let files = select(worktree, &directory, selection)?;
                let (makes_entry, earlier) = (!files.is_empty(), self.warnings.len());
                let outcome = self.take(name, Harm::Stash, worktree, files);
                self.stash.pushed.extend(makes_entry.then(|| stash::taken_by(&self.warnings[earlier..])));
                outcome
            }
            HazardAction::Switch(target) => self.switch(name, worktree, &git, target.as_deref()),
            HazardAction::Checkout { words, is_forced } => {
                self.checkout(name, worktree, &git, &directory, words, *is_forced)
            }
            HazardAction::DropStash { place, is_applied } => {
                self.drop_stash(name, worktree, &git, *place, *is_applied)
            }
            HazardAction::Remove(_) | HazardAction::RemoveWorktree(_) => Ok(()),
        };
        commands.within(&git.root, check).unwrap_or(Ok(()))
    }

    pub(super) fn warn(&mut self, command: &'static str, harm: Harm, root: &Path, losses: Vec<Loss>) {
        let elsewhere =
            (self.commands.hook.caller.workspace.root() != Some(root)).then(|| root.display().to_string());
        self.warnings.extend((!losses.is_empty()).then_some(Warning { command, harm, elsewhere, losses }));
    }

    fn take(
        &mut self,
        name: &'static str,
        harm: Harm,
        worktree: &Worktree<'_>,
        mut files: Vec<String>,
    ) -> GitResult<()> {
        files.retain(|file| self.among.as_ref().is_none_or(|among| among.contains(file)));
        let (root, mut shares) = (worktree.disk.root, self.others.shares(worktree, files)?);
        // After `/clear`, "commit this" is about the work of a conversation that has ended.
        shares.retain(|(owner, _)| !matches!(harm, Harm::Stage | Harm::StageNamed) || owner.is_active());
        // An agent that has agreed to stage a file has agreed to commit it. `-a` also takes what it left unstaged.
        let sort = if name == "git commit" { "git add" } else { name };
        let loss = |(owner, files): Share| {
            let subject = |path: &str, since: u64| {
                NoticeId::of(&[
                    sort,
                    &root.to_string_lossy(),
                    owner.id().unwrap_or_default(),
                    path,
                    &since.to_string(),
                ])
            };
            let subjects = match files.len() > MOST_SUBJECTS {
                true => vec![subject(&files[0].0, files[0].1), subject("", files.len().ilog2().into())],
                false => files.iter().map(|(path, since)| subject(path, *since)).collect(),
            };
            Loss { owner, files: files.into_iter().map(|(path, _)| path).collect(), subjects }
        };
        self.warn(name, harm, root, shares.into_iter().map(loss).collect());
        Ok(())
    }

    fn disturb(&mut self, name: &'static str, harm: Harm, root: &Path, occasion: &str) {
        let loss = |owner: Owner| {
            let subjects = vec![NoticeId::of(&[
                "disturb",
                &root.to_string_lossy(),
                owner.id().unwrap_or_default(),
                occasion,
            ])];
            Loss { owner, files: Vec::new(), subjects }
        };
        let place = self.commands.hook.caller.workspace.place_of(root);
        self.warn(name, harm, root, self.others.working_in(&place).into_iter().map(loss).collect());
    }

    fn switch(
        &mut self,
        name: &'static str,
        worktree: &Worktree<'_>,
        git: &Git,
        target: Option<&str>,
    ) -> GitResult<()> {
        let stays = target.is_some_and(|target| {
            self.branch.clone().or_else(|| Some(git.branch()?.to_string())).as_deref() == Some(target)
        });
        if !stays {
            self.disturb(name, Harm::Switch, worktree.disk.root, target.unwrap_or_default());
            self.branch = target.map(str::to_owned);
        }
        Ok(())
    }

    fn checkout(
        &mut self,
        name: &'static str,
        worktree: &Worktree<'_>,
        git: &Git,
        directory: &Path,
        words: &[String],
        is_forced: bool,
    ) -> GitResult<()> {
        let Some((first, rest)) = words.split_first() else { return Ok(()) };
        let repo = worktree.disk.repo()?;
        let is_commit = first == "-" || repo.resolve(git, first)?.is_some();
        let is_branch_to_be = || -> GitResult<bool> {
            if directory.join(first).exists() {
                Ok(false)
            } else if is_forced {
                // An earlier step may fetch the branch, so anything but a changed file is taken for one.
                Ok(select(worktree, directory, &ChangeSelection::tracked(words.to_vec()))?.is_empty())
            } else {
                // git makes a local branch of a remote one with that name.
                Ok(repo.resolve(git, &format!("origin/{first}"))?.is_some())
            }
        };
        if rest.is_empty() && (is_commit || is_branch_to_be()?) {
            self.switch(name, worktree, git, Some(first))?;
            if is_forced {
                let files = select(worktree, directory, &ChangeSelection::tracked(Vec::new()))?;
                self.take(name, Harm::Discard, worktree, files)?;
            }
            return Ok(());
        }
        let selection = ChangeSelection {
            staged: is_commit,
            ..ChangeSelection::tracked(if is_commit { rest } else { words }.to_vec())
        };
        self.take(name, Harm::Discard, worktree, select(worktree, directory, &selection)?)
    }

    fn remove(&mut self, name: &'static str, paths: &[PathBuf]) -> GitResult<()> {
        let commands = self.commands;
        let roots = commands.hook.caller.workspace.git().map(Git::worktrees).unwrap_or_default();
        let paths = Vec::from_iter(paths.iter().filter(|path| path.exists()));
        for root in roots.iter().filter(|root| root.join(".git").exists()) {
            let is_whole = paths.iter().any(|path| root.starts_with(path));
            let inside = paths.iter().filter_map(|path| relative(root, path));
            let inside = if is_whole { vec![String::new()] } else { inside.collect() };
            let check = |worktree: &Worktree<'_>| {
                let is_listed = !is_whole && inside.len() <= MOST_PATHSPECS;
                let pathspecs = inside.iter().filter(|_| is_listed).map(|path| format!(":(literal){path}"));
                let mut files = select(worktree, root, &ChangeSelection::all(pathspecs.collect()))?;
                files.retain(|file| {
                    inside.iter().any(|path| Path::new(file).starts_with(path)) && root.join(file).exists()
                });
                self.take(name, if is_whole { Harm::DeleteWorktree } else { Harm::Delete }, worktree, files)
            };
            if !inside.is_empty() {
                commands.within(root, check).transpose()?;
            }
            if is_whole {
                self.disturb(name, Harm::RemoveWorktree, root, name);
            }
        }
        Ok(())
    }
}

/// git matches the pathspecs, so that they mean what they will mean to the command.
fn select(worktree: &Worktree<'_>, directory: &Path, selection: &ChangeSelection) -> GitResult<Vec<String>> {
    let is_selected = |file: &StatusEntry| {
        (selection.staged && file.is_staged)
            || (selection.unstaged && file.is_unstaged)
            || (selection.untracked && file.is_untracked)
    };
    let opens_folders = selection.untracked && !selection.spares_new_folders;
    let untracked = if opens_folders { Untracked::All } else { Untracked::InKnownFolders };
    let listed = worktree.disk.status(directory, &selection.pathspecs, untracked)?;
    let counted = listed.into_iter().filter(|file| !(selection.spares_conflicts && file.is_unmerged));
    Ok(counted.filter(is_selected).map(|file| file.path.to_string()).collect())
}
