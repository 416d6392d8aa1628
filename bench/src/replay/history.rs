//! Turns a repository's recent commits into agents: what each touched, and whose lines it changed.

use std::collections::BTreeSet;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::diff::{self, Change};
use crate::git::git;
use crate::output::{self, Progress};
use crate::tokens;

const FILES_TOUCHED: RangeInclusive<usize> = 1..=20;

/// Change this whenever a cached field changes its meaning.
const CACHE_FORMAT: &str = "replay-1";

#[derive(Serialize, Deserialize)]
pub struct Agent {
    pub commit: String,
    pub parent: Option<String>,
    pub subject: String,
    pub changes: Vec<Change>,
    /// The size of its message and patch, which stand in for its transcript.
    pub transcript_tokens: u64,
    /// The commits whose lines it changes.
    pub builds_on: BTreeSet<String>,
    /// The commit's distance from the root.
    position: usize,
    /// The position at which blame stopped looking. A longer replay has to look further back.
    blamed_from: Option<usize>,
}

impl Agent {
    /// The files it will touch, under both names if it moves one.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.changes.iter().flat_map(|change| change.moved_from.as_deref().into_iter().chain([&*change.path]))
    }
}

/// The last `count` agents, oldest first; fewer if the history is shorter.
pub fn load(repo: &Path, count: usize, cache: &Path) -> Result<Vec<Agent>> {
    let log = git(repo, &["rev-list", "--first-parent", "--reverse", "--parents", "HEAD", "--"])
        .context("REPO must be a git repository with at least one commit")?;
    let chain: Vec<Vec<&str>> = log.lines().map(|line| line.split(' ').collect()).collect();
    let root = chain.first().context("the repository has no commits")?[0];
    // Naming the folder after the root keeps a shallow clone's answers apart from a full one's.
    let cache = Cache::open(cache.join(CACHE_FORMAT).join(root))?;

    // The oldest commit of a shallow clone looks as if it had written every file.
    let is_shallow = git(repo, &["rev-parse", "--is-shallow-repository"])?.trim() == "true";

    let mut agents = Vec::new();
    let progress = Progress::new("reading commits", count.min(chain.len()));
    for (position, ids) in chain.iter().enumerate().skip(usize::from(is_shallow)).rev() {
        if agents.len() == count {
            break;
        }
        let agent = match cache.get(ids[0]) {
            Some(agent) => agent,
            None => {
                let agent = read(repo, position, ids)?;
                cache.put(ids[0], agent.as_ref())?;
                agent
            }
        };
        agents.extend(agent.inspect(|_| progress.advance()));
    }
    drop(progress);
    agents.reverse();
    if is_shallow && agents.len() < count {
        output::remark("the clone is shallow; `git fetch --unshallow` gets the rest of its history");
    }
    ensure!(!agents.is_empty(), "no commit in {} touches 1 to 20 files", repo.display());

    let first = agents[0].position;
    let boundary = agents[0].parent.clone();
    let stale: Vec<_> =
        agents.iter_mut().skip(1).filter(|agent| agent.blamed_from.is_none_or(|from| from > first)).collect();
    let progress = Progress::new("blaming", stale.len());
    for agent in stale {
        agent.builds_on = blame(repo, agent, boundary.as_deref())?;
        agent.blamed_from = Some(first);
        cache.put(&agent.commit, Some(agent))?;
        progress.advance();
    }
    Ok(agents)
}

/// `ids` is a commit followed by its parents. A commit of the wrong size is no agent.
fn read(repo: &Path, position: usize, ids: &[&str]) -> Result<Option<Agent>> {
    let (commit, parent) = (ids[0], ids.get(1).copied());
    let changes = diff::changes(repo, parent, commit)?;
    if !FILES_TOUCHED.contains(&changes.len()) {
        return Ok(None);
    }
    // A merge's own subject says nothing about the work, so it takes its branch's last one.
    let work = ids.get(2).unwrap_or(&commit);
    let message = git(repo, &["rev-list", "-1", "--no-commit-header", "--format=%s%n%b", work, "--"])?;
    let subject = message.lines().next().map(str::trim).filter(|subject| !subject.is_empty());
    let patch = diff::patch(repo, parent, commit, &changes)?;
    Ok(Some(Agent {
        commit: commit.to_owned(),
        parent: parent.map(str::to_owned),
        subject: subject.unwrap_or("(no subject)").to_owned(),
        changes,
        transcript_tokens: tokens::count(&message) + tokens::count(&patch),
        builds_on: BTreeSet::new(),
        position,
        blamed_from: None,
    }))
}

fn blame(repo: &Path, agent: &Agent, boundary: Option<&str>) -> Result<BTreeSet<String>> {
    let mut commits = BTreeSet::new();
    let Some(parent) = &agent.parent else { return Ok(commits) };
    let range = boundary.map_or_else(|| parent.clone(), |boundary| format!("{boundary}..{parent}"));
    for change in &agent.changes {
        commits.extend(change.authors_of_changed_lines(repo, &range)?);
    }
    Ok(commits)
}

/// A file for each commit, so that an interrupted run keeps what it found.
struct Cache {
    folder: PathBuf,
}

impl Cache {
    fn open(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder)
            .with_context(|| format!("could not make {}; choose another --cache", folder.display()))?;
        Ok(Self { folder })
    }

    /// A damaged entry counts as missing, and is worked out again.
    fn get(&self, commit: &str) -> Option<Option<Agent>> {
        serde_json::from_slice(&fs::read(self.folder.join(commit)).ok()?).ok()
    }

    fn put(&self, commit: &str, agent: Option<&Agent>) -> Result<()> {
        fs::write(self.folder.join(commit), serde_json::to_vec(&agent)?)
            .with_context(|| format!("could not write in {}; choose another --cache", self.folder.display()))
    }
}
