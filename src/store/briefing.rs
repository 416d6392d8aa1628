//! Briefings for a caller that asks for one.

use super::{Access, TraceStore, gather::Gatherer, rows::Tx};
use crate::{
    brief::{Briefing, Mark},
    model::{
        error::{Error, Result},
        limits,
        query::{Filter, Gradient, Sense},
        scope::Scope,
    },
};

impl TraceStore {
    /// What an agent should know before working on some areas, as plain lines for a model to read,
    /// within `max_tokens` (10 or more) of the o200k tokenizer. Claims and dangers come first.
    ///
    /// ```
    /// # use stigmergy_mcp::{Deposit, Sense, TraceStore, TraceType};
    /// # let store = TraceStore::open(":memory:")?;
    /// store.deposit(Deposit::new("src/", "Generated: edit the schema", "alice", TraceType::Danger))?;
    /// let briefing = store.brief(&Sense::new("src/api.rs"), 600)?;
    /// assert!(briefing.contains("by alice: Generated: edit the schema"));
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn brief(&self, sense: &Sense, max_tokens: usize) -> Result<String> {
        Ok(self.brief_near(sense, max_tokens)?.into_answer())
    }

    pub(crate) fn brief_near(&self, sense: &Sense, max_tokens: usize) -> Result<Briefing> {
        sense.checked_limit()?;
        let areas = self.workspace().areas(&sense.areas)?;
        self.brief_from(&sense.filter, max_tokens, sense.limit, |tx, gatherer| {
            gatherer.on_and_above(tx, &areas)?;
            let below = Scope::union(areas.iter().map(Scope::below));
            gatherer.inside(tx, &below, gatherer.rows())?;
            if sense.radius > 0 {
                let around = Scope::union(areas.iter().map(|area| Scope::around(area, sense.radius)));
                gatherer.near(tx, &around, &Scope::union(areas.iter().map(Scope::overlapping)))?;
            }
            Ok(())
        })
    }

    pub(crate) fn brief_under(&self, gradient: &Gradient, max_tokens: usize) -> Result<Briefing> {
        gradient.checked_limit()?;
        let area = self.workspace().area(&gradient.area)?;
        self.brief_from(&gradient.filter(), max_tokens, gradient.limit, |tx, gatherer| {
            let scope = Scope::union([Scope::prefixed_by(&area), Scope::exactly(area.key())]);
            gatherer.inside(tx, &scope, gatherer.rows())?;
            gatherer.warnings_above(tx, &area)
        })
    }

    fn brief_from(
        &self,
        filter: &Filter,
        max_tokens: usize,
        most_notes: Option<usize>,
        gather: impl FnOnce(&mut Tx<'_>, &mut Gatherer<'_>) -> Result<()>,
    ) -> Result<Briefing> {
        if max_tokens < limits::FEWEST_TOKENS {
            return Err(Error::invalid(format!("max_tokens must be {} or more", limits::FEWEST_TOKENS)));
        }
        let mut gatherer = Gatherer::new(self.workspace(), filter, max_tokens);
        let now = self.read(|tx| gather(tx, &mut gatherer).map(|()| tx.now))?;
        if let Some(reader) = &self.caller.conversation {
            let entries = &mut gatherer.gathered.entries;
            entries.retain(|entry| matches!(entry.mark, Mark::Trace(_)) || !reader.is(&entry.mark.holder()));
        }
        if gatherer.found_moves() {
            // The briefing is right without this, so a store that cannot be written does not fail it.
            let _ = self.transact(Access::Optional, |tx| gatherer.record_moves(tx));
        }
        gatherer.gathered.most_notes = most_notes;
        let briefing = gatherer.compose(now);
        self.note_as_seen(&briefing.told_of);
        Ok(briefing)
    }
}
