//! The only code that runs git or reads its files. It changes nothing in a repository but our own cache.
//!
//! [`Git`] says where a worktree and its git directory are. [`Repository`] answers questions about what they
//! hold. Commits, trees and files are read in this process, and git is started only for refs, status and settings.

mod attributes;
mod cache;
pub(crate) mod checkout;
mod config;
pub(crate) mod discovery;
mod head;
mod history;
mod ids;
mod objects;
mod path;
mod process;
mod refs;
mod renames;
mod repository;
#[cfg(feature = "cli")]
pub(crate) mod scratch;
pub(crate) mod stamp;
mod status;
mod trees;
mod uncommitted;

pub(crate) use self::{
    attributes::MergeDriver,
    cache::{Cache, Memo},
    checkout::Git,
    head::{Operation, OperationKind},
    ids::{BranchName, CommitId, Entry, ObjectId},
    objects::Commit,
    path::{RepoPath, folders_above, last_part},
    process::{GitFailure, GitResult, ask, command},
    refs::{ReflogEntry, Refs, StashEntry},
    repository::Repository,
    status::{StatusEntry, Untracked},
    trees::TreeChange,
    uncommitted::{Freshness, edited_at},
};
