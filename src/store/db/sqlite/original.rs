//! Reads the database of the TypeScript original. No row is refused, whatever its size.

use super::statements::Sql;
use crate::{
    base::{error::Result, time},
    notes::{
        decay::Decay,
        deposit::{DEFAULT_DECAY_HOURS, DEFAULT_INTENSITY},
        record::{object_text, parse_tags},
        trace::{Origin, Trace, TraceType},
    },
    store::db::{Options, PAGE, SqlRow, Tx, params},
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
pub(super) fn carry_over(sql: &mut Sql<'_>, options: &Options) -> Result<()> {
    let total = sql.number(&format!("SELECT count(*) FROM {SET_ASIDE}"))? as u64;
    sql.set_indexes_aside("")?;
    let (mut page, mut after, mut done) = (Vec::new(), i64::MIN, 0);
    loop {
        append_traces_after(sql, SET_ASIDE, options, after, &mut page)?;
        let Some(last) = page.last() else { return sql.batch(&format!("DROP TABLE {SET_ASIDE}")) };
        (after, done) = (last.seq, done + page.len() as u64);
        Tx::run(sql, &options.clock, |tx| {
            page.drain(..).try_for_each(|trace| {
                let seq = tx.next_seq()?;
                tx.insert_trace(&Trace { seq, ..trace })
            })
        })?;
        (options.on_migration)(done, total);
    }
}

/// Reads a page of notes, each with its row's number as its `seq`. Those before a failure are kept.
pub(super) fn append_traces_after(
    sql: &mut Sql<'_>,
    table: &str,
    options: &Options,
    after: i64,
    to: &mut Vec<Trace>,
) -> Result<()> {
    let Some(first) = after.checked_add(1) else { return Ok(()) };
    let query = format!("SELECT {COLUMNS}, rowid FROM {table} WHERE rowid >= ?1 ORDER BY rowid LIMIT {PAGE}");
    sql.each_row(&query, params![first], |row| to.push(trace(row, options)))
}

fn trace(row: &rusqlite::Row<'_>, options: &Options) -> Trace {
    let now = options.clock.now();
    let created_at = time::parse(&row.text(7)).unwrap_or(now);
    let decay = Decay {
        intensity: row.get(5).unwrap_or(DEFAULT_INTENSITY).clamp(0.0, 1.0),
        hours: row.get(6).ok().filter(|hours| *hours > 0.0).unwrap_or(DEFAULT_DECAY_HOURS).min(f64::MAX),
        since: created_at,
        is_pinned: false,
    };
    Trace {
        seq: row.int(10),
        id: Some(row.string(0))
            .filter(|id| !id.is_empty())
            .unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
        area: (options.clean_area)(&row.text(1)),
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
