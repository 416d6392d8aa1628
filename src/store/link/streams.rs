//! Work on all of a store's notes. In the process it is one transaction; across a network it goes in pages.

use std::{
    io,
    io::{BufRead, BufReader, BufWriter, Seek, Write},
};

use super::Link;
use crate::{
    base::{
        error::{Error, Result},
        json,
        limits::MESSAGE_BYTES,
    },
    notes::{pin::Role, tombstone::Tombstone, trace::Trace, whole::WholeTrace},
    store::{
        db::{PAGE, Sink},
        engine::{Imported, TraceRow},
    },
};

/// A page is sent once it has this many bytes.
const PAGE_BYTES: usize = MESSAGE_BYTES / 8;

impl Link {
    /// Every note that has not faded, in no particular order. `each` must not wait for anything.
    pub(crate) fn each_live_trace(
        &self,
        with_action: bool,
        mut each: impl FnMut(TraceRow<'_>),
    ) -> Result<()> {
        if let Self::Local(engine) = self {
            return engine.each_live_trace(with_action, each);
        }
        let mut after = Some(0);
        while let Some(seq) = after {
            let page = self.live_traces_after(with_action, seq)?;
            page.rows.iter().for_each(|row| each(TraceRow::of(row)));
            after = page.next;
        }
        Ok(())
    }

    /// Merges by id. The whole source is read before anything is sent to a server, so a fault in it
    /// changes nothing there either. Only a failure on the way can leave a part.
    pub(crate) fn import(&self, role: Role, source: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<Imported> {
        let mut pins_left_out = 0;
        let counting = |sink: Sink<'_>| {
            source(&mut |trace| {
                pins_left_out += u64::from(trace.is_pinned() && role == Role::Agent);
                sink(trace)
            })
        };
        let counts = match self {
            Self::Local(engine) => engine.import(role, counting),
            Self::Remote(_) => self.import_in_pages(role, counting),
        }?;
        Ok(Imported { pins_left_out, ..counts })
    }

    /// Saves what a sync brought. Receiving a page twice changes nothing.
    pub(crate) fn receive_all(&self, tombstones: Vec<Tombstone>, mut traces: Vec<Trace>) -> Result<()> {
        if let Self::Local(_) = self {
            return self.receive(tombstones, traces);
        }
        tombstones.chunks(PAGE).try_for_each(|page| self.receive(page.to_vec(), Vec::new()))?;
        while !traces.is_empty() {
            let mut bytes = 0;
            let fitting = traces.iter().take_while(|trace| {
                let has_room = bytes < PAGE_BYTES;
                bytes += trace.bytes() + trace.origin.anchor.len();
                has_room
            });
            let rest = traces.split_off(fitting.count());
            self.receive(Vec::new(), std::mem::replace(&mut traces, rest))?;
        }
        Ok(())
    }

    fn import_in_pages(&self, role: Role, source: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<Imported> {
        let unspooled =
            |cause: io::Error| Error::file("use a temporary file in", &std::env::temp_dir(), cause);
        let mut spool = BufWriter::new(tempfile::tempfile().map_err(unspooled)?);
        source(&mut |trace| {
            let trace = WholeTrace(trace);
            let line = json::to_text(&trace);
            if line.len() > MESSAGE_BYTES - 2 * PAGE_BYTES {
                return Err(Error::invalid(format!(
                    "the note {} is too large for a server",
                    trace.0.short_id()
                ))
                .with_hint("import into its database directly"));
            }
            writeln!(spool, "{line}").map_err(unspooled)
        })?;
        let mut spool = spool.into_inner().map_err(|cause| unspooled(cause.into_error()))?;
        spool.rewind().map_err(unspooled)?;

        let (mut lines, mut total) = (BufReader::new(spool).lines().peekable(), Imported::default());
        while lines.peek().is_some() {
            let (mut page, mut bytes) = (Vec::new(), 0);
            while bytes < PAGE_BYTES
                && let Some(line) = lines.next()
            {
                let line = line.map_err(unspooled)?;
                bytes += line.len();
                let WholeTrace(trace) =
                    serde_json::from_str(&line).map_err(|cause| unspooled(cause.into()))?;
                page.push(trace);
            }
            let Imported { added, updated, unchanged, .. } = self.merge(page, role)?;
            (total.added, total.updated, total.unchanged) =
                (total.added + added, total.updated + updated, total.unchanged + unchanged);
        }
        Ok(total)
    }
}
