//! Writes one statement for either database, and runs it.
//!
//! Many rows travel as one array per column (PostgreSQL) or as one JSON text (SQLite), and a value that they
//! all share travels once. So a statement's text does not grow with its rows: it stays prepared, and meets no limit on
//! parameters.

use sea_orm::{ConnectionTrait, DbBackend, DbErr, QueryResult, Statement, Value};
use serde::Serialize;
use uuid::Uuid;

pub(super) use super::{cells::Cells, column::Column};
use crate::notification::{Moment, NotificationId, Position};

/// The parts of an `UPDATE` that gives each row values of its own.
pub(super) struct Keyed<const N: usize> {
    /// Stands between `SET …` and any further `AND …`.
    pub from_where: String,
    /// An expression for the current row's value in each column.
    pub values: [String; N],
}

/// Collects the parameters of one statement. Each method returns the text that stands for what it bound.
pub(super) struct Sql {
    postgres: bool,
    values: Vec<Value>,
}

impl Sql {
    pub fn new(postgres: bool) -> Self {
        Self { postgres, values: Vec::new() }
    }

    pub fn bind(&mut self, value: impl Into<Value>) -> String {
        self.values.push(value.into());
        format!("${}", self.values.len())
    }

    /// The database's time. SQLite's is this process's, read now: take the write lock first.
    pub fn now(&mut self) -> String {
        match self.postgres {
            true => "(SELECT floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint)".into(),
            false => self.bind(Moment::system_now().0),
        }
    }

    /// `clause` on PostgreSQL and nothing on SQLite, whose one writer needs no row locks.
    pub fn locking(&self, clause: &'static str) -> &'static str {
        if self.postgres { clause } else { "" }
    }

    /// A left join that finds its row of `table` through an index on `condition`, and names it `alias`.
    ///
    /// Where statistics say that a table is empty, PostgreSQL would plan a plain join as a scan of it for each row,
    /// and keep that plan while the table grows. `OFFSET` takes that choice away.
    pub fn lookup(&self, table: &str, alias: &str, condition: &str) -> String {
        match self.postgres {
            true => {
                format!("LEFT JOIN LATERAL (SELECT * FROM {table} {alias} WHERE {condition} OFFSET 0) {alias} ON TRUE")
            }
            false => format!("LEFT JOIN {table} {alias} ON {condition}"),
        }
    }

    /// A condition that `column` is one of `ids`.
    pub fn among(&mut self, column: &str, ids: impl IntoIterator<Item = NotificationId>) -> String {
        let ids: Vec<Uuid> = ids.into_iter().map(|id| id.0).collect();
        match self.postgres {
            true => in_id_array(column, &self.bind(ids)),
            false => format!("{column} IN (SELECT unhex(value, '-') FROM json_each({}))", self.bind(json(&ids))),
        }
    }

    /// A condition that `table`'s row is at `from` or after it.
    pub fn at_or_after(&mut self, table: &str, from: Position) -> String {
        format!("({table}.due, {table}.id) >= ({}, {})", self.bind(from.due.0), self.bind(from.id.0))
    }

    /// A `SELECT` that yields the given rows.
    pub fn select(&mut self, columns: Vec<(&str, Column<'_>)>) -> String {
        let (names, columns): (Vec<&str>, Vec<Column<'_>>) = columns.into_iter().unzip();
        let (values, source) = self.rows(columns);
        let list: Vec<String> = values.iter().zip(names).map(|(value, name)| format!("{value} AS {name}")).collect();
        format!("SELECT {} FROM {source}", list.join(", "))
    }

    /// An `INSERT` of the given rows, to which `ON CONFLICT` or `RETURNING` may be added.
    pub fn insert(&mut self, table: &str, mut columns: Vec<(&str, Column<'_>)>) -> String {
        columns.retain(|(_, column)| !column.is_all_null());
        let names: Vec<&str> = columns.iter().map(|(name, _)| *name).collect();
        // Without a WHERE, SQLite would read ON CONFLICT as part of a join.
        format!("INSERT INTO {table} ({}) {} WHERE TRUE", names.join(", "), self.select(columns))
    }

    /// Addresses rows of `table` by `ids`, which must be sorted and distinct, with one value each in `columns`.
    ///
    /// PostgreSQL finds a row's values by binary search rather than by a join. That leaves the planner one plan,
    /// a walk along the primary key, which also takes row locks in one order everywhere.
    pub fn keyed<const N: usize>(&mut self, table: &str, ids: &[NotificationId], columns: [Column<'_>; N]) -> Keyed<N> {
        debug_assert!(ids.is_sorted_by(|a, b| a < b));
        if self.postgres {
            let ids = self.bind(ids.iter().map(|id| id.0).collect::<Vec<_>>());
            let place = format!("width_bucket({table}.id, {ids}::uuid[])");
            let values = columns.map(|column| match column.shared_value() {
                Some(value) => self.bind(value),
                None => self.with_gaps(column, |array| format!("({array})[{place}]")),
            });
            Keyed { from_where: format!("WHERE {}", in_id_array(&format!("{table}.id"), &ids)), values }
        } else {
            let columns: Vec<Column<'_>> = columns.into_iter().chain([Column::id(ids, |id| id.0)]).collect();
            let (values, source) = self.rows(columns);
            let from_where = format!("FROM {source} WHERE {table}.id = {}", values[N]);
            Keyed { from_where, values: std::array::from_fn(|index| values[index].clone()) }
        }
    }

    /// An expression for each column, and what to select them from.
    fn rows(&mut self, columns: Vec<Column<'_>>) -> (Vec<String>, String) {
        let shared: Vec<Option<String>> =
            columns.iter().map(|column| Some(self.bind(column.shared_value()?))).collect();
        let varying = columns.into_iter().zip(&shared).filter(|(_, value)| value.is_none());
        let varying: Vec<Column<'_>> = varying.map(|(column, _)| column).collect();
        let (values, source) = if self.postgres { self.unnest(varying) } else { self.json_each(&varying) };
        let mut values = values.into_iter();
        (shared.into_iter().filter_map(|value| value.or_else(|| values.next())).collect(), source)
    }

    /// In a select list `unnest` yields as it goes, where in `FROM` it would first copy each array.
    fn unnest(&mut self, columns: Vec<Column<'_>>) -> (Vec<String>, String) {
        let mut arrays = Vec::new();
        let mut name = |array: String| {
            let name = format!("c{}", arrays.len());
            arrays.push(format!("unnest({}) AS {name}", unseen(&array)));
            name
        };
        let values = columns.into_iter().map(|column| self.with_gaps(column, &mut name)).collect();
        (values, format!("(SELECT {}) AS given", arrays.join(", ")))
    }

    /// Binds `column` as an array. `element` turns an array's text into that of its current element.
    fn with_gaps(&mut self, column: Column<'_>, mut element: impl FnMut(String) -> String) -> String {
        let presence = column.presence();
        let (array, kind) = column.into_array();
        let value = element(format!("{}::{kind}[]", self.bind(array)));
        match presence.contains(&false) {
            true => format!("CASE WHEN {} THEN {value} END", element(format!("{}::boolean[]", self.bind(presence)))),
            false => value,
        }
    }

    fn json_each(&mut self, columns: &[Column<'_>]) -> (Vec<String>, String) {
        let rows: Vec<Vec<_>> = (0..columns.first().map_or(0, Column::len))
            .map(|row| columns.iter().map(|column| column.cell(row)).collect())
            .collect();
        let values = columns.iter().enumerate().map(|(index, column)| match column {
            Column::Id(_) => format!("unhex(given.value ->> {index}, '-')"),
            _ => format!("(given.value ->> {index})"),
        });
        (values.collect(), format!("jsonb_each({}) AS given", self.bind(json(&rows))))
    }

    pub fn statement(self, text: String) -> Statement {
        let backend = if self.postgres { DbBackend::Postgres } else { DbBackend::Sqlite };
        Statement::from_sql_and_values(backend, text, self.values)
    }

    /// Runs the statement, and returns how many rows it changed.
    pub async fn execute(self, db: &impl ConnectionTrait, text: String) -> Result<u64, DbErr> {
        Ok(db.execute_raw(self.statement(text)).await?.rows_affected())
    }

    pub async fn fetch(self, db: &impl ConnectionTrait, text: String) -> Result<Vec<QueryResult>, DbErr> {
        db.query_all_raw(self.statement(text)).await
    }

    /// Runs the statement, and makes a value of each row.
    pub async fn read<T>(
        self,
        db: &impl ConnectionTrait,
        text: String,
        read: impl Fn(&mut Cells<'_>) -> Result<T, DbErr>,
    ) -> Result<Vec<T>, DbErr> {
        self.fetch(db, text).await?.iter().map(|row| read(&mut Cells::of(row))).collect()
    }
}

fn in_id_array(column: &str, array: &str) -> String {
    format!("{column} = ANY({}::uuid[])", unseen(array))
}

/// Keeps an array's length from PostgreSQL's planner. A plan for a few rows would look cheaper than the prepared one,
/// so a small statement would be planned anew each time, which takes longer than running it.
fn unseen(array: &str) -> String {
    format!("(SELECT {array})")
}

/// For values of plain data, which always serialize.
pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data serializes")
}
