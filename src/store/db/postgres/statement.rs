//! A statement and its answer, as tokio-postgres takes and gives them.

use std::{borrow::Cow, error::Error};

use tokio_postgres::types::{FromSql, ToSql, Type};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::store::db::{Param, SqlRow};

pub(super) struct BoundStatement {
    sql: String,
    values: Vec<BoundValue>,
    /// The same for all that one prepared statement can serve.
    pub(super) shape: u64,
}

enum BoundValue {
    Int(i64),
    Real(f64),
    Text(String),
}

impl BoundValue {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        match self {
            Self::Int(value) => (value, Type::INT8),
            Self::Real(value) => (value, Type::FLOAT8),
            Self::Text(value) => (value, Type::TEXT),
        }
    }
}

impl BoundStatement {
    /// The statement has `?0` for the project.
    pub(super) fn new(sql: &str, project: i64, params: &[Param<'_>]) -> Self {
        // Binding any value takes a snapshot, which is too early for `BEGIN`.
        let project = sql.contains('?').then_some(Param::Int(project));
        let values = Vec::from_iter(project.iter().chain(params).map(|param| match *param {
            Param::Int(value) => BoundValue::Int(value),
            Param::Real(value) => BoundValue::Real(value),
            Param::Text(value) => BoundValue::Text(value.to_owned()),
        }));
        let types = values
            .iter()
            .fold(0, |hash: u64, it| hash.wrapping_mul(31).wrapping_add(it.typed().1.oid().into()));
        Self { sql: sql.to_owned(), values, shape: xxh3_64_with_seed(sql.as_bytes(), types) }
    }

    pub(super) fn values(&self) -> impl ExactSizeIterator<Item = &(dyn ToSql + Sync)> {
        self.values.iter().map(|value| value.typed().0)
    }

    pub(super) fn types(&self) -> Vec<Type> {
        self.values.iter().map(|value| value.typed().1).collect()
    }

    /// Turns `?0`, `?1`… into `$1`, `$2`…
    pub(super) fn translated(&self) -> String {
        let mut parts = self.sql.split('?');
        let mut translated = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let rest = part.trim_start_matches(|character: char| character.is_ascii_digit());
            translated += &match part[..part.len() - rest.len()].parse::<usize>() {
                Ok(number) => format!("${}{rest}", number + 1),
                Err(_) => format!("?{part}"),
            };
        }
        translated
    }
}

#[derive(Default)]
pub(super) struct ResultSet {
    pub(super) rows: Vec<tokio_postgres::Row>,
    pub(super) changed: u64,
}

impl ResultSet {
    /// The numbers in its one row.
    pub(super) fn numbers<const N: usize>(&self) -> Option<[i64; N]> {
        self.rows.last().map(|row| std::array::from_fn(|column| row.int(column)))
    }
}

/// A column must be read as the kind of value that it is: an integer or boolean, a double, or text.
impl SqlRow for tokio_postgres::Row {
    fn int(&self, column: usize) -> i64 {
        self.try_get(column).map_or(0, |Integer(value)| value)
    }

    fn real(&self, column: usize) -> f64 {
        self.try_get(column).unwrap_or_default()
    }

    fn text(&self, column: usize) -> Cow<'_, str> {
        Cow::Borrowed(self.try_get(column).unwrap_or_default())
    }
}

/// An integer of any width, or a boolean.
struct Integer(i64);

impl FromSql<'_> for Integer {
    fn from_sql(kind: &Type, bytes: &[u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(match *kind {
            Type::BOOL => bool::from_sql(kind, bytes)?.into(),
            Type::INT2 => i16::from_sql(kind, bytes)?.into(),
            Type::INT4 => i32::from_sql(kind, bytes)?.into(),
            _ => i64::from_sql(kind, bytes)?,
        }))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
