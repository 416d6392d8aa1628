//! A hook's word about who is making the next call.
//!
//! A server cannot tell which conversation is calling, but the hook that runs just before can. It
//! leaves a file under the call's id and under a hash of its arguments, and the server takes it.

use std::{fs, io::ErrorKind, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    base::time::Millis,
    notes::{agent_id::AgentId, call_key::CallKey},
};

/// A call may wait this long for a person to approve it.
pub(super) const LIFE: Duration = Duration::from_hours(1);

#[derive(Serialize, Deserialize)]
pub(crate) struct Announcement {
    pub(crate) holder: AgentId,
    pub(crate) directory: String,
    pub(crate) issued_at: Millis,
}

pub(crate) struct Tickets(pub(super) PathBuf);

impl Tickets {
    pub(crate) fn issue(&self, ticket: &CallKey, announcement: &Announcement) {
        self.paths(ticket, &announcement.holder).for_each(|path| drop(super::write(&path, announcement)));
    }

    /// Gives false if another process was the first to take it. In a sandbox it cannot be deleted, and
    /// still says who is asking.
    pub(crate) fn withdraw(&self, ticket: &CallKey, holder: &AgentId) -> bool {
        let is_gone = |path| fs::remove_file(path).is_err_and(|cause| cause.kind() == ErrorKind::NotFound);
        self.paths(ticket, holder).filter(|path| !is_gone(path.clone())).count() > 0
    }

    /// Who has announced this call, by the surest of its names that anyone has. The oldest is first.
    pub(crate) fn announcements(
        &self,
        ticket: &CallKey,
        now: Millis,
        wanted: impl Fn(&AgentId) -> bool,
    ) -> Vec<Announcement> {
        let files = Vec::from_iter(super::files_in(&self.0));
        let under = |name: &String| {
            let named =
                files.iter().filter(|path| path.file_stem().is_some_and(|stem| stem == name.as_str()));
            let mut found: Vec<Announcement> = named.filter_map(|path| super::read(path)).collect();
            found.retain(|it| now - it.issued_at <= LIFE.as_millis() as Millis && wanted(&it.holder));
            found.sort_by_key(|it| it.issued_at);
            found
        };
        ticket.0.iter().map(under).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn paths(&self, ticket: &CallKey, holder: &AgentId) -> impl Iterator<Item = PathBuf> {
        let holder = super::file_name(&holder.id);
        ticket.0.iter().map(move |name| self.0.join(format!("{name}.{holder}")))
    }
}
