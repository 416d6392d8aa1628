//! The clone of someone who works on the day: every pull request fetched, and six worktrees.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;

use super::Plan;
use super::task::Task;
use crate::git::Git;
use crate::play::worktree::{SETTINGS_FILE, Worktree};

pub const DEFAULT_BRANCH: &str = "main";

pub fn remote_name(number: u32) -> String {
    format!("origin/pr-{number}")
}

pub struct Office<'a> {
    plan: &'a Plan,
    folder: PathBuf,
    /// The main worktree.
    pub root: PathBuf,
    /// The linked worktrees, oldest first.
    worktrees: VecDeque<PathBuf>,
    /// The local branches, each with whether its worktree has uncommitted work.
    pub branches: Vec<(String, bool)>,
}

impl<'a> Office<'a> {
    pub fn build(plan: &'a Plan, folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder.join("home"))?;
        let folder = fs::canonicalize(folder)?;
        let root = folder.join(DEFAULT_BRANCH);
        plan.judge.lend_objects(&root)?;
        fs::write(root.join(".git/info/exclude"), format!("/{SETTINGS_FILE}\n"))?;
        let mut office = Self { plan, folder, root, worktrees: VecDeque::new(), branches: Vec::new() };
        office.stand_in_for_absent_blobs()?;

        let tip = &plan.day.tip;
        let mut refs = format!("create refs/heads/main {tip}\ncreate refs/remotes/origin/main {tip}\n");
        for pull in &plan.day.standing {
            refs += &format!("create refs/remotes/{} {}\n", remote_name(pull.number), pull.tip);
        }
        office.git(&["update-ref", "--stdin"]).input(refs.as_bytes())?.run()?;
        office.git(&["remote", "add", "origin", "../origin.git"]).run()?;
        office.git(&["remote", "set-head", "origin", DEFAULT_BRANCH]).run()?;
        office.git(&["branch", "--set-upstream-to=origin/main", DEFAULT_BRANCH]).run()?;
        office.check_out(&office.root, tip)?;

        for (number, task) in plan.local.iter().enumerate() {
            let worktree = office.add_worktree(task)?;
            let is_unfinished = number % 2 == 1;
            for (done, turn) in task.turns.iter().enumerate() {
                turn.steps.iter().try_for_each(|step| worktree.apply(step))?;
                if !is_unfinished || done + 1 < task.turns.len() {
                    worktree.commit(&turn.subject)?;
                }
            }
            office.branches.push((task.branch.clone(), is_unfinished));
        }
        age(office.worktrees.iter().chain([&office.root]))?;
        Ok(office)
    }

    pub fn git(&self, args: &[&str]) -> Git {
        Git::scratch(&self.root, args)
    }

    /// The folder for the product's store, cache and state.
    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// Makes a worktree for the task in place of the oldest one, whose branch stays.
    pub fn make_room_for(&mut self, task: &Task) -> Result<Worktree> {
        if let Some(oldest) = self.worktrees.pop_front() {
            self.git(&["worktree", "remove", "--force", &oldest.to_string_lossy()]).run()?;
        }
        let worktree = self.add_worktree(task)?;
        age([&worktree.root])?;
        Ok(worktree)
    }

    /// Moves the default branch on, as a pull does.
    pub fn pull(&self, commit: &str) -> Result<()> {
        self.git(&["update-ref", "refs/remotes/origin/main", commit]).run()?;
        self.check_out(&self.root, commit)?;
        age([&self.root])
    }

    fn add_worktree(&mut self, task: &Task) -> Result<Worktree> {
        let root = self.folder.join(&task.branch);
        let path = root.to_string_lossy();
        self.git(&["worktree", "add", "--quiet", "--no-checkout", "-b", &task.branch, &path, &task.start])
            .run()?;
        self.check_out(&root, &task.start)?;
        self.worktrees.push_back(root.clone());
        Ok(Worktree { root })
    }

    fn check_out(&self, worktree: &Path, commit: &str) -> Result<()> {
        Git::scratch(worktree, &["reset", "--quiet", "--hard", commit]).run()?;
        // A stand-in does not have the hash that it is filed under, so git would call its file changed.
        let absent = self.plan.judge.absent_files(commit)?.join("\0");
        let ignore_changes = Git::scratch(worktree, &["update-index", "--assume-unchanged", "-z", "--stdin"]);
        ignore_changes.input(absent.as_bytes())?.run()?;
        let settings = format!("fade_days = {}\n", self.plan.fade_days);
        Ok(fs::write(worktree.join(SETTINGS_FILE), settings)?)
    }

    /// Files a small binary blob under the id of each one that the source lacks, so that git can merge and commit.
    fn stand_in_for_absent_blobs(&self) -> Result<()> {
        let path_of = |id: &str| self.root.join(".git/objects").join(&id[..2]).join(&id[2..]);
        for id in &self.plan.absent_blobs {
            let content = format!("\0{id}");
            let stand_in = self.git(&["hash-object", "-w", "--stdin"]).input(content.as_bytes())?.line()?;
            fs::create_dir_all(path_of(id).with_file_name(""))?;
            fs::rename(path_of(&stand_in), path_of(id))?;
        }
        Ok(())
    }
}

/// Git reads again each file that is as new as its index, which would slow every look at a fresh worktree.
fn age<'a>(worktrees: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    thread::sleep(Duration::from_secs(1));
    worktrees.into_iter().try_for_each(|root| Git::scratch(root, &["status", "--porcelain"]).run())
}
