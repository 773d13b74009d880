//! Schedules. Whoever makes or takes back a schedule's firings holds its row lock.

use sea_orm::{
    ActiveModelTrait, ColumnTrait, DbErr, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait,
    sea_query::{Expr, ExprTrait, LockBehavior, LockType, OnConflict},
};
use uuid::Uuid;

use super::{
    entities::{
        schedule::{Column, Entity, Model},
        to_json,
    },
    error::Result,
    groups::Group,
    session::{Session, Transaction},
};
use crate::domain::{Moment, calendar::Schedule};

#[derive(Clone, Copy, Debug, Default)]
pub struct ScheduleFilter<'a> {
    pub app: Option<&'a str>,
    pub owner: Option<&'a str>,
    pub key: Option<&'a str>,
    /// The last id of the page before.
    pub after: Option<Uuid>,
}

/// A schedule whose next firing is near, or why it cannot be read.
pub struct DueSchedule {
    pub id: Uuid,
    pub schedule: Result<Schedule>,
}

impl Session {
    pub async fn find_schedule(&self, id: Uuid) -> Result<Option<Schedule>> {
        Entity::find_by_id(id).one(&self.db).await?.map(read).transpose()
    }

    /// The first `count` schedules that match, oldest first.
    pub async fn schedules(&self, filter: ScheduleFilter<'_>, count: usize) -> Result<Vec<Schedule>> {
        let page = Entity::find()
            .filter(Column::Id.gt(filter.after.unwrap_or_default()))
            .apply_if(filter.app, |page, app| page.filter(Column::App.eq(app)))
            .apply_if(filter.owner, |page, owner| page.filter(Column::Owner.eq(owner)))
            .apply_if(filter.key, |page, key| page.filter(Column::CallerKey.eq(key)))
            // Spelt out, so that the partial index serves a prepared statement.
            .apply_if(filter.owner.filter(|owner| !owner.is_empty()), |page, _| page.filter(Expr::cust("owner <> ''")));
        page.order_by_asc(Column::Id).limit(count as u64).all(&self.db).await?.into_iter().map(read).collect()
    }

    /// Up to `count` schedules that will add more notifications to `group`.
    pub async fn schedules_feeding(&self, group: Group<'_>, count: usize) -> Result<Vec<Uuid>> {
        let feeding = Entity::find().select_only().column(Column::Id).filter(Expr::cust("NOT paused"));
        let feeding = feeding.filter(Column::GroupName.eq(group.name)).filter(Column::App.eq(group.app));
        let feeding = feeding.apply_if(group.owner, |feeding, owner| feeding.filter(Column::Owner.eq(owner)));
        let feeding = feeding.filter(Expr::col(Column::FinishTime).if_null(i64::MAX).gt(self.now().0));
        Ok(feeding.limit(count as u64).into_tuple().all(&self.db).await?)
    }
}

impl Transaction {
    /// Says whether it was inserted. It is not if another schedule has its key.
    pub async fn insert_schedule(&self, schedule: &Schedule) -> Result<bool> {
        let insert =
            Entity::insert(write(schedule).into_active_model()).on_conflict(OnConflict::new().do_nothing().to_owned());
        Ok(insert.exec_without_returning(&self.db).await? == 1)
    }

    pub async fn lock_schedule(&self, id: Uuid) -> Result<Option<Schedule>> {
        Entity::find_by_id(id).lock_exclusive().one(&self.db).await?.map(read).transpose()
    }

    /// Locks up to `count` schedules whose next firing is by `until`, apart from those in `except` and those that
    /// another consumer holds.
    pub async fn lock_due_schedules(&self, until: Moment, except: &[Uuid], count: usize) -> Result<Vec<DueSchedule>> {
        let due = Entity::find().filter(Column::NextTime.lte(until.0)).filter(Column::Id.is_not_in(except.to_vec()));
        let due = due
            .order_by_asc(Column::NextTime)
            .limit(count as u64)
            .lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
        let rows = due.all(&self.db.with_long_time_limit()).await?;
        Ok(rows.into_iter().map(|row| DueSchedule { id: row.id, schedule: read(row) }).collect())
    }

    pub async fn update_schedule(&self, schedule: &Schedule) -> Result<()> {
        write(schedule).into_active_model().reset_all().update(&self.db).await?;
        Ok(())
    }

    /// Saves how far locked schedules have been advanced.
    pub async fn save_advances(&self, schedules: &[Schedule]) -> Result<()> {
        self.update_models(schedules.iter().map(write).collect(), vec![Column::NextTime, Column::FinishTime]).await
    }

    pub async fn delete_schedule(&self, id: Uuid) -> Result<()> {
        Entity::delete_by_id(id).exec(&self.db).await?;
        Ok(())
    }
}

fn read(row: Model) -> Result<Schedule> {
    let unreadable = |error: serde_json::Error| DbErr::Json(format!("the schedule {} cannot be read: {error}", row.id));
    Ok(Schedule {
        definition: serde_json::from_str(&row.definition).map_err(unreadable)?,
        id: row.id,
        app: row.app,
        owner: row.owner,
        key: row.caller_key,
        create_time: Moment(row.create_time),
        paused: row.paused,
        next_time: row.next_time.map(Moment),
        finish_time: row.finish_time.map(Moment),
    })
}

fn write(schedule: &Schedule) -> Model {
    Model {
        id: schedule.id,
        create_time: schedule.create_time.0,
        next_time: schedule.next_time.map(|time| time.0),
        finish_time: schedule.finish_time.map(|time| time.0),
        paused: schedule.paused,
        app: schedule.app.clone(),
        owner: schedule.owner.clone(),
        caller_key: schedule.key.clone(),
        definition: to_json(&schedule.definition),
        group_name: schedule.definition.template.group.clone(),
    }
}
