//! A trace as a line of an export.
//!
//! Size limits do not apply here: the original had none, and its traces must survive a round trip.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, value::RawValue};

use super::{
    area::Area,
    decay::Decay,
    deposit::{DEFAULT_DECAY_HOURS, DEFAULT_INTENSITY, check_decay},
    error::{Error, Result},
    fields::{Date, Fields, Id, Object},
    json::{self, Nesting},
    limits,
    text::excerpt,
    trace::{Fingerprint, Origin, Trace, WireTrace},
};

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    trace: WireTrace<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    branch: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    holder: &'a str,
}

pub(crate) fn write(trace: &Trace) -> String {
    let Origin { fingerprint, branch, holder } = &trace.origin;
    let fingerprint = fingerprint.map(|Fingerprint(hash)| format!("{hash:016x}"));
    json::to_text(&Record { trace: trace.wire(), fingerprint, branch, holder })
}

/// The trace, and the names of any fields that mean nothing here.
pub(crate) fn read(text: &[u8], clean_area: &dyn Fn(&str) -> Area) -> Result<(Trace, Vec<String>)> {
    let (mut fields, raw_metadata) = split_fields(text)?;
    let mut text_of = |name: &str| {
        let text: String = fields.required(name)?;
        if text.is_empty() { Err(Error::invalid(format!("{name} is empty"))) } else { Ok(text) }
    };
    let (area, action, agent_id) = (text_of("area")?, text_of("action")?, text_of("agent_id")?);
    let Id(id) = fields.required("id")?;
    limits::check_required_text("id", id.trim(), limits::ID_BYTES)?;
    let Date(created_at) = fields.required("created_at")?;
    let reinforced_at = fields.optional("reinforced_at")?.map(|Date(time)| time);
    let decay = Decay {
        intensity: fields.optional("intensity")?.unwrap_or(DEFAULT_INTENSITY),
        hours: fields.optional("decay_hours")?.unwrap_or(DEFAULT_DECAY_HOURS),
        since: reinforced_at.unwrap_or(created_at),
    };
    check_decay(decay.intensity, decay.hours)?;
    let quoted_metadata = fields.optional("metadata")?.map(|Object(text)| text);
    let trace = Trace {
        seq: 0,
        id: canonical_id(&id),
        area: clean_area(&area),
        action,
        agent_id,
        trace_type: fields.required("trace_type")?,
        decay,
        created_at,
        reinforced: reinforced_at.is_some(),
        tags: fields.optional("tags")?.unwrap_or_default(),
        metadata: raw_metadata.or(quoted_metadata).unwrap_or_else(|| "{}".to_owned()),
        origin: Origin {
            fingerprint: fields.optional_text("fingerprint")?.as_deref().map(fingerprint).transpose()?,
            branch: fields.optional("branch")?.unwrap_or_default(),
            holder: fields.optional("holder")?.unwrap_or_default(),
        },
        strength: decay.intensity,
    };
    Ok((trace, fields.unused().filter(|name| *name != "effective_intensity").map(str::to_owned).collect()))
}

/// Metadata stays text, because it may be deeper than serde will parse.
fn split_fields(text: &[u8]) -> Result<(Fields, Option<String>)> {
    let not_json = |cause: serde_json::Error| {
        let cause = cause.to_string();
        Error::invalid(format!("not valid JSON ({})", cause.split(" at line ").next().unwrap_or_default()))
    };
    let raw: BTreeMap<String, &RawValue> = serde_json::from_slice(text).map_err(not_json)?;
    let (mut fields, mut metadata) = (Map::new(), None);
    for (name, value) in raw {
        if name == "metadata" && value.get().starts_with('{') {
            metadata = object_text(value.get());
        } else {
            let mended = json::mend_surrogates(value.get().as_bytes());
            fields.insert(name, serde_json::from_slice(&mended).map_err(not_json)?);
        }
    }
    Ok((Fields(fields), metadata))
}

/// The text without its layout, if it is a JSON object.
pub(crate) fn object_text(text: &str) -> Option<String> {
    serde_json::from_str::<&RawValue>(text).ok().filter(|raw| raw.get().starts_with('{'))?;
    let mut nesting = Nesting::default();
    let compact = text.bytes().filter(|byte| {
        nesting.feed(*byte);
        nesting.in_string || !byte.is_ascii_whitespace()
    });
    String::from_utf8(json::mend_surrogates(&compact.collect::<Vec<_>>()).into_owned()).ok()
}

/// Tags as they are stored. What does not parse reads as none, as in the original.
pub(crate) fn parse_tags(text: &str) -> Vec<String> {
    serde_json::from_slice(&json::mend_surrogates(text.as_bytes())).unwrap_or_default()
}

/// A UUID is the same in either letter case.
fn canonical_id(id: &str) -> String {
    let id = id.trim();
    if id.len() == 36 && uuid::Uuid::try_parse(id).is_ok() { id.to_ascii_lowercase() } else { id.to_owned() }
}

fn fingerprint(hex: &str) -> Result<Fingerprint> {
    let hash = u64::from_str_radix(hex.trim(), 16);
    let wrong =
        |_| Error::invalid(format!("fingerprint must be 16 hex digits, not \"{}\"", excerpt(hex, 40)));
    hash.map(|hash| Fingerprint(hash as i64)).map_err(wrong)
}
