//! Schedules. Whoever makes or takes back a schedule's firings holds its row lock.

use sea_orm::{
    ActiveModelTrait, ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::{Expr, ExprTrait, LockBehavior, LockType, OnConflict},
};
use uuid::Uuid;

use super::{
    entities::{
        notification,
        schedule::{Column, Entity, Model},
        to_json,
    },
    error::Result,
    groups::Group,
    session::{CHUNK_ROWS, Session, Transaction, is_among, is_any_of},
};
use crate::domain::{
    Moment, NotificationId,
    calendar::{AFTER_RUN, Runs, Schedule},
};

#[derive(Clone, Copy, Debug, Default)]
pub struct ScheduleFilter<'a> {
    pub app: Option<&'a str>,
    pub owner: Option<&'a str>,
    pub key: Option<&'a str>,
    /// The last id of the page before.
    pub after: Option<Uuid>,
}

/// A schedule whose definition this version cannot read. It does not fire, and can still be listed and deleted.
#[derive(Clone, Debug)]
pub struct UnreadableSchedule {
    pub id: Uuid,
    pub app: String,
    pub owner: String,
    pub key: Option<String>,
    pub create_time: Moment,
    pub cause: String,
}

pub type StoredSchedule = Result<Schedule, Box<UnreadableSchedule>>;

impl Session {
    pub async fn find_schedule(&self, id: Uuid) -> Result<Option<StoredSchedule>> {
        Ok(Entity::find_by_id(id).one(&self.db).await?.map(read))
    }

    /// The first `count` schedules that match, oldest first.
    pub async fn schedules(&self, filter: ScheduleFilter<'_>, count: usize) -> Result<Vec<StoredSchedule>> {
        let page = Entity::find()
            .filter(Column::Id.gt(filter.after.unwrap_or_default()))
            .apply_if(filter.app, |page, app| page.filter(Column::App.eq(app)))
            .apply_if(filter.owner, |page, owner| page.filter(Column::Owner.eq(owner)))
            .apply_if(filter.key, |page, key| page.filter(Column::CallerKey.eq(key)))
            // Spelt out, so that the partial index serves a prepared statement.
            .apply_if(filter.owner.filter(|owner| !owner.is_empty()), |page, _| page.filter(Expr::cust("owner <> ''")));
        Ok(page.order_by_asc(Column::Id).limit(count as u64).all(&self.db).await?.into_iter().map(read).collect())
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

impl Session {
    /// A chunk of the schedules `after` an id whose fixed delay waits for a firing to end, each with that firing.
    pub async fn jobs_awaiting_runs(&self, after: Uuid) -> Result<Vec<(Uuid, Option<NotificationId>)>> {
        let jobs = Entity::find().select_only().columns([Column::Id, Column::Runs]);
        let jobs = jobs.filter(Column::NextTime.eq(AFTER_RUN.0)).filter(Column::Id.gt(after)).order_by_asc(Column::Id);
        let jobs: Vec<(Uuid, Option<String>)> = jobs.limit(CHUNK_ROWS as u64).into_tuple().all(&self.db).await?;
        let current = |runs: Option<String>| Some(serde_json::from_str::<Runs>(&runs?).ok()?.current?.0);
        Ok(jobs.into_iter().map(|(id, runs)| (id, current(runs))).collect())
    }
}

impl Transaction {
    /// Says whether it was inserted. It is not if another schedule has its key.
    pub async fn insert_schedule(&self, schedule: &Schedule) -> Result<bool> {
        let insert =
            Entity::insert(write(schedule).into_active_model()).on_conflict(OnConflict::new().do_nothing().to_owned());
        let is_inserted = insert.exec_without_returning(&self.db).await? == 1;
        if is_inserted {
            self.add_mentions(schedule.mentions().into_iter().map(|it| (it, schedule.id)).collect()).await?;
        }
        Ok(is_inserted)
    }

    pub async fn lock_schedule(&self, id: Uuid) -> Result<Option<StoredSchedule>> {
        Ok(Entity::find_by_id(id).lock_exclusive().one(&self.db).await?.map(read))
    }

    /// Locks the schedules among `ids`.
    pub async fn lock_schedules(&self, ids: &[Uuid]) -> Result<Vec<StoredSchedule>> {
        let mut schedules = Vec::new();
        for chunk in ids.chunks(CHUNK_ROWS) {
            let rows = Entity::find().filter(is_any_of(Column::Id, chunk.iter().copied())).order_by_asc(Column::Id);
            schedules.extend(rows.lock_exclusive().all(&self.db).await?.into_iter().map(read));
        }
        Ok(schedules)
    }

    /// Locks those of a chunk of schedules that no other transaction holds, and returns the ones that another does hold.
    pub async fn lock_schedules_unless_held(&self, ids: &[Uuid]) -> Result<Vec<Uuid>> {
        let select =
            || Entity::find().select_only().column(Column::Id).filter(is_any_of(Column::Id, ids.iter().copied()));
        let lock = select().lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
        let locked: Vec<Uuid> = lock.into_tuple().all(&self.db).await?;
        let existing: Vec<Uuid> = select().into_tuple().all(&self.db).await?;
        Ok(existing.into_iter().filter(|id| !locked.contains(id)).collect())
    }

    /// The schedules that have a fixed delay or an overlap rule, and have made one of a chunk of `ids`.
    pub async fn jobs_of(&self, ids: &[NotificationId]) -> Result<Vec<Uuid>> {
        use notification::Column::{Id, ScheduleId};
        let is_job = Expr::cust("(SELECT runs FROM schedule s WHERE s.id = notification.schedule_id) IS NOT NULL");
        let jobs = notification::Entity::find().select_only().column(ScheduleId).distinct();
        Ok(jobs.filter(is_among(Id, ids)).filter(is_job).into_tuple().all(&self.db).await?)
    }

    /// Locks up to `count` schedules whose next firing is by `until`, apart from those in `except` and those that
    /// another consumer holds.
    pub async fn lock_due_schedules(
        &self,
        until: Moment,
        except: &[Uuid],
        count: usize,
    ) -> Result<Vec<StoredSchedule>> {
        let due = Entity::find().filter(Column::NextTime.lte(until.0)).filter(Column::Id.is_not_in(except.to_vec()));
        let due = due
            .order_by_asc(Column::NextTime)
            .limit(count as u64)
            .lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
        let rows = due.all(&self.db.with_long_time_limit()).await?;
        Ok(rows.into_iter().map(read).collect())
    }

    pub async fn update_schedule(&self, schedule: &Schedule) -> Result<()> {
        write(schedule).into_active_model().reset_all().update(&self.db).await?;
        self.set_mentions(schedule.id, schedule.mentions()).await
    }

    /// Saves how far locked schedules have been advanced.
    pub async fn save_advances(&self, schedules: &[Schedule]) -> Result<()> {
        self.update_models(
            schedules.iter().map(write).collect(),
            vec![Column::NextTime, Column::FinishTime, Column::Runs],
        )
        .await
    }

    pub async fn delete_schedule(&self, id: Uuid) -> Result<()> {
        Entity::delete_by_id(id).exec(&self.db).await?;
        self.delete_mentions_in(&[id]).await
    }
}

fn read(row: Model) -> StoredSchedule {
    let Model { id, app, owner, caller_key: key, paused, .. } = row;
    let (create_time, next_time, finish_time) =
        (Moment(row.create_time), row.next_time.map(Moment), row.finish_time.map(Moment));
    let runs = row.runs.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    match serde_json::from_str(&row.definition) {
        Ok(definition) => {
            Ok(Schedule { id, app, owner, key, create_time, definition, paused, next_time, finish_time, runs })
        }
        Err(error) => {
            let cause =
                format!("this version of punctual cannot read its stored definition, at column {}", error.column());
            Err(UnreadableSchedule { id, app, owner, key, create_time, cause }.into())
        }
    }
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
        runs: (schedule.runs != Runs::default()).then(|| to_json(&schedule.runs)),
        group_name: schedule.definition.template.group.clone(),
    }
}
