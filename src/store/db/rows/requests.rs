//! The table of requests: the replies to recent writes over HTTP.

use super::Tx;
use crate::{
    base::{error::Result, time::Millis},
    store::db::{params, tables::REQUESTS},
};

impl Tx<'_> {
    pub(crate) fn reply_to(&mut self, id: &str) -> Result<Option<String>> {
        self.one("SELECT reply FROM requests WHERE id = ?1", params![id], |row| row.string(0))
    }

    /// Also deletes a few from before `expired_by`, which is more than it adds.
    pub(crate) fn save_reply(&mut self, id: &str, reply: &str, expired_by: Millis) -> Result<()> {
        let expired = "id IN (SELECT id FROM requests WHERE made_at < ?1 ORDER BY made_at LIMIT 8)";
        self.submit(REQUESTS.delete(expired), params![expired_by])?;
        self.submit(REQUESTS.insert("id, made_at, reply"), params![id, self.now, reply])
    }
}
