//! Reads the database of the TypeScript original. No row is refused, whatever its size.

use std::path::Path;

use rusqlite::Connection;

use super::{failure::Explain, statements::Sql};
use crate::{
    model::{
        decay::Decay,
        deposit::{DEFAULT_DECAY_HOURS, DEFAULT_INTENSITY},
        error::Result,
        record::{object_text, parse_tags},
        time::{self, Millis},
        trace::{Origin, Trace, TraceType},
    },
    repo::Workspace,
    store::{database::Row, options::OpenOptions, rows::Tx, transfer::Sink},
};

const COLUMNS: &str =
    "id, area, action, agent_id, trace_type, intensity, decay_hours, created_at, tags, metadata";
const SET_ASIDE: &str = "original_traces";

pub(super) fn is_present(sql: &mut Sql<'_>) -> Result<bool> {
    let matches = format!(
        "SELECT coalesce(group_concat(name, ', ') = '{COLUMNS}', 0) FROM pragma_table_info('traces')"
    );
    Ok(sql.number(&matches)? == 1)
}

pub(super) fn set_aside(sql: &Sql<'_>) -> Result<()> {
    sql.batch(&format!("ALTER TABLE traces RENAME TO {SET_ASIDE}"))
}

/// Moves the rows that were set aside into the current tables.
pub(super) fn carry_over(sql: &mut Sql<'_>, options: &OpenOptions, workspace: &Workspace) -> Result<()> {
    let total = sql.number(&format!("SELECT count(*) FROM {SET_ASIDE}"))? as u64;
    sql.set_indexes_aside("")?;
    let (connection, path, now) = (sql.connection, sql.path, options.now(None));
    Tx::run(sql, now, |tx| {
        let mut done = 0;
        read(connection, path, SET_ASIDE, workspace, now, &mut |trace| {
            let seq = tx.next_seq()?;
            done += 1;
            options.report_migration(done, total);
            tx.insert_trace(&Trace { seq, ..trace })
        })
    })?;
    sql.batch(&format!("DROP TABLE {SET_ASIDE}"))
}

pub(super) fn read(
    connection: &Connection,
    path: &Path,
    table: &str,
    workspace: &Workspace,
    now: Millis,
    each: Sink<'_>,
) -> Result<()> {
    let mut statement =
        connection.prepare(&format!("SELECT {COLUMNS} FROM {table} ORDER BY rowid")).explain(path)?;
    let mut rows = statement.query([]).explain(path)?;
    while let Some(row) = rows.next().explain(path)? {
        each(trace(row, workspace, now))?;
    }
    Ok(())
}

fn trace(row: &rusqlite::Row<'_>, workspace: &Workspace, now: Millis) -> Trace {
    let created_at = time::parse(&row.text(7)).unwrap_or(now);
    let decay = Decay {
        intensity: row.get(5).unwrap_or(DEFAULT_INTENSITY).clamp(0.0, 1.0),
        hours: row.get(6).ok().filter(|hours| *hours > 0.0).unwrap_or(DEFAULT_DECAY_HOURS).min(f64::MAX),
        since: created_at,
    };
    Trace {
        seq: 0,
        id: Some(row.string(0))
            .filter(|id| !id.is_empty())
            .unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
        area: workspace.stored_area(&row.text(1)),
        action: row.string(2),
        agent_id: row.string(3),
        trace_type: row.text(4).parse().unwrap_or(TraceType::Info),
        decay,
        created_at,
        reinforced: false,
        tags: parse_tags(&row.text(8)),
        metadata: object_text(&row.text(9)).unwrap_or_else(|| "{}".to_owned()),
        origin: Origin::default(),
        strength: decay.strength(now),
    }
}
