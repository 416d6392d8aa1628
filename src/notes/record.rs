//! A note as a line of an export, and the reading of such files.
//!
//! Size limits do not apply here: the original had none, and its notes must survive a round trip.

use std::{
    collections::BTreeMap,
    fmt::Display,
    io::{BufRead, Read},
};

use serde::{Deserialize, Serialize};
use serde_json::{Deserializer, Map, value::RawValue};

use super::{
    area::Area,
    decay::Decay,
    deposit::{DEFAULT_DECAY_HOURS, DEFAULT_INTENSITY, check_decay},
    fields::{Date, Fields, NoteId, Object},
    trace::{Fingerprint, Origin, Trace, TraceJson},
};
use crate::base::{
    error::{Error, Result},
    json,
    json::Nesting,
    limits,
    text::excerpt,
};

/// This is larger than any note that the original could receive.
const MAX_RECORD_BYTES: u64 = 32 * 1024 * 1024;

#[derive(Serialize)]
struct ExportRecord<'a> {
    #[serde(flatten)]
    trace: TraceJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    branch: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    holder: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    head: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    anchor: &'a str,
}

pub(crate) fn write(trace: &Trace) -> String {
    let Origin { fingerprint, branch, holder, head, anchor } = &trace.origin;
    let fingerprint = fingerprint.map(|Fingerprint(hash)| format!("{hash:016x}"));
    json::to_text(&ExportRecord { trace: trace.wire(), fingerprint, branch, holder, head, anchor })
}

/// Streams the records of a file, whether they are a line each, spread over lines or in arrays. `each` gets
/// every note with the names of its unknown fields. An error names the line on which the bad record starts.
pub(crate) fn read_all(
    mut input: impl BufRead,
    clean_area: &dyn Fn(&str) -> Area,
    mut each: impl FnMut(Trace, Vec<String>) -> Result<()>,
) -> Result<()> {
    let (mut line, mut array_start) = (1, None);
    loop {
        let buffered = input.fill_buf().map_err(|cause| at_line(line, &cause).with_source(cause))?;
        match (buffered.first(), array_start) {
            (Some(b'{'), _) => {
                let mut parser = Deserializer::from_reader(input.by_ref().take(MAX_RECORD_BYTES));
                let text = Box::<RawValue>::deserialize(&mut parser).map_err(not_json);
                let record = text.and_then(|text| Ok((read(text.get(), clean_area)?, text)));
                let ((trace, unknown), text) =
                    record.map_err(|cause| at_line(line, &cause).with_source(cause))?;
                each(trace, unknown)?;
                line += text.get().matches('\n').count();
                continue;
            }
            (Some(b'['), None) => array_start = Some(line),
            (Some(b']'), Some(_)) => array_start = None,
            (Some(b'\n'), _) => line += 1,
            // Joined files leave byte order marks, DOS end-of-file marks and stray commas between records.
            (Some(b',' | b' ' | b'\t' | b'\r' | 0xef | 0xbb | 0xbf | 0x1a), _) => {}
            (Some(_), _) => return Err(at_line(line, "expected a note, as a JSON object")),
            (None, Some(start)) => {
                return Err(at_line(start, "the array is never closed; the file may be cut short"));
            }
            (None, None) => return Ok(()),
        }
        input.consume(1);
    }
}

fn at_line(line: usize, problem: impl Display) -> Error {
    Error::invalid(format!("line {line}: {problem}"))
}

/// serde's own position is left out, because it counts from the start of the record.
fn not_json(cause: serde_json::Error) -> Error {
    let message = cause.to_string();
    let problem = match message.split(" at line ").next() {
        // Column 0 means that a line ended inside a string.
        Some(problem) if !cause.is_eof() && cause.column() > 0 => problem,
        _ => "the object is never closed",
    };
    Error::invalid(format!("not valid JSON ({problem})")).with_source(cause)
}

/// Parses one record into a note and the names of any fields that a note does not have.
pub(crate) fn read(text: &str, clean_area: &dyn Fn(&str) -> Area) -> Result<(Trace, Vec<String>)> {
    let (mut fields, raw_metadata) = split_fields(text)?;
    let mut text_of = |name: &str| {
        let text: String = fields.required(name)?;
        if text.is_empty() { Err(Error::invalid(format!("{name} is empty"))) } else { Ok(text) }
    };
    let (area, action, agent_id) = (text_of("area")?, text_of("action")?, text_of("agent_id")?);
    let NoteId(id) = fields.required("id")?;
    limits::check_required_text("id", id.trim(), limits::ID_BYTES)?;
    let Date(created_at) = fields.required("created_at")?;
    let reinforced_at = fields.optional("reinforced_at")?.map(|Date(time)| time);
    let decay = Decay {
        intensity: fields.optional("intensity")?.unwrap_or(DEFAULT_INTENSITY),
        hours: fields.optional("decay_hours")?.unwrap_or(DEFAULT_DECAY_HOURS),
        since: reinforced_at.unwrap_or(created_at),
        is_pinned: fields.optional("pinned")?.unwrap_or(false),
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
            head: fields.optional("head")?.unwrap_or_default(),
            anchor: fields.optional("anchor")?.unwrap_or_default(),
        },
        strength: decay.intensity,
    };
    Ok((trace, fields.unused().filter(|name| *name != "effective_intensity").map(str::to_owned).collect()))
}

/// Metadata stays text, because it may be deeper than serde will parse.
fn split_fields(text: &str) -> Result<(Fields, Option<String>)> {
    let raw: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(not_json)?;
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

/// Reads a stored list of tags. A list that does not parse is empty, as in the original.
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
    let wrong = |cause| {
        Error::invalid(format!("fingerprint must be 16 hex digits, not \"{}\"", excerpt(hex, 40)))
            .with_source(cause)
    };
    hash.map(|hash| Fingerprint(hash as i64)).map_err(wrong)
}
