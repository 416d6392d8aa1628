//! The git commands that make, rewrite or abandon commits.

use super::{arguments::CommandArguments, effects::HistoryAction};

/// The ways to go on with, or give up, an operation that has stopped at a conflict.
const CONTINUING: [&str; 5] = [
    "git merge --continue",
    "git rebase --continue",
    "git cherry-pick --continue",
    "git revert --continue",
    "git am --continue",
];
const ABANDONING: [&str; 9] = [
    "git merge --abort",
    "git rebase --abort",
    "git rebase --skip",
    "git cherry-pick --abort",
    "git cherry-pick --skip",
    "git revert --abort",
    "git revert --skip",
    "git am --abort",
    "git am --skip",
];

/// Gives the step's name and its action.
pub(super) fn step_of(verb: &str, given: &CommandArguments<'_>) -> Option<(&'static str, HistoryAction)> {
    let is_given = |name: &&str| {
        let flag = name.strip_prefix("git ").and_then(|rest| rest.strip_prefix(verb)?.strip_prefix(' '));
        flag.is_some_and(|flag| given.has(flag))
    };
    if let Some(name) = CONTINUING.into_iter().find(is_given) {
        return Some((name, HistoryAction::Commit { is_amend: false }));
    }
    if let Some(name) = ABANDONING.into_iter().find(is_given) {
        return Some((name, HistoryAction::Abandon));
    }
    match (verb, &given.operands[..]) {
        ("commit", _) if given.has("--amend") => {
            Some(("git commit --amend", HistoryAction::Commit { is_amend: true }))
        }
        ("commit", _) => Some(("git commit", HistoryAction::Commit { is_amend: false })),
        ("push", _) => Some(("git push --force", forced_push(given)?)),
        ("merge", [Some(revision), ..]) if given.has("--squash") => {
            Some(("git merge --squash", HistoryAction::Squash((*revision).to_owned())))
        }
        ("worktree", [Some("add"), Some(path), ..]) => {
            Some(("git worktree add", HistoryAction::AddWorktree((*path).to_owned())))
        }
        _ => None,
    }
}

fn forced_push(given: &CommandArguments<'_>) -> Option<HistoryAction> {
    // `--force-if-includes` makes git itself protect fetched commits, but only under a lease.
    let forces_all =
        given.has("-f --force") || (given.has("--force-with-lease") && !given.has("--force-if-includes"));
    let remote = given.operands.first().copied().flatten().or(given.values("--repo").pop());
    let forced =
        given.operands.iter().skip(1).flatten().filter_map(|refspec| {
            refspec.strip_prefix('+').or(forces_all.then_some(refspec)).map(str::to_owned)
        });
    let refspecs = Vec::from_iter(forced);
    let replaces_commits = (forces_all || !refspecs.is_empty()) && !given.has("-d --delete");
    replaces_commits.then(|| HistoryAction::ForcePush { remote: remote.map(str::to_owned), refspecs })
}
