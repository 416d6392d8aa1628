//! Claims: "I am working here".

use std::time::SystemTime;

use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};

use super::{agent_id::AgentId, area::Area, conversation::NoticeId, footprint::Footprint};
use crate::base::{
    error::Result,
    limits,
    text::for_model,
    time,
    time::{MINUTE, Millis},
};

pub(crate) const DEFAULT_MINUTES: f64 = 30.0;

/// A request to be the only one working on some areas.
///
/// ```
/// use stigmergy_mcp::{Claim, TraceStore};
///
/// let store = TraceStore::open(":memory:")?;
/// let first = Claim::new("src/auth/", "alice").also(["docs/auth.md"]).action("Splitting it").minutes(10.0);
/// assert!(store.claim(&first)?.granted());
///
/// let second = store.claim(&Claim::new("src/auth/token.rs", "bob"))?;
/// assert!(!second.granted());
/// assert_eq!(second.held_by()[0].agent_id(), "alice");
/// # Ok::<(), stigmergy_mcp::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Claim {
    pub(crate) areas: Vec<String>,
    pub(crate) agent_id: String,
    pub(crate) action: String,
    pub(crate) minutes: f64,
}

impl Claim {
    /// A claim on `area` and all that it encloses.
    pub fn new(area: impl Into<String>, agent_id: impl Into<String>) -> Self {
        Self {
            areas: vec![area.into()],
            agent_id: agent_id.into(),
            action: String::new(),
            minutes: DEFAULT_MINUTES,
        }
    }

    /// More areas. Either all are granted or none is.
    pub fn also(mut self, areas: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.areas.extend(areas.into_iter().map(Into::into));
        self
    }

    /// What the work is, for those who are turned away.
    pub fn action(self, action: impl Into<String>) -> Self {
        Self { action: action.into(), ..self }
    }

    /// How long it lasts unless renewed. The default is 30, and the most is a week.
    pub fn minutes(self, minutes: f64) -> Self {
        Self { minutes, ..self }
    }

    /// Checks every field but the areas, and gives the claim's length.
    pub(crate) fn checked_term(&self) -> Result<Millis> {
        limits::check_required_text("agent_id", &self.agent_id, limits::AGENT_ID_BYTES)?;
        limits::check_text("action", &self.action, limits::ACTION_BYTES)?;
        limits::check_positive("minutes", self.minutes)?;
        limits::check_range("minutes", self.minutes, 0.0, limits::CLAIM_MINUTES)?;
        Ok((self.minutes * MINUTE as f64).ceil() as Millis)
    }
}

/// One area that someone holds. See [`Claim`] for an example.
#[derive(Debug, Clone)]
pub struct HeldArea {
    /// Its place in the order of marks. Renewing keeps it.
    pub(crate) seq: i64,
    pub(crate) area: Area,
    pub(crate) holder: AgentId,
    pub(crate) agent_id: String,
    pub(crate) action: String,
    pub(crate) branch: String,
    pub(crate) claimed_at: Millis,
    pub(crate) expires_at: Millis,
    /// How long each renewal lasts.
    pub(crate) term: Millis,
    /// Who took it from its holder, or empty. The row stays until the holder has been told.
    pub(crate) taken_by: String,
}

impl HeldArea {
    /// The cleaned area.
    pub fn area(&self) -> &str {
        self.area.shown()
    }

    /// The name that its holder gave.
    pub fn agent_id(&self) -> &str {
        &self.agent_id
    }

    /// What its holder is doing there. It may be empty.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// When it lapses unless renewed.
    pub fn expires_at(&self) -> SystemTime {
        time::to_system(self.expires_at)
    }

    pub(crate) fn stands(&self, now: Millis) -> bool {
        self.taken_by.is_empty() && self.expires_at > now
    }

    /// The claim as a forced release leaves it.
    pub(crate) fn revoked(&self, by: &str, now: Millis) -> Self {
        Self { taken_by: by.to_owned(), expires_at: now, ..self.clone() }
    }

    pub(crate) fn loss_subject(&self) -> NoticeId {
        NoticeId::of(&["loss", self.area.key(), &self.claimed_at.to_string()])
    }

    /// What its former holder is told.
    pub(crate) fn loss(&self) -> String {
        let (area, taker) = (for_model(self.area(), 200), for_model(&self.taken_by, 40));
        format!(
            "Your claim on {area} ended and was taken by {taker}. Check for their changes before you go on."
        )
    }
}

impl Serialize for HeldArea {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let expires_at = time::format(self.expires_at);
        serializer.collect_map([
            ("area", self.area()),
            ("agent_id", &self.agent_id),
            ("action", &self.action),
            ("expires_at", &expires_at),
        ])
    }
}

/// The answer to a [`Claim`], which has an example. It serialises to the JSON that the tool replies with.
#[derive(Debug, Clone)]
#[must_use]
pub struct ClaimOutcome {
    pub(crate) areas: Vec<Area>,
    pub(crate) decided_at: Millis,
    pub(crate) expires_at: Millis,
    pub(crate) held_by: Vec<HeldArea>,
    pub(crate) lost: Vec<HeldArea>,
    /// Other agents that are at work in the granted areas without a claim.
    pub(crate) edited_by: Vec<Footprint>,
}

impl ClaimOutcome {
    /// Whether the caller now holds every area that it asked for.
    pub fn granted(&self) -> bool {
        self.held_by.is_empty()
    }

    /// When a granted claim lapses unless renewed.
    pub fn expires_at(&self) -> Option<SystemTime> {
        self.granted().then(|| time::to_system(self.expires_at))
    }

    /// The claims that stood in the way.
    pub fn held_by(&self) -> &[HeldArea] {
        &self.held_by
    }

    /// The caller's earlier claims that lapsed and were taken by another. Each is reported once.
    pub fn lost(&self) -> &[HeldArea] {
        &self.lost
    }
}

impl Serialize for ClaimOutcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut reply = serializer.serialize_map(None)?;
        reply.serialize_entry("granted", &self.granted())?;
        if self.granted() {
            reply.serialize_entry("expires_at", &time::format(self.expires_at))?;
        } else {
            reply.serialize_entry("held_by", &self.held_by)?;
        }
        if !self.edited_by.is_empty() {
            let with_branch = |edit: &Footprint| {
                let mut fields = edit.wire();
                fields["branch"] = edit.branch.as_str().into();
                fields
            };
            reply.serialize_entry("edited_by", &Vec::from_iter(self.edited_by.iter().map(with_branch)))?;
        }
        reply.end()
    }
}

/// What a release did.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Released {
    pub(crate) released: Vec<String>,
    #[serde(with = "super::whole::claims")]
    pub(crate) lost: Vec<HeldArea>,
    /// Claims on those areas that were left standing.
    #[serde(with = "super::whole::claims")]
    pub(crate) kept: Vec<HeldArea>,
}

impl Released {
    /// What the tool and the command reply with in JSON.
    pub(crate) fn reply(&self) -> serde_json::Value {
        serde_json::json!({"released": self.released})
    }
}
