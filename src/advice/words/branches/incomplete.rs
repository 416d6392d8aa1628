//! Says that silence is not all clear, and why.

use super::phrases::{clip, name, path};
use crate::{forecast::Incomplete, git::GitFailure};

pub(crate) fn incomplete(why: &Incomplete) -> String {
    format!("The merge conflict forecast is incomplete: {}.", reason(why))
}

pub(crate) fn reason(why: &Incomplete) -> String {
    match why {
        Incomplete::Git(GitFailure::OutOfTime) => "time ran out, and later calls continue it".to_owned(),
        Incomplete::Git(GitFailure::NoGit) => "git is not on the PATH".to_owned(),
        Incomplete::Git(GitFailure::Command(command)) => {
            format!("`git {command}` failed; see whether `git status` works here")
        }
        Incomplete::Git(GitFailure::MissingObject) => {
            "git lacks a version of a file, as in a partial clone; nothing is fetched".to_owned()
        }
        Incomplete::Git(GitFailure::Unreadable(file)) => format!("{} cannot be read", clip(file, 60)),
        Incomplete::NoCommonCommit(branch) => {
            format!("no commit in common with {} (unrelated histories, or a shallow clone)", name(branch))
        }
        Incomplete::UnknownBase { branch, path: file, near } => {
            let near = near.map_or_else(String::new, |line| format!(" near line {line}"));
            format!(
                "{} on another machine also changes {}{near}, from a version that this clone lacks; `git fetch` \
                 may bring it",
                name(branch),
                path(file)
            )
        }
        Incomplete::Unfetched => {
            "the default branch has new commits at origin, which `git fetch` brings".to_owned()
        }
        Incomplete::PartlyShared(branch) => {
            format!("only a part of {} on another machine is known", name(branch))
        }
        Incomplete::TooMuchElsewhere => {
            "other machines hold more work than can be compared at once".to_owned()
        }
        Incomplete::StoreUnread => {
            "the store cannot be read, so work on other machines is left out; see `stigmergy-mcp doctor`"
                .to_owned()
        }
    }
}
