//! The server's side of a call.

use serde_json::{Map, Value};

use super::{
    Link,
    protocol::{Failure, NOT_UNDERSTOOD},
};
use crate::{
    base::{
        error::{Error, Result},
        text::excerpt,
        time::Millis,
    },
    notes::{observation::Observation, wire::Wire},
    store::engine::Engine,
};

pub(super) struct Arguments {
    fields: Map<String, Value>,
    is_understood: bool,
}

impl Arguments {
    pub(super) fn take<T: Wire>(&mut self, name: &str) -> Result<T> {
        T::from_wire(self.fields.swap_remove(name).unwrap_or_default()).map_err(|cause| {
            self.is_understood = false;
            Error::invalid(format!("{name} is not valid: {}", excerpt(&cause.to_string(), 200)))
        })
    }
}

impl Engine {
    /// Answers one request to `/v1/`, or gives the status and body of its failure.
    pub(crate) fn serve(
        &self,
        name: &str,
        body: &[u8],
        request_id: Option<&str>,
        senders_time: Option<Millis>,
    ) -> Result<Value, (u16, Failure)> {
        let not_understood = |error: Error| (NOT_UNDERSTOOD, Failure::of(&error).1);
        let fields = serde_json::from_slice(body).map_err(|cause| {
            Failure::of(&Error::invalid(format!("the body must be a JSON object: {cause}")))
        })?;
        let mut given = Arguments { fields, is_understood: true };
        let engine = Self {
            request_id: request_id.map(|id| format!("{name} {}", excerpt(id, 64))),
            senders_lag: senders_time.map_or(0, |time| self.clock.now().saturating_sub(time.max(0))),
            ..self.clone()
        };
        let answer = match name {
            "decide" => given.take::<Observation<'_>>("observation").and_then(|observation| {
                let mut verdict = engine.decide(&observation)?;
                verdict.saved_reports = engine.save_overdue(&observation.unsaved);
                Ok(Some(verdict.to_wire()))
            }),
            _ => Link::Local(engine).call_by_name(name, &mut given),
        };
        match answer {
            Ok(Some(reply)) => Ok(reply),
            Ok(None) => {
                Err(not_understood(Error::invalid(format!("there is no call {}", excerpt(name, 60)))))
            }
            Err(error) if given.is_understood => Err(Failure::of(&error)),
            Err(error) => Err(not_understood(error)),
        }
    }
}
