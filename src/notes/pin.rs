//! Pins are a person's: an agent can neither make one nor undo one.

use serde::{Deserialize, Serialize};

use super::trace::Trace;
use crate::base::{
    error::{Error, Result},
    text::for_model,
};

/// Who is asking for a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// At a terminal or the map, or through a program that uses the library.
    Person,
    Agent,
}

impl Role {
    pub(crate) fn check_may_pin(self) -> Result<()> {
        match self {
            Self::Person => Ok(()),
            Self::Agent => {
                Err(Error::refused("only a person can pin or unpin a note, and this comes from an agent")
                    .with_hint("Ask the user to do it in their own terminal or on the map."))
            }
        }
    }

    /// Checks the right to resolve, replace or weaken a note.
    pub(crate) fn check_may_undo(self, trace: &Trace) -> Result<()> {
        if self == Self::Person || !trace.is_pinned() {
            return Ok(());
        }
        let id = for_model(trace.short_id(), 40);
        Err(Error::refused(format!("a person pinned {id}, so an agent cannot resolve, replace or weaken it"))
            .with_hint("If it no longer holds, tell the user, or leave a note of your own beside it."))
    }
}
