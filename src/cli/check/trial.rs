//! `check --run`: merges the revisions with git in a scratch clone, and runs the user's command there.

use std::{
    env,
    path::{Path, PathBuf},
    process::ExitStatus,
};

use super::{culprit, report::names, user_command::UserCommand};
use crate::{
    advice::words::report::first_file,
    base::{
        error::Error,
        platform::IS_WINDOWS,
        text::{one_line, shell_word},
    },
    cli::{context::variable, failure::Outcome, output},
    forecast::{Branch, Forecast},
    git::{
        BranchName, CommitId, Freshness, Git, RepoPath,
        scratch::{MergeOutcome, ScratchClone},
        stamp,
    },
};

pub(super) struct RunResult {
    pub(super) clone: PathBuf,
    pub(super) merged: Vec<BranchName>,
    /// The revisions at which git stopped, each with the files. The command ran without them.
    pub(super) stopped: Vec<(BranchName, Vec<RepoPath>)>,
    pub(super) failing: Option<Failing>,
}

pub(super) struct Failing {
    /// There are none if the default branch fails alone.
    pub(super) culprits: Vec<BranchName>,
    /// How the command ended with everything merged.
    pub(super) status: ExitStatus,
}

/// A revision as one commit, which holds its uncommitted files too.
struct Candidate {
    name: BranchName,
    commit: CommitId,
}

struct Trial<'a> {
    clone: ScratchClone,
    target: &'a Branch,
    command: UserCommand<'a>,
    runs: usize,
}

pub(super) fn run(
    forecast: &Forecast,
    target: &Branch,
    revisions: &[Branch],
    command: &str,
) -> Outcome<RunResult> {
    let (command, folder) = (UserCommand::new(command)?, clones_folder(&forecast.repo.git)?);
    let clone = ScratchClone::take(&forecast.repo.git, &folder)?;
    introduce(&clone.root, &folder);
    let mut trial = Trial { clone, target, command, runs: 0 };
    let result = trial.try_all(forecast, revisions);
    // Ctrl-C also ends a git process that is running, whose failure is then not worth reporting.
    trial.command.end_if_interrupted();
    result
}

impl Trial<'_> {
    fn try_all(&mut self, forecast: &Forecast, revisions: &[Branch]) -> Outcome<RunResult> {
        let (mut merged, mut stopped) = (Vec::new(), Vec::new());
        self.clone.check_out(self.target.tip)?;
        for revision in revisions {
            let candidate = self.candidate(forecast, revision)?;
            match self.clone.merge(candidate.commit)? {
                MergeOutcome::Merged if candidate.commit == self.target.tip => {}
                MergeOutcome::Merged => merged.push(candidate),
                MergeOutcome::Stopped(files) => {
                    let (name, place) = (one_line(&candidate.name), first_file(&files));
                    output::notice(&format!(
                        "git stops when it merges {name}, in {place}. The command runs without it."
                    ));
                    stopped.push((candidate.name, files));
                }
            }
        }
        let status = self.run_command(&Vec::from_iter(&merged))?;
        let mut failing = None;
        if !status.success() {
            let among = |positions: &[usize]| Vec::from_iter(positions.iter().map(|at| &merged[*at]));
            let found = culprit::find(merged.len(), |positions| self.fails_with(&among(positions)))?;
            failing =
                Some(Failing { culprits: among(&found).iter().map(|it| it.name.clone()).collect(), status });
        }
        let merged = merged.into_iter().map(|candidate| candidate.name).collect();
        Ok(RunResult { clone: self.clone.root.clone(), merged, stopped, failing })
    }

    fn candidate(&self, forecast: &Forecast, revision: &Branch) -> Outcome<Candidate> {
        let paths = forecast.snapshot(revision).layered_paths(Freshness::Exact)?;
        let commit = match revision.worktree.as_ref().filter(|_| !paths.is_empty()) {
            Some(worktree) => {
                output::notice(&format!(
                    "{} has uncommitted files, which are merged too.",
                    one_line(&revision.name)
                ));
                self.clone.commit_files(&forecast.repo, (worktree, revision.tip), paths)?
            }
            None => revision.tip,
        };
        Ok(Candidate { name: revision.name.clone(), commit })
    }

    /// Revisions that git merges only together with others have not been seen to fail.
    fn fails_with(&mut self, candidates: &[&Candidate]) -> Outcome<bool> {
        self.clone.check_out(self.target.tip)?;
        for candidate in candidates {
            if self.clone.merge(candidate.commit)? != MergeOutcome::Merged {
                return Ok(false);
            }
        }
        Ok(!self.run_command(candidates)?.success())
    }

    fn run_command(&mut self, merged: &[&Candidate]) -> Outcome<ExitStatus> {
        self.runs += 1;
        let with = match names(merged.iter().map(|candidate| &candidate.name)) {
            names if names.is_empty() => "alone".to_owned(),
            names => format!("with {names}"),
        };
        let purpose = if self.runs > 1 { ", to find the cause" } else { "" };
        output::notice(&format!("run {}{purpose}: {} {with}", self.runs, one_line(&self.target.name)));
        let status = self.command.run_in(&self.clone.root)?;
        let verdict = if status.success() { "passed".to_owned() } else { format!("failed ({status})") };
        output::notice(&format!("run {} {verdict}", self.runs));
        Ok(status)
    }
}

/// Each repository's clones have a folder in the user's cache. Tools look for their settings in every folder above
/// a project, so a place inside the repository or in a shared `/tmp` would not do.
fn clones_folder(git: &Git) -> Outcome<PathBuf> {
    let named = variable("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let cache = named.or_else(|| Some(env::home_dir()?.join(".cache"))).ok_or_else(|| {
        Error::unavailable("there is no home folder to keep the scratch clone in")
            .with_hint("set XDG_CACHE_HOME")
    })?;
    Ok(cache.join(crate::PROGRAM).join(format!("check-{:016x}", stamp::digest(&git.common_dir))))
}

fn introduce(root: &Path, folder: &Path) {
    let remove = if IS_WINDOWS { "Remove-Item -Recurse -Force" } else { "rm -rf" };
    output::notice(&format!(
        "the scratch clone is {}, and is kept so that builds stay warm. To remove it: {remove} {}",
        root.display(),
        shell_word(folder)
    ));
    output::notice(
        "the command runs the branches' code with your rights. The clone has none of your ignored files, \
         so the command must install what it needs.",
    );
}
