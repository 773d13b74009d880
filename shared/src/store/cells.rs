//! Reads a row's columns from left to right.

use sea_orm::{DbErr, QueryResult};
use sqlx::{Decode, Postgres, Row, Sqlite, Type};

use crate::notification::{Alarm, DestinationId, Lane, Moment, NotificationId, Position, Status};

pub(super) struct Cells<'a> {
    row: &'a QueryResult,
    index: usize,
}

impl<'a> Cells<'a> {
    pub fn of(row: &'a QueryResult) -> Self {
        Self { row, index: 0 }
    }

    /// Asks the driver itself: SeaORM writes out an error for each NULL before it takes that for `None`.
    pub fn next<T>(&mut self) -> Result<T, DbErr>
    where
        T: Type<Postgres> + Decode<'a, Postgres> + Type<Sqlite> + Decode<'a, Sqlite>,
    {
        let value = match (self.row.try_as_pg_row(), self.row.try_as_sqlite_row()) {
            (Some(row), _) => row.try_get(self.index),
            (_, Some(row)) => row.try_get(self.index),
            (None, None) => Err(sqlx::Error::RowNotFound),
        };
        self.index += 1;
        value.map_err(|error| DbErr::Type(error.to_string()))
    }

    pub fn id(&mut self) -> Result<NotificationId, DbErr> {
        self.next().map(NotificationId)
    }

    pub fn time(&mut self) -> Result<Moment, DbErr> {
        self.next().map(Moment)
    }

    pub fn optional_time(&mut self) -> Result<Option<Moment>, DbErr> {
        Ok(self.next::<Option<i64>>()?.map(Moment))
    }

    pub fn status(&mut self) -> Result<Status, DbErr> {
        self.next::<String>()?.parse().map_err(DbErr::Type)
    }

    pub fn optional_json<T: serde::de::DeserializeOwned>(&mut self) -> Result<Option<T>, DbErr> {
        let text: Option<String> = self.next()?;
        text.map(|text| serde_json::from_str(&text).map_err(|error| DbErr::Json(error.to_string()))).transpose()
    }

    /// Reads `destination, bulk`.
    pub fn lane(&mut self) -> Result<Lane, DbErr> {
        Ok(Lane { destination: DestinationId(self.next()?), bulk: self.next()? })
    }

    /// Reads `due, id, destination, bulk`.
    pub fn alarm(&mut self) -> Result<Alarm, DbErr> {
        Ok(Alarm { at: Position { due: self.time()?, id: self.id()? }, lane: self.lane()? })
    }
}
