//! An upcoming pull request as work that can be done on the day.

use anyhow::Result;

use super::history::Upcoming;
use crate::play::changes::{self, Change};
use crate::play::judge::Judge;
use crate::play::steps::{self, Step};

const MOST_COMMITS: usize = 3;
const MOST_EDITS: usize = 30;

pub struct Task {
    pub branch: String,
    pub start: String,
    pub turns: Vec<Turn>,
}

/// The work of one commit.
pub struct Turn {
    pub subject: String,
    pub steps: Vec<Step>,
}

impl Task {
    /// Takes the pull request's commits for as long as they apply and fit. None if not even the first does.
    pub fn new(judge: &Judge, pull: &Upcoming) -> Option<Self> {
        let mut task =
            Self { branch: format!("work-{}", pull.number), start: pull.start.clone(), turns: Vec::new() };
        // A commit that conflicts, or whose files the source lacks, only ends the task early.
        let _ = task.add_turns(judge, pull);
        (!task.turns.is_empty()).then_some(task)
    }

    fn add_turns(&mut self, judge: &Judge, pull: &Upcoming) -> Result<()> {
        let (mut tip, mut room) = (self.start.clone(), MOST_EDITS);
        for commit in pull.commits.iter().take(MOST_COMMITS) {
            let base = format!("--merge-base={}", commit.parents[0]);
            let tree = judge.git(&["merge-tree", "--write-tree", &base, &tip, &commit.id]).line()?;
            let changes = changes::between(judge, &tip, &tree, room)?.unwrap_or_default();
            if changes.is_empty() || !changes.iter().all(Change::is_plain_file) {
                break;
            }
            room -= changes.iter().map(Change::edits).sum::<usize>();
            self.turns.push(Turn { subject: commit.subject.clone(), steps: steps::of(judge, &changes)? });
            tip = judge.git(&["commit-tree", "-p", &tip, "-m", "Pick", &tree]).line()?;
        }
        Ok(())
    }
}
