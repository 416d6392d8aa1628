//! What a command may do beyond the files that it names.

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Effects {
    /// The folders in which the command may change files. A command that only looks has none.
    pub(crate) directories: Vec<String>,
    /// The command may change files that it does not name, as a script or a formatter does.
    pub(crate) is_open_ended: bool,
    /// That is so because of a program of its own, and not only because git may run the user's hooks.
    pub(crate) runs_unknown_program: bool,
    /// The command has git replace files, as a checkout does.
    pub(crate) replaces_files: bool,
    /// What git puts there may differ from the commit, as after `stash pop`.
    pub(crate) brings_changes: bool,
    pub(crate) hazards: Vec<Hazard>,
    /// What the command does to commits, in the order of the command line.
    pub(crate) history: Vec<HistoryStep>,
}

impl Effects {
    pub(crate) fn of_unknown_tool() -> Self {
        Self { directories: vec![String::new()], is_open_ended: true, ..Self::default() }
    }

    /// The name of the first step that could destroy someone's work for good.
    pub(crate) fn destructive_step(&self) -> Option<&'static str> {
        let hazards = self.hazards.iter().filter(|it| it.action.is_destructive()).map(|it| it.name);
        hazards.chain(self.history.iter().filter(|it| it.action.is_destructive()).map(|it| it.name)).next()
    }

    pub(crate) fn stashes(&self) -> bool {
        self.hazards.iter().any(|hazard| matches!(hazard.action, HazardAction::Stash(_)))
    }
}

/// A step that could cost someone their uncommitted work.
#[derive(Debug, PartialEq)]
pub(crate) struct Hazard {
    /// The step's name for a reader, such as `git reset --hard`.
    pub(crate) name: &'static str,
    /// Where the step runs, from the event's directory.
    pub(crate) directory: String,
    pub(crate) action: HazardAction,
    /// The files that `$(…)` or `xargs` hands it. It takes no others.
    pub(crate) among: Option<ChangeSelection>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum HazardAction {
    Discard(ChangeSelection),
    Stash(ChangeSelection),
    Stage(ChangeSelection),
    /// The branch or commit, where it is known.
    Switch(Option<String>),
    /// `git checkout` without `--`. Only the repository can tell whether the first word is a branch or a path.
    Checkout {
        words: Vec<String>,
        is_forced: bool,
    },
    /// Files and folders, from the event's directory.
    Remove(Vec<String>),
    /// The worktree's path, or the last parts of that path.
    RemoveWorktree(String),
    DropStash {
        /// The entry's position from the top of the stash. `None` means every entry.
        place: Option<usize>,
        /// The entry's changes go back to the worktree.
        is_applied: bool,
    },
}

impl HazardAction {
    pub(crate) fn is_destructive(&self) -> bool {
        !matches!(self, Self::Stage(_) | Self::Switch(_))
    }
}

/// A step that makes, rewrites or abandons commits, or adds a worktree.
#[derive(Debug, PartialEq)]
pub(crate) struct HistoryStep {
    /// The step's name for a reader, such as `git push --force`.
    pub(crate) name: &'static str,
    /// Where the step runs, from the event's directory.
    pub(crate) directory: String,
    pub(crate) action: HistoryAction,
}

#[derive(Debug, PartialEq)]
pub(crate) enum HistoryAction {
    /// `git commit`, or `--continue` in a merge, rebase, pick, revert or `git am`.
    Commit { is_amend: bool },
    /// The refspecs are the forced ones, without their `+`. An empty list means the current branch.
    ForcePush { remote: Option<String>, refspecs: Vec<String> },
    /// `--abort` or `--skip` in a merge, rebase, pick, revert or `git am`.
    Abandon,
    /// The revision given to `git merge --squash`.
    Squash(String),
    /// The path given to `git worktree add`, from the step's directory.
    AddWorktree(String),
}

impl HistoryAction {
    pub(crate) fn is_destructive(&self) -> bool {
        matches!(self, Self::ForcePush { .. } | Self::Abandon)
    }
}

/// Some of a worktree's uncommitted changes.
#[derive(Debug, Default, Clone, PartialEq)]
pub(crate) struct ChangeSelection {
    /// An empty list means the whole worktree.
    pub(crate) pathspecs: Vec<String>,
    pub(crate) staged: bool,
    pub(crate) unstaged: bool,
    pub(crate) untracked: bool,
    /// Folders that hold no tracked file are left alone, as by `git clean` without `-d`.
    pub(crate) spares_new_folders: bool,
    /// Files with an unresolved conflict do not count.
    pub(crate) spares_conflicts: bool,
}

impl ChangeSelection {
    pub(crate) fn tracked(pathspecs: Vec<String>) -> Self {
        Self { pathspecs, staged: true, unstaged: true, ..Self::default() }
    }

    pub(crate) fn all(pathspecs: Vec<String>) -> Self {
        Self { untracked: true, ..Self::tracked(pathspecs) }
    }
}
