//! What one conversation has read and been told. It is bounded, and it expires.

use super::{
    Access, TraceStore,
    rows::{AgentRow, Memory, Tx},
    tickets::TICKET_LIFE,
};
use crate::model::{
    error::Result,
    footprint::FOOTPRINT_LIFE,
    holder::Holder,
    time::{DAY, MINUTE, Millis},
};

/// Past twice this many memories, a conversation keeps only this many of its newest.
const KEPT_MEMORIES: usize = 1500;
const FORGOTTEN_AFTER: Millis = DAY;
const SWEEP_INTERVAL: Millis = 10 * MINUTE;

/// Items that stand for something in the model's context start with this, and go when it does.
const IN_CONTEXT: &str = "context ";
const TOUCHED: &str = "file ";

pub(crate) enum Item<'a> {
    /// It was shown this mark.
    Seen(i64),
    /// This mark stopped an edit of its, but found no room in the reason.
    StoppedBy(i64),
    /// It had a briefing on this file, which left out some marks.
    Briefed(&'a str),
    /// It read or edited this file.
    Touched(&'a str),
    /// It had this piece of news.
    Told(&'a str),
    /// Its context is being compacted, and the client will not say when that is over.
    Compacting,
    /// Kept for the whole store: when expired state was last deleted.
    Swept,
}

impl Item<'_> {
    fn name(&self) -> String {
        match self {
            Self::Seen(seq) => format!("{IN_CONTEXT}seen {seq}"),
            Self::StoppedBy(seq) => format!("{IN_CONTEXT}stopped {seq}"),
            Self::Briefed(key) => format!("{IN_CONTEXT}briefed {key}"),
            Self::Touched(key) => format!("{TOUCHED}{key}"),
            Self::Told(news) => format!("told {:x}", xxhash_rust::xxh3::xxh3_64(news.as_bytes())),
            Self::Compacting => format!("{IN_CONTEXT}compacting"),
            Self::Swept => "swept".to_owned(),
        }
    }
}

/// A conversation's state, open inside a write.
pub(crate) struct Recollection {
    pub(crate) holder: Holder,
    pub(crate) agent: AgentRow,
}

impl Recollection {
    pub(crate) fn open(tx: &mut Tx<'_>, holder: Holder, name: String, branch: String) -> Result<Self> {
        let agent = match tx.agent(&holder)? {
            Some(known) => AgentRow { branch, ..known },
            None => {
                sweep(tx)?;
                AgentRow { name, branch, told_up_to: tx.next_seq()?, remembered: 0 }
            }
        };
        Ok(Self { holder, agent })
    }

    pub(crate) fn recall(&self, tx: &mut Tx<'_>, item: Item<'_>) -> Result<Option<Memory>> {
        if self.agent.remembered == 0 { Ok(None) } else { tx.memory(&self.holder, &item.name()) }
    }

    pub(crate) fn remember(&mut self, tx: &mut Tx<'_>, item: Item<'_>) -> Result<()> {
        self.agent.remembered += 1;
        let revision = tx.revision()?;
        tx.save_memory(&self.holder, &item.name(), revision)
    }

    pub(crate) fn remember_seen(&mut self, tx: &mut Tx<'_>, marks: &[i64]) -> Result<()> {
        marks.iter().try_for_each(|seq| self.remember(tx, Item::Seen(*seq)))
    }

    /// The keys of the files that it read or edited, each with the revision at which it last did.
    pub(crate) fn touched(&self, tx: &mut Tx<'_>) -> Result<Vec<(String, i64)>> {
        tx.memories_under(&self.holder, TOUCHED)
    }

    pub(crate) fn forget_context(&self, tx: &mut Tx<'_>) -> Result<()> {
        tx.delete_memories_under(&self.holder, IN_CONTEXT).map(drop)
    }

    pub(crate) fn save(mut self, tx: &mut Tx<'_>) -> Result<()> {
        if self.agent.remembered > 2 * KEPT_MEMORIES {
            tx.keep_newest_memories(&self.holder, KEPT_MEMORIES)?;
            self.agent.remembered = KEPT_MEMORIES;
            sweep(tx)?;
        }
        tx.save_agent(&self.holder, &self.agent)
    }
}

fn sweep(tx: &mut Tx<'_>) -> Result<()> {
    let (nobody, item, now) = (Holder::from_id(String::new()), Item::Swept.name(), tx.now);
    if tx.memory(&nobody, &item)?.is_some_and(|swept| (now - swept.noted_at).abs() < SWEEP_INTERVAL) {
        return Ok(());
    }
    tx.delete_agents_unseen_since(now - FORGOTTEN_AFTER)?;
    tx.delete_footprints_before(now - FOOTPRINT_LIFE)?;
    tx.delete_tickets_issued_before(now - TICKET_LIFE)?;
    tx.save_memory(&nobody, &item, 0)
}

impl TraceStore {
    /// Notes what a reply shows the caller, so that its hooks neither repeat it nor refuse over it.
    /// A failure here costs a repeat at worst, so the reply goes out all the same.
    pub(super) fn note_as_seen(&self, marks: &[i64]) {
        let Some(holder) = self.caller.conversation.as_ref().filter(|_| !marks.is_empty()) else { return };
        let _ = self.transact(Access::Optional, |tx| {
            let Some(agent) = tx.agent(holder)? else { return Ok(()) };
            let mut recollection = Recollection { holder: holder.clone(), agent };
            recollection.remember_seen(tx, &marks[..marks.len().min(KEPT_MEMORIES)])?;
            recollection.save(tx)
        });
    }
}
