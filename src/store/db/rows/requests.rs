//! The table of requests: the replies to recent writes over HTTP, and one row for the trusted time.

use super::Tx;
use crate::{
    base::{
        error::Result,
        json,
        time::{MINUTE, Millis},
    },
    notes::trusted_time::TrustedTime,
    store::db::{params, tables::REQUESTS},
};

/// No request has this id, since theirs hold a space. Keeping the row here needs no new format.
const TRUSTED_TIME: &str = "trusted-time";

impl Tx<'_> {
    /// The time by which a write may delete what has faded or expired. The first call records the clock's reading.
    pub(crate) fn trusted_time(&mut self) -> Result<Millis> {
        if let Some(known) = self.trusted_time {
            return Ok(known);
        }
        let stored: Option<TrustedTime> =
            self.reply_to(TRUSTED_TIME)?.and_then(|it| serde_json::from_str(&it).ok());
        let earlier = match stored {
            Some(stored) => stored,
            None => TrustedTime::starting_at(self.time_of_newest_trace()?.unwrap_or(self.now)),
        };
        let current = earlier.advanced_to(self.now);
        // Most writes follow another closely, and need not write this row too.
        if stored.is_none() || (current.read - earlier.read).abs() > MINUTE {
            let write = REQUESTS.insert_or("id, made_at, reply", "UPDATE SET reply = ?3");
            self.submit(write, params![TRUSTED_TIME, Millis::MAX, &json::to_text(&current)])?;
        }
        Ok(*self.trusted_time.insert(current.trusted))
    }

    pub(crate) fn reply_to(&mut self, id: &str) -> Result<Option<String>> {
        self.one("SELECT reply FROM requests WHERE id = ?1", params![id], |row| row.string(0))
    }

    /// Each saved reply deletes a few from before `expired_by`, which keeps the table small.
    pub(crate) fn save_reply(&mut self, id: &str, reply: &str, expired_by: Millis) -> Result<()> {
        let expired = "id IN (SELECT id FROM requests WHERE made_at < ?1 ORDER BY made_at LIMIT 8)";
        self.submit(REQUESTS.delete(expired), params![expired_by])?;
        self.submit(REQUESTS.insert("id, made_at, reply"), params![id, self.now, reply])
    }
}
