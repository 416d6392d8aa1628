//! The table of notes.

use super::{Lane, Tx};
use crate::{
    base::{error::Result, time::Millis},
    notes::{
        area::Area,
        decay::{Class, Decay},
        record::parse_tags,
        trace::{Fingerprint, Origin, Trace, TraceType},
    },
    store::db::{Param, Pending, SqlRow, params, tables::NOTES},
};

const COLUMNS: &str = "seq, id, key, area, action, agent_id, kind, intensity, decay_hours, since, created_at, \
                       reinforced, tags, metadata, fingerprint, branch, holder, head, anchor";

const MOST_FADED: &str = "seq IN (SELECT seq FROM notes WHERE fades_at < ?1 ORDER BY fades_at LIMIT ?2 + 0)";

pub(super) fn trace_type(code: i64) -> TraceType {
    TraceType::ALL.get(code as usize).copied().unwrap_or(TraceType::Info)
}

fn read_trace(row: &dyn SqlRow, now: Millis) -> Trace {
    let decay = Decay::stored(row.real(7), row.real(8), row.int(9));
    Trace {
        seq: row.int(0),
        id: row.string(1),
        area: Area::stored(row.string(3), row.string(2)),
        action: row.string(4),
        agent_id: row.string(5),
        trace_type: trace_type(row.int(6)),
        decay,
        created_at: row.int(10),
        reinforced: row.int(11) != 0,
        tags: parse_tags(&row.text(12)),
        metadata: row.string(13),
        origin: Origin {
            fingerprint: Some(Fingerprint(row.int(14))).filter(|Fingerprint(hash)| *hash != 0),
            branch: row.string(15),
            holder: row.string(16),
            head: row.string(17),
            anchor: row.string(18),
        },
        strength: decay.strength(now),
    }
}

fn select(condition: &str) -> String {
    format!("SELECT {COLUMNS} FROM notes WHERE {condition}")
}

impl Tx<'_> {
    fn traces(&mut self, condition: &str, params: &[Param<'_>]) -> Result<Vec<Trace>> {
        let mut traces = Vec::new();
        self.append_traces(condition, params, &mut traces).map(|()| traces)
    }

    fn append_traces(&mut self, condition: &str, params: &[Param<'_>], to: &mut Vec<Trace>) -> Result<()> {
        let now = self.now;
        self.each(&select(condition), params, &mut |row| to.push(read_trace(row, now)))
    }

    /// In no particular order.
    pub(crate) fn traces_numbered(&mut self, seqs: &[i64]) -> Result<Vec<Trace>> {
        self.traces_among("seq", &seqs.iter().copied().map(Param::Int).collect::<Vec<_>>())
    }

    /// In no particular order.
    pub(crate) fn traces_with_ids<'a>(&mut self, ids: impl Iterator<Item = &'a str>) -> Result<Vec<Trace>> {
        self.traces_among("id", &ids.map(Param::Text).collect::<Vec<_>>())
    }

    fn traces_among(&mut self, column: &str, values: &[Param<'_>]) -> Result<Vec<Trace>> {
        let now = self.now;
        self.ask_among(&select(&format!("{column} IN")), "", &[], values, move |row| read_trace(row, now))
            .rows(self)
    }

    pub(crate) fn trace_with_id(&mut self, id: &str) -> Result<Option<Trace>> {
        Ok(self.traces("id = ?1", params![id])?.pop())
    }

    pub(crate) fn ids_starting_with(&mut self, prefix: &str, most: usize) -> Pending<String> {
        self.ask(
            "SELECT id FROM notes WHERE id >= ?1 AND id < ?2 ORDER BY id LIMIT ?3 + 0",
            &[params![prefix, &format!("{prefix}\u{10ffff}"), most]],
            |row| row.string(0),
        )
    }

    /// In the order deposited.
    pub(crate) fn traces_after(&mut self, seq: i64, most: usize) -> Result<Vec<Trace>> {
        let mut traces = Vec::new();
        self.append_traces_after(seq, most, &mut traces).map(|()| traces)
    }

    /// Like `traces_after`, but it keeps those that were read before a failure.
    pub(crate) fn append_traces_after(&mut self, seq: i64, most: usize, to: &mut Vec<Trace>) -> Result<()> {
        // With `>`, SQLite would first visit the row at `seq`, whose page may be damaged.
        self.append_traces("seq >= ?1 ORDER BY seq LIMIT ?2 + 0", params![seq.saturating_add(1), most], to)
    }

    /// In no particular order.
    pub(crate) fn dangers_on(&mut self, keys: &[&str], after: i64) -> Pending<Trace> {
        let (keys, now) = (Vec::from_iter(keys.iter().copied().map(Param::Text)), self.now);
        self.ask_among(
            &select("kind = 2 AND seq + 0 > ?1 AND key IN"),
            "",
            params![after],
            &keys,
            move |row| read_trace(row, now),
        )
    }

    /// The pinned notes in a range of keys, the strongest first.
    pub(crate) fn pinned_between(&mut self, low: &str, high: &str, most: usize) -> Result<Vec<Trace>> {
        let [a, b, c] = TraceType::ALL.map(|kind| Lane::new(kind, Class::UNFADING).0);
        self.traces(
            "lane IN (?1, ?2, ?3) AND key >= ?4 AND key <= ?5 AND decay_hours < 0 \
             ORDER BY intensity DESC, seq LIMIT ?6 + 0",
            params![a, b, c, low, high, most],
        )
    }

    /// Some of the areas that have notes in a range of keys.
    pub(crate) fn areas_between(&mut self, (low, high): &(String, String), most: usize) -> Result<Vec<Area>> {
        self.all(
            "SELECT area, key FROM notes WHERE kind IN (2, 1, 0) AND key >= ?1 AND key <= ?2 \
             ORDER BY kind DESC LIMIT ?3 + 0",
            params![low, high, most],
            |row| Area::stored(row.string(0), row.string(1)),
        )
    }

    /// For each key and type, its newest notes first.
    pub(crate) fn newest_traces_on(&mut self, piles: &[(&str, TraceType)], most: usize) -> Pending<Trace> {
        self.traces_in_piles("kind = ?1 AND key = ?2 ORDER BY since DESC, seq DESC LIMIT ?3 + 0", piles, most)
    }

    /// For each key and type, those of its newest `depth` notes that have an anchor, the newest first.
    pub(crate) fn anchored_traces_on(&mut self, piles: &[(&str, TraceType)], depth: usize) -> Pending<Trace> {
        let condition = "seq IN (SELECT seq FROM notes WHERE kind = ?1 AND key = ?2 \
            ORDER BY since DESC, seq DESC LIMIT ?3 + 0) AND anchor <> '' ORDER BY since DESC, seq DESC";
        self.traces_in_piles(condition, piles, depth)
    }

    fn traces_in_piles(
        &mut self,
        condition: &str,
        piles: &[(&str, TraceType)],
        most: usize,
    ) -> Pending<Trace> {
        let lists = Vec::from_iter(piles.iter().map(|(key, kind)| *params![*kind as i64, *key, most]));
        let now = self.now;
        self.ask(&select(condition), &lists, move |row| read_trace(row, now))
    }

    /// For each key, the types of note that it has.
    pub(crate) fn types_on<'a>(&mut self, keys: impl IntoIterator<Item = &'a str>) -> Pending<TraceType> {
        self.ask(
            "SELECT column1 FROM (VALUES (2), (1), (0)) AS kinds WHERE \
             (SELECT 1 FROM notes WHERE kind = column1 AND key = ?1 LIMIT 1) = 1",
            &Vec::from_iter(keys.into_iter().map(|key| *params![key])),
            |row| trace_type(row.int(0)),
        )
    }

    /// For each fingerprint, key `own` and key `after`: some other areas beyond `after` that have a note with that
    /// fingerprint, each with its author's commit. They are the first before `own` and the first after it, so
    /// that no number of notes on one file slows the query.
    pub(crate) fn other_areas_with<'a>(
        &mut self,
        searches: impl Iterator<Item = (Fingerprint, &'a str, &'a str)>,
    ) -> Pending<(Area, String)> {
        const SELECT: &str = "SELECT area, key, head FROM notes WHERE fingerprint = ?1 AND fingerprint <> 0";
        let sql = format!(
            "SELECT * FROM ({SELECT} AND key > ?2 AND key < ?3 ORDER BY key LIMIT 1) AS earlier \
             UNION ALL SELECT * FROM ({SELECT} AND key > ?4 ORDER BY key LIMIT 1) AS later"
        );
        let lists =
            searches.map(|(Fingerprint(hash), own, after)| *params![hash, after, own, own.max(after)]);
        self.ask(&sql, &Vec::from_iter(lists), |row| {
            (Area::stored(row.string(0), row.string(1)), row.string(2))
        })
    }

    pub(crate) fn insert_trace(&mut self, trace: &Trace) -> Result<()> {
        let Trace { decay, origin, .. } = trace;
        let columns = format!("{COLUMNS}, lane, rank, fades_at");
        let tags = crate::base::json::to_text(&trace.tags);
        let values = params![
            trace.seq,
            &trace.id,
            trace.area.key(),
            trace.area.shown(),
            &trace.action,
            &trace.agent_id,
            trace.trace_type as i64,
            decay.intensity,
            decay.signed_hours(),
            decay.since,
            trace.created_at,
            i64::from(trace.reinforced),
            &tags,
            &trace.metadata,
            origin.fingerprint.map_or(0, |Fingerprint(hash)| hash),
            &origin.branch,
            &origin.holder,
            &origin.head,
            &origin.anchor,
            Lane::of(trace).0,
            decay.rank(),
            decay.fades_at(),
        ];
        self.change_row(NOTES.insert(&columns), values)
    }

    pub(crate) fn update_decay(&mut self, trace: &Trace) -> Result<()> {
        let decay = trace.decay;
        self.change_row(
            NOTES.update("intensity = ?2, since = ?3, reinforced = ?4, rank = ?5, fades_at = ?6, decay_hours = ?7, lane = ?8", "seq = ?1"),
            params![
                trace.seq,
                decay.intensity,
                decay.since,
                i64::from(trace.reinforced),
                decay.rank(),
                decay.fades_at(),
                decay.signed_hours(),
                Lane::of(trace).0
            ],
        )
    }

    pub(crate) fn delete_trace(&mut self, trace: &Trace) -> Result<()> {
        self.change_row(NOTES.delete("seq = ?1"), params![trace.seq])
    }

    pub(crate) fn delete_faded_traces(&mut self, most: usize) -> Result<u64> {
        self.change(NOTES.delete(MOST_FADED), params![self.now, most])
    }

    /// Prunes unasked, and so by the trusted time, in a transaction that changes something anyway.
    pub(crate) fn also_delete_faded_traces(&mut self, most: usize) -> Result<()> {
        let faded_by = self.trusted_time()?;
        self.change_row(NOTES.delete(MOST_FADED), params![faded_by, most])
    }

    /// When the note that arrived last was made.
    pub(super) fn time_of_newest_trace(&mut self) -> Result<Option<Millis>> {
        self.one("SELECT created_at FROM notes ORDER BY seq DESC LIMIT 1", &[], |row| row.int(0))
    }

    pub(crate) fn count_faded_traces(&mut self) -> Result<u64> {
        let sql = "SELECT count(*) FROM notes WHERE fades_at < ?1";
        Ok(self.number(sql, params![self.now])? as u64)
    }

    pub(crate) fn count_traces(&mut self, kind: TraceType) -> Result<u64> {
        Ok(self.number("SELECT count(*) FROM notes WHERE kind = ?1", params![kind as i64])? as u64)
    }
}
