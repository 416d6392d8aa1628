//! Reads the notes of a database file that is not the store in use, and may be damaged.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use super::{
    failure::Explain,
    format::{FileFormat, identify},
    original,
    statements::Sql,
};
use crate::{
    base::error::Result,
    notes::{deposit::check_decay, trace::Trace},
    store::db::{Options, PAGE, Sink, Tx, TxKind},
};

/// Past damage, every number is tried at first. The steps grow, so that a lost end is soon reached.
const EVEN_STEPS: i64 = 1024;

/// Reads ours or the original's, and changes nothing. Gives whether damaged parts were passed over.
pub(crate) fn read_file(path: &Path, options: &Options, each: Sink<'_>) -> Result<bool> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).explain(path)?;
    // This also makes SQLite accept a file that is shorter than its header says.
    connection.execute_batch("PRAGMA writable_schema = ON").explain(path)?;
    let mut sql = Sql::begin(&connection, path, TxKind::Read)?;
    match identify(&mut sql)? {
        FileFormat::Empty => Ok(false),
        FileFormat::Original => read_past_damage(
            &mut sql,
            each,
            |_| true,
            |sql, after, page| original::append_traces_after(sql, "traces", options, after, page),
        ),
        FileFormat::Ours(format) => {
            // The file must stay as it is, so a view supplies the columns that format 2 added.
            if format == 1 {
                sql.batch("CREATE TEMP VIEW notes AS SELECT *, '' AS head, '' AS anchor FROM main.notes")?;
            }
            read_past_damage(&mut sql, each, is_plausible, |sql, after, page| {
                Tx::run(sql, &options.clock, |tx| tx.append_traces_after(after, PAGE, page))
            })
        }
    }
}

fn read_past_damage(
    sql: &mut Sql<'_>,
    each: Sink<'_>,
    is_plausible: fn(&Trace) -> bool,
    read_page: impl Fn(&mut Sql<'_>, i64, &mut Vec<Trace>) -> Result<()>,
) -> Result<bool> {
    let (mut after, mut last_read, mut is_damaged) = (0_i64, 0, false);
    loop {
        let mut page = Vec::new();
        let read = read_page(sql, after, &mut page);
        let met_damage = read.is_err() && sql.met_damage();
        if !met_damage && read.map(|()| page.is_empty())? {
            return Ok(is_damaged);
        }
        let start = after;
        for trace in page {
            if trace.seq > after && is_plausible(&trace) {
                (after, last_read) = (trace.seq, trace.seq);
                each(trace)?;
            } else {
                is_damaged = true;
            }
        }
        is_damaged |= met_damage;
        if after == start {
            let Some(next) = after.checked_add(1 + (after - last_read) / EVEN_STEPS) else { return Ok(true) };
            after = next;
        }
    }
}

/// SQLite notices damage to a page's layout, but not to the values in it.
fn is_plausible(trace: &Trace) -> bool {
    !trace.id.is_empty()
        && check_decay(trace.decay.intensity, trace.decay.hours).is_ok()
        && serde_json::from_str::<&serde_json::value::RawValue>(&trace.metadata).is_ok()
}
