//! An agent may stand in one worktree and change another, by a path or after `cd`. Its work there is watched too.

use std::{path::PathBuf, time::Instant};

use super::{Forecast, Place};
use crate::{
    advice::{Hook, stores, words::reply::Reply},
    git::checkout::Git,
    notes::{conversation::Conversation, event::EventKind, observation::Touched},
};

const MEMO: &str = "worktrees";
const MOST_WORKTREES: usize = 3;

#[derive(Default)]
pub(super) struct Elsewhere {
    pub(super) forecasts: Vec<Forecast>,
    /// The worktrees that the agent has changed, the latest first, if this event changes the list.
    roots: Option<Vec<PathBuf>>,
}

impl Elsewhere {
    pub(super) fn look(
        hook: &Hook<'_>,
        here: &Git,
        kind: &EventKind<Touched>,
        conversation: &Conversation,
        deadline: Instant,
    ) -> Self {
        let touched = if let EventKind::After(touched) = kind { Some(touched) } else { None };
        let changes = touched.map_or(&[][..], |touched| &touched.edited_elsewhere);
        let changed_here = touched.filter(|touched| !touched.edited.is_empty()).map(|_| &here.root);
        let earlier: Vec<PathBuf> = conversation.memo(MEMO);
        let mut roots =
            Vec::from_iter(changed_here.into_iter().chain(changes.iter().map(|it| &it.0)).cloned());
        roots.extend(Vec::from_iter(earlier.iter().filter(|root| !roots.contains(root)).cloned()));
        roots.truncate(MOST_WORKTREES);

        let look = |root: &PathBuf| {
            let git = Git::rooted_at(root).filter(|git| git.common_dir == here.common_dir)?;
            let edited = changes.iter().filter(|(at, _)| at == root).flat_map(|(_, paths)| paths.clone());
            Some(Forecast::look_in(hook, &git, Place::Elsewhere(edited.collect()), conversation, deadline))
        };
        // A call that waits is not held up for them.
        let has_time = !matches!(kind, EventKind::Before(_));
        let forecasts =
            roots.iter().filter(|root| has_time && **root != here.root).filter_map(look).collect();
        Self { forecasts, roots: (roots != earlier).then_some(roots) }
    }

    pub(super) fn tell(self, hook: &Hook<'_>, reply: &mut Reply<'_>) {
        self.forecasts.into_iter().for_each(|forecast| forecast.tell_own(hook, reply));
        self.roots.inspect(|roots| reply.remember(MEMO, roots));
    }
}

/// Whether the agent's directory is in this worktree, or in none of its repository.
pub(super) fn stands_in(hook: &Hook<'_>, git: &Git) -> bool {
    let is_in_another = || {
        let standing = stores::workspace_of(hook.event).unwrap_or_default();
        standing.git().is_some_and(|it| it.common_dir == git.common_dir && it.root != git.root)
    };
    hook.event.directory.as_deref() == Some(&git.root) || !is_in_another()
}
