//! Reads and edits TOML. Edits are made to the text, because printing a parsed document again
//! changes line ends and regroups dotted keys.

use std::ops::Range;

use serde_json::Value;
use toml_edit::{Document, Item, Key};

use super::{Parsed, line_end, line_start};

pub(super) fn read(text: &str) -> Parsed<Value> {
    toml_edit::de::from_str(text).map_err(|cause| not_valid(text, cause.message(), cause.span()))
}

/// A new table is appended. A new field needs an entry that already has one.
pub(super) fn set(text: &str, path: &[&str], value: Option<&Value>) -> Parsed<String> {
    let document = Document::parse(text).map_err(|cause| not_valid(text, cause.message(), cause.span()))?;
    let Some((name, parents)) = path.split_last() else { return Ok(text.to_owned()) };
    let parent = parents.iter().try_fold(document.as_item(), |item, key| item.get(key));
    let existing = parent.and_then(Item::as_table_like).and_then(|table| table.get_key_value(name));
    let inline_parent = parent.and_then(Item::as_inline_table);
    let (newline, mut edited) = (line_end(text), text.to_owned());
    match (existing, value) {
        (None, None) => {}
        (Some((key, item)), None) => {
            let mut spans = Vec::new();
            collect_spans(key, item, &mut spans);
            spans.sort_by_key(|span| span.start);
            for span in spans.into_iter().rev() {
                let span = if inline_parent.is_some() {
                    with_comma(&edited, span)
                } else {
                    whole_lines(&edited, span)
                };
                edited.replace_range(span, "");
            }
        }
        (Some((_, item)), Some(value)) => {
            edited.replace_range(item.span().unwrap_or_default(), &inline(value))
        }
        (None, Some(value)) => match (inline_parent, value) {
            (Some(table), _) => {
                let comma = if table.is_empty() { " " } else { "," };
                let inside = table.span().map_or(0, |span| span.start + 1);
                edited.insert_str(inside, &format!(" {name} = {}{comma}", inline(value)));
            }
            (None, Value::Object(fields)) => {
                let gap = if text.is_empty() { 0 } else { 1 + usize::from(!text.ends_with('\n')) };
                edited.push_str(&format!("{}[{}]{newline}", newline.repeat(gap), path.join(".")));
                edited
                    .extend(fields.iter().map(|(key, field)| format!("{key} = {}{newline}", inline(field))));
            }
            (None, _) => {
                // The new line starts like that of the field before it, which may have dotted keys.
                let (key, span) = parent.and_then(last_field).unwrap_or_default();
                let start = &text[line_start(text, key)..key];
                let end = text[span.end..].find(['\r', '\n']).map_or(text.len(), |length| span.end + length);
                edited.insert_str(end, &format!("{newline}{start}{name} = {}", inline(value)));
            }
        },
    }
    Ok(edited)
}

/// Where the key of a table's last plain field starts, and where its value is.
fn last_field(table: &Item) -> Option<(usize, Range<usize>)> {
    let table = table.as_table()?;
    let (name, item) = table.iter().filter(|(_, item)| item.is_value()).last()?;
    Some((table.key(name)?.span()?.start, item.span()?))
}

/// Each header, and each key with its value. Comments between them stay.
fn collect_spans(key: &Key, item: &Item, spans: &mut Vec<Range<usize>>) {
    let Some(table) = item.as_table() else {
        return spans.extend(key.span().zip(item.span()).map(|(key, value)| key.start..value.end));
    };
    if !table.is_implicit() && !table.is_dotted() {
        spans.extend(table.span().map(|span| span.start..span.start + 1));
    }
    for (key, item) in table.iter().filter_map(|(name, _)| table.get_key_value(name)) {
        collect_spans(key, item, spans);
    }
}

/// A header takes the empty line above it along.
fn whole_lines(text: &str, span: Range<usize>) -> Range<usize> {
    let mut start = line_start(text, span.start);
    if start > 0 && text[span.start..].starts_with('[') {
        let above = line_start(text, start - 1);
        if text[above..start].trim().is_empty() {
            start = above;
        }
    }
    start..text[span.end..].find('\n').map_or(text.len(), |length| span.end + length + 1)
}

fn with_comma(text: &str, span: Range<usize>) -> Range<usize> {
    let before = text[..span.start].trim_end_matches(' ');
    match text[span.end..].trim_start().strip_prefix(',') {
        Some(rest) => before.len()..text.len() - rest.len(),
        None => before.trim_end_matches(',').len()..span.end,
    }
}

/// JSON's strings, numbers and booleans are TOML's too.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields: Vec<String> =
                fields.iter().map(|(key, field)| format!("{key} = {}", inline(field))).collect();
            format!("{{ {} }}", fields.join(", "))
        }
        plain => plain.to_string(),
    }
}

/// The parser's own message quotes the line, which may hold a secret.
fn not_valid(text: &str, message: &str, span: Option<Range<usize>>) -> String {
    let line = text.bytes().take(span.map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1;
    format!("it is not valid TOML ({message} on line {line})")
}
