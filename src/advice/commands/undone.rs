//! Leaves out the footprints of edits that have been undone, since no read of those files is stale.

use std::{cell::LazyCell, collections::HashMap};

use super::{Commands, versions::histories};
use crate::{
    advice::authorship::is_undone,
    notes::{conversation::Conversation, footprint::Footprint, mark::Mark, observation::Verdict},
};

impl Commands<'_> {
    /// Takes the footprints of undone edits out of a verdict. It asks only the record of versions and the disk.
    pub(in crate::advice) fn drop_undone(&self, verdict: &mut Verdict, conversation: &Conversation) {
        let Some(root) = self.hook.caller.workspace.root() else { return };
        let mut lists = [&mut verdict.warnings, &mut verdict.briefing, &mut verdict.news];
        if !lists.iter().any(|list| list.has_footprints()) {
            return;
        }
        self.within(root, |worktree| {
            let viewed: HashMap<_, _> = conversation.viewed().collect();
            let entries = LazyCell::new(|| worktree.state.versions(root).all());
            let has_left_nothing = |it: &Footprint| {
                let path = it.area.path();
                let was_read_midway =
                    viewed.get(it.area.key()).is_some_and(|at| (it.seq..it.latest_seq).contains(at));
                it.worktree == self.actor.worktree
                    && !was_read_midway
                    && is_undone(
                        &histories(&entries, [path].into_iter())[path],
                        &it.holder,
                        worktree.tree.version(path, true),
                    )
            };
            for list in &mut lists {
                list.entries
                    .retain(|entry| !matches!(&entry.mark, Mark::Footprint(it) if has_left_nothing(it)));
            }
        });
    }
}
