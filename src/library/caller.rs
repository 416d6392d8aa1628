//! The handles that act for someone other than whoever opened the store.

use super::TraceStore;
#[cfg(feature = "http")]
use crate::{
    advice::Caller,
    store::{
        Link,
        engine::{AccessToken, TokenReach},
    },
};
use crate::{
    advice::Via,
    notes::{call_key::CallKey, pin::Role},
};

impl TraceStore {
    /// A handle that acts for the agent that is making this call, if one is.
    pub(crate) fn for_call(&self, ticket: &CallKey, via: Via) -> Option<Self> {
        // Hooks run in other processes, so their tickets bear the system's time.
        let now = crate::store::engine::Clock::default().now();
        let is_agent = !matches!(via, Via::Shell { is_agents: false, .. });
        let unnamed = || is_agent.then(|| self.caller.clone().in_role(Role::Agent));
        let caller = self.caller.identified(ticket, via, now).or_else(unnamed)?;
        Some(Self { caller, ..self.clone() })
    }
}

#[cfg(feature = "http")]
impl TraceStore {
    /// The store as a token's bearer may use it, and the token.
    pub(crate) fn admit(
        &self,
        secret: &str,
        reach: TokenReach,
    ) -> crate::Result<Option<(Self, AccessToken)>> {
        Ok(self.engine.direct()?.admit(secret, reach)?.map(|(engine, token)| {
            let caller = Caller::remote(token.hash.get(..16).unwrap_or(&token.hash));
            (Self { engine: Link::Local(engine), caller, neighbours: None }, token)
        }))
    }

    /// For a caller over HTTP, where no token is needed.
    pub(crate) fn for_anyone(&self) -> crate::Result<Self> {
        Ok(Self {
            engine: Link::Local(self.engine.direct()?.for_remote_caller()),
            caller: Caller::remote(""),
            neighbours: None,
        })
    }
}
