//! The reads that look over a whole project at once, for the map and for `watch`.

use std::borrow::Cow;

use serde_json::Value;

use super::{Tx, notes::trace_type};
use crate::{
    base::{error::Result, limits, time::Millis},
    notes::{
        area::Area, claim::HeldArea, decay::Decay, footprint::ACTIVE_FOR, scope::Scope, trace::TraceType,
    },
    store::db::{SqlRow, params},
};

/// A note in passing. Nothing is copied until it is asked for.
pub(crate) struct TraceRow<'a>(&'a dyn SqlRow);

impl<'a> TraceRow<'a> {
    /// One that has come from a server.
    pub(crate) fn of(columns: &'a Vec<Value>) -> Self {
        Self(columns)
    }

    pub(crate) fn columns(&self) -> Vec<Value> {
        let column = |at| match at {
            0 | 2 | 5 | 6 | 12 => self.0.int(at).into(),
            3 | 4 => self.0.real(at).into(),
            _ => self.0.text(at).into(),
        };
        (0..14).map(column).collect()
    }

    pub(crate) fn seq(&self) -> i64 {
        self.0.int(0)
    }

    pub(crate) fn key(&self) -> Cow<'_, str> {
        self.0.text(1)
    }

    pub(crate) fn trace_type(&self) -> TraceType {
        trace_type(self.0.int(2))
    }

    pub(crate) fn decay(&self) -> Decay {
        Decay::stored(self.0.real(3), self.0.real(4), self.0.int(5))
    }

    /// Whether its area was a file when it was left.
    pub(crate) fn is_on_file(&self) -> bool {
        self.0.int(6) != 0
    }

    pub(crate) fn area(&self) -> Area {
        Area::stored(self.0.string(7), self.0.string(1))
    }

    pub(crate) fn agent_id(&self) -> Cow<'_, str> {
        self.0.text(8)
    }

    pub(crate) fn branch(&self) -> Cow<'_, str> {
        self.0.text(9)
    }

    pub(crate) fn holder(&self) -> Cow<'_, str> {
        self.0.text(10)
    }

    pub(crate) fn tags_json(&self) -> Cow<'_, str> {
        self.0.text(11)
    }

    pub(crate) fn created_at(&self) -> Millis {
        self.0.int(12)
    }

    /// The text, a space and the id, for a search. It is empty unless it was asked for.
    pub(crate) fn action(&self) -> Cow<'_, str> {
        self.0.text(13)
    }
}

impl SqlRow for Vec<Value> {
    fn int(&self, column: usize) -> i64 {
        self.get(column).and_then(Value::as_i64).unwrap_or_default()
    }

    fn real(&self, column: usize) -> f64 {
        self.get(column).and_then(Value::as_f64).unwrap_or_default()
    }

    fn text(&self, column: usize) -> Cow<'_, str> {
        self.get(column).and_then(Value::as_str).unwrap_or_default().into()
    }
}

fn select_live(with_action: bool) -> String {
    let action = if with_action { "action || ' ' || id" } else { "''" };
    format!(
        "SELECT seq, key, kind, intensity, decay_hours, since, fingerprint, area, agent_id, branch, holder, \
         tags, created_at, {action} FROM notes WHERE fades_at + 0 >= ?1"
    )
}

impl Tx<'_> {
    /// Every note that has not faded, in no particular order.
    pub(crate) fn each_live_trace(
        &mut self,
        with_action: bool,
        mut each: impl FnMut(TraceRow<'_>),
    ) -> Result<()> {
        self.each(&select_live(with_action), params![self.now], &mut |row| each(TraceRow(row)))
    }

    /// A page of the notes that have not faded, in the order deposited.
    pub(crate) fn live_traces_after(
        &mut self,
        with_action: bool,
        seq: i64,
        most: usize,
    ) -> Result<Vec<Vec<Value>>> {
        let sql = select_live(with_action) + " AND seq > ?2 ORDER BY seq LIMIT ?3 + 0";
        self.all(&sql, params![self.now, seq, most], |row| TraceRow(row).columns())
    }

    pub(crate) fn standing_claims(&mut self) -> Result<Vec<HeldArea>> {
        self.claims_in(&Scope::everything(), self.now, limits::RESULTS).rows(self)
    }

    /// The numbers of active agents and of standing claims, which change without a new revision.
    pub(crate) fn count_present(&mut self) -> Result<[i64; 2]> {
        let agents = "SELECT count(*) FROM agents WHERE ended = 0 AND seen_at > ?1";
        let claims = "SELECT count(*) FROM claims WHERE expires_at > ?1";
        Ok([self.number(agents, params![self.now - ACTIVE_FOR])?, self.number(claims, params![self.now])?])
    }
}
