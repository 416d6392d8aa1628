//! One line of work, as refs and commits describe it.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
};

use serde::{Deserialize, Serialize};

use super::history::Ancestry;
use crate::{
    base::time::Millis,
    forecast::report::{Author, Role},
    notes::shared_branch::SharedBranch,
    project::sharing::Host,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Line {
    /// Two share a name only as a branch and its upstream, which are one line.
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(super) tip: String,
    pub(super) committed_at: Millis,
    pub(super) subject: String,
    /// Whether the others are measured from it: the default branch, or without one the main worktree.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_trunk: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) checkout: Option<Box<Checkout>>,
    /// Where it left the trunk, once that is known.
    pub(super) fork: Option<Ancestry>,
    pub(super) paths: Paths,
    /// The fork that `paths` starts from. While that stays, they outlast a move of the trunk.
    pub(super) listed_from: Option<String>,
    /// What another clone has published of it, which lies over `tip`.
    #[serde(skip)]
    pub(super) far: Option<Rc<SharedBranch>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Checkout {
    pub(super) root: PathBuf,
    pub(super) git_dir: PathBuf,
    /// `HEAD`, and the commits that are being merged into it.
    pub(super) heads: Vec<String>,
    pub(super) is_detached: bool,
    /// During a merge or a rebase, the files hold others' changes and conflict markers.
    pub(super) is_midway: bool,
    #[serde(skip)]
    pub(super) host: Host,
}

/// The files that a line's commits change since it left the trunk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Paths {
    /// Not listed yet, after so many tries that ran out of time.
    Pending(u8),
    /// Each between line ends. One string is far quicker to load than thousands.
    Listed(String),
    /// Any file may be among them.
    Unlisted,
}

impl Paths {
    pub(super) fn of<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        Self::Listed(paths.fold("\n".to_owned(), |list, path| list + path + "\n"))
    }

    pub(super) fn listed(&self) -> impl Iterator<Item = &str> {
        let list = if let Self::Listed(list) = self { list } else { "" };
        list.split('\n').filter(|path| !path.is_empty())
    }

    pub(super) fn may_hold(&self, path: &str) -> bool {
        match self {
            Self::Listed(list) => list.contains(&format!("\n{path}\n")),
            Self::Pending(_) | Self::Unlisted => true,
        }
    }
}

impl Line {
    pub(super) fn new(name: &str, role: Role, tip: &str) -> Self {
        Self {
            name: name.to_owned(),
            role,
            tip: tip.to_owned(),
            committed_at: 0,
            subject: String::new(),
            is_trunk: role == Role::Default,
            checkout: None,
            fork: None,
            paths: Paths::Pending(0),
            listed_from: None,
            far: None,
        }
    }

    pub(crate) fn worktree(&self) -> Option<&Path> {
        Some(&self.checkout.as_ref()?.root)
    }

    /// Its worktree on this machine, as a store names it.
    pub(crate) fn place(&self) -> Option<String> {
        self.checkout.as_ref().map(|checkout| checkout.host.place_of(&checkout.root))
    }

    /// The commits whose history it has.
    pub(super) fn heads(&self) -> &[String] {
        self.checkout.as_ref().map_or(std::slice::from_ref(&self.tip), |checkout| &checkout.heads)
    }

    pub(super) fn forks(&self) -> &[String] {
        self.fork.as_ref().map_or(&[], |fork| &fork.bases)
    }

    pub(super) fn own_commits(&self) -> usize {
        self.fork.as_ref().map_or(0, |fork| fork.ahead)
    }

    /// Its own newest commit, which this clone may lack if the line is another's.
    pub(super) fn newest_commit(&self) -> &str {
        self.far.as_ref().and_then(|shared| shared.commits.first()).unwrap_or(&self.tip)
    }

    /// Whether it may hold changes that are in no commit here.
    pub(super) fn is_in_progress(&self) -> bool {
        self.checkout.is_some() || self.far.is_some()
    }

    /// Whether it is looked at even when there is no time for every line.
    pub(super) fn is_foremost(&self) -> bool {
        self.is_trunk || self.checkout.is_some()
    }

    /// What `git merge` takes to bring it in. An agent may paste it into a shell, and a branch's name
    /// can hold `;` or `$(`.
    pub(crate) fn revision(&self) -> String {
        let is_detached = self.checkout.as_ref().is_some_and(|checkout| checkout.is_detached);
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "._/-".contains(it);
        let is_safe = self.name.len() <= 80 && !self.name.starts_with('-') && self.name.chars().all(is_plain);
        if is_safe && !is_detached { self.name.clone() } else { self.tip.chars().take(12).collect() }
    }

    /// The line as the author of a file's version, which is committed unless it has the time of an edit.
    pub(super) fn author_of_version(&self, edited_at: Option<Millis>) -> Author {
        self.author(edited_at.is_none(), edited_at.unwrap_or_default())
    }

    pub(super) fn author(&self, is_committed: bool, edited_at: Millis) -> Author {
        // Without commits of its own, the newest subject is about someone else's work.
        let has_subject = self.own_commits() > 0 || (self.is_trunk && is_committed);
        let author = Author {
            name: self.name.clone(),
            role: self.role,
            revision: self.revision(),
            place: self.place(),
            worktree: self.worktree().map(Path::to_owned),
            machine: None,
            intent: Some(self.subject.clone()).filter(|subject| has_subject && !subject.is_empty()),
            is_committed,
            changed_at: if is_committed { self.committed_at } else { edited_at },
            has_agent: false,
        };
        let Some(shared) = &self.far else { return author };
        Author {
            place: Some(shared.place.clone()).filter(|place| !place.is_empty()),
            machine: Some(shared.machine.clone()),
            intent: shared.intent.clone(),
            changed_at: if is_committed { shared.committed_at } else { edited_at },
            ..author
        }
    }
}
