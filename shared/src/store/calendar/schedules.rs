//! Saves, reads and changes schedules. Each write takes back and prepares firings in the same transaction.

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr};
use uuid::Uuid;

use super::unsent_firings::{UNSENT, WAITING};
use crate::{
    calendar::Schedule,
    notification::{Alarm, Moment},
    store::{
        QUICK, SLOW, Store, StoreError,
        manage::Group,
        sql::{Cells, Sql, json},
    },
};

/// What [`read_schedule`] reads.
pub(super) const SCHEDULE_COLUMNS: &str =
    "id, app, owner, caller_key, create_time, definition, paused, next_time, finish_time";

pub(super) fn read_schedule(row: &mut Cells<'_>) -> Result<Schedule, DbErr> {
    Ok(Schedule {
        id: row.next()?,
        app: row.next()?,
        owner: row.next()?,
        key: row.next()?,
        create_time: row.time()?,
        definition: row.optional_json()?.ok_or_else(|| DbErr::Json("a schedule has no definition".into()))?,
        paused: row.next()?,
        next_time: row.optional_time()?,
        finish_time: row.optional_time()?,
    })
}

/// The schedule that stands after a write, and the alarms of its new firings, which the caller arms.
#[derive(Debug)]
pub struct ScheduleWritten {
    pub schedule: Schedule,
    pub alarms: Vec<Alarm>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ScheduleFilter<'a> {
    pub app: Option<&'a str>,
    pub owner: Option<&'a str>,
    pub key: Option<&'a str>,
    /// The last id of the page before.
    pub after: Option<Uuid>,
}

impl Store {
    /// If its key is taken, nothing is written, and the answer holds the schedule that has it.
    pub async fn insert_schedule(&self, mut schedule: Schedule) -> Result<ScheduleWritten, StoreError> {
        self.within(SLOW, async {
            let firings = schedule.advance(schedule.create_time);
            let tx = self.begin().await?;
            let mut sql = self.sql();
            let values = [
                sql.bind(schedule.id),
                sql.bind(&schedule.app),
                sql.bind(&schedule.owner),
                sql.bind(schedule.key.clone()),
                sql.bind(schedule.create_time.0),
            ];
            let (values, state) = (values.join(", "), bind_state(&mut sql, &schedule));
            let text =
                format!("INSERT INTO schedule ({SCHEDULE_COLUMNS}, group_name) VALUES ({values}, {state}) ON CONFLICT DO NOTHING");
            if sql.execute(&tx, text).await? == 0 {
                let (app, owner) = (Some(schedule.app.as_str()), Some(schedule.owner.as_str()));
                let filter = ScheduleFilter { app, owner, key: schedule.key.as_deref(), after: None };
                let holder = self.schedules_in(&tx, filter, 1).await?.pop().ok_or(DbErr::RecordNotInserted)?;
                return Ok(ScheduleWritten { schedule: holder, alarms: Vec::new() });
            }
            let alarms = self.insert_firings(&tx, firings).await?;
            tx.commit().await?;
            Ok(ScheduleWritten { schedule, alarms })
        })
        .await
    }

    pub async fn find_schedule(&self, id: Uuid) -> Result<Option<Schedule>, StoreError> {
        self.within(QUICK, self.schedule_in(&self.reader(), id, "")).await
    }

    /// The first `count` that match, oldest first.
    pub async fn schedules(&self, filter: ScheduleFilter<'_>, count: usize) -> Result<Vec<Schedule>, StoreError> {
        self.within(QUICK, self.schedules_in(&self.reader(), filter, count)).await
    }

    /// Up to `count` schedules that will add more notifications to `group`.
    pub async fn schedules_feeding(&self, group: Group<'_>, count: usize) -> Result<Vec<Uuid>, StoreError> {
        let mut sql = self.sql();
        let text = format!(
            "SELECT id FROM schedule n WHERE {} AND NOT paused AND coalesce(finish_time > {}, TRUE) LIMIT {}",
            group.condition(&mut sql),
            sql.now(),
            sql.bind(count as i64)
        );
        self.within(QUICK, sql.read(&self.reader(), text, |row| row.next())).await
    }

    /// Lets `change` edit, pause or resume a schedule under its lock. `None` if there is no such schedule.
    pub async fn change_schedule<E>(
        &self,
        id: Uuid,
        change: impl FnOnce(&mut Schedule, Moment) -> Result<(), E>,
    ) -> Result<Option<Result<ScheduleWritten, E>>, StoreError> {
        self.within(SLOW, async {
            let older = self.older_firings(id).await?;
            let tx = self.begin().await?;
            let Some(before) = self.schedule_in(&tx, id, "FOR UPDATE").await? else { return Ok(None) };
            let (mut schedule, now) = (before.clone(), self.clock().now());
            if let Err(refusal) = change(&mut schedule, now) {
                return Ok(Some(Err(refusal)));
            }
            if (schedule.paused, &schedule.definition) == (before.paused, &before.definition) {
                return Ok(Some(Ok(ScheduleWritten { schedule, alarms: Vec::new() })));
            }
            self.take_back_firings(&tx, id, now).await?;
            if schedule.paused && !before.paused {
                self.cancel_firings(&tx, &older, WAITING).await?;
            }
            let mut alarms = Vec::new();
            if schedule.definition != before.definition {
                self.cancel_overtaken_firings(&tx, &older, &schedule, &before.definition.timing, now).await?;
                alarms = self.edit_firings(&tx, &older, &schedule, &before, now).await?;
            }
            schedule.restart(&before.definition.timing, now);
            alarms.extend(self.insert_firings(&tx, schedule.advance(now)).await?);
            self.update_schedule(&tx, &schedule).await?;
            tx.commit().await?;
            Ok(Some(Ok(ScheduleWritten { schedule, alarms })))
        })
        .await
    }

    /// Deletes a schedule and cancels every firing that could still be sent or retried. The firings remain as its record.
    pub async fn delete_schedule(&self, id: Uuid) -> Result<(), StoreError> {
        self.within(SLOW, async {
            let older = self.older_firings(id).await?;
            let tx = self.begin().await?;
            let mut sql = self.sql();
            let text = format!("DELETE FROM schedule WHERE id = {}", sql.bind(id));
            sql.execute(&tx, text).await?;
            self.cancel_firings(&tx, &older, UNSENT).await?;
            tx.commit().await
        })
        .await
    }

    async fn update_schedule(&self, tx: &DatabaseTransaction, schedule: &Schedule) -> Result<(), DbErr> {
        let mut sql = self.sql();
        let (state, id) = (bind_state(&mut sql, schedule), sql.bind(schedule.id));
        let text = format!(
            "UPDATE schedule SET (definition, paused, next_time, finish_time, group_name) = ({state}) WHERE id = {id}"
        );
        sql.execute(tx, text).await.map(drop)
    }

    pub(super) async fn schedule_in(
        &self,
        db: &impl ConnectionTrait,
        id: Uuid,
        lock: &'static str,
    ) -> Result<Option<Schedule>, DbErr> {
        let mut sql = self.sql();
        let text = format!("SELECT {SCHEDULE_COLUMNS} FROM schedule WHERE id = {} {}", sql.bind(id), sql.locking(lock));
        Ok(sql.read(db, text, read_schedule).await?.pop())
    }

    async fn schedules_in(
        &self,
        db: &impl ConnectionTrait,
        filter: ScheduleFilter<'_>,
        count: usize,
    ) -> Result<Vec<Schedule>, DbErr> {
        let mut sql = self.sql();
        let mut conditions = format!("id > {}", sql.bind(filter.after.unwrap_or_default()));
        for (column, value) in [("app", filter.app), ("owner", filter.owner), ("caller_key", filter.key)] {
            if let Some(value) = value {
                conditions += &format!(" AND {column} = {}", sql.bind(value));
            }
        }
        if filter.owner.is_some_and(|owner| !owner.is_empty()) {
            // Spelt out, so that the partial index serves a prepared statement.
            conditions += " AND owner <> ''";
        }
        let count = sql.bind(count as i64);
        let text = format!("SELECT {SCHEDULE_COLUMNS} FROM schedule WHERE {conditions} ORDER BY id LIMIT {count}");
        sql.read(db, text, read_schedule).await
    }
}

/// Binds `definition, paused, next_time, finish_time, group_name`.
fn bind_state(sql: &mut Sql, schedule: &Schedule) -> String {
    [
        sql.bind(json(&schedule.definition)),
        sql.bind(schedule.paused),
        sql.bind(schedule.next_time.map(|time| time.0)),
        sql.bind(schedule.finish_time.map(|time| time.0)),
        sql.bind(schedule.definition.template.group.clone()),
    ]
    .join(", ")
}
