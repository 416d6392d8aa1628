//! Edits one cell of a Jupyter notebook, and lays the file out again as Claude Code does.

use serde::Serialize;
use serde_json::{Map, Serializer, Value, json, ser::PrettyFormatter};

use super::{is_mostly_crlf, split_bom, with_crlf};

/// Stands in for the random id of a new cell.
const NEW_CELL_ID: &str = "00000000";

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CellEdit {
    pub(crate) action: CellAction,
    /// The cell's id, or `cell-N` for its position.
    pub(crate) cell: Option<String>,
    pub(crate) cell_type: Option<String>,
    pub(crate) source: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum CellAction {
    Replace,
    /// With no cell named, the new one goes first.
    InsertAfter,
    Delete,
}

impl CellEdit {
    pub(super) fn apply(&self, before: &str) -> Option<String> {
        let (bom, json) = split_bom(before);
        let mut notebook: Value = serde_json::from_str(json).ok()?;
        let has_ids =
            (notebook["nbformat"].as_u64(), notebook["nbformat_minor"].as_u64()) >= (Some(4), Some(5));
        let cells = notebook.get_mut("cells")?.as_array_mut()?;
        let position = match &self.cell {
            Some(name) => Some(position_of(name, cells)?),
            None => None,
        };
        match self.action {
            CellAction::Delete => drop(cells.remove(position?)),
            CellAction::Replace => self.fill(cells[position?].as_object_mut()?),
            CellAction::InsertAfter => {
                let mut cell = Map::from_iter([("cell_type".to_owned(), json!(self.cell_type.as_ref()?))]);
                cell.extend(has_ids.then(|| ("id".to_owned(), json!(NEW_CELL_ID))));
                cell.extend([("source".to_owned(), Value::Null), ("metadata".to_owned(), json!({}))]);
                self.fill(&mut cell);
                cells.insert(position.map_or(0, |position| position + 1), cell.into());
            }
        }
        drop_zero_fractions(&mut notebook);
        let mut text = bom.as_bytes().to_vec();
        notebook
            .serialize(&mut Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(b" ")))
            .ok()?;
        text.extend(before.ends_with('\n').then_some(b'\n'));
        let text = String::from_utf8(text).ok()?;
        Some(if is_mostly_crlf(before) { with_crlf(&text) } else { text })
    }

    /// New code has not been run, so its cell loses its outputs.
    fn fill(&self, cell: &mut Map<String, Value>) {
        cell.insert("source".to_owned(), json!(self.source));
        cell.extend(self.cell_type.as_ref().map(|kind| ("cell_type".to_owned(), json!(kind))));
        let is_code = cell.get("cell_type").is_some_and(|kind| kind == "code");
        for (name, empty) in [("execution_count", Value::Null), ("outputs", json!([]))] {
            if is_code {
                cell.insert(name.to_owned(), empty);
            } else {
                cell.shift_remove(name);
            }
        }
    }
}

fn position_of(name: &str, cells: &[Value]) -> Option<usize> {
    let by_number = || name.strip_prefix("cell-")?.parse().ok().filter(|position| *position < cells.len());
    cells.iter().position(|cell| cell["id"] == name).or_else(by_number)
}

/// JavaScript writes `1.0` as `1`.
fn drop_zero_fractions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_zero_fractions),
        Value::Object(fields) => fields.values_mut().for_each(drop_zero_fractions),
        Value::Number(number) => {
            if let Some(whole) = number.to_string().strip_suffix(".0").and_then(|digits| digits.parse().ok())
            {
                *number = whole;
            }
        }
        _ => {}
    }
}
