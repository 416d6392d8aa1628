//! Reads and edits JSON, with or without comments.

use std::ops::Range;

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstRootNode},
};
use serde_json::{Value, json};

use super::{Parsed, Syntax, line_start, must_be};

pub(super) fn read(text: &str, syntax: Syntax) -> Parsed<Value> {
    match parse(text, syntax)?.to_serde_value() {
        None => Ok(json!({})),
        Some(object @ Value::Object(_)) => Ok(object),
        Some(_) => Err("it must hold a JSON object".to_owned()),
    }
}

pub(super) fn set(text: &str, syntax: Syntax, path: &[&str], value: Option<&Value>) -> Parsed<String> {
    let root = parse(text, syntax)?;
    let mut container = CstNode::from(root.object_value_or_set());
    for (depth, key) in path.iter().enumerate() {
        let rest = &path[depth + 1..];
        match (member(&container, &path[..=depth])?, value) {
            (Some(member), _) if !rest.is_empty() => {
                container = member.as_object_prop().and_then(|property| property.value()).unwrap_or(member);
                continue;
            }
            (Some(member), None) => return Ok(without(text, &member)),
            (Some(member), Some(value)) => {
                member.as_object_prop().iter().for_each(|property| property.set_value(input(value)))
            }
            (None, Some(value)) => {
                append(&container, key, &rest.iter().rfold(value.clone(), |inner, key| json!({*key: inner})))
            }
            (None, None) => {}
        }
        break;
    }
    Ok(root.to_string())
}

/// The property or element that the path's last key names.
fn member(container: &CstNode, path: &[&str]) -> Parsed<Option<CstNode>> {
    let Some((key, parents)) = path.split_last() else { return Ok(None) };
    if let (Some(array), Ok(position)) = (container.as_array(), key.parse()) {
        return Ok(array.elements().into_iter().nth(position));
    }
    let mut named = container.as_object().ok_or_else(|| must_be(parents, "an object"))?.properties();
    named.retain(|property| property.decoded_name().as_deref() == Some(key));
    if named.len() > 1 {
        Err(format!("`{}` appears twice", path.join(".")))
    } else {
        Ok(named.pop().map(CstNode::from))
    }
}

fn append(container: &CstNode, key: &str, value: &Value) {
    if let Some(object) = container.as_object() {
        object.append(key, input(value));
    } else if let Some(array) = container.as_array() {
        array.append(input(value));
    }
}

/// Cuts out a member and one comma. The parser's own removal takes the comments beside it too.
fn without(text: &str, member: &CstNode) -> String {
    let neighbours = [
        member.next_siblings().find(|node| !node.is_trivia()),
        member.previous_siblings().find(|node| !node.is_trivia()),
    ];
    let (mut text, mut gap) = (text.to_owned(), span(member));
    if let Some(comma) = neighbours.iter().flatten().find(|node| node.is_comma()).map(span) {
        if comma.start < gap.start {
            gap = gap.start - 1..gap.end - 1;
        }
        text.replace_range(comma, "");
    }
    let (before, after) = (text[..gap.start].trim_end(), text[gap.end..].trim_start());
    let (start, rest_of_line) =
        (line_start(&text, gap.start), text[gap.end..].split_inclusive('\n').next().unwrap_or_default());
    let is_all_there_is =
        member.parent().is_some_and(|parent| span(&parent.into()).start + 1 == before.len())
            && after.starts_with(['}', ']']);
    if is_all_there_is {
        gap = before.len()..text.len() - after.len();
    } else if text[start..gap.start].trim().is_empty() && rest_of_line.trim().is_empty() {
        gap = start..gap.end + rest_of_line.len();
    }
    text.replace_range(gap, "");
    text
}

fn span(node: &CstNode) -> Range<usize> {
    let lineage = [node.clone()].into_iter().chain(node.ancestors().map(CstNode::from));
    let length = |node: CstNode| node.to_string().len();
    let start = lineage.map(|node| node.previous_siblings().map(length).sum::<usize>()).sum();
    start..start + length(node.clone())
}

fn parse(text: &str, syntax: Syntax) -> Parsed<CstRootNode> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: syntax == Syntax::Jsonc,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|cause| format!("it is not valid JSON ({cause})"))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, field)| (key.clone(), input(field))).collect())
        }
    }
}
