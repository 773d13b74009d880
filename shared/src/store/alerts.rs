//! Counts what went wrong lately, and keeps track of the spans of time that have been checked for it.

use std::time::Duration;

use sea_orm::{
    ColumnTrait, EntityTrait, FromQueryResult, IntoActiveModel, QueryFilter, Value,
    sea_query::{Expr, OnConflict},
};

use super::{
    entities::watermark,
    error::Result,
    groups::NOT_HELD,
    session::{Session, Transaction},
};
use crate::domain::Moment;

const ALERTED: &str = "alerted";
/// This watermark is made with the first alert.
const LAST_ALERT: &str = "last_alert";

#[derive(Clone, Debug, Default, PartialEq, Eq, FromQueryResult)]
pub struct AlertSummary {
    /// The rows that became FAILED, the most frequent cause first.
    #[sea_orm(skip)]
    pub failed: Vec<FailureCount>,
    /// The rows that were sent, but late.
    pub late: i64,
    /// The rows that are late and still wait.
    pub overdue: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, FromQueryResult)]
pub struct FailureCount {
    pub app: String,
    pub channel: String,
    pub code: String,
    pub count: i64,
    /// One of their destinations. All of them have its host.
    destination: i64,
}

impl Session {
    /// The end of the last span that was checked; zero before the first.
    pub async fn alerted_until(&self) -> Result<Moment> {
        Ok(Moment(self.watermark(ALERTED).await?.map_or(0, |mark| mark.value)))
    }

    /// The end of the last span that had an alert. Read it after [`Self::alerted_until`], which guards both.
    pub async fn last_alert(&self) -> Result<Option<Moment>> {
        Ok(self.watermark(LAST_ALERT).await?.map(|mark| Moment(mark.value)))
    }

    /// The recipient of one of the rows that are counted in `failures`, which finished after `from`.
    pub async fn sample_recipient(&self, failures: &FailureCount, from: Moment) -> Result<Option<String>> {
        const SQL: &str = "SELECT recipient FROM notification
            WHERE id = (SELECT id FROM delivery WHERE finish_time > $1 AND destination + 0 = $2 LIMIT 1)";
        let rows = self.db.with_long_time_limit().query(SQL, [from.0.into(), failures.destination.into()]).await?;
        Ok(rows.first().map_or(Ok(None), |row| row.try_get("", "recipient"))?)
    }

    /// What went wrong after `from` and up to `until`, in every app but `except`.
    pub async fn alert_summary(
        &self,
        from: Moment,
        until: Moment,
        late: Duration,
        except: &str,
    ) -> Result<AlertSummary> {
        // `app || ''` keeps the planner from the index that begins with the app.
        const FAILED: &str =
            "SELECT app, channel, last_code AS code, count(*) AS count, min(destination) AS destination
            FROM delivery
            WHERE finish_time > $1 AND finish_time <= $2 AND app || '' <> $3 AND status = 'FAILED'
            GROUP BY 1, 2, 3, destination >> 32 ORDER BY 4 DESC, 1, 2, 3";
        let late_sql = format!(
            "SELECT
            (SELECT count(*) FROM delivery
             WHERE finish_time > $1 AND finish_time <= $2 AND app || '' <> $3 AND lateness > $4 AND {NOT_HELD}) AS late,
            (SELECT count(*) FROM delivery WHERE stage = 'OPEN' AND due < $2 - $4 AND app || '' <> $3 AND {NOT_HELD}
                AND NOT (status = 'SENDING' AND coalesce(accepted_attempt = attempts, FALSE))) AS overdue"
        );
        let mut values: Vec<Value> = vec![from.0.into(), until.0.into(), except.into()];
        let failed = self.slow_query(FAILED, values.clone()).await?;
        values.push((late.as_millis() as i64).into());
        Ok(AlertSummary { failed, ..self.slow_query(&late_sql, values).await?.pop().unwrap_or_default() })
    }
}

impl Transaction {
    /// Marks the span as checked, and says whether this consumer was the first to do so.
    pub async fn close_alert_span(&self, from: Moment, until: Moment, has_alert: bool) -> Result<bool> {
        use watermark::Column::{Name, Value};
        let swap = watermark::Entity::update_many().col_expr(Value, Expr::value(until.0));
        let is_first = swap.filter(Name.eq(ALERTED)).filter(Value.eq(from.0)).exec(&self.db).await?.rows_affected == 1;
        if is_first && has_alert {
            let last = watermark::Model { name: LAST_ALERT.into(), value: until.0, id: None }.into_active_model();
            let replace = OnConflict::column(Name).update_column(Value).to_owned();
            watermark::Entity::insert(last).on_conflict(replace).exec_without_returning(&self.db).await?;
        }
        Ok(is_first)
    }
}
