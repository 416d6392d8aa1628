//! The two questions that can be asked about traces.

use serde::Serialize;

use super::trace::{Trace, TraceType};
use crate::base::{
    error::{Error, Result},
    limits,
    text::fold,
};

pub(crate) const DEFAULT_RADIUS: usize = 2;
pub(crate) const DEFAULT_MIN_INTENSITY: f64 = 0.05;
const DEFAULT_SENSE_LIMIT: usize = 100;
const DEFAULT_GRADIENT_LIMIT: usize = 5;

/// What is known near these areas?
///
/// ```
/// use stigmergy_mcp::{Deposit, Sense, TraceStore, TraceType};
///
/// let store = TraceStore::open(":memory:")?;
/// store.deposit(Deposit::new("src/auth/token.rs", "Refresh races", "alice", TraceType::Danger))?;
/// let nearby = Sense::new("src/auth/session.rs").radius(1).query("RACE");
/// assert_eq!(store.sense(&nearby)?[0].area(), "src/auth/token.rs");
/// assert!(store.sense(&nearby.trace_type(TraceType::Info))?.is_empty());
/// # Ok::<(), stigmergy_mcp::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Sense {
    pub(crate) areas: Vec<String>,
    pub(crate) radius: usize,
    pub(crate) filter: Filter,
    pub(crate) limit: Option<usize>,
}

impl Sense {
    /// Asks about one area. `.` is the whole project.
    pub fn new(area: impl Into<String>) -> Self {
        Self { areas: vec![area.into()], radius: DEFAULT_RADIUS, filter: Filter::default(), limit: None }
    }

    /// Asks about more areas in the same call.
    pub fn also(mut self, areas: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.areas.extend(areas.into_iter().map(Into::into));
        self
    }

    /// How many segments to climb from each area. The default is 2.
    pub fn radius(self, radius: usize) -> Self {
        Self { radius, ..self }
    }

    /// Only traces at least this strong. The default is 0.05.
    pub fn min_intensity(mut self, strength: f64) -> Self {
        self.filter.min_strength = strength;
        self
    }

    /// Only traces of this type.
    pub fn trace_type(mut self, trace_type: TraceType) -> Self {
        self.filter.trace_type = Some(trace_type);
        self
    }

    /// Only traces that have all these tags.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.filter.tags = tags.into_iter().map(Into::into).collect();
        self
    }

    /// Only traces by this author.
    pub fn agent_id(mut self, agent_id: impl Into<String>) -> Self {
        self.filter.agent_id = Some(agent_id.into());
        self
    }

    /// Only traces whose action contains each of these space-separated terms, in any letter case.
    pub fn query(mut self, terms: &str) -> Self {
        self.filter.terms = terms.split_whitespace().map(fold).collect();
        self
    }

    /// The most traces to return. The default is 100, and anything above 10,000 is lowered.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub(crate) fn checked_limit(&self) -> Result<usize> {
        self.filter.check()?;
        checked_limit(self.limit.unwrap_or(DEFAULT_SENSE_LIMIT))
    }
}

/// Which traces are strongest under this prefix?
///
/// ```
/// use stigmergy_mcp::{Deposit, Gradient, TraceStore, TraceType};
///
/// let store = TraceStore::open(":memory:")?;
/// store.deposit(Deposit::new("src/a.rs", "Start here", "alice", TraceType::Attraction).intensity(0.9))?;
/// store.deposit(Deposit::new("src/b.rs", "Renamed a field", "bob", TraceType::Info))?;
/// assert_eq!(store.gradient(&Gradient::new("src/").limit(1))?[0].action(), "Start here");
/// # Ok::<(), stigmergy_mcp::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Gradient {
    pub(crate) area: String,
    pub(crate) trace_type: Option<TraceType>,
    pub(crate) limit: Option<usize>,
}

impl Gradient {
    /// Asks about every area that starts with this one. `.` is the whole project.
    pub fn new(area: impl Into<String>) -> Self {
        Self { area: area.into(), trace_type: None, limit: None }
    }

    /// Only traces of this type.
    pub fn trace_type(self, trace_type: TraceType) -> Self {
        Self { trace_type: Some(trace_type), ..self }
    }

    /// The most traces to return. The default is 5, and anything above 10,000 is lowered.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub(crate) fn filter(&self) -> Filter {
        Filter { min_strength: super::decay::FADED, trace_type: self.trace_type, ..Filter::default() }
    }

    pub(crate) fn checked_limit(&self) -> Result<usize> {
        checked_limit(self.limit.unwrap_or(DEFAULT_GRADIENT_LIMIT))
    }
}

fn checked_limit(limit: usize) -> Result<usize> {
    if limit == 0 {
        return Err(Error::invalid("limit must be a whole number above 0"));
    }
    Ok(limit.min(limits::RESULTS))
}

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Filter {
    pub(crate) min_strength: f64,
    pub(crate) trace_type: Option<TraceType>,
    pub(crate) tags: Vec<String>,
    pub(crate) agent_id: Option<String>,
    /// Already folded.
    pub(crate) terms: Vec<String>,
    /// Only areas that were written with a trailing slash.
    pub(crate) only_folders: bool,
}

impl Default for Filter {
    fn default() -> Self {
        let min_strength = DEFAULT_MIN_INTENSITY;
        Self {
            min_strength,
            trace_type: None,
            tags: Vec::new(),
            agent_id: None,
            terms: Vec::new(),
            only_folders: false,
        }
    }
}

impl Filter {
    pub(crate) fn only_dangers() -> Self {
        Self { trace_type: Some(TraceType::Danger), ..Self::default() }
    }

    /// Whether it picks traces out by their type, tags, author or words.
    pub(crate) fn is_search(&self) -> bool {
        self.trace_type.is_some()
            || self.agent_id.is_some()
            || !self.tags.is_empty()
            || !self.terms.is_empty()
    }

    fn check(&self) -> Result<()> {
        limits::check_range("min_intensity", self.min_strength, 0.0, 1.0)?;
        limits::check_tags(&self.tags)?;
        limits::check_text("agent_id", self.agent_id.as_deref().unwrap_or_default(), limits::AGENT_ID_BYTES)?;
        limits::check_text("query", &self.terms.join(" "), limits::ACTION_BYTES)
    }

    pub(crate) fn allows_type(&self, trace_type: TraceType) -> bool {
        self.trace_type.is_none_or(|wanted| wanted == trace_type)
    }

    pub(crate) fn allows(&self, trace: &Trace) -> bool {
        self.allows_type(trace.trace_type)
            && trace.strength >= self.min_strength
            && self.allows_text(&trace.agent_id, &trace.action, || trace.tags.clone())
    }

    /// Whether it looks at anything that the indexes do not hold.
    pub(crate) fn reads_text(&self) -> bool {
        self.agent_id.is_some() || !self.tags.is_empty() || !self.terms.is_empty() || self.only_folders
    }

    /// `tags` is called only if they matter, because they have to be parsed.
    pub(crate) fn allows_text(
        &self,
        agent_id: &str,
        action: &str,
        tags: impl FnOnce() -> Vec<String>,
    ) -> bool {
        let has_terms = |action: String| self.terms.iter().all(|term| action.contains(term.as_str()));
        let has_tags = |tags: Vec<String>| self.tags.iter().all(|tag| tags.contains(tag));
        self.agent_id.as_deref().is_none_or(|wanted| wanted == agent_id)
            && (self.terms.is_empty() || has_terms(fold(action)))
            && (self.tags.is_empty() || has_tags(tags()))
    }
}

/// The strongest traces that a search found, strongest first.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct FoundNotes {
    #[serde(with = "super::whole::traces")]
    pub(crate) traces: Vec<Trace>,
    /// Whether others may match too.
    pub(crate) more: bool,
}

/// A gradient as the tool and the command line give it in JSON.
#[derive(Serialize)]
pub(crate) struct GradientJson<'a> {
    area: &'a str,
    top_traces: &'a [Trace],
    by_type: ByType<'a>,
}

#[derive(Serialize)]
struct ByType<'a> {
    attraction: Vec<&'a Trace>,
    danger: Vec<&'a Trace>,
    info: Vec<&'a Trace>,
}

impl<'a> GradientJson<'a> {
    pub(crate) fn new(area: &'a str, top_traces: &'a [Trace]) -> Self {
        let of = |wanted| top_traces.iter().filter(|trace| trace.trace_type == wanted).collect();
        let by_type = ByType {
            attraction: of(TraceType::Attraction),
            danger: of(TraceType::Danger),
            info: of(TraceType::Info),
        };
        Self { area, top_traces, by_type }
    }
}
