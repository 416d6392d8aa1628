//! Brings an agent what bears on its work, without being asked. Every event goes one way:
//!
//! 1. [`gather`] asks the disk, git and the store, within one budget, and gives the [`Facts`](facts::Facts).
//! 2. [`decide`] turns those into an answer, and does no I/O.
//! 3. [`apply`] prints the answer, and only then records what it delivered.

mod apply;
pub(crate) mod authorship;
pub(crate) mod background;
pub(crate) mod briefing;
mod caller;
mod decide;
mod facts;
pub(crate) mod files;
mod gather;
mod memory;
mod notices;
mod publish;
pub(crate) mod state;
pub(crate) mod stores;
#[cfg(test)]
mod tests;
pub(crate) mod words;

pub(crate) use self::{
    apply::last_resort,
    caller::{Caller, Via},
    decide::UNCHECKED,
};
use crate::{
    base::{budget::Budget, error::Result, time::Millis},
    clients::event::{Answer, Event},
    notes::observation::Guard,
    store::Link,
};

/// The handling of one event.
pub(crate) struct Hook<'a> {
    pub(crate) event: &'a Event,
    pub(crate) guard: Guard,
    pub(crate) caller: Caller,
    pub(crate) now: Millis,
    pub(crate) budget: Budget,
    /// Looks up a variable of the client's environment.
    pub(crate) variable: &'a dyn Fn(&str) -> Option<String>,
}

impl Hook<'_> {
    /// `print` is called once at most, and says whether the client got the answer. An error says why the
    /// store could not be read; the agent has been answered all the same.
    pub(crate) fn handle(
        &self,
        open: impl FnOnce() -> Result<Link>,
        print: impl FnOnce(Option<Answer>) -> bool,
    ) -> Result<()> {
        let Some((mut facts, unfinished)) = gather::gather(self, open) else { return Ok(()) };
        let decision = decide::decide(&mut facts);
        apply::apply(self, &facts, decision, unfinished, print)
    }
}
