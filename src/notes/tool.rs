//! The names of our five tools, which hooks and the server both know.

use serde_json::{Map, Value};

use super::call_key::CallKey;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Deposit,
    Sense,
    Reinforce,
    Gradient,
    Claim,
}

/// Gemini CLI adds this argument to every tool.
pub(crate) const CLIENT_ARGUMENT: &str = "wait_for_previous";

impl Tool {
    pub(crate) const ALL: [Self; 5] =
        [Self::Deposit, Self::Sense, Self::Reinforce, Self::Gradient, Self::Claim];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Deposit => "deposit_trace",
            Self::Sense => "sense_environment",
            Self::Reinforce => "reinforce_trace",
            Self::Gradient => "get_gradient",
            Self::Claim => "claim_area",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    /// How a hook and the server both recognise one call.
    pub(crate) fn ticket(self, call_id: Option<&str>, arguments: &Map<String, Value>) -> CallKey {
        CallKey::for_tool(call_id, self.name(), arguments.iter().filter(|(name, _)| *name != CLIENT_ARGUMENT))
    }
}
