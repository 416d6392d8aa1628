//! The table of tickets: a hook's word about who is making the next call.

use super::Tx;
use crate::{
    model::{error::Result, holder::Holder, time::Millis},
    store::database::params,
};

pub(crate) struct TicketRow {
    pub(crate) holder: Holder,
    pub(crate) directory: String,
    pub(crate) issued_at: Millis,
}

impl Tx<'_> {
    /// The oldest first.
    pub(crate) fn tickets(&mut self, ticket: &str, issued_since: Millis) -> Result<Vec<TicketRow>> {
        self.all(
            "SELECT holder, directory, issued_at FROM tickets WHERE /*project = ?0 AND*/ ticket = ?1 \
             AND issued_at >= ?2 ORDER BY issued_at",
            params![ticket, issued_since],
            |row| TicketRow {
                holder: Holder::from_id(row.string(0)),
                directory: row.string(1),
                issued_at: row.int(2),
            },
        )
    }

    pub(crate) fn save_ticket(&mut self, ticket: &str, holder: &Holder, directory: &str) -> Result<()> {
        self.sql
            .submit(
                "INSERT INTO tickets (/*project,*/ ticket, holder, directory, issued_at) VALUES (/*?0,*/ ?1, ?2, ?3, ?4) \
                 ON CONFLICT (/*project,*/ ticket, holder) DO UPDATE SET directory = ?3, issued_at = ?4",
                params![ticket, &holder.id, directory, self.now],
            )
    }

    pub(crate) fn delete_ticket(&mut self, ticket: &str, holder: &Holder) -> Result<()> {
        let sql = "DELETE FROM tickets WHERE /*project = ?0 AND*/ ticket = ?1 AND holder = ?2";
        self.sql.submit(sql, params![ticket, &holder.id])
    }

    pub(crate) fn delete_tickets_issued_before(&mut self, time: Millis) -> Result<()> {
        self.sql.submit("DELETE FROM tickets WHERE /*project = ?0 AND*/ issued_at < ?1", params![time])
    }
}
