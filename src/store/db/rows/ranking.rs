//! The index reads behind a search. Without a text filter they never touch a whole row.
//!
//! `LIMIT ?n + 0`, here and in the other statements, keeps SQLite from planning the statement again
//! for each value of the limit.

use super::{Tx, notes::trace_type};
use crate::{
    base::error::Result,
    notes::{
        decay::{CLASSES, Class, Decay},
        query::Filter,
        record::parse_tags,
        trace::{Trace, TraceType},
    },
    store::db::{Param, SqlRow, params},
};

/// The notes of one type and one decay class, which an index holds in order of rank.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lane(pub(super) i64);

impl Lane {
    pub(super) fn of(trace: &Trace) -> Self {
        Self::new(trace.trace_type, trace.decay.class())
    }

    pub(super) fn new(trace_type: TraceType, class: Class) -> Self {
        Self(trace_type as i64 * CLASSES + class.0)
    }

    pub(crate) fn class(self) -> Class {
        Class(self.0 % CLASSES)
    }

    pub(crate) fn trace_type(self) -> TraceType {
        trace_type(self.0 / CLASSES)
    }
}

/// Enough of a note to rank it.
pub(crate) struct RankedRow<'a>(&'a dyn SqlRow);

impl RankedRow<'_> {
    pub(crate) fn seq(&self) -> i64 {
        self.0.int(0)
    }

    pub(crate) fn key(&self) -> std::borrow::Cow<'_, str> {
        self.0.text(1)
    }

    pub(crate) fn decay(&self) -> Decay {
        Decay::stored(self.0.real(2), self.0.real(3), self.0.int(4))
    }

    /// The filter must be the one that the row was fetched with, or its text columns are missing.
    pub(crate) fn passes(&self, filter: &Filter) -> bool {
        let row = self.0;
        !filter.reads_text()
            || ((!filter.only_folders || row.text(8).ends_with('/'))
                && filter.allows_text(&row.text(5), &row.text(6), || parse_tags(&row.text(7))))
    }
}

/// Some of a lane's rows, from the highest rank down.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Page {
    pub(crate) lane: Lane,
    pub(crate) lowest_rank: f64,
    pub(crate) skip: usize,
    pub(crate) take: usize,
}

type Each<'a> = &'a mut dyn FnMut(RankedRow<'_>);

impl Tx<'_> {
    /// Gives the number of rows read for each list of parameters.
    fn candidates(
        &mut self,
        filter: &Filter,
        condition: &str,
        lists: &[&[Param<'_>]],
        each: Each<'_>,
    ) -> Result<Vec<usize>> {
        let text = if filter.reads_text() { ", agent_id, action, tags, area" } else { "" };
        let sql =
            format!("SELECT seq, key, intensity, decay_hours, since{text} FROM notes WHERE {condition}");
        let mut counts = vec![0; lists.len()];
        self.each_for_each(&sql, lists, &mut |at, row| {
            counts[at] += 1;
            each(RankedRow(row));
        })?;
        Ok(counts)
    }

    /// Reads at most `most` rows from each range of keys, and gives the number read for each.
    pub(crate) fn candidates_between(
        &mut self,
        filter: &Filter,
        ranges: &[(String, String)],
        most: usize,
        each: Each<'_>,
    ) -> Result<Vec<usize>> {
        let condition = format!("kind IN ({}) AND key >= ?1 AND key <= ?2 LIMIT ?3 + 0", kinds(filter));
        let lists = Vec::from_iter(ranges.iter().map(|(low, high)| *params![low, high, most]));
        self.candidates(filter, &condition, &Vec::from_iter(lists.iter().map(|list| &list[..])), each)
    }

    /// Gives the number of rows read for each page.
    pub(crate) fn candidates_by_rank(
        &mut self,
        filter: &Filter,
        pages: &[Page],
        each: Each<'_>,
    ) -> Result<Vec<usize>> {
        let condition = "lane = ?1 AND rank >= ?2 ORDER BY rank DESC, seq DESC LIMIT ?3 + 0 OFFSET ?4 + 0";
        let lists =
            Vec::from_iter(pages.iter().map(|it| *params![it.lane.0, it.lowest_rank, it.take, it.skip]));
        self.candidates(filter, condition, &Vec::from_iter(lists.iter().map(|list| &list[..])), each)
    }

    /// The whole table in its stored order, which is much faster than following an index to each row.
    /// The database leaves out rows that plainly fail the filter, which is faster than handing them over.
    pub(crate) fn all_candidates(&mut self, filter: &Filter, each: Each<'_>) -> Result<()> {
        let mut condition =
            filter.trace_type.map_or("kind + 0 >= 0".into(), |it| format!("kind + 0 = {}", it as i64));
        let (tag, term, mut params) = (pattern(&filter.tags), pattern(&filter.terms), Vec::new());
        // SQLite's LIKE ignores case. Letters outside ASCII can fold into it, as ß does.
        let has_term = if self.is_remote() {
            "(lower(action) LIKE ? OR length(action) <> octet_length(action) OR action ~ '[^ -~]')"
        } else {
            "(action LIKE ? OR length(action) <> octet_length(action))"
        };
        for (test, value) in [("agent_id = ?", &filter.agent_id), ("tags LIKE ?", &tag), (has_term, &term)] {
            if let Some(value) = value {
                params.push(Param::Text(value));
                condition += &format!(" AND {}", test.replace('?', &format!("?{}", params.len())));
            }
        }
        self.candidates(filter, &condition, &[&params], each).map(drop)
    }

    /// Each lane in use with its highest rank, found by hopping through the index.
    pub(crate) fn lanes(&mut self) -> Result<Vec<(Lane, f64)>> {
        if let Some(known) = &self.lanes {
            return Ok(known.clone());
        }
        let lanes = self.all(
            "SELECT * FROM (WITH RECURSIVE used(lane) AS ( \
               SELECT min(lane) FROM notes \
               UNION ALL SELECT (SELECT min(lane) FROM notes WHERE lane > used.lane) \
               FROM used WHERE lane IS NOT NULL) \
             SELECT lane, (SELECT max(rank) FROM notes WHERE lane = used.lane) \
             FROM used WHERE lane IS NOT NULL) AS lanes",
            &[],
            |row| (Lane(row.int(0)), row.real(1)),
        )?;
        Ok(self.lanes.insert(lanes).clone())
    }

    /// At least the number of notes, without counting them.
    pub(crate) fn span_of_traces(&mut self) -> Result<usize> {
        let sql = "SELECT coalesce((SELECT max(seq) FROM notes) \
                   - (SELECT min(seq) FROM notes), 0)";
        Ok(self.number(sql, &[])? as usize + 1)
    }
}

/// A LIKE pattern for their longest run of plain letters and digits, which nothing ever escapes.
fn pattern(texts: &[String]) -> Option<String> {
    let runs = texts.iter().flat_map(|text| text.split(|it: char| !it.is_ascii_alphanumeric()));
    runs.max_by_key(|run| run.len()).map(|run| format!("%{run}%"))
}

fn kinds(filter: &Filter) -> &'static str {
    filter.trace_type.map_or("0, 1, 2", |kind| ["0", "1", "2"][kind as usize])
}
