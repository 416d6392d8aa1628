//! The server's side of a call.

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Link,
    protocol::{ErrorBody, NOT_UNDERSTOOD},
};
use crate::{
    base::{
        error::{Error, Result},
        json,
        text::excerpt,
        time::Millis,
    },
    notes::observation::Observation,
    store::engine::Engine,
};

/// A reply as JSON, or the status and body of a failure.
pub(crate) type Served = Result<String, (u16, ErrorBody)>;

impl Engine {
    /// Answers one request to `/v1/`.
    pub(crate) fn serve(
        &self,
        name: &str,
        body: &[u8],
        request_id: Option<&str>,
        senders_time: Option<Millis>,
    ) -> Served {
        let engine = Self {
            request_id: request_id.map(|id| format!("{name} {}", excerpt(id, 64))),
            senders_lag: senders_time.map_or(0, |time| self.clock.now().saturating_sub(time.max(0))),
            ..self.clone()
        };
        if name == "decide" {
            return answer(body, |observation: Observation<'_>| {
                let mut verdict = engine.decide(&observation)?;
                verdict.saved_reports = engine.save_overdue(&observation.unsaved);
                Ok(verdict)
            });
        }
        let unknown = || Err(not_understood(format!("there is no call {}", excerpt(name, 60))));
        Link::Local(engine).call_by_name(name, body).unwrap_or_else(unknown)
    }
}

pub(super) fn answer<A: DeserializeOwned, R: Serialize>(
    body: &[u8],
    call: impl FnOnce(A) -> Result<R>,
) -> Served {
    let arguments = serde_json::from_slice(body).map_err(|cause| {
        not_understood(format!("the arguments are not valid: {}", excerpt(&cause.to_string(), 200)))
    })?;
    call(arguments).map(|reply| json::to_text(&reply)).map_err(|error| ErrorBody::of(&error))
}

fn not_understood(problem: String) -> (u16, ErrorBody) {
    (NOT_UNDERSTOOD, ErrorBody::of(&Error::invalid(problem)).1)
}
