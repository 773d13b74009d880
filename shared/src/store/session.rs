//! The two ways to reach the database: statement by statement, or in a transaction.

use std::{ops::Deref, sync::Arc};

use sea_orm::{
    ColumnTrait, EntityTrait, FromQueryResult, IdenStatic, Iterable, ModelTrait, QueryResult, QueryTrait, Select,
    Value,
    sea_query::{Expr, InsertStatement, OnConflict, Query},
};

use super::{
    backend::{Backend, Rows},
    clock::Clock,
    connection::Connection,
    error::Result,
};
use crate::domain::{Moment, NotificationId};

/// The most ids that one statement is given.
pub const CHUNK_ROWS: usize = 1024;

/// Runs statements, each of which is committed by itself unless this belongs to a [`Transaction`].
pub struct Session {
    pub(super) db: Connection,
    pub(super) backend: Arc<dyn Backend>,
    pub(super) clock: Arc<Clock>,
}

/// Holds its locks until it is committed. If it is dropped instead, nothing is saved.
///
/// SQLite has one writer, so never ask the store for another while holding this.
pub struct Transaction(pub(super) Session);

impl Deref for Transaction {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.0
    }
}

impl Session {
    /// The database's time.
    pub fn now(&self) -> Moment {
        self.clock.now()
    }

    /// Runs written-out SQL that suits both databases, and reads each row by the names of its columns.
    ///
    /// SQL is written out where it must name the constant of a partial index, which a parameter would hide.
    pub(super) async fn query<Row: FromQueryResult>(&self, sql: &str, values: Vec<Value>) -> Result<Vec<Row>> {
        decode(&self.db.query(sql, values).await?)
    }

    /// The rows of `select` whose `column` is one of a chunk of `values`. It is the last column of an index, whose other
    /// columns `select` fixes.
    pub(super) async fn look_up<Table: EntityTrait, Row: FromQueryResult>(
        &self,
        select: Select<Table>,
        column: Table::Column,
        values: impl Iterator<Item: Into<String>>,
    ) -> Result<Vec<Row>> {
        decode(
            &self
                .backend
                .look_up(&self.db, select.into_query(), column.as_str(), values.map(Into::into).collect())
                .await?,
        )
    }

    /// Like [`Self::query`], for a statement whose work grows with the tables.
    pub(super) async fn slow_query<Row: FromQueryResult>(&self, sql: &str, values: Vec<Value>) -> Result<Vec<Row>> {
        decode(&self.db.with_long_time_limit().query(sql, values).await?)
    }
}

impl Transaction {
    pub async fn commit(self) -> Result<()> {
        Ok(self.0.db.commit().await?)
    }

    /// Makes this transaction collide, and not wait, when it meets a lock that is not let go within a moment.
    pub async fn shorten_lock_wait(&self) -> Result<()> {
        self.backend.shorten_lock_wait(&self.db).await
    }

    /// Makes other transactions that lock `name` wait until this one ends.
    pub async fn lock_name(&self, name: i64) -> Result<()> {
        self.backend.lock_name(&self.db, name).await
    }

    /// Inserts any entity's `models`. `finish` may add `ON CONFLICT` or `RETURNING` to the statement.
    pub(super) async fn insert_models<Model: ModelTrait>(
        &self,
        models: Vec<Model>,
        finish: impl FnOnce(&mut InsertStatement),
    ) -> Result<Vec<QueryResult>> {
        let columns: Vec<_> = <Model::Entity as EntityTrait>::Column::iter().collect();
        self.insert_columns(models, &columns, finish).await
    }

    /// Like [`Self::insert_models`], but the other columns get their defaults.
    pub(super) async fn insert_columns<Model: ModelTrait>(
        &self,
        models: Vec<Model>,
        columns: &[<Model::Entity as EntityTrait>::Column],
        finish: impl FnOnce(&mut InsertStatement),
    ) -> Result<Vec<QueryResult>> {
        let rows: Rows =
            models.into_iter().map(|model| columns.iter().map(|column| model.get(*column)).collect()).collect();
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let mut insert = Query::insert().into_table(Model::Entity::default()).columns(columns.iter().copied()).take();
        finish(&mut insert);
        self.backend.insert_many(&self.db, insert, rows).await
    }

    /// Writes `columns` of `models`, whose rows exist and are locked. An upsert gives each row values of its own in one
    /// statement, in the same words on both databases.
    pub(super) async fn update_models<Model: ModelTrait>(
        &self,
        models: Vec<Model>,
        columns: Vec<<Model::Entity as EntityTrait>::Column>,
    ) -> Result<()> {
        if !columns.is_empty() {
            let update = OnConflict::column("id").update_columns(columns).to_owned();
            self.insert_models(models, |insert| _ = insert.on_conflict(update)).await?;
        }
        Ok(())
    }
}

pub(super) fn decode<Row: FromQueryResult>(rows: &[QueryResult]) -> Result<Vec<Row>> {
    Ok(rows.iter().map(|row| Row::from_query_result(row, "")).collect::<Result<_, _>>()?)
}

/// A condition that `column` is one of at most [`CHUNK_ROWS`] `ids`.
///
/// The list is padded to a power of two by repeating an id, so that few texts have to be prepared.
pub(super) fn is_among(column: impl ColumnTrait, ids: &[NotificationId]) -> Expr {
    is_any_of(column, ids.iter().map(|id| id.0))
}

/// Like [`is_among`], for values of any type.
pub(super) fn is_any_of(column: impl ColumnTrait, values: impl ExactSizeIterator<Item: Into<Value>> + Clone) -> Expr {
    let padded = values.len().next_power_of_two();
    column.is_in(values.cycle().take(padded))
}
