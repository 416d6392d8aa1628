//! Leaves out the footprints that make no read stale: those of edits that have been undone, and those of an agent
//! that had left before this one first saw the file.

use std::{cell::LazyCell, collections::HashMap};

use super::{Commands, versions::histories};
use crate::{
    advice::authorship::is_undone,
    notes::{conversation::Conversation, footprint::Footprint, mark::Mark, observation::Verdict},
};

impl Commands<'_> {
    /// It asks only the record of versions and the disk.
    pub(in crate::advice) fn drop_old_edits(&self, verdict: &mut Verdict, conversation: &Conversation) {
        let Some(root) = self.hook.caller.workspace.root() else { return };
        let mut lists = [&mut verdict.warnings, &mut verdict.briefing, &mut verdict.news];
        if !lists.iter().any(|list| list.has_footprints()) {
            return;
        }
        self.within(root, |worktree| {
            let viewed: HashMap<_, _> = conversation.viewed().collect();
            let entries = LazyCell::new(|| worktree.state.versions(root).all());
            let is_no_news = |it: &Footprint| {
                let path = it.area.path();
                let was_read_midway =
                    viewed.get(it.area.key()).is_some_and(|at| (it.seq..it.latest_seq).contains(at));
                let was_read_before = viewed.get(it.area.key()).is_some_and(|at| *at < it.latest_seq);
                let is_undone = || {
                    is_undone(
                        &histories(&entries, [path].into_iter())[path],
                        &it.holder,
                        worktree.disk.version(path, true),
                    )
                };
                it.worktree == self.actor.worktree
                    && ((!it.active && !was_read_before) || (!was_read_midway && is_undone()))
            };
            for list in &mut lists {
                list.entries.retain(|entry| !matches!(&entry.mark, Mark::Footprint(it) if is_no_news(it)));
            }
        });
    }
}
