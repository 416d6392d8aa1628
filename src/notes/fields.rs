//! Reads the fields of a JSON object, leniently where the meaning is plain.

use serde_json::{Map, Value};

use super::trace::TraceType;
use crate::base::{
    error::{Error, Result},
    text::excerpt,
    time,
    time::Millis,
};

/// A type that a field can have.
pub(crate) trait JsonField: Sized {
    /// Completes "area must be …".
    const ACCEPTS: &'static str;

    fn read(value: &Value) -> Option<Self>;
}

/// The fields that have not been taken yet.
pub(crate) struct Fields(pub(crate) Map<String, Value>);

impl Fields {
    pub(crate) fn optional<T: JsonField>(&mut self, name: &str) -> Result<Option<T>> {
        let Some(value) = self.0.shift_remove(name).filter(|value| !value.is_null()) else { return Ok(None) };
        T::read(&value).map(Some).ok_or_else(|| {
            Error::invalid(format!("{name} must be {}, not {}", T::ACCEPTS, excerpt(&value.to_string(), 60)))
        })
    }

    pub(crate) fn required<T: JsonField>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| {
            Error::invalid(format!("{name} is required")).with_hint(format!("give {}", T::ACCEPTS))
        })
    }

    /// Some models fill in every field, with `""` for "none".
    pub(crate) fn optional_text(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.optional(name)?.filter(|text: &String| !text.is_empty()))
    }

    pub(crate) fn unused(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

impl JsonField for String {
    const ACCEPTS: &'static str = "a string";

    fn read(value: &Value) -> Option<Self> {
        value.as_str().map(str::to_owned)
    }
}

/// A note's id. Short ones are all digits, so a model may send one as a number.
pub(crate) struct NoteId(pub(crate) String);

impl JsonField for NoteId {
    const ACCEPTS: &'static str = "a note's id, as a string";

    fn read(value: &Value) -> Option<Self> {
        String::read(value).or_else(|| value.as_u64().map(|digits| digits.to_string())).map(Self)
    }
}

impl JsonField for f64 {
    const ACCEPTS: &'static str = "a number";

    fn read(value: &Value) -> Option<Self> {
        value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
    }
}

impl JsonField for usize {
    const ACCEPTS: &'static str = "a whole number that is not negative";

    fn read(value: &Value) -> Option<Self> {
        f64::read(value)
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| number as usize)
    }
}

impl JsonField for bool {
    const ACCEPTS: &'static str = "true or false";

    fn read(value: &Value) -> Option<Self> {
        value.as_bool().or_else(|| value.as_str()?.trim().to_ascii_lowercase().parse().ok())
    }
}

impl JsonField for TraceType {
    const ACCEPTS: &'static str = "attraction, danger or info";

    fn read(value: &Value) -> Option<Self> {
        value.as_str()?.parse().ok()
    }
}

impl JsonField for Vec<String> {
    const ACCEPTS: &'static str = "a list of strings";

    fn read(value: &Value) -> Option<Self> {
        match value {
            Value::Array(items) => items.iter().map(String::read).collect(),
            Value::String(text) if text.trim().is_empty() => Some(Vec::new()),
            Value::String(text) => match serde_json::from_str(text) {
                Ok(list @ Value::Array(_)) => Self::read(&list),
                _ => Some(vec![text.clone()]),
            },
            _ => None,
        }
    }
}

/// The compact text of a JSON object.
pub(crate) struct Object(pub(crate) String);

impl JsonField for Object {
    const ACCEPTS: &'static str = "a JSON object";

    fn read(value: &Value) -> Option<Self> {
        match value {
            Value::Object(_) => Some(Self(value.to_string())),
            Value::String(text) => {
                serde_json::from_str(text).ok().filter(Value::is_object).as_ref().and_then(Self::read)
            }
            _ => None,
        }
    }
}

pub(crate) struct Date(pub(crate) Millis);

impl JsonField for Date {
    const ACCEPTS: &'static str = "a date with the year first, such as 2027-01-15T08:00:00Z";

    fn read(value: &Value) -> Option<Self> {
        value.as_str().map_or_else(|| time::parse(&value.to_string()), time::parse).map(Self)
    }
}
