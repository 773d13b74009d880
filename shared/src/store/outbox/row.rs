//! What is read from an outbox.

use std::time::Duration;

/// Names a row for good. `number` alone does not, since it starts again in a table that is made anew.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowId {
    /// The column `id`.
    pub number: i64,
    pub uuid: String,
}

#[derive(Clone, Debug)]
pub struct OutboxRow {
    pub id: RowId,
    pub operation: String,
    pub name: String,
    /// Empty for NULL. `None` if it is too large to be read.
    pub body: Option<String>,
    /// When it was inserted, since 1970 by the source's clock. It can be compared only with that of another row.
    pub insert_micros: i64,
    /// How long before the read it was inserted. This is right even if the source's clock is not.
    pub age: Duration,
}

/// The columns of `rows.sql`.
pub(super) type RowColumns = (i64, String, String, String, Option<String>, i64, i64);

impl From<RowColumns> for OutboxRow {
    fn from((number, uuid, operation, name, body, insert_micros, age_micros): RowColumns) -> Self {
        Self { id: RowId { number, uuid }, operation, name, body, insert_micros, age: age(age_micros) }
    }
}

/// Each count stops at 100,000.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutboxCounts {
    pub waiting: i64,
    pub refused: i64,
    /// The age of the first row that waits, or zero.
    pub oldest: Duration,
}

/// The columns of `counts.sql`.
pub(super) type CountColumns = (i64, i64, Option<i64>);

impl From<CountColumns> for OutboxCounts {
    fn from((waiting, refused, oldest_micros): CountColumns) -> Self {
        Self { waiting, refused, oldest: age(oldest_micros.unwrap_or_default()) }
    }
}

/// A row seems to be from the future after the source's clock has been set back.
fn age(micros: i64) -> Duration {
    Duration::from_micros(micros.try_into().unwrap_or(0))
}
