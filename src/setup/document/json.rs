//! Reads and edits JSON, with or without comments.

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstRootNode},
};
use serde_json::{Value, json};

use super::{Parsed, Syntax, must_be};

pub(super) fn read(text: &str, syntax: Syntax) -> Parsed<Value> {
    match parse(text, syntax)?.to_serde_value() {
        None => Ok(json!({})),
        Some(object @ Value::Object(_)) => Ok(object),
        Some(_) => Err("it must hold a JSON object".to_owned()),
    }
}

pub(super) fn set(text: &str, syntax: Syntax, path: &[&str], value: Option<&Value>) -> Parsed<String> {
    let root = parse(text, syntax)?;
    let mut node = CstNode::from(root.object_value_or_set());
    for (depth, key) in path.iter().enumerate() {
        let rest = &path[depth + 1..];
        let nested =
            value.map(|value| input(&rest.iter().rfold(value.clone(), |inner, key| json!({*key: inner}))));
        let child = if let Some(object) = node.as_object() {
            let mut named = object.properties();
            named.retain(|property| property.decoded_name().as_deref() == Some(key));
            if named.len() > 1 {
                return Err(format!("`{}` appears twice", path[..=depth].join(".")));
            }
            match (named.pop(), nested) {
                (Some(property), _) if !rest.is_empty() => property.value(),
                (Some(property), Some(new)) => break_with(|| property.set_value(new)),
                (Some(property), None) => break_with(|| property.remove()),
                (None, new) => break_with(|| new.map(|new| object.append(key, new))),
            }
        } else if let (Some(array), Ok(position)) = (node.as_array(), key.parse::<usize>()) {
            match array.elements().into_iter().nth(position) {
                Some(element) if !rest.is_empty() => Some(element),
                element => {
                    let position = position.min(array.elements().len());
                    element.into_iter().for_each(CstNode::remove);
                    break_with(|| nested.map(|new| array.insert(position, new)))
                }
            }
        } else {
            return Err(must_be(&path[..depth], "an object"));
        };
        let Some(child) = child else { break };
        node = child;
    }
    Ok(root.to_string())
}

/// Makes the edit, after which there is no deeper node to visit.
fn break_with<T>(edit: impl FnOnce() -> T) -> Option<CstNode> {
    edit();
    None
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
