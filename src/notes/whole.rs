//! The forms in which notes and claims travel between our own processes, for `#[serde(with)]`.
//!
//! The public types serialise to the tools' replies, which leave fields out, so they have a second form here.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::value::RawValue;

use super::{
    agent_id::AgentId,
    area::Area,
    claim::{ClaimOutcome, HeldArea},
    decay::Decay,
    deposit::check_decay,
    footprint::Footprint,
    trace::{Origin, Trace, TraceType},
};
use crate::base::time::Millis;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trace")]
struct TraceFields {
    seq: i64,
    id: String,
    area: Area,
    action: String,
    agent_id: String,
    trace_type: TraceType,
    decay: Decay,
    created_at: Millis,
    reinforced: bool,
    tags: Vec<String>,
    metadata: String,
    origin: Origin,
    strength: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "HeldArea")]
pub(crate) struct ClaimFields {
    seq: i64,
    area: Area,
    holder: AgentId,
    agent_id: String,
    action: String,
    branch: String,
    claimed_at: Millis,
    expires_at: Millis,
    term: Millis,
    taken_by: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ClaimOutcome")]
pub(crate) struct OutcomeFields {
    areas: Vec<Area>,
    decided_at: Millis,
    expires_at: Millis,
    #[serde(with = "claims")]
    held_by: Vec<HeldArea>,
    #[serde(with = "claims")]
    lost: Vec<HeldArea>,
    edited_by: Vec<Footprint>,
}

/// A note where no field can carry the attribute: in a list, or as a stored reply.
#[derive(Serialize, Deserialize)]
pub(crate) struct WholeTrace(#[serde(with = "trace")] pub(crate) Trace);

#[derive(Serialize, Deserialize)]
struct WholeClaim(#[serde(with = "ClaimFields")] HeldArea);

#[derive(Serialize, Deserialize)]
pub(crate) struct WholeOutcome(#[serde(with = "OutcomeFields")] pub(crate) ClaimOutcome);

pub(crate) mod trace {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(trace: &Trace, serializer: S) -> Result<S::Ok, S::Error> {
        TraceFields::serialize(trace, serializer)
    }

    /// A note is checked as it arrives, since any holder of a token may have sent it.
    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Trace, D::Error> {
        let trace = TraceFields::deserialize(deserializer)?;
        check_decay(trace.decay.intensity, trace.decay.hours).map_err(Error::custom)?;
        match serde_json::from_str::<&RawValue>(&trace.metadata) {
            Ok(metadata) if metadata.get().starts_with('{') => Ok(trace),
            _ => Err(Error::custom("metadata must be a JSON object")),
        }
    }
}

pub(crate) mod traces {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(traces: &[Trace], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(traces.iter().cloned().map(WholeTrace))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Trace>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(|WholeTrace(trace)| trace).collect())
    }
}

pub(crate) mod claims {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(claims: &[HeldArea], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(claims.iter().cloned().map(WholeClaim))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<HeldArea>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(|WholeClaim(claim)| claim).collect())
    }
}
