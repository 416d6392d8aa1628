//! The five tools. Each parses its arguments, makes one call to the store and renders the result.

use super::{Replies, ToolListing, schema};
pub(crate) use crate::notes::tool::Tool;
use crate::{
    advice::words::{Briefing, receipt},
    base::{
        error::Result,
        json, limits,
        text::{counted, excerpt},
    },
    library::TraceStore,
    notes::{
        area::Area,
        claim,
        claim::{Claim, HeldArea},
        conversation::NoticeId,
        deposit,
        deposit::Deposit,
        fields::{Fields, NoteId, Object},
        query,
        query::{Gradient, GradientJson, Sense},
        tool::CLIENT_ARGUMENT,
        trace::Trace,
    },
    store::engine::Whose,
};

/// Clients cut a longer reply, so nothing in it is sure to reach the model.
const LONGEST_UNCUT: usize = 40_000;

impl Tool {
    /// The reply, and then any remarks in a block of their own, so that the first always parses.
    pub(super) fn call(
        self,
        store: &TraceStore,
        (replies, listing): (Replies, ToolListing),
        arguments: Fields,
    ) -> Result<Vec<String>, String> {
        let mut call = ToolRun {
            store: store.clone(),
            replies,
            listing,
            arguments,
            remarks: Vec::new(),
            shown: Vec::new(),
        };
        let reply = match self {
            Self::Deposit => call.deposit(),
            Self::Sense => call.sense(),
            Self::Reinforce => call.reinforce(),
            Self::Gradient => call.gradient(),
            Self::Claim => call.claim(),
        };
        let notice = call.store.engine.take_notice();
        let reply = reply.map_err(|error| {
            [error.to_string()].into_iter().chain(notice.clone()).collect::<Vec<_>>().join("\n")
        })?;
        if reply.len() <= LONGEST_UNCUT {
            call.store.caller.record_shown(call.shown);
        }
        call.remarks.extend(notice);
        let unknown: Vec<&str> = call.arguments.unused().filter(|name| *name != CLIENT_ARGUMENT).collect();
        if !unknown.is_empty() {
            let (unknown, known) =
                (excerpt(&unknown.join(", "), 200), schema::argument_names(self).join(", "));
            call.remarks.push(format!("Not recognised, so ignored: {unknown}. The arguments are {known}."));
        }
        Ok([reply].into_iter().chain((!call.remarks.is_empty()).then(|| call.remarks.join("\n"))).collect())
    }
}

struct ToolRun {
    /// The one that the call's areas belong to, once they are known.
    store: TraceStore,
    replies: Replies,
    /// A lean list has no room for rules, so its replies give them when they matter.
    listing: ToolListing,
    arguments: Fields,
    remarks: Vec<String>,
    /// The marks in the reply.
    shown: Vec<NoticeId>,
}

impl ToolRun {
    fn deposit(&mut self) -> Result<String> {
        let (area, given) = (self.area()?, &mut self.arguments);
        let trace = self.store.deposit(Deposit {
            area,
            action: given.required("action")?,
            agent_id: given.required("agent_id")?,
            trace_type: given.required("trace_type")?,
            intensity: given.optional("intensity")?.unwrap_or(deposit::DEFAULT_INTENSITY),
            decay_hours: given.optional("decay_hours")?.unwrap_or(deposit::DEFAULT_DECAY_HOURS),
            tags: given.optional("tags")?.unwrap_or_default(),
            metadata: given.optional("metadata")?.map(|Object(text)| text),
            replaces: given.optional("replaces")?.map(|NoteId(id)| id).filter(|id| !id.is_empty()),
            is_pinned: false,
        })?;
        self.remarks.extend(receipt::remarks(&trace));
        if self.listing == ToolListing::Lean && self.lacks_file(&trace.area) {
            self.remarks.push(receipt::missing_file(&trace));
        }
        Ok(self.render(&trace.wire(), || receipt::deposited(&trace)))
    }

    fn lacks_file(&self, area: &Area) -> bool {
        let file = self.store.workspace().root().map(|root| root.join(area.path()));
        area.is_inside() && file.is_some_and(|file| file.extension().is_some() && !file.exists())
    }

    fn sense(&mut self) -> Result<String> {
        let (mut areas, limit) = (self.areas()?, self.limit()?);
        let routed = self.store.for_areas(&mut areas)?;
        self.store = routed.store;
        self.remarks.extend(routed.remark);
        let given = &mut self.arguments;
        let filter = query::Filter {
            min_strength: given.optional("min_intensity")?.unwrap_or(query::DEFAULT_MIN_INTENSITY),
            trace_type: given.optional("trace_type")?,
            tags: given.optional("tags")?.unwrap_or_default(),
            agent_id: given.optional_text("agent_id")?,
            ..query::Filter::default()
        };
        let radius = given.optional("radius")?.unwrap_or(query::DEFAULT_RADIUS);
        let sense =
            Sense { areas, radius, filter, limit }.query(&given.optional_text("query")?.unwrap_or_default());
        if let Some(max_tokens) = self.budget()? {
            let briefing = self.store.brief_near(&sense, max_tokens)?;
            if self.listing == ToolListing::Lean && briefing.text.is_empty() && !sense.filter.terms.is_empty()
            {
                self.remarks.push(receipt::QUERY_RULE.to_owned());
            }
            return Ok(self.briefed(briefing));
        }
        let found = self.store.search_near(&sense)?;
        if found.more {
            let shown = found.traces.len();
            self.remarks.push(format!(
                "The list was cut: more than {shown} match. Narrow the search or raise limit."
            ));
        }
        let passed_over = self.store.count_passed_over(&sense, &found)?;
        if passed_over > 0 {
            let notes = counted(passed_over, "note");
            self.remarks.push(format!(
                "Radius 0 is only what lies below a path. The path itself has {notes}: use radius 1."
            ));
        }
        Ok(self.listed(&found.traces, &found.traces))
    }

    fn reinforce(&mut self) -> Result<String> {
        let NoteId(id) = self.arguments.required("trace_id")?;
        let delta = self.arguments.required("delta")?;
        let trace = self.store.wherever_found(|store| store.reinforce(&id, delta))?;
        Ok(self.render(&trace, || receipt::reinforced(&trace)))
    }

    fn gradient(&mut self) -> Result<String> {
        let area = self.area()?;
        let gradient =
            Gradient { area, trace_type: self.arguments.optional("trace_type")?, limit: self.limit()? };
        if let Some(max_tokens) = self.budget()? {
            return Ok(self.briefed(self.store.brief_under(&gradient, max_tokens)?));
        }
        let (area, found) = self.store.search_under(&gradient)?;
        Ok(self.listed(&GradientJson::new(area.shown(), &found.traces), &found.traces))
    }

    fn claim(&mut self) -> Result<String> {
        let mut areas = self.areas()?;
        self.store = self.store.for_areas(&mut areas)?.whole()?;
        let claim = Claim {
            areas,
            agent_id: self.arguments.required("agent_id")?,
            action: self.arguments.optional("action")?.unwrap_or_default(),
            minutes: self.arguments.optional("minutes")?.unwrap_or(claim::DEFAULT_MINUTES),
        };
        if self.arguments.optional("release")? == Some(true) {
            let outcome = self.store.release_claims(&claim.areas, &claim.agent_id, Whose::Own)?;
            self.remarks.extend(outcome.lost.iter().map(HeldArea::loss));
            return Ok(self.render(&outcome.reply(), || receipt::released(&outcome)));
        }
        let outcome = self.store.claim(&claim)?;
        self.remarks.extend(outcome.lost.iter().map(HeldArea::loss));
        Ok(self.render(&outcome, || receipt::claimed(&outcome)))
    }

    fn area(&mut self) -> Result<String> {
        let mut area = self.arguments.required("area")?;
        self.store = self.store.for_area(&mut area)?;
        Ok(area)
    }

    fn areas(&mut self) -> Result<Vec<String>> {
        let first: String = self.arguments.required("area")?;
        let also: Option<Vec<String>> = self.arguments.optional("also")?;
        Ok([first].into_iter().chain(also.unwrap_or_default()).collect())
    }

    fn limit(&mut self) -> Result<Option<usize>> {
        let limit = self.arguments.optional("limit")?;
        if limit > Some(limits::RESULTS) {
            self.remarks.push(format!("limit was lowered to {}.", limits::RESULTS));
        }
        Ok(limit)
    }

    fn budget(&mut self) -> Result<Option<usize>> {
        Ok(self
            .arguments
            .optional("max_tokens")?
            .or((self.replies == Replies::Brief).then_some(limits::BRIEFING_TOKENS)))
    }

    fn briefed(&mut self, briefing: Briefing) -> String {
        let text = briefing.answer().to_owned();
        self.shown = briefing.told_of;
        text
    }

    fn listed(&mut self, reply: &impl serde::Serialize, traces: &[Trace]) -> String {
        if self.store.caller.conversation().is_some() {
            self.shown = traces.iter().map(Trace::subject).collect();
        }
        to_json(reply)
    }

    fn render(&self, result: &impl serde::Serialize, receipt: impl FnOnce() -> String) -> String {
        match self.replies {
            Replies::Json => to_json(result),
            Replies::Brief => receipt(),
        }
    }
}

/// Slashes after `<` are escaped, so that nobody's text can close a tag that the client has opened.
fn to_json(reply: &impl serde::Serialize) -> String {
    let text = json::to_text(reply);
    if text.contains('<') { text.replace("</", "<\\/") } else { text }
}
