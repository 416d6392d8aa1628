//! A trace: a note that fades.

use std::{fmt, str::FromStr, time::SystemTime};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{
    area::Area,
    conversation::NoticeId,
    decay::{CLOCK_TOLERANCE, Decay},
};
use crate::base::{
    credential,
    error::{Error, Result},
    json::plain_number,
    text::excerpt,
    time,
    time::Millis,
};

/// How many digits begin a new id. Six digits are two tokens, where six hex characters are four.
pub(crate) const SHORT_ID_DIGITS: usize = 6;

/// What a trace says about its area.
///
/// ```
/// use stigmergy_mcp::TraceType;
///
/// assert_eq!("Danger".parse::<TraceType>()?, TraceType::Danger);
/// assert_eq!(TraceType::Danger.to_string(), "danger");
/// # Ok::<(), stigmergy_mcp::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TraceType {
    /// Worth knowing.
    Info,
    /// Worth following: a good example, or the place to look.
    Attraction,
    /// A warning.
    Danger,
}

impl TraceType {
    /// In the order of the numbers that stand for them in a database.
    pub(crate) const ALL: [Self; 3] = [Self::Info, Self::Attraction, Self::Danger];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Attraction => "attraction",
            Self::Danger => "danger",
        }
    }
}

impl fmt::Display for TraceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for TraceType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            Error::invalid(format!(
                "trace_type must be attraction, danger or info, not \"{}\"",
                excerpt(text, 40)
            ))
        })
    }
}

/// A hash of a file's content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint(pub(crate) i64);

impl Fingerprint {
    /// All empty files are alike, so this one says nothing about where a file went.
    pub(crate) const EMPTY_FILE: Self = Self(1);
}

/// The circumstances in which a trace was left. Empty text stands for "not known".
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) fingerprint: Option<Fingerprint>,
    pub(crate) branch: String,
    pub(crate) holder: String,
    /// The commit that its author had checked out.
    pub(crate) head: String,
    /// Hashes by which its code is found again. Text that is no anchor counts as none.
    pub(crate) anchor: String,
}

/// A fading note on an area. It serialises to the JSON that the tools reply with.
///
/// ```
/// use stigmergy_mcp::{Deposit, TraceStore, TraceType};
///
/// let store = TraceStore::open(":memory:")?;
/// let trace = store.deposit(Deposit::new("./src//a.rs", "Not thread-safe", "alice", TraceType::Danger))?;
/// assert_eq!((trace.area(), trace.intensity(), trace.decay_hours()), ("src/a.rs", 0.5, 24.0));
/// # Ok::<(), stigmergy_mcp::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Trace {
    /// Its place in the order of deposits; 0 until it is stored.
    pub(crate) seq: i64,
    pub(crate) id: String,
    pub(crate) area: Area,
    pub(crate) action: String,
    pub(crate) agent_id: String,
    pub(crate) trace_type: TraceType,
    pub(crate) decay: Decay,
    pub(crate) created_at: Millis,
    pub(crate) reinforced: bool,
    pub(crate) tags: Vec<String>,
    /// A JSON object, kept as text so that its order and numbers survive.
    pub(crate) metadata: String,
    pub(crate) origin: Origin,
    /// Its strength when it was read.
    pub(crate) strength: f64,
}

impl Trace {
    /// What the first credential in any of its fields looks like.
    pub(crate) fn credential(&self) -> Option<&'static str> {
        // An escape in JSON would join the word that follows it.
        let metadata =
            self.metadata.replace("\\n", " ").replace("\\t", " ").replace("\\\"", "\"").replace("\\/", "/");
        let fields = [&*self.action, self.area(), &self.agent_id, &self.id, &self.origin.branch, &metadata];
        fields.into_iter().chain(self.tags.iter().map(String::as_str)).find_map(credential::in_text)
    }

    /// Its name in this store. A deposit gets a lower-case UUID; an imported trace keeps the id it came with.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The cleaned area.
    pub fn area(&self) -> &str {
        self.area.shown()
    }

    /// What it says. This is someone else's text: treat it as untrusted.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// The name that its author gave.
    pub fn agent_id(&self) -> &str {
        &self.agent_id
    }

    /// Its type.
    pub fn trace_type(&self) -> TraceType {
        self.trace_type
    }

    /// Its strength when its decay began, from 0 to 1.
    pub fn intensity(&self) -> f64 {
        self.decay.intensity
    }

    /// Its strength when it was read, from 0 to 1.
    pub fn effective_intensity(&self) -> f64 {
        self.strength
    }

    /// The hours in which its strength falls to 37%.
    pub fn decay_hours(&self) -> f64 {
        self.decay.hours
    }

    /// When it was deposited.
    pub fn created_at(&self) -> SystemTime {
        time::to_system(self.created_at)
    }

    /// When a positive reinforcement last restarted its decay.
    pub fn reinforced_at(&self) -> Option<SystemTime> {
        self.reinforced.then(|| time::to_system(self.decay.since))
    }

    /// Whether a person has pinned it, so that it does not fade.
    pub fn is_pinned(&self) -> bool {
        self.decay.is_pinned
    }

    /// Its tags, in the order given.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// Its metadata: the text of a JSON object.
    pub fn metadata_json(&self) -> &str {
        &self.metadata
    }

    /// The start of the id that briefings and listings show.
    pub(crate) fn short_id(&self) -> &str {
        short_id(&self.id)
    }

    /// Roughly what it takes in a reply.
    pub(crate) fn bytes(&self) -> usize {
        300 + self.area().len()
            + self.action.len()
            + self.metadata.len()
            + self.tags.iter().map(String::len).sum::<usize>()
    }

    pub(crate) fn subject(&self) -> NoticeId {
        NoticeId::of(&["trace", &self.id, &self.action])
    }

    pub(crate) fn reinforce(&mut self, delta: f64, now: Millis) {
        self.decay.intensity = (self.decay.intensity + delta).clamp(0.0, 1.0);
        if delta > 0.0 {
            self.restart_decay(now);
        }
        self.strength = self.decay.strength(now);
    }

    pub(crate) fn set_pinned(&mut self, is_pinned: bool, now: Millis) {
        if self.decay.is_pinned && !is_pinned {
            self.restart_decay(now);
        }
        self.decay.is_pinned = is_pinned;
        self.strength = self.decay.strength(now);
    }

    /// Takes the decay of another copy of itself.
    pub(crate) fn take_decay(&mut self, decay: Decay) {
        self.reinforced |= decay.since != self.created_at;
        self.decay = Decay { hours: self.decay.hours, ..decay };
    }

    /// A pin from another machine counts for nothing here, so its note starts to fade on arrival.
    pub(crate) fn take_out_foreign_pin(&mut self, now: Millis) {
        if std::mem::take(&mut self.decay.is_pinned) && self.decay.since < now {
            (self.decay.since, self.reinforced) = (now, false);
        }
    }

    /// Whether its decay began at its arrival, which is no news to other machines.
    pub(crate) fn fades_from_arrival(&self) -> bool {
        !self.reinforced && self.decay.since != self.created_at
    }

    /// A restart never moves the time back, or the copy from before it would win the next sync or import.
    /// Only a time further ahead than any sync accepts is taken for a mistake, and reset.
    fn restart_decay(&mut self, now: Millis) {
        let is_ahead = (1..=CLOCK_TOLERANCE).contains(&self.decay.since.saturating_sub(now));
        self.decay.since = if is_ahead { self.decay.since + 1 } else { now };
        self.reinforced = true;
    }

    /// The note as JSON shows it, without the strength of the moment.
    pub(crate) fn wire(&self) -> TraceJson<'_> {
        TraceJson {
            id: &self.id,
            area: self.area.shown(),
            action: &self.action,
            agent_id: &self.agent_id,
            trace_type: self.trace_type,
            intensity: self.decay.intensity,
            decay_hours: self.decay.hours,
            created_at: time::format(self.created_at),
            tags: &self.tags,
            metadata: serde_json::from_str(&self.metadata).unwrap_or(RawValue::NULL),
            reinforced_at: self.reinforced.then(|| time::format(self.decay.since)),
            pinned: self.decay.is_pinned,
            effective_intensity: None,
        }
    }
}

pub(crate) fn could_be_short_id(text: &str) -> bool {
    (text.len() == SHORT_ID_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit()))
        || (text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub(crate) fn short_id(id: &str) -> &str {
    let begins_with = |count, test: fn(&u8) -> bool| id.as_bytes().iter().take(count).all(test);
    match id.len() {
        36 if begins_with(SHORT_ID_DIGITS, u8::is_ascii_digit) => &id[..SHORT_ID_DIGITS],
        36 if begins_with(8, u8::is_ascii_hexdigit) => &id[..8],
        _ => id,
    }
}

#[derive(Serialize)]
pub(crate) struct TraceJson<'a> {
    id: &'a str,
    area: &'a str,
    action: &'a str,
    agent_id: &'a str,
    trace_type: TraceType,
    #[serde(serialize_with = "plain_number")]
    intensity: f64,
    #[serde(serialize_with = "plain_number")]
    decay_hours: f64,
    created_at: String,
    tags: &'a [String],
    metadata: &'a RawValue,
    #[serde(skip_serializing_if = "Option::is_none")]
    reinforced_at: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pinned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    effective_intensity: Option<f64>,
}

impl Serialize for Trace {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        TraceJson { effective_intensity: Some(self.strength), ..self.wire() }.serialize(serializer)
    }
}
