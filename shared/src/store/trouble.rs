//! Counts what went wrong lately, and saves the one alert about it.

use std::time::Duration;

use sea_orm::{ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter, sea_query::OnConflict};

use super::{QUICK, SLOW, Store, StoreError, entity::mark, marks::read_mark, sql::Cells};
use crate::notification::{Entry, Moment};

const ALERTED: &str = "alerted";
/// Made with the first alert.
const LAST_ALERT: &str = "last_alert";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trouble {
    /// Channel, cause and count of the rows that became FAILED, most frequent first.
    pub failed: Vec<(String, String, i64)>,
    /// Rows that were sent, but late.
    pub late: i64,
    /// Rows that are late and still wait.
    pub overdue: i64,
}

impl Store {
    /// The end of the last span that was checked for trouble; zero before the first.
    pub async fn alerted_until(&self) -> Result<Moment, StoreError> {
        Ok(Moment(self.within(QUICK, read_mark(&self.reader(), ALERTED)).await?.value))
    }

    /// The end of the last span that had an alert. Read it after [`Store::alerted_until`], which guards both.
    pub async fn last_alert(&self) -> Result<Option<Moment>, StoreError> {
        let mark = self.within(QUICK, mark::Entity::find_by_id(LAST_ALERT).one(&self.reader())).await?;
        Ok(mark.map(|mark| Moment(mark.value)))
    }

    /// What went wrong after `from` and up to `until`, in every app but `except`.
    pub async fn trouble(
        &self,
        from: Moment,
        until: Moment,
        late: Duration,
        except: &str,
    ) -> Result<Trouble, StoreError> {
        self.within(SLOW, async {
            let db = self.reader();
            let finished = || {
                let mut sql = self.sql();
                let others = format!("d.app || '' <> {}", sql.bind(except));
                let span = format!(
                    "d.finish_time > {} AND d.finish_time <= {} AND {others}",
                    sql.bind(from.0),
                    sql.bind(until.0)
                );
                (sql, span, others)
            };
            let (sql, span, _) = finished();
            let text = format!(
                "SELECT d.channel, a.code, count(*) FROM delivery d {}
                 WHERE {span} AND d.status = 'FAILED' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2",
                sql.lookup("attempt", "a", "a.notification_id = d.id AND a.number = d.attempts")
            );
            let failed = sql.read(&db, text, |row| Ok((row.next()?, row.next()?, row.next()?))).await?;

            let (mut sql, span, others) = finished();
            let text = format!(
                "SELECT (SELECT count(*) FROM delivery d WHERE {span} AND d.lateness > {}),
                        (SELECT count(*) FROM delivery d WHERE d.stage = 'OPEN' AND d.due < {} AND {others})",
                sql.bind(late.as_millis() as i64),
                sql.bind((until - late).0)
            );
            let counts = sql.read(&db, text, |row: &mut Cells<'_>| Ok((row.next()?, row.next()?))).await?;
            let (late, overdue) = counts.into_iter().next().unwrap_or_default();
            Ok(Trouble { failed, late, overdue })
        })
        .await
    }

    /// Closes the span with its alert, if it has one. Of the consumers that try, one succeeds.
    pub async fn close_alert_span(&self, from: Moment, until: Moment, alert: &[Entry]) -> Result<bool, StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            let swap = mark::Entity::update_many()
                .set(mark::ActiveModel { value: Set(until.0), ..Default::default() })
                .filter(mark::Column::Name.eq(ALERTED))
                .filter(mark::Column::Value.eq(from.0));
            let won = swap.exec(&tx).await?.rows_affected == 1;
            if won && !alert.is_empty() {
                let last =
                    mark::ActiveModel { name: Set(LAST_ALERT.into()), value: Set(until.0), ..Default::default() };
                let replace = OnConflict::column(mark::Column::Name).update_column(mark::Column::Value).to_owned();
                mark::Entity::insert(last).on_conflict(replace).exec_without_returning(&tx).await?;
                self.insert_in(&tx, alert).await?;
            }
            tx.commit().await?;
            Ok(won)
        })
        .await
    }
}
