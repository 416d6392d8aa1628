//! The request that leaves a trace, and its checks.

use serde_json::Value;

use super::{
    area::Area,
    decay::Decay,
    trace::{Origin, Trace, TraceType},
};
use crate::base::{
    error::{Error, Result},
    limits,
};

pub(crate) const DEFAULT_INTENSITY: f64 = 0.5;
pub(crate) const DEFAULT_DECAY_HOURS: f64 = 24.0;

/// A trace to leave. [`TraceStore::deposit`](crate::TraceStore::deposit) checks it.
///
/// ```
/// use stigmergy_mcp::{Deposit, TraceStore, TraceType};
///
/// let store = TraceStore::open(":memory:")?;
/// let warning = Deposit::new("src/db.rs", "Migrations lock the table", "alice", TraceType::Danger)
///     .intensity(0.9)
///     .decay_hours(72.0)
///     .tags(["db"])
///     .metadata_json(r#"{"ticket":7}"#);
/// let old = store.deposit(warning)?;
/// store.deposit(Deposit::new("src/db.rs", "Fixed", "bob", TraceType::Info).replaces(old.id()))?;
/// assert!(store.resolve(old.id()).is_err());
/// # Ok::<(), stigmergy_mcp::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Deposit {
    pub(crate) area: String,
    pub(crate) action: String,
    pub(crate) agent_id: String,
    pub(crate) trace_type: TraceType,
    pub(crate) intensity: f64,
    pub(crate) decay_hours: f64,
    pub(crate) tags: Vec<String>,
    pub(crate) metadata: Option<String>,
    pub(crate) replaces: Option<String>,
    pub(crate) is_pinned: bool,
}

impl Deposit {
    /// A trace on `area` that says `action`, signed `agent_id`. None of them may be empty.
    pub fn new(
        area: impl Into<String>,
        action: impl Into<String>,
        agent_id: impl Into<String>,
        trace_type: TraceType,
    ) -> Self {
        Self {
            area: area.into(),
            action: action.into(),
            agent_id: agent_id.into(),
            trace_type,
            intensity: DEFAULT_INTENSITY,
            decay_hours: DEFAULT_DECAY_HOURS,
            tags: Vec::new(),
            metadata: None,
            replaces: None,
            is_pinned: false,
        }
    }

    /// Its first strength, from 0 to 1. The default is 0.5.
    pub fn intensity(self, intensity: f64) -> Self {
        Self { intensity, ..self }
    }

    /// The hours in which its strength falls to 37%. The default is 24.
    pub fn decay_hours(self, decay_hours: f64) -> Self {
        Self { decay_hours, ..self }
    }

    /// Labels to filter by.
    pub fn tags(self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tags: tags.into_iter().map(Into::into).collect(), ..self }
    }

    /// The text of a JSON object to keep with it.
    pub fn metadata_json(self, json: impl Into<String>) -> Self {
        Self { metadata: Some(json.into()), ..self }
    }

    /// A trace to delete in the same transaction. If there is none, nothing is deposited.
    pub fn replaces(self, id: impl Into<String>) -> Self {
        Self { replaces: Some(id.into()), ..self }
    }

    /// Checks every field but the area, and gives the trace that is still to get its id and time.
    pub(crate) fn into_trace(self, area: Area, origin: Origin) -> Result<Trace> {
        limits::check_required_text("action", &self.action, limits::ACTION_BYTES)?;
        limits::check_required_text("agent_id", &self.agent_id, limits::AGENT_ID_BYTES)?;
        check_decay(self.intensity, self.decay_hours)?;
        limits::check_tags(&self.tags)?;
        Ok(Trace {
            seq: 0,
            id: String::new(),
            area,
            action: self.action,
            agent_id: self.agent_id,
            trace_type: self.trace_type,
            decay: Decay {
                intensity: self.intensity,
                hours: self.decay_hours,
                since: 0,
                is_pinned: self.is_pinned,
            },
            created_at: 0,
            reinforced: false,
            tags: self.tags,
            metadata: self.metadata.as_deref().map_or(Ok("{}".to_owned()), checked_metadata)?,
            origin,
            strength: self.intensity,
        })
    }
}

pub(crate) fn check_decay(intensity: f64, decay_hours: f64) -> Result<()> {
    limits::check_range("intensity", intensity, 0.0, 1.0)?;
    limits::check_positive("decay_hours", decay_hours)
}

pub(crate) fn checked_metadata(json: &str) -> Result<String> {
    let value = match serde_json::from_str(json) {
        Ok(object @ Value::Object(_)) => object,
        Ok(_) => return Err(Error::invalid("metadata must be a JSON object")),
        Err(cause) => return Err(Error::invalid(format!("metadata must be a JSON object: {cause}"))),
    };
    check_nested(&value, 1)?;
    let compact = value.to_string();
    limits::check_text("metadata", &compact, limits::METADATA_BYTES)?;
    Ok(compact)
}

fn check_nested(value: &Value, level: usize) -> Result<()> {
    let check_text = |text: &str| limits::check_text("metadata", text, limits::METADATA_BYTES);
    match value {
        Value::Array(_) | Value::Object(_) if level > limits::METADATA_LEVELS => Err(Error::invalid(
            format!("metadata is nested more than {} levels deep", limits::METADATA_LEVELS),
        )
        .with_hint("flatten it")),
        Value::Array(items) => items.iter().try_for_each(|item| check_nested(item, level + 1)),
        Value::Object(entries) => {
            entries.iter().try_for_each(|(name, item)| check_text(name).and(check_nested(item, level + 1)))
        }
        Value::String(text) => check_text(text),
        _ => Ok(()),
    }
}
