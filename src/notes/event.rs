//! What happened in a conversation, in terms that are the same for every client.

use serde::{Deserialize, Serialize};

use super::agent_id::AgentId;
use crate::base::time::Millis;

/// `Work` is what a tool call does: paths as a client gave them, or the areas that they turned out to be.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum EventKind<Work> {
    Start,
    /// The conversation goes on, but the model has lost what it was shown.
    Compacted,
    /// Compaction is about to start. Gemini CLI has no event for its end.
    Compacting,
    /// A new conversation takes the place of one that the user cleared.
    StartAfterClear,
    Before(Work),
    After(Work),
    /// The agent is about to give its report, and could still be held back for one more turn.
    Finishing,
    /// Nothing but a sign of life.
    Other,
    End,
    /// The user cleared the conversation, so a `StartAfterClear` follows.
    EndByClear,
}

impl<Work> EventKind<Work> {
    /// Whether the model is at the start of its context.
    pub(crate) fn is_start(&self) -> bool {
        matches!(self, Self::Start | Self::Compacted | Self::StartAfterClear)
    }

    pub(crate) fn is_end(&self) -> bool {
        matches!(self, Self::End | Self::EndByClear)
    }

    pub(crate) fn work(&self) -> Option<&Work> {
        if let Self::Before(work) | Self::After(work) = self { Some(work) } else { None }
    }

    pub(crate) fn map<Other>(&self, convert: impl FnOnce(&Work) -> Other) -> EventKind<Other> {
        match self {
            Self::Before(work) => EventKind::Before(convert(work)),
            Self::After(work) => EventKind::After(convert(work)),
            Self::Start => EventKind::Start,
            Self::Compacted => EventKind::Compacted,
            Self::Compacting => EventKind::Compacting,
            Self::StartAfterClear => EventKind::StartAfterClear,
            Self::Finishing => EventKind::Finishing,
            Self::Other => EventKind::Other,
            Self::End => EventKind::End,
            Self::EndByClear => EventKind::EndByClear,
        }
    }
}

/// What an event shows about the model's turns. A client runs all the calls of one message before the
/// model reads any result, so a warning counts as read only after a turn.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum TurnSignal {
    #[default]
    None,
    /// The model reads everything so far before its next call. Such an event comes before each of its messages.
    Boundary,
    /// The model reads everything so far, but the event says nothing about later messages.
    Prompt,
    /// The event belongs to the model's message of this name.
    Within(String),
}

/// Tells a model's repeat of a call from another call, and from a second hook on the same call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    /// A hash of the client's id for the call, where it gives one.
    pub(crate) id: Option<u64>,
    /// A hash of the tool's name and of the input that decides what it does.
    pub(crate) input: u64,
}

/// A conversation that this one descends from, and whose marks therefore do not stop it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ancestor {
    pub(crate) holder: AgentId,
    /// For a fork, when it parted. The original may live on, and its later marks are another's.
    pub(crate) until: Option<Millis>,
}
