//! A new repository for each pair, with a worktree for each side, both at the merge base.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use super::selection::Pair;
use super::{Contender, Role};
use crate::children;
use crate::git::{Git, Import};
use crate::hook::Event;
use crate::play::agent::{self, Agent, Hook, Record};
use crate::play::steps::Step;
use crate::play::worktree::Worktree;

/// Each side's worktree and conversation.
const FIRST: &str = "first";
pub const SECOND: &str = "second";

/// The branches have names that a message holds only if it is about them.
pub const FIRST_BRANCH: &str = "feat-first";
const SECOND_BRANCH: &str = "feat-second";

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum FirstSide {
    /// By an agent with hooks, who commits nothing
    Uncommitted,
    /// By an agent with hooks, who then commits
    Committed,
    /// Without hooks, and not committed
    Unhooked,
    /// Without hooks, and then committed
    UnhookedCommitted,
}

impl FirstSide {
    /// A third each is uncommitted, committed, and made without hooks.
    pub const TURNS: [Self; 6] = [
        Self::Uncommitted,
        Self::Committed,
        Self::Unhooked,
        Self::Uncommitted,
        Self::Committed,
        Self::UnhookedCommitted,
    ];
}

pub struct Arena {
    folder: PathBuf,
}

impl Arena {
    pub fn new(pair: &Pair, folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let arena = Self { folder: fs::canonicalize(folder)? };
        let root = arena.folder.join(FIRST);
        pair.judge.lend_objects(&root)?;
        // A file that the source lacks is left out. The replay would have failed by now if a side changed it.
        let mut import = Import::default();
        import.commit("refs/heads/main", Some(&pair.base), "Start the work");
        pair.judge.absent_files(&pair.base)?.iter().for_each(|path| import.remove(path));
        import.run(&root)?;
        let second = format!("../{SECOND}");
        Git::scratch(&root, &["checkout", "--quiet", "--force", "-b", FIRST_BRANCH, "main"]).run()?;
        Git::scratch(&root, &["worktree", "add", "--quiet", "-b", SECOND_BRANCH, &second]).run()?;
        Ok(arena)
    }

    /// The first side is made in full, and its agent is still there when the second starts.
    pub fn play(&self, pair: &Pair, contender: &Contender, steps: &[Vec<Step>; 2]) -> Result<Vec<Record>> {
        let [first_tree, second_tree] = [FIRST, SECOND].map(|name| Worktree { root: self.folder.join(name) });
        let is_peer = contender.role == Role::Peer;
        let hook = Hook { program: &contender.program, home: self.folder.clone(), is_peer };
        if !is_peer {
            hook.program.create_store(&first_tree.root, &hook.home)?;
        }
        let subject = pair.judge.git(&["log", "-1", "--format=%s", &pair.first.commit]).line()?;
        let is_committed = matches!(pair.first_side, FirstSide::Committed | FirstSide::UnhookedCommitted);

        let mut records = Vec::new();
        if !is_peer && matches!(pair.first_side, FirstSide::Uncommitted | FirstSide::Committed) {
            let mut agent = Agent::start(FIRST, &hook, &first_tree)?;
            agent.take(&steps[0])?;
            if is_committed {
                agent.commit(&subject)?;
            }
            records = agent.records;
        } else {
            steps[0].iter().try_for_each(|step| first_tree.apply(step))?;
            if is_committed {
                first_tree.commit(&subject)?;
            }
        }
        let mut agent = Agent::start(SECOND, &hook, &second_tree)?;
        agent.take(&steps[1])?;
        agent.fire(&Event::Stop)?;
        records.extend(agent.records);
        children::settle();
        agent::save(&records, &self.folder)?;
        Ok(records)
    }
}
