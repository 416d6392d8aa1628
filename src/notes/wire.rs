//! How a value travels between our own processes, as JSON.
//!
//! The public types serialise to the tools' replies, which leave fields out, so they have a second
//! form here. What arrives is checked, since any holder of a token may have sent it.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::{
    Error, Result, Value,
    value::{RawValue, Serializer as ToValue},
};

use super::{
    actor::Actor,
    area::Area,
    claim::{ClaimOutcome, HeldArea, Released, WholeClaim, WholeOutcome, WholeRelease},
    deposit::check_decay,
    mark::{Gathered, MoveGuess},
    observation::{File, Observation, Report, Verdict},
    query::{Filter, Found},
    scope::Scope,
    trace::{Trace, TraceType, WholeTrace},
};

pub(crate) trait Wire: Sized {
    fn to_wire(&self) -> Value;
    fn from_wire(value: Value) -> Result<Self>;
}

/// For types whose derived form is whole.
macro_rules! derived_wire {
    ($($sort:ty),* $(,)?) => {$(
        impl $crate::notes::wire::Wire for $sort {
            fn to_wire(&self) -> serde_json::Value {
                serde_json::to_value(self).unwrap_or_default()
            }

            fn from_wire(value: serde_json::Value) -> serde_json::Result<Self> {
                serde_json::from_value(value)
            }
        }
    )*};
}
pub(crate) use derived_wire;

derived_wire!((), bool, i64, u64, usize, f64, String, Value);
derived_wire!(Actor, Area, File, Filter, Found, Gathered, Observation<'_>, MoveGuess, Report, Scope, Verdict);

macro_rules! remote_wire {
    ($($sort:ty => $form:ident),*) => {$(
        impl Wire for $sort {
            fn to_wire(&self) -> Value {
                $form::serialize(self, ToValue).unwrap_or_default()
            }

            fn from_wire(value: Value) -> Result<Self> {
                $form::deserialize(value)
            }
        }
    )*};
}

remote_wire!(HeldArea => WholeClaim, ClaimOutcome => WholeOutcome, Released => WholeRelease);

impl Wire for TraceType {
    fn to_wire(&self) -> Value {
        self.name().into()
    }

    fn from_wire(value: Value) -> Result<Self> {
        String::from_wire(value)?.parse().map_err(Error::custom)
    }
}

impl Wire for Trace {
    fn to_wire(&self) -> Value {
        WholeTrace::serialize(self, ToValue).unwrap_or_default()
    }

    fn from_wire(value: Value) -> Result<Self> {
        let trace = WholeTrace::deserialize(value)?;
        check_decay(trace.decay.intensity, trace.decay.hours).map_err(Error::custom)?;
        let metadata: &RawValue = serde_json::from_str(&trace.metadata)?;
        if metadata.get().starts_with('{') {
            Ok(trace)
        } else {
            Err(Error::custom("metadata must be a JSON object"))
        }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn to_wire(&self) -> Value {
        self.iter().map(T::to_wire).collect()
    }

    fn from_wire(value: Value) -> Result<Self> {
        let Value::Array(items) = value else { return Err(Error::custom("expected a list")) };
        items.into_iter().map(T::from_wire).collect()
    }
}

impl<T: Wire> Wire for Option<T> {
    fn to_wire(&self) -> Value {
        self.as_ref().map(T::to_wire).unwrap_or_default()
    }

    fn from_wire(value: Value) -> Result<Self> {
        (!value.is_null()).then(|| T::from_wire(value)).transpose()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn to_wire(&self) -> Value {
        Value::Array(vec![self.0.to_wire(), self.1.to_wire()])
    }

    fn from_wire(value: Value) -> Result<Self> {
        let pair: std::result::Result<[Value; 2], _> = Vec::<Value>::from_wire(value)?.try_into();
        let [a, b] = pair.map_err(|_| Error::custom("expected a pair"))?;
        Ok((A::from_wire(a)?, B::from_wire(b)?))
    }
}

/// With `deserialize`, this lets a field say `#[serde(with = "wire")]`.
pub(crate) fn serialize<S: Serializer>(
    value: &impl Wire,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    value.to_wire().serialize(serializer)
}

pub(crate) fn deserialize<'de, T: Wire, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<T, D::Error> {
    T::from_wire(Value::deserialize(deserializer)?).map_err(D::Error::custom)
}
