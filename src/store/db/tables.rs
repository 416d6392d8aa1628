//! Confines every statement to its project.
//!
//! A query names plain tables. Where a database holds many projects, each name is shadowed by a view
//! of that project's rows, so no query can see another's. A statement that writes can only be made by
//! [`Table`], which adds the project itself.

use std::{borrow::Cow, fmt::Write as _};

/// The format that this program writes.
pub(super) const FORMAT: i64 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SqlDialect {
    Sqlite,
    /// Its tables start with the column `project`, whose value is the parameter `?0`.
    Postgres,
}

pub(super) struct Table {
    name: &'static str,
    /// The primary key, after the project.
    key: &'static str,
}

pub(super) const AGENTS: Table = Table { name: "agents", key: "holder" };
pub(super) const CLAIMS: Table = Table { name: "claims", key: "key, holder" };
pub(super) const COUNTER: Table = Table { name: "counter", key: "" };
pub(super) const FOOTPRINTS: Table = Table { name: "footprints", key: "key, holder" };
pub(super) const MOVES: Table = Table { name: "moves", key: "key, old_key" };
pub(super) const NOTES: Table = Table { name: "notes", key: "seq" };
pub(super) const REQUESTS: Table = Table { name: "requests", key: "id" };
pub(super) const TOKENS: Table = Table { name: "tokens", key: "hash" };
pub(super) const TOMBSTONES: Table = Table { name: "tombstones", key: "id" };
pub(super) const WEAKENINGS: Table = Table { name: "weakenings", key: "id" };
pub(super) const WORK_CHANGES: Table = Table { name: "work_changes", key: "path, clone, name" };
pub(super) const WORK_LINES: Table = Table { name: "work_lines", key: "clone, name" };

/// A unit test holds this list to the schema.
const ALL: &[Table] = &[
    REQUESTS,
    AGENTS,
    CLAIMS,
    COUNTER,
    FOOTPRINTS,
    MOVES,
    NOTES,
    TOKENS,
    TOMBSTONES,
    WEAKENINGS,
    WORK_CHANGES,
    WORK_LINES,
];

/// A statement that changes one table.
pub(super) struct Write<'a> {
    table: &'static Table,
    form: Form<'a>,
}

enum Form<'a> {
    Insert { columns: &'a str, on_conflict: Option<&'a str> },
    Update { set: &'a str, condition: &'a str },
    Delete { condition: &'a str },
}

impl Table {
    /// The parameters are the columns' values, in order.
    pub(super) fn insert<'a>(&'static self, columns: &'a str) -> Write<'a> {
        Write { table: self, form: Form::Insert { columns, on_conflict: None } }
    }

    /// `action` follows `DO`, for a row that has the same key.
    pub(super) fn insert_or<'a>(&'static self, columns: &'a str, action: &'a str) -> Write<'a> {
        Write { table: self, form: Form::Insert { columns, on_conflict: Some(action) } }
    }

    pub(super) fn update<'a>(&'static self, set: &'a str, condition: &'a str) -> Write<'a> {
        Write { table: self, form: Form::Update { set, condition } }
    }

    pub(super) fn delete<'a>(&'static self, condition: &'a str) -> Write<'a> {
        Write { table: self, form: Form::Delete { condition } }
    }
}

impl SqlDialect {
    pub(super) fn query(self, sql: &str) -> Cow<'_, str> {
        if self == Self::Sqlite {
            return Cow::Borrowed(sql);
        }
        let views = ALL.iter().filter(|table| sql.contains(table.name)).map(|Table { name, .. }| {
            format!("{name} AS NOT MATERIALIZED (SELECT * FROM stigmergy.{name} WHERE project = ?0)")
        });
        match views.collect::<Vec<_>>().join(", ") {
            views if views.is_empty() => Cow::Borrowed(sql),
            views => Cow::Owned(format!("WITH {views} {sql}")),
        }
    }

    pub(super) fn write(self, Write { table, form }: Write<'_>) -> String {
        let (Table { name, key }, only) = (table, |text| if self == Self::Postgres { text } else { "" });
        let (project, in_project) = (only("project, "), only("project = ?0 AND "));
        let sql = match form {
            Form::Insert { columns, on_conflict } => {
                let mut sql = format!("INSERT INTO {name} ({project}{columns}) VALUES ({}?1", only("?0, "));
                (2..=columns.split(',').count()).for_each(|number| _ = write!(sql, ", ?{number}"));
                match on_conflict {
                    Some(action) => format!("{sql}) ON CONFLICT ({project}{key}) DO {action}"),
                    None => sql + ")",
                }
            }
            Form::Update { set, condition } => {
                format!("UPDATE {name} SET {set} WHERE {in_project}({condition})")
            }
            Form::Delete { condition } => format!("DELETE FROM {name} WHERE {in_project}({condition})"),
        };
        // A condition may hold a query of its own.
        if sql.contains("SELECT") { self.query(&sql).into_owned() } else { sql }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A table that is missing from `ALL` would be read across projects.
    #[test]
    fn every_table_that_a_statement_names_is_confined() {
        let connection = rusqlite::Connection::open_in_memory().unwrap();
        connection.execute_batch(&crate::store::db::sqlite::MIGRATIONS.concat()).unwrap();
        let mut tables = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
        let rows = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/store/db/rows")).unwrap();
        let statements: String =
            rows.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
        let mut used =
            tables.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect::<Vec<String>>();
        used.retain(|name| {
            ["FROM", "JOIN"].iter().any(|word| statements.contains(&format!("{word} {name}")))
        });
        assert!(used.contains(&"notes".to_owned()));
        for name in used {
            let dialect = SqlDialect::Postgres;
            let confined = format!("FROM stigmergy.{name} WHERE project = ?0");
            assert!(dialect.query(&format!("SELECT 1 FROM {name}")).contains(&confined), "{name}");
        }
    }
}
