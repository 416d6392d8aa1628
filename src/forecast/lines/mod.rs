//! Lines of work: the other worktrees and branches, what they change, and where that conflicts.
//!
//! git answers whatever follows from commit ids, and those answers are cached. Files are read from the
//! worktrees and merged in this process, so a warm look starts no other. Looking changes nothing in git.
//!
//! A question that cannot be answered for some line leaves that line out and records a [`Incomplete`].

mod agent;
mod cache;
mod disk;
mod far;
mod folders;
mod history;
mod landed;
mod line;
mod meeting;
mod moves;
mod namesakes;
mod objects;
mod origin;
mod outline;
mod overview;
mod pairs;
mod panes;
pub(crate) mod process;
mod reader;
pub(crate) mod recent;
mod refs;
pub(crate) mod renames;
mod rules;
mod search;
mod source;
mod stamp;
mod summaries;
mod survey;
mod uses;
mod watch;
mod work;

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    path::PathBuf,
    rc::Rc,
    time::Instant,
};

pub(crate) use self::{
    agent::Edit,
    line::Line,
    outline::Recent,
    overview::Overview,
    watch::{Effort, Watch},
};
use self::{
    disk::{Uncommitted, Version},
    process::Found,
    rules::Rules,
    source::{Memo, Source},
    survey::{Selection, Survey},
};
use super::report::Incomplete;
use crate::{
    base::time::Millis,
    git::checkout::Git,
    project::{config::Config, sharing::Host},
};

/// One look at a repository. It remembers what it has read, so make another for a later event.
pub(crate) struct Lines {
    source: Source,
    config: Config,
    chosen: Vec<String>,
    now: Millis,
    is_for_agent: bool,
    expects_far_lines: bool,
    survey: Survey,
    /// With repeats.
    gaps: RefCell<Vec<Incomplete>>,
    /// The names of the lines for which a question about a file went unanswered.
    missed: RefCell<HashSet<String>>,
    /// The names of the lines whose clones have more of the default branch than this one.
    ahead: HashSet<String>,
    rules: Memo<String, Rules>,
    settings: Memo<(), Rc<HashMap<String, String>>>,
    versions: Memo<(PathBuf, String), Version>,
    uncommitted: Memo<PathBuf, Rc<Uncommitted>>,
    /// Stands in for `uncommitted` in a list of who is at work, where time ran out.
    last_scans: Memo<PathBuf, Rc<Uncommitted>>,
}

impl Lines {
    /// As the agent in `git`'s worktree sees them. What does not fit the deadline is kept for the next look.
    pub(crate) fn for_agent(
        git: &Git,
        config: Config,
        now: Millis,
        deadline: Instant,
    ) -> Result<Self, Incomplete> {
        Self::open(Source::new(git, Some(deadline)), config, &[], now)
    }

    /// For someone who can wait. Chosen branches count even if they have faded or are ignored.
    pub(crate) fn for_person(
        git: &Git,
        config: Config,
        now: Millis,
        chosen: &[String],
    ) -> Result<Self, Incomplete> {
        Self::open(Source::new(git, None), config, chosen, now)
    }

    fn open(source: Source, config: Config, chosen: &[String], now: Millis) -> Found<Self> {
        let mut survey = Survey::take(&source, &Selection { config: &config, chosen, now })?;
        let host = Host::of(Some(&source.git));
        let agents_root = source.deadline.get().map(|_| &source.git.root);
        for Line { checkout, tip, .. } in &mut survey.lines {
            let Some(checkout) = checkout else { continue };
            checkout.host = host.clone();
            // A merge or a rebase that has stopped has brought nothing yet to a line that counts for its commits.
            if checkout.is_midway && agents_root != Some(&checkout.root) {
                checkout.heads = vec![tip.clone()];
            }
        }
        Ok(Self {
            is_for_agent: agents_root.is_some(),
            expects_far_lines: false,
            gaps: RefCell::new(survey.gap.iter().cloned().collect()),
            missed: RefCell::default(),
            ahead: HashSet::new(),
            chosen: chosen.to_vec(),
            rules: Memo::default(),
            settings: Memo::default(),
            versions: Memo::default(),
            uncommitted: Memo::default(),
            last_scans: Memo::default(),
            source,
            config,
            now,
            survey,
        })
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn default_branch(&self) -> Option<&str> {
        self.survey.default_branch.as_deref()
    }

    /// The configured default branch, if there is no such branch.
    pub(crate) fn missing_default(&self) -> Option<&str> {
        let is_found =
            |name: &str| self.default_branch() == Some(name.strip_prefix("origin/").unwrap_or(name));
        self.config.default_branch.as_deref().filter(|name| !is_found(name))
    }

    /// What the questions so far could not answer.
    pub(crate) fn gaps(&self) -> Vec<Incomplete> {
        let mut known = HashSet::new();
        let mut gaps = Vec::from_iter(self.gaps.borrow().iter().filter(|gap| known.insert(*gap)).cloned());
        // It says least, and often only the first is told.
        gaps.sort_by_key(|gap| *gap == Incomplete::Unfetched);
        gaps
    }

    /// An answer, and whether it is all that more time would give.
    pub(crate) fn in_full<T>(&self, ask: impl FnOnce() -> T) -> (T, bool) {
        let earlier = self.gaps.borrow().len();
        (ask(), !self.gaps.borrow()[earlier..].contains(&Incomplete::Unfinished))
    }

    pub(crate) fn line(&self, name: &str) -> Option<&Line> {
        self.survey.lines.iter().find(|line| line.name == name)
    }

    /// The line of this worktree. There is none before its first commit.
    pub(crate) fn reader(&self) -> Option<&Line> {
        self.survey.lines.iter().find(|line| line.worktree() == Some(&self.source.git.root))
    }

    fn selection(&self) -> Selection<'_> {
        Selection { config: &self.config, chosen: &self.chosen, now: self.now }
    }

    /// Those that see and are seen. A worktree among them may still turn out to have faded.
    fn visible(&self) -> impl Iterator<Item = &Line> {
        self.survey.lines.iter().filter(|line| {
            let selection = self.selection();
            if !line.is_foremost() && survey::is_pending(line) {
                self.note(Err::<(), _>(Incomplete::Unfinished));
                return false;
            }
            !selection.is_ignored(line)
                && (line.checkout.is_some() || selection.is_recent(line, line.committed_at))
        })
    }

    /// Whether a line has had a commit or an edit lately. `edited_at` is an edit that is already known.
    fn is_live(&self, line: &Line, edited_at: Option<Millis>) -> Found<bool> {
        let is_recent = |time: Millis| self.selection().is_recent(line, time);
        if is_recent(line.committed_at) || edited_at.is_some_and(is_recent) {
            return Ok(true);
        }
        let Some(root) = line.worktree() else { return Ok(false) };
        Ok(self.uncommitted(line)?.keys().any(|path| is_recent(disk::edited_at(root, path))))
    }

    /// The answer, or nothing and a record of why.
    fn note<T>(&self, answer: Found<T>) -> Option<T> {
        answer.map_err(|gap| self.gaps.borrow_mut().push(gap)).ok()
    }
}
